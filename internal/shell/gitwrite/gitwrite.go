// Package gitwrite is the part of git's command line that changes a repository. It reads flags and
// operands, lets through only those that start no program and name only commits, and says what the command
// may touch. The engine of vcs_update has the hardened git rehearse it, so the wording and the exit status are git's own.
package gitwrite

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/update"
)

// Tool is the one whose work, and whose code, these subcommands share.
const Tool = "vcs_update"

// subcommand has its flags, each under the name by which git gets it, and plans the command.
type subcommand struct {
	flags string
	plan  func(*line) error
}

const (
	mergeFlags    = " strategy|s= strategy-option|X= continue abort quit"
	sequenceFlags = " no-commit|n mainline|m= edit|e no-edit skip no-gpg-sign strategy= strategy-option|X= continue abort quit signoff|s"
)

func subcommands() map[string]subcommand {
	return map[string]subcommand{
		"add": {"all|A no-all update|u force|f intent-to-add|N dry-run|n verbose|v chmod= ignore-errors", add},
		"commit": {"message|m= file|F= all|a amend no-edit edit|e quiet|q no-verify|n allow-empty allow-empty-message author= date= reset-author " +
			"signoff|s fixup= squash= reuse-message|C= only|o include|i verbose|v cleanup= trailer= no-gpg-sign", commit},
		"restore":  {"staged|S worktree|W source|s= ours theirs quiet|q", restore},
		"switch":   {"create|c= force-create|C= detach|d orphan= force|f discard-changes track|t no-track guess no-guess quiet|q", switchBranch},
		"checkout": {"b= B= detach|d orphan= force|f track|t no-track ours theirs quiet|q --", checkout},
		"reset":    {"soft mixed hard keep merge quiet|q --", reset},
		"mv":       {"force|f dry-run|n verbose|v", move},
		"rm":       {"r force|f cached dry-run|n quiet|q ignore-unmatch", remove},
		"clean":    {"force|f d x X dry-run|n quiet|q exclude|e=", clean},
		"branch":   {"delete|d D move|m M force|f track|t no-track set-upstream-to|u= unset-upstream quiet|q", branch},
		"tag":      {"annotate|a message|m= file|F= delete|d force|f no-sign", tag},
		"stash":    {"message|m= quiet|q include-untracked|u keep-index|k no-keep-index staged|S index --", stash},
		"apply": {"reverse|R check index cached stat numstat summary apply verbose|v quiet|q p= C= directory= include= exclude= recount " +
			"unidiff-zero ignore-whitespace ignore-space-change whitespace= allow-empty", apply},
		"merge": {"message|m= file|F= ff no-ff ff-only squash commit no-commit edit|e no-edit stat no-stat|n quiet|q no-verify signoff " +
			"log no-log allow-unrelated-histories autostash no-autostash no-gpg-sign" + mergeFlags, merge},
		"rebase": {"onto= root fork-point no-fork-point update-refs no-update-refs interactive|i autosquash no-autosquash autostash no-autostash keep-base force-rebase|f no-ff quiet|q no-verify " +
			"signoff empty= keep-empty committer-date-is-author-date skip no-gpg-sign" + mergeFlags, rebase},
		"cherry-pick": {"x ff allow-empty keep-redundant-commits" + sequenceFlags, replay},
		"revert":      {sequenceFlags[1:], replay},
	}
}

// Names gives the subcommands.
func Names() []string { return slices.Sorted(maps.Keys(subcommands())) }

// Takes reports whether a subcommand with its arguments writes. branch and tag may only list.
func Takes(c *command.Call) bool {
	args := c.Args
	if args[0] != "branch" && args[0] != "tag" {
		return slices.Contains(Names(), args[0])
	}
	// As in git, a name makes one unless a flag asks for a list.
	trial := &command.Call{Script: c.Script, Args: args[1:]}
	return !slices.Contains(args, "--help") && trial.Parse(subcommands()[args[0]].flags) == nil &&
		(len(trial.Args) > 0 || trial.Has("delete", "D", "move", "M", "set-upstream-to", "unset-upstream"))
}

// line is one command line on its way to a command.
type line struct {
	*command.Call
	*vcs.Checkout
	update.Command
	// verb and revisions stand before and after the options.
	verb, revisions []string
	// operands are Call.Args.
	operands []string
}

// Run runs what Takes has accepted. settings are the values of git's own -c.
func Run(c *command.Call, settings []string) error {
	name := c.Args[0]
	if len(c.Args) > 1 && name == "stash" && c.Args[1] == "show" {
		return showStash(c, c.Args[2:])
	}
	// Where programs run, the real git takes over what is unsupported. It cannot write the repository, and its
	// error would hide which flag to leave out.
	realGitFails := c.Outside != nil && name != "apply" && !slices.Contains(c.Args, "--dry-run") && !slices.ContainsFunc(c.Shell.Environ(), isPlaceVariable)
	err := run(c, settings)
	if realGitFails && fault.Is(err, fault.Unsupported) {
		return fail(usageStatus, "error", err)
	}
	return err
}

func run(c *command.Call, settings []string) error {
	name := c.Args[0]
	c.Name, c.Args, c.Flags = "git "+name, c.Args[1:], nil
	sub := subcommands()[name]
	if err := c.Parse(sub.flags); err != nil {
		return err
	}
	l := &line{Call: c, verb: []string{name}, operands: c.Args}
	l.Command.Dir = c.Locate(".")
	var err error
	l.Checkout, err = c.Git.Open(c.Tx.View(), l.Command.Dir)
	if err != nil {
		return command.Failf("fatal: %s", fault.From(err).Message)
	}
	if err := cmp.Or(l.readEnvironment(settings), l.checkStrategy()); err != nil {
		return err
	}
	if err := c.Use(Tool); err != nil {
		return err
	}
	if err := sub.plan(l); err != nil {
		return l.declined(err)
	}
	l.Command.Args = slices.Concat(l.verb, l.options(sub.flags), l.revisions)
	return l.carryOut()
}

// options spells the flags for git.
func (l *line) options(spec string) (options []string) {
	for _, flag := range l.Flags {
		takesValue := slices.ContainsFunc(strings.Fields(spec), func(word string) bool {
			return strings.HasSuffix(word, "=") && strings.HasPrefix(strings.Replace(word, "=", "|", 1), flag.Name+"|")
		})
		switch {
		case len(flag.Name) == 1 && takesValue:
			options = append(options, "-"+flag.Name, flag.Value)
		case len(flag.Name) == 1:
			options = append(options, "-"+flag.Name)
		case takesValue:
			options = append(options, "--"+flag.Name+"="+flag.Value)
		default:
			options = append(options, "--"+flag.Name)
		}
	}
	return options
}

func (l *line) carryOut() error {
	c := l.Call
	if err := c.Host.Confirm(c.Ctx, "Run this script, which changes the repository:\n"+c.Source()); err != nil {
		return err
	}
	if _, err := c.Land(); err != nil {
		return err
	}
	if c.Outside != nil {
		c.Outside.BeforeGitWrite()
	}
	done, err := c.Updates.Run(c.Ctx, c.Host.Workspace, l.Command)
	c.Refresh()
	c.Landed(done.Change)
	if done.Change != "" {
		c.PassNoReturn()
	}
	if fault.Is(err, fault.Unsupported) { // the real git, which can only read, would do no better
		return fail(fatalStatus, "fatal", err)
	} else if err != nil {
		return l.declined(err)
	}
	return l.report(done)
}

const fatalStatus, usageStatus = 128, 129

// declined gives a message and a status for what git too would decline. A refusal by policy ends the script.
func (l *line) declined(err error) error {
	switch {
	case fault.Is(err, fault.Conflict):
		return fail(1, "error", err)
	case fault.Is(err, fault.NotFound), fault.Is(err, fault.InvalidArgument), fault.Is(err, fault.Ambiguous):
		return fail(fatalStatus, "fatal", err)
	case fault.Is(err, fault.Denied), fault.Is(err, fault.OutsideWorkspace):
		return fault.From(err).About(l.Name)
	}
	return err
}

func fail(status int, severity string, err error) error {
	coded := fault.From(err)
	if coded.Hint != "" {
		return &command.Failure{Status: status, Message: severity + ": " + coded.Message + "\nhint: " + coded.Hint}
	}
	return &command.Failure{Status: status, Message: severity + ": " + coded.Message}
}

func (l *line) report(done update.Result) error {
	c := l.Call
	for _, file := range done.Files {
		c.Host.Touch(file.Path)
	}
	for _, file := range done.Skipped {
		c.Note("%s left %s as it is: %s", c.Name, text.QuotePath(file.Path), file.Status)
	}
	for _, note := range done.Notes {
		c.Note("%s: %s", c.Name, note)
	}
	// Some commands print a status, which is that of the stand-in for the files.
	if at := statusHeading.FindStringIndex(done.Stdout); at != nil {
		c.Out.String(done.Stdout[:at[0]])
		done.Stdout = strings.Join(afterStatus.FindAllString(done.Stdout[at[0]:], -1), "")
		if c.Host.Grants("vcs_status") {
			if _, err := c.Spawn([]string{"git", "status"}); err != nil {
				return err
			}
		}
	}
	c.Out.String(done.Stdout)
	c.Out.Flush()
	_, _ = c.Stderr.Write([]byte(done.Stderr)) // nobody may be reading
	c.Status = done.Status
	return showConflicts(c, done.Conflicts)
}

var (
	statusHeading = regexp.MustCompile(`(?m)^(On branch |HEAD detached |Not currently on |(interactive )?rebase in progress)`)
	afterStatus   = regexp.MustCompile(`(?m)^(Dropped |The stash entry ).*\n`)
)
