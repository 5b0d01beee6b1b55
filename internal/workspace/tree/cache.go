// Package tree keeps the workspace's listing in memory, with each entry's ignore and policy
// decisions and a version that changes whenever the entry may have.
//
// Before each walk it drains the kernel's events (inotify(7)), and reads again only the folders
// that they name. A folder with no watch is swept instead: its stat, and its files', are compared
// with the last. Writes never rely on either.
//
// A Listing is flat, and is made anew after any change. A Snapshot is not, and so serves the work
// that must cost by what has changed.
package tree

import (
	"context"
	"path"
	"time"

	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/internal/rules"
)

// Options selects what a listing holds.
type Options struct {
	// IncludeIgnored also lists what Git's ignore rules leave out. That can be very much, so it is
	// kept in memory only if Versions is asked for too.
	IncludeIgnored bool
	// Versions asks for valid Entry and Listing versions. With no watcher it costs a stat a file.
	Versions bool
	// Hasty uses the resident view only if an earlier walk has built it. Setting its watches or taking
	// its stamps nearly doubles the time of a walk.
	Hasty bool
}

// Cache keeps the listings of one root between calls. It is safe for concurrent use.
type Cache struct {
	usual *resident
	// all also holds what is ignored. It stays empty until such a walk asks for it.
	all *resident
}

// NewCache starts an empty cache. With sweep it finds changes by stat alone, with no watcher.
func NewCache(sweep bool) *Cache {
	return &Cache{usual: newResident(sweep, false), all: newResident(sweep, true)}
}

// Walk lists everything under a folder that the caller has checked, as it is when the call starts.
func (c *Cache) Walk(ctx context.Context, view rawfs.View, folder rawfs.Path, options Options) (*Listing, error) {
	kept, rel := c.usual, rawfs.Rel(folder)
	if options.IncludeIgnored {
		kept = c.all
	}
	if (!options.IncludeIgnored || options.Versions) && view.Staged.IsEmpty() && (!options.Hasty || kept.built.Load()) {
		var listing *Listing // stays nil for a folder that the view does not hold, such as an ignored one
		err := kept.use(ctx, func(t *tree) (err error) {
			listing, err = t.walk(ctx, view.OnDisk(), rel, options.Versions)
			return err
		})
		if listing != nil || err != nil {
			return listing, err
		}
	}
	passing := &tree{passing: true, includeIgnored: options.IncludeIgnored}
	listing, err := passing.walk(ctx, view, rel, false)
	if listing == nil && err == nil {
		// The folder is spelt in another case than on disk, or lies in a denied one and was lifted.
		return passing.walkFrom(ctx, view, folder)
	}
	return listing, err
}

// Snapshot gives the whole tree on disk. Of the options, IncludeIgnored and Versions count.
func (c *Cache) Snapshot(ctx context.Context, view rawfs.View, options Options) (snapshot *Snapshot, err error) {
	kept := c.usual
	if options.IncludeIgnored {
		kept = c.all
	}
	err = kept.use(ctx, func(t *tree) error {
		snapshot, err = t.snapshot(ctx, view.OnDisk(), options.Versions)
		return err
	})
	return snapshot, err
}

// walkFrom lists a folder that cannot be reached from the root's listing, under its own ignore
// rules alone.
func (t *tree) walkFrom(ctx context.Context, view rawfs.View, folder rawfs.Path) (*Listing, error) {
	scope := rules.ScopeOf(rules.New(view, nil), path.Dir(folder.String())).Enter(folder.Name())
	top := &node{rel: rawfs.Rel(folder), changed: true, inherited: ruleSet{scope: scope}}
	if err := t.newPass(ctx, view, false).run(top, true); err != nil {
		return nil, err
	}
	return t.listingWithTargets(ctx, view, top, false)
}

// Watched reports whether the kernel tells of every change to the folders walked so far. If not,
// each call checks by stat.
func (c *Cache) Watched() bool {
	c.usual.turn <- struct{}{}
	defer func() { <-c.usual.turn }()
	t := c.usual.tree
	return t != nil && t.root != nil && t.root.watch != 0 && !t.watches.refused
}

// AwaitChange returns once the kernel tells of a change since the last snapshot that had the ignored
// files, or after the time.
func (c *Cache) AwaitChange(most time.Duration) {
	if watches := c.all.watches.Load(); watches != nil {
		watches.watcher.Await(most)
	} else {
		time.Sleep(most)
	}
}

// Close releases the watcher.
func (c *Cache) Close() {
	c.usual.close()
	c.all.close()
}
