package gittools

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"paddock/internal/patch"
	"paddock/internal/text"
	"paddock/internal/vcs"
)

// diffPart is one file's share of a vcs_diff reply. For stat and names it is all Header.
type diffPart struct {
	vcs.Patch
	file  diffFile
	notes []string
	// skipped is the reason under which the closing line counts the file, if it is left out.
	skipped string
	// passed counts the hunks that earlier replies showed.
	passed int
}

func (p *diffPage) render(ctx context.Context, file *vcs.File) (diffPart, error) {
	words := [...]string{"added", "deleted", "modified", "renamed", "retyped"}
	part := diffPart{file: diffFile{Path: file.Path, Status: words[strings.IndexByte("ADMRT", file.Status())]}}
	name := text.QuotePath(file.Path)
	if p.args.Output == "names" {
		part.Header = []byte(name + "\n")
	}
	if file.Status() == 'R' {
		part.file.From, name = file.OldPath, text.QuotePath(file.OldPath)+" => "+name
	}
	if p.args.Output == "names" {
		return part, nil
	}
	loaded, err := file.Load(ctx)
	if err != nil {
		return part, err
	}
	// Attributes cannot hide a text file from one who asks for it by name.
	part.file.Withheld, part.file.Binary = loaded.Withheld, loaded.Binary || loaded.Opaque && file.New.Path != p.scope
	switch {
	case p.args.Output == "stat":
		counts := "-\t-"
		part.skipped = loaded.Withheld
		if part.skipped == "" && !part.file.Binary {
			part.file.Added, part.file.Removed = loaded.Stat()
			counts = fmt.Sprintf("%d\t%d", part.file.Added, part.file.Removed)
		}
		part.Header = []byte(counts + "\t" + name + "\n")
	case loaded.Withheld == vcs.WithheldConflict:
		part.skipped = loaded.Withheld
		part.note("%s is in conflict; without staged, the diff shows it", name)
	case loaded.Withheld != "":
		part.skipped = loaded.Withheld
		part.note("%s: %s, not shown: %s", name, part.file.Status, loaded.Withheld)
	case part.file.Binary && p.args.Binary && loaded.Masked:
		part.skipped = "holding secrets"
		part.note("%s: %s; it holds a secret, so no patch of it would apply", name, part.file.Status)
	case part.file.Binary && p.args.Binary:
		part.Patch = loaded.BinaryPatch()
	case loaded.Binary:
		// git's own line for this, inside the patch, would make `git apply` refuse all of it.
		part.skipped = "binary"
		part.note("Binary file %s %s", name, part.file.Status)
	case part.file.Binary:
		part.skipped = "marked -diff"
		part.note("%s: %s, marked -diff; name it with path to see it", name, part.file.Status)
	default:
		part.renderText(loaded, p.args)
	}
	return part, nil
}

func (p *diffPart) renderText(loaded *vcs.Loaded, args vcsDiffArgs) {
	options := patch.Options{Context: patch.DefaultContext, Section: hunkSections(loaded)}
	if args.Context != nil {
		options.Context = min(*args.Context, 1<<24)
	}
	p.Patch = loaded.Patch(options)
	for _, hunk := range p.Hunks {
		p.file.Added += bytes.Count(hunk, []byte("\n+"))
		p.file.Removed += bytes.Count(hunk, []byte("\n-"))
	}
	name := text.QuotePath(loaded.Path)
	if loaded.Filter != "" {
		p.note("%s is shown as it is on disk: Git's clean filter was not run", name)
	}
	if utf8.Valid(p.Header) && !slices.ContainsFunc(p.Hunks, func(hunk []byte) bool { return !utf8.Valid(hunk) }) {
		return
	}
	if args.Binary && !loaded.Masked {
		p.Patch = loaded.BinaryPatch()
		return
	}
	p.note("%s is not UTF-8, so its hunks are not exact; binary=true gives a patch that applies", name)
	p.Header = bytes.ToValidUTF8(p.Header, []byte("\uFFFD"))
	for i, hunk := range p.Hunks {
		p.Hunks[i] = bytes.ToValidUTF8(hunk, []byte("\uFFFD"))
	}
}

func (p *diffPart) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// size is what the part costs with its first few hunks.
func (p *diffPart) size(hunks int) int {
	size := len(p.Header)
	for _, hunk := range p.Hunks[:min(hunks, len(p.Hunks))] {
		size += len(hunk)
	}
	for _, note := range p.notes {
		size += len(note) + len("[]\n")
	}
	return size
}

// resumeAt drops the hunks that earlier replies showed.
func (p *diffPart) resumeAt(hunk int) {
	if hunk == 0 || p.Resumed == nil {
		return
	}
	p.passed = min(hunk, len(p.Hunks))
	p.Header, p.Hunks = p.Resumed, p.Hunks[p.passed:]
	if len(p.Hunks) == 0 {
		p.Header = nil
	}
}

// leaveOut replaces a file whose next hunk no reply of this size can hold by the call that gets it.
func (p *diffPart) leaveOut(place int) {
	const mostBytes, closingLines = 1 << 20, 512
	needed := min(p.size(len(p.Hunks))+closingLines, mostBytes)
	next := fmt.Sprintf("get it with skip=%d, limit=1, max_bytes=%d", place, needed)
	if p.passed > 0 {
		next += fmt.Sprintf(", skip_hunks=%d", p.passed)
	}
	if p.size(1)+closingLines > mostBytes {
		next = "read its two versions with fs_read"
	}
	p.Patch, p.notes, p.skipped = vcs.Patch{}, nil, "over the budget"
	p.note("%s: %s, with a hunk over the budget; %s", text.QuotePath(p.file.Path), p.file.Status, next)
}
