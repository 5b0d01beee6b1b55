package patch

import (
	"bytes"
	"iter"
	"strconv"
	"strings"

	"paddock/internal/text"
)

// DefaultContext is git's number of unchanged lines round a change.
const DefaultContext = 3

// Options shapes a unified diff.
type Options struct {
	// Context is the number of unchanged lines on each side of a change.
	Context int
	// Section names what a hunk lies in, given its first change. Where it is nil or answers "",
	// git's rule holds: the nearest line above the hunk that starts with a letter, _ or $.
	Section func(first Change) string
	// Ignore is the white space in which lines may differ and still be context. They are shown as they are after.
	Ignore Ignore
	// Words, if set, makes Render compare words in place of lines.
	Words *WordDiff
}

// Render gives a hunk's text.
func (o Options) Render(hunk UnifiedHunk) []byte {
	if o.Words != nil {
		return o.Words.AppendHunk(nil, hunk)
	}
	return hunk.AppendTo(nil)
}

// UnifiedHunk is one "@@" block. Its starts count from 1, as printed: a side with no lines has the
// number of the line before.
type UnifiedHunk struct {
	OldStart, OldLines int
	NewStart, NewLines int
	Section            string
	Lines              []Line
}

// Line is one line of a hunk. Text is a slice of the input, with its ending if it has one.
type Line struct {
	Op   byte // ' ', '-' or '+'
	Text []byte
}

// Unified gives the hunks that turn before into after.
func Unified(before, after []byte, options Options) []UnifiedHunk {
	old, updated := splitLines(before), splitLines(after)
	context := max(0, min(options.Context, old.len()))
	var hunks []UnifiedHunk
	headings := headingFinder{text: old}
	for changes := range groupChanges(diffLines(old, updated, options.Ignore), context) {
		hunk := buildHunk(old, updated, changes, context)
		if options.Ignore != IgnoreNothing {
			hunk.takeContextFrom(updated)
		}
		if options.Section != nil {
			hunk.Section, _, _ = strings.Cut(options.Section(changes[0]), "\n")
		}
		if hunk.Section == "" {
			hunk.Section = headings.above(changes[0].OldStart - context)
		}
		hunks = append(hunks, hunk)
	}
	return hunks
}

// Hunks yields hunks without headings for changes that the caller found, perhaps on copies of the
// texts with case or blanks ignored. Context lines come from before.
func Hunks(before, after []byte, changes []Change, context int) iter.Seq[UnifiedHunk] {
	return func(yield func(UnifiedHunk) bool) {
		old, updated := splitLines(before), splitLines(after)
		context := max(0, min(context, old.len()))
		for group := range groupChanges(changes, context) {
			if !yield(buildHunk(old, updated, group, context)) {
				return
			}
		}
	}
}

// groupChanges yields the changes of each hunk. Two share one if their contexts touch, as in
// xdl_get_hunk (xdiff/xemit.c).
func groupChanges(changes []Change, context int) iter.Seq[[]Change] {
	return func(yield func([]Change) bool) {
		for rest := changes; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].OldStart-rest[n-1].OldEnd <= 2*context {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func buildHunk(old, updated lines, changes []Change, context int) UnifiedHunk {
	first, last := changes[0], changes[len(changes)-1]
	lead, trail := min(context, first.OldStart), min(context, old.len()-last.OldEnd)
	hunk := UnifiedHunk{
		OldStart: first.OldStart - lead, OldLines: lead + last.OldEnd - first.OldStart + trail,
		NewStart: first.NewStart - lead, NewLines: lead + last.NewEnd - first.NewStart + trail,
	}
	size := hunk.OldLines
	for _, change := range changes {
		size += change.NewEnd - change.NewStart
	}
	hunk.Lines = make([]Line, 0, size)
	add := func(op byte, source lines, from, to int) {
		for i := from; i < to; i++ {
			hunk.Lines = append(hunk.Lines, Line{op, source.at(i)})
		}
	}
	next := hunk.OldStart
	for _, change := range changes {
		add(' ', old, next, change.OldStart)
		add('-', old, change.OldStart, change.OldEnd)
		add('+', updated, change.NewStart, change.NewEnd)
		next = change.OldEnd
	}
	add(' ', old, next, next+trail)
	hunk.OldStart += min(1, hunk.OldLines)
	hunk.NewStart += min(1, hunk.NewLines)
	return hunk
}

func (h UnifiedHunk) takeContextFrom(updated lines) {
	next := h.NewStart - 1
	for i, line := range h.Lines {
		if line.Op == ' ' {
			h.Lines[i].Text = updated.at(next)
		}
		if line.Op != '-' {
			next++
		}
	}
}

// IsHeading is git's default rule for a line that starts a function, def_ff (xdiff/xemit.c).
func IsHeading(line []byte) bool {
	return len(line) > 0 && (line[0] == '_' || line[0] == '$' || 'a' <= line[0]|0x20 && line[0]|0x20 <= 'z')
}

// headingFinder finds the heading above a line. It remembers how far
// it has looked, so that all hunks together read the text once.
type headingFinder struct {
	text     lines
	searched int
	heading  string
}

func (f *headingFinder) above(line int) string {
	const maxHeading = 80
	for i := line - 1; i >= f.searched; i-- {
		if candidate := f.text.at(i); IsHeading(candidate) {
			f.heading = string(bytes.TrimRight(text.Clip(candidate, maxHeading), " \t\r\n"))
			break
		}
	}
	f.searched = max(f.searched, line)
	return f.heading
}

func (h UnifiedHunk) appendHeader(out []byte) []byte {
	out = appendRange(append(out, "@@ -"...), h.OldStart, h.OldLines)
	out = appendRange(append(out, " +"...), h.NewStart, h.NewLines)
	out = append(out, " @@"...)
	if h.Section != "" {
		out = append(append(out, ' '), h.Section...)
	}
	return append(out, '\n')
}

// AppendTo appends the hunk's text to out.
func (h UnifiedHunk) AppendTo(out []byte) []byte {
	out = h.appendHeader(out)
	for _, line := range h.Lines {
		out = AppendLine(append(out, line.Op), line.Text)
	}
	return out
}

// AppendLine appends a line of a diff after its mark, with the usual note if it has no ending.
func AppendLine(out, line []byte) []byte {
	out = append(out, line...)
	if !bytes.HasSuffix(line, lf) {
		out = append(out, "\n\\ No newline at end of file\n"...)
	}
	return out
}

func appendRange(out []byte, start, count int) []byte {
	out = strconv.AppendInt(out, int64(start), 10)
	if count != 1 {
		out = strconv.AppendInt(append(out, ','), int64(count), 10)
	}
	return out
}

// Format is the text of the hunks, which follows a file's "---" and "+++" lines.
func Format(hunks []UnifiedHunk) []byte {
	var out []byte
	for _, hunk := range hunks {
		out = hunk.AppendTo(out)
	}
	return out
}
