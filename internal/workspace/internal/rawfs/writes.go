package rawfs

import "sync/atomic"

// WriteCount counts writes as they begin and end, so that a reader can tell that none has overlapped
// a span of time, as with a sequence lock.
type WriteCount struct{ begun, ended atomic.Uint64 }

// Begin counts one write, which lasts until end is called.
func (c *WriteCount) Begin() (end func()) {
	c.begun.Add(1)
	return func() { c.ended.Add(1) }
}

// Read gives the number that have begun, and whether all have ended.
func (c *WriteCount) Read() (begun uint64, settled bool) {
	ended := c.ended.Load()
	begun = c.begun.Load()
	return begun, begun == ended
}
