package match

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"
	"unicode/utf8"
)

const (
	probeCount  = 3
	bucketCount = 8
	maxProbeGap = 6
	maxTargets  = 64
	// maxCandidateRate is the share of positions at which probes may fire before the DFA alone is faster.
	maxCandidateRate = 0.02
)

// A target is a needle spelled in bytes.
type target struct {
	sets []byteSet
	// plain is the only spelling, if there is only one.
	plain []byte
	// anchor is where in the target the first probe looks.
	anchor int
	// proves says that the target is a whole match, so that its line needs no further check.
	proves bool
}

// prefilter finds the needles of one clause, in the manner of Hyperscan's Teddy. It probes three
// bytes at fixed distances, many positions at a time, and compares whole targets only where all
// three fit one bucket of targets.
type prefilter struct {
	offsets [probeCount]int
	// accepts gives, for each probe and byte, the buckets that take that byte there.
	accepts [probeCount][256]uint8
	// nibbles is accepts split by low and high nibble, which a vector shuffle can look up.
	nibbles [probeCount][2][16]uint8
	// pair is set for a single target whose rarest two bytes can be compared directly.
	pair    *bytePair
	buckets [bucketCount][]target
	// longestMatch is the length of the longest target if each is a whole match, and else 0.
	longestMatch int
}

// bytePair fires at i when buf[i+offset]|mask == value for both of its bytes.
type bytePair struct {
	offset      [2]int
	mask, value [2]byte
}

// newPrefilter returns nil if nothing is worth scanning for. standalone says that the pattern asks
// nothing of what surrounds a match.
func newPrefilter(known facts, standalone bool) *prefilter {
	for _, c := range known.clauses() {
		targets := spell(c, known.exact && standalone)
		if len(targets) > maxTargets {
			continue
		}
		if p := aim(targets); p.alarmRate() <= maxCandidateRate || len(targets) == 1 && targets[0].proves && targets[0].plain != nil {
			return p
		}
	}
	return nil
}

// spell turns needles into bytes. A few letters have a case of another length, as k has the Kelvin
// sign. Each of those becomes a target of its own, which keeps every other target's length fixed.
func spell(c clause, proves bool) []target {
	var targets []target
	var longCases []rune
	for _, n := range c {
		t := target{proves: proves}
		for _, s := range n {
			if s.class != nil {
				t.sets = append(t.sets, *s.class)
				continue
			}
			cases := []rune{s.r}
			if s.fold {
				cases = orbit(s.r)
			}
			sets := make([]byteSet, utf8.RuneLen(cases[0]))
			for _, r := range cases {
				if utf8.RuneLen(r) != len(sets) {
					longCases = append(longCases, r)
					continue
				}
				for i, b := range utf8.AppendRune(nil, r) {
					sets[i].add(b)
				}
			}
			// Sets for each byte of a character also admit mixtures of its cases.
			t.proves = t.proves && (len(cases) == 1 || len(sets) == 1)
			t.sets = append(t.sets, sets...)
		}
		for i := range t.sets {
			t.proves = t.proves && !t.sets[i].has('\n') && !t.sets[i].has('\r')
			t.plain = slices.AppendSeq(t.plain, t.sets[i].members())
		}
		if len(t.plain) != len(t.sets) {
			t.plain = nil
		}
		targets = append(targets, t)
	}
	slices.Sort(longCases)
	for _, r := range slices.Compact(longCases) {
		targets = append(targets, spell(clause{{{r: r}}}, false)...)
	}
	return targets
}

// aim picks the distances between probes, and each target's anchor, that should fire least often.
func aim(targets []target) *prefilter {
	shares := make([][]float64, len(targets))
	for i, t := range targets {
		for j := range t.sets {
			shares[i] = append(shares[i], t.sets[j].frequency())
		}
	}
	p := &prefilter{}
	lowest := float64(len(targets) + 1)
	for third := maxProbeGap; third > 1; third-- {
		for second := 1; second < third; second++ {
			offsets, rate := [probeCount]int{0, second, third}, 0.0
			for i := range targets {
				_, chance := bestAnchor(shares[i], offsets)
				rate += chance
			}
			if rate < lowest {
				lowest, p.offsets = rate, offsets
			}
		}
	}
	if !slices.ContainsFunc(targets, func(t target) bool { return !t.proves }) {
		for _, t := range targets {
			p.longestMatch = max(p.longestMatch, len(t.sets))
		}
	}
	if len(targets) == 1 {
		p.pair = rarestPair(targets[0], shares[0])
	}
	for i, t := range targets {
		t.anchor, _ = bestAnchor(shares[i], p.offsets)
		if p.pair != nil {
			t.anchor, p.offsets = 0, [probeCount]int{p.pair.offset[0], p.pair.offset[0], p.pair.offset[1]}
		}
		p.add(t, i*bucketCount/max(len(targets), bucketCount))
	}
	return p
}

func bestAnchor(shares []float64, offsets [probeCount]int) (anchor int, lowest float64) {
	lowest = 1
	for at := range shares {
		chance := 1.0
		for _, offset := range offsets {
			if at+offset < len(shares) {
				chance *= shares[at+offset]
			}
		}
		if chance < lowest {
			anchor, lowest = at, chance
		}
	}
	return anchor, lowest
}

func rarestPair(t target, shares []float64) *bytePair {
	places := make([]int, len(shares))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(shares[a], shares[b]) })
	places = places[:min(2, len(places))]
	slices.Sort(places)
	pair := &bytePair{offset: [2]int{places[0], places[len(places)-1]}}
	for i, offset := range pair.offset {
		members := slices.Collect(t.sets[offset].members())
		pair.value[i] = members[len(members)-1]
		pair.mask[i] = members[0] ^ pair.value[i]
		if len(members) > 2 || bits.OnesCount8(pair.mask[i]) > 1 {
			return nil
		}
	}
	return pair
}

func (p *prefilter) add(t target, bucket int) {
	p.buckets[bucket] = append(p.buckets[bucket], t)
	for probe, offset := range p.offsets {
		set := &byteSet{1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1} // past the target's end, any byte will do
		if at := t.anchor + offset; at < len(t.sets) {
			set = &t.sets[at]
		}
		for b := range set.members() {
			p.accepts[probe][b] |= 1 << bucket
			p.nibbles[probe][0][b&15] |= 1 << bucket
			p.nibbles[probe][1][b>>4] |= 1 << bucket
		}
	}
}

func (p *prefilter) alarmRate() float64 {
	rate, table := 0.0, frequencies()
	for bucket, targets := range p.buckets {
		if len(targets) == 0 {
			continue
		}
		chance := 1.0
		for _, halves := range p.nibbles {
			share := 0.0
			for b := range 256 {
				if halves[0][b&15]&halves[1][b>>4]&(1<<bucket) != 0 {
					share += table[b]
				}
			}
			chance *= min(share, 1)
		}
		rate += chance
	}
	return rate
}

// find gives the first position at or after from where a target's anchor lies, with that target, or
// nil. misses counts the positions that were compared in vain.
func (p *prefilter) find(buf []byte, from int) (at int, found *target, misses int) {
	probed := len(buf) - p.offsets[probeCount-1] // from here on, the last probe would fall off the end
	for at = from; at < len(buf); at++ {
		buckets := uint8(1<<bucketCount - 1)
		if at < probed {
			at = p.skip(buf, at, probed)
			if at == len(buf) {
				break
			}
		}
		if at < probed {
			buckets = p.probe(buf, at)
		}
		for ; buckets != 0; buckets &= buckets - 1 {
			targets := p.buckets[bits.TrailingZeros8(buckets)]
			for i := range targets {
				if t := &targets[i]; at >= t.anchor && t.starts(buf[at-t.anchor:]) {
					return at, t, misses
				}
			}
		}
		if at < probed {
			misses++
		}
	}
	return len(buf), nil, misses
}

func (p *prefilter) probe(buf []byte, at int) uint8 {
	return p.accepts[0][buf[at+p.offsets[0]]] & p.accepts[1][buf[at+p.offsets[1]]] & p.accepts[2][buf[at+p.offsets[2]]]
}

// skipScalar gives the first position from at up to end where the probes fire, or end.
func (p *prefilter) skipScalar(buf []byte, at, end int) int {
	if pair := p.pair; pair != nil && pair.mask[0] == 0 {
		// The standard library's IndexByte uses vectors on every common processor.
		for ; ; at++ {
			i := bytes.IndexByte(buf[at+pair.offset[0]:end+pair.offset[0]], pair.value[0])
			if i < 0 {
				return end
			}
			at += i
			if buf[at+pair.offset[1]]|pair.mask[1] == pair.value[1] {
				return at
			}
		}
	}
	first := buf[at+p.offsets[0] : end+p.offsets[0]]
	second, third := buf[at+p.offsets[1]:][:len(first)], buf[at+p.offsets[2]:][:len(first)]
	for i, b := range first {
		if p.accepts[0][b]&p.accepts[1][second[i]]&p.accepts[2][third[i]] != 0 {
			return at + i
		}
	}
	return end
}

func (t *target) starts(buf []byte) bool {
	if len(buf) < len(t.sets) {
		return false
	}
	if t.plain != nil {
		return buf[0] == t.plain[0] && string(buf[:len(t.plain)]) == string(t.plain)
	}
	for i := range t.sets {
		if !t.sets[i].has(buf[i]) {
			return false
		}
	}
	return true
}
