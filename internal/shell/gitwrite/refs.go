package gitwrite

import (
	"cmp"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs/update"
)

// The subcommands here move HEAD, branches and tags.

func switchBranch(l *line) error {
	l.Reach, l.Hooks = update.Tree, []string{"post-checkout"}
	if len(l.operands) > 1 {
		return fault.New(fault.InvalidArgument, "only one reference expected")
	}
	for _, operand := range l.operands {
		if l.takeRemoteBranch(operand) {
			return nil
		}
		if err := l.takeTarget(operand); err != nil {
			return err
		}
		// git switch reads no path, and git checkout none after this.
		if l.verb[0] == "checkout" {
			l.revisions = append(l.revisions, "--")
		}
	}
	return nil
}

// takeRemoteBranch takes a name that only remotes have, of which git makes a branch that tracks it.
func (l *line) takeRemoteBranch(name string) bool {
	if ref, err := l.History.FindRef(name); err != nil || !ref.ID.IsZero() || strings.HasPrefix(name, "-") || isHex(name) {
		return false
	}
	for _, remote := range l.History.Remotes() {
		if id, err := l.History.Resolve(l.Ctx, "refs/remotes/"+remote.Name+"/"+name); err == nil && !strings.ContainsAny(name, "~^:@") {
			l.Targets, l.revisions = append(l.Targets, id), []string{name}
		}
	}
	return len(l.Targets) > 0
}

func isHex(name string) bool {
	return len(name) >= 4 && strings.Trim(strings.ToLower(name), "0123456789abcdef") == ""
}

func checkout(l *line) error {
	revisions, paths := l.splitOperands()
	switch creates := l.Has("b", "B", "orphan", "detach", "track"); {
	case len(paths) == 0:
		l.operands = revisions
		return switchBranch(l)
	case len(l.operands) == 1 && (creates || l.takeRemoteBranch(paths[0])):
		l.Targets, l.revisions = nil, nil
		return switchBranch(l)
	}
	l.Reach = update.Paths
	return l.takeRevisionAndPaths(revisions, paths)
}

func (l *line) takeRevisionAndPaths(revisions, paths []string) error {
	if len(revisions) > 1 {
		return fault.New(fault.InvalidArgument, "only one reference expected, %d given", len(revisions))
	}
	for _, revision := range revisions {
		if err := l.takeTarget(revision); err != nil {
			return err
		}
	}
	return l.takePathspecs(paths)
}

func reset(l *line) error {
	revisions, paths := l.splitOperands()
	if len(revisions) == 0 && len(paths) > 0 && !slices.Contains(l.operands, "--") && !strings.ContainsAny(paths[0], "*?[:") {
		if _, err := l.Stat(paths[0], false); err != nil && !command.IsRefusal(err) {
			return fault.New(fault.NotFound, "ambiguous argument '%s': unknown revision or path not in the working tree", text.Clip(paths[0], 200)).
				WithHint("use '--' to separate paths from revisions")
		}
	}
	switch l.Last("soft", "mixed", "hard", "keep", "merge").Name {
	case "soft":
	case "mixed", "":
		l.Reach = update.Index
	default:
		l.Reach = update.Tree
	}
	err := l.takeRevisionAndPaths(revisions, paths)
	if len(paths) == 0 {
		l.revisions = append(l.revisions, "--")
	}
	return err
}

func branch(l *line) error {
	if l.Has("set-upstream-to") {
		if _, err := l.resolveFlags("set-upstream-to"); err != nil {
			return err
		}
	}
	if l.Has("move", "M") && len(l.operands) > 0 {
		l.Logs = []string{"refs/heads/" + l.operands[0]}
	}
	return l.takeNameAndStart(l.Has("delete", "D", "move", "M", "set-upstream-to", "unset-upstream"))
}

func tag(l *line) error { return cmp.Or(l.takeMessageFile(), l.takeNameAndStart(l.Has("delete"))) }

// takeNameAndStart reads NAME [COMMIT], or only names.
func (l *line) takeNameAndStart(onlyNames bool) error {
	if onlyNames || len(l.operands) < 2 {
		return l.takeNames(l.operands)
	}
	err := l.takeNames(l.operands[:1])
	for _, revision := range l.operands[1:] {
		_, unresolved := l.takeRevision(revision)
		err = cmp.Or(err, unresolved)
	}
	return err
}
