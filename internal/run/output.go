package run

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"paddock/internal/run/failures"
	"paddock/internal/secret/mask"
)

// Output is what a job printed, without terminal escapes. Offsets count those bytes. It is safe for
// concurrent use.
type Output struct {
	mu      sync.Mutex
	escapes escapeFilter
	// secrets, if set, gives the values that no excerpt may show.
	secrets func() mask.Known
	store   outputStore
}

// Write implements io.Writer, and never fails.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.escapes.pass(p, o.store.append)
	return len(p), nil
}

// Len is the offset at which the output ends so far.
func (o *Output) Len() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.store.total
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
	start, end := max(from-mask.Margin, 0), min(to+mask.Margin, o.store.total)
	return printable(known.Mask(o.store.slice(start, end), from-start, to-start))
}

// Excerpt is part of the output, made fit to show.
type Excerpt struct {
	Text string
	// Next is the offset that follows the excerpt, and Total the one that follows the output.
	Next, Total int
}

// fit renders with ever smaller budgets until the text is within room or the budget is spent. A
// budget counts bytes as they were printed, and masking may lengthen them.
func fit(room int, render func(budget int) string) string {
	for budget, try := room, 0; ; try++ {
		text := render(budget)
		if len(text) <= room || budget <= 0 {
			return text
		}
		budget = budget*room/len(text) - 1<<(2*try)
	}
}

// Read gives at most room bytes from an offset on, in whole lines where it can. It always advances.
func (o *Output) Read(offset, room int) Excerpt {
	known := o.known()
	o.mu.Lock()
	defer o.mu.Unlock()
	offset = min(offset, o.store.total)
	part := o.store.parts(offset)[0]
	var notice string
	if offset < part.From {
		notice = fmt.Sprintf("[… %d bytes were not kept …]\n", part.From-offset)
	}
	var next int
	text := fit(room, func(budget int) string {
		next = o.forward(part, budget-len(notice))
		return notice + o.show(known, part.From, next)
	})
	return Excerpt{text, next, o.store.total}
}

// forward gives the offset at which to cut part so that its start fits in room.
func (o *Output) forward(part span, room int) int {
	end := min(part.From+max(room, utf8.UTFMax), part.To)
	if end == o.store.total {
		return end
	}
	shown := o.store.slice(part.From, end)
	if last := bytes.LastIndexByte(shown, '\n'); last >= len(shown)/2 {
		return part.From + last + 1
	}
	for last := len(shown) - 1; last > 0 && last > len(shown)-utf8.UTFMax; last-- {
		if utf8.RuneStart(shown[last]) && !utf8.FullRune(shown[last:]) {
			return part.From + last
		}
	}
	return end
}

// Ends gives the output from an offset on, in at most room bytes. If it does not all fit, the
// failures and their summary come first, and then its start and its end.
func (o *Output) Ends(offset, room int) Excerpt {
	known := o.known()
	o.mu.Lock()
	defer o.mu.Unlock()
	total := o.store.total
	offset = min(offset, total)
	parts := o.store.parts(offset)
	found := sync.OnceValue(func() failures.Found { return o.store.failures(parts) })
	shown := map[span]string{} // masking is dear, and a smaller budget picks mostly the same pieces
	text := fit(room, func(budget int) string {
		var pieces []span
		switch {
		case parts[0] == span{From: offset, To: total} && total-offset <= budget:
			pieces = parts
		case found().Any():
			pieces = digest(&o.store, offset, parts, found(), budget)
		default:
			pieces = o.startAndEnd(offset, parts, budget)
		}
		return join(offset, total, pieces, func(piece span) string {
			if _, done := shown[piece]; !done {
				shown[piece] = o.show(known, piece.From, piece.To)
			}
			return shown[piece]
		})
	})
	if len(text) > room { // not even a notice fits
		text = ""
	}
	return Excerpt{text, total, total}
}

// startAndEnd picks the places where programs put the first error and the summary.
func (o *Output) startAndEnd(offset int, parts []span, room int) []span {
	const noticeBytes = 80
	room -= noticeBytes
	if room <= 0 {
		return nil
	}
	first, last := span{From: offset, To: offset}, parts[len(parts)-1]
	if parts[0].From == offset {
		first.To = o.forward(parts[0], room/3)
	}
	last.From = min(max(last.To-(room-first.Len()), first.To, last.From), last.To)
	if lineEnd := bytes.IndexByte(o.store.slice(last.From, last.To), '\n'); lineEnd >= 0 && lineEnd < last.Len()/2 {
		last.From += lineEnd + 1
	}
	return []span{first, last}
}

// The notice for the first gap says how to read it, and the others are short.
const (
	firstNotice = "[… %d bytes left out; run_job reads them from offset=%d …]\n"
	laterNotice = "[… %d bytes at offset=%d …]\n"
)

// join puts pieces together, with a notice for each gap that they leave between offset and total.
func join(offset, total int, pieces []span, show func(span) string) string {
	var text []byte
	notice := firstNotice
	skipTo := func(next int) {
		if next == offset {
			return
		}
		if len(text) > 0 && text[len(text)-1] != '\n' {
			text = append(text, '\n')
		}
		text, notice = fmt.Appendf(text, notice, next-offset, offset), laterNotice
	}
	for _, piece := range pieces {
		skipTo(piece.From)
		text, offset = append(text, show(piece)...), piece.To
	}
	skipTo(total)
	return string(text)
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

// Clean makes other text that the job's programs have printed fit to show, as an excerpt is.
func (o *Output) Clean(raw []byte) string {
	if len(raw) == 0 {
		return ""
	}
	var (
		plain   []byte
		escapes escapeFilter
	)
	escapes.pass(raw, func(p []byte) { plain = append(plain, p...) })
	return printable(o.known().Mask(plain, 0, len(plain)))
}
