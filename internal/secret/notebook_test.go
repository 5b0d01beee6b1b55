package secret

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestANotebookHidesNothingThatItsCellsWouldShow(t *testing.T) {
	value := newMaker(13).of(alnum, 32)
	forms := slices.Concat(cases(t, "named.txt"), cases(t, "places.txt"), []string{
		"api_key \x1b[38;5;241m=\x1b[39m \x1b[38;5;124m\"\x1b[39m\x1b[38;5;124m{v}\x1b[39m\x1b[38;5;124m\"", "é token: |\n  {v}",
	})
	for _, form := range forms {
		cell := "x\n" + strings.ReplaceAll(form, slot, value) + "\ny"
		for _, source := range []any{cell, slices.Collect(strings.Lines(cell))} {
			stored, _ := json.MarshalIndent(struct{ Source any }{source}, "", " ")
			if got := found("a.ipynb", string(stored)); !slices.Equal(got, slices.Repeat([]string{value}, strings.Count(form, slot))) {
				t.Errorf("in %s: found %q", stored, got)
			}
		}
	}
}

func TestANotebookIsScannedAlikeInWindowsAndIfCut(t *testing.T) {
	stored, _ := json.Marshal(slices.Collect(strings.Lines(string(medley(t, newMaker(14), 2*ahead)))))
	spans := Find("a.ipynb", stored)
	windowed, err := findIn("a.ipynb", strings.NewReader(string(stored)), int64(len(stored)), 4096)
	if err != nil || !slices.Equal(spans, windowed) || len(spans) <= len(Find("a.json", stored)) {
		t.Errorf("%d spans, and in windows %d and %v", len(spans), len(windowed), err)
	}
	for end := range 3000 {
		for _, span := range Find("a.ipynb", stored[:end]) {
			if span.Start >= span.End || span.End > int64(end) {
				t.Fatalf("span %v in %d bytes", span, end)
			}
		}
	}
}
