package workspace

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"

	"paddock/internal/parallel"
	"paddock/internal/policy"
	"paddock/internal/secret/mask"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/tree"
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

// Vault has the secrets that were read through the view of a transaction. Other views have none.
func (w *Workspace) Vault() *mask.Vault { return w.view().Vault }

// SecretsOf gives what is masked in an open file.
func SecretsOf(file *File) mask.Set { return rawfs.SecretsOf(file) }

// inventory is the secrets of the files of one snapshot.
type inventory struct {
	mu       sync.Mutex
	snapshot *tree.Snapshot
	sets     map[string]mask.Set // by path, for the files that have any
	known    mask.Known
}

// KnownSecrets gathers the secrets that a program could print from the workspace. It covers an
// ignored file, where local settings are kept, but not an ignored folder, where packages are.
func (w *Workspace) KnownSecrets(ctx context.Context) mask.Known {
	if w.Masker() == nil {
		return mask.Known{}
	}
	v := &w.inventory
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.sets == nil {
		v.sets, v.known = map[string]mask.Set{}, w.Masker().Knowing(nil)
	}
	_ = v.update(ctx, w.OnDisk()) // it fails only when cancelled, and then no reply is sent
	return v.known
}

// update reads the files that have changed since the last call.
func (v *inventory) update(ctx context.Context, w *Workspace) error {
	snapshot, err := w.Snapshot(ctx, WalkOptions{Versions: true})
	if err != nil {
		return err
	}
	var outdated []string
	var files []*Entry
	snapshot.Changes(v.snapshot, func(rel string, now *tree.SnapshotEntry) {
		if v.sets[rel] != nil {
			outdated = append(outdated, rel)
		}
		if now != nil && now.Kind == Regular {
			files = append(files, &now.Entry)
		}
	})
	found, err := w.secretsIn(ctx, files)
	if err != nil {
		return err
	}
	v.snapshot = snapshot
	for _, rel := range outdated {
		delete(v.sets, rel)
	}
	kept := len(v.sets)
	for i, set := range found {
		if set != nil {
			v.sets[files[i].Path.String()] = set
		}
	}
	if len(outdated) > 0 || len(v.sets) > kept {
		var sets []mask.Set
		for _, rel := range slices.Sorted(maps.Keys(v.sets)) {
			sets = append(sets, v.sets[rel])
		}
		v.known = w.Masker().Knowing(sets)
	}
	return nil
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
