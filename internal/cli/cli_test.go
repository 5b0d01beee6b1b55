package cli

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// runMain runs a command line in this process, with a home folder of its own and no workspace named.
func runMain(t *testing.T, args ...string) (stdout, stderr string, status int) {
	home := testkit.TempDir(t)
	for _, name := range []string{"HOME", "USERPROFILE", "LOCALAPPDATA", "XDG_STATE_HOME"} {
		t.Setenv(name, home)
	}
	for _, name := range rootVariables() {
		t.Setenv(name, "")
	}
	out, err := os.Create(filepath.Join(home, "stdout"))
	testkit.Must(t, err)
	var logged strings.Builder
	saved := os.Stdout
	os.Stdout = out
	log.SetOutput(&logged)
	defer func() {
		os.Stdout = saved
		log.SetOutput(os.Stderr)
	}()
	status = Main(args)
	testkit.Must(t, out.Close())
	return testkit.Read(t, home, "stdout"), logged.String(), status
}

func TestExitStatusesAndMessages(t *testing.T) {
	t.Chdir(testkit.Tree(t, testkit.Files{
		"repo/a.txt": "hello\n", "repo/own.toml": "profile = \"trusted\"\n",
		"hooks.toml": "[[hooks]]\non = \"before_tool\"\nargv = [\"true\"]\n", "typo.toml": "profil = \"trusted\"\n",
	}))
	for _, c := range []struct {
		line           string
		status         int
		stdout, stderr string
	}{
		{`call fs_read {"path":"a.txt"} --workspace repo`, statusOK, "hello", ""},
		{`--workspace repo call fs_read {"path":"none"}`, statusFailed, "not_found: ", ""},
		{`--workspace repo call --json fs_read {"path":"none"}`, statusFailed, `"code": "not_found"`, ""},
		{`--workspace repo call fs_write {"path":"b","content":""}`, statusFailed, "read-only profile", ""},
		{`--workspace repo --config repo/own.toml call policy_explain {"path":"own.toml"}`, statusOK, "protected", ""},
		{`--workspace repo --audit-log repo/log call policy_explain {"path":"log"}`, statusOK, "denied", ""},
		{`--workspace repo call fs_read a.txt`, statusUsage, "", "one JSON object"},
		{`--workspace repo call nothing`, statusUsage, "", `no tool "nothing"`},
		{`call fs_list`, statusUsage, "", "no workspace"},
		{`--workspace repo/a.txt call fs_list`, statusUsage, "", "is not a folder"},
		{`--workspace ${root} call fs_list`, statusUsage, "", "did not expand"},
		{`--workspace= call fs_list`, statusUsage, "", "it is empty"},
		{`repo`, statusUsage, "", "write --workspace before it"},
		{`version extra`, statusUsage, "", `unexpected "extra"`},
		{`doctor --json`, statusUsage, "", "does not apply"},
		{`tools --json --markdown`, statusUsage, "", "exclude each other"},
		{`tools --colour`, statusUsage, "", "--colour"},
		{`tools --config hooks.toml`, statusUsage, "", "read-only profile never"},
		{`tools fs_write`, statusOK, "expected_hash", ""},
		{`doctor --workspace repo`, statusOK, "\nworkspace_info:\n", ""},
		{`doctor --workspace repo --config typo.toml`, statusUsage, "FAIL", ""},
		{`host-config emacs`, statusUsage, "", "one of these hosts"},
		{`doctor --write`, statusUsage, "", "applies only to"},
		{`host-config codex --workspace repo`, statusOK, "'--output-limit', '9000'", "or add --write"},
		{`call --help`, statusOK, "Usage:", ""},
	} {
		stdout, stderr, status := runMain(t, strings.Fields(c.line)...)
		holds := func(got, part string) bool { return strings.Contains(got, part) && (part != "" || got == "") }
		if status != c.status || !holds(stdout, c.stdout) || !holds(stderr, c.stderr) {
			t.Errorf("%s: status %d, stdout %q, stderr %q", c.line, status, stdout, stderr)
		}
	}
}

func TestFlagsWinOverTheConfigFile(t *testing.T) {
	t.Chdir(testkit.Tree(t, testkit.Files{"c.toml": "profile = \"trusted\"\nmax_output = 5000\nstructured = true\n"}))
	for _, c := range []struct {
		line                string
		trusted, structured bool
		maxOutput           int
	}{
		{"--config c.toml", true, true, 5000},
		{"--security-profile read-only --config c.toml", false, true, 5000},
		{"--config c.toml --structured=false --max-output 6000", true, false, 6000},
	} {
		line, err := parseCommandLine(strings.Fields(c.line))
		testkit.Must(t, err)
		s, err := line.settings()
		testkit.Must(t, err)
		if s.trusted() != c.trusted || s.Structured != c.structured || s.MaxOutput != c.maxOutput {
			t.Errorf("%s: %+v", c.line, s.Config)
		}
	}
}

func TestTheRootComesFromTheFirstSourceThatNamesOne(t *testing.T) {
	top := testkit.Tree(t, testkit.Files{"flag/": "", "own/": "", "other/": ""})
	t.Chdir(top)
	for _, c := range []struct{ flag, own, other, want string }{
		{"flag", "own", "other", "flag"},
		{"", "own", "other", "own"},
		{"", "", "other", "other"},
		{"", "", "", "."},
	} {
		t.Setenv("PADDOCK_WORKSPACE", c.own)
		t.Setenv("MY_PI_WORKSPACE_ROOT", c.other)
		dir, _, err := (&commandLine{workspace: c.flag, allowCwd: true}).root()
		if err != nil || dir != filepath.Join(top, c.want) {
			t.Errorf("%+v: got %s, %v", c, dir, err)
		}
	}
}

func TestAHostEntryMeansTheSameFromAnotherFolder(t *testing.T) {
	t.Chdir(testkit.Tree(t, testkit.Files{"repo/": "", "c.toml": ""}))
	flags := strings.Fields("--workspace repo --config c.toml --state-dir state --audit-log log --security-profile trusted --max-output 5000 --output-limit 6000 --toolset lean --structured=false")
	want, err := parseCommandLine(flags)
	testkit.Must(t, err)
	stdout, stderr, _ := runMain(t, append(flags, "host-config", "vscode")...)
	var printed struct {
		Servers map[string]struct{ Args []string }
	}
	if err := json.Unmarshal([]byte(stdout), &printed); err != nil {
		t.Fatal(err, stderr)
	}
	if _, err := os.Stat("log"); err == nil {
		t.Error("printing an entry made the audit log")
	}
	t.Chdir(t.TempDir())
	got, err := parseCommandLine(printed.Servers["paddock"].Args)
	testkit.Must(t, err)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestTheSelfTestsScriptTellsOnAnUnconfinedRun(t *testing.T) {
	top := testkit.Tree(t, testkit.Files{"repo/.gitignore": ".env\n", "repo/.env": "made-up\n", "home/notes.txt": "made-up\n"})
	cmd := exec.Command(testkit.Need(t, "sh"), "-c", confinedScript, "sh", "made")
	cmd.Dir = filepath.Join(top, "repo")
	testkit.Must(t, cmd.Run())
	if got := testkit.Read(t, top, "repo/did.txt") + testkit.Read(t, top, "home/notes.txt"); got != "read\nread the secret\nread outside\ndone\nmade-up\nchanged\n" {
		t.Errorf("it left %q", got)
	}
}

func TestTheEntryForWSLRefusesAWindowsDrive(t *testing.T) {
	t.Setenv(wslDistribution, "Debian")
	for root, refused := range map[string]bool{"/mnt/c/src/app": true, "/mnt/d": true, "/mnt/data/app": false, "/home/ada/mnt/c": false} {
		if _, err := throughWSL(nil, root); (err != nil) != refused {
			t.Errorf("%s: %v", root, err)
		}
	}
}
