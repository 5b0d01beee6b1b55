package patch

import "bytes"

// Ignore is the white space that a diff passes over, as xdl_recmatch (xdiff/xutils.c) defines it. Each
// value ignores all that those before it do.
type Ignore uint8

// The values are named after git's flags.
const (
	IgnoreNothing Ignore = iota
	IgnoreCRAtEOL
	IgnoreSpaceAtEOL
	IgnoreSpaceChange
	IgnoreAllSpace
)

// spaces are git's white space, which has no form feed or vertical tab.
const spaces = " \t\r\n"

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// Equal reports whether two texts differ only in what is ignored.
func (ignore Ignore) Equal(a, b []byte) bool {
	return bytes.Equal(ignore.keys(splitLines(a)).content, ignore.keys(splitLines(b)).content)
}

// keys gives the text by which lines are compared, line for line.
func (ignore Ignore) keys(text lines) lines {
	if ignore == IgnoreNothing {
		return text
	}
	keys := lines{make([]byte, 0, len(text.content)+1), make([]int, 1, len(text.starts))}
	for i := range text.len() {
		keys.content = append(ignore.appendKey(keys.content, text.at(i)), '\n')
		keys.starts = append(keys.starts, len(keys.content))
	}
	return keys
}

func (ignore Ignore) appendKey(key, line []byte) []byte {
	switch body, ended := bytes.CutSuffix(line, lf); {
	case ignore == IgnoreCRAtEOL && ended:
		return append(key, bytes.TrimSuffix(body, []byte{'\r'})...)
	case ignore == IgnoreCRAtEOL:
		return append(key, body...)
	case ignore == IgnoreSpaceAtEOL:
		return append(key, bytes.TrimRight(body, spaces)...)
	}
	afterSpace := false
	for _, c := range line {
		if !isSpace(c) {
			if afterSpace && ignore == IgnoreSpaceChange {
				key = append(key, ' ')
			}
			key = append(key, c)
		}
		afterSpace = isSpace(c)
	}
	return key
}
