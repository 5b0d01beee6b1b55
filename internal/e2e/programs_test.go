package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// servePrograms starts a server with --allow-run, and with a config if one is given.
func servePrograms(t *testing.T, root, config string, flags ...string) *testkit.Client {
	t.Helper()
	needSandbox(t)
	own := testkit.Tree(t, testkit.Files{"paddock.toml": config})
	if config != "" {
		flags = append(flags, "--config", filepath.Join(own, "paddock.toml"))
	}
	return testkit.Serve(t, root, append(flags, "--allow-run", "--state-dir", filepath.Join(own, "state"))...)
}

func script(source string) testkit.Args { return testkit.Args{"command": source} }

// Each script runs in bash and in sh, on twin folders, and must leave the same output, status and files.
func TestScriptsWithProgramsDoAsBashDoes(t *testing.T) {
	t.Parallel()
	bash := testkit.Need(t, "bash")
	testkit.Need(t, "awk")
	testkit.Need(t, "perl")
	files := testkit.Files{
		"list.txt": "b 2\na 1\nc 3\n", "sub/é x.txt": "crlf\r\n", "lib.sh": "greet() { echo \"hi $1 $LEVEL\"; }\nLEVEL=${1:-0}\nreturn 4\necho no\n",
	}
	scripts := []string{
		`sort list.txt | awk '{ print $2 * 2 }' | tail -n 2 | perl -pe 's/\d/<$&>/'`,
		`perl -e 'print "y\n" while 1' | grep y | awk 'NR == 3 { print; exit }'; yes | awk 'NR == 2 { exit 3 }'; echo $?`,
		`seq 200000 | awk 1 | cat | awk '{ s += $1 } END { print NR }'; seq 100000 | perl -e 'print while <STDIN>' | wc -l`,
		"awk '{ print toupper($0) }' <<E\n$(echo a) b\nE\nawk 1 <<< word; awk 'END { print NR }' < list.txt",
		`while read -r a b; do perl -e 'print "@ARGV\n"' "$b" "$a"; done < list.txt`,
		`perl -e 'print "out\n"; print STDERR "err\n"; exit 7' > o 2> e; echo $?; perl -e 'print STDERR "both\n"' >> o 2>&1; cat o e`,
		`false | perl -e 'exit 2' | true; echo "${PIPESTATUS[@]}"; set -o pipefail; perl -e 'exit 5' | cat`,
		`perl -e 'kill 9, $$' 2>/dev/null; echo $?; no-such-program 2>/dev/null; echo $?; ./list.txt 2>/dev/null; echo $?`,
		`A=1 printenv A; B=2; printenv B; export B; (cd sub && printenv B && perl -e 'print <*>, "\n"'); unset B; printenv B`,
		`printf 'echo ran "$@"\n' > s; chmod +x s; ./s 'a b'; sh s c; bash -c 'echo $0' d; timeout 0.1 sleep 9; echo $?`,
		`echo new > made; perl -pi -e 's/new/edited/' made; cat made; echo more >> made; awk 1 made; rm made`,
		`find . -name '*.txt' -exec perl -e 'print scalar(@ARGV), "\n"' {} +; ls sub | xargs -I{} perl -e 'print "@ARGV\n"' {}`,
		`seq 400000 | xargs perl -e 'print scalar(@ARGV), "\n"' | awk '{ n += $1 } END { print n }'`,
		`source lib.sh 2; echo $?; greet you | tr a-z A-Z; eval 'x=$(greet me)'; echo "$x"; unset -f greet; greet 2>/dev/null`,
		`x=outer; f() { local x=$x.in; echo "$x $#"; [ "$1" -gt 0 ] && f $(($1 - 1)); return 6; }; f 2 b; echo $? $x`,
		`{ time perl -e 1; } 2>&1 | grep -c '^real'`,
		`perl -e 'exit 3' & wait $!; echo $?; (echo a > one; echo b >> one) & awk 1 list.txt > two 2>&1 & wait; cat one two`,
		`sleep 60 & kill $!; wait $! 2>/dev/null; echo $?`,
		`diff <(sort list.txt) <(sort -r list.txt) | wc -l; declare -A m=([k]=v); echo ${m[k]}; trap 'echo bye' EXIT`,
		`echo first > one; sort --debug < /dev/null 2>/dev/null; sed 'w copy' one; cat copy; echo aa | grep '\(a\)\1'`,
		`[ -d /usr ] && [[ -d /usr ]] && cd /usr && pwd && ls -d bi* && cd - >/dev/null && echo /usr/bi*; grep -c /a/b list.txt`,
		`d=$(mktemp -d); cd "$d"; mkdir p; echo a > p/f; cat p/*; tee g < p/f; cp g "$OLDPWD/back"; cd -  >/dev/null; rm -rf "$d"; ls "$d" 2>/dev/null`,
		`ln -s /usr/bin/env link; [ -x link ] && readlink -f link; ls /usr/none 2>&1; rm link`,
		`for i in 1 2; do echo $i; awk 'END { print NR }' log; done > log; cat log; perl -e 'print "x" x 2e7' > big; wc -c < big; rm big`,
		`cat sub/*.txt | od -An -c; set -e; perl -e 'exit 9'; echo unreached`,
	}
	ours, theirs := testkit.Tree(t, files), testkit.Tree(t, files)
	client := servePrograms(t, ours, "", "--structured")
	for _, source := range scripts {
		peer := exec.Command(bash, "-c", source)
		peer.Dir, peer.Env = theirs, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
		want := testkit.Run(t, peer)
		var got struct {
			Stdout string `json:"stdout"`
			Exit   int    `json:"exit"`
		}
		result := client.CallResult("sh", script(source))
		if result.IsError || json.Unmarshal(result.Structured, &got) != nil || got.Stdout != want.Stdout || got.Exit != want.Status {
			t.Errorf("%s\nbash gave status %d and:\n%s\nsh gave:\n%s", source, want.Status, want.Stdout, result.Text())
		}
		if a, b := testkit.Snapshot(t, ours), testkit.Snapshot(t, theirs); !maps.Equal(contents(t, ours, a), contents(t, theirs, b)) {
			t.Fatalf("%s\nbash left %q\nsh left %q", source, contents(t, theirs, b), contents(t, ours, a))
		}
	}
}

// contents gives the bytes of a snapshot's files, and no times.
func contents(t *testing.T, dir string, snapshot map[string]string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for name := range snapshot {
		content, _ := os.ReadFile(filepath.Join(dir, name)) // a folder has none
		files[name] = string(content)
	}
	return files
}

func TestALaterCallReachesAServerAndEndsIt(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "perl")
	testkit.Need(t, "pkill")
	if runtime.GOOS != "linux" {
		t.Skip("skipped: only Linux gives a connection its own loopback")
	}
	root := testkit.Tree(t, testkit.Files{
		"serve.pl": `use IO::Socket; $s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8123", Listen => 5) or die;
			open READY, ">/tmp/ready"; print { $s->accept } "served\n" while 1`,
		"ask.pl": `use IO::Socket; $s = IO::Socket::INET->new("127.0.0.1:8123") or die "refused\n"; print scalar <$s>`,
	})
	client, other := servePrograms(t, root, ""), servePrograms(t, root, "")
	wantMatch(t, client.OK("sh", script(`perl serve.pl > /tmp/log 2>&1 & until [ -e /tmp/ready ]; do sleep 0.05; done`)), `\[job j1 running\]\n$`)
	wantMatch(t, client.OK("sh", script(`perl ask.pl`)), `^served\n$`)
	wantMatch(t, other.OK("sh", script(`perl ask.pl; ls /tmp/ready`)), `(?s)refused.*No such file`)
	client.OK("sh", script(`pkill -f serve.pl`))
	wantMatch(t, client.OK("run_job", `{"action":"wait","job":"j1"}`), `^exit 143 `)
}

func TestTmpLeadsNoBuiltInOutAndEndsWithTheConnection(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	secret := testkit.Password(15)
	work := testkit.Tree(t, testkit.Files{"repo/.env": secret, "outside/secret": secret, "temp/": ""})
	server := testkit.Command(t, "--workspace", filepath.Join(work, "repo"), "--allow-run", "--state-dir", filepath.Join(work, "state"))
	server.Env = append(server.Env, "TMPDIR="+filepath.Join(work, "temp"))
	client := testkit.Connect(t, server)
	client.OK("sh", script(`ln -s '`+work+`/outside/secret' /tmp/file; ln -s '`+work+`/outside' /tmp/folder; ln -s "$PWD/.env" /tmp/env; mkfifo /tmp/pipe`))
	reply := client.OK("sh", script(`cat /tmp/file /tmp/folder/secret /tmp/env /tmp/pipe; sed p < /tmp/file; source /tmp/env; echo /tmp/folder/*
		echo x > /tmp/file; echo x >> /tmp/env; echo x | tee /tmp/folder/new; grep -r . /tmp/file /tmp/env; cp /tmp/file stolen`))
	if strings.Contains(reply, secret) || !strings.Contains(reply, "/tmp/folder/*\n") {
		t.Errorf("a link was followed:\n%s", reply)
	}
	if status := client.Close(); status != 0 {
		t.Errorf("the server exited with %d", status)
	}
	left := contents(t, work, testkit.Snapshot(t, work))
	maps.DeleteFunc(left, func(name, _ string) bool { return strings.HasPrefix(name, "state") || name == "." })
	if want := map[string]string{"repo": "", "repo/.env": secret, "outside": "", "outside/secret": secret, "temp": ""}; !maps.Equal(left, want) {
		t.Errorf("left: %q", left)
	}
}

func TestAProgramIsFoundOnThePathThatItIsGiven(t *testing.T) {
	t.Parallel()
	client := servePrograms(t, testkit.TempDir(t), "")
	wantMatch(t, client.OK("sh", script(`mkdir own; printf '#!/bin/sh\necho ran\n' > own/tool; chmod +x own/tool; PATH=own tool`)), `^ran\n`)
	wantMatch(t, client.OK("run_command", `{"argv":["tool"],"env":{"PATH":"own"}}`), `\nran\n`)
}

func TestAGitWriteNamesTheFlagThatItLacks(t *testing.T) {
	t.Parallel()
	repo := testkit.OpenRepo(t, testkit.TempDir(t))
	repo.Git("init", "-q")
	wantMatch(t, servePrograms(t, repo.Dir, "").OK("sh", script(`git add -p`)), `(?s)git add -p is not supported\nhint: git add takes --all.*exit 129`)
}

func TestRemovalInTmpReachesNoWork(t *testing.T) {
	t.Parallel()
	root := testkit.Tree(t, testkit.Files{"kept/a": "a"})
	client := servePrograms(t, root, "")
	client.OK("sh", script(`ln -s "$PWD/kept" /tmp/link; mkdir -p /tmp/own/deep; rm -rf /tmp/own /tmp/none/x`))
	for _, operand := range []string{"/tmp/link/", "/tmp/link/.", "/tmp/link/a", "/tmp/link/../kept", "/tmp/none kept", filepath.Dir(root)} {
		client.Fails("denied", "sh", script("rm -rf "+operand))
	}
	wantMatch(t, client.OK("sh", script(`rm -rf /tmp/link; cat kept/a; ls -d /tmp/link /tmp/own 2>/dev/null | wc -l`)), `^a0\n`)
}

func TestAScriptStartsNothingInAJobThatHasTheNetwork(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("skipped: only on Linux can a program start in another job's sandbox")
	}
	client := servePrograms(t, testkit.TempDir(t), "[scripts.wide]\nargv = ['sleep', '600']\nnetwork = true")
	client.OK("run_script", `{"name":"wide","background":true}`)
	reply := client.OK("sh", script(`mkdir /tmp/bin; printf '#!/bin/sh\nreadlink /proc/self/ns/net\n' > /tmp/bin/ps; chmod +x /tmp/bin/ps
		[ "$(PATH=/tmp/bin:$PATH ps)" = "$(/tmp/bin/ps)" ] && echo same`))
	wantMatch(t, reply, `^same\n`)
}

func TestASecretSurvivesItsWayThroughProgramsAndTmp(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "awk")
	secret := testkit.Password(16)
	config := "port: 1\npassword: \"" + secret + "\"\n"
	root := testkit.Tree(t, testkit.Files{"config.yaml": config})
	reply := servePrograms(t, root, "").OK("sh", script(`sed s/port/a/ config.yaml > /tmp/a; cp /tmp/a a.yaml; cat /tmp/a > b.yaml
		cat config.yaml | awk '{ print > "c.yaml" }'; awk 1 config.yaml > d.yaml; cat /tmp/a; awk -F'"' '{ print $2 }' config.yaml`))
	if strings.Contains(reply, secret) || len(regexp.MustCompile(`<secret:`).FindAllString(reply, -1)) != 2 {
		t.Errorf("want the secret masked twice:\n%s", reply)
	}
	client := servePrograms(t, root, "")
	testkit.Write(t, root, testkit.Files{"prod.env": "export DB_PASSWORD=" + secret + "\n"})
	reply = client.OK("sh", script(`source prod.env; awk 'BEGIN { print length(ENVIRON["DB_PASSWORD"]), length(ARGV[1]) }' "$DB_PASSWORD"
		cat config.yaml | base64 | base64 -d | rev | cut -c1-8; yes | awk '{ exit }'`))
	wantMatch(t, reply, fmt.Sprintf(`^%d %[1]d\n1 :trop\n">\d{6}\n$`, len(secret)))
	client.Fails("stale", "sh", script("awk '{ print > \"lost\" }' <<'E'\npassword: <secret:password:123456>\nE"))
	if _, err := os.Stat(filepath.Join(root, "lost")); err == nil {
		t.Error("a program stored a placeholder")
	}
	for _, name := range []string{"a.yaml", "b.yaml", "c.yaml", "d.yaml"} {
		if got := testkit.Read(t, root, name); !strings.Contains(got, secret) {
			t.Errorf("%s has lost the secret: %q", name, got)
		}
	}
}

func TestTheOperatorGovernsProgramsInScripts(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "awk")
	const writes = `awk 'BEGIN { print > "ran" }'`
	for name, row := range map[string]struct{ config, source, want string }{
		"a deny rule":           {"[commands]\ndeny = ['awk']", writes, `^denied: .*deny rule "awk"`},
		"through xargs":         {"[commands]\ndeny = ['awk']", "echo | xargs " + writes, `^denied: .*deny rule`},
		"in the background":     {"[commands]\ndeny = ['awk']", "(" + writes + ") & wait", `^denied: .*deny rule`},
		"in a script for bash":  {"[commands]\ndeny = ['awk']", "cat <(" + writes + ")", `^denied: .*deny rule`},
		"a mode":                {"[commands]\nmode = 'safe'", writes, `^denied: .*mode "safe" refuses`},
		"a reserved variable":   {"[commands]\nmode = 'trusted'", "LD_PRELOAD=x " + writes, `^denied: LD_PRELOAD`},
		"a destructive command": {"max_output = 9999", "bash -c 'touch ran; rm -rf none'", `^denied: .*recursive force delete`},
		"a built-in's tool":     {"disable_tools = ['fs_delete']", "rm staged /tmp/none", `^unavailable: rm: fs_delete`},
		"consent to that tool":  {"confirm_tools = ['fs_delete']", "rm staged /tmp/none", `^denied: rm: fs_delete needs a person's consent`},
		"disable_tools":         {"disable_tools = ['run_command']", writes, `^unsupported: the command awk`},
		"consent to programs":   {"confirm_tools = ['run_command']", writes, `^denied: .*run_command needs a person's consent`},
		"consent to scripts":    {"confirm_tools = ['sh']", writes, `^denied: sh needs a person's consent`},
		"a hook":                {"[[hooks]]\non = 'before_tool'\ntools = ['run_command']\nargv = ['false']", writes, `^denied: awk: .*hook`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := testkit.TempDir(t)
			reply, _ := servePrograms(t, root, row.config).Call("sh", script("echo x > staged; "+row.source))
			wantMatch(t, reply, row.want+".*nothing was written")
			if left, _ := os.ReadDir(root); len(left) > 0 {
				t.Errorf("it wrote %v", left)
			}
		})
	}
	t.Run("the audit log", func(t *testing.T) {
		t.Parallel()
		logs := t.TempDir()
		client := servePrograms(t, testkit.TempDir(t), "log_commands = true", "--audit-log", filepath.Join(logs, "log"))
		client.OK("sh", script(writes))
		client.Close()
		wantMatch(t, testkit.Read(t, logs, "log"), `"tool":"run_command","via":"awk","command":"awk .*\n.*"tool":"sh".*"paths":\["ran"\]`)
	})
}

func TestAllowRunContradictsReadOnly(t *testing.T) {
	t.Parallel()
	own := testkit.Tree(t, testkit.Files{"read-only.toml": "profile = 'read-only'", "run.toml": "allow_run = true", "off.toml": "[commands]\nmode = 'off'"})
	for flags, want := range map[string]string{
		"--allow-run --security-profile read-only":       "",
		"--allow-run --config read-only.toml":            "",
		"--allow-run --config off.toml":                  "",
		"--config run.toml --security-profile read-only": "",
		"--config run.toml":                              "run_command",
		"--security-profile default --allow-run=true":    "run_command",
		"--config run.toml --allow-run=false":            "fs_read",
	} {
		cmd := testkit.Command(t, append(strings.Fields(flags), "tools")...)
		cmd.Dir = own
		got := testkit.Run(t, cmd)
		refused := got.Status == 2 && strings.Contains(got.Stderr, "drop one of the two")
		if refused != (want == "") || !strings.Contains(got.Stdout, want) || want == "fs_read" && strings.Contains(got.Stdout, "fs_write") {
			t.Errorf("%s: %+v", flags, got)
		}
	}
}

func TestAFolderOfPathKeepsItsPlaceBesideTmp(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	tools, err := os.MkdirTemp("/tmp", "tools")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(tools) })
	testkit.Write(t, tools, testkit.Files{"bin/greet": "#!/bin/sh\necho hello\n"})
	testkit.Must(t, os.Chmod(filepath.Join(tools, "bin/greet"), 0o755))
	server := testkit.Command(t, "--workspace", testkit.TempDir(t), "--allow-run", "--state-dir", t.TempDir())
	server.Env = append(server.Env, "PATH="+tools+"/bin:"+os.Getenv("PATH"))
	wantMatch(t, testkit.Connect(t, server).OK("sh", script(`greet > /tmp/said; $(which greet) | cat - /tmp/said; tail -1 `+tools+`/bin/greet`)), `^hello\nhello\necho hello\n`)
}
