package git

import (
	"cmp"
	"slices"
	"strings"

	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs"
)

func (r *repository) changed(untracked string) (*vcs.Status, error) {
	r.ShowUntracked = untracked
	state, err := r.Checkout.Status(r.Ctx)
	if err != nil {
		return nil, err
	}
	state.Entries = slices.DeleteFunc(state.Entries, func(entry vcs.StatusEntry) bool { return !r.paths.match(strings.TrimSuffix(entry.Path, "/")) })
	r.Footer.Skip("unreadable", state.Unreadable)
	if state.Filtered > 0 {
		r.Note("%s shown as modified may be unchanged: Git's clean filter was not run", text.Count(state.Filtered, "file"))
	}
	return state, nil
}

func status(r *repository) error {
	if version := r.Value("porcelain"); version != "" && version != "v1" && version != "1" {
		return command.Unsupported("git status --porcelain="+version, "use --porcelain")
	}
	if err := r.limitToOperands(); err != nil {
		return err
	}
	untracked := ""
	if r.Has("u") || r.paths != nil {
		untracked = cmp.Or(r.Value("u"), "all")
	}
	state, err := r.changed(untracked)
	if err != nil {
		return err
	}
	for i := 0; i < len(state.Entries) && !r.Has("porcelain"); i++ {
		entry := &state.Entries[i]
		entry.Path = r.relative(entry.Path)
		if entry.From != "" {
			entry.From = r.relative(entry.From)
		}
	}
	if !r.Has("s", "porcelain") {
		r.longStatus(state)
		return nil
	}
	if r.Has("b") {
		r.Out.Line(state.Branch.String())
	}
	for _, entry := range state.Entries {
		r.Out.Line(entry.String())
	}
	return nil
}

func (r *repository) longBranch(b vcs.Branch) {
	if b.Name == "" {
		r.Out.Line("HEAD detached at " + b.Commit)
		return
	}
	r.Out.Line("On branch " + b.Name)
	switch {
	case b.Commit == "":
		r.Out.Line("\nNo commits yet\n")
	case b.Upstream == "":
	case b.Gone:
		r.Out.Printf("Your branch is based on '%s', but the upstream is gone.\n\n", b.Upstream)
	case b.Ahead > 0 && b.Behind > 0:
		r.Out.Printf("Your branch and '%s' have diverged,\nand have %d and %d different commits each, respectively.\n\n", b.Upstream, b.Ahead, b.Behind)
	case b.Ahead > 0:
		r.Out.Printf("Your branch is ahead of '%s' by %s.\n\n", b.Upstream, text.Count(b.Ahead, "commit"))
	case b.Behind > 0:
		r.Out.Printf("Your branch is behind '%s' by %s, and can be fast-forwarded.\n\n", b.Upstream, text.Count(b.Behind, "commit"))
	default:
		r.Out.Printf("Your branch is up to date with '%s'.\n\n", b.Upstream)
	}
}

// longStatus is git's default format, without its advice to run commands that are not here.
func (r *repository) longStatus(state *vcs.Status) {
	words := map[byte]string{'M': "modified:   ", 'A': "new file:   ", 'D': "deleted:    ", 'R': "renamed:    ", 'T': "typechange: "}
	conflicts := map[string]string{
		"UU": "both modified:   ", "AA": "both added:      ", "DD": "both deleted:    ", "AU": "added by us:     ",
		"UA": "added by them:   ", "DU": "deleted by us:   ", "UD": "deleted by them: ",
	}
	var staged, unmerged, unstaged, untracked []string
	for _, entry := range state.Entries {
		name := text.QuotePath(entry.Path)
		if entry.Code == "??" {
			untracked = append(untracked, name)
		} else if conflicts[entry.Code] != "" {
			unmerged = append(unmerged, conflicts[entry.Code]+name)
		}
		for column, section := range []*[]string{&staged, &unstaged} {
			if letter := entry.Code[column]; letter == 'R' {
				*section = append(*section, words[letter]+text.QuotePath(entry.From)+" -> "+name)
			} else if words[letter] != "" && conflicts[entry.Code] == "" {
				*section = append(*section, words[letter]+name)
			}
		}
	}
	r.longBranch(state.Branch)
	headings := []string{"Changes to be committed", "Unmerged paths", "Changes not staged for commit", "Untracked files"}
	for i, section := range [][]string{staged, unmerged, unstaged, untracked} {
		if len(section) > 0 {
			r.Out.Line(headings[i] + ":\n\t" + strings.Join(section, "\n\t") + "\n")
		}
	}
	switch {
	case len(staged) > 0:
	case len(unstaged)+len(unmerged) > 0:
		r.Out.Line("no changes added to commit")
	case len(untracked) > 0:
		r.Out.Line("nothing added to commit but untracked files present")
	default:
		r.Out.Line("nothing to commit, working tree clean")
	}
}
