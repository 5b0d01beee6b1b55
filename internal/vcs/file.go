package vcs

import (
	"bytes"
	"context"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/patch"
	"paddock/internal/text"
	"paddock/internal/vcs/attributes"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
	"paddock/internal/workspace/checkout"
)

// File is one changed file of a diff. The IDs of a denied one are zero.
type File struct {
	change.Change
	// Path and OldPath are the workspace's names for New.Path and Old.Path.
	Path, OldPath string
	// Withheld says why the content is left out, if it is. Load may find one more reason.
	Withheld string

	checkout *Checkout
	rules    func() *attributes.Rules
	stat     checkout.FileStat // set if New is in the working tree
	dirty    bool
}

func (f *File) isWorking() bool {
	return f.stat.Kind != workspace.Absent && f.stat.Kind != workspace.Folder
}

// Attributes returns the file's gitattributes.
func (f *File) Attributes() attributes.Set { return f.rules().Of(f.New.Path) }

// Loaded is a File with its content.
type Loaded struct {
	File
	// Before and After must not be changed. They are empty where there is no file, where it is
	// withheld, and where only its name or mode changed.
	Before, After []byte
	// Binary means that the content is no text. Opaque means that attributes ask to treat it so.
	Binary, Opaque bool
	// Filter names the clean filter that git would have run on the working file.
	Filter string
}

// Load reads both sides of a file that is not withheld. It is safe to call on many files at once.
func (f *File) Load(ctx context.Context) (*Loaded, error) {
	loaded := &Loaded{File: *f}
	if f.Withheld != "" || f.Old.ID == f.New.ID && store.ModeType(f.Old.Mode) == store.ModeType(f.New.Mode) && !f.dirty {
		return loaded, nil
	}
	c := f.checkout
	before, err := c.working.content(ctx, f.Old, checkout.FileStat{})
	var after []byte
	if err == nil {
		after, err = c.working.content(ctx, f.New, f.stat)
		if err != nil && f.isWorking() && ctx.Err() == nil {
			loaded.Withheld = WithheldUnreadable
		}
	}
	if fault.Is(err, fault.TooLarge) {
		loaded.Withheld = WithheldTooLarge
	}
	if loaded.Withheld != "" {
		return loaded, nil
	} else if err != nil {
		return nil, fault.From(err).About(text.QuotePath(f.Path))
	}
	if f.dirty {
		after = submoduleText(f.New, true)
	} else if f.isWorking() {
		loaded.New.ID, loaded.Filter = plumbing.ComputeHash(plumbing.BlobObject, after), c.working.conversion(f.New.Path).Filter
	}
	setting := f.Attributes()["diff"]
	loaded.Before, loaded.After = before, after
	loaded.Binary = setting != attributes.On && (isBinary(before) || isBinary(after))
	loaded.Opaque = (store.IsRegular(f.Old.Mode) || store.IsRegular(f.New.Mode)) &&
		(setting == attributes.Off || c.Store.Config().Bool("diff."+setting+".binary", false))
	return loaded, nil
}

func isBinary(content []byte) bool {
	return bytes.IndexByte(content[:min(len(content), text.SniffBytes)], 0) >= 0
}

// Stat counts the lines added and removed.
func (l *Loaded) Stat() (added, removed int) { return patch.Stat(l.Before, l.After) }
