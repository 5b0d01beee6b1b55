// Package rawfs is the workspace before policy: the tree on disk, the changes staged over it, and
// the links through it. Whatever it is asked for, it opens, so each caller checks policy first.
//
// It is internal to workspace, which is what makes policy impossible to skip: no engine or tool can
// import it, and so none can make a Path or reach a View.
package rawfs

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/internal/disk"
)

// Root is what all views of one workspace share.
type Root struct {
	// Dir is absolute, with links resolved.
	Dir string
	// Policy has the operator's rules and the built-in ones.
	Policy *policy.Scope
	// Protected are the operator's own files, by their paths on this machine.
	Protected []policy.NamedPath
	// GitDirs are the folders outside the checkout to which the operator lets its .git lead.
	GitDirs []string
	// Git is nil if only the files on disk count.
	Git     Git
	Links   Links
	Secrets *Secrets
	// Writer is nil when read-only.
	Writer *Writer

	given string // absolute, as the operator spelt it
	info  fs.FileInfo
	disk  *disk.Root
	repo  atomic.Pointer[gitdir.Repo]
	hold  repositoryHold
	// replaced is set for good, even if the folder comes back: another Root may serve it by then.
	replaced atomic.Bool
}

// OpenRoot opens a folder. It reads nothing in it.
func OpenRoot(dir string) (_ *Root, err error) {
	r := &Root{}
	r.given, err = filepath.Abs(dir)
	if err == nil {
		r.Dir, err = filepath.EvalSymlinks(r.given)
	}
	if err == nil {
		r.disk, err = disk.OpenRoot(r.Dir)
	}
	if err == nil {
		r.info, err = r.disk.Stat()
	}
	return r, err
}

// CheckInPlace fails once Dir no longer names the open folder. While that is open, no other can take its inode.
func (r *Root) CheckInPlace() error {
	if now, err := os.Lstat(r.Dir); err != nil || !os.SameFile(now, r.info) {
		r.replaced.Store(true)
	}
	if r.replaced.Load() {
		return fault.New(fault.Stale, "the workspace folder was deleted or replaced during this call").WithHint("call again")
	}
	return nil
}

// Disk is the open folder.
func (r *Root) Disk() *disk.Root { return r.disk }

// Abs spells a path from the root for another program.
func (r *Root) Abs(rel string) string { return filepath.Join(r.Dir, filepath.FromSlash(rel)) }

// Close releases the folder.
func (r *Root) Close() error { return r.disk.Close() }
