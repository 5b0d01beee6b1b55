package document

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// parseTOML lists tables side by side under their whole paths, as the file has them: the parts of
// one may be spread out. The path of a table in an array of tables has its index.
func (d *Document) parseTOML() {
	var parser unstable.Parser
	parser.Reset(d.content)
	table, counts := -1, map[string]int{}
	for len(d.Nodes) <= maxNodes && parser.NextExpression() {
		expression := parser.Expression()
		if expression.Kind == unstable.KeyValue {
			end := d.Nodes[d.addPair(expression, table, false)].End
			if table >= 0 {
				d.Nodes[table].End = end
			}
			continue
		}
		parts, start, end := tomlKey(expression)
		name := ""
		for i, part := range parts {
			name += "." + part
			if i == len(parts)-1 && expression.Kind == unstable.ArrayTable {
				counts[name]++
			}
			if counts[name] > 0 {
				name += "." + strconv.Itoa(counts[name]-1)
			}
		}
		start = skip(d.content, len(bytes.TrimRight(d.content[:start], "[ \t")), " \t")
		end = skip(d.content, skip(d.content, end, " \t"), "]")
		table = d.add(Node{Name: name[1:], Kind: Table, Parent: -1, Start: start, ValueStart: end, End: end, Shape: Mapping})
	}
	if problem, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		d.fail(cap(d.content)-cap(problem.Highlight), problem.Message) // Highlight is a slice of the input
	} else if d.distinctKeys()*len(d.Nodes) <= maxComparisons {
		d.findRedefinition()
	}
}

// maxComparisons bounds decoding, which compares each key with all the different ones before it.
const maxComparisons = 50_000_000

// distinctKeys counts the keys of all the elements of an array of tables once.
func (d *Document) distinctKeys() int {
	seen, header := map[[2]string]bool{}, ""
	for _, node := range d.Nodes {
		switch node.Kind {
		case Table:
			header = string(d.content[node.Start:node.ValueStart])
			seen[[2]string{header}] = true
		case Key:
			seen[[2]string{header, node.Name}] = true
		}
	}
	return len(seen)
}

// findRedefinition looks for a key or a table that is defined twice, which only decoding finds.
func (d *Document) findRedefinition() {
	err := toml.Unmarshal(d.content, &struct{}{})
	if err == nil {
		return
	}
	offset := 0
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		for line, _ := decode.Position(); line > 1; line-- {
			offset = nextLine(d.content, offset)
		}
	}
	d.fail(offset, strings.TrimPrefix(err.Error(), "toml: "))
}

func tomlKey(expression *unstable.Node) (parts []string, start, end int) {
	for keys := expression.Key(); keys.Next(); {
		key := keys.Node()
		if parts == nil {
			start = int(key.Raw.Offset)
		}
		end = int(key.Raw.Offset + key.Raw.Length)
		if len(parts) < maxDepth {
			parts = append(parts, string(key.Data))
		}
	}
	return parts, start, end
}

func (d *Document) addPair(pair *unstable.Node, parent int, inline bool) int {
	parts, start, keyEnd := tomlKey(pair)
	return d.addValue(Node{
		Name: strings.Join(parts, "."), Kind: Key, Parent: parent, inline: inline,
		Start: start, ValueStart: skip(d.content, keyEnd, " \t="), End: int(pair.Raw.Offset + pair.Raw.Length),
	}, pair.Value())
}

func (d *Document) addValue(node Node, value *unstable.Node) int {
	switch value.Kind {
	case unstable.InlineTable:
		node.Shape = Mapping
	case unstable.Array:
		node.Shape = Sequence
	}
	i := d.add(node)
	if node.Shape == Scalar || d.Nodes[i].depth >= maxDepth {
		return i
	}
	at := node.ValueStart + 1
	for index, children := 0, value.Children(); children.Next(); index++ {
		child := children.Node()
		if node.Shape == Mapping {
			d.addPair(child, i, true)
			continue
		}
		start := d.skipGap(at)
		end := int(child.Raw.Offset + child.Raw.Length)
		if child.Kind == unstable.Array || child.Kind == unstable.InlineTable {
			end = flowEnd(d.content, start, false) // the library gives these no range
		}
		if end <= start || end >= node.End {
			break
		}
		d.addValue(Node{Name: strconv.Itoa(index), Kind: Item, Parent: i, Start: start, ValueStart: start, End: end, inline: true}, child)
		at = min(d.skipGap(end)+len(","), node.End)
	}
	return i
}
