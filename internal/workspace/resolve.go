package workspace

import (
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/internal/rules"
)

// Path is a name inside the root, free of links, that policy has checked. The zero Path is the root.
type Path = rawfs.Path

// Checker decides on names that need not exist, such as those from history.
type Checker = rules.Checker

// Decision is what policy says of a name that a client gave.
type Decision = rules.Decision

// Checker starts a checker on the policy as it stands now. Make one for each call.
func (w *Workspace) Checker() *Checker {
	if w.checker != nil {
		return w.checker
	}
	return rules.New(w.view(), nil)
}

// WithOneChecker is the same tree for a run of many reads within one call. It reads each folder's
// rules once, where each read would otherwise go through those of every folder above it.
func (w *Workspace) WithOneChecker() *Workspace {
	return &Workspace{Holder: w.Holder, shared: w.shared, checker: rules.New(w.view(), nil)}
}

// Resolve follows a name's links and checks it for reading. The empty name is the root. It fails
// unless the name leads to something inside the root that may be read.
func (w *Workspace) Resolve(name string) (Path, error) { return w.resolve(name, true) }

// ResolveEntry is Resolve for a name that may be a link and is then meant itself.
func (w *Workspace) ResolveEntry(name string) (Path, error) { return w.resolve(name, false) }

func (w *Workspace) resolve(name string, followLast bool) (Path, error) {
	checker := w.Checker()
	r, err := rules.LocateToRead(checker, name, followLast)
	if err == nil && r.Kind == Absent {
		err = rules.NotFound(checker, r)
	}
	if err != nil {
		return Path{}, err
	}
	return rawfs.PathOf(r.Target), nil
}

// Locate is Resolve for a name that need not exist, such as a deleted file that Git still knows.
func (w *Workspace) Locate(name string) (Path, error) {
	r, err := rules.LocateToRead(w.Checker(), name, true)
	if err != nil {
		return Path{}, err
	}
	return rawfs.PathOf(r.Target), nil
}

// Clean gives a client's name as a path from the root, by its text alone. Nothing is checked, so the
// result is a name to give to a Checker and not a Path.
func (w *Workspace) Clean(name string) (string, error) { return w.view().Relative(name) }
