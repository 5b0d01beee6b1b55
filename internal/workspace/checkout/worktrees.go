package checkout

import (
	"errors"
	"io/fs"
	"os"

	"paddock/internal/policy"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/txn"
)

// MakeWorktreesFolder makes the folder of the managed worktrees, with a .gitignore that covers all
// in it. Call it under the write lock.
func MakeWorktreesFolder(ws *workspace.Workspace) error {
	if err := txn.CheckOnDisk(ws); err != nil {
		return err
	}
	root, err := rawfs.Of(ws).Disk().Folder(".")
	if err != nil {
		return rawfs.Explain(".", err)
	}
	defer root.Close()
	if err := root.Mkdir(policy.WorktreesFolder, fs.ModePerm); err != nil && !errors.Is(err, fs.ErrExist) {
		return rawfs.Explain(policy.WorktreesFolder, err)
	}
	folder, err := rawfs.Of(ws).Disk().Folder(policy.WorktreesFolder)
	if err != nil {
		return rawfs.Explain(policy.WorktreesFolder, err)
	}
	defer folder.Close()
	file, err := folder.OpenFile(".gitignore", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		_, err = file.WriteString("*\n")
		err = errors.Join(err, file.Close())
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return rawfs.Explain(policy.WorktreesFolder+"/.gitignore", err)
	}
	return nil
}
