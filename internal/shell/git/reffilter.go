package git

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/vcs/store"
)

// refFilterFlags choose among branches or tags by their commits. Any of them makes the command a listing.
const refFilterFlags = "contains= no-contains= merged= no-merged= points-at="

var refFilters = strings.Fields(strings.ReplaceAll(refFilterFlags, "=", ""))

// withDefaultCommit gives HEAD to a filter that ends the command line, where git lets its commit be left out.
func withDefaultCommit(args []string) []string {
	if name, isFlag := strings.CutPrefix(args[len(args)-1], "--"); isFlag && slices.Contains(refFilters, name) {
		return append(slices.Clip(args), "HEAD")
	}
	return args
}

// filterRefs keeps the refs that pass each kind of filter. One of several --contains is enough, and so for the rest.
func (r *repository) filterRefs(refs []store.Ref) ([]store.Ref, error) {
	if !r.Has(refFilters...) {
		return refs, nil
	}
	var tips []plumbing.Hash
	commits := map[string]plumbing.Hash{}
	refs = slices.DeleteFunc(refs, func(ref store.Ref) bool {
		id, kind, err := r.Store.Peel(ref.ID)
		if err != nil || kind != plumbing.CommitObject {
			return true
		}
		tips, commits[ref.Name] = append(tips, id), id
		return false
	})
	for _, filter := range refFilters {
		test, negated := strings.CutPrefix(filter, "no-")
		passing := map[plumbing.Hash]bool{}
		for _, revision := range r.Values(filter) {
			found, err := r.tipsThatPass(test, revision, tips)
			if err != nil {
				return nil, err
			}
			maps.Copy(passing, found)
		}
		refs = slices.DeleteFunc(refs, func(ref store.Ref) bool { return r.Has(filter) && passing[commits[ref.Name]] == negated })
	}
	return refs, nil
}

func (r *repository) tipsThatPass(test, revision string, tips []plumbing.Hash) (map[plumbing.Hash]bool, error) {
	target, err := r.History.Resolve(r.Ctx, revision)
	switch {
	case fault.Is(err, fault.NotFound) && test != "merged":
		return nil, &command.Failure{Status: 129, Message: "error: " + fault.From(err).Message}
	case err != nil:
		return nil, err
	case test == "contains":
		return r.History.Containing(r.Ctx, tips, target)
	case test == "merged":
		return r.History.Merged(r.Ctx, tips, target)
	}
	return map[plumbing.Hash]bool{target: true}, nil
}
