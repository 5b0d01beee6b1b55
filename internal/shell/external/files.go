package external

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/run"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/workspace/scratch"
)

// Files tells the workspace's names from those outside it, and serves the ones in /tmp. A dir
// is a script's current folder: from the root, or absolute.
type Files struct {
	runner  *run.Runner
	script  *command.Script
	session *run.Session
	// installed gives the folders of the operator's PATH.
	installed func() []string
	wroteTmp  bool
	// unmeasured counts the bytes written to /tmp since its size was checked.
	unmeasured int
}

func isAbs(name string) bool { return filepath.IsAbs(name) || strings.HasPrefix(name, "/") }

func (f *Files) abs(dir, name string) string {
	switch {
	case isAbs(name):
		return filepath.Clean(name)
	case isAbs(dir):
		return filepath.Join(dir, name)
	}
	return filepath.Join(f.script.View.Root(), dir, name)
}

// Beyond gives the absolute form of a name that lies outside the workspace, going by its spelling.
func (f *Files) Beyond(dir, name string) (abs string, beyond bool) {
	if !isAbs(dir) && !isAbs(name) && !strings.Contains(name, "..") {
		return "", false
	}
	abs = f.abs(dir, name)
	if policy.Within(f.script.View.Root(), abs) {
		return "", false
	}
	// The workspace also knows its root by the links that lead to it.
	_, err := f.script.View.Clean(abs)
	return filepath.ToSlash(abs), fault.Is(err, fault.OutsideWorkspace)
}

func (f *Files) tmp() (*scratch.Tmp, error) {
	shared, err := f.runner.Shared(f.session)
	if err != nil {
		return nil, err
	}
	return shared.Tmp()
}

// inTmp gives a name from the top of /tmp. Where that cannot be mounted, programs print its real path.
func (f *Files) inTmp(dir, name string) (rel string, inside bool) {
	abs, beyond := f.Beyond(dir, name)
	if !beyond {
		return "", false
	}
	tops := []string{"/tmp"}
	if strings.HasPrefix(abs, "/tmp/") && slices.ContainsFunc(f.installed(), func(folder string) bool { return folder != "/tmp" && policy.Within(folder, abs) }) {
		return "", false // a folder of the operator's PATH keeps its place
	}
	if !f.runner.Sandbox().MountsTmp() {
		if tmp, err := f.tmp(); err == nil {
			tops = []string{filepath.ToSlash(tmp.Dir), "/tmp"}
		}
	}
	for _, top := range tops {
		if rest, inside := strings.CutPrefix(abs+"/", top+"/"); inside {
			return filepath.ToSlash(filepath.Clean("./" + rest)), true
		}
	}
	return "", false
}

// InTmp implements command.Outside.
func (f *Files) InTmp(dir, name string) bool {
	_, inside := f.inTmp(dir, name)
	return inside
}

// staysInTmp reports whether all that a program finds under a name is in /tmp: the way there has no link
// that leads out, and the workspace is not mounted below it.
func (f *Files) staysInTmp(dir, name string) bool {
	rel, inside := f.inTmp(dir, name)
	tmp, err := f.tmp()
	if !inside || err != nil || strings.Contains(name, "..") || policy.Within(path.Join("/tmp", rel), f.script.View.Root()) {
		return false
	}
	if !strings.HasSuffix(name, "/") && !strings.HasSuffix(name, ".") {
		rel = path.Dir(rel)
	}
	_, err = tmp.ReadDir(rel)
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

// onHost gives the real path of an absolute one that a script knows.
func (f *Files) onHost(name string) string {
	if rel, inside := f.inTmp(".", name); inside && isAbs(name) {
		if tmp, err := f.tmp(); err == nil {
			return filepath.Join(tmp.Dir, rel)
		}
	}
	return name
}

// forProgram spells a word that is a path in /tmp, or an option with one, as a program must be given it.
func (f *Files) forProgram(word string) string {
	if f.runner.Sandbox().MountsTmp() {
		return word
	}
	option, value, isOption := strings.Cut(word, "=")
	if isOption && !isAbs(word) {
		return option + "=" + f.forProgram(value)
	}
	if real := f.onHost(word); real != word && strings.HasSuffix(word, "/") {
		return real + "/"
	}
	return f.onHost(word)
}

// asFailure words an error of the file system as a command would.
func asFailure(err error) error {
	if errno, is := errors.AsType[syscall.Errno](err); is {
		return &command.Failure{Message: strerror(errno)}
	}
	if failed, is := errors.AsType[*fs.PathError](err); is { // os.Root has met a link that leads out
		return &command.Failure{Message: failed.Err.Error()}
	}
	if errors.Is(err, scratch.ErrNotRegular) {
		return &command.Failure{Message: "Not a regular file"}
	}
	return err
}

// ReadTmp implements command.Outside.
func (f *Files) ReadTmp(dir, name string) ([]byte, error) {
	rel, _ := f.inTmp(dir, name)
	tmp, err := f.tmp()
	if err != nil {
		return nil, err
	}
	content, err := tmp.ReadFile(rel, command.MaxMemory/2)
	return content, asFailure(err)
}

// ListTmp lists a folder of /tmp.
func (f *Files) ListTmp(dir, name string) ([]fs.DirEntry, error) {
	rel, _ := f.inTmp(dir, name)
	tmp, err := f.tmp()
	if err != nil {
		return nil, err
	}
	entries, err := tmp.ReadDir(rel)
	return entries, asFailure(err)
}

// CreateTmp implements command.Outside.
func (f *Files) CreateTmp(dir, name string, mode command.WriteMode) (io.WriteCloser, error) {
	rel, _ := f.inTmp(dir, name)
	tmp, err := f.tmp()
	if err != nil {
		return nil, err
	}
	file, err := tmp.Create(rel, mode == command.Append)
	if err != nil {
		return nil, asFailure(err)
	}
	f.wroteTmp = true
	return &measured{file, f, tmp}, nil
}

// WroteTmp reports whether a built-in command has written there.
func (f *Files) WroteTmp() bool { return f.wroteTmp }

// TellOfTmp reports whether the script is the connection's first to have written there.
func (f *Files) TellOfTmp(ranPrograms bool) bool {
	wrote := f.wroteTmp
	if source := f.script.Source(); ranPrograms && (strings.Contains(source, "/tmp") || strings.Contains(source, "mktemp")) {
		entries, _ := f.ListTmp(".", "/tmp") // an error lists nothing
		wrote = wrote || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			return !policy.Within("/tmp/"+entry.Name(), f.script.View.Root()) // that is a mount point
		})
	}
	return wrote && f.session.FirstUseOfTmp()
}

// measured holds a file's writes to the bound of /tmp, which it measures now and then.
type measured struct {
	io.WriteCloser
	files *Files
	tmp   *scratch.Tmp
}

func (m *measured) Write(data []byte) (int, error) {
	const every = 1 << 20
	m.files.unmeasured += len(data)
	if m.files.unmeasured >= every {
		m.files.unmeasured = 0
		if limit := m.files.runner.Sandbox().Caps().Tmp; limit > 0 && m.tmp.Size()+int64(len(data)) > limit {
			m.files.script.Abort(run.ErrTmpFull(limit))
			return 0, command.ErrClosed
		}
	}
	return m.WriteCloser.Write(data)
}

// TmpFile is a redirection into /tmp. What a program prints goes there at once, so that another call can
// follow it. What built-in commands print waits until it is whole, to have its secrets put back.
type TmpFile struct {
	command.Buffer
	file io.WriteCloser
}

// OpenTmpFile makes or empties the file, or with Append keeps it.
func (f *Files) OpenTmpFile(dir, name string, mode command.WriteMode) (*TmpFile, error) {
	file, err := f.CreateTmp(dir, name, mode)
	if err != nil {
		return nil, err
	}
	return &TmpFile{command.Buffer{Script: f.script, What: "what is written to " + text.QuotePath(name), ForFile: true}, file}, nil
}

func (t *TmpFile) writeNow(data []byte) (int, error) {
	waiting, err := command.Unmasked(t.Script, t.Take())
	if err == nil {
		_, err = t.file.Write(append(waiting, data...))
	}
	if errno, is := errors.AsType[syscall.Errno](err); is {
		err = fault.New(fault.Unavailable, "%s was cut short: %v", t.What, errno)
	}
	t.Script.Abort(err)
	return len(data), err
}

// Close writes what is left.
func (t *TmpFile) Close() error {
	_, err := t.writeNow(nil)
	_ = t.file.Close() // each write has been checked
	return err
}
