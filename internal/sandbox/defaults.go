package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/sandbox/gocache"
	"paddock/internal/workspace/confine"
)

// runDefaults gives the variables that make a run's tools work in the sandbox as they do outside it,
// and what they need to read for that.
func (s *Sandbox) runDefaults(survey *confine.Survey, home string, network bool) (variables, read []string) {
	if !survey.Ignores("__pycache__", "module.pyc") {
		// Python still reads the bytecode that is there.
		variables = append(variables, "PYTHONDONTWRITEBYTECODE=1")
	}
	if !network {
		// Otherwise Cargo tries to update its index before it uses the packages that it has.
		variables = append(variables, "CARGO_NET_OFFLINE=true")
	}
	if cargo := cargoHome(s.finder); !s.options.Downloads && canBuildFrom(cargo) {
		// Cargo's fingerprints hold each dependency's path. Under another, a run would rebuild all of
		// the user's target folder, and the user all of the run's.
		variables = append(variables, "CARGO_HOME="+cargo)
		if runtime.GOOS == "darwin" {
			// Cargo does without a lock that it may not write, but not without one that looks missing.
			read = append(read, cargo+"/.package-cache", cargo+"/.package-cache-mutate")
		}
	}
	if program, executable := s.lendGoCache(home); program != "" {
		variables, read = append(variables, "GOCACHEPROG="+program), append(read, executable)
	}
	return variables, read
}

// canBuildFrom reports whether Cargo's home has packages.
func canBuildFrom(cargo string) bool {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(cargo, name))
		return err == nil
	}
	return has("registry") || has("git")
}

// lendGoCache gives the GOCACHEPROG through which a run borrows from the user's build cache, and
// Paddock's executable, which that starts. With no program, the first build is cold.
func (s *Sandbox) lendGoCache(home string) (program, executable string) {
	cache := goSetting(s.finder, "GOCACHE")
	if base := s.finder.Getenv("XDG_CACHE_HOME"); base != "" && runtime.GOOS != "darwin" {
		cache = cmp.Or(cache, filepath.Join(base, "go-build"))
	}
	cache, found := proc.Installed(cmp.Or(cache, filepath.Join(s.finder.Getenv("HOME"), gocache.Folder())))
	if !found || !filepath.IsAbs(cache) || s.finder.InWorkspace(cache) || slices.Contains(s.options.Env, "GOCACHE") {
		return "", ""
	}
	executable, _ = os.Executable() // if it is not known, it is not found
	executable, found = proc.Installed(executable)
	state, _ := proc.Installed(s.options.StateDir)
	// The go command fails if it cannot start the program, so that must not lie in what is hidden.
	if !found || s.finder.InWorkspace(executable) || policy.Within(state, executable) {
		return "", ""
	}
	program, ok := gocache.Program(executable)
	if !ok || s.goCache.Offer(cache, home) != nil {
		return "", ""
	}
	return program, executable
}
