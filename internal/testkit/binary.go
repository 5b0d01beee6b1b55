package testkit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Binary returns the path of paddock, built once with the test's own -race and portable settings.
// PADDOCK_TEST_BINARY names one to use instead.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildBinary()
	Must(t, err)
	return path
}

var buildBinary = sync.OnceValues(func() (string, error) {
	root, err := findRepoRoot()
	if err != nil {
		return "", err
	}
	// go test keys its cache on the folders that a test opens. Without this walk, a result would
	// outlive a change to the product.
	for _, dir := range []string{"cmd", "internal"} {
		if err := filepath.WalkDir(filepath.Join(root, dir), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return "", err
		}
	}
	if path := os.Getenv("PADDOCK_TEST_BINARY"); path != "" {
		return path, nil
	}
	variant, flags := buildFlags()
	path := filepath.Join(root, "bin", variant, "paddock")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	// Packages are tested side by side. The first builds, and the rest find the binary up to date.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", append(append([]string{"build", "-buildvcs=false", "-ldflags=-w", "-o", path}, flags...), "./cmd/paddock")...)
	cmd.Dir, cmd.Env = root, startEnviron
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building paddock: %w\n%s", err, out)
	}
	return path, nil
})

// startEnviron is kept from before any t.Setenv, which could move Go's caches.
var startEnviron = os.Environ()

func buildFlags() (variant string, flags []string) {
	variant = "test"
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "-race" && setting.Value == "true":
			variant, flags = variant+"-race", append(flags, "-race")
		case setting.Key == "-trimpath" && setting.Value == "true":
			flags = append(flags, "-trimpath")
		case setting.Key == "-tags" && strings.Contains(setting.Value, "portable"):
			variant, flags = variant+"-"+setting.Value, append(flags, "-tags="+setting.Value)
		}
	}
	return variant, flags
}

// Command prepares paddock without starting it. It has a home folder of its own, and so its own
// state folder, and its PATH is searchPath. Append to Env to change any of that.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(Binary(t), args...)
	cmd.Dir = TempDir(t)
	// The race detector otherwise sleeps for a second at every exit.
	cmd.Env = append(Environ(cmd.Dir), "PATH="+searchPath(t), "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	return cmd
}

// Outcome is how a command ended.
type Outcome struct {
	Stdout, Stderr string
	Status         int
}

// Run runs a command to its end. An exit status other than 0 is not a failure of the test.
func Run(t testing.TB, cmd *exec.Cmd) Outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		Must(t, err)
	}
	return Outcome{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}
