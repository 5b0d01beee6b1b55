package grep

import (
	"bytes"
	"strconv"

	"paddock/internal/search/match"
	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
)

// report is what is printed of a file.
type report uint8

const (
	lines report = iota
	counts
	matchingNames
	otherNames
	nothing
)

// searcher is one run of grep or rg.
type searcher struct {
	*command.Call
	pattern *match.Pattern
	matcher *match.Matcher
	// withGroups is the pattern again, if the output needs its groups.
	withGroups *regex.Regexp

	report                                                      report
	before, after, most                                         int
	inverts, onlyMatching, names, numbers, nulAfterName, silent bool
	binaryAsText, skipsBinary                                   bool
	// groups puts groupSeparator between lines that are not neighbours.
	groups         bool
	groupSeparator string
	ripgrepOptions

	// beyondASCII says that the pattern has letters which files may store in other ways.
	beyondASCII bool

	selected, printed bool
	file              fileState
}

// fileState is how far the search of one file has come.
type fileState struct {
	name string
	// number is that of the last line passed, and shown that of the last one printed.
	number, shown int
	count, tally  int
	// owed counts the lines of context yet to print, and earlier holds those that may be.
	owed    int
	earlier [][]byte
	held    int
	binary  bool
	ended   bool
}

func (s *searcher) done() bool { return s.Stopped() || s.selected && s.report == nothing }

func (s *searcher) search(name string, in *command.Reader) {
	defer s.Scope()()
	s.file = fileState{name: name, ended: s.most == 0}
	f := &s.file
	for !f.ended && in.More() {
		if f.number == 0 && s.skipsBinary && bytes.IndexByte(in.Peek(), 0) >= 0 {
			break // before a whole line is asked for, which such a file may not have
		}
		if s.pattern.SpansLines() {
			s.searchAcrossLines(in.All())
			break
		}
		block := in.Block('\n')
		f.binary = f.binary || !s.binaryAsText && bytes.IndexByte(block, 0) >= 0
		if f.binary && s.skipsBinary {
			break
		}
		for from := 0; from < len(block) && !f.ended; {
			found, ok := s.matcher.Next(block, from)
			if !ok {
				found.Start, found.End = len(block), len(block)
			}
			s.take(block[from:found.Start], s.inverts)
			s.take(block[found.Start:found.End], !s.inverts)
			from = found.End
		}
	}
	s.finish(name, f.tally)
}

// searchAcrossLines selects every line that a match touches.
func (s *searcher) searchAcrossLines(content []byte) {
	done := 0
	for found := range s.matches(content) {
		if found[1] <= done && found[0] < done {
			continue
		}
		start, end := max(done, found[0]), len(content)
		start = done + bytes.LastIndexByte(content[done:start], '\n') + 1
		last := max(found[1]-1, found[0])
		if at := bytes.IndexByte(content[last:], '\n'); at >= 0 {
			end = last + at + 1
		}
		s.take(content[done:start], s.inverts)
		s.take(content[start:end], !s.inverts)
		if s.file.ended {
			return
		}
		done = end
	}
	s.take(content[done:], s.inverts)
}

// take deals with whole lines that are all selected, or all not.
func (s *searcher) take(span []byte, selected bool) {
	f := &s.file
	for len(span) > 0 && !f.ended && (selected || f.owed > 0) {
		line, rest, _ := bytes.Cut(span, []byte("\n"))
		f.number, span = f.number+1, rest
		if selected && f.count < s.most {
			s.choose(line)
		} else {
			f.owed--
			s.print(line, f.number, '-')
		}
		f.ended = f.ended || f.count == s.most && f.owed == 0
	}
	if len(span) == 0 || f.ended {
		return
	}
	f.number += bytes.Count(span, []byte("\n"))
	if s.before > 0 && s.report == lines {
		s.remember(span)
	}
}

// remember keeps the last lines of a span as context for a match to come.
func (s *searcher) remember(span []byte) {
	f, start := &s.file, len(span)
	for count := 0; count < s.before && start > 0; count++ {
		start = bytes.LastIndexByte(span[:start-1], '\n') + 1
	}
	for line := range bytes.Lines(bytes.Clone(span[start:])) {
		f.earlier = append(f.earlier, command.Chomp(line, '\n'))
	}
	f.earlier = f.earlier[max(len(f.earlier)-s.before, 0):]
	size := 0
	for _, line := range f.earlier {
		size += len(line) + 24
	}
	if size > f.held {
		s.Hold(size - f.held)
		f.held = size
	}
}

func (s *searcher) choose(line []byte) {
	f := &s.file
	f.count, f.tally, s.selected = f.count+1, f.tally+1, s.selected || s.report != otherNames || !s.ripgrep
	switch {
	case s.report == counts:
		if s.countsMatches && !s.inverts {
			f.tally += s.countMatches(line) - 1
		}
		return
	case s.report != lines:
		f.ended = true
		return
	case f.binary:
		f.ended = true
		s.Say("%s: binary file matches", f.name)
		return
	}
	for i, earlier := range f.earlier {
		s.print(earlier, f.number-len(f.earlier)+i, '-')
	}
	f.earlier, f.owed = f.earlier[:0], s.after
	s.print(line, f.number, ':')
}

func (s *searcher) print(line []byte, number int, mark byte) {
	f := &s.file
	if s.headings && s.names && f.shown == 0 {
		if s.printed {
			s.Out.Byte('\n')
		}
		s.Out.Line(f.name)
	} else if s.groups && s.printed && (f.shown == 0 || f.shown != number-1) {
		s.Out.String(s.groupSeparator)
	}
	f.shown, s.printed = number, true
	matching := (mark == ':') != s.inverts
	switch {
	case s.onlyMatching && (matching || !s.ripgrep):
		for found := range s.matches(line) {
			if found[1] > found[0] && matching {
				s.prefix(number, found[0]+1, mark)
				s.writeMatch(line, found)
				s.Out.Byte('\n')
			}
		}
	case s.ripgrep:
		s.printAsRipgrep(line, number, mark, matching)
	default:
		s.prefix(number, 0, mark)
		s.Out.Bytes(line)
		s.Out.Byte('\n')
	}
}

func (s *searcher) writeName(name string, ending byte) {
	s.Out.String(name)
	if s.nulAfterName {
		ending = 0
	}
	s.Out.Byte(ending)
}

func (s *searcher) prefix(number, column int, mark byte) {
	var digits [24]byte
	if s.names && !s.headings {
		s.writeName(s.file.name, mark)
	}
	if s.numbers {
		s.Out.Bytes(append(strconv.AppendInt(digits[:0], int64(number), 10), mark))
	}
	if s.columns && column > 0 {
		s.Out.Bytes(append(strconv.AppendInt(digits[:0], int64(column), 10), mark))
	}
}

// finish prints what is said of a file as a whole.
func (s *searcher) finish(name string, count int) {
	switch {
	case s.report == counts && (count > 0 || !s.ripgrep):
		if s.names {
			s.writeName(name, ':')
		}
		s.Out.Line(strconv.Itoa(count))
	case s.report == matchingNames && count > 0, s.report == otherNames && count == 0:
		s.selected = s.selected || s.ripgrep
		s.writeName(name, '\n')
	}
}
