package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/parallel"
	"paddock/internal/workspace/internal/disk"
)

// Tracked gives the paths that Git tracks and a listing lacks. A checkpoint covers those too, though
// ignore rules match them. It may be nil.
type Tracked func(listed *Listing) []string

// scan describes, by path, all that a checkpoint covers. What it cannot cover is Unsaved. Files have
// no Hash yet, and no Stamp if they are too fresh to be told from a later version by it.
func (w *Workspace) scan(ctx context.Context, tracked Tracked, worktrees []string) ([]journal.Item, error) {
	listing, err := w.Walk(ctx, Path{}, WalkOptions{})
	if err != nil {
		return nil, err
	}
	items := itemsOf(listing)
	if tracked != nil {
		items = w.withTracked(items, tracked(listing))
	}
	items, err = w.withWorktrees(ctx, items, worktrees)
	if err != nil {
		return nil, err
	}
	const batch = 256
	started := time.Now()
	err = parallel.Each(ctx, (len(items)+batch-1)/batch, func(n int) error {
		stats := (&Checkout{ws: w}).Stats()
		defer stats.Close()
		for i := n * batch; i < min((n+1)*batch, len(items)); i++ {
			if item := &items[i]; item.Kind != journal.Unsaved {
				w.describe(item, stats.Lstat(item.Path), started)
			}
		}
		return nil
	})
	return slices.DeleteFunc(items, func(item journal.Item) bool { return item.Kind == journal.Absent }), err
}

func itemsOf(listing *Listing) []journal.Item {
	items := make([]journal.Item, len(listing.Entries))
	for i, entry := range listing.Entries {
		items[i].Path = entry.Path.rel
		if entry.Denied || slices.Contains(listing.Unreadable, entry.Path) {
			items[i].Kind = journal.Unsaved
		}
	}
	return items
}

func (w *Workspace) withTracked(items []journal.Item, unlisted []string) []journal.Item {
	judge, listed := w.Judge(), len(items)
	listedAs := w.spellingsIn(items)
	for _, rel := range unlisted {
		if info, err := w.lstat(rel); err == nil && !info.Mode.IsDir() && !judge.Denied(rel) && listedAs(rel) < 0 {
			items = append(items, journal.Item{Path: rel})
		}
	}
	if len(items) > listed {
		sortItems(items)
	}
	return items
}

func sortItems(items []journal.Item) {
	slices.SortFunc(items, func(a, b journal.Item) int { return strings.Compare(a.Path, b.Path) })
}

func (w *Workspace) describe(item *journal.Item, stat FileStat, started time.Time) {
	s := state{kind: stat.Kind, info: stat.Info}
	var err error
	if s.kind == Link {
		s.target, err = w.readlink(item.Path)
	}
	if stat.Unreadable || err != nil {
		s = state{kind: Special}
	}
	item.State = s.stored()
	if s.kind == Regular {
		item.Stamp = stampOf(stat.Info, started)
	}
}

func stampOf(info disk.Info, now time.Time) journal.Stamp {
	if info.Recent(now) {
		return journal.Stamp{}
	}
	return journal.Stamp{ModTime: info.ModTime, ChangeTime: info.ChangeTime, Inode: info.Inode}
}

// pairItems calls visit with the two items of each path, either of which may be nil.
func pairItems(then, now []journal.Item, visit func(then, now *journal.Item)) {
	for len(then) > 0 || len(now) > 0 {
		switch {
		case len(then) > 0 && len(now) > 0 && then[0].Path == now[0].Path:
			visit(&then[0], &now[0])
			then, now = then[1:], now[1:]
		case len(now) == 0 || len(then) > 0 && then[0].Path < now[0].Path:
			visit(&then[0], nil)
			then = then[1:]
		default:
			visit(nil, &now[0])
			now = now[1:]
		}
	}
}

// recognise gives each scanned file that a checkpoint has, at its path, the content from there. The
// others keep a zero Hash. Only a file of the same size and another stamp has to be read.
func (w *Workspace) recognise(ctx context.Context, saved, scanned []journal.Item) error {
	var doubtful [][2]*journal.Item
	pairItems(saved, scanned, func(then, now *journal.Item) {
		switch {
		case then == nil || now == nil || then.Kind != journal.File || now.Kind != journal.File || then.Size != now.Size:
		case then.Stamp == now.Stamp && now.Stamp != journal.Stamp{}:
			now.Share(then)
		default:
			doubtful = append(doubtful, [2]*journal.Item{then, now})
		}
	})
	return parallel.Each(ctx, len(doubtful), func(i int) error {
		then, now := doubtful[i][0], doubtful[i][1]
		if file, err := w.open(now.Path); err == nil {
			defer file.Close()
			if hash, _, err := journal.CopyHashing(io.Discard, file); err == nil && hash == then.Hash {
				now.Share(then)
			}
		}
		return nil // whoever reads the file next meets the failure
	})
}

// onDiskOnly refuses what cannot be staged, or would miss what is.
func (w *Workspace) onDiskOnly(what string) error {
	if w.staged.isEmpty() {
		return nil
	}
	return fault.New(fault.Unsupported, "%s cannot follow a write in the same script, which is not on disk yet", what).
		WithHint("do it before the writes, or in a call of its own")
}

// writeJournal runs work, which writes to the journal alone, under the lock.
func (w *Workspace) writeJournal(ctx context.Context, work func(*journal.Store) error) error {
	store, err := w.Journal(ctx)
	if err != nil {
		return err
	}
	unlock, err := w.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return work(store)
}

// SaveCheckpoint keeps the files that are neither ignored nor denied, and those of the managed
// worktrees given. Without a name the checkpoint is an automatic one, which may be dropped to make room.
func (w *Workspace) SaveCheckpoint(ctx context.Context, name string, tracked Tracked, worktrees ...string) (saved *journal.Checkpoint, err error) {
	if err := w.onDiskOnly("a checkpoint"); err != nil {
		return nil, err
	}
	w = &Workspace{shared: w.shared}
	err = w.writeJournal(ctx, func(store *journal.Store) error {
		saving, err := store.Save(name)
		if err != nil {
			return err
		}
		items, err := w.scan(ctx, tracked, worktrees)
		if err == nil {
			err = w.recognise(ctx, saving.Base.Items, items)
		}
		if err == nil {
			err = w.addContent(ctx, saving, items)
		}
		if err != nil {
			saving.Cancel()
			return err
		}
		saved, err = saving.Finish(items)
		return err
	})
	return saved, err
}

func (w *Workspace) addContent(ctx context.Context, saving *journal.Saving, items []journal.Item) error {
	var missing []*journal.Item
	var size int64
	for i := range items {
		if item := &items[i]; item.Kind == journal.File && !item.HasContent() {
			missing, size = append(missing, item), size+item.Size
		}
	}
	if err := saving.Reserve(items, size); err != nil {
		return err
	}
	return parallel.Each(ctx, len(missing), func(i int) error {
		item := missing[i]
		file, err := w.open(item.Path)
		if isGone(err) || errors.Is(err, fs.ErrPermission) || errors.Is(err, disk.ErrNotRegular) {
			*item = journal.Item{Path: item.Path, State: journal.State{Kind: journal.Unsaved}}
			return nil
		} else if err == nil {
			defer file.Close()
			err = saving.Add(item, &file.SectionReader)
		}
		if err != nil {
			return explain(item.Path, err)
		}
		return nil
	})
}

// DropCheckpoint removes a checkpoint for good.
func (w *Workspace) DropCheckpoint(ctx context.Context, name string) error {
	return w.writeJournal(ctx, func(store *journal.Store) error { return store.Drop(name) })
}

// ChangedSince lists, by path, the files and links that differ from a checkpoint, with their Kind
// and Action.
func (w *Workspace) ChangedSince(ctx context.Context, name string, tracked Tracked) ([]FileChange, error) {
	w = &Workspace{shared: w.shared}
	store, err := w.Journal(ctx)
	if err != nil {
		return nil, err
	}
	saved, err := store.Checkpoint(name)
	if err != nil {
		return nil, err
	}
	differences, err := w.differences(ctx, saved, tracked)
	var files []FileChange
	for _, d := range differences {
		then, now := d.then(store), stateOf(d.now, nil)
		switch {
		case d.hidden:
		case then.isEntry() && now.isEntry():
			files = append(files, FileChange{Path: d.rel, Kind: now.kind, Action: Modified})
		case then.isEntry():
			files = append(files, FileChange{Path: d.rel, Kind: then.kind, Action: Deleted})
		case now.isEntry():
			files = append(files, FileChange{Path: d.rel, Kind: now.kind, Action: Created})
		}
	}
	return files, err
}

// difference is a path that is not as a checkpoint has it.
type difference struct {
	rel   string
	saved *journal.Item // nil if the checkpoint has none
	now   journal.State
	// hidden means that the path is there, but ignored or denied by now.
	hidden bool
}

func (d difference) then(store *journal.Store) state {
	switch {
	case d.saved == nil:
		return state{}
	case d.saved.Kind == journal.File:
		return stateOf(d.saved.State, store.Content(d.saved))
	}
	return stateOf(d.saved.State, nil)
}

// differences leaves out what the checkpoint saw and could not save, with all below it.
func (w *Workspace) differences(ctx context.Context, saved *journal.Checkpoint, tracked Tracked) ([]difference, error) {
	scanned, err := w.scan(ctx, tracked, worktreesIn(saved.Items))
	if err == nil {
		w.respell(saved.Items, scanned)
		err = w.recognise(ctx, saved.Items, scanned)
	}
	if err != nil {
		return nil, err
	}
	var differences []difference
	unsaved := map[string]bool{}
	pairItems(saved.Items, scanned, func(then, now *journal.Item) {
		switch {
		case then == nil && (now.Kind == journal.Unsaved || unsaved[path.Dir(now.Path)]):
			unsaved[now.Path] = true
		case then == nil:
			differences = append(differences, difference{rel: now.Path, now: now.State})
		case then.Kind == journal.Unsaved:
			unsaved[then.Path] = true
		case now == nil || now.Kind == journal.Unsaved:
			_, err := w.lstat(then.Path)
			differences = append(differences, difference{rel: then.Path, saved: then, hidden: !isGone(err)})
		case then.Kind != now.Kind || then.Hash != now.Hash || then.Target != now.Target || then.Kind == journal.File && then.Mode != now.Mode:
			differences = append(differences, difference{rel: then.Path, saved: then, now: now.State})
		}
	})
	return differences, nil
}
