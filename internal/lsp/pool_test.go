package lsp

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/workspace"
)

func (b *bench) references(ctx context.Context) (Places, error) {
	return b.pool.Navigate(ctx, b.env, References, b.at("a.fake", "alpha"))
}

func (b *bench) briefly() context.Context {
	ctx, cancel := context.WithTimeout(b.Context(), time.Second)
	b.Cleanup(cancel)
	return ctx
}

func (b *bench) running(root string) *instance {
	s := b.pool.slotFor(project{b.pool.definitionFor(".fake"), root})
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	return s.running
}

func TestOneLazyServerForEachProject(t *testing.T) {
	b, starts := newFake(t, "", testkit.Files{"one/top": "", "one/deep/b.fake": "alpha", "one/c.fake": "alpha", "two/top": "", "two/d.fake": "x"})
	b.pool.limits.servers = 2
	_, _ = b.pool.Availability(t.Context(), b.env.Workspace)
	if starts() != 0 {
		t.Fatal("a server started before it was needed")
	}
	b.wantHas(b.hover("one/deep/b.fake", "alpha"), "root: one")
	b.wantHas(b.hover("one/c.fake", "alpha"), "root: one")
	oldest := b.running("one")
	answer := b.wantPlaces(References, "a.fake", "alpha", "a.fake:1")
	b.wantHas(strings.Join(answer.Notes, ""), "other projects that mention alpha: one")
	b.wantHas(b.hover("two/d.fake", "x"), "root: two")
	<-oldest.Process.Done()
	if starts() != 3 || len(b.pool.Projects()) != 2 {
		t.Errorf("%d starts, and %v", starts(), b.pool.Projects())
	}
}

func TestIdleServerStopsAndComesBack(t *testing.T) {
	b, starts := newFake(t, "", testkit.Files{})
	b.hover("a.fake", "alpha")
	first := b.running(".")
	b.pool.limits.idle = time.Millisecond
	b.hover("a.fake", "alpha")
	<-first.Process.Done()
	b.hover("a.fake", "alpha")
	if starts() != 2 {
		t.Errorf("%d starts", starts())
	}
}

func TestServerGetsSettingsButNoSecretsAndNoWrites(t *testing.T) {
	b, _ := newFake(t, "", testkit.Files{})
	_, environment, _ := strings.Cut(b.hover("a.fake", "alpha"), "[hello] applied: false\nroot: repo\n")
	b.wantHas(environment, "PATH=")
	for line := range strings.Lines(environment) {
		if name, _, _ := strings.Cut(line, "="); filepath.Separator == '/' && !slices.Contains([]string{"PATH", "HOME", "LANG", "TMPDIR"}, name) {
			t.Errorf("the server sees %s", name)
		}
	}
}

func TestOutsideEditsAreAnnouncedOnce(t *testing.T) {
	b, _ := newFake(t, "", testkit.Files{".gitignore": "ignored.fake", "gone.fake": "", "ignored.fake": ""})
	b.hover("a.fake", "alpha")
	b.write("ignored.fake", "changed")
	b.write("new.fake", "")
	testkit.Must(t, os.Remove(filepath.Join(b.root, "gone.fake")))
	b.wantHas(b.hover("a.fake", "alpha"), "gone.fake=3", "ignored.fake=2", "new.fake=1")
	if again := b.hover("a.fake", "alpha"); strings.Contains(again, "=3") || strings.Contains(again, "new.fake=1") {
		t.Errorf("announced again: %s", again)
	}
}

func TestCrashIsRetriedOnANewServer(t *testing.T) {
	b, starts := newFake(t, "crashes once", testkit.Files{})
	b.wantPlaces(References, "a.fake", "alpha", "a.fake:1")
	if starts() != 2 {
		t.Errorf("%d starts", starts())
	}
}

func TestRestartsBackOffAndEnd(t *testing.T) {
	b, starts := newFake(t, "crashes", testkit.Files{})
	b.pool.limits.backOff = time.Minute
	_, err := b.references(t.Context())
	b.wantFault(err, fault.Unavailable, "exited with status 9")
	_, err = b.references(t.Context())
	b.wantFault(err, fault.NotReady, "2 failures")
	if starts() != 2 {
		t.Errorf("%d starts during the back-off", starts())
	}
	b.pool.limits.backOff = 0
	for range 4 {
		_, err = b.references(t.Context())
	}
	b.wantFault(err, fault.Unavailable, "5 failures")
	if starts() != 5 || b.pool.Projects()[0].State != "failed" {
		t.Errorf("%d starts, and %v", starts(), b.pool.Projects())
	}
}

func TestBrokenServers(t *testing.T) {
	for mode, want := range map[string]string{
		"refuses to start": "exited with status 127 missing runtime",
		"prints garbage":   "not the protocol",
		"answers garbage":  "the protocol does not allow",
	} {
		t.Run(mode, func(t *testing.T) {
			b, _ := newFake(t, mode, testkit.Files{})
			_, err := b.references(t.Context())
			b.wantFault(err, fault.Unavailable, want)
		})
	}
}

func TestHungServerIsReplaced(t *testing.T) {
	b, starts := newFake(t, "hangs", testkit.Files{})
	b.hover("a.fake", "alpha")
	for range 2 {
		_, err := b.references(b.briefly())
		b.wantFault(err, fault.Timeout, "did not answer")
	}
	_, err := b.references(b.briefly())
	b.wantFault(err, fault.Unavailable, "stopped answering")
	b.wantPlaces(References, "a.fake", "alpha", "a.fake:1")
	if starts() != 2 {
		t.Errorf("%d starts", starts())
	}
}

func TestServerThatStopsReadingCannotHoldACall(t *testing.T) {
	b, _ := newFake(t, "stops reading", testkit.Files{"big.fake": strings.Repeat("more than a pipe holds\n", 50000)})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		for b.running(".") == nil && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	if _, err := b.pool.Navigate(ctx, b.env, References, b.at("big.fake", "more")); err == nil || b.running(".") != nil {
		t.Errorf("got %v, and %v", err, b.pool.Projects())
	}
}

func TestIndexingIsWaitedFor(t *testing.T) {
	for _, mode := range []string{"indexes slowly", "starts indexing late"} {
		t.Run(mode, func(t *testing.T) {
			b, _ := newFake(t, mode, testkit.Files{})
			b.wantPlaces(References, "a.fake", "alpha", "a.fake:1")
		})
	}
}

func TestEndlessIndexingIsDeclared(t *testing.T) {
	b, _ := newFake(t, "indexes for ever", testkit.Files{})
	b.pool.limits.maxWait = 20 * time.Millisecond
	if got, answer := b.navigate(References, "a.fake", "alpha"); got != "a.fake:1" || !answer.Partial {
		t.Errorf("got %q, %+v", got, answer.Caveats)
	}
	b.wantFault(b.rename("a.fake", "alpha", "gamma"), fault.NotReady, "still indexing")
	if state := b.pool.Projects()[0].State; state != "indexing" {
		t.Errorf("the state is %s", state)
	}
}

func TestSilenceIsNotCleanliness(t *testing.T) {
	b, _ := newFake(t, "", testkit.Files{})
	b.pool.limits.maxWait = 20 * time.Millisecond
	_, err := b.pool.Diagnose(t.Context(), b.env, Check{Files: []workspace.Path{b.path("a.fake")}})
	b.wantFault(err, fault.NotReady, "has not yet published diagnostics for a.fake")
}

func TestPushedDiagnosticsAreOfTheCurrentDisk(t *testing.T) {
	b, _ := newFake(t, "pushes", testkit.Files{})
	if got, want := b.diagnose("a.fake"), "a.fake:1:1 error after forged.fake:1:1 error\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	b.write("import.fake", "")
	b.wantHas(b.diagnose("a.fake"), "import.fake=1")
}

func TestResultsThatMayNotBeReadAreCounted(t *testing.T) {
	b, _ := newFake(t, "names other files", testkit.Files{".env": "secret", "../outside.fake": "secret"})
	testkit.Symlink(t, b.root, "link.fake", ".env")
	answer := b.wantPlaces(References, "a.fake", "alpha", "a.fake:2")
	if answer.Denied != 2 || answer.Outside != 2 || answer.Unreadable != 1 {
		t.Errorf("got %+v", answer.Caveats)
	}
}

func TestRenameIsRefusedWhole(t *testing.T) {
	for mode, code := range map[string]fault.Code{
		"renames in .env": fault.Denied, "renames in ../outside.fake": fault.OutsideWorkspace, "renames a file": fault.Unsupported,
	} {
		t.Run(mode, func(t *testing.T) {
			b, _ := newFake(t, mode, testkit.Files{".env": "alpha", "../outside.fake": "alpha"})
			b.wantFault(b.rename("a.fake", "alpha", "gamma"), code, "rename would")
			if testkit.Read(t, b.root, "a.fake") != "alpha beta\n" {
				t.Error("edits were returned")
			}
		})
	}
}

func TestMissingMethodIsUnsupported(t *testing.T) {
	b, _ := newFake(t, "", testkit.Files{})
	_, err := b.pool.Navigate(t.Context(), b.env, Callers, b.at("a.fake", "alpha"))
	b.wantFault(err, fault.Unsupported, "prepareCallHierarchy")
}

func TestWarmingStartsOneServerAndStopsNone(t *testing.T) {
	b, starts := newFake(t, "", testkit.Files{".gitignore": "ignored.fake", "ignored.fake": "", "one/top": "", "one/b.fake": ""})
	warm := func(name string) {
		b.pool.Warm(b.env, name)
		b.pool.background.Wait()
	}
	warm("ignored.fake")
	if starts() != 0 {
		t.Error("an ignored file started a server")
	}
	warm("a.fake")
	warm("one/b.fake")
	first := b.running(".")
	b.pool.limits.servers, b.env.Unasked = 1, true
	_, err := b.pool.Diagnose(t.Context(), b.env, Check{Files: []workspace.Path{b.path("one/b.fake")}})
	b.wantFault(err, fault.NotReady, "busy")
	if starts() != 1 || first == nil || !first.Alive() {
		t.Fatalf("%d starts, and %v", starts(), b.pool.Projects())
	}
	b.pool.Close()
	<-first.Process.Done()
}

func TestAGlanceAtALargeProjectStartsNoServer(t *testing.T) {
	b, starts := newFake(t, "", testkit.Files{"b.fake": "", "c.fake": ""})
	b.pool.limits.largeProject = 2
	for i, name := range []string{"a.fake", "a.fake", "b.fake", "c.fake"} {
		b.pool.Warm(b.env, name)
		b.pool.background.Wait()
		if want := i / 3; starts() != want {
			t.Fatalf("%d starts after read %d, want %d", starts(), i+1, want)
		}
	}
}

func TestCloseEndsAWarming(t *testing.T) {
	b, _ := newFake(t, "stops reading", testkit.Files{})
	b.pool.Warm(b.env, "a.fake")
	b.pool.Close()
	if active := b.pool.Active(); len(active) > 0 {
		t.Errorf("%v outlives the pool", active)
	}
}

func TestASilentProjectIsDeclaredBesideTheAnswersOfOthers(t *testing.T) {
	b, _ := newFake(t, "pushes for one file", testkit.Files{"one/top": "", "one/b.fake": ""})
	b.diagnose("a.fake") // its answer is now in, however short the wait
	b.pool.limits.maxWait = 20 * time.Millisecond
	silent := []workspace.Path{b.path("one/b.fake")}
	answer, err := b.pool.Diagnose(t.Context(), b.env, Check{Files: []workspace.Path{b.path("a.fake")}, Dependents: silent})
	if err != nil || len(answer.Diagnostics) != 1 || !slices.Equal(answer.Late, silent) {
		t.Errorf("got %+v, %v", answer, err)
	}
}
