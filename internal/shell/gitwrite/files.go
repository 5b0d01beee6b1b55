package gitwrite

import (
	"cmp"
	"slices"

	"paddock/internal/shell/command"
	"paddock/internal/vcs/update"
)

// The subcommands here act on paths.

func add(l *line) error {
	l.Reach, l.Adds, l.DryRun = update.Index, update.Untracked, l.Has("dry-run")
	if l.Has("update") {
		l.Adds = update.Tracked
	} else if l.Has("force") {
		l.Adds = update.Ignored
	}
	l.Removes = l.Has("chmod") // which needs the files that have not changed too
	if len(l.operands) == 0 && l.Has("all") && l.Has("force") {
		l.operands = []string{":/"}
	}
	return l.takePathspecs(l.operands)
}

var commitHooks = []string{"pre-commit", "commit-msg", "prepare-commit-msg", "post-commit"}

// hooks leaves out the first two if the command line switches them off.
func (l *line) hooks(names []string) []string {
	if l.Has("no-verify") {
		return names[2:]
	}
	return names
}

func commit(l *line) error {
	l.Records, l.Hooks = len(l.operands) == 0 || l.Has("include"), l.hooks(commitHooks)
	if l.Has("all") || len(l.operands) > 0 {
		l.Reach, l.Adds = update.Index, update.Tracked
	}
	// -v only adds a diff to what an editor is shown.
	l.Flags = slices.DeleteFunc(l.Flags, func(flag command.Flag) bool { return flag.Name == "verbose" })
	if _, err := l.resolveFlags("fixup", "squash", "reuse-message"); err != nil {
		return err
	}
	return cmp.Or(l.takeMessageFile(), l.takePathspecs(l.operands))
}

func restore(l *line) (err error) {
	l.Reach = update.Paths
	if l.Has("staged") && !l.Has("worktree") {
		l.Reach = update.Index
	}
	l.Targets, err = l.resolveFlags("source")
	return cmp.Or(err, l.takePathspecs(l.operands))
}

func move(l *line) error {
	if slices.ContainsFunc(l.operands, knownMagic.MatchString) {
		return command.Unsupported("a name that starts with :", "write ./ before it")
	}
	l.Reach, l.Renames, l.DryRun = update.Paths, true, l.Has("dry-run")
	return l.takePathspecs(l.operands)
}

func remove(l *line) error {
	l.Reach, l.Removes, l.DryRun = update.Paths, true, l.Has("dry-run")
	if l.Has("cached") {
		l.Reach = update.Index
	}
	return l.takePathspecs(l.operands)
}

func clean(l *line) error {
	if !l.Has("force", "dry-run") && l.Store.Config().Bool("clean.requireforce", true) {
		return command.Failf("fatal: clean.requireForce is true and -f not given: refusing to clean")
	}
	l.Reach, l.DryRun = update.Paths, l.Has("dry-run")
	return l.takePathspecs(l.operands)
}

func apply(l *line) error {
	l.Reach, l.Patch = update.Paths, &update.Patch{Vault: l.View.Vault(), ToIndex: l.Has("index", "cached")}
	l.DryRun = l.Has("check", "stat", "numstat", "summary") && !l.Has("apply")
	if l.Has("cached") {
		l.Reach = update.Index
	}
	// A patch brings any text into any file, which no other subcommand can.
	if err := l.Use("fs_patch"); err != nil {
		return err
	}
	if len(l.operands) == 0 {
		l.operands = []string{"-"}
	}
	l.KeepBytes = true
	for _, name := range l.operands {
		patch, err := l.ReadAll(name)
		if err != nil {
			return err
		}
		l.Command.Input = append(l.Command.Input, patch...)
	}
	return nil
}
