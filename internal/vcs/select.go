package vcs

import (
	"cmp"
	"context"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
)

// Selection is a client's way to name the sides of a diff. The zero Selection is all uncommitted changes.
type Selection struct {
	Staged bool
	// Base may also be A..B or A...B, as for `git diff`.
	Base, Head string
	MergeBase  bool
	Commit     string
}

// Select resolves a selection's revisions.
func (c *Checkout) Select(ctx context.Context, s Selection) (Comparison, error) {
	if err := s.normalise(); err != nil {
		return Comparison{}, err
	}
	if s.Commit != "" {
		return c.selectCommit(ctx, s.Commit)
	}
	sides := Comparison{Staged: s.Staged}
	if s.Base == "" {
		head, err := c.Store.Head()
		sides.Base = head.ID
		return sides, err
	}
	var err error
	sides.Base, err = c.History.Resolve(ctx, s.Base)
	if err != nil || s.Head == "" && !s.MergeBase {
		return sides, err
	}
	head, err := c.History.Resolve(ctx, cmp.Or(s.Head, "HEAD"))
	if err != nil {
		return sides, err
	}
	if s.Head != "" {
		sides.Head, sides.Attributes = head, sides.Base
	}
	if s.MergeBase {
		sides.Base, err = c.History.MergeBase(ctx, sides.Base, head)
	}
	return sides, err
}

func (s *Selection) normalise() error {
	refuse := func(message string) error {
		return fault.New(fault.InvalidArgument, "%s", message).
			WithHint("give one of: nothing; staged; base, with head or merge_base if need be; commit")
	}
	if base, head, isRange := strings.Cut(s.Base, ".."); isRange {
		if s.Head != "" {
			return refuse("base is a range, so head cannot be given as well")
		}
		head, forked := strings.CutPrefix(head, ".")
		s.Base, s.Head, s.MergeBase = cmp.Or(base, "HEAD"), cmp.Or(head, "HEAD"), s.MergeBase || forked
	}
	switch {
	case s.Commit != "" && *s != Selection{Commit: s.Commit}:
		return refuse("commit cannot be combined with staged, base, head or merge_base")
	case s.Staged && s.Head != "":
		return refuse("staged and head both name the later side")
	case s.Base == "" && (s.Head != "" || s.MergeBase):
		return refuse("head and merge_base need base")
	}
	return nil
}

// selectCommit compares a commit with its first parent.
func (c *Checkout) selectCommit(ctx context.Context, rev string) (Comparison, error) {
	id, err := c.History.Resolve(ctx, rev)
	if err != nil {
		return Comparison{}, err
	}
	commit, err := c.Store.Node(id)
	if err != nil {
		return Comparison{}, err
	}
	if commit.Shallow {
		// git shows every file as new here, which reads as if the commit had added them.
		return Comparison{}, fault.New(fault.Unavailable, "the parent of %s is not in this shallow clone, so its changes are unknown", c.Store.Abbrev(id)).
			WithHint("run `git fetch --deepen=1`")
	}
	var parent plumbing.Hash
	if len(commit.Parents) > 0 {
		parent = commit.Parents[0]
	}
	return Comparison{Base: parent, Head: id, Attributes: parent}, nil
}
