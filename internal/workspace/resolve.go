package workspace

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/policy"
)

// route is where a name leads once its links are followed.
type route struct {
	asked string
	// names are the spellings of the whole path after each link on the way, the asked one first.
	names []string
	// links are the links that were followed.
	links []string
	// target is free of links. It may not exist.
	target string
	kind   Kind
}

const maxLinks = 40

// trace follows the links in rel, the last name's only if followLast. It judges nothing. After an
// error the route holds what was met up to there.
func (w *Workspace) trace(rel string, followLast bool) (route, error) {
	r := route{asked: rel, names: []string{rel}, target: ".", kind: Folder}
	for pending := strings.Split(rel, "/"); len(pending) > 0; {
		name := pending[0]
		pending = pending[1:]
		switch {
		case name == "." || name == "":
			continue
		case name == ".." && r.kind != Folder:
			return r, fault.New(fault.NotFound, "%s leads through a link to something that does not exist", quote(rel))
		case name == ".." && r.target == ".":
			// A link may climb out of the root and name its way back in.
			inside, err := w.reenter(rel, filepath.Join(w.root, "..", path.Join(pending...)))
			if err != nil {
				return r, err
			}
			pending = strings.Split(inside, "/")
			continue
		case runtime.GOOS == "windows" && name != ".." && isWindowsAlias(name):
			return r, fault.New(fault.Denied, "%s leads through a link to a short name, stream or device", quote(rel))
		}
		parent := r.target
		r.target = path.Join(parent, name)
		if r.kind != Folder {
			r.kind = Absent
			continue
		}
		info, err := w.lstat(r.target)
		if isMissing(err) {
			r.kind = Absent
			continue
		} else if err != nil {
			return r, explain(rel, err)
		}
		r.kind = kindOf(info.Mode)
		if r.kind != Link || len(pending) == 0 && !followLast {
			continue
		}

		r.links = append(r.links, r.target)
		if len(r.links) > maxLinks {
			return r, fault.New(fault.NotFound, "%s leads into a loop of links", quote(rel))
		}
		r.names = append(r.names, path.Join(r.target, path.Join(pending...)))
		next, err := w.readlink(r.target)
		if err != nil {
			return r, fault.New(fault.Conflict, "%s changed while it was being opened", quote(rel))
		}
		r.target, r.kind = parent, Folder
		if isRooted(next) {
			next, err = w.reenter(rel, next)
			if err != nil {
				return r, err
			}
			r.target = "."
		}
		pending = append(strings.Split(filepath.ToSlash(next), "/"), pending...)
	}
	r.names = append(r.names, r.target)
	return r, nil
}

func (w *Workspace) reenter(asked, abs string) (string, error) {
	rel, inside := w.beneath(abs)
	if !inside {
		return "", fault.New(fault.OutsideWorkspace, "%s leads through a link to outside the workspace", quote(asked)).
			WithHint("links are followed only within the root")
	}
	return rel, nil
}

// locate traces a client's name and judges every spelling of it. A denial outranks any other
// failure, so that errors tell nothing of what a denied folder holds.
func (w *Workspace) locate(judge *Judge, name string, followLast bool) (route, Ruling, error) {
	return w.locateAs(judge, name, followLast, false)
}

// locateAs is locate for a name that, if absent, is meant to become a folder or not.
func (w *Workspace) locateAs(judge *Judge, name string, followLast, newFolder bool) (route, Ruling, error) {
	rel, err := w.relative(name)
	if err != nil {
		return route{}, Ruling{}, err
	}
	r, err := w.trace(rel, followLast)
	ruling := Ruling{Path: rel}
	for _, spelling := range slices.Compact(r.names) {
		if spelling == ".." || strings.HasPrefix(spelling, "../") {
			continue
		}
		verdict := judge.Verdict(spelling, err == nil && (r.kind == Folder || r.kind == Absent && newFolder))
		if verdict.Level > ruling.Level || ruling.Rule == "" && verdict.Rule != "" {
			ruling.Verdict, ruling.Through = verdict, spelling
		}
	}
	if ruling.Level == policy.Denied {
		err = nil
	}
	return r, ruling, err
}

// Ruling is the verdict on a name that a client gave.
type Ruling struct {
	policy.Verdict
	// Path is the name as asked, cleaned. Through is the name that the rule matched, which differs
	// if links lead there.
	Path, Through string
}

func (r Ruling) refusal() error {
	subject := quote(r.Path)
	if r.Through != "" && r.Through != r.Path {
		subject += " leads to " + quote(r.Through) + ", which"
	}
	if r.Level == policy.Protected {
		return fault.New(fault.Denied, "%s is never written, by %s", subject, r.Rule).
			WithHint("ask the user to make this change")
	}
	return fault.New(fault.Denied, "%s is denied by %s", subject, r.Rule).
		WithHint("go on without it, or ask the user for what you need from it")
}

// Resolve follows a name's links and judges it for reading. The empty name is the root. It fails
// unless the name leads to something inside the root that may be read.
func (w *Workspace) Resolve(name string) (Path, error) { return w.resolve(name, true) }

// ResolveEntry is Resolve for a name that may be a link and is then meant itself.
func (w *Workspace) ResolveEntry(name string) (Path, error) { return w.resolve(name, false) }

func (w *Workspace) resolve(name string, followLast bool) (Path, error) {
	r, err := w.readable(name, followLast)
	if err == nil && r.kind == Absent {
		err = w.notFound(r)
	}
	if err != nil {
		return Path{}, err
	}
	return pathOf(r.target), nil
}

// Locate is Resolve for a name that need not exist, such as a deleted file that Git still knows.
func (w *Workspace) Locate(name string) (Path, error) {
	r, err := w.readable(name, true)
	if err != nil {
		return Path{}, err
	}
	return pathOf(r.target), nil
}

// Clean gives a client's name as a path from the root, by its text alone. Nothing is judged, so the
// result is a name to give to a Judge and not a Path.
func (w *Workspace) Clean(name string) (string, error) { return w.relative(name) }

func (w *Workspace) readable(name string, followLast bool) (route, error) {
	r, ruling, err := w.locate(w.Judge(), name, followLast)
	if err == nil && ruling.Level == policy.Denied {
		err = ruling.refusal()
	}
	return r, err
}

// notFound names a sibling that the client may have meant, which saves it a listing.
func (w *Workspace) notFound(r route) error {
	missing := fault.New(fault.NotFound, "%s does not exist", quote(r.asked))
	stem := func(name string) string { return policy.Fold(strings.TrimSuffix(name, path.Ext(name))) }
	folder := path.Dir(r.target)
	if w.Judge().Verdict(folder, true).Level == policy.Denied {
		return missing
	}
	siblings, _ := w.list(folder)
	for _, sibling := range siblings {
		if wanted := stem(path.Base(r.target)); wanted != "" && stem(sibling.Name) == wanted {
			return missing.WithHint("did you mean %s?", quote(path.Join(folder, sibling.Name)))
		}
	}
	return missing
}

// namesOf gives the names inside the root that a path on this machine passes through or ends at:
// the links on the way, then the target.
func (w *Workspace) namesOf(hostPath string) []string {
	abs, err := filepath.Abs(hostPath)
	if err != nil {
		return nil
	}
	// Links outside the root may lead into it, so resolve ever longer prefixes until one does.
	names := strings.Split(abs[len(filepath.VolumeName(abs)):], string(filepath.Separator))
	for i := range names {
		prefix, err := filepath.EvalSymlinks(filepath.VolumeName(abs) + string(filepath.Separator) + filepath.Join(names[:i+1]...))
		if err != nil {
			break
		}
		if rel, inside := w.beneathOnDisk(prefix); inside {
			r, err := w.trace(path.Join(rel, path.Join(names[i+1:]...)), true)
			if err != nil {
				return r.links
			}
			return append(r.links, r.target)
		}
	}
	return nil
}

// beneathOnDisk is beneath for a path free of links that may spell the root in yet another way: in
// another case, as macOS allows, or through a second mount.
func (w *Workspace) beneathOnDisk(abs string) (rel string, inside bool) {
	rel, inside = w.beneath(abs)
	if inside {
		return rel, true
	}
	for folder := abs; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err == nil && os.SameFile(info, w.rootInfo) {
			rel, err := filepath.Rel(folder, abs)
			return filepath.ToSlash(rel), err == nil
		}
	}
	return "", false
}
