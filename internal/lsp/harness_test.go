package lsp

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/patch"
	"paddock/internal/proc"
	"paddock/internal/sandbox"
	"paddock/internal/testkit"
	"paddock/internal/workspace"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	if len(os.Args) == 4 && os.Args[1] == fakeFlag {
		serveFake(os.Args[2], os.Args[3])
	}
	os.Exit(m.Run())
}

// bench is a pool over a real folder. Files named ../x lie outside the workspace.
type bench struct {
	*testing.T
	pool *Pool
	env  Env
	root string
}

func newBench(t *testing.T, files testkit.Files, configs map[string]servers.Config) *bench {
	t.Parallel()
	root := testkit.Tree(t, testkit.Files{"repo/": ""}) + string(os.PathSeparator) + "repo"
	testkit.Write(t, root, files)
	ws, err := workspace.Open(workspace.Options{Root: root})
	testkit.Must(t, err)
	searchPath := strings.Join(append(testkit.ToolDirs(t), os.Getenv("PATH")), string(os.PathListSeparator))
	finder := proc.NewFinder(root, func(name string) string {
		if name == "PATH" {
			return searchPath
		}
		return os.Getenv(name)
	})
	launcher := proc.NewLauncher()
	b := &bench{T: t, pool: NewPool(finder, launcher, nil, configs), root: root}
	b.env = Env{Workspace: ws, Progress: func(string) {}, Containing: b.containing}
	t.Cleanup(func() {
		b.pool.Close()
		launcher.Close()
		_ = ws.Close()
	})
	return b
}

// lookIn has servers looked for in a folder first.
func (b *bench) lookIn(folder string) {
	usual := b.pool.finder
	b.pool.finder = proc.NewFinder(b.root, func(name string) string {
		if name == "PATH" {
			return folder + string(os.PathListSeparator) + usual.Getenv(name)
		}
		return usual.Getenv(name)
	})
}

// confine has servers run in the sandbox.
func (b *bench) confine() {
	b.Helper()
	if runtime.GOOS == "windows" {
		b.Skip("skipped: Windows has no sandbox")
	}
	b.pool.sandbox = sandbox.New(b.pool.launcher, b.pool.finder, sandbox.Options{StateDir: filepath.Join(b.root, "..", "state")})
	if err := b.pool.sandbox.Check(); err != nil {
		testkit.Missing(b, "a sandbox: "+err.Error())
	}
}

func (b *bench) containing(ctx context.Context, folder, text string, _ bool, keep func(string) bool) (files []workspace.Path, err error) {
	listing, err := b.env.Workspace.Walk(ctx, b.path(folder), workspace.WalkOptions{})
	if err != nil {
		return nil, err
	}
	for _, entry := range listing.Entries {
		if entry.Kind == workspace.Regular && keep(entry.Path.String()) {
			if content, _ := b.env.Workspace.ReadFile(entry.Path); bytes.Contains(content, []byte(text)) {
				files = append(files, entry.Path)
			}
		}
	}
	return files, nil
}

func (b *bench) write(name, content string) { testkit.Write(b, b.root, testkit.Files{name: content}) }

func (b *bench) path(name string) workspace.Path {
	b.Helper()
	file, err := b.env.Workspace.Resolve(name)
	testkit.Must(b, err)
	return file
}

// at is the first place in a file where the text stands.
func (b *bench) at(name, text string) textdoc.Target {
	b.Helper()
	source, err := b.pool.Load(b.env.Workspace, b.path(name))
	testkit.Must(b, err)
	offset := bytes.Index(source.Text, []byte(text))
	if offset < 0 {
		b.Fatalf("%s does not hold %q", name, text)
	}
	return textdoc.Target{Source: source, Offset: offset}
}

// navigate gives the places as "PATH:LINE PATH:LINE".
func (b *bench) navigate(action Action, name, text string) (string, Places) {
	b.Helper()
	answer, err := b.pool.Navigate(b.Context(), b.env, action, b.at(name, text))
	testkit.Must(b, err)
	var places []string
	for _, place := range answer.Places {
		places = append(places, fmt.Sprintf("%s:%d", place.Path, place.Line))
	}
	return strings.Join(places, " "), answer
}

func (b *bench) wantPlaces(action Action, name, text, want string) Places {
	b.Helper()
	got, answer := b.navigate(action, name, text)
	if got != want || answer.Partial {
		b.Errorf("%s of %q in %s: got %q (partial: %v), want %q", action, text, name, got, answer.Partial, want)
	}
	return answer
}

func (b *bench) hover(name, text string) string {
	b.Helper()
	description, _, err := b.pool.Hover(b.Context(), b.env, b.at(name, text))
	testkit.Must(b, err)
	return description
}

// diagnose gives a line for each diagnostic.
func (b *bench) diagnose(names ...string) string {
	b.Helper()
	var files []workspace.Path
	for _, name := range names {
		files = append(files, b.path(name))
	}
	answer, err := b.pool.Diagnose(b.Context(), b.env, Check{Files: files})
	testkit.Must(b, err)
	var lines string
	for _, found := range answer.Diagnostics {
		lines += fmt.Sprintf("%s:%d:%d %s %s\n", found.Path, found.Line, found.Column, found.Severity, found.Message)
	}
	return lines
}

func (b *bench) wantClean(names ...string) {
	b.Helper()
	if got := b.diagnose(names...); got != "" {
		b.Errorf("diagnostics of %s:\n%s", names, got)
	}
}

func (b *bench) wantHas(got string, want ...string) {
	b.Helper()
	for _, part := range want {
		if !strings.Contains(got, part) {
			b.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

func (b *bench) wantFault(err error, code fault.Code, part string) {
	b.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), part) {
		b.Errorf("got %v, want %s with %q", err, code, part)
	}
}

// rename writes the edits as another program would, keeping any byte-order mark.
func (b *bench) rename(name, text, newName string) error {
	b.Helper()
	files, _, err := b.pool.Rename(b.Context(), b.env, b.at(name, text), newName)
	for _, file := range files {
		edited, err := patch.ApplyEdits(file.Source.Text, file.Edits)
		testkit.Must(b, err)
		b.write(file.Source.Path.String(), string(file.Source.Raw[:len(file.Source.Raw)-len(file.Source.Text)])+string(edited))
	}
	return err
}
