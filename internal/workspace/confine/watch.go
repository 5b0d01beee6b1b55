package confine

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/tree"
)

const (
	// lookEvery is the pace of the watch where the kernel tells of nothing.
	lookEvery = 100 * time.Millisecond
	// saveTime is left to an editor to finish a save, before the file is taken from under it.
	saveTime = 200 * time.Millisecond
	// maxEarlyMoves ends a job that plants again whatever is taken out.
	maxEarlyMoves = 8
)

// watcher looks at the tree for all the jobs of a workspace. Its lock is held through each look.
type watcher struct {
	mu      sync.Mutex
	surveys []*Survey
	running bool
}

// watch is a survey's part in that.
type watch struct {
	enforcement Enforcement
	stop        func(cause error)
	// stopped is when the watch ended the job, or nil.
	stopped atomic.Pointer[time.Time]
	moving  atomic.Bool

	mu sync.Mutex
	// early is what was quarantined while the job ran, and has not been reported.
	early Quarantined
	moves int
}

// Watch follows the tree until Release. It quarantines each protected file that appears, and calls stop
// if the sandbox no longer keeps the job from a denied or protected one.
func (s *Survey) Watch(enforcement Enforcement, stop func(cause error)) {
	w := &s.runs.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	s.enforcement, s.stop = enforcement, stop
	w.surveys = append(w.surveys, s)
	if !w.running {
		w.running = true
		go w.follow(s.ws)
	}
}

func (w *watcher) forget(s *Survey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.surveys = slices.DeleteFunc(w.surveys, func(other *Survey) bool { return other == s })
}

// follow takes at most a fifth of a core while a build writes, and less in a quiet tree.
func (w *watcher) follow(ws *workspace.Workspace) {
	for took, more := time.Duration(0), true; more; {
		time.Sleep(min(4*took, time.Second))
		ws.AwaitChange(max(lookEvery, min(10*took, 2*time.Second)))
		took, more = w.look(ws)
	}
}

func (w *watcher) look(ws *workspace.Workspace) (took time.Duration, more bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running = len(w.surveys) > 0
	if !w.running {
		return 0, false
	}
	began := time.Now()
	for _, s := range w.surveys { // this needs no listing, and so does not wait for one
		if rels := s.unmasked(); len(rels) > 0 {
			s.end(fault.New(fault.Conflict, "%s was saved while the job ran, and the sandbox cannot guard the new version", rawfs.Quote(rels[0])).
				WithHint("run it again"))
		}
	}
	if err := w.lookForNew(ws); err != nil {
		for _, s := range w.surveys {
			s.end(fault.From(err).About("the workspace can no longer be watched"))
		}
	}
	return time.Since(began), true
}

func (w *watcher) lookForNew(ws *workspace.Workspace) (err error) {
	defer fault.Recover(&err)
	snapshot, err := ws.Snapshot(context.Background(), workspace.WalkOptions{IncludeIgnored: true})
	if err != nil {
		return err
	}
	for _, s := range w.surveys {
		s.actOn(snapshot)
	}
	return nil
}

func (s *Survey) end(cause error) {
	if s.stopped.CompareAndSwap(nil, new(time.Now())) {
		s.stop(cause)
	}
}

func (s *Survey) actOn(snapshot *tree.Snapshot) {
	found := s.findNew(snapshot, nil)
	if slices.ContainsFunc(found.planted, func(entry restricted) bool { return s.isUrgent(snapshot, entry) }) && s.moving.CompareAndSwap(false, true) {
		go s.quarantineEarly() // it may wait for the journal, and the watch must not
	}
	if s.enforcement == Unconfined {
		return
	}
	for _, entry := range slices.Concat(found.covers, found.planted, found.staying) {
		if s.isOpenToJob(snapshot, entry) {
			what := "is denied or protected, and could not be kept from it"
			if entry.reason == unreadableEntry {
				what = "cannot be listed, and so cannot be watched"
			}
			s.end(fault.New(fault.Conflict, "%s appeared while the job ran; it %s", rawfs.Quote(entry.rel), what).
				WithHint("if the person made it, run the job again; a program should make such files in /tmp, unless the operator lists them in [paths] allow"))
			return
		}
	}
}

// isUrgent picks the new entries from which a host or an editor could start a program.
func (s *Survey) isUrgent(snapshot *tree.Snapshot, entry restricted) bool {
	switch {
	case isTemporary(entry.rel):
		return false
	case entry.reason == gitEntry:
		return !isGenerated(snapshot, path.Dir(entry.rel))
	}
	// Packages ship hosts' settings by accident, and to move them now would break the install.
	return entry.reason == protectedEntry && (!isInstalled(entry.rel) || s.ws.Checker().Check(entry.rel, entry.kind == rawfs.Folder).Level == policy.Open)
}

// isOpenToJob picks the new entries that may be the person's secrets, or that hide others from the watch.
// Nothing tells who made a file, so it spares only those that programs usually make.
func (s *Survey) isOpenToJob(snapshot *tree.Snapshot, entry restricted) bool {
	switch {
	case isTemporary(entry.rel), s.isMasked(entry.rel), entry.reason == gitEntry, entry.kind == rawfs.Special:
		return false
	case entry.reason == protectedEntry:
		return policy.Fold(path.Base(entry.rel)) == policy.IgnoreFile && !isInstalled(entry.rel)
	case isGenerated(snapshot, entry.rel):
		return s.existed(entry) // the person has added a rule
	case entry.reason == unreadableEntry:
		_, err := s.view.List(entry.rel) // it may only have been on its way out
		return err != nil && !rawfs.IsGone(err)
	}
	return entry.kind != rawfs.Regular || !s.holdsNoSecret(entry.rel)
}

func isTemporary(rel string) bool { return strings.HasPrefix(path.Base(rel), policy.TemporaryPrefix) }

// buildFolders are where builds copy and make keys for their tests, and where nobody saves a file.
var buildFolders = strings.Fields("build dist out target vendor .next .tox .nox .venv venv")

// isGenerated reports whether a path lies in an installed package, or in a build's ignored folder.
func isGenerated(snapshot *tree.Snapshot, rel string) bool {
	for folder := path.Dir(rel); folder != "."; folder = path.Dir(folder) {
		if slices.Contains(buildFolders, path.Base(folder)) {
			if entry := snapshot.Find(folder); entry != nil && entry.Ignored {
				return true
			}
		}
	}
	return isInstalled(rel)
}

// holdsNoSecret reports whether a file is empty, or a copy of the template beside it, as after
// `cp .env.example .env`.
func (s *Survey) holdsNoSecret(rel string) bool {
	const maxTemplateBytes = 64 << 10
	read := func(rel string) ([]byte, error) {
		file, err := s.view.Open(rel)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if file.Size() > maxTemplateBytes {
			return nil, rawfs.ErrChangeTooLarge()
		}
		return file.ReadAll(rel)
	}
	content, err := read(rel)
	if err != nil || len(content) == 0 {
		return err == nil
	}
	return slices.ContainsFunc([]string{".example", ".sample", ".template", ".dist"}, func(suffix string) bool {
		template, _ := read(rel + suffix) // one that is missing holds nothing
		return bytes.HasPrefix(template, content) && !s.ws.Checker().Denied(rel+suffix)
	})
}

// quarantineEarly takes out the urgent entries, and tells every job, as any may have made them.
func (s *Survey) quarantineEarly() {
	defer s.moving.Store(false)
	s.runs.mu.Lock()
	defer s.runs.mu.Unlock()
	if !slices.Contains(s.runs.open, s) {
		return
	}
	done, err := s.takeUrgent()
	for _, other := range s.runs.open {
		if other.noteEarly(done) > maxEarlyMoves && other == s {
			err = fault.New(fault.Conflict, "the job keeps making protected files").WithHint("have it make them in /tmp")
		}
	}
	if err != nil {
		s.end(fault.From(err))
	}
}

func (s *Survey) takeUrgent() (done Quarantined, err error) {
	defer fault.Recover(&err)
	ctx := context.Background()
	snapshot, err := s.ws.Snapshot(ctx, workspace.WalkOptions{IncludeIgnored: true})
	if err != nil {
		return done, err
	}
	var rels []string
	for _, entry := range s.findNew(snapshot, nil).planted {
		if s.isUrgent(snapshot, entry) {
			_ = regain(s.view, entry.rel) // if it was needed, the move says so
			rels = append(rels, entry.rel)
		}
	}
	err = done.take(ctx, s.ws, rels, saveTime)
	return done, err
}

func (w *watch) noteEarly(done Quarantined) (moves int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(done.Folders) > 0 {
		w.early.add(done)
		w.moves++
	}
	return w.moves
}

// QuarantinedSoFar is what the next Quarantine will report as taken out already.
func (w *watch) QuarantinedSoFar() (done Quarantined) {
	w.mu.Lock()
	defer w.mu.Unlock()
	done.add(w.early)
	return done
}

func (w *watch) takeEarly() (done Quarantined) {
	w.mu.Lock()
	defer w.mu.Unlock()
	done, w.early = w.early, done
	return done
}
