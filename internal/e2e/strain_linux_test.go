package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"paddock/internal/testkit"
)

var strainCalls = flag.Int("strain", 400, "how many calls TestStrain makes")

const (
	strainCallers = 32
	strainFiles   = 60
	descriptorCap = 256
)

// strainReads are calls that change nothing. N stands for a random file's number.
var strainReads = [][2]string{
	{"fs_read", `{"path":"pkgN/code.go"}`},
	{"fs_read", `{"paths":["pkgN/code.go","outside/N.txt",".env"],"start_line":-3}`},
	{"fs_read", `{"path":"pkgN/code.go","symbol":"WorkN"}`},
	{"fs_read", `{"path":"pkgN/code.go","rev":"HEAD"}`},
	{"fs_stat", `{"path":"outside/N.txt"}`},
	{"fs_list", `{"depth":3}`},
	{"search", `{"pattern":"WorkN\\b","enclosing":true}`},
	{"search", `{"pattern":"\\w+ N$","output":"count","include_ignored":true}`},
	{"search", `{"pattern":"*N.txt","mode":"glob"}`},
	{"ast_search", `{"pattern":"WorkN($$$A)","language":"go"}`},
	{"ast_symbols", `{"name":"WorkN","uses":true}`},
	{"vcs_status", `{}`},
	{"vcs_diff", `{"path":"outside"}`},
	{"vcs_log", `{"path":"outside/N.txt","limit":3}`},
	{"vcs_blame", `{"path":"pkgN/code.go"}`},
	{"vcs_refs", `{}`},
	{"vcs_review", `{"base":"HEAD~1"}`},
	{"policy_explain", `{"path":"pkgN/.env"}`},
	{"workspace_info", `{}`},
	{"lsp_status", `{}`},
	{"fs_history", `{"action":"list","limit":3}`},
	{"sh", `{"command":"grep -rn WorkN . | sort | head -3"}`},
	{"sh", `{"command":"cat pkg*/code.go | sed s/Work/N/ | head -1"}`},
	{"fs_read", `{"paths":["pkgN/config.yaml","ledger.ipynb"]}`},
	{"fs_read", `{"path":"pkgN/config.yaml","symbol":"db.password","rev":"HEAD"}`},
	{"fs_read", `{"path":"ledger.md","symbol":"Keys"}`},
	{"fs_read", `{"path":"ledger.ipynb","symbol":"cell 1"}`},
	{"search", `{"pattern":"token|password","path":"pkgN","context":1}`},
	{"search", `{"pattern":"WorkN in pkgN/code.go loses the db password","mode":"ranked"}`},
	{"ast_symbols", `{"path":".","output":"map"}`},
	{"sh", `{"command":"f() { eval \"git diff HEAD~ -- $1\"; }; f 'ledger*' | head -40; grep -r token pkgN"}`},
}

// ledger is a file that holds a secret, and to which all callers add entries.
type ledger struct {
	name, content string
	hunk          func(entry string) testkit.Args
}

var (
	strainToken, strainPassword = testkit.Token(1), testkit.Password(1)

	strainLedgers = []ledger{
		{"ledger", "token = " + strainToken + "\nend\n", func(entry string) testkit.Args {
			return testkit.Args{"old": "end\n", "new": entry + "\nend\n"}
		}},
		{"ledger.md", "# Keys\n\n" + strainToken + "\n\n# End\n", func(entry string) testkit.Args {
			return testkit.Args{"symbol": "End", "insert": "before", "new": "# " + entry}
		}},
		{"ledger.yaml", "token: " + strainToken + "\nend: 1\n", func(entry string) testkit.Args {
			return testkit.Args{"symbol": "end", "insert": "before", "new": entry + ": 1"}
		}},
		{"ledger.ipynb", `{"cells":[{"cell_type":"code","source":["token = \"` + strainToken + `\""]}],"nbformat":4}`, func(entry string) testkit.Args {
			return testkit.Args{"symbol": "cell 1", "insert": "after", "new": entry}
		}},
	}
)

// strainPrograms are scripts that start programs, and what each must print. URL is that of the test's own server.
var strainPrograms = [][2]string{
	{"awk '/password/ { print $2 }' pkg1/config.yaml", "<secret:password:"},
	{"curl -sS --noproxy '' URL", "answered"}, // through the proxy
	{"sleep 0 & wait; curl -sS URL | cat", "answered"},
}

// strainedServer is a trusted server with few descriptors, and the writes that it has acknowledged.
type strainedServer struct {
	*testkit.Client
	t *testing.T

	url   string
	turns atomic.Int64
	// quiet keeps the developer's git waiting. Few of Paddock's commits would win the race otherwise.
	quiet sync.Mutex

	mu sync.Mutex
	// acknowledged has the entries of each ledger, and under "commits" and "programs" those that were made.
	acknowledged map[string][]string
}

func (s *strainedServer) acknowledge(list, entry string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.acknowledged[list] = append(s.acknowledged[list], entry)
}

func strainedRepo(t *testing.T) *testkit.Repo {
	files := testkit.Files{".env": "TOKEN=1\n", ".gitignore": "*.log\n"}
	for n := range strainFiles {
		files[fmt.Sprintf("pkg%d/code.go", n)] = fmt.Sprintf("package p\n\nfunc Work%d(a int) int {\n\treturn Work%d(a)\n}\n", n, (n+1)%strainFiles)
		files[fmt.Sprintf("outside/%d.txt", n)] = "first\n"
		files[fmt.Sprintf("pkg%d/config.yaml", n)] = "token: " + strainToken + "\ndb:\n  password: " + strainPassword + "\n"
	}
	for _, ledger := range strainLedgers {
		files[ledger.name] = ledger.content
	}
	repo := testkit.NewRepo(t, files)
	repo.Git("commit", "-q", "--allow-empty", "-m", "second")
	repo.Git("config", "user.name", "Agent")
	repo.Git("config", "user.email", "agent@example.com")
	return repo
}

// busy matches what either side says when the other is writing to the repository or has committed its file, or when too many jobs run.
var busy = regexp.MustCompile(`^stale:|another git process|\.lock': File exists|cannot lock ref|^On branch |jobs are running already`)

// disturbUntilDone is the developer, who edits other files and runs git meanwhile.
func (s *strainedServer) disturbUntilDone(ctx context.Context, repo *testkit.Repo) {
	for step := 0; ctx.Err() == nil; step++ {
		name, message := filepath.Join(repo.Dir, "outside", fmt.Sprint(step%strainFiles, ".txt")), fmt.Sprint("edit", step)
		command := [][]string{{"status"}, {"add", "outside"}, {"commit", "-q", "--allow-empty", "-m", message}}[step%3]
		if step%200 == 10 {
			command = []string{"gc", "-q"}
		}
		err := os.WriteFile(name+".log", fmt.Appendln(nil, "edit", step), 0o644)
		if err == nil {
			err = os.Rename(name+".log", name)
		}
		if err == nil {
			s.quiet.Lock()
			_, err = repo.Try("", command...)
			s.quiet.Unlock()
		}
		if err == nil && command[0] == "commit" {
			s.acknowledge("the developer's commits", message)
		} else if err != nil && !busy.MatchString(err.Error()) {
			s.t.Error(err)
			return
		}
	}
}

// call makes a call, and unless random is nil cancels one in ten at a random moment. ok is false if it gave no result.
func (s *strainedServer) call(random *rand.Rand, tool string, args any) (reply string, ok bool) {
	if random != nil && random.IntN(10) == 0 {
		id, replied := s.Begin("tools/call", testkit.CallParams(tool, args))
		select {
		case <-replied:
		case <-time.After(time.Duration(random.IntN(3000)<<random.IntN(8)) * time.Microsecond):
			s.Cancel(id)
		}
		return "", false
	}
	reply, failed := s.Call(tool, args)
	failed = failed || strings.Contains(reply, "[exit ")
	if failed && !busy.MatchString(reply) || strings.Contains(reply, "unreadable") || strings.Contains(reply, "too many open") ||
		strings.Contains(reply, strainToken[20:30]) || strings.Contains(reply, strainPassword[4:12]) {
		s.t.Errorf("%s %v: %s", tool, args, reply)
	}
	return reply, !failed
}

// addEntry adds to a file that others write too.
func (s *strainedServer) addEntry(random *rand.Rand, ledger ledger, entry string) {
	read, ok := s.call(random, "fs_read", testkit.Args{"path": ledger.name, "max_bytes": 2000})
	if !ok {
		return
	}
	patch := testkit.Args{"path": ledger.name, "expected_hash": hashIn(read), "hunks": []testkit.Args{ledger.hunk(entry)}}
	if _, ok := s.call(random, "fs_patch", patch); ok {
		s.acknowledge(ledger.name, entry)
	}
}

func (s *strainedServer) commit(random *rand.Rand, entry string) {
	script := strings.ReplaceAll("mkdir -p commits; cp ledger.yaml commits/E.yaml && git add commits/E.yaml && git commit -qm E commits/E.yaml", "E", entry)
	if _, ok := s.call(random, "sh", testkit.Args{"command": script}); ok {
		s.acknowledge("commits", entry)
	}
}

func (s *strainedServer) runProgram(random *rand.Rand, program [2]string) {
	reply, ok := s.call(random, "sh", testkit.Args{"command": strings.ReplaceAll(program[0], "URL", s.url)})
	if ok && !strings.Contains(reply, program[1]) {
		s.t.Errorf("%s: %s", program[0], reply)
	} else if ok {
		s.acknowledge("programs", program[0])
	}
}

// takeTurn gives how many calls it made. The dear ones come at fixed turns, so that a short run has each.
func (s *strainedServer) takeTurn(random *rand.Rand) int {
	turn := int(s.turns.Add(1))
	switch entry := fmt.Sprint("entry", turn); {
	case turn%8 == 0:
		s.addEntry(random, strainLedgers[turn/8%len(strainLedgers)], entry)
		return 2
	case turn%400 == 1:
		s.quiet.Lock()
		defer s.quiet.Unlock()
		s.commit(random, entry)
	case turn%100 == 1:
		s.commit(random, entry)
	case turn%100 == 51:
		s.runProgram(random, strainPrograms[turn/100%len(strainPrograms)])
	default:
		read := strainReads[random.IntN(len(strainReads))]
		s.call(random, read[0], strings.ReplaceAll(read[1], "N", fmt.Sprint(random.IntN(strainFiles))))
	}
	return 1
}

func (s *strainedServer) strain(calls int, seed uint64) {
	var made atomic.Int64
	var callers sync.WaitGroup
	for caller := range uint64(strainCallers) {
		callers.Go(func() {
			for random := rand.New(rand.NewPCG(seed, caller)); made.Load() < int64(calls) && !s.t.Failed(); {
				made.Add(1) // before the call, or each caller would make one more than its share
				made.Add(int64(s.takeTurn(random) - 1))
			}
		})
	}
	callers.Wait()
}

func (s *strainedServer) descriptors() int {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.PID()))
	testkit.Must(s.t, err)
	return len(open)
}

// processes counts the server's children, dead ones included.
func (s *strainedServer) processes() (count int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", s.PID())) // the pattern is sound
	for _, list := range lists {
		children, _ := os.ReadFile(list) // its thread may have ended
		count += len(strings.Fields(string(children)))
	}
	return count
}

func (s *strainedServer) residentMiB() int {
	pages, err := strconv.Atoi(strings.Fields(testkit.Read(s.t, "/proc", fmt.Sprint(s.PID(), "/statm")))[1])
	testkit.Must(s.t, err)
	return pages * os.Getpagesize() >> 20
}

// goroutines ends the server, as only its dump on SIGQUIT tells.
func (s *strainedServer) goroutines() int {
	s.Signal(syscall.SIGQUIT)
	s.Wait()
	return strings.Count(s.Stderr(), "\ncreated by ") - strings.Count(s.Stderr(), "\ncreated by runtime.")
}

// checkNothingIsLost looks for each acknowledged write, on disk and with the real git.
func (s *strainedServer) checkNothingIsLost(repo *testkit.Repo) {
	wantAll := func(list, kept string) {
		found := map[string]bool{}
		for _, entry := range regexp.MustCompile(`(entry|edit)\d+`).FindAllString(kept, -1) {
			found[entry] = true
		}
		if lost := slices.DeleteFunc(slices.Clone(s.acknowledged[list]), func(entry string) bool { return found[entry] }); len(lost) > 0 {
			s.t.Errorf("lost of %s: %v", list, lost)
		}
	}
	for _, ledger := range strainLedgers {
		kept := testkit.Read(s.t, repo.Dir, ledger.name)
		wantAll(ledger.name, kept)
		if strings.Count(kept, strainToken) != 1 {
			s.t.Errorf("%s lost its secret:\n%.1000s", ledger.name, kept)
		}
	}
	log := repo.Git("log", "--format=%s")
	wantAll("the developer's commits", log)
	wantAll("commits", log)
	wantAll("commits", repo.Git("grep", "-l", strainToken, "HEAD", "--", "commits"))
	repo.Git("fsck", "--no-dangling")
	for name := range testkit.Snapshot(s.t, filepath.Join(repo.Dir, ".git")) {
		if strings.HasSuffix(name, ".lock") || strings.HasPrefix(name, "paddock") {
			s.t.Errorf(".git/%s is left", name)
		}
	}
}

// TestStrain looks for crashes, hangs, leaks, lost updates and shown secrets. `make strain` runs it at full length.
func TestStrain(t *testing.T) {
	needSandbox(t)
	testkit.Need(t, "curl")
	testkit.Need(t, "awk")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "answered") }))
	defer site.Close()
	repo := strainedRepo(t)
	cmd := testkit.Command(t, "--workspace", repo.Dir, "--allow-run", "--allow-network", site.Listener.Addr().String())
	limited := exec.Command(testkit.Need(t, "sh"), append([]string{"-c", fmt.Sprintf(`ulimit -n %d; ulimit -c 0; exec "$@"`, descriptorCap), "sh"}, cmd.Args...)...)
	limited.Dir, limited.Env = cmd.Dir, append(cmd.Env, "GOTRACEBACK=crash", "GOMAXPROCS=8")
	s := &strainedServer{Client: testkit.Connect(t, limited), t: t, url: site.URL, acknowledged: map[string][]string{}}

	ctx, stop := context.WithCancel(t.Context())
	var developer sync.WaitGroup
	developer.Go(func() { s.disturbUntilDone(ctx, repo) })
	const rounds = 10
	var resident [rounds]int
	for round := range rounds {
		s.strain(*strainCalls/rounds, uint64(round))
		resident[round] = s.residentMiB()
		t.Logf("after %d calls: %d descriptors, %d processes, %d MiB resident", *strainCalls/rounds*(round+1), s.descriptors(), s.processes(), resident[round])
	}
	stop()
	developer.Wait()
	s.commit(nil, "entry0") // waits for any cancelled write that holds the lock
	for list, entries := range s.acknowledged {
		t.Logf("%s: %d", list, len(entries))
	}
	written := func(l ledger) bool { return len(s.acknowledged[l.name]) > 0 }
	if !slices.Contains(s.acknowledged["commits"], "entry0") || !slices.ContainsFunc(strainLedgers, written) {
		t.Error("too few writes were acknowledged")
	}
	s.checkNothingIsLost(repo)

	// In a short run the caches are still filling.
	if early, late := slices.Max(resident[:rounds/2]), slices.Min(resident[rounds-2:]); *strainCalls >= 10_000 && late > early*3/2 {
		t.Errorf("memory grew from %d to %d MiB", early, late)
	}
	processes, descriptors, goroutines := s.processes(), s.descriptors(), s.goroutines()
	t.Logf("at the end %d processes, %d descriptors and %d goroutines", processes, descriptors, goroutines)
	// A leak on any one kind of call passes these, in the short run too unless the kind is rare.
	if processes > 1 || descriptors > 30 || goroutines > 20 {
		t.Errorf("too many are left:\n%s", s.Stderr())
	}
}
