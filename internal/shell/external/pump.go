package external

import (
	"bytes"
	"errors"
	"sync"
	"sync/atomic"

	"paddock/internal/proc"
	"paddock/internal/run"
	"paddock/internal/shell/command"
)

// A script's commands take turns on one thread of control, while programs run by themselves. So a
// program's command never blocks on it. It moves what is ready, and then idles: in a pipeline that gives
// the next stage its turn, and at the end of one it sleeps until any program has news.

// Activity wakes a script that waits for its programs. The zero value is ready.
type Activity struct {
	mu   sync.Mutex
	next chan struct{}
}

// Next is closed by the first Wake from now on. Take it before looking for work, so that none is missed.
func (a *Activity) Next() <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.next == nil {
		a.next = make(chan struct{})
	}
	return a.next
}

// Wake says that a program has printed, read or ended.
func (a *Activity) Wake() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.next != nil {
		close(a.next)
		a.next = nil
	}
}

// pump joins one program to the streams of its command.
type pump struct {
	call     *command.Call
	activity *Activity
	// printed has both streams' output in the order that it came, until abandoned is closed.
	printed   chan chunk
	abandoned chan struct{}
	feed      *proc.Feed
	// masked and revealed are the last input, if it had secrets to put back.
	masked, revealed []byte
}

type chunk struct {
	data []byte
	from *stream
}

// stream takes one of a program's outputs to a sink.
type stream struct {
	*pump
	sink   command.Sink
	closed atomic.Bool
}

// Write runs beside the script. Its error closes the program's pipe, as a reader that has gone would.
func (s *stream) Write(data []byte) (int, error) {
	if !s.closed.Load() {
		select {
		case s.printed <- chunk{bytes.Clone(data), s}:
			s.activity.Wake()
			return len(data), nil
		case <-s.abandoned:
		}
	}
	return 0, command.ErrClosed
}

func (s *stream) deliver(data []byte) {
	write := s.sink.Write
	if file, direct := s.sink.(*TmpFile); direct {
		write = file.writeNow
	}
	if _, err := write(data); err != nil {
		s.closed.Store(true)
	}
}

// pump runs a program in a group, and sets the command's status.
func (p *Programs) pump(c *command.Call, group *run.Group, program proc.Command) error {
	m := &pump{call: c, activity: &p.Activity, printed: make(chan chunk, 4), abandoned: make(chan struct{})}
	program.Stdout = &stream{pump: m, sink: c.Stdout}
	program.Stderr = program.Stdout
	if c.Stderr != c.Stdout {
		program.Stderr = &stream{pump: m, sink: c.Stderr}
	}
	c.KeepBytes = true
	if c.Stdin != nil {
		m.feed = &proc.Feed{Wake: p.Activity.Wake}
		program.Feed = m.feed
	}
	process, err := p.start(group, program)
	if err == nil {
		p.watch(process)
		for wakeUp := p.Activity.Next(); c.Err() == nil && !m.over(process); wakeUp = p.Activity.Next() {
			if printed, fed := m.moveOutput(), m.moveInput(); !printed && !fed {
				p.Idle(wakeUp)
			}
		}
		close(m.abandoned)
		process.Stop()
		c.Status = statusOf(process)
		c.Refresh()
	}
	m.returnUnread()
	if errors.Is(err, errNoInterpreter) {
		return p.pump(c, group, underShell(program))
	}
	return err
}

func (p *Programs) watch(process *proc.Process) {
	go func() {
		<-process.Done()
		p.Activity.Wake()
	}()
}

func statusOf(process *proc.Process) int {
	const killed = 128 + 9
	status, _ := process.Wait() // its only errors are those of a stream whose reader has gone
	if status < 0 {
		return killed
	}
	return status
}

func (m *pump) over(process *proc.Process) bool { return process.Ended() && len(m.printed) == 0 }

func (m *pump) moveOutput() (moved bool) {
	select {
	case next := <-m.printed:
		next.from.deliver(next.data)
		return true
	default:
		return false
	}
}

func (m *pump) moveInput() (moved bool) {
	if m.feed == nil || !m.feed.Ready() {
		return false
	}
	in := m.call.Input()
	switch {
	case in.WouldWait():
		return false
	case !in.More():
		m.feed.End()
	case needsSecrets(m.call.Name) && mayStartPlaceholder(m.call.Script, in.Peek()):
		m.masked = in.All() // a key's lines may span many chunks
		m.revealed = reveal(m.call.Script, m.masked)
		m.feed.Send(m.revealed)
	default:
		for data := range in.Chunks() {
			m.feed.Send(bytes.Clone(data))
			break
		}
	}
	return true
}

// returnUnread leaves the input that the program did not read to the commands after it.
func (m *pump) returnUnread() {
	if m.feed == nil {
		return
	}
	unread := m.feed.Close()
	if !bytes.Equal(m.masked, m.revealed) {
		if len(unread) < len(m.revealed) {
			return // built-in commands get no part of a secret
		}
		unread = append(unread[:len(unread)-len(m.revealed)], m.masked...)
	}
	m.call.Stdin.Return(unread)
}
