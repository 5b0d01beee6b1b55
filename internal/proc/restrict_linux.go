package proc

import (
	"errors"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

func landlockVersion() (int, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, errno
	}
	return int(version), nil
}

const (
	landlockRead = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// landlockOnFiles are the rights that a rule on a file, and not a folder, may name.
	landlockOnFiles = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

// restrictPaths says again through Landlock what the mounts say, so that neither alone must be
// right. Landlock also forbids changing the mounts, and on newer kernels reaching the sockets of
// programs outside, which share the abstract names when the network is granted.
func (c *cell) restrictPaths() error {
	version, err := landlockVersion()
	if err != nil {
		return err
	}
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_MAKE_SYM<<1 - 1}
	for since, right := range map[int]uint64{2: unix.LANDLOCK_ACCESS_FS_REFER, 3: unix.LANDLOCK_ACCESS_FS_TRUNCATE, 9: unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX} {
		if version >= since {
			attributes.Handled_access_fs |= right
		}
	}
	if version >= 6 {
		attributes.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))

	write := attributes.Handled_access_fs &^ (unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX)
	rules := map[string]uint64{"/": unix.LANDLOCK_ACCESS_FS_READ_DIR, "/proc": landlockRead, "/dev": write, "/tmp": write, cellHome: write}
	for _, s := range c.Shares {
		rules[s.Path] |= landlockRead
		if s.Writable {
			rules[s.Path] = write
		}
	}
	for path, rights := range rules {
		if err := allowBeneath(ruleset, path, rights); err != nil {
			return err
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func allowBeneath(ruleset uintptr, path string, rights uint64) error {
	handle, kind, err := locate(path)
	if handle < 0 {
		return err // nil for a share inside a hidden folder
	}
	defer unix.Close(handle)
	if kind != unix.S_IFDIR {
		rights &= landlockOnFiles
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(handle)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// filterSystemCalls closes what no namespace covers: the person's kernel keyring, sockets to the
// hypervisor, and io_uring, which could open those unseen. Calls of another architecture, whose
// numbers differ, are refused too.
func filterSystemCalls() error {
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
