package disk

import "golang.org/x/sys/unix"

// The tag portable keeps these, as macOS has their twins. Writer.PlainRenames tests a file system without.
const exchangeFlag, noReplaceFlag = unix.RENAME_EXCHANGE, unix.RENAME_NOREPLACE

var renameWithFlag = unix.Renameat2
