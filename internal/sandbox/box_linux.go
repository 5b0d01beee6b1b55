package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"paddock/internal/proc"
	"paddock/internal/proxy"
)

const (
	mountsTmp      = true
	keeperArgument = "__loopback"
)

func (*Sandbox) boxHome(string) string { return sandboxHome }

// loopback is a network namespace that outlasts each run. A process without privileges can enter one
// only by being born in it, so a keeper process holds it and starts each box's init.
type loopback struct {
	keeper  *exec.Cmd
	spawner *spawner
	// forwards listen in it, each for a port of the host's loopback.
	forwards []*proxy.Server
}

func (l *loopback) open() (*spawner, error) {
	if l.keeper != nil {
		return l.spawner, nil
	}
	ours, theirs, err := socketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	keeper := &exec.Cmd{Path: self, Args: []string{"paddock", keeperArgument}, Dir: "/", Env: []string{"GOMAXPROCS=1"}, ExtraFiles: []*os.File{theirs}}
	keeper.SysProcAttr = inNewUserNamespace(unix.CLONE_NEWNET, unix.CAP_NET_ADMIN)
	if err := keeper.Start(); err != nil {
		return nil, errors.Join(errNoNamespaces(err), ours.Close())
	}
	l.keeper, l.spawner = keeper, &spawner{ours}
	return l.spawner, nil
}

func (l *loopback) close() {
	for _, forward := range l.forwards {
		forward.Close()
	}
	l.forwards = nil
	if l.keeper != nil {
		_ = l.spawner.socket.Close()
		_ = l.keeper.Wait() // it exits when its socket closes
		*l = loopback{}
	}
}

// keepLoopback is the keeper's main.
func keepLoopback() {
	syscall.CloseOnExec(3)
	if raiseLoopback() != nil {
		syscall.Exit(1)
	}
	serveSpawns(3, func(request spawnRequest, files []uintptr) (int, error) {
		return syscall.ForkExec(self, request.Args, &syscall.ProcAttr{Dir: "/", Env: request.Env, Files: files, Sys: initAttributes(0)})
	})
	syscall.Exit(0)
}

// initBox is a box whose init process starts the programs.
type initBox struct {
	spawner
	memoryMeter
	spec     *spec
	lifeline *os.File
	// wait waits for init, which the kernel holds back until every other process of the box is gone.
	wait func()
}

func (sp *spec) openBox(shared *Shared) (boxStarter, error) {
	ours, theirs, err := socketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	box := &initBox{spawner: spawner{ours}, spec: sp}
	sp.SharesLoopback = !sp.Network
	box.lifeline, err = startInit(initRequest{Spec: sp}, func(files ...*os.File) (stop func(), err error) {
		pid, wait, err := sp.launchInit(shared, append(files, theirs))
		if err != nil {
			return nil, err
		}
		box.follow(pid, sp.Caps.Memory)
		box.wait = func() { wait(); box.cgroup.remove() }
		return box.wait, nil
	})
	if err != nil {
		_ = ours.Close()
		return nil, fmt.Errorf("cannot start the sandbox: %w", err)
	}
	return box, nil
}

// launchInit starts an init process with these files from descriptor 3 on.
func (sp *spec) launchInit(shared *Shared, files []*os.File) (pid int, wait func(), err error) {
	args, env := []string{"paddock", initArgument}, []string{"GOMAXPROCS=1"}
	if sp.Network {
		cmd := &exec.Cmd{Path: self, Args: args, Dir: "/", Env: env, ExtraFiles: files, SysProcAttr: initAttributes(0)}
		if err := cmd.Start(); err != nil {
			return 0, nil, errNoNamespaces(err)
		}
		return cmd.Process.Pid, func() { _ = cmd.Wait() }, nil
	}
	shared.mu.Lock()
	defer shared.mu.Unlock()
	keeper, err := shared.loopback.open()
	if err != nil {
		return 0, nil, err
	}
	child, err := keeper.spawn(spawnRequest{Args: args, Env: env}, append(make([]*os.File, 3), files...))
	if err != nil {
		shared.loopback.close() // the next run gets a new one
		return 0, nil, err
	}
	return child.PID(), func() { child.Wait(); child.Kill() }, nil
}

// Start implements proc.Sandbox.
func (b *initBox) Start(cmd *exec.Cmd) (proc.Tree, error) {
	streams := make([]*os.File, 3)
	streams[0], _ = cmd.Stdin.(*os.File)
	streams[1], _ = cmd.Stdout.(*os.File)
	streams[2], _ = cmd.Stderr.(*os.File)
	env := withDefaults(cmd.Env, b.spec.ownVariables()...)
	return b.spawn(spawnRequest{Path: cmd.Path, Dir: cmd.Dir, Args: cmd.Args, Env: env}, streams)
}

func (b *initBox) close() {
	_, _ = b.socket.Close(), b.lifeline.Close()
	b.wait()
}
