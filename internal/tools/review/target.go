package review

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"paddock/internal/syntax"
)

// target is a changed symbol whose users are sought, and what is known of them so far.
type target struct {
	symbolChange
	// home is the file that defined it at the base, which is where its users expect it.
	home *file
	// name is the word that a user writes. owner is the type that it is a member of, if any, and
	// module the word by which other files import it.
	name, owner, module string
	// goPackage stands in for module in Go.
	goPackage goPackage

	uses []use
	// shared is set once another definition of the name has been seen.
	shared bool
	// unparsed counts files that hold the word and were not looked into.
	unparsed int
}

type use struct {
	path         string
	line         int
	caller, text string
	test, likely bool
}

// breaking reports whether the change can break a user outright.
func (t *target) breaking() bool { return t.change == removed || t.change == redefined }

func (t *target) isGo() bool { return t.home.language.Name == "go" }

func targetsOf(files []*file) (targets []*target) {
	for _, f := range files {
		for _, c := range f.symbols {
			if t := newTarget(f, c); t != nil && !slices.ContainsFunc(targets[max(0, len(targets)-8):], t.same) {
				targets = append(targets, t)
			}
		}
	}
	slices.SortStableFunc(targets, func(a, b *target) int { return severityRank(a.change) - severityRank(b.change) })
	return targets
}

// same is true of neighbouring overloads, whose users cannot be told apart.
func (t *target) same(other *target) bool {
	return t.home == other.home && t.name == other.name && t.owner == other.owner
}

func newTarget(f *file, c symbolChange) *target {
	d := c.before
	if c.change == added || isTest(f.Path) || d.Kind == syntax.Module || d.Kind == syntax.Impl || c.change == moved && c.from == nil {
		return nil
	}
	t := &target{symbolChange: c, home: f, name: d.Name}
	if c.from != nil {
		t.home = c.from
	}
	if holders := strings.Split(d.Qualified, "."); len(holders) > 1 {
		t.owner = holders[len(holders)-2]
	}
	if t.owner != "" && (d.Kind == syntax.Constructor || slices.Contains([]string{"__init__", "constructor", "initialize", "__construct"}, t.name)) {
		t.name, t.owner = t.owner, ""
	}
	if t.owner == "" && slices.Contains([]string{"main", "init", "_"}, t.name) || strings.HasPrefix(t.name, "__") && strings.HasSuffix(t.name, "__") {
		return nil // the language calls these
	}
	if t.isGo() {
		return t
	}
	t.module = strings.TrimSuffix(path.Base(t.home.oldPath()), path.Ext(t.home.oldPath()))
	if slices.Contains([]string{"index", "__init__", "mod", "lib"}, t.module) {
		t.module = path.Base(path.Dir(t.home.oldPath()))
	}
	// Only whole words are indexed, and "date-utils" is two.
	t.module = t.module[strings.LastIndexAny(t.module, "-.")+1:]
	return t
}

// proximity is how closely a file is tied to a target.
type proximity int

const (
	sameFile proximity = iota
	sameFolder
	// namesHome is a file that mentions the target's type, or its module if it has no type.
	namesHome
	// importsHome is a Go file that imports a member's package and does not mention its type.
	importsHome
	elsewhere
	outOfReach
)

func (t *target) proximity(c *candidate) proximity {
	first, _ := utf8.DecodeRuneInString(t.name)
	switch folder := path.Dir(c.path); {
	case family(c.language) != family(t.home.language):
		return outOfReach
	case c.path == t.home.Path:
		return sameFile
	case folder == path.Dir(t.home.Path) || folder == path.Dir(t.home.oldPath()):
		return sameFolder
	case t.isGo() && !unicode.IsUpper(first):
		return outOfReach
	case t.isGo() && c.goHeader.qualifierFor(t.goPackage) == "":
		if t.owner == "" {
			return outOfReach
		}
	case t.isGo() && t.owner != "" && !c.words[t.owner]:
		return importsHome
	case t.isGo() || c.words[cmp.Or(t.owner, t.module)]:
		return namesHome
	}
	return elsewhere
}

// checkOccurrence looks at the code round one occurrence of the name: can it mean the target, and is that likely?
func (t *target) checkOccurrence(c *candidate, near proximity, content []byte, offset int) (possible, likely bool) {
	before, after := bytes.TrimRight(content[:offset], " \t\r\n"), content[offset+len(t.name):]
	selected := slices.ContainsFunc([]string{".", "->", "::"}, func(operator string) bool { return bytes.HasSuffix(before, []byte(operator)) }) &&
		!bytes.HasSuffix(before, []byte("...")) && (len(before) == offset || !isCommentLine(content, len(before)))
	qualifier, isField := lastWord(bytes.TrimSuffix(before, []byte("."))), t.before.Kind == syntax.Field
	switch {
	case t.isGo() && t.owner != "" && selected:
		// A variable often has the name of its type's package, but not in a file that imports that.
		return !c.goHeader.namesPackage(qualifier), near <= namesHome || near == importsHome && !isField
	case t.isGo() && t.owner != "":
		return isField && bytes.HasPrefix(after, []byte(":")), near <= namesHome
	case t.isGo() && selected:
		return qualifier != "" && qualifier == c.goHeader.qualifierFor(t.goPackage), true
	case t.isGo():
		return near <= sameFolder || c.goHeader.qualifierFor(t.goPackage) == ".", true
	case t.owner != "":
		return true, near == sameFile || selected && near <= namesHome
	}
	return true, near <= namesHome
}

// isCommentLine spots a sentence's full stop, which would pass for a selector on the next line.
func isCommentLine(content []byte, end int) bool {
	line := content[syntax.LineStart(content, end):end]
	return bytes.Contains(line, []byte("//")) || bytes.Contains(line, []byte("#"))
}

func lastWord(code []byte) string {
	start := len(code)
	for start > 0 && syntax.IsWordByte(code[start-1]) {
		start--
	}
	return string(code[start:])
}
