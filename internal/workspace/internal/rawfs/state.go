package rawfs

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"slices"

	"paddock/internal/journal"
	"paddock/internal/text"
	"paddock/internal/workspace/internal/disk"
)

// State is what a path holds at one moment. The zero State is an absent path.
type State struct {
	Kind Kind
	Info disk.Info
	// A file's bytes are on disk at Origin, in Data, or Saved in the journal. Only what is edited is
	// loaded.
	Origin string
	Saved  *journal.Content
	Data   []byte
	Loaded bool
	Hash   text.Hash
	Lines  int
	// Shown is Data with its secrets masked, and Version the hash of the masked file.
	Shown   []byte
	Version text.Hash
	// Fresh marks a new file or folder, whose mode the umask still narrows.
	Fresh bool
	// Target is a link's text.
	Target string
}

// SameContent reports whether replacing one state with the other would lose nothing.
func (s State) SameContent(other State) bool {
	return s.Kind == other.Kind && s.Hash == other.Hash && s.Target == other.Target
}

// IsEntry reports whether it is a file or link, which unlike a folder can wait under another name.
func (s State) IsEntry() bool { return s.Kind == Regular || s.Kind == Link }

// InHand reports whether a file's bytes can be had once it has left the disk.
func (s State) InHand() bool { return s.Loaded || s.Saved != nil }

// MaskedAs gives the name that a file at rel is masked under. One that is being moved keeps its
// placeholders until it is in its new place.
func (s State) MaskedAs(rel string) string { return cmp.Or(s.Origin, rel) }

func (s State) open() (*File, error) {
	switch s.Kind {
	case Absent:
		return nil, fs.ErrNotExist
	case Link:
		return nil, disk.ErrLink
	case Regular:
		if !s.Loaded && s.Saved != nil {
			content, closer, err := s.Saved.Open()
			if err != nil {
				return nil, err
			}
			return &File{SectionReader: *content, closer: closer, Info: s.Info, staged: true}, nil
		}
		return &File{SectionReader: *io.NewSectionReader(bytes.NewReader(s.Data), 0, int64(len(s.Data))), Info: s.Info, staged: true}, nil
	default:
		return nil, disk.ErrNotRegular
	}
}

// Change takes one path from the state that it was computed from to a new one.
type Change struct {
	Rel           string
	Before, After State
}

// IsEmpty reports whether the path stays as it is.
func (c Change) IsEmpty() bool {
	return c.Before.SameContent(c.After) && (c.After.Kind == Folder || c.Before.Info.Mode == c.After.Info.Mode)
}

// IsMove reports whether the new file is one that lies elsewhere on disk, untouched.
func (c Change) IsMove() bool {
	return c.After.Kind == Regular && c.After.Origin != "" && c.After.Origin != c.Rel
}

// AnyEffect reports whether any path changes.
func AnyEffect(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return !c.IsEmpty() })
}

// Effective drops the changes that leave a path as it is, unless a move passes through it.
func Effective(changes []Change) []Change {
	origins := map[string]bool{}
	for _, c := range changes {
		if c.IsMove() {
			origins[c.After.Origin] = true
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.IsEmpty() && !c.IsMove() && !origins[c.Rel] })
}
