package git

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
	"paddock/internal/vcs"
	"paddock/internal/vcs/history"
)

const (
	selectFlags = "n|max-count= # skip= all branches tags remotes author= grep= i|regexp-ignore-case E|extended-regexp since|after= until|before= " +
		"merges no-merges first-parent reverse"
	logFlags = selectFlags + " g|walk-reflogs follow graph L= " + formatFlags + " " + changeFlags + " --"
)

// selection chooses among the commits of a walk.
type selection struct {
	*repository
	author, message *regex.Regexp
	until           time.Time
	// revisions are as they were typed.
	revisions []string
	// mainline is the next commit on the line of first parents.
	mainline plumbing.Hash
}

func (r *repository) pattern(flag string, extended bool) (*regex.Regexp, error) {
	var alternatives []string
	for _, value := range r.Values(flag) {
		expr, err := regex.Translate(value, regex.Dialect{Extended: extended})
		if err != nil {
			return nil, err
		}
		alternatives = append(alternatives, expr)
	}
	if alternatives == nil {
		return nil, nil
	}
	modes := map[bool]string{false: "(?m)", true: "(?mi)"}[r.Has("i")]
	return regex.Compile(r.Script, modes+strings.Join(alternatives, "|"), false)
}

func (r *repository) query() (query history.LogQuery, s selection, err error) {
	revisions, err := r.revisionsAndPaths()
	if err != nil {
		return query, s, err
	}
	query = history.LogQuery{Path: r.Checkout.Scope, Follow: r.Has("follow"), Visible: func(path string) bool { return !r.Denied(path) }}
	s.repository, s.revisions = r, revisions
	var errs [7]error
	query.Range, errs[0] = r.rangeOf(revisions)
	query.Since, errs[1] = history.ParseDate("--since", r.Value("since"), time.Now())
	s.until, errs[2] = history.ParseDate("--until", r.Value("until"), time.Now())
	s.author, errs[3] = r.pattern("author", r.Has("E"))
	s.message, errs[4] = r.pattern("grep", r.Has("E"))
	if query.Follow && (query.Path == r.Prefix || r.Denied(query.Path)) {
		errs[5] = fault.New(fault.InvalidArgument, "--follow needs the path of one file that may be read")
	}
	switch {
	case !r.Has("first-parent") || r.Has("g", "L"):
	case query.Path != "" || len(query.Range.Include) != 1:
		errs[6] = command.Unsupported("--first-parent with a path or several revisions", "leave one of them out")
	default:
		s.mainline = query.Range.Include[0]
	}
	return query, s, cmp.Or(errs[:]...)
}

// sizeOf is about how many bytes a logged commit takes.
func sizeOf(commit logged) int {
	size := 256
	for _, file := range commit.lines {
		size += len(file.Before) + len(file.After)
	}
	return size + len(commit.Message) + len(commit.Author.String()) + len(commit.Committer.String()) + len(commit.Encoding) + len(commit.Hash)*len(commit.ParentHashes)
}

// logged is a commit with the path that it is to be compared within.
type logged struct {
	*object.Commit
	// scope is a followed file's name in this commit, and from its name before.
	scope, from string
	// reflog is set in a walk of a reflog.
	reflog *reflogEntry
	// lines are the changes that -L shows.
	lines []history.LineChange
}

// when is the date that --until goes by.
func (l logged) when() time.Time {
	if l.reflog != nil {
		return l.reflog.who.When
	}
	return l.Committer.When
}

// walk gives each chosen commit to work, in the order that was asked for.
func (r *repository) walk(work func(logged) error) error {
	query, s, err := r.query()
	if err != nil {
		return err
	}
	left, badCount := r.Count(math.MaxInt, "n", "max-count", "#")
	if r.Name == "git shortlog" {
		left, badCount = r.Count(math.MaxInt, "max-count", "#")
	}
	skip, badSkip := r.Count(0, "skip")
	if err := cmp.Or(badCount, badSkip); err != nil || left == 0 {
		return err
	}
	var held []logged
	gaps, err := s.candidates(query, func(entry logged) (bool, error) {
		if chosen, err := s.chooses(entry); err != nil || !chosen {
			return true, err
		}
		skip--
		if skip >= 0 {
			return true, nil
		}
		left--
		if r.Has("reverse") {
			held = append(held, entry)
			return left > 0 && r.Hold(sizeOf(entry)), nil
		}
		return left > 0 && !r.Stopped(), work(entry)
	})
	if gaps.Shallow && left > 0 && !r.Stopped() {
		r.Note("this shallow clone's history ends early; %s", history.Deepen)
	}
	for i := len(held) - 1; i >= 0 && err == nil && !r.Stopped(); i-- {
		err = work(held[i])
	}
	return err
}

// candidates yields the commits that are to be chosen among.
func (s *selection) candidates(query history.LogQuery, yield func(logged) (bool, error)) (history.Gaps, error) {
	if s.Has("L") {
		return s.walker().walkLines(query, yield)
	}
	if s.Has("g") {
		return history.Gaps{}, s.walker().walkReflog(s.revisions, query.Since, yield)
	}
	scope := query.Path
	return s.History.Log(s.Ctx, query, func(found history.Logged) (bool, error) {
		commit, err := s.Store.Commit(found.ID)
		if err != nil {
			return false, err
		}
		entry := logged{Commit: commit, scope: scope, from: found.From}
		scope = cmp.Or(found.From, scope)
		return yield(entry)
	})
}

func (s *selection) chooses(commit logged) (bool, error) {
	if s.Has("first-parent") && !s.Has("g", "L") {
		if commit.Hash != s.mainline {
			return false, nil
		}
		s.mainline = append(slices.Clone(commit.ParentHashes), plumbing.ZeroHash)[0]
	}
	switch isMerge := len(commit.ParentHashes) > 1; {
	case isMerge && s.Has("no-merges") || !isMerge && s.Has("merges"),
		!s.until.IsZero() && commit.when().Unix() > s.until.Unix(),
		s.author != nil && !s.author.MatchString(person(commit.Commit, commit.Author)),
		s.message != nil && !s.message.MatchString(history.Decoded(commit.Commit, commit.Message)):
		return false, nil
	case s.paths == nil && !s.Has("S", "G", "diff-filter") && (commit.reflog == nil || commit.scope == s.Prefix):
		return true, nil
	case !isMerge || s.Has("first-parent"):
	case s.Has("S", "G", "diff-filter"):
		return false, nil
	default:
		return s.differsFromEachParent(commit)
	}
	files, err := s.changesOf(commit)
	return len(files) > 0, err
}

// differsFromEachParent reports whether a merge joins changes within the paths.
func (s *selection) differsFromEachParent(merge logged) (bool, error) {
	s.Checkout.Scope = merge.scope
	for _, parent := range merge.ParentHashes {
		if files, err := s.changes(vcs.Comparison{Base: parent, Head: merge.Hash, Attributes: parent}); err != nil || len(files) == 0 {
			return false, err
		}
	}
	return true, nil
}

// changesOf compares a commit with its first parent, within the paths and -S or -G.
func (s *selection) changesOf(commit logged) ([]*vcs.File, error) {
	if node, err := s.Store.Node(commit.Hash); err == nil && node.Shallow {
		s.Note("the parent of %s is not in this shallow clone, so its changes are unknown", s.Store.Abbrev(commit.Hash))
		return nil, nil
	}
	parent := append(slices.Clone(commit.ParentHashes), plumbing.ZeroHash)[0]
	s.Checkout.Scope = commit.scope
	if commit.from != "" {
		s.Checkout.Scope = s.Prefix
	}
	files, err := s.changes(vcs.Comparison{Base: parent, Head: commit.Hash, Attributes: parent})
	if err != nil {
		return nil, err
	}
	return s.walker().pick(slices.DeleteFunc(files, func(file *vcs.File) bool { return commit.from != "" && file.New.Path != commit.scope }))
}

func log(r *repository) error {
	p, err := newPrinter(r)
	if err != nil {
		return err
	}
	if r.Has("graph") {
		r.Note("git log draws no graph; %%p in --format gives each commit's parents")
	}
	return r.walk(func(commit logged) error { return p.entry(commit, false) })
}

func show(r *repository) error {
	if len(r.Args) > 0 && !slices.ContainsFunc(r.Args, func(operand string) bool { return !strings.Contains(operand, ":") }) {
		return r.showFiles()
	}
	p, err := newPrinter(r)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(r.Args, isRange) {
		return r.walk(func(commit logged) error { return p.entry(commit, true) })
	}
	revisions, err := r.revisionsAndPaths()
	if len(revisions) == 0 {
		revisions = []string{"HEAD"}
	}
	for i := 0; i < len(revisions) && err == nil; i++ {
		var id plumbing.Hash
		var commit *object.Commit
		id, err = r.History.Resolve(r.Ctx, revisions[i])
		if err == nil {
			commit, err = r.Store.Commit(id)
		}
		if err == nil {
			err = p.entry(logged{Commit: commit, scope: r.Checkout.Scope}, true)
		}
	}
	return err
}

// isRange tells A..B from a path that climbs, such as ../a.
func isRange(operand string) bool {
	return strings.Contains(operand, "..") && !slices.Contains(strings.Split(operand, "/"), "..")
}

func revList(r *repository) error {
	count := 0
	err := r.walk(func(commit logged) error {
		count++
		if !r.Has("count") {
			r.Out.Line(commit.Hash.String())
		}
		return nil
	})
	if err == nil && r.Has("count") {
		r.Out.Printf("%d\n", count)
	}
	return err
}

func shortlog(r *repository) error {
	if !r.Has("s") {
		return command.Unsupported("git shortlog without -s", "use git shortlog -sn, or git log --format='%an %s'")
	}
	counts := map[string]int{}
	err := r.walk(func(commit logged) error {
		name := person(commit.Commit, commit.Author)
		if !r.Has("e") {
			name = printable(commit.Commit, commit.Author.Name)
		}
		counts[name]++
		return nil
	})
	names := slices.Sorted(maps.Keys(counts))
	if r.Has("n") {
		slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	}
	for _, name := range names {
		r.Out.Printf("%6d\t%s\n", counts[name], name)
	}
	return err
}
