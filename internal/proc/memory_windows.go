package proc

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// MachineMemory is the memory of the machine, or 0 if that is not known.
func MachineMemory() int64 {
	status := struct { // MEMORYSTATUSEX
		length, _ uint32
		physical  uint64
		_         [6]uint64
	}{}
	status.length = uint32(unsafe.Sizeof(status))
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx").Call(uintptr(unsafe.Pointer(&status)))
	return int64(status.physical)
}

// Memory is the most that the process's tree has committed at once.
func (p *Process) Memory(int64) int64 {
	tree, ok := p.tree.(*jobObject)
	if !ok {
		return 0
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	// For a job that has ended it fails, and leaves zero.
	_ = windows.QueryInformationJobObject(tree.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)), nil)
	return int64(limits.PeakJobMemoryUsed)
}
