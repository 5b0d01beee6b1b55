package vcs

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/vcs/attributes"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
	"paddock/internal/workspace/checkout"
)

// hashedFile is a working file's ID, with all that it depends on.
type hashedFile struct {
	stat       checkout.FileStat
	conversion attributes.Conversion
	staged     plumbing.Hash
	id         plumbing.Hash
}

func (c *Checkout) rules(read func(path string) []byte) *attributes.Rules {
	user, info := c.Store.Repo().Attributes()
	return attributes.New(user, info, c.Store.Config().Bool("core.ignorecase", false), read)
}

// workingAttributes falls back on the index as git does, which a sparse checkout relies on.
func (c *Checkout) workingAttributes(path string) []byte {
	if content, found := c.files.AttributesFile(path); found {
		return content
	}
	return c.stagedBlob(path)
}

// committed returns a reader of a tree's settings files, which gives nil for a missing one.
func (c *Checkout) committed(tree plumbing.Hash) func(path string) []byte {
	return func(path string) []byte {
		entry, _ := c.Store.Lookup(tree, path)
		if !store.IsRegular(entry.Mode) {
			return nil
		}
		content, _ := c.Store.Blob(entry.ID)
		return content
	}
}

func (c *Checkout) stagedID(path string) plumbing.Hash {
	if staged, err := c.index(); err == nil {
		if entry := staged.Find(path); entry != nil {
			return entry.ID
		}
	}
	return plumbing.ZeroHash
}

func (c *Checkout) stagedBlob(path string) []byte {
	id := c.stagedID(path)
	if id.IsZero() {
		return nil
	}
	content, _ := c.Store.Blob(id)
	return content
}

func (c *Checkout) conversion(path string) attributes.Conversion {
	return c.workingRules().Of(path).Conversion(c.Store.Config(), func() []byte { return c.stagedBlob(path) })
}

// ReadWorking returns a regular file of the working tree as Git would store it.
func (c *Checkout) ReadWorking(ctx context.Context, path string) ([]byte, error) {
	if c.Denied(path) {
		return nil, fault.New(fault.Denied, "the file is denied")
	}
	return c.readWorking(ctx, path, workspace.Regular, workspace.MaxFileBytes)
}

func (c *Checkout) readWorking(ctx context.Context, path string, kind workspace.Kind, limit int64) ([]byte, error) {
	if kind == workspace.Link {
		target, err := c.files.Readlink(path)
		return []byte(filepath.ToSlash(target)), err
	}
	file, err := c.files.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	conversion := c.conversion(path)
	if file.Size() > 1<<20 && conversion.LFS {
		return attributes.Pointer(cancellable{ctx, file})
	}
	if file.Size() > limit {
		return nil, fault.New(fault.TooLarge, "%s is over %d MiB", text.QuotePath(c.name(path)), limit>>20)
	}
	content := make([]byte, file.Size())
	n, err := file.ReadAt(content, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fault.New(fault.Unavailable, "%s cannot be read", text.QuotePath(c.name(path)))
	}
	return conversion.Apply(content[:n], func() []byte { return c.stagedBlob(path) }), nil
}

// workingID gives the ID that a file would have if it were staged, or zero if it cannot be read.
func (c *Checkout) workingID(ctx context.Context, path string, stat checkout.FileStat) plumbing.Hash {
	now := hashedFile{stat: stat, conversion: c.conversion(path), staged: c.stagedID(path)}
	known, _ := c.kept.hashed.Get(path)
	now.id = known.id
	if now == known {
		return known.id
	}
	// A file staged in a transaction has no inode and no time to know it by.
	settled := stat.ModTime != 0 && !stat.Recent(time.Now())
	var err error
	now.id, err = c.hashWorking(ctx, path, stat, now.conversion)
	if err != nil {
		return plumbing.ZeroHash
	}
	if settled {
		c.kept.hashed.Put(path, now, len(path))
	}
	return now.id
}

func (c *Checkout) hashWorking(ctx context.Context, path string, stat checkout.FileStat, conversion attributes.Conversion) (plumbing.Hash, error) {
	const streamAbove = 1 << 20
	if stat.Size <= streamAbove || conversion.LFS || conversion != (attributes.Conversion{}) && stat.Size <= workspace.MaxFileBytes {
		content, err := c.readWorking(ctx, path, stat.Kind, workspace.MaxFileBytes)
		return plumbing.ComputeHash(plumbing.BlobObject, content), err
	}
	file, err := c.files.Open(path)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	defer file.Close()
	digest := plumbing.NewHasher(plumbing.BlobObject, file.Size())
	_, err = io.Copy(digest, cancellable{ctx, file})
	return digest.Sum(), err
}

type cancellable struct {
	ctx    context.Context
	source io.Reader
}

func (r cancellable) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.source.Read(p)
}
