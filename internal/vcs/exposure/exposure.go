// Package exposure checks that a merge or a move leaves every secret masked. One is found by its file's name
// and by the text round it, and git changes both: it follows renames, and puts conflict markers in the middle of a key.
package exposure

import (
	"bytes"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/hardened"
	"paddock/internal/vcs/index"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

// Result is what git has made of a checkout, before that lands.
type Result struct {
	*vcs.Checkout
	// Index is as git found it, and Inputs are the changes that it merged in or checked out.
	Index  *index.Index
	Inputs []change.Change
	// Entries are those of the index that change, and Written the files.
	Entries []journal.Value
	Written map[string]txn.Content
}

// version is one content of a file.
type version struct {
	path    string
	content []byte
}

// Check fails if a secret of the versions that went in would show in one that comes out.
func (e Result) Check() error {
	if e.Files().Masker() == nil {
		return nil
	}
	known := e.knownSides()
	made := e.newVersions(known)
	if len(made) == 0 {
		return nil
	}
	var hidden [][]byte
	var visible []byte
	for _, side := range e.sources(known, made) {
		raw, _ := e.Store.BlobWithin(side.ID, workspace.MaxFileBytes) // git merges nothing larger as text
		shown, secrets := e.Files().Mask(side.Path, side.Path, raw)
		for _, secret := range secrets {
			hidden = append(hidden, bytes.Fields(raw[secret.Start:secret.End])...)
		}
		visible = append(visible, shown...)
	}
	const shortest = 6 // a shorter word occurs by chance
	hidden = slices.DeleteFunc(hidden, func(word []byte) bool { return len(word) < shortest || bytes.Contains(visible, word) })
	for i := 0; i < len(made) && len(hidden) > 0; i++ {
		shown, _ := e.Files().Mask(made[i].path, made[i].path, made[i].content)
		if slices.ContainsFunc(hidden, func(word []byte) bool { return bytes.Contains(shown, word) }) {
			name, _ := e.Visible(made[i].path)
			return fault.New(fault.Denied, "a secret would no longer be masked in %s, so nothing was changed", text.QuotePath(name)).
				WithHint("ask the user to do this with git")
		}
	}
	return nil
}

// knownSides are the versions that the command started from, without their modes.
func (e Result) knownSides() map[change.Side]bool {
	known := map[change.Side]bool{}
	for _, file := range e.Inputs {
		for _, side := range []change.Side{file.Old, file.New} {
			if store.IsRegular(side.Mode) {
				known[change.Side{Path: side.Path, ID: side.ID}] = true
			}
		}
	}
	for _, v := range e.Entries {
		for _, entry := range hardened.Entries(v.Name, v.Before) {
			known[change.Side{Path: v.Name, ID: entry.ID}] = true
		}
	}
	for name := range e.Written {
		if entry := e.Index.Find(name); entry != nil {
			known[change.Side{Path: name, ID: entry.ID}] = true
		}
	}
	return known
}

// newVersions are the files and blobs that none of the known sides has under that name.
func (e Result) newVersions(known map[change.Side]bool) (made []version) {
	for name, content := range e.Written {
		if content.Kind == workspace.Regular && !known[change.Side{Path: name, ID: plumbing.ComputeHash(plumbing.BlobObject, content.Data)}] {
			made = append(made, version{name, content.Data})
		}
	}
	for _, v := range e.Entries {
		for _, entry := range hardened.Entries(v.Name, v.After) {
			if store.IsRegular(entry.Mode) && !known[change.Side{Path: v.Name, ID: entry.ID}] {
				content, _ := e.Store.BlobWithin(entry.ID, 4*workspace.MaxFileBytes) // nothing larger can be read back
				made = append(made, version{v.Name, content})
			}
		}
	}
	return made
}

// sources are the known sides that a new version can have come from: those of its own path, and of any that has gone.
func (e Result) sources(known map[change.Side]bool, made []version) (sources []change.Side) {
	relevant := map[string]bool{}
	for _, v := range made {
		relevant[v.path] = true
	}
	for _, v := range e.Entries {
		relevant[v.Name] = relevant[v.Name] || !v.After.Exists
	}
	for name, content := range e.Written {
		relevant[name] = relevant[name] || content.Kind == workspace.Absent
	}
	for side := range known {
		if is, decided := relevant[side.Path]; is || !decided && e.Index.Find(side.Path) == nil {
			sources = append(sources, side)
		}
	}
	return sources
}
