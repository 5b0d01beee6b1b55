package txn

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"paddock/internal/workspace/internal/rawfs"
)

// maker makes single entries on disk, with their content, owner and mode.
type maker struct {
	view rawfs.View
}

// create makes a file, folder or link under a name that must be free. A file that is not Fresh
// takes the extended attributes of the one at model.
func (m maker) create(rel string, s rawfs.State, model string) error {
	return m.view.Writer.InFolder("create", rel, func(folder *os.Root, name string) error {
		switch s.Kind {
		case rawfs.Link:
			return folder.Symlink(s.Target, name)
		case rawfs.Folder:
			mode := s.Info.Mode | 0o700 // its content is yet to be put in
			if err := folder.Mkdir(name, mode.Perm()); err != nil || s.Fresh {
				return err
			}
			_ = folder.Lchown(name, int(s.Info.UID), int(s.Info.GID))
			return unlessModeless(folder.Chmod(name, mode)) // undoes the umask
		default:
			mode := fs.FileMode(0o600)
			if s.Fresh {
				mode = s.Info.Mode.Perm()
			}
			file, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
			if err != nil {
				return err
			}
			return cmp.Or(m.fill(file, s, model), file.Close())
		}
	})
}

func (m maker) fill(file *os.File, s rawfs.State, model string) error {
	err := m.view.Writer.Step("write")
	if err == nil {
		err = m.view.CopyContent(file, s)
	}
	if err == nil && !s.Fresh {
		_ = file.Chown(int(s.Info.UID), int(s.Info.GID)) // only root may keep another user's ownership
		err = cmp.Or(m.view.Disk().CopyAttributes(file, model), unlessModeless(file.Chmod(s.Info.Mode)))
	}
	if err == nil {
		err = m.view.Writer.Step("sync")
	}
	if err == nil {
		err = file.Sync()
	}
	return err
}

// moveIn puts a waiting file in place, with the mode that it should have there.
func (m maker) moveIn(from, to string, s rawfs.State) error {
	if now, err := m.view.Disk().Lstat(from); err == nil && now.Mode.IsRegular() && now.Mode != s.Info.Mode {
		if err := m.chmod(from, s.Info.Mode); err != nil {
			return err
		}
	}
	return m.view.Writer.RenameNoReplace(from, to)
}

func (m maker) chmod(rel string, mode fs.FileMode) error {
	return m.view.Writer.InFolder("chmod", rel, func(folder *os.Root, name string) error { return unlessModeless(folder.Chmod(name, mode)) })
}

// unlessModeless passes over the failure of a file system that has no modes to keep.
func unlessModeless(err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
