// Package tools builds the catalogue. It makes the engines, hands each family of tools the ones that
// it needs, and joins the families' lists.
//
// A family is a package below this one, in which each tool is a file that declares its arguments, its
// result and its registry.Spec. Families do not import each other. What they share is in receipt,
// hits, jobnotes, symbollist and capability. They reach files only through the workspace of a call.
package tools

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"paddock/internal/lsp"
	"paddock/internal/lsp/servers"
	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/sandbox"
	"paddock/internal/search"
	"paddock/internal/shell"
	"paddock/internal/shell/command"
	"paddock/internal/shell/external"
	"paddock/internal/tools/asttools"
	"paddock/internal/tools/capability"
	"paddock/internal/tools/fstools"
	"paddock/internal/tools/fstools/imports"
	"paddock/internal/tools/gittools"
	"paddock/internal/tools/infotools"
	"paddock/internal/tools/lsptools"
	"paddock/internal/tools/review"
	"paddock/internal/tools/runtools"
	"paddock/internal/tools/searchtools"
	"paddock/internal/tools/shtool"
	"paddock/internal/vcs"
	"paddock/internal/vcs/update"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
	"paddock/internal/workspace/deps"
)

// Options is what the operator has set up for the tools.
type Options struct {
	// Root is the workspace's absolute path. Without one the tools can be described, not called.
	Root      string
	Workspace *workspace.Workspace
	// Git is the engine that the workspace was opened with, if any. The catalogue closes it.
	Git     *vcs.Engine
	Trusted bool
	// Lean says that the client will be told only of leanTools.
	Lean bool
	// IndexBytes caps the memory of the search index. Nil leaves it to the index.
	IndexBytes *int
	LSP        map[string]servers.Config
	Running    runtools.Config
	Sandbox    sandbox.Options
	// Served are all the roots of a server that has several.
	Served []string
}

// Catalogue is every tool, with the engines behind them.
type Catalogue struct {
	Tools   []*registry.Tool
	closers []func()
}

// listOrder is the order of tools/list: reading before writing, and the commonest first. A tool that
// it does not name comes last.
var listOrder = []string{
	"workspace_info", "fs_read", "fs_stat", "fs_list", "policy_explain",
	"search", "ast_search", "ast_symbols", "ast_rewrite",
	"lsp_status", "lsp_symbols", "lsp_navigate", "lsp_diagnostics", "lsp_rename", "lsp_action",
	"vcs_status", "vcs_diff", "vcs_log", "vcs_blame", "vcs_refs", "vcs_review",
	"sh", "fs_write", "fs_patch", "fs_move", "fs_delete", "fs_history", "vcs_update",
	"run_script", "run_command", "run_env", "run_job",
}

// leanTools are those that a command line serves badly: a read can show an image, and a patch would need
// quoting twice over.
var leanTools = []string{"sh", "fs_read", "fs_patch"}

// New builds the catalogue. It reads no file and starts nothing.
func New(options Options) *Catalogue {
	var (
		c            Catalogue
		launcher     *proc.Launcher   // nil unless trusted
		box          *sandbox.Sandbox // nil unless trusted
		dependencies *deps.Reader     // nil unless trusted
		finder       = proc.NewFinder(options.Root, os.Getenv, options.Served...)
		commands     = options.Running.Commands
		indexBytes   = search.DefaultIndexBytes
	)
	if options.Trusted {
		launcher = proc.NewLauncher()
		box = sandbox.New(launcher, finder, options.Sandbox)
		dependencies = deps.New(options.Workspace, func() []deps.Folder { return box.SourceFolders(options.Root) })
		c.closers = append(c.closers, launcher.Close, dependencies.Close)
	} else {
		commands.Mode = policy.CommandsOff // so that policy_explain answers as the profile would
	}
	if options.IndexBytes != nil {
		indexBytes = *options.IndexBytes
	}
	index := search.New(options.Workspace, indexBytes)
	git := cmp.Or(options.Git, vcs.NewEngine())
	runs := &confine.Runs{}
	updates := &update.Runner{Engine: git, Launcher: launcher, Finder: finder, Runs: runs}
	pool := lsp.NewPool(finder, launcher, box, options.LSP)
	pool.Shield.RunningGranted = commands.On() || len(options.Running.Scripts) > 0
	runner := run.NewRunner(finder, launcher, box, runs)
	rules := policy.NewCommands(commands)
	c.closers = append(c.closers, index.Close, git.Close, pool.Close, runner.Close)

	shellOptions := shell.Options{Engines: command.Engines{Search: index, Git: git, Updates: updates}}
	if commands.On() {
		shellOptions.Programs = &external.Grant{Runner: runner, Rules: rules, Config: commands}
	}

	// workspace_info lists capabilities in this order.
	probes := []capability.Probe{
		gittools.ReadProbe(git),
		asttools.Probe,
		lsptools.Probe(pool),
		fstools.UndoProbe(options.Trusted),
		gittools.UpdateProbe(updates, options.Trusted),
		runtools.Probe(runner, box, options.Running, options.Trusted),
	}
	lspTools, observer := lsptools.Tools(pool, index, git, dependencies)
	c.Tools = slices.Concat(
		asttools.Tools(index),
		fstools.Tools(index, git, updates, dependencies, imports.Updater{Pool: pool, Env: lsptools.Env(index)}),
		gittools.Tools(git, updates),
		infotools.Tools(finder, rules, probes),
		lspTools,
		review.Tools(git),
		runtools.Tools(runner, rules, options.Running),
		searchtools.Tools(index),
		shtool.Tools(shellOptions, options.Trusted, options.Lean),
	)
	slices.SortFunc(c.Tools, func(a, b *registry.Tool) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.Name, b.Name))
	})
	for _, tool := range c.Tools {
		tool.Observer = observer
		tool.Lean = slices.Contains(leanTools, tool.Name)
	}
	return &c
}

func rank(tool *registry.Tool) int {
	if at := slices.Index(listOrder, tool.Name); at >= 0 {
		return at
	}
	return len(listOrder)
}

// Close ends the engines' background work and every child process.
func (c *Catalogue) Close() {
	for _, closer := range slices.Backward(c.closers) {
		closer()
	}
}
