package cache

import (
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// The oracle is a plain list, most recently used first.
func TestLRUEqualsAPlainList(t *testing.T) {
	type item struct{ key, value, size int }
	rapid.Check(t, func(t *rapid.T) {
		c := LRU[int, int]{Limit: 2000}
		var list []item
		for value := range 100 {
			key := rapid.IntRange(0, 11).Draw(t, "key")
			var old item
			at := slices.IndexFunc(list, func(i item) bool { return i.key == key })
			if at >= 0 {
				old = list[at]
				list = slices.Delete(list, at, at+1)
			}
			if rapid.Bool().Draw(t, "get") {
				if got, ok := c.Get(key); ok != (at >= 0) || got != old.value {
					t.Fatalf("Get(%d) = %d, %v; want %d, %v", key, got, ok, old.value, at >= 0)
				}
				if at >= 0 {
					list = slices.Insert(list, 0, old)
				}
				continue
			}
			size := rapid.IntRange(0, 1200).Draw(t, "size")
			c.Put(key, value, size)
			if size+c.overhead <= c.Limit/2 {
				list = slices.Insert(list, 0, item{key, value, size + c.overhead})
			}
			room := c.Limit
			list = slices.DeleteFunc(list, func(i item) bool {
				room -= i.size
				return room < 0
			})
		}
	})
}

func TestConcurrentUseStaysWithinTheLimit(t *testing.T) {
	c := LRU[int, int]{Limit: 10_000}
	var workers sync.WaitGroup
	for worker := range 4 {
		workers.Go(func() {
			for i := range 2000 {
				key := i * (worker + 1) % 300
				if value, ok := c.Get(key); ok && value != -key {
					t.Errorf("Get(%d) = %d", key, value)
				}
				c.Put(key, -key, 100)
			}
		})
	}
	workers.Wait()
	if c.size > c.Limit || len(c.entries) > c.Limit/100 {
		t.Errorf("%d bytes are kept in %d slots", c.size, len(c.entries))
	}
}
