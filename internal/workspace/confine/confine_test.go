package confine_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"paddock/internal/fault"
	"paddock/internal/journal"
	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
	"paddock/internal/workspace/txn"
	"paddock/internal/workspace/undo"
)

func TestSurveyListsWhatARunMustNotSeeOrWrite(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"main.go": "", ".gitignore": "build/\n"})
	repo.Write(testkit.Files{".env": "", "build/deep/tls.key": "", ".ssh/a": "", ".ssh/b": "", ".mcp.json": ""})
	survey, err := confine.Take(t.Context(), site.Open(t, workspace.Options{Root: repo.Dir}))
	testkit.Must(t, err)
	if want := []string{".env", ".ssh", "build/deep/tls.key"}; !slices.Equal(survey.Denied, want) {
		t.Errorf("denied: %q, want %q", survey.Denied, want)
	}
	for name, want := range map[string]bool{".git": true, ".mcp.json": true, "main.go": false} {
		if got := slices.Contains(survey.ReadOnly, filepath.Join(survey.Root, name)); got != want {
			t.Errorf("%s: read-only is %v", name, got)
		}
	}
}

func TestQuarantineIgnoresPolicyAndTheCapAndCannotBeUndone(t *testing.T) {
	large := strings.Repeat("x", 1<<16)
	s := site.New(t, testkit.Files{"sub/kept": "", ".env": "the user's"})
	before := s.Tree()
	w := site.Open(t, workspace.Options{Root: s.Root, Writable: true, Sweep: true, Journal: &journal.Options{StateDir: s.State, MaxBytes: 1 << 13}})
	survey, err := new(confine.Runs).Begin(t.Context(), w)
	testkit.Must(t, err)
	t.Cleanup(survey.Release)
	testkit.Write(t, s.Root, testkit.Files{".mcp.json": large, "sub/.git/config": "[core]"})
	testkit.Symlink(t, s.Root, "sub/.git/hooks", "../elsewhere")
	moved, err := survey.Quarantine(t.Context())
	testkit.Must(t, err)
	if !maps.Equal(s.Tree(), before) || !slices.Equal(moved.Paths, []string{".mcp.json", "sub/.git"}) {
		t.Fatalf("%q went, and the tree is %v", moved.Paths, s.Tree())
	}
	where := moved.Folders[0]
	for name, want := range map[string]string{".mcp.json": large, "sub/.git/config": "[core]", "sub/.git/hooks.link": "../elsewhere\n"} {
		if testkit.Read(t, where, name) != want {
			t.Errorf("%s was not kept", name)
		}
	}
	_, err = undo.Change(t.Context(), txn.Begin(t.Context(), w), s.History()[0].ID)
	if !fault.Is(err, fault.Denied) || !strings.Contains(fault.From(err).Hint, where) {
		t.Errorf("undo: %v", err)
	}
}

func TestPlantedFileLosesItsNameThoughTheJournalFails(t *testing.T) {
	s := site.New(t, nil)
	survey, err := new(confine.Runs).Begin(t.Context(), s.Open((&site.Faults{At: 2, Lasting: true}).Step))
	testkit.Must(t, err)
	t.Cleanup(survey.Release)
	testkit.Write(t, s.Root, testkit.Files{".mcp.json": "{}"})
	_, err = survey.Quarantine(t.Context())
	if _, there := s.Tree()[".mcp.json"]; there || err == nil {
		t.Errorf("%v, and the tree is %v", err, s.Tree())
	}
}

func TestWorkThatNeedsAnIdleTreeWaitsForRelease(t *testing.T) {
	var runs confine.Runs
	survey, err := runs.Begin(t.Context(), site.New(t, nil).Open(nil))
	testkit.Must(t, err)
	done := 0
	work := func() error { done++; return nil }
	if err := runs.WhileIdle(work); !fault.Is(err, fault.Conflict) || done != 0 {
		t.Errorf("during a run: %v, done %d times", err, done)
	}
	survey.Release()
	if err := runs.WhileIdle(work); err != nil || done != 1 {
		t.Errorf("after it: %v, done %d times", err, done)
	}
}

func TestSurveyHidesWhatDeniedLinksLeadTo(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{".gitignore": "node_modules/\n", "dev.conf": "", "cloud/a": "", "node_modules/a/b": ""})
	testkit.Symlink(t, repo.Dir, "node_modules/a/.env", "../../dev.conf")
	testkit.Symlink(t, repo.Dir, ".aws", "cloud")
	survey, err := confine.Take(t.Context(), site.Open(t, workspace.Options{Root: repo.Dir}))
	testkit.Must(t, err)
	if want := []string{".aws", "cloud", "dev.conf", "node_modules/a/.env"}; !slices.Equal(survey.Denied, want) {
		t.Errorf("denied %v, want %v", survey.Denied, want)
	}
}

func TestANewLinkSheltersNothingAndPackagesKeepTheirProjectFiles(t *testing.T) {
	s := site.New(t, testkit.Files{".gitignore": "node_modules/\n", "sub/mine": ""})
	survey, err := new(confine.Runs).Begin(t.Context(), s.Open(nil))
	testkit.Must(t, err)
	t.Cleanup(survey.Release)
	testkit.Write(t, s.Root, testkit.Files{"sub/.mcp.json": "", "node_modules/a/.idea/misc.xml": "", "node_modules/a/.devcontainer/Dockerfile": ""})
	testkit.Symlink(t, s.Root, "node_modules/a/test.tfstate", "../../sub")
	done, err := survey.Quarantine(t.Context())
	testkit.Must(t, err)
	if want := []string{"node_modules/a/test.tfstate", "sub/.mcp.json"}; !slices.Equal(done.Paths, want) {
		t.Errorf("quarantined %v, want %v", done.Paths, want)
	}
}

func TestPublicFileIsHiddenOnceAKeyIsWrittenToIt(t *testing.T) {
	const bundle = "node_modules/a/ca.pem"
	certificate := "-----BEGIN CERTIFICATE-----\n"
	s, outside := site.New(t, testkit.Files{".gitignore": "node_modules/\n", bundle: certificate}), testkit.TempDir(t)
	testkit.Must(t, os.Link(filepath.Join(s.Root, bundle), filepath.Join(outside, "ca.pem")))
	time.Sleep(2200 * time.Millisecond) // nothing is remembered of a newer file
	w := site.Open(t, workspace.Options{Root: s.Root})
	for round, want := range [][]string{{}, {}, {bundle}} {
		if round == 2 { // no event tells of this write
			testkit.Write(t, outside, testkit.Files{"ca.pem": strings.Replace(certificate, "CERTIFICATE", "PRIVATE"+" KEY", 1)})
		}
		survey, err := new(confine.Runs).Begin(t.Context(), w)
		testkit.Must(t, err)
		t.Cleanup(survey.Release)
		if !slices.Equal(survey.Denied, want) {
			t.Errorf("survey %d hides %q, want %q", round, survey.Denied, want)
		}
	}
}
