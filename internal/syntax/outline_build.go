package syntax

import (
	"bytes"
	"errors"
	"slices"
	"sort"
	"strings"

	"paddock/internal/syntax/sitter"
	"paddock/internal/text"
)

const (
	maxSignature = 200
	maxName      = 300
)

func (l *Language) buildOutline(content []byte, withNodes bool) (*Outline, *sitter.Tree, error) {
	found, tree, err := l.marksIn(content, withNodes)
	if err != nil {
		return nil, nil, err
	}
	builder := outlineBuilder{marks: found, content: content, lines: NewLocator(content), scopesAreTypes: l.scan == nil, hasEndMarkers: l.Name == "scala"}
	builder.symbols = make([]Symbol, 0, len(builder.definitions))
	for _, def := range builder.definitions {
		builder.add(def)
	}
	outline := &Outline{Symbols: builder.symbols, anyCase: l.Name == "sql"}
	var problems []Problem
	if l.check != nil {
		problems = l.check(content)
	} else {
		problems = l.Problems(tree, content)
	}
	if len(problems) > 0 {
		outline.ErrorLine = builder.lines.Line(problems[0].Offset)
	}
	return outline, tree, nil
}

// marksIn finds the definitions, comments and decorators. Only withNodes makes sure of a tree.
func (l *Language) marksIn(content []byte, withNodes bool) (found *marks, tree *sitter.Tree, err error) {
	if l.scan != nil {
		if withNodes {
			tree, err = l.Parse(content, sitter.Request{Nodes: true})
		} else if limit, ok := errors.AsType[sitter.Limit](sitter.Admit(content)); ok {
			err = Skip(limit)
		}
		if err != nil {
			return nil, nil, err
		}
		return l.scan(content), tree, nil
	}
	query, err := l.outlineQuery()
	if err != nil {
		return nil, nil, err
	}
	tree, err = l.Parse(content, sitter.Request{Nodes: withNodes, Query: query.query, QueryDepth: outlineDepth})
	if err != nil {
		return nil, nil, err
	}
	return query.marksOf(tree, content), tree, nil
}

type outlineBuilder struct {
	*marks
	content []byte
	lines   *Locator
	symbols []Symbol
	// scopesAreTypes is false where a qualifier is a schema.
	scopesAreTypes bool
	// hasEndMarkers is set for Scala, whose grammar leaves "end NAME" out of the definition that it closes.
	hasEndMarkers bool
	// open holds the definitions that the next one may lie in, outermost first.
	open []openSymbol
	// previous is the last definition added.
	previous span
}

type openSymbol struct {
	span
	index int
}

func (b *outlineBuilder) add(def definition) {
	parent := b.parentOf(def)
	symbol := Symbol{Kind: Kind(def.role.name), Declared: def.role.declared, Depth: len(b.open)}
	name := string(text.Clip(bytes.Trim(b.content[def.name.start:def.name.end], `"'`), maxName))
	name = strings.Join(strings.Fields(name), " ")
	if symbol.Kind == Rule {
		name = string(ParseSymbolName(name)) // so that a selector is found as it is typed
	}
	isLocal := parent != nil && parent.Kind.IsCallable() && (symbol.Kind.IsValue() || symbol.Declared)
	if isLocal || name == "_" || name == "" {
		return
	}
	prefix := scopeName(b.content[def.scope.start:def.scope.end])
	if parent != nil {
		if parent.Name == name && parent.NameAt.Offset >= def.end {
			return // "typedef struct T {...} T" is one symbol
		}
		symbol.Kind = memberKind(symbol.Kind, parent.Kind)
		prefix = text.Clip(parent.Qualified, maxName) + "." + prefix
	}
	if def.scope.end > def.scope.start && symbol.Kind == Function && b.scopesAreTypes {
		symbol.Kind = Method
	}
	symbol.Qualified = prefix + name
	symbol.Name = symbol.Qualified[len(prefix):]
	b.place(&symbol, def)
	symbol.Signature = b.signature(symbol.Start, def.name.end, symbol.End)
	if def.head.end > 0 {
		symbol.Signature = oneLine(b.content[def.head.start:def.head.end])
	}
	b.open = append(b.open, openSymbol{def.span, len(b.symbols)})
	b.symbols = append(b.symbols, symbol)
	b.previous = def.span
}

func (b *outlineBuilder) parentOf(def definition) *Symbol {
	for len(b.open) > 0 {
		// Two names of one declaration, as in "var a, b int", are siblings.
		if top := b.open[len(b.open)-1]; def.end <= top.end && def.span != top.span {
			return &b.symbols[top.index]
		}
		b.open = b.open[:len(b.open)-1]
	}
	return nil
}

// memberKind tells members from free definitions, which many grammars do not.
func memberKind(kind, parent Kind) Kind {
	switch {
	case parent == Module || parent == Rule || parent.IsCallable() || parent.IsValue():
		return kind
	case kind == Function:
		return Method
	case kind == Variable:
		return Field
	}
	return kind
}

// place sets a symbol's offsets and lines.
func (b *outlineBuilder) place(symbol *Symbol, def definition) {
	start, end := def.start, def.end
	bareEnd := trimEnd(b.content, start, end, ";")
	for _, wrap := range b.wraps[bareEnd] {
		if wrap < start && (wrap > b.previous.start || len(b.symbols) == 0 || b.previous == def.span) {
			start = wrap
		}
	}
	if end < len(b.content) && b.content[end] == ';' && b.content[end-1] != ';' && StartsLine(b.content, start) {
		end++
	}
	if b.hasEndMarkers {
		end = withEndMarker(b.content, start, end, symbol.Name)
	}
	symbol.End = end
	symbol.Start, symbol.DecoratorStart, symbol.DocStart = start, start, start

	// Some grammars put decorators inside the definition, and some before it.
	first := b.prefaceFrom(start)
	for i := first; i < len(b.prefaces) && b.prefaces[i].start == symbol.Start && b.prefaces[i].end <= def.name.start; i++ {
		symbol.Start = b.prefaces[i].end
		for isSpace(b.content[symbol.Start]) {
			symbol.Start++
		}
	}
	for i, before := range slices.Backward(b.prefaces[:first]) {
		if before.end > symbol.DocStart || !isTightGap(b.content[before.end:symbol.DocStart]) {
			break
		}
		endsDecoratorLine := i > 0 && b.prefaces[i-1].isDecorator && len(bytes.Trim(b.content[b.prefaces[i-1].end:before.start], " \t")) == 0
		if !before.isDecorator && !endsDecoratorLine && (!StartsLine(b.content, before.start) || bytes.HasPrefix(b.content[before.start:], []byte("#!"))) {
			break
		}
		symbol.DocStart = before.start
		if before.isDecorator {
			symbol.DecoratorStart = before.start
		}
	}
	symbol.DocLine, symbol.Line = b.lines.Line(symbol.DocStart), b.lines.Line(symbol.Start)
	symbol.NameAt = b.lines.Position(def.name.start)
	symbol.EndLine = b.lines.Line(end - 1)
}

// withEndMarker moves a definition's end past an "end NAME" that follows it at its own indent.
func withEndMarker(content []byte, start, end int, name string) int {
	at, marker := len(content)-len(bytes.TrimLeft(content[end:], " \t\r\n")), "end "+name
	after := at + len(marker)
	if startsWith(content, at, marker) && wordEnd(content, after) == after && StartsLine(content, at) && bytes.Equal(Indent(content, at), Indent(content, start)) {
		return after
	}
	return end
}

// prefaceFrom gives the index of the first preface that starts at or after offset.
func (b *outlineBuilder) prefaceFrom(offset int) int {
	return sort.Search(len(b.prefaces), func(i int) bool { return b.prefaces[i].start >= offset })
}

// StartsLine reports whether only spaces and tabs stand before offset on its line.
func StartsLine(content []byte, offset int) bool {
	before := bytes.TrimRight(content[:offset], " \t")
	return len(before) == 0 || before[len(before)-1] == '\n'
}

// isTightGap reports whether gap is white space with no empty line in it.
func isTightGap(gap []byte) bool {
	return len(bytes.TrimSpace(gap)) == 0 && bytes.Count(gap, []byte{'\n'}) <= 1
}
