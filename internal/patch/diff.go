package patch

import (
	"bytes"
)

// Change says that the lines before[OldStart:OldEnd] became after[NewStart:NewEnd], counting from 0.
type Change struct {
	OldStart, OldEnd int
	NewStart, NewEnd int
}

// Diff gives the changed lines in order. Among equally short answers it picks the one that git
// prints by default. On texts that differ almost everywhere it gives up being shortest to stay fast.
// A line's ending is part of the line.
func Diff(before, after []byte) []Change {
	if bytes.Equal(before, after) {
		return nil
	}
	return diffLines(splitLines(before), splitLines(after), IgnoreNothing)
}

// PlainDiff is Diff as git makes it for word diffs and for log -L, with no regard to indentation.
func PlainDiff(before, after []byte) []Change {
	before, after = TrimCommonTail(before, after)
	return align(side{lines: splitLines(before)}, side{lines: splitLines(after)})
}

// TrimCommonTail drops the whole kilobytes that two texts end in. Git does so in trim_common_tail
// (xdiff-interface.c) where it wants no context, which moves a change that could stand in several places.
func TrimCommonTail(a, b []byte) (_, _ []byte) {
	const block = 1024
	n := 0
	for n+block <= min(len(a), len(b)) && bytes.Equal(a[len(a)-n-block:len(a)-n], b[len(b)-n-block:len(b)-n]) {
		n += block
	}
	_, wholeLines, _ := bytes.Cut(a[len(a)-n:], lf)
	return a[:len(a)-len(wholeLines)], b[:len(b)-len(wholeLines)]
}

// Stat counts changed lines as git's --numstat does.
func Stat(before, after []byte) (added, removed int) { return IgnoreNothing.Stat(before, after) }

// Stat counts the lines that differ in more than what is ignored.
func (ignore Ignore) Stat(before, after []byte) (added, removed int) {
	if bytes.Equal(before, after) {
		return 0, 0
	}
	for _, change := range diffLines(splitLines(before), splitLines(after), ignore) {
		added += change.NewEnd - change.NewStart
		removed += change.OldEnd - change.OldStart
	}
	return added, removed
}

// lines is a text with the offset of each line's start, and of the text's end.
type lines struct {
	content []byte
	starts  []int
}

func splitLines(content []byte) lines {
	starts := make([]int, 1, bytes.Count(content, lf)+2)
	offset := 0
	for line := range bytes.Lines(content) {
		offset += len(line)
		starts = append(starts, offset)
	}
	return lines{content, starts}
}

func (l lines) len() int { return len(l.starts) - 1 }

func (l lines) at(i int) []byte { return l.content[l.starts[i]:l.starts[i+1]] }

// side is one of the two texts, with a mark on each line that the other lacks.
type side struct {
	// lines are what is compared.
	lines
	changed []bool
	// indented is the text as it was written, by which the indent heuristic goes. Nil turns that off.
	indented *lines
}

func diffLines(before, after lines, ignore Ignore) []Change {
	return align(side{lines: ignore.keys(before), indented: &before}, side{lines: ignore.keys(after), indented: &after})
}

func align(a, b side) []Change {
	a.changed, b.changed = make([]bool, a.len()), make([]bool, b.len())
	head, tail := commonEnds(a.lines, b.lines)
	keptA, keptB := candidates(a, b, head, tail)
	markDifferences(keptA, keptB)
	a.slideGroups(b)
	b.slideGroups(a)

	var changes []Change
	for i, j := 0, 0; i < a.len() || j < b.len(); i, j = i+1, j+1 {
		change := Change{OldStart: i, OldEnd: a.groupEnd(i), NewStart: j, NewEnd: b.groupEnd(j)}
		if change.OldEnd > i || change.NewEnd > j {
			changes = append(changes, change)
		}
		i, j = change.OldEnd, change.NewEnd
	}
	return changes
}

// commonEnds counts the lines that the texts share at their start, and then at their end.
func commonEnds(a, b lines) (head, tail int) {
	shorter := min(a.len(), b.len())
	head = max(0, min(a.holding(commonPrefix(a.content, b.content)), shorter)-1)
	for head < shorter && bytes.Equal(a.at(head), b.at(head)) {
		head++
	}
	for head+tail < shorter && bytes.Equal(a.at(a.len()-1-tail), b.at(b.len()-1-tail)) {
		tail++
	}
	return head, tail
}

func commonPrefix(a, b []byte) int {
	const block = 256
	n, limit := 0, min(len(a), len(b))
	for n+block <= limit && bytes.Equal(a[n:n+block], b[n:n+block]) {
		n += block
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}
