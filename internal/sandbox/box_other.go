//go:build !linux

package sandbox

const mountsTmp = false

// loopback is the host's own here.
type loopback struct{}

func (loopback) close() {}

// eachAlone confines every program by itself, in a tree that ends with it.
type eachAlone struct{ *spec }

func (eachAlone) close() {}

func (sp *spec) openBox(*Shared) (boxStarter, error) { return eachAlone{sp}, nil }

func (s *Sandbox) boxHome(root string) string {
	home, _ := s.prepareHome(root, Access{Write: true}) // Open reports a failure
	return home
}
