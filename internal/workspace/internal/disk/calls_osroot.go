//go:build unix && osroot

// These stand in for calls_windows.go, with a system call for each of its own in the ways that plain files take.

package disk

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

type handle = int

const separators = "/"

func openFile(folder handle, name string) (handle, error) {
	return openAt(folder, name, unix.O_NONBLOCK)
}

func openFolder(folder handle, name string) (handle, error) {
	return openAt(folder, name, unix.O_DIRECTORY)
}

func openAt(folder handle, name string, flags int) (handle, error) {
	opened, err := unix.Openat(folder, name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW|flags, 0)
	if errors.Is(err, unix.ELOOP) {
		err = ErrLink
	}
	return opened, err
}

func statByName(folder handle, name string) (info Info, index uint64, ok bool) {
	seen, err := statByOpening(folder, name)
	return seen.Info, seen.id.index, err == nil && seen.Mode.Type()&^fs.ModeDir == 0
}

func statByOpening(folder handle, name string) (status, error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return status{}, err
	}
	return status{infoOfStat(&stat), idOf(&stat)}, nil
}

func identify(opened handle) (fileID, error) {
	var stat unix.Stat_t
	err := unix.Fstat(opened, &stat)
	return idOf(&stat), err
}

func idOf(stat *unix.Stat_t) fileID {
	return fileID{uint64(stat.Dev), stat.Ino} // macOS has 32 bits
}

func duplicate(opened handle) (handle, error) {
	return unix.FcntlInt(uintptr(opened), unix.F_DUPFD_CLOEXEC, 0)
}

func closeHandle(opened handle) { unix.Close(opened) }
