package git

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs/change"
	"paddock/internal/workspace"
)

func lsFiles(r *repository) error {
	if r.Has("o") && !r.Has("exclude-standard") {
		return command.Unsupported("git ls-files --others without --exclude-standard", "add that flag; find lists ignored files too")
	}
	r.stayInFolder()
	if err := r.limitToOperands(); err != nil {
		return err
	}
	names, err := r.listedFiles()
	unmatched := func(spec pathspec) bool { return !spec.excludes && !slices.ContainsFunc(names, pathspecs{spec}.match) }
	if err == nil && r.Has("error-unmatch") && (len(names) == 0 || slices.ContainsFunc(r.paths, unmatched)) {
		err = &command.Failure{Status: 1, Message: "error: a pathspec did not match any file(s) known to git"}
	}
	for _, name := range names {
		if !r.Has("full-name") {
			name = r.relative(name)
		}
		if !r.Has("z") {
			name = text.QuotePath(name)
		}
		r.Out.String(name)
		r.Out.Byte(r.Separator("z"))
	}
	return err
}

// stayInFolder adds the current folder to operands that choose nothing, or only leave paths out.
func (r *repository) stayInFolder() {
	if !slices.ContainsFunc(r.Args, func(operand string) bool { return operand != "--" && !strings.HasPrefix(operand, ":") }) {
		r.Args = append(r.Args, ".")
	}
}

func (r *repository) listedFiles() (names []string, _ error) {
	if r.Has("o", "m", "d") {
		state, err := r.changed("all")
		if err != nil {
			return nil, err
		}
		for _, entry := range state.Entries {
			if working := entry.Code[1]; r.Has("o") && working == '?' || r.Has("d") && working == 'D' && !r.isFolder(entry.Path) || r.Has("m") && working != '?' && working != ' ' {
				names = append(names, entry.Path)
			}
		}
		if !r.Has("c") {
			return names, nil
		}
	}
	tracked, err := r.trackedFiles()
	return append(names, tracked...), err
}

// isFolder tells a file that a folder has replaced, which ls-files calls modified and not deleted.
func (r *repository) isFolder(name string) bool {
	entry, err := r.Stat(r.relative(name), false)
	return err == nil && entry.Kind == workspace.Folder
}

func (r *repository) trackedFiles() (names []string, _ error) {
	staged, err := r.ReadIndex()
	if err == nil {
		staged, err = staged.Expand(r.Ctx, r.Store, func(string) bool { return true })
	}
	if err != nil {
		return nil, err
	}
	for _, entry := range staged.Entries {
		if name, inside := r.Visible(entry.Path); inside && entry.Mode != filemode.Dir && change.Within(r.Checkout.Scope, entry.Path) && r.paths.match(name) {
			names = append(names, name)
		}
	}
	return slices.Compact(names), nil
}

// lsTree gives names alone: the rest of git's line is the hash of the content.
func lsTree(r *repository) error {
	if !r.Has("r") || !r.Has("name-only") || len(r.Args) == 0 {
		return command.Unsupported("this use of git ls-tree", "use git ls-tree -r --name-only REV [PATH], or git show REV:FOLDER")
	}
	id, err := r.History.Resolve(r.Ctx, r.Args[0])
	if err != nil {
		return err
	}
	r.Args = r.Args[1:]
	r.stayInFolder()
	commit, err := r.Store.Commit(id)
	if err == nil {
		err = r.limitToOperands()
	}
	if err != nil {
		return err
	}
	files, err := change.Trees(r.Ctx, r.Store, plumbing.ZeroHash, commit.TreeHash, r.Checkout.Scope)
	for _, file := range files {
		if name, inside := r.Visible(file.New.Path); inside && r.paths.match(name) {
			r.Out.Line(text.QuotePath(r.relative(name)))
		}
	}
	return err
}

const grepFlags = "e= n|line-number i|ignore-case w|word-regexp v|invert-match l|files-with-matches o|only-matching q|quiet " +
	"c|count L|files-without-match m|max-count= h I E|extended-regexp F|fixed-strings P|perl-regexp A= B= C= --"

// grep hands the tracked files to the command of that name.
func grep(r *repository) error {
	argv := append([]string{"grep", "-H"}, r.FlagWords()...)
	if !r.Has("e") && len(r.Args) > 0 {
		argv, r.Args = append(argv, "-e", r.Args[0]), r.Args[1:]
	}
	r.stayInFolder()
	revisions, err := r.revisionsAndPaths()
	if len(revisions) > 0 {
		return command.Unsupported("git grep in a revision", "use git show REV:PATH | grep, or git log -S")
	} else if err != nil {
		return err
	}
	names, err := r.trackedFiles()
	if err != nil {
		return err
	}
	argv = append(argv, "--")
	withoutFiles := len(argv)
	for _, name := range names {
		name = r.relative(name)
		if entry, err := r.Stat(name, false); command.IsRefusal(err) {
			r.Footer.Skip("denied", 1)
		} else if entry.Kind == workspace.Regular {
			argv = append(argv, name)
		}
	}
	switch {
	case len(argv) == withoutFiles:
		r.Call.Status = 1
	case r.Has("c"):
		return r.countWhereFound(argv)
	default:
		r.Call.Status, err = r.Spawn(argv)
	}
	return err
}

// countWhereFound runs grep -c, and leaves out the files without a match, as git does.
func (r *repository) countWhereFound(argv []string) (err error) {
	counts := &command.Buffer{Script: r.Script, What: "the output of git grep -c"}
	r.Call.Status, err = r.Shell.Spawn(argv, r.Dir, command.Streams{Stdout: counts, Stderr: r.Stderr})
	for line := range strings.Lines(string(counts.Take())) {
		if !strings.HasSuffix(":"+line, ":0\n") {
			r.Out.String(line)
		}
	}
	return err
}
