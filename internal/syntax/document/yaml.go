package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"paddock/internal/syntax"
	"paddock/internal/text"
)

var (
	// control is an action of a template that may add or drop lines.
	control   = text.LazyPattern(`(?m)^[ \t]*(?:\{\{-? *(?:if|else|end|range|with|define|include|template|toYaml|/\*)|\{%|<%)|\{\{- `)
	directive = text.LazyPattern(`(?m)^%YAML .*`)
)

func (d *Document) parseYAML(levels int) {
	code := d.content
	if bytes.Contains(code, []byte("%YAML ")) {
		// The library refuses every version but 1.1.
		code = directive().ReplaceAllFunc(code, func(line []byte) []byte { return append([]byte("#"), line[1:]...) })
	}
	d.loadYAML(code, levels)
	if d.Problem == nil {
		return
	}
	if filled := withoutActions(code); !bytes.Equal(filled, code) {
		d.Nodes, d.Problem, d.template = nil, nil, control().Match(code)
		d.loadYAML(filled, levels)
	}
}

// withoutActions puts a word of the same length for each action of a template, or spaces if it has
// its lines to itself or stands for an indented block.
func withoutActions(content []byte) []byte {
	code := bytes.Clone(content)
	for start, end := range actions(content) {
		part := code[start:end]
		rest := code[min(skip(code, end, " \t\r"), len(code)-1)]
		switch {
		case start > 0 && part[1] == '{' && content[start-1] == '$': // GitHub's, which is a plain scalar
		case bytes.IndexByte(part, '\n') >= 0, bytes.Contains(part, []byte("nindent")),
			start == 0 && rest == '\n', syntax.StartsLine(code, start) && strings.IndexByte("\n{}>", rest) >= 0:
			blank(part)
		default:
			copy(part, bytes.Repeat([]byte{'x'}, len(part)))
		}
	}
	return code
}

// actions yields where each tag of Go's templates, Jinja or ERB starts and ends.
func actions(content []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		closers := map[string]string{"{{": "}}", "{%": "%}", "{#": "#}", "<%": "%>"}
		for at := 0; at+2 <= len(content); at++ {
			if content[at] != '{' && content[at] != '<' || closers[string(content[at:at+2])] == "" {
				continue
			}
			opener := string(content[at : at+2])
			size := bytes.Index(content[at+2:], []byte(closers[opener]))
			if size < 0 {
				delete(closers, opener) // to look again for each would take quadratic time
				continue
			}
			end := at + 2 + size + 2
			if !yield(at, end) {
				return
			}
			at = end - 1
		}
	}
}

// yamlWalker finds where nodes end, as the library says only where they start.
type yamlWalker struct {
	*Document
	code   []byte
	levels int
	// lines are the offsets at which lines start, and the last three fields the latest place asked for.
	lines                []int
	line, column, offset int
}

func (d *Document) loadYAML(code []byte, levels int) {
	w := yamlWalker{Document: d, code: code, levels: levels, lines: yamlLines(code)}
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(code)); ; {
		var root yaml.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			w.failToLoad(err)
			return
		}
		if len(root.Content) == 1 && len(root.Content[0].Content) > 0 {
			roots = append(roots, root.Content[0])
		}
	}
	for i, root := range roots {
		start := w.at(root.Line, root.Column)
		parent, limit := -1, w.documentEnd(start)
		if len(roots) > 1 {
			parent = d.add(Node{Name: fmt.Sprint("document ", i+1), Kind: Stream, Parent: -1, Start: start, ValueStart: start, Shape: Mapping})
			d.Nodes[parent].End = w.blockEnd(start, limit, 0)
		}
		w.members(root, parent, limit, 0)
	}
}

func (w *yamlWalker) failToLoad(err error) {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		w.fail(0, err.Error())
		return
	}
	mark := load.Mark
	if load.ContextMark.Line > 0 && (strings.Contains(load.ContextMsg, "simple key") || strings.Contains(load.ContextMsg, "quoted") || strings.Contains(load.ContextMsg, "flow")) {
		mark = load.ContextMark // what was left open is the fault, not where the parser gave up
	}
	if mark.Line == 0 {
		w.fail(mark.Index, load.Message)
		return
	}
	w.fail(w.at(mark.Line, mark.Column), load.Message)
}

// yamlLines splits as YAML 1.1 does (section 5.4), which also breaks at CR, NEL, LS and PS.
func yamlLines(code []byte) []int {
	lines := []int{0}
	for i, r := range string(code) {
		if r == '\n' || r == 0x85 || r == 0x2028 || r == 0x2029 || r == '\r' && !bytes.HasPrefix(code[i:], []byte("\r\n")) {
			lines = append(lines, i+utf8.RuneLen(r))
		}
	}
	return lines
}

// at gives the offset of a line and a column in characters.
func (w *yamlWalker) at(line, column int) int {
	if line < 1 || line > len(w.lines) {
		return len(w.code)
	}
	if line != w.line || column < w.column {
		w.line, w.column, w.offset = line, 1, w.lines[line-1]
	}
	for ; w.column < column && w.offset < len(w.code); w.column++ {
		_, size := utf8.DecodeRune(w.code[w.offset:])
		w.offset += size
	}
	return w.offset
}

func isDocumentMarker(rest []byte) bool {
	return (bytes.HasPrefix(rest, []byte("---")) || bytes.HasPrefix(rest, []byte("..."))) && (len(rest) == 3 || rest[3] <= ' ')
}

func (w *yamlWalker) documentEnd(start int) int {
	for _, line := range w.lines[sort.SearchInts(w.lines, start+1):] {
		if isDocumentMarker(w.code[line:]) {
			return line
		}
	}
	return len(w.code)
}

// members adds the entries of a collection that ends by limit.
func (w *yamlWalker) members(collection *yaml.Node, parent, limit, depth int) {
	step, flow := 1, collection.Style&yaml.FlowStyle != 0
	if collection.Kind == yaml.MappingNode {
		step = 2
	}
	if len(collection.Content) == 0 || depth >= w.levels || step == 2 && collection.Content[0].Kind == yaml.MappingNode {
		return // a mapping as a key is a template's {{ action }}
	}
	seen := map[string]bool{}
	for i := 0; i+step <= len(collection.Content); i += step {
		first, value := collection.Content[i], collection.Content[i+step-1]
		node := Node{Name: strconv.Itoa(i), Kind: Item, Parent: parent, Start: w.startOf(first, step, flow), inline: flow}
		node.ValueStart = node.Start
		key := w.at(first.Line, first.Column)
		next := limit
		if !flow && i+step < len(collection.Content) {
			next = w.startOf(collection.Content[i+step], step, flow)
		}
		if step == 2 {
			node.Name, node.Kind, node.ValueStart = first.Value, Key, w.afterKey(key, next)
			identity := first.ShortTag() + first.Value
			if seen[identity] && first.Kind == yaml.ScalarNode && first.Value != "<<" && !w.template {
				w.fail(node.Start, fmt.Sprintf("duplicate key %q", text.Clip(first.Value, 60)))
			}
			seen[identity] = true
		} else if !flow {
			node.ValueStart++
		}
		node.ValueStart = min(node.ValueStart, len(w.code))
		switch value.Kind {
		case yaml.MappingNode:
			node.Shape = Mapping
		case yaml.SequenceNode:
			node.Shape = Sequence
		}
		node.End = w.endOf(node, value, max(next, node.ValueStart))
		node.ValueStart = min(node.ValueStart, node.End)
		w.members(value, w.add(node), node.End, depth+1)
	}
}

// startOf gives where an entry starts, with its "-" or "?".
func (w *yamlWalker) startOf(first *yaml.Node, step int, flow bool) int {
	start := w.at(first.Line, first.Column)
	if flow {
		return start
	}
	before := bytes.TrimRight(w.code[:start], " \t")
	if step == 2 && bytes.HasSuffix(before, []byte("?")) || step == 1 && bytes.HasSuffix(before, []byte("-")) {
		return len(before) - 1
	}
	for line := first.Line - 1; step == 1 && line >= 1 && line <= len(w.lines); line-- {
		if dash := skip(w.code, w.lines[line-1], " \t"); dash < len(w.code) && w.code[dash] == '-' {
			return dash
		}
	}
	return start
}

// afterKey gives the offset after a key's colon.
func (w *yamlWalker) afterKey(start, limit int) int {
	at := start
	if at < limit && (w.code[at] == '"' || w.code[at] == '\'') {
		at = quotedEnd(w.code, at)
		if at < limit && w.code[at] == ':' {
			return at + 1
		}
	}
	const longestKey = 1024 // YAML 1.2, section 7.4.2
	for ; at < min(limit, start+4*longestKey); at++ {
		if w.code[at] == ':' && (at+1 == len(w.code) || w.code[at+1] <= ' ') {
			return at + 1
		}
	}
	return start
}

func (w *yamlWalker) endOf(node Node, value *yaml.Node, limit int) int {
	if node.inline {
		return flowEnd(w.code, node.Start, true)
	}
	at := skip(w.code, node.ValueStart, space)
	for at < limit && (w.code[at] == '&' || w.code[at] == '!') {
		for at < limit && w.code[at] > ' ' {
			at++
		}
		at = skip(w.code, at, space)
	}
	// A value that is not a block has an exact end, which leaves out a comment after it.
	switch {
	case at >= limit || value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
	case value.Style&yaml.FlowStyle != 0 && w.code[at] != '#':
		return flowEnd(w.code, at, false)
	case value.Kind == yaml.ScalarNode && (w.code[at] == '"' || w.code[at] == '\''):
		return quotedEnd(w.code, at)
	case value.Kind == yaml.ScalarNode && value.Value != "" && bytes.HasPrefix(w.code[at:], []byte(value.Value)):
		return at + len(value.Value)
	case value.Kind == yaml.AliasNode && w.code[at] == '*':
		return min(at+1+len(value.Value), limit)
	}
	return w.blockEnd(node.ValueStart, limit, column(w.code, node.Start))
}

// blockEnd goes back from limit over blank lines, and comments that are no deeper than indent.
func (w *yamlWalker) blockEnd(start, limit, indent int) int {
	for {
		limit = trimEnd(w.code, start, limit)
		line := syntax.LineStart(w.code, limit)
		first := skip(w.code, line, " \t")
		if line <= start || w.code[first] != '#' || first-line > indent {
			return limit
		}
		limit = line
	}
}
