//go:build unix

package proc

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// SignalMember sends a signal to the process with this id, if that is in the program's process group.
// The negative of the program's own id stands for the whole group. name is as kill(1) takes it.
func (p *Process) SignalMember(pid int, name string) (member bool, err error) {
	if p.cmd.SysProcAttr == nil || p.cmd.SysProcAttr.Pgid == 0 {
		return false, nil
	}
	if pid == -p.PID() {
		pid = -p.cmd.SysProcAttr.Pgid
	} else if group, err := syscall.Getpgid(pid); err != nil || group != p.cmd.SysProcAttr.Pgid {
		return false, nil
	}
	number, err := strconv.Atoi(name)
	if err != nil {
		number = int(unix.SignalNum("SIG" + strings.TrimPrefix(strings.ToUpper(name), "SIG")))
		if number == 0 {
			return true, fmt.Errorf("%s: invalid signal specification", name)
		}
	}
	return true, syscall.Kill(pid, syscall.Signal(number))
}
