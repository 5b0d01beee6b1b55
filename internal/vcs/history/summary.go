package history

import (
	"strings"
	"time"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"paddock/internal/text"
)

// Summary describes a commit. Whoever made the commit chose its text, so that is made Printable.
type Summary struct {
	Heading
	// Body is the message after its first paragraph. It may hold newlines.
	Body string
}

// Heading is how replies name a commit. Hash is abbreviated as git does it, and Date is the author's day.
type Heading struct {
	Hash    string `json:"hash"`
	Date    string `json:"date"`
	Author  string `json:"author"`
	Subject string `json:"subject"`
}

// Line is HASH DATE AUTHOR SUBJECT.
func (h Heading) Line() string { return h.Hash + " " + h.Date + " " + h.Author + " " + h.Subject }

// Summarize reads one commit.
func (h *History) Summarize(id plumbing.Hash) (Summary, error) {
	commit, err := h.store.Commit(id)
	if err != nil {
		return Summary{}, err
	}
	const maxAuthor, maxSubject = 80, 300
	author := commit.Author
	var subject, body []string
	inBody := false
	for line := range strings.Lines(Decoded(commit, commit.Message)) {
		line = Printable(strings.TrimRight(line, " \t\r\n"))
		switch {
		case inBody:
			body = append(body, line)
		case line != "":
			subject = append(subject, line)
		default:
			inBody = len(subject) > 0
		}
	}
	return Summary{
		Heading: Heading{
			Hash:    h.store.Abbrev(id),
			Date:    author.When.Format(time.DateOnly),
			Author:  Shorten(Printable(Decoded(commit, author.Name)), maxAuthor),
			Subject: Shorten(strings.Join(subject, " "), maxSubject),
		},
		Body: strings.Trim(strings.Join(body, "\n"), "\n"),
	}, nil
}

// Decoded converts part of a commit from the encoding that the commit declares.
func Decoded(commit *object.Commit, part string) string {
	if !strings.EqualFold(string(commit.Encoding), "UTF-8") {
		if format, err := text.NamedFormat(nil, string(commit.Encoding)); err == nil {
			return string(format.Decode([]byte(part)))
		}
	}
	return part
}

// Printable replaces whatever could end a line, move a terminal's cursor or reorder text.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Shorten clips s to limit bytes and marks that it did.
func Shorten(s string, limit int) string {
	if len(s) > limit {
		return text.Clip(s, limit) + "…"
	}
	return s
}

// PrintableLines is Printable for text that keeps its line ends.
func PrintableLines(content string) string {
	lines := strings.Split(content, "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}
