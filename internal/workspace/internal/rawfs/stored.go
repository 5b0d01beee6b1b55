package rawfs

import (
	"io/fs"

	"paddock/internal/journal"
	"paddock/internal/workspace/internal/disk"
)

var storedKinds = [...]journal.Kind{Absent: journal.Absent, Regular: journal.File, Folder: journal.Folder, Link: journal.Link, Special: journal.Unsaved}

// Stored is the state as the journal keeps it.
func (s State) Stored() journal.State {
	stored := journal.State{Kind: storedKinds[s.Kind], Hash: s.Hash, Target: s.Target}
	if (s.Kind == Regular || s.Kind == Folder) && !s.Fresh {
		stored.Mode, stored.UID, stored.GID = s.Info.Mode&^fs.ModeType, s.Info.UID, s.Info.GID
	}
	if s.Kind == Regular {
		stored.Size = s.Info.Size
	}
	return stored
}

// StateOf is the reverse of Stored. content is nil unless the journal has the bytes.
func StateOf(stored journal.State, content *journal.Content) State {
	s := State{Hash: stored.Hash, Target: stored.Target, Saved: content}
	s.Info = disk.Info{Mode: stored.Mode, Size: stored.Size, UID: stored.UID, GID: stored.GID}
	switch stored.Kind {
	case journal.File:
		s.Kind = Regular
	case journal.Folder:
		s.Kind, s.Info.Mode = Folder, stored.Mode|fs.ModeDir
	case journal.Link:
		s.Kind, s.Info.Mode = Link, fs.ModeSymlink|fs.ModePerm
	case journal.Unsaved:
		s.Kind = Special
	default:
	}
	return s
}

// EntriesOf describes changes for a record, which is to save each file that goes and is not moved.
func EntriesOf(changes []Change) []journal.Entry {
	entries, moving := make([]journal.Entry, len(changes)), map[string]bool{}
	for i, c := range changes {
		entries[i] = journal.Entry{Path: c.Rel, Before: c.Before.Stored(), After: c.After.Stored()}
		if c.IsMove() {
			entries[i].From, moving[c.After.Origin] = c.After.Origin, true
		}
	}
	for i, c := range changes {
		entries[i].Saved = c.Before.Kind == Regular && !moving[c.Rel]
	}
	return entries
}

// ChangesOf gives the changes that a record describes.
func ChangesOf(record *journal.Change) []Change {
	changes := make([]Change, len(record.Entries))
	for i, entry := range record.Entries {
		c := Change{entry.Path, StateOf(entry.Before, entry.Content), StateOf(entry.After, nil)}
		c.After.Origin, c.After.Fresh = entry.From, entry.After.Mode == 0 && entry.From == ""
		changes[i] = c
	}
	return changes
}
