package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Reading pauses while this much is unanswered, so a client that floods cannot exhaust memory.
const (
	maxPendingCalls = 256
	maxPendingBytes = 2 * MaxRequestBytes
)

// stream carries MCP as one JSON message a line. Unlike the SDK's transport it answers a bad line
// and goes on, and at the end of the input it lets every call finish.
type stream struct {
	lines *lineReader
	queue []queued // messages read but not yet handed to the SDK; only Read touches it
	ended func()   // called when the input ends
	// shortcut is nil until the session exists.
	shortcut atomic.Pointer[shortcut]

	writing sync.Mutex
	out     io.Writer
	broken  chan error // takes the first failure to write

	mu           sync.Mutex
	changed      sync.Cond
	pending      map[jsonrpc.ID]*pendingCall
	pendingBytes int
	unanswered   int // pending calls, and those whose answer is being written
	closed       bool
}

type queued struct {
	raw   []byte
	batch *batch
}

type pendingCall struct {
	size      int
	batch     *batch
	cancelled bool
	// cancel is set for a call that took the shortcut. Only Read touches it.
	cancel context.CancelFunc
}

// batch gathers the responses to a batch (JSON-RPC 2.0, section 6), which MCP revision 2025-03-26
// requires servers to take.
type batch struct {
	open    int
	answers [][]byte
}

func newStream(in io.Reader, out io.Writer) *stream {
	s := &stream{lines: newLineReader(in, MaxRequestBytes), ended: func() {}, out: out, broken: make(chan error, 1), pending: map[jsonrpc.ID]*pendingCall{}}
	s.changed.L = &s.mu
	return s
}

func (s *stream) Connect(context.Context) (mcp.Connection, error) { return s, nil }

func (s *stream) SessionID() string { return "" }

func (s *stream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.changed.Broadcast()
	return nil
}

// await blocks until ready holds, and reports whether the stream is still open.
func (s *stream) await(ready func() bool) (open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.closed && !ready() {
		s.changed.Wait()
	}
	return !s.closed
}

// drain waits until every call has been answered.
func (s *stream) drain() { s.await(func() bool { return s.unanswered == 0 }) }

func (s *stream) Read(context.Context) (jsonrpc.Message, error) {
	for s.await(func() bool { return s.unanswered < maxPendingCalls && s.pendingBytes < maxPendingBytes }) {
		if len(s.queue) == 0 {
			if err := s.readLine(); err != nil {
				s.ended()
				s.drain()
				return nil, err
			}
			continue
		}
		next := s.queue[0]
		s.queue[0], s.queue = queued{}, s.queue[1:]
		message, refusal := decode(next.raw)
		request, _ := message.(*jsonrpc.Request)
		if request != nil && request.IsCall() {
			call := &pendingCall{size: len(request.Params), batch: next.batch}
			refusal = s.admit(request.ID, call)
			if refusal == nil {
				call.cancel = s.shortcut.Load().start(request, s.respond)
				if call.cancel != nil {
					continue
				}
				return completeDiscover(request), nil
			}
		} else if request != nil && request.Method == "notifications/cancelled" {
			s.markCancelled(request.Params)
		}
		s.answer(next.batch, refusal)
		if refusal == nil {
			return message, nil
		}
	}
	return nil, io.EOF
}

// readLine queues the messages of the next line.
func (s *stream) readLine() error {
	// Yield, so that the last call's goroutine runs now. It is in this thread's run queue, and a
	// blocking read would leave it there until another thread woke and stole it.
	runtime.Gosched()
	line, oversized, err := s.lines.next()
	if err != nil {
		return err
	}
	if oversized {
		s.writeLine(refuseOversized(salvageID(line)))
		return nil
	}
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))) // PowerShell pipes start with the mark
	var members []json.RawMessage
	switch {
	case len(line) == 0:
	case line[0] != '[':
		s.queue = append(s.queue, queued{raw: line})
	case countsOver(line, maxPendingCalls):
		s.writeLine(refuseLongBatch())
	case json.Unmarshal(line, &members) != nil || len(members) == 0:
		s.queue = append(s.queue, queued{raw: line})
	default:
		group := &batch{open: len(members)}
		for _, member := range members {
			s.queue = append(s.queue, queued{raw: member, batch: group})
		}
	}
	return nil
}

// countsOver reports whether a JSON array has more than limit members, without keeping them.
func countsOver(array []byte, limit int) bool {
	var members []struct{}
	_ = json.Unmarshal(array, &members) // members of a wrong type are still counted
	return len(members) > limit
}

// admit records a call as pending, or returns its refusal.
func (s *stream) admit(id jsonrpc.ID, call *pendingCall) (refusal []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending[id] != nil {
		return refuse(nil, jsonrpc.CodeInvalidRequest, "the id belongs to a request that is still running")
	}
	s.pending[id] = call
	s.pendingBytes += call.size
	s.unanswered++
	return nil
}

// markCancelled suppresses a call's response (MCP, "Cancellation"). The SDK cancels the work that it began.
func (s *stream) markCancelled(params json.RawMessage) {
	id := cancelledID(params)
	s.mu.Lock()
	defer s.mu.Unlock()
	if call := s.pending[id]; call != nil {
		call.cancelled = true
		if call.cancel != nil {
			call.cancel()
		}
	}
}

func (s *stream) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		s.respond(response)
		s.shortcut.Load().afterAnswer()
		return nil
	}
	line, err := jsonrpc.EncodeMessage(message)
	if err == nil {
		s.writeLine(line)
	}
	return err
}

func (s *stream) respond(response *jsonrpc.Response) {
	// The id is freed before the write, as the client may use it again once it has the answer.
	s.mu.Lock()
	call := s.pending[response.ID]
	delete(s.pending, response.ID)
	s.mu.Unlock()
	if call == nil {
		s.writeLine(encodeResponse(response))
		return
	}
	if call.cancelled {
		s.answer(call.batch, nil)
	} else {
		s.answer(call.batch, encodeResponse(response))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unanswered--
	s.pendingBytes -= call.size
	s.changed.Broadcast()
}

// answer settles one message, whose answer is nil if it gets none. A batch goes out when whole.
func (s *stream) answer(group *batch, answer []byte) {
	if group != nil {
		s.mu.Lock()
		if answer != nil {
			group.answers = append(group.answers, answer)
		}
		answer = nil
		group.open--
		if group.open == 0 && len(group.answers) > 0 {
			answer = append(append([]byte{'['}, bytes.Join(group.answers, []byte{','})...), ']')
		}
		s.mu.Unlock()
	}
	if answer != nil {
		s.writeLine(answer)
	}
}

// writeLine hides a write error from the SDK, which would stop answering calls and leave them
// pending.
func (s *stream) writeLine(line []byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, err := s.out.Write(append(line, '\n'))
	if err != nil && len(s.broken) == 0 {
		s.broken <- err
	}
}
