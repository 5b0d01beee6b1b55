// Package update changes a repository, for vcs_update's actions and for git's command line in the shell.
//
// An action is planned in process and checked against policy, which gives a step, and that runs git's
// plumbing. A command line is rehearsed by git's porcelain, and its result is checked: see Command.
// Either way the hardened git works on a draft of the refs and the index, under the workspace's write
// lock. One transaction then installs files, refs and index, so the journal can undo them together.
package update

import (
	"cmp"
	"context"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/vcs"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/hardened"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/txn"
)

// Runner carries out requests. It is safe for concurrent use.
type Runner struct {
	Engine   *vcs.Engine
	Launcher *proc.Launcher
	Finder   *proc.Finder
	Runs     *confine.Runs
}

// Outcome is what an action did, or would do.
type Outcome struct {
	// Intent says what is about to be done, and Summary what was.
	Intent, Summary string
	Files           []File
	// Branch, Commit and Worktree are what was made or moved to.
	Branch, Commit, Worktree string
	// Change is the journal's name for the files that were written or discarded.
	Change string
	// Skipped are the files that were passed over, with the reason for Status.
	Skipped []File
	Notes   []string
}

// File is a path in the workspace, with git's letter for what happens to it.
type File struct{ Status, Path string }

// step is a checked plan.
type step struct {
	// discard, if set, stages what must go through the journal before finish.
	discard func(tx *txn.Tx) error
	// finish runs under the write lock, on the repository as it is by then.
	finish func(u *update) error
}

// update is one look at a repository, for one request.
type update struct {
	*vcs.Checkout
	*vcs.Pending
	req Request
	ctx context.Context
	ws  *workspace.Workspace
	git *hardened.Git
	// draft is set once git works on a copy of the refs and the index.
	draft *hardened.Draft
	// scopes are the request's paths, from the top of the repository.
	scopes []string
	runner *Runner
	out    *Outcome
}

// Preview checks a request and says what it would do.
func (r *Runner) Preview(ctx context.Context, ws *workspace.Workspace, request Request) (Outcome, error) {
	var out Outcome
	err := r.look(ctx, ws, request, &out, func(u *update) error {
		_, err := u.plan(nil)
		return err
	})
	return out, err
}

// Do carries a request out. If agreed is set, it fails unless that preview still holds.
func (r *Runner) Do(ctx context.Context, ws *workspace.Workspace, request Request, agreed *Outcome) (out Outcome, err error) {
	if request.Action != "worktree_add" {
		return r.do(ctx, ws, request, agreed)
	}
	err = r.Runs.WhileIdle(func() (err error) { // a new checkout brings protected files
		out, err = r.do(ctx, ws, request, agreed)
		return err
	})
	return out, err
}

func (r *Runner) do(ctx context.Context, ws *workspace.Workspace, request Request, agreed *Outcome) (Outcome, error) {
	var out Outcome
	var planned step
	// A transaction takes the lock itself, and has its own preconditions.
	journalled := request.Action == "worktree_remove" || request.Action == "restore" && !request.Staged
	if journalled {
		err := r.look(ctx, ws, request, &out, func(u *update) (err error) {
			planned, err = u.plan(agreed)
			if err != nil || planned.discard == nil {
				return err
			}
			return u.commitDiscards(planned)
		})
		if err != nil || planned.finish == nil {
			return out, err
		}
	}
	err := txn.Exclusively(ctx, ws, func() error {
		return r.look(ctx, ws, request, &out, func(u *update) (err error) {
			if !journalled {
				planned, err = u.plan(agreed)
			}
			if err != nil || planned.finish == nil {
				return err
			}
			// git goes by path, so a plan for a folder that has been replaced since would hit the new one.
			if err := cmp.Or(ctx.Err(), ws.CheckInPlace()); err != nil {
				return err
			}
			if journalled || request.Action == "worktree_add" {
				return planned.finish(u)
			}
			if err := u.beginDraft(u.git); err != nil {
				return err
			}
			defer u.draft.Close()
			return planned.finish(u)
		})
	})
	if err != nil && out.Change != "" {
		err = fault.From(err).About("change " + out.Change + " was made, but")
	}
	return out, err
}

func (r *Runner) look(ctx context.Context, ws *workspace.Workspace, request Request, out *Outcome, use func(*update) error) error {
	if err := request.validate(); err != nil {
		return err
	}
	u := &update{req: request, ctx: ctx, ws: ws, runner: r, out: out}
	return u.open(u.locate, func() error { return use(u) })
}

// open looks at the checkout that locate finds, and calls use while git can run there.
func (u *update) open(locate, use func() error) (err error) {
	if err := txn.CheckOnDisk(u.ws); err != nil {
		return err
	}
	if _, err := u.runner.Program(); err != nil {
		return err
	}
	if err := locate(); err != nil {
		return err
	}
	if err := u.Store.Repo().CheckContained(); err != nil {
		return err
	}
	u.Pending, err = u.Uncommitted(u.ctx)
	if err != nil {
		return err
	}
	u.git, err = hardened.New(u.ctx, u.runner.Launcher, u.runner.Finder, u.Store.Repo())
	if err != nil {
		return err
	}
	defer u.git.Close()
	return use()
}

// Program finds git.
func (r *Runner) Program() (string, error) { return hardened.Find(r.Finder) }

func (u *update) plan(agreed *Outcome) (step, error) {
	if u.Store.Repo().Private().Exists("index.lock") {
		return step{}, gitstate.ErrLocked("index.lock")
	}
	planned, err := actions[u.req.Action].plan(u)
	if err == nil && agreed != nil && (agreed.Intent != u.out.Intent || !slices.Equal(agreed.Files, u.out.Files)) {
		err = fault.New(fault.Stale, "the repository changed while the user was being asked").WithHint("call again")
	}
	return planned, err
}

func (u *update) commitDiscards(planned step) error {
	tx := txn.Begin(u.ctx, u.ws)
	if err := planned.discard(tx); err != nil {
		return err
	}
	receipt, err := tx.Commit()
	if err == nil {
		u.out.Change = receipt.ID
	}
	return err
}

// report lists changes in the outcome.
func (u *update) report(changes []change.Change) {
	for _, file := range changes {
		u.out.Files = append(u.out.Files, File{string(file.Status()), u.name(file.New.Path)})
	}
}

func (u *update) name(path string) string {
	name, _ := u.Visible(path)
	return name
}
