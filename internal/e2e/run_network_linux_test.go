package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"paddock/internal/testkit"
)

// intranet stands for a company's network: one proxy, behind which every host is the test's own TLS
// server, under a CA of its own. So whatever Paddock lets through stays in the test.
type intranet struct {
	proxy, caPEM string
	mu           sync.Mutex
	asked        []string
}

// newIntranet serves files by host and path.
func newIntranet(t *testing.T, files testkit.Files) *intranet {
	t.Helper()
	n := &intranet{}
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if content, found := files[r.Host+r.URL.Path]; found {
			_, _ = io.WriteString(w, content)
		} else {
			http.NotFound(w, r)
		}
	}))
	site.TLS = &tls.Config{Certificates: []tls.Certificate{n.certify(t, "*.mirror.test")}}
	site.StartTLS()
	t.Cleanup(site.Close)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.mu.Lock()
		n.asked = append(n.asked, r.Host)
		n.mu.Unlock()
		remote, err := net.Dial("tcp", site.Listener.Addr().String())
		if err != nil {
			return
		}
		defer remote.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, remote) }()
		_, _ = io.Copy(remote, client)
	}))
	t.Cleanup(upstream.Close)
	n.proxy = upstream.URL
	return n
}

func (n *intranet) certify(t *testing.T, name string) tls.Certificate {
	t.Helper()
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	issue := func(template, parent *x509.Certificate, parentKey *ecdsa.PrivateKey) (*x509.Certificate, *ecdsa.PrivateKey) {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		testkit.Must(t, err)
		if parent == nil {
			parent, parentKey = template, key
		}
		template.NotBefore, template.NotAfter = from, until
		der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
		testkit.Must(t, err)
		certificate, err := x509.ParseCertificate(der)
		testkit.Must(t, err)
		return certificate, key
	}
	ca, caKey := issue(&x509.Certificate{Subject: pkix.Name{CommonName: "Test CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}, nil, nil)
	leaf, key := issue(&x509.Certificate{Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}}, ca, caKey)
	n.caPEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Raw}))
	return tls.Certificate{Certificate: [][]byte{leaf.Raw}, PrivateKey: key}
}

func (n *intranet) hostsAsked() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(n.asked)))
}

// serve starts Paddock for an operator who has only this network, and these files in the home folder.
// There ~ stands for that folder, and ~/ca.pem is the CA's bundle, with a key in it.
func (n *intranet) serve(t *testing.T, root string, files testkit.Files, flags ...string) (client *testkit.Client, home string) {
	t.Helper()
	needSandbox(t)
	// Go's telemetry would start a process that outlives the test, and writes in its folder.
	home = testkit.Tree(t, testkit.Files{"ca.pem": testkit.KeyBlock(1) + n.caPEM, ".config/go/telemetry/mode": "off"})
	for name, content := range files {
		testkit.Write(t, home, testkit.Files{name: strings.ReplaceAll(content, "~", home)})
	}
	cmd := testkit.Command(t, append([]string{"--workspace", root, "--allow-run", "--audit-log", "~/audit"}, flags...)...)
	cmd.Env = slices.DeleteFunc(cmd.Env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains([]string{"PATH", "GORACE", "TMPDIR", "RUSTUP_HOME"}, name)
	})
	cmd.Env = append([]string{
		"HOME=" + home, "HTTPS_PROXY=" + n.proxy, "HTTP_PROXY=" + n.proxy, "SSL_CERT_FILE=" + home + "/ca.pem", "CURL_CA_BUNDLE=" + home + "/ca.pem",
		"RUSTUP_HOME=" + filepath.Join(os.Getenv("HOME"), ".rustup"),
	}, cmd.Env...)
	return testkit.Connect(t, cmd), home
}

func TestARunReachesOnlyTheNamedHosts(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	network := newIntranet(t, testkit.Files{"open.mirror.test/a": "the answer\n", "shut.mirror.test/a": "the secret\n"})
	const config = "allow_network = ['open.mirror.test']\n[sandbox]\nenv = ['HTTPS_PROXY']\n[scripts.get]\nargv = ['curl', '-sS', 'https://shut.mirror.test/a']\n"
	client, home := network.serve(t, testkit.TempDir(t), testkit.Files{"paddock.toml": config}, "--config", "~/paddock.toml")
	const refusal = `\[network refused: shut\.mirror\.test; .* --allow-network shut\.mirror\.test\]`

	wantMatch(t, shFinished(client, "curl -sS https://open.mirror.test/a"), `^the answer\n`)
	wantMatch(t, shFinished(client, "curl -s https://shut.mirror.test/a; true"), refusal)
	wantMatch(t, finished(client, client.OK("run_script", `{"name":"get"}`)), `(?s)403.*`+refusal+`.*sandbox on, network to allowed hosts`)
	wantMatch(t, finished(client, client.OK("run_command", shellCommand("curl -s http://open.mirror.test:22/"))), `refused: open\.mirror\.test:22;`)
	wantMatch(t, client.OK("run_job", `{"action":"wait","job":"j2"}`), refusal)
	// Nothing of the host's answers but through the proxy: not even the operator's own.
	wantMatch(t, shFinished(client, "curl -s --noproxy '*' "+network.proxy+"; echo $?"), `^7\n`)
	// The bundle arrives without its key.
	wantMatch(t, shFinished(client, `python3 -c "import os; print(open(os.environ['SSL_CERT_FILE']).read().count('BEGIN'))"`), `^1\n`)

	if asked := network.hostsAsked(); !slices.Equal(asked, []string{"open.mirror.test:443"}) {
		t.Errorf("the operator's proxy was asked for %v", asked)
	}
	wantMatch(t, client.OK("workspace_info", nil), `network.*open\.mirror\.test`)
	wantMatch(t, string(client.Request("tools/list", nil).Result), `with network only to open\.mirror\.test;`)
	wantMatch(t, testkit.Read(t, home, "audit"), `(?s)"tool":"proxy","job":"j1","host":"open\.mirror\.test:443","address":"127\.0\.0\.1:\d+","verdict":"ok"`+
		`.*"job":"j2","host":"shut\.mirror\.test:443","verdict":"denied".*"job":"j3","host":"shut.*"job":"j4","host":"open\.mirror\.test:22"`)
}

func shFinished(client *testkit.Client, script string) string {
	reply, _ := client.Call("sh", testkit.Args{"command": script})
	return finished(client, reply)
}

func TestANamedPortOfTheHostIsForwardedAndTheRestOfTheLoopbackIsTheRunsOwn(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	testkit.Need(t, "python3")
	hostServer := func(answer string) (port string) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, answer) }))
		t.Cleanup(server.Close)
		return server.URL[strings.LastIndexByte(server.URL, ':')+1:]
	}
	named, other := hostServer("named"), hostServer("other")
	root := testkit.Tree(t, testkit.Files{"own.txt": "own\n"})
	client, home := newIntranet(t, nil).serve(t, root, nil, "--allow-network", "localhost:"+named)

	client.OK("sh", testkit.Args{"command": "python3 -m http.server -b 127.0.0.1 " + other + " >/dev/null 2>&1 &"})
	wantMatch(t, shFinished(client, "curl -s --retry 9 --retry-connrefused http://127.0.0.1:"+other+"/own.txt"), `^own\n`)
	wantMatch(t, shFinished(client, "curl -s http://localhost:"+named+" http://127.0.0.1:"+named), `^named\nnamed\n`)
	wantMatch(t, shFinished(client, "curl -s --noproxy '' http://localhost:"+other), `^paddock: localhost:\d+ is refused`)
	wantMatch(t, testkit.Read(t, home, "audit"), `"tool":"proxy","host":"localhost:`+named+`","address":"127\.0\.0\.1:`+named+`","verdict":"ok"`)

	// The first job's proxy is still up, and none of Paddock's sockets listens on the host's network.
	table := testkit.Read(t, "/proc/self/net", "tcp") + testkit.Read(t, "/proc/self/net", "unix")
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", client.PID())) // the pattern is sound
	for line := range strings.Lines(table) {
		const tcpListen, unixAccepts = "0A", "00010000"
		fields := strings.Fields(line)
		inode := map[string]int{tcpListen: 9, unixAccepts: 6}[fields[3]]
		for _, descriptor := range descriptors {
			if target, _ := os.Readlink(descriptor); inode > 0 && target == "socket:["+fields[inode]+"]" {
				t.Errorf("Paddock listens on the host: %s", line)
			}
		}
	}
}

func TestAllowNetworkSaysWhereItBindsNothing(t *testing.T) {
	t.Parallel()
	own := testkit.Tree(t, testkit.Files{"off.toml": "[sandbox]\nmode = 'off'\n", "bad.toml": "\nallow_network = ['https://a.test']\n"})
	for _, row := range []struct{ flags, want string }{
		{"doctor --allow-run --allow-network a.test --config " + own + "/off.toml", `(?s)has no effect.*every host, as the sandbox is off`},
		{"tools sh --allow-run --config " + own + "/off.toml", `with no sandbox, and the whole network`},
		{"tools sh --allow-network a.test", `has no effect, as no program may run`},
		{"tools sh --allow-run --allow-network=", `^sh: .* with no network`},
		{"tools --allow-network *", `--allow-network: "\*" is not like example\.com`},
		{"tools --config " + own + "/bad.toml", `2.*allow_network "https://a\.test" is not like`},
		{"host-config codex --allow-run --allow-network packages,*.a.test", `'--allow-network', 'packages', '--allow-network', '\*\.a\.test'`},
	} {
		outcome := testkit.Run(t, testkit.Command(t, append(strings.Fields(row.flags), "--workspace", t.TempDir())...))
		wantMatch(t, outcome.Stderr+outcome.Stdout, row.want)
	}
}

func TestWithNoNetworkTheReplyNamesTheFlag(t *testing.T) {
	t.Parallel()
	client := serveRuns(t, testkit.TempDir(t), trustedCommands)
	reply := finished(client, client.OK("run_command", shellCommand("echo Could not resolve host: a.test $HTTPS_PROXY.; exit 6")))
	wantMatch(t, reply, `(?s)a\.test \.\n.*no network; the operator can open a host with --allow-network HOST`)
}
