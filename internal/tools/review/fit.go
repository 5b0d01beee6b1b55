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

const maxName, maxSignature, maxBody = 100, 300, 4000

// maxPlaces is the most uses of one symbol that spare room is spent on.
const maxPlaces = 1000

// level is how much a report shows.
type level struct {
	detail
	// wide diffs have three lines of context, and others one.
	wide bool
	// places is how many more uses of each symbol are given than detail allows.
	places int
}

func (d detail) commits() int { return min(3, int(d)) + int(d)/50 }
func (d detail) symbols() int { return int(d) / 60 }
func (d detail) targets() int { return int(d) / 12 }

func (d detail) tests() int { return min(5, 1+int(d)/600) }

// uses is how many uses are quoted, and how many more are given by place alone. Even at full detail
// these are few: the rest get only the room that the diff leaves.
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

// fit gives the most detailed report that the budget holds. Long lists of uses are the first to go,
// and then context lines.
func (a *analysis) fit() Report {
	fits := func(l level) bool {
		r := a.report(l)
		size := len(r.Text())
		for _, line := range r.ClosingLines() {
			size += len(line) + len("[]\n")
		}
		return size <= a.budget
	}
	if whole := (level{fullDetail, true, maxPlaces}); fits(whole) {
		return a.report(whole)
	}
	l := level{detail: fullDetail, wide: true}
	if !fits(l) {
		l = level{detail: detail(largest(4*a.budget, func(d int) bool { return fits(level{detail: detail(d)}) }))}
	}
	l.places = largest(maxPlaces, func(places int) bool { return fits(level{l.detail, l.wide, places}) })
	return a.report(l)
}

// largest gives the last n up to limit for which ok holds, or 0.
func largest(limit int, ok func(n int) bool) int {
	return sort.Search(limit, func(n int) bool { return !ok(n + 1) })
}

func (a *analysis) report(l level) Report {
	r := a.fixed
	r.Notes = slices.Clone(r.Notes)
	r.Alerts = a.alerts()
	r.Commits = slices.Clone(a.commits[:min(len(a.commits), l.commits())])
	for i := range r.Commits {
		// Together the bodies get the share of one source file.
		if body, limit := r.Commits[i].Body, int(l.detail)/len(r.Commits); len(body) > limit {
			r.Commits[i].Body = body[:strings.LastIndexByte(body[:limit], '\n')+1] + "…"
		}
	}
	for _, f := range a.files {
		r.Files = append(r.Files, f.at(l.detail, l.wide))
	}
	shown := a.targets[:min(len(a.targets), l.targets())]
	for _, t := range shown {
		a.addTarget(&r, t, l)
	}
	a.nameWhatIsLeftOut(&r, a.droppedTargets+len(a.targets)-len(shown), l.wide)
	return r
}

func (a *analysis) addTarget(r *Report, t *target, l level) {
	name := shorten(cmp.Or(t.before, t.after).Qualified, maxName)
	switch {
	case t.change == added:
	case len(t.uses)+len(t.possible)+t.unparsed > 0:
		r.Users = append(r.Users, t.users(name, l))
	default:
		r.Unused = append(r.Unused, name)
	}
	if shown := t.tests[:min(len(t.tests), l.tests())]; len(shown) > 0 {
		r.Tested = append(r.Tested, Tested{Symbol: name, Tests: shown, More: len(t.tests) - len(shown)})
	} else if a.hasTests && t.unparsed == 0 && t.change != removed && t.symbol().Kind.IsCallable() {
		r.Untested = append(r.Untested, name)
	}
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
	if c.after != nil {
		s.Line = c.after.NameAt.Line
	}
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

func (t *target) users(name string, l level) Users {
	users := Users{Symbol: name, Doubtful: len(t.possible), Unparsed: t.unparsed}
	quoted, placed := l.uses(t)
	placed += l.places
	show := func(uses []use) (shown []Use) {
		for i, u := range uses {
			next := Use{Path: u.path, Line: u.line, NotUpdated: t.notUpdated(u), Problem: u.problem}
			switch {
			case quoted > 0 && (u.problem != "" || u.rank < unlikely && (!u.inTest || t.breaking() && i < 2)):
				next.Caller, next.Text = shorten(u.caller, 60), u.text
				quoted--
			case placed > 0:
				placed--
			default:
				return shown
			}
			shown = append(shown, next)
		}
		return shown
	}
	users.Uses = show(t.uses)
	users.Possible = show(t.possible)
	users.More = len(t.uses) - len(users.Uses)
	for _, u := range t.uses {
		if t.notUpdated(u) {
			users.NotUpdated++
		}
		if u.problem != "" {
			users.Broken++
		}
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
	for i, commit := range r.Commits {
		if commit.Body != a.commits[i].Body {
			cuts = append(cuts, fmt.Sprintf("whole messages: vcs_log rev=%s..%s body=true", r.Base.Hash, r.Head.Hash))
			break
		}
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
	if slices.ContainsFunc(r.Users, func(u Users) bool { return u.More+u.morePossible()+u.Unparsed > 0 }) {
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
