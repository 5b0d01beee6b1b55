//go:build unix

package gitdir

import "os"

func openShared(path string, flags int) (*os.File, error) { return os.OpenFile(path, flags, 0) }
