// Package testkit gives tests the real things that they run against: programs, folders, git, and
// the built binary behind a stdio client. The product never imports it, and it imports nothing of
// the product, so any package's tests may.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

var findRepoRoot = sync.OnceValues(func() (string, error) {
	dir, err := os.Getwd()
	for err == nil {
		_, err = os.Stat(filepath.Join(dir, "go.mod"))
		if err == nil {
			return dir, nil
		}
		if parent := filepath.Dir(dir); parent != dir {
			dir, err = parent, nil
		}
	}
	return "", err
})

// RepoRoot is the top of Paddock's own source tree.
func RepoRoot(t testing.TB) string {
	t.Helper()
	root, err := findRepoRoot()
	Must(t, err)
	return root
}

// ToolDirs are the folders into which `make tools` installs the programs that tests need.
func ToolDirs(t testing.TB) []string {
	t.Helper()
	tools := filepath.Join(RepoRoot(t), ".tools")
	return []string{filepath.Join(tools, "bin"), filepath.Join(tools, "node_modules", ".bin")}
}

// Need returns the path of a program, from ToolDirs or else PATH. Without it the test is Missing.
func Need(t testing.TB, program string) string {
	t.Helper()
	for _, dir := range ToolDirs(t) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path
		}
	}
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program)
	}
	return path
}

// Missing skips the test for want of something. Under CI=true it fails, so that no test goes unrun.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing, and CI must run this test", what)
	}
	t.Skipf("skipped: %s is missing; `make tools` installs what the tests need", what)
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
