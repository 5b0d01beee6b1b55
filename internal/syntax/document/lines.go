package document

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"paddock/internal/syntax"
)

const space = " \t\r\n"

// lineEnd gives where the text of the line that holds offset ends, before its CRLF or LF.
func lineEnd(content []byte, offset int) int {
	end := nextLine(content, offset)
	return offset + len(bytes.TrimRight(content[offset:end], "\r\n"))
}

func nextLine(content []byte, offset int) int {
	if at := bytes.IndexByte(content[offset:], '\n'); at >= 0 {
		return offset + at + 1
	}
	return len(content)
}

func skip(content []byte, offset int, set string) int {
	for offset < len(content) && strings.IndexByte(set, content[offset]) >= 0 {
		offset++
	}
	return offset
}

func trimEnd(content []byte, start, end int) int {
	return start + len(bytes.TrimRight(content[start:max(start, end)], space))
}

func column(content []byte, offset int) int {
	return utf8.RuneCount(content[syntax.LineStart(content, offset):offset])
}

// blank overwrites all but line breaks with spaces, so that offsets and lines stay.
func blank(part []byte) {
	for i, c := range part {
		if c != '\n' && c != '\r' {
			part[i] = ' '
		}
	}
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// laterIndent gives the least indent of the lines after the first that are not blank or commented out at
// the margin, or -1.
func laterIndent(text string) int {
	least := -1
	for _, line := range strings.Split(text, "\n")[1:] {
		if strings.TrimSpace(line) != "" && line[0] != '#' && (least < 0 || indentOf(line) < least) {
			least = indentOf(line)
		}
	}
	return least
}

// shift takes up to remove columns of indent from each line after the first, and puts add there.
func shift(text string, remove int, add string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines[1:] {
		if line != "" {
			lines[i+1] = add + line[min(max(remove, 0), indentOf(line)):]
		}
	}
	return strings.Join(lines, "\n")
}

// quotedEnd gives the end of the YAML or TOML string whose quote is at start.
func quotedEnd(content []byte, start int) int {
	quote := content[start]
	for i := start + 1; i < len(content); i++ {
		switch {
		case content[i] == '\\' && quote == '"', content[i] == quote && i+1 < len(content) && content[i+1] == quote:
			i++
		case content[i] == quote:
			return i + 1
		}
	}
	return len(content)
}

// flowEnd gives the end of the bracketed YAML or TOML value at start, or if it is inside brackets
// itself, of whatever stands before the next comma.
func flowEnd(content []byte, start int, inside bool) int {
	depth, end, last := 0, start, byte(',')
	for i := start; i < len(content); i++ {
		c := content[i]
		switch {
		case strings.IndexByte(space, c) >= 0:
			continue
		case c == '#' && i > end:
			i = nextLine(content, i) - 1
			continue
		case (c == '"' || c == '\'') && strings.IndexByte("[{,:=", last) >= 0:
			i = quotedEnd(content, i) - 1
		case c == '[' || c == '{':
			depth++
		case depth == 0 && (c == ',' || c == ']' || c == '}'):
			return end
		case c == ']' || c == '}':
			depth--
			if depth == 0 && !inside {
				return i + 1
			}
		}
		end, last = i+1, c
	}
	return end
}

// commentMark starts a comment that runs to the end of its line.
func (f Format) commentMark() string {
	if f.isJSON() {
		return "//"
	}
	return "#"
}

// docStart takes in the comment lines directly above a node. Those that open the file are the file's.
func (d *Document) docStart(i int) int {
	node := d.Nodes[i]
	if d.format == Markdown || !syntax.StartsLine(d.content, node.Start) {
		return node.Start
	}
	floor, start := 0, node.Start
	if before, _ := d.neighbours(i, i); before >= 0 {
		floor = d.Nodes[before].End
	}
	for line := syntax.LineStart(d.content, start); line > floor; {
		line = syntax.LineStart(d.content, line-1)
		first := skip(d.content, line, " \t")
		if line < floor || !bytes.HasPrefix(d.content[first:], []byte(d.format.commentMark())) {
			break
		} else if line == 0 {
			return node.Start
		}
		start = first
	}
	return start
}
