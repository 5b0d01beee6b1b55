// Package sequencer says what a merge, cherry-pick, revert or rebase may merge in, and whether one that
// has stopped can go on without starting a program.
package sequencer

import (
	"context"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/gitstate"
)

// Span is the changes from one commit to another. A zero hash has no files.
type Span struct{ From, To plumbing.Hash }

// Changes gives the files in which its two ends differ.
func (s Span) Changes(ctx context.Context, objects *store.Store) ([]change.Change, error) {
	from, err := TreeOf(objects, s.From)
	if err != nil {
		return nil, err
	}
	to, err := TreeOf(objects, s.To)
	if err != nil {
		return nil, err
	}
	return change.Trees(ctx, objects, from, to, "")
}

// TreeOf gives the tree of one end of a span.
func TreeOf(objects *store.Store, commit plumbing.Hash) (plumbing.Hash, error) {
	if commit.IsZero() {
		return store.EmptyTree, nil
	}
	read, err := objects.Commit(commit)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	return read.TreeHash, nil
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

// Remaining gives what a stopped rebase, cherry-pick or revert has yet to do. The user's git wrote that,
// or whoever made the repository, and it can name programs.
func Remaining(ctx context.Context, c *vcs.Checkout) (spans []Span, err error) {
	repo := c.Store.Repo()
	state, err := gitstate.Read(repo.GitDir, repo.CommonDir)
	if err != nil {
		return nil, err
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
		return nil, fault.New(fault.Unsupported, "the stopped operation signs its commits, or has a merge strategy of its own").WithHint("--abort works; or ask the user to continue it")
	}
	for line := range strings.Lines(state["rebase-merge/git-rebase-todo"] + "\n" + state["sequencer/todo"]) {
		step, err := readStep(ctx, c, strings.Fields(line))
		if err != nil {
			return nil, err
		}
		spans = append(spans, step...)
	}
	return spans, nil
}

// readStep takes the words of one line, as parse_insn_line in git's sequencer.c does.
func readStep(ctx context.Context, c *vcs.Checkout, words []string) ([]Span, error) {
	if len(words) == 0 || strings.HasPrefix(words[0], "#") || words[0] == c.Store.Config().String("core.commentchar") && !isLetter(words[0][0]) ||
		slices.Contains(strings.Fields("drop d break b noop update-ref u"), words[0]) {
		return nil, nil
	}
	if len(words) < 2 || !slices.Contains(strings.Fields("pick p revert reword r edit e squash s fixup f"), words[0]) {
		return nil, fault.New(fault.Unsupported, "the stopped operation has a step %q, which Paddock does not take", text.Clip(words[0], 20)).
			WithHint("--abort works; or ask the user to continue it")
	}
	revision := words[1]
	if strings.HasPrefix(revision, "-") && len(words) > 2 { // fixup -C
		revision = words[2]
	}
	id, err := c.History.Resolve(ctx, revision)
	if err != nil {
		return nil, err
	}
	return Replay(c.Store, id, words[0] == "revert")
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
