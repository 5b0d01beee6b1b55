// Package cache keeps computed values up to a total size, and evicts the least recently used.
//
// Entries live in one slice and are linked by index, so adding one allocates nothing of its own. A
// history walk adds tens of thousands in one call.
package cache

import (
	"reflect"
	"slices"
	"sync"
)

// LRU is safe for concurrent use. It is ready once Limit is set.
type LRU[K comparable, V any] struct {
	// Limit is the most bytes to keep.
	Limit int

	mu   sync.Mutex
	size int
	// overhead is what an entry costs beyond the size that Put is given.
	overhead int
	slots    map[K]int32
	// entries is a ring. Slot 0 is its sentinel, whose next is the most recently used.
	entries []entry[K, V]
	free    []int32
}

type entry[K comparable, V any] struct {
	key        K
	value      V
	size       int
	prev, next int32
}

// Get returns the value kept for key.
func (c *LRU[K, V]) Get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	slot, ok := c.slots[key]
	if !ok {
		return value, false
	}
	c.unlink(slot)
	c.linkFirst(slot)
	return c.entries[slot].value, true
}

// Put replaces the value for key. size is the bytes that the key and the value point to. A value
// that would take over half of the cache is not kept.
func (c *LRU[K, V]) Put(key K, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.slots == nil {
		const mapSlack = 32
		c.slots, c.entries = map[K]int32{}, make([]entry[K, V], 1)
		c.overhead = int(reflect.TypeFor[entry[K, V]]().Size()+reflect.TypeFor[K]().Size()) + mapSlack
	}
	if slot, ok := c.slots[key]; ok {
		c.evict(slot)
	}
	size += c.overhead
	if size > c.Limit/2 {
		return
	}
	for c.size+size > c.Limit {
		c.evict(c.entries[0].prev)
	}
	slot := int32(len(c.entries))
	if n := len(c.free); n > 0 {
		slot, c.free = c.free[n-1], c.free[:n-1]
	} else {
		if len(c.entries) == cap(c.entries) {
			c.entries = slices.Grow(c.entries, len(c.entries)) // append alone grows by a quarter, and copies more
		}
		c.entries = append(c.entries, entry[K, V]{})
	}
	c.entries[slot] = entry[K, V]{key: key, value: value, size: size}
	c.linkFirst(slot)
	c.slots[key] = slot
	c.size += size
}

func (c *LRU[K, V]) evict(slot int32) {
	c.unlink(slot)
	delete(c.slots, c.entries[slot].key)
	c.size -= c.entries[slot].size
	c.entries[slot] = entry[K, V]{}
	c.free = append(c.free, slot)
}

func (c *LRU[K, V]) unlink(slot int32) {
	e := &c.entries[slot]
	c.entries[e.prev].next, c.entries[e.next].prev = e.next, e.prev
}

func (c *LRU[K, V]) linkFirst(slot int32) {
	first := c.entries[0].next
	c.entries[slot].prev, c.entries[slot].next = 0, first
	c.entries[first].prev, c.entries[0].next = slot, slot
}
