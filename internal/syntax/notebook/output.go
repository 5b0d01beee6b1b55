package notebook

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"paddock/internal/syntax"
	"paddock/internal/text"
)

var (
	base64Run = text.LazyPattern(`(?:[A-Za-z0-9+/]{76,}(?:\\n|\n)?)+[A-Za-z0-9+/]*=*`)
	// dataURL is how a picture gets into a cell's Markdown.
	dataURL = text.LazyPattern(`;base64,[A-Za-z0-9+/=]{200,}`)
	colour  = text.LazyPattern(`\x1b\[[0-9;?]*[A-Za-z]`)
)

// WithoutBase64 shortens the encoded data in a part of a notebook.
func WithoutBase64(s string) string {
	return base64Run().ReplaceAllStringFunc(s, func(run string) string {
		if !strings.ContainsAny(run, "0123456789") || strings.ToLower(run) == run {
			return run // a long path, a rule or hex
		}
		return leftOut
	})
}

const leftOut = "[base64 left out]"

// WithoutDataURLs shortens the pictures in a cell's source, for showing.
func WithoutDataURLs(source string) string {
	return dataURL().ReplaceAllLiteralString(source, ";base64,"+leftOut)
}

type output struct {
	Text      json.RawMessage            `json:"text"`
	Data      map[string]json.RawMessage `json:"data"`
	Name      string                     `json:"ename"`
	Value     string                     `json:"evalue"`
	Traceback []string                   `json:"traceback"`
}

// Output gives the lines of a cell's outputs as plain text. If they have over limit bytes,
// the middle is left out: an error comes last.
func (n *Notebook) Output(i, limit int) []string {
	cell := n.Cells[i]
	var outputs []output
	_ = json.Unmarshal(n.raw(cell.outputs), &outputs) // a member of the wrong type is passed over
	var all strings.Builder
	for _, o := range outputs {
		if shown := strings.TrimRight(o.plain(), "\r\n"); shown != "" {
			all.WriteString(shown + "\n")
		}
	}
	if all.Len() == 0 {
		return nil
	}
	whole := strings.TrimSuffix(withoutColour(all.String()), "\n")
	if len(whole) > 4*limit {
		whole = text.Clip(whole, 2*limit) + "\n" + whole[len(text.Clip(whole, len(whole)-2*limit)):]
		return n.shorten(cell, WithoutBase64(whole), limit)
	}
	whole = WithoutBase64(whole)
	if len(whole) > limit {
		return n.shorten(cell, whole, limit)
	}
	return shownLines(whole)
}

func withoutColour(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return colour().ReplaceAllString(s, "")
}

func (n *Notebook) shorten(cell Cell, whole string, limit int) []string {
	head := text.Clip(whole, limit/2)
	tail := whole[max(len(head), len(text.Clip(whole, max(len(whole)-limit/2, 0)))):]
	if at := strings.LastIndexByte(head, '\n'); at > 0 {
		head = head[:at]
	}
	if _, rest, ok := strings.Cut(tail, "\n"); ok {
		tail = rest
	}
	lines := syntax.NewLocator(n.content)
	note := fmt.Sprintf("[cut; the whole output is at lines %d-%d]", lines.Line(cell.outputs.Start), lines.Line(cell.outputs.End))
	return shownLines(strings.TrimSuffix(head+"\n"+note+"\n"+tail, "\n"))
}

// shownLines keeps of each line what a terminal would: a progress bar redraws itself after a CR.
func shownLines(s string) []string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = text.Showable(line[strings.LastIndexByte(line, '\r')+1:])
	}
	return lines
}

func (o output) plain() string {
	if o.Name != "" {
		summary, trace := o.Name+": "+o.Value, withoutColour(strings.Join(o.Traceback, "\n"))
		if strings.Contains(trace, summary) {
			return trace
		}
		return strings.TrimPrefix(trace+"\n"+summary, "\n")
	}
	if stream, ok := joined(o.Text); ok {
		return stream
	}
	plain, _ := joined(o.Data["text/plain"])
	if markdown, ok := joined(o.Data["text/markdown"]); ok {
		plain = markdown
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(o.Data)), func(kind string) bool { return plain != "" && strings.HasPrefix(kind, "text/") })
	if len(others) > 0 {
		return strings.TrimPrefix(strings.TrimRight(plain, "\n")+"\n["+strings.Join(others, ", ")+"]", "\n")
	}
	return plain
}
