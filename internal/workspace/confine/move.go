package confine

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/policy"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/txn"
)

// moveToJournal moves files, links or whole folders out of the tree and into the journal, whatever
// policy says of them. It is for what a program made where no tool may write. It gives the folder
// from which a person can copy them back, and what it moved. Whoever has a file open gets the time
// of grace to finish writing it.
func moveToJournal(ctx context.Context, ws *workspace.Workspace, rels []string, grace time.Duration) (where string, taken []string, err error) {
	if !ws.Writable() {
		return "", nil, fault.New(fault.Denied, "the read-only profile allows no change")
	}
	// The names go first, with no wait for the lock and whatever state the journal is in: under a
	// temporary one an entry is denied to tools, and means nothing to a host or to git.
	view, id := rawfs.Of(ws).OnDisk(), journal.NewID()
	var waiting []string
	for i, rel := range slices.Sorted(slices.Values(rels)) { // a folder takes with it what it holds
		if !fs.ValidPath(strings.ToValidUTF8(rel, "?")) || rel == "." {
			return "", nil, fault.New(fault.InvalidArgument, "%s is not a path in the workspace", rawfs.Quote(rel))
		}
		name := path.Join(path.Dir(rel), policy.TemporaryPrefix+id+"-"+strconv.Itoa(i))
		if failure := view.Writer.Rename(rel, name); failure == nil {
			taken, waiting = append(taken, rel), append(waiting, name)
		} else if !rawfs.IsGone(failure) && err == nil {
			err = rawfs.Explain(rel, failure)
		}
	}
	if len(taken) == 0 {
		return "", nil, err
	}
	time.Sleep(grace)
	if failure := txn.WriteJournal(ctx, ws, func(store *journal.Store) error {
		quarantine, err := store.Quarantine(id, txn.AuthorOf(ctx).Tool, taken)
		for i := 0; i < len(taken) && err == nil; i++ {
			err = copyOut(ctx, view, quarantine, waiting[i], taken[i])
			if err == nil {
				err = view.Writer.InFolder("remove", waiting[i], (*os.Root).RemoveAll)
			}
		}
		where = quarantine.Dir
		return err
	}); failure != nil {
		return "", nil, fault.From(rawfs.Explain(taken[0], failure)).About("the files stay in their folders, renamed to " + policy.TemporaryPrefix + id + "-*")
	}
	return where, taken, err
}

// copyOut copies an entry and all that it holds. A link is kept as a file with its text.
func copyOut(ctx context.Context, view rawfs.View, quarantine *journal.Quarantine, from, as string) error {
	info, err := view.Disk().Lstat(from)
	if err != nil || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	switch rawfs.KindOf(info.Mode) {
	case rawfs.Regular:
		file, err := view.Open(from)
		if err != nil {
			return err
		}
		defer file.Close()
		return quarantine.Put(as, file)
	case rawfs.Link:
		target, err := view.Readlink(from)
		if err != nil {
			return err
		}
		return quarantine.Put(as+".link", strings.NewReader(target+"\n"))
	case rawfs.Folder:
		entries, err := view.List(from)
		for i := 0; i < len(entries) && err == nil; i++ {
			err = copyOut(ctx, view, quarantine, path.Join(from, entries[i].Name), path.Join(as, entries[i].Name))
		}
		return err
	default:
		return nil // a pipe or socket holds nothing
	}
}
