package patch

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// A no_match error shows at most this much of the file.
const (
	shownLines     = 8
	shownLineBytes = 200
)

// explainMiss says why old is not in content, which has LF endings, so that the client can mend
// the hunk without reading the file again.
func explainMiss(content []byte, old, replacement string) error {
	if bare, ok := withoutLineNumbers(old); ok && bytes.Contains(content, []byte(bare)) {
		return fault.New(fault.NoMatch, "old has line numbers in front of its lines; the file does not").
			WithHint("drop each number and the one separator after it, from old and from new")
	}
	message, hint := "old was not found", "read the file and copy the text exactly"
	excerpt := ""
	if start, ok := nearest(content, old); ok {
		near := alignment{file: splitLines(content), old: strings.Split(old, "\n"), start: start}
		if index, ok := near.firstDifference(); ok {
			message += fmt.Sprintf("; at line %d %s", start+index+1, near.describe(index))
			excerpt = ". Nearest lines:" + near.excerpt(index)
			hint = "copy old from these lines, without each number and the tab after it"
		}
	}
	switch {
	case !text.IsASCII(old) && !utf8.Valid(content):
		hint = "the file is not UTF-8: read and patch it with its encoding, such as windows-1252, cp932 or gbk"
	case strings.Contains(old, text.Showable("\x00")) && bytes.IndexByte(content, 0) >= 0:
		hint = text.NULNote + `: write it as \u0000`
	case text.IsASCII(old):
	case bytes.Contains(content, norm.NFD.Bytes([]byte(old))):
		hint = `the file has this text with each accent as a character of its own, as in e\u0301: write old so, or leave those letters out`
	case bytes.Contains(content, norm.NFC.Bytes([]byte(old))):
		hint = `the file has this text with each accented letter as one character, as in \u00e9: write old so, or leave those letters out`
	}
	if line, ok := alreadyInPlace(content, old, replacement); ok {
		message = fmt.Sprintf("old was not found, and the new text is already in place at line %d", line)
		hint = "if this change was made before, nothing is left to do; else " + hint
	}
	return fault.New(fault.NoMatch, "%s%s", message, excerpt).WithHint("%s", hint)
}

// alreadyInPlace looks for the replacement. One that is a mere part of old proves nothing.
func alreadyInPlace(content []byte, old, replacement string) (line int, ok bool) {
	made := withoutCR([]byte(replacement))
	if strings.Contains(old, string(bytes.TrimSpace(made))) || bytes.Count(content, made) != 1 {
		return 0, false
	}
	return lineAt(content, bytes.Index(content, made)), true
}

// withoutLineNumbers drops the prefixes that fs_read, search and other viewers print.
func withoutLineNumbers(old string) (string, bool) {
	var bare strings.Builder
	found := false
	for line := range strings.Lines(old) {
		number := strings.TrimLeft(line, " ")
		rest := strings.TrimLeft(number, "0123456789")
		if separator, size := utf8.DecodeRuneInString(rest); len(rest) < len(number) && strings.ContainsRune("\t:-|→", separator) {
			line, found = rest[size:], true
		}
		bare.WriteString(line)
	}
	return bare.String(), found && bare.Len() > 0
}

// alignment lays old's lines over the file's, from the file's line start (which may be negative).
type alignment struct {
	file  lines
	old   []string
	start int
}

func (a alignment) inFile(index int) bool { return a.start+index >= 0 && a.start+index < a.file.len() }

func (a alignment) actual(index int) string { return string(text.TrimEOL(a.file.at(a.start + index))) }

// fits compares one pair of lines after fold. old may start and end in the middle of a line.
func (a alignment) fits(index int, fold func(string) string) bool {
	have, want := fold(a.actual(index)), fold(a.old[index])
	switch last := len(a.old) - 1; {
	case last == 0:
		return strings.Contains(have, want)
	case index == 0:
		return strings.HasSuffix(have, want)
	case index == last:
		return strings.HasPrefix(have, want)
	}
	return have == want
}

// firstDifference falls back on the last pair of lines, where old must run past the file's edge.
func (a alignment) firstDifference() (index int, ok bool) {
	for i := range a.old {
		if a.inFile(i) {
			index, ok = i, true
			if !a.fits(i, unchanged) {
				break
			}
		}
	}
	return index, ok
}

func unchanged(s string) string { return s }

// describe names the first kind of difference that alone accounts for a pair of lines.
func (a alignment) describe(index int) string {
	have, want := a.actual(index), a.old[index]
	const spacing = " \t"
	switch {
	case a.fits(index, unchanged) && a.start < 0:
		return "the text agrees, but old has lines before the start of the file"
	case a.fits(index, unchanged) && !bytes.HasSuffix(a.file.content, lf):
		return "the file ends with no final newline, and old goes on"
	case a.fits(index, unchanged):
		return "the file ends, and old goes on"
	case a.fits(index, func(s string) string { return strings.TrimRight(s, spacing) }):
		return "the trailing whitespace differs: the file has " + trailing(have) + ", old has " + trailing(want)
	case strings.TrimSpace(have) == "":
		return "the file has a blank line that old lacks"
	case strings.TrimSpace(want) == "" && index > 0 && index < len(a.old)-1:
		return "old has a blank line that the file lacks"
	case a.fits(index, func(s string) string { return strings.TrimLeft(s, spacing) }):
		return "the indentation differs: the file has " + leading(have) + ", old has " + leading(want)
	case a.fits(index, strings.NewReplacer(" ", "", "\t", "").Replace):
		if strings.Count(have, "\t") != strings.Count(want, "\t") {
			return "the spacing differs (tabs against spaces)"
		}
		return "the spacing differs"
	case !utf8.ValidString(have) && a.fits(index, func(s string) string { return string([]rune(s)) }):
		return "the file has bytes that are not UTF-8; name its encoding, or leave those characters out of old"
	case a.fits(index, strings.ToLower):
		return "upper and lower case differ"
	case a.fits(index, func(s string) string { return strings.Map(plain, s) }):
		return "characters look alike but differ: the file has " + oddCharacter(have, want) + ", old has " + oddCharacter(want, have)
	}
	return fmt.Sprintf("the text differs from line %d of old", index+1)
}

func leading(line string) string {
	return countSpacing(line[:len(line)-len(strings.TrimLeft(line, " \t"))])
}

func trailing(line string) string { return countSpacing(line[len(strings.TrimRight(line, " \t")):]) }

func countSpacing(run string) string {
	tabs := strings.Count(run, "\t")
	switch spaces := len(run) - tabs; {
	case run == "":
		return "none"
	case tabs == 0:
		return text.Count(spaces, "space")
	case spaces == 0:
		return text.Count(tabs, "tab")
	default:
		return text.Count(tabs, "tab") + " and " + text.Count(spaces, "space")
	}
}

// oddCharacter names the first look-alike in line that other does not have as often.
func oddCharacter(line, other string) string {
	surplus := make(map[rune]int)
	for _, r := range other {
		surplus[r]--
	}
	for _, r := range line {
		surplus[r]++
		if surplus[r] > 0 && plain(r) != r {
			return fmt.Sprintf("%#U", r)
		}
	}
	return "the plain form"
}

// excerpt prints the file's lines round the one that differs, as fs_read would.
func (a alignment) excerpt(differing int) string {
	var out strings.Builder
	last := len(a.old) - 1
	if last > differing && a.old[last] == "" {
		last--
	}
	first := max(0, min(differing-2, last+1-shownLines))
	for i := first; i <= last && i < first+shownLines; i++ {
		if a.inFile(i) {
			fmt.Fprintf(&out, "\n%d\t%s", a.start+i+1, strings.ToValidUTF8(window(a.actual(i), a.old[i]), "\uFFFD"))
		}
	}
	return out.String()
}

// window clips a long line round the place where it stops agreeing with want.
func window(line, want string) string {
	if len(line) <= shownLineBytes {
		return line
	}
	want = strings.TrimSpace(want)
	at := -1
	for size := 64; at < 0; size /= 2 {
		at = strings.Index(line, text.Clip(want, size))
	}
	at += commonPrefix([]byte(line[at:]), []byte(want))
	skipped := text.Clip(line, max(0, at-shownLineBytes/2))
	shown := text.Clip(line[len(skipped):], shownLineBytes)
	if len(skipped)+len(shown) < len(line) {
		shown += "…"
	}
	if skipped != "" {
		shown = "…" + shown
	}
	return shown
}
