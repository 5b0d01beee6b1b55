package pattern

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"paddock/internal/syntax"
	"paddock/internal/syntax/sitter"
)

// trait is what a kind of node means for matching. Grammars agree on their kinds' names well enough
// for one set of rules to serve them all.
type trait uint16

const (
	named      trait = 1 << iota
	value            // a $X can stand for it
	comment          // never compared
	textual          // white space in it counts
	optional         // a keyword or modifier that code may have though the pattern has not
	ownsSemis        // its semicolons are structure, as in a for loop's head
	looseTrees       // a macro's arguments, which are tokens and not expressions
	clause           // it follows a statement that is whole without it
	statements       // a run of statements with no brackets round it
	arguments        // a call's, with their parentheses
	identifier       // a name
	spliced          // it only groups, so its parts count as its parent's
	ownsParens       // what is in its parentheses may be a type, which has no node for them
	governs          // a branch or loop, whose body may be one statement
	anyCase          // a keyword of SQL, whose kind says all that its text does
)

// dialect is a language with its kinds' traits.
type dialect struct {
	*syntax.Language
	traits   []trait
	keywords map[string]bool
}

var dialects sync.Map // *syntax.Language to *dialect

func dialectOf(language *syntax.Language) *dialect {
	if known, ok := dialects.Load(language); ok {
		return known.(*dialect)
	}
	d := &dialect{Language: language, keywords: map[string]bool{}}
	groups, sequences := strings.Fields(language.Groups), strings.Fields(language.Sequences)
	for _, kind := range language.Grammar().Kinds {
		traits := traitsOf(kind)
		if kind.Named && slices.Contains(groups, kind.Name) {
			traits |= spliced
		}
		if kind.Named && slices.Contains(sequences, kind.Name) {
			traits |= statements
		}
		if traits&(optional|named) == optional {
			d.keywords[kind.Name] = true
		}
		d.traits = append(d.traits, traits)
	}
	dialects.Store(language, d)
	return d
}

func traitsOf(kind sitter.KindInfo) trait {
	var traits trait
	mark := func(t trait, words ...string) {
		for _, word := range words {
			if strings.Contains("_"+kind.Name+"_", "_"+word+"_") {
				traits |= t
			}
		}
	}
	mark(clause, "else", "elif", "elsif", "catch", "except", "finally", "rescue", "ensure")
	if !kind.Named {
		if slices.Contains([]string{"null", "nil", "true", "false", "this", "self"}, kind.Name) {
			return value
		}
		if kind.Name != "" && strings.Trim(kind.Name, "abcdefghijklmnopqrstuvwxyz") == "" {
			traits |= optional
		}
		return traits
	}
	mark(comment, "comment", "marginalia", "line_continuation")
	mark(optional, "modifier", "modifiers", "decorator", "attribute_list", "storage_class_specifier")
	mark(arguments, "arguments", "argument_list")
	mark(spliced, "modifiers")
	mark(identifier, "identifier", "name")
	mark(ownsParens, "sizeof_expression")
	if slices.Contains([]string{"annotation", "marker_annotation", "local", "function_start"}, kind.Name) {
		traits |= optional
	}
	mark(ownsSemis, "for_statement", "for_clause", "array_expression", "array_type", "token_tree")
	mark(governs, "if_statement", "if_expression", "else_clause", "for_statement", "for_in_statement", "for_range_loop", "foreach_statement", "while_statement", "do_statement")
	mark(looseTrees, "token_tree")
	mark(statements, "statements", "statement_list")
	if syntax.IsQuoted(kind) {
		traits |= textual
	}
	if strings.HasPrefix(kind.Name, "keyword_") {
		traits |= anyCase
	}
	// Ruby's "x if y" is a statement, whatever its name.
	if hasAnyPrefix(kind.Name, "if_", "unless_", "while_", "until_", "rescue_") {
		traits &^= optional
	}
	return traits | named | value
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func (d *dialect) is(kind sitter.Kind, t trait) bool {
	if int(kind) >= len(d.traits) {
		return kind == sitter.ErrorKind && t&(named|value) != 0
	}
	return d.traits[kind]&t != 0
}

// bareText is the kind of a part that the grammar gives no node, such as the inside of a Go string.
const bareText = sitter.ErrorKind - 1

// part is a child as matching sees it.
type part struct {
	start, end int
	node       uint32
	kind       sitter.Kind
}

// parsed is a file or a pattern with its tree.
type parsed struct {
	*dialect
	content []byte
	nodes   sitter.Nodes
}

func (p *parsed) text(of part) []byte { return p.content[of.start:of.end] }

func (p *parsed) isLeaf(of part) bool { return of.kind == bareText || p.nodes.IsLeaf(of.node) }

// whole gives a node as a part, without white space at its edges.
func (p *parsed) whole(node uint32) part {
	n := p.nodes[node]
	return p.trim(part{int(n.Start), int(n.End), node, n.Kind})
}

func (p *parsed) trim(of part) part {
	of.end = of.start + len(bytes.TrimRight(p.text(of), " \t\r\n\f\v"))
	of.start = of.end - len(bytes.TrimLeft(p.text(of), " \t\r\n\f\v"))
	return of
}

// parts lists what a node is made of, without comments and without the commas and semicolons that
// only part its children. That is why a trailing comma or a line break for a semicolon changes nothing.
func (p *parsed) parts(node uint32) []part {
	parent := p.nodes[node]
	exact, at := p.is(parent.Kind, textual), int(parent.Start)
	var list []part
	afterValue := false
	add := func(next part) {
		if !exact {
			next = p.trim(next)
		}
		text := p.text(next)
		switch {
		case len(text) == 0 || p.is(next.kind, comment):
			return
		case exact:
		case next.kind == bareText && len(bytes.Trim(text, "\\ \t\r\n")) == 0:
			return
		case string(text) == ";" && !p.is(parent.Kind, ownsSemis):
			return
		case string(text) == "," && afterValue && !p.is(parent.Kind, looseTrees):
			afterValue = false // a second comma is a hole in an array
			return
		}
		afterValue = string(text) != "[" && string(text) != ","
		list = append(list, next)
	}
	for child := range p.nodes.Children(node) {
		n := p.nodes[child]
		if int(n.Start) > at {
			add(part{start: at, end: int(n.Start), kind: bareText})
		}
		if !p.nodes.IsLeaf(child) && (p.is(n.Kind, spliced) || p.is(parent.Kind, ownsParens) && p.Grammar().Info(n.Kind).Name == "parenthesized_expression") {
			list = append(list, p.parts(child)...)
		} else if last := p.nodes[n.Next-1]; p.is(parent.Kind, ownsSemis) && n.Next < parent.Next && !p.nodes.IsLeaf(child) && string(p.content[last.Start:last.End]) == ";" {
			// A declaration in a loop's head has taken the head's semicolon for its own.
			add(part{int(n.Start), int(last.Start), child, n.Kind})
			add(part{int(last.Start), int(last.End), n.Next - 1, last.Kind})
		} else {
			add(part{int(n.Start), int(n.End), child, n.Kind})
		}
		at = max(at, int(n.End))
	}
	if int(parent.End) > at {
		add(part{start: at, end: int(parent.End), kind: bareText})
	}
	return list
}

// tokens appends the text of every leaf under the parts.
func (p *parsed) tokens(list [][]byte, parts []part) [][]byte {
	for _, of := range parts {
		if p.isLeaf(of) {
			list = append(list, p.text(of))
		} else {
			list = p.tokens(list, p.parts(of.node))
		}
	}
	return list
}
