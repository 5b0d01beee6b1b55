package command

import (
	"context"
	"errors"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/run"
	"paddock/internal/text"
	"paddock/internal/workspace/txn"
	"paddock/internal/workspace/undo"
)

// Programs, Git's writes and language servers know only the disk, so the staged writes land there
// before any of them runs. A checkpoint is saved first, and Settle makes one change of all that follows.

// landed is what a script has put on the disk before its end.
type landed struct {
	source string
	// checkpoint is empty until the first landing.
	checkpoint string
	changes    []string
	// irrevocable is set once a program or Git has written, after which a failure undoes nothing.
	irrevocable bool
	// ranPrograms means that files may have changed of which changes knows nothing.
	ranPrograms bool
	// apart names the tools that have made changes of their own, which the script's failure leaves in place.
	apart []string
}

// Land commits what is staged, and gives the name of the checkpoint from before the script.
func (s *Script) Land() (checkpoint string, err error) {
	if s.landed.checkpoint == "" {
		s.landed.checkpoint, err = run.SaveCheckpoint(s.Ctx, s.Host.Workspace, s.landed.source)
		if err != nil {
			return "", err
		}
	}
	made, err := s.commit()
	if made != nil {
		s.Landed(made.ID)
		s.stageOn(s.Tx.View().OnDisk())
	}
	return s.landed.checkpoint, err
}

// Source is the script's text, for a person who must consent to it.
func (s *Script) Source() string { return s.landed.source }

// Landed counts a change of the journal, if there is one, as the script's own.
func (s *Script) Landed(change string) {
	if change != "" {
		s.landed.changes = append(s.landed.changes, change)
	}
}

// PassNoReturn says that Git has written, so the script is no longer all or nothing.
func (s *Script) PassNoReturn() { s.landed.irrevocable = true }

// BeginPrograms is PassNoReturn for a program that is about to start, and may write any file.
func (s *Script) BeginPrograms() { s.landed.irrevocable, s.landed.ranPrograms = true, true }

// Untouched reports whether the script has left everything on the disk as it was.
func (s *Script) Untouched() bool { return s.landed.checkpoint == "" }

// RunApart runs a tool whose change cannot be staged. The journal would fold that change into the
// script's own if it came after the checkpoint, and an undo would then lose its meaning.
func (s *Script) RunApart(tool string, run func() (changed bool)) error {
	if s.Wrote || !s.Untouched() {
		return Unsupported(tool+" after a script's writes or programs", "put it first, or in a script of its own: its change is not part of the script's")
	}
	if run() && !slices.Contains(s.landed.apart, tool) {
		s.landed.apart = append(s.landed.apart, tool)
	}
	s.stageOn(s.Host.Workspace)
	return nil
}

// RanApart reports whether a tool has done something that is not part of the script's change.
func (s *Script) RanApart() bool { return len(s.landed.apart) > 0 }

// commit gives nil if nothing is staged.
func (s *Script) commit() (*txn.Receipt, error) {
	if !s.Wrote {
		return nil, nil
	}
	if s.Refusal != nil {
		return nil, s.Refusal
	}
	for _, file := range s.Tx.Preview().Files { // a commit that fails names them in the audit log too
		s.Host.Touch(file.Path)
	}
	return s.Tx.Commit()
}

// Settle ends a script, which failure has stopped if it is not nil. It gives the one change that the
// script has made, or nil. Its error says what was written, and what was not.
func (s *Script) Settle(failure error) (made *txn.Receipt, err error) {
	switch {
	case failure != nil:
	case s.Untouched():
		made, failure = s.commit()
	default:
		_, failure = s.Land()
	}
	switch {
	case s.Untouched() && failure == nil:
		return made, nil
	case s.Untouched(), failure != nil && !s.landed.irrevocable && s.takeBack():
		return nil, s.nothingWritten(failure)
	}
	made, err = undo.Record(context.WithoutCancel(s.Ctx), s.Host.Workspace, s.landed.checkpoint, s.landed.changes, s.landed.ranPrograms)
	if err != nil {
		s.Footer.Note("what the script changed is not one change: %s; fs_history can restore the checkpoint %s", fault.From(err).Message, s.landed.checkpoint)
	}
	if failure != nil {
		return nil, s.partlyWritten(failure, made)
	}
	return made, nil
}

// takeBack undoes the landed changes, and reports whether it could.
func (s *Script) takeBack() bool {
	ctx := txn.WithAuthor(context.WithoutCancel(s.Ctx), txn.Author{Tool: txn.AuthorOf(s.Ctx).Tool})
	for i, change := range slices.Backward(s.landed.changes) {
		tx := txn.Begin(ctx, s.Host.Workspace)
		if _, err := undo.Change(ctx, tx, change); err != nil {
			return false
		}
		if _, err := tx.Commit(); err != nil {
			return false
		}
		s.landed.changes = s.landed.changes[:i]
	}
	return true
}

func (s *Script) nothingWritten(failure error) error {
	outcome := "nothing was written" + s.besidesApart()
	if s.Wrote && errors.Is(failure, s.Refusal) {
		return fault.From(failure).About(outcome)
	}
	if !s.View.Writable() || errors.Is(failure, context.Canceled) {
		return failure
	}
	return withOutcome(failure, outcome)
}

// besidesApart qualifies an outcome by the tools whose changes it does not cover.
func (s *Script) besidesApart() string {
	if !s.RanApart() {
		return ""
	}
	return ", apart from what " + strings.Join(s.landed.apart, " and ") + " did"
}

func (s *Script) partlyWritten(failure error, made *txn.Receipt) error {
	outcome := "the script stopped there, and no file has changed"
	if made == nil {
		outcome = "the script stopped there, and what it has written is not known: fs_history can restore the checkpoint " + s.landed.checkpoint
	} else if made.ID != "" {
		outcome = "the script stopped there; written, as change " + made.ID + ": " + pathsOf(made)
	}
	outcome += s.besidesApart()
	if dropped := s.Tx.Preview(); len(dropped.Files) > 0 {
		outcome += "; not written: " + pathsOf(dropped)
	}
	return withOutcome(failure, outcome)
}

func withOutcome(failure error, outcome string) error {
	told := *fault.From(failure)
	told.Message += "; " + outcome
	return &told
}

func pathsOf(change *txn.Receipt) string {
	const most = 10
	var names []string
	for _, file := range change.Files[:min(len(change.Files), most)] {
		names = append(names, text.QuotePath(file.Path))
	}
	if len(change.Files) > most {
		names = append(names, text.Count(len(change.Files)-most, "path")+" more")
	}
	if len(change.Git) > 0 {
		names = append(names, "in Git: "+text.Clip(strings.Join(change.Git, ", "), 400))
	}
	return strings.Join(names, ", ")
}
