// Package cache keeps computed values up to a total size, dropping the least recently used.
package cache

import (
	"container/list"
	"sync"
)

// entryOverhead is about what the map slot, the list element and a hash for a key take.
const entryOverhead = 200

// LRU is safe for concurrent use. It is ready once Limit is set.
type LRU[K comparable, V any] struct {
	// Limit is the most bytes to keep.
	Limit int

	mu      sync.Mutex
	size    int
	recent  list.List
	entries map[K]*list.Element
}

type entry[K comparable, V any] struct {
	key   K
	value V
	size  int
}

// Get returns the value kept for key.
func (c *LRU[K, V]) Get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.entries[key]
	if !ok {
		return value, false
	}
	c.recent.MoveToFront(element)
	return element.Value.(entry[K, V]).value, true
}

// Put keeps a value of the given size in bytes, unless the key has one or it would fill the cache.
func (c *LRU[K, V]) Put(key K, value V, size int) {
	size += entryOverhead
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, kept := c.entries[key]; kept || size > c.Limit/2 {
		return
	}
	if c.entries == nil {
		c.entries = map[K]*list.Element{}
	}
	c.entries[key] = c.recent.PushFront(entry[K, V]{key, value, size})
	for c.size += size; c.size > c.Limit; {
		oldest := c.recent.Remove(c.recent.Back()).(entry[K, V])
		delete(c.entries, oldest.key)
		c.size -= oldest.size
	}
}
