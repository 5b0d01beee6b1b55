package rawfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"paddock/internal/journal"
	"paddock/internal/policy"
	"paddock/internal/secret/mask"
	"paddock/internal/text"
	"paddock/internal/workspace/internal/disk"
)

// View is the tree under a root, as it is on disk or with a change staged on top. Each method sees
// the staged change first, then the disk.
type View struct {
	*Root
	// Staged is nil for the tree on disk.
	Staged *Overlay
	// Vault is set within a transaction, and keeps the secrets that are read there.
	Vault *mask.Vault
}

// OnDisk is the view with nothing staged.
func (v View) OnDisk() View { return View{Root: v.Root, Vault: v.Vault} }

// Holder carries a View inside a type that other layers hold. Go lets only the packages under
// workspace import this one, so only they can take the View out again.
type Holder struct{ view View }

// Hold wraps a view.
func Hold(view View) Holder { return Holder{view} }

func (h *Holder) held() View { return h.view }

// Of gives the view inside a workspace.
func Of(workspace interface{ held() View }) View { return workspace.held() }

// Open opens a regular file.
func (v View) Open(rel string) (*File, error) {
	if staged, ok := v.Staged.Lookup(rel); ok {
		return v.OpenState(staged)
	}
	return v.openOnDisk(rel)
}

// OpenState opens the bytes of a file's state, wherever they are.
func (v View) OpenState(s State) (*File, error) {
	if s.Origin == "" {
		return s.open()
	}
	return v.openOnDisk(s.Origin)
}

func (v View) openOnDisk(rel string) (*File, error) {
	file, info, err := v.Disk().Open(rel)
	if err != nil {
		return nil, err
	}
	return new(NewFile(file, info)), nil
}

// Lstat describes a path, following no link.
func (v View) Lstat(rel string) (disk.Info, error) {
	staged, ok := v.Staged.Lookup(rel)
	switch {
	case !ok:
		return v.Disk().Lstat(rel)
	case staged.Kind == Absent:
		return disk.Info{}, fs.ErrNotExist
	}
	return staged.Info, nil
}

// Readlink gives a link's text.
func (v View) Readlink(rel string) (string, error) {
	staged, ok := v.Staged.Lookup(rel)
	switch {
	case !ok:
		return v.Disk().Readlink(rel)
	case staged.Kind != Link:
		return "", fs.ErrNotExist
	}
	return staged.Target, nil
}

// List gives a folder's entries, sorted by name.
func (v View) List(rel string) ([]disk.Entry, error) {
	var entries []disk.Entry
	switch staged, ok := v.Staged.Lookup(rel); {
	case !ok:
		dir, err := v.Disk().OpenDir(rel)
		if err != nil {
			return nil, err
		}
		defer dir.Close()
		entries, err = dir.List()
		if err != nil {
			return nil, err
		}
	case staged.Kind == Absent:
		return nil, fs.ErrNotExist
	case staged.Kind != Folder:
		return nil, disk.ErrNotFolder
	}
	return SortedByName(v.Staged.amend(rel, entries)), nil
}

// SortedByName sorts entries in place.
func SortedByName(entries []disk.Entry) []disk.Entry {
	slices.SortFunc(entries, func(a, b disk.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}

// Snapshot reads what a path holds now, and keeps a file's bytes if load is set.
func (v View) Snapshot(ctx context.Context, rel string, load bool) (State, error) {
	s, staged := v.Staged.Lookup(rel)
	if staged && (s.Kind != Regular || s.Loaded || !load) {
		return s, nil
	}
	if !staged {
		info, err := v.Disk().Lstat(rel)
		if IsMissing(err) {
			return State{}, nil
		} else if err != nil {
			return s, Explain(rel, err)
		}
		s = State{Kind: KindOf(info.Mode), Info: info}
	}
	var err error
	switch s.Kind {
	case Link:
		s.Target, err = v.Readlink(rel)
	case Regular:
		err = v.readState(ctx, rel, &s, load)
	default:
	}
	if err != nil {
		return s, Explain(rel, err)
	}
	return s, nil
}

func (v View) readState(ctx context.Context, rel string, s *State, load bool) error {
	file, err := v.Open(rel)
	if err != nil {
		return err
	}
	defer file.Close()
	if s.Origin == "" {
		s.Origin, s.Info = rel, file.Info
	}
	if load {
		s.Data, err = file.ReadAll(rel)
		s.Loaded, s.Hash, s.Lines = true, text.Sum(s.Data), text.CountLines(s.Data)
		return err
	}
	s.Hash, s.Lines, err = file.Digest(ctx)
	return err
}

// Look is Snapshot for a path whose folders may have changed kind.
func (v View) Look(ctx context.Context, rel string) (State, error) {
	if _, err := v.Lstat(rel); IsGone(err) {
		return State{}, nil
	}
	return v.Snapshot(ctx, rel, false)
}

// CopyContent writes out the bytes of a file's state, wherever they are.
func (v View) CopyContent(out io.Writer, s State) error {
	switch {
	case s.Loaded:
		_, err := out.Write(s.Data)
		return err
	case s.Saved != nil:
		return s.Saved.CopyTo(out)
	}
	file, info, err := v.Disk().Open(s.Origin)
	if err != nil {
		return err
	}
	defer file.Close()
	hash, _, err := journal.CopyHashing(out, io.NewSectionReader(file, 0, info.Size))
	if err == nil && hash != s.Hash {
		return ChangedSince(s.Origin)
	}
	return err
}

// IsGitDir reports whether git would take a folder for a repository's metadata.
func (v View) IsGitDir(folder string) bool {
	return policy.IsGitDir(func(name string) bool {
		_, err := v.Lstat(path.Join(folder, name))
		return err == nil
	})
}

// MaxRulesBytes bounds an ignore file.
const MaxRulesBytes = 1 << 20

// ReadRules reads an ignore file, whatever policy says of it: its content is never shown.
func (v View) ReadRules(rel string) (string, error) {
	file, err := v.Open(rel)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if file.Size() > MaxRulesBytes {
		return "", errors.New("too large")
	}
	content, err := io.ReadAll(file)
	return string(content), err
}
