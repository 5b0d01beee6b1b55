package review

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"paddock/internal/lexical"
	"paddock/internal/syntax"
)

// target is a changed symbol whose users are sought, and what is known of them so far.
type target struct {
	symbolChange
	// home is the file that defined it at the base, which is where its users expect it.
	home *file
	// name is the word that a user writes. owner is the type that it is a member of, if any, and
	// module the word by which other files import it.
	name, owner, module string
	// constructs is true of a constructor, which goes by the name of its class.
	constructs bool
	// goPackage stands in for module in Go.
	goPackage goPackage

	// oldParameters and newParameters are nil if the signature does not tell them.
	oldParameters, newParameters *parameters

	// uses are those that syntax ties to the symbol, once settle has taken the others out into possible.
	uses, possible []use
	tests          []Test
	// shared is set once another definition of the name has been seen.
	shared bool
	// unparsed counts files that hold the word and were not looked into.
	unparsed int
}

// use is one line that holds a target's name.
type use struct {
	path         string
	line         int
	caller, text string
	rank         rank
	// written is true of a line that the branch wrote, and updated of a call in which it changed any.
	written, isCall, updated bool
	// problem says why a call that fitted the old parameters does not fit the new.
	problem string
	inTest  bool
	test    *Test
}

func compareUses(x, y use) int {
	return cmp.Or(trueFirst(x.problem != "", y.problem != ""), cmp.Compare(x.rank, y.rank), trueFirst(x.isCall, y.isCall))
}

// notUpdated is true of a call that is still written for a signature which has changed or gone.
func (t *target) notUpdated(u use) bool {
	return t.breaking() && u.isCall && (!u.updated || u.problem != "")
}

// isFirm holds once every file has been searched.
func (t *target) isFirm(u use) bool { return u.rank == bound || u.rank == boundIfUnique && !t.shared }

// settle parts the firm uses from the possible ones, and puts each kind in the report's order.
func (t *target) settle() {
	all := t.uses
	t.uses, t.tests = nil, t.testsAmong(all)
	for _, u := range all {
		switch {
		case t.change == added || u.written && u.problem == "":
		case t.isFirm(u):
			u.rank = bound
			t.uses = append(t.uses, u)
		default:
			t.possible = append(t.possible, u)
		}
	}
	sortUses(t.uses)
	sortUses(t.possible)
}

// sortUses puts the calls that no longer fit first. The other lines of a file stay together, at the
// place of its best, so that its path is written once.
func sortUses(uses []use) {
	best := map[string]rank{}
	for _, u := range uses {
		if known, ok := best[u.path]; !ok || u.rank < known {
			best[u.path] = u.rank
		}
	}
	slices.SortStableFunc(uses, func(x, y use) int {
		return cmp.Or(trueFirst(x.problem != "", y.problem != ""), cmp.Compare(best[x.path], best[y.path]),
			trueFirst(y.inTest, x.inTest), cmp.Compare(x.path, y.path), cmp.Compare(x.rank, y.rank))
	})
}

// breaking reports whether the change can break a user outright.
func (t *target) breaking() bool { return t.change == removed || t.change == redefined }

// word is what a file must hold to use the target. JavaScript's "#" and "$" are no part of one.
func (t *target) word() string { return leadingWord(strings.TrimLeft(t.name, "#$")) }

func (t *target) isGo() bool { return t.home.language.Name == "go" }

func targetsOf(files []*file) (targets []*target) {
	for _, f := range files {
		for _, c := range f.symbols {
			if t := newTarget(f, c); t != nil && !slices.ContainsFunc(targets[max(0, len(targets)-8):], t.same) {
				targets = append(targets, t)
			}
		}
	}
	slices.SortStableFunc(targets, func(a, b *target) int { return severityRank(a.change) - severityRank(b.change) })
	return targets
}

// same is true of neighbouring overloads, whose users cannot be told apart.
func (t *target) same(other *target) bool {
	return t.home == other.home && (t.change == added) == (other.change == added) && t.name == other.name && t.owner == other.owner
}

func newTarget(f *file, c symbolChange) *target {
	d := cmp.Or(c.before, c.after)
	if lexical.IsTest(f.Path) || d.Kind == syntax.Module || d.Kind == syntax.Impl || c.change == moved && c.from == nil || c.change == added && d.Kind.IsValue() {
		return nil
	}
	t := &target{symbolChange: c, home: f, name: d.Name}
	if c.from != nil {
		t.home = c.from
	}
	if holders := strings.Split(d.Qualified, "."); len(holders) > 1 {
		t.owner = holders[len(holders)-2]
	}
	if t.owner != "" && (d.Kind == syntax.Constructor || slices.Contains([]string{"__init__", "constructor", "initialize", "__construct"}, t.name)) {
		t.name, t.owner, t.constructs = t.owner, "", true
	}
	if t.owner == "" && slices.Contains([]string{"main", "init", "_"}, t.name) || d.Kind.IsCallable() && strings.HasPrefix(t.name, "__") && strings.HasSuffix(t.name, "__") {
		return nil // the language calls these
	}
	if t.word() == "" {
		return nil // an operator has no name to search for
	}
	if c.before != nil && c.after != nil {
		t.oldParameters, t.newParameters = parametersOf(&c.before.Symbol, f.language), parametersOf(&c.after.Symbol, f.language)
	}
	if t.isGo() {
		return t
	}
	t.module = strings.TrimSuffix(path.Base(t.home.oldPath()), path.Ext(t.home.oldPath()))
	if slices.Contains([]string{"index", "__init__"}, t.module) || t.home.language.Name == "rust" && (t.module == "mod" || t.module == "lib") {
		t.module = path.Base(path.Dir(t.home.oldPath()))
	}
	// Only whole words are indexed, and "date-utils" is two.
	t.module = t.module[strings.LastIndexAny(t.module, "-.")+1:]
	return t
}

// proximity is how closely a file is tied to a target.
type proximity int

const (
	sameFile proximity = iota
	sameFolder
	// namesHome is a file that mentions the target's type, or its module if it has no type.
	namesHome
	// importsHome is a Go file that imports a member's package and does not mention its type.
	importsHome
	elsewhere
	outOfReach
)

func (t *target) proximity(c *candidate) proximity {
	first, _ := utf8.DecodeRuneInString(t.name)
	switch folder := path.Dir(c.path); {
	case family(c.language) != family(t.home.language):
		return outOfReach
	case c.path == t.home.Path:
		return sameFile
	case first == '#': // private to its class
		return outOfReach
	case folder == path.Dir(t.home.Path) || folder == path.Dir(t.home.oldPath()):
		return sameFolder
	case t.isGo() && !unicode.IsUpper(first):
		return outOfReach
	case t.isGo() && c.goHeader.qualifierFor(t.goPackage) == "":
		if t.owner == "" {
			return outOfReach
		}
	case t.isGo() && t.owner != "" && !c.words[t.owner]:
		return importsHome
	case t.isGo() || c.words[cmp.Or(t.owner, t.module)]:
		return namesHome
	}
	return elsewhere
}
