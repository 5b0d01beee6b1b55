// Package statedir looks after what the state folder holds for each workspace: its journal, and the
// home folders of its sandboxes. It says what they take, and removes those of workspaces that are gone.
//
// A server that may write looks for each folder's workspace 5 s after it starts, and then daily. A folder
// goes once every look has missed the workspace for long enough, with looks on at least five days. A
// journal stays if it has a named checkpoint, a change under way or a newer format, or if its workspace was
// not last seen on the state folder's own volume.
package statedir

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"paddock/internal/journal"
)

// The files that this package keeps in a workspace's folders.
const (
	// rootFile names the workspace of a folder of homes. A journal names its own.
	rootFile = "root"
	// localFile says that the workspace was last seen on the state folder's volume.
	localFile = "local"
	// missingFile has the time of each day's first look that did not find the workspace.
	missingFile = "missing"
)

const homeKeyDigits = 16

// Homes is the folder that holds a workspace's home folders. No sandbox can reach it, only them.
func Homes(stateDir, root string) string {
	sum := sha256.Sum256([]byte(root))
	return filepath.Join(stateDir, "sandbox", "v1", hex.EncodeToString(sum[:])[:homeKeyDigits])
}

// Folder is one workspace's journal, or its homes.
type Folder struct {
	Path    string
	Journal bool
	// Root is "" if it is not known.
	Root string

	stateDir string
}

// List gives the journals, and then the homes.
func List(stateDir string) (folders []Folder) {
	if stateDir == "" {
		return nil
	}
	roots := map[string]string{}
	for _, path := range keyedFolders(filepath.Dir(journalOf(stateDir, "").Folder())) {
		root := journal.RootOf(path)
		folders, roots[Homes(stateDir, root)] = append(folders, Folder{path, true, root, stateDir}), root
	}
	for _, path := range keyedFolders(filepath.Dir(Homes(stateDir, ""))) {
		if root, _ := os.ReadFile(filepath.Join(path, rootFile)); Homes(stateDir, string(root)) == path {
			roots[path] = string(root)
		}
		folders = append(folders, Folder{path, false, roots[path], stateDir})
	}
	return folders
}

func journalOf(stateDir, root string) *journal.Store {
	return journal.New(root, journal.Options{StateDir: stateDir})
}

// keyedFolders leaves out links, and whatever else someone has put there.
func keyedFolders(parent string) (paths []string) {
	entries, _ := os.ReadDir(parent) // there is none before the first use
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && isKey(name) {
			paths = append(paths, filepath.Join(parent, name))
		}
	}
	return paths
}

func isKey(name string) bool {
	return len(name) >= homeKeyDigits && strings.Trim(name, "0123456789abcdef") == ""
}

func (f Folder) file(name string) string { return filepath.Join(f.Path, name) }

// Size adds up the folder's files.
func (f Folder) Size() (total int64) {
	_ = filepath.WalkDir(f.Path, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil // what cannot be seen is not counted
	})
	return total
}
