package tree

// LimitWatches stands in for a system that has few watches to give.
func (c *Cache) LimitWatches(most int) { c.usual.mostWatches, c.all.mostWatches = most, most }
