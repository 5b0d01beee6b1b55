package gittools

import (
	"bytes"

	"paddock/internal/patch"
	"paddock/internal/syntax"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/store"
)

// Parsing costs about a millisecond for each 3 KB, and a heading is not worth a long wait.
const (
	mostParsedForHeadings = 256 << 10
	longestHeading        = 80
)

// hunkSections names the symbol that each hunk changes. git names the last unindented line above the
// hunk, which is often the function before it, and for a method is at best the class.
func hunkSections(file *vcs.Loaded) func(patch.Change) string {
	language, err := syntax.Require(file.Path)
	if err != nil || len(file.Before) == 0 || len(file.After) == 0 || !store.IsRegular(file.New.Mode) {
		return nil
	}
	content, _ := text.Decode(file.After)
	blocks := topBlocks{language: language, content: content, room: mostParsedForHeadings}
	return func(first patch.Change) string {
		outline, linesAbove := blocks.outlineAt(first.NewStart)
		if outline == nil {
			return ""
		}
		line := first.NewStart - linesAbove
		symbol := outline.Enclosing(line + 1)
		if deletion := first.NewStart == first.NewEnd; symbol == nil || deletion && symbol.DocLine > line {
			return "" // what was deleted stood between symbols
		}
		heading := symbol.Signature
		if at := syntax.IndexWord([]byte(heading), symbol.Name, 0); at >= 0 && symbol.Depth > 0 {
			heading = heading[:at] + symbol.Qualified + heading[at+len(symbol.Name):]
		}
		return text.Clip(heading, longestHeading)
	}
}

// topBlocks parses only the stretch of a file round a line: from one unindented line after a blank
// one to the next. Where such a stretch does not parse alone, the whole file is parsed instead.
type topBlocks struct {
	language *syntax.Language
	content  []byte
	room     int

	// The current block is the lines [first, end), counting from 0, and ends at offset.
	first, end, offset int
	outline            *syntax.Outline
}

// outlineAt must be asked for lines in rising order. The outline is nil if there is none to be had.
func (b *topBlocks) outlineAt(line int) (_ *syntax.Outline, linesAbove int) {
	if line < b.end || b.offset == len(b.content) {
		return b.outline, b.first
	}
	start := b.offset
	b.first = b.end
	afterBlank := false
	for next := range bytes.Lines(b.content[start:]) {
		if afterBlank && bytes.IndexByte([]byte(" \t\r\n})]"), next[0]) < 0 {
			if b.end > line {
				break
			}
			b.first, start = b.end, b.offset
		}
		afterBlank = len(bytes.TrimSpace(next)) == 0
		b.end, b.offset = b.end+1, b.offset+len(next)
	}
	b.outline = nil
	b.room -= b.offset - start
	if b.room >= 0 {
		b.outline, _ = b.language.Outline(b.content[start:b.offset])
	}
	if b.outline != nil && b.outline.ErrorLine != 0 && len(b.content) <= mostParsedForHeadings {
		b.outline, _ = b.language.Outline(b.content)
		b.first, b.offset = 0, len(b.content)
	}
	return b.outline, b.first
}
