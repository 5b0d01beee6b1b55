// Package document names the parts of Markdown, JSON, YAML and TOML files, so that they can be listed,
// read and edited as definitions in code are. It works on decoded bytes and opens nothing.
//
// Each format is parsed by a pure Go library, whose errors are the format's own and not a grammar's
// guess, into one flat list of Nodes with byte offsets. An edit is a splice of the text, so comments
// and layout stay. Its result is parsed again, and is refused unless it is valid and every node
// outside the splice has kept its place in the tree.
package document

import (
	"bytes"
	"path"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/syntax"
	"paddock/internal/text"
)

// Format is a kind of document.
type Format string

// The formats. JSONC is JSON in which comments and trailing commas are allowed.
const (
	Markdown  Format = "Markdown"
	JSON      Format = "JSON"
	JSONC     Format = "JSON with comments"
	JSONLines Format = "JSON Lines"
	YAML      Format = "YAML"
	TOML      Format = "TOML"
)

const (
	// MaxSize is the size of the largest document that is parsed.
	MaxSize = 16 << 20
	// maxNodes bounds a parse's memory.
	maxNodes = 600_000
	// maxDepth is how deep parts still have names.
	maxDepth = 32
)

// FormatOf gives the format of a file by its slash-separated name, or "".
func FormatOf(name string) Format {
	name = strings.ToLower(name)
	switch path.Base(name) {
	case "composer.lock", "pipfile.lock", "flake.lock", "deno.lock", "package.resolved":
		return JSON
	case "bun.lock", ".babelrc", ".swcrc", ".jshintrc":
		return JSONC
	case "cargo.lock", "poetry.lock", "uv.lock", "pdm.lock", "pipfile":
		return TOML
	case "pubspec.lock", "pixi.lock", "chart.lock", "citation.cff", ".clang-format", ".clang-tidy":
		return YAML
	}
	switch path.Ext(name) {
	case ".md", ".markdown", ".mdx":
		return Markdown
	case ".json":
		if allowsComments(name) {
			return JSONC
		}
		return JSON
	case ".ipynb", ".geojson", ".webmanifest", ".avsc":
		return JSON
	case ".jsonc", ".code-workspace", ".code-snippets":
		return JSONC
	case ".jsonl", ".ndjson":
		return JSONLines
	case ".yaml", ".yml":
		return YAML
	case ".toml":
		return TOML
	}
	return ""
}

// allowsComments knows the .json files whose readers take comments and trailing commas.
func allowsComments(name string) bool {
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		if folder == ".vscode" || folder == ".devcontainer" || folder == ".zed" {
			return true
		}
	}
	for part := range strings.SplitSeq(path.Base(name), ".") {
		switch part {
		case "tsconfig", "jsconfig", "devcontainer", "eslintrc", "oxlintrc", "babelrc", "deno", "turbo", "nx", "rush", "typedoc", "tslint",
			"api-extractor", "markdownlint", "bundleconfig", "cspell", "pyrightconfig", "appsettings", "launchsettings", "language-configuration":
			return true
		}
	}
	return false
}

func (f Format) isJSON() bool { return f == JSON || f == JSONC || f == JSONLines }

// The kinds of node.
const (
	Section syntax.Kind = "section"
	Key     syntax.Kind = "key"
	Item    syntax.Kind = "item"
	Table   syntax.Kind = "table"
	// Stream is one of the several documents of a YAML file.
	Stream syntax.Kind = "document"
)

// Shape is the sort of value that a node has.
type Shape uint8

// The shapes.
const (
	Scalar Shape = iota
	Mapping
	Sequence
)

// Node is one named part of a document.
type Node struct {
	// Name is a heading's text, a key or an index. In TOML it may be a dotted path.
	Name string
	Kind syntax.Kind
	// Parent is an index of Nodes, or -1.
	Parent int
	// Start and End bound the node with its key, dash, heading or header, which ends by ValueStart.
	Start, ValueStart, End int
	Shape                  Shape

	depth uint8
	// level is a heading's.
	level uint8
	// inline nodes are separated by commas.
	inline bool
}

// Document is a parsed file.
type Document struct {
	// Nodes are in source order, each before those inside it.
	Nodes []Node
	// Problem is the first syntax error, if any. Nodes may then be missing.
	Problem *syntax.Problem

	format  Format
	content []byte
	// extension is the first comment or trailing comma of JSON that should have none.
	extension *syntax.Problem
	// template is set for YAML that is valid only once a program such as Helm has filled it in.
	template bool
}

// Parse reads a document. A syntax error is its Problem; the errors are for its size and line endings.
func (f Format) Parse(content []byte) (*Document, error) { return f.ParseTo(content, maxDepth) }

// ParseTo is Parse for a caller that needs only so many levels of JSON or YAML.
func (f Format) ParseTo(content []byte, levels int) (*Document, error) {
	d := &Document{format: f, content: content}
	switch {
	case f.isJSON():
		d.parseJSON(levels)
	case len(content) > MaxSize || separators(content) > maxNodes:
		return nil, f.tooLarge() // these libraries build a whole tree before it can be counted
	case bytes.IndexByte(content, '\n') < 0 && bytes.IndexByte(content, '\r') >= 0:
		return nil, fault.New(fault.Unsupported, "its lines end in CR alone, so it cannot be read by name").WithHint("read all of it, and " + useOldAndNew)
	case f == YAML:
		d.parseYAML(levels)
	case f == TOML:
		d.parseTOML()
	default:
		d.parseMarkdown()
	}
	if len(d.Nodes) > maxNodes {
		return nil, f.tooLarge()
	}
	return d, nil
}

func separators(content []byte) (count int) {
	for _, separator := range []string{"\n", ",", "[", "{", "- "} {
		count += bytes.Count(content, []byte(separator))
	}
	return count
}

func (f Format) tooLarge() error {
	return fault.New(fault.TooLarge, "this %s is too large to be read by name", f).WithHint("use search, and fs_read with line numbers")
}

// add appends a node, and gives its index.
func (d *Document) add(node Node) int {
	if node.Parent >= 0 {
		node.depth = d.Nodes[node.Parent].depth + 1
	}
	d.Nodes = append(d.Nodes, node)
	return len(d.Nodes) - 1
}

func (d *Document) fail(offset int, message string) {
	if d.Problem == nil {
		d.Problem = &syntax.Problem{Offset: min(max(offset, 0), len(d.content)), Message: strings.Join(strings.Fields(text.Clip(message, 160)), " ")}
	}
}

// Children gives the indices of the nodes directly in parent, which is -1 for the top.
func (d *Document) Children(parent int) (children []int) {
	for i := parent + 1; i < len(d.Nodes) && d.Nodes[i].Parent >= parent; i++ {
		if d.Nodes[i].Parent == parent {
			children = append(children, i)
		}
	}
	return children
}

// neighbours gives the siblings before and after a run of nodes, or -1.
func (d *Document) neighbours(first, last int) (before, after int) {
	before = -1
	for _, i := range d.Children(d.Nodes[first].Parent) {
		if i > last {
			return before, i
		} else if i < first {
			before = i
		}
	}
	return before, -1
}

func (d *Document) namesIn(parent int) (names []string) {
	for _, i := range d.Children(parent) {
		names = append(names, d.Nodes[i].Name)
	}
	return names
}

// qualified joins a node's name to those round it.
func (d *Document) qualified(i int) string {
	name := text.Clip(d.Nodes[i].Name, maxName)
	if parent := d.Nodes[i].Parent; parent >= 0 {
		return d.qualified(parent) + "." + name
	}
	return name
}

// lineOf gives the line of an offset, of which one at the very end is on the last.
func lineOf(content []byte, offset int) int {
	return min(syntax.NewLocator(content).Line(offset), max(1, text.CountLines(content)))
}
