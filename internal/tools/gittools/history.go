package gittools

import (
	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/store"
)

func readableIn(checkout *vcs.Checkout) history.Visible {
	return func(path string) bool { return !checkout.Denied(path) }
}

// entryInCommit gives what a commit has at the checkout's scope.
func entryInCommit(checkout *vcs.Checkout, id plumbing.Hash) (store.TreeEntry, error) {
	commit, err := checkout.Store.Commit(id)
	if err != nil {
		return store.TreeEntry{}, err
	}
	return checkout.Store.Lookup(commit.TreeHash, checkout.Scope)
}

// deniedInHistory is for a name that is a readable folder on disk, and a denied file in a commit.
func deniedInHistory(checkout *vcs.Checkout) error {
	name, _ := checkout.Visible(checkout.Scope)
	return fault.New(fault.Denied, "%s is denied", text.QuotePath(name))
}

func noteGaps(footer *registry.Footer, gaps history.Gaps) {
	if gaps.Shallow {
		footer.Note("this shallow clone's history ends early; %s", history.Deepen)
	}
	if gaps.Unread {
		footer.Note("a rename may have been missed: some files are too large or not in this clone")
	}
}
