package gitwrite

import (
	"cmp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/sequencer"
	"paddock/internal/vcs/update"
)

// The subcommands here merge, and can stop at a conflict.

// takeStopped plans --continue and its like, and reports whether one was given.
func (l *line) takeStopped() (bool, error) {
	l.Reach, l.Resumes, l.Records = update.Tree, l.Has("continue", "skip"), !l.Has("abort", "quit", "skip")
	stopped := l.Has("continue", "skip", "abort", "quit")
	if stopped && len(l.operands) > 0 {
		return true, &command.Failure{Status: 129, Message: "fatal: --continue, --skip, --abort and --quit take no arguments"}
	}
	if l.Has("abort", "quit") {
		l.Hooks = nil
	}
	return stopped, nil
}

func merge(l *line) error {
	l.Hooks = l.hooks([]string{"pre-merge-commit", "commit-msg", "prepare-commit-msg", "post-merge"})
	if stopped, err := l.takeStopped(); stopped {
		return err
	}
	if len(l.operands) > 1 {
		return command.Unsupported("a merge of several commits", "merge one at a time")
	}
	theirs, err := l.takeRevision(append(l.operands, "@{u}")[0])
	if fault.Is(err, fault.NotFound) && len(l.operands) > 0 {
		return &command.Failure{Status: 1, Message: l.operands[0] + " - not something we can merge"}
	} else if err != nil {
		return err
	}
	head, err := l.Store.Head()
	if err != nil {
		return err
	}
	span := sequencer.Span{To: theirs}
	if !head.ID.IsZero() {
		fork, err := l.History.Fork(l.Ctx, head.ID, theirs)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return err
		}
		for _, base := range fork.Bases {
			l.Merges = append(l.Merges, sequencer.Span{From: base, To: theirs})
		}
	}
	if len(l.Merges) == 0 {
		l.Merges = []sequencer.Span{span}
	}
	return l.takeMessageFile()
}

func rebase(l *line) error {
	l.Hooks = []string{"pre-rebase", "post-checkout", "post-commit", "post-rewrite"}
	if stopped, err := l.takeStopped(); stopped {
		return err
	}
	if l.Has("interactive") && !l.Has("autosquash") && !l.Store.Config().Bool("rebase.autosquash", false) {
		return command.Unsupported("git rebase -i without --autosquash", "there is no editor: use commit --fixup and rebase --autosquash, or reset and cherry-pick")
	} else if len(l.operands) == 0 || len(l.operands) > 2 {
		return command.Unsupported("this form of git rebase", "use git rebase [--onto NEW] UPSTREAM [BRANCH]")
	}
	// Before git 2.44 only an interactive rebase squashes, and before 2.26 the default applies patches.
	l.verb = append(l.verb, "--merge")
	if l.Has("autosquash") {
		l.verb = append(l.verb, "--interactive")
	}
	onto, err := l.resolveFlags("onto")
	upstream, unresolved := l.takeRevision(l.operands[0])
	tip, _, noTip := l.resolve("HEAD")
	if len(l.operands) == 2 {
		tip, noTip = l.takeRevision(l.operands[1])
	}
	if err := cmp.Or(err, unresolved, noTip); err != nil {
		return err
	}
	if len(onto) == 0 {
		onto = []plumbing.Hash{upstream}
	}
	l.Targets = append(onto, tip)
	return l.replayAll(history.Between(upstream, tip), false)
}

// replay is cherry-pick and revert.
func replay(l *line) error {
	l.Hooks = []string{"prepare-commit-msg", "post-commit"}
	if stopped, err := l.takeStopped(); stopped {
		return err
	}
	var all history.Range
	for _, operand := range l.operands {
		if !strings.Contains(operand, "..") {
			id, err := l.takeRevision(operand)
			if err != nil {
				return err
			}
			all.Include = append(all.Include, id)
			continue
		}
		one, err := l.History.ResolveRange(l.Ctx, operand)
		if err := cmp.Or(err, l.takeNames([]string{operand})); err != nil {
			return err
		}
		all.Include, all.Exclude = append(all.Include, one.Include...), append(all.Exclude, one.Exclude...)
	}
	if len(all.Exclude) > 0 || strings.Contains(strings.Join(l.operands, " "), "..") { // one range makes git walk from all
		return l.replayAll(all, true)
	}
	for _, id := range all.Include {
		if err := l.replayOne(id); err != nil {
			return err
		}
	}
	return nil
}

func (l *line) replayOne(id plumbing.Hash) error {
	spans, err := sequencer.Replay(l.Store, id, l.verb[0] == "revert")
	l.Merges = append(l.Merges, spans...)
	return err
}

func (l *line) replayAll(commits history.Range, withMerges bool) error {
	const most = 1000
	count := 0
	_, err := l.History.Log(l.Ctx, history.LogQuery{Range: commits}, func(found history.Logged) (bool, error) {
		count++
		if count > most {
			return false, fault.New(fault.TooLarge, "%s would replay over %d commits", l.Name, most).WithHint("check the revisions with git log")
		}
		if commit, err := l.Store.Node(found.ID); err != nil || len(commit.Parents) > 1 && !withMerges {
			return true, err
		}
		return true, l.replayOne(found.ID)
	})
	return err
}
