// Package review composes the one-call review of a branch from the vcs and syntax engines. It reads
// commits only, never the working tree, and takes denials and attributes from the base.
//
// Build diffs the head against the merge base, compares the outlines of each changed file to find the
// symbols that differ (symbols.go), and searches the head commit for their names (uses.go). Each
// occurrence is ranked by how firmly syntax ties it to the symbol (rank.go), held against the old and
// new parameters (parameters.go), and put down to its test (tests.go). Binary search then finds the
// most detailed report that fits the budget (fit.go).
//
// At most 400 symbols are sought, in 4 MiB of files, nearest first. Over the budget the lists of uses
// shorten first, then context shrinks to one line, and then diffs, symbols, uses, tests and commits get
// shorter together, with half a source file's share for a test.
package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/parallel"
	"paddock/internal/patch"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/store"
)

// Request names a branch to review. The checkout's Scope limits it to a file or folder.
type Request struct {
	// Base may also be A..B or A...B. Empty, it is the default branch.
	Base, Head string
	// Target is the branch that CI says a pull request is for, if any.
	Target string
	Budget int
}

// analysis is all that was found, from which reports of any detail are cut.
type analysis struct {
	// checkout has the whole workspace as its scope.
	checkout *vcs.Checkout
	budget   int

	base, head, mergeBase plumbing.Hash
	// fixed is the part of a report that does not depend on its detail.
	fixed   Report
	commits []Commit
	// files are those that the report has room to list, in its order, and unlisted the others.
	files, unlisted []*file
	byPath          map[string]*file
	// edits has the changed lines of each source file, listed or not.
	edits   map[string][]patch.Change
	targets []*target
	// droppedTargets counts the changed symbols beyond maxTargets.
	droppedTargets int
	// unsearched are the quoted names of unchanged files that are denied, and so may hide a use.
	unsearched []string
	// hasTests is whether the head has a test file in a changed symbol's language.
	hasTests bool
}

// Build reviews what head adds to its merge base with base.
func Build(ctx context.Context, checkout *vcs.Checkout, request Request) (Report, error) {
	whole := *checkout
	whole.Scope = checkout.Prefix
	a := &analysis{checkout: &whole, budget: request.Budget}
	if err := a.findEnds(ctx, request); err != nil {
		return Report{}, err
	}
	if err := a.listCommits(ctx, checkout.Scope); err != nil {
		return Report{}, err
	}
	if err := a.readFiles(ctx, checkout.Scope); err != nil {
		return Report{}, err
	}
	if a.fixed.CommitCount == 0 {
		if err := checkout.CheckScope(a.mergeBase, a.head); err != nil {
			return Report{}, err
		}
	}
	joinMoves(a.files)
	if err := a.findUses(ctx); err != nil {
		return Report{}, err
	}
	return a.fit(), nil
}

func (a *analysis) findEnds(ctx context.Context, request Request) (err error) {
	commits, objects := a.checkout.History, a.checkout.Store
	if base, head, isRange := strings.Cut(request.Base, ".."); isRange {
		if request.Head != "" {
			return fault.New(fault.InvalidArgument, "base is a range, so head cannot be given as well")
		}
		request.Base, request.Head = cmp.Or(base, "HEAD"), strings.TrimPrefix(head, ".")
	}
	request.Head = cmp.Or(request.Head, "HEAD")
	a.head, err = commits.Resolve(ctx, request.Head)
	if err != nil {
		return err
	}
	if request.Base == "" {
		request.Base, err = defaultBase(commits, request.Target)
		if err != nil {
			return err
		}
	}
	a.base, err = commits.Resolve(ctx, request.Base)
	if err != nil {
		return err
	}
	fork, err := commits.Fork(ctx, a.base, a.head)
	if err != nil {
		return err
	}
	a.mergeBase = fork.Bases[0]
	a.fixed.Base = End{shorten(history.ShortName(request.Base), 200), objects.Abbrev(a.base)}
	a.fixed.Head = End{shorten(history.ShortName(request.Head), 200), objects.Abbrev(a.head)}
	a.fixed.MergeBase = objects.Abbrev(a.mergeBase)
	if a.mergeBase == a.head {
		a.fixed.Note("the base already has every commit of the head; name another base, or use vcs_diff for uncommitted changes")
	}
	if len(fork.Bases) > 1 {
		a.fixed.Note("there are %d merge bases; the newest is used, as git does", len(fork.Bases))
	}
	if fork.Shallow {
		a.fixed.Note("this shallow clone may hide commits or a nearer merge base; %s", history.Deepen)
	}
	return nil
}

func defaultBase(commits *history.History, target string) (string, error) {
	ref, err := commits.DefaultBase(target)
	if err != nil || !ref.ID.IsZero() {
		return ref.Name, err
	}
	missing := "no default branch was found"
	if target != "" {
		missing = "the pull request's target branch is not in this clone"
	}
	branch := text.QuotePath(cmp.Or(target, "main"))
	return "", fault.New(fault.NotFound, "%s", missing).
		WithHint("name one with base (vcs_refs lists them), or run `git fetch --depth=100 origin %s:refs/remotes/origin/%s`", branch, branch)
}

func (a *analysis) listCommits(ctx context.Context, scope string) error {
	commits, room := a.checkout.History, a.budget/4
	_, err := commits.Log(ctx, history.LogQuery{Range: history.Between(a.base, a.head), Path: scope}, func(logged history.Logged) (bool, error) {
		a.fixed.CommitCount++
		if room < 0 {
			return true, nil
		}
		summary, err := commits.Summarize(logged.ID)
		a.commits = append(a.commits, Commit{summary.Heading, commitBody(summary.Body)})
		room -= len(summary.Line())
		return true, err
	})
	return err
}

// commitBody leaves out blank lines, and the trailers that only name a person.
func commitBody(body string) string {
	var kept []string
	for line := range strings.SplitSeq(body, "\n") {
		key, _, _ := strings.Cut(strings.ToLower(line), ": ")
		if line != "" && key != "signed-off-by" && key != "co-authored-by" {
			kept = append(kept, reveal(line))
		}
	}
	return history.Shorten(strings.Join(kept, "\n"), maxBody)
}

func (a *analysis) readFiles(ctx context.Context, scope string) error {
	diff, err := a.checkout.Diff(ctx, vcs.Comparison{Base: a.mergeBase, Head: a.head, Attributes: a.base, Denials: a.base})
	if err != nil {
		return err
	}
	var all []*file
	for _, changed := range diff {
		// A change to policy bears on every folder's review.
		if f := newFile(changed); f.role == rolePolicy || change.Within(scope, changed.New.Path) || change.Within(scope, changed.Old.Path) {
			all = append(all, f)
		}
	}
	slices.SortStableFunc(all, byRole)
	a.files, a.unlisted = chooseListed(all, a.budget)
	parsing := a.allowParsing()
	// Only so much of each diff is kept, since a hostile branch can make them all huge.
	keep := min(a.budget, (32<<20)/max(1, len(a.files)))
	err = parallel.Each(ctx, len(all), func(i int) error { return all[i].read(ctx, keep, parsing[all[i]]) })
	slices.SortStableFunc(a.files, byRole)
	a.byPath = make(map[string]*file, len(a.files))
	for _, f := range a.files {
		a.byPath[f.Path] = f
		if f.unparsed {
			a.fixed.Skip("changed but not parsed for symbols", 1)
		}
	}
	a.edits = map[string][]patch.Change{}
	for _, f := range all {
		a.edits[f.Path] = f.edits
		a.fixed.FileCount, a.fixed.Added, a.fixed.Removed = a.fixed.FileCount+1, a.fixed.Added+f.Added, a.fixed.Removed+f.Removed
	}
	return err
}

func byRole(x, y *file) int { return int(x.role - y.role) }

// allowParsing picks the changed files whose symbols are compared, in the report's order.
func (a *analysis) allowParsing() map[*file]bool {
	allowed, left := map[*file]bool{}, int64(2*maxParsedBytes)
	for _, f := range a.files {
		if f.language == nil || f.source.Withheld != "" {
			continue
		}
		var size int64
		for _, side := range []change.Side{f.source.Old, f.source.New} {
			if store.IsRegular(side.Mode) {
				n, _ := a.checkout.Store.Size(side.ID) // reading the file reports any failure
				size += n
			}
		}
		if size <= left {
			allowed[f], left = true, left-size
		}
	}
	return allowed
}

// chooseListed lists every file if that leaves any room for the rest, and else as many as fill half
// of the budget. Withheld files are the last to go.
func chooseListed(all []*file, budget int) (listed, unlisted []*file) {
	cost := func(f *file) int {
		const counts, note = 22, 40
		n := len(text.QuotePath(f.Path)) + len(f.From) + counts
		if f.source.Withheld != "" || f.role == rolePolicy {
			return 2*n + note // it is in an alert as well
		}
		return n + note*len(f.Notes)
	}
	total := 0
	for _, f := range all {
		total += cost(f)
	}
	room := budget / 2
	if total <= budget*4/5 {
		room = total
	}
	for _, urgent := range []bool{true, false} {
		for _, f := range all {
			if urgent == (f.role == rolePolicy || f.source.Withheld != "") && cost(f) <= room {
				f.listed, room = true, room-cost(f)
			}
		}
	}
	for _, f := range all {
		if f.listed {
			listed = append(listed, f)
		} else {
			unlisted = append(unlisted, f)
		}
	}
	return listed, unlisted
}
