//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"

	"golang.org/x/sys/unix"
)

func addSystemInfo(info *Info, stat fs.FileInfo) {
	if system, ok := stat.Sys().(*syscall.Stat_t); ok {
		info.Inode, info.UID, info.GID, info.ChangeTime = system.Ino, system.Uid, system.Gid, changeTime(system)
		info.Links = uint32(system.Nlink)
	}
}

func (r *Root) folderFile(rel string) (*os.File, error) {
	folder, err := r.Folder(rel)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Open(".")
}

// Rename moves an entry, replacing a file that is there.
func (r *Root) Rename(from, to string) error { return r.between(from, to, unix.Renameat) }

// Exchange swaps two entries atomically, or fails with errors.ErrUnsupported. Only Windows needs the spare name.
func (r *Root) Exchange(from, to, _ string) error { return r.flagged(from, to, exchangeFlag) }

// RenameNoReplace moves an entry to a name that must be free, or fails with errors.ErrUnsupported.
func (r *Root) RenameNoReplace(from, to string) error { return r.flagged(from, to, noReplaceFlag) }

func (r *Root) flagged(from, to string, flag uint) error {
	return r.between(from, to, func(fromDir int, from string, toDir int, to string) error {
		err := renameWithFlag(fromDir, from, toDir, to, flag)
		if errors.Is(err, unix.EINVAL) { // rename(2): the file system lacks the flag
			return errors.ErrUnsupported
		}
		return err
	})
}

// Link gives a file, or a link itself, a second name, which must be free.
func (r *Root) Link(from, to string) error {
	return r.between(from, to, func(fromDir int, from string, toDir int, to string) error {
		return unix.Linkat(fromDir, from, toDir, to, 0)
	})
}

// between makes a call on two entries, each by its single name in its open folder.
func (r *Root) between(from, to string, call func(fromDir int, from string, toDir int, to string) error) error {
	source, err := r.folderFile(path.Dir(from))
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := r.folderFile(path.Dir(to))
	if err != nil {
		return err
	}
	defer target.Close()
	return call(int(source.Fd()), path.Base(from), int(target.Fd()), path.Base(to))
}

// SyncFolder makes changes to a folder's entries durable, where the file system can.
func (r *Root) SyncFolder(rel string) error {
	folder, err := r.folderFile(rel)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// LockTarget gives the file to lock so that writers to the root take turns, and the flags to open
// it with. The folder itself serves, so every process agrees on it and nothing is left behind.
func LockTarget(root string) (name string, flag int, err error) {
	return root, os.O_RDONLY, nil
}
