package confine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"paddock/internal/fault"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
)

// Runs tracks the programs that may be changing one workspace. Its lock is held through each survey
// and each quarantine, so that none meets the half-done work of another. The zero value is ready.
type Runs struct {
	mu      sync.Mutex
	open    []*Survey
	watcher watcher
	// guardsMu is held while the guards are asked, which surveys share and which learn as they go.
	guardsMu sync.Mutex
}

// Begin is Take for a program that may write. The caller must Release the survey.
func (r *Runs) Begin(ctx context.Context, ws *workspace.Workspace) (*Survey, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// What a killed process's job planted must not pass for the person's.
	early, doubtful, err := FinishAbandoned(ctx, ws)
	if err != nil {
		return nil, fault.From(err).About("an earlier job may have left protected files, which the person must check")
	}
	s, err := Take(ctx, ws)
	if err != nil {
		return nil, err
	}
	s.early, s.Doubtful, s.masks, s.packageData = early, doubtful, map[string]mask{}, map[string]bool{}
	s.showPublic(ctx)
	s.noteMasks()
	// What has appeared while another program runs may be that one's, and must not pass for the
	// person's: once it is gone, this one could make it again, and it would stay.
	for _, earlier := range r.open {
		maps.DeleteFunc(s.known, func(rel string, _ bool) bool { return !earlier.wasRestricted(rel) })
		s.guards, s.snapshot = earlier.guards, earlier.snapshot
	}
	if err := s.record(); err != nil {
		return nil, err
	}
	s.runs, r.open = r, append(r.open, s)
	return s, nil
}

// WhileIdle does work that makes protected files, unless a program is running: its sandbox would
// not cover them, and they would be taken for its own.
func (r *Runs) WhileIdle(work func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.open) > 0 {
		return fault.New(fault.Conflict, "a job is running, and the new files could not be protected from it").
			WithHint("wait for it or stop it with run_job, then call again")
	}
	return work()
}

// Altered lists the protected files that are not as they were before the run. When the person's
// editor replaces one, Linux drops the mount on it, so there is no telling who wrote last.
func (s *Survey) Altered() (rels []string) {
	for _, rel := range slices.Sorted(maps.Keys(s.stamps)) {
		if now, err := stamp(s.view, rel); err == nil && now != s.stamps[rel] {
			rels = append(rels, rel)
		}
	}
	return rels
}

// stamp changes when a file does, or when a folder is replaced.
func stamp(view rawfs.View, rel string) (disk.Info, error) {
	info, err := view.Lstat(rel)
	if rawfs.KindOf(info.Mode) == rawfs.Folder {
		info = disk.Info{Inode: info.Inode}
	}
	return info, err
}

// Release says that the program has ended and been tidied up after, or never started.
func (s *Survey) Release() {
	runs := s.runs
	runs.watcher.forget(s)
	runs.mu.Lock()
	defer runs.mu.Unlock()
	runs.open = slices.DeleteFunc(runs.open, func(other *Survey) bool { return other == s })
	switch {
	case s.recorded == nil:
	case s.unfinished:
		s.recorded.Abandon()
	default:
		s.recorded.End()
	}
}

// HoldRepository stops the search for the repository until release is called. Where the root has no
// .git, the program could make one that leads the Git tools to any repository on the machine.
func (s *Survey) HoldRepository() (release func()) { return s.view.HoldRepository() }
