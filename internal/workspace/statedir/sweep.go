package statedir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"paddock/internal/journal"
	"paddock/internal/workspace/scratch"
)

// How long a workspace must have been missing. Homes hold only caches.
const (
	JournalDays = 90
	HomeDays    = 30
	// leastLooks must each have missed it, on different days, so that a wrong clock removes nothing.
	leastLooks = 5

	day           = 24 * time.Hour
	removedPrefix = "removed-"
)

// Fate is what becomes of a folder.
type Fate uint8

// The fates.
const (
	// InUse means that its workspace is there.
	InUse Fate = iota
	// Expiring means that it will be removed if its workspace stays missing.
	Expiring
	// Kept means that its workspace is not to be found, and that only a person may remove it.
	Kept
)

// Fate looks for the folder's workspace. A missing folder may only be on a drive that is unplugged, so a
// journal expires only if its workspace lay on the state folder's own volume, which is plainly there.
func (f Folder) Fate() Fate {
	_, err := os.Lstat(f.Root)
	switch {
	case err == nil:
		return InUse
	case f.Root != "" && !errors.Is(err, fs.ErrNotExist):
		return Kept
	case !f.Journal:
		return Expiring
	case f.Root != "" && exists(f.file(localFile)) && sameVolume(nearestFolder(f.Root), f.Path) && journalOf(f.stateDir, f.Root).Disposable():
		return Expiring
	}
	return Kept
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func nearestFolder(path string) string {
	for !exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}

// NoteUse records that a workspace is there, in those of its folders that have been made.
func NoteUse(stateDir, root string) {
	if stateDir != "" && exists(root) {
		// A journal of a newer format names no root that can be read, and is not ours to write.
		if folder := journalOf(stateDir, root).Folder(); journal.RootOf(folder) != "" {
			Folder{Path: folder, Journal: true, Root: root}.noteSeen()
		}
		Folder{Path: Homes(stateDir, root), Root: root}.noteSeen()
	}
}

// noteSeen ignores errors, as the folder may not have been made.
func (f Folder) noteSeen() {
	_ = os.Remove(f.file(missingFile))
	switch {
	case !f.Journal:
		if !exists(f.file(rootFile)) {
			_ = os.WriteFile(f.file(rootFile), []byte(f.Root), 0o600)
		}
	case !sameVolume(f.Root, f.Path):
		_ = os.Remove(f.file(localFile))
	case !exists(f.file(localFile)):
		_ = os.WriteFile(f.file(localFile), nil, 0o600)
	}
}

// Sweep looks for each folder's workspace, and removes the folders whose time has come. It may be cut
// short at any point, and may run in several processes at once.
func Sweep(stateDir string, now time.Time) {
	for _, f := range List(stateDir) {
		switch f.Fate() {
		case InUse:
			f.noteSeen()
		case Kept:
			_ = os.Remove(f.file(missingFile))
		case Expiring:
			if f.noteMissing(now) {
				// A journal must be whole or absent. If this fails, the next sweep tries again.
				_ = os.Rename(f.Path, filepath.Join(stateDir, removedPrefix+filepath.Base(f.Path)))
			}
		}
	}
	entries, _ := os.ReadDir(stateDir)
	for _, entry := range entries {
		if key, removed := strings.CutPrefix(entry.Name(), removedPrefix); removed && isKey(key) {
			scratch.RemoveAll(filepath.Join(stateDir, entry.Name()))
		}
	}
}

// noteMissing reports whether the workspace has been missed for long and often enough.
func (f Folder) noteMissing(now time.Time) (expired bool) {
	content, _ := os.ReadFile(f.file(missingFile)) // there is none at the first look
	var looks []time.Time
	for line := range strings.Lines(string(content)) {
		if seconds, err := strconv.ParseInt(strings.TrimSpace(line), 10, 64); err == nil && strings.HasSuffix(line, "\n") {
			looks = append(looks, time.Unix(seconds, 0))
		}
	}
	if len(looks) > 0 && now.Sub(looks[len(looks)-1]) < day {
		return false
	}
	days := HomeDays
	if f.Journal {
		days = JournalDays
	}
	if len(looks)+1 >= leastLooks && now.Sub(looks[0]) >= time.Duration(days)*day {
		return true
	}
	var lines []byte
	for _, look := range append(looks, now) {
		lines = append(strconv.AppendInt(lines, look.Unix(), 10), '\n')
	}
	_ = os.WriteFile(f.file(missingFile), lines, 0o600) // a look that is lost only delays the removal
	return false
}
