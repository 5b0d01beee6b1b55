package store

import "sync"

// Cache keeps recently used values within a budget. It is safe for concurrent use.
//
// It holds two generations and drops the older when the newer is full, which needs no list and no
// allocation for each entry.
type Cache[K comparable, V any] struct {
	// Budget is the most that the costs of the values kept add up to.
	Budget int

	mu           sync.Mutex
	newer, older map[K]costed[V]
	spent        int
}

type costed[V any] struct {
	value V
	cost  int
}

// Get returns the value kept under key.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, found := c.newer[key]
	if !found {
		entry, found = c.older[key]
		if found {
			c.add(key, entry)
		}
	}
	return entry.value, found
}

// Put keeps a value, unless it would take more than a quarter of the budget.
func (c *Cache[K, V]) Put(key K, value V, cost int) {
	if cost > c.Budget/4 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(key, costed[V]{value, cost})
}

func (c *Cache[K, V]) add(key K, entry costed[V]) {
	if c.newer == nil || c.spent+entry.cost > c.Budget/2 {
		c.older, c.newer, c.spent = c.newer, map[K]costed[V]{}, 0
	}
	c.newer[key] = entry
	c.spent += entry.cost
}
