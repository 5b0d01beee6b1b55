package store

import "sync"

// windowSize is how much of a pack one system call reads. The objects that a walk needs lie close
// together, and most are small deltas.
const windowSize = 8 << 10

// windows is a direct-mapped cache of pack contents, in the role of git's pack windows. Its buffers are
// reused, so it never grows past 2 MiB.
var windows [256]window

type window struct {
	mu     sync.Mutex
	serial uint64 // of the pack, or 0
	start  int64
	data   []byte
}

// readAt returns the part of buffer that the pack could fill.
func (p *pack) readAt(buffer []byte, offset int64) ([]byte, error) {
	if len(buffer) >= windowSize {
		return p.data.readAt(buffer, offset)
	}
	filled := 0
	for filled < len(buffer) {
		n, err := p.copyFromWindow(buffer[filled:], offset+int64(filled))
		if err != nil {
			return nil, err
		}
		if n == 0 {
			break
		}
		filled += n
	}
	return buffer[:filled], nil
}

func (p *pack) copyFromWindow(buffer []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errCorrupt
	}
	start := offset - offset%windowSize
	w := &windows[(uint64(offset/windowSize)+p.serial*97)%uint64(len(windows))]
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.serial != p.serial || w.start != start {
		if w.data == nil {
			w.data = make([]byte, windowSize)
		}
		w.serial = 0
		data, err := p.data.readAt(w.data[:windowSize], start)
		if err != nil {
			return 0, err
		}
		w.serial, w.start, w.data = p.serial, start, data
	}
	return copy(buffer, w.data[min(int(offset-start), len(w.data)):]), nil
}
