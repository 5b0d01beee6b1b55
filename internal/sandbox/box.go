package sandbox

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"paddock/internal/proc"
	"paddock/internal/proxy"
	"paddock/internal/workspace/confine"
	"paddock/internal/workspace/scratch"
)

// Shared is what all the runs of one connection have in common: a temporary folder, and on Linux a
// loopback. The zero value is ready, and makes each when it is first needed.
type Shared struct {
	mu       sync.Mutex
	tmp      *scratch.Tmp
	loopback loopback
}

// Tmp gives the temporary folder.
func (s *Shared) Tmp() (_ *scratch.Tmp, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tmp == nil {
		s.tmp, err = scratch.NewTmp()
	}
	return s.tmp, err
}

// Close removes the folder and the loopback. Call it once every Box is closed.
func (s *Shared) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tmp != nil {
		s.tmp.Close()
		s.tmp = nil
	}
	s.loopback.close()
}

// Box is one sandbox in which any number of programs start. On Linux they share its mounts and
// process ids, so it is built once, and closing it ends every process that they left.
type Box struct {
	// starter is nil if the sandbox is off.
	starter boxStarter
	// added are the variables that the sandbox sets, unless a program is given its own.
	added []string
	// proxy is nil unless hosts are named. Its variables take the place of those in dropped.
	proxy   *proxy.Server
	dropped []string
}

type boxStarter interface {
	proc.Sandbox
	close()
}

// Open builds a box for programs that may write, or one that confines nothing if the sandbox is off.
func (s *Sandbox) Open(shared *Shared, survey *confine.Survey, access Access) (*Box, error) {
	tmp, err := shared.Tmp()
	if err != nil {
		return nil, err
	}
	if s.Off() {
		return &Box{}, nil
	}
	base := s.Environment()
	access.Write = true
	confined, err := s.Confine(proc.Command{Env: base}, survey, access)
	if err != nil {
		return nil, err
	}
	sp := confined.Sandbox.(*spec)
	sp.Tmp, sp.Caps = tmp.Dir, s.Caps()
	box := &Box{added: slices.DeleteFunc(confined.Env, func(variable string) bool { return slices.Contains(base, variable) })}
	box.added = withDefaults(box.added, s.prepareNetwork(sp.Home, s.boxHome(survey.Root))...)
	if s.Proxies(access) {
		sp.prepareProxy(s.namedHosts().proxy)
	}
	box.starter, err = sp.openBox(shared)
	if err != nil || !s.Proxies(access) {
		return box, err
	}
	box.proxy, err = serveProxy(s.namedHosts().proxy, box.starter, shared, access.Observe)
	if err != nil {
		box.Close()
		return nil, fmt.Errorf("cannot start the proxy: %w", err)
	}
	sp.ProxyPort, box.added = box.proxy.Port(), append(box.added, box.proxy.Variables()...)
	box.dropped = slices.DeleteFunc(base, func(variable string) bool { return !isProxyVariable(variable) })
	return box, nil
}

// Confine returns the command as it runs in the box.
func (b *Box) Confine(command proc.Command) proc.Command {
	if b.starter != nil {
		env := slices.DeleteFunc(slices.Clone(command.Env), func(variable string) bool { return slices.Contains(b.dropped, variable) })
		command.Sandbox, command.Env = b.starter, withDefaults(env, b.added...)
	}
	return command
}

// Close ends the box's processes, and waits for that.
func (b *Box) Close() {
	if b.starter != nil {
		b.starter.close()
	}
	if b.proxy != nil {
		b.proxy.Close()
	}
}

// withDefaults adds the variables whose names env lacks.
func withDefaults(env []string, defaults ...string) []string {
	env = slices.Clip(env)
	for _, variable := range defaults {
		name, _, _ := strings.Cut(variable, "=")
		if !slices.ContainsFunc(env, func(other string) bool { return strings.HasPrefix(other, name+"=") }) {
			env = append(env, variable)
		}
	}
	return env
}

// RunEnvironment is ProjectEnvironment with the HOME and TMPDIR that a program in a Box has.
func (s *Sandbox) RunEnvironment(shared *Shared, root, dir string) ([]string, error) {
	own := []string{"TMPDIR=/tmp", "HOME=" + s.boxHome(root)}
	if !s.MountsTmp() {
		tmp, err := shared.Tmp()
		if err != nil {
			return nil, err
		}
		own[0] = "TMPDIR=" + filepath.ToSlash(tmp.Dir)
	}
	if s.Off() {
		own = own[:1]
	}
	return withDefaults(own, s.ProjectEnvironment(root, dir)...), nil
}

// MountsTmp reports whether programs find the connection's temporary folder at /tmp. If not, they
// know it by its real path.
func (s *Sandbox) MountsTmp() bool { return mountsTmp && !s.Off() }

// Enforcement says how a Box holds its programs to their survey.
func (s *Sandbox) Enforcement() confine.Enforcement {
	switch {
	case s.Off():
		return confine.Unconfined
	case runtime.GOOS == "linux":
		return confine.ByMount
	}
	return confine.ByName
}

// OutOfSight explains why a program that exists was not found in the sandbox.
const OutOfSight = "the program, or its interpreter, is missing or outside the sandbox; the operator can add its folder to [sandbox] read"
