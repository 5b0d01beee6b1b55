// Package config owns the operator's settings and the TOML file that holds them. It reads only the
// file that it is given, and never looks for one: a repository must not be able to grant anything.
//
// Load decodes the file over Default, refuses unknown keys, validates the values and makes paths
// absolute. An error names the key and its line.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"paddock/internal/lsp/servers"
	"paddock/internal/policy"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/sandbox"
)

// The security profiles.
const (
	ReadOnly = "read-only"
	Trusted  = "trusted"
)

// The sets of tools that a client is told of.
const (
	ToolsetFull = "full"
	ToolsetLean = "lean"
)

// The ways to notice changes on disk.
const (
	WatchAuto  = "auto"
	WatchSweep = "sweep"
)

// MinOutput leaves a reply room for a few lines and its closing ones.
const MinOutput = 1 << 10

// Config is the file's content. Flags are laid over it.
type Config struct {
	// Profile is empty if the file names none.
	Profile      string                    `toml:"profile"`
	Toolset      string                    `toml:"toolset"`
	AllowRun     bool                      `toml:"allow_run"`
	AllowNetwork []string                  `toml:"allow_network"`
	MaxOutput    int                       `toml:"max_output"`
	OutputLimit  int                       `toml:"output_limit"`
	Structured   bool                      `toml:"structured"`
	AuditLog     string                    `toml:"audit_log"`
	StateDir     string                    `toml:"state_dir"`
	GitDirs      []string                  `toml:"git_dirs"`
	LogCommands  bool                      `toml:"log_commands"`
	DisableTools []string                  `toml:"disable_tools"`
	ConfirmTools []string                  `toml:"confirm_tools"`
	Journal      Journal                   `toml:"journal"`
	Paths        Paths                     `toml:"paths"`
	Secrets      Secrets                   `toml:"secrets"`
	Index        Index                     `toml:"index"`
	LSP          map[string]servers.Config `toml:"lsp"`
	Sandbox      sandbox.Config            `toml:"sandbox"`
	Scripts      map[string]run.Script     `toml:"scripts"`
	Commands     policy.CommandConfig      `toml:"commands"`
	Hooks        []registry.Hook           `toml:"hooks"`
}

// Paths adds to the rules for sensitive files, or lifts them.
type Paths struct {
	Deny  []string `toml:"deny"`
	Allow []string `toml:"allow"`
}

// Secrets says where secrets in content are masked.
type Secrets struct {
	Mask   bool     `toml:"mask"`
	Exempt []string `toml:"exempt"`
}

// Index tunes what Paddock keeps in memory about the workspace.
type Index struct {
	Watch string `toml:"watch"`
	// MaxMemoryMB is nil when the file leaves it to the default.
	MaxMemoryMB *int `toml:"max_memory_mb"`
}

// Journal bounds what is kept for undo.
type Journal struct {
	// MaxSizeMB is nil when the file leaves it to the default.
	MaxSizeMB *int `toml:"max_size_mb"`
}

// Default is the settings with no file and no flag.
func Default() Config {
	return Config{Toolset: ToolsetFull, MaxOutput: registry.DefaultBudget, Secrets: Secrets{Mask: true}, Index: Index{Watch: WatchAuto}}
}

// keyError is a bad value, with the dotted key by which its line can be found.
type keyError struct {
	key string
	err error
	// table counts from 1 in a list of tables.
	table int
}

func (e *keyError) Error() string { return e.err.Error() }

func badValue(key string, err error) error {
	if err == nil {
		return nil
	}
	return &keyError{key: key, err: fmt.Errorf("%s %w", key, err)}
}

func (c Config) validate() error {
	problems := []error{
		badValue("profile", CheckProfile(cmp.Or(c.Profile, ReadOnly))),
		badValue("toolset", CheckToolset(c.Toolset)),
		badValue("allow_network", sandbox.CheckHosts(c.AllowNetwork)),
		badValue("max_output", CheckMaxOutput(c.MaxOutput)),
		badValue("output_limit", CheckMaxOutput(cmp.Or(c.OutputLimit, MinOutput))),
		badValue("index.watch", oneOf(c.Index.Watch, WatchAuto, WatchSweep)),
	}
	if limit := c.Journal.MaxSizeMB; limit != nil && (*limit < 1 || *limit > 1<<24) {
		problems = append(problems, badValue("journal.max_size_mb", fmt.Errorf("must be from 1 to %d, not %d", 1<<24, *limit)))
	}
	if limit := c.Index.MaxMemoryMB; limit != nil && (*limit < 0 || *limit > 1<<20) {
		problems = append(problems, badValue("index.max_memory_mb", fmt.Errorf("must be from 0 to %d, not %d", 1<<20, *limit)))
	}
	if slices.Contains(c.GitDirs, "") {
		problems = append(problems, badValue("git_dirs", errors.New("holds an empty path")))
	}
	for _, name := range slices.Sorted(maps.Keys(c.LSP)) {
		if err := c.LSP[name].Validate(name); err != nil {
			problems = append(problems, &keyError{key: "lsp." + name, err: err})
		}
	}
	return errors.Join(append(problems, c.validateRunning()...)...)
}

// CheckProfile says what is wrong with a profile's name, if anything.
func CheckProfile(name string) error { return oneOf(name, ReadOnly, Trusted) }

// CheckToolset says what is wrong with a toolset's name, if anything.
func CheckToolset(name string) error { return oneOf(name, ToolsetFull, ToolsetLean) }

// CheckMaxOutput says what is wrong with a reply budget, if anything.
func CheckMaxOutput(bytes int) error {
	if bytes < MinOutput || bytes > registry.MaxBudget {
		return fmt.Errorf("must be from %d to %d bytes, not %d", MinOutput, registry.MaxBudget, bytes)
	}
	return nil
}

func oneOf(value, first, second string) error {
	if value != first && value != second {
		return fmt.Errorf("must be %q or %q, not %q", first, second, value)
	}
	return nil
}

// Absolute completes a path that the operator wrote. It expands a leading ~, since hosts start
// servers without a shell. A relative path starts at base, or at the working folder if that is "".
func Absolute(base, path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("cannot expand %s: %w", path, err)
		}
		return filepath.Join(home, rest), nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	return filepath.Abs(path)
}

// DefaultStateDir is where this system keeps a program's state. It is "" if there is no home folder.
func DefaultStateDir() string {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "paddock")
	}
	if dir := os.Getenv("LOCALAPPDATA"); runtime.GOOS == "windows" && dir != "" {
		return filepath.Join(dir, "paddock")
	}
	home, err := os.UserHomeDir()
	switch {
	case err != nil:
		return ""
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", "paddock")
	}
	return filepath.Join(home, ".local", "state", "paddock")
}
