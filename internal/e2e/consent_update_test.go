package e2e

import (
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func TestConsentToGitUpdates(t *testing.T) {
	t.Parallel()
	inBothEras(t, []string{"vcs_update"}, func(h *host) {
		const add, asked = `{"action":"add","paths":["."]}`, "Allow vcs_update in ROOT?\n\n"
		git := testkit.OpenRepo(h.t, h.root)
		git.Git("init", "-q")
		git.Commit("First")
		h.expect("vcs_update", add, "", "nothing to stage")
		git.Write(testkit.Files{"a.txt": "edited\n"})
		h.expect("vcs_update", add, "decline", "denied:", asked+"stage 1 file\nM a.txt")
		h.expect("vcs_update", `{"action":"restore","paths":["."]}`, "decline", "denied:",
			asked+"To be 1 modified:\nmodify a.txt\n\na.txt:\n@@ -1 +1 @@\n-edited\n+a")
		h.answer = func() string {
			git.Write(testkit.Files{"unseen.txt": ""})
			return "accept"
		}
		if reply := h.call("vcs_update", add); !strings.HasPrefix(reply, "stale:") {
			h.t.Errorf("with a file that the person never saw: %s", reply)
		}
		h.expect("vcs_update", add, "accept", "change ", asked+"stage 2 files\nM a.txt\nA unseen.txt")
	})
}
