package sandbox

import (
	"log"
	"os/exec"

	"paddock/internal/proc"
)

// loopback is the host's own here. This holds what the connection's boxes share in its stead.
type loopback struct {
	host     hostPorts
	userDirs []string
}

func (l *loopback) close() {
	removeEach(l.userDirs)
	l.userDirs = nil
}

// seatbeltBox confines every program by itself, in a tree that ends with it.
type seatbeltBox struct {
	seatbelt
	shared *Shared
}

func (sp *spec) openBox(shared *Shared) (_ boxStarter, err error) {
	shared.mu.Lock()
	defer shared.mu.Unlock()
	own := &shared.loopback
	if own.userDirs == nil {
		own.userDirs, err = makeUserDirs()
		if err != nil {
			return nil, err
		}
	}
	ports, err := own.host.enter(func() (string, error) { return systemOutput("/usr/sbin/netstat", "-an") })
	if err != nil {
		log.Printf("a run gets no loopback, as the host's own servers are not known: %v", err)
	}
	return seatbeltBox{seatbelt{spec: sp, temp: sp.Tmp, userDirs: own.userDirs, loopback: err == nil, hostPorts: ports}, shared}, nil
}

// Start implements proc.Sandbox.
func (b seatbeltBox) Start(cmd *exec.Cmd) (proc.Tree, error) {
	capFileSize(cmd, b.Caps.File)
	return b.seatbelt.Start(cmd)
}

func (b seatbeltBox) close() {
	b.shared.mu.Lock()
	defer b.shared.mu.Unlock()
	b.shared.loopback.host.leave()
}
