package match

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"unicode/utf8"

	"paddock/internal/fault"
)

const (
	// chunkBytes fits the processor's second-level cache, so text is matched while it is still there.
	chunkBytes = 128 << 10
	// maxWholeLine is the longest line that is delivered unclipped.
	maxWholeLine = 16 << 20
)

var chunks = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

// Scanner runs a Matcher over streams of any size in bounded memory. It serves one goroutine, and
// can scan one stream after another.
type Scanner struct {
	matcher *Matcher
	out     emitter
	// chunk and window are fixed in use; tests shrink them to put edges everywhere.
	chunk, window int
	// wide is the buffer for patterns that span lines.
	wide []byte
}

// ScanOptions say which lines a Scanner delivers.
type ScanOptions struct {
	// Before and After are the lines of context round each matching line.
	Before, After int
	// Width clips longer lines to this many bytes round the match. With 0, lines come whole, and
	// one past 16 MiB is an error.
	Width int
	// LinesAbove is the number of lines that precede the stream, for one that is part of a file.
	LinesAbove int
}

// Scanner makes a scanner that uses the matcher.
func (m *Matcher) Scanner() *Scanner {
	return &Scanner{matcher: m, chunk: chunkBytes, window: windowBytes}
}

// Scan gives yield each matching line of r, and its context, in order. It stops reading when yield
// returns false.
func (s *Scanner) Scan(r io.Reader, options ScanOptions, yield func(Line) bool) error {
	s.out = emitter{pattern: s.matcher.pattern, options: options, number: options.LinesAbove, yield: yield}
	return s.scan(r)
}

// Count counts the matching lines of r.
func (s *Scanner) Count(r io.Reader) (int, error) {
	s.out = emitter{pattern: s.matcher.pattern, options: ScanOptions{Width: 1}}
	err := s.scan(r)
	return s.out.matches, err
}

// Matches reports whether anything in r matches, and reads no further than it must.
func (s *Scanner) Matches(r io.Reader) (bool, error) {
	s.out = emitter{pattern: s.matcher.pattern, options: ScanOptions{Width: 1}, firstOnly: true}
	err := s.scan(r)
	return s.out.matches > 0, err
}

func (s *Scanner) scan(r io.Reader) (err error) {
	if s.matcher.pattern.spansLines {
		err = s.scanWindows(r)
	} else {
		err = s.scanLines(r)
	}
	if err == nil {
		err = s.matcher.ctx.Err()
	}
	return err
}

func (s *Scanner) scanLines(r io.Reader) error {
	pooled := chunks.Get().(*[chunkBytes]byte)
	defer chunks.Put(pooled)
	in := source{reader: r, buf: pooled[:0:s.chunk]}
	for !s.out.stopped && s.matcher.ctx.Err() == nil {
		known := len(in.buf)
		if err := in.read(); err != nil {
			return err
		}
		if in.ended {
			s.deliver(in.buf, true)
			break
		}
		if last := bytes.LastIndexByte(in.buf[known:], '\n'); last >= 0 {
			s.deliver(in.buf[:known+last+1], false)
			in.drop(known + last + 1)
		}
		switch {
		case len(in.buf) < cap(in.buf):
		case s.out.options.Width > 0:
			if err := s.scanLongLine(&in); err != nil {
				return err
			}
		case len(in.buf) >= maxWholeLine:
			return errLongLine(maxWholeLine)
		default:
			in.grow(2 * cap(in.buf))
		}
	}
	return nil
}

func errLongLine(limit int) error {
	return fault.New(fault.TooLarge, "a line is longer than %d MiB", limit>>20)
}

// deliver reports on whole lines. last says that the stream ends with them.
func (s *Scanner) deliver(lines []byte, last bool) {
	if s.out.yield == nil && !s.out.firstOnly {
		s.out.matches += s.matcher.Count(lines)
		return
	}
	from := 0
	for at, end := range s.matcher.all(lines) {
		start := lineStart(lines, from, at)
		s.out.pass(lines[from:start], false)
		if width := s.out.options.Width; width > 0 && end-start > width && s.out.yield != nil {
			// Which stage found the line varies with what was read before it. The excerpt must not.
			at = start + s.matcher.dfa.firstEnd(lines[start:end])
		}
		s.out.match(s.out.excerpt(lines[start:end], at-start))
		from = end
		if s.out.stopped {
			return
		}
	}
	s.out.pass(lines[from:], last)
}

// scanLongLine takes a line that fills the whole buffer. The DFA carries its state from one piece
// to the next, so the answer is exact though the line is never held whole.
func (s *Scanner) scanLongLine(in *source) error {
	d, width := s.matcher.dfa, min(s.out.options.Width, cap(in.buf)/4)
	d.persist = true
	defer func() { d.persist = false }()
	shown := s.out.excerpt(in.buf, 0).clone()
	current, at, dropped := stateStart, 0, false
	for s.matcher.ctx.Err() == nil {
		end := lineEnd(in.buf, at)
		complete := in.ended || in.buf[end-1] == '\n'
		if !complete {
			// Stop short, so that no character or CRLF is split and a match has text after it.
			end = runeStart(in.buf, end-max(width, 1))
		}
		if current >= 0 {
			if !complete {
				current, at = s.matcher.skipAhead(current, in.buf, at, end)
			}
			if current >= 0 {
				current, at = d.run(current, in.buf[:end], at)
			}
			if complete && in.buf[end-1] != '\n' {
				current = d.finish(current)
			}
			if current == stateMatched {
				shown = s.out.excerpt(in.buf[:lineEnd(in.buf, at)], at).clone()
				shown.CutStart = shown.CutStart || dropped
				shown.CutEnd = shown.CutEnd || !complete
			}
		}
		if complete {
			if current == stateMatched {
				s.out.match(shown)
			} else {
				s.out.passOne(shown)
			}
			in.drop(end)
			whole := lineStart(in.buf, 0, len(in.buf))
			s.deliver(in.buf[:whole], false)
			in.drop(whole)
			break
		}
		kept := runeStart(in.buf, end-width)
		in.drop(kept)
		at, dropped = end-kept, true
		if err := in.fill(); err != nil {
			return err
		}
	}
	return nil
}

// skipAhead takes the DFA from at to near end, if the prefilter shows that no match lies between. piece
// is part of one line.
func (m *Matcher) skipAhead(s state, piece []byte, at, end int) (state, int) {
	filter := m.pattern.prefilter
	if filter == nil || filter.longestMatch == 0 || end-at < 2*(filter.longestMatch+utf8.UTFMax) {
		return s, at
	}
	if _, found, _ := filter.find(piece, at); found != nil {
		return s, at
	}
	// A match may have begun in the piece before, and one may go on into the next.
	s, at = m.dfa.run(s, piece[:runeStart(piece, at+filter.longestMatch+utf8.UTFMax)], at)
	if s < 0 {
		return s, at
	}
	return stateStart, runeStart(piece, end-filter.longestMatch)
}

// runeStart moves at back to the start of the character that it lies in.
func runeStart(buf []byte, at int) int {
	for i := at; i >= 0 && i > at-utf8.UTFMax; i-- {
		if i == len(buf) || utf8.RuneStart(buf[i]) {
			return i
		}
	}
	return at
}

// source is a reader with the bytes that were read from it and are not yet dealt with.
type source struct {
	reader io.Reader
	buf    []byte
	ended  bool
}

func (in *source) read() error {
	if in.ended {
		return nil
	}
	n, err := in.reader.Read(in.buf[len(in.buf):cap(in.buf)])
	in.buf = in.buf[:len(in.buf)+n]
	in.ended = errors.Is(err, io.EOF)
	if in.ended {
		return nil
	}
	return err
}

func (in *source) fill() error {
	for !in.ended && len(in.buf) < cap(in.buf) {
		if err := in.read(); err != nil {
			return err
		}
	}
	return nil
}

func (in *source) drop(n int) { in.buf = in.buf[:copy(in.buf, in.buf[n:])] }

func (in *source) grow(size int) { in.buf = append(make([]byte, 0, size), in.buf...) }
