package proc

import (
	"bytes"
	"context"
	"encoding/gob"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"

	"paddock/internal/fault"
)

const (
	// WorkerMemory is the most that a worker may hold.
	WorkerMemory = 512 << 20
	// maxWorkerReply keeps a job's output from costing the server what the cap spared it.
	maxWorkerReply = 64 << 20
	// maxBusyWorkers bounds the memory of all workers together.
	maxBusyWorkers = 4
)

var busyWorkers = make(chan struct{}, maxBusyWorkers)

// Job is work that a client can make endless or enormous and that cannot be interrupted from
// within. It runs in a worker: Paddock's own binary, started again with no environment, no
// workspace and a memory cap. Since no other program is involved, every profile may run one.
//
// In and Out travel as gob. Each Job must be passed to WorkerMain.
type Job[In, Out any] struct {
	Name string
	// Run is called in the worker, one request at a time.
	Run func(In) (Out, error)
}

type workerReply[Out any] struct {
	Value Out
	Err   *fault.Error
}

// Call runs one request in a worker of its own.
func (j Job[In, Out]) Call(ctx context.Context, request In) (Out, error) {
	pool := j.Pool()
	defer pool.Close()
	return pool.Call(ctx, request)
}

// Pool gives workers for many requests. The caller closes it.
func (j Job[In, Out]) Pool() *WorkerPool[In, Out] { return &WorkerPool[In, Out]{job: j.Name} }

// WorkerPool starts as many workers as it has calls at once, and keeps them until Close.
type WorkerPool[In, Out any] struct {
	job  string
	mu   sync.Mutex
	idle []*worker
}

// Call runs one request. If ctx ends first, the worker is killed and ctx's error returned. A worker
// that passes WorkerMemory gives too_large.
func (p *WorkerPool[In, Out]) Call(ctx context.Context, request In) (Out, error) {
	var reply workerReply[Out]
	select {
	case busyWorkers <- struct{}{}:
		defer func() { <-busyWorkers }()
	case <-ctx.Done():
		return reply.Value, ctx.Err()
	}
	w, err := p.take()
	if err != nil {
		return reply.Value, err
	}
	spare := context.AfterFunc(ctx, func() { _ = w.cmd.Process.Kill() })
	w.output.N = maxWorkerReply
	err = w.requests.Encode(&request)
	if err == nil {
		err = w.replies.Decode(&reply)
	}
	if !spare() {
		w.stop()
		return reply.Value, ctx.Err()
	}
	if err != nil {
		w.stop()
		return reply.Value, w.exitError()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
	if reply.Err != nil {
		return reply.Value, reply.Err
	}
	return reply.Value, nil
}

// Close ends the workers. No Call may be running.
func (p *WorkerPool[In, Out]) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.idle {
		w.stop()
	}
	p.idle = nil
}

func (p *WorkerPool[In, Out]) take() (*worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		w := p.idle[last]
		p.idle = p.idle[:last]
		return w, nil
	}
	// A binary that did not call WorkerMain would take the worker's arguments for its own.
	if findJob(p.job) == nil {
		return nil, fault.New(fault.Internal, "the job %q was not passed to proc.WorkerMain", p.job)
	}
	w, err := startWorker(p.job)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "cannot start a worker process: %v", err)
	}
	return w, nil
}

type worker struct {
	cmd      *exec.Cmd
	requests *gob.Encoder
	replies  *gob.Decoder
	output   io.LimitedReader
	stderr   headBuffer
}

func startWorker(job string) (*worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	w := &worker{}
	w.cmd = &exec.Cmd{
		Path: self, Args: []string{self, workerArgument, job}, Env: []string{},
		Dir: filepath.VolumeName(self) + string(filepath.Separator), Stderr: &w.stderr,
	}
	// This name still leads to the running code after the binary has been upgraded or removed.
	if _, err := os.Stat("/proc/self/exe"); err == nil && runtime.GOOS == "linux" {
		w.cmd.Path = "/proc/self/exe"
	}
	input, err := w.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	w.output.R, err = w.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.requests, w.replies = gob.NewEncoder(input), gob.NewDecoder(&w.output)
	return w, w.cmd.Start()
}

func (w *worker) stop() {
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait()
}

// exitError never quotes the worker, whose crash report may hold what it was working on.
func (w *worker) exitError() error {
	if w.output.N <= 0 {
		return fault.New(fault.TooLarge, "the result is over %d MiB", maxWorkerReply>>20)
	}
	for _, sign := range []string{outOfMemory, "cannot allocate memory", "failed to allocate", "stack overflow"} {
		if bytes.Contains(w.stderr, []byte(sign)) {
			return fault.New(fault.TooLarge, "the work needed more than %d MiB of memory and was stopped", WorkerMemory>>20)
		}
	}
	return fault.New(fault.Internal, "the worker process ended early (%s)", w.cmd.ProcessState)
}

// headBuffer keeps the start of what is written to it.
type headBuffer []byte

func (h *headBuffer) Write(p []byte) (int, error) {
	const kept = 1024
	*h = append(*h, p[:min(len(p), kept-len(*h))]...)
	return len(p), nil
}
