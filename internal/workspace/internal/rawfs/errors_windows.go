package rawfs

import (
	"errors"

	"golang.org/x/sys/windows"
)

// isInvalidName reports whether an error is that for a name which no file can have, such as *.go.
func isInvalidName(err error) bool { return errors.Is(err, windows.ERROR_INVALID_NAME) }
