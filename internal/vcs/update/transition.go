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
	"paddock/internal/vcs/hardened"
	"paddock/internal/workspace"
	"paddock/internal/workspace/checkout"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/txn"
)

// transition takes files and index from one tree to another, and keeps other uncommitted work.
//
// git works it out on the draft's index and an empty scratch folder. Then one transaction writes the
// files, and installs the new index with the draft's refs.
type transition struct {
	from, to plumbing.Hash
	// files are those in which the working tree changes, and flips those that the sparse patterns add or remove.
	files, flips []change.Change
	// stage are unstaged changes that from holds. adjust, if set, amends the index once the files are known.
	stage  []change.Change
	adjust func(u *update) error
	// saves means that the draft's refs have the only copy of what the files lose.
	saves bool
}

// moving holds the steps of a transition.
type moving struct{ *update }

// newIndex is the name in the scratch folder of the index that a transition leaves.
const newIndex = "index-after"

// carryOut makes a transition, whole or not at all. It needs the write lock.
func (u *update) carryOut(t transition) error {
	if t.adjust == nil {
		t.adjust = func(*update) error { return nil }
	}
	if t.from == t.to && len(t.stage) == 0 {
		return u.landAfter(nil)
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
	before, drafted := u.git, *u.update
	drafted.git = u.git.OnIndex(newIndex)
	// A stash of a full checkout touches only its own files, so git need not stat all the others.
	narrow := t.saves && !u.isSparse()
	if err := before.Stage(t.stage); err != nil {
		return err
	}
	if !narrow || !t.stagesEveryFile() {
		if err := before.Refresh(); err != nil {
			return err
		}
	}
	if err := before.MoveInScratch(t.from, t.to, newIndex); err != nil {
		return err
	}
	tx := txn.Begin(u.ctx, u.ws)
	if err := u.stageCheckout(tx, t); err != nil {
		return err
	}
	// git checks the files after the transaction has read them, so a save is seen by one or the other.
	if err := cmp.Or(before.CheckMove(t.from, t.to), u.draft.Backdate(newIndex), t.adjust(&drafted)); err != nil {
		return err
	}
	update, err := u.drafted(newIndex)
	if err != nil {
		return err
	}
	err = u.land(tx, update, !narrow)
	if err == nil && narrow {
		_ = u.git.OnRealIndex().RefreshFiles(t.files) // or else the next status hashes them
	}
	return err
}

func (u *update) isSparse() bool { return u.Store.Config().Bool("core.sparsecheckout", false) }

// stagesEveryFile reports whether staging alone gives each file that changes its current stat data.
func (t transition) stagesEveryFile() bool {
	staged := map[string]bool{}
	for _, file := range t.stage {
		staged[file.New.Path] = true
	}
	return !slices.ContainsFunc(t.files, func(file change.Change) bool { return !staged[file.New.Path] })
}

// checkFitsTransaction gives too_large for files that only git can write.
func (u moving) checkFitsTransaction(files []change.Change) error {
	names := make([]string, len(files))
	for i, file := range files {
		if err := u.checkSize(file.New); err != nil {
			return err
		}
		names[i] = file.New.Path
	}
	return u.checkSpellings(names)
}

func (u moving) checkSpellings(names []string) error {
	spellings, ignoreCase := map[string]string{}, u.Store.Config().Bool("core.ignorecase", false)
	for _, name := range names {
		for ; ignoreCase && name != "."; name = path.Dir(name) {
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
	if t.saves {
		refs, err := u.drafted("")
		if err == nil {
			err = txn.UpdateGitUnrecorded(u.ws, refs)
		}
		if err != nil {
			return err
		}
	}
	err := u.writeThroughGit(t)
	if err != nil && t.saves {
		return fault.From(err).About("stash@{0} holds the changes, but clearing them failed")
	}
	return err
}

func (u moving) writeThroughGit(t transition) error {
	defer txn.BeginUnchecked(u.ws)()
	err := u.git.Stage(t.stage)
	if err == nil {
		err = u.git.Move(t.from, t.to)
	}
	if fault.Is(err, fault.Conflict) { // git refuses before it writes
		return err
	} else if err != nil {
		return fault.From(err).About("some files may be half written")
	}
	var update gitstate.Update
	err = t.adjust(u.update)
	if err == nil {
		update, err = u.drafted(hardened.DraftIndex)
	}
	if t.saves {
		update.Files, update.Logs = nil, nil
	}
	if err == nil {
		err = txn.UpdateGitUnrecorded(u.ws, update)
	}
	if err != nil && u.git.Move(t.to, t.from) != nil {
		return fault.From(err).About("the files have changed, but the index has not")
	}
	return err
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
		case file.New.Exists() && u.git.Folder.Has(hardened.CheckoutFolder+"/"+name):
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
		u.noteEmptied(emptied, stats, name)
	}
	u.removeEmptied(tx, emptied)
	for _, file := range written {
		if err := u.stageFile(tx, file.New, stats.Lstat(file.New.Path), hardened.CheckoutFolder); err != nil {
			return err
		}
	}
	return nil
}

// noteEmptied adds the folders above a file that goes.
func (u moving) noteEmptied(emptied map[string]bool, stats *checkout.Stats, name string) {
	for folder := path.Dir(name); folder != "." && folder != u.Prefix; folder = path.Dir(folder) {
		emptied[folder] = emptied[folder] || stats.Lstat(folder).Kind == workspace.Folder
	}
}

func (u moving) removeEmptied(tx *txn.Tx, emptied map[string]bool) {
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(emptied))) {
		if emptied[folder] {
			_ = tx.Delete(u.quoted(folder), "", false) // as with git, a folder that holds anything stays
		}
	}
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
