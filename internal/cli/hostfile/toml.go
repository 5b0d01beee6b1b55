package hostfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"paddock/internal/text"
)

// tomlText is TOML, where a table may be a header, dotted keys or inline.
type tomlText struct{}

func (tomlText) parse(doc []byte) (table, error) {
	parsed := table{}
	err := toml.Unmarshal(doc, &parsed)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := located.Position()
		err = fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if err != nil {
		return nil, fmt.Errorf("it is not valid TOML: %w", err)
	}
	return parsed, nil
}

// statement is a table's header, or a key with its value.
type statement struct {
	path []string
	// depth is how much of path the header above has given.
	depth int
	// value is the value's offset, or 0 for a header.
	start, value, end int
	inInlineTable     bool
}

func statementsOf(doc []byte) (all []statement, err error) {
	var parser unstable.Parser
	parser.Reset(doc)
	var header []string
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			all = appendPair(all, doc, node, header, false)
			continue
		}
		var keyEnd int
		header, keyEnd = keysOf(node)
		start, _ := lineAround(doc, keyEnd)
		all = append(all, statement{path: header, depth: len(header), start: start, end: keyEnd + bytes.IndexByte(doc[keyEnd:], ']') + 1})
	}
	return all, parser.Error()
}

func keysOf(node *unstable.Node) (keys []string, end int) {
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		keys, end = append(keys, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return keys, end
}

func appendPair(all []statement, doc []byte, node *unstable.Node, above []string, inline bool) []statement {
	keys, keyEnd := keysOf(node)
	pair := statement{
		path: slices.Concat(above, keys), depth: len(above), inInlineTable: inline,
		start: int(node.Raw.Offset), value: len(doc) - len(bytes.TrimLeft(doc[keyEnd:], " \t=")), end: int(node.Raw.Offset + node.Raw.Length),
	}
	all = append(all, pair)
	if node.Value().Kind == unstable.InlineTable {
		for members := node.Value().Children(); members.Next(); {
			all = appendPair(all, doc, members.Node(), pair.path, true)
		}
	}
	return all
}

func startsWith(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

var tomlTokens = text.LazyPattern(`(?s)"""(\\.|[^\\])*?"""|'''.*?'''|"(\\.|[^"\\])*"|'[^']*'|#[^\r\n]*`)

// set writes keys bare, as all of Paddock's may be.
func (tomlText) set(doc []byte, path []string, value any) ([]byte, error) {
	all, err := statementsOf(doc)
	if err != nil {
		return nil, err
	}
	encoded, err := toml.Marshal(table{"v": value})
	if err != nil {
		return nil, err
	}
	rendered := strings.TrimSuffix(strings.TrimPrefix(string(encoded), "v = "), "\n")
	pairBelow := func(depth int) string { return strings.Join(path[depth:], ".") + " = " + rendered }
	parent, newline := path[:len(path)-1], newlineOf(doc)
	if at := slices.IndexFunc(all, func(s statement) bool { return s.value > 0 && slices.Equal(s.path, path) }); at >= 0 {
		return replaceValue(doc, all[at].value, all[at].end, rendered, tomlTokens()), nil
	}
	for at, s := range slices.Backward(all) {
		switch {
		case s.value > 0 && startsWith(path, s.path): // an inline table, which nothing outside it may add to
			pair := " " + pairBelow(len(s.path))
			if at+1 < len(all) && all[at+1].start < s.end {
				pair += ","
			}
			return splice(doc, s.value+1, s.value+1, pair), nil
		case !s.inInlineTable && s.depth <= len(parent) && startsWith(s.path, parent):
			_, end := lineAround(doc, s.end)
			return splice(doc, end, end, newline+pairBelow(s.depth)), nil
		}
	}
	addition := "[" + strings.Join(parent, ".") + "]" + newline + pairBelow(len(parent)) + newline
	if len(doc) > 0 {
		addition = newline + addition
	}
	return slices.Concat(endLine(doc), []byte(addition)), nil
}

func (tomlText) remove(doc []byte, path []string) ([]byte, error) {
	for {
		all, err := statementsOf(doc)
		at := slices.IndexFunc(all, func(s statement) bool { return startsWith(s.path, path) })
		if err != nil || at < 0 {
			return doc, err
		}
		if all[at].value == 0 && at+1 < len(all) && all[at+1].value > 0 {
			at++ // a header goes after its keys, which would otherwise join the table above
		}
		start, end := all[at].start, all[at].end
		before, after := bytes.TrimRight(doc[:start], " \t"), bytes.TrimLeft(doc[end:], " \t")
		switch {
		case all[at].inInlineTable && bytes.HasPrefix(after, []byte(",")):
			start, end = len(before), len(doc)-len(after)+1
		case all[at].inInlineTable:
			start = len(bytes.TrimSuffix(before, []byte(",")))
		}
		doc = cut(doc, start, end)
	}
}
