package update

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
	"paddock/internal/workspace/checkout"
	"paddock/internal/workspace/txn"
)

// restoring holds the steps of the restore action.
type restoring struct{ *update }

func (u restoring) planRestore() (step, error) {
	if u.req.Staged {
		return u.planUnstage()
	}
	if err := u.checkResolved(u.named); err != nil {
		return step{}, err
	}
	for _, file := range u.Untracked {
		if slices.Contains(u.scopes, file.New.Path) {
			return step{}, fault.New(fault.NotFound, "%s is not in the index, so there is no version to restore", u.quoted(file.New.Path)).
				WithHint("fs_delete removes it")
		}
	}
	// Git has no content for a file that is only intended to be added, or for a submodule.
	changes := slices.DeleteFunc(change.Reversed(u.pick(u.Unstaged)), func(file change.Change) bool {
		return u.Index.Find(file.New.Path).IntentToAdd || file.New.Mode == filemode.Submodule
	})
	if err := u.checkWrites(changes, plumbing.ZeroHash); err != nil {
		return step{}, err
	}
	if slices.ContainsFunc(u.Staged, func(file change.Change) bool { return u.named(file.New.Path) && !u.denied(file) }) {
		u.note("staged changes stay; restore with staged=true first to drop them too")
	}
	u.out.Summary = "nothing to restore"
	if len(changes) == 0 {
		return step{}, nil
	}
	u.report(changes)
	count := text.Count(len(changes), "file")
	u.out.Intent, u.out.Summary = "discard the unstaged changes to "+count, "restored "+count
	return step{
		discard: func(tx *txn.Tx) error { return u.stageContents(tx, changes) },
		finish:  func(u *update) error { return restoring{u}.forgetStats(changes) },
	}, nil
}

// stageContents has git convert the files into its scratch folder, so that the workspace is
// written by a transaction like any other.
func (u restoring) stageContents(tx *txn.Tx, changes []change.Change) error {
	const exported = "files"
	var paths strings.Builder
	for _, file := range changes {
		if err := u.checkSize(file.New); err != nil {
			return err
		} else if store.IsRegular(file.New.Mode) {
			paths.WriteString(file.New.Path + "\x00")
		}
	}
	if _, err := u.git.Sealed(paths.String(), "checkout-index", "--prefix="+u.git.Folder.Path(exported)+"/", "-z", "--stdin"); err != nil {
		return err
	}
	stats := u.Files().Stats()
	defer stats.Close()
	for _, file := range changes {
		if err := u.stageFile(tx, file.New, stats.Lstat(file.New.Path), exported); err != nil {
			return err
		}
	}
	return nil
}

func (u *update) checkSize(side change.Side) error {
	if side.Exists() && side.Mode != filemode.Submodule {
		if size, _ := u.Store.Size(side.ID); size > workspace.MaxFileBytes {
			return fault.New(fault.TooLarge, "%s is over 16 MiB", u.quoted(side.Path)).WithHint("leave it out, or ask the user to restore it")
		}
	}
	return nil
}

// stageFile stages one entry of Git's in the place of what is on disk. git has put a regular file's
// bytes in the scratch folder exported.
func (u *update) stageFile(tx *txn.Tx, side change.Side, onDisk checkout.FileStat, exported string) (err error) {
	config := u.Store.Config()
	content := txn.Content{Kind: workspace.Regular, Executable: side.Mode == filemode.Executable}
	if onDisk.Kind == workspace.Regular && !config.Bool("core.filemode", true) {
		content.Executable = onDisk.Mode&0o100 != 0
	}
	switch {
	case side.Mode == filemode.Submodule && onDisk.Kind == workspace.Folder:
		return nil
	case side.Mode == filemode.Submodule:
		content.Kind = workspace.Folder
	case side.Mode == filemode.Symlink:
		content.Data, err = u.Store.Blob(side.ID)
	default:
		content.Data, err = u.git.Folder.Read(exported + "/" + side.Path)
	}
	if err != nil {
		return err
	}
	if side.Mode == filemode.Symlink && config.Bool("core.symlinks", true) {
		content.Kind = workspace.Link
	}
	return tx.Replace(u.quoted(side.Path), content)
}

// forgetStats renews the entries of restored files that Git still takes for modified. It goes by
// size alone, and a file may come back with other line endings than it was added with.
func (u restoring) forgetStats(restored []change.Change) error {
	wasRestored := map[change.Side]bool{}
	for _, file := range restored {
		wasRestored[file.New] = true
	}
	stale := slices.DeleteFunc(change.Reversed(u.Unstaged), func(file change.Change) bool { return !wasRestored[file.New] })
	return u.resetEntries(stale)
}

func (u *update) resetEntries(changes []change.Change) error {
	if len(changes) == 0 {
		return nil
	}
	if err := u.git.SetEntries(changes); err != nil {
		return err
	}
	return u.git.Refresh()
}

func (u restoring) planUnstage() (step, error) {
	staged := slices.Clone(u.Staged)
	for _, file := range u.Unstaged {
		entry := u.Index.Find(file.New.Path)
		if entry.Stage == 0 && !entry.IntentToAdd {
			continue
		}
		committed, err := u.Store.Lookup(u.Tree, entry.Path)
		if err != nil {
			return step{}, err
		}
		if committed.Mode == filemode.Dir {
			committed = store.TreeEntry{}
		}
		staged = append(staged, change.Change{Old: change.Side{Path: entry.Path, Mode: committed.Mode, ID: committed.ID}, New: change.Side{Path: entry.Path, Mode: entry.Mode}})
	}
	changes := u.pick(staged)
	u.out.Summary = "nothing to unstage"
	if len(changes) == 0 {
		return step{}, nil
	}
	u.report(changes)
	count := text.Count(len(changes), "file")
	u.out.Intent, u.out.Summary = "unstage "+count, "unstaged "+count
	u.noteDroppedVersions(changes)
	return step{finish: func(u *update) error { return u.landAfter(u.resetEntries(change.Reversed(changes))) }}, nil
}

// noteDroppedVersions names the staged versions that no file holds, which the journal cannot keep.
func (u restoring) noteDroppedVersions(unstaged []change.Change) {
	const named = 10
	dropped := map[change.Side]bool{}
	for _, file := range unstaged {
		dropped[file.New] = store.IsRegular(file.New.Mode)
	}
	for _, file := range u.Unstaged {
		if dropped[file.Old] && len(u.out.Notes) < named {
			u.note("the staged version of %s differed from the file; Git keeps it for a while as blob %s", u.quoted(file.Old.Path), u.Store.Abbrev(file.Old.ID))
		}
	}
}
