// Package watch hears from the kernel which folders changed. Events are read on demand:
// the kernel queues one before the write that caused it returns, so draining the
// queue first makes a query see every finished write.
package watch

// ID names a watched folder. It is never zero.
type ID int32

// Event says that an entry of a watched folder changed.
type Event struct {
	Folder ID
	// Name is the entry, or empty if the event is about the folder itself.
	Name string
	// Ended means that the kernel has dropped the watch.
	Ended bool
}
