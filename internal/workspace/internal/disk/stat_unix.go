//go:build unix

package disk

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

func infoOfStat(stat *unix.Stat_t) Info {
	return Info{
		Mode: modeOf(stat.Mode), Size: stat.Size, ModTime: stat.Mtim.Nano(), ChangeTime: stat.Ctim.Nano(),
		Inode: stat.Ino, Links: uint32(stat.Nlink), UID: stat.Uid, GID: stat.Gid,
	}
}

// modeOf takes a mode_t, whose width differs by system.
func modeOf[Raw uint16 | uint32](raw Raw) fs.FileMode {
	mode := fs.FileMode(raw) & fs.ModePerm
	switch raw & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	if raw&unix.S_ISUID != 0 {
		mode |= fs.ModeSetuid
	}
	if raw&unix.S_ISGID != 0 {
		mode |= fs.ModeSetgid
	}
	if raw&unix.S_ISVTX != 0 {
		mode |= fs.ModeSticky
	}
	return mode
}
