package review

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"sort"
	"strings"

	"paddock/internal/patch"
	"paddock/internal/syntax"
)

// The ways in which a symbol can differ, the most severe for its users first.
const (
	removed   = "removed"
	redefined = "signature"
	moved     = "moved"
	changed   = "changed"
	added     = "added"
)

func severityRank(change string) int {
	return slices.Index([]string{removed, redefined, moved, changed, added}, change)
}

// definition is one version of a symbol, without the file's text.
type definition struct {
	syntax.Symbol
	// own digests the symbol without those inside it, and whole with them.
	own, whole [sha256.Size]byte
}

// head is a function's signature without a body that stands on the same line: an empty one, an arrow
// function's expression, or what follows Python's colon.
func (d *definition) head() string {
	signature := d.Signature
	if !d.Kind.IsCallable() {
		return signature
	}
	isDef := strings.HasPrefix(strings.TrimPrefix(signature, "async "), "def ")
	depth, assigned := 0, false
	for i, c := range signature {
		switch {
		case strings.ContainsRune("([{", c):
			depth++
		case strings.ContainsRune(")]}", c):
			depth--
		case depth > 0:
		case isDef && c == ':', assigned && strings.HasPrefix(signature[i:], " =>"):
			return signature[:i]
		case strings.HasPrefix(signature[i:], " = "):
			assigned = true
		}
	}
	return strings.TrimSuffix(signature, " {}")
}

// symbolChange has no before if the symbol was added, and no after if it was removed.
type symbolChange struct {
	change        string
	before, after *definition
	// from is the file that a symbol left, if it went to another file or type.
	from *file
}

func (c symbolChange) symbol() *definition {
	if c.after != nil {
		return c.after
	}
	return c.before
}

// definitions leaves out what is defined inside a function, which to its users is part of its body.
func definitions(outline *syntax.Outline, content []byte) []*definition {
	var symbols []syntax.Symbol
	bodyEnd := 0
	for _, symbol := range outline.Symbols {
		if symbol.Start >= bodyEnd {
			symbols = append(symbols, symbol)
			if symbol.Kind.IsCallable() {
				bodyEnd = symbol.End
			}
		}
	}
	all := make([]*definition, len(symbols))
	for i, symbol := range symbols {
		all[i] = &definition{Symbol: symbol, whole: digest(content[symbol.DecoratorStart:symbol.End])}
		var own []byte
		next := symbol.DecoratorStart
		for _, inner := range symbols[i+1:] {
			if inner.Depth <= symbol.Depth {
				break
			}
			if inner.DocStart >= next && inner.End <= symbol.End {
				// What only separates members changes whenever one comes or goes.
				own, next = append(own, bytes.Trim(content[next:inner.DocStart], " \t\r\n,;")...), inner.End
			}
		}
		all[i].own = digest(append(own, bytes.Trim(content[next:symbol.End], " \t\r\n,;")...))
	}
	return all
}

// digest passes over the padding by which formatters align columns, or one new field would change
// all its neighbours. Indentation and what stands in quotes count.
func digest(code []byte) [sha256.Size]byte {
	kept := make([]byte, 0, len(code))
	var quote byte
	indenting := false
	for i, b := range code {
		switch {
		case b == '\n' && quote != '`':
			quote = 0
		case quote != 0 && b == quote && code[i-1] != '\\':
			quote = 0
		case quote == 0 && (b == '"' || b == '\'' || b == '`'):
			quote = b
		case quote == 0 && b == ' ' && !indenting && i > 0 && code[i-1] == ' ':
			continue
		}
		kept, indenting = append(kept, b), b == '\n' || indenting && (b == ' ' || b == '\t')
	}
	return sha256.Sum256(kept)
}

type symbolKey struct {
	qualified, signature string
	kind                 syntax.Kind
}

// compareSymbols pairs the symbols of two versions of a file, and lists those that differ.
func compareSymbols(before, after []*definition, lines []patch.Change) []symbolChange {
	earlier := make(map[*definition]*definition, len(after))
	// Overloads pair by signature first, so that adding one does not look like a change to the next.
	for _, bySignature := range []bool{true, false} {
		key := func(d *definition) symbolKey {
			if bySignature {
				return symbolKey{d.Qualified, d.Signature, d.Kind}
			}
			return symbolKey{qualified: d.Qualified}
		}
		free, taken := map[symbolKey][]*definition{}, map[*definition]bool{}
		for _, d := range before {
			free[key(d)] = append(free[key(d)], d)
		}
		for _, d := range after {
			if same := free[key(d)]; earlier[d] == nil && len(same) > 0 {
				earlier[d], taken[same[0]], free[key(d)] = same[0], true, same[1:]
			}
		}
		before = slices.DeleteFunc(slices.Clone(before), func(d *definition) bool { return taken[d] })
	}
	var changes []symbolChange
	for _, d := range before {
		changes = append(changes, symbolChange{change: removed, before: d})
	}
	for _, d := range after {
		if change := classify(earlier[d], d, lines); change != "" {
			changes = append(changes, symbolChange{change: change, before: earlier[d], after: d})
		}
	}
	return changes
}

func classify(before, after *definition, lines []patch.Change) string {
	switch {
	case before == nil:
		return added
	case before.head() != after.head():
		return redefined
	case before.own != after.own:
		return changed
	case before.whole == after.whole && !after.Kind.IsValue() && isNewLine(lines, after.NameAt.Line):
		return moved
	}
	return ""
}

// isNewLine reports whether the diff adds a line, counted from 1.
func isNewLine(lines []patch.Change, line int) bool {
	i, _ := slices.BinarySearchFunc(lines, line, func(c patch.Change, line int) int { return c.NewEnd - line })
	return i < len(lines) && lines[i].NewStart < line
}

// touches reports whether the diff adds any of the lines first to last, or removes one between them.
func touches(lines []patch.Change, first, last int) bool {
	i := sort.Search(len(lines), func(i int) bool { return lines[i].NewEnd >= first })
	return i < len(lines) && lines[i].NewStart < last
}

// joinMoves turns a symbol that one place loses and one other gains into a move, then drops the
// members that came or went together with what holds them.
func joinMoves(files []*file) {
	joinBy(files, func(d *definition) symbolKey { return symbolKey{qualified: d.Qualified, kind: d.Kind} })
	// A member that goes to another type, as to a new base class, is known by its text.
	joinBy(files, func(d *definition) symbolKey { return symbolKey{qualified: d.Name, signature: string(d.whole[:])} })
	for _, f := range files {
		f.symbols = outermost(f.symbols)
		slices.SortStableFunc(f.symbols, func(a, b symbolChange) int { return severityRank(a.change) - severityRank(b.change) })
	}
}

func joinBy(files []*file, keyOf func(*definition) symbolKey) {
	type place struct {
		file  *file
		index int
	}
	lost, gained := map[symbolKey][]place{}, map[symbolKey][]place{}
	for _, f := range files {
		for i, c := range f.symbols {
			switch key := keyOf(c.symbol()); c.change {
			case removed:
				lost[key] = append(lost[key], place{f, i})
			case added:
				gained[key] = append(gained[key], place{f, i})
			}
		}
	}
	for key, from := range lost {
		if to := gained[key]; len(from) == 1 && len(to) == 1 && family(from[0].file.language) == family(to[0].file.language) {
			source, target := &from[0].file.symbols[from[0].index], &to[0].file.symbols[to[0].index]
			target.change, target.before, target.from = moved, source.before, from[0].file
			if target.before.head() != target.after.head() {
				target.change = redefined
			}
			source.change = ""
		}
	}
}

// asAWhole is true of a symbol that came, went or moved with no other change.
func (c symbolChange) asAWhole() bool {
	return c.change == added || c.change == removed || c.change == moved && c.before.own == c.after.own
}

func outermost(changes []symbolChange) (kept []symbolChange) {
	var holder symbolChange
	for _, c := range changes {
		d := c.symbol()
		// A removed symbol's place is in the old text, and any other's in the new.
		inside := holder.change != "" && (c.after == nil) == (holder.after == nil) &&
			d.Depth > holder.symbol().Depth && d.Start >= holder.symbol().Start && d.End <= holder.symbol().End
		if c.change == "" || inside && c.change == holder.change && c.asAWhole() {
			continue
		}
		// A module or an impl only groups its members, whose names are what users write.
		kept = append(kept, c)
		if (!inside || !holder.asAWhole()) && !d.Declared && d.Kind != syntax.Module {
			holder = c
		}
	}
	return kept
}
