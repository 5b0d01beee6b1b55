package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"path"
	"sync"
	"time"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/workspace/internal/disk"
)

// Tx is one change to any number of files. Its methods check and stage, and one that fails stages
// nothing. Only Commit touches the disk, so a Tx that is dropped needs no undoing. It is safe for
// concurrent use.
type Tx struct {
	ctx  context.Context
	base *Workspace
	view *Workspace

	mu     sync.Mutex
	guards *guards
	// heading is what the journal says of the change besides its paths.
	heading journal.Change
}

// Begin starts a change, which ctx bounds. On a staged view, its Commit stages into that view.
func (w *Workspace) Begin(ctx context.Context) *Tx {
	return &Tx{ctx: ctx, base: w, view: &Workspace{shared: w.shared, staged: &overlay{under: w.staged}}}
}

// View is the workspace as it would be after the changes staged so far.
func (tx *Tx) View() *Workspace { return tx.view }

// Edit stages a new version of a file that exists. edit gets the raw bytes of the version that
// expected names, and must not change them in place.
func (tx *Tx) Edit(name string, expected text.HashPrefix, edit func(raw []byte) ([]byte, error)) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	r, before, err := tx.loadFile(name)
	if err != nil {
		return err
	}
	if before.kind == Absent {
		return tx.view.notFound(r)
	}
	if err := checkVersion(r.asked, before, expected); err != nil {
		return err
	}
	content, err := edit(before.data)
	if err != nil {
		return fault.From(err).About(quote(r.asked))
	}
	return tx.put(r.target, before, content)
}

// Write stages a whole file, with the folders above it. compose gets the raw bytes that it
// replaces, or nil. expected must name that version, unless the content is already in place.
func (tx *Tx) Write(name string, expected text.HashPrefix, compose func(current []byte) ([]byte, error)) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	r, before, err := tx.loadFile(name)
	if err != nil {
		return err
	}
	if before.kind == Absent && expected != "" {
		return fault.New(fault.Stale, "%s does not exist, though expected_hash names a version of it", quote(r.asked)).
			WithHint("to create it, leave expected_hash out")
	}
	content, composeErr := compose(before.data)
	if before.kind == Regular && (composeErr != nil || !bytes.Equal(content, before.data)) {
		if err := checkVersion(r.asked, before, expected); err != nil {
			return err
		}
	}
	if composeErr != nil {
		return fault.From(composeErr).About(quote(r.asked))
	}
	return tx.put(r.target, before, content)
}

func checkVersion(rel string, current state, expected text.HashPrefix) error {
	switch {
	case expected == "":
		return fault.New(fault.InvalidArgument, "%s exists, so expected_hash is required", quote(rel)).
			WithHint("read it with fs_read and pass the hash from the first line")
	case !expected.Matches(current.hash):
		return changedSince(rel)
	}
	return nil
}

// changedSince does not give the new hash: the client has not seen that version.
func changedSince(rel string) error {
	return fault.New(fault.Stale, "%s has changed since the version that this change was made for", quote(rel))
}

func errChangeTooLarge() error {
	return fault.New(fault.TooLarge, "one change is at most %d paths and %d MiB of edited files", maxChangePaths, maxChangeBytes>>20).
		WithHint("split it into several")
}

func (tx *Tx) put(rel string, before state, content []byte) error {
	if len(content) > MaxFileBytes {
		return fault.New(fault.TooLarge, "%s would have %d bytes, over the limit of 16 MiB", quote(rel), len(content))
	}
	after := state{
		kind: Regular, info: before.info, fresh: before.fresh,
		data: content, loaded: true, hash: text.Sum(content), lines: text.CountLines(content),
	}
	if before.kind == Absent {
		after.info.Mode, after.fresh = 0o666, true
	}
	after.info.Size, after.info.ModTime = int64(len(content)), time.Now().UnixNano()
	changes, err := tx.parents(rel)
	if err != nil {
		return err
	}
	return tx.view.staged.stage(append(changes, change{rel, before, after}))
}

// parents gives the changes that make the missing folders above a path.
func (tx *Tx) parents(rel string) ([]change, error) {
	var changes []change
	for folder := path.Dir(rel); ; folder = path.Dir(folder) {
		info, err := tx.view.lstat(folder)
		switch {
		case isMissing(err) && folder != ".":
			changes = append(changes, change{rel: folder, after: newFolder()})
		case err != nil:
			return nil, explain(folder, err)
		case !info.Mode.IsDir():
			return nil, fault.New(fault.Conflict, "%s is not a folder", quote(folder))
		default:
			return changes, nil
		}
	}
}

func newFolder() state {
	return state{kind: Folder, fresh: true, info: disk.Info{Mode: fs.ModeDir | fs.ModePerm, ModTime: time.Now().UnixNano()}}
}

// locate resolves a name and judges it for writing. An absent one is judged as the kind given.
func (tx *Tx) locate(name string, followLast bool, becomes Kind) (route, error) {
	if !tx.base.Writable() {
		return route{}, fault.New(fault.Denied, "the read-only profile allows no change").
			WithHint("the operator can start Paddock with --security-profile trusted")
	}
	judge := tx.view.Judge()
	r, ruling, err := tx.view.locateAs(judge, name, followLast, becomes == Folder)
	if err != nil {
		return r, err
	}
	if ruling.Level != policy.Open {
		return r, ruling.refusal()
	}
	if tx.guards == nil {
		tx.guards, err = tx.view.findGuards(tx.ctx, judge)
		if err != nil {
			return r, err
		}
	}
	tx.guards.judge = judge
	if r.kind != Absent {
		becomes = r.kind
	}
	return r, tx.writable(r.asked, r.target, becomes)
}

func (tx *Tx) writable(asked, rel string, kind Kind) error {
	if verdict := tx.guards.verdict(rel, kind); verdict.Level != policy.Open {
		return Ruling{Verdict: verdict, Path: asked, Through: rel}.refusal()
	}
	return nil
}

func (tx *Tx) loadFile(name string) (route, state, error) {
	r, err := tx.locate(name, true, Regular)
	switch {
	case err != nil || r.kind == Absent:
		return r, state{}, err
	case r.kind == Folder:
		return r, state{}, isFolder(r.asked)
	case r.kind != Regular:
		return r, state{}, explain(r.asked, disk.ErrNotRegular)
	}
	before, err := tx.view.snapshot(tx.ctx, r.target, true)
	if err == nil && before.kind != Regular {
		err = changedSince(r.asked)
	}
	return r, before, err
}

// snapshot reads what a path holds now, and keeps a file's bytes if load is set.
func (w *Workspace) snapshot(ctx context.Context, rel string, load bool) (state, error) {
	s, staged := w.staged.lookup(rel)
	if staged && (s.kind != Regular || s.loaded || !load) {
		return s, nil
	}
	if !staged {
		info, err := w.disk.Lstat(rel)
		if isMissing(err) {
			return state{}, nil
		} else if err != nil {
			return s, explain(rel, err)
		}
		s = state{kind: kindOf(info.Mode), info: info}
	}
	var err error
	switch s.kind {
	case Link:
		s.target, err = w.readlink(rel)
	case Regular:
		err = w.readState(ctx, rel, &s, load)
	default:
	}
	if err != nil {
		return s, explain(rel, err)
	}
	return s, nil
}

func (w *Workspace) readState(ctx context.Context, rel string, s *state, load bool) error {
	file, err := w.open(rel)
	if err != nil {
		return err
	}
	defer file.Close()
	if s.origin == "" {
		s.origin, s.info = rel, file.info
	}
	if load {
		s.data, err = file.readAll(rel)
		s.loaded, s.hash, s.lines = true, text.Sum(s.data), text.CountLines(s.data)
		return err
	}
	s.hash, s.lines, err = file.Digest(ctx)
	return err
}

// Digest hashes a whole file and counts its lines, in flat memory.
func (f *File) Digest(ctx context.Context) (hash text.Hash, lines int, err error) {
	digest := sha256.New()
	buffer := make([]byte, min(f.Size()+1, 256<<10))
	last := byte('\n')
	for offset := int64(0); err == nil; {
		if ctx.Err() != nil {
			return hash, 0, fault.From(ctx.Err())
		}
		var n int
		n, err = f.ReadAt(buffer, offset)
		if n > 0 {
			digest.Write(buffer[:n])
			lines += bytes.Count(buffer[:n], []byte{'\n'})
			offset, last = offset+int64(n), buffer[n-1]
		}
	}
	if !errors.Is(err, io.EOF) {
		return hash, 0, err
	}
	if last != '\n' {
		lines++
	}
	return text.Hash(digest.Sum(nil)), lines, nil
}
