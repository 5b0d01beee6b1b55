package syntax

import (
	"bytes"
	"slices"
	"strings"
)

// maxBlockDepth is the deepest level at which blocks give symbols, whose names grow with it.
const maxBlockDepth = 32

// A describer gives the definitions of one statement, from its tokens up to its "{" or ";". inside
// is the kind of the symbol that it lies directly in, if any.
type describer func(l *lexer, head []token, hasBlock bool, inside Kind) []definition

// scanBlocks outlines a language whose statements end in a semicolon or in a block of statements.
func scanBlocks(content []byte, lexicon lexicon, describe describer) *marks {
	l := &lexer{content: content, lexicon: lexicon}
	var found []definition
	var head []token
	// open has, for each open block, the stretch of found that it ends.
	var open []span
	add := func(hasBlock bool, end int) span {
		first, inside := len(found), Kind("")
		if n := len(open); n > 0 && open[n-1].end > open[n-1].start {
			inside = Kind(found[open[n-1].start].role.name)
		}
		if len(head) > 0 && len(open) < maxBlockDepth {
			for _, def := range describe(l, head, hasBlock, inside) {
				def.span = span{head[0].start, end}
				found = append(found, def)
			}
		}
		head = head[:0]
		return span{first, len(found)}
	}
	depth := 0
	for t := l.next(); t.kind != tokenNone; t = l.next() {
		switch mark := l.mark(t); {
		case depth > 0 || mark != '{' && mark != '}' && mark != ';':
			depth, head = max(0, depth+nesting(mark)), append(head, t)
		case mark == '{':
			open = append(open, add(true, trimEnd(content, t.start, len(content), "")))
		case mark == ';':
			add(false, t.end)
		case len(open) > 0:
			if len(head) > 0 {
				add(false, head[len(head)-1].end)
			}
			for i := open[len(open)-1].start; i < open[len(open)-1].end; i++ {
				found[i].end = t.end
			}
			open = open[:len(open)-1]
		}
	}
	return &marks{definitions: found, prefaces: l.comments}
}

func scanProtobuf(content []byte) *marks { return scanBlocks(content, lexC, describeProtobuf) }

func checkProtobuf(content []byte) []Problem { return unbalanced(content, lexC) }

var protobufKinds = map[string]Kind{"message": Struct, "enum": Enum, "service": Interface, "rpc": Method, "oneof": Field}

func describeProtobuf(l *lexer, head []token, hasBlock bool, inside Kind) []definition {
	kind, isKeyword := protobufKinds[string(l.content[head[0].start:head[0].end])]
	equals := slices.IndexFunc(head, func(t token) bool { return l.mark(t) == '=' })
	switch {
	case isKeyword && len(head) > 1 && equals < 0 && (hasBlock || kind == Method):
		return []definition{defined(kind, span{}, head[1].span)}
	case equals < 1 || l.is(head[0], "option syntax edition"):
		return nil
	case inside == Enum:
		return []definition{defined(Constant, span{}, head[equals-1].span)}
	}
	return []definition{defined(Field, span{}, head[equals-1].span)}
}

// lexCSS follows CSS Syntax Level 3, with the line comments and interpolations of Sass and Less.
func lexCSS(content []byte, at int) token {
	switch c := content[at]; {
	case startsWith(content, at, "://"):
		return token{span{at, at + 3}, tokenWord}
	case startsWith(content, at, "#{") || startsWith(content, at, "@{"):
		end := at + 2
		for depth := 1; depth > 0 && end < len(content); end++ {
			depth += bytes.Count(content[end:end+1], []byte("{")) - bytes.Count(content[end:end+1], []byte("}"))
		}
		return token{span{at, end}, tokenWord}
	case startsWith(content, at, "url("):
		// An address without quotes may hold anything but these.
		if size := bytes.IndexAny(content[at+4:], `"'()`); size >= 0 && content[at+4+size] == ')' {
			return token{span{at, at + 4 + size + 1}, tokenQuoted}
		}
	case c == '\\':
		return token{span{at, min(at+2, len(content))}, tokenWord}
	case c == '@' || c == '$' || c == '-' || IsWordByte(c):
		end := at + 1
		for end < len(content) && (IsWordByte(content[end]) || content[end] == '-') {
			end++
		}
		return token{span{at, end}, tokenWord}
	}
	return lexC(content, at)
}

func scanCSS(content []byte) *marks { return scanBlocks(content, lexCSS, describeCSS) }

func checkCSS(content []byte) []Problem { return unbalanced(content, lexCSS) }

// maxSelectors is how many of a rule's selectors become symbols.
const maxSelectors = 100

// describeCSS names a rule by each of its selectors.
func describeCSS(l *lexer, head []token, hasBlock bool, inside Kind) (found []definition) {
	first, whole := string(l.content[head[0].start:head[0].end]), span{head[0].start, head[len(head)-1].end}
	add := func(kind Kind, name span) {
		def := defined(kind, span{}, name)
		if hasBlock {
			def.head = whole
		}
		found = append(found, def)
	}
	switch {
	case !hasBlock:
		if len(head) > 1 && l.mark(head[1]) == ':' && hasAnyPrefix(first, "--", "$", "@") {
			add(Variable, head[0].span)
		}
	case inside == Block || l.is(head[0], "@if @else @each @for @while @include"):
	case len(head) > 1 && strings.HasSuffix(first, "keyframes"):
		add(Block, head[1].span)
	case len(head) > 1 && l.is(head[0], "@mixin @function"):
		add(Function, head[1].span)
	case first[0] == '@':
		add(Rule, whole)
	default:
		depth, from := 0, 0
		for i, t := range head {
			depth += nesting(l.mark(t))
			if depth == 0 && l.mark(t) == ',' && len(found) < maxSelectors {
				if i > from {
					add(Rule, span{head[from].start, head[i-1].end})
				}
				from = i + 1
			}
		}
		if from < len(head) {
			add(Rule, span{head[from].start, whole.end})
		}
	}
	return found
}
