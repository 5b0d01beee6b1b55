package git

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/patch"
	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
	"paddock/internal/text"
	"paddock/internal/vcs/history"
)

// lineRangeSyntax is START,END or :FUNCNAME, the argument of -L in git-blame(1) and git-log(1).
var lineRangeSyntax = text.LazyPattern(`^(\^?)(?::((?:[^:\\]|\\.)+)|(\d+|/(?:[^/\\]|\\.)*/)?(?:,([+-]?\d+|/(?:[^/\\]|\\.)*/)?)?)`)

// numberedText is a file in which -L finds lines.
type numberedText struct {
	script *command.Script
	lines  [][]byte
}

func (r logWalker) numbered(content []byte) numberedText {
	r.Hold(len(content) + 24*text.CountLines(content))
	return numberedText{r.Script, slices.Collect(bytes.Lines(content))}
}

// lineRange reads an argument of -L as parse_range_arg (line-range.c) does. A pattern is sought from
// the line anchor on, counting from 0.
func (t numberedText) lineRange(spec string, anchor int) (found history.Lines, err error) {
	parts := lineRangeSyntax().FindStringSubmatch(spec)
	if parts[0] != spec {
		return found, fault.New(fault.InvalidArgument, "-L %s is not START,END or :FUNCNAME", text.Clip(spec, 60))
	}
	fromTop, function, start, end := parts[1] != "", parts[2], parts[3], parts[4]
	if fromTop {
		anchor = 0
	}
	if function != "" {
		return t.function(function, anchor)
	}
	first, last := 1, len(t.lines)
	if start != "" {
		first, err = t.lineNumber(start, anchor)
	}
	if end != "" && err == nil {
		last, err = t.lineNumber(strings.TrimLeft(end, "+-"), first-1+min(len(start), 1))
		switch end[0] {
		case '+':
			last = first + last - 1
		case '-':
			last = max(1, first-last+1)
		}
		first, last = min(first, last), max(first, last)
	}
	if err == nil && spec != "" && first > len(t.lines) {
		err = fault.New(fault.InvalidArgument, "-L %s: the file has only %s", spec, text.Count(len(t.lines), "line"))
	}
	return history.Lines{Start: first - 1, End: min(last, len(t.lines))}, err
}

// lineNumber reads N or /PATTERN/, and counts from 1.
func (t numberedText) lineNumber(spec string, anchor int) (int, error) {
	if spec[0] == '/' {
		line, err := t.find(spec[1:len(spec)-1], anchor, func([]byte) bool { return true })
		return line + 1, err
	}
	n, err := strconv.ParseUint(spec, 10, 30)
	if err != nil || n == 0 {
		return 0, fault.New(fault.InvalidArgument, "-L invalid line number: %s", text.Clip(spec, 20))
	}
	return int(n), nil
}

// function runs from the first heading that matches to the next heading.
func (t numberedText) function(pattern string, anchor int) (history.Lines, error) {
	start, err := t.find(pattern, anchor, patch.IsHeading)
	end := start + 1
	for end < len(t.lines) && !patch.IsHeading(t.lines[end]) {
		end++
	}
	return history.Lines{Start: start, End: end}, err
}

func (t numberedText) find(pattern string, anchor int, eligible func(line []byte) bool) (int, error) {
	expr, err := regex.Translate(pattern, regex.Dialect{})
	if err != nil {
		return 0, err
	}
	compiled, err := regex.Compile(t.script, expr, false)
	if err != nil {
		return 0, err
	}
	for i := anchor; i < len(t.lines) && t.script.Err() == nil; i++ {
		if eligible(t.lines[i]) && compiled.Match(command.Chomp(t.lines[i], '\n')) {
			return i, nil
		}
	}
	return 0, fault.New(fault.NotFound, "-L parameter '%s' starting at line %d: no match", text.Clip(pattern, 60), anchor+1)
}
