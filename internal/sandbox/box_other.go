//go:build !linux

package sandbox

import (
	"os/exec"

	"paddock/internal/proc"
)

const mountsTmp = false

// loopback is the host's own here.
type loopback struct{}

func (loopback) close() {}

// eachAlone confines every program by itself, in a tree that ends with it.
type eachAlone struct{ *spec }

// Start implements proc.Sandbox.
func (e eachAlone) Start(cmd *exec.Cmd) (proc.Tree, error) {
	capFileSize(cmd, e.Caps.File)
	return e.spec.Start(cmd)
}

func (eachAlone) close() {}

func (sp *spec) openBox(*Shared) (boxStarter, error) { return eachAlone{sp}, nil }

func (s *Sandbox) boxHome(root string) string {
	home, _ := s.prepareHome(root, Access{Write: true}) // Open reports a failure
	return home
}
