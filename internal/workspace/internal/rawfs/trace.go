package rawfs

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"paddock/internal/fault"
)

// Route is where a name leads once its links are followed.
type Route struct {
	Asked string
	// Names are the spellings of the whole path after each link on the way, the asked one first.
	Names []string
	// Links are the links that were followed.
	Links []string
	// Target is free of links. It may not exist.
	Target string
	Kind   Kind
}

const maxLinks = 40

// Trace follows the links in rel, the last name's only if followLast. It checks no policy. After an
// error the route holds what was met up to there.
func (v View) Trace(rel string, followLast bool) (Route, error) {
	r := Route{Asked: rel, Names: []string{rel}, Target: ".", Kind: Folder}
	for pending := strings.Split(rel, "/"); len(pending) > 0; {
		name := pending[0]
		pending = pending[1:]
		switch {
		case name == "." || name == "":
			continue
		case name == ".." && r.Kind != Folder:
			return r, fault.New(fault.NotFound, "%s leads through a link to something that does not exist", Quote(rel))
		case name == ".." && r.Target == ".":
			// A link may climb out of the root and name its way back in.
			inside, err := v.reenter(rel, filepath.Join(v.Dir, "..", path.Join(pending...)))
			if err != nil {
				return r, err
			}
			pending = strings.Split(inside, "/")
			continue
		case runtime.GOOS == "windows" && name != ".." && isWindowsAlias(name):
			return r, fault.New(fault.Denied, "%s leads through a link to a short name, stream or device", Quote(rel))
		}
		parent := r.Target
		r.Target = path.Join(parent, name)
		if r.Kind != Folder {
			r.Kind = Absent
			continue
		}
		info, err := v.Lstat(r.Target)
		if IsMissing(err) {
			r.Kind = Absent
			continue
		} else if err != nil {
			return r, Explain(rel, err)
		}
		r.Kind = KindOf(info.Mode)
		if r.Kind != Link || len(pending) == 0 && !followLast {
			continue
		}

		r.Links = append(r.Links, r.Target)
		if len(r.Links) > maxLinks {
			return r, fault.New(fault.NotFound, "%s leads into a loop of links", Quote(rel))
		}
		r.Names = append(r.Names, path.Join(r.Target, path.Join(pending...)))
		next, err := v.Readlink(r.Target)
		if err != nil {
			return r, fault.New(fault.Conflict, "%s changed while it was being opened", Quote(rel))
		}
		r.Target, r.Kind = parent, Folder
		if isRooted(next) {
			next, err = v.reenter(rel, next)
			if err != nil {
				return r, err
			}
			r.Target = "."
		}
		pending = append(strings.Split(filepath.ToSlash(next), "/"), pending...)
	}
	r.Names = append(r.Names, r.Target)
	return r, nil
}

func (v View) reenter(asked, abs string) (string, error) {
	rel, inside := v.beneath(abs)
	if !inside {
		return "", fault.New(fault.OutsideWorkspace, "%s leads through a link to outside the workspace", Quote(asked)).
			WithHint("links are followed only within the root")
	}
	return rel, nil
}

// NamesOf gives the names inside the root that a path on this machine passes through or ends at:
// the links on the way, then the target.
func (v View) NamesOf(hostPath string) []string {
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
		if rel, inside := v.BeneathOnDisk(prefix); inside {
			r, err := v.Trace(path.Join(rel, path.Join(names[i+1:]...)), true)
			if err != nil {
				return r.Links
			}
			return append(r.Links, r.Target)
		}
	}
	return nil
}

// BeneathOnDisk is beneath for a path free of links that may spell the root in yet another way: in
// another case, as macOS allows, or through a second mount.
func (r *Root) BeneathOnDisk(abs string) (rel string, inside bool) {
	rel, inside = r.beneath(abs)
	if inside {
		return rel, true
	}
	for folder := abs; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err == nil && os.SameFile(info, r.info) {
			rel, err := filepath.Rel(folder, abs)
			return filepath.ToSlash(rel), err == nil
		}
	}
	return "", false
}
