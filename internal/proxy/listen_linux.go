package proxy

import (
	"fmt"
	"net"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// ServeOn serves on a free loopback port of the network namespace in which an IPv4 socket was made. A
// socket stays in that namespace whoever holds it, so nothing listens on the host's network.
func (p *Proxy) ServeOn(socket *os.File, observe Observer) (*Server, error) {
	listener, err := listenOn(socket, netip.AddrPortFrom(loopback4, 0))
	if err != nil {
		return nil, err
	}
	return p.serve(listener, observe), nil
}

// ForwardOn serves a Forward in the namespace of a socket, which is of the family of its address.
func (p *Proxy) ForwardOn(socket *os.File, forward Forward, observe Observer) (*Server, error) {
	listener, err := listenOn(socket, forward.From)
	if err != nil {
		return nil, err
	}
	return p.forward(listener, forward.To, observe), nil
}

// listenOn leaves the file to its caller to close.
func listenOn(socket *os.File, at netip.AddrPort) (net.Listener, error) {
	var address unix.Sockaddr = &unix.SockaddrInet6{Addr: at.Addr().As16(), Port: int(at.Port())}
	if at.Addr().Is4() {
		address = &unix.SockaddrInet4{Addr: at.Addr().As4(), Port: int(at.Port())}
	}
	err := unix.Bind(int(socket.Fd()), address)
	if err == nil {
		err = unix.Listen(int(socket.Fd()), unix.SOMAXCONN)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", at, err)
	}
	return net.FileListener(socket)
}
