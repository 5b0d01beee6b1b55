package match

import (
	"bytes"
	"context"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A state is the offset of its row in the table. Negative ones end the inner loop.
type state = int32

const (
	stateUnknown state = -1 - iota
	stateMatched
	// stateDead is reached when an anchored pattern can no longer match in this line.
	stateDead
	stateCancelled
	// stateGaveUp is reached when states are made nearly as fast as bytes are read.
	stateGaveUp
	stateStart state = 0
)

const (
	defaultCacheBytes = 2 << 20
	stateOverhead     = 64
	// minBytesPerState is the reuse below which package regexp is faster than making states.
	minBytesPerState = 10
)

// What came before a position, as far as assertions can tell. It is the first byte of a state's key.
const (
	afterNothing = iota
	afterNewline
	afterWord
	afterOther
)

// dfa is a lazy DFA, as in RE2: it runs the subset construction over a regexp/syntax program one
// transition at a time, on first use, and empties its cache of states when that is full. It answers
// whether and where a match first ends.
type dfa struct {
	ctx      context.Context
	program  *syntax.Prog
	alphabet *alphabet
	// byLine makes each line a text of its own.
	byLine   bool
	anchored bool
	columns  [256]uint8

	table []state
	// keys holds, for each state, what came before and the instructions that wait for a character.
	keys       []string
	states     map[string]state
	cacheBytes int
	usedBytes  int
	bytesRead  int
	resets     int
	// persist forbids giving up, for a text that regexp could not be given whole.
	persist bool

	visited      []uint32
	visit        uint32
	stack, ahead []uint32
	key          []byte
}

func newDFA(ctx context.Context, p *Pattern) *dfa {
	d := &dfa{
		ctx: ctx, program: p.program, alphabet: p.alphabet, byLine: !p.spansLines,
		states: map[string]state{}, cacheBytes: defaultCacheBytes, visited: make([]uint32, len(p.program.Inst)),
	}
	d.anchored = d.byLine && p.program.StartCond()&(syntax.EmptyBeginLine|syntax.EmptyBeginText) != 0
	d.columns = p.alphabet.byteColumns(d.byLine && !p.keepCR)
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.table, d.keys, d.usedBytes, d.bytesRead = d.table[:0], d.keys[:0], 0, 0
	d.resets++
	clear(d.states)
	d.add(string([]byte{afterNothing}))
}

func (d *dfa) add(key string) state {
	s := state(len(d.table))
	for range d.alphabet.samples {
		d.table = append(d.table, stateUnknown)
	}
	d.keys = append(d.keys, key)
	d.states[key] = s
	d.usedBytes += 4*len(d.alphabet.samples) + len(key) + stateOverhead
	return s
}

// run reads buf[at:] from state s. It returns the state at the end of buf, or a negative one and the
// position where that arose: for stateMatched, where the match ends. stateDead comes back only if
// buf ends within the dead line.
func (d *dfa) run(s state, buf []byte, at int) (state, int) {
	for {
		from := at
		s, at = runKnown(d.table, &d.columns, s, buf, at)
		d.bytesRead += at - from + 1
		if at == len(buf) {
			return s, at
		}
		var size int
		s, size = d.read(s, buf, at)
		switch {
		case s >= 0:
			at += size
		case s != stateDead:
			return s, at
		default:
			rest := bytes.IndexByte(buf[at:], '\n')
			if rest < 0 {
				return stateDead, len(buf)
			}
			s, at = stateStart, at+rest+1
		}
	}
}

// read gives the state after the character at buf[at], and that character's size.
func (d *dfa) read(s state, buf []byte, at int) (next state, size int) {
	if column := d.columns[buf[at]]; column != columnLook {
		return d.step(s, int32(column)), 1
	}
	if buf[at] == '\r' && at+1 < len(buf) && buf[at+1] == '\n' {
		return d.step(s, int32(d.columns['\n'])), 2
	}
	r, size := utf8.DecodeRune(buf[at:])
	return d.step(s, d.alphabet.column(r)), size
}

// runKnown follows transitions that are already made, and stops before any other. It is a function
// of its own so that the loop keeps everything in registers.
//
//go:noinline
func runKnown(table []state, columns *[256]uint8, from state, buf []byte, at int) (state, int) {
	s := int(from)
	for ; uint(at) < uint(len(buf)); at++ {
		next := int(table[s+int(columns[buf[at]])])
		if next < 0 {
			break
		}
		s = next
	}
	return state(s), at
}

// firstEnd gives where the first match in a matching line ends.
func (d *dfa) firstEnd(line []byte) int {
	defer func(persist bool) { d.persist = persist }(d.persist)
	d.persist = true
	_, at := d.run(stateStart, line, 0)
	return at
}

// isIdle reports whether no match is under way in a state.
func (d *dfa) isIdle(s state) bool { return len(d.keys[int(s)/len(d.alphabet.samples)]) == 1 }

// finish gives what becomes of state s at the end of the text.
func (d *dfa) finish(s state) state {
	if s < 0 {
		return s
	}
	return d.step(s, columnEnd)
}

func (d *dfa) step(s state, column int32) state {
	if next := d.table[s+column]; next != stateUnknown {
		return next
	}
	if d.ctx.Err() != nil {
		return stateCancelled
	}
	next := d.successor(s, column)
	if next == stateUnknown {
		var known bool
		next, known = d.states[string(d.key)]
		if !known {
			if d.usedBytes > d.cacheBytes {
				return d.resetCache()
			}
			next = d.add(string(d.key))
		}
	}
	d.table[s+column] = next
	return next
}

// resetCache empties the full cache, and makes the state whose key is in d.key.
func (d *dfa) resetCache() state {
	thrashing := d.bytesRead < minBytesPerState*len(d.keys)
	d.reset()
	if thrashing && !d.persist {
		return stateGaveUp
	}
	return d.add(string(d.key))
}

// successor works out one transition. For an ordinary state it returns stateUnknown and leaves the
// state's key in d.key.
func (d *dfa) successor(s state, column int32) state {
	r := d.alphabet.samples[column]
	if d.byLine && r == '\n' {
		r = -1
	}
	if d.advance(d.keys[int(s)/len(d.alphabet.samples)], r) {
		return stateMatched
	}
	if r < 0 {
		return stateStart
	}
	if d.anchored && len(d.ahead) == 0 {
		return stateDead
	}
	before := byte(afterOther)
	switch {
	case d.alphabet.asserts == 0:
		before = afterNothing
	case r == '\n':
		before = afterNewline
	case d.alphabet.asserts&(syntax.EmptyWordBoundary|syntax.EmptyNoWordBoundary) != 0 && syntax.IsWordChar(r):
		before = afterWord
	}
	slices.Sort(d.ahead)
	d.key = append(d.key[:0], before)
	for _, pc := range slices.Compact(d.ahead) {
		d.key = binary.LittleEndian.AppendUint32(d.key, pc)
	}
	return stateUnknown
}

// advance runs a state's instructions, and a fresh attempt, over r (-1 at the end of the text). It
// reports whether a match ends before r, and else leaves the instructions that follow in d.ahead.
func (d *dfa) advance(key string, r rune) (matched bool) {
	before := [...]rune{afterNothing: -1, afterNewline: '\n', afterWord: 'a', afterOther: ' '}[key[0]]
	holds := syntax.EmptyOpContext(before, r)
	d.stack, d.ahead = append(d.stack[:0], uint32(d.program.Start)), d.ahead[:0]
	for i := 1; i < len(key); i += 4 {
		d.stack = append(d.stack, binary.LittleEndian.Uint32([]byte(key[i:i+4])))
	}
	d.visit++
	if d.visit == 0 {
		clear(d.visited)
		d.visit++
	}
	for len(d.stack) > 0 {
		pc := d.stack[len(d.stack)-1]
		d.stack = d.stack[:len(d.stack)-1]
		if d.visited[pc] == d.visit {
			continue
		}
		d.visited[pc] = d.visit
		switch inst := &d.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstAlt, syntax.InstAltMatch:
			d.stack = append(d.stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			d.stack = append(d.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				d.stack = append(d.stack, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if r >= 0 && inst.MatchRune(r) {
				d.ahead = append(d.ahead, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	return false
}
