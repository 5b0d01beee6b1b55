package review

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"paddock/internal/text"
	"paddock/internal/vcs/history"
)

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
		for line := range strings.Lines(commit.Body) {
			out.WriteString(" " + strings.TrimSuffix(line, "\n") + "\n")
		}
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
	if len(r.Tested)+len(r.Untested) > 0 {
		out.WriteString("# tests that name them (+ changed here, ? possible)\n")
	}
	for _, tested := range r.Tested {
		tested.write(&out)
	}
	if len(r.Untested) > 0 {
		out.WriteString("named by no test: " + strings.Join(r.Untested, ", ") + "\n")
	}
	for _, f := range r.Files {
		if f.Diff == "" {
			continue
		}
		out.WriteString("# diff " + text.QuotePath(f.Path) + "\n")
		writeNumbered(&out, f.Diff)
		if f.MoreLines > 0 {
			fmt.Fprintf(&out, "[%s more]\n", text.Count(f.MoreLines, "changed line"))
		}
	}
	return out.String()
}

// writeNumbered puts its number in the head commit before each line that a comment would cite: one
// that was added, or that follows a removal.
func writeNumbered(out *strings.Builder, hunks string) {
	number, afterRemoval := 0, false
	for line := range strings.Lines(hunks) {
		switch line[0] {
		case '@':
			_, newSide, _ := strings.Cut(line, " +")
			number, _ = strconv.Atoi(newSide[:strings.IndexAny(newSide, ", ")]) // renderDiff wrote it
			afterRemoval = false
		case '-':
			afterRemoval = true
		case '+', ' ':
			if line[0] == '+' || afterRemoval {
				out.WriteString(strconv.Itoa(number))
			}
			number, afterRemoval = number+1, false
		}
		out.WriteString(line)
	}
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
	var counts []string
	if u.NotUpdated > 0 {
		counts = append(counts, text.Count(u.NotUpdated, "call")+" not updated")
	}
	for _, c := range []struct {
		count int
		what  string
	}{{u.Broken, "no longer fitting"}, {u.More, "more"}, {u.morePossible(), "more possible"}, {u.Unparsed, "files not parsed"}} {
		if c.count > 0 {
			counts = append(counts, strconv.Itoa(c.count)+" "+c.what)
		}
	}
	if len(counts) > 0 {
		out.WriteString(" [" + strings.Join(counts, ", ") + "]")
	}
	writeUses(out, u.Uses)
	if len(u.Possible) > 0 {
		out.WriteString("\n possible, likeliest first:")
		writeUses(out, u.Possible)
	}
	out.WriteByte('\n')
}

func writeUses(out *strings.Builder, uses []Use) {
	var last Use
	for _, use := range uses {
		separator := ","
		if use.Path != last.Path || (use.Text == "") != (last.Text == "") {
			out.WriteString("\n " + text.QuotePath(use.Path))
			separator = ":"
		}
		last = use
		if use.Text == "" {
			out.WriteString(separator + strconv.Itoa(use.Line))
			continue
		}
		fmt.Fprintf(out, "\n  %s: %s", strings.TrimSpace(strconv.Itoa(use.Line)+" "+use.Caller), use.Text)
		if use.Problem != "" {
			out.WriteString("\n   " + use.Problem)
		}
	}
}

func (t Tested) write(out *strings.Builder) {
	out.WriteString(t.Symbol)
	if t.More > 0 {
		fmt.Fprintf(out, " [%d more]", t.More)
	}
	for i, test := range t.Tests {
		separator := ", "
		if i == 0 || test.Path != t.Tests[i-1].Path {
			separator = "\n " + text.QuotePath(test.Path) + ": "
		}
		out.WriteString(separator)
		if test.Changed {
			out.WriteByte('+')
		}
		if test.Possible {
			out.WriteByte('?')
		}
		switch {
		case test.Name == "":
			fmt.Fprintf(out, "line %d", test.Line)
		case leadingWord(test.Name) == test.Name:
			out.WriteString(test.Name)
		default:
			out.WriteString(strconv.Quote(test.Name))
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
