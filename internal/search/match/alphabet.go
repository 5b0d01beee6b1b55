package match

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// The first columns of the DFA's table stand for no class of characters.
const (
	// columnLook is for bytes that cannot be classified alone: a CR, or part of a longer character.
	columnLook = iota
	// columnEnd is for the end of the text.
	columnEnd
	firstClassColumn
)

// alphabet groups the characters that no instruction of a program tells apart. Each group is a
// column of the DFA's table, so \pL costs it one column and not hundreds of byte ranges.
type alphabet struct {
	// starts cuts Unicode into intervals, and columns gives each interval's column.
	starts  []rune
	columns []int32
	// samples holds one character for each column.
	samples []rune
	// asserts holds the assertions that the program makes.
	asserts syntax.EmptyOp
}

func newAlphabet(program *syntax.Prog) *alphabet {
	a := &alphabet{starts: []rune{0}, samples: []rune{columnLook: -1, columnEnd: -1}}
	sets := [][]rune{{'\n', '\n'}}
	seen := map[*rune]bool{} // counted repeats share their ranges
	for _, inst := range program.Inst {
		switch {
		case inst.Op == syntax.InstEmptyWidth:
			a.asserts |= syntax.EmptyOp(inst.Arg)
		case len(inst.Rune) > 0 && !seen[&inst.Rune[0]]:
			seen[&inst.Rune[0]] = true
			sets = append(sets, rangesOf(inst))
		}
	}
	if a.asserts&(syntax.EmptyWordBoundary|syntax.EmptyNoWordBoundary) != 0 {
		sets = append(sets, []rune{'0', '9', 'A', 'Z', '_', '_', 'a', 'z'})
	}
	slices.SortFunc(sets, slices.Compare)
	sets = slices.CompactFunc(sets, slices.Equal)
	for _, set := range sets {
		for bounds := range slices.Chunk(set, 2) {
			a.starts = append(a.starts, bounds[0], min(bounds[1]+1, unicode.MaxRune))
		}
	}
	slices.Sort(a.starts)
	a.starts = slices.Compact(a.starts)
	// Columns are numbered in the order of Unicode, so those of ASCII fit a byte.
	columnOf := map[int32]int32{}
	for i, group := range a.groups(sets) {
		if _, known := columnOf[group]; !known {
			columnOf[group] = int32(len(a.samples))
			a.samples = append(a.samples, a.starts[i])
		}
		a.columns = append(a.columns, columnOf[group])
	}
	return a
}

func rangesOf(inst syntax.Inst) []rune {
	if len(inst.Rune) > 1 {
		return inst.Rune
	}
	cases := inst.Rune
	if syntax.Flags(inst.Arg)&syntax.FoldCase != 0 {
		cases = orbit(inst.Rune[0])
	}
	var ranges []rune
	for _, r := range cases {
		ranges = append(ranges, r, r)
	}
	return ranges
}

// groups gives two intervals the same number if each set holds both or neither.
func (a *alphabet) groups(sets [][]rune) []int32 {
	groups := make([]int32, len(a.starts))
	split, last := map[int32]int32{}, int32(0)
	for _, set := range sets {
		clear(split)
		for bounds := range slices.Chunk(set, 2) {
			i, _ := slices.BinarySearch(a.starts, bounds[0])
			for ; i < len(a.starts) && a.starts[i] <= bounds[1]; i++ {
				if _, done := split[groups[i]]; !done {
					last++
					split[groups[i]] = last
				}
				groups[i] = split[groups[i]]
			}
		}
	}
	return groups
}

func (a *alphabet) column(r rune) int32 {
	i, found := slices.BinarySearch(a.starts, r)
	if !found {
		i--
	}
	return a.columns[i]
}

// byteColumns gives the column of each byte that is a character by itself.
func (a *alphabet) byteColumns(lookAtCR bool) (columns [256]uint8) {
	for r := range rune(utf8.RuneSelf) {
		columns[r] = uint8(a.column(r))
	}
	if lookAtCR {
		columns['\r'] = columnLook
	}
	return columns
}
