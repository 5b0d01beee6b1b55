//go:build unix && !linux && portable

package disk

import "errors"

const exchangeFlag, noReplaceFlag = 1, 2

func renameWithFlag(int, string, int, string, uint) error { return errors.ErrUnsupported }
