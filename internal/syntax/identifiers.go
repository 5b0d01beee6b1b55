package syntax

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"paddock/internal/cache"
	"paddock/internal/syntax/sitter"
	"paddock/internal/text"
)

// Occurrence is one place where a name stands in code.
type Occurrence struct {
	Name string
	Position
}

// Occurrences lists, in source order, where any of the plain names stands as an identifier: never
// in a comment or a string, though in a string's interpolations. Definitions are among them; see
// Symbol.NameAt. Content that holds none of the names as a word is not parsed.
func (l *Language) Occurrences(content []byte, names ...string) ([]Occurrence, error) {
	wanted := map[string]bool{}
	for _, name := range names {
		if IndexWord(content, name, 0) >= 0 {
			wanted[name] = true
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	tree, err := l.Parse(content, sitter.Request{Nodes: true})
	if err != nil {
		return nil, err
	}
	return l.occurrencesIn(tree, content, wanted), nil
}

// Uses is Occurrences without those that define the name. It gives the outline too, from the same parse.
func (l *Language) Uses(content []byte, name string) ([]Occurrence, *Outline, error) {
	key := usesKey{outlineKey{l, text.Sum(content)}, name}
	if uses, ok := knownUses.Get(key); ok {
		outline, err := l.Outline(content)
		return uses, outline, err
	}
	outline, tree, err := l.buildOutline(content, true)
	if err != nil {
		return nil, nil, err
	}
	defined := map[int]bool{}
	for i := range outline.Symbols {
		if symbol := &outline.Symbols[i]; symbol.Name == name {
			defined[symbol.NameAt.Offset] = true
		}
	}
	uses := slices.DeleteFunc(l.occurrencesIn(tree, content, map[string]bool{name: true}), func(at Occurrence) bool { return defined[at.Offset] })
	outlines.Put(key.outlineKey, outlineResult{outline: outline}, outline.size())
	knownUses.Put(key, uses, cap(uses)*(int(unsafe.Sizeof(Occurrence{}))+len(name)))
	return uses, outline, nil
}

type usesKey struct {
	outlineKey
	name string
}

var knownUses = cache.LRU[usesKey, []Occurrence]{Limit: 8 << 20}

func (l *Language) occurrencesIn(tree *sitter.Tree, content []byte, wanted map[string]bool) []Occurrence {
	var found []Occurrence
	lines, nameKinds := NewLocator(content), strings.Fields(l.names)
	for i := uint32(0); int(i) < len(tree.Nodes); i++ {
		node := tree.Nodes[i]
		if node.End-node.Start > maxName || !wanted[string(content[node.Start:node.End])] {
			continue
		}
		if l.isIdentifier(node, nameKinds) {
			found = append(found, Occurrence{string(content[node.Start:node.End]), lines.Position(int(node.Start))})
			i = node.Next - 1
		}
	}
	return found
}

// MayDefine is false only for content whose outline has no symbol by that plain name. It spares
// the parse of most files that merely use the name.
func (l *Language) MayDefine(content []byte, name string) bool {
	definers := strings.Fields(l.definers)
	for at := IndexWord(content, name, 0); at >= 0; at = IndexWord(content, name, at+1) {
		before := bytes.TrimRight(content[:at], " \t\r\f")
		if len(definers) == 0 || len(before) == 0 || before[len(before)-1] == '\n' || before[len(before)-1] >= utf8.RuneSelf ||
			slices.ContainsFunc(definers, func(token string) bool { return bytes.HasSuffix(before, []byte(token)) }) {
			return true
		}
	}
	return false
}

// IndexWord gives the offset, at or after from, at which word stands and is not part of a longer
// word, or -1.
func IndexWord(content []byte, word string, from int) int {
	for word != "" {
		at := bytes.Index(content[from:], []byte(word))
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(word)
		if !joins(content, start-1, word[0]) && !joins(content, end, word[len(word)-1]) {
			return start
		}
		from = start + 1
	}
	return -1
}

// joins reports whether content[at] would be part of a word whose edge is that byte. Bytes outside
// ASCII are not taken to, as they may be a space.
func joins(content []byte, at int, edge byte) bool {
	return at >= 0 && at < len(content) && content[at] < utf8.RuneSelf && IsWordByte(content[at]) && IsWordByte(edge)
}

func (l *Language) isIdentifier(node sitter.Node, nameKinds []string) bool {
	kind := l.Grammar().Info(node.Kind)
	return kind.Named && (strings.Contains(kind.Name, "identifier") || slices.Contains(nameKinds, kind.Name))
}
