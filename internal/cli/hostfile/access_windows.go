package hostfile

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// copyAccess gives a file the access list of the one beside it that like describes, if that has its own.
func copyAccess(file *os.File, like fs.FileInfo) error {
	const dacl = windows.DACL_SECURITY_INFORMATION
	descriptor, err := windows.GetNamedSecurityInfo(filepath.Join(filepath.Dir(file.Name()), like.Name()), windows.SE_FILE_OBJECT, dacl)
	if err != nil {
		return err
	}
	control, _, err := descriptor.Control()
	if err != nil || control&windows.SE_DACL_PROTECTED == 0 {
		return err
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	return windows.SetNamedSecurityInfo(file.Name(), windows.SE_FILE_OBJECT, dacl|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, list, nil)
}

func hasOtherNames(path string, _ fs.FileInfo) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var info windows.ByHandleFileInformation
	return windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info) == nil && info.NumberOfLinks > 1
}
