package store

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
)

// graphed has an octopus merge and a commit-graph, of three layers if split is set. It also returns
// git's line for each commit, in the form of describe.
func graphed(t *testing.T, split bool) (*testkit.Repo, map[plumbing.Hash]string) {
	git := testkit.NewRepo(t, files{"a": "a"})
	for i := range 3 {
		git.Write(files{"a": fmt.Sprint(i)})
		git.Commit("More")
		if i == 2 {
			git.Git("reset", "-q", strings.TrimSpace(git.Git("commit-tree", "-m", "Octopus", "-p", "@", "-p", "@~", "-p", "@~2", "@^{tree}")))
		}
		if split {
			git.Git("commit-graph", "write", "--reachable", "--split=no-merge", "--changed-paths")
		}
	}
	if !split {
		git.Git("commit-graph", "write", "--reachable")
	}
	want := map[plumbing.Hash]string{}
	for line := range strings.Lines(git.Git("log", "--format=%H %T [%P] %ct")) {
		want[plumbing.NewHash(line[:40])] = strings.TrimSpace(line)
	}
	return git, want
}

func describe(node *Node) string { return fmt.Sprint(node.ID, node.Tree, node.Parents, node.Time) }

// checkNodes reports whether the commit-graph answered.
func checkNodes(t *testing.T, s *Store, want map[plumbing.Hash]string) (used bool) {
	t.Helper()
	for id, line := range want {
		if node, err := s.Node(id); err != nil || describe(node) != line {
			t.Fatalf("got %+v, %v; want %s", node, err, line)
		}
	}
	g := s.state.Load().graph
	return g != nil && g.index != nil
}

// overwrite dates the file in the past, so that its stamp is settled.
func overwrite(t *testing.T, path string, content []byte) {
	t.Helper()
	testkit.Must(t, os.Chmod(path, 0o644))
	testkit.Must(t, os.WriteFile(path, content, 0o644))
	testkit.Must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
}

func TestCommitGraphAnswersWithoutObjects(t *testing.T) {
	for _, split := range []bool{false, true} {
		git, want := graphed(t, split)
		for id := range want {
			testkit.Must(t, os.Remove(filepath.Join(git.Dir, ".git/objects", id.String()[:2], id.String()[2:])))
		}
		checkNodes(t, open(t, git), want)
	}
}

func TestCommitGraphIsIgnoredWhereGitIgnoresIt(t *testing.T) {
	git, want := graphed(t, false)
	s, root := open(t, git), git.Git("rev-list", "--max-parents=0", "HEAD")
	check := func(state string, wantUsed bool) {
		t.Helper()
		testkit.Must(t, s.Refresh())
		if used := checkNodes(t, s, want); used != wantUsed {
			t.Errorf("%s: used is %v", state, used)
		}
	}
	check("at first", true)
	for _, name := range []string{".git/shallow", ".git/info/grafts"} {
		git.Write(files{name: root})
		check(name, false)
		testkit.Must(t, os.Remove(filepath.Join(git.Dir, name)))
		check("without "+name, true)
	}
	git.Git("replace", "HEAD:a", "HEAD~:a")
	check("a replace ref", false)
	git.Git("replace", "-d", "HEAD:a")
	check("without it", true)
	git.Git("config", "core.commitGraph", "false")
	check("core.commitGraph", false)
}

func TestDamagedCommitGraphIsPassedOver(t *testing.T) {
	git, want := graphed(t, true)
	random := rand.New(rand.NewPCG(3, 4))
	paths, _ := filepath.Glob(filepath.Join(git.Dir, ".git", graphFolder, "*"))
	if len(paths) != 4 {
		t.Fatalf("the chain is %s", paths)
	}
	for _, path := range paths {
		whole := []byte(testkit.Read(t, path, ""))
		for round := range 20 {
			damaged, at := bytes.Clone(whole), random.IntN(len(whole))
			if round%4 == 0 {
				damaged = damaged[:at]
			} else {
				damaged[at] ^= 1 << random.IntN(8)
			}
			overwrite(t, path, damaged)
			checkNodes(t, open(t, git), want)
		}
		overwrite(t, path, whole)
	}
	layers := strings.SplitAfter(testkit.Read(t, paths[0], ""), "\n")
	for _, chain := range []string{layers[1] + layers[2], layers[0] + layers[2], layers[1] + layers[0] + layers[2], layers[0] + layers[0]} {
		overwrite(t, paths[0], []byte(chain))
		if checkNodes(t, open(t, git), want) {
			t.Errorf("used the chain\n%s", chain)
		}
	}
}

// A forger can mend the checksum. Whatever the graph then says, every line of ancestors must end.
func TestForgedCommitGraphCannotLoopOrPanic(t *testing.T) {
	git, want := graphed(t, false)
	path := filepath.Join(git.Dir, ".git", graphFile)
	whole, refused := []byte(testkit.Read(t, path, "")), 0
	const fanoutBytes = 256 * 4
	fanout := int(binary.BigEndian.Uint64(whole[12:]))
	for at := 0; at < len(whole)-sha1.Size; at += 4 {
		if at > fanout && at < fanout+fanoutBytes-4 && at%256 != 0 {
			continue
		}
		for _, word := range []uint32{0, 3, 1 << 31} {
			body := bytes.Clone(whole[:len(whole)-sha1.Size])
			binary.BigEndian.PutUint32(body[at:], word)
			checksum := sha1.Sum(body)
			overwrite(t, path, slices.Concat(body, checksum[:]))
			s := open(t, git)
			var climb func(id plumbing.Hash, depth int)
			climb = func(id plumbing.Hash, depth int) {
				node, err := s.Node(id)
				switch {
				case fault.Is(err, fault.Unavailable):
					refused++
				case err != nil || depth > len(want):
					t.Fatalf("%#x at byte %d: %v at depth %d", word, at, err, depth)
				default:
					for _, parent := range node.Parents {
						climb(parent, depth+1)
					}
				}
			}
			for id := range want {
				climb(id, 0)
			}
		}
	}
	if refused == 0 {
		t.Error("no forgery was noticed")
	}
}
