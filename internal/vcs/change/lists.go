package change

import (
	"slices"
	"strings"
)

// Sorted sorts changes by path, in place.
func Sorted(changes []Change) []Change {
	slices.SortStableFunc(changes, func(a, b Change) int { return strings.Compare(a.New.Path, b.New.Path) })
	return changes
}

// Reversed gives the changes that lead back.
func Reversed(changes []Change) []Change {
	back := make([]Change, len(changes))
	for i, file := range changes {
		back[i] = Change{Old: file.New, New: file.Old}
	}
	return back
}

// Overlaid is the net effect of two lists of changes, the second made after the first.
func Overlaid(first, second []Change) (net []Change) {
	for _, file := range Sorted(slices.Concat(first, second)) {
		if last := len(net) - 1; last >= 0 && net[last].New.Path == file.New.Path {
			net[last].New = file.New
		} else {
			net = append(net, file)
		}
	}
	return slices.DeleteFunc(net, func(file Change) bool { return !file.Old.Exists() && !file.New.Exists() })
}
