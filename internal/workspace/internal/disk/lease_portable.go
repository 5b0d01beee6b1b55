//go:build unix && portable

package disk

// HasWriter is false: POSIX cannot tell whether a file is open for writing.
func (r *Root) HasWriter(string) bool { return false }
