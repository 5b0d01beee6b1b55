package patch

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sourceLines repeats itself as code does, so that most changes can be placed in several ways.
func sourceLines(r *rand.Rand, n int) []string {
	common := []string{"\n", "\n", "}\n", "\t}\n", "\t\treturn err\n", "\tif err != nil {\n", "\t} else {\n", "  x\r\n"}
	out := make([]string, n)
	for i := range out {
		out[i] = common[r.IntN(len(common))]
		if r.IntN(2) == 0 {
			out[i] = fmt.Sprintf("%sline %d\n", strings.Repeat("\t", r.IntN(3)), r.IntN(4*n))
		}
	}
	return out
}

func changedPair(r *rand.Rand) (before, after []byte) {
	old := sourceLines(r, r.IntN(120))
	updated := slices.Clone(old)
	for range 1 + r.IntN(6) {
		at := r.IntN(len(updated) + 1)
		end := min(len(updated), at+r.IntN(8))
		if r.IntN(3) == 0 {
			updated = slices.Insert(updated, at, slices.Clone(updated[at:end])...)
		} else {
			updated = slices.Replace(updated, at, end, sourceLines(r, r.IntN(1+r.IntN(30)))...)
		}
	}
	join := func(lines []string) []byte {
		return bytes.TrimSuffix([]byte(strings.Join(lines, "")), lf[:r.IntN(8)/7])
	}
	return join(old), join(updated)
}

func TestUnifiedEqualsGit(t *testing.T) {
	for _, context := range []int{1, DefaultContext} {
		dir, r := t.TempDir(), rand.New(rand.NewPCG(1, uint64(context)))
		var got []string
		for i := range 400 {
			before, after := changedPair(r)
			for folder, content := range map[string][]byte{"a": before, "b": after} {
				if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(filepath.Join(dir, folder, fmt.Sprintf("%03d", i)), content, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if hunks := Unified(before, after, Options{Context: context}); hunks != nil {
				got = append(got, string(Format(hunks)))
			}
		}
		git := exec.CommandContext(t.Context(), "git", "diff", "--no-index", fmt.Sprint("-U", context), "a", "b")
		git.Dir, git.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		out, err := git.Output()
		files := strings.Split(string(out), "diff --git ")[1:]
		if len(files) != len(got) {
			t.Fatalf("git shows %d files, we show %d: %v", len(files), len(got), err)
		}
		for i, file := range files {
			_, hunks, _ := strings.Cut(file, "@@")
			if want := "@@" + hunks; got[i] != want {
				t.Fatalf("got:\n%s\ngit:\n%s", got[i], file)
			}
		}
	}
}

func TestUnifiedSectionAndNoContext(t *testing.T) {
	hunks := Unified([]byte("top\n a\n b\n"), []byte("top\n a\n x\n b"), Options{Section: func(first Change) string {
		return fmt.Sprintf("line %d\nforged", first.NewStart)
	}})
	if got, want := string(Format(hunks)), "@@ -3 +3,2 @@ line 2\n- b\n+ x\n+ b\n\\ No newline at end of file\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := string(Format(Unified(nil, []byte("a\n"), Options{}))), "@@ -0,0 +1 @@\n+a\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// checkRebuilds replays a diff, which must give after.
func checkRebuilds(t *testing.T, before, after []byte) {
	t.Helper()
	old, updated := splitLines(before), splitLines(after)
	var rebuilt []byte
	next := 0
	for _, change := range Diff(before, after) {
		rebuilt = append(rebuilt, before[old.starts[next]:old.starts[change.OldStart]]...)
		rebuilt = append(rebuilt, after[updated.starts[change.NewStart]:updated.starts[change.NewEnd]]...)
		next = change.OldEnd
	}
	rebuilt = append(rebuilt, before[old.starts[next]:]...)
	if !bytes.Equal(rebuilt, after) {
		t.Fatalf("the diff of %.200q and %.200q gives %.200q", before, after, rebuilt)
	}
	if added, removed := Stat(before, after); added-removed != updated.len()-old.len() {
		t.Fatalf("+%d -%d does not turn %d lines into %d", added, removed, old.len(), updated.len())
	}
}

func TestDiffPastItsCostBound(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, sizes := range [][2]int{{4000, 4000}, {30, 4000}, {4000, 300}} {
		checkRebuilds(t, []byte(strings.Join(sourceLines(r, sizes[0]), "")), []byte(strings.Join(sourceLines(r, sizes[1]), "")))
	}
}

func FuzzDiff(f *testing.F) {
	f.Add([]byte("abcabba"), []byte("cbabac"))
	f.Add([]byte("a \ta\n"), []byte(""))
	f.Fuzz(func(t *testing.T, before, after []byte) {
		checkRebuilds(t, before, after)
		checkRebuilds(t, bytes.Join(bytes.Split(before, nil), lf), bytes.Join(bytes.Split(after, nil), lf))
	})
}

func BenchmarkRewrite(b *testing.B) {
	r := rand.New(rand.NewPCG(3, 3))
	before, after := []byte(strings.Join(sourceLines(r, 50000), "")), []byte(strings.Join(sourceLines(r, 50000), ""))
	for b.Loop() {
		Format(Unified(before, after, Options{Context: DefaultContext}))
	}
}
