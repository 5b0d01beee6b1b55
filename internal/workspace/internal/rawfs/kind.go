package rawfs

import (
	"io/fs"
)

// Kind is what a name stands for.
type Kind uint8

// The kinds. Special is a named pipe, socket or device.
const (
	Absent Kind = iota
	Regular
	Folder
	Link
	Special
)

func (k Kind) String() string {
	return [...]string{"absent", "file", "folder", "link", "special file"}[k]
}

// KindOf gives the kind that a mode stands for.
func KindOf(mode fs.FileMode) Kind {
	switch {
	case mode.IsRegular():
		return Regular
	case mode&fs.ModeSymlink != 0:
		return Link
	case mode.IsDir():
		return Folder
	}
	return Special
}
