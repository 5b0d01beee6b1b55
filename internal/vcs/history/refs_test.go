package history

import (
	"slices"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func TestRemotesAreScrubbedAndTamed(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"a": "1\n"})
	repo.Git("config", "remote.a.url", "TOKEN@example.com:a.git")
	repo.Git("config", "remote.a.pushurl", "helper::tool --token X")
	repo.Git("config", "remote.b.url", "../a\n[forged]")
	want := []Remote{{"a", "example.com:a.git", "helper::…"}, {"b", "../a\uFFFD[forged]", ""}}
	if got := open(t, repo.Dir).Remotes(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDefaultBase(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"a": "1\n"})
	h := open(t, repo.Dir)
	for _, step := range []struct{ git, target, want string }{
		{"branch origin/main", "", "refs/heads/main"},
		{"update-ref refs/remotes/origin/master HEAD", "", "refs/remotes/origin/master"},
		{"update-ref refs/remotes/origin/next HEAD", "next", "refs/remotes/origin/next"},
		{"symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/next", "", "refs/remotes/origin/next"},
		{"update-ref refs/remotes/upstream/main HEAD", "", "refs/remotes/upstream/main"},
		{"branch release", "release", ""},
	} {
		repo.Git(strings.Fields(step.git)...)
		if got, err := h.DefaultBase(step.target); err != nil || got.Name != step.want {
			t.Errorf("after git %s: got %q, %v; want %q", step.git, got.Name, err, step.want)
		}
	}
}

func TestSummaryTamesItsText(t *testing.T) {
	repo := testkit.NewRepo(t, nil)
	const who = "Ren\xe9\r\x1b[2K <r@example.com> 1700010000 -0900\n"
	id, err := repo.Try("tree 4b825dc642cb6eb9a060e54bf8d69288fbee4904\nauthor "+who+"committer "+who+
		"encoding ISO-8859-1\n\n\ncaf\xe9\r\nau lait\rforged\r\n\r\nbody\r\n\r\n\x0cmore\n\n",
		"hash-object", "-t", "commit", "-w", "--stdin", "--literally")
	testkit.Must(t, err)
	h := open(t, repo.Dir)
	got, err := h.Summarize(resolve(t, h, strings.TrimSpace(id)))
	testkit.Must(t, err)
	if got.Author != "René��[2K" || got.Subject != "café au lait�forged" || got.Body != "body\n\n�more" || got.Date != "2023-11-14" {
		t.Errorf("got %+v", got)
	}
}
