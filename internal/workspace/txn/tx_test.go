package txn_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

// contentsOf reads a whole view through the package's own API.
func contentsOf(t *testing.T, w *workspace.Workspace) map[string]string {
	contents := map[string]string{}
	for _, entry := range site.Walk(t, w, "", workspace.WalkOptions{IncludeIgnored: true}).Entries {
		info, err := w.Stat(entry.Path)
		testkit.Must(t, err)
		contents[entry.Path.String()] = entry.Kind.String() + info.Target
		if entry.Kind == workspace.Regular {
			content, err := w.ReadFile(entry.Path)
			testkit.Must(t, err)
			contents[entry.Path.String()] = fmt.Sprint(info.Mode&0o100, " ", string(content))
		}
	}
	return contents
}

// TestStagedChangesEqualDirectOnes does random operations twice: committed one by one, and staged
// together, some through a nested transaction. The trees must agree before and after the commit.
func TestStagedChangesEqualDirectOnes(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 3))
		start := func() *workspace.Workspace {
			root := testkit.Tree(t, testkit.Files{"a/a": "1", "a/b/a": "1", "a/b/b": "2", "b": "2", "c/": ""})
			testkit.Symlink(t, root, "a/c", "b")
			testkit.Must(t, os.Chmod(filepath.Join(root, "b"), 0o755))
			return site.Open(t, workspace.Options{Root: root, Writable: true})
		}
		direct, batched := start(), start()
		untouched := testkit.Snapshot(t, batched.Root())
		batch := txn.Begin(t.Context(), batched)
		name := func() string {
			return strings.Join([]string{site.Pick(random, "a", "b", "c"), site.Pick(random, "", "a", "b", "c"), site.Pick(random, "", "", "a", "b")}, "/")
		}
		var log []string
		for range 14 {
			from, to, content, kind := name(), name(), site.Pick(random, "1", "2", "3"), random.IntN(6)
			var expected text.HashPrefix
			if current, err := os.ReadFile(filepath.Join(direct.Root(), from)); err == nil {
				expected = site.VersionOf(string(current))
			}
			operate := func(tx *txn.Tx) error {
				switch kind {
				case 0:
					return tx.Delete(from, expected, true)
				case 1:
					return tx.MakeFolder(from)
				case 2, 3:
					return tx.Move(from, to, expected)
				default:
					return tx.Write(from, expected, site.Constant(content))
				}
			}
			committed := func(w *workspace.Workspace) error {
				tx := txn.Begin(t.Context(), w)
				err := operate(tx)
				if err == nil {
					_, err = tx.Commit()
				}
				return err
			}
			want := committed(direct)
			var got error
			if random.IntN(2) == 0 {
				got = operate(batch)
			} else {
				got = committed(batch.View())
			}
			log = append(log, fmt.Sprintln(kind, from, to, content, want))
			if fmt.Sprint(got) != fmt.Sprint(want) || fault.Is(want, fault.Internal) || fault.Is(want, fault.Unavailable) {
				t.Fatalf("seed %d: staged gives %v after\n%s", seed, got, log)
			}
		}
		want := contentsOf(t, direct)
		if got := contentsOf(t, batch.View()); !maps.Equal(got, want) || !maps.Equal(untouched, testkit.Snapshot(t, batched.Root())) {
			t.Fatalf("seed %d: the staged view is\n%q, not\n%q after\n%s", seed, got, want, log)
		}
		if _, err := batch.Commit(); err != nil {
			t.Fatalf("seed %d: %v after\n%s", seed, err, log)
		}
		if got := contentsOf(t, batched); !maps.Equal(got, want) {
			t.Fatalf("seed %d: the commit gives\n%q, not\n%q after\n%s", seed, got, want, log)
		}
	}
}

func TestCommitChecksTheDiskAgain(t *testing.T) {
	for name, outside := range map[string]testkit.Files{
		"an edited file":            {"edited": "theirs"},
		"a file to delete":          {"folder/file": "theirs"},
		"a file to move":            {"source": "theirs"},
		"a name that was free":      {"new/file": "theirs"},
		"a move's destination":      {"destination": "theirs"},
		"a newcomer in a folder":    {"folder/newcomer": "theirs"},
		"a file in a folder's name": {"new": "theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			root := testkit.Tree(t, testkit.Files{"edited": "old", "folder/file": "old", "source": "old"})
			tx := txn.Begin(t.Context(), site.Open(t, workspace.Options{Root: root, Writable: true}))
			testkit.Must(t, tx.Edit("edited", site.VersionOf("old"), site.Constant("ours")))
			testkit.Must(t, tx.Write("new/file", "", site.Constant("ours")))
			testkit.Must(t, tx.Delete("folder", "", true))
			testkit.Must(t, tx.Move("source", "destination", site.VersionOf("old")))
			testkit.Write(t, root, outside)
			before := testkit.Snapshot(t, root)
			if _, err := tx.Commit(); !fault.Is(err, fault.Stale) {
				t.Errorf("got %v", err)
			}
			if after := testkit.Snapshot(t, root); !maps.Equal(before, after) {
				t.Errorf("the tree changed: %q", slices.Sorted(maps.Keys(after)))
			}
		})
	}
}

func TestFolderSwappedForLinkIsRefused(t *testing.T) {
	for _, target := range []string{"../outside", ".ssh"} {
		work := testkit.Tree(t, testkit.Files{"root/d/x": "same", "root/.ssh/x": "same", "outside/x": "same"})
		root := filepath.Join(work, "root")
		w := site.Open(t, workspace.Options{Root: root, Writable: true})
		file, err := w.Resolve("d/x")
		testkit.Must(t, err)
		edit, create := txn.Begin(t.Context(), w), txn.Begin(t.Context(), w)
		testkit.Must(t, edit.Edit("d/x", site.VersionOf("same"), site.Constant("ours")))
		testkit.Must(t, create.Write("d/new", "", site.Constant("ours")))

		testkit.Must(t, os.RemoveAll(filepath.Join(root, "d")))
		testkit.Symlink(t, root, "d", target)
		before := testkit.Snapshot(t, work)
		_, readErr := w.ReadFile(file)
		_, statErr := w.Stat(file)
		_, editErr := edit.Commit()
		_, createErr := create.Commit()
		if readErr == nil || statErr == nil || editErr == nil || createErr == nil || !maps.Equal(before, testkit.Snapshot(t, work)) {
			t.Errorf("through %s: read %v, stat %v, edit %v, create %v", target, readErr, statErr, editErr, createErr)
		}
	}
}

func TestReadOnlyWorkspaceHasNoWriter(t *testing.T) {
	w := site.Open(t, workspace.Options{Root: testkit.TempDir(t)})
	if err := txn.Begin(t.Context(), w).Write("x", "", site.Constant("")); !fault.Is(err, fault.Denied) {
		t.Errorf("got %v", err)
	}
}
