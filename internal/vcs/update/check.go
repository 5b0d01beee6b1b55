package update

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/parallel"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/index"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace/checkout"
)

// named reports whether a path lies in the request's paths or, if it has none, in the workspace.
func (u *update) named(path string) bool {
	if len(u.scopes) == 0 {
		return change.Within(u.Prefix, path)
	}
	return slices.ContainsFunc(u.scopes, func(scope string) bool { return change.Within(scope, path) })
}

func (u *update) denied(file change.Change) bool {
	if mode := cmp.Or(file.New.Mode, file.Old.Mode); mode == filemode.Dir || mode == filemode.Submodule {
		return u.Files().DeniedFolder(file.New.Path)
	}
	return u.Denied(file.New.Path)
}

// pick gives the changes that the request names, and reports those among them that must be passed over.
func (u *update) pick(lists ...[]change.Change) (picked []change.Change) {
	for _, file := range slices.Concat(lists...) {
		switch {
		case !u.named(file.New.Path):
		case u.denied(file):
			u.skip("denied", file)
		case file.New.Mode == filemode.Dir:
			u.skip("nested repository", file)
		case file.New.Mode == filemode.Submodule && file.New == file.Old:
			// The work is inside the submodule.
		default:
			picked = append(picked, file)
		}
	}
	return change.Sorted(picked)
}

func (u *update) skip(reason string, file change.Change) {
	if skipped := (File{reason, u.name(file.New.Path)}); !slices.Contains(u.out.Skipped, skipped) {
		u.out.Skipped = append(u.out.Skipped, skipped)
	}
}

func (u *update) note(format string, args ...any) {
	u.out.Notes = append(u.out.Notes, fmt.Sprintf(format, args...))
}

func (u *update) quoted(path string) string { return text.QuotePath(u.name(path)) }

// checkFilters refuses files that git would pass through a program on their way in or out.
func (u *update) checkFilters(changes []change.Change, tree plumbing.Hash) error {
	filterOf := u.Filters(tree)
	for _, file := range changes {
		if !store.IsRegular(file.New.Mode) {
			continue
		}
		if filter := filterOf(file.New.Path); filter != "" {
			return errFilter(u.quoted(file.New.Path), filter)
		}
	}
	return nil
}

func errFilter(name, filter string) error {
	return fault.New(fault.Unsupported, "%s needs Git's filter %s, and Paddock runs no filter", name, text.QuotePath(text.Clip(filter, 40))).
		WithHint("leave that file out, or ask the user to do this with git")
}

// checkSources makes sure that git can write the new side of each change, so that it does not stop halfway.
func (u *update) checkSources(changes []change.Change, tree plumbing.Hash) error {
	if err := u.checkFilters(changes, tree); err != nil {
		return err
	}
	return parallel.Each(u.ctx, len(changes), func(i int) error {
		side := changes[i].New
		if !side.Exists() || side.Mode == filemode.Submodule {
			return nil
		}
		_, err := u.Store.Size(side.ID)
		if err == nil || u.outsideSparseCheckout(side.Path) {
			return nil
		} else if u.denied(changes[i]) {
			err = fault.New(fault.Unavailable, "its content is not in this clone") // the store's error has its hash
		}
		return fault.From(err).About(u.quoted(side.Path))
	})
}

// outsideSparseCheckout reports whether a file is, or lies in a folder that is, left off the disk.
func (u *update) outsideSparseCheckout(path string) bool {
	entries := u.Index.Entries
	at := index.Search(entries, path)
	return u.req.Action == "switch" && (at < len(entries) && entries[at].Path == path && entries[at].SkipWorktree ||
		at > 0 && entries[at-1].Mode == filemode.Dir && strings.HasPrefix(path, entries[at-1].Path))
}

// checkWrites is every check that must pass before the new side of each change is put on disk. tree
// is where those come from, if not from the index.
func (u *update) checkWrites(changes []change.Change, tree plumbing.Hash) error {
	if err := u.checkPlaces(changes); err != nil {
		return err
	}
	return u.checkSources(changes, tree)
}

func (u *update) checkPlaces(changes []change.Change) error {
	writes := make([]checkout.Write, len(changes))
	for i, file := range changes {
		writes[i] = checkout.Write{Path: file.New.Path, Tracked: vcs.KindOf(file.Old.Mode), Becomes: vcs.KindOf(file.New.Mode)}
	}
	return u.Files().CheckWrites(u.ctx, writes)
}

// checkMove gives the transition from HEAD to a tree, unless that would lose work.
func (u *update) checkMove(tree plumbing.Hash) (transition, error) {
	changes, err := change.Trees(u.ctx, u.Store, u.Tree, tree, "")
	if err != nil {
		return transition{}, err
	}
	staged, unstaged := map[string]change.Side{}, map[string]bool{}
	for _, file := range u.Staged {
		staged[file.New.Path] = file.New
	}
	for _, file := range u.Unstaged {
		unstaged[file.New.Path] = file.New.Exists() && file.New.Mode != filemode.Submodule
	}
	// What is staged as the tree has it stays as it is.
	changes = slices.DeleteFunc(changes, func(file change.Change) bool { return staged[file.New.Path] == file.New })
	var edited []change.Change
	for _, file := range changes {
		if _, isStaged := staged[file.New.Path]; (isStaged || unstaged[file.New.Path]) && change.Within(u.Prefix, file.New.Path) {
			edited = append(edited, file)
		}
	}
	if len(edited) > 0 {
		return transition{}, fault.New(fault.Conflict, "this would overwrite uncommitted changes to %s", u.some(edited)).
			WithHint("commit, stash or restore them first")
	}
	t := transition{from: u.Tree, to: tree, files: changes}
	if err := u.checkWrites(changes, tree); err != nil || tree == u.Tree {
		return t, err
	}
	t.flips, err = u.checkSparse()
	return t, err
}

// some names the first few files of a list.
func (u *update) some(changes []change.Change) string {
	const shown = 5
	var names []string
	for _, file := range changes[:min(len(changes), shown)] {
		names = append(names, u.quoted(file.New.Path))
	}
	if len(changes) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(changes)-shown)
	}
	return strings.Join(names, ", ")
}

// inProgress names the operation of git's that is waiting to be finished, if any.
func (u *update) inProgress() string {
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
		{"MERGE_AUTOSTASH", "merge with an autostash"}, {"MERGE_HEAD", "merge"},
	} {
		if u.Store.Repo().Private().Exists(sign[0]) {
			return sign[1]
		}
	}
	return ""
}

// checkSettled fails during any such operation, and while files are in conflict.
func (u *update) checkSettled() error {
	switch operation := u.inProgress(); operation {
	case "":
		return u.checkResolved(func(string) bool { return true })
	case "merge":
		return fault.New(fault.Conflict, "a merge is in progress").WithHint("resolve it, add the files, and commit without paths")
	default:
		return fault.New(fault.Conflict, "a %s is in progress", operation).WithHint("continue or abort it with git in sh; add still works")
	}
}

func (u *update) checkResolved(matters func(path string) bool) error {
	for _, entry := range u.Index.Entries {
		if entry.Stage == 0 || !matters(entry.Path) {
			continue
		}
		name, inside := u.Visible(entry.Path)
		if !inside {
			return fault.New(fault.Conflict, "a file beyond the workspace is in conflict").WithHint("ask the user to resolve it")
		}
		return fault.New(fault.Conflict, "%s is in conflict", text.QuotePath(name)).WithHint("edit it, then add it; vcs_status lists all such files")
	}
	return nil
}
