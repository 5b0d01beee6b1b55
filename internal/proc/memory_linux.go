package proc

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// MachineMemory is the memory of the machine, or of the container if that has less.
func MachineMemory() int64 {
	var info syscall.Sysinfo_t
	_ = syscall.Sysinfo(&info) // it fails only for a bad address
	total := int64(info.Totalram) * int64(info.Unit)
	content, _ := os.ReadFile("/sys/fs/cgroup/memory.max") // only the root of a cgroup namespace has one
	if limit, err := strconv.ParseInt(string(bytes.TrimSpace(content)), 10, 64); err == nil {
		return min(total, limit)
	}
	return total
}

// Memory is what the process's tree holds. A figure of up to enough may be too high.
func (p *Process) Memory(enough int64) int64 {
	group, err := syscall.Getpgid(p.PID())
	if err != nil {
		return 0
	}
	private, shared := MemoryIn("/proc", enough, func(pid int) bool {
		other, err := syscall.Getpgid(pid)
		return err == nil && other == group
	})
	return private + shared
}

// MemoryIn adds up the private and the shared memory of the chosen processes of a procfs, swap
// included. Files are left out, as the kernel can drop them. The quick count has a page once for each
// process that shares it, so a sum over enough is taken again in shares. See proc_pid_smaps(5).
func MemoryIn(procfs string, enough int64, chosen func(pid int) bool) (private, shared int64) {
	type usage struct {
		folder          string
		private, shared int64
	}
	var all []usage
	entries, _ := os.ReadDir(procfs) // with the sandbox gone there are none
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && chosen(pid) {
			folder := filepath.Join(procfs, entry.Name())
			sizes := sizesOf(folder, "status", "RssAnon")
			one := usage{folder, sizes["RssAnon"] + sizes["VmSwap"], sizes["RssShmem"]}
			all, private, shared = append(all, one), private+one.private, shared+one.shared
		}
	}
	if private+shared <= enough {
		return private, shared
	}
	private, shared = 0, 0
	for _, one := range all {
		if sizes := sizesOf(one.folder, "smaps_rollup", "Pss_Anon"); sizes != nil {
			one.private, one.shared = sizes["Pss_Anon"]+sizes["SwapPss"], sizes["Pss_Shmem"]
		} else if sizesOf(one.folder, "status", "RssAnon") == nil {
			continue // it has ended, and its shares have gone to the others
		}
		private, shared = private+one.private, shared+one.shared
	}
	return private, shared
}

// sizesOf reads the "Name: 12 kB" lines of a process's file, or gives nil if one is missing. A
// process whose first thread has exited shows its memory only under the others.
func sizesOf(process, file, needed string) map[string]int64 {
	sizes := readSizes(filepath.Join(process, file))
	if _, found := sizes[needed]; found {
		return sizes
	}
	threads, _ := os.ReadDir(filepath.Join(process, "task"))
	for _, thread := range threads[:min(len(threads), 2)] {
		sizes = readSizes(filepath.Join(process, "task", thread.Name(), file))
		if _, found := sizes[needed]; found {
			return sizes
		}
	}
	return nil
}

func readSizes(file string) map[string]int64 {
	content, _ := os.ReadFile(file) // processes come and go
	sizes := map[string]int64{}
	for line := range strings.Lines(string(content)) {
		if line, isSize := strings.CutSuffix(line, " kB\n"); isSize {
			name, amount, _ := strings.Cut(line, ":")
			kilobytes, _ := strconv.ParseInt(strings.TrimSpace(amount), 10, 64)
			sizes[name] = kilobytes << 10
		}
	}
	return sizes
}
