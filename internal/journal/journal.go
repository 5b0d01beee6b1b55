package journal

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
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
	runsFolder        = "runs"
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
	directory
	// latest spares decoding the checkpoint that the next one starts from.
	latest atomic.Pointer[Checkpoint]
	// latestList does the same for the list that the last checkpoints share.
	latestList atomic.Pointer[itemList]
}

// New gives the journal of the workspace at an absolute, link-free path. It touches nothing: the
// folder is made by the first write.
func New(root string, options Options) *Store {
	options.MaxBytes = cmp.Or(options.MaxBytes, DefaultMaxBytes)
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Store{directory: directory{options: options, root: root, dir: filepath.Join(options.StateDir, "journal", key(root))}}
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

// Check says why this release cannot use the journal, if it cannot.
func (s *Store) Check() error {
	_, err := s.exists()
	return err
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
