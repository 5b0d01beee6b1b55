// Package edits applies what a language server wants changed (LSP 3.17, "WorkspaceEdit"). A Set holds
// the edits in the server's positions, Files turns them into bytes of the texts that the server was
// shown, and Stage puts those in a transaction, on condition that the files are still those texts.
package edits

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/wire"
	"paddock/internal/patch"
	"paddock/internal/text"
	"paddock/internal/workspace/txn"
)

// Set is a server's edits, by canonical URI.
type Set map[uri.URI][]protocol.TextEdit

// Of reads a WorkspaceEdit. operation is set instead if that would create, rename or delete a file.
func Of(edit wire.WorkspaceEdit) (set Set, operation string) {
	set = Set{}
	for _, change := range edit.DocumentChanges {
		if change.Kind != "" {
			return nil, wire.OneLine(change.Kind)
		}
		set.Add(change.TextDocument.URI, change.Edits...)
	}
	if len(set) == 0 {
		for file, changes := range edit.Changes {
			set.Add(file, changes...)
		}
	}
	return set, ""
}

// Add appends edits to a file's.
func (set Set) Add(file string, edits ...protocol.TextEdit) {
	if len(edits) > 0 {
		set[wire.Canonical(file)] = append(set[wire.Canonical(file)], edits...)
	}
}

// URIs lists the files in order.
func (set Set) URIs() []uri.URI { return slices.Sorted(maps.Keys(set)) }

// File is the edits to one file, computed from exactly the Text of its Source.
type File struct {
	Source *textdoc.Source
	Edits  []patch.Edit
}

// Files gathers the edits by real file, sorted by path, since a server may know one under several
// linked names. sourceOf gives the text that the server has for a URI.
func (set Set) Files(sourceOf func(uri.URI) *textdoc.Source) []File {
	byPath := map[string]File{}
	for _, file := range set.URIs() {
		source := sourceOf(file)
		gathered := byPath[source.Path.String()].Edits
		seen := map[patch.Edit]bool{}
		for _, edit := range gathered {
			seen[edit] = true
		}
		for _, change := range set[file] {
			// patch.ApplyEdits gives each new line the file's own ending.
			inserted := strings.TrimSuffix(strings.ReplaceAll(change.NewText, "\r\n", "\n"), "\r")
			edit := patch.Edit{Start: source.Offset(change.Range.Start), End: source.Offset(change.Range.End), New: inserted}
			if !seen[edit] {
				gathered = append(gathered, edit)
			}
			// One text may well be inserted twice at a place, as two closing brackets are.
			seen[edit] = seen[edit] || edit.Start != edit.End
		}
		byPath[source.Path.String()] = File{Source: source, Edits: gathered}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b File) int {
		return strings.Compare(a.Source.Path.String(), b.Source.Path.String())
	})
}

// Stage adds every file's edits to a transaction.
func Stage(tx *txn.Tx, files []File) error {
	for _, file := range files {
		if err := file.StageAt(tx, file.Source.Path.String()); err != nil {
			return err
		}
	}
	return nil
}

// StageAt adds the edits to a transaction in which the file has this name. They are made in the masked
// text, so the transaction puts its secrets back.
func (f File) StageAt(tx *txn.Tx, name string) error {
	err := tx.Edit(name, f.Source.Hash().Prefix(), func(raw []byte) ([]byte, error) {
		edited, err := text.FormatOf(raw).Edit(raw, func(content []byte) ([]byte, error) { return patch.ApplyEdits(content, f.Edits) })
		// A diff shows new text as it is, and this may come from any file that the server has read.
		for _, secret := range tx.View().Masker().Find(name, edited) {
			if !bytes.Contains(raw, edited[secret.Start:secret.End]) {
				return nil, fault.New(fault.Denied, "the server's new text holds a secret").WithHint("make the change with fs_patch")
			}
		}
		return edited, err
	})
	if fault.Is(err, fault.Stale) {
		return fault.From(err).WithHint("nothing was changed; call again")
	}
	return err
}

// Titled is one of several changes that a server offers.
type Titled struct {
	Title string
	Set   Set
}

// Digest names these edits, as offered for one version of a file. It leaves the title out, which may
// hold what a reply would mask.
func (t Titled) Digest(source *textdoc.Source) string {
	encoded, _ := json.Marshal(t.Set) // ranges and strings always marshal, and keys are sorted
	version := source.Hash()
	// Without the file's own URI, the name is the same wherever the workspace lies.
	sum := text.Sum(append(version[:], bytes.ReplaceAll(encoded, []byte(source.URI), nil)...))
	return hex.EncodeToString(sum[:5])
}
