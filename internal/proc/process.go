package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"paddock/internal/fault"
)

// Tree is a process and all of its descendants.
type Tree interface {
	// Kill ends them all. It is called once.
	Kill()
}

// Remote is a Tree whose first process is not Paddock's own child, as a sandbox's init has started it.
type Remote interface {
	Tree
	// PID is the id that the other processes of the sandbox know it by.
	PID() int
	// Wait gives its status as a shell would.
	Wait() int
}

// Process is a started program and everything that it starts.
type Process struct {
	cmd      *exec.Cmd
	tree     Tree
	killOnce sync.Once
	ends     pipeEnds
	done     chan struct{}
	status   int
	err      error
}

// PID is the program's process id.
func (p *Process) PID() int {
	if remote, ok := p.tree.(Remote); ok {
		return remote.PID()
	}
	return p.cmd.Process.Pid
}

// Done is closed once the program has exited, its tree has been ended and its output is copied.
func (p *Process) Done() <-chan struct{} { return p.done }

// Ended reports whether Done is closed.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait waits for Done and gives the exit status, which is -1 after a signal.
func (p *Process) Wait() (status int, err error) {
	<-p.done
	return p.status, p.err
}

// Stop is Kill that waits for Done.
func (p *Process) Stop() {
	p.Kill()
	<-p.done
}

// Kill ends the whole tree at once.
func (p *Process) Kill() {
	p.killOnce.Do(p.tree.Kill)
	if p.cmd.Process != nil {
		_ = p.cmd.Process.Kill() // in case the program itself left the tree
	}
}

func (p *Process) watch(forget func()) {
	defer close(p.done)
	defer forget()
	defer fault.Recover(&p.err)
	if remote, ok := p.tree.(Remote); ok {
		p.status = remote.Wait()
	} else {
		err := p.cmd.Wait()
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			p.err = err
		}
		p.status = p.cmd.ProcessState.ExitCode()
	}
	p.killOnce.Do(p.tree.Kill)
	p.ends.exited.Store(true)
	for _, file := range p.ends.copied {
		_ = file.SetDeadline(time.Now()) // Windows has none, but no descendant outlives its job object
	}
	p.err = errors.Join(p.err, p.ends.copies.Wait())
}

// output reads a child's stream. Once the child has exited, it reads what is left in the pipe however
// slowly that is taken, but does not wait long for a descendant that has kept the pipe open.
type output struct {
	pipe   *os.File
	exited *atomic.Bool
	late   int
}

func (o *output) Read(p []byte) (n int, err error) {
	const largestPipe, patience = 1 << 20, 150 * time.Millisecond
	// The first deadline may have passed only because this goroutine was not running.
	for tries := 0; tries < 2 && o.late <= largestPipe; {
		exited := o.exited.Load()
		if exited {
			_ = o.pipe.SetReadDeadline(time.Now().Add(patience))
			tries++
		}
		n, err = o.pipe.Read(p)
		if exited {
			o.late += n
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	return 0, io.EOF
}

// pipeEnds holds a child's pipes. They are made here because exec's own would make Wait last as
// long as any background descendant that holds one.
type pipeEnds struct {
	child   []*os.File // the child's ends, closed once it has them
	copied  []*os.File // our ends that copies serve
	callers []*os.File // our ends that the caller of Converse serves
	copies  errgroup.Group
	exited  atomic.Bool
}

func (e *pipeEnds) feed(cmd *exec.Cmd, input io.Reader) error {
	read, write, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd.Stdin = read
	e.child = append(e.child, read)
	e.copy(write, write, input)
	return nil
}

func (e *pipeEnds) collect(cmd *exec.Cmd, stdout, stderr io.Writer) (err error) {
	if stdout != nil {
		cmd.Stdout, err = e.drainInto(stdout)
		if err != nil {
			return err
		}
	}
	switch stderr {
	case nil:
	case stdout:
		cmd.Stderr = cmd.Stdout
	default:
		cmd.Stderr, err = e.drainInto(stderr)
	}
	return err
}

func (e *pipeEnds) drainInto(to io.Writer) (*os.File, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	e.child = append(e.child, write)
	e.copy(read, to, &output{pipe: read, exited: &e.exited})
	return write, nil
}

// copy closes our end when either side is finished, so a writer that takes no more stops the child
// as a broken pipe would in a shell.
func (e *pipeEnds) copy(ours *os.File, to io.Writer, from io.Reader) {
	e.copied = append(e.copied, ours)
	e.copies.Go(func() (err error) {
		defer fault.Recover(&err)
		defer closeAll([]*os.File{ours})
		_, _ = io.Copy(to, from)
		return nil
	})
}

func (e *pipeEnds) connect(cmd *exec.Cmd) (*duplex, error) {
	stdin, toChild, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	e.child, e.callers = append(e.child, stdin), append(e.callers, toChild)
	fromChild, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	e.child, e.callers = append(e.child, stdout), append(e.callers, fromChild)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	return &duplex{fromChild, toChild}, nil
}

type duplex struct{ fromChild, toChild *os.File }

func (d *duplex) Read(p []byte) (int, error)  { return d.fromChild.Read(p) }
func (d *duplex) Write(p []byte) (int, error) { return d.toChild.Write(p) }
func (d *duplex) Close() error                { return errors.Join(d.toChild.Close(), d.fromChild.Close()) }

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
