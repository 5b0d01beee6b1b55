package registry

import (
	"fmt"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/text"
)

const (
	// MaxHashed is the most files that a reply may show and still close with their hashes.
	MaxHashed = 5
	// MaxHashedBytes keeps a search that read one block of a large file from reading all of it.
	MaxHashedBytes = 4 << 20
)

// Reply is the outcome of a call.
type Reply struct {
	// Body is the result's text. Each of its lines ends in a newline.
	Body string
	// Notes are the closing lines, without their brackets.
	Notes  []string
	Images []Image
	// Result is the typed result, or nil after an error.
	Result Result
	Err    *fault.Error
}

// Text is what the model reads.
func (r Reply) Text() string {
	if r.Err != nil {
		return r.Err.Text()
	}
	if len(r.Notes) == 0 {
		return r.Body
	}
	return r.Body + "[" + strings.Join(r.Notes, "]\n[") + "]\n"
}

// Image is a picture that a result shows beside its text.
type Image struct {
	MIMEType string `json:"mime_type"`
	Data     []byte `json:"data,omitempty"`
}

// Illustrated is a result that holds pictures.
type Illustrated interface {
	Images() []Image
}

// Footer declares what a result leaves out. Embedded in a result, it becomes the closing lines.
type Footer struct {
	// Cut says where the reply stops and how to get the rest.
	Cut string `json:"cut,omitempty"`
	// NextSkip is the skip argument that continues a cut list.
	NextSkip int       `json:"next_skip,omitempty"`
	Skipped  []Skipped `json:"skipped,omitempty"`
	Notes    []string  `json:"notes,omitempty"`
}

// Skipped counts what was passed over for one reason.
type Skipped struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

// CutList declares that a list stops after shown items, which followed skip others.
func (f *Footer) CutList(shown, skip int) {
	f.NextSkip = skip + shown
	f.Cut = fmt.Sprintf("%d shown; continue with skip=%d", shown, f.NextSkip)
}

// Skip adds count to what was passed over for a reason such as "denied" or "binary".
func (f *Footer) Skip(reason string, count int) {
	if count == 0 {
		return
	}
	if at := slices.IndexFunc(f.Skipped, func(s Skipped) bool { return s.Reason == reason }); at >= 0 {
		f.Skipped[at].Count += count
		return
	}
	f.Skipped = append(f.Skipped, Skipped{reason, count})
}

// Note adds a closing line.
func (f *Footer) Note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

// ClosingLines gives the footer's lines without their brackets.
func (f Footer) ClosingLines() []string {
	lines := slices.Clone(f.Notes)
	if f.Cut != "" {
		lines = append(lines, "cut: "+f.Cut)
	}
	if len(f.Skipped) > 0 {
		counts := make([]string, len(f.Skipped))
		for i, skipped := range f.Skipped {
			counts[i] = fmt.Sprintf("%d %s", skipped.Count, skipped.Reason)
		}
		lines = append(lines, "skipped: "+strings.Join(counts, ", "))
	}
	return lines
}

// footerReserve is the part of a budget that is kept back for closing lines.
const footerReserve = 256

func bodyBudget(budget int) int { return max(budget-footerReserve, budget/2) }

// render makes a result's reply. Tools stop at their budget themselves, where they can say how to
// go on; the cut here only holds the bound against one that miscounts.
func render(result Result, budget int) Reply {
	body := result.Text()
	reply := Reply{Result: result, Body: text.Showable(body)}
	if footed, ok := result.(interface{ ClosingLines() []string }); ok {
		reply.Notes = footed.ClosingLines()
	}
	for i, note := range reply.Notes {
		reply.Notes[i] = text.Showable(note)
	}
	if strings.IndexByte(body, 0) >= 0 {
		reply.Notes = slices.Insert(reply.Notes, 0, text.NULNote)
	}
	if illustrated, ok := result.(Illustrated); ok {
		reply.Images = illustrated.Images()
	}
	if reply.Body != "" && !strings.HasSuffix(reply.Body, "\n") {
		reply.Body += "\n"
	}
	noteBytes := 0
	for _, note := range reply.Notes {
		noteBytes += len(note) + len("[]\n")
	}
	if len(reply.Body) > max(budget-noteBytes, budget/2+1) {
		kept := clipToLines(reply.Body, max(budget-noteBytes-footerReserve/2, budget/2))
		reply.Notes = append(reply.Notes,
			fmt.Sprintf("cut: %d more bytes are over the budget; ask for less, or raise max_bytes", len(reply.Body)-len(kept)))
		reply.Body = kept + "\n"
	}
	return reply
}

// clipToLines gives at most size bytes of a body, in whole lines where it can, without the last line's end.
func clipToLines(body string, size int) string {
	kept := text.Clip(body, size)
	if lastLineEnd := strings.LastIndexByte(kept, '\n'); lastLineEnd > 0 {
		return kept[:lastLineEnd]
	}
	return kept
}

// maxErrorBytes bounds each half of an error, which may quote the client's own input.
const maxErrorBytes = 4 << 10

func failure(err error) Reply {
	coded := *fault.From(err)
	for _, part := range []*string{&coded.Message, &coded.Hint} {
		if len(*part) > maxErrorBytes {
			*part = text.Clip(*part, maxErrorBytes) + "…"
		}
		*part = text.Showable(*part)
	}
	return Reply{Err: &coded}
}
