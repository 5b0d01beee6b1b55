package git

import (
	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/patch"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs/history"
)

// logWalker has the ways to choose commits beyond a range: by lines, by the reflog and by content.
type logWalker struct{ *repository }

func (r *repository) walker() logWalker { return logWalker{r} }

// walkLines yields the commits of git log -L.
func (r logWalker) walkLines(log history.LogQuery, yield func(logged) (bool, error)) (history.Gaps, error) {
	query, err := r.lineQuery(log)
	if err != nil {
		return history.Gaps{}, err
	}
	return r.History.LineLog(r.Ctx, query, func(id plumbing.Hash, changes []history.LineChange) (bool, error) {
		commit, err := r.Store.Commit(id)
		if err != nil || commit.Committer.When.Before(log.Since) {
			return true, err
		}
		return yield(logged{Commit: commit, scope: r.Prefix, lines: changes})
	})
}

func (r logWalker) lineQuery(log history.LogQuery) (history.LineQuery, error) {
	query := history.LineQuery{Range: log.Range, Files: map[string][]history.Lines{}, FirstParent: r.Has("first-parent"), Visible: log.Visible, Read: r.ReadVersion}
	switch {
	case log.Path != r.Prefix || r.paths != nil:
		return query, command.Failf("fatal: -L<range>:<file> cannot be used with pathspec")
	case len(log.Range.Include) != 1:
		return query, command.Failf("fatal: -L needs one commit to dig from")
	case r.printer().wantsSummary() || r.Has("g", "S", "G", "diff-filter", "follow"):
		return query, command.Failf("fatal: -L does not support diff formats besides -p and -s, nor other ways to choose changes")
	}
	for _, argument := range r.Values("L") {
		spec := lineRangeSyntax().FindString(argument)
		name := argument[len(spec):]
		if len(name) < 2 || name[0] != ':' {
			return query, fault.New(fault.InvalidArgument, "-L argument not 'start,end:file' or ':funcname:file': %s", text.Clip(argument, 60))
		}
		path, content, err := r.tracedFile(r.Locate(name[1:]), log.Range.Include[0])
		if err != nil {
			return query, err
		}
		anchor := 0
		if earlier := query.Files[path]; earlier != nil {
			anchor = earlier[len(earlier)-1].End
		}
		lines, err := r.numbered(content).lineRange(spec, anchor)
		if err != nil {
			return query, err
		}
		query.Files[path] = append(query.Files[path], lines)
	}
	return query, r.Use("vcs_diff")
}

func (r logWalker) tracedFile(name string, commit plumbing.Hash) (path string, content []byte, _ error) {
	checkout, err := r.Git.Open(r.view, name)
	if err != nil {
		return "", nil, err
	} else if checkout.Store != r.Store {
		return "", nil, fault.New(fault.InvalidArgument, "%s is in another repository; cd there first", text.QuotePath(name))
	}
	file, err := r.Git.FileAt(r.Ctx, r.view, name, commit.String())
	if err == nil {
		content, err = file.Read()
	}
	return checkout.Scope, content, err
}

// writeLineChange prints one hunk for each traced range that changed, as dump_diff_hacky_one (line-log.c) does.
func (r logWalker) writeLineChange(file history.LineChange) {
	name, _ := r.Visible(file.Path)
	oldName, from := name, "/dev/null"
	if file.OldPath != "" {
		oldName, _ = r.Visible(file.OldPath)
		from = text.QuotePath("a/" + oldName)
	}
	r.Out.Printf("diff --git %s %s\n--- %s\n+++ %[2]s\n", text.QuotePath("a/"+oldName), text.QuotePath("b/"+name), from)
	defer r.Call.Scope()()
	before, after := r.numbered(file.Before).lines, r.numbered(file.After).lines
	write := func(op byte, lines [][]byte, start, end int) {
		for i := start; i < min(end, len(lines)); i++ {
			r.Out.Bytes(patch.AppendLine([]byte{op}, lines[i]))
		}
	}
	rest := file.Changes
	for _, lines := range file.Lines {
		var changes []patch.Change
		changes, rest = cutChanges(rest, lines)
		if len(changes) == 0 {
			continue
		}
		first, last := changes[0], changes[len(changes)-1]
		oldStart, oldEnd := first.OldStart-max(0, first.NewStart-lines.Start), last.OldEnd+max(0, lines.End-last.NewEnd)
		oldFirst := oldStart + 1
		if oldEnd == 0 {
			oldFirst = 0
		}
		r.Out.Printf("@@ -%d,%d +%d,%d @@\n", oldFirst, oldEnd-oldStart, lines.Start+1, lines.End-lines.Start)
		next := lines.Start
		for _, change := range changes {
			write(' ', after, next, change.NewStart)
			write('-', before, change.OldStart, change.OldEnd)
			write('+', after, max(next, change.NewStart), min(change.NewEnd, lines.End))
			next = change.NewEnd
		}
		write(' ', after, next, lines.End)
	}
}

// cutChanges takes the changes that touch a range. As in git, one that spans several ranges goes to the first.
func cutChanges(changes []patch.Change, lines history.Lines) (within, later []patch.Change) {
	for len(changes) > 0 && changes[0].NewEnd <= lines.Start {
		changes = changes[1:]
	}
	end := 0
	for end < len(changes) && changes[end].NewStart < lines.End {
		end++
	}
	return changes[:end], changes[end:]
}
