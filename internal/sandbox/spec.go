package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/workspace/gitdir"
)

// spec is the sandbox spec: all that one command can reach, in terms that each system can enforce.
// Its paths are absolute and hold no symlink, except as the last name of Hidden and ReadOnly.
type spec struct {
	// Mounts are the host's paths that are visible, sorted so that a folder precedes its contents.
	Mounts []bindMount
	// Links are symlinks to recreate, from a mount's path as it was named to its real path.
	Links map[string]string
	// Home is the folder that replaces the user's home.
	Home string
	// FreshHome means that the command gets a copy of Home, which ends with it.
	FreshHome bool
	// Tmp is the temporary folder. Without one, the command gets its own.
	Tmp string
	// TempDirVars names variables to point into the temporary folder, which is deleted with the
	// command.
	TempDirVars []string

	Hidden, ReadOnly []string
	Substitutes      map[string]string
	Kept             []gitdir.Kept
	// Copies has the text to show in place of each of these files. It is empty unless ShowsCopies.
	Copies map[string]string

	Network bool
	// ProxyPort, if not 0, is the port on 127.0.0.1 of the proxy through which named hosts are reached.
	ProxyPort int
	// NamedPorts are those of the host's loopback that the operator has opened, where that loopback is
	// the sandbox's too.
	NamedPorts []int
	// SocketFamilies are those of the sockets that a box's init hands to Paddock, for the proxy.
	SocketFamilies []int
	// SharesLoopback means that the network namespace is the connection's, and set up already.
	SharesLoopback bool
	MaxProcesses   int
	Caps           Caps
}

type bindMount struct {
	Path     string
	Writable bool
}

// setMounts fills Mounts and Links. It skips paths that do not exist, that another mount covers, or
// that lie under root, whose own mount decides. Unless writes is set, every mount is read-only.
func (sp *spec) setMounts(root string, writes bool, read, write []string, otherRoots ...string) {
	sp.Links = map[string]string{}
	mounts, clientWritable := []bindMount{{root, writes}}, append([]string{root}, otherRoots...)
	for _, path := range write {
		if resolved, found := proc.Installed(path); found {
			clientWritable = append(clientWritable, resolved)
		}
	}
	for i, path := range slices.Concat(write, read) {
		resolved, found := resolveOutside(path, clientWritable)
		if !found || policy.Within(root, resolved) {
			continue
		}
		mounts = append(mounts, bindMount{resolved, writes && i < len(write)})
		if resolved != path {
			sp.Links[path] = resolved
		}
	}
	slices.SortStableFunc(mounts, func(a, b bindMount) int { return strings.Compare(a.Path, b.Path) })
	for _, s := range mounts {
		if s.Path == root || !sp.writable(s.Path) && (s.Writable || !sp.readable(s.Path)) {
			sp.Mounts = append(sp.Mounts, s)
		}
	}
}

// resolveOutside resolves the symlinks in an absolute path. It fails on a link inside a folder that
// a client can write, since the client could point that link anywhere.
func resolveOutside(path string, clientWritable []string) (resolved string, found bool) {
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
		if err != nil || links > maxLinks || slices.ContainsFunc(clientWritable, func(folder string) bool { return policy.Within(folder, resolved) }) {
			return "", false
		}
		rest = append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, filepath.IsAbs(path)
}

func (sp *spec) tempDirEnv(temp string) (variables []string) {
	for _, name := range sp.TempDirVars {
		variables = append(variables, name+"="+temp+"/"+name)
	}
	return variables
}

func (sp *spec) readable(path string) bool {
	return slices.ContainsFunc(sp.Mounts, func(s bindMount) bool { return policy.Within(s.Path, path) })
}

func (sp *spec) writable(path string) bool {
	return slices.ContainsFunc(sp.Mounts, func(s bindMount) bool { return s.Writable && policy.Within(s.Path, path) })
}

// pinnedFolders gives, innermost first, the folders under top that hold a hidden or read-only path.
// They must not be renamed: under a new name their contents would match no rule in the next run.
func (sp *spec) pinnedFolders(top string) []string {
	var folders []string
	restricted := slices.Concat(sp.Hidden, sp.ReadOnly)
	for _, s := range sp.Mounts {
		restricted = append(restricted, s.Path)
	}
	for _, path := range restricted {
		for path = filepath.Dir(path); path != top && policy.Within(top, path); path = filepath.Dir(path) {
			folders = append(folders, path)
		}
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	slices.Reverse(folders)
	return folders
}
