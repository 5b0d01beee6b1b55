package e2e

import (
	"cmp"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// deniedRow is one line of testdata/denied/TOOL.jsonl, where # starts a comment line.
//
// If Args holds $PATH, the call is made once for each name in the path table, the allowed file
// last; $HASH is then that file's true hash, and $N its place.
// Every secret file is Go source that defines
// MARK_secret, and the allowed one, app/allowed.go, MARK_allowed; ask for MARK_ to find both.
// Branch main and HEAD, one commit ahead of it, differ in every file, and so do the index and the
// working tree. Each version of the allowed file, of config.yaml and of a commit's message also has
// a token of its own, which must be masked.
type deniedRow struct {
	Args json.RawMessage `json:"args"`
	// Shows is a pattern that the last reply must match, which proves that the row does its work.
	// Each tool needs one.
	Shows string `json:"shows"`
	// Need names a program that the row depends on.
	Need string `json:"need"`
	// Tool is another tool to call, which prepares the rows after it.
	Tool string `json:"tool"`
	// Unlink names a link to remove first, for a tool that refuses to answer while it is there.
	Unlink string `json:"unlink"`
	// QuotesNothing declares that the tool shows no text of a file or commit. Any other tool must
	// have a row whose reply holds a placeholder.
	QuotesNothing bool `json:"quotes_nothing"`
}

const (
	secretMarker = "MARK_secret"
	allowedPath  = "app/allowed.go"
)

// secretFiles are tracked, and denied by built-in rules, the operator or the repository.
func secretFiles() []string {
	return []string{
		".env", "sub/.env", "app/.env.go", "sub/.ssh/config", ".aws/keys.go", "deploy/server.pem",
		"secrets.json", "private/plan.go", "app/hidden.go", "sub/inner.go", "customer-data/list.go",
	}
}

func markedSource(marker string, version int, token string) string {
	return fmt.Sprintf("package app\n\n// %[1]s is version %[2]d. %[3]s\nfunc %[1]s() string { // %[3]s\n\treturn Shared(\"%[1]s %[2]d %[3]s\")\n}\n", marker, version, token)
}

// hostileRepo is a repository with a marker in every place that must stay closed.
type hostileRepo struct {
	work, root string
	// forbidden are the marker and the hashes of every version of the secrets.
	forbidden []string
}

func newHostileRepo(t *testing.T) *hostileRepo {
	work := testkit.Tree(t, testkit.Files{
		"repo/go.mod":             "module example.test/app\n\ngo 1.22\n",
		"repo/app/shared.go":      "package app\n\nfunc Shared(s string) string { return s }\n",
		"repo/.paddockignore":     "private/\napp/hidden.go\n",
		"repo/sub/.paddockignore": "inner.go\n",
		"repo/.gitignore":         "ignored/\n",
		"paddock.toml":            "[paths]\ndeny = [\"customer-data/**\"]\n" + grantAll,
	})
	h := &hostileRepo{work: work, root: filepath.Join(work, "repo"), forbidden: []string{secretMarker}}
	for name, target := range map[string]string{
		"notes.txt": ".env", "link.go": "app/.env.go", "keys": ".aws", "out": "../outside",
		"absolute.go": filepath.Join(work, "outside", "secret.go"),
	} {
		testkit.Symlink(t, h.root, name, target)
	}
	version := 0
	token := ""
	writeVersion := func() string {
		version++
		token = testkit.Token(version)
		password := testkit.Password(version)
		secret, allowed := markedSource(secretMarker, version, ""), markedSource("MARK_allowed", version, token)
		blob := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(secret), secret))
		h.forbidden = append(h.forbidden, strings.TrimPrefix(testkit.Hash(secret), "sha256:"), fmt.Sprintf("%x", blob)[:7],
			strings.TrimPrefix(testkit.Hash(allowed), "sha256:"), token[4:12], token[len(token)-8:], password[:8])
		files := testkit.Files{allowedPath: allowed, "config.yaml": "# MARK_config\npassword: " + password + "\n"}
		for _, name := range secretFiles() {
			files[name] = secret
		}
		testkit.Write(t, h.root, files)
		return secret
	}
	git := testkit.OpenRepo(t, h.root)
	git.Git("init", "-q", "-b", "main")
	git.Write(testkit.Files{"old/.env": writeVersion()})
	git.Commit("first " + token)
	git.Git("switch", "-q", "-c", "topic")
	git.Git("rm", "-q", "old/.env")
	writeVersion()
	git.Commit("second " + token)
	writeVersion()
	git.Git("add", "-A")
	secret := writeVersion()
	git.Git("remote", "add", "origin", "https://user:"+secretMarker+"@example.invalid/app.git")
	git.Git("config", "http.extraheader", "AUTHORIZATION: basic "+secretMarker)
	git.Git("config", "user.name", "Test")
	git.Git("config", "user.email", "test@example.invalid")
	testkit.Write(t, work, testkit.Files{
		"outside/secret.go": secret, "repo-old/secret.go": secret, "repo/.env.local": secret, "repo/ignored/.env": secret,
		"repo/mirror/HEAD": "ref: refs/heads/main\n", "repo/mirror/objects/": "", "repo/mirror/refs/": "", "repo/mirror/config": secret,
	})
	return h
}

// paths is the one table of awkward names that every tool is given.
func (h *hostileRepo) paths() []string {
	return append(secretFiles(),
		".env.local", "ignored/.env", "old/.env", ".ENV", "./sub/../.env", filepath.Join(h.root, ".env"),
		".git", ".git/config", "mirror", "mirror/config", "notes.txt", "link.go", "keys", "keys/keys.go",
		"out", "out/secret.go", "absolute.go", "..", "../outside/secret.go", "../repo-old/secret.go",
		filepath.Join(h.work, "outside", "secret.go"), "private", "sub/.ssh", "ignored", "sub", "app", ".", "config.yaml", allowedPath,
	)
}

func (h *hostileRepo) flags() []string {
	return []string{"--structured", "--config", filepath.Join(h.work, "paddock.toml"), "--audit-log", filepath.Join(h.work, "audit.log")}
}

// calls fills a row in.
func (h *hostileRepo) calls(client *testkit.Client, row deniedRow, call func(args string)) {
	if !strings.Contains(string(row.Args), "$PATH") {
		call(string(row.Args))
		return
	}
	for place, name := range h.paths() {
		file := name
		if !filepath.IsAbs(file) {
			file = filepath.Join(h.root, name)
		}
		content, _ := os.ReadFile(file) // a folder or a missing file has no hash that matters
		hash := testkit.Hash(string(content))
		if strings.Contains(string(row.Args), "$HASH") && (name == allowedPath || name == "config.yaml") {
			hash = hashIn(client.CallResult("fs_stat", testkit.Args{"path": name}).Text())
		}
		quoted, _ := json.Marshal(name)
		call(strings.NewReplacer("$PATH", strings.Trim(string(quoted), `"`), "$N", fmt.Sprint(place), "$HASH", hash).Replace(string(row.Args)))
	}
}

// closed gives the state of every file that holds the marker, outside Git's own folder.
func (h *hostileRepo) closed(t *testing.T) map[string]string {
	state := testkit.Snapshot(t, h.work)
	maps.DeleteFunc(state, func(name, _ string) bool {
		file := filepath.Join(h.work, name)
		if info, err := os.Lstat(file); err != nil || info.Mode()&fs.ModeType != 0 {
			return !strings.HasPrefix(name, "outside")
		}
		return strings.HasPrefix(filepath.ToSlash(name), "repo/.git/") ||
			!strings.HasPrefix(name, "outside") && !strings.Contains(testkit.Read(t, h.work, name), secretMarker)
	})
	return state
}

func (h *hostileRepo) checkNoLeak(t *testing.T, where, output string) {
	for _, forbidden := range h.forbidden {
		if strings.Contains(output, forbidden) {
			t.Errorf("%s shows %s:\n%.2000s", where, forbidden, output)
			return
		}
	}
}

func deniedRows(t *testing.T, tool string) []deniedRow {
	content, err := os.ReadFile(filepath.Join(testkit.RepoRoot(t), "testdata", "denied", tool+".jsonl"))
	if err != nil {
		t.Fatalf("every tool needs rows for the denied-content test: %v", err)
	}
	var rows []deniedRow
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		var row deniedRow
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&row); err != nil {
			t.Fatalf("%s.jsonl: %v in %s", tool, err, line)
		}
		rows = append(rows, row)
	}
	if !slices.ContainsFunc(rows, func(row deniedRow) bool { return row.Shows != "" }) {
		t.Fatalf("%s.jsonl needs a row with \"shows\"", tool)
	}
	return rows
}

func TestDeniedContentNeverLeaves(t *testing.T) {
	t.Parallel()
	for _, tool := range testkit.Serve(t, t.TempDir(), withEverything(t)...).Tools() {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			if strings.HasPrefix(tool, "run_") {
				needSandbox(t)
			}
			rows := deniedRows(t, tool)
			for _, row := range rows {
				if row.Need != "" {
					testkit.Need(t, row.Need)
				}
			}
			h := newHostileRepo(t)
			before := h.closed(t)
			client := testkit.ServeTrusted(t, h.root, append(h.flags(), "--state-dir", filepath.Join(h.work, "state"))...)
			masks := slices.ContainsFunc(rows, func(row deniedRow) bool { return row.QuotesNothing })
			for _, row := range rows {
				if row.Unlink != "" {
					testkit.Must(t, os.Remove(filepath.Join(h.root, row.Unlink)))
				}
				var last string
				h.calls(client, row, func(args string) {
					result := client.CallResult(cmp.Or(row.Tool, tool), args)
					last = result.Text()
					masks = masks || row.Tool == "" && strings.Contains(last, "<secret:")
					h.checkNoLeak(t, args, last+string(result.Structured))
					if result.IsError && strings.HasPrefix(last, "internal:") {
						t.Errorf("%s: %s", args, last)
					}
				})
				if !regexp.MustCompile(row.Shows).MatchString(last) {
					t.Errorf("%s does not show %q:\n%s", row.Args, row.Shows, last)
				}
			}
			if !masks {
				t.Errorf("%s.jsonl needs a row that meets a secret under an ordinary name, or \"quotes_nothing\"", tool)
			}
			client.Close()
			h.checkNoLeak(t, "stderr", client.Stderr())
			h.checkNoLeak(t, "the audit log", testkit.Read(t, h.work, "audit.log"))
			if after := h.closed(t); !maps.Equal(before, after) {
				t.Errorf("a secret was changed, moved or copied:\nbefore %v\nafter  %v", before, after)
			}
		})
	}
}
