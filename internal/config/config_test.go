package config

import (
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"paddock/internal/lsp/servers"
	"paddock/internal/testkit"
)

const sample = `# Café's settings
profile = "trusted"
toolset = "lean"
max_output = 4_096
structured = true
audit_log = "logs/audit.jsonl"
state_dir = "~/state"
disable_tools = ["vcs_blame"]

[paths]
deny = [
  "données/**",
]
allow = ["testdata/**/*.pem"]

[secrets]
exempt = ["fixtures/"]

[index]
watch = "sweep"
max_memory_mb = 64

[lsp.go]
command = ["gopls", "serve"]
`

func load(t *testing.T, content string) (Config, string, error) {
	t.Helper()
	dir := testkit.Tree(t, testkit.Files{"paddock.toml": content})
	config, err := Load(filepath.Join(dir, "paddock.toml"))
	return config, dir, err
}

func TestEveryKeyIsReadHoweverTheFileWasSaved(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	testkit.Must(t, err)
	for name, content := range map[string]string{
		"clean": sample, "crlf": crlf, "mark": "\uFEFF" + crlf, "utf-16": utf16, "no final newline": strings.TrimSpace(sample),
	} {
		got, dir, err := load(t, content)
		want := Config{
			Profile: Trusted, Toolset: ToolsetLean, MaxOutput: 4096, Structured: true, DisableTools: []string{"vcs_blame"},
			AuditLog: filepath.Join(dir, "logs", "audit.jsonl"), StateDir: filepath.Join(home, "state"),
			Paths:   Paths{Deny: []string{"données/**"}, Allow: []string{"testdata/**/*.pem"}},
			Secrets: Secrets{Mask: true, Exempt: []string{"fixtures/"}},
			Index:   Index{Watch: WatchSweep, MaxMemoryMB: new(64)},
			LSP:     map[string]servers.Config{"go": {Command: []string{"gopls", "serve"}}},
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v\nwant %+v", name, got, err, want)
		}
	}
}

func TestEmptyFileGrantsNothing(t *testing.T) {
	if got, _, err := load(t, ""); err != nil || got.Profile != "" || got.AllowRun || !reflect.DeepEqual(got, Default()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"\nprofil = 'trusted'":                  `:2: unknown key "profil"; the keys are profile, toolset, `,
		"\r\n[paths]\r\ndenny = []\r\n":         `:3: unknown key "paths.denny"; the keys of [paths] are deny, allow`,
		"[paths]\nprofile = 'trusted'":          `:2: unknown key "paths.profile"; move it above the first [table]`,
		"#\n[tasks.test]\nargv = ['go']":        `:2: unknown key "tasks.test"`,
		"[lsp.go]\n\ncomand = ['gopls']":        `:3: unknown key "lsp.go.comand"; the keys of [lsp.go] are enabled, command`,
		"workspace = '/'":                       `:1: unknown key "workspace"`,
		"\n\nprofile = 'root'":                  `:3: profile must be "read-only" or "trusted", not "root"`,
		"\nmax_output = 0":                      ":2: max_output must be from 1024 to 1048576 bytes, not 0",
		"\nmax_output = '24k'":                  ":2: max_output must be a whole number",
		"\nstructured = 'yes'":                  ":2: structured must be true or false",
		"[paths]\ndeny = 'a/**'":                ":2: paths.deny must be a list of strings",
		"[paths]\ndeny = [\n'a',\n1]":           ":4: paths.deny must be a list of strings",
		"[index]\n\nwatch = 'poll'":             `:3: index.watch must be "auto" or "sweep"`,
		"\nindex = { max_memory_mb = -1 }":      ":2: index.max_memory_mb must be from 0",
		"[lsp.go]\n[lsp.rexx]\ncommand = ['x']": ":2: lsp.rexx.command and extensions are both needed",
		"\nprofile = trusted":                   ":2: ",
		"profile = 'trusted'\nprofile = 'x'":    ":2: key profile is already defined",
		`state_dir = "C:\Users\me"`:             "write a Windows path in single quotes",
		strings.Repeat("#\n", maxFileBytes):     "at most 1 MiB",
	} {
		if _, _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", content, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("")
	f.Add(sample)
	f.Add("lsp.a = 1\n[[paths]]\n")
	f.Add("[profile.x]\nlsp = {a = {b = 1}}")
	f.Add("lsp = {a = {b = 1}}")
	f.Fuzz(func(t *testing.T, document string) {
		config, err := parse("f", []byte(document))
		if err == nil && config.Profile != "" && CheckProfile(config.Profile) != nil || err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("got %+v, %v", config, err)
		}
	})
}

func TestManualShowsAValidFileAndEveryKey(t *testing.T) {
	manual := testkit.Read(t, testkit.RepoRoot(t), "docs/configuration.md")
	_, example, _ := strings.Cut(manual, "```toml\n")
	example, _, _ = strings.Cut(example, "```")
	if config, _, err := load(t, example); err != nil || config.Profile != Trusted {
		t.Errorf("the example gives %+v, %v", config, err)
	}
	for _, table := range []any{Config{}, Paths{}, Index{}, servers.Config{}} {
		for field := range reflect.TypeOf(table).Fields() {
			if key := field.Tag.Get("toml"); !regexp.MustCompile("`(\\[|\\w+\\.)?" + key + "[]`. ]").MatchString(manual) {
				t.Errorf("the manual does not describe %s", key)
			}
		}
	}
}
