package grants

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"paddock/internal/retry"
	"paddock/internal/text"
)

const (
	formatVersion = 1
	lockWait      = 10 * time.Second
	// timeGrain is the coarsest step of a file system's clock. Two writes within it can look alike.
	timeGrain = 2 * time.Second
)

// Store is the file, shared under a lock by every server and `paddock auth` that uses one state folder.
type Store struct {
	path string

	mu    sync.Mutex
	state *State
	raw   []byte      // what state was parsed from
	info  fs.FileInfo // nil while a second write could still leave the same size and mtime
}

// New names the store of a state folder. It touches nothing.
func New(stateDir string) *Store {
	return &Store{path: filepath.Join(stateDir, "remote", "auth.json")}
}

// Read gives the state as it is on disk now, usually for the price of a stat. The caller must not
// change it. Without a file the state is empty.
func (s *Store) Read() (*State, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	started := time.Now()
	info, err := os.Stat(s.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &State{}, nil
	case err != nil:
		return nil, err
	case s.info != nil && info.Size() == s.info.Size() && info.ModTime().Equal(s.info.ModTime()):
		return s.state, nil
	}
	// Readers lock too, as Windows cannot replace a file that one has open.
	unlock, err := s.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	raw, err := os.ReadFile(s.path)
	if err != nil {
		return nil, err
	}
	s.info = nil
	if s.state == nil || !bytes.Equal(raw, s.raw) {
		s.state, err = s.parse(raw)
		if err != nil {
			return nil, err
		}
		s.raw = raw
	}
	if started.Sub(info.ModTime()) > timeGrain {
		s.info = info
	}
	return s.state, nil
}

// Update lets change edit the newest state, and stores the result durably. If change fails, nothing
// is stored.
func (s *Store) Update(change func(*State) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	unlock, err := s.lock()
	if err != nil {
		return err
	}
	defer unlock()
	state := &State{Version: formatVersion}
	raw, err := os.ReadFile(s.path)
	if err == nil {
		state, err = s.parse(raw)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	state.Grants = state.Live()
	if err := change(state); err != nil {
		return err
	}
	raw, err = json.MarshalIndent(state, "", "\t")
	if err != nil {
		return err
	}
	return s.replace(append(raw, '\n'))
}

func (s *Store) lock() (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(s.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", s.path, err)
	}
	return func() { _ = lock.Close() }, nil // the lock goes with the descriptor in any case
}

func (s *Store) replace(content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(s.path), "auth-*.tmp") // for the owner alone
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := retry.WhileHeld(func() error { return os.Rename(file.Name(), s.path) }); err != nil {
		return err
	}
	// A revocation must outlast a power cut.
	folder, err := os.Open(filepath.Dir(s.path))
	if err != nil {
		return err
	}
	_ = folder.Sync() // Windows cannot, and orders such changes itself
	return folder.Close()
}

func (s *Store) parse(raw []byte) (*State, error) {
	raw = text.FormatOf(raw).Decode(raw)
	var stamp struct{ Version int }
	err := json.Unmarshal(raw, &stamp)
	if stamp.Version > formatVersion {
		return nil, fmt.Errorf("%s has format %d, from a newer Paddock, and was left untouched; upgrade, or name another --state-dir", s.path, stamp.Version)
	}
	var state State
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields() // the next write would drop them
	if err := cmp.Or(err, decoder.Decode(&state), state.check()); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w) and was left untouched; restore it, or move it away and run `paddock auth init`", s.path, err)
	}
	return &state, nil
}

func (s *State) check() error {
	switch {
	case s.Version < 1:
		return errors.New("it has no version")
	case s.Password != nil && !s.Password.wellFormed():
		return errors.New("the password's hash is incomplete")
	case slices.ContainsFunc(s.Clients, func(c *Client) bool { return c == nil || c.ID == "" }):
		return errors.New("a client has no id")
	case slices.ContainsFunc(s.Grants, func(g *Grant) bool { return g == nil || g.ID == "" || s.Client(g.Client) == nil }):
		return errors.New("a grant has no id or no client")
	}
	return nil
}
