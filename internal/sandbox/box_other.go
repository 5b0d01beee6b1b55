//go:build !linux

package sandbox

const mountsTmp = false

func (s *Sandbox) boxHome(root string) string {
	home, _ := s.makeHome(root, Access{Write: true}) // Open reports a failure
	return home
}
