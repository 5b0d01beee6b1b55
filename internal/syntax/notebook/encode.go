package notebook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"paddock/internal/secret/mask"
	"paddock/internal/syntax"
	"paddock/internal/text"
)

var (
	escapedWide = text.LazyPattern(`[^\\]\\u(?:00[89a-fA-F]|0[1-9a-fA-F]|[13-9a-fA-F]|20[013-9a-fA-F]|2[1-9a-fA-F])`)
	placeholder = text.LazyPattern(`\A` + mask.Prefix + `[a-z0-9-]+:\d+>`)
)

// style is how a notebook's writer lays out and escapes JSON.
type style struct {
	// newline and unit, one level of indent, are empty in a file of one line.
	newline, unit string
	// space follows a colon, and on one line a comma.
	space string
	// ascii escapes all other characters, and html escapes <, > and &.
	ascii, html bool
}

func (n *Notebook) style() style {
	s := style{
		ascii: text.IsASCII(n.content) && bytes.Contains(n.content, []byte(`\u`)) && escapedWide().Match(n.content),
		html:  bytes.Contains(n.content, []byte(`\u003e`)) && bytes.Count(n.content, []byte(">")) == bytes.Count(n.content, []byte(mask.Prefix)),
	}
	if syntax.StartsLine(n.content, n.cells.Start) {
		s.newline, s.unit = syntax.LineEnding(n.content, n.cells.Start), string(syntax.Indent(n.content, n.cells.Start))
	}
	if n.content[n.cells.ValueStart-1] == ' ' {
		s.space = " "
	}
	return s
}

// quote writes a JSON string. A placeholder is never escaped, or its secret could not be put back.
func (s style) quote(value string) string {
	out := []byte{'"'}
	plainUntil := 0
	for i, r := range value {
		if r == '<' && s.html {
			plainUntil = i + len(placeholder().FindString(value[i:]))
		}
		switch short := strings.IndexRune("\"\\\n\r\t\b\f", r); {
		case short >= 0:
			out = append(out, '\\', `"\nrtbf`[short])
		case r < ' ', s.ascii && r > '~', s.html && i >= plainUntil && strings.ContainsRune("<>&", r):
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		default:
			out = append(out, string(r)...)
		}
	}
	return string(append(out, '"'))
}

// enclose lays out the members of a list or an object that opens on a line with this indent.
func (s style) enclose(brackets string, members []string, indent string) string {
	if len(members) == 0 {
		return brackets
	} else if s.newline == "" {
		return brackets[:1] + strings.Join(members, ","+s.space) + brackets[1:]
	}
	inner := s.newline + indent + s.unit
	return brackets[:1] + inner + strings.Join(members, ","+inner) + s.newline + indent + brackets[1:]
}

// source writes a cell's source in the form that old has. Lines that old has keep their bytes.
func (s style) source(source string, old []byte, indent string) string {
	if bytes.HasPrefix(old, []byte(`"`)) {
		return s.quote(source)
	}
	var stored []json.RawMessage
	_ = json.Unmarshal(old, &stored) // a new cell has none
	known := map[string]string{}
	for _, raw := range slices.Backward(stored) {
		line, _ := joined(raw)
		known[line] = string(raw)
	}
	var lines []string
	for line := range strings.Lines(source) {
		if raw, ok := known[line]; ok {
			lines = append(lines, raw)
		} else {
			lines = append(lines, s.quote(line))
		}
	}
	if len(stored) > 0 && bytes.IndexByte(old, '\n') < 0 && len(lines) == 1 {
		s.newline = "" // a formatter has put a short list on one line
	}
	return s.enclose("[]", lines, indent)
}
