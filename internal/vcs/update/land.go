package update

import (
	"cmp"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/vcs/hardened"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/txn"
)

// beginDraft makes git work on a draft from here on, with the reflogs of some refs. Close that after.
func (u *update) beginDraft(git *hardened.Git, refs ...string) error {
	draft, err := git.Draft(refs...)
	if err != nil {
		return err
	}
	if head := draft.Before.Commit("HEAD"); !draft.IndexTime.Equal(u.Index.Written) || head != u.Head.ID.String() && (head != "" || !u.Head.ID.IsZero()) {
		draft.Close()
		return fault.New(fault.Stale, "another git process changed the repository meanwhile").WithHint("call again")
	}
	u.draft, u.git = draft, draft.Git
	return nil
}

// drafted gives the update that makes the draft real, with an index in the scratch folder unless its name is empty.
func (u *update) drafted(indexName string) (gitstate.Update, error) {
	update, err := u.draft.Update(indexName)
	update.Top = cmp.Or(u.name(u.Prefix), ".")
	if err != nil || update.NewIndex == nil {
		return update, err
	}
	after, err := u.draft.ReadIndex(indexName)
	if err == nil {
		update.Index, err = hardened.CompareIndexes(u.ctx, u.Store, u.Index, after)
	}
	return update, err
}

// landAfter installs the draft, with no file, unless the work on it has failed. A full journal does not stop that.
func (u *update) landAfter(failure error) error {
	if failure != nil {
		return failure
	}
	update, err := u.drafted(hardened.DraftIndex)
	if err != nil {
		return err
	}
	err = u.land(txn.Begin(u.ctx, u.ws), update, false)
	if !fault.Is(err, fault.TooLarge) {
		return err
	}
	u.note("this cannot be undone: %s", fault.From(err).Message)
	return txn.UpdateGitUnrecorded(u.ws, update)
}

// land commits the files and the update as one change. It needs the write lock. stale says that the new
// index does not have the stat data of the real files.
func (u *update) land(tx *txn.Tx, update gitstate.Update, stale bool) error {
	return u.landBy(tx.CommitLocked, tx, update, stale)
}

func (u *update) landBy(commit func() (*txn.Receipt, error), tx *txn.Tx, update gitstate.Update, stale bool) error {
	writes := slices.ContainsFunc(tx.Preview().Files, func(file txn.FileChange) bool { return file.Action != txn.Unchanged })
	if !writes && !gitstate.HasEffect(update.GitChange) {
		// What is left is a line of a reflog or ORIG_HEAD, for which an undo should not have to stop.
		update.IndexWas, update.NewIndex = text.Hash{}, nil
		return txn.UpdateGitUnrecorded(u.ws, update)
	}
	if err := tx.UpdateGit(update); err != nil {
		return err
	}
	receipt, err := commit()
	if err != nil {
		return err
	}
	u.out.Change = receipt.ID
	if stale && update.NewIndex != nil {
		_ = u.git.OnRealIndex().Refresh() // or else the next status hashes those files
	}
	return nil
}
