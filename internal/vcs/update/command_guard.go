package update

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/policy"
	"paddock/internal/vcs/hardened"
	"paddock/internal/vcs/sequencer"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace/gitstate"
)

// guarding holds the checks of a command that do not look at its files.
type guarding struct{ *commanding }

const askUser = "ask the user to do this with git"

func (g guarding) checkStart() error {
	switch private := g.Store.Repo().Private(); {
	case g.Reach == Tree && g.Store.Config().Bool("core.sparsecheckout", false):
		return fault.New(fault.Unsupported, "git %s is not supported in a sparse checkout", g.Args[0]).WithHint("vcs_update can switch and stash there")
	case (g.Reach == Tree || g.Records) && private.Exists("rebase-apply"):
		return fault.New(fault.Unsupported, "git am, or a rebase that applies patches, is in progress").WithHint("ask the user to finish it")
	case g.Reach > Refs && private.Exists("index.lock"):
		return gitstate.ErrLocked("index.lock")
	}
	if g.Resumes {
		remaining, err := sequencer.Remaining(g.ctx, g.Checkout)
		if err != nil {
			return err
		}
		g.Merges = remaining
	}
	if g.Records {
		parents, err := committing{g.update}.mergeParents()
		if err != nil { // no merge is in progress
			parents = []plumbing.Hash{g.Head.ID}
		}
		if err := (committing{g.update}).checkCommittable(parents[1:]); err != nil {
			return err
		}
	}
	return g.checkMerges()
}

// checkMerges refuses to merge changes to what is closed: a merge follows renames, and could carry them to an open name.
func (g guarding) checkMerges() error {
	for _, span := range g.Merges {
		changes, err := span.Changes(g.ctx, g.Store)
		if err != nil {
			return err
		}
		for _, file := range changes {
			if closed := g.closed(file.New.Path); closed != nil {
				if ours, _ := g.Store.Lookup(g.Tree, file.New.Path); ours.ID != file.New.ID {
					return closed
				}
			}
		}
		g.merged = append(g.merged, changes...)
	}
	return nil
}

// checkOtherWorktrees declines, as git would, to take or move a branch that another one is on. A draft knows of none.
func (g guarding) checkOtherWorktrees(values []journal.Value) *hardened.Printed {
	own := []string{g.draft.Before.Branch(), strings.TrimSpace(g.draft.Before["rebase-merge/head-name"])}
	for _, v := range values {
		ref := v.Name
		if ref == "HEAD" {
			ref = gitstate.State{"HEAD": v.After.Text}.Branch()
		}
		if !v.Changes() || !strings.HasPrefix(ref, heads) || slices.Contains(own, ref) {
			continue
		}
		if err := (branching{g.update}).checkNotCheckedOut(ref); err != nil && v.After.Exists {
			return &hardened.Printed{Stderr: "fatal: " + fault.From(err).Message + "\n", Status: 128}
		} else if err != nil {
			return &hardened.Printed{Stderr: "error: " + fault.From(err).Message + "\n", Status: 1}
		}
	}
	return nil
}

// checkDefaultBranch keeps the default branch's .paddockignore files, whose rules hold on every other
// branch, from being lifted by moving, deleting or outranking it.
func (g guarding) checkDefaultBranch(values []journal.Value) error {
	before, err := g.History.DefaultBase("")
	if err != nil || before.ID.IsZero() {
		return err
	}
	after, err := g.History.DefaultBaseAmong("", func(name string) (store.Ref, error) {
		if at := slices.IndexFunc(values, func(v journal.Value) bool { return v.Name == name && v.Changes() }); at >= 0 {
			return store.Ref{Name: name, ID: plumbing.NewHash(strings.TrimSpace(values[at].After.Text))}, nil
		}
		return g.Store.Ref(name)
	})
	if err != nil || after.ID == before.ID {
		return err
	}
	changes, err := sequencer.Span{From: before.ID, To: after.ID}.Changes(g.ctx, g.Store)
	for _, file := range changes {
		if !file.Old.Exists() || policy.Fold(path.Base(file.Old.Path)) != policy.IgnoreFile {
			continue
		}
		// The user's own edit of the rules may be committed.
		committed := g.Args[0] == "commit" && before.Name == g.Head.Target && file.New.Exists()
		if !committed {
			return fault.New(fault.Denied, "this would change the rules in the default branch's %s", policy.IgnoreFile).WithHint(askUser)
		}
	}
	return cmp.Or(err, g.ctx.Err())
}
