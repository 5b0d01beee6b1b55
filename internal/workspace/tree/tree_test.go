package tree_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/tree"
)

// walker lists a workspace through a cache of the test's own.
type walker struct {
	*tree.Cache
	t  *testing.T
	ws *workspace.Workspace
}

func open(t *testing.T, options workspace.Options) walker {
	w := walker{tree.NewCache(options.Sweep), t, site.Open(t, options)}
	t.Cleanup(w.Close)
	return w
}

func (w walker) walk(name string, options tree.Options) *tree.Listing {
	w.t.Helper()
	p, err := w.ws.Resolve(name)
	testkit.Must(w.t, err)
	listing, err := w.Walk(w.t.Context(), rawfs.Of(w.ws), p, options)
	testkit.Must(w.t, err)
	if !slices.IsSortedFunc(listing.Entries, func(a, b tree.Entry) int { return strings.Compare(a.Path.String(), b.Path.String()) }) {
		w.t.Fatalf("not sorted: %v", listing.Entries)
	}
	return listing
}

func fileNames(listing *workspace.Listing) []string {
	var names []string
	for _, entry := range listing.Entries {
		if entry.Kind != workspace.Folder {
			names = append(names, entry.Path.String())
		}
	}
	return names
}

func randomFolder(random *rand.Rand) string {
	folder := ""
	for range random.IntN(4) {
		folder += site.Pick(random, "a", "b", "a.b", "build", "a b") + "/"
	}
	return folder
}

func randomFile(random *rand.Rand) string {
	return randomFolder(random) + site.Pick(random, "x.log", "y.go", "a.txt", "a-", "Z", "é.md", "#c", "!d", "[e]", "build.go")
}

func randomRules(random *rand.Rand) string {
	var rules string
	for range random.IntN(5) {
		rule := site.Pick(random, "", "", "!") + site.Pick(random, "", "", "/", "**/")
		for i := range 1 + random.IntN(2) {
			if i > 0 {
				rule += site.Pick(random, "/", "/", "/**/")
			}
			rule += site.Pick(random, "a", "b", "build", "BUILD", "z", "*", "*.log", "*.go", "a*", "?", "[a-b]", "[!a]*", "[[:upper:]]", "**", `\#c`, `\!d`, `\[e]`, `a\ b`, "é.md", "[a", "#c")
		}
		rules += rule + site.Pick(random, "", "", "/", "/**", "  ") + site.Pick(random, "\n", "\n", "\r\n")
	}
	return site.Pick(random, "", "", "\uFEFF") + rules
}

func TestWalkAgreesWithGitLsFiles(t *testing.T) {
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 1))
		repo := testkit.NewRepo(t, nil)
		excludes := filepath.Join(repo.Dir, ".git", "user-excludes")
		repo.Git("config", "core.excludesFile", excludes)
		repo.Git("config", "core.ignoreCase", fmt.Sprint(seed%2 == 1))
		files := testkit.Files{".git/info/exclude": randomRules(random), ".git/user-excludes": randomRules(random), "a/keep": ""}
		for range 40 {
			files[randomFile(random)] = ""
		}
		for range 4 {
			files[randomFolder(random)+".gitignore"] = randomRules(random)
		}
		repo.Write(files)
		for _, root := range []string{".", "a"} {
			want := strings.FieldsFunc(repo.Git("-C", root, "ls-files", "-z", "--others", "--exclude-standard"), func(r rune) bool { return r == 0 })
			if _, err := repo.Try("", "check-ignore", "-q", "a"); root == "a" && err == nil {
				continue // a root that its repository ignores is served all the same
			}
			slices.Sort(want)
			w := open(t, workspace.Options{Root: filepath.Join(repo.Dir, root), Sweep: true})
			if got := fileNames(w.walk("", workspace.WalkOptions{})); !slices.Equal(got, want) {
				t.Fatalf("seed %d, root %s:\n got %q\nwant %q\nin %q", seed, root, got, want, files)
			}
		}
	}
}

func TestRootThatItsRepositoryIgnoresIsServed(t *testing.T) {
	repo := testkit.NewRepo(t, nil)
	repo.Write(testkit.Files{".gitignore": "*\n", "project/main.go": ""})
	w := open(t, workspace.Options{Root: filepath.Join(repo.Dir, "project")})
	if got := fileNames(w.walk("", workspace.WalkOptions{})); !slices.Equal(got, []string{"main.go"}) {
		t.Errorf("got %q", got)
	}
}

func TestNestedCheckoutHasItsOwnIgnoreRules(t *testing.T) {
	repo := testkit.NewRepo(t, nil)
	repo.Git("init", "-q", "inner")
	repo.Write(testkit.Files{".gitignore": "*.log\n", "inner/a.log": "", "inner/b.tmp": ""})
	w := open(t, workspace.Options{Root: repo.Dir})
	if got := fileNames(w.walk("inner", workspace.WalkOptions{})); !slices.Equal(got, []string{"inner/a.log", "inner/b.tmp"}) {
		t.Errorf("got %q", got)
	}
	repo.Write(testkit.Files{"inner/.git/info/exclude": "*.tmp\n"})
	listing := w.walk("", workspace.WalkOptions{})
	if inner, _ := listing.Find("inner"); !inner.Repository || !slices.Equal(fileNames(listing), []string{".gitignore", "inner/a.log"}) {
		t.Errorf("got %+v", listing.Entries)
	}
}

// disturb does one thing that an editor, a build or git might do. Many of them fail, harmlessly.
func disturb(random *rand.Rand, root string, step int) {
	at := func(rel string) string { return filepath.Join(root, rel) }
	write := func(rel, content string) {
		_ = os.MkdirAll(filepath.Dir(at(rel)), 0o755)
		_ = os.WriteFile(at(rel), []byte(content), 0o644)
	}
	switch folder := "a/" + randomFolder(random); random.IntN(12) {
	case 0:
		_ = os.Rename(at(randomFolder(random)+"b"), at(folder))
	case 1:
		_ = os.Rename(at(folder), at(randomFolder(random)+"build"))
	case 2:
		_ = os.RemoveAll(at(folder))
	case 3:
		_ = os.Rename(at(randomFile(random)), at(randomFile(random)))
	case 4:
		write(randomFolder(random)+site.Pick(random, ".gitignore", ".gitignore", ".paddockignore"), randomRules(random))
	case 5:
		_ = os.Remove(at(randomFolder(random) + site.Pick(random, ".gitignore", ".paddockignore", "HEAD")))
	case 6:
		write(".git/info/exclude", randomRules(random))
	case 7:
		write(folder+"HEAD", "")
		write(folder+"commondir", "")
	case 8:
		_ = os.Symlink("..", at(randomFolder(random)+"b"))
	default:
		write(randomFile(random), fmt.Sprintf("%06d", step))
	}
}

func describe(listing *workspace.Listing) string {
	var out strings.Builder
	for _, e := range listing.Entries {
		fmt.Fprintln(&out, e.Path, e.Kind, e.Denied, e.Ignored)
	}
	return out.String() + fmt.Sprint(listing.Ignored, listing.Unreadable)
}

func TestResidentViewIsNeverStale(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 2))
		root := testkit.NewRepo(t, nil).Dir
		w := open(t, workspace.Options{Root: root, Sweep: seed%3 == 1})
		if seed%3 == 2 { // watches run out, and come free as folders go
			w.LimitWatches(int(seed))
		}
		contents, listings := map[uint64]string{}, map[string]string{}
		for step := range 150 {
			for range 1 + random.IntN(4) {
				disturb(random, root, step)
			}
			folder, err := w.ws.Resolve(site.Pick(random, "", "", randomFolder(random)))
			if err != nil {
				continue
			}
			options := workspace.WalkOptions{Versions: random.IntN(4) > 0, IncludeIgnored: random.IntN(4) == 0}
			if random.IntN(10) == 0 {
				soon, cancel := context.WithTimeout(t.Context(), time.Duration(random.IntN(200))*time.Microsecond)
				_, _ = w.Walk(soon, rawfs.Of(w.ws), folder, options)
				cancel()
			}
			got := w.walk(folder.String(), options)
			fresh, err := workspace.Open(workspace.Options{Root: root, Sweep: true})
			testkit.Must(t, err)
			want := site.Walk(t, fresh, folder.String(), workspace.WalkOptions{IncludeIgnored: options.IncludeIgnored})
			testkit.Must(t, fresh.Close())
			if describe(got) != describe(want) {
				t.Fatalf("seed %d, step %d, %s:\n got %s\nwant %s", seed, step, folder, describe(got), describe(want))
			}
			whole := folder.String()
			for _, entry := range got.Entries {
				if w.ws.Checker().Denied(entry.Path.String()) != entry.Denied && entry.Kind != workspace.Folder {
					t.Fatalf("seed %d, step %d: the walk and the checker disagree on %s", seed, step, entry.Path)
				}
				if entry.Kind == workspace.Regular && got.Version != 0 {
					content := entry.Path.String() + testkit.Read(t, root, entry.Path.String())
					if known, ok := contents[entry.Version]; ok && known != content || entry.Version == 0 {
						t.Fatalf("seed %d, step %d: %s changed under version %d", seed, step, entry.Path, entry.Version)
					}
					contents[entry.Version], whole = content, whole+content
				}
			}
			key := fmt.Sprint(folder, " ", got.Version)
			if known, ok := listings[key]; ok && got.Version != 0 && known != whole {
				t.Fatalf("seed %d, step %d: the listing changed under version %d", seed, step, got.Version)
			}
			listings[key] = whole
		}
	}
}

// Applying each snapshot's changes to a map must give what a walk of a new process lists.
func TestSnapshotsChangesAddUpToAWalk(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 3))
		root := testkit.NewRepo(t, nil).Dir
		w, options := open(t, workspace.Options{Root: root, Sweep: seed%3 == 1}), tree.Options{Versions: true, IncludeIgnored: seed >= 3}
		if seed%3 == 2 {
			w.LimitWatches(int(seed))
		}
		var last *tree.Snapshot
		entries, contents := map[string]tree.Entry{}, map[string]string{}
		for step := range 100 {
			for range random.IntN(4) {
				disturb(random, root, step)
			}
			snapshot, err := w.Snapshot(t.Context(), rawfs.Of(w.ws), options)
			testkit.Must(t, err)
			snapshot.Changes(last, func(rel string, now *tree.SnapshotEntry) {
				delete(entries, rel)
				if now != nil && (options.IncludeIgnored || !now.Ignored) {
					entries[rel] = now.Entry
				}
				if now != nil && now.Kind == workspace.Regular {
					contents[rel] = testkit.Read(t, root, rel)
				}
			})
			last = snapshot
			notable := map[string]bool{}
			for entry := range snapshot.Notable(true) {
				notable[entry.Path.String()] = true
			}
			fresh, err := workspace.Open(workspace.Options{Root: root, Sweep: true})
			testkit.Must(t, err)
			walked := site.Walk(t, fresh, "", workspace.WalkOptions{IncludeIgnored: options.IncludeIgnored}).Entries
			testkit.Must(t, fresh.Close())
			for _, want := range walked {
				rel := want.Path.String()
				want.Version = entries[rel].Version
				if entries[rel] != want || snapshot.Find(rel).Entry != want || want.Denied && !notable[rel] || len(entries) != len(walked) ||
					want.Kind == workspace.Regular && contents[rel] != testkit.Read(t, root, rel) {
					t.Fatalf("seed %d, step %d: %+v, want %+v; %d entries, want %d", seed, step, entries[rel], want, len(entries), len(walked))
				}
			}
		}
	}
}

func TestSnapshotsChangesLeaveOutWhatIsUntouched(t *testing.T) {
	root := testkit.Tree(t, testkit.Files{"a/b/edited": "1", "a/b/still": "", "a/c/still": "", "d/still": ""})
	w := open(t, workspace.Options{Root: root})
	before, err := w.Snapshot(t.Context(), rawfs.Of(w.ws), tree.Options{Versions: true})
	testkit.Must(t, err)
	if !w.Watched() {
		t.Skip("this build has no watcher")
	}
	testkit.Write(t, root, testkit.Files{"a/b/edited": "2"})
	after, err := w.Snapshot(t.Context(), rawfs.Of(w.ws), tree.Options{Versions: true})
	testkit.Must(t, err)
	var changed []string
	after.Changes(before, func(rel string, _ *tree.SnapshotEntry) { changed = append(changed, rel) })
	if want := []string{"a", "a/b", "a/b/edited"}; !slices.Equal(changed, want) {
		t.Errorf("changed: %q, want %q", changed, want)
	}
}

func TestFoldersPastTheWatchLimitAreSwept(t *testing.T) {
	root := testkit.Tree(t, testkit.Files{"a/b/c/file": "1"})
	w := open(t, workspace.Options{Root: root})
	w.LimitWatches(2)
	before, _ := w.walk("", workspace.WalkOptions{Versions: true}).Find("a/b/c/file")
	testkit.Write(t, root, testkit.Files{"a/b/c/file": "2", "a/b/c/new": ""})
	listing := w.walk("", workspace.WalkOptions{Versions: true})
	if after, _ := listing.Find("a/b/c/file"); after.Version == before.Version || len(fileNames(listing)) != 2 || w.Watched() {
		t.Errorf("got %+v, with Watched %v", listing.Entries, w.Watched())
	}
}

func TestWatchedFilesKeepTheirVersionsAndSurviveOverflow(t *testing.T) {
	root := testkit.Tree(t, testkit.Files{"a/still": "1", "b/one": "", "b/two": "", "c/late": "1"})
	w := open(t, workspace.Options{Root: root})
	version := func(rel string) uint64 {
		entry, _ := w.walk("", workspace.WalkOptions{Versions: true}).Find(rel)
		return entry.Version
	}
	still := version("a/still")
	if !w.Watched() {
		t.Skip("this build has no watcher")
	}
	testkit.Write(t, root, testkit.Files{"a/other": ""})
	if now := version("a/still"); now != still {
		t.Errorf("an untouched file went from version %d to %d", still, now)
	}

	late := version("c/late")
	var queue int
	_, err := fmt.Sscan(testkit.Read(t, "/proc/sys/fs/inotify", "max_queued_events"), &queue)
	testkit.Must(t, err)
	for i := range queue + 1 { // two names in turn, since the kernel merges repeats
		testkit.Must(t, os.Chmod(filepath.Join(root, "b", []string{"one", "two"}[i%2]), 0o644))
	}
	testkit.Write(t, root, testkit.Files{"c/late": "2", "c/new": ""})
	if version("c/late") == late || version("c/new") == 0 {
		t.Error("changes made while the queue was full were missed")
	}
}

// expiring is a context that ends after it has been asked a number of times.
type expiring struct {
	context.Context
	asks atomic.Int64
}

func (c *expiring) Err() error {
	if c.asks.Add(-1) < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestWalkStopsInsideAFolderAndTheNextIsWhole(t *testing.T) {
	files := testkit.Files{}
	for i := range 100 {
		files[fmt.Sprint("file", i)] = ""
	}
	w := open(t, workspace.Options{Root: testkit.Tree(t, files)})
	ctx := &expiring{Context: t.Context()}
	ctx.asks.Store(50)
	if listing, err := w.Walk(ctx, rawfs.Of(w.ws), workspace.Path{}, workspace.WalkOptions{}); err == nil {
		t.Errorf("the walk ran past its deadline, and gave %d entries", len(listing.Entries))
	}
	if listing := w.walk("", workspace.WalkOptions{}); len(listing.Entries) != len(files) {
		t.Errorf("the next walk gave %d entries", len(listing.Entries))
	}
}
