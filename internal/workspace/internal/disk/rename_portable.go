//go:build unix && portable

package disk

import "errors"

const exchangeFlag, noReplaceFlag = 1, 2

func renameWithFlag(int, string, int, string, uint) error { return errors.ErrUnsupported }

// HasWriter is false: POSIX cannot tell whether a file is open for writing.
func (r *Root) HasWriter(string) bool { return false }
