package update

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/text"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/exposure"
	"paddock/internal/vcs/hardened"
	"paddock/internal/vcs/sequencer"
	"paddock/internal/workspace"
	"paddock/internal/workspace/checkout"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/scratch"
	"paddock/internal/workspace/txn"
)

var summaryLine = regexp.MustCompile(`^ (create mode|delete mode|mode change|rename|copy|rewrite) `)

// harvest makes one transaction of what git has left in a stand-in and its draft.
type harvest struct {
	*standIn
	drafted gitstate.Update
	left    map[string]scratch.Entry
	// written has the new content of each path that differs from its copy.
	written map[string]txn.Content
}

// collect reads what git has left. complete is false if git touched a file that it did not have.
func (h *harvest) collect() (complete bool, err error) {
	indexName := hardened.DraftIndex
	if h.Reach == Refs && !h.Records {
		indexName = ""
	}
	if err := cmp.Or(h.unhide(), h.draft.Backdate(hardened.DraftIndex)); err != nil {
		return false, err
	}
	h.drafted, err = h.update.drafted(indexName)
	if err == nil {
		h.left, err = h.tree.Entries(".")
	}
	if err != nil || h.Reach == Refs {
		return err == nil, err
	}
	touched := slices.Sorted(maps.Keys(h.left))
	for _, v := range h.drafted.Index {
		touched = append(touched, v.Name)
	}
	// The copies that this makes only show that there was something to copy.
	trial, err := h.trial()
	if err != nil {
		return false, err
	}
	defer trial.tree.Close()
	for _, name := range touched {
		if _, seen := h.copies[name]; !seen {
			h.wanted, err = append(h.wanted, name), cmp.Or(err, trial.add(name))
		}
	}
	return err == nil && trial.grown == h.grown, err
}

func (h *harvest) trial() (trial standIn, err error) {
	trial = *h.standIn
	trial.copies, trial.folders = maps.Clone(h.copies), maps.Clone(h.folders)
	trial.tree, err = h.sealed.Folder.Tree("trial")
	return trial, err
}

func (h *harvest) unhide() error {
	if len(h.hidden) == 0 {
		return nil
	}
	now, err := h.draft.ReadIndex(hardened.DraftIndex)
	if err != nil {
		return err
	}
	var marked []string
	for _, entry := range now.Entries {
		if entry.SkipWorktree && entry.Stage == 0 && h.hidden[entry.Path] {
			marked = append(marked, entry.Path)
		}
	}
	return h.git.Mark("--no-skip-worktree", marked)
}

func (h *harvest) land() error {
	h.result.Stdout = h.withoutNamesBeyond(h.result.Stdout)
	guard := guarding{h.commanding}
	if refusal := guard.checkOtherWorktrees(h.drafted.Files); refusal != nil {
		h.result.Printed = *refusal
		return nil
	}
	tx := txn.Begin(h.ctx, h.ws)
	stage := h.stageFiles
	if h.Renames {
		stage = h.stageRenames
	}
	for _, step := range []func() error{
		func() error { return guard.checkDefaultBranch(h.drafted.Files) }, h.checkEntries, h.findWritten, h.checkSecrets,
		func() error { return stage(tx) }, h.ctx.Err, h.ws.CheckInPlace,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	commit := tx.CommitLocked
	if h.Patch != nil {
		commit = tx.Commit
	}
	for _, file := range tx.Preview().Files {
		h.out.Files = append(h.out.Files, File{Path: file.Path})
	}
	if err := h.landBy(commit, tx, h.drafted, h.Reach > Refs); err != nil {
		return err
	}
	for _, v := range h.drafted.Index {
		h.out.Files = append(h.out.Files, File{Path: h.name(v.Name)})
		if entries := hardened.Entries(v.Name, v.After); len(entries) > 0 && entries[0].Stage != 0 {
			h.result.Conflicts = append(h.result.Conflicts, h.name(v.Name))
		}
	}
	if h.out.Change != "" {
		h.noteWhatWasNotRun()
	}
	return nil
}

// checkEntries keeps the index from being a way round the rules on files. An entry may always become
// what HEAD has, which unstages it, and what its file holds.
func (h *harvest) checkEntries() error {
	after, err := h.draft.State()
	if err != nil {
		return err
	}
	tree, err := sequencer.TreeOf(h.Store, plumbing.NewHash(after.Commit("HEAD")))
	if err != nil {
		return err
	}
	for _, v := range h.drafted.Index {
		closed := h.closed(v.Name)
		switch asCommitted := h.isAsIn(tree, v); {
		case fault.Is(closed, fault.OutsideWorkspace), closed != nil && (h.Reach > Index || !asCommitted):
			return closed
		case asCommitted || h.Adds > 0:
		default:
			if err := h.permit(v.Name, workspace.Regular); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *harvest) checkSecrets() error {
	if len(h.merged) == 0 && !h.Renames {
		return nil
	}
	return exposure.Result{Checkout: h.Checkout, Index: h.Index, Inputs: slices.Concat(h.merged, h.moved), Entries: h.drafted.Index, Written: h.written}.Check()
}

func (h *harvest) isAsIn(tree plumbing.Hash, v journal.Value) bool {
	committed, err := h.Store.Lookup(tree, v.Name)
	entries := hardened.Entries(v.Name, v.After)
	if len(entries) == 0 {
		return err == nil && (committed.Mode == 0 || committed.Mode == filemode.Dir)
	}
	return entries[0].Stage == 0 && entries[0].ID == committed.ID && entries[0].Mode == committed.Mode
}

func (h *harvest) findWritten() error {
	h.written = map[string]txn.Content{}
	if h.Reach <= Index || h.Renames {
		return nil
	}
	for name, was := range h.copies {
		if _, stays := h.left[name]; !stays && (was.Kind == workspace.Regular || was.Kind == workspace.Link) {
			h.written[name] = txn.Content{}
		}
	}
	room := int64(maxWrittenBytes)
	for name, now := range h.left {
		was := h.copies[name]
		content := txn.Content{Kind: workspace.Regular, Executable: now.Mode()&0o100 != 0}
		if was.Kind == workspace.Regular && !h.Store.Config().Bool("core.filemode", true) {
			content.Executable = was.Mode&0o100 != 0
		}
		alike := was.Kind == workspace.Regular && content.Executable == (was.Mode&0o100 != 0)
		switch {
		case now.Target != "":
			if now.Target != was.target {
				h.written[name] = txn.Content{Kind: workspace.Link, Data: []byte(now.Target)}
			}
			continue
		case alike && now.ModTime().Equal(copiedAt):
			continue
		case now.Size() > min(workspace.MaxFileBytes, room):
			return fault.New(fault.TooLarge, "this writes a file over 16 MiB or 256 MiB in all, which could not be undone, so nothing was changed").
				WithHint("vcs_update can switch and stash such files; or ask the user to do this with git")
		}
		var err error
		content.Data, err = h.tree.Read(name)
		if err != nil {
			return err
		} else if !alike || text.Sum(content.Data) != was.hash {
			h.written[name], room = content, room-now.Size()
		}
	}
	return nil
}

const maxWrittenBytes = 256 << 20

func (h *harvest) stageFiles(tx *txn.Tx) error {
	if h.Reach <= Index {
		return nil
	}
	emptied := h.addSubmodules()
	names := slices.Sorted(maps.Keys(h.written))
	if err := h.checkFiles(names); err != nil {
		return err
	}
	for _, name := range names {
		if h.written[name].Kind == workspace.Absent {
			if err := tx.Replace(h.quoted(name), txn.Content{}); err != nil {
				return err
			}
			moving{h.update}.noteEmptied(emptied, h.stats, name)
		}
	}
	maps.DeleteFunc(emptied, func(folder string, _ bool) bool {
		info, stays := h.tree.Stat(folder)
		return stays && info.IsDir()
	})
	moving{h.update}.removeEmptied(tx, emptied)
	for _, name := range names {
		if err := h.stageContent(tx, name); err != nil {
			return err
		}
	}
	// The transaction has read the files by now, so a save is seen here or at its commit.
	for _, name := range names {
		if was, seen := h.copies[name]; seen && was.Kind != workspace.Folder && h.stats.Lstat(name) != was.FileStat {
			return fault.New(fault.Stale, "%s changed while git was at work, so nothing was changed", h.quoted(name)).WithHint("call again")
		}
	}
	return nil
}

// addSubmodules adds an empty folder for each submodule that comes, and gives the folders of those that go.
func (h *harvest) addSubmodules() (emptied map[string]bool) {
	emptied = map[string]bool{}
	for _, v := range h.drafted.Index {
		is := func(held journal.Held) bool {
			entries := hardened.Entries(v.Name, held)
			return len(entries) > 0 && entries[0].Mode == filemode.Submodule
		}
		if onDisk := h.stats.Lstat(v.Name).Kind; is(v.After) && onDisk != workspace.Folder && h.left[v.Name].FileInfo == nil {
			h.written[v.Name] = txn.Content{Kind: workspace.Folder}
		} else if is(v.Before) && !is(v.After) && onDisk == workspace.Folder {
			emptied[v.Name] = true
		}
	}
	return emptied
}

func (h *harvest) checkFiles(names []string) error {
	var writes []checkout.Write
	var sides []change.Change
	for _, name := range names {
		if err := h.closed(name); err != nil {
			return err
		}
		write := checkout.Write{Path: name, Tracked: h.copies[name].Kind, Becomes: h.written[name].Kind}
		writes, sides = append(writes, write), append(sides, change.Change{New: change.Side{Path: name}})
		if write.Becomes == workspace.Regular {
			sides[len(sides)-1].New.Mode = filemode.Regular
		}
	}
	for _, target := range h.Targets { // its attributes may be other than those in force
		tree, err := sequencer.TreeOf(h.Store, target)
		if err := cmp.Or(err, h.checkFilters(sides, tree)); err != nil {
			return err
		}
	}
	return cmp.Or(moving{h.update}.checkSpellings(names), h.Files().CheckWrites(h.ctx, writes))
}

func (h *harvest) stageContent(tx *txn.Tx, name string) (err error) {
	content := h.written[name]
	if content.Kind == workspace.Absent {
		return nil
	}
	if h.Patch != nil && content.Kind == workspace.Regular {
		content.Data, err = h.Patch.Vault.Restore(h.Files().Masker(), h.name(name), h.copies[name].shown, content.Data)
		if err != nil {
			return fault.From(err).About(h.quoted(name))
		}
	}
	return tx.Replace(h.quoted(name), content)
}

// stageRenames moves what mv has, with the untracked and ignored files in its folders.
func (h *harvest) stageRenames(tx *txn.Tx) error {
	if len(h.drafted.Index) == 0 {
		return nil
	}
	destination := h.specs[len(h.specs)-1].Path
	into := destination == h.Prefix || h.stats.Lstat(destination).Kind == workspace.Folder
	for _, source := range h.specs[:len(h.specs)-1] {
		to := destination
		if into {
			to = path.Join(destination, path.Base(source.Path))
		}
		version, err := h.versionOf(source.Path)
		if onDisk := h.stats.Lstat(to); err == nil && onDisk.Kind != workspace.Absent && onDisk != h.stats.Lstat(source.Path) {
			err = h.overwrite(tx, to)
		}
		if err == nil {
			err = tx.Move(h.quoted(source.Path), h.quoted(to), version)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// overwrite clears the way for mv, if git has seen what is there and agreed.
func (h *harvest) overwrite(tx *txn.Tx, name string) error {
	if was, seen := h.copies[name]; !seen || was.Kind == workspace.Folder {
		return fault.New(fault.InvalidArgument, "destination exists, destination=%s", h.quoted(name))
	}
	return tx.Replace(h.quoted(name), txn.Content{})
}

func (h *harvest) versionOf(name string) (text.HashPrefix, error) {
	if h.stats.Lstat(name).Kind != workspace.Regular {
		return "", nil
	}
	resolved, err := h.ws.Resolve(h.quoted(name))
	if err != nil {
		return "", err
	}
	file, err := h.ws.Open(resolved)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash, _, err := file.Digest(h.ctx)
	return hash.Prefix(), err
}
