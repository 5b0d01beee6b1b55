//go:build !linux

package sandbox

import "paddock/internal/proxy"

func (*spec) askForSockets(*proxy.Proxy) {}

// serveProxy listens on the host's loopback, where the secret in its URL keeps other programs out.
func serveProxy(through *proxy.Proxy, _ boxStarter, _ *Shared, observe proxy.Observer) (*proxy.Server, error) {
	return through.ServeOnHost(observe)
}
