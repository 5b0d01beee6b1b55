package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"paddock/internal/text"
	"paddock/internal/workspace/statedir"
)

// tendState sweeps the state folder now and then daily, in the background, since a look for a workspace
// on a dead network drive can hang. A process that ends sooner leaves the sweep to the next.
func (a *app) tendState(root string) {
	stateDir, closed := a.settings.StateDir, make(chan struct{})
	statedir.NoteUse(stateDir, root)
	go func() {
		for wait := 5 * time.Second; ; wait = 24 * time.Hour {
			select {
			case <-closed:
				return
			case <-time.After(wait):
				statedir.NoteUse(stateDir, root)
				statedir.Sweep(stateDir, time.Now())
			}
		}
	}()
	a.closers = append(a.closers, func() {
		close(closed)
		statedir.NoteUse(stateDir, root) // its folders may have been made since
	})
}

// noteStorage says what the state folder takes, and what of that belongs to missing workspaces.
func (c *doctorReport) noteStorage(stateDir string) {
	type sized struct {
		statedir.Folder
		size int64
	}
	var journals, homes, expiring int64
	var kept []sized
	for _, folder := range statedir.List(stateDir) {
		size := folder.Size()
		if folder.Journal {
			journals += size
		} else {
			homes += size
		}
		switch folder.Fate() {
		case statedir.Expiring:
			expiring += size
		case statedir.Kept:
			kept = append(kept, sized{folder, size})
		case statedir.InUse:
		}
	}
	detail := fmt.Sprintf("journals take %s, and sandboxes' home folders %s", text.Size(journals), text.Size(homes))
	if expiring > 0 {
		detail += fmt.Sprintf("; %s is of missing workspaces, and goes after %d to %d days", text.Size(expiring), statedir.HomeDays, statedir.JournalDays)
	}
	const mostShown = 5
	if len(kept) > mostShown {
		detail += fmt.Sprintf("; %d folders stay until you delete them, the largest below", len(kept))
	}
	c.note("ok", "storage", detail)
	slices.SortStableFunc(kept, func(a, b sized) int { return cmp.Compare(b.size, a.size) })
	for _, folder := range kept[:min(len(kept), mostShown)] {
		c.note("warn", "storage", fmt.Sprintf("%s (%s) stays until you delete it; its workspace, %s, cannot be found",
			folder.Path, text.Size(folder.size), text.QuotePath(cmp.Or(folder.Root, "unknown"))))
	}
}
