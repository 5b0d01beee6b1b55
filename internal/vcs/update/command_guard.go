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
	"paddock/internal/text"
	"paddock/internal/vcs/hardened"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace/gitdir"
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
		if err := g.checkStopped(); err != nil {
			return err
		}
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
		changes, err := g.changesOf(span)
		if err != nil {
			return err
		}
		for _, file := range changes {
			if closed := g.closed(file.New.Path); closed != nil {
				if ours, _ := g.Store.Lookup(g.Pending.Tree, file.New.Path); ours.ID != file.New.ID {
					return closed
				}
			}
		}
		g.merged = append(g.merged, changes...)
	}
	return nil
}

// IsBuiltInStrategy reports whether a merge strategy is no program of its own.
func IsBuiltInStrategy(name string) bool {
	return slices.Contains([]string{"ort", "recursive", "ours"}, name)
}

// IsPlainStrategyOption reports whether an option of a merge leaves each file under its own path, as subtree does not.
func IsPlainStrategyOption(option string) bool {
	name, _, _ := strings.Cut(option, "=")
	return slices.Contains(strings.Fields(`ours theirs patience histogram diff-algorithm no-renames find-renames rename-threshold
		ignore-space-change ignore-all-space ignore-space-at-eol ignore-cr-at-eol renormalize no-renormalize`), name)
}

// checkStopped reads what a stopped rebase, cherry-pick or revert has yet to do. The user's git wrote that,
// or whoever made the repository, and it can name programs.
func (g guarding) checkStopped() error {
	repo := g.Store.Repo()
	state, err := gitstate.Read(repo.GitDir, repo.CommonDir)
	if err != nil {
		return err
	}
	options := gitdir.ParseConfig([]byte(state["sequencer/opts"]))
	strategies := append(options.Values("options.strategy"), strings.Fields(state["rebase-merge/strategy"])...)
	strategyOptions := options.Values("options.strategy-option")
	for option := range strings.FieldsSeq(state["rebase-merge/strategy_opts"]) {
		strategyOptions = append(strategyOptions, strings.TrimLeft(strings.Trim(option, `"'`), "-"))
	}
	if state.Held("rebase-merge/gpg_sign_opt").Exists || len(options.Values("options.gpg-sign")) > 0 ||
		len(strings.Fields(state["rebase-merge/strategy"])) > 1 ||
		slices.ContainsFunc(strategies, func(name string) bool { return !IsBuiltInStrategy(name) }) ||
		slices.ContainsFunc(strategyOptions, func(option string) bool { return !IsPlainStrategyOption(option) }) {
		return fault.New(fault.Unsupported, "the stopped operation signs its commits, or has a merge strategy of its own").WithHint("--abort works; or ask the user to continue it")
	}
	for line := range strings.Lines(state["rebase-merge/git-rebase-todo"] + "\n" + state["sequencer/todo"]) {
		if err := g.checkTodo(strings.Fields(line)); err != nil {
			return err
		}
	}
	return nil
}

// checkTodo takes the words of one line, as parse_insn_line in git's sequencer.c does.
func (g guarding) checkTodo(words []string) error {
	if len(words) == 0 || strings.HasPrefix(words[0], "#") || words[0] == g.Store.Config().String("core.commentchar") && !isLetter(words[0][0]) ||
		slices.Contains(strings.Fields("drop d break b noop update-ref u"), words[0]) {
		return nil
	}
	if len(words) < 2 || !slices.Contains(strings.Fields("pick p revert reword r edit e squash s fixup f"), words[0]) {
		return fault.New(fault.Unsupported, "the stopped operation has a step %q, which Paddock does not take", text.Clip(words[0], 20)).
			WithHint("--abort works; or ask the user to continue it")
	}
	revision := words[1]
	if strings.HasPrefix(revision, "-") && len(words) > 2 { // fixup -C
		revision = words[2]
	}
	id, err := g.History.Resolve(g.ctx, revision)
	if err != nil {
		return err
	}
	spans, err := Replay(g.Store, id, words[0] == "revert")
	g.Merges = append(g.Merges, spans...)
	return err
}

func isLetter(char byte) bool { return 'a' <= char && char <= 'z' }

// Replay gives what picking or reverting a commit may merge in, whichever parent is the mainline.
func Replay(objects *store.Store, id plumbing.Hash, reverts bool) (spans []Span, err error) {
	commit, err := objects.Node(id)
	if err != nil {
		return nil, err
	}
	parents := commit.Parents
	if len(parents) == 0 {
		parents = []plumbing.Hash{plumbing.ZeroHash}
	}
	for _, parent := range parents {
		if reverts {
			spans = append(spans, Span{id, parent})
		} else {
			spans = append(spans, Span{parent, id})
		}
	}
	return spans, nil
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
		if err := g.checkNotCheckedOut(ref); err != nil && v.After.Exists {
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
	changes, err := g.changesOf(Span{before.ID, after.ID})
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
