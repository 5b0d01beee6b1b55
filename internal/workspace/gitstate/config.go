package gitstate

import (
	"regexp"
	"strings"

	"paddock/internal/journal"
)

// section is a part of a config file. branch is set if it is one branch's, in the form that git writes.
type section struct{ header, body, branch string }

var (
	branchHeader       = regexp.MustCompile(`^\s*\[(?i:branch) "((?:[^"\\]|\\.)*)"\]\s*$`)
	escapeSubsection   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	unescapeSubsection = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

func sectionsOf(config string) (sections []section) {
	// The first has no header. bodyStart is where the body of the last begins.
	sections, bodyStart, at, continued := []section{{}}, 0, 0, false
	for line := range strings.Lines(config) {
		at += len(line)
		if !continued && strings.HasPrefix(strings.TrimSpace(line), "[") {
			next := section{header: line}
			if found := branchHeader.FindStringSubmatch(line); found != nil {
				next.branch = unescapeSubsection.Replace(found[1])
			}
			sections, bodyStart = append(sections, next), at
		}
		sections[len(sections)-1].body = config[bodyStart:at]
		continued = strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`)
	}
	if last := &sections[len(sections)-1]; last.body != "" && !strings.HasSuffix(last.body, "\n") {
		last.body += "\n"
	}
	return sections
}

// SectionHeader is the line that opens a section of the config.
func SectionHeader(kind, name string) string {
	return "[" + kind + ` "` + escapeSubsection.Replace(name) + "\"]\n"
}

// withSections gives a config with some branches' sections replaced, and every other line as it was.
func withSections(config string, values []journal.Value) string {
	replaced := map[string]bool{}
	var kept, added strings.Builder
	for _, v := range values {
		if branch, isSection := strings.CutPrefix(v.Name, BranchConfig); isSection && v.Changes() {
			replaced[branch] = true
			if v.After.Exists {
				added.WriteString(SectionHeader("branch", branch) + v.After.Text)
			}
		}
	}
	for _, s := range sectionsOf(config) {
		if !replaced[s.branch] {
			kept.WriteString(s.header + s.body)
		}
	}
	if kept.Len() > 0 && !strings.HasSuffix(kept.String(), "\n") {
		kept.WriteByte('\n')
	}
	return kept.String() + added.String()
}

// withoutRefs gives packed-refs without those that are deleted, each with the "^" line that peels it.
func withoutRefs(packed string, values []journal.Value) string {
	deleted := map[string]bool{}
	for _, v := range values {
		deleted[v.Name] = v.Changes() && !v.After.Exists
	}
	var kept strings.Builder
	dropping := false
	for line := range strings.Lines(packed) {
		if line[0] != '^' {
			_, name, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
			dropping = deleted[name]
		}
		if !dropping {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
