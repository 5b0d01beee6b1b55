package update

import (
	"cmp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/vcs/change"
	"paddock/internal/workspace"
)

// checkSparse checks a side effect of git's: each checkout applies the sparse patterns anew,
// and so may add or remove files in which the two trees do not differ. It has git do that to an
// empty folder, and gives the files that would come or go.
func (u *update) checkSparse() (flips []change.Change, err error) {
	if !u.Store.Config().Bool("core.sparsecheckout", false) || u.Head.ID.IsZero() {
		return nil, nil
	}
	listed, err := u.git.ListSparse(u.Tree.String())
	if err != nil {
		return nil, err
	}
	stats := u.Files().Stats()
	defer stats.Close()
	for line := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
		tag, path, _ := strings.Cut(line, " ")
		none, file := change.Side{Path: path}, change.Side{Path: path, Mode: filemode.Regular}
		entry := u.Index.Find(path) // nil in a folder that a sparse index holds as one entry
		wasSkipped := entry == nil || entry.SkipWorktree
		switch {
		case path == "":
		case tag == "S" && entry != nil && (!wasSkipped || stats.Lstat(path).Kind != workspace.Absent):
			flips = append(flips, change.Change{Old: file, New: none})
		case tag != "S" && wasSkipped && (entry == nil || stats.Lstat(path).Kind == workspace.Absent):
			if entry != nil {
				file.Mode, file.ID = entry.Mode, entry.ID
			} else if committed, err := u.Store.Lookup(u.Tree, path); err == nil && committed.Mode != filemode.Empty {
				file.Mode, file.ID = committed.Mode, committed.ID
			}
			flips = append(flips, change.Change{Old: none, New: file})
		}
	}
	return flips, cmp.Or(u.checkPlaces(flips), u.checkFilters(flips, u.Tree))
}
