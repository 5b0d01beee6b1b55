// Package shield keeps secrets from the sandboxed language servers that are not inert.
//
// The client can write the code that such a server runs, and have it print whatever it has read in a
// form that no mask knows. So:
//
//   - Its sandbox shows it the masked text of each file that holds a secret, unless the client may run
//     programs anyway. A file over 64 MiB and Cargo's output are hidden unread, and so is a file over
//     1 MiB in node_modules that it has no use for: programs are most of the bytes there.
//   - Its home folder ends with it.
//   - Before Paddock writes a secret or a denied file, the server is killed. To drop its answer afterwards
//     would not do, as it could spell a secret out by how long it takes.
//   - Another process's writes are seen only by what they leave in the tree. The server is then killed,
//     and an answer that it gave meanwhile is dropped.
//
// All are killed together, since one could signal to a new one by locking files.
package shield

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"paddock/internal/fault"
	"paddock/internal/lsp/client"
	"paddock/internal/sandbox"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
)

// Shield guards the servers of one workspace. It is safe for concurrent use.
type Shield struct {
	// RunningGranted says that the client may run programs, which read the real files. Only denied files
	// are then kept from servers. Set it before the first use.
	RunningGranted bool
	tracker        *confine.Tracker

	mu     sync.Mutex
	epoch  uint64
	leases []*Lease
}

// Lease is one server's right to be believed. The nil Lease is that of a server that needs no shield.
type Lease struct {
	shield   *Shield
	conn     *client.Conn
	exposure *confine.Exposure
	mounts   int
	// showsCopies is false where the sandbox can only hide a file.
	showsCopies bool

	revoked, released atomic.Bool
}

// New reads nothing until it is used.
func New() *Shield {
	s := &Shield{}
	s.tracker = confine.NewTracker(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.revokeExposed()
	})
	return s
}

// Look gives what a new sandbox must cover, and kills the servers of earlier epochs. canSpare is as for
// confine.Tracker.Look.
func (s *Shield) Look(ctx context.Context, ws *workspace.Workspace, canSpare func(name string) bool) (*confine.Exposure, error) {
	exposure, err := s.tracker.Look(ctx, ws, !s.RunningGranted && ws.Masker() != nil, canSpare)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fault.New(fault.NotReady, "the workspace is still being searched for secrets to keep from the server")
	} else if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.epoch = max(s.epoch, exposure.Epoch)
	s.revokeExposed()
	return &exposure, nil
}

// Review is Look, if there is a server to kill.
func (s *Shield) Review(ctx context.Context, ws *workspace.Workspace) (err error) {
	s.mu.Lock()
	inUse := len(s.leases) > 0
	s.mu.Unlock()
	if inUse {
		_, err = s.Look(ctx, ws, nil)
	}
	return err
}

// Guard takes on a server that has just started in a sandbox built from exposure, if that is not nil.
func (s *Shield) Guard(conn *client.Conn, exposure *confine.Exposure) *Lease {
	if exposure == nil {
		return nil
	}
	lease := &Lease{shield: s, conn: conn, exposure: exposure, mounts: sandbox.CountMounts(conn.Process), showsCopies: sandbox.ShowsCopies}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leases = append(s.leases, lease)
	s.revokeExposed()
	return lease
}

func (s *Shield) revokeExposed() {
	s.leases = slices.DeleteFunc(s.leases, func(l *Lease) bool {
		if l.released.Load() && !l.conn.Alive() {
			return true
		}
		// A process that has ended has no mounts to count.
		mounts := sandbox.CountMounts(l.conn.Process)
		if l.exposure.Epoch < s.epoch || l.exposure.Overwritten() || mounts != 0 && mounts != l.mounts && l.conn.Alive() {
			l.revoked.Store(true)
			_ = l.conn.Abandon("was stopped")
		}
		return l.revoked.Load()
	})
}

// Release says that no more of the server's words will be shown.
func (l *Lease) Release() {
	if l != nil {
		l.released.Store(true)
	}
}

// Revoked reports whether the shield has killed the server.
func (l *Lease) Revoked() bool { return l != nil && l.revoked.Load() }

// SeesMasked reports whether the server's disk has a file's masked text.
func (l *Lease) SeesMasked(name string) bool { return l != nil && l.exposure.Covers[name].Text != "" }

// Stale reports whether the server must be replaced: it has been killed, or has an old copy of a file.
// Unless treeChanged, it spares itself a look where it can.
func (l *Lease) Stale(ctx context.Context, ws *workspace.Workspace, treeChanged bool) (bool, error) {
	if l == nil || l.Revoked() || !treeChanged && l.conn.Alive() {
		return l.Revoked(), nil
	}
	now, err := l.shield.Look(ctx, ws, nil)
	if err != nil {
		return false, err
	}
	for name, shown := range l.exposure.Covers {
		// An ignored log with a token in it may grow all day.
		if cover, covered := now.Covers[name]; (!covered || cover.Text != shown.Text) && (!shown.Ignored || l.needs(name)) {
			return true, nil
		}
	}
	return l.Revoked(), nil
}

func (l *Lease) needs(name string) bool { return l.conn.Serves(name) || l.conn.IsManifest(name) }

// Vouch fails with stale unless all that the server has said so far may be shown.
func (l *Lease) Vouch(ctx context.Context, ws *workspace.Workspace) error {
	if l == nil {
		return nil
	}
	if _, err := l.shield.Look(ctx, ws, nil); err != nil || l.Revoked() {
		return fault.New(fault.Stale, "files that %s must not read changed during the call", l.conn.Program()).WithHint("call again")
	}
	return nil
}

// Unseen lists the files that the server needs and its sandbox hides. Those to open are packages'
// declarations, of which three in @types/node have a password in a sample URL: TypeScript takes an open
// document for a file that it cannot find. It parses each at once, so the largest stay missing.
func (l *Lease) Unseen() (toOpen, missing []string) {
	const mostOpened = 1 << 20
	if l == nil {
		return nil, nil
	}
	for name, cover := range l.exposure.Covers {
		declares := cover.Ignored && strings.Contains(name, "node_modules/") && strings.HasSuffix(name, ".d.ts") && l.conn.Serves(name)
		switch {
		case cover.Text != "" && l.showsCopies:
		case declares && cover.Text != "" && len(cover.Text) <= mostOpened:
			toOpen = append(toOpen, name)
		case declares, !cover.Ignored && l.needs(name):
			missing = append(missing, name)
		}
	}
	slices.Sort(toOpen)
	return toOpen, missing
}
