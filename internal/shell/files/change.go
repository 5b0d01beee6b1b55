package files

import (
	"cmp"
	"errors"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/workspace"
)

// eachOperand stops at the first refusal.
func eachOperand(c *command.Call, names []string, work func(name string) error) error {
	if len(names) == 0 {
		return errNoOperand
	}
	for _, name := range names {
		if err := cmp.Or(c.Err(), work(name)); err != nil {
			return err
		}
	}
	return nil
}

func kindAt(c *command.Call, name string, follow bool) workspace.Kind {
	entry, err := c.Stat(name, follow)
	if err != nil {
		return workspace.Absent
	}
	return entry.Kind
}

// tell prints what -v asks for, after a change that went through.
func tell(c *command.Call, err error, format string, args ...any) error {
	if err == nil && c.Has("v") {
		c.Out.Printf(format+"\n", args...)
	}
	return err
}

func mkdir(c *command.Call) error {
	return eachOperand(c, c.Args, func(name string) error {
		err := command.Failf("File exists")
		switch kind := kindAt(c, name, true); {
		case kind == workspace.Folder && c.Has("p"):
			return nil
		case kind == workspace.Absent:
			err = tell(c, c.MakeFolder(name, c.Has("p")), "mkdir: created directory '%s'", name)
		}
		return c.WarnOfFailure(err, "cannot create directory '%s'", name)
	})
}

func touch(c *command.Call) error {
	return eachOperand(c, c.Args, func(name string) error {
		if _, err := c.Stat(name, true); err == nil || c.Has("c") && !command.IsRefusal(err) {
			return nil
		}
		return c.WarnOfFailure(c.WriteFile(name, nil, command.Append), "cannot touch '%s'", name)
	})
}

func rm(c *command.Call) error {
	if len(c.Args) == 0 && c.Has("f") {
		return nil
	}
	return eachOperand(c, c.Args, func(name string) error {
		entry, err := c.Stat(name, false)
		switch _, base := splitName(name); {
		case errors.Is(err, command.ErrMissing) && c.Has("f"):
			return nil
		case entry.Kind == workspace.Folder && !c.Has("r", "d"):
			err = command.Failf("%v", command.ErrFolder)
		case base == "." || base == "..":
			err = command.Failf("refusing to remove '.' or '..'")
		case entry.Kind == workspace.Folder:
			err = tell(c, c.Remove(name, c.Has("r")), "removed directory '%s'", name)
		default:
			err = tell(c, c.Remove(name, false), "removed '%s'", name)
		}
		return c.WarnOfFailure(err, "cannot remove '%s'", name)
	})
}

func rmdir(c *command.Call) error {
	return eachOperand(c, c.Args, func(name string) error {
		err := command.Failf("%v", command.ErrNotFolder)
		if kind := kindAt(c, name, false); kind == workspace.Folder || kind == workspace.Absent {
			err = c.Remove(name, false)
		}
		return c.WarnOfFailure(err, "failed to remove '%s'", name)
	})
}

// eachPair gives work each source of cp or mv that exists, with the whole name that it is to get.
func eachPair(c *command.Call, follow bool, work func(from, to string, source command.Entry) error) error {
	sources, target := c.Args, c.Value("t")
	if !c.Has("t") && len(sources) > 0 {
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
	}
	into := !c.Has("T") && kindAt(c, target, true) == workspace.Folder
	if !into && (len(sources) > 1 || c.Has("t")) {
		return command.Failf("target '%s' is not a directory", target)
	}
	return eachOperand(c, sources, func(from string) error {
		source, err := c.Stat(from, follow)
		if command.IsRefusal(err) {
			return fault.From(err).About(c.Name)
		} else if err != nil {
			c.Warn("cannot stat '%s': %s", from, c.Reason(err))
			return nil
		}
		to := target
		if _, base := splitName(from); into {
			to = command.Join(target, base)
		}
		switch existing, err := c.Stat(to, follow); {
		case err == nil && existing.Path == source.Path:
			c.Warn("'%s' and '%s' are the same file", from, to)
		case err == nil && (existing.Kind == workspace.Folder) != (source.Kind == workspace.Folder):
			c.Warn("cannot overwrite '%s' with '%s': only one is a directory", to, from)
		case err != nil && strings.HasSuffix(to, "/") && source.Kind != workspace.Folder:
			c.Warn("cannot create '%s': %v", to, command.ErrNotFolder)
		default:
			return work(from, to, source)
		}
		return nil
	})
}

func mv(c *command.Call) error {
	if len(c.Args) == 2 && !c.Has("t") && areTwoSpellings(c, c.Args[0], c.Args[1]) {
		return command.Unsupported("a move that changes only a name's case, where case is ignored,", "move it to another name, and from there in the next call")
	}
	return eachPair(c, false, func(from, to string, source command.Entry) (err error) {
		if source.Kind == workspace.Link && leadsTo(c, from, to) {
			c.Warn("'%s' and '%s' are the same file", from, to)
			return nil
		}
		if kindAt(c, to, false) != workspace.Absent {
			if c.Has("n") {
				return nil
			}
			err = c.Remove(to, false)
		}
		if err == nil {
			err = tell(c, c.Move(from, to), "renamed '%s' -> '%s'", from, to)
		}
		return c.WarnOfFailure(err, "cannot move '%s' to '%s'", from, to)
	})
}

// areTwoSpellings reports whether two names that differ in case stand for one entry.
func areTwoSpellings(c *command.Call, first, second string) bool {
	a, missingA := c.Stat(first, false)
	b, missingB := c.Stat(second, false)
	if missingA != nil || missingB != nil || a.Path == b.Path || !strings.EqualFold(a.Path.String(), b.Path.String()) {
		return false
	}
	return a.Kind == b.Kind && a.Size == b.Size && a.ModTime.Equal(b.ModTime)
}

// leadsTo reports whether a link leads to the entry that a name stands for.
func leadsTo(c *command.Call, link, name string) bool {
	target, broken := c.Stat(link, true)
	entry, missing := c.Stat(name, false)
	return broken == nil && missing == nil && target.Path == entry.Path
}

func cp(c *command.Call) error {
	if err := c.Use("fs_read"); err != nil {
		return err
	}
	return eachPair(c, true, func(from, to string, source command.Entry) error {
		switch target, err := c.View.Locate(c.Locate(to)); {
		case source.Kind != workspace.Folder:
		case !c.Has("r", "a"):
			c.Warn("-r not specified; omitting directory '%s'", from)
			return nil
		case err == nil && (source.Path.IsRoot() || strings.HasPrefix(target.String(), source.Path.String()+"/")):
			c.Warn("cannot copy a directory, '%s', into itself, '%s'", from, to)
			return nil
		}
		return copyEntry(c, from, to, workspace.Entry{Path: source.Path, Kind: source.Kind})
	})
}

func copyEntry(c *command.Call, from, to string, source workspace.Entry) error {
	switch {
	case source.Kind == workspace.Link:
		return command.Unsupported("copying the link "+from, "copy the files round it by name")
	case source.Kind != workspace.Folder:
		if c.Has("n") && kindAt(c, to, true) != workspace.Absent {
			return nil
		}
		return c.WarnOfFailure(tell(c, c.Copy(source.Path, to), "'%s' -> '%s'", from, to), "cannot create regular file '%s'", to)
	}
	entries, err := c.View.ReadDir(source.Path)
	if err != nil {
		return err
	}
	if kindAt(c, to, true) != workspace.Folder {
		if err := tell(c, c.MakeFolder(to, false), "'%s' -> '%s'", from, to); err != nil {
			return c.WarnOfFailure(err, "cannot create directory '%s'", to)
		}
	}
	for _, entry := range entries {
		name := entry.Path.Name()
		if err := cmp.Or(c.Err(), copyEntry(c, command.Join(from, name), command.Join(to, name), entry)); err != nil {
			return err
		}
	}
	return nil
}
