package statedir

import "golang.org/x/sys/windows"

func sameVolume(a, b string) bool {
	first := volumeOf(a)
	return first != "" && first == volumeOf(b)
}

// volumeOf is not the drive's letter, as a volume can be mounted on a folder.
func volumeOf(path string) string {
	var volume [windows.MAX_PATH + 1]uint16
	name, err := windows.UTF16PtrFromString(path)
	if err != nil || windows.GetVolumePathName(name, &volume[0], uint32(len(volume))) != nil {
		return ""
	}
	return windows.UTF16ToString(volume[:])
}
