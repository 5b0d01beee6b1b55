package fstools

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/tools/receipt"
	"paddock/internal/workspace/gitstate"
	"paddock/internal/workspace/txn"
)

const (
	defaultHistoryLimit = 20
	// A list names a few paths of each change. With change it names them all.
	historyPaths = 3
	// shownAutomatic keeps one checkpoint a run from crowding out the rest.
	shownAutomatic = 5
)

type checkpointLine struct {
	Name  string `json:"name"`
	Time  string `json:"time"`
	Files int    `json:"files"`
	// Problem says why it cannot be read.
	Problem string `json:"problem,omitempty"`
}

type historicalChange struct {
	ID       string `json:"id"`
	Time     string `json:"time"`
	Tool     string `json:"tool,omitempty"`
	Undoes   string `json:"undoes,omitempty"`
	UndoneBy string `json:"undone_by,omitempty"`
	Restores string `json:"restores,omitempty"`
	// Problem says why it cannot be read, or why it is no ordinary change.
	Problem   string           `json:"problem,omitempty"`
	Paths     []historicalPath `json:"paths,omitempty"`
	MorePaths int              `json:"more_paths,omitempty"`

	// inGit names the refs and the like that it moved.
	inGit string
}

type historicalPath struct {
	Path   string `json:"path"`
	Action string `json:"action" enum:"created,modified,deleted,moved"`
	From   string `json:"from,omitempty"`
}

func listHistory(ctx context.Context, call *registry.Call, args fsHistoryArgs) (result fsHistory, err error) {
	store, err := txn.Journal(ctx, call.Workspace)
	if err != nil {
		return result, err
	}
	if args.Change != "" {
		return showChange(store, args, call.Budget)
	}
	if args.Skip == 0 {
		if err := result.addCheckpoints(store, call.Budget/2); err != nil {
			return result, err
		}
	}
	changes, err := store.Changes()
	if err != nil {
		return result, err
	}
	room, passed := call.Budget-len(result.Text()), 0
	undoneBy := map[string]string{}
	for change := range changes {
		if change.Undoes != "" && undoneBy[change.ID] == "" {
			undoneBy[change.Undoes] = change.ID
		}
		passed++
		if passed <= args.Skip {
			continue
		}
		line := lineOfChange(store, change)
		line.UndoneBy, line.MorePaths = undoneBy[change.ID], max(len(line.Paths)-historyPaths, 0)
		line.Paths = line.Paths[:len(line.Paths)-line.MorePaths]
		shown := len(result.Changes)
		room -= len(line.String())
		if shown > 0 && (room < 0 || shown == cmp.Or(args.Limit, defaultHistoryLimit)) {
			result.CutList(shown, args.Skip)
			break
		}
		result.Changes = append(result.Changes, line)
	}
	if passed == 0 {
		result.Note("no changes yet")
	} else if len(result.Changes) == 0 {
		result.Note("skip=%d is past the end of %s", args.Skip, text.Count(passed, "change"))
	}
	return result, nil
}

func (h *fsHistory) addCheckpoints(store *journal.Store, room int) error {
	all, err := store.Checkpoints()
	automatic := 0
	for _, checkpoint := range all {
		line := lineOfCheckpoint(checkpoint)
		if checkpoint.Automatic() {
			automatic++
		}
		if checkpoint.Automatic() && automatic > shownAutomatic {
			h.Skip("older automatic checkpoints", 1)
			continue
		}
		room -= len(line.String())
		if room < 0 {
			h.Skip("checkpoints over the budget", 1)
		} else {
			h.Checkpoints = append(h.Checkpoints, line)
		}
	}
	return err
}

// showChange pages through the paths of one change.
func showChange(store *journal.Store, args fsHistoryArgs, room int) (result fsHistory, err error) {
	change, err := store.Change(args.Change)
	if err != nil {
		return result, err
	}
	line := lineOfChange(store, change)
	paths := line.Paths[min(args.Skip, len(line.Paths)):]
	line.Paths = nil
	room -= len(line.String())
	for shown, path := range paths {
		room -= len(path.String()) + len(", ")
		if shown > 0 && (room < 0 || shown == args.Limit) {
			result.CutList(shown, args.Skip)
			break
		}
		line.Paths = append(line.Paths, path)
	}
	result.Changes = []historicalChange{line}
	return result, nil
}

func timeOf(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func lineOfCheckpoint(c *journal.Checkpoint) checkpointLine {
	line := checkpointLine{Name: c.Name, Time: timeOf(c.Time), Files: c.Files}
	if c.Err != nil {
		line.Problem = fault.From(c.Err).Message
	}
	return line
}

func lineOfChange(store *journal.Store, c *journal.Change) historicalChange {
	line := historicalChange{ID: c.ID, Time: timeOf(c.Time), Tool: c.Tool, Undoes: c.Undoes, Restores: c.Restores, inGit: receipt.InGit(gitstate.Describe(c.Git))}
	switch {
	case c.Err != nil:
		line.Problem = fault.From(c.Err).Message
	case c.Outcome == journal.Interrupted:
		line.Problem = "interrupted and taken back, but for these, which someone had changed since"
	case c.Outcome == journal.Quarantined:
		line.Problem = "quarantined in " + store.QuarantineOf(c.ID)
	}
	told := map[string]bool{} // by the line of another path
	for _, entry := range c.Entries {
		told[path.Dir(entry.Path)], told[entry.From] = true, true
	}
	for _, entry := range c.Entries {
		item, kind := historicalPath{Path: entry.Path, Action: "modified", From: entry.From}, entry.After.Kind
		switch {
		case entry.From != "":
			item.Action = "moved"
		case entry.After.Kind == journal.Absent:
			item.Action, kind = "deleted", entry.Before.Kind
		case entry.Before.Kind == journal.Absent:
			item.Action = "created"
		}
		if told[entry.Path] && (kind == journal.Folder || item.Action == "deleted") {
			continue
		}
		if kind == journal.Folder {
			item.Path += "/"
		}
		line.Paths = append(line.Paths, item)
	}
	return line
}

func (c checkpointLine) String() string {
	return fmt.Sprintf("checkpoint %s %s %s\n", cmp.Or(c.Name, "?"), c.Time, cmp.Or(c.Problem, text.Count(c.Files, "file")))
}

func (p historicalPath) String() string {
	if p.From != "" {
		return "moved " + text.QuotePath(p.From) + " to " + text.QuotePath(p.Path)
	}
	return p.Action + " " + text.QuotePath(p.Path)
}

func (c historicalChange) String() string {
	var notes, paths []string
	for _, note := range [][2]string{{"undoes ", c.Undoes}, {"restores ", c.Restores}, {"undone by ", c.UndoneBy}, {"", c.inGit}, {"", c.Problem}} {
		if note[1] != "" {
			notes = append(notes, note[0]+note[1])
		}
	}
	words := slices.DeleteFunc([]string{c.ID, c.Time, c.Tool}, func(word string) bool { return word == "" })
	if len(notes) > 0 {
		words = append(words, "("+strings.Join(notes, "; ")+")")
	}
	for _, path := range c.Paths {
		paths = append(paths, path.String())
	}
	if c.MorePaths > 0 {
		paths = append(paths, fmt.Sprintf("and %d more", c.MorePaths))
	}
	if len(paths) > 0 {
		words = append(words, strings.Join(paths, ", "))
	}
	return strings.Join(words, " ") + "\n"
}
