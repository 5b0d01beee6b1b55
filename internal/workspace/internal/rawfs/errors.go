package rawfs

import (
	"errors"
	"io/fs"
	"syscall"

	"paddock/internal/fault"
	"paddock/internal/workspace/internal/disk"
)

// Cause strips the system's own spelling of a path from its error.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Explain turns the system's failure on a path into the client's terms.
func Explain(rel string, err error) error {
	name := Quote(rel)
	if _, coded := errors.AsType[*fault.Error](err); coded {
		return err
	}
	switch {
	case IsMissing(err):
		return fault.New(fault.NotFound, "%s does not exist", name)
	case isInvalidName(err):
		return fault.New(fault.NotFound, "%s does not exist", name).WithHint(`on Windows no name can hold < > " | ? * or a control character`)
	case errors.Is(err, disk.ErrLink):
		return fault.New(fault.Conflict, "%s, or a folder above it, was replaced while it was being opened", name)
	case errors.Is(err, disk.ErrNotRegular):
		return fault.New(fault.NotText, "%s is not a regular file", name)
	case errors.Is(err, syscall.ENAMETOOLONG):
		return fault.New(fault.InvalidArgument, "%s: the name is too long", name)
	case errors.Is(err, fs.ErrPermission):
		return fault.New(fault.Denied, "%s: the system refuses access", name).
			WithHint("its owner must change its permissions")
	}
	return fault.New(fault.Unavailable, "%s: %v", name, Cause(err)).
		WithHint("this is the system's answer; mend the cause and call again")
}

// IsMissing reports whether an error says that nothing is at a path.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, disk.ErrNotFolder)
}

// IsGone is IsMissing that also covers a path with a link where its folder was.
func IsGone(err error) bool { return IsMissing(err) || errors.Is(err, disk.ErrLink) }

// ChangedSince is the error for a stale write. It does not give the new hash: the client has not seen that version.
func ChangedSince(rel string) error {
	return fault.New(fault.Stale, "%s has changed since the version that this change was made for", Quote(rel))
}

// ErrChangeTooLarge is the error for a change past the limits.
func ErrChangeTooLarge() error {
	return fault.New(fault.TooLarge, "one change is at most %d paths and %d MiB of edited files", MaxChangePaths, MaxChangeBytes>>20).
		WithHint("split it into several")
}

// ErrIsFolder is the error for a folder where a file is needed.
func ErrIsFolder(rel string) error {
	return fault.New(fault.InvalidArgument, "%s is a folder", Quote(rel)).WithHint("name a file; fs_list shows what a folder holds")
}
