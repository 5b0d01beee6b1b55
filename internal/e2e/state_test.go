package e2e

import (
	"os"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func TestDoctorShowsWhatTheStateFolderTakes(t *testing.T) {
	t.Parallel()
	state := testkit.TempDir(t)
	trusted := []string{"--security-profile", "trusted", "--state-dir", state, "--workspace"}
	for tool, arguments := range map[string]string{"sh": `{"command":"sed -i 1d a.txt"}`, "fs_history": `{"action":"save","name":"mine"}`} {
		root := testkit.Tree(t, testkit.Files{"a.txt": strings.Repeat("work\n", 200_000)})
		succeeds(t, append([]string{"call", tool, arguments}, append(trusted, root)...)...)
		testkit.Must(t, os.RemoveAll(root))
	}
	report := testkit.Run(t, testkit.Command(t, append([]string{"doctor"}, append(trusted, t.TempDir())...)...)).Stdout
	wantMatch(t, report, `storage +journals take 2 MiB, and sandboxes' home folders 0 MiB; 1 MiB is of missing workspaces.*\nwarn +storage .*\(1 MiB\) stays until you delete it`)
}
