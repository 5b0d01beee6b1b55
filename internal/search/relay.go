package search

import "sync"

// maxWaitingBytes bounds the results that wait for an earlier batch to finish.
const maxWaitingBytes = 256 << 10

// relay is a reorder buffer: it hands the results of numbered batches, which run in parallel, to one
// consumer in the order of their numbers. Batches must start in that order, so that the earliest
// unfinished one never waits.
type relay struct {
	mu      sync.Mutex
	moved   sync.Cond
	consume func(result) bool
	stopped bool
	// head is the earliest unfinished batch. Its results go straight to the consumer.
	head         int
	finished     []bool
	waiting      map[int][]result
	waitingBytes int
}

func newRelay(batches int, consume func(result) bool) *relay {
	r := &relay{consume: consume, finished: make([]bool, batches), waiting: map[int][]result{}}
	r.moved.L = &r.mu
	return r
}

// send passes on a result of a batch, and reports whether more are wanted.
func (r *relay) send(batch int, item result) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for batch != r.head && !r.stopped && r.waitingBytes > maxWaitingBytes {
		r.moved.Wait()
	}
	switch {
	case r.stopped:
	case batch == r.head:
		r.deliver(item)
	default:
		r.waiting[batch] = append(r.waiting[batch], item.clone())
		r.waitingBytes += item.size()
	}
	return !r.stopped
}

// finish says that a batch has sent everything, and reports whether more is wanted.
func (r *relay) finish(batch int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished[batch] = true
	for r.head < len(r.finished) && r.finished[r.head] {
		r.head++
		for _, item := range r.waiting[r.head] {
			r.waitingBytes -= item.size()
			r.deliver(item)
		}
		delete(r.waiting, r.head)
		r.moved.Broadcast()
	}
	return !r.stopped
}

func (r *relay) deliver(item result) {
	if !r.stopped && !r.consume(item) {
		r.stopped = true
		r.moved.Broadcast()
	}
}

// abandon releases the batches that wait for one that will never finish.
func (r *relay) abandon() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	r.moved.Broadcast()
}
