package journal

import (
	"errors"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockSuffix = ".lock"
	// heartbeat is how often a run's record is touched, to show when its process was last alive.
	heartbeat = 500 * time.Millisecond
	// timeSlack allows for a late heartbeat, for programs that are slow to die, and for coarse file times.
	timeSlack = time.Second
)

// Run is the record of a job that may have planted protected files. Its process holds a lock on it, so
// one that can be locked was abandoned. It needs no other lock, and is not synced: every run would wait for that.
type Run struct {
	// Known are the denied and protected paths that were there before the job.
	Known []string
	// From and Until bound the time in which an abandoned job can have written.
	From, Until time.Time

	file  string
	lock  *flock.Flock
	ended chan struct{}
}

// BeginRun records a job. The caller must End or Abandon it.
func (s *Store) BeginRun(known []string) (*Run, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.path(runsFolder), 0o700); err != nil {
		return nil, s.failure(err)
	}
	r := s.run(NewID())
	err := r.lock.Lock()
	if err == nil {
		// An empty path ends the list, which tells a record that was cut short.
		err = os.WriteFile(r.file, []byte(title("run")+strings.Join(append(known, "", ""), "\x00")), 0o600)
	}
	if err != nil {
		r.End()
		return nil, s.failure(err)
	}
	go r.beat()
	return r, nil
}

func (s *Store) run(id string) *Run {
	file := s.path(runsFolder, id)
	return &Run{file: file, lock: flock.New(file + lockSuffix), ended: make(chan struct{})}
}

func (r *Run) beat() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-r.ended:
			return
		case <-ticker.C:
			_ = os.Chtimes(r.file, time.Time{}, time.Now()) // without it, more files are left for the person to check
		}
	}
}

// Abandon leaves the record for the next start or run to finish.
func (r *Run) Abandon() {
	close(r.ended)
	_ = r.lock.Close()
}

// End drops the record. If that fails, the next run looks at the tree once more.
func (r *Run) End() {
	_ = os.Remove(r.file)
	r.Abandon()
	_ = os.Remove(r.file + lockSuffix)
}

// AbandonedRuns takes over the records that no process holds. The caller must End or Abandon each.
func (s *Store) AbandonedRuns() (runs []*Run) {
	if s.options.StateDir == "" {
		return nil
	}
	entries, _ := os.ReadDir(s.path(runsFolder)) // there is none before the first run
	for _, entry := range entries {
		if !isID(entry.Name()) {
			continue
		}
		r := s.run(entry.Name())
		if free, _ := r.lock.TryLock(); !free {
			continue
		}
		switch err := r.read(); {
		case err == nil:
			runs = append(runs, r)
		case errors.Is(err, os.ErrNotExist): // it has just ended, or had started no program
			r.End()
		default: // a later release's, or unreadable
			r.Abandon()
		}
	}
	return runs
}

func (r *Run) read() error {
	content, err := os.ReadFile(r.file)
	if err != nil {
		return err
	}
	line, list, whole := strings.Cut(string(content), "\n")
	if _, err := checkTitle(line, "run", r.file); whole && err != nil {
		return err
	}
	if !strings.HasSuffix("\x00"+list, "\x00\x00") {
		return os.ErrNotExist
	}
	began, err := os.Stat(r.file + lockSuffix)
	if err != nil {
		return err
	}
	alive, err := os.Stat(r.file)
	if err != nil {
		return err
	}
	r.Known = strings.FieldsFunc(list, func(c rune) bool { return c == 0 })
	r.From, r.Until = began.ModTime().Add(-timeSlack), alive.ModTime().Add(heartbeat+timeSlack)
	return nil
}
