package sandbox

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A spawner starts processes where Paddock itself cannot: inside a box, or in the loopback's
// namespace. Each request is one message on its socket, which carries descriptors (unix(7),
// SCM_RIGHTS): a channel for the rest of the exchange, then the child's files. On the channel go the
// request, the child's id, and later its status. Closing the channel kills the child's process group.
// All are socket pairs, so nothing listens and nothing has an address.

type spawnRequest struct {
	Path, Dir string
	Args, Env []string
}

type spawnReply struct {
	PID   int
	Errno syscall.Errno
}

const maxSpawnFiles = 6

func socketPair(kind int) (ours, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err == nil && kind == unix.SOCK_STREAM {
		// Go's poller then serves them, so that Close ends a read.
		err = errors.Join(unix.SetNonblock(pair[0], true), unix.SetNonblock(pair[1], true))
	}
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket"), nil
}

// spawner is Paddock's end.
type spawner struct{ socket *os.File }

var errSpawnerGone = errors.New("the sandbox has ended")

// spawn gives the child these files from descriptor 0 on, and /dev/null for a nil one.
func (s *spawner) spawn(request spawnRequest, files []*os.File) (*spawned, error) {
	channel, theirs, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	given, descriptors := make([]byte, len(files)), []int{int(theirs.Fd())}
	for i, file := range files {
		if file != nil {
			given[i], descriptors = 1, append(descriptors, int(file.Fd()))
		}
	}
	err = unix.Sendmsg(int(s.socket.Fd()), given, unix.UnixRights(descriptors...), nil, unix.MSG_NOSIGNAL)
	_ = theirs.Close()
	child := &spawned{channel: channel, replies: gob.NewDecoder(channel)}
	var reply spawnReply
	if err != nil || gob.NewEncoder(channel).Encode(request) != nil || child.replies.Decode(&reply) != nil {
		child.Kill()
		return nil, errSpawnerGone
	}
	if reply.Errno != 0 {
		child.Kill()
		return nil, reply.Errno
	}
	child.pid = reply.PID
	return child, nil
}

// spawned implements proc.Remote.
type spawned struct {
	channel *os.File
	replies *gob.Decoder
	pid     int
}

func (c *spawned) PID() int { return c.pid }

func (c *spawned) Kill() { _ = c.channel.Close() }

func (c *spawned) Wait() (status int) {
	if c.replies.Decode(&status) != nil {
		return 128 + int(unix.SIGKILL)
	}
	return status
}

// children are the processes that a spawner has started and not yet reaped.
type children struct {
	mu      sync.Mutex
	replies map[int]*gob.Encoder
}

// serveSpawns is the other end. It returns when Paddock closes the socket. start is called on the
// caller's thread, whose restrictions the child inherits.
func serveSpawns(socket int, start func(spawnRequest, []uintptr) (pid int, err error)) {
	running := &children{replies: map[int]*gob.Encoder{}}
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, unix.SIGCHLD)
	go func() {
		for range exits {
			running.reap()
		}
	}()
	null, err := unix.Open("/dev/null", unix.O_RDWR|unix.O_CLOEXEC, 0)
	given, rights := make([]byte, maxSpawnFiles), make([]byte, unix.CmsgSpace(4*(maxSpawnFiles+1)))
	for err == nil || errors.Is(err, unix.EINTR) {
		var count, size int
		count, size, _, _, err = unix.Recvmsg(socket, given, rights, unix.MSG_CMSG_CLOEXEC)
		if err != nil {
			continue
		}
		messages, _ := unix.ParseSocketControlMessage(rights[:size])
		if len(messages) == 0 {
			return
		}
		received, _ := unix.ParseUnixRights(&messages[0])
		files, next := slices.Repeat([]uintptr{uintptr(null)}, count), 1
		for i := range files {
			if given[i] == 1 && next < len(received) {
				files[i] = uintptr(received[next])
				next++
			}
		}
		_ = unix.SetNonblock(received[0], true)
		running.serve(os.NewFile(uintptr(received[0]), "channel"), func(request spawnRequest) (int, error) { return start(request, files) })
		for _, descriptor := range received[1:] {
			_ = unix.Close(descriptor)
		}
	}
}

// serve answers one request. Whatever it fails to send, Paddock sees the channel close.
func (c *children) serve(channel *os.File, start func(spawnRequest) (int, error)) {
	var request spawnRequest
	if gob.NewDecoder(channel).Decode(&request) != nil {
		_ = channel.Close()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	replies := gob.NewEncoder(channel)
	pid, err := start(request)
	if err != nil {
		errno := unix.EINVAL
		errors.As(err, &errno)
		_, _ = replies.Encode(spawnReply{Errno: errno}), channel.Close()
		return
	}
	c.replies[pid] = replies
	_ = replies.Encode(spawnReply{PID: pid})
	go func() {
		_, _ = io.Copy(io.Discard, channel)
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.replies[pid] == replies { // it is not reaped, so its id is still its own
			_, _ = unix.Kill(-pid, unix.SIGKILL), unix.Kill(pid, unix.SIGKILL)
		}
		_ = channel.Close()
	}()
}

// reap also collects orphans, as an init process must.
func (c *children) reap() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		if pid <= 0 && !errors.Is(err, unix.EINTR) {
			return
		}
		if replies := c.replies[pid]; replies != nil {
			delete(c.replies, pid)
			_ = replies.Encode(shellStatus(status))
		}
	}
}

// shellStatus gives death by a signal as a shell does.
func shellStatus(status unix.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
