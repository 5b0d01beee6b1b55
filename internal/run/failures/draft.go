package failures

import "slices"

// role is what a line is to the failure that it is in.
type role uint8

const (
	title   role = iota // names the test
	key                 // belongs in the core wherever it stands
	message             // starts an assertion's or error's message
	more                // continues the message
	diff                // is a line of the message that differs, or gives a value
	frame               // is a place in the project
	source              // is the line of code at the frame next to it
	excerpt             // is other code
	context
	foreign // is a frame in a library or the runtime

	// doubtful is context, unless the line opens an error of its own.
	doubtful
	// outside is past the failure's end.
	outside
)

// mark is a line of a failure.
type mark struct {
	Span
	end    int
	role   role
	inCore bool
	// exact is a hash of the text, and alike one of the text less its digits.
	alike, exact uint64
}

// draft is the failure being read.
type draft struct {
	format *format
	// indent is that of the first line, and last the role of the latest.
	indent int
	last   role
	marks  []mark
	// These count lines. frames includes foreign ones, and run is the lines since a message.
	lines, messages, frames, contexts, run int
	// captured is set in the part of a pytest failure that the test itself printed.
	captured bool
	// native is set among the frames of a traceback that Python itself printed.
	native bool
	// wantFrame puts the next frame in the core.
	wantFrame bool
}

const (
	maxMarks    = 160
	maxContexts = 40
	maxRun      = 60 // lines of one message

	fnvOffset = 14695981039346656037
	fnvPrime  = 1099511628211
)

func (d *draft) add(l *line, r role) {
	d.lines++
	d.last = r
	switch r {
	case message:
		d.messages++
		d.run = 0
	case more, diff:
		d.run++
		if d.run > maxRun {
			return
		}
	case frame:
		d.frames++
	case foreign:
		d.frames++
		return
	case context:
		d.contexts++
		if d.contexts > maxContexts {
			return
		}
	}
	m := mark{Span: l.Span, end: l.end, role: r, alike: fnvOffset, exact: fnvOffset}
	for i := 0; i < len(l.text) && r < excerpt; i++ {
		c := l.text[i]
		m.exact = (m.exact ^ uint64(c)) * fnvPrime
		if !isDigit(c) {
			m.alike = (m.alike ^ uint64(c)) * fnvPrime
		}
	}
	if len(d.marks) == maxMarks { // formats put what matters first or last
		d.marks = slices.Delete(d.marks, maxMarks/2, maxMarks*3/4)
	}
	d.marks = append(d.marks, m)
}

// find gives the index of the mark with a role that is nearest to the fault, or -1.
func (d *draft) find(r role) int {
	found := -1
	for i := range d.marks {
		if d.marks[i].role == r {
			found = i
			if !d.format.faultLast {
				break
			}
		}
	}
	return found
}

// chooseCore sets inCore, and gives hashes by which to tell repeats and exact copies.
func (d *draft) chooseCore() (alike, exact uint64) {
	left := [outside]int{title: 4, key: 6, more: 4, diff: 6}
	take := func(m *mark) {
		if left[m.role] > 0 {
			left[m.role]--
			m.inCore = true
		}
	}
	if at := d.find(message); at >= 0 {
		d.marks[at].inCore = true
		for i := at + 1; i < len(d.marks) && (d.marks[i].role == more || d.marks[i].role == diff); i++ {
			take(&d.marks[i])
		}
	}
	for _, r := range []role{frame, source} {
		if at := d.find(r); at >= 0 {
			d.marks[at].inCore = true
		}
	}
	for i := range d.marks {
		m := &d.marks[i]
		if m.role <= key {
			take(m)
		}
		if m.inCore {
			exact = (exact ^ m.exact) * fnvPrime
		}
		if m.inCore && m.role != title {
			alike = (alike ^ m.alike) * fnvPrime
		}
	}
	return alike, exact
}

// fill makes f the finished failure, in the memory that f has.
func (d *draft) fill(f *Failure) {
	const longLineBytes = 4 << 10
	*f = Failure{Span{d.marks[0].From, d.marks[len(d.marks)-1].end}, f.Core[:0], f.Detail[:0], f.Context[:0]}
	for _, m := range d.marks {
		switch {
		case m.inCore:
			f.Core = append(f.Core, m.Span)
			if m.To < m.end && m.end-m.To <= longLineBytes {
				f.Detail = append(f.Detail, Span{m.To, m.end})
			}
		case m.role == context:
			f.Context = append(f.Context, m.Span)
		}
	}
	if len(f.Core) == len(d.marks) {
		return
	}
	// Other messages, and the frames next to the innermost, come before the rest of a long message.
	const nearFrames = 8
	var near, far []Span
	for i := range d.marks {
		if d.format.faultLast {
			i = len(d.marks) - 1 - i
		}
		switch m := d.marks[i]; {
		case m.inCore || m.role == more || m.role == diff || m.role == context:
		case m.role != excerpt && len(near) < nearFrames:
			near = append(near, m.Span)
		default:
			far = append(far, m.Span)
		}
	}
	f.Detail = append(f.Detail, near...)
	for _, m := range d.marks {
		if !m.inCore && (m.role == more || m.role == diff) {
			f.Detail = append(f.Detail, m.Span)
		}
	}
	f.Detail = append(f.Detail, far...)
}
