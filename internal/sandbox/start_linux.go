package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"paddock/internal/proc"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	mechanism    = "Linux namespaces and Landlock"
	initArgument = "__sandbox"
	// sandboxHome is where the home folder is mounted. Its real path is inside the hidden state
	// folder.
	sandboxHome = "/run/paddock/home"
)

// initRequest is what the sandbox's init process reads from its parent, as gob.
type initRequest struct {
	Spec      *spec
	Path, Dir string
	Args, Env []string
}

// canInit is set once, by Main.
var canInit bool

func supported() error {
	switch _, err := landlock.LandlockGetABIVersion(); {
	case !canInit:
		return errors.New("this program does not call Main")
	case err != nil:
		return fmt.Errorf("the kernel has no Landlock, which needs Linux 5.13 and landlock in its lsm= list (%w)", err)
	}
	return nil
}

// namespaceTree is a PID namespace. Its init process exits when the lifeline pipe closes, which
// happens however Paddock ends, and the kernel then kills every process in it. See
// pid_namespaces(7).
type namespaceTree struct{ lifeline io.Closer }

func (t namespaceTree) Kill() { _ = t.lifeline.Close() }

// Start runs Paddock's own binary in new namespaces, where Main builds the sandbox and starts cmd.
func (sp *spec) Start(cmd *exec.Cmd) (proc.Tree, error) {
	requests, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	report, reporter, err := os.Pipe()
	if err != nil {
		_, _ = requests.Close(), lifeline.Close()
		return nil, err
	}
	defer report.Close()
	request := initRequest{Spec: sp, Path: cmd.Path, Dir: cmd.Dir, Args: cmd.Args, Env: append(append(cmd.Env, sp.tempDirEnv("/tmp")...), "HOME="+sandboxHome)}
	cmd.Path, cmd.Args, cmd.Dir, cmd.Env = "/proc/self/exe", []string{"paddock", initArgument}, "/", []string{"GOMAXPROCS=1", "GOGC=off"}
	cmd.ExtraFiles = []*os.File{requests, reporter}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		// Ambient capabilities survive execve, and hold in the new user namespace only. See
		// capabilities(7). They are dropped before the command starts.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_SYS_RESOURCE, unix.CAP_DAC_OVERRIDE},
		Setsid:      true, // no controlling terminal, so TIOCSTI cannot type into the user's
	}
	if !sp.Network {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWNET
	}
	err = cmd.Start()
	_, _ = requests.Close(), reporter.Close()
	if err != nil {
		_ = lifeline.Close()
		return nil, fmt.Errorf("the kernel refuses new user namespaces (%w)%s", errors.Unwrap(err), namespaceAdvice())
	}
	_ = gob.NewEncoder(lifeline).Encode(request) // if this fails, the report says why
	outcome, _ := io.ReadAll(report)
	if string(outcome) == startedReport {
		return namespaceTree{lifeline}, nil
	}
	_ = lifeline.Close()
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if reason, ours := strings.CutPrefix(string(outcome), execReport); ours {
		return nil, errors.New(reason)
	}
	return nil, fmt.Errorf("the sandbox could not be built: %s%s", outcome, namespaceAdvice())
}

// namespaceAdvice names the sysctl that forbids unprivileged user namespaces, if one does.
func namespaceAdvice() string {
	for _, setting := range [][2]string{
		{"kernel.apparmor_restrict_unprivileged_userns", "1"}, {"kernel.unprivileged_userns_clone", "0"}, {"user.max_user_namespaces", "0"},
	} {
		if value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(setting[0], ".", "/")); strings.TrimSpace(string(value)) == setting[1] {
			return fmt.Sprintf("; the sysctl %s is %s", setting[0], setting[1])
		}
	}
	return ""
}
