package workspace

import (
	"context"
	"path"
)

// HiddenFiles names the files and links inside a denied folder, from the root, looking at no more
// than limit entries. A language server reads such files for itself and must be told which to
// disregard. The names are never for a reply.
func (w *Workspace) HiddenFiles(ctx context.Context, folder Entry, limit int) ([]string, error) {
	var names []string
	for pending := []string{folder.Path.String()}; len(pending) > 0; pending = pending[1:] {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		entries, _ := w.list(pending[0]) // what we cannot list, a server cannot either
		for _, entry := range entries {
			limit--
			if limit < 0 {
				return names, nil
			}
			if name := path.Join(pending[0], entry.Name); kindOf(entry.Type) == Folder {
				pending = append(pending, name)
			} else {
				names = append(names, name)
			}
		}
	}
	return names, nil
}
