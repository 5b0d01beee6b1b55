//go:build !linux

package disk

// Born is 0 here. Only Linux's sandbox needs it, as that covers files and not their names.
func Born(string) int64 { return 0 }
