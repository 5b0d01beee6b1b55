// Package receipt ends every tool that changes files. It commits the transaction, or previews it in a
// dry run, and reports each path with its new hash, its line counts and any new syntax error.
// The call's registry.Observer adds what a running language server makes of the change.
package receipt

import (
	"context"
	"fmt"
	"strings"

	"paddock/internal/parallel"
	"paddock/internal/patch"
	"paddock/internal/registry"
	"paddock/internal/syntax"
	"paddock/internal/syntax/document"
	"paddock/internal/syntax/notebook"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

// Receipt is the result of every tool that changes files.
type Receipt struct {
	// Change is empty if nothing was written.
	Change string `json:"change,omitempty"`
	DryRun bool   `json:"dry_run,omitempty"`
	Files  []File `json:"files,omitempty"`
	registry.Footer

	// More counts the paths that Files leaves out.
	More int `json:"-"`
}

// File is what a change did to one path.
type File struct {
	Path    string `json:"path"`
	Action  string `json:"action" enum:"created,modified,deleted,moved,unchanged"`
	From    string `json:"from,omitempty"`
	Hash    string `json:"hash,omitempty"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Warning names a syntax error that the change brought, or a hard link that it split.
	Warning string `json:"warning,omitempty"`
	// Diff is given in a dry run.
	Diff string `json:"diff,omitempty"`
}

// Finish commits a transaction, or with dryRun only shows what it would do, and gives the
// receipt within the call's budget.
func Finish(ctx context.Context, call *registry.Call, tx *txn.Tx, dryRun bool) (Receipt, error) {
	planned := tx.Preview()
	for _, file := range planned.Files {
		call.Touch(file.Path) // first, so that a commit that fails names them in the audit log too
	}
	if dryRun {
		return Describe(context.WithoutCancel(ctx), call, planned, true)
	}
	check := call.Changing(ctx, planned)
	done, err := tx.Commit()
	if err != nil {
		return Receipt{}, err
	}
	// The server works on the change while it is described.
	checked := make(chan []string, 1)
	go func() { checked <- check(done) }()
	// The change is made: a deadline from here on must not report it as failed.
	result, err := Describe(context.WithoutCancel(ctx), call, done, false)
	result.Notes = append(result.Notes, <-checked...)
	return result, err
}

// Describe fits a change to the call's budget, and records the new versions as seen by the session.
func Describe(ctx context.Context, call *registry.Call, done *txn.Receipt, dryRun bool) (Receipt, error) {
	const shortestLine = 16
	shown := done.Files[:min(len(done.Files), call.Budget/shortestLine+1)]
	files := make([]File, len(shown))
	if err := parallel.Each(ctx, len(shown), func(i int) error {
		files[i] = describeFile(shown[i], dryRun)
		return nil
	}); err != nil {
		return Receipt{}, err
	}

	result := Receipt{Change: done.ID, DryRun: dryRun}
	room := call.Budget - len(result.Text())
	for _, file := range files {
		room -= len(file.Summary())
		if room < 0 && len(result.Files) > 0 {
			break
		}
		result.Files = append(result.Files, file)
	}
	withoutDiff := 0
	for i := range result.Files {
		if diff := &result.Files[i].Diff; len(*diff) <= room {
			room -= len(*diff)
		} else if *diff != "" {
			*diff = ""
			withoutDiff++
		}
	}
	result.More = len(done.Files) - len(result.Files)
	if result.More > 0 {
		result.Cut = fmt.Sprintf("the change has %s more", text.Count(result.More, "path"))
	}
	if withoutDiff > 0 {
		result.Note("the diff of %s is over the budget", text.Count(withoutDiff, "file"))
	}
	for _, file := range done.Files {
		if !dryRun && file.After != nil {
			call.Session.Saw(file.Path, file.Hash)
		}
	}
	return result, nil
}

func describeFile(change txn.FileChange, dryRun bool) File {
	file := File{Path: change.Path, Action: string(change.Action), From: change.From}
	if change.Kind == workspace.Folder {
		file.Path += "/"
	}
	if change.Kind == workspace.Regular && change.Action != txn.Deleted && !dryRun {
		file.Hash = change.Hash.String()
	}
	before, beforeIsText := text.Decode(change.Before)
	after, afterIsText := text.Decode(change.After)
	switch change.Action {
	case txn.Deleted:
		file.Removed = change.Lines
	case txn.Created, txn.Modified:
		if !beforeIsText || !afterIsText {
			break
		}
		file.Added, file.Removed = patch.Stat(before, after)
		if line, message := newSyntaxError(change.Path, before, after); line > 0 {
			file.Warning = fmt.Sprintf("new syntax error at line %d: %s", line, message)
		}
		if dryRun {
			diff := patch.Format(patch.Unified(before, after, patch.Options{Context: 1}))
			file.Diff = strings.ToValidUTF8(string(diff), "\uFFFD")
		}
	default:
	}
	if change.OtherLinks > 0 {
		split := "this write split a hard link: the old content stays under " + text.Count(change.OtherLinks, "other name")
		file.Warning = strings.TrimPrefix(file.Warning+"; "+split, "; ")
	}
	return file
}

func newSyntaxError(path string, before, after []byte) (line int, message string) {
	if notebook.Is(path) {
		return notebook.NewError(before, after)
	} else if format := document.FormatOf(path); format != "" {
		return format.NewError(before, after)
	}
	return syntax.NewError(path, before, after)
}

// Summary is the file's line of the receipt, with its warning.
func (f File) Summary() string {
	line := text.QuotePath(f.Path)
	if f.Hash != "" {
		line += " " + f.Hash
	}
	switch txn.Action(f.Action) {
	case txn.Unchanged:
		line += " unchanged: the content is already in place"
	case txn.Moved:
		line += " moved from " + text.QuotePath(f.From)
	case txn.Modified:
		line += fmt.Sprintf(" +%d -%d", f.Added, f.Removed)
	default:
		line += fmt.Sprintf(" +%d -%d %s", f.Added, f.Removed, f.Action)
	}
	if f.Warning != "" {
		line += "\nwarning: " + f.Warning
	}
	return line + "\n"
}

func (r Receipt) Text() string {
	var out strings.Builder
	switch {
	case r.DryRun:
		out.WriteString("dry run: nothing was written\n")
	case r.Change != "":
		out.WriteString("change " + r.Change + "\n")
	}
	for _, file := range r.Files {
		out.WriteString(file.Summary() + file.Diff)
	}
	return out.String()
}

// InGit names the first few refs and the like that a change moves, or is "" if it moves none.
func InGit(names []string) string {
	const most, longest = 4, 60
	if len(names) == 0 {
		return ""
	}
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, text.QuotePath(text.Clip(name, longest)))
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("%d more", len(names)-most))
	}
	return "in Git: " + strings.Join(shown, ", ")
}
