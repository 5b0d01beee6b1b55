package files

import (
	"math"
	"slices"

	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
	"paddock/internal/workspace"
)

type measurer struct {
	*command.Call
	deepest  int
	excluded []func(string) bool
}

func du(c *command.Call) (err error) {
	m := measurer{Call: c}
	m.deepest, err = c.Count(math.MaxInt, "d")
	if err != nil {
		return err
	}
	if c.Has("s") {
		m.deepest = 0
	}
	for _, wildcard := range c.Values("exclude") {
		m.excluded = append(m.excluded, regex.Wildcard(c.Script, wildcard, false))
	}
	if len(c.Args) == 0 {
		c.Args = []string{"."}
	}
	var total int64
	for _, name := range c.Args {
		if entry, err := c.Stat(name, false); err != nil {
			c.Warn("cannot access '%s': %s", name, c.Reason(err))
		} else {
			total += m.measure(name, entry, 0)
		}
	}
	if c.Has("c") {
		m.print(total, "total")
	}
	return nil
}

func (m *measurer) measure(name string, entry command.Entry, depth int) int64 {
	size := diskBytes(entry.Info)
	if m.Has("b", "apparent-size") {
		size = entry.Size
	}
	for _, inner := range entriesOf(m.Call, name, entry.Path, entry.Kind) {
		if inner.Denied {
			m.Footer.Skip("denied", 1)
		} else if !slices.ContainsFunc(m.excluded, func(matches func(string) bool) bool { return matches(inner.Path.Name()) }) {
			info, _ := m.View.Stat(inner.Path) // one that has just gone takes no room
			size += m.measure(command.Join(name, inner.Path.Name()), command.Entry{Path: inner.Path, Info: info}, depth+1)
		}
	}
	if depth == 0 || depth <= m.deepest && (entry.Kind == workspace.Folder || m.Has("a")) {
		m.print(size, name)
	}
	return size
}

func (m *measurer) print(size int64, name string) {
	unit := map[string]int64{"": 1 << 10, "k": 1 << 10, "b": 1, "m": 1 << 20}[m.Last("b", "k", "m").Name]
	m.Out.Line(sizeText(size, m.Has("h"), unit) + "\t" + name)
}

// entriesOf lists a folder on the way down a tree, and gives nothing for anything else.
func entriesOf(c *command.Call, name string, p workspace.Path, kind workspace.Kind) []workspace.Entry {
	if kind != workspace.Folder || c.Stopped() {
		return nil
	}
	entries, err := c.View.ReadDir(p)
	if err != nil {
		c.Warn("'%s': %s", name, c.Reason(err))
	}
	return entries
}
