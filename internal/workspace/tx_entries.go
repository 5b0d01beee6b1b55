package workspace

import (
	"path"

	"paddock/internal/fault"
	"paddock/internal/parallel"
	"paddock/internal/policy"
	"paddock/internal/text"
)

// MakeFolder stages a folder, with those above it. One that exists is left alone.
func (tx *Tx) MakeFolder(name string) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	r, err := tx.locate(name, true, Folder)
	if err != nil || r.kind == Folder {
		return err
	}
	if r.kind != Absent {
		return fault.New(fault.Conflict, "%s exists and is not a folder", quote(r.asked))
	}
	changes, err := tx.parents(r.target)
	if err != nil {
		return err
	}
	return tx.view.staged.stage(append(changes, change{rel: r.target, after: newFolder()}))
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
	return tx.view.staged.stage(removals)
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
	r, err := tx.locate(to, false, source.before.kind)
	if err != nil {
		return err
	}
	if r.kind != Absent {
		return fault.New(fault.Conflict, "%s exists already", quote(r.asked)).
			WithHint("give the whole new path; to replace a file delete it first, and to change only its case move it twice")
	}
	if policy.Within(source.rel, r.target) {
		return fault.New(fault.InvalidArgument, "%s cannot move into itself", quote(source.rel))
	}
	changes, err := tx.parents(r.target)
	if err != nil {
		return err
	}
	for _, removal := range removals {
		rel := r.target + removal.rel[len(source.rel):]
		if err := tx.writable(rel, rel, removal.before.kind); err != nil {
			return err
		}
		changes = append(changes, removal, change{rel: rel, after: removal.before})
	}
	return tx.view.staged.stage(changes)
}

// take gives the changes that remove an entry, first, and all that it holds.
func (tx *Tx) take(name string, expected text.HashPrefix, recursive bool) ([]change, error) {
	r, err := tx.locate(name, false, Regular)
	switch {
	case err != nil:
		return nil, err
	case r.kind == Absent:
		return nil, tx.view.notFound(r)
	case r.target == ".":
		return nil, fault.New(fault.InvalidArgument, "the workspace root cannot be moved or deleted")
	}
	// Names are judged first, so that a refusal costs no reading.
	removals := []change{{rel: r.target, before: state{kind: r.kind}}}
	for i := 0; i < len(removals); i++ {
		if removals[i].before.kind != Folder {
			continue
		}
		entries, err := tx.view.list(removals[i].rel)
		switch {
		case err != nil:
			return nil, explain(removals[i].rel, err)
		case len(entries) > 0 && !recursive:
			return nil, fault.New(fault.Conflict, "the folder %s is not empty", quote(r.asked)).
				WithHint("pass recursive=true to delete all that it holds")
		case len(removals)+len(entries) > maxChangePaths:
			return nil, errChangeTooLarge()
		}
		for _, entry := range entries {
			rel, kind := path.Join(removals[i].rel, entry.Name), kindOf(entry.Type)
			if err := tx.writable(rel, rel, kind); err != nil {
				return nil, fault.From(err).About(quote(r.asked) + " holds something that must stay")
			}
			removals = append(removals, change{rel: rel, before: state{kind: kind}})
		}
	}
	err = parallel.Each(tx.ctx, len(removals), func(i int) (err error) {
		c := &removals[i]
		judged := c.before.kind
		c.before, err = tx.view.snapshot(tx.ctx, c.rel, false)
		switch {
		case err != nil:
			return err
		case c.before.kind != judged:
			return changedSince(c.rel)
		case judged == Special:
			return fault.New(fault.Unsupported, "%s is a pipe, socket or device", quote(c.rel)).WithHint("ask the user to remove it")
		}
		return nil
	})
	if err == nil && r.kind == Regular {
		err = checkVersion(r.asked, removals[0].before, expected)
	}
	return removals, err
}
