package files

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// splitName parts a path by its text alone, as dirname and basename do.
func splitName(name string) (folder, base string) {
	trimmed := strings.TrimRight(name, "/")
	if trimmed == "" && name != "" {
		return "/", "/"
	}
	slash := strings.LastIndexByte(trimmed, '/')
	if slash < 0 {
		return ".", trimmed
	}
	return cmp.Or(strings.TrimRight(trimmed[:slash], "/"), "/"), trimmed[slash+1:]
}

func basename(c *command.Call) error {
	names, suffix := c.Args, c.Value("s")
	if !c.Has("a", "s") && len(names) == 2 {
		names, suffix = names[:1], names[1]
	}
	if len(names) == 0 || !c.Has("a", "s") && len(names) > 1 {
		return command.Failf("missing or extra operand")
	}
	for _, name := range names {
		_, base := splitName(name)
		c.Out.String(cmp.Or(strings.TrimSuffix(base, suffix), base))
		c.Out.Byte(c.Separator("z"))
	}
	return nil
}

func dirname(c *command.Call) error {
	if len(c.Args) == 0 {
		return errNoOperand
	}
	for _, name := range c.Args {
		folder, _ := splitName(name)
		c.Out.String(folder)
		c.Out.Byte(c.Separator("z"))
	}
	return nil
}

func canonical(c *command.Call, name string) (string, error) {
	mustExist := name
	if !c.Has("e") {
		mustExist, _ = splitName(name)
	}
	p, err := c.View.Locate(c.Locate(name))
	if err == nil && !c.Has("m") && !p.IsRoot() {
		_, err = c.Stat(mustExist, true)
	}
	return c.View.Abs(p), err
}

func realpath(c *command.Call) error {
	if len(c.Args) == 0 {
		return errNoOperand
	}
	for _, name := range c.Args {
		resolved, err := canonical(c, name)
		if err == nil && c.Has("relative-to") {
			var base string
			base, err = canonical(c, c.Value("relative-to"))
			if err == nil {
				resolved, err = filepath.Rel(base, resolved)
			}
		}
		if err != nil {
			c.Warn("%s: %s", text.QuotePath(name), c.Reason(err))
			continue
		}
		c.Out.Line(filepath.ToSlash(resolved))
	}
	return nil
}

func readlink(c *command.Call) error {
	if len(c.Flags) > 0 || len(c.Args) == 0 {
		return realpath(c)
	}
	for _, name := range c.Args {
		switch entry, err := c.Stat(name, false); {
		case err != nil && !errors.Is(err, command.ErrMissing):
			c.Warn("%s: %s", text.QuotePath(name), c.Reason(err))
		case entry.Kind != workspace.Link:
			c.Status = 1
		default:
			c.Out.Line(entry.Target)
		}
	}
	return nil
}

func stat(c *command.Call) error {
	if !c.Has("c", "printf") {
		return command.Unsupported("stat without -c", "use fs_stat PATH, or stat -c with %n %s %a %A %F %y %Y")
	}
	format := c.Value("c") + "\n"
	if c.Has("printf") {
		format, _ = command.Unescape(c.Value("printf"), command.FormatEscapes)
	}
	for _, name := range c.Args {
		entry, err := c.Stat(name, c.Has("L"))
		if err != nil {
			c.Warn("cannot statx '%s': %s", name, c.Reason(err))
			continue
		}
		kind := [...]string{"", "regular file", "directory", "symbolic link", "special file"}[entry.Kind]
		if entry.Kind == workspace.Regular && entry.Size == 0 {
			kind = "regular empty file"
		}
		err = expandDirectives(c, format, map[string]string{
			"n": name, "s": fmt.Sprint(entry.Size), "a": fmt.Sprintf("%o", entry.Mode.Perm()), "A": modeText(entry.Kind, entry.Mode), "F": kind,
			"y": entry.ModTime.Format(command.FullTime), "Y": fmt.Sprint(entry.ModTime.Unix()),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// expandDirectives writes a format in which % and a key, with a width between them, stand for a value.
func expandDirectives(c *command.Call, format string, values map[string]string) error {
	for {
		plain, directive, more := strings.Cut(format, "%")
		c.Out.String(plain)
		if !more {
			return nil
		}
		format = strings.TrimLeft(directive, "-0123456789")
		width, key := directive[:len(directive)-len(format)], format[:min(len(format), 1)]
		if key == "T" {
			key = format[:min(len(format), 2)]
		}
		switch value, known := values[key]; {
		case key == "%":
			c.Out.Byte('%')
		case !known || len(width) > 4:
			return command.Unsupported(c.Name+"'s directive %"+width+key, "it takes %"+strings.Join(slices.Sorted(maps.Keys(values)), " %"))
		default:
			c.Out.Printf("%"+width+"s", value)
		}
		format = format[len(key):]
	}
}
