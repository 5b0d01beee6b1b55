package sandbox

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"paddock/internal/proxy"
)

// A box's init process makes unbound sockets in the connection's network namespace and hands them to
// Paddock, which listens on them: one for the box's proxy, and one for each forwarded port.

func (sp *spec) prepareProxy(through *proxy.Proxy) {
	sp.SocketFamilies = []int{unix.AF_INET}
	for _, forward := range through.Rules.Forwards() {
		sp.SocketFamilies = append(sp.SocketFamilies, map[bool]int{true: unix.AF_INET, false: unix.AF_INET6}[forward.From.Addr().Is4()])
	}
}

// sendSockets runs in init, before any program. A family that the kernel lacks gives an empty message.
func (sp *spec) sendSockets(channel int) error {
	for _, family := range sp.SocketFamilies {
		var rights []byte
		socket, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err == nil {
			rights = unix.UnixRights(socket)
		}
		// Paddock reads only once the sandbox is built, so this must not wait for room.
		err = unix.Sendmsg(channel, []byte{0}, rights, nil, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
		_ = unix.Close(socket)
		if err != nil {
			return err
		}
	}
	return nil
}

var errNoSocket = errors.New("the sandbox gave no socket")

// withSocket calls use with the next socket that init has sent.
func withSocket(channel *os.File, use func(socket *os.File) (*proxy.Server, error)) (*proxy.Server, error) {
	rights := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(int(channel.Fd()), make([]byte, 1), rights, unix.MSG_DONTWAIT|unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	messages, _ := unix.ParseSocketControlMessage(rights[:size])
	if len(messages) == 0 {
		return nil, errNoSocket
	}
	received, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(received[0]), "socket")
	defer socket.Close()
	return use(socket)
}

// serveProxy starts a box's proxy. The first box also starts the forwards, which are the connection's
// as its loopback is.
func serveProxy(through *proxy.Proxy, starter boxStarter, shared *Shared, observe proxy.Observer) (*proxy.Server, error) {
	channel := starter.(*initBox).socket
	shared.mu.Lock()
	defer shared.mu.Unlock()
	server, err := withSocket(channel, func(socket *os.File) (*proxy.Server, error) { return through.ServeOn(socket, observe) })
	if err != nil {
		return nil, err
	}
	for _, forward := range through.Rules.Forwards() {
		// A port that is taken has its forward already. Those of ::1 fail where IPv6 is off.
		forwarding, err := withSocket(channel, func(socket *os.File) (*proxy.Server, error) { return through.ForwardOn(socket, forward, observe) })
		if err == nil {
			shared.loopback.forwards = append(shared.loopback.forwards, forwarding)
		} else if !errors.Is(err, unix.EADDRINUSE) && forward.From.Addr().Is4() {
			server.Close()
			return nil, err
		}
	}
	return server, nil
}
