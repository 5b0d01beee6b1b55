package filters

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The oracle is a stable sort that only compares.
func TestRanksSortAsComparisonsDo(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	atoms := []string{
		"", " ", "\t", "a", "A", "b", "\x00", "\xff", "é", "-", ".", "0", "1", "9", "5K", ".5", "-1",
		"abcdefg", "999999999999999999", "1000000000000000000", strings.Repeat("x", deepestRank-1),
	}
	for round := range 300 {
		s := sorter{stopped: func() bool { return false }}
		for range 1 + random.IntN(3) {
			key := sortKey{separator: -1, start: keyEnd{1 + random.IntN(2), random.IntN(3), random.IntN(2) == 0}, end: keyEnd{field: random.IntN(3)}}
			key.setOrder([]string{"", "", "r", "b", "n", "nr", "f", "h", "hn", "bdr"}[random.IntN(10)])
			s.keys = append(s.keys, key)
		}
		if round%2 == 0 {
			s.keys = append(s.keys[1:], wholeLineKey(round%4 == 0))
		}
		used := 2 + random.IntN(len(atoms)-1)
		random.Shuffle(len(atoms), func(i, j int) { atoms[i], atoms[j] = atoms[j], atoms[i] })
		for range random.IntN(3 * manyLines) {
			for range random.IntN(5) {
				s.text = append(s.text, atoms[random.IntN(used)]...)
			}
			s.text = append(s.text, '\n')
		}
		got, want := s.split('\n'), s.split('\n')
		s.sort(got)
		slices.SortFunc(want, func(a, b sortLine) int { return cmp.Or(s.compare(a, b, 0), cmp.Compare(a.start, b.start)) })
		for i := range want {
			if got[i].start != want[i].start {
				t.Fatalf("round %d, line %d: %q, want %q", round, i, s.textOf(got[i]), s.textOf(want[i]))
			}
		}
	}
}
