// Package gitstate reads and writes what a Git command changes besides files and objects: refs, the
// index, the state of a stopped merge or rebase, the list of stashes and each branch's upstream.
//
// It writes under git's own locks (lockfile.h), in two phases, so that a transaction can make files
// and metadata change together. It starts no program, so no hook can run, and recovery needs no git.
package gitstate

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/text"
)

const (
	// StashLog is the one reflog that is state: it is the list of stashes.
	StashLog = "logs/refs/stash"
	// BranchConfig and a branch's name stand for the lines of its section in the config.
	BranchConfig = "config/branch/"

	packedRefs   = "packed-refs"
	maxFileBytes = 256 << 20
)

// operationFiles and operationFolders hold a stopped operation (gitrepository-layout).
var (
	operationFiles = []string{
		"ORIG_HEAD", "AUTO_MERGE", "MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_RR", "MERGE_AUTOSTASH", "SQUASH_MSG",
		"CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD",
	}
	operationFolders = []string{"rebase-merge", "sequencer"}
	privateRefs      = []string{"refs/bisect", "refs/worktree", "refs/rewritten"}
)

// IsRef reports whether a name is HEAD or below refs.
func IsRef(name string) bool { return name == "HEAD" || strings.HasPrefix(name, "refs/") }

// Incidental reports whether git overwrites a file in passing, so that it holds nobody's work.
func Incidental(name string) bool { return name == "ORIG_HEAD" || name == "AUTO_MERGE" }

// Shared reports whether all worktrees have a name in common.
func Shared(name string) bool {
	name = strings.TrimPrefix(name, "logs/")
	top, _, _ := strings.Cut(name, "/")
	return slices.Contains([]string{"config", packedRefs}, strings.TrimSuffix(top, ".lock")) ||
		top == "refs" && !slices.ContainsFunc(privateRefs, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
}

// State has the content of each name. A ref has that of a loose one, even if it is packed.
type State map[string]string

// Held gives a name's content, if it has any.
func (s State) Held(name string) journal.Held {
	content, exists := s[name]
	return journal.Held{Exists: exists, Text: content}
}

// Branch gives the full name of the branch that is checked out, or "".
func (s State) Branch() string {
	if target, symbolic := strings.CutPrefix(s["HEAD"], "ref:"); symbolic {
		return strings.TrimSpace(target)
	}
	return ""
}

// Commit gives the hash that a ref leads to, or "".
func (s State) Commit(name string) string {
	const maxSymbolicChain = 5
	for range maxSymbolicChain {
		target, symbolic := strings.CutPrefix(s[name], "ref:")
		name = strings.TrimSpace(target)
		if !symbolic {
			return name
		}
	}
	return ""
}

// Diff gives the values that differ, and those by which one can tell that the checkout has not moved on.
func Diff(before, after State) (values []journal.Value) {
	anchors := []string{"HEAD", before.Branch(), after.Branch(), "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge/head-name"}
	names := slices.Concat(anchors, slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if v := (journal.Value{Name: name, Before: before.Held(name), After: after.Held(name)}); v.Changes() || isState(name) && slices.Contains(anchors, name) {
			values = append(values, v)
		}
	}
	return values
}

// isState keeps writes away from all else in Git's folders, such as hooks.
func isState(name string) bool {
	top, rest, _ := strings.Cut(name, "/")
	return !strings.Contains("/"+name, "/.") && !strings.ContainsAny(name, "\\:") && !strings.HasSuffix(name, ".lock") &&
		(IsRef(name) || name == StashLog || strings.HasPrefix(name, BranchConfig) ||
			slices.Contains(operationFiles, name) || rest != "" && slices.Contains(operationFolders, top))
}

// Folders are the open folders of one checkout's metadata. No name leads out of them.
type Folders struct{ private, common *os.Root }

// Open opens them. Close them after.
func Open(gitDir, commonDir string) (*Folders, error) {
	private, err := os.OpenRoot(gitDir)
	if err != nil {
		return nil, failure("folder", err)
	}
	common, err := os.OpenRoot(commonDir)
	if err != nil {
		private.Close()
		return nil, failure("folder", err)
	}
	return &Folders{private, common}, nil
}

// Close releases the folders.
func (f *Folders) Close() { _, _ = f.private.Close(), f.common.Close() }

func (f *Folders) home(name string) *os.Root {
	if Shared(name) {
		return f.common
	}
	return f.private
}

// File reads a regular file. Anything else counts as absent: a link could bring the config into a message.
func (f *Folders) File(name string) (journal.Held, error) {
	info, err := f.home(name).Lstat(name)
	if err != nil && errors.Is(err, fs.ErrPermission) {
		return journal.Held{}, failure(name, err)
	} else if err != nil || !info.Mode().IsRegular() {
		return journal.Held{}, nil
	} else if info.Size() > maxFileBytes {
		return journal.Held{}, fault.New(fault.TooLarge, "Git's %s is over %d MiB", text.QuotePath(name), maxFileBytes>>20)
	}
	content, err := f.home(name).ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return journal.Held{}, nil
	}
	return journal.Held{Exists: true, Text: string(content)}, failure(name, err)
}

// Read gives the whole state.
func Read(gitDir, commonDir string) (State, error) {
	f, err := Open(gitDir, commonDir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.State()
}

// State reads the whole state.
func (f *Folders) State() (State, error) {
	names := slices.Concat([]string{"HEAD", StashLog}, operationFiles)
	for _, folder := range slices.Concat([]string{"refs"}, privateRefs, operationFolders) {
		names = f.appendFiles(names, folder)
	}
	return f.read(names, true)
}

func (f *Folders) appendFiles(names []string, folder string) []string {
	if info, err := f.home(folder).Lstat(folder); err != nil || !info.IsDir() {
		return names
	}
	entries, _ := fs.ReadDir(f.home(folder).FS(), folder)
	for _, entry := range entries {
		switch name := path.Join(folder, entry.Name()); {
		case slices.Contains(privateRefs, name):
		case entry.IsDir():
			names = f.appendFiles(names, name)
		case isState(name):
			names = append(names, name)
		}
	}
	return names
}

// read gives some files, with all packed refs and sections.
func (f *Folders) read(names []string, withSections bool) (State, error) {
	state := State{}
	// Loose before packed, since `git pack-refs` removes the first only after writing the second.
	for _, name := range names {
		held, err := f.File(name)
		if err != nil {
			return nil, err
		} else if held.Exists && IsRef(name) {
			state[name] = strings.TrimSpace(held.Text) + "\n"
		} else if held.Exists {
			state[name] = held.Text
		}
	}
	packed, err := f.File(packedRefs)
	for line := range strings.Lines(packed.Text) {
		id, name, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		if _, loose := state[name]; !loose && strings.HasPrefix(name, "refs/") && isState(name) {
			state[name] = id + "\n"
		}
	}
	if err != nil || !withSections {
		return state, err
	}
	config, err := f.File("config")
	for _, s := range sectionsOf(config.Text) {
		if s.branch != "" && isState(BranchConfig+s.branch) {
			state[BranchConfig+s.branch] += s.body
		}
	}
	return state, err
}

func failure(name string, err error) error {
	if _, coded := errors.AsType[*fault.Error](err); coded || err == nil {
		return err
	}
	for errors.Unwrap(err) != nil { // the system's words, without the absolute path
		err = errors.Unwrap(err)
	}
	return fault.New(fault.Unavailable, "cannot use Git's %s: %v", text.QuotePath(name), err).WithHint("mend the cause and call again")
}
