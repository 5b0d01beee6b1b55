package history

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/patch"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/store"
)

// Lines are the lines [Start, End) of a file, counting from 0.
type Lines struct{ Start, End int }

// LineQuery asks for the history of some lines, as `git log -L` does.
type LineQuery struct {
	// Range has one tip, in which Files gives the lines of each path.
	Range       Range
	Files       map[string][]Lines
	FirstParent bool
	// Visible limits the earlier paths that lines are traced to.
	Visible Visible
	// Read gives a version's text as the client may see it under a later path. Only that text is compared.
	Read func(version change.Side, shownAs string) ([]byte, error)
}

// LineChange is what one commit did to the traced lines of one file.
type LineChange struct {
	// OldPath is empty for a new file.
	OldPath, Path string
	Before, After []byte
	// Lines are those that are traced in After, and Changes those that touch them.
	Lines   []Lines
	Changes []patch.Change
}

// tracedLines are the lines of each path that are still being traced at one commit.
type tracedLines map[string][]Lines

type lineTracer struct {
	tracer
	query   LineQuery
	waiting map[plumbing.Hash]tracedLines
}

// LineLog yields the commits that changed the lines, in topological order, until yield answers false.
// It mirrors line-log.c. A merge is yielded, without changes, if it differs there from every parent.
func (h *History) LineLog(ctx context.Context, query LineQuery, yield func(plumbing.Hash, []LineChange) (bool, error)) (gaps Gaps, _ error) {
	commits, err := h.nodesOf(ctx, query.Range)
	if err != nil {
		return gaps, err
	}
	t := lineTracer{tracer: tracer{History: h, visible: query.Visible}, query: query, waiting: map[plumbing.Hash]tracedLines{}}
	t.pass(query.Range.Include[0], query.Files)
	more := true
	for rest := topologicalOrder(commits); len(rest) > 0 && len(t.waiting) > 0 && more && err == nil; rest = rest[1:] {
		commit := rest[0]
		if t.waiting[commit.ID] == nil {
			continue
		}
		var changes []LineChange
		var changed bool
		changes, changed, err = t.step(ctx, commit)
		gaps.Shallow = gaps.Shallow || commit.Shallow
		if err == nil && changed {
			more, err = yield(commit.ID, changes)
		}
		err = cmp.Or(err, ctx.Err())
	}
	gaps.Unread = t.unread.Load()
	return gaps, err
}

// pass adds to the lines that wait at a commit.
func (t *lineTracer) pass(to plumbing.Hash, files tracedLines) {
	for path, lines := range files {
		if all := joinLines(slices.Concat(t.waiting[to][path], lines)); len(all) > 0 {
			if t.waiting[to] == nil {
				t.waiting[to] = tracedLines{}
			}
			t.waiting[to][path] = all
		}
	}
}

// step passes a commit's lines to its parents. A parent that has them all unchanged gets them alone.
func (t *lineTracer) step(ctx context.Context, commit *store.Node) (changes []LineChange, changed bool, err error) {
	files, parents := t.waiting[commit.ID], commit.Parents
	delete(t.waiting, commit.ID)
	if len(parents) == 0 {
		changes, _, err = t.compare(ctx, store.EmptyTree, commit.Tree, files)
		return changes, len(changes) > 0, err
	}
	if t.query.FirstParent {
		parents = parents[:1]
	}
	earlier := make([]tracedLines, len(parents))
	for i, id := range parents {
		parent, err := t.node(id)
		if err == nil {
			changes, earlier[i], err = t.compare(ctx, parent.Tree, commit.Tree, files)
		}
		if err != nil || len(changes) == 0 {
			t.pass(id, earlier[i])
			return nil, false, err
		}
	}
	for i, id := range parents {
		t.pass(id, earlier[i])
	}
	if len(commit.Parents) > 1 {
		changes = nil
	}
	return changes, true, nil
}

// compare finds what happened to the traced lines between two trees, and where they stood before.
func (t *lineTracer) compare(ctx context.Context, before, after plumbing.Hash, files tracedLines) (changes []LineChange, _ tracedLines, _ error) {
	earlier := tracedLines{}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		old, now, err := t.versions(ctx, before, after, path)
		if err != nil {
			return nil, nil, err
		}
		lines := files[path]
		if old.id != now.id {
			found := LineChange{OldPath: old.path, Path: path, Lines: lines}
			if old.path != "" {
				found.Before, err = t.query.Read(old.side(), path)
			}
			if err == nil {
				found.After, err = t.query.Read(now.side(), path)
			}
			if err != nil {
				return nil, nil, err
			}
			lines, found.Changes = mapLines(lines, patch.PlainDiff(found.Before, found.After))
			if len(found.Changes) > 0 {
				changes = append(changes, found)
			}
		}
		earlier[old.path] = append(earlier[old.path], lines...)
	}
	return changes, earlier, nil
}

// versions finds a file in both trees, following a rename. old is zero for a new file.
func (t *lineTracer) versions(ctx context.Context, before, after plumbing.Hash, path string) (old, now file, _ error) {
	was, errBefore := t.entryAt(before, path)
	is, errAfter := t.entryAt(after, path)
	old, now = file{path, was}, file{path, is}
	err := cmp.Or(errBefore, errAfter)
	if err == nil && store.ModeType(was.mode) != store.ModeType(is.mode) {
		old, err = t.renamedFrom(ctx, before, after, now)
	}
	return old, now, err
}

// mapLines renumbers lines for the older text. Each change that touches them stands for all that it replaced.
func mapLines(traced []Lines, changes []patch.Change) (earlier []Lines, touching []patch.Change) {
	for _, lines := range traced {
		first, _ := slices.BinarySearchFunc(changes, lines.Start+1, func(c patch.Change, end int) int { return c.NewEnd - end })
		end, _ := slices.BinarySearchFunc(changes, lines.End, func(c patch.Change, end int) int { return c.NewStart - end })
		mapped := lines
		if first > 0 {
			mapped.Start += changes[first-1].OldEnd - changes[first-1].NewEnd
		}
		if first < end && changes[first].NewStart <= lines.Start {
			mapped.Start = changes[first].OldStart
		}
		if end > 0 {
			mapped.End = changes[end-1].OldEnd + max(0, lines.End-changes[end-1].NewEnd)
		}
		earlier, touching = append(earlier, mapped), append(touching, changes[first:max(first, end)]...)
	}
	return earlier, slices.Compact(touching)
}

// joinLines sorts ranges, drops the empty ones and joins those that meet.
func joinLines(all []Lines) (joined []Lines) {
	slices.SortFunc(all, func(a, b Lines) int { return a.Start - b.Start })
	for _, lines := range all {
		switch last := len(joined) - 1; {
		case lines.Start >= lines.End:
		case last >= 0 && lines.Start <= joined[last].End:
			joined[last].End = max(joined[last].End, lines.End)
		default:
			joined = append(joined, lines)
		}
	}
	return joined
}
