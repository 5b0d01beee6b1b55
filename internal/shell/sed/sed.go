// Package sed is GNU's sed, without the commands that start a program or write a file by name. It
// reaches files only through package command.
//
// The parser compiles a script into a flat list of instructions, with blocks and labels as jumps. The
// machine runs that list once for each line, over a pattern space and a hold space (GNU sed manual, "How
// sed Works"). With -i its output is staged as the file's new content.
package sed

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"paddock/internal/shell/command"
	"paddock/internal/text"
)

// Command is sed.
var Command = &command.Command{
	Name: "sed", Shows: true, Run: run,
	Flags: "n|quiet|silent e|expression= f|file= E|r|regexp-extended i|in-place=? s|separate z|null-data u|unbuffered",
}

func run(c *command.Call) error {
	if c.Has("i") {
		if err := c.Use("fs_patch"); err != nil {
			return err
		}
		if len(c.Args) > 0 && c.Args[0] == "" && (len(c.Args) > 2 || c.Has("e", "f")) {
			c.Args = c.Args[1:] // -i '', as macOS wants it
		}
	}
	source, err := scriptOf(c)
	if err != nil {
		return err
	}
	program, err := parse(c, source)
	if err != nil {
		return err
	}
	m := &machine{Call: c, program: program, quiet: c.Has("n") || strings.HasPrefix(source, "#n\n"), separator: c.Separator("z")}
	switch {
	case c.Has("i"):
		// A script that spells out the byte-order mark means to edit it. Any other leaves it in front.
		c.KeepBytes = strings.Contains(strings.ToLower(source), `\xef\xbb\xbf`) || strings.Contains(source, "\uFEFF")
		err = m.editInPlace()
	case c.Has("s"):
		for in := range m.inputs() {
			m.process(slices.Values([]*command.Reader{in}))
		}
	default:
		m.process(m.inputs())
	}
	c.Status = cmp.Or(m.exitStatus, c.Status)
	return err
}

func scriptOf(c *command.Call) (string, error) {
	var parts []string
	for _, flag := range c.Flags {
		switch flag.Name {
		case "e":
			parts = append(parts, flag.Value)
		case "f":
			content, err := c.ReadAll(flag.Value)
			if err != nil {
				return "", err
			}
			parts = append(parts, string(content))
		}
	}
	if parts == nil && len(c.Args) == 0 {
		return "", command.Failf("no script was given")
	} else if parts == nil {
		parts, c.Args = c.Args[:1], c.Args[1:]
	}
	return strings.Join(parts, "\n"), nil
}

func (m *machine) unreadable(name string, reason string) {
	m.Say("can't read %s: %s", text.QuotePath(name), reason)
	m.Status = 2
}

func (m *machine) inputs() iter.Seq[*command.Reader] {
	names := m.Args
	if len(names) == 0 {
		names = []string{"-"}
	}
	return func(yield func(*command.Reader) bool) {
		for i := 0; i < len(names) && !m.quit && !m.Stopped(); i++ {
			in, err := m.Open(names[i])
			if err != nil {
				m.unreadable(names[i], m.Reason(err))
				continue
			}
			more := yield(in)
			m.Done(in)
			if !more {
				return
			}
		}
	}
}

func (m *machine) editInPlace() error {
	if len(m.Args) == 0 {
		return command.Failf("no input files")
	}
	for _, name := range m.Args {
		entry, err := m.Stat(name, true)
		if m.quit || m.Err() != nil {
			break
		} else if err != nil && !command.IsRefusal(err) {
			m.unreadable(name, m.Reason(err))
			continue
		}
		if suffix := m.Value("i"); suffix != "" && err == nil {
			err = m.Copy(entry.Path, name+suffix)
		}
		if err == nil {
			err = m.EditFile(name, func(in *command.Reader) []byte {
				m.lacksSeparator = false
				return m.Divert("what sed writes", func() { m.process(slices.Values([]*command.Reader{in})) })
			})
		}
		if err := m.WarnOfFailure(err, "couldn't edit %s", text.QuotePath(name)); err != nil {
			return err
		}
	}
	return nil
}
