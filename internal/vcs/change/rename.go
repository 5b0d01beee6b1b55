package change

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/parallel"
	"paddock/internal/vcs/store"
)

const (
	// maxPairs is the square of git's default diff.renameLimit. Past it the inexact pass is skipped.
	maxPairs = 1000 * 1000
	// candidatesKept is how many sources are remembered for each target: NUM_CANDIDATE_PER_DST.
	candidatesKept = 4
	// basenameScore pairs the only source and target of one basename without looking at any others.
	basenameScore = Identical * 3 / 4
)

// FindRenames joins deletions and additions into renames as `git diff -M` does, and keeps the order.
func FindRenames(ctx context.Context, changes []Change, read Content) ([]Change, error) {
	m := matcher{scorer: Scorer{Read: read}}
	sides := make([]*candidate, len(changes))
	for i, c := range changes {
		switch {
		case !c.New.Exists():
			sides[i] = &candidate{Side: c.Old}
			m.sources = append(m.sources, sides[i])
		case !c.Old.Exists():
			sides[i] = &candidate{Side: c.New}
			m.targets = append(m.targets, sides[i])
		}
	}
	if err := m.run(ctx, m.exact, m.basenames, m.inexact); err != nil {
		return nil, err
	}
	joined := make([]Change, 0, len(changes))
	for i, c := range changes {
		if side := sides[i]; side != nil && side.partner != nil {
			if !c.New.Exists() {
				continue
			}
			c.Old, c.Similarity = side.partner.Side, side.score.Percent()
		}
		joined = append(joined, c)
	}
	return joined, nil
}

// FindRenameSource returns the deleted file that added is a rename of, or the zero Side.
func FindRenameSource(ctx context.Context, added Side, deleted []Side, scorer Scorer) (Side, error) {
	m := matcher{scorer: scorer}
	for _, side := range deleted {
		m.sources = append(m.sources, &candidate{Side: side})
	}
	return m.sourceOf(ctx, added, m.exact, m.basenames, m.inexact)
}

// FindCopySource returns the file among all that added is a copy or a rename of, or the zero Side, as
// `git diff --find-copies-harder` does. deleted is a subsequence of all, and its files are preferred.
func FindCopySource(ctx context.Context, added Side, all, deleted []Side, scorer Scorer) (Side, error) {
	m := matcher{scorer: scorer}
	for _, side := range all {
		isDeleted := len(deleted) > 0 && deleted[0].Path == side.Path
		if isDeleted {
			deleted = deleted[1:]
		}
		m.sources = append(m.sources, &candidate{Side: side, survives: !isDeleted})
	}
	return m.sourceOf(ctx, added, m.exact, m.inexact)
}

// matcher runs the passes of git's diffcore-rename.c. sources and targets hold the unpaired files.
type matcher struct {
	scorer           Scorer
	sources, targets []*candidate
}

// candidate is a source or a target.
type candidate struct {
	Side
	// survives marks a source that was not deleted, and so can only have been copied.
	survives bool
	partner  *candidate
	score    Score
}

func (c *candidate) basename() string { return path.Base(c.Path) }

type pairing struct {
	source, target *candidate
	score          Score
}

// join pairs the two files, unless either has a partner.
func (p pairing) join() {
	if p.source.partner == nil && p.target.partner == nil {
		p.source.partner, p.target.partner, p.target.score = p.target, p.source, p.score
	}
}

func (p pairing) sameBasename() int { return point(p.source.basename() == p.target.basename()) }

func point(earned bool) int {
	if earned {
		return 1
	}
	return 0
}

func bestFirst(a, b pairing) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return b.sameBasename() - a.sameBasename()
}

func (m *matcher) run(ctx context.Context, passes ...func(context.Context) error) error {
	isPaired := func(c *candidate) bool { return c.partner != nil }
	for _, pass := range passes {
		if len(m.sources) == 0 || len(m.targets) == 0 {
			break
		}
		if err := pass(ctx); err != nil {
			return err
		}
		m.sources, m.targets = slices.DeleteFunc(m.sources, isPaired), slices.DeleteFunc(m.targets, isPaired)
	}
	return nil
}

func (m *matcher) sourceOf(ctx context.Context, added Side, passes ...func(context.Context) error) (Side, error) {
	target := &candidate{Side: added}
	m.targets = []*candidate{target}
	if err := m.run(ctx, passes...); err != nil || target.partner == nil {
		return Side{}, err
	}
	return target.partner.Side, nil
}

// exact pairs files with one ID, as find_identical_files does. A source earns a point for having been
// deleted and one for the target's basename.
func (m *matcher) exact(context.Context) error {
	const mostTried, fullMarks = 100, 2
	type key struct {
		id   plumbing.Hash
		kind filemode.FileMode
	}
	keyOf := func(c *candidate) key { return key{c.ID, store.ModeType(c.Mode)} }
	sources := map[key][]*candidate{}
	for _, source := range m.sources {
		sources[keyOf(source)] = append(sources[keyOf(source)], source)
	}
	for _, target := range m.targets {
		same := sources[keyOf(target)]
		if len(same) == 0 {
			continue
		}
		best, bestMerit := 0, -1
		for i := 0; i < min(len(same), mostTried) && bestMerit < fullMarks; i++ {
			if merit := point(!same[i].survives) + point(same[i].basename() == target.basename()); merit > bestMerit {
				best, bestMerit = i, merit
			}
		}
		pairing{same[best], target, Identical}.join()
		copy(same[1:], same[:best])
		sources[keyOf(target)] = same[1:]
	}
	return nil
}

// basenames pairs files whose basename is unique on both sides, as find_basename_matches does.
func (m *matcher) basenames(ctx context.Context) error {
	unique := func(files []*candidate) map[string]*candidate {
		only := make(map[string]*candidate, len(files))
		for _, file := range files {
			name := file.basename()
			if _, seen := only[name]; seen {
				file = nil
			}
			only[name] = file
		}
		return only
	}
	var pairs []pairing
	targets := unique(m.targets)
	for name, source := range unique(m.sources) {
		if source != nil && targets[name] != nil {
			pairs = append(pairs, pairing{source: source, target: targets[name]})
		}
	}
	return parallel.Each(ctx, len(pairs), func(i int) error {
		p := pairs[i]
		p.score = m.scorer.score(m.scorer.open(p.source.Side), m.scorer.open(p.target.Side))
		if p.score >= basenameScore {
			p.join() // no two of the pairs share a file
		}
		return nil
	})
}

// inexact scores every source against every target and joins the best pairs first: renames, then copies.
func (m *matcher) inexact(ctx context.Context) error {
	if len(m.sources) > maxPairs/len(m.targets) {
		return nil
	}
	scoreOf, err := m.scoreAll(ctx)
	if err != nil {
		return err
	}
	var best, found []pairing
	for t, target := range m.targets {
		found = found[:0]
		for s, source := range m.sources {
			if score := scoreOf(s, t); score >= RenameScore {
				found = append(found, pairing{source, target, score})
			}
		}
		slices.SortStableFunc(found, bestFirst)
		best = append(best, found[:min(len(found), candidatesKept)]...)
	}
	slices.SortStableFunc(best, bestFirst)
	for _, copies := range []bool{false, true} {
		for _, p := range best {
			if p.source.survives == copies {
				p.join()
			}
		}
	}
	return nil
}

// scoreAll fills the similarity matrix. Scores are symmetric, so it holds the fingerprints of the
// shorter list only, and streams the longer one past them.
func (m *matcher) scoreAll(ctx context.Context) (func(source, target int) Score, error) {
	rows, columns := m.sources, m.targets
	transposed := len(rows) < len(columns)
	if transposed {
		rows, columns = columns, rows
	}
	held := make([]*scoredFile, len(columns))
	err := parallel.Each(ctx, len(held), func(i int) error {
		held[i] = m.scorer.open(columns[i].Side)
		if len(held) > 1 {
			held[i].fingerprint() // or the workers below would all wait on each in turn
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	scores := make([]Score, len(rows)*len(columns))
	err = parallel.Each(ctx, len(rows), func(row int) error {
		file := m.scorer.open(rows[row].Side)
		for column, other := range held {
			scores[row*len(held)+column] = m.scorer.score(file, other)
		}
		return nil
	})
	return func(source, target int) Score {
		if transposed {
			return scores[target*len(held)+source]
		}
		return scores[source*len(held)+target]
	}, err
}
