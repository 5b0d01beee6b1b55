package e2e

import (
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// outside runs a program as the user would.
func outside(t *testing.T, dir, variable string, argv ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), variable)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, output)
	}
}

func TestGoBuildsStartFromTheUsersCache(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "go")
	// Packages that import nothing keep the cold build short.
	root := testkit.Tree(t, testkit.Files{"go.mod": "module example.test/m\n\ngo 1.22\n", "built/a.go": "package built\n", "fresh/a.go": "package fresh\n"})
	cache := testkit.TempDir(t)
	outside(t, root, "GOCACHE="+cache, "go", "build", "./built")
	before := testkit.Snapshot(t, cache)
	client := serveRuns(t, root, trustedCommands, "GOCACHE="+cache)
	// go build -v names what it compiles.
	wantMatch(t, runScript(client, "go build -v ./... && go build -v ./... && ! cat "+cache+"/README 2>/dev/null"), `^exit 0 .*\nexample.test/m/fresh\n\[sandbox`)
	if !maps.Equal(before, testkit.Snapshot(t, cache)) {
		t.Error("the user's cache changed")
	}
}

func TestCargoKeepsWhatTheUserBuilt(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "cargo")
	manifest := func(name string) string {
		return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
	}
	dependency := testkit.NewRepo(t, testkit.Files{"Cargo.toml": manifest("dep"), "src/lib.rs": ""})
	repo := testkit.NewRepo(t, testkit.Files{
		"Cargo.toml": manifest("app") + "[dependencies]\ndep = { git = \"file://" + dependency.Dir + "\" }\n", "src/lib.rs": "", ".gitignore": "target/\n",
	})
	home := "CARGO_HOME=" + testkit.TempDir(t)
	outside(t, repo.Dir, home, "cargo", "check")
	wantMatch(t, runScript(serveRuns(t, repo.Dir, trustedCommands, home), "cargo check"), `^exit 0 .*\n *Finished`)
}

func TestARunLeavesNoBytecodeUnlessGitIgnoresIt(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	repo := testkit.NewRepo(t, testkit.Files{"a.py": ""})
	client := serveRuns(t, repo.Dir, trustedCommands)
	for _, rules := range []string{"", "*.py[cod]\n"} {
		repo.Write(testkit.Files{".gitignore": rules})
		reply := runScript(client, "python3 -c 'import a' && test -d __pycache__")
		if strings.HasPrefix(reply, "exit 0 ") != (rules != "") || strings.Contains(reply, "changed") {
			t.Errorf("with the rules %q:\n%s", rules, reply)
		}
	}
}

func TestGitHasAnIdentityAndTheUsersExcludes(t *testing.T) {
	t.Parallel()
	repo := testkit.NewRepo(t, testkit.Files{"a.txt": ""})
	repo.Write(testkit.Files{".DS_Store": ""})
	client := serveRuns(t, repo.Dir, trustedCommands, "XDG_CONFIG_HOME="+testkit.Tree(t, testkit.Files{"git/ignore": ".DS_Store\n"}))
	wantMatch(t, runScript(client, `git status --porcelain && cd $(mktemp -d) && git init -q && git commit -q --allow-empty -m first`), `^exit 0 .*\n\[sandbox`)
}

func TestARepositoryCannotChooseTheExcludesThatARunReads(t *testing.T) {
	t.Parallel()
	repo := testkit.NewRepo(t, testkit.Files{"a.txt": ""})
	user := testkit.Tree(t, testkit.Files{"private": "canary\n"})
	repo.Git("config", "core.excludesFile", user+"/private")
	testkit.Symlink(t, user, "git/ignore", repo.Dir+"/ignore")
	testkit.Symlink(t, repo.Dir, "ignore", user+"/private")
	client := serveRuns(t, repo.Dir, trustedCommands, "XDG_CONFIG_HOME="+user)
	wantMatch(t, runScript(client, "cat ~/.config/git/ignore"), `^exit 0 .*\n\[sandbox`)
}
