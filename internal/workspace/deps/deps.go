// Package deps reads the source of installed dependencies, which lies outside the workspace.
//
// The folders come from the operator's machine, never from the repository. Each is opened as a
// read-only workspace of its own, so the same names are denied there, the same secrets are masked, and
// no link leads out. A caller gets one regular file for its absolute name, and never the folder: so
// nothing can list, search or write there, and no error names a file that was not asked for.
package deps

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// Folder holds installed packages.
type Folder struct {
	// Path is absolute and free of links.
	Path string
	// GoModules marks Go's module cache, of which only the unpacked modules count. Its cache folder
	// has clones of repositories, whose settings may hold logins.
	GoModules bool
}

// holds reports whether a path from the folder can be a package's source. Hidden files are settings.
func (f Folder) holds(rel string) bool {
	if strings.Contains("/"+rel, "/.") {
		return false
	}
	return !f.GoModules || strings.Contains(rel, "@") && !strings.HasPrefix(strings.ToLower(rel), "cache/")
}

// Reader opens the files of the known folders. The nil Reader knows none. It is safe for concurrent use.
type Reader struct {
	ws      *workspace.Workspace
	folders func() []Folder

	mu     sync.Mutex
	opened map[string]*workspace.Workspace
}

// New makes a reader under the policy of ws. folders is asked at each call, as packages come and go.
func New(ws *workspace.Workspace, folders func() []Folder) *Reader {
	return &Reader{ws: ws, folders: folders, opened: map[string]*workspace.Workspace{}}
}

// File is a dependency's file that has passed policy.
type File struct {
	// Name is its absolute path, with "/" between names.
	Name string
	Size int64

	folder *workspace.Workspace
	path   workspace.Path
}

// Open opens the file, with its secrets masked.
func (f File) Open() (*workspace.File, error) { return f.folder.Open(f.path) }

// Resolve is for a name that the workspace has refused with the error refusal. It gives that same error
// back unless the name is outside the workspace and in a known folder.
func (r *Reader) Resolve(name string, refusal error) (File, error) {
	if unquoted, ok := text.UnquotePath(name); ok {
		name = unquoted
	}
	if r == nil || !fault.Is(refusal, fault.OutsideWorkspace) || !filepath.IsAbs(name) {
		return File{}, refusal
	}
	for _, folder := range r.folders() {
		if rel, err := filepath.Rel(folder.Path, name); err == nil && filepath.IsLocal(rel) {
			return r.resolveIn(folder, filepath.Clean(name))
		}
	}
	return File{}, refusal
}

func (r *Reader) resolveIn(folder Folder, name string) (File, error) {
	shown := text.QuotePath(filepath.ToSlash(name))
	notSource := fault.New(fault.OutsideWorkspace, "%s is outside the workspace, and is no source file of a dependency", shown).
		WithHint("lsp_navigate with action=definition gives the files that can be read there")
	if r.deniesByAbsolutePath(name) {
		return File{}, fault.New(fault.Denied, "%s is denied by the operator's [paths] deny", shown).WithHint("go on without it")
	}
	ws, err := r.open(folder.Path)
	if err != nil {
		return File{}, err
	}
	if rel, err := ws.Clean(name); err != nil || !folder.holds(rel) {
		return File{}, notSource
	}
	// Locate, unlike Resolve, suggests no other name for one that is missing.
	path, err := ws.Locate(name)
	if fault.Is(err, fault.OutsideWorkspace) || err == nil && (!folder.holds(path.String()) || r.deniesByAbsolutePath(ws.Abs(path))) {
		return File{}, notSource
	} else if err != nil {
		return File{}, err
	}
	info, err := ws.Stat(path)
	if fault.Is(err, fault.NotFound) {
		return File{}, fault.New(fault.NotFound, "%s does not exist", shown).WithHint("%s", notSource.Hint)
	} else if err != nil || info.Kind != workspace.Regular {
		return File{}, notSource
	}
	return File{Name: filepath.ToSlash(ws.Abs(path)), Size: info.Size, folder: ws, path: path}, nil
}

// deniesByAbsolutePath applies the operator's globs that start above a folder, such as ~/.cargo, which
// the folder's own workspace cannot anchor.
func (r *Reader) deniesByAbsolutePath(name string) bool {
	fromTop := func(path string) string { return filepath.ToSlash(path[len(filepath.VolumeName(path)):]) }
	home, _ := os.UserHomeDir() // without one, such a glob stays relative
	home, _ = filepath.EvalSymlinks(home)
	var absolute []string
	for _, glob := range r.ws.Options().Deny {
		if rest, inHome := strings.CutPrefix(glob, "~/"); inHome {
			glob = filepath.Join(home, rest)
		}
		if filepath.IsAbs(glob) {
			absolute = append(absolute, fromTop(glob))
		}
	}
	globs, err := policy.NewGlobs("[paths] deny", absolute)
	return err != nil || globs.Cover(strings.TrimPrefix(fromTop(name), "/"))
}

// open gives a folder's workspace, anew if the folder was replaced, as by go clean -modcache.
func (r *Reader) open(folder string) (*workspace.Workspace, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ws := r.opened[folder]; ws != nil {
		if ws.CheckInPlace() == nil {
			return ws, nil
		}
		_ = ws.Close()
		delete(r.opened, folder)
	}
	// What the operator allows or exempts is meant for the workspace's own files.
	grant := r.ws.Options()
	ws, err := workspace.Open(workspace.Options{Root: folder, Deny: grant.Deny, Private: grant.Private, Masking: workspace.Masking{Off: grant.Masking.Off}})
	if err == nil {
		r.opened[folder] = ws
	}
	return ws, err
}

// Close releases the folders.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, ws := range r.opened {
		_ = ws.Close()
	}
	clear(r.opened)
}
