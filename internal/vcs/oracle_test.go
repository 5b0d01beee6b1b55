package vcs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"paddock/internal/patch"
	"paddock/internal/testkit"
	"paddock/internal/vcs"
	"paddock/internal/workspace"
)

type files = testkit.Files

// TestMain keeps the Git settings of the person who runs the tests out of this process.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"XDG_CONFIG_HOME": os.DevNull, "GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1"} {
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

// twin is one checkout as git sees it and as a resident Paddock does.
type twin struct {
	*testkit.Repo
	t      *testing.T
	ws     *workspace.Workspace
	engine vcs.Engine
}

func watch(t *testing.T, dir string, gitDirs ...string) *twin {
	t.Helper()
	w := &twin{Repo: testkit.OpenRepo(t, dir), t: t}
	ws, err := workspace.Open(workspace.Options{Root: dir, Git: &w.engine, GitDirs: gitDirs})
	testkit.Must(t, err)
	t.Cleanup(func() { ws.Close() })
	w.ws = ws
	return w
}

// lines is a file long enough for a small edit to leave it recognisable.
func lines(word string) string {
	var out strings.Builder
	for i := range 20 {
		out.WriteString(word + " " + strings.Repeat("x", i) + "\n")
	}
	return out.String()
}

func newTwin(t *testing.T) *twin {
	t.Helper()
	return watch(t, testkit.NewRepo(t, files{"a.txt": lines("a"), "dir/b.txt": lines("b"), "dir/sub/c.txt": lines("c"), "other/d.txt": lines("d")}).Dir)
}

func (w *twin) clone(options ...string) *twin {
	w.t.Helper()
	dir := testkit.TempDir(w.t)
	w.Git("config", "uploadpack.allowFilter", "true")
	w.Git(append(append([]string{"clone", "-q"}, options...), "file://"+filepath.ToSlash(w.Dir), dir)...)
	return watch(w.t, dir)
}

// run runs git commands that are written as one string each.
func (w *twin) run(commands ...string) {
	w.t.Helper()
	for _, command := range commands {
		w.Git(strings.Fields(command)...)
	}
}

func (w *twin) path(name string) string { return filepath.Join(w.Dir, filepath.FromSlash(name)) }

func (w *twin) remove(name string) { testkit.Must(w.t, os.RemoveAll(w.path(name))) }

func (w *twin) open(path string) *vcs.Checkout {
	w.t.Helper()
	checkout, err := w.engine.Open(w.ws, path)
	testkit.Must(w.t, err)
	return checkout
}

func (w *twin) status(path string) string {
	w.t.Helper()
	status, err := w.open(path).Status(w.t.Context())
	testkit.Must(w.t, err)
	out := status.Branch.String() + "\n"
	for _, entry := range status.Entries {
		out += entry.String() + "\n"
	}
	return out
}

// diff gives the patch, with a closing line for each withheld file.
func (w *twin) diff(path string, selection vcs.Selection) (string, error) {
	w.t.Helper()
	checkout := w.open(path)
	sides, err := checkout.Select(w.t.Context(), selection)
	if err != nil {
		return "", err
	}
	changed, err := checkout.Diff(w.t.Context(), sides)
	out, withheld := "", ""
	for _, file := range changed {
		loaded, err := file.Load(w.t.Context())
		switch {
		case err != nil:
			return "", err
		case loaded.Withheld != "":
			withheld += "[" + loaded.Path + ": " + loaded.Withheld + "]\n"
		case loaded.Binary:
			out += string(loaded.BinaryPatch().Bytes())
		default:
			out += string(loaded.Patch(patch.Options{Context: patch.DefaultContext}).Bytes())
		}
	}
	return out + withheld, err
}

// ask runs git so that it leaves the index alone, and the next comparison meets the same stale stat data.
func (w *twin) ask(args ...string) string {
	w.t.Helper()
	return w.Git(append([]string{"--no-optional-locks", "-c", "core.quotePath=false", "-c", "diff.autoRefreshIndex=false"}, args...)...)
}

func (w *twin) checkStatus(path string) string {
	w.t.Helper()
	got, want := w.status(path), w.ask("status", "--porcelain=v1", "--branch", "--", filepath.Clean(path))
	if got != want {
		w.t.Fatalf("status of %q:\n%sgit's:\n%s", path, got, want)
	}
	return got
}

// Two deflaters need not agree, so encoded files are checked by applying them.
var encodedFile = regexp.MustCompile(`(?m)^(literal|delta) \d+\n(.+\n)*\n`)

// checkDiff compares a patch with git's, byte for byte.
func (w *twin) checkDiff(selection vcs.Selection, gitArgs ...string) string {
	w.t.Helper()
	got, err := w.diff("", selection)
	testkit.Must(w.t, err)
	want := w.ask(append([]string{"diff", "--binary"}, gitArgs...)...)
	if encodedFile.ReplaceAllString(got, "") != encodedFile.ReplaceAllString(want, "") {
		w.t.Fatalf("diff of %+v:\n%sgit's:\n%s", selection, got, want)
	}
	return got
}

// inScratchIndex runs git commands on a copy of the index, and returns the tree that it then holds.
func (w *twin) inScratchIndex(stdin string, commands ...string) string {
	w.t.Helper()
	scratch := filepath.Join(w.t.TempDir(), "index")
	real := strings.TrimSpace(w.Git("rev-parse", "--path-format=absolute", "--git-path", "index"))
	if info, err := os.Stat(real); err == nil {
		testkit.Must(w.t, os.WriteFile(scratch, []byte(testkit.Read(w.t, real, "")), 0o644))
		testkit.Must(w.t, os.Chtimes(scratch, info.ModTime(), info.ModTime()))
	}
	w.Env = []string{"GIT_INDEX_FILE=" + scratch}
	defer func() { w.Env = nil }()
	for _, command := range commands {
		if _, err := w.Try(stdin, strings.Fields(command)...); err != nil {
			w.t.Fatalf("%v\n%s", err, stdin)
		}
	}
	return strings.TrimSpace(w.Git("write-tree"))
}

// checkApplies has git apply a patch to one tree, which must give the other.
func (w *twin) checkApplies(diff, before, after string) {
	w.t.Helper()
	if got := w.inScratchIndex(diff, "read-tree "+before, "apply --cached --allow-empty"); got != after {
		w.t.Fatalf("applying\n%sleaves out\n%s", diff, w.Git("diff", got, after))
	}
}

// check holds status and both diffs of uncommitted work against git's, and returns the status.
func (w *twin) check() string {
	w.t.Helper()
	status := w.checkStatus("")
	base := "HEAD"
	if strings.HasPrefix(status, "## No commits") {
		base = strings.TrimSpace(w.Git("mktree"))
	}
	if !regexp.MustCompile(`(?m)^(U.|.U|AA|DD) `).MatchString(status) {
		w.checkDiff(vcs.Selection{Staged: true}, "--staged")
	}
	everything := w.inScratchIndex("", "add -A")
	w.checkApplies(w.checkDiff(vcs.Selection{}, base, everything), base, everything)
	return status
}

// expect is check for a case that must give these lines, so that it is known to test what it says.
func (w *twin) expect(lines ...string) {
	w.t.Helper()
	w.has(w.check(), lines...)
}

func (w *twin) has(output string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			w.t.Fatalf("no %q in\n%s", part, output)
		}
	}
}
