package testkit

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
)

// Files maps names, written with "/", to contents. A name that ends in "/" is an empty folder.
type Files map[string]string

// TempDir is t.TempDir with its links resolved, as macOS keeps temporary folders behind one.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	return dir
}

// WineTempDir is TempDir for a test that also runs under Wine 8.0, where os.RemoveAll fails.
func WineTempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "paddock-test-")
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) }) // under Wine it goes with the prefix
	return dir
}

// Tree makes a temporary folder that holds files.
func Tree(t testing.TB, files Files) string {
	t.Helper()
	dir := TempDir(t)
	Write(t, dir, files)
	return dir
}

// Write puts files under dir, making folders on the way.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		skipIfUnstorable(t, name)
		path := filepath.Join(dir, filepath.FromSlash(name))
		if strings.HasSuffix(name, "/") {
			Must(t, os.MkdirAll(path, 0o755))
			continue
		}
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		Must(t, os.WriteFile(path, []byte(content), 0o644))
	}
}

// skipIfUnstorable skips a test that needs a name which this system's disks refuse.
func skipIfUnstorable(t testing.TB, name string) {
	t.Helper()
	if runtime.GOOS != "linux" && !utf8.ValidString(name) ||
		runtime.GOOS == "windows" && strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || strings.ContainsRune(`<>:"|?*\`, r) }) {
		t.Skipf("skipped: no file here can be named %q", name)
	}
}

// NeedModes skips a test of permission bits where files have none.
func NeedModes(t testing.TB) {
	t.Helper()
	SkipOnWindows(t, "has no permission bits")
}

// SkipOnWindows skips a test of something that cannot happen there. why follows the word Windows.
func SkipOnWindows(t testing.TB, why string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("skipped: Windows " + why)
	}
}

// Read returns the content of a file under dir.
func Read(t testing.TB, dir, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, filepath.FromSlash(name)))
	Must(t, err)
	return string(content)
}

// Symlink makes name, under dir, a link to target.
func Symlink(t testing.TB, dir, name, target string) {
	t.Helper()
	path := filepath.Join(dir, filepath.FromSlash(name))
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.Symlink(filepath.FromSlash(target), path))
}

// Hash is the hash that replies print for a file with this content.
func Hash(content string) string {
	sum := sha256.Sum256([]byte(content))
	return fmt.Sprintf("sha256:%x", sum[:8])
}

// Snapshot describes everything under dir, .git included, by mode and by hash or link target. Two
// equal snapshots mean that nothing changed.
func Snapshot(t testing.TB, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		name := filepath.ToSlash(path[len(dir)+1:])
		found[name] = info.Mode().String()
		switch {
		case info.Mode().IsRegular():
			found[name] += " " + Hash(Read(t, dir, name))
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(path)
			found[name] += " " + filepath.ToSlash(target)
			return err
		}
		return nil
	}))
	return found
}
