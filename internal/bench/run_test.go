//go:build bench

package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"paddock/internal/testkit"
)

// TestRun measures whole calls of run_command. Both sides take a checkpoint and look for new
// protected files, so the difference is the sandbox's.
func TestRun(t *testing.T) {
	root := corpusCopy(t).Dir
	serve := func(root, mode string) *testkit.Client {
		config := testkit.Tree(t, testkit.Files{"paddock.toml": "[commands]\nmode = 'trusted'\n[sandbox]\nmode = '" + mode + "'\n"})
		return testkit.ServeTrusted(t, root, "--config", filepath.Join(config, "paddock.toml"))
	}
	run := func(client *testkit.Client, argv ...string) sample {
		return timed(func() {
			if reply := client.OK("run_command", testkit.Args{"argv": argv}); !strings.HasPrefix(reply, "exit 0 ") {
				t.Fatalf("%.500s", reply)
			}
		})
	}
	confined, unconfined := serve(root, "required"), serve(root, "off")
	both := medians(41, run(confined, "true"), run(unconfined, "true"))
	reportRatio(t, "run_command `true` on the corpus, with its checkpoint", both[0], "sandbox off", both[1], 0)
	reportTime(t, "what the sandbox adds to it", both[0]-both[1], 25*time.Millisecond)

	flooded := serve(root, "required")
	took := run(flooded, "sh", "-c", `yes "$(printf '\033[32mok\033[0m %090d' 0)" | head -c 1000000000`)()
	reportMemory(t, "peak memory after a child printed 1 GB in "+millis(took)+", on the corpus", peakMB(t, flooded.PID()), "", 0, 64)
}

// TestRunCost shows whether a run costs by what has changed or by the size of the tree.
func TestRunCost(t *testing.T) {
	for _, size := range []struct {
		copies int
		limit  time.Duration
	}{{1, 25 * time.Millisecond}, {14, 50 * time.Millisecond}} {
		t.Run(fmt.Sprint(size.copies), func(t *testing.T) {
			repo := corpusCopy(t)
			edited := strings.Fields(repo.Git("ls-files", "net/http/[a-s]*.go"))[:10]
			ignored := ""
			if size.copies > 1 {
				repo.Write(testkit.Files{".git/info/exclude": "node_modules/\n"})
				repo.Git("checkout-index", "-a", "--prefix=node_modules/")
				ignored = " and an ignored copy"
				for i := 1; i < size.copies; i++ {
					repo.Git("read-tree", "-u", fmt.Sprintf("--prefix=copy%d/", i), "HEAD")
				}
			}
			tree := fmt.Sprintf("%d files%s", strings.Count(repo.Git("ls-files", "-z"), "\x00"), ignored)
			time.Sleep(2200 * time.Millisecond) // until then no stat is trusted
			config := testkit.Tree(t, testkit.Files{"paddock.toml": "[commands]\nmode = 'trusted'\n[journal]\nmax_size_mb = 8192\n"})
			server := testkit.ServeTrusted(t, repo.Dir, "--config", filepath.Join(config, "paddock.toml"))
			run := func(argv ...string) sample {
				return timed(func() {
					if reply := server.OK("run_command", testkit.Args{"argv": argv}); !strings.HasPrefix(reply, "exit 0 ") {
						t.Fatalf("%.500s", reply)
					}
				})
			}
			afterEdits := func(measure sample) sample {
				return func() time.Duration {
					for _, name := range edited {
						repo.Write(testkit.Files{name: testkit.Read(t, repo.Dir, name) + "// edited\n"})
					}
					return measure()
				}
			}
			t.Log("the first run took", run("true")())
			reportTime(t, "run_command `true` in "+tree+", unchanged", medians(41, run("true"))[0], size.limit)
			reportTime(t, "the same, ten files edited since the last", medians(41, afterEdits(run("true")))[0], size.limit)
			t.Log("the first run with output took", run("echo", "x")())
			reportTime(t, "the same with output, which is masked", medians(41, afterEdits(run("echo", "x")))[0], size.limit)
		})
	}
}
