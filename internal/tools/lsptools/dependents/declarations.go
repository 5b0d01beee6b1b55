package dependents

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"paddock/internal/text"
)

// dialect is how the files of a language depend on each other.
type dialect interface {
	parse(f *file, content []byte) *declarations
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
	case ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte", ".json":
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
	// body is more text, whose own edit may alter an inferred type, as by changing which statements are reached.
	body []byte
	// isImport marks a name that is brought in, and private one that no other file can see.
	isImport, private bool
	// member names a method or an attribute, as Type.name.
	member string
	// owner is that type, if a change of the member may be one of the type: see tellOwners.
	owner string
	// signature is the part of such a member that is written out.
	signature []byte
	// isBare marks a Go struct that embeds nothing, and isField a field, whose value can name a member with no dot.
	isBare, isField bool
	// statement is the import or re-export that declares it.
	statement []byte
}

type declarations struct {
	list []declaration
	// header is what concerns the whole file, such as Go's package clause.
	header string
	// opaque marks a file that could not be parsed, and broken one that its own compiler could not parse either.
	opaque, broken bool
}

// keys tells declarations apart. Among those of one name, such as overloads, the order counts.
func (d *declarations) keys() []string {
	keys, seen := make([]string, len(d.list)), map[string]int{}
	for i, one := range d.list {
		name := fmt.Sprint(one.member, one.names)
		seen[name]++
		keys[i] = fmt.Sprintf("%s %d %t %s\x00%s", name, seen[name], one.private, one.surface, one.body)
	}
	return keys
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
			if !changed.usedIn(one.surface) && (!one.isField || !changed.in(one.surface)) {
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
		if d.owner != "" {
			set[d.owner+"."+strings.TrimPrefix(name, ".")] = true
		}
	}
}

var callee = text.LazyPattern(`(\w+)(?:<[^(\n]*>|\[[^(\n]*\])? ?\(`)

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
		before = f.dialect.parse(f, change.Before)
	}
	if !change.Deleted {
		after = f.dialect.parse(f, change.After)
	}
	f.parsed = after
	if after.broken && f.narrow { // its own error is the news
		return nil
	}
	if before.opaque || after.opaque || before.header != after.header && !change.Created && !change.Deleted {
		return names{everything: true}
	}
	keys := slices.Concat(before.keys(), after.keys())
	if f.narrow {
		f.weighMembers(before.list, after.list)
	}
	all := slices.Concat(before.list, after.list)
	surplus, lines := map[string]int{}, map[string]int{}
	offered, remaining, hasStar := names{}, names{}, false
	for i, one := range all {
		sign := 1
		if i >= len(before.list) {
			one.addTo(remaining)
		} else {
			sign, hasStar = -1, hasStar || one.isImport && len(one.names) == 0
			if !one.private {
				one.addTo(offered)
			}
		}
		surplus[keys[i]] += sign
		for line := range bytes.Lines(one.surface) {
			lines[string(line)] += sign
		}
	}
	local, visible := names{}, names{}
	for i, one := range all {
		count := surplus[keys[i]]
		if count == 0 {
			continue
		}
		if one.isImport && count < 0 {
			one.addTo(f.unimported)
		}
		replaces := hasStar
		for _, name := range one.names {
			edited[name] = edited[name] || !remaining[name] && !one.isImport
			replaces = replaces || offered[name]
		}
		one.addTo(local)
		if one.private || one.isImport && !replaces {
			continue
		}
		one.addTo(visible)
		if f.dialect == (python{}) && one.member == "" && !one.isImport { // a module can be passed for a protocol
			declaration{names: one.names, owner: everything}.addTo(visible)
		}
	}
	f.added = maps.Clone(visible)
	maps.DeleteFunc(f.added, func(name string, _ bool) bool { return offered[name] })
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

// weighMembers has a member that is gone, or has another signature, change its whole type: code may rely on
// it unspelt, through an abstract class, a second base or a protocol. A new Go method need not.
func (f *file) weighMembers(before, after []declaration) {
	old, kept := names{"": true}, names{}
	for _, one := range after {
		kept[one.member+" "+string(one.signature)] = true
	}
	for i, one := range before {
		old[one.member] = true
		if one.owner != "" && !kept[one.member+" "+string(one.signature)] {
			before[i].names, before[i].owner = append([]string{one.owner}, one.names...), ""
		}
	}
	for i, one := range after {
		if owner, name, _ := strings.Cut(one.member, "."); !old[one.member] && f.dialect == (golang{}) {
			after[i].names, after[i].owner = []string{name}, owner
		}
	}
}

// takenFrom gives the names under which a file imports or offers again the module with these keys.
func (f *file) takenFrom(keys []string) names {
	taken, list := names{}, f.declarations().list
	if f.dialect == (python{}) { // a function may have imports of its own
		list = pythonImports(f.text)
	}
	for _, one := range list {
		if one.statement != nil && slices.ContainsFunc(f.dialect.imports(&file{name: f.name, text: one.statement}), func(key string) bool { return slices.Contains(keys, key) }) {
			one.addTo(taken)
		}
	}
	if len(taken) == 0 || f.dialect == (ecmaScript{}) && (starExport().Match(f.text) || loadsModule(f.text)) {
		taken[everything] = true
	}
	return taken
}

func (f *file) declarations() *declarations {
	if f.parsed == nil {
		f.parsed = f.dialect.parse(f, f.text)
	}
	return f.parsed
}

// global serves a language whose imports are not read: any file may use any other's names.
type global struct{}

var (
	slashComment = text.LazyPattern(`(?m)^[ \t]*(?:/\*(?s:.*?)\*/|//(?:[^/\n].*)?$)|(\x60[^\x60]*\x60)`)
	plainImport  = text.LazyPattern(`(?m)^(?:import|use|using|#include) .*$`)
	// declaresType has the extensions of languages in which a function's body has no say in its type.
	declaresType = []string{".java", ".cs", ".rs", ".c", ".cc", ".cpp", ".cxx", ".kt", ".swift"}
)

func (global) parse(f *file, content []byte) *declarations {
	parsed, rest := outlined(f, content, slashComment(), func(function []byte, nameAt int) body {
		start := outsideBrackets(function, nameAt, '{')
		if start < 0 || bytes.ContainsRune(function[:start], '=') {
			return body{}
		}
		return body{start: start, inferred: !slices.Contains(declaresType, path.Ext(f.name))}
	})
	rest = withoutComments(rest, slashComment())
	// What a header includes, its includers get too.
	if !strings.HasPrefix(path.Ext(f.name), ".h") {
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
