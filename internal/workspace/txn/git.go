package txn

import (
	"errors"

	"paddock/internal/journal"
	"paddock/internal/workspace"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/internal/rawfs"
)

// UpdateGit makes an update of a repository part of the change. It cannot be staged into another change.
func (tx *Tx) UpdateGit(update gitstate.Update) error {
	if err := CheckOnDisk(tx.staged.With(tx.base)); err != nil {
		return err
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.git, tx.heading.Git = append(tx.git, update), append(tx.heading.Git, update.GitChange)
	return nil
}

// UpdateGitUnrecorded is for the work of Exclusively where the journal cannot hold the change. It
// cannot be undone, and a kill may leave git's locks behind.
func UpdateGitUnrecorded(ws *workspace.Workspace, update gitstate.Update) error {
	if err := CheckOnDisk(ws); err != nil {
		return err
	}
	in := gitstate.Installation{ID: journal.NewID(), Updates: []gitstate.Update{update}, Step: rawfs.Of(ws).Writer.Step}
	err := in.Prepare()
	if err == nil {
		err = in.Finish()
	}
	if err != nil {
		return errors.Join(err, in.Cancel())
	}
	return nil
}
