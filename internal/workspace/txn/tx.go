package txn

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"path"
	"sync"
	"time"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/policy"
	"paddock/internal/secret/mask"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/guard"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/internal/rules"
)

// Tx is one change to any number of files. Its methods check and stage, and one that fails stages
// nothing. Only Commit touches the disk, so a Tx that is dropped needs no undoing. It is safe for
// concurrent use.
type Tx struct {
	ctx context.Context
	// base is the tree that the change starts from, and view and staged are that with it applied.
	base, view rawfs.View
	staged     *workspace.Workspace

	mu     sync.Mutex
	guards *guard.Set
	// heading is what the journal says of the change besides its paths.
	heading journal.Change
	git     []gitstate.Update
}

// Begin starts a change, which ctx bounds. On a staged view, its Commit stages into that view.
func Begin(ctx context.Context, ws *workspace.Workspace) *Tx {
	base := rawfs.Of(ws)
	view := rawfs.View{Root: base.Root, Staged: rawfs.Over(base.Staged), Vault: cmp.Or(base.Vault, &mask.Vault{})}
	return &Tx{ctx: ctx, base: base, view: view, staged: ws.With(view)}
}

// View is the workspace as it would be after the changes staged so far.
func (tx *Tx) View() *workspace.Workspace { return tx.staged }

// locate resolves a name and checks it for writing. An absent one is checked as the kind given.
func (tx *Tx) locate(name string, followLast bool, becomes rawfs.Kind) (rawfs.Route, error) {
	if tx.base.Writer == nil {
		return rawfs.Route{}, fault.New(fault.Denied, "the read-only profile allows no change").
			WithHint("the operator can start Paddock with --security-profile trusted")
	}
	checker := tx.staged.Checker()
	r, decision, err := rules.Locate(checker, name, followLast, becomes == rawfs.Folder)
	if err != nil {
		return r, err
	}
	if decision.Level != policy.Open {
		return r, decision.Refusal()
	}
	if tx.guards == nil {
		tx.guards, err = guard.Find(tx.ctx, tx.staged, checker)
		if err != nil {
			return r, err
		}
	}
	tx.guards.Checker = checker
	if r.Kind != rawfs.Absent {
		becomes = r.Kind
	}
	return r, tx.guards.Permit(r.Asked, r.Target, becomes)
}

// Edit stages a new version of a file that exists. edit gets the bytes of the version that expected
// names, masked, and must not change them in place. Placeholders that it keeps get their secrets back.
func (tx *Tx) Edit(name string, expected text.HashPrefix, edit func(raw []byte) ([]byte, error)) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	r, before, err := tx.loadFile(name)
	if err != nil {
		return err
	}
	if before.Kind == rawfs.Absent {
		return rules.NotFound(tx.staged.Checker(), r)
	}
	if err := checkVersion(r.Asked, before, expected); err != nil {
		return err
	}
	content, err := edit(before.Shown)
	if err != nil {
		return fault.From(err).About(rawfs.Quote(r.Asked))
	}
	return tx.put(r.Target, before, content)
}

// Write stages a whole file, with the folders above it. compose gets the masked bytes that it
// replaces, or nil. expected must name that version, unless the content is already in place.
func (tx *Tx) Write(name string, expected text.HashPrefix, compose func(current []byte) ([]byte, error)) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	r, before, err := tx.loadFile(name)
	if err != nil {
		return err
	}
	if before.Kind == rawfs.Absent && expected != "" {
		return fault.New(fault.Stale, "%s does not exist, though expected_hash names a version of it", rawfs.Quote(r.Asked)).
			WithHint("to create it, leave expected_hash out")
	}
	content, composeErr := compose(before.Shown)
	if before.Kind == rawfs.Regular && (composeErr != nil || !bytes.Equal(content, before.Shown)) {
		if err := checkVersion(r.Asked, before, expected); err != nil {
			return err
		}
	}
	if composeErr != nil {
		return fault.From(composeErr).About(rawfs.Quote(r.Asked))
	}
	return tx.put(r.Target, before, content)
}

func checkVersion(rel string, current rawfs.State, expected text.HashPrefix) error {
	switch {
	case expected == "":
		return fault.New(fault.InvalidArgument, "%s exists, so expected_hash is required", rawfs.Quote(rel)).
			WithHint("read it with fs_read and pass the hash from the first line")
	case !expected.Matches(current.Version):
		return rawfs.ChangedSince(rel)
	}
	return nil
}

func (tx *Tx) put(rel string, before rawfs.State, shown []byte) error {
	content, err := tx.view.Vault.Restore(tx.view.Secrets.Masker, rel, before.Shown, shown)
	if err != nil {
		return fault.From(err).About(rawfs.Quote(rel))
	}
	if len(content) > rawfs.MaxFileBytes {
		return fault.New(fault.TooLarge, "%s would have %d bytes, over the limit of 16 MiB", rawfs.Quote(rel), len(content))
	}
	after := rawfs.State{
		Kind: rawfs.Regular, Info: before.Info, Fresh: before.Fresh,
		Data: content, Loaded: true, Hash: text.Sum(content), Lines: text.CountLines(content),
	}
	after.Shown, after.Version = shown, after.Hash
	if !bytes.Equal(shown, content) {
		after.Version = text.Sum(shown)
	}
	if before.Kind == rawfs.Absent {
		after.Info.Mode, after.Fresh = 0o666, true
	}
	after.Info.Size, after.Info.ModTime = int64(len(content)), time.Now().UnixNano()
	changes, err := tx.parents(rel)
	if err != nil {
		return err
	}
	return tx.stage(append(changes, rawfs.Change{Rel: rel, Before: before, After: after})...)
}

// parents gives the changes that make the missing folders above a path.
func (tx *Tx) parents(rel string) ([]rawfs.Change, error) {
	var changes []rawfs.Change
	for folder := path.Dir(rel); ; folder = path.Dir(folder) {
		info, err := tx.view.Lstat(folder)
		switch {
		case rawfs.IsMissing(err) && folder != ".":
			changes = append(changes, rawfs.Change{Rel: folder, After: newFolder()})
		case err != nil:
			return nil, rawfs.Explain(folder, err)
		case !info.Mode.IsDir():
			return nil, fault.New(fault.Conflict, "%s is not a folder", rawfs.Quote(folder))
		default:
			return changes, nil
		}
	}
}

func newFolder() rawfs.State {
	return rawfs.State{Kind: rawfs.Folder, Fresh: true, Info: disk.Info{Mode: fs.ModeDir | fs.ModePerm, ModTime: time.Now().UnixNano()}}
}

func (tx *Tx) loadFile(name string) (rawfs.Route, rawfs.State, error) {
	r, err := tx.locate(name, true, rawfs.Regular)
	switch {
	case err != nil || r.Kind == rawfs.Absent:
		return r, rawfs.State{}, err
	case r.Kind == rawfs.Folder:
		return r, rawfs.State{}, rawfs.ErrIsFolder(r.Asked)
	case r.Kind != rawfs.Regular:
		return r, rawfs.State{}, rawfs.Explain(r.Asked, disk.ErrNotRegular)
	}
	before, err := tx.view.Snapshot(tx.ctx, r.Target, true)
	if err == nil && before.Kind != rawfs.Regular {
		err = rawfs.ChangedSince(r.Asked)
	}
	if err == nil {
		tx.show(r.Target, &before)
		tx.view.Vault.KeepLiterals(before.Shown)
	}
	return r, before, err
}

// CreateWithMode sets the permissions of a file that the change creates, as a copy takes those of
// its source. The umask still narrows them, and a file that was there before keeps its own.
func (tx *Tx) CreateWithMode(name string, mode fs.FileMode) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	r, before, err := tx.loadFile(name)
	if err != nil || !before.Fresh {
		return err
	}
	after := before
	after.Info.Mode = mode.Perm()
	return tx.stage(rawfs.Change{Rel: r.Target, Before: before, After: after})
}
