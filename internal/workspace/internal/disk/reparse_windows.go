package disk

import "golang.org/x/sys/windows"

// Go's os package gives a reparse point that is no symbolic link ModeIrregular, and keeps its tag to
// itself (fileStat.mode in os/types_windows.go). Two kinds are common in a workspace. Each is settled
// for the whole process, so that every listing, os.Root and filepath.EvalSymlinks agree.
//
// A junction is a link, by winsymlink=0 in go.mod. Without that EvalSymlinks fails on any path through
// one. winreadlinkvolume=0 goes with it, and names a mounted volume by its drive letter.
//
// A placeholder of OneDrive is a file, since Windows is asked to disguise it as one: see Microsoft's
// page on RtlSetProcessPlaceholderCompatibilityMode, which dates from Windows 10, version 1803.
func init() {
	if setMode := ntdll.NewProc("RtlSetProcessPlaceholderCompatibilityMode"); setMode.Find() == nil {
		_, _, _ = setMode.Call(disguisePlaceholders) // it fails only for an unknown mode
	}
}

const disguisePlaceholders = 1 // PHCM_DISGUISE_PLACEHOLDER

var ntdll = windows.NewLazySystemDLL("ntdll.dll")
