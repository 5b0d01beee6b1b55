package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"paddock/internal/workspace/gitdir"
)

const (
	// newRoot is where the new root is assembled before pivot_root(2). It can be any folder that is
	// sure to exist except /proc: the kernel mounts a new procfs only while the old one is visible.
	newRoot = "/dev"
	// maskDir holds what is mounted over hidden paths.
	maskDir     = "/run/paddock/props"
	emptyFolder = maskDir + "/empty"

	noSuidNoDev = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly    = noSuidNoDev | unix.MOUNT_ATTR_RDONLY
)

// builder puts a root together. After a step has failed the rest do nothing, and err says which.
type builder struct {
	err error
	// root is where the new root is to be found.
	root string
	// skeletons are the tmpfs mounts that hold only mount points. They are made read-only at the
	// end.
	skeletons []string
}

func (b *builder) do(what string, step func() error) {
	if b.err == nil {
		if err := step(); err != nil {
			b.err = fmt.Errorf("%s: %w", what, err)
		}
	}
}

// doAfresh is do for a step on a file that git or an editor may replace meanwhile. The kernel mounts
// neither from nor onto a file that has lost its name, so the step starts again.
func (b *builder) doAfresh(what string, step func() error) {
	const tries = 10
	b.do(what, func() (err error) {
		for range tries {
			err = step()
			if !errors.Is(err, unix.ENOENT) {
				break
			}
		}
		return err
	})
}

// buildRoot replaces the root with one that holds only the spec's mounts. Unlike Landlock, this
// hides names and sockets, and a read-only mount refuses chmod too. See mount_namespaces(7).
func (sp *spec) buildRoot() error {
	var b builder
	b.do("/", func() error { return unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") })
	devices := map[string]int{}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		devices[name] = b.clone("/dev/"+name, readOnly&^unix.MOUNT_ATTR_NODEV)
	}
	home := b.clone(sp.Home, noSuidNoDev)
	mounts := make([]int, len(sp.Mounts))
	for i, s := range sp.Mounts {
		mounts[i] = b.clone(s.Path, map[bool]uint64{true: noSuidNoDev, false: readOnly}[s.Writable])
	}

	tmp := -1
	if sp.Tmp != "" {
		tmp = b.clone(sp.Tmp, noSuidNoDev)
	}

	b.root = newRoot
	b.skeleton("/")
	if tmp < 0 {
		b.mount("tmpfs", "/tmp", 0, "mode=1777")
	} else {
		b.attach(tmp, "/tmp")
	}
	for i, s := range sp.Mounts {
		if scratchAbove(s.Path) == "" {
			b.attach(mounts[i], s.Path)
		}
	}
	b.mount("proc", "/proc", unix.MS_RDONLY|unix.MS_NOEXEC, "")
	b.populateDev(devices)
	b.skeleton("/run/paddock")
	if sp.FreshHome {
		b.mount("tmpfs", sandboxHome, 0, "mode=700")
		b.do(sandboxHome, func() error {
			defer unix.Close(home)
			return os.CopyFS(newRoot+sandboxHome, os.DirFS("/proc/self/fd/"+strconv.Itoa(home)+"/."))
		})
	} else {
		b.attach(home, sandboxHome)
	}
	b.do("pivot_root", func() error {
		return errors.Join(unix.Chdir(newRoot), unix.PivotRoot(".", "."), unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/"))
	})

	// Other runs write in /tmp, so what lies there waits until no link can lead to the host's folders.
	b.root = ""
	var tops []string
	for i, s := range sp.Mounts {
		if above := scratchAbove(s.Path); above != "" {
			top, _, nested := strings.Cut(s.Path[len(above):], "/")
			top = above + top
			// Otherwise a write beside a workspace under /tmp would seem to work.
			if nested && !slices.Contains(tops, top) {
				_ = unix.Unlink(top) // a file or link of a script's would stop or steer the mount
				b.skeleton(top)
			}
			tops = append(tops, top)
			b.attach(mounts[i], s.Path)
		}
	}

	sp.applyMasks(&b)
	// The masks come first, since a name in /tmp may lead through a link that another run has left.
	for name, target := range sp.Links {
		// A name inside a mount is already a symlink there.
		if !sp.readable(name) && os.MkdirAll(filepath.Dir(name), 0o755) == nil {
			_ = os.Symlink(target, name)
		}
	}
	for _, path := range b.skeletons {
		b.do(path, func() error {
			return unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		})
	}
	return b.err
}

// scratchAbove gives the sandbox's own scratch folder that would cover a path of the host, or "".
func scratchAbove(path string) string {
	for _, folder := range []string{"/tmp/", "/dev/shm/"} {
		if strings.HasPrefix(path, folder) {
			return folder
		}
	}
	return ""
}

func (b *builder) populateDev(devices map[string]int) {
	b.skeleton("/dev")
	for name, device := range devices {
		b.attach(device, "/dev/"+name)
	}
	b.mount("tmpfs", "/dev/shm", 0, "mode=1777")
	b.mount("devpts", "/dev/pts", 0, "newinstance,ptmxmode=0666")
	for name, target := range map[string]string{
		"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2",
	} {
		b.do(name, func() error { return os.Symlink(target, newRoot+"/dev/"+name) })
	}
}

// applyMasks mounts over the hidden and the read-only paths.
func (sp *spec) applyMasks(b *builder) {
	b.do(maskDir, func() error { return os.MkdirAll(emptyFolder, 0o755) })
	for i, s := range sp.Mounts {
		if s.Writable {
			b.pin(s.Path, sp.pinnedFolders(s.Path), maskDir+"/anchors"+strconv.Itoa(i))
		}
	}
	for _, path := range sp.ReadOnly {
		if sp.writable(path) {
			b.mountOver(path, path, path)
		}
	}
	for i, kept := range sp.Kept {
		b.rebuild(kept, sp.Substitutes, maskDir+"/kept"+strconv.Itoa(i))
	}
	for i, path := range slices.Sorted(maps.Keys(sp.Copies)) {
		copied := maskDir + "/copy" + strconv.Itoa(i)
		b.do(path, func() error { return os.WriteFile(copied, []byte(sp.Copies[path]), 0o555) })
		b.mountOver(path, copied, emptyFolder)
	}
	if len(sp.Copies) > 0 { // this process lasts as long as the sandbox, and collects no garbage unasked
		sp.Copies = nil
		debug.FreeOSMemory()
	}
	// A hidden file is masked by /dev/null on a nodev mount, so opening it fails. As it is no
	// regular file, most programs that load a .env if there is one skip it.
	for _, path := range sp.Hidden {
		if sp.readable(path) {
			b.mountOver(path, "/dev/null", emptyFolder)
		}
	}
	b.mountOver(maskDir, "", emptyFolder)
}

// rebuild mounts over a Git folder a new one that holds only the kept entries. Masking its config
// alone is not enough: git replaces that file by rename, and the kernel then detaches the mount.
func (b *builder) rebuild(kept gitdir.Kept, substitutes map[string]string, view string) {
	b.do(view, func() error { return os.Mkdir(view, 0o755) })
	for _, name := range kept.Names {
		source, target := filepath.Join(kept.Folder, name), filepath.Join(view, name)
		b.doAfresh(name, func() error {
			if _, err := os.Lstat(source); err != nil {
				_ = os.Remove(target) // an earlier try's mount point
				return nil
			}
			tree, err := cloneTree(source, readOnly)
			if err != nil {
				return err
			}
			return attach(tree, target)
		})
	}
	for path, content := range substitutes {
		if filepath.Dir(path) == kept.Folder {
			b.do(path, func() error { return os.WriteFile(filepath.Join(view, filepath.Base(path)), []byte(content), 0o444) })
		}
	}
	b.mountOver(kept.Folder, "/dev/null", view)
}

// pin stops folders from being renamed: rename(2) gives EBUSY for a folder that is a mount point
// anywhere in the namespace. The mounts are made in a second, hidden bind mount of top. In the first
// they would make moving a file in or out fail with EXDEV.
func (b *builder) pin(top string, folders []string, view string) {
	if len(folders) == 0 {
		return
	}
	b.do(view, func() error { return os.Mkdir(view, 0o755) })
	b.mountOver(view, "", top)
	for _, folder := range folders {
		b.mountOver(filepath.Join(view, strings.TrimPrefix(folder, top)), "/dev/null", emptyFolder)
	}
}

// mountOver bind-mounts onFile or onFolder, read-only, over path. A symlink is covered, not
// followed.
func (b *builder) mountOver(path, onFile, onFolder string) {
	b.doAfresh(path, func() error {
		target, kind, err := openPath(path)
		if target < 0 {
			return err
		}
		defer unix.Close(target)
		cover := onFile
		if kind == unix.S_IFDIR {
			cover = onFolder
		}
		source, err := cloneTree(cover, readOnly)
		if err != nil {
			return err
		}
		defer unix.Close(source)
		return unix.MoveMount(source, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
	})
}

// openPath opens an O_PATH descriptor, following no symlink (openat2(2), RESOLVE_NO_SYMLINKS). It
// gives -1 and no error for a path that is gone.
func openPath(path string) (handle int, kind uint32, err error) {
	handle, err = unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return -1, 0, nil
	} else if err != nil {
		return -1, 0, err
	}
	var status unix.Stat_t
	if err := unix.Fstat(handle, &status); err != nil {
		_ = unix.Close(handle)
		return -1, 0, err
	}
	return handle, status.Mode & unix.S_IFMT, nil
}

// cloneTree makes a detached recursive bind mount of path with open_tree(2), and sets attributes on
// all of it with mount_setattr(2).
func cloneTree(path string, attributes uint64) (int, error) {
	source, _, err := openPath(path)
	if source < 0 {
		return -1, errors.Join(err, unix.ENOENT)
	}
	defer unix.Close(source)
	tree, err := unix.OpenTree(source, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH)
	if err != nil {
		return -1, err
	}
	return tree, unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
}

func (b *builder) clone(path string, attributes uint64) (tree int) {
	b.do(path, func() (err error) {
		tree, err = cloneTree(path, attributes)
		return err
	})
	return tree
}

func (b *builder) attach(tree int, path string) {
	b.do(path, func() error { return attach(tree, b.root+path) })
}

// attach mounts a detached tree at path with move_mount(2), creating the mount point if need be.
func attach(tree int, path string) error {
	defer unix.Close(tree)
	var status unix.Stat_t
	err := errors.Join(unix.Fstat(tree, &status), os.MkdirAll(filepath.Dir(path), 0o755))
	if _, missing := os.Lstat(path); err == nil && missing != nil {
		if status.Mode&unix.S_IFMT == unix.S_IFDIR {
			err = unix.Mkdir(path, 0o755)
		} else {
			err = unix.Mknod(path, unix.S_IFREG|0o644, 0)
		}
	}
	if err != nil {
		return err
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func (b *builder) mount(kind, path string, flags uintptr, options string) {
	if kind != "devpts" {
		flags |= unix.MS_NODEV
	}
	b.do(path, func() error {
		if err := os.MkdirAll(b.root+path, 0o755); err != nil {
			return err
		}
		return unix.Mount(kind, b.root+path, kind, flags|unix.MS_NOSUID, options)
	})
}

func (b *builder) skeleton(path string) {
	b.mount("tmpfs", path, 0, "mode=755")
	b.skeletons = append(b.skeletons, path)
}
