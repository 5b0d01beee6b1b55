package gocache

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// requestsFile is the lender's FIFO, at the top of the sandbox's home folder. A request is a line
// with an action's ID and the name of the FIFO to which one byte is written when it has been dealt with.
const requestsFile = ".paddock-go-cache"

// replyFile lies among the entries, so that trimming removes one that a killed build has left.
func replyFile(name string) string { return "00/" + name + "-reply" }

// Folder is the build cache's default place, from a home folder.
func Folder() string {
	if runtime.GOOS == "darwin" {
		return "Library/Caches/go-build"
	}
	return ".cache/go-build"
}

// Lender copies entries of the user's cache into that of one sandbox home, as runs ask for them.
// Those of several processes may serve one home. The zero value is ready.
type Lender struct {
	mu       sync.Mutex
	requests *os.File
}

// Offer makes sure that requests from the home folder are served, until the process ends. Runs write
// in that folder, so nothing in it is trusted.
func (l *Lender) Offer(userCache, home string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	path := filepath.Join(home, requestsFile)
	current, err := os.Lstat(path)
	if held, _ := l.requests.Stat(); err == nil && held != nil && os.SameFile(held, current) {
		return nil
	}
	if err != nil || current.Mode().Type() != fs.ModeNamedPipe {
		_ = os.Remove(path)
		_ = makeFIFO(path) // another process may have been first
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	// Open for writing too, the FIFO does not end between builds.
	requests, err := openFIFO(root, requestsFile, os.O_RDWR)
	if err != nil {
		return err
	}
	_ = l.requests.Close() // it may be nil
	l.requests = requests
	go answerAll(requests, userCache, home)
	return nil
}

func openFIFO(root *os.Root, name string, flags int) (*os.File, error) {
	file, err := root.OpenFile(name, flags, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || info.Mode().Type() != fs.ModeNamedPipe {
		return nil, errors.Join(fmt.Errorf("%s is no FIFO", name), file.Close())
	}
	return file, nil
}

func answerAll(requests io.Reader, userCache, home string) {
	// A read takes all that the FIFO can hold, so no request is split between two processes.
	lines := bufio.NewReaderSize(requests, 64<<10)
	for {
		line, err := lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
		var action []byte
		var name string
		if _, err := fmt.Sscanf(string(line), "%x %s\n", &action, &name); err == nil && len(action) == len(id{}) {
			_ = answer(id(action), name, userCache, home) // the run builds what it does not get
		}
	}
}

func answer(action id, name, userCache, home string) error {
	top, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer top.Close()
	// The dot makes it an error, and no wait, if a run has put a FIFO in the folder's place.
	own, err := top.OpenRoot(Folder() + "/.")
	if err != nil {
		return err
	}
	defer own.Close()
	reply, err := openFIFO(own, replyFile(name), os.O_WRONLY|syscall.O_NONBLOCK)
	if err != nil {
		return err
	}
	defer reply.Close()
	err = lend(action, userCache, store{own})
	_ = reply.SetWriteDeadline(time.Now().Add(time.Second)) // without deadlines, a write to a full FIFO fails at once
	_, failed := reply.Write([]byte{'\n'})
	return errors.Join(err, failed)
}

func lend(action id, userCache string, to store) error {
	root, err := os.OpenRoot(userCache)
	if err != nil {
		return err
	}
	defer root.Close()
	e, _, found := lookup(root, action)
	if !found {
		return nil
	}
	file, err := root.Open(e.output.file("d"))
	if err != nil {
		return err
	}
	defer file.Close()
	if !mayLend(io.NewSectionReader(file, 0, e.size)) {
		return nil
	}
	return to.put(action, e, file)
}

// mayLend reports whether an output follows from the inputs that its action's ID covers. That of a
// test does not: it ran unconfined, and may have printed anything that the user can read. Nor does a
// module's index, whose ID covers the names and times of files and not their content.
func mayLend(output *io.SectionReader) bool {
	const window = 4 << 10
	head, tail := make([]byte, min(output.Size(), 16)), make([]byte, min(output.Size(), window))
	_, headErr := output.ReadAt(head, 0)
	_, tailErr := output.ReadAt(tail, output.Size()-int64(len(tail)))
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case output.Size() == 0:
		return true
	case headErr != nil, tailErr != nil:
		return false
	case starts("!<arch>\n"):
		return true
	}
	// The go command keeps a test's log, its coverage, and its output if it passed, which then ends
	// with the line that says so.
	return !starts("go index ") && !starts("# test log\n") && !starts("mode: ") && !bytes.Contains(tail, []byte("ok  \t"))
}
