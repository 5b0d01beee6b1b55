package patch

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
)

const (
	// MaxHunks bounds one Apply, as each hunk reads the whole text.
	MaxHunks = 1000
	// maxPlaces is how many lines an ambiguous hunk's error lists.
	maxPlaces = 10
)

// Hunk replaces Old, which must occur exactly once unless All is set.
type Hunk struct {
	Old, New string
	All      bool
	// Compute, if set, stands in for the rest and gives the whole new text.
	Compute func(content []byte) ([]byte, error)
}

// Apply makes the hunks in order, each on the result of those before it. It never changes content.
//
// Text is matched exactly, except that LF and CRLF match each other and new lines take the endings
// of those they replace. A hunk whose Old spells out a CR that is really there is taken byte for
// byte, which is how endings are changed on purpose.
func Apply(ctx context.Context, content []byte, hunks []Hunk) ([]byte, error) {
	if len(hunks) > MaxHunks {
		return nil, fault.New(fault.TooLarge, "%d hunks for one file; the limit is %d", len(hunks), MaxHunks)
	}
	original := content
	for i, hunk := range hunks {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		next, err := hunk.apply(content)
		if err == nil {
			content = next
			continue
		}
		if len(hunks) == 1 {
			return nil, err
		}
		return nil, fault.From(hunk.explainInSeries(original, err, i)).About(fmt.Sprintf("hunk %d of %d", i+1, len(hunks)))
	}
	return content, nil
}

// explainInSeries restates a later hunk's failure against the original, since the file stays as it
// was and the client can only look up that version's line numbers.
func (h Hunk) explainInSeries(original []byte, err error, index int) error {
	code := fault.From(err).Code
	if index == 0 || code != fault.NoMatch && code != fault.Ambiguous {
		return err
	}
	if _, alone := h.apply(original); fault.Is(alone, code) {
		return alone
	}
	return fault.From(err).About("after the hunks before it").
		WithHint("hunks apply in order, and an earlier one changed or repeated this text; merge them, or match their result")
}

func (h Hunk) apply(content []byte) ([]byte, error) {
	if h.Compute != nil {
		return h.Compute(content)
	}
	if h.Old == "" {
		return nil, fault.New(fault.InvalidArgument, "old is empty").
			WithHint("to insert, put a neighbouring line in both old and new; fs_write fills an empty file")
	}
	if bytes.IndexByte(content, '\n') < 0 && bytes.IndexByte(content, '\r') >= 0 && !strings.Contains(h.Old, "\r") {
		toCR := strings.NewReplacer("\r\n", "\r", "\n", "\r") // the file's lines end in CR alone
		h.Old, h.New = toCR.Replace(h.Old), toCR.Replace(h.New)
	}
	out := newSplicer(content)
	view, old := content, []byte(h.Old)
	if bytes.IndexByte(old, '\r') >= 0 && bytes.Contains(content, old) {
		out.hasCRLF = false
	} else {
		if bytes.Contains(old, crlf) {
			old, h.New = withoutCR(old), strings.ReplaceAll(h.New, "\r\n", "\n")
		}
		if bytes.Contains(old, lf) {
			view = withoutCR(content)
		}
	}
	at := bytes.Index(view, old)
	if at < 0 {
		return nil, explainMiss(withoutCR(content), string(old), h.New)
	}
	if !h.All && bytes.Contains(view[at+1:], old) {
		return nil, ambiguous(view, old)
	}
	if h.All && bytes.Count(view, old) > maxResult/(1+len(h.New)) {
		return nil, resultTooLarge()
	}
	offsets := offsetMap{content: content, same: len(view) == len(content)}
	for {
		end := at + len(old)
		if err := out.replace(Edit{Start: offsets.raw(at), End: offsets.raw(end), New: h.New}); err != nil {
			return nil, err
		}
		gap := bytes.Index(view[end:], old)
		if gap < 0 {
			return out.finish(), nil
		}
		at = end + gap
	}
}

// offsetMap turns rising offsets in withoutCR(content) into offsets in content.
type offsetMap struct {
	content       []byte
	same          bool
	inView, inRaw int
}

func (m *offsetMap) raw(offset int) int {
	if m.same {
		return offset
	}
	for ; m.inView < offset; m.inView++ {
		if m.content[m.inRaw] == '\r' && bytes.HasPrefix(m.content[m.inRaw:], crlf) {
			m.inRaw++
		}
		m.inRaw++
	}
	return m.inRaw
}

func ambiguous(view, old []byte) error {
	var places []string
	line, counted, from := 1, 0, 0
	for len(places) <= maxPlaces {
		i := bytes.Index(view[from:], old)
		if i < 0 {
			break
		}
		line += bytes.Count(view[counted:from+i], lf)
		counted, from = from+i, from+i+1
		places = append(places, strconv.Itoa(line))
	}
	count := max(len(places), bytes.Count(view, old))
	if len(places) > maxPlaces {
		places[maxPlaces] = "…"
	}
	places = slices.Compact(places)
	noun := "lines"
	if len(places) == 1 {
		noun = "line"
	}
	return fault.New(fault.Ambiguous, "old occurs %d times, at %s %s", count, noun, strings.Join(places, ", ")).
		WithHint("add neighbouring text to old and new until only one place fits, or set all=true to replace each")
}
