// Package sitter makes every call into tree-sitter. It knows no language by name and opens nothing.
//
// One cgo call, bridge_parse, parses within fixed limits, copies the nodes and captures into flat
// arrays and frees the tree, so no C memory outlives a parse. It calls the C library that the Go
// binding links, through the declarations in runtime.h, which lists what they assume.
package sitter

import (
	"iter"
	"math"
	"sync"
)

// Kind is a kind of node in one grammar.
type Kind uint16

// ErrorKind marks text that the parser could not place.
const ErrorKind Kind = math.MaxUint16

// KindInfo describes a Kind.
type KindInfo struct {
	Name string
	// Named is false for keywords and punctuation, whose Name is their text.
	Named bool
}

// Grammar is one language's parser.
type Grammar struct {
	handle grammarHandle
	// turn is set if only one parse may run at a time.
	turn *sync.Mutex
	// Kinds is indexed by Kind, and leaves out ErrorKind.
	Kinds []KindInfo
}

// Info describes a kind, ErrorKind included.
func (g *Grammar) Info(kind Kind) KindInfo {
	if int(kind) >= len(g.Kinds) {
		return KindInfo{Name: "ERROR", Named: true}
	}
	return g.Kinds[kind]
}

// Node is one node of a tree. Its layout is shared with bridge.h.
type Node struct {
	Start, End uint32
	// Next is the index just past this node's descendants: its next sibling, if it has one.
	Next uint32
	Kind Kind
	// Missing marks a token that the parser made up in order to go on.
	Missing bool
}

// Nodes is a tree in source order, each parent before its children. The root is at 0.
type Nodes []Node

// IsLeaf reports whether node i has no children.
func (n Nodes) IsLeaf(i uint32) bool { return n[i].Next == i+1 }

// Children yields the indexes of node i's children.
func (n Nodes) Children(i uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for child := i + 1; child < n[i].Next && yield(child); {
			child = n[child].Next
		}
	}
}

// Capture is one node that a query captured. Its layout is shared with bridge.h.
type Capture struct {
	Start, End uint32
	// Match is the same for the captures of one match, which are adjacent.
	Match uint32
	// Pattern indexes Query.Patterns, and Name indexes Query.Names.
	Pattern, Name uint16
}

// Request says what to take from a parse.
type Request struct {
	Nodes bool
	Query *Query
	// QueryDepth, unless 0, is the deepest level at which a match may start.
	QueryDepth uint32
}

// Tree is what a parse gave.
type Tree struct {
	// Nodes is filled on request, and whenever HasError is set.
	Nodes    Nodes
	Captures []Capture
	HasError bool
}

// Matches yields the captures of each match in turn.
func (t *Tree) Matches() iter.Seq[[]Capture] {
	return func(yield func([]Capture) bool) {
		for rest := t.Captures; len(rest) > 0; {
			size := 1
			for size < len(rest) && rest[size].Match == rest[0].Match {
				size++
			}
			if !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// Limit is the error for a source that is not worth parsing. It reads as in "3 minified".
type Limit string

// The limits that a source can pass.
const (
	TooLarge       Limit = "too large to parse"
	Minified       Limit = "minified"
	CREndings      Limit = "saved with CR line endings"
	TooDeep        Limit = "nested too deeply"
	TooSlow        Limit = "too slow to parse"
	TooManyMatches Limit = "with too many matches"
)

func (l Limit) Error() string { return string(l) }

// Query is a compiled tree-sitter query. Its predicates are listed, never evaluated.
type Query struct {
	handle queryHandle
	// Names are the captures' names, without the "@".
	Names    []string
	Patterns []Pattern
}

// Pattern is one top-level pattern of a query.
type Pattern struct {
	Predicates []Predicate
	// HasCaptures is false for a pattern whose matches would never show.
	HasCaptures bool
	// Always is indexed as Query.Names is, and marks the captures that every match has.
	Always []bool
}

// Predicate is one (#name arguments...) of a query.
type Predicate struct {
	Name string
	Args []Argument
}

// Argument is a capture or a string.
type Argument struct {
	IsCapture bool
	Capture   uint16
	Text      string
}

// QueryError says why a query does not compile, and at which byte.
type QueryError struct {
	Offset int
	Reason string
}

func (e *QueryError) Error() string { return e.Reason }
