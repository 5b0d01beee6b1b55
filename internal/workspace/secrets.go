package workspace

import (
	"context"
	"os"
	"path"
	"sync"

	"paddock/internal/parallel"
	"paddock/internal/policy"
	"paddock/internal/secret/mask"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
)

// Masking is the operator's choice of what is masked. The zero value masks every file.
type Masking struct {
	Off bool
	// Exempt are globs, written as those of Deny.
	Exempt []string
}

func newMasker(view rawfs.View, masking Masking) (*mask.Masker, error) {
	exempt, err := policy.NewGlobs("[secrets] exempt", append(fromRoot(view, masking.Exempt), masking.Exempt...))
	if err != nil || masking.Off {
		return nil, err
	}
	// The key must be the same in the next process, and read-only may store nothing. So it is made
	// of facts about this machine that no client can learn.
	key := sync.OnceValue(func() []byte {
		executable, _ := os.Executable()
		return []byte(disk.Birth(view.Dir) + disk.Birth(executable))
	})
	return mask.New(key, exempt.Cover), nil
}

// Masker masks text that is not read from the workspace's files. It is nil if masking is off.
func (w *Workspace) Masker() *mask.Masker { return w.view().Secrets.Masker }

// SecretsOf gives what is masked in an open file.
func SecretsOf(file *File) mask.Set { return rawfs.SecretsOf(file) }

// inventory is the secrets of the files of the last listing, by Entry.Version.
type inventory struct {
	mu      sync.Mutex
	version uint64
	sets    map[uint64]mask.Set
}

// KnownSecrets gathers the secrets that a program could print from the workspace. It covers an
// ignored file, where local settings are kept, but not an ignored folder, where packages are.
func (w *Workspace) KnownSecrets(ctx context.Context) mask.Known {
	if w.Masker() == nil {
		return mask.Known{}
	}
	sets, _ := w.OnDisk().allSecrets(ctx) // it fails only when cancelled, and then no reply is sent
	return w.Masker().Knowing(sets)
}

func (w *Workspace) allSecrets(ctx context.Context) ([]mask.Set, error) {
	listing, err := w.Walk(ctx, Path{}, WalkOptions{Versions: true})
	if err != nil {
		return nil, err
	}
	sets, err := w.inventory.update(ctx, w, listing)
	if err != nil || listing.Ignored == 0 {
		return sets, err
	}
	all, err := w.Walk(ctx, Path{}, WalkOptions{IncludeIgnored: true, Resident: true})
	if err != nil {
		return sets, err
	}
	var ignored []*Entry
	for i := range all.Entries {
		if entry := &all.Entries[i]; entry.Ignored && entry.Kind == Regular {
			if folder := path.Dir(entry.Path.String()); folder == "." || isListed(listing, folder) {
				ignored = append(ignored, entry)
			}
		}
	}
	more, err := w.secretsIn(ctx, ignored)
	return append(sets, more...), err
}

func isListed(listing *Listing, rel string) bool {
	_, found := listing.Find(rel)
	return found
}

// update reads the files that have changed since the last call.
func (v *inventory) update(ctx context.Context, w *Workspace, listing *Listing) (sets []mask.Set, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	// Versions come from one rising series, so a file that is newer than the last listing has changed.
	var changed []*Entry
	kept := map[uint64]mask.Set{}
	for i := range listing.Entries {
		switch entry := &listing.Entries[i]; {
		case entry.Kind != Regular:
		case entry.Version > v.version || entry.Version == 0:
			changed = append(changed, entry)
		case v.sets[entry.Version] != nil:
			kept[entry.Version] = v.sets[entry.Version]
		}
	}
	found, err := w.secretsIn(ctx, changed)
	if err != nil {
		return nil, err
	}
	for i, set := range found {
		if set != nil {
			kept[changed[i].Version] = set
		}
	}
	if listing.Version >= v.version {
		v.version, v.sets = listing.Version, kept
	}
	for i := range listing.Entries {
		if set := kept[listing.Entries[i].Version]; set != nil {
			sets = append(sets, set)
		}
	}
	return sets, nil
}

// secretsIn passes over what cannot be opened, which a program cannot print either, and over data
// too large to be settings or source.
func (w *Workspace) secretsIn(ctx context.Context, files []*Entry) ([]mask.Set, error) {
	sets := make([]mask.Set, len(files))
	return sets, parallel.Each(ctx, len(files), func(i int) error {
		if file, _ := w.OpenIf(files[i].Path, func(raw *File) bool { return raw.Size() <= MaxFileBytes }); file != nil {
			sets[i] = SecretsOf(file)
			return file.Close()
		}
		return nil
	})
}
