package undo

import (
	"iter"
	"maps"
	"slices"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/text"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/internal/rawfs"
)

// history is the journal's changes during a script: its own, and those of others.
type history struct {
	records []record // oldest first
	// contents are the bytes that any of them saved.
	contents map[text.Hash]*journal.Content
	trails   map[string]trail
	// movedTo says where the script has last put the file that was at a path.
	movedTo map[string]string
}

type record struct {
	*journal.Change
	own bool
	// early means that it is older than the checkpoint.
	early bool
	// stays has the paths for which one of the script's own must stay on record.
	stays map[string]bool
	// gaveGit means that the script's one change has taken over its update of Git.
	gaveGit bool
}

// trail is what the journal knows of one path.
type trail struct {
	// last is the last change to it that stays on record, and first the script's first after that.
	last, first *rawfs.Change
	// early means that first is older than the checkpoint.
	early bool
}

func readHistory(store *journal.Store, saved *journal.Checkpoint, own []string) (*history, error) {
	changes, err := store.Changes()
	if err != nil {
		return nil, err
	}
	h := &history{contents: map[text.Hash]*journal.Content{}}
	missing := slices.DeleteFunc(slices.Clone(own), func(id string) bool { return id == "" })
	for c := range changes {
		r := record{Change: c, own: slices.Contains(missing, c.ID), early: c.Time.Before(saved.Time)}
		if r.early && len(missing) == 0 {
			break
		}
		if r.own && c.Err != nil {
			return nil, c.Err
		}
		missing = slices.DeleteFunc(missing, func(id string) bool { return id == c.ID })
		if c.Outcome == journal.Made {
			h.records = append(h.records, r)
		}
		for _, entry := range c.Entries {
			if entry.Saved {
				h.contents[entry.Before.Hash] = entry.Content
			}
		}
	}
	if len(missing) > 0 {
		return nil, fault.New(fault.NotFound, "the journal has no change %q", missing[0]).WithHint("fs_history list shows those that it has")
	}
	slices.Reverse(h.records)
	return h, nil
}

func (h *history) size() (entries int) {
	for _, r := range h.records {
		entries += len(r.Entries)
	}
	return entries
}

func (h *history) ownPaths() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, r := range h.records {
			for i := 0; r.own && i < len(r.Entries); i++ {
				if !yield(r.Entries[i].Path) {
					return
				}
			}
		}
	}
}

// markStaying finds the script's entries that one change at the end cannot stand for: those on which
// another change has built, and those of the paths given. The two ends of a move stay together.
func (h *history) markStaying(rels []string) {
	taken := map[string]bool{}
	for _, rel := range rels {
		taken[rel] = true
	}
	for i, r := range slices.Backward(h.records) {
		for grown := r.own; grown; {
			grown = false
			for _, entry := range r.Entries {
				if entry.From != "" && taken[entry.From] != taken[entry.Path] {
					taken[entry.From], taken[entry.Path], grown = true, true, true
				}
			}
		}
		h.records[i].stays = map[string]bool{}
		for _, entry := range r.Entries {
			if !r.own || taken[entry.Path] {
				h.records[i].stays[entry.Path], taken[entry.Path] = true, true
			}
		}
	}
}

// trace fills in trails and movedTo. beyondUndo are the paths that the script's one change leaves out.
func (h *history) trace(beyondUndo []string) {
	h.markStaying(beyondUndo)
	h.trails, h.movedTo = map[string]trail{}, map[string]string{}
	origins := map[string]string{} // by where a moved file is, where it was at first
	for _, r := range h.records {
		arrived := map[string]string{}
		for _, c := range rawfs.ChangesOf(r.Change) {
			switch t, known := h.trails[c.Rel]; {
			case r.stays[c.Rel] && (known || r.own || !r.early):
				h.trails[c.Rel] = trail{last: &c}
			case !r.stays[c.Rel] && t.first == nil:
				h.trails[c.Rel] = trail{last: t.last, first: &c, early: r.early}
			}
			if c.IsMove() && !r.stays[c.Rel] {
				arrived[c.Rel] = c.After.Origin
			}
		}
		for to, from := range arrived {
			if first, moved := origins[from]; moved {
				arrived[to] = first
			}
		}
		for _, entry := range r.Entries {
			delete(origins, entry.Path)
		}
		maps.Copy(origins, arrived)
	}
	for to, from := range origins {
		// Two files can have passed through one name. The first to leave it was there at the start.
		if other, taken := h.movedTo[from]; !taken || h.arrivedAs(to, from) && !h.arrivedAs(other, from) {
			h.movedTo[from] = to
		}
	}
}

// arrivedAs reports whether the last that the journal put at a path is what another held at first.
func (h *history) arrivedAs(to, from string) bool {
	first := h.trails[from].first
	for _, r := range slices.Backward(h.records) {
		if at := slices.IndexFunc(r.Entries, func(e journal.Entry) bool { return e.Path == to }); at >= 0 {
			return first != nil && r.Entries[at].After.Hash == first.Before.Hash
		}
	}
	return false
}

// takeGit takes the script's updates of Git out of its records, and gives their net effect. If someone
// else's came between them, they stay where they are, so that no undo passes over that one.
func (h *history) takeGit() []journal.GitChange {
	var all []journal.GitChange
	for _, r := range h.records {
		if r.own {
			all = append(all, r.Git...)
		}
	}
	net, unbroken := gitstate.Join(all)
	if !unbroken {
		return nil
	}
	for i := range h.records {
		if r := &h.records[i]; r.own && len(r.Git) > 0 {
			r.Git, r.gaveGit = nil, true
		}
	}
	return net
}

// remains gives the script's own records, each with only the entries that stay.
func (h *history) remains() (remains []*journal.Change) {
	for _, r := range h.records {
		if r.own && (len(r.stays) < len(r.Entries) || r.gaveGit) {
			r.Entries = slices.DeleteFunc(r.Entries, func(entry journal.Entry) bool { return !r.stays[entry.Path] })
			remains = append(remains, r.Change)
		}
	}
	return remains
}

// start gives the state in which the script found a path, if the journal knows better than the
// checkpoint. For a path that is as another change left it, that is its state now.
func (t trail) start(now rawfs.State) (start rawfs.State, known bool) {
	if t.last == nil {
		if t.early {
			return t.first.Before, true
		}
		return start, false
	}
	switch left := t.last.After; {
	case t.first != nil && t.first.Before.SameContent(left):
		return t.first.Before, true
	case now.SameContent(left):
		if now.Kind == rawfs.Regular && !left.Fresh {
			now.Info.Mode = left.Info.Mode
		}
		return now, true
	case left.Kind == rawfs.Folder && left.Fresh:
		left.Fresh, left.Info.Mode = false, left.Info.Mode|0o755
		return left, true
	default:
		return left, left.Kind != rawfs.Regular // the journal keeps no file as a change left it
	}
}
