package syntax

import (
	"sort"
	"unsafe"

	"paddock/internal/cache"
	"paddock/internal/text"
)

// Kind is what a symbol is, in words that hold across languages.
type Kind string

// The kinds of symbol. A query file's captures are named after them.
const (
	Function    Kind = "function"
	Method      Kind = "method"
	Constructor Kind = "constructor"
	Class       Kind = "class"
	Struct      Kind = "struct"
	Interface   Kind = "interface"
	Trait       Kind = "trait"
	Enum        Kind = "enum"
	Type        Kind = "type"
	Impl        Kind = "impl"
	Module      Kind = "module"
	Constant    Kind = "constant"
	Variable    Kind = "variable"
	Field       Kind = "field"
	Macro       Kind = "macro"
	Table       Kind = "table"
	Index       Kind = "index"
	Block       Kind = "block"
	Element     Kind = "element"
	Rule        Kind = "rule"
)

// Kinds lists every kind.
func Kinds() []Kind {
	return []Kind{Function, Method, Constructor, Class, Struct, Interface, Trait, Enum, Type, Impl, Module, Constant, Variable, Field, Macro,
		Table, Index, Block, Element, Rule}
}

// IsCallable reports whether symbols of this kind hold statements.
func (k Kind) IsCallable() bool { return k == Function || k == Method || k == Constructor }

// IsValue reports whether symbols of this kind name a value.
func (k Kind) IsValue() bool { return k == Constant || k == Variable || k == Field }

// Symbol is one named definition. Its offsets run DocStart <= DecoratorStart <= Start < End.
type Symbol struct {
	Name string
	// Qualified has the names round it in front, joined by dots: "Type.method".
	Qualified string
	Kind      Kind
	// Signature is the definition up to its body, on one line.
	Signature string
	// Declared marks what only announces or extends a definition, such as a prototype or an impl.
	Declared bool
	// Depth counts the symbols that this one lies in.
	Depth int

	// Line and EndLine, both included, are those of Start and End. DocLine is that of DocStart.
	Line, EndLine, DocLine int
	// Start and End bound the definition itself, with its "export" or "template".
	Start, End int
	// DecoratorStart takes in its decorators and attributes, and DocStart its comment as well.
	DecoratorStart, DocStart int
	// NameAt is where the name stands.
	NameAt Position
}

// Outline is a file's symbols in source order, each before those inside it. Outlines are shared
// between callers, who must not change them.
type Outline struct {
	Symbols []Symbol
	// ErrorLine is the line of the first syntax error, or 0. Symbols near one may be missing.
	ErrorLine int

	// anyCase is set for SQL, whose names mean the same in either case.
	anyCase bool
}

type outlineKey struct {
	language *Language
	content  text.Hash
}

type outlineResult struct {
	outline *Outline
	err     error
}

var outlines = cache.LRU[outlineKey, outlineResult]{Limit: 64 << 20}

// Outline lists the symbols of content. Skipped knows the errors that are about the file.
func (l *Language) Outline(content []byte) (*Outline, error) {
	key := outlineKey{l, text.Sum(content)}
	result, ok := outlines.Get(key)
	if !ok {
		result.outline, _, result.err = l.buildOutline(content, false)
		outlines.Put(key, result, result.outline.size())
	}
	return result.outline, result.err
}

// OutlineOf is Require and then Outline.
func OutlineOf(path string, content []byte) (*Outline, error) {
	language, err := Require(path)
	if err != nil {
		return nil, err
	}
	return language.Outline(content)
}

func (o *Outline) size() int {
	if o == nil {
		return 0
	}
	size := cap(o.Symbols) * int(unsafe.Sizeof(Symbol{}))
	for i := range o.Symbols {
		size += len(o.Symbols[i].Qualified) + len(o.Symbols[i].Signature)
	}
	return size
}

// Enclosing gives the innermost symbol whose lines, its comment's included, hold line, or nil.
// A field or an enum's member yields to the type round it.
func (o *Outline) Enclosing(line int) *Symbol {
	after := sort.Search(len(o.Symbols), func(i int) bool { return o.Symbols[i].DocLine > line })
	for i := after - 1; i >= 0; i-- {
		symbol := &o.Symbols[i]
		if symbol.EndLine >= line && (symbol.Depth == 0 || !symbol.Kind.IsValue()) {
			return symbol
		}
		if symbol.Depth == 0 {
			break
		}
	}
	return nil
}
