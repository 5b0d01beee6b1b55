package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"paddock/internal/fault"
	"paddock/internal/syntax"
	"paddock/internal/text"
)

const (
	maxName = 300
	// maxParts bounds what one name may stand for.
	maxParts = 20
)

// part is a node, or in TOML a run of sibling nodes whose paths start alike.
type part struct {
	first, last int
	qualified   string
	// whole says that the name was the part's whole path, and not only its end.
	whole bool
}

// Find gives what a name means, which is several symbols for a repeated heading, a key of several
// YAML documents or a TOML table that is spread out. "name:LINE" picks the one that spans that line.
func (d *Document) Find(name string) ([]*syntax.Symbol, error) {
	parts, err := d.find(name)
	if err != nil {
		return nil, err
	}
	if len(parts) > maxParts || slices.ContainsFunc(parts, func(p part) bool { return d.inStream(p) != d.inStream(parts[0]) }) {
		return nil, d.ambiguous(name, parts)
	}
	return d.symbols(parts), nil
}

// Defining gives the headings of this name, or the keys whose whole path it is.
func (d *Document) Defining(name string) []*syntax.Symbol {
	return d.symbols(slices.DeleteFunc(d.named(name), func(p part) bool { return !p.whole && d.format != Markdown }))
}

// inStream is a part's path without its YAML document.
func (d *Document) inStream(p part) string {
	if d.Nodes[0].Kind != Stream {
		return p.qualified
	}
	_, path, _ := strings.Cut(p.qualified, ".")
	return path
}

func (d *Document) find(name string) ([]part, error) {
	name = strings.TrimSpace(name)
	parts := d.named(name)
	if at := strings.LastIndexByte(name, ':'); at > 0 && len(parts) == 0 {
		if line, err := strconv.Atoi(name[at+1:]); err == nil {
			name = name[:at]
			lines := syntax.NewLocator(d.content)
			parts = slices.DeleteFunc(d.named(name), func(p part) bool {
				return line < lines.Line(d.Nodes[p.first].Start) || line > lines.Line(d.Nodes[p.last].End)
			})
			if len(parts) == 0 && len(d.named(name)) > 0 {
				return nil, fault.New(fault.NotFound, "no %q spans line %d", text.Clip(name, maxName), line).
					WithHint("use one of: %s", syntax.Candidates(d.symbols(d.named(name))))
			}
		}
	}
	if len(parts) == 0 {
		return nil, d.notFound(name)
	}
	// The heading "Install" means no more at the top of a file than under its title.
	if d.format != Markdown && slices.ContainsFunc(parts, func(p part) bool { return p.whole }) {
		parts = slices.DeleteFunc(parts, func(p part) bool { return !p.whole })
	}
	return parts, nil
}

// named gives every part whose path is name, or ends in it.
func (d *Document) named(name string) []part {
	if d.format == Markdown {
		return d.namedSections(name)
	}
	match := func(path string) []part { return d.endingIn(path, func(name string) string { return name }) }
	if d.format == TOML {
		match = d.namedInTOML
	}
	keys := splitPath(name)
	parts := match(name)
	if len(parts) == 0 && len(keys) > 0 {
		parts = match(strings.Join(keys, "."))
	}
	if len(parts) == 0 {
		parts = d.throughNamedElement(strings.Join(keys, "."), match)
	}
	// Where a.b is both a key and a path, quotes choose the key.
	exact := func(p part) bool { return len(keys) > 0 && p.whole && d.Nodes[p.first].Name == keys[len(keys)-1] }
	if d.format != TOML && slices.ContainsFunc(parts, exact) {
		parts = slices.DeleteFunc(parts, func(p part) bool { return p.whole && !exact(p) })
	}
	return parts
}

// throughNamedElement lets an element of a list go by its member "name", as in steps.Checkout.run.
func (d *Document) throughNamedElement(path string, match func(path string) []part) (parts []part) {
	tries := 0
	for _, node := range d.Nodes {
		if node.Name != "name" || node.Shape != Scalar || node.Parent < 0 || tries > maxParts {
			continue
		}
		element := d.Nodes[node.Parent]
		index := element.Name[strings.LastIndexByte(element.Name, '.')+1:]
		front, back, ok := strings.Cut("."+path+".", "."+strings.Trim(string(d.content[node.ValueStart:node.End]), ` "'`)+".")
		if _, err := strconv.Atoi(index); !ok || err != nil || element.Kind == Key {
			continue
		}
		tries++
		own := d.qualified(node.Parent) + "."
		for _, p := range match(strings.Trim(front+"."+index+"."+back, ".")) {
			if strings.HasPrefix(p.qualified+".", own) {
				parts = append(parts, p)
			}
		}
	}
	return parts
}

var pathKey = text.LazyPattern(`"([^"]*)"|'([^']*)'|([^.\[\]"']+)`)

// splitPath takes a.b, a[0], a["b.c"], .a.b, $.a, [a.b] and the JSON Pointer /a/b (RFC 6901).
func splitPath(path string) (keys []string) {
	if pointer, ok := strings.CutPrefix(strings.TrimPrefix(path, "#"), "/"); ok {
		for key := range strings.SplitSeq(pointer, "/") {
			keys = append(keys, strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
		}
		return keys
	}
	for _, key := range pathKey().FindAllStringSubmatch(strings.TrimSuffix(strings.TrimPrefix(path, "$."), ":"), -1) {
		keys = append(keys, key[1]+key[2]+key[3])
	}
	return keys
}

// endingIn matches a path from its end, a name at a time, so that names may hold dots.
func (d *Document) endingIn(path string, fold func(string) string) (parts []part) {
	for i := range d.Nodes {
		rest := path
		for at := i; at >= 0; at = d.Nodes[at].Parent {
			front, ok := strings.CutSuffix(rest, fold(d.Nodes[at].Name))
			if parent := d.Nodes[at].Parent; ok && front == "" && rest != "" {
				parts = append(parts, part{i, i, d.qualified(i), parent < 0 || d.Nodes[parent].Kind == Stream})
			}
			if !ok || !strings.HasSuffix(front, ".") {
				break
			}
			rest = front[:len(front)-1]
		}
	}
	return parts
}

// namedSections takes "Install", "## Install", "Usage.Install", "Usage > Install" and "#install".
func (d *Document) namedSections(name string) []part {
	level, title := 0, name
	if marks, rest, ok := strings.Cut(name, " "); ok && strings.Trim(marks, "#") == "" {
		level, title = len(marks), rest
	}
	title = headingText([]byte(title))
	path := strings.NewReplacer(" > ", ".", ">", ".", " / ", ".", "/", ".").Replace(title)
	same := func(name string) string { return name }
	// A changelog's "1.2.0 - 2024-05-01" goes by its version.
	breaks := strings.NewReplacer(" - ", "\n", "(", "\n", ": ", "\n", " – ", "\n", " — ", "\n")
	lead := func(name string) string {
		name, _, _ = strings.Cut(breaks.Replace(name), "\n")
		return slug(name)
	}
	for _, try := range []struct {
		path string
		fold func(string) string
	}{{title, same}, {path, same}, {slug(title), slug}, {slug(path), slug}, {slug(path), lead}} {
		parts := slices.DeleteFunc(d.endingIn(try.path, try.fold), func(p part) bool { return level > 0 && int(d.Nodes[p.first].level) != level })
		if len(parts) > 0 {
			return parts
		}
	}
	return nil
}

// slug drops case, spaces, emoji and most punctuation, but not what tells C from C++ and C#.
func slug(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '+' || r == '#' {
			return unicode.ToLower(r)
		}
		return -1
	}, text.FoldLookalikes(strings.TrimLeft(name, "#")))
}

// namedInTOML also finds a table that only the paths of others imply, as tool.pytest.ini_options does.
func (d *Document) namedInTOML(path string) (parts []part) {
	wanted, covered := "."+path+".", 0
	for i, node := range d.Nodes {
		if node.Start < covered {
			continue
		}
		own := "." + d.qualified(i) + "."
		at := strings.Index(own, wanted)
		if at < 0 || path == "" {
			continue
		}
		found := part{i, i, own[1 : at+len(wanted)-1], at == 0}
		last := len(parts) - 1
		if last >= 0 && parts[last].qualified == found.qualified && d.Nodes[i-1].Start < covered && d.Nodes[parts[last].first].Parent == node.Parent {
			parts[last].last = i
		} else {
			parts = append(parts, found)
		}
		covered = node.End
	}
	return parts
}

func (d *Document) symbols(parts []part) []*syntax.Symbol {
	lines := syntax.NewLocator(d.content)
	symbols := make([]*syntax.Symbol, len(parts))
	for i, p := range parts {
		symbol := d.symbol(p.first, lines)
		symbol.Qualified, symbol.End = p.qualified, d.Nodes[p.last].End
		if i < maxParts {
			symbol.DocStart = d.docStart(p.first)
		}
		symbol.DocLine, symbol.EndLine = lines.Line(symbol.DocStart), lines.Line(symbol.End)
		symbols[i] = &symbol
	}
	return symbols
}

func (d *Document) ambiguous(name string, parts []part) error {
	return fault.New(fault.Ambiguous, "%q names %d places", text.Clip(name, maxName), len(parts)).
		WithHint("use one of: %s", syntax.Candidates(d.symbols(parts)))
}

func (d *Document) notFound(name string) error {
	noun := "key"
	if d.format == Markdown {
		noun = "heading"
	}
	err := fault.New(fault.NotFound, "no %s %q in this file", noun, text.Clip(name, maxName))
	if d.Problem != nil {
		return fault.New(fault.NotFound, "%s, which %s", err.Message, d.describeProblem()).WithHint("use line numbers to read it, and {old,new} to edit it")
	}
	if near := d.nearest(syntax.SymbolName(name)); len(near) > 0 {
		return err.WithHint("nearest: %s; to add a %s, use fs_patch with insert and a neighbour as symbol", strings.Join(near, ", "), noun)
	}
	return err.WithHint("ast_symbols with path outlines the file; to add a %s, use fs_patch with insert and a neighbour as symbol", noun)
}

// nearest weighs the first nodes, and in a large file those later ones that hold the name.
func (d *Document) nearest(name syntax.SymbolName) []string {
	const most = 2000
	var weighed syntax.Outline
	for i, node := range d.Nodes {
		if len(weighed.Symbols) < 2*most && node.Kind != Item && (i < most || strings.Contains(node.Name, name.Last())) {
			weighed.Symbols = append(weighed.Symbols, syntax.Symbol{Name: text.Clip(node.Name, maxName), Qualified: oneLine(d.qualified(i))})
		}
	}
	return weighed.Nearest(name)
}

func (d *Document) describeProblem() string {
	if d.template {
		return "is a template, not yet YAML"
	}
	return fmt.Sprintf("has a syntax error at line %d: %s", lineOf(d.content, d.Problem.Offset), d.Problem.Message)
}
