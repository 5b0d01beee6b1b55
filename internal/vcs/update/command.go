package update

import (
	"context"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/secret/mask"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/hardened"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/sequencer"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

// Command is one of git's own commands, with what it may touch. Whoever makes one vouches that Args has
// only options that start no program and open no file, and only revisions that are commits.
//
// git rehearses it on a draft of the refs and the index, and on a stand-in for the working tree. That has
// copies of only the files that the command needs; every other entry is marked skip-worktree, which hides
// denied files too. If git turns out to touch one of those, it is copied and git starts again. What git
// leaves is checked against policy, and becomes one transaction.
type Command struct {
	// Dir is the workspace's name for the current folder.
	Dir string
	// Args are the subcommand, its options and its revisions. Pathspecs follow them after a "--".
	Args, Pathspecs []string
	// Env and Input are as in hardened.Invocation.
	Env   []string
	Input []byte

	Reach Reach
	Adds  Adds
	// Targets are commits whose files it may bring, and Merges the changes that it may merge in.
	Targets []plumbing.Hash
	Merges  []sequencer.Span
	// Records means that it may commit all that is staged, and Resumes that it goes on with a stopped operation.
	Records, Resumes bool
	// Removes and Renames are rm and mv, which need every file that they name.
	Removes, Renames bool
	// Patch is set for apply.
	Patch *Patch
	// DryRun means that nothing may come of it.
	DryRun bool
	// Logs are the refs whose reflogs it needs, and Hooks those that git would run.
	Logs, Hooks []string
}

// Reach is the most that a command changes.
type Reach uint8

// Each takes in those before it.
const (
	Refs Reach = iota
	Index
	// Paths are the files that it names.
	Paths
	// Tree is any file.
	Tree
)

// Adds is which files a command may store in Git.
type Adds uint8

// Each takes in those before it.
const (
	Tracked Adds = iota + 1
	Untracked
	Ignored
)

// Patch is how apply meets secrets. It works on masked files, since a client wrote or saw the patch.
type Patch struct {
	// Vault has the secrets of the patch's own placeholders.
	Vault *mask.Vault
	// ToIndex means that it writes blobs too, which no placeholder may reach.
	ToIndex bool
}

// Result is how a command ended. Its text is masked.
type Result struct {
	hardened.Printed
	Outcome
	// Conflicts are the files that it has left in conflict.
	Conflicts []string
}

// Run carries a command out. What git declines is no error, but has a Status.
func (r *Runner) Run(ctx context.Context, ws *workspace.Workspace, command Command) (result Result, err error) {
	work := func() error {
		u := &update{ctx: ctx, ws: ws, runner: r, out: &result.Outcome}
		return u.open(func() error { return u.locateFolder(command.Dir) }, func() error {
			return (&commanding{update: u, Command: command, result: &result}).run()
		})
	}
	if command.Patch != nil { // its transaction takes the lock, once the person has seen the diff
		err = work()
	} else {
		err = txn.Exclusively(ctx, ws, work)
	}
	result.Stdout, result.Stderr = history.PrintableLines(ws.Masker().Text(result.Stdout)), history.PrintableLines(ws.Masker().Text(result.Stderr)) // they quote commits
	return result, err
}

func (u *update) locateFolder(dir string) (err error) {
	u.Checkout, err = u.runner.Engine.Open(u.ws, dir)
	return err
}

// commanding holds the steps of a command.
type commanding struct {
	*update
	Command
	result *Result
	specs  []change.Pathspec
	// wanted are the paths that the stand-in needs, and forced those of them that may be ignored files.
	wanted, forced []string
	// merged are the files that the Merges change, and moved those in which the Targets differ from HEAD.
	merged, moved []change.Change
	permit        func(path string, kind workspace.Kind) error
	filterOf      func(path string) string
}

func (c *commanding) run() (err error) {
	c.permit, err = c.Files().Permits(c.ctx)
	if err != nil {
		return err
	}
	c.filterOf = c.Filters(plumbing.ZeroHash)
	if err := c.readPathspecs(); err != nil {
		return err
	}
	if c.Args[0] == "clean" {
		return cleaning{c}.clean()
	}
	if err := (guarding{c}).checkStart(); err != nil {
		return err
	}
	if err := c.findWanted(); err != nil {
		return err
	}
	// Each attempt has more files than the last. Few commands need a second.
	const mostAttempts = 8
	for range mostAttempts {
		if done, err := c.attempt(); done || err != nil {
			return err
		}
	}
	return fault.New(fault.Unavailable, "git %s keeps reaching for more files, and nothing was changed", c.Args[0]).WithHint(askUser)
}

func (c *commanding) attempt() (done bool, err error) {
	s, err := newStandIn(c)
	if err != nil {
		return false, err
	}
	defer s.close()
	if c.Patch != nil {
		if ready, err := (patching{s}).prepare(); !ready {
			return true, err
		}
	}
	if err := s.layOut(); err != nil {
		return false, err
	}
	c.result.Printed, err = c.git.Porcelain(c.invocation(c.Args))
	if err != nil || c.DryRun {
		return true, err
	}
	h := &harvest{standIn: s}
	if complete, err := h.collect(); !complete {
		return false, err
	}
	return true, h.land()
}

func (c *commanding) invocation(args []string) hardened.Invocation {
	if len(c.Pathspecs) > 0 {
		args = slices.Concat(args, []string{"--"}, c.Pathspecs)
	}
	return hardened.Invocation{Folder: c.Scope, Args: args, Env: c.Env, Input: c.Input}
}

// noteWhatWasNotRun tells of what the repository expects of a command that has done something.
func (c *commanding) noteWhatWasNotRun() {
	if skipped := c.Store.Repo().Hooks(c.Hooks); len(skipped) > 0 {
		c.note("these hooks were not run: %s", strings.Join(skipped, ", "))
	}
	config := c.Store.Config()
	if slices.Contains(c.Hooks, "post-commit") && config.Bool("commit.gpgsign", false) || c.Args[0] == "tag" && config.Bool("tag.gpgsign", false) {
		c.note("nothing was signed")
	}
	for _, setting := range config.Settings() {
		if len(c.merged) > 0 && strings.HasPrefix(setting.Key, "merge.") && strings.HasSuffix(setting.Key, ".driver") {
			c.note("the repository's merge drivers were not run")
			return
		}
	}
}
