package update_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
	"paddock/internal/workspace/undo"
)

// A full disk fails one write, or all from then on. The committed a.txt is larger than the edited one.
func TestFullDiskLeavesAnUpdateWholeOrAbsent(t *testing.T) {
	for _, r := range []request{{Action: "stash"}, {Action: "stash_pop"}, {Action: "switch", Branch: "new", Create: true, From: "topic"}} {
		for _, lasting := range []bool{false, true} {
			t.Run(fmt.Sprint(r.Action, " lasting=", lasting), func(t *testing.T) {
				t.Parallel()
				s := newServed(t)
				s.Write(files{"a.txt": ""})
				if r.Action == "stash_pop" {
					s.run("stash -q")
				}
				// A disk that refuses even removals keeps temporary files until recovery.
				tracked := func() string { return s.Git("diff", "HEAD") + s.Git("for-each-ref", "--format=%(HEAD) %(refname)") }
				disk, before, untouched := site.New(t, nil), s.state(), tracked()
				disk.Root = s.Dir
				healthy := disk.Open(nil)
				_, err := undo.Save(t.Context(), healthy, "start") // so that each try takes the same steps
				testkit.Must(t, err)
				for at := int64(1); ; at++ {
					faults := &site.Faults{At: at, Lasting: lasting}
					s.ws = disk.Open(faults.Step)
					err := s.try(r)
					replied := tracked()
					testkit.Must(t, txn.Recover(t.Context(), healthy))
					if err == nil || strings.Contains(err.Error(), "is made but for its last steps") {
						s.isDone(r, at)
						site.MustCommit(t, healthy, func(tx *txn.Tx) error {
							_, err := s.runner.Undo(t.Context(), tx, "")
							return err
						})
					} else if replied != untouched && !strings.Contains(err.Error(), "taking the change back failed") {
						t.Fatalf("step %d: %v, and yet\n%sbecame\n%s", at, err, untouched, replied)
					}
					locks, _ := filepath.Glob(s.path(".git/*.lock"))
					if staged, _ := filepath.Glob(s.path(".git/paddock-*")); len(locks)+len(staged) > 0 {
						t.Fatalf("step %d: %v left %q and %q", at, err, locks, staged)
					}
					if got := s.state(); got != before {
						t.Fatalf("step %d: %v left\n%swant\n%s", at, err, got, before)
					}
					if err == nil {
						return
					}
				}
			})
		}
	}
}

func (s *served) isDone(r request, steps int64) {
	s.t.Helper()
	got := s.Git("status", "--porcelain", "--branch") + s.Git("stash", "list", "--format=%gd")
	want := map[string]string{"stash": "## main\nstash@{0}\n", "stash_pop": "## main\n M a.txt\n", "switch": "## new\n M a.txt\n"}[r.Action]
	if got != want || steps < 10 {
		s.t.Errorf("after %d steps the status is\n%swant\n%s", steps, got, want)
	}
}

func TestSwitchToAFileThatNoTransactionHolds(t *testing.T) {
	t.Parallel()
	s, large := newServed(t), strings.Repeat("x", workspace.MaxFileBytes+1)
	s.run("switch -q topic")
	s.Write(files{"large": large})
	s.Commit("Large")
	s.do(request{Action: "switch", Branch: "main"}, request{Action: "switch", Branch: "topic"})
	s.status("")
	if testkit.Read(t, s.Dir, "large") != large {
		t.Error("the file differs")
	}
}
