package txn

import (
	"path"

	"paddock/internal/fault"
	"paddock/internal/parallel"
	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/internal/rules"
)

// MakeFolder stages a folder, with those above it. One that exists is left alone.
func (tx *Tx) MakeFolder(name string) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	r, err := tx.locate(name, true, rawfs.Folder)
	if err != nil || r.Kind == rawfs.Folder {
		return err
	}
	if r.Kind != rawfs.Absent {
		return fault.New(fault.Conflict, "%s exists and is not a folder", rawfs.Quote(r.Asked))
	}
	changes, err := tx.parents(r.Target)
	if err != nil {
		return err
	}
	return tx.stage(append(changes, rawfs.Change{Rel: r.Target, After: newFolder()})...)
}

// Delete stages the removal of a file, of a link itself, or of a folder, which must be empty unless
// recursive. expected is required for a file.
func (tx *Tx) Delete(name string, expected text.HashPrefix, recursive bool) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	removals, err := tx.take(name, expected, recursive)
	if err != nil {
		return err
	}
	return tx.stage(removals...)
}

// Move stages a rename of a file, of a link itself, or of a folder. It makes the folders above the
// new name and never overwrites. expected is required for a file.
func (tx *Tx) Move(from, to string, expected text.HashPrefix) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	removals, err := tx.take(from, expected, true)
	if err != nil {
		return err
	}
	source := removals[0]
	r, err := tx.locate(to, false, source.Before.Kind)
	if err != nil {
		return err
	}
	if r.Kind != rawfs.Absent {
		return fault.New(fault.Conflict, "%s exists already", rawfs.Quote(r.Asked)).
			WithHint("give the whole new path; to replace a file delete it first, and to change only its case move it twice")
	}
	if policy.Within(source.Rel, r.Target) {
		return fault.New(fault.InvalidArgument, "%s cannot move into itself", rawfs.Quote(source.Rel))
	}
	changes, err := tx.parents(r.Target)
	if err != nil {
		return err
	}
	for _, removal := range removals {
		rel := r.Target + removal.Rel[len(source.Rel):]
		if err := tx.guards.Permit(rel, rel, removal.Before.Kind); err != nil {
			return err
		}
		changes = append(changes, removal, rawfs.Change{Rel: rel, After: removal.Before})
	}
	if err := parallel.Each(tx.ctx, len(removals), func(i int) error {
		from := removals[i].Rel
		return tx.checkStillMasked(from, r.Target+from[len(source.Rel):], removals[i].Before)
	}); err != nil {
		return err
	}
	return tx.stage(changes...)
}

// take gives the changes that remove an entry, first, and all that it holds.
func (tx *Tx) take(name string, expected text.HashPrefix, recursive bool) ([]rawfs.Change, error) {
	r, err := tx.locate(name, false, rawfs.Regular)
	switch {
	case err != nil:
		return nil, err
	case r.Kind == rawfs.Absent:
		return nil, rules.NotFound(tx.staged.Checker(), r)
	case r.Target == ".":
		return nil, fault.New(fault.InvalidArgument, "the workspace root cannot be moved or deleted")
	}
	// Names are checked first, so that a refusal costs no reading.
	removals := []rawfs.Change{{Rel: r.Target, Before: rawfs.State{Kind: r.Kind}}}
	for i := 0; i < len(removals); i++ {
		if removals[i].Before.Kind != rawfs.Folder {
			continue
		}
		entries, err := tx.view.List(removals[i].Rel)
		switch {
		case err != nil:
			return nil, rawfs.Explain(removals[i].Rel, err)
		case len(entries) > 0 && !recursive:
			return nil, fault.New(fault.Conflict, "the folder %s is not empty", rawfs.Quote(r.Asked)).
				WithHint("pass recursive=true to delete all that it holds")
		case len(removals)+len(entries) > rawfs.MaxChangePaths:
			return nil, rawfs.ErrChangeTooLarge()
		}
		for _, entry := range entries {
			rel, kind := path.Join(removals[i].Rel, entry.Name), rawfs.KindOf(entry.Type)
			if err := tx.guards.Permit(rel, rel, kind); err != nil {
				return nil, fault.From(err).About(rawfs.Quote(r.Asked) + " holds something that must stay")
			}
			removals = append(removals, rawfs.Change{Rel: rel, Before: rawfs.State{Kind: kind}})
		}
	}
	err = parallel.Each(tx.ctx, len(removals), func(i int) (err error) {
		c := &removals[i]
		checked := c.Before.Kind
		c.Before, err = tx.view.Snapshot(tx.ctx, c.Rel, false)
		switch {
		case err != nil:
			return err
		case c.Before.Kind != checked:
			return rawfs.ChangedSince(c.Rel)
		case checked == rawfs.Special:
			return fault.New(fault.Unsupported, "%s is a pipe, socket or device", rawfs.Quote(c.Rel)).WithHint("ask the user to remove it")
		}
		return nil
	})
	if err == nil && r.Kind == rawfs.Regular {
		file := &removals[0]
		err = tx.identify(file.Rel, &file.Before)
		if err == nil {
			err = checkVersion(r.Asked, file.Before, expected)
		}
	}
	return removals, err
}
