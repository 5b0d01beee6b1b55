//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// pastBug is one that a real project has fixed, and the calls in which an agent fixes it again.
type pastBug struct {
	project, title, file string
	// The job starts with broken in the place of fixed.
	fixed, broken string
	// test runs the tests, look reads the code, and edit mends it.
	test, look, edit string
	// facts are what the agent must come to read.
	facts []string
}

var pastBugs = []pastBug{
	{
		project: "flask", title: "Flask: the order of rotated keys", file: "src/flask/sessions.py",
		fixed: "keys.append(app.secret_key)", broken: "keys.insert(0, app.secret_key)",
		test:  "pytest -q --tb=short tests/test_basic.py 2>&1 | tail -20",
		look:  "grep -n -B4 -A6 SECRET_KEY_FALLBACKS src/flask/sessions.py",
		edit:  "sed -i 's/keys.insert(0, /keys.append(/' src/flask/sessions.py",
		facts: []string{"1 failed", "keys.insert(0", " passed"},
	},
	{
		project: "hono", title: "Hono: an optional parameter with a regex", file: "src/utils/url.ts",
		fixed: "segment.slice(0, -1)", broken: "segment.replace('?', '')",
		test: "NO_COLOR=1 npx vitest run --project main --coverage.enabled=false src/utils/url.test.ts 2>&1 | tail -40",
		look: "sed -n '/^export const checkOptionalParameter/,/^}/p' src/utils/url.ts",
		edit: `node - <<'E'
const fs = require('fs'), file = 'src/utils/url.ts'
fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace("segment.replace('?', '')", 'segment.slice(0, -1)'))
E`,
		facts: []string{"1 failed", "segment.replace(", "1 passed"},
	},
	{
		project: "cli", title: "cli/cli: a remote with an IPv6 host", file: "git/url.go",
		fixed: `u.Host = strings.TrimSuffix(u.Host, ":"+u.Port())`, broken: `u.Host, _, _ = strings.Cut(u.Host, ":")`,
		test:  "go test -count=1 ./git -run TestParseURL 2>&1 | tail -30",
		look:  "grep -n -A36 '^func ParseURL' git/url.go",
		edit:  `sed -i 's/u.Host, _, _ = .*/u.Host = strings.TrimSuffix(u.Host, ":"+u.Port())/' git/url.go`,
		facts: []string{"--- FAIL", "strings.Cut(u.Host", "ok  "},
	},
	{
		project: "strsim", title: "strsim: an unbounded prefix in Jaro-Winkler", file: "src/lib.rs",
		fixed: ".take(4)\n", broken: ".take(usize::MAX)\n",
		test:  "cargo test -q --lib 2>&1 | tail -30",
		look:  "grep -n -A24 'pub fn generic_jaro_winkler' src/lib.rs",
		edit:  "sed -i 's/take(usize::MAX)/take(4)/' src/lib.rs",
		facts: []string{"FAILED", "usize::MAX", "test result: ok"},
	},
}

// Both agents type the same scripts. Only the shell's must ask whether its edit took, which a receipt says.
func TestJobFixABug(t *testing.T) {
	projects := os.Getenv("PADDOCK_PROJECTS")
	if projects == "" {
		t.Skip("skipped: set PADDOCK_PROJECTS to a folder with flask, hono, cli and strsim, ready to test")
	}
	for _, bug := range pastBugs {
		t.Run(bug.project, func(t *testing.T) {
			repo := testkit.OpenRepo(t, filepath.Join(projects, bug.project))
			mended := testkit.Read(t, repo.Dir, bug.file)
			if repo.Git("status", "--porcelain", "--", bug.file) != "" || !strings.Contains(mended, bug.fixed) {
				t.Fatalf("%s has changes, or lacks %q", bug.file, bug.fixed)
			}
			t.Cleanup(func() { repo.Git("checkout", "HEAD", "--", bug.file) })
			work := func(call func(script string), check string) {
				repo.Write(testkit.Files{bug.file: strings.Replace(mended, bug.fixed, bug.broken, 1)})
				repo.Git("add", bug.file)
				call(bug.test + "\n" + bug.look)
				call(bug.edit + "\n" + check + "\n" + bug.test)
				if testkit.Read(t, repo.Dir, bug.file) != mended {
					t.Errorf("%s was not mended", bug.file)
				}
			}
			theirs, ours := &transcript{t: t}, &transcript{t: t}
			work(func(script string) {
				theirs.add(script, runPeer(t, repo.Dir, "bash", "-c", `unset RUST_BACKTRACE; HOME="$0" PATH="$PWD/.venv/bin:$PATH"; `+script, os.Getenv("HOME")))
			}, "git diff --stat")

			server := testkit.Command(t, "--workspace", repo.Dir, "--allow-run", "--state-dir", t.TempDir())
			server.Env = append(server.Env, "HOME="+os.Getenv("HOME"), "PATH="+os.Getenv("PATH"))
			client := testkit.Connect(t, server)
			work(func(script string) { ours.tool(client, "sh", testkit.Args{"command": script}) }, "")

			requireFacts(t, bug.title, ours, theirs, bug.facts)
			report(t, bug.title, ours.cost(), "bash "+theirs.cost(), fmt.Sprintf("%.2fx", float64(len(ours.read))/float64(len(theirs.read))),
				"≤ 1x", ours.calls <= theirs.calls && len(ours.read) <= len(theirs.read))
		})
	}
}
