package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"paddock/internal/testkit"
)

// journalOf is the folder of the one journal in a state folder.
func journalOf(t *testing.T, state string) string {
	t.Helper()
	dirs, _ := filepath.Glob(filepath.Join(state, "journal", "*"))
	if len(dirs) != 1 {
		t.Fatalf("the journals are %q", dirs)
	}
	return dirs[0]
}

// Each server recovers from the last one's death, and is then killed in the middle of a change.
func TestKillsLeaveEachChangeWholeOrAbsent(t *testing.T) {
	t.Parallel()
	const kills, files = 200, 8
	treeAt := func(version int) testkit.Files {
		tree := testkit.Files{}
		for i := range files {
			tree[fmt.Sprintf("d%d/f%d.txt", i%3, i)] = fmt.Sprintln("version", version)
		}
		return tree
	}
	patchFrom := func(version int) testkit.Args {
		var patches []testkit.Args
		for name, content := range treeAt(version) {
			patches = append(patches, testkit.Args{"path": name, "expected_hash": testkit.Hash(content),
				"hunks": []testkit.Args{{"old": content, "new": fmt.Sprintln("version", version+1)}}})
		}
		return testkit.Args{"files": patches}
	}
	root, state := testkit.Tree(t, treeAt(0)), testkit.TempDir(t)
	entries := len(testkit.Snapshot(t, root))
	// versionOnDisk is -1 for a mixture.
	versionOnDisk := func() (version int) {
		_, _ = fmt.Sscanf(testkit.Read(t, root, "d0/f0.txt"), "version %d", &version)
		for name, content := range treeAt(version) {
			if testkit.Read(t, root, name) != content {
				return -1
			}
		}
		return version
	}
	server := testkit.ServeTrusted(t, root, "--state-dir", state)
	server.OK("fs_patch", patchFrom(0))
	dir, random := journalOf(t, state), rand.New(rand.NewPCG(1, 2))

	version, mixtures, underWay := 1, 0, 0
	for kill := range kills {
		_, reply := server.Begin("tools/call", testkit.CallParams("fs_patch", patchFrom(version)))
		// The kill follows the first sight of a stage: the draft, the armed record, or a first rename.
		first := filepath.Join(root, "d0", "f0.txt")
		before, err := os.Stat(first)
		testkit.Must(t, err)
		cue := []string{filepath.Join(dir, "draft"), filepath.Join(dir, "pending"), first, first}[kill%4]
		for len(reply) == 0 {
			if seen, err := os.Stat(cue); err == nil && !os.SameFile(seen, before) {
				break
			}
			time.Sleep(20 * time.Microsecond)
		}
		if random.IntN(4) == 0 {
			time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
		}
		server.Signal(os.Kill)
		server.Wait()
		if versionOnDisk() < 0 {
			mixtures++
		}
		if left, _ := filepath.Glob(filepath.Join(dir, "[dp][re][an]*")); len(left) > 0 {
			underWay++
		}

		server = testkit.ServeTrusted(t, root, "--state-dir", state)
		found := versionOnDisk()
		if found != version+1 && (found != version || len(reply) > 0) || len(testkit.Snapshot(t, root)) != entries {
			t.Fatalf("kill %d, of the change from version %d, left %v\n%s", kill, version, testkit.Snapshot(t, root), server.Stderr())
		}
		version = found
	}
	t.Logf("of %d kills, %d met a change under way and %d a mixture of versions", kills, underWay, mixtures)
	if underWay == 0 {
		t.Error("no kill came in time to prove anything")
	}
	if recorded := strings.Count(server.OK("fs_history", testkit.Args{"action": "list", "limit": 1000, "max_bytes": 1 << 20}), "fs_patch"); recorded != version {
		t.Errorf("%d changes were made and %d recorded", version, recorded)
	}
	server.OK("fs_history", `{"action":"undo"}`)
	if versionOnDisk() != version-1 {
		t.Errorf("undo led from version %d to %d", version, versionOnDisk())
	}
}

func TestTwoProcessesLoseNoEdit(t *testing.T) {
	t.Parallel()
	const each = 500
	root, state := testkit.Tree(t, testkit.Files{"log.txt": "end\n"}), testkit.TempDir(t)
	servers := []*testkit.Client{testkit.ServeTrusted(t, root, "--state-dir", state), testkit.ServeTrusted(t, root, "--state-dir", state)}
	var writers sync.WaitGroup
	var stale [2]int
	for who, server := range servers {
		writers.Go(func() {
			for n := 0; n < each; {
				content, _ := os.ReadFile(filepath.Join(root, "log.txt"))
				switch reply, failed := server.Call("fs_patch", testkit.Args{"path": "log.txt", "expected_hash": testkit.Hash(string(content)),
					"hunks": []testkit.Args{{"old": "end", "new": fmt.Sprintf("%d.%d\nend", who, n)}}}); {
				case !failed:
					n++
				case strings.HasPrefix(reply, "stale:"):
					stale[who]++
				default:
					t.Error(reply)
					return
				}
			}
		})
	}
	writers.Wait()
	var next [2]int
	lines := strings.Fields(testkit.Read(t, root, "log.txt"))
	for _, line := range lines[:len(lines)-1] {
		who := line[0] - '0'
		next[who]++
		if line != fmt.Sprintf("%d.%d", who, next[who]-1) {
			t.Fatalf("%s stands where edit %d should", line, next[who]-1)
		}
	}
	t.Logf("stale attempts: %v", stale)
	if next != [2]int{each, each} || stale[0]+stale[1] == 0 {
		t.Fatalf("%v edits are there", next)
	}
	if recorded := strings.Count(servers[0].OK("fs_history", testkit.Args{"action": "list", "limit": 2000, "max_bytes": 1 << 20}), "fs_patch"); recorded != 2*each {
		t.Errorf("%d edits are recorded", recorded)
	}
	// Either process undoes the other's edits, in the order in which they were made.
	const undone = 20
	for i := range undone {
		servers[i%2].OK("fs_history", `{"action":"undo"}`)
	}
	if got, want := testkit.Read(t, root, "log.txt"), strings.Join(lines[:2*each-undone], "\n")+"\nend\n"; got != want {
		t.Errorf("after %d undos the file ends %q", undone, got[len(got)-40:])
	}
}

func TestNewerJournalStopsWritesAndNothingElse(t *testing.T) {
	t.Parallel()
	root, state := testkit.Tree(t, testkit.Files{"a.txt": "a\n"}), testkit.TempDir(t)
	first := testkit.ServeTrusted(t, root, "--state-dir", state)
	first.OK("workspace_info", nil)
	first.OK("fs_history", `{"action":"list"}`)
	if len(testkit.Snapshot(t, state)) > 0 {
		t.Error("the state folder was written before any change")
	}
	first.OK("fs_write", `{"path":"b.txt","content":""}`)
	testkit.Write(t, journalOf(t, state), testkit.Files{"format": "paddock journal 2\n", "pending": "as a newer release writes it"})
	stored, tree := testkit.Snapshot(t, state), testkit.Snapshot(t, root)

	if reader := testkit.Serve(t, root, "--state-dir", state); reader.Stderr() != "" {
		t.Errorf("the read-only profile looked at the journal: %s", reader.Stderr())
	}
	server := testkit.ServeTrusted(t, root, "--state-dir", state)
	server.OK("fs_read", `{"path":"a.txt"}`)
	for _, report := range []string{
		server.Stderr(), server.OK("workspace_info", nil),
		server.Fails("unavailable", "fs_write", `{"path":"c.txt","content":""}`),
		server.Fails("unavailable", "fs_history", `{"action":"save","name":"n"}`),
		first.Fails("unavailable", "fs_history", `{"action":"undo"}`),
	} {
		if !strings.Contains(report, "from a newer Paddock") {
			t.Errorf("no word of it in %q", report)
		}
	}
	if !maps.Equal(testkit.Snapshot(t, state), stored) || !maps.Equal(testkit.Snapshot(t, root), tree) {
		t.Error("something was written")
	}
}
