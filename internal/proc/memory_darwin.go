package proc

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MachineMemory is the memory of the machine, or 0 if that is not known.
func MachineMemory() int64 {
	total, _ := unix.SysctlUint64("hw.memsize")
	return int64(total)
}

// Memory is what the process's tree holds.
func (p *Process) Memory(int64) (total int64) {
	group, err := syscall.Getpgid(p.PID())
	if err != nil {
		return 0
	}
	members, _ := unix.SysctlKinfoProcSlice("kern.proc.pgrp", group) // the group may have ended
	for i := range members {
		total += footprint(members[i].Proc.P_pid)
	}
	return total
}

// footprint is ri_phys_footprint from proc_pid_rusage, which unlike the resident size counts
// compressed pages. The layout is that of rusage_info_v0 in <sys/resource.h>.
func footprint(pid int32) int64 {
	const callPIDRusage, version0 = 9, 0
	var usage struct {
		_         [16]byte
		_         [7]uint64
		footprint uint64
		_         [2]uint64
	}
	// For a process that has ended it fails, and leaves zero.
	_, _, _ = syscall.Syscall6(syscall.SYS_PROC_INFO, callPIDRusage, uintptr(pid), version0, 0, uintptr(unsafe.Pointer(&usage)), 0)
	return int64(usage.footprint)
}
