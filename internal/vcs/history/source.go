package history

import (
	"cmp"
	"context"
	"path"
	"slices"
	"sync"

	"paddock/internal/parallel"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/store"
)

// file is an entry and its path. The zero file is none.
type file struct {
	path string
	entry
}

// tracer finds where a file that a commit adds came from. It never reads, scores or names a file
// that is not visible, so a rename out of a denied path looks like a new file.
type tracer struct {
	*History
	visible Visible
	// unread is set once a comparison has been left out for want of a file's content.
	unread bool
}

// origin is a file of the parent that an added file may come from.
type origin struct {
	file
	deleted, namesake bool
	score             change.Score
}

// renamedFrom finds the deleted file that added continues, as `git blame` does.
func (t *tracer) renamedFrom(ctx context.Context, before, after store.ID, added file) (file, error) {
	origins, err := t.origins(ctx, before, after, added)
	if err != nil {
		return file{}, err
	}
	if twin := identical(origins, added); twin.path != "" {
		return twin, nil
	}
	// The only deleted file of the same name wins without a contest, if it is much the same.
	namesakes := slices.DeleteFunc(slices.Clone(origins), func(o origin) bool { return !o.namesake })
	if len(namesakes) == 1 {
		if best, err := t.rank(ctx, namesakes, added); err != nil || len(best) == 1 && best[0].score >= change.Identical*3/4 {
			return namesakes[0].file, err
		}
	}
	best, err := t.rank(ctx, origins, added)
	if len(best) == 0 {
		return file{}, err
	}
	return best[0].file, nil
}

// copiedFrom looks among all of the parent's files, as `git log --follow` does. A deleted one that
// is among the closest few is preferred.
func (t *tracer) copiedFrom(ctx context.Context, before, after store.ID, added file) (file, error) {
	const closest = 4
	deleted, errDeleted := t.origins(ctx, before, after, added)
	origins, errAll := t.origins(ctx, before, store.EmptyTree, added)
	if err := cmp.Or(errDeleted, errAll); err != nil {
		return file{}, err
	}
	for i := range origins {
		origins[i].deleted = len(deleted) > 0 && deleted[0].path == origins[i].path
		if origins[i].deleted {
			deleted = deleted[1:]
		}
	}
	if twin := identical(origins, added); twin.path != "" {
		return twin, nil
	}
	best, err := t.rank(ctx, origins, added)
	if len(best) == 0 {
		return file{}, err
	}
	return best[max(0, slices.IndexFunc(best[:min(len(best), closest)], func(o origin) bool { return o.deleted }))].file, nil
}

// origins lists the files of added's type that before has and after lacks.
func (t *tracer) origins(ctx context.Context, before, after store.ID, added file) ([]origin, error) {
	changes, err := change.Trees(ctx, t.store, before, after, "")
	var origins []origin
	for _, c := range changes {
		if old := c.Old; !c.New.Exists() && old.Mode.Type() == added.mode.Type() && t.visible(old.Path) {
			origins = append(origins, origin{file: file{old.Path, entry{old.Mode, old.ID}}, deleted: true, namesake: path.Base(old.Path) == path.Base(added.path)})
		}
	}
	return origins, err
}

func identical(origins []origin, added file) (twin file) {
	best := -1
	for _, o := range origins {
		if merit := point(o.deleted) + point(o.namesake); o.id == added.id && merit > best {
			twin, best = o.file, merit
		}
	}
	return twin
}

func point(earned bool) int {
	if earned {
		return 1
	}
	return 0
}

// rank returns the origins that are alike enough, the most alike first.
func (t *tracer) rank(ctx context.Context, origins []origin, added file) ([]origin, error) {
	if !added.mode.IsFile() {
		return nil, nil
	}
	const unreadable = -1
	size := sync.OnceValues(func() (int64, error) { return t.store.Size(added.id) })
	target := sync.OnceValues(func() (change.Fingerprint, error) { return t.fingerprint(added.id) })
	score := func(id store.ID) (change.Score, error) {
		ours, errOurs := size()
		theirs, errTheirs := t.store.Size(id)
		if err := cmp.Or(errOurs, errTheirs); err != nil || 2*min(ours, theirs) < max(ours, theirs) {
			return 0, err
		}
		a, errA := target()
		b, errB := t.fingerprint(id)
		return b.Score(a), cmp.Or(errA, errB)
	}
	err := parallel.Each(ctx, len(origins), func(i int) (err error) {
		o := &origins[i]
		key := [2]store.ID{o.id, added.id}
		if score, known := t.scores.Get(key); known {
			o.score = score
			return nil
		}
		o.score, err = score(o.id)
		if err == nil {
			t.scores.Put(key, o.score, 96)
		} else {
			o.score = unreadable
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var alike []origin
	for _, o := range origins {
		t.unread = t.unread || o.score == unreadable
		if o.score >= change.RenameScore {
			alike = append(alike, o)
		}
	}
	slices.SortStableFunc(alike, func(a, b origin) int {
		return cmp.Or(cmp.Compare(b.score, a.score), point(b.namesake)-point(a.namesake))
	})
	return alike, nil
}

func (h *History) fingerprint(blob store.ID) (change.Fingerprint, error) {
	content, err := h.store.Blob(blob)
	return change.NewFingerprint(content), err
}
