//go:build !amd64 && !arm64

package match

// skip gives a position from at up to end such that the probes fire nowhere before it.
func (p *prefilter) skip(buf []byte, at, end int) int { return p.skipScalar(buf, at, end) }
