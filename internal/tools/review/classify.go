package review

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"paddock/internal/lexical"
	"paddock/internal/policy"
	"paddock/internal/syntax"
	"paddock/internal/text"
)

// role orders the diff, and decides a file's share of a tight budget.
type role int

const (
	rolePolicy role = iota
	roleSource
	roleOther
	roleTest
	// roleBulk is a deleted file, or a new one that calls itself generated.
	roleBulk
	// roleSummarised shows no diff at all.
	roleSummarised
)

func roleOf(name string) role {
	switch {
	case path.Base(policy.Fold(name)) == policy.IgnoreFile:
		return rolePolicy
	case lexical.IsTest(name):
		return roleTest
	case syntax.ForPath(name) != nil:
		return roleSource
	}
	return roleOther
}

// looksGenerated makes no guesses, as a review leaves out the diff of such a file.
func looksGenerated(name string, content []byte) bool {
	if slices.ContainsFunc([]string{".min.js", ".min.css", ".js.map", ".css.map"}, func(end string) bool { return strings.HasSuffix(name, end) }) {
		return len(content) > 0
	}
	return lexical.HasGeneratedMark(content)
}

// newHosts lists the servers that a lock file names now and did not before. That is the change to a
// lock file which a reviewer must not miss.
func newHosts(before, after []byte) (hosts []string) {
	known := map[string]bool{}
	for i, content := range [][]byte{before, after} {
		for {
			var found bool
			_, content, found = bytes.Cut(content, []byte("://"))
			if !found {
				break
			}
			authority := text.Clip(content, 300)
			if end := bytes.IndexAny(authority, "/?#\"' \t\r\n"); end >= 0 {
				authority = authority[:end]
			}
			host := string(authority[bytes.LastIndexByte(authority, '@')+1:])
			if i == 1 && !known[host] && host != "" {
				hosts = append(hosts, host)
			}
			known[host] = true
		}
	}
	return hosts
}

// family groups the languages whose files call each other.
func family(language *syntax.Language) string {
	if language == nil {
		return ""
	}
	switch language.Name {
	case "typescript", "tsx":
		return "javascript"
	case "cpp":
		return "c"
	case "kotlin":
		return "java"
	}
	return language.Name
}
