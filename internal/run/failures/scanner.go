// Package failures finds failed tests, compiler errors and stack traces in what programs print, and
// ranks their lines by how much they help to fix the fault. It does no I/O.
//
// A [Scanner] reads each line once, and only its start. A line either opens a failure (openers.go)
// or is given a role by the format of the failure that is open (formats.go). The roles decide which
// lines are the failure's core (draft.go). Only offsets are stored, and a bounded number of them.
//
// It knows pytest, unittest, Python tracebacks, go test, go vet, Jest, Vitest, Mocha, node --test, Node's
// and Java's exceptions, cargo test, rustc, tsc, ESLint, gcc, clang, javac, Maven, Gradle and make.
package failures

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Span is the bytes from offset From up to To.
type Span struct{ From, To int }

// Len is the number of bytes.
func (s Span) Len() int { return s.To - s.From }

// Class says what a failure is evidence of.
type Class uint8

const (
	// Test is a failed test with its message, or a crash of a Go program.
	Test Class = iota
	// Error is a compiler error or a stack trace. Tests that pass may log these too.
	Error
	// Summary is a line that counts failures.
	Summary
	// Name is a line that only names a failed test.
	Name
	// Repeat is a Test or Error whose core differs from an earlier one only in name and numbers.
	Repeat
	classes
)

// Failure is the lines of one failure, which need not be adjacent.
type Failure struct {
	// Span covers all of its lines.
	Span
	// Core is the name, the start of the message and the innermost frame in the project.
	Core []Span
	// Detail is the rest of the message, the source excerpt and the project's other frames, and
	// Context is what else it printed. Each has the most useful first.
	Detail, Context []Span
}

// Found lists failures by class, each list in the order of the stream.
type Found [classes][]Failure

// Any says whether there is a failure of any class.
func (f Found) Any() bool {
	return slices.ContainsFunc(f[:], func(list []Failure) bool { return len(list) > 0 })
}

const (
	lineBytes   = 500  // of a line, how much is read and counts as its start
	maxPerClass = 256  // past this, the newest failure takes the last place
	maxRepeats  = 20   // of one failure
	maxPending  = 2048 // Go tests that have logged and not yet ended
)

// Scanner finds failures in a stream. The zero value is ready to use.
type Scanner struct {
	// next is the offset of the next byte, and lineFrom that of the line it is in.
	next, lineFrom int
	partial        []byte

	open  draft
	found Found
	// alike counts the stored failures by their core less its numbers, and exact has them whole.
	alike map[uint64]int
	exact map[uint64]bool

	heading     Span // the last line with no indent: ESLint names the file there
	afterRule   bool // the last line was the rule that unittest draws above a failure
	mochaToCome int
	// goTest is the test whose log `go test -v` is printing. Its result comes later, so the logs of
	// unfinished tests wait in pending.
	goTest  string
	pending map[string][]mark
}

// line is a line less its indent and trailing space.
type line struct {
	text   string
	indent int
	// Span is at most the first lineBytes, and end is where the whole line ends.
	Span
	end int
}

// Scan reads the bytes at an offset. If they do not follow the last ones, a new line starts there.
func (s *Scanner) Scan(offset int, p []byte) {
	if offset != s.next {
		s.flush()
		s.next, s.lineFrom = offset, offset
	}
	for rest := string(p); rest != ""; {
		n := strings.IndexByte(rest, '\n') + 1
		if n == 0 {
			s.hold(rest)
			return
		}
		if len(s.partial) > 0 {
			s.hold(rest[:n])
			s.endLine(string(s.partial))
		} else {
			s.next += n
			s.endLine(rest[:n])
		}
		rest = rest[n:]
	}
}

// hold keeps the start of an unfinished line, with one byte more to tell where a character ends.
func (s *Scanner) hold(text string) {
	s.partial = append(s.partial, text[:min(len(text), lineBytes+1-len(s.partial))]...)
	s.next += len(text)
}

func (s *Scanner) flush() {
	if len(s.partial) > 0 {
		s.endLine(string(s.partial))
	}
}

func (s *Scanner) endLine(text string) {
	l := line{Span: Span{s.lineFrom, s.next}, end: s.next}
	s.lineFrom, s.partial = s.next, s.partial[:0]
	if len(text) < len("e: x\n") && s.open.format == nil {
		return
	}
	if len(text) > lineBytes {
		n := lineBytes
		for n > lineBytes-utf8.UTFMax && !utf8.RuneStart(text[n]) {
			n--
		}
		text, l.To = text[:n], l.From+n
	}
	for text != "" && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	if strings.IndexByte(text, '\r') >= 0 { // the line was redrawn
		text = text[strings.LastIndexByte(text, '\r')+1:]
	}
	for l.indent < len(text) && text[l.indent] <= ' ' {
		l.indent++
	}
	l.text = text[l.indent:]
	s.read(&l)
	s.afterRule = l.text == unittestRule
	if l.indent == 0 && l.text != "" {
		s.heading = l.Span
	}
}

func (s *Scanner) read(l *line) {
	d := &s.open
	if l.text == "" {
		if d.format != nil && d.format.endsAtBlank {
			s.close()
		}
		return
	}
	if s.openTest(l) {
		return
	}
	if d.format != nil {
		r := d.format.role(d, *l)
		if r == outside {
			s.close()
		} else if r != doubtful {
			d.add(l, r)
			return
		}
	}
	if !s.openError(l) && d.format != nil {
		d.add(l, context)
	}
}

func (s *Scanner) begin(f *format, l *line, r role) {
	s.close()
	s.open = draft{format: f, indent: l.indent, marks: s.open.marks[:0]}
	s.open.add(l, r)
}

func (s *Scanner) close() {
	d := &s.open
	if d.format == nil {
		return
	}
	class := d.format.class
	switch {
	case d.format == goLog:
		s.suspend()
	case d.messages > 0 || class == Summary || class == Name:
		s.store(class)
	case d.format.nameAlone:
		s.store(Name)
	}
	d.format = nil
}

// suspend keeps the first and the last lines that the running Go test has logged.
func (s *Scanner) suspend() {
	const first, last = 4, 20
	if len(s.open.marks) == 0 {
		return
	}
	if s.pending == nil || len(s.pending) == maxPending {
		s.pending = map[string][]mark{}
	}
	marks := append(s.pending[s.goTest], s.open.marks...)
	if len(marks) > first+last {
		// The last message stays, however many lines it has.
		from := len(marks) - last
		for i, m := range marks {
			if m.role == message {
				from = max(first, min(i, len(marks)-last))
			}
		}
		marks = append(marks[:first:first], marks[from:from+last]...)
	}
	s.pending[strings.Clone(s.goTest)] = marks
}

func (s *Scanner) store(class Class) {
	d := &s.open
	alike, exact := d.chooseCore()
	count := s.alike[alike]
	if s.exact[exact] || class <= Error && count > maxRepeats {
		return
	}
	if class <= Error && count > 0 {
		class = Repeat
	}
	list := s.found[class]
	if len(list) == maxPerClass {
		d.fill(&list[maxPerClass-1])
		return
	}
	if s.alike == nil {
		s.alike, s.exact = map[uint64]int{}, map[uint64]bool{}
	}
	s.alike[alike]++
	s.exact[exact] = true
	s.found[class] = append(list, Failure{})
	d.fill(&s.found[class][len(list)])
}

// Finish ends the stream, and gives its failures.
func (s *Scanner) Finish() Found {
	s.flush()
	s.close()
	return s.found
}

// Within gives the first class that has a line in part, among the failures seen so far.
func (s *Scanner) Within(part Span) (Class, bool) {
	overlaps := func(other Span) bool { return other.From < part.To && part.From < other.To }
	if d := &s.open; d.format != nil {
		if overlaps(Span{s.lineFrom, s.lineFrom + len(s.partial)}) { // a very long line may be its message
			return d.format.class, true
		}
		for _, m := range d.marks {
			if overlaps(m.Span) {
				return d.format.class, true
			}
		}
	}
	for class, list := range s.found {
		for i := range list {
			if f := &list[i]; overlaps(f.Span) && (slices.ContainsFunc(f.Core, overlaps) || slices.ContainsFunc(f.Detail, overlaps)) {
				return Class(class), true
			}
		}
	}
	return 0, false
}
