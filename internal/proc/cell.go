package proc

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"paddock/internal/policy"
	"paddock/internal/workspace/gitdir"
)

// cell is all that a confined command can reach, in terms that each system's sandbox can enforce.
// Its paths are absolute and hold no link, except as the last name of Hidden and ReadOnly.
type cell struct {
	// Shares are sorted, so that a folder comes before what it holds.
	Shares []share
	// Links are the other spellings of shares.
	Links map[string]string
	// Home is the folder that stands in for the person's.
	Home string
	// Fleeting names variables that are to point into the temporary folder, which ends with the command.
	Fleeting []string

	Hidden, ReadOnly []string
	Substitutes      map[string]string
	Kept             []gitdir.Kept

	Network      bool
	MaxProcesses int
}

type share struct {
	Path     string
	Writable bool
}

// share sets the shares, leaving out what does not exist and what another share already gives.
// Within the root, the root's own share decides. Unless writes is set, all of them are read-only.
func (c *cell) share(root string, writes bool, read, write []string, otherRoots ...string) {
	c.Links = map[string]string{}
	shares, clients := []share{{root, writes}}, append([]string{root}, otherRoots...)
	for _, path := range write {
		if resolved, found := Installed(path); found {
			clients = append(clients, resolved)
		}
	}
	for i, path := range slices.Concat(write, read) {
		resolved, found := resolveOutside(path, clients)
		if !found || policy.Within(root, resolved) {
			continue
		}
		shares = append(shares, share{resolved, writes && i < len(write)})
		if resolved != path {
			c.Links[path] = resolved
		}
	}
	slices.SortStableFunc(shares, func(a, b share) int { return strings.Compare(a.Path, b.Path) })
	for _, s := range shares {
		if s.Path == root || !c.writable(s.Path) && (s.Writable || !c.readable(s.Path)) {
			c.Shares = append(c.Shares, s)
		}
	}
}

// resolveOutside follows the links in an absolute path, but none that stands in a folder where a
// client may write, and so could point it anywhere.
func resolveOutside(path string, clients []string) (resolved string, found bool) {
	const maxLinks = 40
	resolved, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		target, err := os.Readlink(next)
		rest = rest[1:]
		if errors.Is(err, syscall.EINVAL) { // it exists, and is no link
			resolved = next
			continue
		}
		links++
		if err != nil || links > maxLinks || slices.ContainsFunc(clients, func(folder string) bool { return policy.Within(folder, resolved) }) {
			return "", false
		}
		rest = append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, filepath.IsAbs(path)
}

func (c *cell) fleeting(temp string) (variables []string) {
	for _, name := range c.Fleeting {
		variables = append(variables, name+"="+temp+"/"+name)
	}
	return variables
}

func (c *cell) readable(path string) bool {
	return slices.ContainsFunc(c.Shares, func(s share) bool { return policy.Within(s.Path, path) })
}

func (c *cell) writable(path string) bool {
	return slices.ContainsFunc(c.Shares, func(s share) bool { return s.Writable && policy.Within(s.Path, path) })
}

// anchors gives, innermost first, the folders under top that hold something closed. If one could be
// renamed, what it holds would meet no rule the next time.
func (c *cell) anchors(top string) []string {
	var folders []string
	closed := slices.Concat(c.Hidden, c.ReadOnly)
	for _, s := range c.Shares {
		closed = append(closed, s.Path)
	}
	for _, path := range closed {
		for path = filepath.Dir(path); path != top && policy.Within(top, path); path = filepath.Dir(path) {
			folders = append(folders, path)
		}
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	slices.Reverse(folders)
	return folders
}
