package secret

import (
	"bytes"

	"paddock/internal/lexical"
)

// class is a set of bytes.
type class uint32

const (
	digit class = 1 << iota
	lower
	upper
	hexLetter
	underscore
	dash
	dot
	plusSlash
	equals
	percent
	tilde
	blank     // space and tab
	lineBreak // CR and LF
	quote     // " ' `
	backslash
	angle    // < >
	symbol   // the rest of printable ASCII
	nonASCII // any byte from 0x80
	control

	letter    = lower | upper
	alnum     = letter | digit
	hex       = digit | hexLetter
	word      = alnum | underscore
	base64URL = word | dash
	base64Std = alnum | plusSlash | equals
	dotted    = base64URL | dot
	token68   = dotted | base64Std | tilde | percent // RFC 9110's, with percent-encoding
	space     = blank | lineBreak
	bare      = token68 | symbol | nonASCII // what an unquoted word may hold anywhere
	visible   = bare | quote | backslash | angle
	inLine    = visible | blank
)

// classOf is filled with the prefilter, before any rule runs.
var classOf [256]class

func fillClasses() {
	for c := range classOf {
		switch {
		case c >= 0x80:
			classOf[c] = nonASCII
		case c < ' ' || c == 0x7F:
			classOf[c] = control
		default:
			classOf[c] = symbol
		}
	}
	for set, members := range map[class]string{
		digit: "0123456789", lower | hexLetter: "abcdef", upper | hexLetter: "ABCDEF", lower: "ghijklmnopqrstuvwxyz", upper: "GHIJKLMNOPQRSTUVWXYZ",
		underscore: "_", dash: "-", dot: ".", plusSlash: "+/", equals: "=", percent: "%", tilde: "~",
		blank: " \t", lineBreak: "\r\n", quote: "\"'`", backslash: `\`, angle: "<>",
	} {
		for _, c := range []byte(members) {
			classOf[c] = set
		}
	}
}

func (set class) has(c byte) bool { return classOf[c]&set != 0 }

// all reports whether v holds only bytes of the set.
func (set class) all(v []byte) bool { return set.leading(v) == len(v) }

// leading counts the bytes of the set that v starts with.
func (set class) leading(v []byte) int {
	for i, c := range v {
		if classOf[c]&set == 0 {
			return i
		}
	}
	return len(v)
}

// classesIn gives the union of the classes of v's bytes.
func classesIn(v []byte) (set class) {
	for _, c := range v {
		set |= classOf[c]
	}
	return set
}

// glance is how much of a value a rule reads before it decides. Only a secret is read to its end,
// and that once, which keeps the scan linear.
const glance = 256

// view reads the syntax around a trigger, and records nothing. Offsets are into the window.
type view struct {
	b    []byte // the window, cut at the reach of the current trigger
	work int    // bytes looked at
}

// scanner runs the rules, and keeps what they find.
type scanner struct {
	view
	filter *prefilter
	// lockFile is set for a file that pairs the names of packages, such as js-tokens, with hashes.
	lockFile bool
	base     int64 // the window's offset in the content
	// resume is, for each rule, the offset before which its triggers are passed over.
	resume [ruleCount]int
	spans  []Span
}

func newScanner(name string) scanner {
	return scanner{filter: loadPrefilter(), lockFile: lexical.IsLockFile(name)}
}

// shift tells the scanner that the window moved forward by n bytes.
func (s *scanner) shift(n int) {
	s.base += int64(n)
	for r := range s.resume {
		s.resume[r] = max(0, s.resume[r]-n)
	}
}

// maskPrefix opens the text that the product shows in a secret's place.
const maskPrefix = "<secret:"

func (s *scanner) add(start, end int, kind Kind) {
	if i := bytes.Index(s.b[start:end], []byte(maskPrefix)); i >= 0 {
		end = start + i
	}
	if start < end {
		s.spans = append(s.spans, Span{s.base + int64(start), s.base + int64(end), kind})
	}
}

// at gives a byte, or a line break outside the content.
func (w *view) at(i int) byte {
	if uint(i) < uint(len(w.b)) {
		return w.b[i]
	}
	return '\n'
}

// cut gives the part of [from, to) that exists.
func (w *view) cut(from, to int) []byte {
	from = min(max(from, 0), len(w.b))
	return w.b[from:max(from, min(to, len(w.b)))]
}

// skip gives the end of the run of at most limit bytes of a set that starts at i.
func (w *view) skip(i int, set class, limit int) int {
	n := set.leading(w.cut(i, i+limit))
	w.work += n + 1
	return i + n
}

// back gives the start of the run of at most limit bytes of a set that ends at i.
func (w *view) back(i int, set class, limit int) int {
	start := i
	for start > 0 && i-start < limit && set.has(w.at(start-1)) {
		start--
	}
	w.work += i - start + 1
	return start
}

func (w *view) blanks(i int) int { return w.skip(i, blank, 80) }

// has reports whether text stands at i.
func (w *view) has(i int, text string) bool {
	return i >= 0 && i+len(text) <= len(w.b) && string(w.b[i:i+len(text)]) == text
}

// hasFold is has in any case, for a text in lower case.
func (w *view) hasFold(i int, text string) bool {
	return i >= 0 && i <= len(w.b) && hasPrefixFold(w.b[i:], text)
}

// find gives the offset of text in [from, to), or -1.
func (w *view) find(from, to int, text string) int {
	part := w.cut(from, to)
	i := bytes.Index(part, []byte(text))
	if i < 0 {
		w.work += len(part)
		return -1
	}
	w.work += i
	return max(from, 0) + i
}

// startsWord reports whether no letter or digit comes before i, other than the end of an escape
// such as \n, %3D or a terminal's colour.
func (w *view) startsWord(i int) bool {
	return !alnum.has(w.at(i-1)) || w.at(i-2) == '\\' || w.at(i-3) == '%' || w.has(i-6, `\u00`) ||
		w.at(i-1) == 'm' && w.find(i-12, i, "\x1b[") >= 0
}

// startsLine reports whether only indentation, or a byte-order mark, comes before i.
func (w *view) startsLine(i int) bool {
	return lineBreak.has(w.at(w.back(i, blank|nonASCII, 80) - 1))
}

// nextLine gives the start of the line after the one that ends at i, or -1 if none ends there.
func (w *view) nextLine(i int) int {
	if w.at(i) == '\r' {
		i++
	}
	if !w.has(i, "\n") {
		return -1
	}
	return i + 1
}

func toLower(c byte) byte {
	if upper.has(c) {
		return c | 0x20
	}
	return c
}

func hasPrefixFold(v []byte, text string) bool {
	if len(v) < len(text) {
		return false
	}
	for i := range len(text) {
		if toLower(v[i]) != text[i] {
			return false
		}
	}
	return true
}

func equalFold(v []byte, text string) bool { return len(v) == len(text) && hasPrefixFold(v, text) }

func startsWithAny(v []byte, texts ...string) bool {
	for _, text := range texts {
		if len(v) >= len(text) && string(v[:len(text)]) == text {
			return true
		}
	}
	return false
}

func containsAny(v []byte, texts ...string) bool {
	for _, text := range texts {
		if bytes.Contains(v, []byte(text)) {
			return true
		}
	}
	return false
}

// containsAnyFold is containsAny in any case, over a glance of v.
func containsAnyFold(v []byte, texts ...string) bool {
	var folded [glance]byte
	n := copy(folded[:], v)
	for i, c := range folded[:n] {
		folded[i] = toLower(c)
	}
	return containsAny(folded[:n], texts...)
}

func oneOf(c byte, set string) bool {
	for i := range len(set) {
		if set[i] == c {
			return true
		}
	}
	return false
}
