//go:build unix

package proc

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// watchdogScript waits for its stdin to close, which happens however Paddock ends, and then kills its
// own process group. It takes no input and uses only built-ins.
const watchdogScript = `trap '' HUP INT QUIT TERM; read -r _; kill -s KILL 0`

// processGroup is a process group led by a watchdog shell. PR_SET_PDEATHSIG would reach one process
// only, and only on Linux. The watchdog starts first and is reaped last, so the child is never
// unguarded and the group's id cannot be reused while we may signal it.
type processGroup struct {
	watchdog *exec.Cmd
	lifeline io.Closer
}

// StartTree starts cmd, unconfined, in a Tree of its own.
func StartTree(cmd *exec.Cmd) (Tree, error) {
	watchdog := &exec.Cmd{
		Path: "/bin/sh", Args: []string{"sh", "-c", watchdogScript}, Dir: "/", Env: []string{},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	lifeline, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("nothing could guard it against being left running: %w", err)
	}
	started := &processGroup{watchdog: watchdog, lifeline: lifeline}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watchdog.Process.Pid}
	if err := cmd.Start(); err != nil {
		started.Kill()
		return nil, err
	}
	return started, nil
}

func (t *processGroup) Kill() {
	_ = syscall.Kill(-t.watchdog.Process.Pid, syscall.SIGKILL)
	_ = t.lifeline.Close()
	_ = t.watchdog.Wait()
}
