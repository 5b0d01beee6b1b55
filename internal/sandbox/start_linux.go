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

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"paddock/internal/proc"
	"paddock/internal/sandbox/remedy"
)

const (
	mechanism    = "Linux namespaces and Landlock"
	initArgument = "__sandbox"
	self         = "/proc/self/exe"
	// sandboxHome is where the home folder is mounted. Its real path is inside the hidden state
	// folder.
	sandboxHome = "/run/paddock/home"
)

// initRequest is what the sandbox's init process reads from its parent, as gob.
type initRequest struct {
	Spec *spec
	// Command is the one program to run. Without it the process serves a Box, on descriptor 5.
	Command *spawnRequest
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
	request := initRequest{Spec: sp, Command: &spawnRequest{Path: cmd.Path, Dir: cmd.Dir, Args: cmd.Args, Env: append(cmd.Env, sp.ownVariables()...)}}
	cmd.Path, cmd.Args, cmd.Dir, cmd.Env = self, []string{"paddock", initArgument}, "/", []string{"GOMAXPROCS=1", "GOGC=off"}
	cmd.SysProcAttr = initAttributes(unix.CLONE_NEWNET)
	if sp.Network {
		cmd.SysProcAttr = initAttributes(0)
	}
	lifeline, err := startInit(request, func(files ...*os.File) (wait func(), err error) {
		cmd.ExtraFiles = files
		if err := cmd.Start(); err != nil {
			return nil, errNoNamespaces(err)
		}
		return func() { _ = cmd.Wait() }, nil
	})
	return namespaceTree{lifeline}, err
}

// ownVariables point a program to the sandbox's home and temporary folders.
func (sp *spec) ownVariables() []string { return append(sp.tempDirEnv("/tmp"), "HOME="+sandboxHome) }

// startInit has launch start an init process with two files, and waits until that has built the
// sandbox. The process exits when lifeline is closed.
func startInit(request initRequest, launch func(files ...*os.File) (wait func(), err error)) (lifeline *os.File, err error) {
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
	wait, err := launch(requests, reporter)
	_, _ = requests.Close(), reporter.Close()
	if err != nil {
		_ = lifeline.Close()
		return nil, err
	}
	_ = gob.NewEncoder(lifeline).Encode(request) // if this fails, the report says why
	outcome, _ := io.ReadAll(report)
	if string(outcome) == startedReport {
		return lifeline, nil
	}
	_ = lifeline.Close()
	wait()
	if reason, ours := strings.CutPrefix(string(outcome), execReport); ours {
		return nil, errors.New(reason)
	}
	return nil, fmt.Errorf("the sandbox could not be built: %s%s", outcome, namespaceAdvice())
}

func initAttributes(more uintptr) *syscall.SysProcAttr {
	return inNewUserNamespace(more|unix.CLONE_NEWNS|unix.CLONE_NEWPID|unix.CLONE_NEWIPC|unix.CLONE_NEWUTS,
		unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_SYS_RESOURCE, unix.CAP_DAC_OVERRIDE)
}

func inNewUserNamespace(namespaces uintptr, capabilities ...uintptr) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | namespaces,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		// Ambient capabilities survive execve, and hold in the new user namespace only. See
		// capabilities(7). They are dropped before a command starts.
		AmbientCaps: capabilities,
		Setsid:      true, // no controlling terminal, so TIOCSTI cannot type into the user's
	}
}

func errNoNamespaces(cause error) error {
	return fmt.Errorf("the kernel refuses new user namespaces (%w)%s", errors.Unwrap(cause), namespaceAdvice())
}

// namespaceAdvice names the sysctl that forbids unprivileged user namespaces, if one does.
func namespaceAdvice() string {
	if setting := remedy.ThisMachine().Sysctl(); setting != "" {
		return "; the sysctl " + setting
	}
	return ""
}
