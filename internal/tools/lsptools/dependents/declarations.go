package dependents

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"paddock/internal/syntax"
)

// dialect is how the files of a language depend on each other.
type dialect interface {
	parse(name string, content []byte) *declarations
	// imports gives a key for each thing that a file imports.
	imports(f *file) []string
	// reach says how to find the importers that the news of a file may concern.
	reach(f *file, news names, m *modules) reach
	// sees reports whether a name that another file declares is visible in f.
	sees(f, declaring *file, name string) bool
	// forwards reports whether a module can offer a name that it never spells, as with export *.
	forwards() bool
}

// reach has the keys by which a file is imported. Each importer holds one of the literals or lies in the
// folder, which ends in /** if those below it count too.
type reach struct {
	keys, literals []string
	folder         string
}

func dialectOf(name string) dialect {
	switch strings.ToLower(path.Ext(name)) {
	case ".go":
		return golang{}
	case ".py", ".pyi":
		return python{}
	case ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte":
		return ecmaScript{}
	}
	return global{}
}

// declaration is a top-level part of a file.
type declaration struct {
	// names is empty for code whose effect has no name.
	names []string
	// surface is the text that its type can depend on.
	surface []byte
	// isImport marks a name that is brought in, and private one that no other file can see.
	isImport, private bool
}

type declarations struct {
	list []declaration
	// header is what concerns the whole file, such as Go's package clause.
	header string
	// opaque marks a file that could not be parsed.
	opaque bool
}

// standsForAll are the names whose declarations decide what importers see under other names.
var standsForAll = []string{"default", "exports", "global", "__all__", "__getattr__"}

// affected gives the names that other files can see and whose declarations lead to a changed one.
func (d *declarations) affected(changed names) names {
	if d.opaque || changed[everything] {
		return names{everything: true}
	}
	visible, pending := names{}, slices.Clone(d.list)
	for len(changed) > 0 {
		next := names{}
		pending = slices.DeleteFunc(pending, func(one declaration) bool {
			if !changed.in(one.surface) {
				return false
			}
			one.addTo(next)
			if !one.private {
				one.addTo(visible)
			}
			return true
		})
		changed = next
	}
	return visible
}

func (d declaration) addTo(set names) {
	if len(d.names) == 0 {
		set[everything] = true
	}
	for _, name := range d.names {
		if slices.Contains(standsForAll, name) {
			name = everything
		}
		if name != "_" {
			set[name] = true
		}
	}
}

var callee = lazily(`(\w+)(?:<[^(\n]*>|\[[^(\n]*\])? ?\(`)

// differences gives the names that a change alters for other files. It adds to edited those on the
// very lines that differ, whose users are the likeliest to break.
func (f *file) differences(change Change, edited names) names {
	switch {
	case change.After == nil && !change.Deleted, change.Before == nil && !change.Created:
		return names{everything: true}
	case (change.Created || change.Deleted) && f.dialect.forwards(): // an import may now lead to another file, or none
		return names{everything: true}
	}
	before, after := &declarations{}, &declarations{}
	if !change.Created {
		before = f.dialect.parse(f.name, change.Before)
	}
	if !change.Deleted {
		after = f.dialect.parse(f.name, change.After)
	}
	f.parsed = after
	if before.opaque || after.opaque || before.header != after.header && !change.Created && !change.Deleted {
		return names{everything: true}
	}
	surplus, lines := map[string]int{}, map[string]int{}
	for sign, side := range map[int]*declarations{-1: before, 1: after} {
		for _, one := range side.list {
			surplus[string(one.surface)] += sign
			for line := range bytes.Lines(one.surface) {
				lines[string(line)] += sign
			}
		}
	}
	local, visible := names{}, names{}
	for _, one := range slices.Concat(before.list, after.list) {
		if count := surplus[string(one.surface)]; count != 0 {
			one.addTo(local)
			if !one.private && (!one.isImport || count < 0) {
				one.addTo(visible)
			}
		}
	}
	for line, count := range lines {
		for _, called := range callee().FindAllStringSubmatch(line, min(count*count, 2)) {
			edited[called[1]] = called[1] != "func"
		}
	}
	if change.Deleted && f.dialect == (golang{}) && !isGoTest(f) {
		visible[packageItself] = true
	}
	own := declarations{list: slices.DeleteFunc(slices.Clone(after.list), func(one declaration) bool { return one.isImport })}
	maps.Copy(visible, own.affected(local))
	return visible
}

// outlined cuts a file up by its outline, and gives the text between the symbols too. bodyStart
// gives the offset in a function's text from which nothing shows in its type, or -1.
func outlined(name string, content []byte, withComments bool, bodyStart func(function []byte, nameAt int) int) (_ *declarations, rest []byte) {
	outline, err := syntax.OutlineOf(name, content)
	if err != nil || outline.ErrorLine > 0 {
		return &declarations{opaque: true}, nil
	}
	parsed, end := &declarations{}, 0
	for i, top := range outline.Symbols {
		if top.Depth > 0 {
			continue
		}
		at := top.DecoratorStart
		if withComments {
			at = top.DocStart
		}
		rest = append(append(rest, content[min(end, at):at]...), '\n')
		end = max(end, top.End)
		one := declaration{names: wordsOf(top.Qualified)}
		for j, inner := range outline.Symbols[i:] {
			if j > 0 && inner.Depth == 0 {
				break
			}
			// The members of a namespace or of C's enum are used without its name.
			if j > 0 && dialectOf(name) == (global{}) && inner.Start >= at {
				one.names = append(one.names, inner.Name)
			}
			if !inner.Kind.IsCallable() || inner.Start < at || inner.End > top.End {
				continue
			}
			if body := bodyStart(content[inner.Start:inner.End], max(inner.NameAt.Offset-inner.Start, 0)); body >= 0 {
				one.surface, at = append(one.surface, content[at:inner.Start+body]...), inner.End
			}
		}
		one.surface = append(one.surface, content[at:top.End]...)
		parsed.list = append(parsed.list, one)
	}
	return parsed, append(rest, content[end:]...)
}

// addRest adds, as one declaration with no name, the code that is neither a symbol nor an import.
func (d *declarations) addRest(rest []byte) {
	if code := bytes.Join(bytes.FieldsFunc(rest, func(r rune) bool { return r <= ' ' || r == ';' }), []byte(" ")); len(code) > 0 {
		d.list = append(d.list, declaration{surface: code})
	}
}

// outsideBrackets finds the first of a byte, from an offset on, that no round or square bracket encloses.
func outsideBrackets(content []byte, from int, wanted byte) int {
	depth := 0
	for at := from; at < len(content); at++ {
		switch c := content[at]; {
		case c == wanted && depth == 0:
			return at
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		}
	}
	return -1
}

// global serves a language whose imports are not read: any file may use any other's names.
type global struct{}

var (
	slashComment = lazily(`(?m)^[ \t]*(?:/\*(?s:.*?)\*/|//(?:[^/\n].*)?$)`)
	plainImport  = lazily(`(?m)^(?:import|use|using|#include) .*$`)
	// declaresType has the extensions of languages in which a function's body has no say in its type.
	declaresType = []string{".java", ".cs", ".rs", ".c", ".cc", ".cpp", ".cxx", ".kt", ".swift"}
)

func (global) parse(name string, content []byte) *declarations {
	parsed, rest := outlined(name, content, false, func(function []byte, nameAt int) int {
		body := outsideBrackets(function, nameAt, '{')
		if body < 0 || !slices.Contains(declaresType, path.Ext(name)) || bytes.ContainsRune(function[:body], '=') {
			return -1
		}
		return body
	})
	rest = slashComment().ReplaceAll(rest, nil)
	// What a header includes, its includers get too.
	if !strings.HasPrefix(path.Ext(name), ".h") {
		for _, line := range plainImport().FindAll(rest, -1) {
			parsed.list = append(parsed.list, declaration{names: wordsOf(string(line)), surface: line, isImport: true, private: true})
		}
		rest = plainImport().ReplaceAll(rest, nil)
	}
	parsed.addRest(rest)
	return parsed
}

const anyFile = "any file"

func (global) imports(*file) []string { return []string{anyFile} }

func (global) reach(_ *file, news names, _ *modules) reach {
	if news[everything] {
		return reach{keys: []string{anyFile}, folder: "./**"}
	}
	return reach{keys: []string{anyFile}, literals: slices.Sorted(maps.Keys(news))}
}

func (global) sees(_, _ *file, _ string) bool { return true }
func (global) forwards() bool                 { return false }
