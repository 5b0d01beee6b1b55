package text

import "bytes"

// CountLines counts lines as an editor does: a last line needs no line ending.
func CountLines(content []byte) int {
	lines := bytes.Count(content, []byte{'\n'})
	if len(content) > 0 && content[len(content)-1] != '\n' {
		lines++
	}
	return lines
}

// TrimEOL drops a line's LF or CRLF.
func TrimEOL(line []byte) []byte {
	if trimmed, found := bytes.CutSuffix(line, []byte{'\n'}); found {
		return bytes.TrimSuffix(trimmed, []byte{'\r'})
	}
	return line
}

// The ways in which a file's lines end.
const (
	LF    = "lf"
	CRLF  = "crlf"
	CR    = "cr"
	Mixed = "mixed"
	None  = "none"
)

// CRNote explains a file whose lines end in CR alone.
const CRNote = "saved with CR line endings, which count as one line"

// Endings counts the line endings of a text that is written to it in pieces.
type Endings struct {
	all, crlf int
	afterCR   bool
	hasCR     bool
}

// EndingsOf counts the line endings of a whole text.
func EndingsOf(content []byte) *Endings {
	var e Endings
	_, _ = e.Write(content)
	return &e
}

// Write implements io.Writer, and never fails.
func (e *Endings) Write(piece []byte) (int, error) {
	if len(piece) > 0 {
		e.all += bytes.Count(piece, []byte{'\n'})
		e.crlf += bytes.Count(piece, []byte("\r\n"))
		if e.afterCR && piece[0] == '\n' {
			e.crlf++
		}
		e.hasCR = e.hasCR || bytes.IndexByte(piece, '\r') >= 0
		e.afterCR = piece[len(piece)-1] == '\r'
	}
	return len(piece), nil
}

// Style is LF, CRLF, Mixed, CR for a text with no other ending, or None. Nothing else takes a lone
// CR for the end of a line.
func (e *Endings) Style() string {
	switch {
	case e.all == 0 && e.hasCR:
		return CR
	case e.all == 0:
		return None
	case e.crlf == 0:
		return LF
	case e.crlf == e.all:
		return CRLF
	}
	return Mixed
}
