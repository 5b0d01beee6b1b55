//go:build unix

package sandbox

import (
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"paddock/internal/testkit"
	"paddock/internal/workspace/gitdir"
)

func sampleSeatbelt() seatbelt {
	return seatbelt{temp: "/private/tmp/c/tmp", userDirs: []string{"/private/var/folders/x/T/paddock-1"}, spec: &spec{
		Mounts: []bindMount{{"/u/.cargo/registry", false}, {"/u/w", true}, {"/usr", false}}, Home: "/u/state/v1/home",
		Links:  map[string]string{"/opt/tool/current": "/usr/tool"},
		Hidden: []string{"/u/w/a/b/.env", "/u/w/.ssh", "/u/state", "/u/w/.git/hooks"}, ReadOnly: []string{"/u/w/.git", "/u/w/c/.mcp.json"},
		Substitutes: map[string]string{"/u/w/.git/config": ""},
		Kept: []gitdir.Kept{
			{Folder: "/u/w/.git/modules/m", Names: []string{"HEAD"}}, {Folder: "/u/w/.git", Names: []string{"HEAD", "objects", "modules"}},
			{Folder: "/unshared/.git", Names: []string{"objects"}},
		},
	}}
}

func TestSeatbeltOpensWhatLinuxDoesAndNoMore(t *testing.T) {
	rules := parseProfile(t, sampleSeatbelt().profile())
	const stat, read = "file-read-metadata file-test-existence", "file-read-data file-read-xattr file-read-metadata file-test-existence"
	const write = "file-write-data file-write-create file-write-unlink file-write-mode file-link"
	const own = "/u/w/main.go /u/w/a/b/.env.example /u/state/v1/home/x /private/tmp/c/tmp/x /private/var/folders/x/T/paddock-1/x"
	const hidden = "/u/w/a/b/.env /u/w/.ssh /u/w/.ssh/id /u/state/journal /u/w/.git/config /u/w/.git/hooks/x /u/w/.git/FETCH_HEAD /u/w/.git/modules/m/logs"
	const outside = "/u/.cargo/config.toml /u/.git /u/.gitconfig /unshared/.git/objects /private/tmp/other /private/var/folders/x/T/xcrun_db"
	for _, c := range [][3]string{
		{"allow", read + " process-exec file-clone " + write, own},
		{"allow", read, "/usr/bin/git /u/.cargo/registry/x /u/w/c/.mcp.json /u/w/.git /u/w/.git/HEAD /u/w/.git/objects/ab /u/w/.git/modules/m/HEAD"},
		{"ENOENT", read, hidden + " " + outside},
		{"ENOENT", "process-exec file-clone file-map-executable", hidden},
		{"deny", write, hidden + " /u/w/c/.mcp.json /u/w/.git/HEAD /u/w/.git/new"},
		{"default", "file-write-data file-write-create", outside + " /usr/bin/git /dev/tty /dev/ttys001"},
		{"deny", "file-link file-clone", outside},
		{"allow", stat, "/u /u/.cargo /u/state /u/state/v1 /private/tmp /private/var/folders/x/T /opt/tool"},
		{"ENOENT", "file-read-data", "/u /u/.cargo /u/state /private/tmp /dev/tty /dev/ttys001"},
		{"deny", "file-write-unlink", "/u/w /u/w/a /u/w/a/b /u/w/c /u/state/v1/home /private/tmp/c/tmp"},
		{"allow", "process-info-pidinfo signal", "self same-sandbox"},
		{"deny", "process-info-pidinfo process-info-listpids", "others"},
		{"default", "signal", "others pgrp"},
		{"deny", "system-fcntl", "80 110"},
		{"allow", "sysctl-read", "hw.ncpu hw.optional.arm.FEAT_AES kern.osproductversion kern.sysv.semmns sysctl.proc_cputype"},
		{"default", "sysctl-read", "kern.procargs2 kern.proc.all"},
		{"allow", "file-read-data file-write-data file-ioctl", "/dev/ptmx /dev/null"},
		{"allow", "network-bind network-outbound", "/private/tmp/c/tmp/socket"},
		{"default", "network-outbound", "/private/var/run/docker.sock /private/var/run/mDNSResponder"},
		{"default", "mach-lookup", "com.apple.SecurityServer com.apple.coreservices.launchservicesd com.apple.pasteboard.1"},
	} {
		for operation := range strings.FieldsSeq(c[1]) {
			for object := range strings.FieldsSeq(c[2]) {
				wantDecision(t, rules, c[0], attempt{operation, object, ""})
			}
		}
	}
	wantDecision(t, rules, "allow", attempt{"file-write-data", "/dev/ttys001", "com.apple.sandbox.pty"})
	wantDecision(t, rules, "allow", attempt{"file-read-metadata", "/var", "SYMLINK"})
	wantDecision(t, rules, "ENOENT", attempt{"file-read-metadata", "/u/w/a/b/.env", "SYMLINK"})
	wantDecision(t, rules, "deny", attempt{"file-clone", "/u/w/a", "DIRECTORY"})
}

func TestSeatbeltNetwork(t *testing.T) {
	attempts := []attempt{
		{"network-inbound", "localhost:3000", ""}, {"network-outbound", "localhost:3000", ""}, {"network-outbound", "localhost:5432", ""},
		{"network-outbound", "localhost:8118", ""}, {"network-outbound", "elsewhere:8118", ""}, {"network-outbound", "/private/var/run/mDNSResponder", ""},
		{"mach-lookup", "com.apple.trustd.agent", ""},
	}
	for _, c := range []struct {
		loopback, network bool
		proxy             int
		want              string
	}{
		{false, false, 0, "default default default default default default default"},
		{true, false, 0, "allow allow deny deny default default default"},
		{true, false, 8118, "allow allow deny allow default default allow"},
		{false, false, 8118, "default default default allow default default allow"},
		{true, true, 0, "allow allow allow allow allow allow allow"},
	} {
		s := sampleSeatbelt()
		s.loopback, s.Network, s.ProxyPort, s.hostPorts = c.loopback, c.network, c.proxy, []int{5432, 8118}
		rules := parseProfile(t, s.profile())
		for i, want := range strings.Fields(c.want) {
			wantDecision(t, rules, want, attempts[i])
		}
	}
}

func TestSeatbeltOpensANamedPortOfTheHostAlone(t *testing.T) {
	s := sampleSeatbelt()
	s.loopback, s.hostPorts, s.NamedPorts = true, []int{5432, 6379}, []int{5432}
	rules := parseProfile(t, s.profile())
	wantDecision(t, rules, "allow", attempt{"network-outbound", "localhost:5432", ""})
	wantDecision(t, rules, "deny", attempt{"network-outbound", "localhost:6379", ""})
	wantDecision(t, rules, "default", attempt{"network-outbound", "elsewhere:5432", ""})
}

func TestNoFileNameChangesTheSeatbeltProfile(t *testing.T) {
	pieces := []string{`"`, `\`, `\"`, `\n`, `\x22`, "\n", "\r", "\t", "))", "(allow default)", ";", "#|", "|#", " ", "é", "\u2028", "\x1b", "%s", "*", "'"}
	profileWith := func(name string) []form {
		s := sampleSeatbelt()
		s.Hidden, s.ReadOnly = append(s.Hidden, "/u/w/"+name+"/.env"), append(s.ReadOnly, "/u/w/"+name+"/.git")
		s.Kept = append(s.Kept, gitdir.Kept{Folder: "/u/w/" + name + "/.git", Names: []string{"HEAD"}})
		s.Home += name
		return parseProfile(t, s.profile())
	}
	random, plain := rand.New(rand.NewPCG(1, 2)), len(profileWith("x"))
	for range 60 {
		name := "x"
		for range 1 + random.IntN(6) {
			name += pieces[random.IntN(len(pieces))]
		}
		rules := profileWith(name)
		if len(rules) != plain {
			t.Errorf("%q makes %d rules of %d", name, len(rules), plain)
		}
		wantDecision(t, rules, "ENOENT", attempt{"file-read-data", "/u/w/" + name + "/.env", ""})
		wantDecision(t, rules, "deny", attempt{"file-write-unlink", "/u/w/" + name, ""})
		wantDecision(t, rules, "allow", attempt{"file-write-data", "/u/w/" + name + "/open", ""})
	}
}

func TestTheHostsPortsAreThoseFromBeforeTheConnectionsJobs(t *testing.T) {
	table := `Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  192.0.2.5.50123        192.0.2.9.443          ESTABLISHED
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.7000                 *.*                    LISTEN
tcp4       0      0  127.0.0.1.8080         127.0.0.1.50200        TIME_WAIT
udp4       0      0  *.*                    *.*
udp6       0      0  fe80::1%lo0.53         *.*
Active LOCAL (UNIX) domain sockets
Address          Type   Recv-Q Send-Q            Inode             Conn
a1b2c3d4e5f60718 stream      0      0                0 a1b2c3d4e5f60719
`
	var host hostPorts
	enter := func(want ...int) {
		t.Helper()
		if got, err := host.enter(func() (string, error) { return table, nil }); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
	enter(53, 5432, 7000)
	table += "tcp4 0 0 127.0.0.1.3000 *.* LISTEN\n"
	enter(53, 5432, 7000)
	host.leave()
	host.leave()
	enter(53, 3000, 5432, 7000)
	host.leave()
	table = ""
	enter()
	enter()
}

// Deleting the configs gives git what Seatbelt does, which is ENOENT.
func TestGitWorksFromSubstitutesWhereItsConfigLooksMissing(t *testing.T) {
	top, home := testkit.Tree(t, testkit.Files{`a "b" \[c]*/x`: "x\n", "other/": ""}), testkit.TempDir(t)
	repo := testkit.OpenRepo(t, top+`/a "b" \[c]*`)
	repo.Git("init", "-q", ".")
	repo.Commit("first")
	repo.Git("remote", "add", "origin", "https://me:"+"hunter2@example.invalid/r.git")
	repo.Git("config", "core.filemode", "false")
	repo.Git("worktree", "add", "-q", "../linked")
	repo.Git("init", "-q", "../other")
	var redaction gitdir.Redaction
	redaction.Add(repo.Dir + "/.git")
	root, err := os.OpenRoot(home)
	testkit.Must(t, errors.Join(err, os.Remove(repo.Dir+"/.git/config"), os.Chmod(repo.Dir+"/x", 0o755)))
	defer root.Close()
	prepareGit(root, includeSubstitutes(root, redaction.Substitutes), "")

	for _, c := range []struct{ args, want string }{
		{"status --porcelain", ""}, {"log --format=%s", "first\n"}, {"-C ../other remote", ""},
		{"remote", "origin\n"}, {"-C ../linked remote", "origin\n"},
	} {
		git := repo.Command(strings.Fields(c.args)...)
		git.Env = []string{"HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
		if got, err := git.CombinedOutput(); string(got) != c.want || err != nil {
			t.Errorf("git %s: %q, %v", c.args, got, err)
		}
	}
}
