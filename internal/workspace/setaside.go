package workspace

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/policy"
)

// SetAside moves files, links or whole folders out of the tree and into the journal, whatever
// policy says of them. It is for what a program made where no tool may write. It gives the folder
// from which a person can copy them back.
func (w *Workspace) SetAside(ctx context.Context, rels []string) (where string, err error) {
	if !w.Writable() {
		return "", fault.New(fault.Denied, "the read-only profile allows no change")
	}
	// The names go first, with no wait for the lock and whatever state the journal is in: under a
	// temporary one an entry is closed to tools, and means nothing to a host or to git.
	a := (&Workspace{shared: w.shared}).newApplication(journal.NewID(), nil)
	var taken, waiting []string
	for i, rel := range slices.Sorted(slices.Values(rels)) { // a folder takes with it what it holds
		if !fs.ValidPath(strings.ToValidUTF8(rel, "?")) || rel == "." {
			return "", fault.New(fault.InvalidArgument, "%s is not a path in the workspace", quote(rel))
		}
		name := path.Join(path.Dir(rel), policy.TemporaryPrefix+a.id+"-"+strconv.Itoa(i))
		if failure := a.rename(rel, name); failure == nil {
			taken, waiting = append(taken, rel), append(waiting, name)
		} else if !isGone(failure) && err == nil {
			err = explain(rel, failure)
		}
	}
	if len(taken) == 0 {
		return "", err
	}
	if failure := a.ws.writeJournal(ctx, func(store *journal.Store) error {
		shelf, err := store.Shelve(a.id, authorOf(ctx).Tool, taken)
		for i := 0; i < len(taken) && err == nil; i++ {
			err = a.shelve(ctx, shelf, waiting[i], taken[i])
			if err == nil {
				err = a.inFolder("remove", waiting[i], (*os.Root).RemoveAll)
			}
		}
		where = shelf.Dir
		return err
	}); failure != nil {
		return "", fault.From(explain(taken[0], failure)).About("the files stay in their folders, renamed to " + policy.TemporaryPrefix + a.id + "-*")
	}
	return where, err
}

// shelve copies an entry and all that it holds. A link is kept as a file with its text.
func (a *application) shelve(ctx context.Context, shelf *journal.Shelf, from, as string) error {
	info, err := a.ws.disk.Lstat(from)
	if err != nil || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	switch kindOf(info.Mode) {
	case Regular:
		file, err := a.ws.open(from)
		if err != nil {
			return err
		}
		defer file.Close()
		return shelf.Put(as, file)
	case Link:
		target, err := a.ws.readlink(from)
		if err != nil {
			return err
		}
		return shelf.Put(as+".link", strings.NewReader(target+"\n"))
	case Folder:
		entries, err := a.ws.list(from)
		for i := 0; i < len(entries) && err == nil; i++ {
			err = a.shelve(ctx, shelf, path.Join(from, entries[i].Name), path.Join(as, entries[i].Name))
		}
		return err
	default:
		return nil // a pipe or socket holds nothing
	}
}
