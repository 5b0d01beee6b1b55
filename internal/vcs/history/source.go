package history

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"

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
	unread atomic.Bool
}

// renamedFrom finds the deleted file that added continues, as find_rename (blame.c) does.
func (t *tracer) renamedFrom(ctx context.Context, before, after plumbing.Hash, added file) (file, error) {
	deleted, err := t.missing(ctx, before, after, added)
	if err != nil {
		return file{}, err
	}
	return fileOf(change.FindRenameSource(ctx, added.side(), deleted, t.scorer()))
}

// copiedFrom looks among all of the parent's files, as try_to_follow_renames (tree-diff.c) does.
func (t *tracer) copiedFrom(ctx context.Context, before, after plumbing.Hash, added file) (file, error) {
	deleted, errDeleted := t.missing(ctx, before, after, added)
	all, errAll := t.missing(ctx, before, store.EmptyTree, added)
	if err := cmp.Or(errDeleted, errAll); err != nil {
		return file{}, err
	}
	return fileOf(change.FindCopySource(ctx, added.side(), all, deleted, t.scorer()))
}

// missing lists the visible files of added's type that before has and after lacks.
func (t *tracer) missing(ctx context.Context, before, after plumbing.Hash, added file) (files []change.Side, _ error) {
	changes, err := change.Trees(ctx, t.store, before, after, "")
	for _, c := range changes {
		if !c.New.Exists() && store.ModeType(c.Old.Mode) == store.ModeType(added.mode) && t.visible(c.Old.Path) {
			files = append(files, c.Old)
		}
	}
	return files, err
}

func (t *tracer) scorer() change.Scorer {
	return change.Scorer{
		Known: &t.scores,
		Read: func(side change.Side) ([]byte, bool) {
			content, err := t.store.Blob(side.ID)
			return content, t.noteUnread(err)
		},
		Size: func(side change.Side) (int64, bool) {
			size, err := t.store.Size(side.ID)
			return size, t.noteUnread(err)
		},
	}
}

func (t *tracer) noteUnread(err error) (ok bool) {
	if err != nil {
		t.unread.Store(true)
	}
	return err == nil
}

func (f file) side() change.Side { return change.Side{Path: f.path, Mode: f.mode, ID: f.id} }

func fileOf(side change.Side, err error) (file, error) {
	return file{side.Path, entry{side.Mode, side.ID}}, err
}
