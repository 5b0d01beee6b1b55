package syntax

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"paddock/internal/text"
)

// placed is a symbol in the text that holds it.
type placed struct {
	*Symbol
	content []byte
	outline *Outline
}

// successor finds what stands for old in an edited text, of which the bytes from start to end are new:
// the outermost symbol there, and of several the one with old's name. first is false if another precedes it.
func (l *Language) successor(old *Symbol, content []byte, start, end int) (found placed, first bool) {
	outline, err := l.Outline(content)
	if err != nil {
		return placed{content: content}, true
	}
	found = placed{content: content, outline: outline}
	for i := range outline.Symbols {
		switch symbol := &outline.Symbols[i]; {
		case symbol.NameAt.Offset < start || symbol.NameAt.Offset >= end:
		case found.Symbol == nil:
			found.Symbol = symbol
		case symbol.Name == old.Name && found.Name != old.Name && symbol.Start >= found.End:
			found.Symbol = symbol
			return found, false
		}
	}
	return found, true
}

// prefacesOf lists the comments and decorators of a symbol and in it, but for those of its members.
func (l *Language) prefacesOf(p placed) []preface {
	found, _, err := l.marksIn(p.content, false)
	if err != nil {
		return nil // the outline would have failed first
	}
	return slices.DeleteFunc(found.prefaces, func(at preface) bool {
		return at.start < p.DocStart || at.end > p.End || at.start > p.NameAt.Offset && slices.ContainsFunc(p.outline.Symbols, func(member Symbol) bool {
			return member.Depth > p.Depth && member.DocStart <= at.start && at.end <= member.End
		})
	})
}

// decoratorsOf gives the decorators in front of a symbol as they were written, up to its Start.
func (l *Language) decoratorsOf(p placed) []byte {
	var out []byte
	keeps, from := false, p.DecoratorStart
	for _, at := range l.prefacesOf(p) {
		if at.start < from || at.start >= p.Start || !at.isDecorator && !StartsLine(p.content, at.start) {
			continue
		}
		if keeps {
			out = append(out, p.content[from:at.start]...)
		}
		keeps, from = at.isDecorator, at.start
	}
	if keeps {
		out = append(out, p.content[from:p.Start]...)
	}
	return out
}

// modifiers are the words before a name whose loss changes who can use a definition, or how.
const modifiers = "export default declare pub public protected private internal fileprivate open " +
	"static extern async suspend override virtual abstract final sealed template"

// losses names what old had and its successor lacks.
func (l *Language) losses(old, next placed) (warnings []string) {
	if next.outline == nil {
		return []string{"the file can no longer be parsed, so " + old.Qualified + " was not checked"}
	}
	if next.Symbol == nil {
		return []string{"the new text in place of " + old.Qualified + " defines nothing"}
	}
	if scope := strings.TrimSuffix(old.Qualified, old.Name); scope != strings.TrimSuffix(next.Qualified, next.Name) {
		warnings = append(warnings, fmt.Sprintf("%s is now %s; check its place and indent", old.Qualified, next.Qualified))
	}
	var lost []string
	unspaced := func(code []byte) []byte { return bytes.Join(bytes.Fields(code), nil) }
	var kept [][]byte
	for _, at := range l.prefacesOf(next) {
		kept = append(kept, unspaced(next.content[at.start:at.end]))
	}
	for _, at := range l.prefacesOf(old) {
		decorator := old.content[at.start:at.end]
		if bare := unspaced(decorator); at.isDecorator && !slices.ContainsFunc(kept, func(other []byte) bool { return bytes.Equal(other, bare) }) {
			lost = append(lost, text.Clip(strings.Join(strings.Fields(string(decorator)), " "), 60))
		}
	}
	head := func(p placed) []byte { return p.content[p.Start:max(p.Start, p.NameAt.Offset)] }
	for word := range strings.FieldsSeq(modifiers) {
		if old.Kind != Rule && old.Kind != Element && IndexWord(head(old), word, 0) >= 0 && IndexWord(head(next), word, 0) < 0 {
			lost = append(lost, word)
		}
	}
	if len(lost) > 0 {
		warnings = append(warnings, old.Qualified+" no longer has "+strings.Join(lost, ", "))
	}
	return warnings
}
