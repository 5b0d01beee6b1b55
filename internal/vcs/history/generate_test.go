package history

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/testkit"
	"paddock/internal/vcs/store"
	"paddock/internal/workspace/gitdir"
)

func everything(string) bool { return true }

func open(t testing.TB, dir string) *History {
	t.Helper()
	repo, err := gitdir.Discover(dir)
	testkit.Must(t, err)
	objects, err := store.Open(repo)
	testkit.Must(t, err)
	return New(objects)
}

func resolve(t testing.TB, h *History, rev string) plumbing.Hash {
	t.Helper()
	id, err := h.Resolve(t.Context(), rev)
	testkit.Must(t, err)
	return id
}

// snapshot maps paths to lines.
type snapshot map[string][]string

// generator invents a history that is far more tangled than real ones: octopus and criss-cross
// merges, merges that drop or add work, renames, copies, and clocks that tie or run backwards.
type generator struct {
	*rand.Rand
	serial int
}

func (g *generator) lines(n int) (lines []string) {
	for range n {
		g.serial++
		lines = append(lines, []string{"}\n", "\n", fmt.Sprintf("\tstatement number %d\n", g.serial)}[min(2, g.IntN(8))])
	}
	return lines
}

func (g *generator) edit(lines []string) []string {
	at := g.IntN(len(lines) + 1)
	return slices.Concat(lines[:at], g.lines(1+g.IntN(3)), lines[min(len(lines), at+g.IntN(3)):])
}

func (g *generator) path() string {
	return []string{"", "a/", "a/b/", "c/"}[g.IntN(4)] + fmt.Sprintf("f%d", g.IntN(5))
}

func (g *generator) change(files snapshot) {
	names := slices.Sorted(maps.Keys(files))
	if len(names) < 3 {
		files[g.path()] = g.lines(20)
		return
	}
	name := names[g.IntN(len(names))]
	switch lines := files[name]; g.IntN(12) {
	case 0:
		files[g.path()] = g.lines(20)
	case 1:
		delete(files, name)
	case 2:
		delete(files, name)
		files[g.path()] = lines
	case 3:
		delete(files, name)
		files[g.path()] = g.edit(lines)
	case 4:
		files[g.path()] = g.edit(lines)
	default:
		files[name] = g.edit(lines)
	}
}

func (g *generator) merge(ours, theirs snapshot) {
	for _, name := range slices.Sorted(maps.Keys(theirs)) {
		switch mine, other := ours[name], theirs[name]; g.IntN(3) {
		case 0:
			ours[name] = other
		case 1:
			ours[name] = slices.Concat(mine[:len(mine)/2], other[len(other)/2:])
		}
	}
}

const branchCount = 4

// tangledRepo has branches b0 to b3, with HEAD on b0 and no working tree.
func tangledRepo(t *testing.T, seed uint64, skewed bool) *testkit.Repo {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 7))}
	var stream strings.Builder
	trees := []snapshot{{}}
	var tips [branchCount]int
	clock := int64(1_700_000_000)
	for mark := 1; mark <= 120; mark++ {
		branch := g.IntN(branchCount)
		if mark <= branchCount {
			branch = mark - 1
			tips[branch] = mark - 1
		}
		files := maps.Clone(trees[tips[branch]])
		clock += 86400 * int64(g.IntN(3))
		when := clock
		if skewed && g.IntN(12) == 0 {
			when -= 86400 * int64(g.IntN(6))
		}
		fmt.Fprintf(&stream, "commit refs/heads/b%d\nmark :%d\ncommitter Dev%d <d@example.com> %d +0000\ndata <<END\nstep %d\nEND\n", branch, mark, g.IntN(3), when, mark)
		if mark > 1 {
			fmt.Fprintf(&stream, "from :%d\n", tips[branch])
		}
		merged := false
		for _, other := range g.Perm(branchCount) {
			if other != branch && mark > branchCount && g.IntN(10) == 0 {
				fmt.Fprintf(&stream, "merge :%d\n", tips[other])
				g.merge(files, trees[tips[other]])
				merged = true
			}
		}
		if !merged || g.IntN(4) == 0 {
			g.change(files)
		}
		stream.WriteString("deleteall\n")
		for _, name := range slices.Sorted(maps.Keys(files)) {
			fmt.Fprintf(&stream, "M 644 inline %s\ndata <<END\n%sEND\n", name, strings.Join(files[name], ""))
		}
		trees, tips[branch] = append(trees, files), mark
	}
	repo := testkit.NewRepo(t, nil)
	_, err := repo.Try(stream.String(), "fast-import", "--quiet")
	testkit.Must(t, err)
	repo.Git("symbolic-ref", "HEAD", "refs/heads/b0")
	return repo
}
