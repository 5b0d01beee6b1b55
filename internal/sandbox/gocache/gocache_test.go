//go:build unix

package gocache

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"paddock/internal/testkit"
)

func newStore(t *testing.T, folder string) store {
	for i := range 256 {
		testkit.Must(t, os.MkdirAll(fmt.Sprintf("%s/%02x", folder, i), 0o755))
	}
	root, err := os.OpenRoot(folder)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return store{root}
}

func actionOf(content string) id { return sha256.Sum256([]byte("action " + content)) }

func add(t *testing.T, to store, content string) {
	testkit.Must(t, to.put(actionOf(content), entry{sha256.Sum256([]byte(content)), int64(len(content)), time.Now()}, strings.NewReader(content)))
}

// gets reports whether a go command that asks for the action of some content gets that content.
func gets(t *testing.T, folder, content string) bool {
	action := actionOf(content)
	asked, _ := json.Marshal(request{ID: 1, Command: "get", ActionID: action[:]})
	var out bytes.Buffer
	if err := serve(folder, strings.NewReader(string(asked)+"\n\n"), &out); err != nil {
		t.Error(err)
	}
	var reply response
	for decoder := json.NewDecoder(&out); decoder.More() && decoder.Decode(&reply) == nil; {
	}
	got, err := os.ReadFile(reply.DiskPath)
	return err == nil && string(got) == content
}

func TestCompiledCodeIsLentAndTestResultsAreNot(t *testing.T) {
	user, home := newStore(t, testkit.TempDir(t)), testkit.TempDir(t)
	own := newStore(t, filepath.Join(home, Folder()))
	lent := map[string]bool{
		"!<arch>\nok  \t": true, "": true, "./a.go\n": true,
		"# test log\nopen a\n": false, strings.Repeat("log\n", 5000) + "ok  \ta\t0.1s\n": false, "mode: set\n": false, "go index v2\n": false,
	}
	for content := range lent {
		add(t, user, content)
	}
	if gets(t, own.Name(), "./a.go\n") {
		t.Error("an entry came with no lender")
	}
	before := testkit.Snapshot(t, user.Name())
	for range 2 { // as two processes would
		testkit.Must(t, new(Lender).Offer(user.Name(), home))
	}
	testkit.Must(t, os.WriteFile(filepath.Join(home, requestsFile), []byte("00 half a requ"), 0))
	var builds sync.WaitGroup
	for range 4 {
		builds.Go(func() {
			for content, want := range lent {
				if gets(t, own.Name(), content) != want || gets(t, own.Name(), "never built") {
					t.Errorf("%.20q is lent: %v", content, !want)
				}
			}
		})
	}
	builds.Wait()
	if !maps.Equal(before, testkit.Snapshot(t, user.Name())) {
		t.Error("the user's cache changed")
	}
}

func TestLinksInTheHomeFolderLeadTheLenderNowhere(t *testing.T) {
	const content = "!<arch>\n"
	user, home, outside := newStore(t, testkit.TempDir(t)), testkit.TempDir(t), testkit.Tree(t, testkit.Files{"file": "kept"})
	own, before := newStore(t, filepath.Join(home, Folder())), testkit.Snapshot(t, outside)
	add(t, user, content)
	shard := filepath.Dir(actionOf(content).file("a"))
	testkit.Must(t, own.Remove(shard))
	testkit.Symlink(t, own.Name(), shard, outside)
	testkit.Symlink(t, home, requestsFile, outside+"/file")
	testkit.Must(t, new(Lender).Offer(user.Name(), home))
	if gets(t, own.Name(), content) || !maps.Equal(before, testkit.Snapshot(t, outside)) {
		t.Error("the lender followed a link")
	}
}

func TestAFIFOInPlaceOfTheCacheDoesNotStopTheLender(t *testing.T) {
	home := testkit.Tree(t, testkit.Files{filepath.Dir(Folder()) + "/": ""})
	testkit.Must(t, makeFIFO(filepath.Join(home, Folder())))
	if answer(id{}, "a", testkit.TempDir(t), home) == nil {
		t.Error("the request was answered")
	}
}

func TestTrimmingKeepsWhatIsUsed(t *testing.T) {
	own, old := newStore(t, testkit.TempDir(t)), time.Now().Add(-2*trimAge)
	for _, content := range []string{"used", "unused"} {
		add(t, own, content)
		testkit.Must(t, own.Chtimes(actionOf(content).file("a"), old, old))
	}
	gets(t, own.Name(), "used")
	own.trim(time.Now())
	if !gets(t, own.Name(), "used") || gets(t, own.Name(), "unused") {
		t.Error("the wrong entry was trimmed")
	}
}
