package vcs

import (
	"bytes"
	"context"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/patch"
	"paddock/internal/secret"
	"paddock/internal/secret/mask"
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
	// Before and After are masked, and must not be changed. They are empty where there is no file, where it is
	// withheld, and where only its name or mode changed.
	Before, After []byte
	// Binary means that the content is no text. Opaque means that attributes ask to treat it so.
	Binary, Opaque bool
	// Masked means that either side has a secret. The IDs are then those of the masked text.
	Masked bool
	// AddedSecrets are those that only After has.
	AddedSecrets []AddedSecret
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
	loaded.mask(before, after)
	loaded.Binary = setting != attributes.On && (isBinary(before) || isBinary(after))
	loaded.Opaque = (store.IsRegular(f.Old.Mode) || store.IsRegular(f.New.Mode)) &&
		(setting == attributes.Off || c.Store.Config().Bool("diff."+setting+".binary", false))
	return loaded, nil
}

// ReadNew gives the masked content after the change, of a committed file that is not withheld. It
// spares the scan for secrets, and gives nil, if worth declines the real bytes.
func (f *File) ReadNew(limit int64, worth func(raw []byte) bool) ([]byte, error) {
	if f.Withheld != "" {
		return nil, fault.New(fault.Denied, "%s is withheld", text.QuotePath(f.Path))
	}
	raw, err := f.checkout.Store.BlobWithin(f.New.ID, limit)
	if err != nil || worth != nil && !worth(raw) {
		return nil, err
	}
	content, _ := f.checkout.files.Mask(f.New.Path, f.New.Path, raw)
	return content, nil
}

// AddedSecret is where a change brings a secret in.
type AddedSecret struct {
	Line int
	Kind secret.Kind
}

func (l *Loaded) mask(before, after []byte) {
	var old, now mask.Set
	l.Before, old = l.checkout.files.Mask(l.Old.Path, l.New.Path, before)
	l.After, now = l.checkout.files.Mask(l.New.Path, l.New.Path, after)
	l.Masked = old != nil || now != nil
	// A real ID would let a weak password be guessed offline.
	if old != nil {
		l.Old.ID = plumbing.ComputeHash(plumbing.BlobObject, l.Before)
	}
	if now != nil {
		l.New.ID = plumbing.ComputeHash(plumbing.BlobObject, l.After)
	}
	for line, added := range now.Without(old).Lines(after) {
		l.AddedSecrets = append(l.AddedSecrets, AddedSecret{line, added.Kind})
	}
}

func isBinary(content []byte) bool {
	return bytes.IndexByte(content[:min(len(content), text.SniffBytes)], 0) >= 0
}

// Stat counts the lines added and removed.
func (l *Loaded) Stat() (added, removed int) { return patch.Stat(l.Before, l.After) }
