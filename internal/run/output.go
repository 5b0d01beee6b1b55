package run

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"paddock/internal/secret/mask"
)

// How much of a job's output is kept. What lies between is counted and dropped.
const (
	keptStart = 512 << 10
	keptEnd   = 1 << 20
)

// Output is what a job printed, without terminal escapes. Offsets count those bytes. It is safe for
// concurrent use.
type Output struct {
	mu      sync.Mutex
	escapes escapeFilter
	// secrets, if set, gives the values that no excerpt may show.
	secrets func() mask.Known
	start   []byte
	// end is a ring once it is full: the byte at offset n is at (n-keptStart) % keptEnd.
	end   []byte
	total int
}

// Write implements io.Writer, and never fails.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.escapes.pass(p, o.keep)
	return len(p), nil
}

func (o *Output) keep(p []byte) {
	for len(p) > 0 {
		var n int
		switch {
		case len(o.start) < keptStart:
			n = min(len(p), keptStart-len(o.start))
			o.start = append(o.start, p[:n]...)
		case len(o.end) < keptEnd:
			n = min(len(p), keptEnd-len(o.end))
			o.end = append(o.end, p[:n]...)
		default:
			n = copy(o.end[(o.total-keptStart)%keptEnd:], p)
		}
		o.total, p = o.total+n, p[n:]
	}
}

// Len is the offset at which the output ends so far.
func (o *Output) Len() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.total
}

// gap gives the offsets that are no longer kept.
func (o *Output) gap() (from, to int) { return len(o.start), o.total - len(o.end) }

// slice gives the bytes between two offsets, none of which may lie in the gap.
func (o *Output) slice(from, to int) []byte {
	out := make([]byte, 0, to-from)
	for from < to {
		piece := o.start[min(from, len(o.start)):]
		if from >= keptStart {
			piece = o.end[(from-keptStart)%keptEnd:]
		}
		piece = piece[:min(len(piece), to-from)]
		out, from = append(out, piece...), from+len(piece)
	}
	return out
}

func (o *Output) known() mask.Known {
	if o.secrets == nil || o.Len() == 0 {
		return mask.Known{}
	}
	return o.secrets()
}

// show makes the bytes between two offsets fit for a reply. It looks at those round them too, so
// that an excerpt which starts inside a secret shows none of it.
func (o *Output) show(known mask.Known, from, to int) string {
	if from == to {
		return ""
	}
	start, end := max(from-mask.Margin, 0), min(to+mask.Margin, o.total)
	if gapFrom, gapTo := o.gap(); gapFrom < gapTo && from >= gapTo {
		start = max(start, gapTo)
	} else if gapFrom < gapTo {
		end = min(end, gapFrom)
	}
	return printable(known.Mask(o.slice(start, end), from-start, to-start))
}

// Excerpt is part of the output, made fit to show.
type Excerpt struct {
	Text string
	// Next is the offset that follows the excerpt, and Total the one that follows the output.
	Next, Total int
}

// Read gives at most room bytes from an offset on, in whole lines where it can.
func (o *Output) Read(offset, room int) Excerpt {
	known := o.known()
	o.mu.Lock()
	defer o.mu.Unlock()
	offset = min(offset, o.total)
	var notice string
	if from, to := o.gap(); from <= offset && offset < to {
		notice, offset = fmt.Sprintf("[… %d bytes were not kept …]\n", to-offset), to
	}
	shown := o.forward(offset, room-len(notice))
	return Excerpt{notice + o.show(known, offset, offset+len(shown)), offset + len(shown), o.total}
}

func (o *Output) forward(offset, room int) []byte {
	end := min(offset+max(room, utf8.UTFMax), o.total)
	if from, to := o.gap(); offset < from && from < to {
		end = min(end, from)
	}
	shown := o.slice(offset, end)
	if end == o.total {
		return shown
	}
	if last := bytes.LastIndexByte(shown, '\n'); last >= len(shown)/2 {
		return shown[:last+1]
	}
	for last := len(shown) - 1; last > 0 && last > len(shown)-utf8.UTFMax; last-- {
		if utf8.RuneStart(shown[last]) && !utf8.FullRune(shown[last:]) {
			return shown[:last]
		}
	}
	return shown
}

// Ends gives the output from an offset on. If that is over room, it gives its start and its end,
// where programs put the first error and the summary.
func (o *Output) Ends(offset, room int) Excerpt {
	known := o.known()
	o.mu.Lock()
	defer o.mu.Unlock()
	const noticeBytes = 80
	offset = min(offset, o.total)
	from, to := o.gap()
	if o.total-offset <= room && (from == to || offset >= to) {
		return Excerpt{o.show(known, offset, o.total), o.total, o.total}
	}
	var first []byte
	if offset < from || offset >= to {
		first = o.forward(offset, (room-noticeBytes)/3)
	}
	resume := offset + len(first)
	lastFrom := min(max(o.total-(room-noticeBytes-len(first)), resume), o.total)
	if from < to {
		lastFrom = max(lastFrom, to)
	}
	last := o.slice(lastFrom, o.total)
	if lineEnd := bytes.IndexByte(last, '\n'); lineEnd >= 0 && lineEnd < len(last)/2 {
		last = last[lineEnd+1:]
	}
	opening := o.show(known, offset, resume)
	if opening != "" && !strings.HasSuffix(opening, "\n") {
		opening += "\n"
	}
	notice := fmt.Sprintf("[… %d bytes left out; run_job reads them from offset=%d …]\n", o.total-len(last)-resume, resume)
	return Excerpt{opening + notice + o.show(known, o.total-len(last), o.total), o.total, o.total}
}

// printable keeps what a terminal would leave on show of a line that is redrawn, and is never longer
// than what it is given.
func printable(raw []byte) string {
	var out strings.Builder
	for line := range bytes.Lines(raw) {
		content := bytes.TrimRight(line, "\r\n")
		for _, r := range string(content[bytes.LastIndexByte(content, '\r')+1:]) {
			switch {
			case r == utf8.RuneError:
				out.WriteByte('?')
			case r == '\t' || !unicode.IsControl(r):
				out.WriteRune(r)
			}
		}
		if line[len(line)-1] == '\n' {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// escapeFilter drops a terminal's escape sequences from a stream, which may split them anywhere.
type escapeFilter uint8

const (
	inText escapeFilter = iota
	afterEscape
	inControl // CSI: ESC [ … and a final byte (ECMA-48, section 5.4)
	inString  // OSC: ESC ] … and BEL or ESC \

	escape = 0x1b
)

func (f *escapeFilter) pass(p []byte, keep func([]byte)) {
	for len(p) > 0 {
		if *f == inText {
			plain, rest, found := bytes.Cut(p, []byte{escape})
			keep(plain)
			if found {
				*f = afterEscape
			}
			p = rest
			continue
		}
		switch c := p[0]; {
		case c == '\n': // a sequence that is never closed must not swallow the rest
			*f = inText
			continue
		case c == escape:
			*f = afterEscape
		case *f == afterEscape && c == '[':
			*f = inControl
		case *f == afterEscape && c == ']':
			*f = inString
		case *f == afterEscape && c >= '0', *f == inControl && c >= '@', *f == inString && c == '\a':
			*f = inText
		}
		p = p[1:]
	}
}
