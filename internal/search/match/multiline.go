package match

import (
	"bytes"
	"io"
)

// windowBytes is how much of a stream a pattern that spans lines sees at once. Successive windows
// share their last quarter, so in a longer stream a match of up to that size is never missed.
const windowBytes = 8 << 20

func (s *Scanner) scanWindows(r io.Reader) error {
	if s.wide == nil {
		s.wide = make([]byte, 0, s.chunk)
	}
	in := source{reader: r, buf: s.wide[:0]}
	defer func() { s.wide = in.buf }()
	var at cursor
	for !s.out.stopped && s.matcher.ctx.Err() == nil {
		if err := s.fillWindow(&in); err != nil {
			return err
		}
		if in.ended {
			s.deliverSpans(in.buf, &at, len(in.buf)+1)
			s.out.pass(in.buf[at.shown:], true)
			break
		}
		window := in.buf[:lineStart(in.buf, 0, len(in.buf))]
		limit := lineStart(window, 0, min(len(in.buf)*3/4, len(window)))
		if limit <= 1 {
			return errLongLine(s.window * 3 / 4)
		}
		s.deliverSpans(window, &at, limit)
		if at.shown < limit {
			s.out.pass(window[at.shown:limit], false)
		}
		// The last line ending stays, so that the next window does not look like the start of the text.
		in.drop(limit - 1)
		at = cursor{search: max(at.search, limit) - limit + 1, shown: max(at.shown, limit) - limit + 1}
	}
	return nil
}

// cursor holds where in a window the search goes on, and where the first line not yet shown starts.
type cursor struct{ search, shown int }

// fillWindow reads until the window is full or the stream ends, turning each CRLF into LF.
func (s *Scanner) fillWindow(in *source) error {
	for !in.ended && len(in.buf) < s.window {
		if len(in.buf) == cap(in.buf) {
			in.grow(min(8*cap(in.buf), s.window)) // in few steps, as each leaves the last buffer behind
		}
		from := len(in.buf)
		if from > 0 && in.buf[from-1] == '\r' {
			from--
		}
		if err := in.fill(); err != nil {
			return err
		}
		if !s.matcher.pattern.keepCR {
			in.buf = in.buf[:from+dropCRs(in.buf[from:])]
		}
	}
	return nil
}

// dropCRs turns CRLF into LF in place, and returns the new length.
func dropCRs(buf []byte) int {
	kept := 0
	for rest := buf; ; {
		i := bytes.Index(rest, []byte("\r\n"))
		if i < 0 {
			return kept + copy(buf[kept:], rest)
		}
		kept += copy(buf[kept:], rest[:i])
		rest = rest[i+1:]
	}
}

// deliverSpans shows the lines of each match that starts before limit.
func (s *Scanner) deliverSpans(window []byte, at *cursor, limit int) {
	m := s.matcher
	for !s.out.stopped && at.search < limit && at.shown < len(window) {
		from, ok := m.approach(window, at.search)
		if !ok {
			return
		}
		if s.out.firstOnly && !m.gaveUp && at.search == 0 && limit > len(window) && !m.pattern.matchesEmpty {
			s.out.match(Line{}) // the DFA saw the whole text, so regexp need not confirm
			return
		}
		start, end, ok := m.pattern.spans().next(m.ctx, window, from)
		if !ok || start >= limit || start == len(window) && window[start-1] == '\n' {
			return
		}
		at.search = afterMatch(window, start, end)
		if start > at.shown {
			first := lineStart(window, at.shown, start)
			s.out.pass(window[at.shown:first], false)
			at.shown = first
		}
		for at.shown < len(window) && (at.shown <= start || at.shown < end) && !s.out.stopped {
			next := lineEnd(window, at.shown)
			s.out.match(s.out.excerpt(window[at.shown:next], max(start-at.shown, 0)))
			at.shown = next
		}
	}
}

// approach spares regexp, which is far slower, the text in which no match starts. It gives a position
// shortly before the next match at or after from, unless there is none.
func (m *Matcher) approach(window []byte, from int) (near int, ok bool) {
	if filter := m.pattern.prefilter; filter != nil {
		if _, found, _ := filter.find(window, from); found == nil {
			return 0, false
		}
	}
	if m.gaveUp {
		return from, m.ctx.Err() == nil
	}
	const stride = 64
	// Starting a character early gives assertions their context, and can only add matches.
	s, at := stateStart, runeStart(window, max(from-1, 0))
	for near = from; s >= 0 && at < len(window); {
		if m.dfa.isIdle(s) {
			near = max(near, at)
		}
		s, at = m.dfa.run(s, window[:runeStart(window, min(at+stride, len(window)))], at)
	}
	s = m.dfa.finish(s)
	m.gaveUp = s == stateGaveUp
	return near, s == stateMatched || m.gaveUp
}
