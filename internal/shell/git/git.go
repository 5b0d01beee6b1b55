// Package git is git's command line, on Paddock's own Git engine. Its reads start no program and see the
// script's staged writes, and its writes are those of package gitwrite. It shows of a denied file no more than the vcs tools do.
//
// A table gives each subcommand its flags and the tool whose grant it needs. The subcommand queries the
// vcs engine and prints in git's own format. Errors that git would die of give status 128.
//
// What could confirm a guess is withheld: cat-file gives masked text and sizes, and lists no folder's
// hashes. check-ignore -v gives no pattern from a file that is denied or beyond the workspace. For -L
// :FUNCNAME, a function starts at any line that begins with a letter, _ or $. A reflog's URLs lose their
// credentials, and its subjects are left out if the workspace is a sub-folder.
package git

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/shell/gitwrite"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/workspace"
)

// Command is git.
var Command = &command.Command{Name: "git", ErrorStatus: 128, Run: run, Usage: usage()}

type subcommand struct {
	// tool is the one whose work it does.
	tool, flags string
	run         func(*repository) error
}

func subcommands() map[string]subcommand {
	return map[string]subcommand{
		"status":       {"vcs_status", "s|short b|branch porcelain=? u|untracked-files=? --", status},
		"ls-files":     {"vcs_status", "c|cached o|others m|modified d|deleted exclude-standard full-name error-unmatch z --", lsFiles},
		"diff":         {"vcs_diff", changeFlags + " cached|staged merge-base quiet exit-code --", diff},
		"log":          {"vcs_log", logFlags, log},
		"reflog":       {"vcs_log", logFlags, reflog},
		"stash list":   {"vcs_log", logFlags, stashList},
		"show":         {"vcs_log", changeFlags + " " + formatFlags + " --", show},
		"rev-list":     {"vcs_log", selectFlags + " count --", revList},
		"shortlog":     {"vcs_log", "s|summary n|numbered e|email " + strings.Replace(selectFlags, "n|max-count=", "max-count=", 1) + " --", shortlog},
		"blame":        {"vcs_blame", "L= s l e|show-email date= --", blame},
		"rev-parse":    {"vcs_refs", "short=? abbrev-ref verify q|quiet show-toplevel show-prefix is-inside-work-tree", revParse},
		"merge-base":   {"vcs_refs", "is-ancestor", mergeBase},
		"branch":       {"vcs_refs", "a|all r|remotes l|list show-current sort= no-color " + refFilterFlags, branch},
		"tag":          {"vcs_refs", "l|list sort= " + refFilterFlags, tag},
		"describe":     {"vcs_refs", "tags always abbrev=?", describe},
		"ls-tree":      {"vcs_log", "r name-only --", lsTree},
		"grep":         {"vcs_status", grepFlags, grep},
		"cat-file":     {"vcs_log", "p t s e", catFile},
		"check-ignore": {"vcs_status", checkIgnoreFlags, checkIgnore},
		"remote":       {"vcs_refs", "v|verbose", remote},
	}
}

func usage() string {
	return "git takes " + strings.Join(slices.Sorted(maps.Keys(subcommands())), " ") +
		", and to write " + strings.Join(gitwrite.Names(), " ") + "; git NAME --help lists the flags of one"
}

// repository is one run of git.
type repository struct {
	*command.Call
	*vcs.Checkout
	view *workspace.Workspace
	// folder is the current one as the repository names it.
	folder string
	paths  pathspecs
	// pickaxe is set once -S or -G has been read.
	pickaxe *pickaxe
}

func run(c *command.Call) error {
	if err := c.Parse("+ C= c= no-pager|P"); err != nil {
		return err
	}
	for _, name := range c.Values("C") {
		folder, err := c.Stat(name, true)
		if err != nil {
			return command.Failf("fatal: cannot change to '%s': %s", name, c.Reason(err))
		}
		c.Dir = folder.Path.String()
	}
	if len(c.Args) == 0 {
		return &command.Failure{Status: 1, Message: usage()}
	}
	if len(c.Args) > 1 && c.Args[0] == "stash" && c.Args[1] == "list" {
		c.Args = append([]string{"stash list"}, c.Args[2:]...)
	}
	if c.Args[0] == "branch" || c.Args[0] == "tag" {
		c.Args = withDefaultCommit(c.Args)
	}
	if gitwrite.Takes(c) && (c.Host.Grants(gitwrite.Tool) || len(c.Args) > 1 && c.Args[0] == "stash" && c.Args[1] == "show") {
		return gitwrite.Run(c, c.Values("c"))
	} else if c.Has("c") {
		return command.Unsupported("git -c", "only a command that writes takes it, for user.name and user.email")
	}
	sub, known := subcommands()[c.Args[0]]
	if !known {
		return unknownSubcommand(c.Args[0])
	}
	c.Name, c.Args, c.Flags = "git "+c.Args[0], c.Args[1:], nil
	if err := c.Parse(sub.flags); err != nil {
		return err
	}
	if err := c.Use(sub.tool); err != nil {
		return err
	}
	r := &repository{Call: c, view: c.Tx.View()}
	var err error
	r.Checkout, err = c.Git.Open(r.view, c.Locate("."))
	if err != nil {
		return command.Failf("fatal: %s", fault.From(err).Message)
	}
	r.folder, r.Checkout.Scope = r.Checkout.Scope, r.Prefix
	return r.fatal(sub.run(r))
}

func unknownSubcommand(name string) error {
	instead := usage()
	if name == "worktree" || slices.Contains(gitwrite.Names(), name) {
		instead = "git changes the repository only where vcs_update is granted, which also makes worktrees; vcs_refs lists stashes and worktrees"
	}
	return command.Unsupported("git "+text.QuotePath(text.Clip(name, 40)), instead)
}

// fatal turns what real git would die of into a message and status 128.
func (r *repository) fatal(err error) error {
	coded, ok := errors.AsType[*fault.Error](err)
	switch {
	case !ok:
		return err
	case command.IsRefusal(err):
		return command.Failf("fatal: %s", r.Reason(err))
	case slices.Contains([]fault.Code{fault.NotFound, fault.InvalidArgument, fault.Ambiguous, fault.NotText}, coded.Code):
		return command.Failf("fatal: %s", coded.Message)
	}
	return err
}

// pathspec is one path or wildcard, as the workspace names it.
type pathspec struct {
	name     string
	wildcard func(string) bool
	excludes bool
}

type pathspecs []pathspec

func (specs pathspecs) match(name string) bool {
	included := !slices.ContainsFunc(specs, func(spec pathspec) bool { return !spec.excludes })
	for _, spec := range specs {
		if spec.name == "." || strings.HasPrefix(name+"/", spec.name+"/") || spec.wildcard != nil && spec.wildcard(name) {
			if spec.excludes {
				return false
			}
			included = true
		}
	}
	return included
}

// relative spells a workspace's name from the current folder.
func (r *repository) relative(name string) string {
	up := ""
	for folder := r.Dir; folder != "."; folder, up = path.Dir(folder), up+"../" {
		if rest, inside := strings.CutPrefix(name, folder+"/"); inside {
			if up+rest == "" {
				return "./"
			}
			return up + rest
		}
	}
	return up + name
}
