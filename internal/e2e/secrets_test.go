package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"paddock/internal/testkit"
)

var (
	placeholders = regexp.MustCompile(`<secret:[a-z0-9-]+:\d+>`)
	hashes       = regexp.MustCompile(`sha256:[0-9a-f]+`)
)

func hashIn(reply string) string { return hashes.FindString(reply) }

// secretSite is a repository with secrets under ordinary names, and a server that must never show one.
type secretSite struct {
	*testkit.Client
	t               *testing.T
	repo            *testkit.Repo
	token, password string
}

func newSecretSite(t *testing.T, more testkit.Files, flags ...string) *secretSite {
	t.Parallel()
	s := &secretSite{t: t, token: testkit.Token(1), password: testkit.Password(1)}
	s.repo = testkit.NewRepo(t, testkit.Files{"config.yaml": s.config(), "notes.md": "plain\n"})
	s.repo.Write(more)
	s.Client = testkit.ServeTrusted(t, s.repo.Dir, flags...)
	return s
}

func (s *secretSite) config() string {
	return "name: app\ntoken: " + s.token + "\ndb:\n  password: " + s.password + "\n  port: 5432\n"
}

// shows makes a call, and checks that its reply matches and holds no part of a secret.
func (s *secretSite) shows(pattern, tool string, args any) string {
	s.t.Helper()
	reply, _ := s.Call(tool, args)
	if !regexp.MustCompile(pattern).MatchString(reply) || strings.Contains(reply, s.token[20:30]) || strings.Contains(reply, s.password[4:12]) {
		s.t.Errorf("%s %v does not match %q, or leaks:\n%s", tool, args, pattern, reply)
	}
	return reply
}

func (s *secretSite) sh(pattern, script string) string {
	s.t.Helper()
	return s.shows(pattern, "sh", testkit.Args{"command": script})
}

func (s *secretSite) holds(name, want string) {
	s.t.Helper()
	if got := testkit.Read(s.t, s.repo.Dir, name); got != want {
		s.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (s *secretSite) read(name string) string {
	s.t.Helper()
	return s.shows(`\[masked: \d+\]\n$`, "fs_read", testkit.Args{"path": name})
}

func (s *secretSite) patch(pattern, name, hash, old, with string) string {
	s.t.Helper()
	return s.shows(pattern, "fs_patch", testkit.Args{"path": name, "expected_hash": hash, "hunks": []testkit.Args{{"old": old, "new": with}}})
}

func TestSecretsAreMaskedWhereBytesAreRead(t *testing.T) {
	s := newSecretSite(t, nil)
	s.shows(`(?s)lines 1-5 of 5\n.*2\ttoken: <secret:github-token:\d+>\n.*4\t  password: <secret:password:\d+>\n5\t  port: 5432\n\[masked: 2\]\n$`, "fs_read", `{"path":"config.yaml"}`)
	for offset := 15; offset < 80; offset += 5 {
		s.shows(`port`, "fs_read", testkit.Args{"path": "config.yaml", "offset": offset})
	}
	s.sh(`^24\n`, "rev config.yaml | rev | sed -n 's/  password: //p' | tr -d '\\n' | wc -c")

	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("set API_TOKEN=" + s.token + "\r\nrem é\r\n")
	testkit.Must(t, err)
	filler := strings.Repeat("a line of a long log\n", 100_000)
	s.repo.Write(testkit.Files{"env.cmd": wide, "big.log": filler + "token=" + s.token + "\n" + filler})
	s.patch(`\+1 -1`, "env.cmd", hashIn(s.read("env.cmd")), "rem", "REM")
	s.holds("env.cmd", strings.Replace(wide, "r\x00e\x00m", "R\x00E\x00M", 1))
	s.shows(`100001\ttoken=<secret:github-token:\d+>\n100002\ta line`, "fs_read", `{"path":"big.log","start_line":100001,"end_line":100002}`)
}

func TestNoEncodingHidesASecretFromTheMask(t *testing.T) {
	s := newSecretSite(t, nil)
	for name, codec := range map[string]encoding.Encoding{
		"8":         encoding.Nop,
		"16le":      unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"16be":      unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"32le":      utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
		"32be":      utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
		"32-marked": utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
	} {
		stored, err := codec.NewEncoder().String(s.config() + "\x00")
		testkit.Must(t, err)
		s.repo.Write(testkit.Files{name: stored})
		s.repo.Commit("Add " + name)
		s.sh(`token: <secret:github-token:\d+>\n.*\n  password: <secret:password:\d+>\n  port`, "git show HEAD:"+name+` | tr -d '\0'`)
		reply, _ := s.Call("fs_read", testkit.Args{"path": name, "encoding": "utf-8"})
		if reply = strings.ReplaceAll(reply, "␀", ""); strings.Contains(reply, s.password) || strings.Contains(reply, s.token) {
			t.Errorf("%s leaks:\n%s", name, reply)
		}
		s.sh(`change`, "cp "+name+" "+name+".copy")
		s.holds(name+".copy", stored)
	}
}

func TestACopyKeepsASecretThatIsInvalidInItsEncoding(t *testing.T) {
	s := newSecretSite(t, nil)
	stored, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String("Server=db;User Id=app;Password=" + s.password)
	testkit.Must(t, err)
	stored += "\x01\xD8;\x00" // half of a surrogate pair
	s.repo.Write(testkit.Files{"app.dll": stored})
	s.sh(`Password=<secret:password:\d+>;`, `tr -d '\0' <app.dll; cp app.dll copy.dll`)
	s.holds("copy.dll", stored)
}

func TestSearchCannotBeUsedToGuess(t *testing.T) {
	s := newSecretSite(t, nil)
	for range 3 { // from no index, through one that is being built, to a whole one
		for _, guess := range []string{s.token[:8], s.password[:4], "password: " + s.password[:1]} {
			s.shows(`^\[?no matches`, "search", testkit.Args{"pattern": guess, "literal": true})
			s.sh(`^1 1 1\n`, fmt.Sprintf("grep -q '%[1]s' config.yaml; a=$?; grep -rq '%[1]s' .; b=$?; git grep -q '%[1]s'; echo $a $b $?", guess))
		}
		s.shows(`^\[?no matches`, "search", testkit.Args{"pattern": s.password + " " + s.token[4:], "mode": "ranked"})
		s.shows(`^config.yaml\n`, "search", testkit.Args{"pattern": "github-token", "mode": "ranked"})
		// A wrong guess beside something that only the masked text has.
		for _, pattern := range []string{"<secret:", "wrong-guess|github-token", `token: .{28}$`, `\d>`} {
			s.shows(`^config.yaml\n`, "search", testkit.Args{"pattern": pattern, "output": "files"})
			s.sh(`^config.yaml\n`, "rg -l '"+pattern+"'")
		}
	}
	s.sh(`^\[no output\]|^$`, "git log --oneline -S "+s.token[:8])
}

func TestEditsPutSecretsBack(t *testing.T) {
	s := newSecretSite(t, nil)
	read := s.read("config.yaml")
	token := placeholders.FindString(read)
	receipt := s.patch(`\+1 -1`, "config.yaml", hashIn(read), "token: "+token, "github_token: '"+token+"'")
	want := strings.Replace(s.config(), "token: "+s.token, "github_token: '"+s.token+"'", 1)
	s.holds("config.yaml", want)
	if again := s.read("config.yaml"); hashIn(again) != hashIn(receipt) || !strings.Contains(again, token) {
		t.Errorf("after\n%sa read gives\n%s", receipt, again)
	}

	// Another process knows the same placeholders and hashes.
	s.Client = testkit.ServeTrusted(t, s.repo.Dir)
	s.shows(`^change`, "fs_write", testkit.Args{"path": "config.yaml", "expected_hash": hashIn(receipt), "content": "token: " + token + "\n"})
	s.holds("config.yaml", "token: "+s.token+"\n")
	s.shows(`^change|undid`, "fs_history", `{"action":"undo"}`)
	s.holds("config.yaml", want)

	s.sh(`change`, "sed -i s/5432/6543/ config.yaml && cp config.yaml copy.yaml && sed s/app/web/ copy.yaml >tmp && mv tmp web.yaml")
	s.sh(`change`, "git show HEAD:config.yaml >old.yaml; mv copy.yaml moved.yaml; echo '# end' >>moved.yaml")
	want = strings.Replace(want, "5432", "6543", 1)
	s.holds("config.yaml", want)
	s.holds("web.yaml", strings.Replace(want, "app", "web", 1))
	s.holds("old.yaml", s.config())
	s.holds("moved.yaml", want+"# end\n")

	moved := s.shows(`moved from`, "fs_move", testkit.Args{"from": "web.yaml", "to": "etc/web.yaml", "expected_hash": hashIn(s.read("web.yaml"))})
	s.shows(`deleted`, "fs_delete", testkit.Args{"path": "etc/web.yaml", "expected_hash": hashIn(moved)})
	s.shows(`.`, "vcs_update", `{"action":"add","paths":["config.yaml"]}`)
	if staged := s.repo.Git("show", ":config.yaml"); !strings.Contains(staged, s.password) {
		t.Errorf("Git has %q", staged)
	}
}

func TestNoEditShowsASecretOrStoresAPlaceholder(t *testing.T) {
	s := newSecretSite(t, testkit.Files{"deploy.txt": testkit.KeyBlock(1), "manual.md": "Shown as <secret:token:" + "1>.\n"})
	read := s.read("config.yaml")
	hash, password := hashIn(read), placeholders.FindAllString(read, -1)[1]
	s.patch(`^denied: .*no longer be masked`, "config.yaml", hash, "password: ", "colour: ")
	s.sh(`no longer be masked`, "sed -i /BEGIN/d deploy.txt")
	s.sh(`no longer be masked`, "sed -n 's/.*password: //p' config.yaml >bare")
	s.sh(`no longer be masked`, "mv config.yaml yarn.lock")
	s.sh(`part of a secret's placeholder`, "cut -c1-20 config.yaml >cut")
	s.shows(`^stale: .*stands for no secret`, "fs_write", testkit.Args{"path": "other.yaml", "content": "password: " + password})
	// Neither a hash nor a write of a guess says that the guess was right.
	s.patch(`^stale`, "config.yaml", testkit.Hash(s.config()), "app", "web")
	s.shows(`expected_hash is required`, "fs_write", testkit.Args{"path": "config.yaml", "content": s.config()})
	s.holds("config.yaml", s.config())
	s.sh(`change`, "sed -i s/Shown/Seen/ manual.md; cp manual.md copy.md")

	s.password = testkit.Password(2) // the user changes it
	s.repo.Write(testkit.Files{"config.yaml": s.config()})
	s.patch(`^stale`, "config.yaml", hash, "app", "web")
	s.shows(`^stale: .*stands for no secret`, "fs_write", testkit.Args{"path": "config.yaml", "expected_hash": hashIn(s.read("config.yaml")), "content": "password: " + password})
	s.holds("config.yaml", s.config())
}

func TestHistoryIsMaskedAndAReviewNamesNewSecrets(t *testing.T) {
	s := newSecretSite(t, nil)
	s.repo.Git("switch", "-qc", "topic")
	s.repo.Git("mv", "config.yaml", "app.yaml")
	s.repo.Write(testkit.Files{"app.yaml": s.config() + "key: |\n  " + strings.ReplaceAll(testkit.KeyBlock(1), "\n", "\n  "), "notes.md": "plain\n\n" + testkit.Token(2)})
	s.repo.Commit("Use " + s.token)
	review := s.shows(`! this branch adds a secret: notes.md:3 github-token\n`, "vcs_review", `{"base":"main"}`)
	if !strings.Contains(review, "adds a secret: app.yaml:8 private-key") {
		t.Errorf("the review is\n%s", review)
	}
	s.shows(`Use <secret:github-token:\d+>`, "vcs_log", nil)
	s.shows(`^\[?no commit`, "vcs_log", testkit.Args{"grep": s.token[:8]})
	if blame := s.shows(`password: <secret:`, "vcs_blame", `{"path":"app.yaml"}`); strings.Contains(blame, "not committed") {
		t.Errorf("masked lines pass for edited ones:\n%s", blame)
	}
	s.repo.Git("mv", "app.yaml", "web.yaml")
	s.repo.Write(testkit.Files{"web.yaml": strings.Replace(testkit.Read(t, s.repo.Dir, "web.yaml"), "5432", "6543", 1)})
	s.shows(`^1\t1\tapp.yaml => web.yaml`, "vcs_diff", `{"output":"stat"}`)
}

func TestOperatorCanExemptPathsOrTurnMaskingOff(t *testing.T) {
	config := func(content string) []string {
		return []string{"--config", filepath.Join(testkit.Tree(t, testkit.Files{"c.toml": "[secrets]\n" + content}), "c.toml")}
	}
	s := newSecretSite(t, testkit.Files{"fixtures/a.yaml": "token: " + testkit.Token(2)}, config(`exempt = ["fixtures/"]`)...)
	s.shows(testkit.Token(2)+`\n$`, "fs_read", `{"path":"fixtures/a.yaml"}`)
	s.sh(`no longer be masked`, "cp config.yaml fixtures/")
	s.sh(`no longer be masked`, "mv config.yaml fixtures/")
	plain := testkit.Serve(t, s.repo.Dir, config("mask = false")...).OK("fs_read", `{"path":"config.yaml"}`)
	if !strings.Contains(plain, s.password) || hashIn(plain) != testkit.Hash(s.config()) {
		t.Errorf("with masking off a read gives\n%s", plain)
	}
}

func TestARunReadsTheRealFileAndItsOutputIsMasked(t *testing.T) {
	needSandbox(t)
	local := testkit.Password(3)
	s := newSecretSite(t, testkit.Files{".gitignore": "local.ini\n", "local.ini": "api_key = " + local + "\n"}, withEverything(t)...)
	placeholder := placeholders.FindAllString(s.read("config.yaml"), -1)[1]
	ran := s.shows("\n"+placeholder+`\n<secret:key:\d+>\n20\n`, "run_command", testkit.Args{"argv": []string{"awk", "/password|api_key/ { print $NF; n = length($NF) + 1 } END { print n }", "config.yaml", "local.ini"}})
	s.shows(`\n`+placeholder, "run_job", testkit.Args{"action": "read", "job": regexp.MustCompile(`job (\w+)`).FindStringSubmatch(ran)[1], "offset": 5})
}

func TestALogInTmpIsMaskedInLaterCalls(t *testing.T) {
	needSandbox(t)
	s := newSecretSite(t, nil, "--allow-run")
	s.sh(`/tmp is private`, `awk '/password/ { print "refused " $2 }' config.yaml >/tmp/log`)
	s.sh(`^refused <secret:password:\d+>\n`, "tail /tmp/log")
	s.sh(`no longer be masked`, "cat /tmp/log >log")
	s.sh(fmt.Sprintf(`^%d\n`, len(s.password)), "grep refused /tmp/log >/tmp/part; awk '{ print length($2) }' /tmp/part")
}

func TestLanguageServersSeeNoSecret(t *testing.T) {
	password := testkit.Password(1)
	for server, c := range map[string]struct {
		files           testkit.Files
		user, defining  string
		renamed, hovers string
	}{
		"gopls": {testkit.Files{
			"go.mod": "module m\n\ngo 1.22\n", "keys.go": "package m\n\nconst Password = \"" + password + "\"; var _ = Used\n",
			"main.go": "package m\n\nconst Used = len(Password)\nconst Copy = Password\nvar _ int = Copy\n",
		}, "main.go", "keys.go", "; var _ = Other\n", "Copy"},
		"typescript-language-server": {testkit.Files{
			"tsconfig.json": "{}", "keys.ts": "import { Used } from './main'\nexport const password = '" + password + "'; Used\n",
			"main.ts": "import { password } from './keys'\nexport const Used = 1\nconst Copy = password\nconst n: 'x' = Copy\n",
		}, "main.ts", "keys.ts", "'; Other\n", "Copy"},
	} {
		t.Run(server, func(t *testing.T) {
			testkit.Need(t, server)
			s := newSecretSite(t, c.files)
			s.shows(`^change`, "lsp_rename", testkit.Args{"path": c.user, "symbol": "Used", "new_name": "Other"})
			if stored, _ := os.ReadFile(filepath.Join(s.repo.Dir, c.defining)); !strings.HasSuffix(string(stored), c.renamed) || !strings.Contains(string(stored), password) {
				t.Errorf("the rename left %q", stored)
			}
			s.shows(`Copy.*<secret:password:`, "lsp_navigate", testkit.Args{"action": "hover", "path": c.user, "symbol": c.hovers})
			s.shows(`error .*<secret:password:`, "lsp_diagnostics", testkit.Args{"path": c.user})
			s.shows(`error: .*<secret:password:`, "lsp_action", testkit.Args{"action": "fix", "path": c.user})
			testkit.Write(t, s.repo.Dir, testkit.Files{c.defining: strings.Replace(testkit.Read(t, s.repo.Dir, c.defining), "assword = ", "assword   =   ", 1)})
			s.shows(`^change`, "lsp_action", testkit.Args{"action": "format", "path": c.defining})
			if stored := testkit.Read(t, s.repo.Dir, c.defining); !strings.Contains(stored, password) || strings.Contains(stored, "  =") {
				t.Errorf("formatting left %q", stored)
			}
		})
	}
}
