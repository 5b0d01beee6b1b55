//go:build unix

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// TestReadOnlyHasNoEffects gives the read-only profile the denied-content rows of every tool,
// granted or not. Each program that Paddock or git might start is a trap that leaves a file.
func TestReadOnlyHasNoEffects(t *testing.T) {
	t.Parallel()
	h := newHostileRepo(t)
	traps := filepath.Join(h.work, "traps")
	for _, name := range []string{"git", "go", "gopls", "node", "rg", "sh", "bash", "jq", "python3", "pyright-langserver", "typescript-language-server"} {
		testkit.Write(t, traps, testkit.Files{name: "#!/bin/sh\n: > '" + filepath.Join(h.work, "started-"+name) + "'\n"})
		testkit.Must(t, os.Chmod(filepath.Join(traps, name), 0o755))
	}
	git := testkit.OpenRepo(t, h.root)
	for _, key := range []string{"core.fsmonitor", "core.pager", "diff.external", "diff.trap.textconv", "filter.trap.clean", "filter.trap.process", "gpg.program"} {
		git.Git("config", key, filepath.Join(traps, "sh"))
	}
	testkit.Write(t, h.work, testkit.Files{"repo/.gitattributes": "*.txt filter=trap\n*.go diff=trap\n", "home/": ""})
	before := testkit.Snapshot(t, h.work)

	cmd := testkit.Command(t, "--workspace", h.root, "--config", filepath.Join(h.work, "paddock.toml"))
	cmd.Env = append(cmd.Env, "PATH="+traps, "HOME="+filepath.Join(h.work, "home"), "XDG_STATE_HOME="+filepath.Join(h.work, "home", "state"))
	client := testkit.Connect(t, cmd)
	granted := client.Tools()
	for _, tool := range testkit.ServeTrusted(t, t.TempDir()).Tools() {
		for _, row := range deniedRows(t, tool) {
			h.calls(client, row, func(args string) {
				reply := client.CallResult(tool, args)
				h.checkNoLeak(t, tool+" "+args, reply.Text())
				if !slices.Contains(granted, tool) && !strings.HasPrefix(reply.Text(), "unavailable:") {
					t.Errorf("%s is not granted, yet answers %s", tool, reply.Text())
				}
			})
		}
	}
	client.Close()

	after := testkit.Snapshot(t, h.work)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if before[name] != after[name] {
			t.Errorf("%s was %q and is %q", name, before[name], after[name])
		}
	}
}
