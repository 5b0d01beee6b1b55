package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// QuotePath writes a name as git does with core.quotePath off, so that it cannot forge a line of a
// reply. Bytes that are not UTF-8 are escaped too, as JSON could not carry them.
func QuotePath(name string) string {
	if isPlainASCII(name) || !strings.ContainsFunc(name, needsEscape) {
		return name
	}
	var out strings.Builder
	out.WriteByte('"')
	for len(name) > 0 {
		r, size := utf8.DecodeRuneInString(name)
		switch at := strings.IndexRune("\a\b\t\n\v\f\r\"\\", r); {
		case at >= 0:
			out.WriteByte('\\')
			out.WriteByte(`abtnvfr"\`[at])
		case needsEscape(r):
			for _, b := range []byte(name[:size]) {
				fmt.Fprintf(&out, `\%03o`, b)
			}
		default:
			out.WriteString(name[:size])
		}
		name = name[size:]
	}
	out.WriteByte('"')
	return out.String()
}

// isPlainASCII passes nearly every name, and is several times faster than needsEscape.
func isPlainASCII(name string) bool {
	for i := range len(name) {
		if b := name[i]; b < ' ' || b > '~' || b == '"' || b == '\\' {
			return false
		}
	}
	return true
}

// UnquotePath reverses QuotePath. ok is false for a name that QuotePath did not write.
func UnquotePath(quoted string) (name string, ok bool) {
	name, err := strconv.Unquote(quoted)
	return name, err == nil && QuotePath(name) == quoted
}

func needsEscape(r rune) bool {
	return r == '"' || r == '\\' || r == utf8.RuneError || r == '\u2028' || r == '\u2029' || unicode.IsControl(r)
}

// Clip shortens s to at most limit bytes without splitting a character.
func Clip[S ~string | ~[]byte](s S, limit int) S {
	if len(s) <= limit {
		return s
	}
	end := max(limit, 0)
	for end > 0 && end > limit-utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end]
}

// Count writes a number with its noun, as in "1 file" and "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// ListWithin joins as many items as fit, and counts the rest.
func ListWithin(items []string, room int) (list string, shown int) {
	for ; shown < len(items) && room >= len(items[shown]); shown++ {
		room -= len(items[shown]) + len(", ")
	}
	list = strings.Join(items[:shown], ", ")
	if shown < len(items) {
		list = strings.TrimPrefix(fmt.Sprintf("%s and %d more", list, len(items)-shown), " and ")
	}
	return list, shown
}
