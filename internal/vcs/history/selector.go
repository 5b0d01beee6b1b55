package history

import (
	"cmp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
)

// resolveSelector reads NAME@{u}, NAME@{N} and @{-N}. Without a name the first two mean the current branch.
func (h *History) resolveSelector(rev string) (plumbing.Hash, error) {
	name, selector, _ := strings.Cut(rev, "@{")
	selector, closed := strings.CutSuffix(selector, "}")
	digits, backwards := strings.CutPrefix(selector, "-")
	n, counted := number(digits)
	// From here on git takes the number for a time in seconds.
	const firstTimestamp = 100_000_000
	switch {
	case !closed:
	case strings.EqualFold(selector, "u") || strings.EqualFold(selector, "upstream"):
		return h.upstream(name, rev)
	case counted && backwards && name == "" && n > 0:
		return h.checkedOutBefore(n, rev)
	case counted && !backwards && n < firstTimestamp:
		return h.earlierValue(name, n, rev)
	}
	return plumbing.ZeroHash, unsupported(rev)
}

func (h *History) upstream(branch, rev string) (plumbing.Hash, error) {
	if branch == "" || branch == "HEAD" || branch == "@" {
		head, err := h.store.Head()
		if err != nil {
			return plumbing.ZeroHash, err
		}
		branch = ShortName(head.Target)
		if branch == "" {
			return plumbing.ZeroHash, fault.New(fault.NotFound, "%s has no meaning while HEAD is detached", quoted(rev)).WithHint("name the branch; vcs_refs lists them")
		}
	}
	tracked := h.store.Upstream(branch)
	if tracked == "" {
		return plumbing.ZeroHash, fault.New(fault.NotFound, "%s is not a branch with an upstream", quoted(branch)).WithHint("vcs_refs lists the branches and what they track")
	}
	ref, err := h.FindRef(tracked)
	if err != nil || ref.ID.IsZero() {
		return plumbing.ZeroHash, cmp.Or(err, h.noCommit(tracked))
	}
	return h.peel(ref.ID, rev)
}

func (h *History) checkedOutBefore(n int, rev string) (plumbing.Hash, error) {
	for _, move := range h.store.Reflog("HEAD") {
		if names, isCheckout := strings.CutPrefix(move.Message, "checkout: moving from "); isCheckout {
			n--
			if n == 0 {
				from, _, _ := strings.Cut(names, " to ")
				if strings.Contains(from, "@{") { // a forged log could send us round in circles
					break
				}
				return h.resolveStart(from)
			}
		}
	}
	return plumbing.ZeroHash, h.noCommit(rev)
}

func (h *History) earlierValue(name string, n int, rev string) (plumbing.Hash, error) {
	ref, err := h.FindRef(cmp.Or(name, "HEAD"))
	if err != nil || ref.ID.IsZero() {
		return plumbing.ZeroHash, cmp.Or(err, h.noCommit(rev))
	}
	moves := h.store.Reflog(ref.Name)
	if ref.Target != "" && (name == "" || len(moves) == 0) {
		moves = h.store.Reflog(ref.Target)
	}
	switch {
	case n == 0 && len(moves) > 0:
		return h.peel(ref.ID, rev)
	case n < len(moves):
		return h.peel(moves[n].New, rev)
	case n > 0 && n == len(moves) && !moves[n-1].Old.IsZero():
		return h.peel(moves[n-1].Old, rev)
	}
	return plumbing.ZeroHash, fault.New(fault.NotFound, "%s does not exist: the log of %s has %d entries", quoted(rev), quoted(ShortName(ref.Name)), len(moves)).
		WithHint("vcs_refs with kind=stashes lists the stashes; vcs_log lists commits")
}
