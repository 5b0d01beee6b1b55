package patch

import (
	"bytes"
	"hash/maphash"
	"math/bits"
)

// sequence is the lines of one side that are worth aligning, each as the number of its class.
type sequence struct {
	classes []int32
	line    []int32 // where each stands in its text
	changed []bool  // the whole side's marks
}

func (s sequence) mark(from, to int) {
	for _, line := range s.line[from:to] {
		s.changed[line] = true
	}
}

// classifier numbers the distinct lines between two texts' common head and tail.
type classifier struct {
	texts   [2]lines
	seed    maphash.Seed // random, so that a hostile file cannot make its lines collide
	slots   []int32      // an open hash table of 1 + a class
	classes []class
}

type class struct {
	hash       uint32
	text, line int32    // an example
	count      [2]int32 // how often each whole text has it
}

// find gives the slot that holds a line's class, or the empty one where it belongs.
func (c *classifier) find(line []byte) (slot *int32, hash uint32) {
	hash = uint32(maphash.Bytes(c.seed, line))
	for i := int(hash >> 1); ; i++ {
		slot = &c.slots[i&(len(c.slots)-1)]
		if *slot == 0 {
			return slot, hash
		}
		if known := &c.classes[*slot-1]; known.hash == hash && bytes.Equal(line, c.texts[known.text].at(int(known.line))) {
			return slot, hash
		}
	}
}

func (c *classifier) classify(text, from, to int) []int32 {
	numbers := make([]int32, 0, to-from)
	for i := from; i < to; i++ {
		slot, hash := c.find(c.texts[text].at(i))
		if *slot == 0 {
			c.classes = append(c.classes, class{hash: hash, text: int32(text), line: int32(i)})
			*slot = int32(len(c.classes))
		}
		c.classes[*slot-1].count[text]++
		numbers = append(numbers, *slot-1)
	}
	return numbers
}

// countShared adds lines of the common head or tail, which both texts have, to their classes.
func (c *classifier) countShared(from, to int) {
	for i := from; i < to; i++ {
		if slot, _ := c.find(c.texts[0].at(i)); *slot != 0 {
			c.classes[*slot-1].count[0]++
			c.classes[*slot-1].count[1]++
		}
	}
}

// candidates marks the lines that cannot or should not be matched, and returns the rest, as
// xdl_cleanup_records (xdiff/xprepare.c) does. A rewrite leaves few, which is what makes it cheap.
func candidates(a, b side, head, tail int) (sequence, sequence) {
	middle := a.len() + b.len() - 2*(head+tail)
	c := classifier{texts: [2]lines{a.lines, b.lines}, seed: maphash.MakeSeed(), slots: make([]int32, 2<<bits.Len(uint(middle)))}
	classesA, classesB := c.classify(0, head, a.len()-tail), c.classify(1, head, b.len()-tail)
	if len(classesA) > 0 && len(classesB) > 0 {
		c.countShared(0, head)
		c.countShared(a.len()-tail, a.len())
	}
	return c.keep(a, classesA, head, 1), c.keep(b, classesB, head, 0)
}

// frequency is how often the other text has a line.
type frequency uint8

const (
	never frequency = iota
	sometimes
	often
)

func (c *classifier) keep(s side, classes []int32, head, other int) sequence {
	many := int32(min(roughRoot(s.len()), 1024))
	frequencies := make([]frequency, len(classes))
	for i, number := range classes {
		if count := c.classes[number].count[other]; count >= many {
			frequencies[i] = often
		} else if count > 0 {
			frequencies[i] = sometimes
		}
	}
	kept := sequence{classes: classes[:0], line: make([]int32, 0, len(classes)), changed: s.changed}
	sinceNew := strandedReach + 1
	for i, number := range classes {
		sinceNew++
		if frequencies[i] == never {
			sinceNew = 0
		}
		if sinceNew == 0 || frequencies[i] == often && sinceNew <= strandedReach && stranded(frequencies, i) {
			s.changed[head+i] = true
			continue
		}
		kept.classes = append(kept.classes, number)
		kept.line = append(kept.line, int32(head+i))
	}
	return kept
}

const strandedReach = 100

// stranded reports whether a common line, such as a lone brace, lies among lines that are nearly
// all new. Matching it would cut one change into fragments. Git's test is xdl_clean_mmatch.
func stranded(frequencies []frequency, at int) bool {
	common, fresh := 2, 0
	for _, step := range [2]int{-1, 1} {
		before := fresh
		for i, n := at+step, 0; n < strandedReach && i >= 0 && i < len(frequencies) && frequencies[i] != sometimes; i, n = i+step, n+1 {
			if frequencies[i] == never {
				fresh++
			} else {
				common++
			}
		}
		if fresh == before {
			return false
		}
	}
	return fresh > 3*common
}

// roughRoot is the first power of two above the square root of n, like xdl_bogosqrt.
func roughRoot(n int) int { return 1 << ((bits.Len(uint(n)) + 1) / 2) }
