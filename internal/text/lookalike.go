package text

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// IsASCII reports whether every byte is below 0x80.
func IsASCII[S ~string | ~[]byte](s S) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// FoldLookalikes gives one spelling for texts that read the same (NFKC, in Unicode's UAX #15): accents
// are composed, and a no-break space, such as the U+202F in the names of macOS's screenshots, is a space.
func FoldLookalikes(s string) string { return norm.NFKC.String(s) }

// LookalikeIntro starts every LookalikeHint.
const LookalikeIntro = "a name that looks the same has other characters: "

// LookalikeHint offers a path that differs invisibly from the one asked for. It is written in JSON's
// escapes, since the client could not tell the two apart otherwise.
func LookalikeHint(path string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(path)) {
		if unit < ' ' || unit > '~' || unit == '"' || unit == '\\' {
			fmt.Fprintf(&out, `\u%04x`, unit)
		} else {
			out.WriteByte(byte(unit))
		}
	}
	return LookalikeIntro + `"` + out.String() + `"`
}

// NULNote explains what Showable makes of a NUL.
const NULNote = "\u2400 stands for a NUL byte"

// Showable makes text fit for a reply. JSON cannot carry bytes that are not UTF-8, and a host that
// keeps its conversations in C strings or PostgreSQL cannot store a NUL.
func Showable(s string) string {
	if !utf8.ValidString(s) { // several times as fast as the check in ToValidUTF8
		s = strings.ToValidUTF8(s, "\uFFFD")
	}
	return strings.ReplaceAll(s, "\x00", "\u2400")
}
