package git

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/history"
)

const formatFlags = "oneline format= pretty=? date= abbrev-commit decorate=? no-decorate"

// printer writes the commits of log and show.
type printer struct {
	selection
	// style is a built-in format's name, or "" where template is used.
	style, template string
	// terminates puts a newline after each commit, and not between two.
	terminates, abbreviates, decorates bool
	decorations                        map[plumbing.Hash][]string
	printed                            bool
}

func newPrinter(r *repository) (*printer, error) {
	p := &printer{selection: selection{repository: r}, abbreviates: r.Has("oneline", "abbrev-commit")}
	p.decorates = r.Has("decorate") && r.Value("decorate") != "no" && !r.Has("no-decorate")
	chosen := r.Last("oneline", "format", "pretty")
	switch kind, template, _ := strings.Cut(chosen.Value, ":"); {
	case chosen.Name == "oneline" || chosen.Value == "oneline":
		p.style, p.terminates = "oneline", true
	case chosen.Value == "" && chosen.Name != "format", slices.Contains([]string{"short", "medium", "full", "fuller"}, chosen.Value):
		p.style = cmp.Or(chosen.Value, "medium")
	case kind == "format" || kind == "tformat":
		p.template, p.terminates = template, kind == "tformat"
	case strings.Contains(chosen.Value, "%") || chosen.Value == "":
		p.template, p.terminates = chosen.Value, true
	default:
		return nil, command.Unsupported("the format "+chosen.Value, "use oneline, short, medium, full, fuller or a template such as '%h %an %s'")
	}
	var err error
	if p.decorates || strings.Contains(strings.ToLower(p.template), "%d") {
		p.decorations, err = r.decorations()
	}
	if _, known := formatDate(time.Time{}, r.Value("date")); !known {
		return nil, errDateStyle
	}
	return p, err
}

// entry writes a commit, and its changes if they are wanted.
func (p *printer) entry(commit logged, patchByDefault bool) (err error) {
	var files []*vcs.File
	isMerge := len(commit.ParentHashes) > 1 && !p.Has("first-parent")
	switch wanted := p.printer().wantsSummary() || p.printer().wantsPatch(patchByDefault); {
	case p.Has("L"):
	case wanted && (!isMerge || patchByDefault && p.Has("stat", "numstat", "shortstat")):
		files, err = p.changesOf(commit)
		if err != nil {
			return err
		}
	case wanted && patchByDefault:
		p.Note("%s is a merge; git diff %[1]s^ %[1]s shows what it brought", p.Store.Abbrev(commit.Hash))
	}
	if p.printed && !p.terminates {
		p.Out.Byte('\n')
	}
	p.printed = true
	if p.style != "" {
		p.builtIn(commit)
	} else if err := p.expand(commit); err != nil {
		return err
	}
	empty := p.style == "" && p.template == ""
	if p.terminates && !empty {
		p.Out.Byte('\n')
	}
	if len(files) > 0 && p.style != "oneline" && !empty && !p.Has("s") {
		if p.Has("stat") && p.printer().wantsPatch(false) {
			p.Out.String("---")
		}
		p.Out.Byte('\n')
	}
	if p.Has("L") && !p.Has("s") {
		p.Out.Byte('\n')
		for _, file := range commit.lines {
			p.walker().writeLineChange(file)
		}
	}
	err = p.printer().writeChanges(files, patchByDefault)
	p.Out.Flush()
	return err
}

// printable keeps text that a commit's maker chose from forging lines or moving a cursor.
func printable(commit *object.Commit, part string) string {
	return history.Printable(history.Decoded(commit, part))
}

func person(commit *object.Commit, who object.Signature) string {
	return printable(commit, who.Name+" <"+who.Email+">")
}

// messageOf gives the lines of a commit's first paragraph, and all its lines.
func messageOf(commit *object.Commit) (subject, lines []string) {
	for line := range strings.Lines(strings.Trim(commit.Message, "\n")) {
		lines = append(lines, printable(commit, strings.TrimRight(line, " \t\r\n")))
	}
	if end := slices.Index(lines, ""); end >= 0 {
		return lines[:end], lines
	}
	return lines, lines
}

func (p *printer) date(when time.Time) string {
	formatted, _ := formatDate(when, p.Value("date")) // checked by newPrinter
	return formatted
}

func (p *printer) decoration(id plumbing.Hash) string {
	if len(p.decorations[id]) == 0 {
		return ""
	}
	return " (" + strings.Join(p.decorations[id], ", ") + ")"
}

func (p *printer) hashes(ids []plumbing.Hash, short bool) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.String()
		if short {
			names[i] = p.Store.Abbrev(id)
		}
	}
	return strings.Join(names, " ")
}

func (p *printer) builtIn(entry logged) {
	commit, move := entry.Commit, entry.reflog
	subject, lines := messageOf(commit)
	name := p.hashes([]plumbing.Hash{commit.Hash}, p.abbreviates) + p.decoration(commit.Hash)
	if p.style == "oneline" {
		if move != nil {
			subject = []string{p.selector(move, false) + ":", move.message}
		}
		p.Out.String(name + " " + strings.Join(subject, " "))
		return
	}
	p.Out.Line("commit " + name)
	if move != nil {
		p.Out.Printf("Reflog: %s (%s)\nReflog message: %s\n", p.selector(move, false), person(commit, move.who), move.message)
	}
	if len(commit.ParentHashes) > 1 {
		p.Out.Line("Merge: " + p.hashes(commit.ParentHashes, true))
	}
	author, committer := commit.Author, commit.Committer
	switch p.style {
	case "short":
		p.Out.Line("Author: " + person(commit, author))
		lines = subject
	case "medium":
		p.Out.Printf("Author: %s\nDate:   %s\n", person(commit, author), p.date(author.When))
	case "full":
		p.Out.Printf("Author: %s\nCommit: %s\n", person(commit, author), person(commit, committer))
	default:
		p.Out.Printf("Author:     %s\nAuthorDate: %s\nCommit:     %s\nCommitDate: %s\n",
			person(commit, author), p.date(author.When), person(commit, committer), p.date(committer.When))
	}
	p.Out.Byte('\n')
	for _, line := range lines {
		p.Out.Line("    " + line)
	}
}

func (p *printer) expand(commit logged) error {
	for template := p.template; !p.Stopped(); {
		plain, rest, more := strings.Cut(template, "%")
		p.Out.String(plain)
		if !more {
			break
		}
		value, length := p.placeholder(commit, rest+"\x00\x00\x00")
		if length == 0 || length > len(rest) {
			return command.Unsupported("the placeholder %"+text.Clip(rest, 2), "git log takes %H %h %P %p %T %s %b %B %d %D %gd %gs %n %xNN, and %a or %c with n e d r i I s t")
		}
		p.Out.String(value)
		template = rest[length:]
	}
	return nil
}

// placeholder reads what follows a %, of which at least three bytes are there. Its length is 0 if it is unknown.
func (p *printer) placeholder(entry logged, rest string) (value string, length int) {
	commit := entry.Commit
	switch rest[0] {
	case 'g':
		return p.reflogPlaceholder(entry, rest[1])
	case '%', 'n':
		return map[byte]string{'%': "%", 'n': "\n"}[rest[0]], 1
	case 'H', 'h':
		return p.hashes([]plumbing.Hash{commit.Hash}, rest[0] == 'h'), 1
	case 'P', 'p':
		return p.hashes(commit.ParentHashes, rest[0] == 'p'), 1
	case 'T':
		return commit.TreeHash.String(), 1
	case 'd':
		return p.decoration(commit.Hash), 1
	case 'D':
		return strings.Join(p.decorations[commit.Hash], ", "), 1
	case 's', 'b', 'B':
		subject, lines := messageOf(commit)
		if rest[0] == 's' {
			return strings.Join(subject, " "), 1
		}
		if rest[0] == 'b' {
			lines = lines[len(subject):]
		}
		return strings.TrimLeft(strings.Join(lines, "\n")+"\n", "\n"), 1
	case 'x':
		if code, err := strconv.ParseUint(rest[1:3], 16, 8); err == nil {
			return string([]byte{byte(code)}), 3
		}
	case 'C':
		for _, colour := range []string{"Cred", "Cgreen", "Cblue", "Creset", rest[:strings.IndexByte(rest, ')')+1]} {
			if strings.HasPrefix(rest, colour) {
				return "", len(colour)
			}
		}
	case 'a':
		return p.signature(commit, commit.Author, rest[1])
	case 'c':
		return p.signature(commit, commit.Committer, rest[1])
	}
	return "", 0
}

func (p *printer) signature(commit *object.Commit, who object.Signature, letter byte) (value string, length int) {
	switch letter {
	case 'n', 'N':
		return printable(commit, who.Name), 2
	case 'e', 'E':
		return printable(commit, who.Email), 2
	case 'd':
		return p.date(who.When), 2
	}
	style := map[byte]string{'r': "relative", 'i': "iso", 'I': "iso-strict", 's': "short", 't': "unix", 'D': "rfc"}[letter]
	value, _ = formatDate(who.When, style)
	return value, min(len(style), 2)
}

var errDateStyle = command.Unsupported("this --date", "use short, iso, iso-strict, rfc, unix, relative, or format: with %Y %m %d %H %M %S")

func formatDate(when time.Time, style string) (formatted string, known bool) {
	if template, ok := strings.CutPrefix(style, "format:"); ok {
		var pairs []string
		for letter, layout := range map[string]string{"Y": "2006", "m": "01", "d": "02", "H": "15", "M": "04", "S": "05", "F": time.DateOnly, "T": time.TimeOnly} {
			pairs = append(pairs, "%"+letter, when.Format(layout))
		}
		formatted = strings.NewReplacer(pairs...).Replace(template)
		return formatted, !strings.Contains(formatted, "%")
	}
	switch style {
	case "unix":
		return fmt.Sprint(when.Unix()), true
	case "relative":
		return age(time.Since(when)), true
	}
	layout, known := map[string]string{
		"": "Mon Jan 2 15:04:05 2006 -0700", "default": "Mon Jan 2 15:04:05 2006 -0700", "short": time.DateOnly,
		"iso": "2006-01-02 15:04:05 -0700", "iso8601": "2006-01-02 15:04:05 -0700", "iso-strict": "2006-01-02T15:04:05-07:00",
		"rfc": "Mon, 2 Jan 2006 15:04:05 -0700",
	}[style]
	return when.Format(layout), known
}

// age rounds at the same points as git.
func age(elapsed time.Duration) string {
	seconds := int(elapsed.Seconds())
	minutes := (seconds + 30) / 60
	hours := (minutes + 30) / 60
	days := (hours + 12) / 24
	months := (days*24 + 365) / 730
	switch {
	case seconds < 0:
		return "in the future"
	case seconds < 90:
		return text.Count(seconds, "second") + " ago"
	case minutes < 90:
		return text.Count(minutes, "minute") + " ago"
	case hours < 36:
		return text.Count(hours, "hour") + " ago"
	case days < 14:
		return text.Count(days, "day") + " ago"
	case days < 70:
		return text.Count((days+3)/7, "week") + " ago"
	case days < 365:
		return text.Count((days+15)/30, "month") + " ago"
	case days < 1825 && months%12 > 0:
		return text.Count(months/12, "year") + ", " + text.Count(months%12, "month") + " ago"
	}
	return text.Count((days+183)/365, "year") + " ago"
}
