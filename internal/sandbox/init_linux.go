package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"paddock/internal/sandbox/seccomp"

	"golang.org/x/sys/unix"
)

// What the init process reports: that the command runs, that it could not be executed, or else why
// the sandbox could not be built.
const (
	startedReport = "started"
	execReport    = "exec: "
)

// Main must be the first call of main, and of TestMain where tests use a Sandbox. In a
// sandbox's init process it never returns.
func Main() {
	canInit = true
	if len(os.Args) == 2 && os.Args[1] == keeperArgument {
		keepLoopback()
	}
	if len(os.Args) != 2 || os.Args[1] != initArgument || os.Getpid() != 1 {
		return
	}
	// Capabilities, Landlock and seccomp are per thread. Commands are forked from this one and
	// inherit them.
	runtime.LockOSThread()
	requests, report := os.NewFile(3, "requests"), os.NewFile(4, "report")
	command, err := enter(requests)
	if err != nil {
		fmt.Fprint(report, err)
		syscall.Exit(1)
	}
	fmt.Fprint(report, startedReport)
	_ = report.Close()
	go func() {
		_, _ = io.Copy(io.Discard, requests)
		syscall.Exit(128 + int(unix.SIGKILL))
	}()
	if command == 0 {
		serveSpawns(5, startCommand)
		syscall.Exit(0)
	}
	syscall.Exit(reap(command))
}

func startCommand(request spawnRequest, files []uintptr) (pid int, err error) {
	return syscall.ForkExec(request.Path, request.Args, &syscall.ProcAttr{
		Dir: request.Dir, Env: request.Env, Files: files, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
}

// enter builds the sandbox round this thread, and starts the request's command if it has one.
func enter(requests io.Reader) (pid int, err error) {
	var request initRequest
	if err := gob.NewDecoder(requests).Decode(&request); err != nil {
		return 0, err
	}
	sp := request.Spec
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"limits", sp.setLimits},
		{"caps", sp.applyCaps},
		{"mounts", sp.buildRoot},
		{"streams", reopenNullStreams},
		{"loopback", sp.setUpNetwork},
		{"proxy", func() error { return sp.sendSockets(5) }},
		{"privileges", dropPrivileges},
		{"Landlock", sp.applyLandlock},
		{"seccomp", seccomp.Apply},
	} {
		if err := step.run(); err != nil {
			return 0, fmt.Errorf("%s: %w", step.name, err)
		}
	}
	// A script's `kill 0` or `kill -1` must not pass for the end of the job.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
	if request.Command == nil {
		return 0, nil
	}
	if _, err := os.Stat(request.Command.Dir); errors.Is(err, unix.ENOENT) && request.Command.Dir != "" {
		return 0, fmt.Errorf("%sthe working folder %s is not in the sandbox", execReport, request.Command.Dir)
	}
	pid, err = startCommand(*request.Command, []uintptr{0, 1, 2})
	if errors.Is(err, unix.ENOENT) {
		err = errors.New(OutOfSight)
	}
	if err != nil {
		return 0, fmt.Errorf("%s%w", execReport, err)
	}
	return pid, nil
}

// reap collects orphans until the command ends, and gives its status as a shell would.
func reap(command int) int {
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, 0, nil); {
		case err != nil && !errors.Is(err, unix.EINTR):
			return 1
		case pid == command:
			return shellStatus(status)
		}
	}
}

func (sp *spec) setLimits() error {
	// Forbid nested user namespaces, in which a program would regain capabilities. The limit is per
	// user namespace, so the host's is unchanged. See namespaces(7).
	if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
		return err
	}
	// RLIMIT_NPROC does not bind root. Before Linux 6.14 pid_max was the whole machine's.
	if os.Getuid() == 0 && kernelAtLeast(6, 14) {
		const reservedPIDs = 300
		if err := os.WriteFile("/proc/sys/kernel/pid_max", fmt.Append(nil, sp.MaxProcesses+reservedPIDs), 0); err != nil {
			return err
		}
	}
	var processes unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_NPROC, &processes)
	most := min(processes.Cur, uint64(sp.MaxProcesses))
	return errors.Join(err,
		unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: most, Max: most}),
		// A crash must not hand memory to the host's core handler.
		unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}),
		// Descriptors inherited from Paddock's own parent must not reach the command.
		unix.CloseRange(3, ^uint(0)>>1, unix.CLOSE_RANGE_CLOEXEC))
}

func kernelAtLeast(major, minor int) bool {
	var name unix.Utsname
	var have [2]int
	if unix.Uname(&name) != nil {
		return false
	}
	_, err := fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &have[0], &have[1])
	return err == nil && (have[0] > major || have[0] == major && have[1] >= minor)
}

// reopenNullStreams replaces standard streams that are the host's /dev/null with the sandbox's. The
// host's was opened on a writable mount, so root could fchmod it through the descriptor.
func reopenNullStreams() error {
	null, err := unix.Open("/dev/null", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(null)
	for stream := 0; stream < 3 && err == nil; stream++ {
		var status unix.Stat_t
		err = unix.Fstat(stream, &status)
		if err == nil && status.Mode&unix.S_IFMT == unix.S_IFCHR {
			err = unix.Dup3(null, stream, 0)
		}
	}
	return err
}

func (sp *spec) setUpNetwork() error {
	if sp.Network || sp.SharesLoopback {
		return nil
	}
	return raiseLoopback()
}

// raiseLoopback brings up lo in an empty network namespace, so that tests can listen on localhost.
// See netdevice(7).
func raiseLoopback() error {
	handle, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(handle)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(handle, unix.SIOCSIFFLAGS, request)
}

// dropPrivileges clears the bounding and the held capabilities, and sets no_new_privs so that execve
// cannot restore them. See capabilities(7).
func dropPrivileges() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break
		} else if err != nil {
			return err
		}
	}
	var none [2]unix.CapUserData
	return errors.Join(
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		// This process's other threads keep their capabilities, so forbid ptrace of it.
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}
