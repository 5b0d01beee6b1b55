package review

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/lexical"
	"paddock/internal/patch"
	"paddock/internal/syntax"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/attributes"
	"paddock/internal/vcs/store"
)

// file is all that is known of one changed path. It does not keep the file's content.
type file struct {
	File
	source   *vcs.File
	language *syntax.Language
	role     role
	listed   bool
	unparsed bool

	// lines are the changes of a file whose diff is shown, and edits those of any source file.
	lines, edits []patch.Change
	// wide and narrow are the start of its diff, with three lines of context and with one.
	wide, narrow string
	symbols      []symbolChange
	goPackage    string
	secrets      []vcs.AddedSecret
}

func newFile(source *vcs.File) *file {
	f := &file{File: File{Status: string(source.Status()), Path: source.Path}, source: source, role: roleOf(source.Path)}
	if source.OldPath != source.Path {
		f.From = source.OldPath
		if roleOf(f.From) == rolePolicy {
			f.role = rolePolicy
		}
	}
	if before, after := source.Old.Mode, source.New.Mode; store.IsRegular(before) || store.IsRegular(after) {
		f.language = syntax.ForPath(f.Path)
	}
	if note := modeNote(source.Old.Mode, source.New.Mode); note != "" {
		f.Notes = append(f.Notes, note)
	}
	set := source.Attributes()
	switch {
	case f.role == rolePolicy || source.Withheld != "":
	case lexical.IsLockFile(f.Path) && lexical.IsLockFile(f.oldPath()):
		f.summarise("lock file")
	// Moving a file into a generated folder must not hide what is done to it on the way.
	case f.From == "" && (set.True("linguist-generated") || set["diff"] == attributes.Off):
		f.summarise("generated or binary by the base's .gitattributes")
	case !source.New.Exists():
		f.role = roleBulk
	}
	return f
}

func (f *file) oldPath() string { return cmp.Or(f.From, f.Path) }

func (f *file) summarise(reason string) {
	f.role, f.language, f.Notes = roleSummarised, nil, append(f.Notes, "summarised: "+reason)
}

func modeNote(before, after filemode.FileMode) string {
	names := map[filemode.FileMode]string{filemode.Regular: "file", filemode.Executable: "executable", filemode.Symlink: "symlink", filemode.Submodule: "submodule"}
	switch mode := cmp.Or(after, before); {
	case before != 0 && mode != before:
		return names[before] + " -> " + names[after]
	case mode == filemode.Regular || mode == filemode.Executable && before != 0:
		return ""
	default:
		return names[mode]
	}
}

// read counts the file's lines and, if it is listed, keeps up to keep bytes of its diff.
func (f *file) read(ctx context.Context, keep int, parse bool) error {
	loaded, err := f.source.Load(ctx)
	if err != nil {
		return err
	}
	if loaded.Withheld != "" {
		f.Withheld = loaded.Withheld
		return nil
	}
	f.secrets = loaded.AddedSecrets
	before, beforeOK := readable(loaded.Before)
	after, afterOK := readable(loaded.After)
	switch {
	case beforeOK && !afterOK && (f.language != nil || len(before) > 0):
		// A comment can hold any bytes, so they must not take source out of the review.
		f.Notes = append(f.Notes, "now holds binary bytes")
	case !afterOK || !beforeOK && f.language == nil:
		f.summarise(fmt.Sprintf("binary, %d -> %d bytes", len(loaded.Before), len(loaded.After)))
		return nil
	case text.FormatOf(loaded.After).Codec != nil && text.FormatOf(loaded.Before).Codec == nil:
		f.Notes = append(f.Notes, "now marked as UTF-16; a shell would read its bytes otherwise")
	}
	lines := patch.Diff(before, after)
	for _, c := range lines {
		f.Added, f.Removed = f.Added+c.NewEnd-c.NewStart, f.Removed+c.OldEnd-c.OldStart
	}
	if syntax.ForPath(f.Path) != nil {
		f.edits = lines
	}
	if !f.listed {
		return nil
	}
	f.classifyContent(before, after)
	if len(lines) == 0 && !bytes.Equal(loaded.Before, loaded.After) {
		f.Notes = append(f.Notes, "only its encoding or byte-order mark changed")
	}
	if f.role == roleSummarised || len(lines) == 0 {
		return nil
	}
	f.lines, f.unparsed = lines, f.language != nil
	outline := &syntax.Outline{}
	if parse {
		outline = f.compareOutlines(before, after)
	}
	f.narrow = renderDiff(before, after, 1, outline, keep)
	f.wide = f.narrow
	if len(f.narrow) < keep {
		f.wide = renderDiff(before, after, patch.DefaultContext, outline, keep)
	}
	return nil
}

// readable decodes a file for reading. A few NUL bytes make git call source binary, which would let
// a branch hide it.
func readable(raw []byte) ([]byte, bool) {
	if content, isText := text.Decode(raw); isText {
		return content, true
	}
	return raw, utf8.Valid(raw) && bytes.Count(raw, []byte{0}) <= 1+len(raw)/100 && bytes.Contains(raw, []byte("\n"))
}

func (f *file) classifyContent(before, after []byte) {
	switch {
	case lexical.IsLockFile(f.Path):
		if hosts := newHosts(before, after); len(hosts) > 0 {
			f.Notes = append(f.Notes, "new hosts: "+shorten(strings.Join(hosts, " "), 200))
		}
	case f.role == rolePolicy || f.role == roleSummarised:
	case looksGenerated(f.oldPath(), before) && (len(after) == 0 || looksGenerated(f.Path, after)):
		f.summarise("generated")
	case looksGenerated(f.Path, after):
		f.Notes = append(f.Notes, "marked as generated by this branch")
		if !f.source.Old.Exists() {
			f.role = roleBulk
		}
	}
}

// compareOutlines finds the symbols that differ, and returns the new outline.
func (f *file) compareOutlines(before, after []byte) *syntax.Outline {
	old, errOld := f.language.Outline(before)
	updated, errNew := f.language.Outline(after)
	if errOld != nil || errNew != nil {
		return &syntax.Outline{}
	}
	f.unparsed, f.symbols = false, compareSymbols(definitions(old, before), definitions(updated, after), f.lines)
	if updated.ErrorLine > 0 && old.ErrorLine == 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("may have a syntax error at line %d", updated.ErrorLine))
	}
	if f.language.Name == "go" {
		f.goPackage = cmp.Or(readGoHeader(before).name, readGoHeader(after).name)
	}
	return updated
}

// renderDiff writes hunks until it has passed keep bytes.
func renderDiff(before, after []byte, context int, outline *syntax.Outline, keep int) string {
	const maxLine = 2000
	var out []byte
	for _, hunk := range patch.Unified(before, after, patch.Options{Context: context}) {
		first, size := hunk.NewStart, len(out)
		for _, line := range hunk.Lines {
			if line.Op != ' ' {
				break
			}
			first++
		}
		// A section is named only if the hunk does not show it.
		hunk.Section = ""
		if outline.Enclosing(first) != nil && outline.Enclosing(first).Line < hunk.NewStart {
			hunk.Section = shorten(outline.Enclosing(first).Qualified, 80)
		}
		for i, line := range hunk.Lines {
			if size > keep {
				hunk.Lines = hunk.Lines[:i]
				break
			}
			body := text.TrimEOL(line.Text)
			shown := reveal(string(text.Clip(body, maxLine)))
			if len(body) > maxLine {
				shown += fmt.Sprintf("…[%d more bytes]", len(body)-maxLine)
			}
			hunk.Lines[i].Text = append([]byte(shown), line.Text[len(body):]...)
			size += 1 + len(hunk.Lines[i].Text)
		}
		out = hunk.AppendTo(out)
		if size > keep {
			break
		}
	}
	return string(out)
}
