package vcs

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/cache"
	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/vcs/attributes"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/index"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace"
	"paddock/internal/workspace/checkout"
)

// workingTree reads and hashes working files as Git would store them: through their attributes.
type workingTree struct {
	objects *store.Store
	files   *checkout.Checkout
	index   func() (*index.Index, error)
	// name gives a path as the workspace has it, for errors.
	name         func(path string) string
	currentRules func() *attributes.Rules
	hashed       *cache.LRU[string, hashedFile]
}

// hashedFile is a working file's ID, with all that it depends on.
type hashedFile struct {
	stat       checkout.FileStat
	conversion attributes.Conversion
	staged     plumbing.Hash
	id         plumbing.Hash
}

func (w *workingTree) rules(read func(path string) []byte) *attributes.Rules {
	user, info := w.objects.Repo().Attributes()
	return attributes.New(user, info, w.objects.Config().Bool("core.ignorecase", false), read)
}

// attributesFile falls back on the index as git does, which a sparse checkout relies on.
func (w *workingTree) attributesFile(path string) []byte {
	if content, found := w.files.RulesFile(path); found {
		return content
	}
	return w.stagedBlob(path)
}

// committed returns a reader of a tree's settings files, which gives nil for a missing one.
func (w *workingTree) committed(tree plumbing.Hash) func(path string) []byte {
	return func(path string) []byte {
		entry, _ := w.objects.Lookup(tree, path)
		if !store.IsRegular(entry.Mode) {
			return nil
		}
		content, _ := w.objects.Blob(entry.ID)
		return content
	}
}

func (w *workingTree) stagedID(path string) plumbing.Hash {
	if staged, err := w.index(); err == nil {
		if entry := staged.Find(path); entry != nil {
			return entry.ID
		}
	}
	return plumbing.ZeroHash
}

func (w *workingTree) stagedBlob(path string) []byte {
	id := w.stagedID(path)
	if id.IsZero() {
		return nil
	}
	content, _ := w.objects.Blob(id)
	return content
}

func (w *workingTree) conversion(path string) attributes.Conversion {
	return w.currentRules().Of(path).Conversion(w.objects.Config(), func() []byte { return w.stagedBlob(path) })
}

func (w *workingTree) read(ctx context.Context, path string, kind workspace.Kind, limit int64) ([]byte, error) {
	if kind == workspace.Link {
		target, err := w.files.Readlink(path)
		return []byte(filepath.ToSlash(target)), err
	}
	file, err := w.files.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	conversion := w.conversion(path)
	if file.Size() > 1<<20 && conversion.LFS {
		return attributes.Pointer(cancellable{ctx, file})
	}
	if file.Size() > limit {
		return nil, fault.New(fault.TooLarge, "%s is over %d MiB", text.QuotePath(w.name(path)), limit>>20)
	}
	content := make([]byte, file.Size())
	n, err := file.ReadAt(content, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fault.New(fault.Unavailable, "%s cannot be read", text.QuotePath(w.name(path)))
	}
	return conversion.Apply(content[:n], func() []byte { return w.stagedBlob(path) }), nil
}

// id gives the ID that a file would have if it were staged, or zero if it cannot be read.
func (w *workingTree) id(ctx context.Context, path string, stat checkout.FileStat) plumbing.Hash {
	now := hashedFile{stat: stat, conversion: w.conversion(path), staged: w.stagedID(path)}
	known, _ := w.hashed.Get(path)
	now.id = known.id
	if now == known {
		return known.id
	}
	// A file staged in a transaction has no inode and no time to know it by.
	settled := stat.ModTime != 0 && !stat.Recent(time.Now())
	var err error
	now.id, err = w.hash(ctx, path, stat, now.conversion)
	if err != nil {
		return plumbing.ZeroHash
	}
	if settled {
		w.hashed.Put(path, now, len(path))
	}
	return now.id
}

func (w *workingTree) hash(ctx context.Context, path string, stat checkout.FileStat, conversion attributes.Conversion) (plumbing.Hash, error) {
	const streamAbove = 1 << 20
	if stat.Size <= streamAbove || conversion.LFS || conversion != (attributes.Conversion{}) && stat.Size <= workspace.MaxFileBytes {
		content, err := w.read(ctx, path, stat.Kind, workspace.MaxFileBytes)
		return plumbing.ComputeHash(plumbing.BlobObject, content), err
	}
	file, err := w.files.Open(path)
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

// content reads one side, from the working tree if stat is set.
func (w *workingTree) content(ctx context.Context, side change.Side, stat checkout.FileStat) ([]byte, error) {
	switch {
	case !side.Exists():
		return nil, nil
	case side.Mode == filemode.Submodule:
		return submoduleText(side, false), nil
	case stat.Kind != workspace.Absent:
		return w.read(ctx, side.Path, stat.Kind, workspace.MaxFileBytes)
	}
	return w.objects.BlobWithin(side.ID, workspace.MaxFileBytes)
}

// Working is a regular file of the working tree as Git would store it.
type Working struct {
	// Content is masked.
	Content []byte

	raw []byte
}

// ReadWorking reads one.
func (c *Checkout) ReadWorking(ctx context.Context, path string) (Working, error) {
	if c.Denied(path) {
		return Working{}, fault.New(fault.Denied, "the file is denied")
	}
	raw, err := c.working.read(ctx, path, workspace.Regular, workspace.MaxFileBytes)
	content, _ := c.files.Mask(path, path, raw)
	return Working{content, raw}, err
}

// BlameWorking traces the lines of a working file, which masking leaves in their places.
func (c *Checkout) BlameWorking(ctx context.Context, query history.BlameQuery, file Working) ([]history.Run, history.Gaps, error) {
	return c.History.BlameUncommitted(ctx, query, file.raw)
}
