package txn_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/txn"
)

// editor saves one file, each time with a later modification time.
type editor struct {
	t       *testing.T
	file    string
	inPlace bool
	saves   []string
	// replaced are the contents that the editor itself wrote over.
	replaced []string
}

func (e *editor) save() {
	old, _ := os.ReadFile(e.file)
	content, target := fmt.Sprint("save ", len(e.saves)), e.file
	e.saves, e.replaced = append(e.saves, content), append(e.replaced, string(old))
	if !e.inPlace {
		target += "~"
	}
	at := time.Now().Add(time.Duration(len(e.saves)) * time.Second)
	for _, err := range []error{os.WriteFile(target, []byte(content), 0o644), os.Chtimes(target, at, at), os.Rename(target, e.file)} {
		if err != nil {
			e.t.Error(err)
		}
	}
}

// verify requires the last save in place, and each other one kept unless the editor wrote over it.
// It gives the names of the kept files.
func (e *editor) verify(when string) (kept []string) {
	root := filepath.Dir(e.file)
	if got := testkit.Read(e.t, "", e.file); got != e.saves[len(e.saves)-1] {
		e.t.Fatalf("%s: the file holds %q after %q", when, got, e.saves)
	}
	found := slices.Clone(e.replaced)
	rescued, _ := filepath.Glob(filepath.Join(root, "paddock-rescued-*"))
	for _, name := range rescued {
		found, kept = append(found, testkit.Read(e.t, "", name)), append(kept, filepath.Base(name))
	}
	for _, save := range e.saves[:len(e.saves)-1] {
		if !slices.Contains(found, save) {
			e.t.Fatalf("%s: %q is lost", when, save)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(root, ".paddock-tmp-*")); len(left) > 0 {
		e.t.Fatalf("%s: %v is left", when, left)
	}
	return kept
}

// contested are changes to "f", which the editor saves. Each also edits "a".
var contested = map[string]func(*txn.Tx) error{
	"edit":   func(tx *txn.Tx) error { return tx.Edit("f", site.VersionOf("old"), site.Constant("new")) },
	"delete": func(tx *txn.Tx) error { return tx.Delete("f", site.VersionOf("old"), false) },
	"move":   func(tx *txn.Tx) error { return tx.Move("f", "g", site.VersionOf("old")) },
	"create": func(tx *txn.Tx) error { return tx.Write("f", "", site.Constant("new")) },
	"onto":   func(tx *txn.Tx) error { return tx.Move("g", "f", site.VersionOf("old")) },
	"undo":   site.Undoing(""),
}

// contest is one run of such a change. Steps count from the first rename, and 0 is never.
type contest struct {
	change         string
	plain, inPlace bool
	saves          [2]int
	// The step failAt fails and, if the process dies, all later ones.
	failAt int
	dies   bool
}

// run reports whether the change came as far as the last step named.
func (c contest) run(t *testing.T, s *site.Site, w *workspace.Workspace, hook *func(string) error) bool {
	for name := range s.Tree() {
		if name != "." {
			testkit.Must(t, os.Remove(filepath.Join(s.Root, name)))
		}
	}
	start := testkit.Files{"a": "old", map[string]string{"create": "other", "onto": "g"}[c.change]: "old"}
	if _, free := start[""]; free {
		delete(start, "")
		start["f"] = "old"
	}
	testkit.Write(t, s.Root, start)
	e := &editor{t: t, file: filepath.Join(s.Root, "f"), inPlace: c.inPlace}
	var mu sync.Mutex
	steps, armed := 0, false
	*hook = func(step string) error {
		mu.Lock()
		defer mu.Unlock()
		if !armed || steps == 0 && step != "rename" || strings.HasPrefix(step, "journal") && !c.dies {
			return nil
		}
		steps++
		if slices.Contains(c.saves[:], steps) {
			e.save()
		}
		if steps == c.failAt || c.dies && steps > c.failAt {
			return syscall.EIO
		}
		return nil
	}
	rawfs.Of(w).Writer.PlainRenames = c.plain
	if c.change == "undo" {
		site.MustCommit(t, w, contested["edit"])
	}
	armed = true
	_, err := site.Commit(t, w, func(tx *txn.Tx) error {
		testkit.Must(t, contested[c.change](tx))
		return tx.Edit("a", site.VersionOf("old"), site.Constant("new"))
	})
	armed = false
	testkit.Must(t, txn.Recover(t.Context(), w))
	if len(e.saves) == 0 {
		return false
	}
	when := fmt.Sprintf("%+v (%v)", c, err)
	for _, name := range e.verify(when) {
		if c.failAt == 0 && (err == nil || !strings.Contains(err.Error(), name)) {
			t.Fatalf("%s: the reply does not name %s", when, name)
		}
	}
	if a := testkit.Read(t, s.Root, "a"); !c.dies && (a == "new") != (err == nil) || c.failAt == 0 && err != nil && !fault.Is(err, fault.Stale) {
		t.Fatalf("%s: the tree is %v", when, s.Tree())
	}
	return steps >= max(c.saves[0], c.saves[1], c.failAt)
}

func TestSaveAtEveryStepIsKept(t *testing.T) {
	for _, change := range slices.Sorted(maps.Keys(contested)) {
		for _, plain := range []bool{false, true} {
			t.Run(fmt.Sprint(change, " plain=", plain), func(t *testing.T) {
				t.Parallel()
				s, runs := site.New(t, nil), 0
				var hook func(string) error
				w := s.Open(func(step string) error { return hook(step) })
				for first := 1; (contest{change: change, plain: plain, inPlace: true, saves: [2]int{first}}).run(t, s, w, &hook); first++ {
					base := contest{change: change, plain: plain, saves: [2]int{first}}
					// Later steps of the rollback are those of a plain failure, which has a test of its own.
					for next := first + 1; next <= first+3; next++ {
						twice, dying, failing := base, base, base
						twice.saves[1], twice.inPlace = next, next%2 == 0
						dying.failAt, dying.dies = next, true
						failing.failAt, failing.saves[0] = first, next
						both := twice
						both.failAt, both.dies = next+1, true
						for _, c := range []contest{twice, dying, failing, both} {
							if c.run(t, s, w, &hook) {
								runs++
							}
						}
					}
				}
				if runs < 10 {
					t.Errorf("only %d runs met the editor", runs)
				}
			})
		}
	}
}

// Before each save the editor must find its last one in place, or the agent's edit of that.
func TestEditorInATightLoopLosesNoSave(t *testing.T) {
	testkit.SkipOnWindows(t, "fails the editor's own save while the file is open")
	for _, plain := range []bool{false, true} {
		s := site.New(t, testkit.Files{"f": "save 0\n"})
		w, file := s.Open(nil), filepath.Join(s.Root, "f")
		rawfs.Of(w).Writer.PlainRenames = plain
		const saves = 400
		done := make(chan struct{})
		var agent sync.WaitGroup
		agent.Go(func() { patchUntil(t, w, file, done) })
		for i := 1; i <= saves; i++ {
			want := fmt.Sprintf("save %d\n", i)
			testkit.Must(t, os.WriteFile(file+"~", []byte(want), 0o644))
			testkit.Must(t, os.Rename(file+"~", file))
			time.Sleep(time.Duration(i%20) * 100 * time.Microsecond)
			if got, _ := os.ReadFile(file); strings.HasPrefix(string(got), want) {
				continue
			}
			testkit.Must(t, txn.Exclusively(t.Context(), w, func() error { // no change is under way
				if got, _ := os.ReadFile(file); !strings.HasPrefix(string(got), want) {
					t.Errorf("plain=%v: after %q the file holds %q", plain, want, got)
				}
				return nil
			}))
		}
		close(done)
		agent.Wait()
	}
}

func patchUntil(t *testing.T, w *workspace.Workspace, file string, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		default:
		}
		seen, _ := os.ReadFile(file)
		tx := txn.Begin(t.Context(), w)
		err := tx.Edit("f", site.VersionOf(string(seen)), site.Constant(string(seen)+"agent\n"))
		if err == nil {
			_, err = tx.Commit()
		}
		if err != nil && !fault.Is(err, fault.Stale) {
			t.Error(err)
		}
	}
}

func TestChangeForAReplacedFolderIsRefused(t *testing.T) {
	testkit.SkipOnWindows(t, "neither moves nor deletes a folder that is open")
	s := site.New(t, testkit.Files{"f": "old"})
	w, away := s.Open(nil), filepath.Join(testkit.TempDir(t), "away")
	_, err := site.Commit(t, w, func(tx *txn.Tx) error {
		defer testkit.Write(t, s.Root, testkit.Files{"f": "old"})
		return errors.Join(contested["edit"](tx), os.Rename(s.Root, away))
	})
	if !fault.Is(err, fault.Stale) || testkit.Read(t, away, "f") != "old" || testkit.Read(t, s.Root, "f") != "old" {
		t.Errorf("after %v the tree is %v", err, s.Tree())
	}
}
