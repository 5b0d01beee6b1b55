package update

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/text"
	"paddock/internal/vcs/hardened"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/txn"
	"paddock/internal/workspace/undo"
)

// Undo stages the reverse of a change, or with no id of the last one in force: its files, refs and index.
func (r *Runner) Undo(ctx context.Context, tx *txn.Tx, id string) (*journal.Change, error) {
	return undo.ChangeWithGit(ctx, tx, id, func(made journal.GitChange) (back gitstate.Update, err error) {
		u := undoing{&update{ctx: ctx, ws: tx.View().OnDisk(), runner: r, out: &Outcome{}}}
		err = u.open(func() error { return u.locateMade(made) }, func() error {
			if err := u.beginDraft(u.git); err != nil {
				return err
			}
			defer u.draft.Close()
			back, err = u.reverse(made)
			return err
		})
		return back, err
	})
}

// undoing holds the steps of an undo in one checkout.
type undoing struct{ *update }

func (u undoing) locateMade(made journal.GitChange) (err error) {
	u.Checkout, err = u.runner.Engine.Open(u.ws, text.QuotePath(made.Top))
	if err == nil && (u.Store.Repo().GitDir != made.GitDir || u.Store.Repo().CommonDir != made.CommonDir) {
		return fault.New(fault.Stale, "%s is no longer the same checkout", text.QuotePath(made.Top)).WithHint("the user can go back with git")
	}
	return err
}

func errMovedSince(what string) error {
	return fault.New(fault.Stale, "%s has changed since", what).WithHint("undo the later changes first; if they are the user's, go back with git instead")
}

func (u undoing) reverse(made journal.GitChange) (back gitstate.Update, err error) {
	values, err := u.reverseFiles(made.Files)
	if err != nil {
		return back, err
	}
	indexName := ""
	var entries []journal.Value
	for _, v := range made.Index {
		entries, indexName = append(entries, journal.Value{Name: v.Name, Before: v.After, After: v.Before}), hardened.DraftIndex
	}
	if len(entries) > 0 {
		if err := u.setEntries(entries); err != nil {
			return back, err
		}
	}
	back, err = u.drafted(indexName)
	if err != nil {
		return back, err
	}
	// They differ if an entry was not as the change left it, or if a later one was in the way of another.
	if !slices.Equal(back.Index, entries) {
		return back, errMovedSince("the index")
	}
	back.Files, back.Logs = values, u.logs(values)
	return back, nil
}

func (u undoing) reverseFiles(made []journal.Value) (values []journal.Value, err error) {
	for _, v := range made {
		now := u.draft.Before.Held(v.Name)
		switch id, isHash := store.ParseID(strings.TrimSpace(v.Before.Text)); {
		case now != v.After && gitstate.Incidental(v.Name):
			continue
		case now != v.After:
			return nil, errMovedSince(text.QuotePath(strings.TrimPrefix(v.Name, heads)))
		case isHash && gitstate.IsRef(v.Name) && v.Changes():
			if _, err := u.Store.Size(id); err != nil {
				return nil, fault.From(err).About("Git has pruned what " + text.QuotePath(v.Name) + " was")
			}
		}
		values = append(values, journal.Value{Name: v.Name, Before: v.After, After: v.Before})
	}
	return values, nil
}

func (u undoing) setEntries(values []journal.Value) error {
	for _, v := range values {
		for _, entry := range hardened.Entries(v.Name, v.After) {
			if entry.Mode == filemode.Submodule || entry.IntentToAdd || entry.SkipWorktree {
				continue
			}
			if _, err := u.Store.Size(entry.ID); err != nil { // the store's error has the hash, which may be a denied file's
				return fault.New(fault.Unavailable, "Git has pruned the version of %s that was staged", u.quoted(v.Name))
			}
		}
	}
	if err := u.draft.SetValues(values); err != nil {
		return err
	}
	return u.draft.Backdate(hardened.DraftIndex)
}

// logs adds to the reflogs, and never cuts them, so the commits that an undo leaves can still be found.
func (u undoing) logs(values []journal.Value) map[string]string {
	before, after, refs := u.draft.Before, maps.Clone(u.draft.Before), []string{"HEAD"}
	for _, v := range values {
		delete(after, v.Name)
		if v.After.Exists {
			after[v.Name] = v.After.Text
		}
		if strings.HasPrefix(v.Name, heads) {
			refs = append(refs, v.Name)
		}
	}
	logs := map[string]string{}
	for _, ref := range refs {
		if from, to := before.Commit(ref), after.Commit(ref); to != "" && from != to {
			logs[ref] = u.git.LogLine(from, to, "undo: by fs_history")
		}
	}
	return logs
}
