//go:build !linux || portable

package disk

// MappedInodes cannot tell here which files are mapped. With no watcher, every file is swept anyway.
func MappedInodes() (inodes map[uint64]bool, known bool) { return nil, false }
