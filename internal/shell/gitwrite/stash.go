package gitwrite

import (
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs/sequencer"
	"paddock/internal/vcs/update"
)

func stash(l *line) error {
	verb, rest := "push", l.operands
	if len(rest) > 0 && rest[0] != "--" {
		verb, rest = rest[0], rest[1:]
	}
	l.verb = append(l.verb, verb)
	rest = slices.DeleteFunc(slices.Clone(rest), func(operand string) bool { return operand == "--" })
	switch verb {
	case "save":
		l.verb[1] = "push"
		if len(rest) > 0 {
			l.Flags = append(l.Flags, command.Flag{Name: "message", Value: strings.Join(rest, " ")})
		}
		return pushStash(l, nil)
	case "push":
		return pushStash(l, rest)
	case "pop", "apply":
		l.Reach = update.Tree
		return l.takeStash(rest)
	case "drop", "clear":
		return l.takeStash(rest)
	}
	return command.Unsupported("git stash "+text.QuotePath(text.Clip(verb, 40)), "git stash takes push, pop, apply, drop, clear, show and list")
}

func pushStash(l *line, paths []string) error {
	l.Reach, l.Adds, l.Records = update.Tree, update.Tracked, true
	if l.Has("include-untracked") {
		l.Adds = update.Untracked
	}
	return l.takePathspecs(paths)
}

// stashNamed gives the revision for a stash's number, or for none the newest.
func stashNamed(operands []string) string {
	name := append(slices.Clone(operands), "0")[0]
	if strings.Trim(name, "0123456789") == "" {
		return "stash@{" + name + "}"
	}
	return name
}

func (l *line) takeStash(operands []string) error {
	if len(operands) > 1 {
		return &command.Failure{Status: 1, Message: "Too many revisions specified"}
	}
	id, _, err := l.resolve(stashNamed(operands))
	if fault.Is(err, fault.NotFound) && len(operands) == 0 {
		return nil // git says that there is none
	} else if err != nil {
		return fail(1, "error", err)
	}
	if len(operands) > 0 {
		l.revisions = []string{stashNamed(operands)}
	}
	commit, err := l.Store.Node(id)
	if err != nil || l.Reach == update.Refs || len(commit.Parents) < 2 {
		return err
	}
	// Its parents are the commit that it was made on, the index, and the untracked files.
	l.Merges = []sequencer.Span{{From: commit.Parents[0], To: id}, {From: commit.Parents[0], To: commit.Parents[1]}}
	for _, untracked := range commit.Parents[2:] {
		l.Merges = append(l.Merges, sequencer.Span{To: untracked})
	}
	return nil
}

// showStash is a diff, and changes nothing.
func showStash(c *command.Call, args []string) (err error) {
	var flags, operands []string
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") && arg != "-u" {
			flags = append(flags, arg)
		} else {
			operands = append(operands, arg)
		}
	}
	if len(operands) > 1 || slices.Contains(operands, "-u") {
		return command.Unsupported("this form of git stash show", "git show stash@{0}^3 has the untracked files")
	} else if len(flags) == 0 {
		flags = []string{"--stat"}
	}
	name := stashNamed(operands)
	c.Status, err = c.Spawn(slices.Concat([]string{"git", "diff"}, flags, []string{name + "^", name, "--"}))
	c.Status = min(c.Status, 1)
	return err
}
