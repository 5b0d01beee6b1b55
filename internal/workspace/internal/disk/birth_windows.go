package disk

import (
	"fmt"
	"os"
	"syscall"
)

// Birth gives the instant at which a file was made.
func Birth(path string) string {
	stat, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(stat.Sys().(*syscall.Win32FileAttributeData).CreationTime)
}
