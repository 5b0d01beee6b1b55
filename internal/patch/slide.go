package patch

import (
	"bytes"
	"cmp"
)

// group is a run of changed lines, perhaps empty, between two unchanged ones. Both sides have the
// same number of groups, and the nth of one faces the nth of the other.
type group struct{ start, end int }

func (g group) size() int { return g.end - g.start }

func (s side) groupEnd(start int) int {
	for start < len(s.changed) && s.changed[start] {
		start++
	}
	return start
}

func (s side) groupStart(end int) int {
	for end > 0 && s.changed[end-1] {
		end--
	}
	return end
}

// slider moves one group over lines that repeat its own, and tracks the group that faces it.
type slider struct {
	side, other side
	at, facing  group
}

func (s *slider) up() bool {
	start, end := s.at.start-1, s.at.end-1
	if start < 0 || !bytes.Equal(s.side.at(start), s.side.at(end)) {
		return false
	}
	s.side.changed[start], s.side.changed[end] = true, false
	s.at = group{s.side.groupStart(start), end}
	s.facing = group{s.other.groupStart(s.facing.start - 1), s.facing.start - 1}
	return true
}

func (s *slider) down() bool {
	start, end := s.at.start, s.at.end
	if end == s.side.len() || !bytes.Equal(s.side.at(start), s.side.at(end)) {
		return false
	}
	s.side.changed[start], s.side.changed[end] = false, true
	s.at = group{start + 1, s.side.groupEnd(end)}
	s.facing = group{s.facing.end + 1, s.other.groupEnd(s.facing.end + 1)}
	return true
}

// slideGroups moves each group that could stand in several places to the one that reads best, as
// xdl_change_compact (xdiff/xdiffi.c) does.
func (s side) slideGroups(other side) {
	slide := slider{side: s, other: other}
	for i, j := 0, 0; i < s.len(); i, j = slide.at.end+1, slide.facing.end+1 {
		slide.at, slide.facing = group{i, s.groupEnd(i)}, group{j, other.groupEnd(j)}
		if slide.at.size() > 0 {
			slide.settle()
		}
	}
}

// settle joins the group with any that it can reach. It then leaves it facing a change if it can,
// so that the two read as a replacement, and otherwise where its edges suit the indentation.
func (s *slider) settle() {
	var highest, facingChange int
	for size := 0; size != s.at.size(); {
		size = s.at.size()
		for s.up() {
			continue
		}
		highest, facingChange = s.at.end, -1
		for moved := true; moved; moved = s.down() {
			if s.facing.size() > 0 {
				facingChange = s.at.end
			}
		}
	}
	target := facingChange
	if target < 0 && s.side.indented != nil {
		target = s.side.indented.bestEnd(s.at, highest)
	}
	for target >= 0 && s.at.end > target {
		s.up()
	}
}

// bestEnd chooses, from highest to g.end, the end that gives g the most natural edges.
func (l lines) bestEnd(g group, highest int) int {
	const maxSlide, indentWeight = 100, 60
	first := max(highest, g.end-g.size()-1, g.end-maxSlide)
	if first == g.end {
		return first
	}
	var best, bestIndent, bestPenalty int
	for end := first; end <= g.end; end++ {
		topIndent, topPenalty := l.edge(end - g.size())
		indent, penalty := l.edge(end)
		indent, penalty = indent+topIndent, penalty+topPenalty
		if end == first || indentWeight*cmp.Compare(indent, bestIndent)+penalty <= bestPenalty {
			best, bestIndent, bestPenalty = end, indent, penalty
		}
	}
	return best
}

// The weights of git's indent heuristic, which blame must share to give git's answers.
const (
	atFileStart = 1
	atFileEnd   = 21
	perBlank    = -30
	perBlankOn  = 6 // more for each blank line after the edge
	maxBlanks   = 20
	maxIndent   = 200
	noIndent    = -1 // a blank line, or none
)

// edge scores a split above a line by its indent and a penalty, as score_add_split (xdiff/xdiffi.c) does.
func (l lines) edge(line int) (indent, penalty int) {
	above, blanksAbove := l.nextIndent(line-1, -1)
	below, blanksBelow := l.nextIndent(line+1, 1)
	indent, blanksOn := noIndent, 0
	if line < l.len() {
		indent = indentOf(l.at(line))
	} else {
		penalty += atFileEnd
	}
	if line == 0 {
		penalty += atFileStart
	}
	if indent == noIndent {
		indent, blanksOn = below, 1+blanksBelow
	}
	blanks := blanksAbove + blanksOn
	penalty += perBlank*blanks + perBlankOn*blanksOn
	if indent == noIndent || above == noIndent || indent == above {
		return indent, penalty
	}
	tight, spaced := 23, 17 // a block ends
	if indent > above {
		tight, spaced = -4, 10 // a block starts
	} else if below > indent {
		tight = 24 // one block ends and another starts, as at an else
	}
	if blanks > 0 {
		return indent, penalty + spaced
	}
	return indent, penalty + tight
}

// nextIndent finds the first line that is not blank, going by step.
func (l lines) nextIndent(line, step int) (indent, blanks int) {
	for ; line >= 0 && line < l.len(); line += step {
		indent = indentOf(l.at(line))
		if indent != noIndent {
			return indent, blanks
		}
		blanks++
		if blanks == maxBlanks {
			return 0, blanks
		}
	}
	return noIndent, blanks
}

func indentOf(line []byte) int {
	width := 0
	for _, c := range line {
		switch c {
		case ' ':
			width++
		case '\t':
			width += 8 - width%8
		case '\r', '\n':
		default:
			return width
		}
		if width >= maxIndent {
			return maxIndent
		}
	}
	return noIndent
}
