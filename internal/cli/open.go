package cli

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"paddock/internal/config"
	"paddock/internal/policy"
	"paddock/internal/registry"
	"paddock/internal/tools"
	"paddock/internal/tools/runtools"
	"paddock/internal/vcs"
	"paddock/internal/workspace"
)

// app is everything that a grant builds.
type app struct {
	settings settings
	// registry is the first generation's, which hands each call to the current one.
	registry *registry.Registry
	roots    *generations
	closers  []func()
}

// start builds the app that a command line grants.
func start(line *commandLine) (*app, error) {
	settings, err := line.settings()
	if err != nil {
		return nil, err
	}
	root, _, err := line.root()
	if err != nil {
		return nil, err
	}
	warnAbout(root)
	return openToServe(settings, root)
}

func warnAbout(root string) {
	if warning := rootWarning(root); warning != "" {
		log.Print("warning: ", warning)
	}
}

// open wires the layers together. With no root the tools can be described, but not called.
func open(s settings, root string) (_ *app, err error) {
	a := &app{settings: s}
	defer func() {
		if err != nil {
			a.close()
		}
	}()
	if warning := s.networkWarning(); warning != "" {
		log.Print("warning: ", warning)
	}
	if s.audit == nil && s.AuditLog != "" {
		file, err := openAuditLog(s.AuditLog)
		if err != nil {
			return nil, fmt.Errorf("cannot open the audit log: %w", err)
		}
		s.audit = file
		a.closers = append(a.closers, func() { _ = file.Close() }) // the registry reports a failed write
	}
	a.roots = &generations{settings: s, root: root, turn: make(chan struct{}, 1)}
	a.roots.current, err = a.roots.open()
	if err != nil {
		return nil, err
	}
	a.registry, a.closers = a.roots.current.registry, append(a.closers, a.roots.close)
	return a, nil
}

// open builds all that depends on the folder which is now at the root.
func (all *generations) open() (_ *generation, err error) {
	s, root, g := all.settings, all.root, &generation{}
	defer func() {
		if err != nil {
			closeAll(g.closers)
		}
	}()
	options := registry.Options{Trusted: s.trusted(), Disabled: s.DisableTools, Confirm: s.ConfirmTools, Budget: s.MaxOutput, LogCommands: s.LogCommands}
	options.Audit, options.Lean = s.audit, s.lean()
	options.Limit = s.OutputLimit
	git := vcs.NewEngine()
	if root != "" {
		ws, err := workspace.Open(workspace.Options{
			Root: root, Writable: s.trusted(), Deny: s.Paths.Deny, Allow: s.Paths.Allow, Git: git, GitDirs: s.GitDirs,
			Private: privatePaths(s), Protected: protectedPaths(s, root),
			Masking: workspace.Masking{Off: !s.Secrets.Mask, Exempt: s.Secrets.Exempt},
			Sweep:   s.Index.Watch == config.WatchSweep, Journal: journalOptions(s),
		})
		if err != nil {
			return nil, err
		}
		g.workspace = ws
		options.Workspace, options.Current, root = ws, all.acquire, ws.Root()
		g.closers = append(g.closers, func() { _ = ws.Close() }) // every write is synced when it commits
	}
	engines := tools.Options{
		Root: root, Workspace: options.Workspace, Git: git, Trusted: s.trusted(), Lean: s.lean(), LSP: s.LSP, Served: s.served,
		Running: runtools.Config{Scripts: s.Scripts, Commands: s.Commands}, Sandbox: sandboxOptions(s),
	}
	if s.Index.MaxMemoryMB != nil {
		engines.IndexBytes = new(*s.Index.MaxMemoryMB << 20)
	}
	options.Hooks = g.hooks(s, root)
	catalogue := tools.New(engines)
	g.closers = append(g.closers, catalogue.Close)
	g.registry, err = registry.Open(catalogue.Tools, options)
	return g, err
}

// privatePaths are Paddock's own files, which tools may not even read.
func privatePaths(s settings) []policy.NamedPath {
	return withPath([]policy.NamedPath{{Path: s.StateDir, Name: "Paddock's state folder"}, {Path: s.AuditLog, Name: "the audit log"}})
}

// startedAs is worked out once, as the working folder may be deleted with the root.
var startedAs = sync.OnceValue(func() string {
	path, _ := filepath.Abs(os.Args[0]) // "" with no working folder
	return path
})

// protectedPaths decide what runs at the next start, so a write to one would be a way out.
func protectedPaths(s settings, root string) []policy.NamedPath {
	executable, _ := os.Executable() // "" where the system will not say
	paths := []policy.NamedPath{{Path: s.configFile, Name: "the config in use"}, {Path: executable, Name: "Paddock's executable"}}
	if strings.ContainsAny(os.Args[0], `/\`) { // the host may start it through a link
		paths = append(paths, policy.NamedPath{Path: startedAs(), Name: "Paddock's executable"})
	}
	for _, name := range slices.Sorted(maps.Keys(s.LSP)) {
		for _, word := range s.LSP[name].Command {
			paths = append(paths, policy.NamedPath{Path: fileNamedBy(word, root), Name: "a file in the command of [lsp." + name + "]"})
		}
	}
	return withPath(append(paths, hookFiles(s)...))
}

// fileNamedBy gives the file that a word of a command could name, now or once it is made, or "".
func fileNamedBy(word, root string) string {
	if strings.HasPrefix(word, "-") {
		_, word, _ = strings.Cut(word, "=")
	}
	path := word
	if !filepath.IsAbs(word) {
		path = filepath.Join(root, word)
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() || err != nil && strings.ContainsAny(word, `./\`) {
		return path
	}
	return ""
}

func withPath(paths []policy.NamedPath) []policy.NamedPath {
	return slices.DeleteFunc(paths, func(p policy.NamedPath) bool { return p.Path == "" })
}

func openAuditLog(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

func (a *app) close() { closeAll(a.closers) }

func closeAll(closers []func()) {
	for _, closer := range slices.Backward(closers) {
		closer()
	}
}
