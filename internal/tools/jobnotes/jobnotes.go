// Package jobnotes words the closing lines about a job's sandbox, for the run tools and for sh.
package jobnotes

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/text"
)

// Findings says what a job did to protected files, and gives those of the quarantined ones that it named.
func Findings(footer *registry.Footer, findings run.Findings, room int) (named []string) {
	if quarantined := findings.Quarantined; len(quarantined.Paths) > 0 {
		list, shown := text.ListWithin(quoteAll(quarantined.Paths), room)
		named = quarantined.Paths[:shown]
		where := quarantined.Folders[0]
		if len(quarantined.Folders) > 1 { // they are siblings, and too long to list
			where = fmt.Sprintf("the %d newest folders of %s", len(quarantined.Folders), filepath.Dir(where))
		}
		footer.Note("removed, as a run may not make protected files: %s; the person can find them in %s", list, where)
	}
	if list, _ := text.ListWithin(quoteAll(findings.Altered), room); len(findings.Altered) > 0 {
		footer.Note("warning: protected files changed during the run, which may have written them; the person must check %s", list)
	}
	if list, _ := text.ListWithin(quoteAll(findings.Exposed), room); len(findings.Exposed) > 0 {
		footer.Note("warning: denied files were saved during the run, which may have read them before it ended: %s", list)
	}
	if list, _ := text.ListWithin(quoteAll(findings.Doubtful), room); len(findings.Doubtful) > 0 {
		footer.Note("warning: Paddock was killed during an earlier run, which may have made these; the person must check %s", list)
	}
	if findings.QuarantineErr != nil {
		footer.Note("warning: the run may have left protected files, which the person must check: %s", fault.From(findings.QuarantineErr).Message)
	}
	return named
}

// Confinement names what the sandbox withheld, if the output suggests that this is why a run failed.
func Confinement(footer *registry.Footer, job *run.Job, failed bool) {
	const room = 120
	output := job.Output.Ends(0, 64<<10).Text
	lower := strings.ToLower(output)
	var hidden []string
	if failed || strings.Contains(lower, "permission denied") {
		hidden = namedIn(output, job.Hidden)
	}
	if list, _ := text.ListWithin(quoteAll(hidden), room); len(hidden) > 0 {
		footer.Note("denied and so hidden from the run: %s; if it needs one, the operator can lift it with [paths] allow", list)
	}
	noteOffline(footer, job, lower)
	if strings.Contains(lower, "read-only file system") {
		footer.Note(".git, protected files and all outside the workspace are read-only in the sandbox; vcs_update changes Git")
	}
	// These are the words for EFBIG and SIGXFSZ.
	refused := strings.Contains(lower, "file too large") || strings.Contains(lower, "file size limit exceeded")
	if job.Caps.File > 0 && (refused || job.PassedFileCap()) {
		footer.Note("no file can grow past %s, the cap of [sandbox] max_file_mb", text.Size(job.Caps.File))
	}
}

// namedIn gives the paths whose last name stands in the output as a whole name, so that process.env
// does not name .env. Those that are spelt out in full come first, and then those nearest the root.
func namedIn(output string, paths []string) []string {
	names := map[string]bool{}
	for name := range strings.FieldsFuncSeq(output, isBetweenNames) {
		names[strings.TrimRight(name, ".")] = true
	}
	rank := map[string]int{}
	for _, hidden := range paths {
		name := path.Base(hidden)
		if !names[name] && (!strings.ContainsFunc(name, isBetweenNames) || !strings.Contains(output, name)) {
			continue
		}
		rank[hidden] = strings.Count(hidden, "/")
		if len(rank) < 1000 && name != hidden && strings.Contains(output, hidden) {
			rank[hidden] -= 1000
		}
	}
	return slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(rank))), func(a, b string) int { return rank[a] - rank[b] })
}

func isBetweenNames(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
}

func quoteAll(paths []string) []string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = text.QuotePath(path)
	}
	return quoted
}
