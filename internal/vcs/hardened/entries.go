package hardened

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/journal"
	"paddock/internal/vcs/index"
	"paddock/internal/vcs/store"
)

// The journal has the entries of one path as text: a line of mode, ID, stage and flags for each. That
// leaves out stat data, which any `git status` may rewrite.
const entryFormat = "%o %s %d %s\n"

// The flags, after a "-".
const (
	assumeUnchanged = "a"
	skipWorktree    = "s"
	intentToAdd     = "i"
)

// Held gives the entries of one path as the journal has them.
func Held(entries []index.Entry) (held journal.Held) {
	for _, e := range entries {
		flags := "-"
		for i, set := range []bool{e.AssumeUnchanged, e.SkipWorktree, e.IntentToAdd} {
			if set {
				flags += []string{assumeUnchanged, skipWorktree, intentToAdd}[i]
			}
		}
		held = journal.Held{Exists: true, Text: held.Text + fmt.Sprintf(entryFormat, uint32(e.Mode), e.ID, e.Stage, flags)}
	}
	return held
}

// Entries is the reverse of Held.
func Entries(path string, held journal.Held) (entries []index.Entry) {
	for line := range strings.Lines(held.Text) {
		e := index.Entry{Path: path}
		var id, flags string
		if _, err := fmt.Sscanf(line, entryFormat, &e.Mode, &id, &e.Stage, &flags); err == nil {
			e.ID, e.AssumeUnchanged = plumbing.NewHash(id), strings.Contains(flags, assumeUnchanged)
			e.SkipWorktree, e.IntentToAdd = strings.Contains(flags, skipWorktree), strings.Contains(flags, intentToAdd)
			entries = append(entries, e)
		}
	}
	return entries
}

// leading gives the entries at the start of a list that have a path.
func leading(entries []index.Entry, path string) []index.Entry {
	count := 0
	for count < len(entries) && entries[count].Path == path {
		count++
	}
	return entries[:count]
}

// CompareIndexes gives the paths whose entries differ.
func CompareIndexes(ctx context.Context, objects *store.Store, before, after *index.Index) (values []journal.Value, err error) {
	// A sparse folder is opened unless both have it alike.
	sides := [2]*index.Index{before, after}
	for i, x := range []*index.Index{before, after} {
		sides[i], err = x.Expand(ctx, objects, func(folder string) bool {
			a, b := before.Find(folder+"/"), after.Find(folder+"/")
			return a == nil || b == nil || a.ID != b.ID
		})
		if err != nil {
			return nil, err
		}
	}
	same := func(a, b index.Entry) bool {
		return a.ID == b.ID && a.Mode == b.Mode && a.Stage == b.Stage &&
			a.AssumeUnchanged == b.AssumeUnchanged && a.SkipWorktree == b.SkipWorktree && a.IntentToAdd == b.IntentToAdd
	}
	for old, now := sides[0].Entries, sides[1].Entries; len(old)+len(now) > 0; {
		var path string
		if len(now) == 0 || len(old) > 0 && old[0].Path < now[0].Path {
			path = old[0].Path
		} else {
			path = now[0].Path
		}
		a, b := leading(old, path), leading(now, path)
		if !slices.EqualFunc(a, b, same) {
			values = append(values, journal.Value{Name: path, Before: Held(a), After: Held(b)})
		}
		old, now = old[len(a):], now[len(b):]
	}
	return values, nil
}

// Mark sets or clears a flag of update-index on some entries.
func (g *Git) Mark(flag string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := g.Sealed(strings.Join(paths, "\x00")+"\x00", "update-index", flag, "-z", "--stdin")
	return err
}

// Hide takes the stat data of the files that are there, and marks some entries skip-worktree.
func (g *Git) Hide(paths []string) error {
	var input strings.Builder
	for _, path := range paths {
		input.WriteString(path + "\x00")
	}
	_, err := g.Sealed(input.String(), "update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh", "--skip-worktree", "-z", "--stdin")
	return err
}

// SetValues makes the index hold the After of each value.
func (d *Draft) SetValues(values []journal.Value) error {
	var removals, additions strings.Builder
	var assumed, skipped []string
	var intended []index.Entry
	for _, v := range values {
		fmt.Fprintf(&removals, "0 %s\t%s\x00", plumbing.ZeroHash, v.Name)
		for _, e := range Entries(v.Name, v.After) {
			if e.IntentToAdd {
				intended = append(intended, e)
			} else {
				fmt.Fprintf(&additions, "%o %s %d\t%s\x00", uint32(e.Mode), e.ID, e.Stage, e.Path)
			}
			if e.AssumeUnchanged {
				assumed = append(assumed, e.Path)
			}
			if e.SkipWorktree {
				skipped = append(skipped, e.Path)
			}
		}
	}
	full := *d.Git
	full.settings = append(slices.Clone(d.settings), "core.sparsecheckout=false", "index.sparse=false")
	if _, err := full.Sealed(removals.String()+additions.String(), "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	if err := intend(&full, intended); err != nil {
		return err
	}
	if err := full.Mark("--assume-unchanged", assumed); err != nil {
		return err
	}
	return full.Mark("--skip-worktree", skipped)
}

// intend makes intent-to-add entries, which only `git add` can, from empty files.
func intend(g *Git, entries []index.Entry) error {
	const folder = "intended"
	if len(entries) == 0 {
		return nil
	}
	files, err := g.Folder.Tree(folder)
	if err != nil {
		return err
	}
	defer files.Close()
	args := []string{"add", "--intent-to-add", "--force", "--"}
	for _, e := range entries {
		if e.Mode == filemode.Symlink {
			err = files.Link(e.Path, "none")
		} else {
			err = files.Write(e.Path, strings.NewReader(""), e.Mode == filemode.Executable, time.Time{})
		}
		if err != nil {
			return err
		}
		args = append(args, e.Path)
	}
	_, err = g.InFolder(folder).Sealed("", args...)
	return err
}
