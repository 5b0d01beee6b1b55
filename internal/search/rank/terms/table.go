package terms

import "slices"

// Table numbers hashes from 0, in the order in which it first meets them. It takes every word of a
// tree, for which a map is several times too slow. The zero Table is empty.
type Table struct {
	// Keys are the hashes, by number.
	Keys []uint64
	// slots hold a number plus 1, by open addressing.
	slots []int32
}

const minSlots = 1 << 10

func (t *Table) home(key uint64) int { return int(key*0x9E3779B97F4A7C15>>32) & (len(t.slots) - 1) }

// Number gives a hash's number, and whether it is new.
func (t *Table) Number(key uint64) (number int, added bool) {
	if 3*len(t.Keys) >= len(t.slots) {
		t.grow()
	}
	at := t.home(key)
	for ; t.slots[at] != 0; at = (at + 1) & (len(t.slots) - 1) {
		if number := int(t.slots[at] - 1); t.Keys[number] == key {
			return number, false
		}
	}
	t.Keys = append(t.Keys, key)
	t.slots[at] = int32(len(t.Keys))
	return len(t.Keys) - 1, true
}

func (t *Table) grow() {
	keys, size := t.Keys, max(2*len(t.slots), minSlots)
	if size > cap(t.slots) {
		t.slots = make([]int32, size)
	}
	// Left to append, the keys would grow by a quarter at a time, and leave five times their size as garbage.
	t.slots, t.Keys = t.slots[:size], slices.Grow(keys[:0], size/3+1)
	clear(t.slots)
	for _, key := range keys {
		t.Number(key)
	}
}

// Reset empties the table, and keeps its memory.
func (t *Table) Reset() { t.Keys, t.slots = t.Keys[:0], t.slots[:0] }
