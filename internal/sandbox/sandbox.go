package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/proxy"
	"paddock/internal/sandbox/gocache"
	"paddock/internal/workspace/confine"
)

// The modes of the sandbox.
const (
	ModeRequired = "required"
	ModeOff      = "off"
)

// defaultMaxProcesses counts threads too, and leaves room for a build on a large machine.
const defaultMaxProcesses = 4096

// Config is the operator's [sandbox] table.
type Config struct {
	Mode  string   `toml:"mode"`
	Read  []string `toml:"read"`
	Write []string `toml:"write"`
	// Env names the variables that are passed through.
	Env          []string `toml:"env"`
	MaxProcesses int      `toml:"max_processes"`
	// The caps are in MiB. Nil is the default, and 0 no cap.
	MaxMemoryMB *int `toml:"max_memory_mb"`
	MaxFileMB   *int `toml:"max_file_mb"`
	MaxTmpMB    *int `toml:"max_tmp_mb"`
	MinFreeMB   *int `toml:"min_free_mb"`
}

// Options is what a sandbox is made from. Its paths are absolute.
type Options struct {
	Config
	// StateDir holds the home folders of confined programs. The rest of it is hidden from them, as is
	// each path in Private.
	StateDir string
	Private  []string
	// Downloads means that some run is granted the network, and so needs package caches that it can
	// add to. Otherwise the user's own are shared, read-only.
	Downloads bool
	// Hosts are those that runs reach through the proxy. They have passed CheckHosts.
	Hosts []string
}

// Sandbox has the kernel confine commands to a workspace. It is safe for concurrent use.
type Sandbox struct {
	options  Options
	finder   *proc.Finder
	launcher *proc.Launcher

	probed     func() error
	toolchains func() []string
	namedHosts func() *namedHosts
	goCache    gocache.Lender
}

// New touches nothing until it is used.
func New(launcher *proc.Launcher, finder *proc.Finder, options Options) *Sandbox {
	s := &Sandbox{options: options, finder: finder, launcher: launcher}
	s.probed = sync.OnceValue(s.probe)
	s.namedHosts = sync.OnceValue(s.findNamedHosts)
	s.toolchains = sync.OnceValue(func() []string { return toolchainFolders(finder) })
	return s
}

// Off reports whether the operator has turned the sandbox off.
func (s *Sandbox) Off() bool { return s.options.Mode == ModeOff }

// Check returns nil if the sandbox is in force: it is on, and a program in it has failed to reach
// a canary. The probe runs once.
func (s *Sandbox) Check() error {
	if s.Off() {
		return fault.New(fault.Unavailable, `the sandbox is turned off by [sandbox] mode = "off"`)
	}
	if err := s.probed(); err != nil {
		return fault.New(fault.Unavailable, "there is no sandbox here: %v", err).
			WithHint("the operator can %s (`paddock doctor` has the details), or accept unconfined programs with [sandbox] mode = \"off\"",
				cmp.Or(s.Remedy().Short, "mend that"))
	}
	return nil
}

// Mechanism names what confines programs on this system.
func (s *Sandbox) Mechanism() string { return mechanism }

// Environment is what a run is given: the finder's environment with the operator's names.
func (s *Sandbox) Environment() []string { return s.finder.Environment(s.options.Env...) }

// Access is what one command may do besides reading the workspace and the toolchains.
type Access struct {
	// Write opens the workspace and the operator's write list. Commands with and without it have
	// separate home folders, so that a run cannot plant anything for a language server.
	Write   bool
	Network bool
	// Observe hears of a Box's connections through the proxy.
	Observe proxy.Observer
	// Read lists more paths to read.
	Read []string
	// reader names the home folder of a command without Write.
	reader string
}

// Confine returns the command as it runs in the sandbox, with a home and a temporary folder of its
// own. It fails unless Check passes.
func (s *Sandbox) Confine(command proc.Command, survey *confine.Survey, access Access) (proc.Command, error) {
	if err := s.Check(); err != nil {
		return command, err
	}
	if slices.Contains(survey.Hidden, survey.Root) {
		return command, fault.New(fault.Denied, "the whole workspace is denied or cannot be listed").
			WithHint(`policy_explain with path "." names the rule`)
	}
	home, err := s.prepareHome(survey, access)
	if err != nil {
		return command, fault.New(fault.Unavailable, "cannot make the sandbox's home folder: %v", err).
			WithHint("the operator can name a writable folder with --state-dir")
	}
	sp := &spec{
		Home: home, Network: access.Network, MaxProcesses: cmp.Or(s.options.MaxProcesses, defaultMaxProcesses),
		ReadOnly: survey.ReadOnly, Substitutes: survey.Substitutes, Kept: survey.Kept, Hidden: slices.Clone(survey.Hidden),
	}
	for _, private := range append([]string{s.options.StateDir}, s.options.Private...) {
		if resolved, err := filepath.EvalSymlinks(private); err == nil && private != "" && !policy.Within(survey.Root, resolved) {
			sp.Hidden = append(sp.Hidden, resolved)
		}
	}
	for _, secret := range systemSecrets(s.finder) {
		if !slices.ContainsFunc(s.options.Read, func(named string) bool { return policy.Within(secret, named) }) {
			sp.Hidden = append(sp.Hidden, secret)
		}
	}
	// Another root may lie in a folder that is shared, as /usr/src does.
	opened := slices.Concat([]string{survey.Root}, s.options.Read, s.options.Write, survey.Borrowed)
	for _, other := range s.finder.OtherRoots() {
		if !slices.ContainsFunc(opened, func(path string) bool {
			path, found := proc.Installed(path)
			return found && (policy.Within(other, path) || policy.Within(path, other))
		}) {
			sp.Hidden = append(sp.Hidden, other)
		}
	}
	read := slices.Concat(systemFolders(access.Network), s.toolchains(), survey.Borrowed, s.options.Read, access.Read)
	var defaults []string
	if access.Write {
		var more []string
		defaults, more = s.runDefaults(survey, home, s.downloads(access))
		read = append(read, more...)
	}
	sp.setMounts(survey.Root, access.Write, read, s.options.Write, s.finder.OtherRoots()...)
	command.Sandbox = sp
	command.Env = slices.DeleteFunc(slices.Clone(command.Env), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		cache := name == "GOCACHE" || name == "GOPLSCACHE" || name == "XDG_CACHE_HOME" || name == "CARGO_HOME"
		return name == "HOME" || name == "TMPDIR" || cache && !access.Write && !sp.writable(value)
	})
	for _, variable := range defaults {
		if name, _, _ := strings.Cut(variable, "="); !slices.ContainsFunc(command.Env, func(own string) bool { return strings.HasPrefix(own, name+"=") }) {
			command.Env = append(command.Env, variable)
		}
	}
	return command, nil
}

// Installation gives what a program that the operator named by its absolute path must read to start.
func (s *Sandbox) Installation(program string) []string {
	return append(installationOf(program, s.finder.Getenv("HOME")), program)
}

// Validate says what is wrong with the table, and under which key.
func (c Config) Validate() (key string, err error) {
	switch {
	case c.Mode != "" && c.Mode != ModeRequired && c.Mode != ModeOff:
		return "mode", fmt.Errorf("must be %q or %q, not %q", ModeRequired, ModeOff, c.Mode)
	case c.MaxProcesses != 0 && (c.MaxProcesses < 32 || c.MaxProcesses > 1<<20):
		return "max_processes", fmt.Errorf("must be from 32 to %d, not %d", 1<<20, c.MaxProcesses)
	case slices.Contains(c.Read, ""):
		return "read", errors.New("holds an empty path")
	case slices.Contains(c.Write, ""):
		return "write", errors.New("holds an empty path")
	case slices.ContainsFunc(c.Env, func(name string) bool { return name == "" || strings.Contains(name, "=") }):
		return "env", errors.New(`lists the names of variables to pass through, as in ["CI"], without values`)
	}
	return c.validateCaps()
}
