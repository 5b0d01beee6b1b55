package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// The TypeScript SDK, a client that shares nothing with Paddock, does an agent's everyday loop.
// PADDOCK_BENCH_CORPUS makes it work on a clone of the whole corpus, in place of one package of it.
func TestEverydayLoopWithTheTypeScriptClient(t *testing.T) {
	t.Parallel()
	node, top := testkit.Need(t, "node"), testkit.RepoRoot(t)
	tools := filepath.Join(top, ".tools")
	if _, err := os.Stat(filepath.Join(tools, "node_modules", "@modelcontextprotocol", "sdk")); err != nil {
		testkit.Missing(t, "@modelcontextprotocol/sdk")
	}
	origin := os.Getenv("PADDOCK_BENCH_CORPUS")
	if origin == "" {
		goroot := strings.TrimSpace(testkit.Run(t, exec.Command("go", "env", "GOROOT")).Stdout)
		small := testkit.NewRepo(t, nil)
		testkit.Must(t, os.CopyFS(filepath.Join(small.Dir, "strings"), os.DirFS(filepath.Join(goroot, "src", "strings"))))
		small.Commit("One package")
		origin = small.Dir
	}

	for _, structured := range []string{"--structured=false", "--structured"} {
		repo := testkit.OpenRepo(t, testkit.TempDir(t))
		repo.Git("clone", "-q", origin, ".")
		repo.Write(testkit.Files{".env": "TOKEN=never-shown\n"})
		before := testkit.Read(t, repo.Dir, "strings/strings.go")
		config := succeeds(t, "host-config", "claude-desktop", "--workspace", repo.Dir,
			"--security-profile", "trusted", "--state-dir", t.TempDir(), structured)

		cmd := exec.Command(node, filepath.Join(top, "testdata", "client", "everyday.cjs"))
		cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(config)
		cmd.Env = append(testkit.Environ(cmd.Dir), "NODE_PATH="+filepath.Join(tools, "node_modules"))
		outcome := testkit.Run(t, cmd)
		t.Log(outcome.Stderr)
		if outcome.Status != 0 {
			t.Fatalf("the client failed with status %d", outcome.Status)
		}

		patched := testkit.Read(t, repo.Dir, "strings/strings.go")
		repo.Git("checkout", "--", ".")
		_, err := repo.Try(outcome.Stdout, "apply")
		testkit.Must(t, err)
		if patched == before || testkit.Read(t, repo.Dir, "strings/strings.go") != patched {
			t.Errorf("the diff does not redo the patch:\n%s", outcome.Stdout)
		}
	}
}
