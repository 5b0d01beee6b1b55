package syntax

import (
	"slices"
	"strings"

	"paddock/internal/syntax/sitter"
)

// Reference is an occurrence, with what the tree says of the code round it.
type Reference struct {
	Position
	// Imported is whether it stands in an import, and From the module after that import's "from", if any.
	Imported bool
	From     string
	// Call is nil unless a list of arguments follows it.
	Call *Call
}

// Call describes a list of arguments.
type Call struct {
	Arguments int
	// Keywords are the names of Python's keyword arguments, which Arguments counts too.
	Keywords []string
	// Spread is whether one argument may stand for several.
	Spread  bool
	EndLine int
}

// References gives, by name and in source order, the occurrences of the names and of the aliases that
// imports give them. Definitions are among them. The outline comes from the same parse.
func (l *Language) References(content []byte, names ...string) (map[string][]Reference, *Outline, error) {
	outline, tree, err := l.buildOutline(content, true)
	if err != nil {
		return nil, nil, err
	}
	// meanings has the names that a word can stand for.
	meanings := map[string][]string{}
	for _, name := range names {
		meanings[name] = []string{name}
	}
	found, nodes, lines, nameKinds := map[string][]Reference{}, tree.Nodes, NewLocator(content), strings.Fields(l.names)
	var importEnd uint32
	var from string
	for i := uint32(0); int(i) < len(nodes); i++ {
		node := nodes[i]
		switch l.kindAt(nodes, i) {
		case "import_statement", "import_from_statement", "import_declaration", "import_header", "use_declaration":
			importEnd, from = node.End, l.moduleOf(nodes, i, content)
		case "export_statement":
			if module := l.moduleOf(nodes, i, content); module != "" {
				importEnd, from = node.End, module
			}
		}
		if node.End-node.Start > maxName {
			continue
		}
		word := content[node.Start:node.End]
		if meanings[string(word)] == nil || !l.isIdentifier(node, nameKinds) {
			continue
		}
		at := Reference{Position: lines.Position(int(node.Start)), Imported: node.Start < importEnd, Call: l.callAt(nodes, node.Next, content, lines)}
		if at.Imported {
			at.From = from
		}
		for _, name := range meanings[string(word)] {
			found[name] = append(found[name], at)
		}
		i = node.Next - 1
		if at.Imported && l.kindAt(nodes, i+1) == "as" && l.kindAt(nodes, i+2) == "identifier" && slices.Contains(names, string(word)) {
			i += 2
			if alias := string(content[nodes[i].Start:nodes[i].End]); !slices.Contains(meanings[alias], string(word)) {
				meanings[alias] = append(meanings[alias], string(word))
			}
		}
	}
	return found, outline, nil
}

// moduleOf gives what follows the "from" of the statement at node i, without its quotes.
func (l *Language) moduleOf(nodes sitter.Nodes, i uint32, content []byte) string {
	for child := range nodes.Children(i) {
		if next := nodes[child].Next; l.kindAt(nodes, child) == "from" && next < nodes[i].Next {
			return strings.Trim(string(content[nodes[next].Start:nodes[next].End]), `"'`)
		}
	}
	return ""
}

// kindAt is "" past the last node.
func (l *Language) kindAt(nodes sitter.Nodes, i uint32) string {
	if int(i) >= len(nodes) {
		return ""
	}
	return l.Grammar().Info(nodes[i].Kind).Name
}

// callAt reads the list of arguments that starts at node i, if one does.
func (l *Language) callAt(nodes sitter.Nodes, i uint32, content []byte, lines *Locator) *Call {
	if l.kindAt(nodes, i) == "type_arguments" {
		i = nodes[i].Next
	}
	if l.kindAt(nodes, i) == "call_suffix" {
		i++
	}
	if !slices.Contains([]string{"arguments", "argument_list", "value_arguments"}, l.kindAt(nodes, i)) {
		return nil
	}
	call, last := &Call{EndLine: lines.Line(int(nodes[i].End))}, ""
	for child := range nodes.Children(i) {
		kind := l.Grammar().Info(nodes[child].Kind)
		if !kind.Named || strings.Contains(kind.Name, "comment") {
			continue
		}
		call.Arguments, last = call.Arguments+1, kind.Name
		call.Spread = call.Spread || slices.ContainsFunc([]string{"splat", "spread", "variadic"}, func(word string) bool { return strings.Contains(last, word) })
		if last == "keyword_argument" {
			call.Keywords = append(call.Keywords, string(content[nodes[child+1].Start:nodes[child+1].End]))
		}
	}
	// In Go, f(g()) passes all of g's results.
	call.Spread = call.Spread || l.Name == "go" && call.Arguments == 1 && last == "call_expression"
	return call
}
