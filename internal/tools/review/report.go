package review

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/vcs/history"
)

// Report is a review at the level of detail that its budget allows.
type Report struct {
	// Alerts come first: changes to what may be read, and the files that are withheld.
	Alerts    []string `json:"alerts,omitempty"`
	Base      End      `json:"base"`
	Head      End      `json:"head"`
	MergeBase string   `json:"merge_base"`

	CommitCount int               `json:"commit_count"`
	Commits     []history.Heading `json:"commits,omitempty"`

	FileCount int    `json:"file_count"`
	Added     int    `json:"added"`
	Removed   int    `json:"removed"`
	Files     []File `json:"files,omitempty"`

	// Users are found by syntax: by name, without types.
	Users []Users `json:"users,omitempty"`
	// Unused names the changed symbols for which no use was found outside the diff.
	Unused []string `json:"unused,omitempty"`
	registry.Footer
}

// End is the base or the head.
type End struct {
	Name string `json:"name"`
	Hash string `json:"hash"`
}

// File is one changed path.
type File struct {
	Status  string `json:"status"`
	Path    string `json:"path"`
	From    string `json:"from,omitempty"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Withheld says why nothing of its content may or can be shown.
	Withheld string `json:"withheld,omitempty"`
	// Notes say what the diff does not, and why it is summarised if it is.
	Notes       []string `json:"notes,omitempty"`
	Symbols     []Symbol `json:"symbols,omitempty"`
	MoreSymbols int      `json:"more_symbols,omitempty"`
	// Diff is the file's hunks, or the first of them. MoreLines counts the changed lines beyond.
	Diff      string `json:"diff,omitempty"`
	MoreLines int    `json:"more_lines,omitempty"`
}

// Symbol is a definition that differs.
type Symbol struct {
	// Change is added, removed, moved, changed (the body) or signature.
	Change       string `json:"change"`
	Name         string `json:"name"`
	OldSignature string `json:"old_signature,omitempty"`
	NewSignature string `json:"new_signature,omitempty"`
	// From is the file that it moved from.
	From string `json:"from,omitempty"`
}

// Users are the uses of one symbol on lines that the branch did not write.
type Users struct {
	Symbol string `json:"symbol"`
	Uses   []Use  `json:"uses,omitempty"`
	// More counts uses left out for room, Doubtful those that more likely mean another symbol with
	// the same name, and Unparsed files that hold the word and were not looked into.
	More     int `json:"more,omitempty"`
	Doubtful int `json:"doubtful,omitempty"`
	Unparsed int `json:"unparsed,omitempty"`
}

// Use is one line of the head commit. Without Text, only its place is given.
type Use struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Caller string `json:"caller,omitempty"`
	Text   string `json:"text,omitempty"`
}

// Text lays the report out. Whatever the branch wrote is indented, quoted or behind a diff's sign,
// so that it cannot pass for a line of the report.
func (r Report) Text() string {
	var out strings.Builder
	for _, alert := range r.Alerts {
		out.WriteString("! " + alert + "\n")
	}
	fmt.Fprintf(&out, "%s against %s, merge base %s\n", r.Head, r.Base, r.MergeBase)
	fmt.Fprintf(&out, "# %s\n", text.Count(r.CommitCount, "commit"))
	for _, commit := range r.Commits {
		out.WriteString(commit.Line() + "\n")
	}
	fmt.Fprintf(&out, "# %s +%d -%d\n", text.Count(r.FileCount, "file"), r.Added, r.Removed)
	for _, f := range r.Files {
		f.writeSummary(&out)
	}
	if len(r.Users)+len(r.Unused) > 0 {
		out.WriteString("# uses outside the diff (syntactic: matched by name)\n")
	}
	for _, users := range r.Users {
		users.write(&out)
	}
	if len(r.Unused) > 0 {
		out.WriteString("none found: " + strings.Join(r.Unused, ", ") + "\n")
	}
	for _, f := range r.Files {
		if f.Diff == "" {
			continue
		}
		out.WriteString("# diff " + text.QuotePath(f.Path) + "\n" + f.Diff)
		if f.MoreLines > 0 {
			fmt.Fprintf(&out, "[%s more]\n", text.Count(f.MoreLines, "changed line"))
		}
	}
	return out.String()
}

func (e End) String() string {
	if strings.HasPrefix(e.Name, e.Hash) {
		return e.Hash
	}
	return e.Name + " (" + e.Hash + ")"
}

func (f File) writeSummary(out *strings.Builder) {
	out.WriteString(f.Status + " ")
	if f.From != "" {
		out.WriteString(text.QuotePath(f.From) + " -> ")
	}
	out.WriteString(text.QuotePath(f.Path))
	if f.Added+f.Removed > 0 {
		fmt.Fprintf(out, " +%d -%d", f.Added, f.Removed)
	}
	if f.Withheld != "" {
		out.WriteString(" [withheld]")
	}
	for _, note := range f.Notes {
		out.WriteString(" [" + note + "]")
	}
	if f.Diff == "" && f.MoreLines > 0 {
		out.WriteString(" [cut]")
	}
	// Bare names of one kind share a line.
	listing := ""
	for _, s := range f.Symbols {
		label := s.Change
		if s.From != "" {
			label += " from " + text.QuotePath(s.From)
		}
		switch {
		case s.OldSignature != "" && s.NewSignature != "":
			fmt.Fprintf(out, "\n %s: %s\n  was %s\n  now %s", label, s.Name, s.OldSignature, s.NewSignature)
			label = ""
		case s.OldSignature+s.NewSignature != "":
			out.WriteString("\n " + label + ": " + s.OldSignature + s.NewSignature)
			label = ""
		case label == listing:
			out.WriteString(", " + s.Name)
		default:
			out.WriteString("\n " + label + ": " + s.Name)
		}
		listing = label
	}
	if f.MoreSymbols > 0 {
		fmt.Fprintf(out, " [%s more]", text.Count(f.MoreSymbols, "symbol"))
	}
	out.WriteByte('\n')
}

func (u Users) write(out *strings.Builder) {
	out.WriteString(u.Symbol)
	var gaps []string
	for _, gap := range []struct {
		count int
		what  string
	}{{u.More, "more"}, {u.Doubtful, "likely of another symbol with this name"}, {u.Unparsed, "files not parsed"}} {
		if gap.count > 0 {
			gaps = append(gaps, strconv.Itoa(gap.count)+" "+gap.what)
		}
	}
	if len(gaps) > 0 {
		out.WriteString(" [" + strings.Join(gaps, ", ") + "]")
	}
	var last Use
	for _, use := range u.Uses {
		separator := ","
		if use.Path != last.Path || use.Text == "" && last.Text != "" {
			out.WriteString("\n " + text.QuotePath(use.Path))
			separator = ":"
		}
		last = use
		if use.Text == "" {
			out.WriteString(separator + strconv.Itoa(use.Line))
		} else {
			fmt.Fprintf(out, "\n  %s: %s", strings.TrimSpace(strconv.Itoa(use.Line)+" "+use.Caller), use.Text)
		}
	}
	out.WriteByte('\n')
}

// shorten makes one line of the branch's code fit to show.
func shorten(code string, limit int) string { return history.Shorten(reveal(code), limit) }

// reveal spells out the characters by which code can read differently from how it runs.
func reveal(code string) string {
	hidden := func(r rune) bool {
		return r != '\t' && unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp)
	}
	code = strings.ToValidUTF8(code, "\uFFFD")
	if !strings.ContainsFunc(code, hidden) {
		return code
	}
	var out strings.Builder
	for _, r := range code {
		if hidden(r) {
			fmt.Fprintf(&out, "<%U>", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
