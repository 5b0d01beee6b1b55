package update

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/vcs/change"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

// transition takes files, index and refs from one tree to another, and keeps other uncommitted work.
//
// git works it out on a copy of the index and an empty scratch folder. Then a transaction writes the
// files, the refs move, and the new index is renamed into place. If a step fails, the transaction is
// rolled back, by renames that need no room on the disk.
type transition struct {
	from, to plumbing.Hash
	// files are those in which the working tree changes, and flips those that the sparse patterns add or remove.
	files, flips []change.Change
	// stage are unstaged changes that from holds. adjust, if set, amends the index once the files are in place.
	stage  []change.Change
	adjust func(u *update) error
	// refs, if set, moves refs.
	refs func() error
}

// moving holds the steps of a transition.
type moving struct{ *update }

// Names in the scratch folder.
const (
	oldIndex       = "index-before"
	newIndex       = "index-after"
	checkoutFolder = "checkout"
)

// carryOut makes a transition, whole or not at all. It needs the write lock.
func (u *update) carryOut(t transition) error {
	if t.adjust == nil {
		t.adjust = func(*update) error { return nil }
	}
	if t.refs == nil {
		t.refs = func() error { return nil }
	}
	if t.from == t.to && len(t.stage) == 0 {
		return t.refs()
	}
	steps := moving{u}
	err := steps.checkFitsTransaction(t.files)
	if err == nil {
		err = steps.throughJournal(t)
	}
	if !fault.Is(err, fault.TooLarge) {
		return err
	}
	u.note("git wrote the files itself, outside the journal: %s", fault.From(err).Message)
	return steps.throughGit(t)
}

func (u moving) throughJournal(t transition) error {
	before, after := u.git.onIndex(oldIndex), u.git.onIndex(newIndex)
	draft, err := u.Files().DraftIndex(before.index)
	if err != nil {
		return err
	}
	if err := cmp.Or(before.stage(t.stage), before.refresh()); err != nil {
		return err
	}
	if err := before.moveInScratch(t.from, t.to, after.index); err != nil {
		return err
	}
	tx := txn.Begin(u.ctx, u.ws)
	if err := u.stageCheckout(tx, t); err != nil {
		return err
	}
	// git checks the files after the transaction has read them, so a save is seen by one or the other.
	if err := cmp.Or(before.checkMove(t.from, t.to), draft.Backdate(after.index)); err != nil {
		return err
	}
	receipt, err := tx.CommitLocked(func() error {
		drafted := *u.update
		drafted.git = after
		if err := cmp.Or(t.adjust(&drafted), after.refresh()); err != nil {
			return err
		}
		return draft.Install(after.index, t.refs)
	})
	if err == nil {
		u.out.Change = receipt.ID
	}
	return err
}

// checkFitsTransaction gives too_large for files that only git can write.
func (u moving) checkFitsTransaction(files []change.Change) error {
	spellings, ignoreCase := map[string]string{}, u.Store.Config().Bool("core.ignorecase", false)
	for _, file := range files {
		if err := u.checkSize(file.New); err != nil {
			return err
		}
		for name := file.New.Path; ignoreCase && name != "."; name = path.Dir(name) {
			folded := policy.Fold(name)
			if other, seen := spellings[folded]; seen && other != name {
				return fault.New(fault.TooLarge, "%s changes only in case", u.quoted(name))
			}
			spellings[folded] = name
		}
	}
	return nil
}

// throughGit is for what no transaction can hold. Every version that it overwrites is in a commit or a stash.
func (u moving) throughGit(t transition) error {
	err := u.git.stage(t.stage)
	if err == nil {
		err = u.git.move(t.from, t.to)
	}
	if err == nil {
		err = t.adjust(u.update)
	}
	if err == nil {
		err = t.refs()
		if err != nil && u.git.move(t.to, t.from) == nil {
			return err
		}
	}
	if err == nil || fault.Is(err, fault.Conflict) { // git refuses before it writes
		return err
	}
	u.halfWritten = true
	return fault.From(err).About("some files may be half written")
}

// stageCheckout stages what git wrote to the scratch folder, and the removal of what it left out.
func (u moving) stageCheckout(tx *txn.Tx, t transition) error {
	stats := u.Files().Stats()
	defer stats.Close()
	var written []change.Change
	emptied := map[string]bool{}
	for _, file := range slices.Concat(t.files, u.applicable(t.flips, t.files)) {
		name, onDisk := file.New.Path, stats.Lstat(file.New.Path).Kind
		switch {
		case file.New.Exists() && u.git.folder.Has(checkoutFolder+"/"+name):
			written = append(written, file)
			continue
		case file.New.Exists() && !u.Store.Config().Bool("core.sparsecheckout", false):
			return fault.New(fault.Stale, "git would not write %s: its entry in the index has changed, or is marked skip-worktree", u.quoted(name)).
				WithHint("call again, or ask the user to do this with git")
		case onDisk == workspace.Absent:
		case onDisk != workspace.Folder:
			if err := tx.Replace(u.quoted(name), txn.Content{}); err != nil {
				return err
			}
		case file.Old.Mode == filemode.Submodule:
			emptied[name] = true
		}
		for folder := path.Dir(name); folder != "." && folder != u.Prefix; folder = path.Dir(folder) {
			emptied[folder] = emptied[folder] || stats.Lstat(folder).Kind == workspace.Folder
		}
	}
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(emptied))) {
		if emptied[folder] {
			_ = tx.Delete(u.quoted(folder), "", false) // as with git, a folder that holds anything stays
		}
	}
	for _, file := range written {
		if err := u.stageFile(tx, file.New, stats.Lstat(file.New.Path), checkoutFolder); err != nil {
			return err
		}
	}
	return nil
}

// applicable drops the flips of files that change anyway, and of those that may hold work, which git leaves too.
func (u moving) applicable(flips, files []change.Change) []change.Change {
	if len(flips) == 0 {
		return nil
	}
	passed := map[string]bool{}
	for _, file := range slices.Concat(files, u.Unstaged) {
		passed[file.New.Path] = true
	}
	return slices.DeleteFunc(slices.Clone(flips), func(flip change.Change) bool {
		entry := u.Index.Find(flip.New.Path)
		return passed[flip.New.Path] || !flip.New.Exists() && (entry.SkipWorktree || entry.AssumeUnchanged)
	})
}
