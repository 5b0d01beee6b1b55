// Package sandbox has the kernel confine a command to the workspace.
//
// Sandbox.Confine turns the operator's Config and the workspace's denied and protected paths into a
// spec: the folders that are mounted, what is hidden or read-only within them, and whether there is
// a network. It attaches the spec to a proc.Command, and the Launcher starts the command through it.
//
// On Linux, Paddock's own binary starts again as PID 1 of new user, mount, PID, IPC, UTS and network
// namespaces, and enters Main. It builds a root of bind mounts, drops its capabilities, applies
// Landlock and a seccomp filter, and then starts the command. See user_namespaces(7),
// pid_namespaces(7), landlock(7) and seccomp(2). On macOS the spec becomes a Seatbelt profile for
// sandbox-exec(1). Other systems have no sandbox.
//
// Nothing is confined until a probe has shown that a program in the sandbox cannot reach its canary
// files.
//
// # Linux
//
// A run sees a .git whose config keeps no credential, with no hooks or reflogs, and no repository above the
// root. The folders above a hidden or protected path cannot be renamed. A link that stands where a run may
// write is not followed to share its target. Before Linux 6.12 a run with the host's network can reach its
// abstract sockets, and before 6.14 max_processes does not bind root.
//
// Memory is that of all a job's processes, with their swap and /dev/shm. A shared page counts once, and
// mapped files not at all. It is read from /proc, which misses shared memory that no process maps. In a
// cgroup that systemd has delegated to Paddock alone, each job gets memory.max and no swap instead; only
// the files that are written for that are tested. macOS sums the footprints of a process group, and Windows
// takes a job object's peak; neither has been run.
//
// # macOS
//
// The profile is tested against a model of how Seatbelt reads rules, and the probe covers files only. What
// is hidden looks missing, though its name is listed and the targets of outside links can be read. Seatbelt
// cannot redirect /tmp. The folders under /var/folders and the caches of xcrun and clang are replaced by
// private ones. git gets the redacted config through the home folder's, and so fails with SHA-256 or
// reftable. Each program has a sandbox of its own, can signal only what it started, and can use the
// pseudo-terminals that it makes but not /dev/tty. Processes are not counted.
//
// # The home folder and the toolchains
//
// Each workspace has a home folder under sandbox/ in the state folder, so that a run cannot poison the
// user's caches. It may be deleted while nothing runs. With "packages" or the whole network, packages are
// fetched into it: Go copies what the user's module cache has, and other tools fetch theirs again. They
// then lie at another path, so Go and Cargo compile them anew. Otherwise Cargo sees the user's packages at
// their own paths, and shares a target folder with the user's builds.
//
// defaults.go has the variables that a run gets for Python, Go, Cargo and Git.
package sandbox
