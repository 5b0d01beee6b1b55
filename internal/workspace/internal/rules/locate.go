package rules

import (
	"path"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
)

// Decision is what policy says of a name that a client gave.
type Decision struct {
	policy.Decision
	// Path is the name as asked, cleaned. Through is the name that the rule matched, which differs
	// if links lead there.
	Path, Through string
}

// Refusal is the error for a name that is protected or denied.
func (r Decision) Refusal() error {
	subject := rawfs.Quote(r.Path)
	if r.Through != "" && r.Through != r.Path {
		subject += " leads to " + rawfs.Quote(r.Through) + ", which"
	}
	if r.Level == policy.Protected {
		return fault.New(fault.Denied, "%s is never written, by %s", subject, r.Rule).
			WithHint("ask the user to make this change")
	}
	return fault.New(fault.Denied, "%s is denied by %s", subject, r.Rule).
		WithHint("go on without it, or ask the user for what you need from it")
}

// Locate traces a client's name and checks every spelling of it. A denial outranks any other
// failure, so that errors tell nothing of what a denied folder holds. newFolder says that the name,
// if absent, is to become a folder.
func Locate(c *Checker, name string, followLast, newFolder bool) (rawfs.Route, Decision, error) {
	rel, err := c.view.Relative(name)
	if err != nil {
		return rawfs.Route{}, Decision{}, err
	}
	r, err := c.view.Trace(rel, followLast)
	strictest := Decision{Path: rel}
	for _, spelling := range slices.Compact(r.Names) {
		if spelling == ".." || strings.HasPrefix(spelling, "../") {
			continue
		}
		decision := c.Check(spelling, err == nil && (r.Kind == rawfs.Folder || r.Kind == rawfs.Absent && newFolder))
		if decision.Level > strictest.Level || strictest.Rule == "" && decision.Rule != "" {
			strictest.Decision, strictest.Through = decision, spelling
		}
	}
	if strictest.Level == policy.Denied {
		err = nil
	}
	return r, strictest, err
}

// NotFound is the error for a missing name. It names a sibling that the client may have meant, which saves it a listing.
func NotFound(c *Checker, r rawfs.Route) error {
	missing := fault.New(fault.NotFound, "%s does not exist", rawfs.Quote(r.Asked))
	if twin := Lookalike(c, r.Target); twin != "" {
		return missing.WithHint("%s", text.LookalikeHint(twin))
	}
	stem := func(name string) string { return policy.Fold(strings.TrimSuffix(name, path.Ext(name))) }
	folder := path.Dir(r.Target)
	if c.Check(folder, true).Level == policy.Denied {
		return missing
	}
	siblings, _ := c.view.List(folder)
	for _, sibling := range siblings {
		if wanted := stem(path.Base(r.Target)); wanted != "" && stem(sibling.Name) == wanted {
			return missing.WithHint("did you mean %s?", rawfs.Quote(path.Join(folder, sibling.Name)))
		}
	}
	return missing
}

// Lookalike finds a path that exists and reads the same as a missing one, or gives "".
func Lookalike(c *Checker, rel string) string {
	found := "."
	for name := range strings.SplitSeq(rel, "/") {
		if c.Check(found, true).Level == policy.Denied {
			return ""
		}
		if _, err := c.view.Lstat(path.Join(found, name)); err != nil {
			siblings, _ := c.view.List(found)
			wanted := text.FoldLookalikes(name)
			at := slices.IndexFunc(siblings, func(sibling disk.Entry) bool { return text.FoldLookalikes(sibling.Name) == wanted })
			if at < 0 {
				return ""
			}
			name = siblings[at].Name
		}
		found = path.Join(found, name)
	}
	if found == rel {
		return ""
	}
	return found
}

// LocateToRead is Locate that refuses a denied name.
func LocateToRead(c *Checker, name string, followLast bool) (rawfs.Route, error) {
	r, decision, err := Locate(c, name, followLast, false)
	if err == nil && decision.Level == policy.Denied {
		err = decision.Refusal()
	}
	return r, err
}
