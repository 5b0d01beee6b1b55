//go:build unix

package rawfs

func isInvalidName(error) bool { return false }
