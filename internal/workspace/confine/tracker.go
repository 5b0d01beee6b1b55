package confine

import (
	"context"
	"maps"
	"path"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/parallel"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/tree"
)

const (
	// maxScanned is the size above which a file is hidden unread, as a data set or a disk image is.
	maxScanned = 64 << 20
	// maxSpareScanned is that size for a file that the program can do without. Each hidden file costs a mount.
	maxSpareScanned = 1 << 20
	// maxCopies bounds the masked copies, which a sandbox keeps in memory. Further files are hidden.
	// Ignored files have as much again, so that packages cannot crowd out the project's own.
	maxCopies = 64 << 20
)

// Tracker follows what must be kept from a long-lived program that the client can steer, such as a
// language server that runs the project's code. Such a program can keep whatever it glimpses and print
// it later in any form, and its sandbox cannot be mended. So its answers hold only while the Epoch in
// which it started lasts, and it must end before Paddock itself writes a secret or a denied file.
//
// Ignored folders and installed packages are read too, since a client can copy a secret there.
type Tracker struct {
	turn        chan struct{}
	beforeWrite func()

	snapshot *tree.Snapshot
	// unread are the changed files that have yet to be scanned, and spared those that are hidden until a program needs them.
	unread, spared map[string]workspace.Entry
	// outputs are the folders that are hidden whole.
	outputs map[string]bool
	// inodes identifies each entry that is denied or in covers. A mount covers one inode, not its name.
	inodes map[string]uint64
	covers map[string]Cover
	epoch  uint64
}

// Cover is what a program is shown in place of a file that may hold a secret.
type Cover struct {
	// Text is the masked file. Where it is empty, the file or folder is hidden.
	Text    string
	Ignored bool
}

// Exposure is the result of one look.
type Exposure struct {
	// Epoch grows whenever a secret or a denied file is found in the sight of a sandbox that was built earlier.
	Epoch uint64
	// Covers is by path from the root.
	Covers map[string]Cover
	// Overwritten reports whether Paddock has been writing such a file at any time since the look began.
	Overwritten func() bool
}

// NewTracker reads nothing until it is asked to look. From then on, beforeWrite is called before each of
// Paddock's own writes that may touch what the tracker follows.
func NewTracker(beforeWrite func()) *Tracker {
	return &Tracker{
		turn: make(chan struct{}, 1), beforeWrite: beforeWrite, unread: map[string]workspace.Entry{}, spared: map[string]workspace.Entry{},
		outputs: map[string]bool{}, inodes: map[string]uint64{}, covers: map[string]Cover{},
	}
}

// Look brings the tracker up to date, at a cost that follows what has changed. If ctx ends first, the
// next look goes on from there. Unless masks is set, it follows only denied files; every call must agree on that.
//
// canSpare is nil, but for a program that is about to start. It picks the files that are hidden unread if they are large.
func (t *Tracker) Look(ctx context.Context, ws *workspace.Workspace, masks bool, canSpare func(rel string) bool) (Exposure, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return Exposure{}, ctx.Err()
	}
	ws = ws.OnDisk()
	view := rawfs.Of(ws)
	view.Secrets.Writes.Listener.Store(&rawfs.WriteListener{Masks: masks, Before: t.beforeWrite})
	overwritten := view.Secrets.Writes.Mark()
	snapshot, err := ws.Snapshot(ctx, workspace.WalkOptions{IncludeIgnored: true, Versions: true})
	if err != nil {
		return Exposure{}, err
	}
	t.noteChanges(view, snapshot, masks)
	for rel, entry := range t.spared {
		if canSpare != nil && !canSpare(rel) {
			t.unread[rel] = entry
			delete(t.spared, rel)
		}
	}
	if err := t.scan(ctx, ws, func(rel string) bool { return canSpare != nil && canSpare(rel) }); err != nil {
		return Exposure{}, err
	}
	return Exposure{t.epoch, maps.Clone(t.covers), overwritten}, nil
}

func (t *Tracker) noteChanges(view rawfs.View, snapshot *tree.Snapshot, masks bool) {
	reopened := false
	visit := func(rel string, now *tree.SnapshotEntry) {
		// Cargo's output is gigabytes that change with every build, and that no server needs.
		isOutput := masks && now != nil && now.Kind == workspace.Folder && now.Ignored && !now.Denied && snapshot.Find(rel+"/.rustc_info.json") != nil
		reopened = reopened || t.outputs[rel] && !isOutput
		delete(t.unread, rel)
		delete(t.spared, rel)
		delete(t.outputs, rel)
		switch {
		// A change's temporary files are counted as writes, where they matter.
		case now == nil, isTemporary(rel) && now.Kind != workspace.Folder, t.isInOutput(rel):
			t.forget(rel)
		case isOutput:
			t.outputs[rel], t.covers[rel] = true, Cover{Ignored: true}
			t.note(view, rel)
		case now.Denied, now.Kind == workspace.Special, now.Repository:
			delete(t.covers, rel)
			t.note(view, rel)
		case masks && now.Kind == workspace.Regular:
			t.unread[rel] = now.Entry
		default:
			t.forget(rel)
		}
	}
	snapshot.Changes(t.snapshot, visit)
	if reopened { // what lies in that folder was never read
		snapshot.Changes(nil, visit)
	}
	t.snapshot = snapshot
}

func (t *Tracker) isInOutput(rel string) bool {
	for ; len(t.outputs) > 0 && rel != "."; rel = path.Dir(rel) {
		if t.outputs[rel] {
			return true
		}
	}
	return false
}

// note ends the epoch unless earlier sandboxes cover this very entry.
func (t *Tracker) note(view rawfs.View, rel string) {
	info, _ := view.Lstat(rel) // one that is gone differs from any that was there
	if inode, known := t.inodes[rel]; !known || inode != info.Inode {
		t.inodes[rel] = info.Inode
		t.epoch++
	}
}

func (t *Tracker) forget(rel string) {
	delete(t.inodes, rel)
	delete(t.covers, rel)
}

// scan reads the changed files, a batch at a time, so that little is lost when ctx ends.
func (t *Tracker) scan(ctx context.Context, ws *workspace.Workspace, canSpare func(rel string) bool) error {
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(t.unread)), 256) {
		texts, covered := make([]string, len(batch)), make([]bool, len(batch))
		if err := parallel.Each(ctx, len(batch), func(i int) error {
			texts[i], covered[i] = coverOf(ws, t.unread[batch[i]].Path, canSpare)
			return nil
		}); err != nil {
			return err
		}
		for i, rel := range batch {
			entry := t.unread[rel]
			delete(t.unread, rel)
			if !covered[i] {
				t.forget(rel)
				continue
			}
			if texts[i] == "" && canSpare(rel) {
				t.spared[rel] = entry
			}
			delete(t.covers, rel)
			if len(texts[i]) > t.room(entry.Ignored) {
				texts[i] = ""
			}
			t.covers[rel] = Cover{texts[i], entry.Ignored}
			t.note(rawfs.Of(ws), rel)
		}
	}
	return nil
}

// room is what is left of maxCopies for the ignored files, or for the others.
func (t *Tracker) room(ignored bool) int {
	room := maxCopies
	for _, cover := range t.covers {
		if cover.Ignored == ignored {
			room -= len(cover.Text)
		}
	}
	return room
}

// coverOf gives a file's masked text if it holds a secret. One that is not scanned is covered with nothing.
func coverOf(ws *workspace.Workspace, path workspace.Path, canSpare func(rel string) bool) (masked string, covered bool) {
	file, err := ws.OpenIf(path, func(raw *workspace.File) bool {
		return raw.Size() <= maxSpareScanned || raw.Size() <= maxScanned && !canSpare(path.String())
	})
	if file == nil {
		return "", !fault.Is(err, fault.NotFound)
	}
	defer file.Close()
	if workspace.SecretsOf(file) == nil {
		return "", false
	}
	content, err := file.ReadAll(path.String())
	if err != nil {
		return "", true
	}
	return string(content), true
}
