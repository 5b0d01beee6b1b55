//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// accessACL is the attribute in which Linux keeps a file's POSIX ACL (acl(5)).
const accessACL = "system.posix_acl_access"

// contentBound are attributes that vouch for the old bytes, and must not pass to new ones.
var contentBound = []string{"security.capability", "security.ima", "security.evm"}

func (r *Root) openEntry(rel string) (*os.File, error) {
	folder, err := r.folderFile(path.Dir(rel))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	fd, err := unix.Openat(int(folder.Fd()), path.Base(rel), unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), rel), nil
}

// CopyAttributes gives a new file the extended attributes of the one at rel, as far as the user may set them.
func (r *Root) CopyAttributes(to *os.File, rel string) error {
	from, err := r.openEntry(rel)
	if err != nil {
		return nil // it has changed, which the caller finds when it replaces it
	}
	defer from.Close()
	source, target := int(from.Fd()), int(to.Fd())
	list, _ := sized(func(p []byte) (int, error) { return unix.Flistxattr(source, p) }) // the file system may have none
	names := strings.FieldsFunc(string(list), func(r rune) bool { return r == 0 })
	if at := slices.Index(names, accessACL); at >= 0 {
		names = append(slices.Delete(names, at, at+1), accessACL) // last, as it may end the right to set others
	} else {
		_ = unix.Fremovexattr(target, accessACL) // one inherited from the folder, if any
	}
	for _, name := range names {
		value, err := sized(func(p []byte) (int, error) { return unix.Fgetxattr(source, name, p) })
		if err != nil || slices.Contains(contentBound, name) {
			continue
		}
		if err := unix.Fsetxattr(target, name, value, 0); err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return nil
}

// sized asks a call for the size of its answer, and then for the answer.
func sized(call func([]byte) (int, error)) ([]byte, error) {
	size, err := call(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	answer := make([]byte, size)
	size, err = call(answer)
	if err != nil {
		return nil, err
	}
	return answer[:size], nil
}

// HardLinks counts a file's names, or gives 0 if it cannot.
func (r *Root) HardLinks(rel string) int {
	file, err := r.openEntry(rel)
	if err != nil {
		return 0
	}
	defer file.Close()
	var stat unix.Stat_t
	if unix.Fstat(int(file.Fd()), &stat) != nil {
		return 0
	}
	return int(stat.Nlink)
}
