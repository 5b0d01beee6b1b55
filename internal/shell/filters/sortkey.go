package filters

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/shell/command"
)

// keyEnd is one end of a -k: a field and a character in it, from 1. Zero means all the way.
type keyEnd struct {
	field, char int
	skipsBlanks bool
}

type sortKey struct {
	start, end keyEnd
	// separator is -1 where blanks part the fields.
	separator int
	letters   string
	compare   func(a, b []byte) int
	ranking   ranking
	reversed  bool
}

func (k *sortKey) setOrder(letters string) {
	k.letters, k.compare, k.ranking, k.reversed = letters, orderOf(letters), rankingOf(letters), strings.Contains(letters, "r")
}

func wholeLineKey(reversed bool) sortKey {
	key, letters := sortKey{start: keyEnd{field: 1}}, ""
	if reversed {
		letters = "r"
	}
	key.setOrder(letters)
	return key
}

const orderLetters = "bdfghnrV"

func sortKeys(c *command.Call) ([]sortKey, error) {
	separator := -1
	if value := strings.ReplaceAll(c.Value("t"), `\0`, "\x00"); len(value) == 1 {
		separator = int(value[0])
	} else if c.Has("t") {
		return nil, command.Failf("multi-character tab '%s'", value)
	}
	global := strings.Map(func(letter rune) rune {
		if c.Has(string(letter)) {
			return letter
		}
		return -1
	}, orderLetters)
	specs := c.Values("k")
	if len(specs) == 0 {
		specs = []string{"1"}
	}
	keys := make([]sortKey, len(specs))
	for i, spec := range specs {
		key := &keys[i]
		from, to, bounded := strings.Cut(spec, ",")
		if !key.parseEnd(&key.start, from) || bounded && !key.parseEnd(&key.end, to) {
			return nil, command.Failf("invalid field specification '%s'", spec)
		}
		if strings.Trim(key.letters, orderLetters) != "" {
			return nil, command.Unsupported("sort -k "+spec, "a key takes the letters "+orderLetters)
		}
		key.separator = separator
		if key.letters == "" {
			key.letters, key.start.skipsBlanks, key.end.skipsBlanks = global, c.Has("b"), c.Has("b")
		}
		key.setOrder(key.letters)
	}
	return keys, nil
}

func (k *sortKey) parseEnd(end *keyEnd, spec string) bool {
	letters := strings.TrimLeft(spec, "0123456789.")
	field, char, _ := strings.Cut(spec[:len(spec)-len(letters)], ".")
	fieldNumber, badField := strconv.ParseUint(field, 10, 31)
	charNumber, badChar := strconv.ParseUint(cmp.Or(char, "0"), 10, 31)
	*end, k.letters = keyEnd{int(fieldNumber), int(charNumber), strings.Contains(letters, "b")}, k.letters+letters
	return badField == nil && badChar == nil && fieldNumber > 0
}

func (k *sortKey) isWholeLine() bool {
	return k.start == keyEnd{field: 1} && k.end.field == 0 && strings.Trim(k.letters, "r") == ""
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' }

func skipBlanks(line []byte, at int) int {
	for at < len(line) && isBlank(line[at]) {
		at++
	}
	return at
}

// fieldEnd gives where the field that starts at a place ends.
func (k *sortKey) fieldEnd(line []byte, at int) int {
	if k.separator < 0 {
		for at = skipBlanks(line, at); at < len(line) && !isBlank(line[at]); at++ {
		}
		return at
	}
	if length := bytes.IndexByte(line[at:], byte(k.separator)); length >= 0 {
		return at + length
	}
	return len(line)
}

func (k *sortKey) fieldStart(line []byte, end keyEnd) (at int) {
	for field := 1; field < end.field && at < len(line); field++ {
		at = k.fieldEnd(line, at)
		if k.separator >= 0 && at < len(line) {
			at++
		}
	}
	if end.skipsBlanks {
		return skipBlanks(line, at)
	}
	return at
}

// of gives the key's part of a line.
func (k *sortKey) of(line []byte) []byte {
	start, end := k.bounds(line)
	return line[start:end]
}

func (k *sortKey) bounds(line []byte) (start, end int) {
	start, end = min(k.fieldStart(line, k.start)+max(k.start.char-1, 0), len(line)), len(line)
	if k.end.char > 0 {
		end = min(k.fieldStart(line, k.end)+k.end.char, len(line))
	} else if k.end.field > 0 {
		end = k.fieldEnd(line, k.fieldStart(line, k.end))
	}
	return start, max(start, end)
}

func orderOf(letters string) func(a, b []byte) int {
	has := func(letter string) bool { return strings.Contains(letters, letter) }
	order := bytes.Compare
	switch {
	case has("n"):
		order = compareNumbers
	case has("h"):
		order = func(a, b []byte) int { return cmp.Or(cmp.Compare(magnitude(a), magnitude(b)), compareNumbers(a, b)) }
	case has("g"):
		order = func(a, b []byte) int { return cmp.Compare(leadingFloat(a), leadingFloat(b)) }
	case has("V"):
		order = CompareVersions
	case has("d") || has("f"):
		dictionary, folds := has("d"), has("f")
		order = func(a, b []byte) int { return compareFiltered(a, b, dictionary, folds) }
	}
	if has("r") {
		return func(a, b []byte) int { return order(b, a) }
	}
	return order
}

func isDigit(b byte) bool  { return b-'0' < 10 }
func isLetter(b byte) bool { return b|0x20-'a' < 26 }

func upper(b byte) byte {
	if b-'a' < 26 {
		return b - 0x20
	}
	return b
}

func compareFiltered(a, b []byte, dictionary, folds bool) int {
	skip := func(s []byte) []byte {
		for dictionary && len(s) > 0 && !isBlank(s[0]) && !isDigit(s[0]) && !isLetter(s[0]) {
			s = s[1:]
		}
		return s
	}
	for a, b = skip(a), skip(b); len(a) > 0 && len(b) > 0; a, b = skip(a[1:]), skip(b[1:]) {
		x, y := a[0], b[0]
		if folds {
			x, y = upper(x), upper(y)
		}
		if x != y {
			return cmp.Compare(x, y)
		}
	}
	return cmp.Compare(len(a), len(b))
}

func cutDigits(s []byte) (digits, rest []byte) {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return s[:n], s[n:]
}

// number reads a leading decimal of any length. Its sign is 0 for zero, and for no number.
func number(s []byte) (sign int, whole, fraction, rest []byte) {
	s, sign = s[skipBlanks(s, 0):], 1
	if len(s) > 0 && s[0] == '-' {
		s, sign = s[1:], -1
	}
	whole, rest = cutDigits(s)
	if len(rest) > 0 && rest[0] == '.' {
		fraction, rest = cutDigits(rest[1:])
	}
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	if len(whole)+len(fraction) == 0 {
		sign = 0
	}
	return sign, whole, fraction, rest
}

func compareNumbers(a, b []byte) int {
	signA, wholeA, fractionA, _ := number(a)
	signB, wholeB, fractionB, _ := number(b)
	if signA != signB {
		return cmp.Compare(signA, signB)
	}
	return signA * cmp.Or(cmp.Compare(len(wholeA), len(wholeB)), bytes.Compare(wholeA, wholeB), bytes.Compare(fractionA, fractionB))
}

// magnitude ranks the unit after a number.
func magnitude(s []byte) int {
	sign, _, _, rest := number(s)
	if len(rest) == 0 {
		return 0
	}
	return sign * max(strings.IndexByte(" KMGTPEZY", rest[0]), strings.IndexByte(" k", rest[0]), 0)
}

// leadingFloat is NaN, which sorts first, for no number.
func leadingFloat(s []byte) float64 {
	s = s[skipBlanks(s, 0):]
	for end := min(len(s)-len(bytes.TrimLeft(s, "0123456789+-.eE")), 64); end > 0; end-- {
		if value, err := strconv.ParseFloat(string(s[:end]), 64); err == nil {
			return value
		}
	}
	return math.NaN()
}

// CompareVersions orders names as sort -V does: dot-files first, then by the name without its
// extensions, with runs of digits read as numbers (coreutils manual, "Version sort ordering").
func CompareVersions(a, b []byte) int {
	rank := func(s []byte) int {
		if at := slices.Index([]string{"", ".", ".."}, string(s)); at >= 0 {
			return at
		} else if s[0] == '.' {
			return 3
		}
		return 4
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), compareVersionParts(withoutExtensions(a), withoutExtensions(b)), compareVersionParts(a, b))
}

func withoutExtensions(s []byte) []byte {
	for {
		dot := bytes.LastIndexByte(s, '.')
		if dot < 0 || dot == len(s)-1 || isDigit(s[dot+1]) ||
			slices.ContainsFunc(s[dot+1:], func(b byte) bool { return !isLetter(b) && !isDigit(b) && b != '~' }) {
			return s
		}
		s = s[:dot]
	}
}

func compareVersionParts(a, b []byte) int {
	weight := func(s []byte) int {
		switch {
		case len(s) == 0:
			return -1
		case isDigit(s[0]):
			return 0
		case isLetter(s[0]):
			return int(s[0])
		case s[0] == '~':
			return -2
		}
		return int(s[0]) + 256
	}
	for len(a) > 0 || len(b) > 0 {
		for len(a) > 0 && !isDigit(a[0]) || len(b) > 0 && !isDigit(b[0]) {
			if order := cmp.Compare(weight(a), weight(b)); order != 0 {
				return order
			}
			a, b = a[1:], b[1:]
		}
		var x, y []byte
		x, a = cutDigits(a)
		y, b = cutDigits(b)
		if order := compareNumbers(x, y); order != 0 {
			return order
		}
	}
	return 0
}
