package confine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"paddock/internal/journal"
	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/internal/rules"
)

// halfMoved matches the name that moveToJournal gives a file on its way out.
var halfMoved = text.LazyPattern(`^\` + policy.TemporaryPrefix + `[0-9a-f]{8}-\d+$`)

func journalOf(ws *workspace.Workspace) *journal.Store {
	if writer := rawfs.Of(ws).Writer; writer != nil {
		return writer.Journal
	}
	return nil
}

// record lets the next start finish the job's quarantine, should this process be killed.
func (s *Survey) record() (err error) {
	if store := journalOf(s.ws); store != nil {
		s.recorded, err = store.BeginRun(slices.Collect(maps.Keys(s.known)))
	}
	return err
}

// FinishAbandoned quarantines what the jobs of a killed process planted. It leaves in place, and names
// as doubtful, what is new since such a job began and has changed since it ended: that may be the person's.
func FinishAbandoned(ctx context.Context, ws *workspace.Workspace) (done Quarantined, doubtful []string, err error) {
	store := journalOf(ws)
	if store == nil {
		return done, nil, nil
	}
	for _, run := range store.AbandonedRuns() {
		r := &recovery{run: run, view: rawfs.Of(ws.OnDisk()), movedLater: map[string]bool{}}
		err = errors.Join(err, r.finish(ctx, ws, &done))
		doubtful = append(doubtful, r.doubtful...)
		if ctx.Err() != nil {
			run.Abandon()
		} else {
			run.End()
		}
	}
	slices.Sort(doubtful)
	return done, slices.Compact(doubtful), err
}

// recovery decides by change times, which no program can set, what an abandoned job can have made.
type recovery struct {
	run      *journal.Run
	view     rawfs.View
	doubtful []string
	// movedLater is by folder. It is remembered, as regain changes the times that it rests on.
	movedLater map[string]bool
}

// finish needs two surveys. The guards from before the job are lost, and a planted link or repository
// guards the person's own files, so what is guarded for where it stands waits until those have gone.
func (r *recovery) finish(ctx context.Context, ws *workspace.Workspace, done *Quarantined) error {
	for _, byPlace := range []bool{false, true} {
		s, err := Take(ctx, ws)
		if err != nil {
			return err
		}
		s.runs, s.snapshot, s.known = &Runs{}, nil, map[string]bool{}
		for _, rel := range r.run.Known {
			s.known[rel] = true
		}
		checker := s.ws.Checker()
		builtIn := rules.Liftable(checker)
		s.suspect = func(entry restricted, isCover bool) bool {
			isDir := entry.kind == rawfs.Folder
			switch {
			case isCover, entry.kind == rawfs.Link, isTemporary(entry.rel):
			case entry.reason == deniedEntry && !builtIn(entry.rel, isDir): // the person may have added the rule since
				return false
			case entry.reason == protectedEntry && checker.Check(entry.rel, isDir).Level == policy.Open:
				return byPlace && len(r.doubtful) == 0 && r.madeByJob(entry.rel)
			}
			return r.madeByJob(entry.rel)
		}
		taken, err := s.Quarantine(ctx)
		done.add(taken)
		if err != nil {
			return err
		}
	}
	return nil
}

func changeTime(info disk.Info) int64 { return cmp.Or(info.ChangeTime, info.ModTime) }

func (r *recovery) madeByJob(rel string) bool {
	from, until := r.run.From.UnixNano(), r.run.Until.UnixNano()
	changed := r.lastChange(rel)
	later, touched := changed > until, changed >= from
	for above := rel; above != "."; above = path.Dir(above) {
		info, _ := r.view.Lstat(above) // what cannot be seen cannot be moved either
		if _, judged := r.movedLater[above]; !judged {
			// A rename changes only the change time. A new entry in a folder changes both.
			r.movedLater[above] = changeTime(info) > until && changeTime(info) != info.ModTime
		}
		later, touched = later || r.movedLater[above], touched || changeTime(info) >= from
	}
	if later {
		r.doubtful = append(r.doubtful, rel)
	}
	return touched && !later
}

// lastChange is the latest change time of an entry and of all that it holds.
func (r *recovery) lastChange(rel string) int64 {
	info, _ := r.view.Lstat(rel)
	last := changeTime(info)
	if rawfs.KindOf(info.Mode) == rawfs.Folder {
		entries, _ := r.view.List(rel) // the folder's own time must do
		for _, entry := range entries {
			last = max(last, r.lastChange(path.Join(rel, entry.Name)))
		}
	}
	return last
}
