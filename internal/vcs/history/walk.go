package history

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/vcs/store"
)

// Range is the commits that Include leads to and Exclude does not.
type Range struct {
	Include, Exclude []plumbing.Hash
	// met is the commits that finding Exclude has read. Git knows from the start which of those are
	// excluded, and that decides which sides of a merge a path's log keeps.
	met map[plumbing.Hash]colour
}

// Between is the range that git writes base..head.
func Between(base, head plumbing.Hash) Range {
	return Range{Include: []plumbing.Hash{head}, Exclude: []plumbing.Hash{base}}
}

// walker visits commits in the order of `git log`, with its default simplification for a path.
type walker struct {
	*History
	// path limits the walk to the commits that change it, unless it is empty.
	path string
	// since, if not zero, ends each line of history at its first older commit.
	since int64

	visits  map[plumbing.Hash]*visit
	pending queue[*visit]
	met     map[plumbing.Hash]colour
	// last is the latest answer of entryOf. A parent is usually the next commit to be simplified.
	last struct {
		commit *store.Node
		entry  entry
	}
	// shallow is set once the walk has passed an edge of a shallow clone.
	shallow bool
}

// visit is a commit's state in one walk. Its node is nil until it is queued.
type visit struct {
	*store.Node
	// excluded is git's UNINTERESTING.
	excluded bool
	// boundary marks a commit that the range excludes by name.
	boundary bool
	// treeSame marks a commit that leaves the path as it was: git's TREESAME.
	treeSame bool
}

// run calls yield for each commit until it answers false.
func (w *walker) run(ctx context.Context, commits Range, yield func(*store.Node) (bool, error)) error {
	w.visits, w.met = map[plumbing.Hash]*visit{}, commits.met
	for _, id := range commits.Exclude {
		w.visit(id).boundary = true
		if err := w.enqueueExcluded(id); err != nil {
			return err
		}
	}
	for _, id := range commits.Include {
		if err := w.enqueue(id); err != nil {
			return err
		}
	}
	next := func() (*visit, error) { return w.step(ctx) }
	if len(commits.Exclude) > 0 {
		// A commit can turn out to be excluded after it was met, so nothing is yielded until the end.
		met, err := w.untilAllExcluded(ctx)
		if err != nil {
			return err
		}
		next = func() (first *visit, _ error) {
			if len(met) > 0 {
				first, met = met[0], met[1:]
			}
			return first, ctx.Err()
		}
	}
	for {
		commit, err := next()
		if err != nil || commit == nil {
			return err
		}
		if commit.excluded {
			continue
		}
		w.shallow = w.shallow || commit.Shallow
		if !commit.treeSame {
			if more, err := yield(commit.Node); err != nil || !more {
				return err
			}
		}
	}
}

// untilAllExcluded mirrors limit_list and still_interesting (revision.c).
func (w *walker) untilAllExcluded(ctx context.Context) ([]*visit, error) {
	// slop is how far git walks on, in case a wrong clock has put a commit out of order.
	const slop = 5
	var met []*visit
	for left := slop; left > 0; {
		commit, err := w.step(ctx)
		switch {
		case err != nil || commit == nil:
			return met, err
		case !commit.excluded:
			met = append(met, commit)
		case w.pending.any(func(v *visit) bool { return !v.excluded || len(met) > 0 && v.Time >= met[len(met)-1].Time }):
			left = slop
		default:
			left--
		}
	}
	return met, nil
}

// step takes the newest commit off the queue and queues its parents. It returns nil at the end.
func (w *walker) step(ctx context.Context) (commit *visit, err error) {
	if w.pending.len() == 0 {
		return nil, nil
	}
	commit = w.pending.pop()
	parents, enqueue := commit.Parents, w.enqueue
	switch {
	case commit.excluded:
		enqueue = w.enqueueExcluded
	case w.since != 0 && commit.Time < w.since:
		commit.excluded, parents = true, nil
	case w.path != "":
		parents, err = w.simplify(commit)
		if err != nil {
			return nil, err
		}
	}
	for _, parent := range parents {
		if err := enqueue(parent); err != nil {
			return nil, err
		}
	}
	return commit, ctx.Err()
}

func (w *walker) visit(id plumbing.Hash) *visit {
	known := w.visits[id]
	if known == nil {
		known = &visit{}
		w.visits[id] = known
	}
	return known
}

func (w *walker) enqueue(id plumbing.Hash) (err error) {
	if commit := w.visit(id); commit.Node == nil {
		commit.Node, err = w.node(id)
		if err == nil {
			w.pending.push(commit, commit.Time)
		}
	}
	return err
}

// enqueueExcluded also excludes every ancestor that the walk has already met, as
// mark_parents_uninteresting (revision.c) does.
func (w *walker) enqueueExcluded(id plumbing.Hash) error {
	if err := w.enqueue(id); err != nil {
		return err
	}
	w.visits[id].excluded = true
	for todo := append([]plumbing.Hash(nil), w.visits[id].Parents...); len(todo) > 0; todo = todo[1:] {
		commit := w.visit(todo[0])
		if commit.excluded {
			continue
		}
		commit.excluded = true
		if commit.Node != nil || w.met[todo[0]] != 0 {
			known, err := w.node(todo[0])
			if err != nil {
				return err
			}
			todo = append(todo, known.Parents...)
		}
	}
	return nil
}

// simplify mirrors try_to_simplify_commit (revision.c), and returns the parents to follow. If one
// already had the path as it is, the other sides of a merge cannot explain it and are dropped.
func (w *walker) simplify(commit *visit) ([]plumbing.Hash, error) {
	own, err := w.entryOf(commit.Node)
	if err != nil || len(commit.Parents) == 0 {
		commit.treeSame = own == entry{}
		return nil, err
	}
	commit.treeSame = true
	for i, id := range commit.Parents {
		parent, err := w.node(id)
		if err != nil {
			return nil, err
		}
		theirs, err := w.entryOf(parent)
		if err != nil {
			return nil, err
		}
		if theirs != own {
			commit.treeSame = false
		} else if known := w.visits[id]; known == nil || !known.excluded || known.boundary {
			commit.treeSame = true
			return commit.Parents[i : i+1], nil
		}
	}
	return commit.Parents, nil
}

// entryOf gives what a commit has at the walk's path.
func (w *walker) entryOf(commit *store.Node) (entry, error) {
	if w.last.commit != commit {
		found, err := w.entryAt(commit.Tree, w.path)
		if err != nil {
			return entry{}, err
		}
		w.last.commit, w.last.entry = commit, found
	}
	return w.last.entry, nil
}
