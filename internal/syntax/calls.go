package syntax

import (
	"bytes"
	"slices"
	"strings"

	"paddock/internal/syntax/sitter"
)

// Callee is a name that is called.
type Callee struct {
	Name string
	// Receiver is the name before its "." or "::", and IsMember is set if anything stands there.
	Receiver string
	IsMember bool
}

// String spells the callee as in "a.f", or ".f" after an expression.
func (c Callee) String() string {
	if c.IsMember {
		return c.Receiver + "." + c.Name
	}
	return c.Name
}

var (
	callKinds = strings.Fields(`call call_expression function_call method_invocation invocation invocation_expression
		function_call_expression member_call_expression nullsafe_member_call_expression scoped_call_expression macro_invocation
		new_expression object_creation_expression instance_expression type_conversion_expression command jsx_opening_element jsx_self_closing_element`)
	// afterCallee are the kinds of node that can follow what is called.
	afterCallee = strings.Fields(`arguments argument_list call_suffix token_tree function_call_paren string_argument table_argument
		template_string generator_expression block do_block jsx_attribute jsx_expression class_body initializer_expression ( > />`)
	besideCallee = strings.Fields("type_arguments type_argument_list template_argument_list comment ! :: ?. optional_chain")
)

// Callees lists what a symbol of content calls by name, once each, in the order of the names.
func (l *Language) Callees(content []byte, symbol *Symbol) ([]Callee, error) {
	tree, err := l.Parse(content, sitter.Request{Nodes: true})
	if err != nil {
		return nil, err
	}
	var names []sitter.Node
	for i, node := range tree.Nodes {
		kind := l.kindAt(tree.Nodes, uint32(i))
		if int(node.Start) < symbol.Start || int(node.End) > symbol.End || !slices.Contains(callKinds, kind) {
			continue
		}
		// In Elixir, "def" and the function's own head are calls too.
		name, found := l.calledName(tree.Nodes, uint32(i))
		if found && int(name.Start) > symbol.NameAt.Offset && (!strings.HasPrefix(kind, "jsx_") || content[name.Start] <= 'Z') {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b sitter.Node) int { return int(a.Start) - int(b.Start) })
	var callees []Callee
	seen := map[Callee]bool{}
	for _, name := range names {
		if callee := calleeAt(content, int(name.Start), int(name.End)); !seen[callee] {
			seen[callee], callees = true, append(callees, callee)
		}
	}
	return callees, nil
}

// calledName finds the last name before a call's arguments. There is none in f()() or in table[i]().
func (l *Language) calledName(nodes sitter.Nodes, call uint32) (sitter.Node, bool) {
	nameKinds := strings.Fields(l.names)
	for at := call; ; {
		last := at
		for child := range nodes.Children(at) {
			kind := l.kindAt(nodes, child)
			if at == call && last != at && slices.Contains(afterCallee, kind) {
				break
			}
			if !slices.Contains(besideCallee, kind) {
				last = child
			}
			if kind == "command_name" {
				break
			}
		}
		if last == at {
			return nodes[at], nodes[at].End > nodes[at].Start && nodes[at].End-nodes[at].Start <= maxName && l.isIdentifier(nodes[at], nameKinds)
		}
		at = last
	}
}

func calleeAt(content []byte, start, end int) Callee {
	callee, before := Callee{Name: string(content[start:end])}, bytes.TrimRight(content[:start], " \t\r\n")
	for _, separator := range []string{"...", "..", "?.", "&.", "?->", "->", "::", ".", ":"} {
		receiver, found := bytes.CutSuffix(before, []byte(separator))
		// With a space after it, only a dot is sure to select a member.
		if !found || separator != "." && len(before) < start {
			continue
		}
		if strings.HasPrefix(separator, "..") {
			break
		}
		receiver = bytes.TrimRight(receiver, " \t\r\n")
		from := len(receiver)
		for from > 0 && len(receiver)-from < maxName && IsWordByte(receiver[from-1]) {
			from--
		}
		callee.Receiver, callee.IsMember = string(receiver[from:]), true
		break
	}
	return callee
}
