package history

import (
	"context"
	"regexp"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/vcs/store"
)

// LogQuery selects commits as the like-named options of `git log` do.
type LogQuery struct {
	Range Range
	// Path is a file or folder from the top of the repository, or "" for all of it.
	Path string
	// Follow continues past renames and copies of the file at Path, among files that are Visible.
	Follow  bool
	Visible Visible
	// Author is matched against "Name <email>", and Grep against the message.
	Author, Grep *regexp.Regexp
	// Since is compared with the committer's date.
	Since time.Time
}

// Logged is one commit of a log.
type Logged struct {
	ID plumbing.Hash
	// From is the file's earlier path, on a commit where Follow switches to it.
	From string
}

// Gaps says why an answer may differ from the one that a complete clone would give.
type Gaps struct {
	// Shallow is set if the answer reaches the edge of a shallow clone.
	Shallow bool
	// Unread is set if a rename was sought among files of which some could not be read.
	Unread bool
}

// Log yields commits, newest first, until yield answers false.
func (h *History) Log(ctx context.Context, query LogQuery, yield func(Logged) (bool, error)) (Gaps, error) {
	walk := walker{History: h}
	if !query.Since.IsZero() {
		walk.since = query.Since.Unix()
	}
	if !query.Follow {
		walk.path = query.Path
	}
	follow := follower{tracer{History: h, visible: query.Visible}, query.Path}
	err := walk.run(ctx, query.Range, func(commit *store.Node) (bool, error) {
		logged, wanted, err := Logged{ID: commit.ID}, true, error(nil)
		if query.Follow {
			wanted, logged.From, err = follow.step(ctx, commit)
		}
		if err == nil && wanted {
			wanted, err = h.matches(commit.ID, query)
		}
		if err != nil || !wanted {
			return true, err
		}
		return yield(logged)
	})
	return Gaps{Shallow: walk.shallow, Unread: follow.unread.Load()}, err
}

func (h *History) matches(id plumbing.Hash, query LogQuery) (bool, error) {
	if query.Author == nil && query.Grep == nil {
		return true, nil
	}
	commit, err := h.store.Commit(id)
	if err != nil {
		return false, err
	}
	if query.Author != nil {
		author := commit.Author
		if !query.Author.MatchString(Decoded(commit, author.Name+" <"+author.Email+">")) {
			return false, nil
		}
	}
	return query.Grep == nil || query.Grep.MatchString(Decoded(commit, commit.Message)), nil
}

// follower tracks one name for the whole walk and passes over merges, as `git log --follow` does.
type follower struct {
	tracer
	path string
}

func (f *follower) step(ctx context.Context, commit *store.Node) (changed bool, from string, err error) {
	if len(commit.Parents) > 1 {
		return false, "", nil
	}
	own, err := f.entryAt(commit.Tree, f.path)
	if err != nil || len(commit.Parents) == 0 {
		return own != entry{}, "", err
	}
	parent, err := f.node(commit.Parents[0])
	if err != nil {
		return false, "", err
	}
	before, err := f.entryAt(parent.Tree, f.path)
	if err != nil || before != (entry{}) || own == before {
		return own != before, "", err
	}
	source, err := f.copiedFrom(ctx, parent.Tree, commit.Tree, file{f.path, own})
	if source.path != "" {
		f.path = source.path
	}
	return true, source.path, err
}
