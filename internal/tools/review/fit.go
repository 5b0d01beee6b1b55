package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"paddock/internal/text"
)

// detail is one dial for the whole report: about how many bytes of diff a source file may show.
// Every other list grows with it, so that a tight budget thins all parts alike.
type detail int

const fullDetail detail = 1 << 30

const maxName, maxSignature = 100, 300

func (d detail) commits() int { return min(3, int(d)) + int(d)/50 }
func (d detail) symbols() int { return int(d) / 60 }
func (d detail) targets() int { return int(d) / 12 }

// uses is how many uses are quoted, and how many more are given by place alone. A body's change
// seldom needs all its callers, so even full detail stops short.
func (d detail) uses(t *target) (quoted, placed int) {
	if t.breaking() {
		return min(10, int(d)/200), min(30, 1+int(d)/100)
	}
	return min(3, int(d)/600), min(10, 1+int(d)/200)
}

func (d detail) diffBytes(r role) int {
	switch r {
	case rolePolicy:
		return 400 + int(d)
	case roleTest:
		return int(d) / 2
	case roleBulk:
		return int(d) / 4
	}
	return int(d)
}

// fit gives the most detailed report that the budget holds. Context lines are the first to go.
func (a *analysis) fit() Report {
	fits := func(r Report) bool {
		size := len(r.Text())
		for _, line := range r.ClosingLines() {
			size += len(line) + len("[]\n")
		}
		return size <= a.budget
	}
	if report := a.report(fullDetail, true); fits(report) {
		return report
	}
	tooMuch := sort.Search(4*a.budget, func(d int) bool { return !fits(a.report(detail(d), false)) })
	return a.report(detail(max(0, tooMuch-1)), false)
}

func (a *analysis) report(d detail, wide bool) Report {
	r := a.fixed
	r.Notes = slices.Clone(r.Notes)
	r.Alerts = a.alerts()
	r.Commits = a.commits[:min(len(a.commits), d.commits())]
	for _, f := range a.files {
		r.Files = append(r.Files, f.at(d, wide))
	}
	shown := a.targets[:min(len(a.targets), d.targets())]
	for _, t := range shown {
		if users := t.at(d); len(users.Uses)+users.More+users.Doubtful+users.Unparsed > 0 {
			r.Users = append(r.Users, users)
		} else {
			r.Unused = append(r.Unused, users.Symbol)
		}
	}
	a.nameWhatIsLeftOut(&r, a.droppedTargets+len(a.targets)-len(shown), wide)
	return r
}

func (a *analysis) alerts() (alerts []string) {
	withheld := map[string][]string{}
	for _, f := range a.files {
		if f.role == rolePolicy {
			name := f.Path
			if roleOf(name) != rolePolicy {
				name = f.From
			}
			alerts = append(alerts, "this branch changes "+text.QuotePath(name)+", which decides what may be read")
		}
		if f.Withheld != "" {
			withheld[f.Withheld] = append(withheld[f.Withheld], text.QuotePath(f.Path))
		}
	}
	changesPolicy := len(alerts) > 0
	for _, reason := range slices.Sorted(maps.Keys(withheld)) {
		alerts = append(alerts, "changed but withheld ("+reason+"), so not reviewed: "+strings.Join(withheld[reason], ", "))
	}
	// The branch may have denied a file only to hide that it calls what was changed.
	if changesPolicy && len(a.unsearched) > 0 {
		alerts = append(alerts, "unchanged but denied, so not searched for uses: "+shorten(strings.Join(a.unsearched, ", "), a.budget/16))
	}
	unnamed := 0
	for _, f := range a.unlisted {
		if f.role == rolePolicy || f.Withheld != "" {
			unnamed++
		}
	}
	if unnamed > 0 {
		alerts = append(alerts, fmt.Sprintf("%d more files are withheld or change what may be read; raise max_bytes to name them", unnamed))
	}
	return append(alerts, a.secretAlerts()...)
}

// secretAlerts covers the files that there is no room to list too.
func (a *analysis) secretAlerts() (alerts []string) {
	room, more := a.budget/4, 0
	for _, f := range slices.Concat(a.files, a.unlisted) {
		for _, added := range f.secrets {
			alert := fmt.Sprintf("this branch adds a secret: %s:%d %s", text.QuotePath(f.Path), added.Line, added.Kind)
			room -= len(alert)
			if room < 0 && len(alerts) > 0 {
				more++
			} else {
				alerts = append(alerts, alert)
			}
		}
	}
	if more > 0 {
		alerts = append(alerts, fmt.Sprintf("and %d more; raise max_bytes to name them", more))
	}
	return alerts
}

func (f *file) at(d detail, wide bool) File {
	shown := f.File
	shown.Diff = f.narrow
	if wide {
		shown.Diff = f.wide
	}
	if limit := d.diffBytes(f.role); len(shown.Diff) > limit {
		shown.Diff = shown.Diff[:strings.LastIndexByte(shown.Diff[:limit], '\n')+1]
	}
	if f.narrow != "" {
		shown.MoreLines = f.Added + f.Removed - strings.Count(shown.Diff, "\n+") - strings.Count(shown.Diff, "\n-")
	}
	if shown.MoreLines > 0 {
		// Context that leads to no change is of no use.
		last := max(strings.LastIndex(shown.Diff, "\n+"), strings.LastIndex(shown.Diff, "\n-"))
		if last < 0 {
			shown.Diff = ""
		} else {
			shown.Diff = shown.Diff[:last+2+strings.IndexByte(shown.Diff[last+1:], '\n')]
		}
	}
	limit := d.symbols()
	if f.role >= roleTest {
		limit /= 2
	}
	for _, c := range f.symbols[:min(len(f.symbols), limit)] {
		// Where the diff is whole it has the signatures of what came and went.
		symbol := c.describe(shown.MoreLines > 0 && f.role < roleTest)
		if f.role == roleTest {
			symbol.OldSignature, symbol.NewSignature = "", ""
		}
		shown.Symbols = append(shown.Symbols, symbol)
	}
	shown.MoreSymbols = len(f.symbols) - len(shown.Symbols)
	return shown
}

func (c symbolChange) describe(withSignature bool) Symbol {
	s := Symbol{Change: c.change, Name: shorten(c.symbol().Qualified, maxName)}
	if c.from != nil {
		s.From = c.from.Path
		if c.change == moved && c.before.own != c.after.own {
			s.Change = "changed and moved"
		}
	}
	withSignature = withSignature && c.symbol().Kind.IsCallable()
	if c.change == redefined || c.change == removed && withSignature {
		s.OldSignature = shorten(c.before.Signature, maxSignature)
	}
	if c.change == redefined || c.change == added && withSignature {
		s.NewSignature = shorten(c.after.Signature, maxSignature)
	}
	return s
}

func (t *target) at(d detail) Users {
	users := Users{Symbol: shorten(t.before.Qualified, maxName), Unparsed: t.unparsed}
	quoted, placed := d.uses(t)
	for i, u := range t.uses {
		shown := Use{Path: u.path, Line: u.line}
		switch {
		case !u.likely && t.shared:
			users.Doubtful++
			continue
		case quoted > 0 && (!u.test || t.breaking() && i < 2):
			shown.Caller, shown.Text = shorten(u.caller, 60), u.text
			quoted--
		case placed > 0:
			placed--
		default:
			users.More++
			continue
		}
		users.Uses = append(users.Uses, shown)
	}
	return users
}

// nameWhatIsLeftOut closes the report with the call that fetches each kind of thing that it lacks.
func (a *analysis) nameWhatIsLeftOut(r *Report, targetsLeft int, wide bool) {
	sides := fmt.Sprintf("base=%s head=%s", r.MergeBase, r.Head.Hash)
	var cuts []string
	if left := r.CommitCount - len(r.Commits); left > 0 {
		cuts = append(cuts, fmt.Sprintf("%s: vcs_log rev=%s..%s", text.Count(left, "older commit"), r.Base.Hash, r.Head.Hash))
	}
	if len(a.unlisted) > 0 {
		cuts = append(cuts, fmt.Sprintf("%s not listed (%s): vcs_diff %s output=stat", text.Count(len(a.unlisted), "file"), byFolder(a.unlisted), sides))
	}
	if targetsLeft > 0 || slices.ContainsFunc(r.Files, func(f File) bool { return f.MoreSymbols > 0 }) {
		what := "the symbols not named"
		if targetsLeft > 0 {
			what = "the uses of " + text.Count(targetsLeft, "symbol") + ", and any symbols not named"
		}
		cuts = append(cuts, fmt.Sprintf("%s: vcs_review base=%s head=%s path=PATH", what, r.Base.Hash, r.Head.Hash))
	}
	wholeDiff := "a file's whole diff: vcs_diff " + sides + " path=PATH"
	if !wide {
		cuts = append(cuts, "diffs have one line of context; "+wholeDiff)
	} else if slices.ContainsFunc(a.files, func(f *file) bool { return f.role == roleSummarised }) {
		r.Note("%s", wholeDiff)
	}
	if slices.ContainsFunc(r.Users, func(u Users) bool { return u.More+u.Doubtful+u.Unparsed > 0 }) {
		r.Note("all uses in the working tree: ast_symbols name=NAME uses=true")
	}
	r.Cut = strings.Join(cuts, "; ")
}

// byFolder counts files by their top folder, the fullest first.
func byFolder(files []*file) string {
	const most = 5
	counts := map[string]int{}
	for _, f := range files {
		folder, _, inFolder := strings.Cut(f.Path, "/")
		if !inFolder {
			folder = "."
		}
		counts[folder]++
	}
	folders := slices.SortedFunc(maps.Keys(counts), func(x, y string) int { return cmp.Or(counts[y]-counts[x], cmp.Compare(x, y)) })
	var parts []string
	for _, folder := range folders[:min(len(folders), most)] {
		parts = append(parts, fmt.Sprintf("%d in %s", counts[folder], text.QuotePath(text.Clip(folder, 60)+"/")))
	}
	return strings.Join(parts, ", ")
}
