package hardened

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"paddock/internal/proc"
)

// porcelainSettings are the user's choices of how a command behaves. None can name a program or a file.
var porcelainSettings = []string{
	"merge.conflictstyle", "merge.ff", "merge.renames", "merge.renamelimit", "merge.autostash", "merge.log", "merge.stat",
	"merge.directoryrenames", "merge.renormalize", "rebase.forkpoint", "revert.reference", "core.abbrev",
	"diff.renames", "diff.renamelimit", "diff.algorithm", "rebase.autosquash", "rebase.autostash", "rebase.updaterefs",
	"core.commentchar", "core.logallrefupdates", "core.whitespace", "commit.cleanup", "apply.whitespace", "apply.ignorewhitespace",
	"branch.autosetupmerge", "branch.autosetuprebase", "checkout.defaultremote", "checkout.guess", "i18n.commitencoding",
}

// Invocation is one of git's own commands.
type Invocation struct {
	// Folder is the current one, from the top of the working tree.
	Folder string
	Args   []string
	// Env may set the author, the committer and their dates.
	Env   []string
	Input []byte
}

// Printed is how a command ended.
type Printed struct {
	Stdout, Stderr string
	Status         int
}

var (
	progress = regexp.MustCompile(`[^\n]*\r(\x1b\[K)?`)
	// broken finds a failure that is not the command's verdict, after which git's work may be partial.
	broken = regexp.MustCompile(`(?im)^(?:fatal|error): .*(unable to (read|write|create|unlink)|(could not|cannot|failed to) (read|write|create) (object|blob|tree|file|index)|` +
		`no space left|quota exceeded|invalid object|bad (tree )?object|corrupt( loose)? object|(bad|invalid) .*config).*$`)
)

// Porcelain runs a command sealed. No editor opens, so a message stays as git proposes it. Such commands
// look into submodules, so only one that does not may have the real working tree: see InFolder.
func (g *Git) Porcelain(in Invocation) (Printed, error) {
	excludes := g.repo.Excludes()
	if err := cmp.Or(g.Folder.Write("excludes", excludes[0]), g.Folder.Write("info/exclude", excludes[1])); err != nil {
		return Printed{}, err
	}
	settings := append(slices.Clone(g.settings),
		"core.excludesfile="+g.Folder.Path("excludes"), "core.untrackedcache=false", "core.quotepath=false", "user.useconfigonly=true",
		"gpg.program="+g.Folder.Path("none"), "advice.detachedhead=false", "advice.addignoredfile=false", "advice.skippedcherrypicks=false")
	for _, key := range porcelainSettings {
		if value := g.repo.Config().String(key); value != "" {
			settings = append(settings, key+"="+value)
		}
	}
	// Without the stand-in identity, git itself refuses what needs one.
	env := slices.DeleteFunc(slices.Clone(g.env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_LITERAL_PATHSPECS" || slices.Contains(g.identity, name+"=")
	})
	env = slices.Concat(env, g.sealedEnv(), in.Env, []string{"GIT_WORK_TREE=" + g.top, "GIT_EDITOR=:", "GIT_SEQUENCE_EDITOR=:"})
	ctx, cancel := context.WithTimeout(g.ctx, g.limit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	status, err := g.launcher.Run(ctx, proc.Command{
		Path: g.program, Args: argv(settings, in.Args), Dir: filepath.Join(g.top, filepath.FromSlash(in.Folder)), Env: env,
		Input: in.Input, Stdout: &stdout, Stderr: &stderr,
	})
	names := strings.NewReplacer(g.top, g.repo.Top, filepath.ToSlash(g.top), g.repo.Top, string(g.Folder), ".git", filepath.ToSlash(string(g.Folder)), ".git")
	printed := Printed{names.Replace(stdout.String()), names.Replace(progress.ReplaceAllString(stderr.String(), "")), status}
	const lastOrdinaryStatus = 129
	if reason := broken.FindString(printed.Stderr); err == nil && (reason != "" || status < 0 || status > lastOrdinaryStatus) {
		err = g.failure(in.Args[0], reason)
	}
	return printed, cmp.Or(ctx.Err(), err)
}
