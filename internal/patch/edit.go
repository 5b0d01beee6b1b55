// Package patch edits text and finds the differences between texts.
//
// Apply and ApplyEdits splice replacements in and keep line endings; a hunk that does not match is
// explained by the nearest text. Diff follows git's xdiff so that it gives git's hunks: trim the common
// ends, discard lines that cannot match, run Myers's algorithm, and slide each group of changes to its
// most readable place. Unified and Hunks format the result.
//
// It works on bytes, which need not be valid UTF-8, and knows nothing of files, encodings or Git's objects.
package patch

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"paddock/internal/fault"
)

// maxResult bounds an edited text, since one short hunk can replace millions of places. It is
// above any editable file, whose own limit the writer checks after encoding.
const maxResult = 64 << 20

// Edit replaces the bytes content[Start:End].
type Edit struct {
	Start, End int
	New        string
}

// ApplyEdits makes computed edits, which all refer to the original content and must not overlap.
// Insertions at one place keep their order. An LF in new text becomes CRLF where its surroundings use that.
func ApplyEdits(content []byte, edits []Edit) ([]byte, error) {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
	out := newSplicer(content)
	for _, edit := range edits {
		if edit.Start < 0 || edit.End < edit.Start || edit.End > len(content) {
			return nil, fault.New(fault.InvalidArgument, "an edit of bytes %d-%d does not fit a text of %d bytes", edit.Start, edit.End, len(content))
		}
		if edit.Start < out.done {
			return nil, fault.New(fault.Conflict, "two edits overlap at line %d", lineAt(content, edit.Start)).
				WithHint("make the two changes one after the other")
		}
		if err := out.replace(edit); err != nil {
			return nil, err
		}
	}
	return out.finish(), nil
}

// splicer copies a text while edits arrive from its start to its end.
type splicer struct {
	content  []byte
	out      []byte
	done     int  // content before this offset is dealt with
	hasCRLF  bool // false spares an LF file all the work on endings
	lastCRLF bool // how the last line that has an ending ends
	lineEnd  int  // the last LF found, so that many edits to one long line scan it once
}

func newSplicer(content []byte) *splicer {
	return &splicer{
		content:  content,
		out:      make([]byte, 0, len(content)),
		hasCRLF:  bytes.Contains(content, crlf),
		lastCRLF: bytes.HasSuffix(content[:bytes.LastIndexByte(content, '\n')+1], crlf),
		lineEnd:  -1,
	}
}

var (
	lf   = []byte("\n")
	crlf = []byte("\r\n")
)

func (s *splicer) replace(edit Edit) error {
	s.out = append(s.out, s.content[s.done:edit.Start]...)
	s.done = edit.End
	if s.hasCRLF && strings.Contains(edit.New, "\n") {
		s.appendWithEndings(edit)
	} else {
		s.out = append(s.out, edit.New...)
	}
	if len(s.out) > maxResult {
		return resultTooLarge()
	}
	return nil
}

func resultTooLarge() error {
	return fault.New(fault.TooLarge, "the edited text would exceed %d MiB", maxResult>>20)
}

func (s *splicer) finish() []byte { return append(s.out, s.content[s.done:]...) }

// appendWithEndings gives each new line the ending of the old line that it repeats or replaces.
func (s *splicer) appendWithEndings(edit Edit) {
	replaced := s.content[edit.Start:edit.End]
	old := splitLines(replaced)
	var changes []Change
	ended := bytes.Count(replaced, lf)
	if n := bytes.Count(replaced, crlf); n > 0 && n < ended {
		changes = Diff(withoutCR(replaced), withoutCR([]byte(edit.New)))
	}
	newLine, shift := 0, 0
	for line := range strings.Lines(edit.New) {
		for len(changes) > 0 && changes[0].NewEnd <= newLine {
			shift = changes[0].OldEnd - changes[0].NewEnd
			changes = changes[1:]
		}
		oldLine := newLine + shift
		if len(changes) > 0 && changes[0].NewStart <= newLine {
			oldLine = min(oldLine, changes[0].OldEnd-1)
		}
		newLine++
		body, whole := strings.CutSuffix(line, "\n")
		s.out = append(s.out, body...)
		if !whole {
			break
		}
		model := edit.Start + old.starts[max(0, min(oldLine, ended-1))]
		if s.endsInCRLF(model) && !bytes.HasSuffix(s.out, crlf[:1]) {
			s.out = append(s.out, '\r')
		}
		s.out = append(s.out, '\n')
	}
}

// endsInCRLF looks at the line that holds offset, or the one before it if that has no ending.
func (s *splicer) endsInCRLF(offset int) bool {
	if offset > s.lineEnd {
		s.lineEnd = len(s.content)
		if i := bytes.IndexByte(s.content[offset:], '\n'); i >= 0 {
			s.lineEnd = offset + i
		}
	}
	if s.lineEnd == len(s.content) {
		return s.lastCRLF
	}
	return s.lineEnd > 0 && s.content[s.lineEnd-1] == '\r'
}

func withoutCR(content []byte) []byte {
	if !bytes.Contains(content, crlf) {
		return content
	}
	return bytes.ReplaceAll(content, crlf, lf)
}

func lineAt(content []byte, offset int) int { return 1 + bytes.Count(content[:offset], lf) }
