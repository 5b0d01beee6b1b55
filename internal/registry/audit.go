package registry

import (
	"encoding/json"
	"io"
	"log"
	"sync"
	"time"

	"paddock/internal/fault"
	"paddock/internal/proxy"
	"paddock/internal/text"
)

// Caller names a remote client in the audit log.
type Caller struct {
	Client string `json:"client,omitempty"`
	Grant  string `json:"grant,omitempty"`
}

// auditRecord is one line of the audit log. Only Command could hold content.
type auditRecord struct {
	Time time.Time `json:"time"`
	Caller
	Tool       string   `json:"tool"`
	Via        string   `json:"via,omitempty"`
	Command    string   `json:"command,omitempty"`
	Paths      []string `json:"paths,omitempty"`
	MorePaths  int      `json:"more_paths,omitempty"`
	Job        string   `json:"job,omitempty"`
	Host       string   `json:"host,omitempty"`
	Address    string   `json:"address,omitempty"`
	Verdict    string   `json:"verdict"`
	DurationMS float64  `json:"duration_ms"`
}

const (
	maxAuditPaths        = 200
	maxAuditNameBytes    = 512
	maxAuditCommandBytes = 64 << 10
)

type auditLog struct {
	mu      sync.Mutex
	out     io.Writer
	failing bool
}

func (a *auditLog) record(tool string, call *Call, started time.Time, reply Reply) {
	if a.out == nil {
		return
	}
	call.mu.Lock()
	paths, command := call.paths, call.command
	call.mu.Unlock()
	entry := auditRecord{
		Caller:     call.Session.Caller,
		Time:       started.UTC(),
		Tool:       text.Clip(tool, maxAuditNameBytes),
		Via:        call.via,
		Command:    text.Clip(command, maxAuditCommandBytes),
		MorePaths:  max(len(paths)-maxAuditPaths, 0),
		Verdict:    "ok",
		DurationMS: millisecondsSince(started),
	}
	for _, path := range paths[:len(paths)-entry.MorePaths] {
		entry.Paths = append(entry.Paths, text.Clip(path, maxAuditNameBytes))
	}
	if reply.Err != nil {
		entry.Verdict = string(reply.Err.Code)
	}
	a.write(entry)
}

// RecordConnection gives a connection of one of the call's programs its own line in the audit log. It
// may be called after the call has ended.
func (c *Call) RecordConnection(job string, connection proxy.Connection) {
	if c.registry.audit.out == nil {
		return
	}
	entry := auditRecord{
		Caller: c.Session.Caller, Time: connection.Started.UTC(), Tool: "proxy", Verdict: "ok", DurationMS: millisecondsSince(connection.Started),
		Job: job, Host: connection.Target.String(), Address: connection.Address,
	}
	if connection.Refused() {
		entry.Verdict = string(fault.Denied)
	} else if connection.Err != nil {
		entry.Verdict = string(fault.Unavailable)
	}
	c.registry.audit.write(entry)
}

func millisecondsSince(started time.Time) float64 {
	return float64(time.Since(started).Microseconds()) / 1000
}

func (a *auditLog) write(entry auditRecord) {
	a.mu.Lock()
	defer a.mu.Unlock()
	err := json.NewEncoder(a.out).Encode(entry)
	if err != nil && !a.failing {
		log.Printf("cannot write the audit log: %v", err)
	}
	a.failing = err != nil
}
