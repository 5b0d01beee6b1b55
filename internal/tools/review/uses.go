package review

import (
	"bytes"
	"context"
	"path"
	"slices"

	"paddock/internal/lexical"
	"paddock/internal/parallel"
	"paddock/internal/patch"
	"paddock/internal/syntax"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/store"
)

// Parsing is far slower than reading, so these bound it. The files nearest each symbol go first.
const (
	maxTargets     = 400
	maxParsedBytes = 4 << 20
)

// candidate is a file of the head commit that may use a target.
type candidate struct {
	path     string
	source   *vcs.File
	language *syntax.Language
	size     int
	// words are those of interest that its text holds.
	words    map[string]bool
	goHeader goHeader
	unread   bool
	targets  []*target
}

// findUses fills in the targets' uses, and counts the files that it could not search. It reads the
// head commit and not the working tree, which may hold another commit, and in which the branch's
// own .gitignore could hide a caller.
func (a *analysis) findUses(ctx context.Context) error {
	a.targets = targetsOf(a.files)
	if len(a.targets) == 0 {
		return nil
	}
	candidates, err := a.listCandidates(ctx)
	if err != nil {
		return err
	}
	a.targets = slices.DeleteFunc(a.targets, func(t *target) bool { return t.change == added && !a.hasTests })
	if len(a.targets) > maxTargets {
		a.targets, a.droppedTargets = a.targets[:maxTargets], len(a.targets)-maxTargets
	}
	// Whatever uses a new symbol is in the diff, so only its tests are sought.
	if !slices.ContainsFunc(a.targets, func(t *target) bool { return t.change != added }) {
		candidates = slices.DeleteFunc(candidates, func(c *candidate) bool { return !lexical.IsTest(c.path) })
	}
	words := newWordSet(a.targets)
	err = parallel.Each(ctx, len(candidates), func(i int) error {
		c := candidates[i]
		content := c.read(func(content []byte) bool { return words.foundIn(content) != nil })
		c.size, c.words = len(content), words.foundIn(content)
		if c.words != nil && c.language.Name == "go" {
			c.goHeader = readGoHeader(content)
		}
		return nil
	})
	if err != nil {
		return err
	}
	chosen := choose(a.targets, candidates)
	findings := make([][]finding, len(chosen))
	err = parallel.Each(ctx, len(chosen), func(i int) error {
		findings[i] = a.search(chosen[i])
		return nil
	})
	for _, found := range slices.Concat(findings...) {
		t := found.target
		t.shared = t.shared || found.definesName
		t.uses = append(t.uses, found.uses...)
	}
	for _, c := range candidates {
		if c.unread {
			a.fixed.Skip("too large or unreadable to search for uses", 1)
		}
	}
	for _, t := range a.targets {
		t.settle()
	}
	return err
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (a *analysis) listCandidates(ctx context.Context) (candidates []*candidate, _ error) {
	families := map[string]bool{}
	for _, t := range a.targets {
		families[family(t.home.language)] = true
	}
	// Against no commit at all, every file of the head is listed, and checked against policy as the diff's are.
	all, err := a.checkout.Diff(ctx, vcs.Comparison{Head: a.head, Denials: a.base})
	modules := goModules{}
	for _, f := range all {
		switch language := syntax.ForPath(f.Path); {
		case path.Base(f.Path) == "go.mod" && f.Withheld == "":
			goMod, _ := f.ReadNew(syntax.MaxSource, nil) // without it, imports are matched by their ends
			modules.add(path.Dir(f.Path), goMod)
		case !store.IsRegular(f.New.Mode) || !families[family(language)]:
		case f.Withheld != "":
			a.fixed.Skip("denied and not searched for uses", 1)
			if a.byPath[f.Path] == nil {
				a.unsearched = append(a.unsearched, text.QuotePath(f.Path))
			}
		default:
			a.hasTests = a.hasTests || lexical.IsTest(f.Path)
			candidates = append(candidates, &candidate{path: f.Path, source: f, language: language})
		}
	}
	for _, t := range a.targets {
		t.goPackage = modules.packageIn(path.Dir(t.home.oldPath()), t.home.goPackage)
	}
	return candidates, err
}

// read gives the candidate's text, or nil if worth, which may be nil, declines it.
func (c *candidate) read(worth func(content []byte) bool) []byte {
	raw, err := c.source.ReadNew(syntax.MaxSource, func(raw []byte) bool {
		content, isText := readable(raw)
		return worth == nil || !isText || worth(content)
	})
	content, isText := readable(raw)
	c.unread = err != nil || !isText
	if c.unread {
		return nil
	}
	return content
}

// wordSet finds any of many words in one pass over a text.
type wordSet struct {
	words map[string]bool
	// lengths has, for a first byte, a bit for each length, which spares most words the map.
	lengths [256]uint64
}

func newWordSet(targets []*target) *wordSet {
	set := &wordSet{words: map[string]bool{}}
	for _, t := range targets {
		for _, word := range []string{t.word(), t.owner, t.module} {
			if word != "" {
				set.words[word] = true
				set.lengths[word[0]] |= 1 << (len(word) % 64)
			}
		}
	}
	return set
}

// leadingWord is a name without the "?" or "-suffix" that Ruby and Bash allow.
func leadingWord(name string) string {
	for i := range len(name) {
		if !syntax.IsWordByte(name[i]) {
			return name[:i]
		}
	}
	return name
}

func (s *wordSet) foundIn(content []byte) (found map[string]bool) {
	for i := 0; i < len(content); i++ {
		start := i
		for i < len(content) && syntax.IsWordByte(content[i]) {
			i++
		}
		if word := content[start:i]; s.lengths[content[start]]>>(len(word)%64)&1 != 0 && s.words[string(word)] && !found[string(word)] {
			if found == nil {
				found = map[string]bool{}
			}
			found[string(word)] = true
		}
	}
	return found
}

// choose gives each target its nearest file, then each its second nearest, and so on while parsing
// is affordable.
func choose(targets []*target, candidates []*candidate) (chosen []*candidate) {
	ranked, rounds := make([][]*candidate, len(targets)), 0
	for i, t := range targets {
		var tiers [outOfReach + 1][2][]*candidate
		word := t.word()
		for _, c := range candidates {
			if c.words[word] && (t.change != added || lexical.IsTest(c.path)) {
				tier := &tiers[t.proximity(c)][trueFirst(false, lexical.IsTest(c.path))]
				*tier = append(*tier, c)
			}
		}
		for _, tier := range tiers[:outOfReach] {
			ranked[i] = append(append(ranked[i], tier[0]...), tier[1]...)
		}
		t.unparsed, rounds = len(ranked[i]), max(rounds, len(ranked[i]))
	}
	left := maxParsedBytes
	for round := range rounds {
		for i, t := range targets {
			if round >= len(ranked[i]) {
				continue
			}
			c := ranked[i][round]
			if len(c.targets) == 0 {
				if c.size > left {
					continue
				}
				left, chosen = left-c.size, append(chosen, c)
			}
			c.targets = append(c.targets, t)
			t.unparsed--
		}
	}
	return chosen
}

// finding is what one file holds of a target.
type finding struct {
	target *target
	uses   []use
	// definesName is whether the file has another symbol with the target's name.
	definesName bool
}

// parsedFile is a candidate while it is being searched.
type parsedFile struct {
	*candidate
	content []byte
	outline *syntax.Outline
	// defined has the outline's symbols by the offset of their name.
	defined map[int]*syntax.Symbol
	// changed is nil unless the report lists the file. edits are there even if it shows no diff of it.
	changed *file
	edits   []patch.Change
	isTest  bool
	tests   []testSpan
	// rebound remembers the answers of rebinds.
	rebound map[string]bool
}

func (a *analysis) search(c *candidate) (found []finding) {
	content := c.read(nil)
	names := make([]string, len(c.targets))
	for i, t := range c.targets {
		names[i] = t.name
	}
	references, outline, err := c.language.References(content, names...)
	c.unread = c.unread || err != nil
	if c.unread {
		return nil
	}
	p := &parsedFile{
		candidate: c, content: content, outline: outline, changed: a.byPath[c.path], edits: a.edits[c.path], isTest: lexical.IsTest(c.path),
		defined: map[int]*syntax.Symbol{}, rebound: map[string]bool{},
	}
	for i := range outline.Symbols {
		p.defined[outline.Symbols[i].NameAt.Offset] = &outline.Symbols[i]
	}
	if p.isTest {
		p.tests = testSpans(content, outline)
	}
	for _, t := range c.targets {
		found = append(found, p.find(t, references[t.name]))
	}
	return found
}

func (p *parsedFile) find(t *target, references []syntax.Reference) finding {
	found, scope := finding{target: t}, fileScope{parsedFile: p, near: t.proximity(p.candidate), imported: unrelated}
	isOwn := func(s *syntax.Symbol) bool {
		return s.Qualified == t.symbol().Qualified && (scope.near == sameFile || t.from != nil && p.changed != nil)
	}
	for _, at := range references {
		if at.Imported {
			scope.imported = min(scope.imported, t.rankImport(p, at.From))
		}
		if s := p.defined[at.Offset]; s != nil && !s.Declared && !isOwn(s) && t.name == t.symbol().Name {
			found.definesName, scope.shadows = true, scope.shadows || s.Depth == 0
		}
	}
	for _, at := range references {
		u := use{path: p.path, line: at.Line, inTest: p.isTest, isCall: at.Call != nil}
		// A prototype has to follow the definition, so it counts as a user.
		if s := p.defined[at.Offset]; s == nil || s.Declared {
			u.rank = t.rank(scope, at)
		} else {
			u.rank, u.isCall = t.rankDefinition(scope, s, isOwn(s)), false
		}
		if u.rank == unrelated {
			continue
		}
		u.written = p.changed != nil && isNewLine(p.changed.lines, at.Line)
		if u.isCall {
			t.checkCall(&u, at.Call, qualifierAt(p.content, at.Offset).word)
			u.updated = touches(p.edits, at.Line, at.Call.EndLine)
		}
		if p.isTest && !at.Imported {
			u.test = p.testAt(at.Line)
		}
		// A line counts once, by its best occurrence.
		if last := len(found.uses) - 1; last >= 0 && found.uses[last].line == at.Line {
			if compareUses(found.uses[last], u) <= 0 {
				continue
			}
			found.uses = found.uses[:last]
		}
		u.text = lineAround(p.content, at.Offset)
		if caller := p.outline.Enclosing(at.Line); caller != nil {
			u.caller = caller.Name
		}
		found.uses = append(found.uses, u)
	}
	return found
}

// lineAround is the line that holds offset, without its indentation and clipped round offset.
func lineAround(content []byte, offset int) string {
	const reach = 80
	before := content[syntax.LineStart(content, offset):offset]
	after, _, _ := bytes.Cut(content[offset:], []byte("\n"))
	before, after = bytes.TrimLeft(before, " \t"), bytes.TrimRight(after, " \t\r")
	shown := string(before[len(text.Clip(before, max(0, len(before)-reach))):])
	if len(shown) < len(before) {
		shown = "…" + shown
	}
	return shown + shorten(string(after), 2*reach-len(shown))
}
