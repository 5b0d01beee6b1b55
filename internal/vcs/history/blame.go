package history

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/patch"
	"paddock/internal/text"
	"paddock/internal/vcs/store"
)

// BlameQuery asks where some lines of a file come from.
type BlameQuery struct {
	// Commit and Path name a version of a file that exists.
	Commit plumbing.Hash
	Path   string
	// Start and End are the lines [Start, End), counting from 0.
	Start, End int
	// Visible limits the earlier paths that lines are traced to.
	Visible Visible
}

// Run is neighbouring lines that one commit wrote.
type Run struct {
	// Start and End are lines of the version asked about, counting from 0.
	Start, End int
	// Commit is zero for lines that are not committed.
	Commit plumbing.Hash
	// Path is the file's path in that commit.
	Path string
	// Edge is set if the commit ends a shallow clone, so that the lines may be older than it.
	Edge bool
}

// span is lines that are still being traced: where they stand in the version asked about, and
// where in the version under suspicion.
type span struct{ final, here, count int }

// suspect is one version of the file, with the lines that have been traced to it so far.
type suspect struct {
	commit *store.Node
	file
	spans []span
	// content is the file's text where that is not in the store.
	content []byte
}

type suspectKey struct {
	commit plumbing.Hash
	path   string
}

type blamer struct {
	tracer
	waiting map[suspectKey]*suspect
	pending queue[*suspect]
	runs    []Run
}

// Blame traces lines through merges and renames to the commits that wrote them. It yields no text,
// so nothing of an earlier version can show through it.
func (h *History) Blame(ctx context.Context, query BlameQuery) ([]Run, Gaps, error) {
	commit, err := h.node(query.Commit)
	if err != nil {
		return nil, Gaps{}, err
	}
	found, err := h.entryAt(commit.Tree, query.Path)
	if err != nil {
		return nil, Gaps{}, err
	}
	return h.blame(ctx, query, &suspect{commit: commit, file: file{query.Path, found}})
}

// BlameUncommitted is Blame for content that is on its way to being committed on top of HEAD and of
// any merge in progress. query.Commit is not used, and query.Path need not exist in them.
func (h *History) BlameUncommitted(ctx context.Context, query BlameQuery, content []byte) ([]Run, Gaps, error) {
	future := &store.Node{}
	for _, name := range []string{"HEAD", "MERGE_HEAD"} {
		ref, err := h.store.Ref(name)
		if err != nil {
			return nil, Gaps{}, err
		}
		if !ref.ID.IsZero() {
			future.Parents = append(future.Parents, ref.ID)
		}
	}
	version := file{query.Path, entry{filemode.Regular, plumbing.ComputeHash(plumbing.BlobObject, content)}}
	return h.blame(ctx, query, &suspect{commit: future, file: version, content: content})
}

func (h *History) blame(ctx context.Context, query BlameQuery, first *suspect) ([]Run, Gaps, error) {
	b := blamer{tracer: tracer{History: h, visible: query.Visible}, waiting: map[suspectKey]*suspect{}}
	if query.End > query.Start {
		b.queueSpans(first, []span{{query.Start, query.Start, query.End - query.Start}})
	}
	for b.pending.len() > 0 {
		next := b.pending.pop()
		delete(b.waiting, suspectKey{next.commit.ID, next.path})
		if err := cmp.Or(ctx.Err(), b.passBlame(ctx, next)); err != nil {
			return nil, Gaps{}, err
		}
	}
	slices.SortFunc(b.runs, func(x, y Run) int { return x.Start - y.Start })
	var joined []Run
	gaps := Gaps{Unread: b.unread.Load()}
	for _, run := range b.runs {
		gaps.Shallow = gaps.Shallow || run.Edge
		if n := len(joined); n > 0 && joined[n-1].Commit == run.Commit && joined[n-1].Path == run.Path {
			joined[n-1].End = run.End
		} else {
			joined = append(joined, run)
		}
	}
	return joined, gaps, nil
}

// queueSpans passes lines to a version, which may be waiting already with lines from another child.
func (b *blamer) queueSpans(to *suspect, spans []span) {
	if len(spans) == 0 {
		return
	}
	key := suspectKey{to.commit.ID, to.path}
	if known := b.waiting[key]; known != nil {
		known.spans = append(known.spans, spans...)
		return
	}
	to.spans, b.waiting[key] = spans, to
	b.pending.push(to, to.commit.Time)
}

// passBlame offers a version's lines to each parent in turn, as pass_blame (blame.c) does. Those that
// none had are its commit's own.
func (b *blamer) passBlame(ctx context.Context, s *suspect) error {
	earlier, err := b.earlierVersions(ctx, s)
	if err != nil {
		return err
	}
	own := s.spans
	for _, parent := range earlier {
		if len(own) == 0 {
			break
		}
		changes, err := b.changes(parent, s)
		if err != nil {
			return err
		}
		var inherited []span
		inherited, own = divide(own, changes)
		b.queueSpans(parent, inherited)
	}
	for _, lines := range own {
		b.runs = append(b.runs, Run{lines.final, lines.final + lines.count, s.commit.ID, s.path, s.commit.Shallow})
	}
	return nil
}

// earlierVersions finds the file in each parent: by its path, and failing that as a rename. A
// parent with the very same content explains everything, and is returned alone.
func (b *blamer) earlierVersions(ctx context.Context, s *suspect) ([]*suspect, error) {
	versions := make([]*suspect, len(s.commit.Parents))
	for i, id := range s.commit.Parents {
		parent, err := b.node(id)
		if err != nil {
			return nil, err
		}
		found, err := b.entryAt(parent.Tree, s.path)
		if err != nil {
			return nil, err
		}
		versions[i] = &suspect{commit: parent}
		if store.ModeType(found.mode) == store.ModeType(s.mode) {
			versions[i].file = file{s.path, found}
			if found.id == s.id {
				return versions[i : i+1], nil
			}
		}
	}
	for i, version := range versions {
		if version.path != "" || s.commit.ID.IsZero() {
			continue
		}
		var err error
		version.file, err = b.renamedFrom(ctx, version.commit.Tree, s.commit.Tree, s.file)
		if err != nil {
			return nil, err
		}
		if version.id == s.id {
			return versions[i : i+1], nil
		}
	}
	return slices.DeleteFunc(versions, func(version *suspect) bool { return version.path == "" }), nil
}

func (b *blamer) changes(before, after *suspect) ([]patch.Change, error) {
	if before.id == after.id {
		return nil, nil
	}
	key := [2]plumbing.Hash{before.id, after.id}
	if known, ok := b.diffs.Get(key); ok {
		return known, nil
	}
	old, errOld := b.text(before)
	updated, errNew := b.text(after)
	if err := cmp.Or(errOld, errNew); err != nil {
		return nil, err
	}
	changes := patch.Diff(patch.TrimCommonTail(old, updated))
	b.diffs.Put(key, changes, 32*cap(changes))
	return changes, nil
}

// text decodes a version, so that lines are those that fs_read shows even in UTF-16.
func (b *blamer) text(s *suspect) (content []byte, err error) {
	content = s.content
	if !s.commit.ID.IsZero() {
		content, err = b.store.Blob(s.id)
	}
	if format := text.FormatOf(content); format.Codec != nil {
		content = format.Decode(content)
	}
	return content, err
}

// divide splits spans into the lines that changes left alone, renumbered for the older version,
// and the lines that they wrote.
func divide(spans []span, changes []patch.Change) (inherited, written []span) {
	if len(changes) == 0 {
		return spans, nil
	}
	inherited = make([]span, 0, len(spans)+len(changes))
	for _, rest := range spans {
		next, _ := slices.BinarySearchFunc(changes, rest.here+1, func(c patch.Change, end int) int { return c.NewEnd - end })
		for rest.count > 0 {
			for next < len(changes) && changes[next].NewEnd <= rest.here {
				next++
			}
			part := rest
			if next < len(changes) && changes[next].NewStart <= rest.here {
				part.count = min(rest.count, changes[next].NewEnd-rest.here)
				written = append(written, part)
			} else {
				if next < len(changes) {
					part.count = min(rest.count, changes[next].NewStart-rest.here)
				}
				if next > 0 {
					part.here += changes[next-1].OldEnd - changes[next-1].NewEnd
				}
				inherited = append(inherited, part)
			}
			rest = span{rest.final + part.count, rest.here + part.count, rest.count - part.count}
		}
	}
	return inherited, written
}
