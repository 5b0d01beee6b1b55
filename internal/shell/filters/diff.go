package filters

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/patch"
	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

type differ struct {
	*command.Call
	// context is -1 for the normal format.
	context  int
	excluded []func(string) bool
}

// diffSide is one operand, or an entry under it.
type diffSide struct {
	name string
	command.Entry
}

func diff(c *command.Call) (err error) {
	d := differ{Call: c, context: -1}
	if c.Value("U", "unified") != "" {
		d.context, err = c.Count(0, "U", "unified")
	} else if c.Has("u", "unified") {
		d.context = patch.DefaultContext
	}
	if err != nil || len(c.Args) != 2 {
		return cmp.Or(err, command.Failf("two operands are needed"))
	}
	for _, wildcard := range c.Values("x") {
		d.excluded = append(d.excluded, regex.Wildcard(c.Script, wildcard, false))
	}
	if err := c.Use("fs_read"); err != nil {
		return err
	}
	a, foundA := d.side(c.Args[0], true)
	b, foundB := d.side(c.Args[1], true)
	if a.Kind == workspace.Folder && b.Kind == workspace.Regular {
		a, foundA = d.side(command.Join(a.name, path.Base(b.name)), true)
	} else if b.Kind == workspace.Folder && a.Kind == workspace.Regular {
		b, foundB = d.side(command.Join(b.name, path.Base(a.name)), true)
	}
	if !foundA || !foundB {
		return nil
	}
	return d.compare(a, b, true)
}

func (d *differ) side(name string, follow bool) (side diffSide, found bool) {
	side.name = name
	if name == "-" || name == "/dev/null" || name == "/dev/stdin" {
		side.Kind = workspace.Regular
		return side, true
	}
	var err error
	side.Entry, err = d.Stat(name, follow)
	if err != nil && (!d.Has("N") || !errors.Is(err, command.ErrMissing)) {
		d.Warn("%s: %s", text.QuotePath(name), d.Reason(err))
		return side, false
	}
	return side, true
}

func (d *differ) differs(format string, args ...any) {
	d.Out.Printf(format, args...)
	d.Status = max(d.Status, 1)
}

func (d *differ) compare(a, b diffSide, top bool) error {
	folderA, folderB := a.Kind == workspace.Folder, b.Kind == workspace.Folder
	switch {
	case !folderA && !folderB:
		return d.files(a, b, top)
	case a.Kind != b.Kind && a.Kind != workspace.Absent && b.Kind != workspace.Absent:
		kind := map[bool]string{true: "directory", false: "regular file"}
		d.differs("File %s is a %s while file %s is a %s\n", a.name, kind[folderA], b.name, kind[folderB])
	case !top && !d.Has("r"):
		d.Out.Printf("Common subdirectories: %s and %s\n", a.name, b.name)
	default:
		return d.folders(a, b)
	}
	return nil
}

func (d *differ) folders(a, b diffSide) error {
	if err := d.Use("fs_list"); err != nil {
		return err
	}
	holders := map[string][]string{}
	var names []string
	for _, side := range []diffSide{a, b} {
		if side.Kind == workspace.Absent {
			continue
		}
		entries, err := d.View.ReadDir(side.Path)
		if err != nil {
			d.Warn("%s: %s", text.QuotePath(side.name), d.Reason(err))
		}
		for _, entry := range entries {
			name := entry.Path.Name()
			names, holders[name] = append(names, name), append(holders[name], side.name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !d.Step() || slices.ContainsFunc(d.excluded, func(matches func(string) bool) bool { return matches(name) }) {
			continue
		}
		if len(holders[name]) == 1 && !d.Has("N") {
			d.differs("Only in %s: %s\n", holders[name][0], name)
			continue
		}
		innerA, foundA := d.side(command.Join(a.name, name), true)
		innerB, foundB := d.side(command.Join(b.name, name), true)
		if foundA && foundB {
			if err := d.compare(innerA, innerB, false); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *differ) files(a, b diffSide, top bool) error {
	const lineBytes = 64 // what the line diff keeps for each
	var contents [2][]byte
	defer d.Scope()()
	for i, side := range []diffSide{a, b} {
		var err error
		if side.Kind != workspace.Absent {
			contents[i], err = d.ReadAll(side.name)
		}
		if err != nil || !d.Hold(lineBytes*text.CountLines(contents[i])) {
			return err
		}
	}
	before, after := d.comparable(contents[0]), d.comparable(contents[1])
	isBinary := func(content []byte) bool {
		return bytes.IndexByte(content[:min(len(content), text.SniffBytes)], 0) >= 0
	}
	switch {
	case bytes.Equal(before, after):
		if d.Has("s") {
			d.Out.Printf("Files %s and %s are identical\n", a.name, b.name)
		}
	case d.Has("q"):
		d.differs("Files %s and %s differ\n", a.name, b.name)
	case !d.Has("a") && slices.ContainsFunc(contents[:], isBinary):
		d.differs("Binary files %s and %s differ\n", a.name, b.name)
	default:
		d.Status = max(d.Status, 1)
		if !top {
			d.Out.Line(strings.Join(slices.Concat([]string{"diff"}, d.FlagWords(), []string{a.name, b.name}), " "))
		}
		changes := patch.Diff(before, after)
		if d.context < 0 {
			d.normal(changes, [2][][]byte{slices.Collect(bytes.Lines(contents[0])), slices.Collect(bytes.Lines(contents[1]))})
			break
		}
		d.Out.Printf("--- %s\n+++ %s\n", d.label(a, 0), d.label(b, 1))
		// The lines are printed as they are, though the changes may have been found with blanks ignored.
		for hunk := range patch.Hunks(contents[0], contents[1], changes, d.context) {
			d.Out.Bytes(hunk.AppendTo(nil))
		}
	}
	return nil
}

// comparable gives the same lines without what the flags say to ignore.
func (d *differ) comparable(content []byte) []byte {
	if d.Has("i") {
		content = bytes.ToLower(content)
	}
	var reduce func([]byte) []byte
	switch {
	case d.Has("w"):
		reduce = func(line []byte) []byte { return bytes.Join(bytes.Fields(line), nil) }
	case d.Has("b"):
		reduce = func(line []byte) []byte { return bytes.Join(bytes.Fields(append([]byte("^"), line...)), []byte(" ")) }
	case d.Has("Z"):
		reduce = func(line []byte) []byte { return bytes.TrimRight(line, " \t\r\n") }
	case d.Has("strip-trailing-cr"):
		return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	default:
		return content
	}
	var reduced []byte
	for line := range bytes.Lines(content) {
		reduced = append(append(reduced, reduce(line)...), '\n')
	}
	return reduced
}

func (d *differ) label(side diffSide, place int) string {
	if labels := d.Values("label"); place < len(labels) {
		return labels[place]
	}
	stamp := "1970-01-01 00:00:00.000000000 +0000"
	if !side.ModTime.IsZero() {
		stamp = side.ModTime.Format(command.FullTime)
	}
	return text.QuotePath(side.name) + "\t" + stamp
}

func (d *differ) writeLines(mark string, lines [][]byte) {
	var out []byte
	for _, line := range lines {
		out = patch.AppendLine(append(out[:0], mark...), line)
		d.Out.Bytes(out)
	}
}

func (d *differ) normal(changes []patch.Change, lines [2][][]byte) {
	place := func(start, end int) string {
		if end-start > 1 {
			return fmt.Sprintf("%d,%d", start+1, end)
		}
		return strconv.Itoa(end)
	}
	for _, change := range changes {
		removed, added, letter := lines[0][change.OldStart:change.OldEnd], lines[1][change.NewStart:change.NewEnd], "c"
		if len(removed) == 0 {
			letter = "a"
		} else if len(added) == 0 {
			letter = "d"
		}
		d.Out.Line(place(change.OldStart, change.OldEnd) + letter + place(change.NewStart, change.NewEnd))
		d.writeLines("< ", removed)
		if letter == "c" {
			d.Out.Line("---")
		}
		d.writeLines("> ", added)
	}
}
