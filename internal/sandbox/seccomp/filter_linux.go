package seccomp

import (
	"errors"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Apply installs a BPF filter that fails with ENOSYS what no namespace isolates: the user's
// kernel keyring, AF_VSOCK sockets to the hypervisor, and io_uring, whose operations bypass seccomp.
// It also refuses other architectures' calls and x32's, whose numbers differ. The offsets are those
// of struct seccomp_data; see seccomp(2).
func Apply() error {
	architecture, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64}[runtime.GOARCH]
	if !known {
		return errors.New("there is no filter for " + runtime.GOARCH)
	}
	const (
		numberAt, architectureAt, firstArgumentAt = 0, 4, 16
		x32Calls                                  = 0x40000000
	)
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skip := func(test uint16, value uint32, ifSo, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: ifSo, Jf: ifNot}
	}
	refuse := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	filter := []unix.SockFilter{
		load(architectureAt), skip(unix.BPF_JEQ, architecture, 1, 0), refuse,
		load(numberAt), skip(unix.BPF_JGE, x32Calls, 0, 1), refuse,
	}
	for _, call := range []uint32{unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_IO_URING_SETUP} {
		filter = append(filter, skip(unix.BPF_JEQ, call, 0, 1), refuse)
	}
	filter = append(filter,
		skip(unix.BPF_JEQ, unix.SYS_SOCKET, 0, 3), load(firstArgumentAt), skip(unix.BPF_JEQ, unix.AF_VSOCK, 0, 1), refuse,
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
