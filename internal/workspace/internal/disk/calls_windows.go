package disk

import (
	"errors"
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

type handle = windows.Handle

const separators = `/\:`

// entryIn names one of a folder's entries. With OBJ_DONT_REPARSE the kernel fails where it would follow a link.
func entryIn(folder handle, name string) (*windows.OBJECT_ATTRIBUTES, error) {
	if name == "." {
		name = ""
	}
	wide, err := windows.NewNTUnicodeString(name)
	return &windows.OBJECT_ATTRIBUTES{
		Length: uint32(unsafe.Sizeof(windows.OBJECT_ATTRIBUTES{})), RootDirectory: folder, ObjectName: wide,
		Attributes: windows.OBJ_DONT_REPARSE | windows.OBJ_CASE_INSENSITIVE,
	}, err
}

func openFile(folder handle, name string) (handle, error) {
	return openAt(folder, name, windows.FILE_NON_DIRECTORY_FILE)
}

func openFolder(folder handle, name string) (handle, error) {
	return openAt(folder, name, windows.FILE_DIRECTORY_FILE)
}

// openAt asks what os.Root does (Openat in Go's internal/syscall/windows), which then goes on to follow a link itself.
func openAt(folder handle, name string, options uint32) (opened handle, err error) {
	entry, err := entryIn(folder, name)
	if err != nil {
		return 0, err
	}
	const sharing = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	options |= windows.FILE_SYNCHRONOUS_IO_NONALERT | windows.FILE_OPEN_FOR_BACKUP_INTENT
	err = windows.NtCreateFile(&opened, windows.FILE_GENERIC_READ, entry, &windows.IO_STATUS_BLOCK{}, nil,
		windows.FILE_ATTRIBUTE_NORMAL, sharing, windows.FILE_OPEN, options, 0, 0)
	switch code, failed := errors.AsType[windows.NTStatus](err); {
	case code == windows.STATUS_REPARSE_POINT_ENCOUNTERED:
		return 0, ErrLink
	case failed:
		return 0, code.Errno()
	}
	return opened, err
}

// statInformation is FILE_STAT_INFORMATION of <ntifs.h>.
type statInformation struct {
	fileID                                    uint64
	created, accessed, written, changed       windows.Filetime
	allocated, size                           int64
	attributes, reparseTag, links, accessMask uint32
}

// queryByName came with Windows 10, version 1703.
var (
	queryByName    = ntdll.NewProc("NtQueryInformationByName")
	hasQueryByName = queryByName.Find() == nil
)

// statByName describes a plain file or folder without opening it. It declines a reparse point, and any failure.
func statByName(folder handle, name string) (info Info, index uint64, ok bool) {
	const fileStatInformation = 68
	entry, err := entryIn(folder, name)
	if err != nil || !hasQueryByName {
		return Info{}, 0, false
	}
	var stat statInformation
	code, _, _ := queryByName.Call(uintptr(unsafe.Pointer(entry)), uintptr(unsafe.Pointer(&windows.IO_STATUS_BLOCK{})),
		uintptr(unsafe.Pointer(&stat)), unsafe.Sizeof(stat), fileStatInformation)
	if windows.NTStatus(code) != windows.STATUS_SUCCESS || stat.attributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0 {
		return Info{}, 0, false
	}
	info = Info{Mode: 0o666, Size: stat.size, ModTime: stat.written.Nanoseconds()}
	if stat.attributes&windows.FILE_ATTRIBUTE_READONLY != 0 {
		info.Mode = 0o444
	}
	if stat.attributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0 {
		info.Mode |= fs.ModeDir | 0o111
	}
	return info, stat.fileID, true
}

// statByOpening is the slow way, which serves for any entry on any file system.
func statByOpening(folder handle, name string) (status, error) {
	opened, err := openAt(folder, name, windows.FILE_OPEN_REPARSE_POINT)
	if err != nil {
		return status{}, err
	}
	file := os.NewFile(uintptr(opened), name)
	defer file.Close()
	stat, err := file.Stat()
	if err != nil {
		return status{}, err
	}
	id, err := identify(opened)
	return status{InfoOf(stat), id}, err
}

// identify reads what os.SameFile compares.
func identify(opened handle) (fileID, error) {
	var info windows.ByHandleFileInformation
	err := windows.GetFileInformationByHandle(opened, &info)
	return fileID{uint64(info.VolumeSerialNumber), uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow)}, err
}

func duplicate(opened handle) (again handle, err error) {
	self := windows.CurrentProcess()
	err = windows.DuplicateHandle(self, opened, self, &again, 0, false, windows.DUPLICATE_SAME_ACCESS)
	return again, err
}

func closeHandle(opened handle) { _ = windows.CloseHandle(opened) } // nothing was written
