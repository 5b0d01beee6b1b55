// Package workspace is the one way to the user's files. A file is read only through a Path, and a
// Path comes only from resolving a name or listing a folder, both of which check policy. It knows
// nothing of tools or of what files mean.
//
// The packages below it share its unchecked access, internal/rawfs, and each holds one more
// authority: txn writes, undo goes back, confine surveys the tree for a sandbox, and checkout serves Git.
package workspace

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/policy"
	"paddock/internal/secret/mask"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/tree"
)

// Options is the operator's grant.
type Options struct {
	Root string
	// Writable is the trusted profile. Without it no writer is made, and every change is refused.
	Writable bool
	// Journal says where a writable workspace keeps its journal. Without one, a change that fails is
	// still rolled back, but none survives a crash or can be undone.
	Journal *journal.Options
	// Deny and Allow are the operator's [paths] globs.
	Deny, Allow []string
	// Private are Paddock's own files and folders, such as the audit log, which are denied if they
	// lie inside the root. Protected, such as the config and the executable, are never written.
	// Their paths are absolute, or relative to the current folder.
	Private, Protected []policy.NamedPath
	// GitDirs are the folders to which the root's .git may lead though they do not point back at it.
	GitDirs []string
	// Git reads the index, so that no tracked file is ignored, and the default branch, whose
	// .paddockignore files hold too. Without it only the files on disk count.
	Git     Git
	Masking Masking
	// Sweep makes the resident view find changes by stat alone, with no watcher.
	Sweep bool
}

type (
	// Git is what the workspace needs from a repository's index and objects.
	Git = rawfs.Git
	// Index says what Git tracks.
	Index = rawfs.Index
	// Branch has the .paddockignore files of one commit.
	Branch = rawfs.Branch
)

// MaxRulesBytes bounds a .paddockignore.
const MaxRulesBytes = rawfs.MaxRulesBytes

// Workspace is the tree under one root, as it is on disk or, from a transaction's View, with a
// change staged on top. It is safe for concurrent use.
type Workspace struct {
	rawfs.Holder
	*shared
	checker *Checker // nil unless from WithOneChecker
}

// shared is what all views of one workspace keep between calls.
type shared struct {
	options   Options
	listings  *tree.Cache
	inventory inventory
	states    sync.Map // by type, for State
}

// State gives the one T that a package under this one keeps between calls. It starts as the zero T.
func State[T any](w *Workspace) *T {
	state, found := w.states.Load(reflect.TypeFor[T]())
	if !found {
		state, _ = w.states.LoadOrStore(reflect.TypeFor[T](), new(T))
	}
	return state.(*T)
}

// Open starts to serve a folder. It reads nothing in it yet.
func Open(options Options) (*Workspace, error) {
	root, err := rawfs.OpenRoot(options.Root)
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "cannot open the workspace %s: %v", options.Root, rawfs.Cause(err)).
			WithHint("name a folder that exists")
	}
	view := rawfs.View{Root: root}
	root.Policy, err = operatorPolicy(view, options)
	var masker *mask.Masker
	if err == nil {
		masker, err = newMasker(view, options.Masking)
	}
	if err != nil {
		root.Close()
		return nil, err
	}
	root.Secrets = rawfs.NewSecrets(masker)
	root.Protected, root.GitDirs, root.Git = options.Protected, options.GitDirs, options.Git
	if options.Writable {
		root.Writer = rawfs.NewWriter(root, options.Journal)
	}
	return &Workspace{Holder: rawfs.Hold(view), shared: &shared{options: options, listings: tree.NewCache(options.Sweep)}}, nil
}

func operatorPolicy(view rawfs.View, options Options) (*policy.Scope, error) {
	operator := policy.Options{Deny: slices.Concat(options.Deny, fromRoot(view, options.Deny)), Allow: options.Allow}
	for _, private := range options.Private {
		for _, rel := range view.NamesOf(private.Path) {
			if rel == "." {
				return nil, fault.New(fault.InvalidArgument, "%s cannot be the workspace itself", private.Name).
					WithHint("put it outside the workspace")
			}
			operator.Private = append(operator.Private, policy.NamedPath{Path: rel, Name: private.Name})
		}
	}
	return policy.New(operator)
}

// fromRoot rewrites the globs that name a place in the workspace by its absolute path, which would
// otherwise deny nothing. "/app/keys" may also start at the root, so the caller keeps both readings.
func fromRoot(view rawfs.View, globs []string) (anchored []string) {
	for _, glob := range globs {
		if rest, inHome := strings.CutPrefix(glob, "~/"); inHome {
			home, _ := os.UserHomeDir() // without one it stays relative
			glob = filepath.Join(home, rest)
		}
		if !filepath.IsAbs(glob) {
			continue
		}
		if rel, inside := view.BeneathOnDisk(filepath.Clean(glob)); inside && rel != "." {
			anchored = append(anchored, "/"+rel)
		}
	}
	return anchored
}

func (w *Workspace) view() rawfs.View { return rawfs.Of(w) }

// With is the same workspace under another view. Only packages under this one can make any.
func (w *Workspace) With(view rawfs.View) *Workspace {
	return &Workspace{Holder: rawfs.Hold(view), shared: w.shared}
}

// OnDisk is the same workspace with nothing staged.
func (w *Workspace) OnDisk() *Workspace { return w.With(w.view().OnDisk()) }

// Close releases the root and the watcher.
func (w *Workspace) Close() error {
	w.listings.Close()
	return w.view().Close()
}

// Root is the root's absolute path, with links resolved.
func (w *Workspace) Root() string { return w.view().Dir }

// CheckInPlace fails once the folder at Root has been deleted or replaced. It costs one stat.
func (w *Workspace) CheckInPlace() error { return w.view().CheckInPlace() }

// Options is the grant that the workspace was opened with.
func (w *Workspace) Options() Options { return w.options }

// Writable reports whether changes are granted.
func (w *Workspace) Writable() bool { return w.view().Writer != nil }

// Abs spells a path for another program.
func (w *Workspace) Abs(p Path) string { return w.view().Abs(p.String()) }
