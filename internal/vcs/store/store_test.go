package store

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/workspace/gitdir"
)

type files = testkit.Files

func open(t testing.TB, git *testkit.Repo) *Store {
	t.Helper()
	repo, err := gitdir.Discover(git.Dir)
	testkit.Must(t, err)
	s, err := Open(repo)
	testkit.Must(t, err)
	return s
}

// grown has a file that changes a little in each commit, so that packs hold chains of deltas.
func grown(t testing.TB) *testkit.Repo {
	t.Helper()
	noise := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	git := testkit.NewRepo(t, files{"empty": "", "noise": string(noise)})
	content := ""
	for i := range 6 {
		content += strings.Repeat(fmt.Sprintf("line %d\n", i*i), 40)
		git.Write(files{"dir/grown": content, "noise": string(noise) + content})
		git.Commit("Grow")
	}
	git.Git("tag", "-a", "-m", "Tag", "v1")
	return git
}

// allObjects maps each object to "kind content", as git reads it.
func allObjects(t testing.TB, git *testkit.Repo) map[plumbing.Hash]string {
	t.Helper()
	objects := map[plumbing.Hash]string{}
	for rest := git.Git("cat-file", "--batch-all-objects", "--batch"); rest != ""; {
		var header, digits, kind string
		var size int
		header, rest, _ = strings.Cut(rest, "\n")
		_, err := fmt.Sscan(header, &digits, &kind, &size)
		testkit.Must(t, err)
		id, _ := ParseID(digits)
		objects[id], rest = kind+" "+rest[:size], rest[size+1:]
	}
	return objects
}

func checkObjects(t *testing.T, s *Store, want map[plumbing.Hash]string) {
	t.Helper()
	for id, object := range want {
		size, sizeErr := s.Size(id)
		kind, data, err := s.Read(id)
		if err != nil || sizeErr != nil || kind.String()+" "+string(data) != object || size != int64(len(data)) {
			t.Errorf("%s: a %s of %d bytes, Size %d, errors %v and %v", id, kind, len(data), size, err, sizeErr)
		}
	}
}

func TestEveryLayoutReadsAsGitDoes(t *testing.T) {
	git := grown(t)
	want, kept := allObjects(t, git), open(t, git)
	for _, command := range []string{
		"status", "maintenance run --task=loose-objects", "prune-packed", "repack -adfq",
		"-c repack.useDeltaBaseOffset=false -c pack.compression=0 repack -adFq", "gc -q --aggressive",
	} {
		git.Git(strings.Fields(command)...)
		checkObjects(t, open(t, git), want)
		checkObjects(t, kept, want)
	}
	borrower := testkit.OpenRepo(t, testkit.TempDir(t))
	borrower.Git("clone", "-q", "--shared", git.Dir, ".")
	checkObjects(t, open(t, borrower), want)

	// Offsets above 0x40 go to the table that real packs use past 2 GiB.
	packs, _ := filepath.Glob(filepath.Join(git.Dir, ".git/objects/pack/*.pack"))
	testkit.Must(t, os.Remove(strings.TrimSuffix(packs[0], "pack")+"idx"))
	git.Git("index-pack", "--index-version=2,0x40", packs[0])
	checkObjects(t, open(t, git), want)
}

func TestReadsSurviveRepacking(t *testing.T) {
	git := grown(t)
	want := allObjects(t, git)
	var done atomic.Bool
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for !done.Load() && !t.Failed() {
				checkObjects(t, open(t, git), want)
			}
		})
	}
	for i := range 5 {
		git.Write(files{"new": fmt.Sprint(i)})
		git.Commit("More")
		git.Git("gc", "-q", "--prune=now")
	}
	done.Store(true)
	readers.Wait()
}

func TestLargeBucketsAreSearchedOnDisk(t *testing.T) {
	const count = 3 * maxPage
	name := func(i int) plumbing.Hash { return plumbing.Hash{0, byte(i >> 8), byte(i), 1} }
	data := append([]byte(indexHeader), bytes.Repeat([]byte{0, 0, count >> 8, 0}, 256)...)
	var offsets []byte
	for i := range count {
		id := name(i)
		data, offsets = append(data, id[:]...), append(offsets, 0, 1, byte(i>>8), byte(i))
	}
	git := testkit.NewRepo(t, nil)
	git.Write(files{".git/big.idx": string(data) + string(make([]byte, 4*count)) + string(offsets)})
	p, err := openPack(open(t, git).repo.Common(), "big")
	testkit.Must(t, err)
	for i := range count + 1 {
		want := int64(1<<16 + i)
		if i == count {
			want = 0
		}
		if got, err := p.index.find(name(i)); got != want || err != nil {
			t.Fatalf("entry %d is at %d, %v", i, got, err)
		}
	}
}

func TestDamageIsAnErrorOrHarmless(t *testing.T) {
	git := grown(t)
	git.Git("gc", "-q")
	git.Write(files{"loose": strings.Repeat("loose\n", 100)})
	git.Commit("Loose")
	want, random, failures := allObjects(t, git), rand.New(rand.NewPCG(1, 2)), 0
	stored, _ := filepath.Glob(filepath.Join(git.Dir, ".git/objects/*/*[0-9a-fk]"))
	for _, path := range stored {
		whole := []byte(testkit.Read(t, path, ""))
		testkit.Must(t, os.Chmod(path, 0o644))
		for round := range 20 {
			damaged := bytes.Clone(whole)
			if at := random.IntN(min(len(whole), 3000)); round%4 == 0 {
				damaged = damaged[:at]
			} else {
				damaged[at] ^= 1 << random.IntN(8)
			}
			testkit.Must(t, os.WriteFile(path, damaged, 0o644))
			s := open(t, git)
			for id, object := range want {
				_, content, _ := strings.Cut(object, " ")
				if _, data, err := s.Read(id); fault.Is(err, fault.Internal) || err == nil && string(data) != content {
					t.Fatalf("%s, round %d: %s read wrongly: %v", path, round, id, err)
				} else if err != nil {
					failures++
				}
			}
		}
		testkit.Must(t, os.WriteFile(path, whole, 0o644))
	}
	if failures == 0 {
		t.Error("no damage was noticed")
	}
}

func TestRefsAgreeWithGit(t *testing.T) {
	origin := grown(t)
	git := testkit.OpenRepo(t, testkit.TempDir(t))
	git.Git("clone", "-q", origin.Dir, ".")
	s := open(t, git)
	for _, command := range []string{"branch a/b HEAD~1", "branch a-b HEAD~2", "pack-refs --all", "branch -f a/b HEAD~3", "branch -D a-b"} {
		git.Git(strings.Fields(command)...)
		refs, err := s.Refs("refs/")
		testkit.Must(t, err)
		got := ""
		for _, ref := range refs {
			got += fmt.Sprintf("%s %s %s\n", ref.Name, s.Abbrev(ref.ID), ref.Target)
		}
		if want := git.Git("for-each-ref", "--format=%(refname) %(objectname:short) %(symref)"); got != want {
			t.Errorf("after %s:\n%swant\n%s", command, got, want)
		}
	}
	if got := s.Upstream("main"); got != "refs/remotes/origin/main" {
		t.Errorf("Upstream = %q", got)
	}
	if log := s.Reflog("refs/heads/a/b"); len(log) != 2 || log[0].Old != log[1].New || log[0].Who.Name != "Ada" {
		t.Errorf("Reflog = %+v", log)
	}
	for _, name := range []string{"config", "refs/../HEAD", "refs/heads/a", "refs/heads/main/x"} {
		if ref, err := s.Ref(name); !ref.ID.IsZero() || err != nil {
			t.Errorf("Ref(%q) = %v, %v", name, ref, err)
		}
	}
}

func TestShallowEdgeMovesWithFetch(t *testing.T) {
	git := testkit.OpenRepo(t, testkit.TempDir(t))
	git.Git("clone", "-q", "--depth=1", "file://"+filepath.ToSlash(grown(t).Dir), ".")
	s := open(t, git)
	head, err := s.Head()
	testkit.Must(t, err)
	for wantParents := range 2 {
		testkit.Must(t, s.Refresh())
		commit, err := s.Node(head.ID)
		if err != nil || len(commit.Parents) != wantParents || commit.Shallow != (wantParents == 0) {
			t.Fatalf("want %d parents, got %+v, %v", wantParents, commit, err)
		}
		git.Git("fetch", "-q", "--deepen=1")
	}
}
