package gitwrite

import (
	"cmp"
	"slices"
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
		return true, &command.Failure{Status: usageStatus, Message: "fatal: --continue, --skip, --abort and --quit take no arguments"}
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
	if l.Store.Config().Bool("merge.verifysignatures", false) {
		return command.Unsupported("a merge under merge.verifySignatures", "Paddock checks no signature: ask the user to merge")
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
	l.verb = append(l.verb, l.mergeOptions(head.Target)...)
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

// mergeOptions gives those of a branch's own that say how a merge is recorded. Others could name a program.
func (l *line) mergeOptions(branch string) []string {
	options := strings.Fields(l.Store.Config().String("branch." + strings.TrimPrefix(branch, heads) + ".mergeoptions"))
	return slices.DeleteFunc(options, func(option string) bool {
		return !slices.Contains(strings.Fields("--ff --no-ff --ff-only --squash --no-squash --commit --no-commit --log --no-log --signoff"), option)
	})
}

const heads = "refs/heads/"

func rebase(l *line) error {
	l.Hooks = []string{"pre-rebase", "post-checkout", "post-commit", "post-rewrite"}
	if stopped, err := l.takeStopped(); stopped {
		return err
	}
	if l.Has("interactive") && !l.Has("autosquash") && !l.Store.Config().Bool("rebase.autosquash", false) {
		return command.Unsupported("git rebase -i without --autosquash", "there is no editor: use commit --fixup and rebase --autosquash, or reset and cherry-pick")
	}
	// Before git 2.44 only an interactive rebase squashes, and before 2.26 the default applies patches.
	l.verb = append(l.verb, "--merge")
	if l.Has("autosquash") {
		l.verb = append(l.verb, "--interactive")
	}
	onto, err := l.resolveFlags("onto")
	if err != nil {
		return err
	}
	upstream, branch, err := l.takeUpstream()
	if err != nil {
		return err
	} else if len(branch) > 1 {
		return command.Unsupported("this form of git rebase", "use git rebase [--onto NEW] [UPSTREAM [BRANCH]]")
	}
	tip, _, err := l.resolve("HEAD")
	if len(branch) == 1 {
		tip, err = l.takeRevision(branch[0])
	}
	if err != nil {
		return err
	}
	if len(onto) == 0 {
		onto = slices.Clone(upstream)
	}
	l.Targets = append(onto, tip)
	return l.replayAll(history.Range{Include: []plumbing.Hash{tip}, Exclude: upstream}, false)
}

// takeUpstream gives the commit whose history a rebase leaves alone, which --root has none of, and the
// operands after it. git reads the upstream's reflog to find the fork point (git-merge-base, "Discussion on fork-point mode").
func (l *line) takeUpstream() (upstream []plumbing.Hash, rest []string, err error) {
	if l.Has("root") {
		return nil, l.operands, nil
	}
	if len(l.operands) > 0 {
		id, err := l.takeRevision(l.operands[0])
		if ref, _ := l.History.FindRef(l.operands[0]); !ref.ID.IsZero() { // any other revision has no reflog
			l.Logs = []string{ref.Name}
		}
		return []plumbing.Hash{id}, l.operands[1:], err
	}
	head, err := l.Store.Head()
	if err != nil {
		return nil, nil, err
	}
	ref := l.Store.Upstream(strings.TrimPrefix(head.Target, heads))
	if ref == "" {
		return nil, nil, &command.Failure{Status: 1, Message: "There is no tracking information for the current branch.\nhint: use git rebase UPSTREAM"}
	}
	l.Logs = []string{ref}
	id, _, err := l.resolve(ref)
	return []plumbing.Hash{id}, nil, err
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
		switch commit, err := l.Store.Node(found.ID); {
		case err != nil:
			return false, err
		case len(commit.Parents) < 2 || withMerges:
			return true, l.replayOne(found.ID)
		case l.keepsMerges():
			return false, command.Unsupported("a rebase of merge commits under rebase.rebaseMerges", "Paddock would flatten them: ask the user to rebase")
		}
		return true, nil
	})
	return err
}

// keepsMerges reports whether the user's git would recreate the merge commits of a rebase.
func (l *line) keepsMerges() bool {
	const key = "rebase.rebasemerges"
	return l.Store.Config().Bool(key, false) || strings.HasSuffix(l.Store.Config().String(key), "rebase-cousins")
}
