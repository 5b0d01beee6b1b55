package run

import (
	"slices"
	"sync"

	"paddock/internal/proxy"
)

// Auditor hears of each connection through the proxy. job is "" for a forwarded port, which all the
// jobs of a session share.
type Auditor func(job string, connection proxy.Connection)

// maxFailedTargets is more than a reply has room for.
const maxFailedTargets = 64

// Connections keeps those of a job that failed, since programs seldom say why. It is safe for
// concurrent use.
type Connections struct {
	mu     sync.Mutex
	failed []proxy.Connection
}

// Failed gives the last attempt at each target, if that failed.
func (c *Connections) Failed() []proxy.Connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.failed)
}

func (c *Connections) add(connection proxy.Connection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failed = slices.DeleteFunc(c.failed, func(earlier proxy.Connection) bool { return earlier.Target == connection.Target })
	if connection.Err != nil && len(c.failed) < maxFailedTargets {
		c.failed = append(c.failed, connection)
	}
}

// observe is the job's proxy.Observer.
func (j *Job) observe(connection proxy.Connection) {
	id := ""
	if !connection.Forwarded {
		id = j.ID
		j.Connections.add(connection)
	}
	if j.Audit != nil {
		j.Audit(id, connection)
	}
}
