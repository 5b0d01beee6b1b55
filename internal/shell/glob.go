package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
	"paddock/internal/workspace"
)

// glob does pathname expansion (POSIX XCU 2.6.6): it adds the matching names as sorted fields. It
// returns false if the word must stay as it is, because nothing matched and nullglob is off.
func (e *expansion) glob(wildcard string) bool {
	if !pattern.HasMeta(wildcard, 0) {
		return false
	}
	first := len(e.fields)
	e.Abort(e.newCall(nil, e.streams).Run(&command.Command{Name: "glob", Needs: "fs_list", Run: func(c *command.Call) error {
		g := globber{expansion: e, call: c, parts: strings.Split(wildcard, "/")}
		g.tests = make([]func(string) bool, len(g.parts))
		g.descend("", 0)
		return nil
	}}))
	slices.Sort(e.fields[first:])
	return len(e.fields) > first || e.nullglob
}

type globber struct {
	*expansion
	call  *command.Call
	parts []string
	tests []func(string) bool
}

func (g *globber) found(name string) {
	if g.grow(len(name) + wordBytes) {
		g.fields = append(g.fields, name)
	}
}

// descend matches the parts from at on, under a prefix that is empty or ends in a slash.
func (g *globber) descend(prefix string, at int) {
	part, last := g.parts[at], at == len(g.parts)-1
	if !g.Step() {
		return
	}
	if !pattern.HasMeta(part, 0) {
		if name := prefix + unquoteWildcard(part); !last {
			g.descend(name+"/", at+1)
		} else if g.exists(name) {
			g.found(name)
		}
		return
	}
	recursive := part == "**" && g.globstar
	if recursive && !last {
		g.descend(prefix, at+1)
	}
	if g.tests[at] == nil {
		g.tests[at] = regex.Wildcard(g.Script, part, false)
	}
	for _, entry := range g.entries(prefix) {
		name := entry.name
		if name[0] == '.' && !g.dotglob && part[0] != '.' && !strings.HasPrefix(part, `\.`) || !g.tests[at](name) {
			continue
		}
		if last {
			g.found(prefix + name)
		}
		switch {
		case entry.denied:
		case recursive && entry.folder:
			g.descend(prefix+name+"/", at)
		case !recursive && !last && !entry.regular:
			g.descend(prefix+name+"/", at+1)
		}
	}
}

func (g *globber) exists(name string) bool {
	if abs, beyond := g.beyond(name); beyond {
		return slices.ContainsFunc(g.entries(path.Dir(abs)+"/"), func(entry listed) bool { return entry.name == path.Base(abs) })
	}
	_, err := g.call.Stat(name, false)
	_, shows := g.call.Listed(name, err)
	return err == nil || shows
}

// listed is a name in a folder. A link is neither a folder nor regular.
type listed struct {
	name                    string
	folder, regular, denied bool
}

func (g *globber) entries(prefix string) (all []listed) {
	if abs, beyond := g.beyond(prefix + "."); beyond {
		all, _ = launcher{g.shell}.listOutside(abs)
		return all
	}
	folder, err := g.call.Stat(prefix+"./", true)
	if err != nil {
		return nil // as in bash, the word then stands for itself, and the command says why it fails
	}
	entries, _ := g.View.ReadDir(folder.Path)
	all = make([]listed, len(entries))
	for i, entry := range entries {
		all[i] = listed{entry.Path.Name(), entry.Kind == workspace.Folder, entry.Kind == workspace.Regular, entry.Denied}
	}
	return all
}

func unquoteWildcard(part string) string {
	if !strings.Contains(part, `\`) {
		return part
	}
	var name []byte
	for i := 0; i < len(part); i++ {
		if part[i] == '\\' && i+1 < len(part) {
			i++
		}
		name = append(name, part[i])
	}
	return string(name)
}
