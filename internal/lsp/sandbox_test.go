//go:build unix

package lsp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/lsp/servers"
	"paddock/internal/testkit"
)

// newQuoter has the fake server, as clangd, quote every file that it can read.
func newQuoter(t *testing.T, configs map[string]servers.Config) (b *bench, bin string) {
	self, err := os.Executable()
	testkit.Must(t, err)
	b = newBench(t, testkit.Files{
		"a.c": "int alpha;\n", "open.h": "allowed value", ".env": marker, "hidden.h": marker, ".paddockignore": "hidden.h\n",
		"../outside.h": marker, ".git/config": "# " + marker,
		"../bin/clangd": fmt.Sprintf("#!/bin/sh\nexec fake %s quotes %s\n", fakeFlag, os.DevNull),
	}, configs)
	bin = filepath.Join(b.root, "..", "bin")
	testkit.Must(t, os.Chmod(filepath.Join(bin, "clangd"), 0o755))
	testkit.Symlink(t, bin, "fake", self)
	return b, bin
}

func TestUnconfinedAQuoterShowsSecrets(t *testing.T) {
	b, bin := newQuoter(t, map[string]servers.Config{"cpp": {Enabled: new(true)}})
	b.lookIn(bin)
	if said := b.hover("a.c", "alpha"); strings.Count(said, marker) != 4 {
		t.Errorf("the fake server proves nothing: %s", said)
	}
}

func TestTheSandboxHoldsAQuoterWithNoOptIn(t *testing.T) {
	b, bin := newQuoter(t, nil)
	b.lookIn(bin)
	b.confine()
	ask := func() *instance {
		t.Helper()
		b.wantNoMarker(b.hover("a.c", "alpha"))
		return b.pool.slotFor(project{b.pool.definitionFor("a.c"), "."}).running
	}
	first := ask()
	b.write("b.c", "")
	if ask() != first {
		t.Error("an ordinary edit restarted the server")
	}
	_, answer := b.navigate(References, "a.c", "alpha")
	b.wantHas(strings.Join(answer.Notes, ""), "cannot see the denied source files")

	b.write("late/.env", marker)
	ask()

	// Editors save by renaming a new file over the old.
	b.write("saved", marker)
	testkit.Must(t, os.Rename(filepath.Join(b.root, "saved"), filepath.Join(b.root, ".env")))
	ask()

	b.write("hidden.h", "now public")
	b.write(".paddockignore", "")
	b.wantHas(b.hover("a.c", "alpha"), "now public")
}
