package gitstate

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/retry"
	"paddock/internal/text"
)

// Update is a change to one checkout's metadata, with what the journal does not keep of it.
type Update struct {
	journal.GitChange
	// NewIndex replaces the index if IndexWas is set. IndexTime is its file's time, by which git tells
	// whose stat data cannot be trusted (Documentation/technical/racy-git).
	NewIndex  []byte
	IndexTime time.Time
	// Logs has the lines to add to each ref's log.
	Logs map[string]string
}

// Installation carries updates out. Prepare takes the locks, checks every value, and writes all new
// content under temporary names. Finish is then only renames, and Cancel only removals. Both go by
// what is on disk, so another process can run them with no more than the journal's record.
type Installation struct {
	// ID is the change's. It marks the locks and names the temporary files.
	ID      string
	Updates []Update
	// Step is asked before each step that writes.
	Step func(name string) error
}

// target is one file that an update locks, replaces or removes.
type target struct {
	journal.Value
	// staged is the temporary name of its new content, which is there until the target is done.
	staged string
}

const (
	indexFile  = "index"
	configFile = "config"
)

func (t target) isWhole() bool {
	return t.Name == indexFile || t.Name == configFile || t.Name == packedRefs
}
func (t target) isLocked() bool { return t.isWhole() || IsRef(t.Name) }

// installer is an Installation at work on one update.
type installer struct {
	*Installation
	*Folders
	update  *Update
	targets []target
}

// each calls use for each update. The order of the targets names their temporary files, so it is part
// of the journal's format.
func (in *Installation) each(use func(installer) error) error {
	count := 0
	for i := range in.Updates {
		w := installer{Installation: in, update: &in.Updates[i]}
		for _, v := range targetsOf(w.update.GitChange) {
			w.targets = append(w.targets, target{v, "paddock-" + in.ID + "-" + strconv.Itoa(count)})
			count++
		}
		var err error
		w.Folders, err = Open(w.update.GitDir, w.update.CommonDir)
		if err != nil {
			return err
		}
		err = use(w)
		w.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// targetsOf orders the steps so that HEAD never names a branch that is missing. A ref goes first only if
// it frees a name for another.
func targetsOf(c journal.GitChange) []journal.Value {
	var packed, cleared, written, head, removed, config, index []journal.Value
	whole := func(name string) []journal.Value {
		return []journal.Value{{Name: name, After: journal.Held{Exists: true}}}
	}
	for _, v := range c.Files {
		collides := func(other journal.Value) bool { return other.After.Exists && nested(v.Name, other.Name) }
		switch goes := v.Changes() && !v.After.Exists; {
		case strings.HasPrefix(v.Name, BranchConfig):
			config = whole(configFile)
		case v.Name == "HEAD":
			head = append(head, v)
		case goes && slices.ContainsFunc(c.Files, collides):
			cleared, packed = append(cleared, v), whole(packedRefs)
		case goes && IsRef(v.Name):
			removed, packed = append(removed, v), whole(packedRefs)
		case goes:
			removed = append(removed, v)
		case v.After.Exists:
			written = append(written, v)
		}
	}
	if c.IndexWas != (text.Hash{}) {
		index = whole(indexFile)
	}
	return slices.Concat(cleared, written, head, packed, removed, config, index)
}

// nested reports whether one name is a folder of the other.
func nested(a, b string) bool { return strings.HasPrefix(a, b+"/") || strings.HasPrefix(b, a+"/") }

// Prepare fails with stale if a value is no longer as the update found it. Call Cancel after a failure.
func (in *Installation) Prepare() error {
	return in.each(func(w installer) error {
		for _, t := range w.targets {
			if err := cmp.Or(w.checkWay(t.Name), w.checkWay("logs/"+t.Name)); err != nil {
				return err
			}
			if err := w.lock(t); err != nil {
				return failure(t.Name, err)
			}
		}
		if err := w.verify(); err != nil {
			return err
		}
		for _, t := range w.targets {
			if err := w.stage(t); err != nil {
				return failure(t.Name, err)
			}
		}
		return nil
	})
}

// checkWay refuses a link anywhere on a name, which could lead a write to a hook.
func (w installer) checkWay(name string) error {
	for part := name; part != "."; part = path.Dir(part) {
		if info, err := w.home(name).Lstat(part); err == nil && info.Mode().Type()&^fs.ModeDir != 0 {
			return fault.New(fault.Unsupported, "Git's own %q is a link or a special file, through which git would write", part).
				WithHint("ask the user to make this change")
		}
	}
	return nil
}

func (w installer) marker() string { return "paddock " + w.ID + "\n" }

func (w installer) lock(t target) error {
	// No lock can stand below a ref that is still there, and that one's lock guards the name.
	below := func(other target) bool { return other.Before.Exists && strings.HasPrefix(t.Name, other.Name+"/") }
	if !t.isLocked() || slices.ContainsFunc(w.targets, below) {
		return nil
	}
	if err := cmp.Or(w.Step("git: lock"), w.makeFolder(t.Name)); err != nil {
		return err
	}
	home, name := w.home(t.Name), t.Name+".lock"
	file, err := home.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return ErrLocked(path.Base(name))
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(w.marker())
	err = cmp.Or(err, file.Close())
	if err != nil {
		_ = home.Remove(name) // without the marker nobody would know whose it is
	}
	return err
}

// ErrLocked is the error for a lock file of git's.
func ErrLocked(name string) error {
	return fault.New(fault.Conflict, "another git process holds %s", text.QuotePath(name)).
		WithHint("call again; if no git is running, the user must delete that file from Git's folder")
}

func (w installer) holdsLock(t target) bool {
	held, _ := w.File(t.Name + ".lock")
	return held.Text == w.marker()
}

func (w installer) unlock(t target) error {
	if !t.isLocked() || !w.holdsLock(t) {
		return nil
	}
	if err := w.Step("git: unlock"); err != nil {
		return err
	}
	return retry.WhileHeld(func() error { return w.home(t.Name).Remove(t.Name + ".lock") })
}

func (w installer) verify() error {
	now, err := w.State()
	if err != nil {
		return err
	}
	for _, v := range w.update.Files {
		if !isState(v.Name) {
			return fault.New(fault.Denied, "Git's %s is never written", text.QuotePath(v.Name))
		} else if now.Held(v.Name) != v.Before {
			return fault.New(fault.Stale, "another git process changed %s meanwhile", text.QuotePath(v.Name)).WithHint("call again")
		} else if !v.After.Exists {
			delete(now, v.Name)
		}
	}
	for _, v := range w.update.Files {
		if !IsRef(v.Name) || v.Before.Exists || !v.After.Exists {
			continue
		}
		for other := range now {
			if nested(other, v.Name) {
				return fault.New(fault.Conflict, "%s cannot be made beside %s", text.QuotePath(v.Name), text.QuotePath(other)).WithHint("rename that one first")
			}
		}
	}
	if w.update.IndexWas != (text.Hash{}) && !w.indexIsAsFound() {
		return fault.New(fault.Stale, "another git process changed the index meanwhile").WithHint("call again")
	}
	return nil
}

func (w installer) indexIsAsFound() bool {
	index, err := w.File(indexFile)
	return err == nil && text.Sum([]byte(index.Text)) == w.update.IndexWas
}

// stage leaves an empty file for a removal.
func (w installer) stage(t target) error {
	if !t.Changes() {
		return nil
	}
	content := []byte(t.After.Text)
	switch t.Name {
	case indexFile:
		content = w.update.NewIndex
	case configFile, packedRefs:
		old, err := w.File(t.Name)
		if err != nil {
			return err
		}
		content = []byte(withoutRefs(old.Text, w.update.Files))
		if t.Name == configFile {
			content = []byte(withSections(old.Text, w.update.Files))
		}
		if string(content) == old.Text {
			return nil
		}
	}
	if err := w.Step("git: write"); err != nil {
		return err
	}
	home := w.home(t.Name)
	file, err := home.OpenFile(t.staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old, err := home.Lstat(t.Name); err == nil && old.Mode().IsRegular() {
		_ = file.Chmod(old.Mode().Perm()) // for core.sharedRepository and a private config; not every file system has modes
	}
	_, err = file.Write(content)
	if t.isLocked() {
		err = cmp.Or(err, file.Sync())
	}
	err = cmp.Or(err, file.Close())
	if err == nil && t.Name == indexFile {
		err = home.Chtimes(t.staged, time.Time{}, w.update.IndexTime)
	}
	return err
}

// Finish puts what is staged in place. It can be cut short and run again.
func (in *Installation) Finish() error {
	return in.eachThatIsLeft(func(w installer, t target) error {
		if !w.stillApplies(t) {
			return w.discard(t)
		}
		if err := w.Step("git: rename"); err != nil {
			return err
		}
		home := w.home(t.Name)
		if t.After.Exists {
			w.removeEmptyFolders(t.Name, t.Name)
			if err := w.makeFolder(t.Name); err != nil {
				return err
			}
			return retry.WhileHeld(func() error { return home.Rename(t.staged, t.Name) })
		}
		// The ref may have been only packed, and its name be a folder's by now.
		if info, err := home.Lstat(t.Name); err == nil && !info.IsDir() {
			if err := home.Remove(t.Name); err != nil {
				return err
			}
		}
		if IsRef(t.Name) {
			_ = home.Remove("logs/" + t.Name) // it may have none
			w.removeEmptyFolders("logs/"+t.Name, path.Dir("logs/"+t.Name))
		}
		return w.discard(t)
	}, installer.appendLogs)
}

// Cancel removes the temporary files and the locks.
func (in *Installation) Cancel() error {
	return in.eachThatIsLeft(installer.discard, func(installer) {})
}

// eachThatIsLeft settles each target that is staged, and unlocks all.
func (in *Installation) eachThatIsLeft(settle func(installer, target) error, after func(installer)) error {
	for _, u := range in.Updates {
		if _, err := os.Stat(u.GitDir); errors.Is(err, fs.ErrNotExist) {
			return nil // the repository has gone, and with it all that was prepared
		}
	}
	return in.each(func(w installer) error {
		for _, t := range w.targets {
			var err error
			if _, missing := w.home(t.Name).Lstat(t.staged); missing == nil {
				err = settle(w, t)
			}
			if err == nil {
				err = w.unlock(t)
			}
			if err != nil {
				return failure(t.Name, err)
			}
			w.removeEmptyFolders(t.Name, path.Dir(t.Name))
		}
		after(w)
		return nil
	})
}

// stillApplies is false if, after a crash, someone has deleted the lock and changed the target.
func (w installer) stillApplies(t target) bool {
	if t.isLocked() && w.holdsLock(t) {
		return true
	} else if t.isWhole() {
		return t.Name == indexFile && w.indexIsAsFound()
	}
	now, err := w.read([]string{t.Name}, false)
	return err == nil && now.Held(t.Name) == t.Before
}

func (w installer) discard(t target) error {
	if err := w.Step("git: remove"); err != nil {
		return err
	}
	return w.home(t.Name).Remove(t.staged)
}

// makeFolder makes those above a name, each with the mode of the one above it, as a shared repository needs.
func (w installer) makeFolder(name string) error {
	home, made := w.home(name), "."
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		above, err := home.Stat(made)
		if err != nil {
			return err
		}
		made = path.Join(made, part)
		if err := home.Mkdir(made, fs.ModePerm); err == nil {
			_ = home.Chmod(made, above.Mode()&(fs.ModePerm|fs.ModeSetgid))
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// removeEmptyFolders goes up from a folder of a name's. git takes an empty rebase-merge for a rebase.
func (w installer) removeEmptyFolders(name, folder string) {
	for lasting := []string{".", "refs", "refs/heads", "refs/tags", "logs", "logs/refs"}; !slices.Contains(lasting, folder); folder = path.Dir(folder) {
		if info, err := w.home(name).Lstat(folder); err != nil || !info.IsDir() || w.home(name).Remove(folder) != nil {
			return
		}
	}
}

// appendLogs comes last and may fail: a reflog only tells of a move.
func (w installer) appendLogs() {
	for ref, lines := range w.update.Logs {
		name := "logs/" + ref
		if !IsRef(ref) || !isState(ref) || w.checkWay(name) != nil || w.makeFolder(name) != nil {
			continue
		}
		if file, err := w.home(name).OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err == nil {
			_, _ = file.WriteString(lines)
			_ = file.Close()
		}
	}
	w.update.Logs = nil
}
