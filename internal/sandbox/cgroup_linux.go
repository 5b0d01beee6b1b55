package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// cgroup is the folder of a version 2 control group, or "" for none. See cgroups(7).
type cgroup string

// delegatedCgroup is Paddock's own cgroup, ready to hold those of boxes, if systemd has delegated it
// to Paddock alone. A cgroup that can merely be written is someone else's to manage.
var delegatedCgroup = sync.OnceValue(func() cgroup {
	memberships, _ := os.ReadFile("/proc/self/cgroup")
	path, unified := strings.CutPrefix(strings.TrimSpace(string(memberships)), "0::")
	own := cgroup(filepath.Join("/sys/fs/cgroup", path))
	if !unified || !own.isDelegated() || !own.takeOver(isOurs) {
		return ""
	}
	return own
})

// isDelegated looks for the mark that systemd puts on the cgroup of a unit with Delegate=yes.
func (c cgroup) isDelegated() bool {
	return slices.ContainsFunc([]string{"user.delegate", "trusted.delegate"}, func(name string) bool {
		var value [1]byte
		_, err := unix.Getxattr(string(c), name, value[:])
		return err == nil && value[0] == '1'
	})
}

// isOurs reports whether a process is Paddock or descends from it.
func isOurs(pid string) bool {
	for pid != strconv.Itoa(os.Getpid()) {
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		_, rest, found := strings.Cut(string(status), "\nPPid:\t")
		if !found {
			return false
		}
		pid, _, _ = strings.Cut(rest, "\n")
	}
	return true
}

func (c cgroup) read(file string) []string {
	content, _ := os.ReadFile(filepath.Join(string(c), file)) // a file that is missing says nothing
	return strings.Fields(string(content))
}

func (c cgroup) write(file, value string) error {
	return os.WriteFile(filepath.Join(string(c), file), []byte(value), 0o600)
}

func (c cgroup) makeChild(name string) (cgroup, error) {
	child := filepath.Join(string(c), name)
	return cgroup(child), os.Mkdir(child, 0o755)
}

// takeOver turns on the memory controller for the cgroup's children. The kernel allows that only in a
// cgroup with no process of its own, so those move one level down.
func (c cgroup) takeOver(ours func(pid string) bool) bool {
	members := c.read("cgroup.procs")
	if !slices.Contains(c.read("cgroup.controllers"), "memory") || slices.ContainsFunc(members, func(pid string) bool { return !ours(pid) }) {
		return false
	}
	server, err := c.makeChild("paddock")
	if err != nil {
		return false
	}
	for _, pid := range members {
		_ = server.write("cgroup.procs", pid) // it may have ended; if it has stayed, the next write fails
	}
	return c.write("cgroup.subtree_control", "+memory") == nil
}

// enclose puts a process in a new child whose members are all killed once they pass limit. It gives
// "" if that cannot be done.
func (c cgroup) enclose(pid int, limit int64) cgroup {
	if c == "" {
		return ""
	}
	box, err := c.makeChild("box-" + strconv.Itoa(pid))
	if err != nil {
		return ""
	}
	_ = box.write("memory.swap.max", "0") // a kernel that does not count swap lacks it
	err = errors.Join(box.write("memory.max", strconv.FormatInt(limit, 10)), box.write("memory.oom.group", "1"))
	if err != nil || box.write("cgroup.procs", strconv.Itoa(pid)) != nil {
		box.remove()
		return ""
	}
	return box
}

// wasKilled reports whether the cgroup has met its own limit, and lost a process for it.
func (c cgroup) wasKilled() bool {
	if c == "" {
		return false
	}
	events := strings.Join(c.read("memory.events"), " ") + " "
	return strings.Contains(events, " oom_kill ") && !strings.Contains(events, " oom 0 ") && !strings.Contains(events, " oom_kill 0 ")
}

func (c cgroup) remove() {
	if c != "" {
		_ = unix.Rmdir(string(c)) // systemd removes what is left with the unit
	}
}
