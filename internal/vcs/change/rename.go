package change

import (
	"cmp"
	"context"
	"path"
	"slices"

	"paddock/internal/parallel"
	"paddock/internal/vcs/store"
)

const (
	// maxPairs is git's default limit. Past it only identical files and namesakes are paired.
	maxPairs = 1000 * 1000
	// candidatesKept is how many sources are remembered for each added file.
	candidatesKept = 4
	// namesakeScore pairs the only two files of one name without looking at any others.
	namesakeScore = Identical * 3 / 4
)

// Content reads a deleted or added file. ok is false for one that cannot be read, which is then
// paired only by its ID.
type Content func(Side) (content []byte, ok bool)

// Stored is the Content of files that are all in a store.
func Stored(objects *store.Store) Content {
	return func(side Side) ([]byte, bool) {
		content, err := objects.Blob(side.ID)
		return content, err == nil
	}
}

// FindRenames joins deletions and additions into renames as `git diff -M` does, and keeps the order.
// To find where one file came from, pass it as the only addition.
func FindRenames(ctx context.Context, changes []Change, read Content) ([]Change, error) {
	m := matcher{changes: slices.Clone(changes), read: read, taken: map[int]bool{}}
	for i, c := range changes {
		switch {
		case !c.New.Exists():
			m.sources = append(m.sources, i)
		case !c.Old.Exists():
			m.targets = append(m.targets, i)
		}
	}
	for _, pass := range []func(context.Context) error{m.identical, m.namesakes, m.similar} {
		if len(m.sources) == 0 || len(m.targets) == 0 {
			break
		}
		if err := pass(ctx); err != nil {
			return nil, err
		}
		isTaken := func(i int) bool { return m.taken[i] }
		m.sources, m.targets = slices.DeleteFunc(m.sources, isTaken), slices.DeleteFunc(m.targets, isTaken)
	}
	kept := m.changes[:0]
	for i, c := range m.changes {
		if c.New.Exists() || !m.taken[i] {
			kept = append(kept, c)
		}
	}
	return kept, nil
}

// matcher refers to changes by their index. sources and targets hold those not yet paired.
type matcher struct {
	changes          []Change
	read             Content
	sources, targets []int
	taken            map[int]bool
}

type pairing struct {
	source, target int
	score          Score
}

func (m *matcher) pair(p pairing) {
	if !m.taken[p.source] && !m.taken[p.target] {
		m.taken[p.source], m.taken[p.target] = true, true
		m.changes[p.target].Old, m.changes[p.target].Similarity = m.changes[p.source].Old, p.score.Percent()
	}
}

func (m *matcher) name(i int) string { return path.Base(m.changes[i].New.Path) }

func (m *matcher) identical(context.Context) error {
	const mostTried = 100
	type key struct {
		id   store.ID
		kind store.Mode
	}
	sources := map[key][]int{}
	for _, i := range m.sources {
		old := m.changes[i].Old
		sources[key{old.ID, old.Mode.Type()}] = append(sources[key{old.ID, old.Mode.Type()}], i)
	}
	for _, target := range m.targets {
		k := key{m.changes[target].New.ID, m.changes[target].New.Mode.Type()}
		same := sources[k]
		if len(same) == 0 {
			continue
		}
		best := max(0, slices.IndexFunc(same[:min(len(same), mostTried)], func(i int) bool { return m.name(i) == m.name(target) }))
		m.pair(pairing{same[best], target, Identical})
		copy(same[1:], same[:best])
		sources[k] = same[1:]
	}
	return nil
}

func (m *matcher) namesakes(ctx context.Context) error {
	const several = -1
	byName := func(indexes []int) map[string]int {
		only := make(map[string]int, len(indexes))
		for _, i := range indexes {
			name := m.name(i)
			if _, seen := only[name]; seen {
				i = several
			}
			only[name] = i
		}
		return only
	}
	var pairs []pairing
	targets := byName(m.targets)
	for name, source := range byName(m.sources) {
		if target, found := targets[name]; found && source != several && target != several {
			pairs = append(pairs, pairing{source: source, target: target})
		}
	}
	err := parallel.Each(ctx, len(pairs), func(i int) error {
		pairs[i].score = m.fingerprint(m.changes[pairs[i].source].Old).Score(m.fingerprint(m.changes[pairs[i].target].New))
		return nil
	})
	for _, p := range pairs {
		if p.score >= namesakeScore {
			m.pair(p)
		}
	}
	return err
}

func (m *matcher) similar(ctx context.Context) error {
	if len(m.sources) > maxPairs/len(m.targets) {
		return nil
	}
	prints := make([]Fingerprint, len(m.sources))
	err := parallel.Each(ctx, len(prints), func(i int) error {
		prints[i] = m.fingerprint(m.changes[m.sources[i]].Old)
		return nil
	})
	if err != nil {
		return err
	}
	candidates := make([][]pairing, len(m.targets))
	err = parallel.Each(ctx, len(candidates), func(t int) error {
		var found []pairing
		added := m.fingerprint(m.changes[m.targets[t]].New)
		for s, deleted := range prints {
			if score := deleted.Score(added); score >= RenameScore {
				found = append(found, pairing{m.sources[s], m.targets[t], score})
			}
		}
		slices.SortStableFunc(found, m.bestFirst)
		candidates[t] = slices.Clone(found[:min(len(found), candidatesKept)])
		return nil
	})
	all := slices.Concat(candidates...)
	slices.SortStableFunc(all, m.bestFirst)
	for _, p := range all {
		m.pair(p)
	}
	return err
}

func (m *matcher) bestFirst(a, b pairing) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	switch x, y := m.name(a.source) == m.name(a.target), m.name(b.source) == m.name(b.target); {
	case x == y:
		return 0
	case x:
		return -1
	}
	return 1
}

// fingerprint gives the zero Fingerprint, which is like nothing, for all but readable regular files.
func (m *matcher) fingerprint(side Side) Fingerprint {
	if side.Mode.IsFile() {
		if content, ok := m.read(side); ok {
			return NewFingerprint(content)
		}
	}
	return Fingerprint{}
}
