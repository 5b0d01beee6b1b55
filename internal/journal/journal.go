// Package journal owns the store from which changes are recovered and undone, and checkpoints
// restored. It never touches the workspace: content is handed to it, and read back from it.
//
// A file that is in place never changes, so readers need no lock. Whoever calls a method that
// writes must hold the checkout's write lock. docs/undo.md describes the format.
package journal

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"paddock/internal/fault"
)

// DefaultMaxBytes caps one workspace's journal.
const DefaultMaxBytes = 2 << 30

// The names in a journal's folder.
const (
	formatFile        = "format"
	tallyFile         = "tally"
	draftFile         = "draft"
	pendingFile       = "pending"
	revertingFile     = "reverting"
	scratchFile       = "scratch"
	changesFolder     = "changes"
	checkpointsFolder = "checkpoints"
	packsFolder       = "packs"
	quarantineFolder  = "set-aside"
)

// Options say where a journal lives and how large it may grow.
type Options struct {
	// StateDir is Paddock's state folder. Without one, every use fails and says so.
	StateDir string
	// MaxBytes is DefaultMaxBytes if zero.
	MaxBytes int64
	// Step, if set, is asked before each step that writes, and fails the step by returning an error.
	Step func(name string) error
	// Now is time.Now if nil.
	Now func() time.Time
}

// Store is the journal of one workspace.
type Store struct {
	options   Options
	root, dir string
	// latest spares decoding the checkpoint that the next one starts from.
	latest atomic.Pointer[Checkpoint]
}

// New gives the journal of the workspace at an absolute, link-free path. It touches nothing: the
// folder is made by the first write.
func New(root string, options Options) *Store {
	options.MaxBytes = cmp.Or(options.MaxBytes, DefaultMaxBytes)
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Store{options: options, root: root, dir: filepath.Join(options.StateDir, "journal", key(root))}
}

// key makes any text fit to be a file's name.
func key(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:12])
}

// NewID names a change or a pack.
func NewID() string {
	var id [4]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

func (s *Store) path(names ...string) string { return filepath.Join(s.dir, filepath.Join(names...)) }

// Check says why this release cannot use the journal, if it cannot.
func (s *Store) Check() error {
	_, err := s.exists()
	return err
}

func (s *Store) exists() (bool, error) {
	if s.options.StateDir == "" {
		return false, fault.New(fault.Unavailable, "there is no state folder for the journal, without which nothing is changed").
			WithHint("the operator can name one with --state-dir")
	}
	content, err := os.ReadFile(s.path(formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, s.failure(err)
	}
	line, _, _ := strings.Cut(string(content), "\n")
	return true, checkTitle(line, "journal", s.path(formatFile))
}

// prepare makes the folder if need be. The format file comes last, and so vouches for the rest.
func (s *Store) prepare() error {
	if exists, err := s.exists(); exists || err != nil {
		return err
	}
	for _, folder := range []string{changesFolder, checkpointsFolder, packsFolder} {
		if err := s.do("make a folder", func() error { return os.MkdirAll(s.path(folder), 0o700) }); err != nil {
			return err
		}
	}
	// A home folder that is a repository of dot-files must not take the journal in.
	if err := s.place([]byte("*\n"), ".gitignore"); err != nil {
		return err
	}
	if err := s.place([]byte(title("journal")+s.root+"\n"), formatFile); err != nil {
		return err
	}
	return s.syncFolder("..")
}

// do takes one step that writes.
func (s *Store) do(name string, step func() error) error {
	if s.options.Step != nil {
		if err := s.options.Step("journal: " + name); err != nil {
			return s.failure(err)
		}
	}
	return s.failure(step())
}

func (s *Store) failure(err error) error {
	if _, coded := errors.AsType[*fault.Error](err); coded || err == nil {
		return err
	}
	return fault.New(fault.Unavailable, "the journal cannot be used: %v", err).
		WithHint("the user must mend this, or name another folder with --state-dir")
}

func (s *Store) create(names ...string) (file *os.File, err error) {
	err = s.do("create", func() error {
		file, err = os.OpenFile(s.path(names...), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		return err
	})
	return file, err
}

// seal makes a file durable, and closes it in any case.
func (s *Store) seal(file *os.File) error {
	return cmp.Or(s.do("sync", file.Sync), s.failure(file.Close()))
}

// place gives a file its content, durably and whole or not at all.
func (s *Store) place(content []byte, name string) error {
	file, err := s.create(scratchFile)
	if err != nil {
		return err
	}
	err = s.do("write", func() error { _, err := file.Write(content); return err })
	err = cmp.Or(err, s.seal(file))
	if err == nil {
		err = s.rename(scratchFile, name)
	}
	if err != nil {
		_ = s.remove(scratchFile) // or else the next use overwrites it
		return err
	}
	return s.syncFolder(filepath.Dir(name))
}

func (s *Store) rename(from, to string) error {
	return s.do("rename", func() error { return os.Rename(s.path(from), s.path(to)) })
}

func (s *Store) remove(names ...string) error {
	return s.do("remove", func() error { return os.RemoveAll(s.path(names...)) })
}

func (s *Store) syncFolder(name string) error {
	return s.do("sync a folder", func() error {
		folder, err := os.Open(s.path(name))
		if err != nil {
			return err
		}
		_ = folder.Sync() // Windows and some network file systems cannot, and order such changes themselves
		return folder.Close()
	})
}

// A change's or checkpoint's file is named by its time and then a label, so names sort by age.
func stampedName(at time.Time, label string) string {
	return fmt.Sprintf("%019d-%s", at.UnixNano(), label)
}

func parseStampedName(name string) (at time.Time, label string, ok bool) {
	digits, label, ok := strings.Cut(name, "-")
	nanoseconds, err := strconv.ParseInt(digits, 10, 64)
	return time.Unix(0, nanoseconds), label, ok && err == nil && len(digits) == 19
}

// stampedNames lists a folder, newest first.
func (s *Store) stampedNames(folder string) ([]string, error) {
	if exists, err := s.exists(); !exists || err != nil {
		return nil, err
	}
	dir, err := os.Open(s.path(folder))
	if err != nil {
		return nil, s.failure(err)
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	names = slices.DeleteFunc(names, func(name string) bool {
		_, _, ours := parseStampedName(name)
		return !ours
	})
	slices.Sort(names)
	slices.Reverse(names)
	return names, s.failure(err)
}
