package gitstate

import (
	"slices"
	"strings"

	"paddock/internal/journal"
)

// HasEffect reports whether a change moves anything that is worth an undo.
func HasEffect(c journal.GitChange) bool {
	return len(c.Index) > 0 || slices.ContainsFunc(c.Files, func(v journal.Value) bool { return v.Changes() && !Incidental(v.Name) })
}

// Join gives the net effect of changes that were made in order, with one item for each checkout.
// unbroken is false if someone else changed a value between two of them, which an undo of the whole would lose.
func Join(changes []journal.GitChange) (net []journal.GitChange, unbroken bool) {
	type key struct{ folder, name string }
	type place struct {
		item    int
		isIndex bool
		value   *journal.Value
	}
	places, unbroken := map[key]place{}, true
	follow := func(k key, item int, isIndex bool, v journal.Value) {
		if known, found := places[k]; found {
			unbroken = unbroken && (known.value.After == v.Before || !isIndex && Incidental(v.Name))
			known.value.After = v.After
		} else {
			places[k] = place{item, isIndex, &v}
		}
	}
	for _, c := range changes {
		own := slices.IndexFunc(net, func(n journal.GitChange) bool { return n.GitDir == c.GitDir })
		if own < 0 {
			own, net = len(net), append(net, journal.GitChange{Top: c.Top, GitDir: c.GitDir, CommonDir: c.CommonDir})
		}
		// What worktrees share goes with the first of them, so that nothing is locked twice.
		first := slices.IndexFunc(net, func(n journal.GitChange) bool { return n.CommonDir == c.CommonDir })
		for _, v := range c.Files {
			if Shared(v.Name) {
				follow(key{c.CommonDir, v.Name}, first, false, v)
			} else {
				follow(key{c.GitDir, v.Name}, own, false, v)
			}
		}
		for _, v := range c.Index {
			follow(key{c.GitDir + "/index", v.Name}, own, true, v)
		}
	}
	for _, p := range places {
		if item := &net[p.item]; !p.isIndex {
			item.Files = append(item.Files, *p.value)
		} else if p.value.Changes() {
			item.Index = append(item.Index, *p.value)
		}
	}
	byName := func(a, b journal.Value) int { return strings.Compare(a.Name, b.Name) }
	for _, item := range net {
		slices.SortFunc(item.Files, byName)
		slices.SortFunc(item.Index, byName)
	}
	if !slices.ContainsFunc(net, HasEffect) {
		return nil, unbroken
	}
	return net, unbroken
}

// Describe names, for a person, what some changes move.
func Describe(changes []journal.GitChange) (names []string) {
	for _, c := range changes {
		add := func(name string) {
			if c.Top != "." {
				name += " of " + c.Top
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		for _, v := range c.Files {
			switch {
			case !v.Changes() || Incidental(v.Name) || strings.HasPrefix(v.Name, BranchConfig):
			case v.Name == StashLog || v.Name == "refs/stash":
				add("the stash")
			case IsRef(v.Name):
				add(strings.TrimPrefix(v.Name, "refs/heads/"))
			default:
				add("the operation in progress")
			}
		}
		if len(c.Index) > 0 {
			add("the index")
		}
	}
	return names
}
