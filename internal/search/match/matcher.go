package match

import (
	"bytes"
	"context"
	"iter"

	"paddock/internal/text"
)

const (
	// The prefilter earns credit for each byte that it skips and loses some for each false positive.
	// When the credit is gone, it is turned off for the next restBytes.
	maxCredit = 16 << 10
	missCost  = 8
	restBytes = 256 << 10
)

// Matcher runs one Pattern and keeps what it learns on the way. It serves one goroutine.
//
// Once its context ends, a Matcher may report no match where there is one: check the context.
type Matcher struct {
	ctx     context.Context
	pattern *Pattern
	dfa     *dfa
	gaveUp  bool
	credit  int
	lanes   [laneCount]lane
}

// Matcher makes a matcher whose work ends with ctx.
func (p *Pattern) Matcher(ctx context.Context) *Matcher {
	return &Matcher{ctx: ctx, pattern: p, dfa: newDFA(ctx, p), credit: maxCredit}
}

// Found is a matching line in a buffer.
type Found struct {
	// Start is where the line starts, and End where the next one does.
	Start, End int
	// At is a position in the line, in or at the end of a match.
	At int
}

// Next finds the first matching line of buf[from:], where from is the start of a line. For a
// pattern that spans lines, use a Scanner.
func (m *Matcher) Next(buf []byte, from int) (found Found, ok bool) {
	at, end := m.locate(buf, from)
	if at < 0 {
		return Found{}, false
	}
	return Found{Start: lineStart(buf, from, at), End: end, At: at}, true
}

// Count counts the matching lines of buf.
func (m *Matcher) Count(buf []byte) int {
	count := 0
	for range m.all(buf) {
		count++
	}
	return count
}

// all yields what locate gives for each matching line of buf. It may read all of buf first.
func (m *Matcher) all(buf []byte) iter.Seq2[int, int] {
	return func(yield func(at, end int) bool) {
		from := 0
		if whole := m.sweep(buf); whole > 0 {
			for i := range m.lanes {
				for _, at := range m.lanes[i].found {
					if !yield(at, lineEnd(buf, at)) {
						return
					}
				}
			}
			from = whole
		}
		for at, end := m.locate(buf, from); at >= 0 && yield(at, end); {
			at, end = m.locate(buf, end)
		}
	}
}

// sweep fills m.lanes if the DFA must read every byte anyway, and gives how much of buf that covers.
func (m *Matcher) sweep(buf []byte) int {
	if len(buf) < minLaneBytes || m.gaveUp || m.dfa.anchored || m.pattern.prefilter != nil && m.credit >= 0 {
		return 0
	}
	whole := lineStart(buf, 0, len(buf))
	if whole == 0 || !m.dfa.sweep(buf[:whole], &m.lanes) {
		return 0
	}
	m.rest(whole)
	return whole
}

// MatchLine reports whether one line, which may be empty or lack its ending, matches.
func (m *Matcher) MatchLine(line []byte) bool {
	if len(line) == 0 {
		line = []byte{'\n'}
	}
	at, _ := m.locate(line, 0)
	return at >= 0
}

// locate gives a position in the first matching line, or -1, and where the next line starts.
func (m *Matcher) locate(buf []byte, from int) (at, end int) {
	filter := m.pattern.prefilter
	for from < len(buf) {
		if filter == nil || m.credit < 0 {
			at = m.search(buf, from)
			if at < 0 {
				m.rest(len(buf) - from)
				break
			}
			m.rest(at - from)
			return at, lineEnd(buf, at)
		}
		at, found, misses := filter.find(buf, from)
		m.credit = min(m.credit+at-from-misses*missCost, maxCredit)
		if found != nil {
			end = lineEnd(buf, at)
			if found.proves {
				return at, end
			}
			start := lineStart(buf, from, at)
			m.credit -= at - start + 2*missCost
			at = m.search(buf[:end], start)
			if at >= 0 {
				return at, end
			}
		}
		if m.credit < 0 {
			m.credit = -restBytes
		}
		if found == nil {
			break
		}
		from = end
	}
	return -1, len(buf)
}

// rest notes bytes that were read without the prefilter, and in time gives it another chance.
func (m *Matcher) rest(n int) {
	m.credit += n
	if m.credit >= 0 {
		m.credit = maxCredit
	}
}

// search is locate without the prefilter. buf[from:] is not empty.
func (m *Matcher) search(buf []byte, from int) int {
	if !m.gaveUp {
		s, at := m.dfa.run(stateStart, buf, from)
		if buf[len(buf)-1] != '\n' {
			s = m.dfa.finish(s)
		}
		if s == stateMatched {
			return at
		}
		if s != stateGaveUp {
			return -1
		}
		m.gaveUp, from = true, lineStart(buf, from, at)
	}
	for from < len(buf) && m.ctx.Err() == nil {
		end := lineEnd(buf, from)
		if span := find(m.ctx, m.pattern.whole(), m.pattern.trim(buf[from:end])); span != nil {
			return from + span[0]
		}
		from = end
	}
	return -1
}

// trim drops a line's ending.
func (p *Pattern) trim(line []byte) []byte {
	if p.keepCR {
		return bytes.TrimSuffix(line, []byte{'\n'})
	}
	return text.TrimEOL(line)
}

func lineStart(buf []byte, floor, at int) int {
	return floor + bytes.LastIndexByte(buf[floor:at], '\n') + 1
}

func lineEnd(buf []byte, at int) int {
	if i := bytes.IndexByte(buf[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(buf)
}
