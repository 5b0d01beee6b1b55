package pattern

import (
	"bytes"
	"slices"
	"sort"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/syntax"
	"paddock/internal/text"
)

// maxRewritten stops a rewrite that repeats a variable from doubling at each level of nesting.
const maxRewritten = 4 * syntax.MaxSource

// Rewrite is a pattern with the code to put in place of its matches.
type Rewrite struct {
	*Pattern
	template []piece
	// several is set for a template of more than one statement.
	several bool
}

// Rewrite prepares a template, which may use the variables that the pattern binds.
func (p *Pattern) Rewrite(template string) (*Rewrite, error) {
	if len(template) > MaxSize {
		return nil, fault.New(fault.TooLarge, "the rewrite is over %d KiB", MaxSize>>10)
	}
	var bound []string
	var visit func(elements []*element)
	visit = func(elements []*element) {
		for _, e := range elements {
			if e.name != "" && !slices.Contains(bound, e.label) {
				bound = append(bound, e.label)
			}
			visit(e.parts)
		}
	}
	visit(p.readings[0])
	pieces := split(dedent(template), p.Language, true)
	for _, piece := range pieces {
		if piece.isVariable && !slices.ContainsFunc(bound, func(label string) bool { return sameName(label, piece.text) }) {
			return nil, fault.New(fault.InvalidArgument, "the rewrite uses %s, which the pattern does not bind", text.Clip(piece.text, 40)).
				WithHint(`name it in the pattern (bound: %s), or write \$ for a dollar sign`, strings.Join(orNone(bound), " "))
		}
	}
	asCode, err := Compile(p.Language, template)
	return &Rewrite{p, pieces, err == nil && len(asCode.readings[0]) > 1}, nil
}

func orNone(list []string) []string {
	if len(list) == 0 {
		return []string{"none"}
	}
	return list
}

func sameName(a, b string) bool { return strings.TrimLeft(a, "$") == strings.TrimLeft(b, "$") }

// Outcome is one file after a rewrite.
type Outcome struct {
	Content []byte
	// Replaced counts the matches that were rewritten.
	Replaced int
	// Left are the matches that stay, since rewriting them would lose something.
	Left []Left
}

// Left is a match that a rewrite passed over, with its line in the content that was given.
type Left struct {
	Line   int
	Reason string
}

// Apply rewrites every match. One inside another is rewritten where a variable carries it over.
func (r *Rewrite) Apply(content []byte) (*Outcome, error) {
	file, hits, err := r.hits(content)
	if err != nil {
		return nil, err
	}
	w := &rewriter{parsed: file, template: r.template, lines: syntax.NewLocator(content), done: map[int]bool{}}
	for i := uint32(0); int(i) < len(file.nodes); i++ {
		switch kind := file.nodes[i].Kind; {
		case file.is(kind, comment) && content[file.nodes[i].Start] != '\\':
			w.comments = append(w.comments, file.whole(i))
		case file.is(kind, textual):
			w.strings = append(w.strings, part{start: int(file.nodes[i].Start), end: int(file.nodes[i].End)})
		}
	}
	var bodies map[int]int
	if deletes := len(r.template) == 0; len(hits) > 0 && (deletes || r.several) {
		bodies = file.bareBodies(deletes)
	}
	for _, found := range hits {
		reason := w.prepare(&found, strings.HasSuffix(r.source, ";"))
		if end, ok := bodies[found.Start]; ok && end >= found.End && len(bytes.Trim(content[found.End:end], "; ")) == 0 {
			reason = "it is a whole body without braces"
		}
		if reason != "" {
			w.left = append(w.left, Left{w.lines.Line(found.Start), reason})
		} else {
			w.hits = append(w.hits, found)
		}
	}
	w.copy(0, len(content), -1, shift{})
	if len(w.out) > maxRewritten {
		return nil, fault.New(fault.TooLarge, "the rewrite would make the file larger than %d MiB", maxRewritten>>20)
	}
	return &Outcome{Content: w.out, Replaced: len(w.done), Left: w.left}, nil
}

type rewriter struct {
	*parsed
	template          []piece
	lines             *syntax.Locator
	comments, strings []part
	hits              []hit
	left              []Left
	// done holds the indexes of the hits that were written.
	done map[int]bool
	out  []byte
}

// prepare fits a match for rewriting, or says why it must stay.
func (w *rewriter) prepare(found *hit, withSemicolon bool) (reason string) {
	if found.partial {
		return "the code has more than the pattern says"
	}
	last := len(w.template) - 1
	endsStatement := last < 0 || strings.HasSuffix(w.template[last].text, ";")
	if (withSemicolon || endsStatement) && bytes.HasPrefix(w.content[found.End:], []byte(";")) {
		found.End++
	}
	for i := range found.Captures {
		w.takeComments(found, &found.Captures[i])
	}
	for _, c := range w.commentsIn(found.Start, found.End) {
		if !slices.ContainsFunc(found.Captures, func(capture syntax.Capture) bool { return capture.Start <= c.start && c.end <= capture.End }) {
			return "a comment in it would be lost"
		}
	}
	return ""
}

func (w *rewriter) commentsIn(start, end int) []part {
	from := sort.Search(len(w.comments), func(i int) bool { return w.comments[i].start >= start })
	size := sort.Search(len(w.comments)-from, func(i int) bool { return w.comments[from+i].start >= end })
	return w.comments[from : from+size]
}

// takeComments widens a $$$ over the comments at its edges. One at its end may run to the end of
// the line, so the template must end its line there too.
func (w *rewriter) takeComments(found *hit, capture *syntax.Capture) {
	if !strings.HasPrefix(capture.Name, "$$$") {
		return
	}
	for _, c := range slices.Backward(w.commentsIn(found.Start, capture.Start)) {
		if capture.Start == capture.End || len(bytes.TrimSpace(w.content[min(c.end, capture.Start):capture.Start])) > 0 {
			break
		}
		capture.Start = c.start
	}
	for i, piece := range w.template {
		if piece.isVariable && sameName(piece.text, capture.Name) && i+1 < len(w.template) && !strings.HasPrefix(w.template[i+1].text, "\n") {
			return
		}
	}
	for _, c := range w.commentsIn(capture.End, found.End) {
		if len(bytes.Trim(w.content[capture.End:max(c.start, capture.End)], " \t\r\n;")) > 0 {
			break
		}
		if capture.Start == capture.End {
			capture.Start = c.start
		}
		capture.End = max(capture.End, c.end)
	}
}

// shift moves lines from one indent to another.
type shift struct{ from, to string }

// copy writes the content from start to end, with the hits in it that come after the one at index
// inside rewritten.
func (w *rewriter) copy(start, end, inside int, by shift) {
	i := max(inside+1, sort.Search(len(w.hits), func(i int) bool { return w.hits[i].Start >= start }))
	for ; i < len(w.hits) && w.hits[i].Start < end && len(w.out) <= maxRewritten; i++ {
		found := w.hits[i]
		if found.Start < start || found.End > end {
			continue
		}
		w.copyShifted(start, found.Start, by)
		w.done[i] = true
		start = found.End
		if len(w.template) == 0 {
			start = w.dropEmptyLine(start, end)
		}
		w.expand(i)
	}
	w.copyShifted(start, end, by)
}

// dropEmptyLine removes the line of a deleted match if nothing else is on it.
func (w *rewriter) dropEmptyLine(after, end int) int {
	lineStart := syntax.LineStart(w.out, len(w.out))
	rest, _, ended := bytes.Cut(w.content[after:end], []byte{'\n'})
	if len(bytes.TrimSpace(w.out[lineStart:])) > 0 {
		return after
	}
	if !ended || len(bytes.TrimSpace(rest)) > 0 {
		return after + len(rest) - len(bytes.TrimLeft(rest, " \t")) // what follows takes over its indent
	}
	w.out = w.out[:lineStart]
	return after + len(rest) + 1
}

// copyShifted leaves the lines of a string as they are, since their indent is part of its value.
func (w *rewriter) copyShifted(start, end int, by shift) {
	for by.from != by.to {
		size := bytes.IndexByte(w.content[start:end], '\n') + 1
		if size == 0 {
			break
		}
		w.out = append(w.out, w.content[start:start+size]...)
		start += size
		inString := slices.ContainsFunc(w.strings, func(s part) bool { return s.start < start && start < s.end })
		if rest, ok := bytes.CutPrefix(w.content[start:end], []byte(by.from)); ok && !inString && !hasAnyPrefix(string(text.Clip(rest, 2)), "\n", "\r\n") {
			w.out = append(w.out, by.to...)
			start += len(by.from)
		}
	}
	w.out = append(w.out, w.content[start:end]...)
}

// expand writes the template for one hit, at the indent and with the line ending of its place.
func (w *rewriter) expand(index int) {
	found, begun := w.hits[index], len(w.out)
	lineBreak, dropComma := "", false
	for _, piece := range w.template {
		if !piece.isVariable {
			literal := piece.text
			if rest, ok := strings.CutPrefix(literal, ","); ok && dropComma {
				literal = strings.TrimLeft(rest, " ")
			}
			if strings.Contains(literal, "\n") {
				if lineBreak == "" {
					lineBreak = syntax.LineEnding(w.content, found.Start) + string(syntax.Indent(w.out[:begun], begun))
				}
				literal = strings.ReplaceAll(literal, "\n", lineBreak)
			}
			w.out, dropComma = append(w.out, literal...), false
			continue
		}
		at := slices.IndexFunc(found.Captures, func(c syntax.Capture) bool { return sameName(c.Name, piece.text) })
		if at < 0 || found.Captures[at].Start == found.Captures[at].End {
			// An empty list takes one of the commas round it along.
			before, hadComma := bytes.CutSuffix(bytes.TrimRight(w.out[begun:], " "), []byte(","))
			dropComma = !hadComma
			if hadComma {
				w.out = w.out[:begun+len(before)]
			}
			continue
		}
		capture, by := found.Captures[at], shift{}
		if bytes.IndexByte(w.content[capture.Start:capture.End], '\n') >= 0 {
			by = shift{string(syntax.Indent(w.content, capture.Start)), string(syntax.Indent(w.out, len(w.out)))}
		}
		w.copy(capture.Start, capture.End, index, by)
	}
}
