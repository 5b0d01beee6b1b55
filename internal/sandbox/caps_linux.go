package sandbox

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"paddock/internal/proc"
)

// applyCaps sets, in the init process, the limits that its programs inherit.
func (sp *spec) applyCaps() error {
	// If the machine runs out of memory first, the kernel ends these before Paddock or the user's
	// programs. They cannot lower it again, as their /proc is read-only. See proc_pid_oom_score_adj(5).
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // some containers refuse it
	var size unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &size); err != nil || sp.Caps.File == 0 {
		return err
	}
	most := min(size.Cur, uint64(sp.Caps.File))
	return unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: most, Max: most})
}

// memoryMeter measures the processes of one box.
type memoryMeter struct {
	// root is the box's, as Paddock reaches it.
	root   string
	cgroup cgroup
}

// follow takes the box's init process, before that has started any other.
func (m *memoryMeter) follow(pid int, limit int64) {
	m.root = "/proc/" + strconv.Itoa(pid) + "/root"
	if limit > 0 {
		m.cgroup = delegatedCgroup().enclose(pid, limit)
	}
}

func (m *memoryMeter) killedForMemory() bool { return m.cgroup.wasKilled() }

func (m *memoryMeter) passedMemory(limit int64) bool {
	if m.cgroup != "" {
		return m.killedForMemory()
	}
	// Files in /dev/shm are memory too, whether or not a process maps them.
	var shm unix.Statfs_t
	_ = unix.Statfs(m.root+"/dev/shm", &shm) // with the box gone it stays zero
	files := int64(shm.Blocks-shm.Bfree) * shm.Bsize
	private, shared := proc.MemoryIn(m.root+"/proc", limit-files, func(pid int) bool { return pid != 1 })
	return private+max(shared, files) > limit
}
