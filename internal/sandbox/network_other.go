//go:build !linux

package sandbox

import "paddock/internal/proxy"

// prepareProxy opens the named ports of the loopback directly, as programs send nothing for it to a proxy.
func (sp *spec) prepareProxy(through *proxy.Proxy) {
	for _, forward := range through.Rules.Forwards() {
		sp.NamedPorts = append(sp.NamedPorts, int(forward.From.Port()))
	}
}

// serveProxy listens on the host's loopback, where the secret in its URL keeps other programs out.
func serveProxy(through *proxy.Proxy, _ boxStarter, _ *Shared, observe proxy.Observer) (*proxy.Server, error) {
	return through.ServeOnHost(observe)
}
