package confine_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"paddock/internal/testkit"
	"paddock/internal/testkit/site"
	"paddock/internal/workspace"
	"paddock/internal/workspace/confine"
)

func TestALargeFileIsHiddenUnreadUntilAProgramNeedsIt(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("\n", 1<<20+1)
	s := site.New(t, testkit.Files{"clean": large, "secret": large + "password: " + testkit.Password(1), "small": "x"})
	ws, tracker := site.Open(t, workspace.Options{Root: s.Root}), confine.NewTracker(func() {})
	look := func(canSpare func(string) bool, covered ...string) confine.Exposure {
		t.Helper()
		exposure, err := tracker.Look(t.Context(), ws, true, canSpare)
		testkit.Must(t, err)
		if got := slices.Sorted(maps.Keys(exposure.Covers)); !slices.Equal(got, covered) {
			t.Fatalf("covered: %q, want %q", got, covered)
		}
		return exposure
	}
	first := look(func(string) bool { return true }, "clean", "secret")
	last := look(func(string) bool { return false }, "secret")
	if first.Covers["secret"].Text != "" || !strings.Contains(last.Covers["secret"].Text, "<secret:") {
		t.Error("the secret's file was not first hidden and then masked")
	}
	if last.Epoch != first.Epoch {
		t.Error("the first program would be restarted, though nothing came into its sight")
	}
}
