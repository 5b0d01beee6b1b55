package rawfs

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"paddock/internal/policy"
	"paddock/internal/workspace/internal/disk"
)

// Links remembers where links with denied names may be. No file knows what links to it, so every
// listing of a folder adds what it met. It is safe for concurrent use.
type Links struct {
	// Surveyed guards the first look at the top of the tree.
	Surveyed sync.Once

	mu      sync.Mutex
	folders map[string]folderLinks
	noted   map[string]bool
	added   atomic.Uint64
}

type folderLinks struct {
	stamp disk.Info
	names []string
}

// Note records paths that are denied links or stores of credentials.
func (l *Links) Note(rels ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.noted == nil {
		l.noted = map[string]bool{}
	}
	for _, rel := range rels {
		if !l.noted[rel] {
			l.noted[rel] = true
			l.added.Add(1)
		}
	}
}

// Forget drops a path that is gone.
func (l *Links) Forget(rel string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.noted, rel)
}

// Noted gives the recorded paths, sorted.
func (l *Links) Noted() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.noted))
}

// Added grows whenever a path is recorded.
func (l *Links) Added() uint64 { return l.added.Load() }

// LinksIn gives the paths of the links and the stores of credentials in a folder on disk. It costs
// one stat while the folder is unchanged.
func (r *Root) LinksIn(folder string) []string {
	stamp, err := r.disk.Lstat(folder)
	if err != nil || !stamp.Mode.IsDir() {
		return nil
	}
	r.Links.mu.Lock()
	known := r.Links.folders[folder]
	r.Links.mu.Unlock()
	if known.stamp == stamp {
		return known.names
	}
	names, _ := r.ListLinks(folder)
	return names
}

// ListLinks is LinksIn that always lists the folder, and gives all its entries too, in no order.
func (r *Root) ListLinks(folder string) (names []string, entries []disk.Entry) {
	dir, err := r.disk.OpenDir(folder)
	if err != nil {
		return nil, nil
	}
	defer dir.Close()
	started := time.Now()
	stamp, unstamped := dir.Lstat(".")
	entries, err = dir.List()
	for _, entry := range entries {
		if entry.Type&fs.ModeSymlink != 0 || entry.Type.IsDir() && policy.HoldsSecrets(entry.Name) {
			names = append(names, path.Join(folder, entry.Name))
		}
	}
	if err == nil && unstamped == nil && !stamp.Recent(started) {
		r.Links.mu.Lock()
		defer r.Links.mu.Unlock()
		if r.Links.folders == nil {
			r.Links.folders = map[string]folderLinks{}
		}
		r.Links.folders[folder] = folderLinks{stamp, names}
	}
	return names, entries
}
