// Package workspace owns every touch of the user's files. Policy is enforced here, so no caller can
// skip it: a file is reached only through a Path, and only this package can make one. It knows
// nothing of tools or of what files mean.
package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/policy"
	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/internal/disk"
)

// Options is the operator's grant.
type Options struct {
	Root string
	// Writable is the trusted profile. Without it no writer is made, and every change is refused.
	Writable bool
	// Journal says where a writable workspace keeps its journal. Without one, a change that fails is
	// still taken back, but none survives a crash or can be undone.
	Journal *journal.Options
	// Deny and Allow are the operator's [paths] globs.
	Deny, Allow []string
	// Private are Paddock's own files and folders, such as the audit log, which are denied if they
	// lie inside the root. Protected, such as the config and the executable, are never written.
	// Their paths are absolute, or relative to the current folder.
	Private, Protected []policy.NamedPath
	// Sweep makes the resident view find changes by stat alone, with no watcher.
	Sweep bool
}

// Workspace is the tree under one root, as it is on disk or, from Tx.View, with a change staged on
// top. It is safe for concurrent use.
type Workspace struct {
	*shared
	staged *overlay // nil for the tree on disk
	judge  *Judge   // nil unless from WithOneJudge
}

// shared is what all views of one root have in common.
type shared struct {
	root      string // absolute, with links resolved
	givenRoot string // absolute, as the operator spelt it
	rootInfo  fs.FileInfo
	disk      *disk.Root
	policy    *policy.Scope
	protected []policy.NamedPath
	resident  *resident
	// residentAll also holds what is ignored. It stays empty until such a walk asks for versions.
	residentAll *resident
	writer      *writer // nil when read-only
	repo        atomic.Pointer[gitdir.Repo]
	hold        repositoryHold
	runs        runs
}

// Open starts to serve a folder. It reads nothing in it yet.
func Open(options Options) (*Workspace, error) {
	s := &shared{resident: newResident(options.Sweep, false), residentAll: newResident(options.Sweep, true)}
	var err error
	s.givenRoot, err = filepath.Abs(options.Root)
	if err == nil {
		s.root, err = filepath.EvalSymlinks(s.givenRoot)
	}
	if err == nil {
		s.rootInfo, err = os.Stat(s.root)
	}
	if err == nil {
		s.disk, err = disk.OpenRoot(s.root)
	}
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "cannot open the workspace %s: %v", options.Root, cause(err)).
			WithHint("name a folder that exists")
	}
	w := &Workspace{shared: s}
	if err := w.adopt(options); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Workspace) adopt(options Options) error {
	rules := policy.Options{Deny: slices.Concat(options.Deny, w.fromRoot(options.Deny)), Allow: options.Allow}
	for _, private := range options.Private {
		for _, rel := range w.namesOf(private.Path) {
			if rel == "." {
				return fault.New(fault.InvalidArgument, "%s cannot be the workspace itself", private.Name).
					WithHint("put it outside the workspace")
			}
			rules.Private = append(rules.Private, policy.NamedPath{Path: rel, Name: private.Name})
		}
	}
	w.protected = options.Protected
	if options.Writable {
		w.writer = newWriter(w.root, options.Journal)
	}
	var err error
	w.policy, err = policy.New(rules)
	return err
}

// fromRoot rewrites the globs that name a place in the workspace by its absolute path, which would
// otherwise deny nothing. "/app/keys" may also start at the root, so the caller keeps both readings.
func (w *Workspace) fromRoot(globs []string) (anchored []string) {
	for _, glob := range globs {
		if rest, inHome := strings.CutPrefix(glob, "~/"); inHome {
			home, _ := os.UserHomeDir() // without one it stays relative
			glob = filepath.Join(home, rest)
		}
		if !filepath.IsAbs(glob) {
			continue
		}
		if rel, inside := w.beneathOnDisk(filepath.Clean(glob)); inside && rel != "." {
			anchored = append(anchored, "/"+rel)
		}
	}
	return anchored
}

// Close releases the root and the watcher.
func (w *Workspace) Close() error {
	w.resident.close()
	w.residentAll.close()
	return w.disk.Close()
}

// Root is the root's absolute path, with links resolved.
func (w *Workspace) Root() string { return w.root }

// Writable reports whether changes are granted.
func (w *Workspace) Writable() bool { return w.writer != nil }

// Abs spells a path for another program.
func (w *Workspace) Abs(p Path) string { return filepath.Join(w.root, filepath.FromSlash(p.String())) }

// discover gives the repository that holds the root, or nil. It looks each time, since one can
// be made or removed while Paddock runs, and keeps the same Repo, with its caches, while it can.
func (w *Workspace) discover() (*gitdir.Repo, error) {
	found, err := gitdir.Discover(w.root)
	if found == nil {
		return nil, err
	}
	if known := w.repo.Load(); known != nil && known.Top == found.Top && known.GitDir == found.GitDir && known.CommonDir == found.CommonDir {
		return known, nil
	}
	w.repo.Store(found)
	return found, nil
}

// cause strips the system's own spelling of a path from its error.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// explain turns the system's failure on a path into the client's terms.
func explain(rel string, err error) error {
	name := quote(rel)
	if _, coded := errors.AsType[*fault.Error](err); coded {
		return err
	}
	switch {
	case isMissing(err):
		return fault.New(fault.NotFound, "%s does not exist", name)
	case errors.Is(err, disk.ErrLink):
		return fault.New(fault.Conflict, "%s, or a folder above it, was replaced while it was being opened", name)
	case errors.Is(err, disk.ErrNotRegular):
		return fault.New(fault.NotText, "%s is not a regular file", name)
	case errors.Is(err, syscall.ENAMETOOLONG):
		return fault.New(fault.InvalidArgument, "%s: the name is too long", name)
	case errors.Is(err, fs.ErrPermission):
		return fault.New(fault.Denied, "%s: the system refuses access", name).
			WithHint("its owner must change its permissions")
	}
	return fault.New(fault.Unavailable, "%s: %v", name, cause(err)).
		WithHint("this is the system's answer; mend the cause and call again")
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, disk.ErrNotFolder)
}
