// Package scratch makes private, short-lived folders of files for a child process. It never
// touches the workspace.
package scratch

import (
	"os"
	"path/filepath"

	"paddock/internal/fault"
	"paddock/internal/policy"
)

// Folder is the absolute path of a scratch folder.
type Folder string

// New makes a folder that holds files, named with "/". Its name is one that policy denies, in case
// the system's temporary folder lies in the workspace.
func New(files map[string][]byte) (Folder, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", unavailable(err)
	}
	dir, err := os.MkdirTemp(parent, policy.TemporaryPrefix)
	if err != nil {
		return "", unavailable(err)
	}
	folder := Folder(dir)
	for name, content := range files {
		if err := folder.Write(name, content); err != nil {
			folder.Remove()
			return "", err
		}
	}
	return folder, nil
}

func unavailable(err error) error {
	return fault.New(fault.Unavailable, "cannot use a temporary folder: %v", err).WithHint("the operator can set TMPDIR to a folder with room")
}

// Path is the absolute path of a name in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

// Write makes or replaces a file, with the folders above it.
func (f Folder) Write(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(f.Path(name)), 0o700); err != nil {
		return unavailable(err)
	}
	return orUnavailable(os.WriteFile(f.Path(name), content, 0o600))
}

// Read returns a file that the child left.
func (f Folder) Read(name string) ([]byte, error) {
	content, err := os.ReadFile(f.Path(name))
	if err != nil {
		return nil, unavailable(err)
	}
	return content, nil
}

// Has reports whether the child left anything under a name.
func (f Folder) Has(name string) bool {
	_, err := os.Lstat(f.Path(name))
	return err == nil
}

// Remove deletes the folder.
func (f Folder) Remove() { _ = os.RemoveAll(string(f)) }
