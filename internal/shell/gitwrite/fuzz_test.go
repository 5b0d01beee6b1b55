//go:build unix

package gitwrite_test

import (
	"encoding/json"
	"hash/crc64"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/shell/gitwrite"
	"paddock/internal/testkit"
	"paddock/internal/testkit/shelltest"
)

// guarded adds a denied file and a secret, both tracked, a denied file that is not, a stash, a tag and an upstream.
var guarded = "mkdir k; echo " + testkit.Password(2) + " | tee k/.env > .env; printf 'a\\ntoken = " + testkit.Token(1) + "\\n' > conf\n" +
	"git add k conf; git commit -qm Guarded; git tag v1 HEAD~; echo stashed >> same; git stash -q; git branch -q -u topic; git diff main...topic > p.log\n"

// situations are what the user may have left.
var situations = []string{"", edits[1:] + "; echo more >> conf", "git merge topic || true", "git rebase topic || true", "git cherry-pick topic topic~ || true"}

const (
	someRevision = "main|topic|HEAD|HEAD~|topic~|v1|stash|-|@{-1}|@{u}|main..topic|ORIG_HEAD|topic:a|x|x/y"
	somePath     = ".|.|a|d|long|conf|c|d/c|u|e|k|k/.env|.env|*|:!a|:/|p.log|.git|..|x"
)

// randomWords gives a command line of a subcommand's own flags, revisions, paths and one word of any bytes.
func randomWords(random *rand.Rand, word string) []string {
	name := gitwrite.Names()[random.IntN(len(gitwrite.Names()))]
	operand := func(usual string) string {
		if random.IntN(12) == 0 {
			return word
		} else if random.IntN(6) == 0 {
			usual = someRevision + "|" + somePath + "|--"
		}
		return pick(random, usual)
	}
	words, flags, usual := []string{"git", name}, strings.Fields(gitwrite.FlagsOf(name)), someRevision
	switch name {
	case "stash":
		words, usual = append(words, pick(random, "push|push|pop|apply|drop|save|clear")), "0|stash@{0}|a|d"
	case "commit":
		words, usual = append(words, "-m", "Message"), somePath
	case "apply":
		words = append(words, "p.log")
	case "add", "restore", "mv", "rm", "clean":
		usual = somePath
	}
	for range random.IntN(3) {
		flag, takesValue := strings.CutSuffix(flags[random.IntN(len(flags))], "=")
		flag, _, _ = strings.Cut(flag, "|")
		words = append(words, "--"[:min(len(flag), 2)]+strings.TrimPrefix(flag, "--"))
		if takesValue {
			words = append(words, operand(someRevision+"|ours|1|+x"))
		}
	}
	for range []int{0, 1, 1, 1, 2}[random.IntN(5)] {
		words = append(words, operand(usual))
	}
	return words
}

func randomCall(random *rand.Rand, word string) (tool string, arguments map[string]string) {
	if random.IntN(8) == 0 {
		return "vcs_update", []map[string]string{
			{"action": pick(random, "add|restore"), "paths": pick(random, somePath)},
			{"action": "commit", "message": word},
			{"action": "switch", "branch": pick(random, someRevision)},
			{"action": "switch", "branch": word, "create": "true", "from": pick(random, someRevision)},
			{"action": pick(random, "stash|stash_pop")},
		}[random.IntN(5)]
	}
	var script string
	for _, word := range randomWords(random, word) {
		script += " '" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return "sh", map[string]string{"command": script}
}

// isWholeOrAbsent makes a call. Unless that names a change it must leave all as it was, and if it does, so must its undo.
func (s *served) isWholeOrAbsent(before, tool string, arguments map[string]string) (after string) {
	answer := s.call(tool, arguments)
	s.t.Logf("%s %v\n%s", tool, arguments, answer.Text())
	if answer.Err != nil && answer.Err.Code == fault.Internal || strings.Contains(answer.Text(), testkit.Token(1)) || strings.Contains(answer.Text(), testkit.Password(2)) {
		s.t.Fatal("the reply is an internal error, or shows a secret")
	}
	var got reply
	structured, err := json.Marshal(answer.Result)
	testkit.Must(s.t, err)
	testkit.Must(s.t, json.Unmarshal(structured, &got))
	expect := func(want, what string) {
		if apart := differences(s.state(false), want); apart != "" {
			s.t.Fatalf("%s left\n%s", what, apart)
		}
	}
	if got.Change == "" {
		expect(before, "it names no change, and")
		return before
	}
	after = s.state(false)
	if apart := differences(after, before); strings.Contains(apart, " ./.env ") || strings.Contains(apart, " ./k/.env ") {
		s.t.Fatalf("a denied file changed:\n%s", apart)
	}
	undo := s.undo(got.Change)
	expect(before, "its undo")
	s.undo(undo)
	expect(after, "its redo")
	return after
}

// FuzzAWriteIsWholeOrAbsent makes a few calls that its input picks, since few strings are command lines of git's.
func FuzzAWriteIsWholeOrAbsent(f *testing.F) {
	base := build(f, guarded)
	copyOf := func(t testing.TB, from *served) *served {
		s := &served{Repo: testkit.OpenRepo(t, testkit.TempDir(t)), t: t}
		s.Env = identity
		testkit.Must(t, os.CopyFS(s.Dir, os.DirFS(from.Dir)))
		s.Git("status", "--short") // the copy's times are not those in the index
		return s
	}
	for situation := range situations {
		f.Add(uint8(situation), "é f")
	}
	f.Fuzz(func(t *testing.T, situation uint8, word string) {
		t.Parallel()
		s := copyOf(t, base)
		s.bash(situations[int(situation)%len(situations)])
		s.call = shelltest.Open(t, s.Dir)
		random := rand.New(rand.NewPCG(uint64(situation), crc64.Checksum([]byte(word), crc64.MakeTable(crc64.ISO))))
		state := s.state(false)
		for range 6 {
			tool, arguments := randomCall(random, word)
			state = s.isWholeOrAbsent(state, tool, arguments)
		}
		s.Git("fsck", "--no-dangling")
	})
}
