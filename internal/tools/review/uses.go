package review

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"slices"

	"paddock/internal/parallel"
	"paddock/internal/syntax"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/store"
)

// Parsing is far slower than reading, so these bound it. The files nearest each symbol go first.
const (
	maxTargets        = 400
	maxFilesPerTarget = 40
	maxParsedBytes    = 4 << 20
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
	if len(a.targets) > maxTargets {
		a.targets, a.droppedTargets = a.targets[:maxTargets], len(a.targets)-maxTargets
	}
	if len(a.targets) == 0 {
		return nil
	}
	candidates, err := a.listCandidates(ctx)
	if err != nil {
		return err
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
		found.target.shared = found.target.shared || found.sameName
		if !found.sameName {
			found.target.uses = append(found.target.uses, found.use)
		}
	}
	for _, c := range candidates {
		if c.unread {
			a.fixed.Skip("too large or unreadable to search for uses", 1)
		}
	}
	for _, t := range a.targets {
		slices.SortStableFunc(t.uses, func(x, y use) int {
			return cmp.Or(trueFirst(x.likely, y.likely), trueFirst(y.test, x.test), cmp.Compare(x.path, y.path))
		})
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
		for _, word := range []string{leadingWord(t.name), t.owner, t.module} {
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
	ranked := make([][]*candidate, len(targets))
	for i, t := range targets {
		var tiers [outOfReach + 1][2][]*candidate
		word := leadingWord(t.name)
		for _, c := range candidates {
			if c.words[word] {
				tier := &tiers[t.proximity(c)][trueFirst(false, isTest(c.path))]
				*tier = append(*tier, c)
			}
		}
		for _, tier := range tiers[:outOfReach] {
			ranked[i] = append(append(ranked[i], tier[0]...), tier[1]...)
		}
		t.unparsed = len(ranked[i])
	}
	left := maxParsedBytes
	for round := range maxFilesPerTarget {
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

// finding is a use of a target, or another definition of its name.
type finding struct {
	target *target
	use
	sameName bool
}

func (a *analysis) search(c *candidate) (found []finding) {
	content := c.read(nil)
	names := make([]string, len(c.targets))
	for i, t := range c.targets {
		names[i] = t.name
	}
	occurrences, outline, err := c.language.OccurrencesAndOutline(content, names...)
	c.unread = c.unread || err != nil
	if c.unread {
		return nil
	}
	defined := map[int]*syntax.Symbol{}
	for i := range outline.Symbols {
		defined[outline.Symbols[i].NameAt.Offset] = &outline.Symbols[i]
	}
	inDiff := a.byPath[c.path]
	for _, t := range c.targets {
		near, lastLine := t.proximity(c), 0
		hasSameName := func(s syntax.Symbol) bool {
			own := s.Qualified == t.symbol().Qualified && (near == sameFile || t.from != nil && inDiff != nil)
			return s.Name == t.name && !s.Declared && !own && t.name == t.symbol().Name
		}
		shadowed := slices.ContainsFunc(outline.Symbols, hasSameName)
		if shadowed {
			found = append(found, finding{target: t, sameName: true})
		}
		for _, at := range occurrences {
			if at.Name != t.name || at.Line == lastLine || inDiff != nil && isNewLine(inDiff.lines, at.Line) {
				continue
			}
			// A prototype has to follow the definition, so it counts as a user.
			if symbol := defined[at.Offset]; symbol != nil && !symbol.Declared {
				continue
			}
			possible, likely := t.checkOccurrence(c, near, content, at.Offset)
			if !possible {
				continue
			}
			lastLine = at.Line
			u := use{path: c.path, line: at.Line, text: lineAround(content, at.Offset), test: isTest(c.path)}
			u.likely = likely && (!shadowed || near == sameFile || t.isGo() && t.owner == "")
			if caller := outline.Enclosing(at.Line); caller != nil {
				u.caller = caller.Name
			}
			found = append(found, finding{target: t, use: u})
		}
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
