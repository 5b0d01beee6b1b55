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
package sandbox
