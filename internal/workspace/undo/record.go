package undo

import (
	"context"
	"io"
	"maps"
	"path"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/parallel"
	"paddock/internal/policy"
	"paddock/internal/workspace"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/tree"
	"paddock/internal/workspace/txn"
)

// Record puts one change in the journal for the net effect of a script, in the place of own, the
// changes that the script committed itself. The effect is the paths of own and, if it ran programs,
// whatever else differs from the checkpoint. What other changes did meanwhile is left to them.
// Record writes nothing in the workspace, and after an error own can still be undone.
func Record(ctx context.Context, ws *workspace.Workspace, checkpoint string, own []string, ranPrograms bool) (*txn.Receipt, error) {
	ws = ws.OnDisk()
	receipt := &txn.Receipt{}
	err := txn.WriteJournal(ctx, ws, func(store *journal.Store) error {
		saved, err := store.Checkpoint(checkpoint)
		if err != nil {
			return err
		}
		differences, err := scanner{ws}.changesSince(ctx, saved)
		if err != nil || len(differences)+len(own) == 0 {
			return err
		}
		history, err := readHistory(store, saved, own)
		if err != nil {
			return err
		}
		e := &effect{restoration: newRestoration(ctx, txn.Begin(ctx, ws), store, saved), history: history}
		changes, err := e.find(differences, ranPrograms)
		if err == nil {
			receipt, err = txn.Describe(ctx, ws, changes)
		}
		if err != nil {
			return err
		}
		git := history.takeGit()
		receipt.Git = gitstate.Describe(git)
		if len(changes)+len(git) > 0 {
			receipt.ID = journal.NewID()
		}
		record := &journal.Change{ID: receipt.ID, Tool: txn.AuthorOf(ctx).Tool, Entries: rawfs.EntriesOf(changes), Git: git}
		return store.Squash(record, func(i int, out io.Writer) error { return e.view.CopyContent(out, changes[i].Before) }, saved, history.remains())
	})
	if err != nil {
		return nil, err
	}
	return receipt, nil
}

// effect works out what a script did.
type effect struct {
	*restoration
	history *history
	// differing are the paths that a restore would change.
	differing map[string]bool
	// changes has one for each path that may be the script's.
	changes map[string]*rawfs.Change
}

func (e *effect) find(differences []difference, ranPrograms bool) ([]rawfs.Change, error) {
	back, err := e.reachable(differences)
	if err != nil {
		return nil, err
	}
	e.differing, e.changes = map[string]bool{}, map[string]*rawfs.Change{}
	for _, c := range back {
		e.differing[c.Rel] = true
		if ranPrograms {
			e.changes[c.Rel] = &rawfs.Change{Rel: c.Rel}
		}
	}
	if len(e.changes) > rawfs.MaxChangePaths+e.history.size() {
		return nil, errEffectTooLarge(len(e.changes))
	}
	for rel := range e.history.ownPaths() {
		e.changes[rel] = &rawfs.Change{Rel: rel}
	}
	beyondUndo, err := e.readNow()
	if err != nil {
		return nil, err
	}
	e.history.trace(beyondUndo)
	rels := slices.Sorted(maps.Keys(e.changes))
	if err := e.findStarts(rels, differences); err != nil {
		return nil, err
	}
	e.pairMoves(rels)
	changes := e.withoutLastingFolders(rels)
	if len(changes) > rawfs.MaxChangePaths {
		return nil, errEffectTooLarge(len(changes))
	}
	return changes, nil
}

func errEffectTooLarge(paths int) error {
	return fault.New(fault.TooLarge, "%d paths have changed, and one change is at most %d", paths, rawfs.MaxChangePaths).
		WithHint("to go back, delete or ignore the largest new folders, and restore the checkpoint")
}

// readNow fills in each After. It takes out, and gives, the paths that an undo could not act on.
func (e *effect) readNow() (beyondUndo []string, err error) {
	changes := slices.Collect(maps.Values(e.changes))
	err = parallel.Each(e.ctx, len(changes), func(i int) (err error) {
		c := changes[i]
		c.After, err = e.view.Look(e.ctx, c.Rel)
		if fault.Is(err, fault.Denied) || fault.Is(err, fault.NotFound) || fault.Is(err, fault.Conflict) {
			c.After, err = rawfs.State{Kind: rawfs.Special}, nil // it is unreadable, or is being replaced right now
		}
		return err
	})
	for _, c := range changes {
		if c.After.Kind == rawfs.Special || !e.differing[c.Rel] && e.tx.Permit(c.Rel, c.After.Kind, rawfs.Regular) != nil {
			beyondUndo = append(beyondUndo, c.Rel)
			delete(e.changes, c.Rel)
		}
	}
	return beyondUndo, err
}

// findStarts fills in each Before: what the path held when the script first came to it.
func (e *effect) findStarts(rels []string, differences []difference) error {
	var doubtful []string
	for _, rel := range rels {
		c, t, item := e.changes[rel], e.history.trails[rel], e.saved.Find(rel)
		start, known := t.start(c.After)
		switch {
		case known:
			c.Before = start
		case item != nil && item.Kind != journal.Unsaved:
			c.Before = difference{saved: item}.then(e.store)
		case t.first != nil && !e.differing[rel]:
			c.Before = t.first.Before
			if item == nil && c.Before.Kind != rawfs.Absent {
				doubtful = append(doubtful, rel)
			}
		}
		if c.Before.Kind == rawfs.Regular && !c.Before.InHand() && c.Before.Origin == "" {
			c.Before.Saved = e.history.contents[c.Before.Hash]
		}
	}
	if err := e.settleDoubts(doubtful, differences); err != nil {
		return err
	}
	for _, rel := range rels {
		if folder := e.changes[path.Dir(rel)]; folder != nil && folder.Before.Kind != rawfs.Folder {
			e.changes[rel].Before = rawfs.State{}
		}
	}
	return nil
}

// settleDoubts decides on paths that the script found in use and the checkpoint lacks. Either they
// were ignored, by the rules as they stood then, or one of the script's programs made them.
func (e *effect) settleDoubts(doubtful []string, differences []difference) error {
	if len(doubtful) == 0 {
		return nil
	}
	then, respelt := map[string]rawfs.Change{}, map[string]bool{}
	stage := func(rel string, now rawfs.Kind, was rawfs.State) {
		if was.Kind != now || path.Base(rel) == ".gitignore" && was.Kind == rawfs.Regular {
			then[rel] = rawfs.Change{Rel: rel, After: was}
		}
	}
	for _, d := range differences {
		if !d.hidden && (d.saved != nil || path.Base(d.rel) == ".gitignore") {
			stage(d.rel, rawfs.StateOf(d.now, nil).Kind, d.then(e.store))
		}
		respelt[policy.Fold(d.rel)] = e.differing[d.rel]
	}
	for _, rel := range doubtful {
		was := e.changes[rel].Before
		if !was.InHand() {
			was.Origin = e.history.movedTo[rel]
		}
		stage(rel, e.changes[rel].After.Kind, was)
	}
	trial := rawfs.View{Root: e.view.Root, Staged: rawfs.Over(nil)}
	if err := trial.Staged.Stage(slices.Collect(maps.Values(then))); err != nil {
		return err
	}
	ignored, err := tree.FindIgnored(e.ctx, trial, doubtful)
	for _, rel := range doubtful {
		top, listed := ignored[rel]
		switch c, folder := e.changes[rel], path.Dir(top); {
		case !listed && respelt[policy.Fold(rel)]:
			c.Before = c.After // the change has it as the checkpoint spells it
		case listed && (top == "" || folder != "." && e.saved.Find(folder) == nil):
			c.Before = rawfs.State{}
		}
	}
	return err
}

// pairMoves keeps as moves those of the script's that still stand. The journal has no copy of an
// ignored file that was moved, so that one goes back even if a program has changed it since.
func (e *effect) pairMoves(rels []string) {
	for _, rel := range rels {
		from, to := e.changes[rel], e.changes[e.history.movedTo[rel]]
		if from.Before.Kind != rawfs.Regular || from.Before.Origin != "" {
			continue
		}
		arrived := to != nil && to != from && to.After.Kind == rawfs.Regular && !to.IsEmpty() && !from.IsEmpty()
		switch {
		case arrived && (to.After.SameContent(from.Before) || !from.Before.InHand()):
			from.Before.Hash, from.Before.Info.Size, to.After.Origin = to.After.Hash, to.After.Info.Size, rel
		case from.Before.InHand():
		case from.After.Kind == rawfs.Regular && !from.IsMove():
			from.Before = from.After
		default:
			from.Before = rawfs.State{}
		}
	}
}

// withoutLastingFolders gives the changes that have an effect. A new folder that an undo would leave
// in place, as it holds a tool's cache or someone else's file, is no part of that.
func (e *effect) withoutLastingFolders(rels []string) (changes []rawfs.Change) {
	var back []rawfs.Change
	for _, rel := range rels {
		c := e.changes[rel]
		changes, back = append(changes, *c), append(back, rawfs.Change{Rel: rel, Before: c.After, After: c.Before})
	}
	kept, _ := keepOccupiedFolders(e.view, back)
	going := make(map[string]bool, len(kept))
	for _, c := range kept {
		going[c.Rel] = true
	}
	return rawfs.Effective(slices.DeleteFunc(changes, func(c rawfs.Change) bool { return c.Before.Kind == rawfs.Absent && !going[c.Rel] }))
}
