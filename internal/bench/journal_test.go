//go:build bench

package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"paddock/internal/journal"
	"paddock/internal/testkit"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

// The binary has no way to write without its journal, so the transaction is measured by itself. That
// is the harder test: the protocol would add the same time to both sides.
func TestJournalPatch(t *testing.T) {
	source := testkit.Read(t, corpus(t), "errors/errors.go")
	patching := func(kept *journal.Options) sample {
		ws, err := workspace.Open(workspace.Options{Root: testkit.Tree(t, testkit.Files{"errors/errors.go": source}), Writable: true, Journal: kept})
		testkit.Must(t, err)
		t.Cleanup(func() { _ = ws.Close() })
		content, round := []byte(source), 0
		return timed(func() {
			tx := txn.Begin(t.Context(), ws)
			testkit.Must(t, tx.Edit("errors/errors.go", text.Sum(content).Prefix(), func([]byte) ([]byte, error) {
				round++
				content = fmt.Appendf([]byte(source), "// %d\n", round)
				return content, nil
			}))
			_, err := tx.Commit()
			testkit.Must(t, err)
		})
	}
	compare(t, "A small patch, journalled and synced", "with no journal", 2, 501, patching(&journal.Options{StateDir: testkit.TempDir(t)}), patching(nil))
}

func TestJournalCheckpoint(t *testing.T) {
	repo := corpusCopy(t)
	// Neither side trusts the stat of a file that is as new as its record of it.
	time.Sleep(2200 * time.Millisecond)
	repo.Git("update-index", "--really-refresh")
	trusted := func(state string) []string {
		return []string{"--workspace", repo.Dir, "--security-profile", "trusted", "--state-dir", state}
	}
	round := 0
	saveArgs := func() string {
		round++
		return fmt.Sprintf(`{"action":"save","name":"n%d"}`, round)
	}
	run := func(cmd *exec.Cmd) time.Duration {
		started := time.Now()
		if outcome := testkit.Run(t, cmd); outcome.Status != 0 {
			t.Fatalf("%q: %+v", cmd.Args, outcome)
		}
		return time.Since(started)
	}
	saveOnce := func(state string) time.Duration {
		return run(testkit.Command(t, append(trusted(state), "call", "fs_history", saveArgs())...))
	}

	compare(t, "The first checkpoint of the corpus, in a new process", "git add -A into a new repository", 0, 1,
		func() time.Duration { return saveOnce(testkit.TempDir(t)) },
		func() time.Duration {
			fresh := testkit.OpenRepo(t, testkit.TempDir(t))
			fresh.Git("init", "-q")
			return run(fresh.Command("--work-tree", repo.Dir, "add", "-A"))
		})

	state := testkit.TempDir(t)
	server := testkit.Connect(t, testkit.Command(t, trusted(state)...))
	server.OK("fs_history", saveArgs())
	names := strings.Fields(repo.Git("ls-files", "net/http/[a-s]*.go"))[:10]
	afterEdits := func(measure sample) sample {
		return func() time.Duration {
			for _, name := range names {
				repo.Write(testkit.Files{name: testkit.Read(t, repo.Dir, name) + "// edited\n"})
			}
			return measure()
		}
	}
	stash := afterEdits(func() time.Duration { return run(repo.Command("stash", "create")) })
	compare(t, "A checkpoint of the corpus, ten files changed since the last", "git stash create", 2, 21,
		afterEdits(timed(func() { server.OK("fs_history", saveArgs()) })), stash)
	compare(t, "The same in a new process", "git stash create", 2, 21, afterEdits(func() time.Duration { return saveOnce(state) }), stash)
}
