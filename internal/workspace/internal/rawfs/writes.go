package rawfs

import "sync/atomic"

// SensitiveWrites counts the writes that may touch a denied file or a secret as they begin and end, so
// that a reader can tell that none has overlapped a span of time, as with a sequence lock.
type SensitiveWrites struct {
	// Until Listener is set every write counts, unexamined.
	Listener atomic.Pointer[WriteListener]

	begun, ended atomic.Uint64
}

// WriteListener hears of each counted write before it touches the disk.
type WriteListener struct {
	// Masks says that secrets in content count, and not only denied files.
	Masks  bool
	Before func()
}

// Begin counts one write, which lasts until end is called.
func (w *SensitiveWrites) Begin() (end func()) {
	w.begun.Add(1)
	if listener := w.Listener.Load(); listener != nil {
		listener.Before()
	}
	return func() { w.ended.Add(1) }
}

// Mark returns a test of whether any write has been under way since.
func (w *SensitiveWrites) Mark() (overlapped func() bool) {
	ended := w.ended.Load()
	return func() bool { return w.begun.Load() != ended }
}
