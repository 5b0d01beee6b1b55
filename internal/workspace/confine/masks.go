package confine

import (
	"path"
	"slices"

	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
)

// Enforcement is how a sandbox holds a job to its survey.
type Enforcement uint8

// The kinds of enforcement.
const (
	Unconfined Enforcement = iota
	// ByName holds for whatever comes to have a listed name, as Seatbelt does.
	ByName
	// ByMount holds for the files that were there. Linux detaches a mount when its file is replaced
	// from outside, as editors do on saving. See mount_namespaces(7).
	ByMount
)

// mask is an entry that the sandbox hides or keeps from change, as it was when the job began.
type mask struct {
	info   disk.Info
	born   int64
	denied bool
	// shown marks a denied entry that a job may read for as long as it does not change.
	shown bool
}

// noteMasks records the entries that showPublic has left as they were.
func (s *Survey) noteMasks() {
	stats := s.view.Stats()
	defer stats.Close()
	for _, entry := range s.restricted {
		if _, shown := s.masks[entry.rel]; !shown && s.known[entry.rel] && !s.packageData[entry.rel] {
			denied := entry.reason == deniedEntry || entry.reason == unreadableEntry
			s.masks[entry.rel] = mask{info: stats.Lstat(entry.rel).Info, born: disk.Born(s.view.Abs(entry.rel)), denied: denied}
		}
	}
}

// isMasked reports whether the sandbox was built to hide a path.
func (s *Survey) isMasked(rel string) bool {
	for !s.masks[rel].denied && rel != "." {
		rel = path.Dir(rel)
	}
	return s.masks[rel].denied
}

// unmasked lists, sorted, the entries of the survey that the sandbox no longer guards.
func (s *Survey) unmasked() (rels []string) {
	if s.enforcement == Unconfined {
		return nil
	}
	stats := s.view.Stats()
	defer stats.Close()
	for rel, then := range s.masks {
		now := stats.Lstat(rel).Info
		if now == then.info || now == (disk.Info{}) { // what is gone gives nothing away until it is back
			continue
		}
		if then.shown || s.enforcement == ByMount && then.isReplacedBy(now, disk.Born(s.view.Abs(rel))) {
			rels = append(rels, rel)
		}
	}
	slices.Sort(rels)
	return rels
}

func (m mask) isReplacedBy(now disk.Info, born int64) bool {
	if now.Inode != m.info.Inode || now.Mode.Type() != m.info.Mode.Type() || born != m.born {
		return true
	}
	// Inodes are used again at once, so with no birth time any change to a file counts.
	return born == 0 && rawfs.KindOf(now.Mode) != rawfs.Folder
}

// Exposed lists the denied files that have been saved since the survey, in a way that let the job read them.
func (s *Survey) Exposed() []string {
	return slices.DeleteFunc(s.unmasked(), func(rel string) bool { return !s.masks[rel].denied })
}
