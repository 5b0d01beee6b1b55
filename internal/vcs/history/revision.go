package history

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/vcs/store"
)

const (
	maxRevision = 1024
	forms       = "a revision is a commit: a branch, tag or hash, with ~N, ^N, @{u} or @{N}"
)

func quoted(rev string) string { return strconv.Quote(text.Clip(rev, 100)) }

func unsupported(rev string) error {
	return fault.New(fault.Unsupported, "cannot read the revision %s", quoted(rev)).WithHint(forms)
}

// ResolveRange reads a revision, A..B or A...B. An end that is left out is HEAD.
func (h *History) ResolveRange(ctx context.Context, spec string) (Range, error) {
	left, right, isRange := strings.Cut(spec, "..")
	if !isRange {
		id, err := h.Resolve(ctx, spec)
		return Range{Include: []plumbing.Hash{id}}, err
	}
	right, symmetric := strings.CutPrefix(right, ".")
	if left == "" && right == "" {
		return Range{}, unsupported(spec)
	}
	a, errLeft := h.Resolve(ctx, cmp.Or(left, "HEAD"))
	b, errRight := h.Resolve(ctx, cmp.Or(right, "HEAD"))
	if err := cmp.Or(errLeft, errRight); err != nil || !symmetric {
		return Between(a, b), err
	}
	fork, err := h.fork(ctx, a, b)
	return Range{Include: []plumbing.Hash{a, b}, Exclude: fork.Bases, met: fork.met}, err
}

// Resolve reads a revision as git does, and returns the commit that it names.
func (h *History) Resolve(ctx context.Context, rev string) (plumbing.Hash, error) {
	switch {
	case rev == "" || len(rev) > maxRevision:
		return plumbing.ZeroHash, fault.New(fault.InvalidArgument, "a revision has 1 to %d bytes", maxRevision).WithHint(forms)
	case strings.Contains(rev, ":") && !strings.Contains(rev, "{"):
		return plumbing.ZeroHash, fault.New(fault.InvalidArgument, "%s is not a commit, and a revision is a commit", quoted(rev)).
			WithHint("give the commit as the revision and the file as path")
	case strings.Contains(rev, ".."):
		return plumbing.ZeroHash, fault.New(fault.InvalidArgument, "%s is a range, where one commit is needed", quoted(rev)).
			WithHint("give its two ends as separate arguments")
	}
	split := strings.IndexAny(rev, "~^")
	if split < 0 {
		split = len(rev)
	}
	steps, ok := parseSteps(rev[split:])
	if !ok || split == 0 {
		return plumbing.ZeroHash, unsupported(rev)
	}
	id, err := h.resolveStart(rev[:split])
	for _, step := range steps {
		for ; err == nil && step.times > 0; step.times-- {
			id, err = h.parent(id, step.parent, rev)
			if err == nil {
				err = ctx.Err()
			}
		}
	}
	if err != nil {
		return plumbing.ZeroHash, err
	}
	return id, nil
}

// step goes to a commit's nth parent, some number of times.
type step struct{ parent, times int }

func parseSteps(suffix string) (steps []step, ok bool) {
	for suffix != "" {
		// Every revision is peeled to a commit anyway.
		if rest := strings.TrimPrefix(strings.TrimPrefix(suffix, "^{}"), "^{commit}"); rest != suffix {
			suffix = rest
			continue
		}
		rest := strings.TrimLeft(suffix[1:], "0123456789")
		n, ok := number(cmp.Or(suffix[1:len(suffix)-len(rest)], "1"))
		switch {
		case ok && suffix[0] == '~':
			steps = append(steps, step{parent: 1, times: n})
		case ok && suffix[0] == '^':
			steps = append(steps, step{parent: n, times: min(n, 1)})
		default:
			return nil, false
		}
		suffix = rest
	}
	return steps, true
}

func number(digits string) (int, bool) {
	n, err := strconv.ParseUint(digits, 10, 31)
	return int(n), err == nil
}

func (h *History) parent(id plumbing.Hash, nth int, rev string) (plumbing.Hash, error) {
	commit, err := h.node(id)
	switch {
	case err != nil:
		return id, err
	case nth <= len(commit.Parents):
		return commit.Parents[nth-1], nil
	case commit.Shallow:
		return id, fault.New(fault.Unavailable, "%s lies beyond the edge of this shallow clone", quoted(rev)).WithHint(Deepen)
	}
	return id, fault.New(fault.NotFound, "%s does not exist: %.7s has %s", quoted(rev), id, text.Count(len(commit.Parents), "parent")).
		WithHint("vcs_log shows the commits that there are")
}

// resolveStart reads what stands before the first ~ or ^.
func (h *History) resolveStart(start string) (plumbing.Hash, error) {
	if strings.Contains(start, "@{") {
		return h.resolveSelector(start)
	}
	if _, whole := store.ParseID(start); whole {
		return h.commitByHash(start, start)
	}
	ref, err := h.FindRef(start)
	switch {
	case err != nil:
		return plumbing.ZeroHash, err
	case !ref.ID.IsZero():
		return h.peel(ref.ID, start)
	case ref.Target != "":
		return plumbing.ZeroHash, fault.New(fault.NotFound, "%s is on %s, which has no commit yet", ref.Name, quoted(ShortName(ref.Target))).
			WithHint("vcs_status lists the files; vcs_refs lists other branches")
	}
	digits := start
	if i := strings.LastIndex(start, "-g"); i > 0 { // as `git describe` prints
		digits = start[i+2:]
	}
	return h.commitByHash(digits, start)
}

// FindRef returns the ref that git means by a short name such as "main". Its ID is zero if there is none.
func (h *History) FindRef(name string) (store.Ref, error) {
	if name == "HEAD" || name == "@" {
		return h.store.Head()
	}
	for _, full := range []string{name, "refs/" + name, "refs/tags/" + name, "refs/heads/" + name, "refs/remotes/" + name, "refs/remotes/" + name + "/HEAD"} {
		if ref, err := h.store.Ref(full); err != nil || !ref.ID.IsZero() {
			return ref, err
		}
	}
	return store.Ref{}, nil
}

// ShortName drops the folder that a branch or tag is kept in.
func ShortName(full string) string {
	for _, folder := range []string{"refs/heads/", "refs/tags/", "refs/remotes/"} {
		if short, ok := strings.CutPrefix(full, folder); ok {
			return short
		}
	}
	return full
}

// noCommit is the one answer for a blob, a tree and an object that is absent. Telling them apart
// would let a client test its guesses at a denied file's content.
func (h *History) noCommit(rev string) error {
	hint := "vcs_refs lists the branches and tags; vcs_log lists commits"
	if h.store.IsShallow() {
		hint = "this clone is shallow: `git fetch origin BRANCH:refs/remotes/origin/BRANCH` brings a branch, and " + Deepen
	}
	return fault.New(fault.NotFound, "%s names no commit here, and a revision is a commit", quoted(rev)).WithHint("%s", hint)
}

func (h *History) peel(id plumbing.Hash, rev string) (plumbing.Hash, error) {
	id, kind, err := h.store.Peel(id)
	if fault.Is(err, fault.TooLarge) || err == nil && kind != plumbing.CommitObject {
		err = h.noCommit(rev)
	}
	return id, err
}

func (h *History) commitByHash(digits, rev string) (plumbing.Hash, error) {
	var found plumbing.Hash
	for _, object := range h.store.Expand(digits) {
		id, err := h.peel(object, rev)
		switch {
		case fault.Is(err, fault.NotFound):
		case err != nil:
			return plumbing.ZeroHash, err
		case !found.IsZero() && found != id:
			return plumbing.ZeroHash, fault.New(fault.Ambiguous, "%s could be %.12s or %.12s", quoted(rev), found, id).WithHint("give more digits")
		default:
			found = id
		}
	}
	if found.IsZero() {
		return found, h.noCommit(rev)
	}
	return found, nil
}
