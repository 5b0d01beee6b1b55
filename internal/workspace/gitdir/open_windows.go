package gitdir

import (
	"os"

	"golang.org/x/sys/windows"
)

// openShared opens a file or folder for reading, and lets git delete or rename it meanwhile, as `git gc`
// does a pack. os.OpenFile leaves out FILE_SHARE_DELETE.
func openShared(path string, _ int) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	const sharing = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	opened, err := windows.CreateFile(name, windows.GENERIC_READ, sharing, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(opened), path), nil
}
