package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"

	"paddock/internal/proc"
)

// Caps bound what one job may take, in bytes. Zero is no cap.
type Caps struct {
	Memory, File, Tmp int64
	// MinFree is the room that a job must leave on each volume that it writes.
	MinFree int64
}

// The defaults leave room for a linker's output, and for pip to unpack PyTorch with CUDA.
const (
	defaultMaxFile = 64 << 30
	defaultMaxTmp  = 16 << 30
	defaultMinFree = 512 << 20
)

var machineMemory = sync.OnceValue(proc.MachineMemory)

// Caps are those of the table, or else the defaults.
func (c Config) Caps() Caps {
	or := func(megabytes *int, fallback int64) int64 {
		if megabytes == nil {
			return fallback
		}
		return int64(*megabytes) << 20
	}
	return Caps{
		Memory: or(c.MaxMemoryMB, machineMemory()/4*3), File: or(c.MaxFileMB, defaultMaxFile),
		Tmp: or(c.MaxTmpMB, defaultMaxTmp), MinFree: or(c.MinFreeMB, defaultMinFree),
	}
}

// Caps are those of each job.
func (s *Sandbox) Caps() Caps { return s.options.Caps() }

func (c Config) validateCaps() (key string, err error) {
	const most = 1 << 30
	for _, setting := range []struct {
		key   string
		value *int
		least int
	}{{"max_memory_mb", c.MaxMemoryMB, 32}, {"max_file_mb", c.MaxFileMB, 1}, {"max_tmp_mb", c.MaxTmpMB, 1}, {"min_free_mb", c.MinFreeMB, 1}} {
		if value := setting.value; value != nil && *value != 0 && (*value < setting.least || *value > most) {
			return setting.key, fmt.Errorf("must be from %d to %d, or 0 for no cap, not %d", setting.least, most, *value)
		}
	}
	return "", nil
}

// WrittenFolders has a folder on each volume that the runs of a workspace can fill.
func (s *Sandbox) WrittenFolders(root string) []string {
	return slices.Concat([]string{root, os.TempDir(), s.options.StateDir}, s.options.Write)
}

// PassedMemory reports whether the box's programs hold more than limit, or the kernel has ended them
// for that. running are those that have not ended.
func (b *Box) PassedMemory(limit int64, running []*proc.Process) bool {
	if whole, ok := b.starter.(interface{ passedMemory(limit int64) bool }); ok {
		return whole.passedMemory(limit)
	}
	var total int64
	for _, process := range running {
		total += process.Memory(limit - total)
	}
	return total > limit
}

// KilledForMemory reports whether the kernel has ended the box's programs at their cap.
func (b *Box) KilledForMemory() bool {
	whole, ok := b.starter.(interface{ killedForMemory() bool })
	return ok && whole.killedForMemory()
}

// capFileSize has bash set RLIMIT_FSIZE and then become the program, since Go cannot set a limit for
// a child alone. With -p bash takes no code from the environment, and its ulimit counts in KiB.
func capFileSize(cmd *exec.Cmd, limit int64) {
	if limit > 0 {
		script := "ulimit -f " + strconv.FormatInt(limit>>10, 10) + ` 2>/dev/null; exec "$0" "$@"` // it fails under a lower limit
		cmd.Path, cmd.Args = "/bin/bash", slices.Concat([]string{"/bin/bash", "-p", "-c", script, cmd.Path}, cmd.Args[1:])
	}
}
