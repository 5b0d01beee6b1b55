package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/registry"
	"paddock/internal/sandbox"
)

// sandboxOptions is the sandbox that the settings ask for.
func sandboxOptions(s settings) sandbox.Options {
	downloads := s.Commands.On() && s.Commands.Network || slices.Contains(s.AllowNetwork, sandbox.Packages)
	for _, script := range s.Scripts {
		downloads = downloads || script.Network
	}
	return sandbox.Options{Config: s.Sandbox, StateDir: s.StateDir, Private: []string{s.AuditLog}, Downloads: downloads, Hosts: s.AllowNetwork}
}

// networkWarning is "" unless --allow-network does not do what the operator would expect.
func (s settings) networkWarning() string {
	switch {
	case len(s.AllowNetwork) == 0:
	case !s.trusted() || len(s.Scripts) == 0 && !s.Commands.On():
		return "--allow-network has no effect, as no program may run; add --allow-run"
	case s.Sandbox.Mode == sandbox.ModeOff:
		return `--allow-network has no effect: with [sandbox] mode = "off", programs reach every host`
	}
	return ""
}

// checkHooks refuses hooks that would not run. Scripts that are not granted are merely absent, but
// without its hooks a config would allow more than it says.
func (s settings) checkHooks() error {
	if len(s.Hooks) > 0 && !s.trusted() {
		return errors.New(s.configFile + `: [[hooks]] start programs, which the read-only profile never does; set profile = "trusted" or remove them`)
	}
	return nil
}

func (g *generation) hooks(s settings, root string) registry.Hooks {
	if len(s.Hooks) == 0 {
		return registry.Hooks{}
	}
	launcher := proc.NewLauncher()
	g.closers = append(g.closers, launcher.Close)
	finder := proc.NewFinder(root, os.Getenv, s.served...).WithoutShims()
	hooks := registry.Hooks{Launcher: launcher, Finder: finder, Dir: filepath.Dir(s.configFile), Env: s.Sandbox.Env}
	for _, hook := range s.Hooks {
		hook.Argv = slices.Clone(hook.Argv)
		for i, word := range hook.Argv {
			path := filepath.Join(hooks.Dir, word)
			info, err := os.Stat(path)
			if named := strings.ContainsAny(word, `/\`); !filepath.IsAbs(word) && (i == 0 && named || i > 0 && err == nil && !info.IsDir()) {
				hook.Argv[i] = path
			}
		}
		hooks.List = append(hooks.List, hook)
	}
	// Interpreters load modules from the working folder, so it must not be one that the client writes.
	if finder.InWorkspace(hooks.Dir) {
		hooks.Dir = filepath.VolumeName(root) + string(filepath.Separator)
	}
	return hooks
}

// hookFiles run outside the sandbox, so a write to one would be a way out.
func hookFiles(s settings) (paths []policy.NamedPath) {
	for _, hook := range s.Hooks {
		for _, word := range hook.Argv {
			paths = append(paths, policy.NamedPath{Path: fileNamedBy(word, filepath.Dir(s.configFile)), Name: "a file in the argv of a hook"})
		}
	}
	return paths
}

// suggestedScripts gives doctor's advice for the kinds of project that workspace_info has found.
func suggestedScripts(s settings, info registry.Result) string {
	found, ok := info.(interface{ SuggestedScripts() []string })
	if !ok || len(s.Scripts) > 0 || s.Commands.On() || len(found.SuggestedScripts()) == 0 {
		return ""
	}
	return "\nTo let an agent run tests, pass --allow-run. To let it run only these, in the trusted profile, add to the config:\n\n" + strings.Join(found.SuggestedScripts(), "\n")
}
