package disk

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"paddock/internal/retry"
)

func addSystemInfo(*Info, fs.FileInfo) {}

// Rename moves an entry, replacing a file that is there.
func (r *Root) Rename(from, to string) error {
	return r.between(from, to, func() error { return r.top.Rename(from, to) })
}

// Link gives a file a second name, which must be free.
func (r *Root) Link(from, to string) error {
	return r.between(from, to, func() error { return r.top.Link(from, to) })
}

// RenameNoReplace moves an entry to a name that must be free.
func (r *Root) RenameNoReplace(from, to string) error {
	return r.between(from, to, func() error { return windows.MoveFileEx(r.wide(from), r.wide(to), 0) })
}

var replaceFile = windows.NewLazySystemDLL("kernel32.dll").NewProc("ReplaceFileW")

// Exchange swaps two files by way of a spare name beside from. ReplaceFile also passes on the old
// file's ACL and named streams. If it refuses, and has moved nothing, the error is errors.ErrUnsupported.
func (r *Root) Exchange(from, to, spare string) error {
	for _, rel := range []string{from, to} {
		if info, err := r.Lstat(rel); err != nil {
			return err
		} else if !info.Mode.IsRegular() {
			return errors.ErrUnsupported
		}
	}
	err := r.between(from, to, func() error {
		done, _, failure := replaceFile.Call(uintptr(unsafe.Pointer(r.wide(to))), uintptr(unsafe.Pointer(r.wide(from))), uintptr(unsafe.Pointer(r.wide(spare))), 0, 0, 0)
		switch {
		case done != 0:
			return nil
		case errors.Is(failure, windows.ERROR_ACCESS_DENIED): // it asks for more rights than a rename, so waiting is no help
			return errors.ErrUnsupported
		}
		return failure
	})
	if err == nil {
		return r.Rename(spare, from)
	}
	if _, missing := r.Lstat(spare); missing != nil {
		return errors.ErrUnsupported
	}
	return err
}

// between keeps both folders open during a call, so they were no links a moment before it. It waits
// briefly for a file that a virus scanner holds.
func (r *Root) between(from, to string, call func() error) error {
	return retry.WhileHeld(func() error {
		for _, rel := range []string{from, to} {
			folder, err := r.Folder(path.Dir(rel))
			if err != nil {
				return err
			}
			defer folder.Close()
		}
		return call()
	})
}

func (r *Root) wide(rel string) *uint16 {
	name, _ := windows.UTF16PtrFromString(filepath.Join(r.top.Name(), filepath.FromSlash(rel))) // no path holds a NUL
	return name
}

// HasWriter is false: Windows itself refuses to rename a file that a writer has open, unless the writer allows it.
func (r *Root) HasWriter(string) bool { return false }

// CopyAttributes does nothing, as Exchange passes them on.
func (r *Root) CopyAttributes(*os.File, string) error { return nil }

// HardLinks counts a file's names, or gives 0 if it cannot.
func (r *Root) HardLinks(rel string) int {
	file, _, err := r.Open(rel)
	if err != nil {
		return 0
	}
	defer file.Close()
	var info windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info) != nil {
		return 0
	}
	return int(info.NumberOfLinks)
}

// SyncFolder does nothing: NTFS journals changes to folders, and has no call to flush one.
func (r *Root) SyncFolder(string) error { return nil }

// LockTarget gives the file to lock so that writers to the root take turns, and the flags to open
// it with. Windows cannot lock a folder, so the file is the user's own, named after the root.
func LockTarget(root string) (name string, flag int, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", 0, err
	}
	locks := filepath.Join(cache, "paddock", "locks")
	name = filepath.Join(locks, fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ToLower(root)))))
	return name, os.O_CREATE | os.O_RDWR, os.MkdirAll(locks, 0o700)
}
