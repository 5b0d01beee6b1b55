package filters

import (
	"bytes"
	"cmp"
	"slices"
)

// sortLine is a line of a sorter's text. It holds no pointer, so the collector never scans it.
type sortLine struct {
	// rank is the sorter's scratch: see sortKey.rank, and sortByComparing.
	rank       uint64
	start, end uint32
}

// sorter orders lines by one key after another, and keeps equal ones in the order of the input.
//
// It sorts by 64-bit ranks of the keys, which needs no visit to the text, and then sorts each run of
// one rank in the same way by what follows. Keys that have no rank are compared.
type sorter struct {
	keys []sortKey
	// text has every line with its separator. command.MaxMemory keeps its offsets within 32 bits.
	text  []byte
	spare []sortLine

	stopped func() bool
	steps   int
	ended   bool
}

const (
	// fewLines are quicker to compare than to rank.
	fewLines = 8
	// manyLines repay the tables of a radix sort.
	manyLines = 256
	// deepestRank bounds how often a key is found anew in its line.
	deepestRank = 16 * rankBytes
)

func (s *sorter) textOf(line sortLine) []byte { return s.text[line.start:line.end] }

func (s *sorter) split(separator byte) []sortLine {
	lines := make([]sortLine, bytes.Count(s.text, []byte{separator}))
	start := 0
	for i := range lines {
		end := start + bytes.IndexByte(s.text[start:], separator)
		lines[i], start = sortLine{start: uint32(start), end: uint32(end)}, end+1
	}
	return lines
}

// hasStopped asks only now and then, since the answer takes a lock.
func (s *sorter) hasStopped() bool {
	s.steps++
	if s.steps%1024 == 0 {
		s.ended = s.stopped()
	}
	return s.ended
}

// compare orders two lines by the keys from one on.
func (s *sorter) compare(a, b sortLine, from int) int {
	for i := from; i < len(s.keys); i++ {
		key := &s.keys[i]
		if order := key.compare(key.of(s.textOf(a)), key.of(s.textOf(b))); order != 0 {
			return order
		}
	}
	return 0
}

func (s *sorter) sort(lines []sortLine) {
	s.spare = make([]sortLine, len(lines))
	s.sortFrom(lines, 0, 0)
}

// sortFrom sorts lines that agree in the keys before one, and in the first depth bytes of that.
func (s *sorter) sortFrom(lines []sortLine, at, depth int) {
	if len(lines) < 2 || at == len(s.keys) {
		return
	}
	key := &s.keys[at]
	// Lines that agree in hundreds of keys would nest as many calls, so only the first few are ranked.
	if len(lines) <= fewLines || key.ranking == unranked || depth == deepestRank || at > 8 {
		s.sortByComparing(lines, at)
		return
	}
	for i := range lines {
		if s.hasStopped() {
			return
		}
		lines[i].rank = key.rank(key.of(s.textOf(lines[i]))[depth:])
	}
	s.sortByRank(lines)
	for len(lines) > 0 {
		rank, size := lines[0].rank, 1
		for size < len(lines) && lines[size].rank == rank {
			size++
		}
		switch {
		case key.isWhole(rank):
			s.sortFrom(lines[:size], at+1, 0)
		case key.ranking == byBytes:
			s.sortFrom(lines[:size], at, depth+rankBytes)
		default:
			s.sortByComparing(lines[:size], at)
		}
		lines = lines[size:]
	}
}

// sortByRank is a stable radix sort from the lowest byte up.
func (s *sorter) sortByRank(lines []sortLine) {
	var differing uint64
	for _, line := range lines {
		differing |= line.rank ^ lines[0].rank
	}
	if differing != 0 && len(lines) < manyLines {
		slices.SortFunc(lines, func(a, b sortLine) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.start, b.start)) })
		return
	}
	from, to := lines, s.spare[:len(lines)]
	for shift := 0; shift < 64; shift += 8 {
		if byte(differing>>shift) == 0 {
			continue
		}
		var places [256]uint32
		for _, line := range from {
			places[byte(line.rank>>shift)]++
		}
		var before uint32
		for digit, count := range places {
			places[digit], before = before, before+count
		}
		for _, line := range from {
			digit := byte(line.rank >> shift)
			to[places[digit]] = line
			places[digit]++
		}
		from, to = to, from
	}
	copy(lines, from)
}

// sortByComparing keeps the bounds of each line's key in its rank, since that key decides most comparisons.
func (s *sorter) sortByComparing(lines []sortLine, at int) {
	key := &s.keys[at]
	for i, line := range lines {
		start, end := key.bounds(s.textOf(line))
		lines[i].rank = uint64(line.start+uint32(start))<<32 | uint64(line.start+uint32(end))
	}
	slices.SortFunc(lines, func(a, b sortLine) int {
		// A sort cannot be cancelled, so once the script is aborted all lines compare equal, which ends it quickly.
		if s.hasStopped() {
			return 0
		}
		if order := key.compare(s.text[a.rank>>32:uint32(a.rank)], s.text[b.rank>>32:uint32(b.rank)]); order != 0 {
			return order
		}
		return cmp.Or(s.compare(a, b, at+1), cmp.Compare(a.start, b.start))
	})
}
