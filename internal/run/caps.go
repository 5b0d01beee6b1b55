package run

import (
	"time"

	"paddock/internal/fault"
	"paddock/internal/sandbox"
	"paddock/internal/text"
	"paddock/internal/workspace/scratch"
)

// every repeats a check, with at most a twentieth of a core, and ends the job once it fails.
func (g *Group) every(interval time.Duration, check func() error) {
	timer := time.NewTimer(interval)
	defer timer.Stop()
	for {
		select {
		case <-g.life.Done():
			return
		case <-timer.C:
		}
		began := time.Now()
		if err := check(); err != nil {
			g.Job.stop(err)
		}
		timer.Reset(max(interval, 20*time.Since(began)))
	}
}

// enforceCaps starts a watchdog for each cap that the kernel may not hold.
func (g *Group) enforceCaps(root string) {
	const often = 100 * time.Millisecond
	caps := g.Job.Caps
	if caps.Memory > 0 {
		go g.every(often, g.checkMemory)
	}
	if caps.MinFree > 0 {
		go g.every(often, freeSpaceCheck(g.runner.sandbox.WrittenFolders(root), caps.MinFree))
	}
	if tmp, err := g.shared.Tmp(); err == nil && caps.Tmp > 0 { // without the folder no program starts
		go g.every(5*often, tmpCheck(tmp, caps.Tmp))
	}
}

func (g *Group) checkMemory() error {
	g.mu.Lock()
	box := g.box
	g.mu.Unlock()
	if box != nil && box.PassedMemory(g.Job.Caps.Memory, g.Running()) {
		return errMemory(g.Job.Caps)
	}
	return nil
}

func errMemory(caps sandbox.Caps) error {
	return fault.New(fault.TooLarge, "the job took over %s of memory, the cap of [sandbox] max_memory_mb", text.Size(caps.Memory)).
		WithHint("run less at once, as with fewer workers, or the operator can raise the cap")
}

// tmpCheck spares a job that finds the folder full, as it may be the one that empties it.
func tmpCheck(tmp *scratch.Tmp, limit int64) func() error {
	last := tmp.LastSize()
	return func() error {
		size := tmp.Size()
		if size > limit && size > last {
			return ErrTmpFull(limit)
		}
		last = size
		return nil
	}
}

// ErrTmpFull is the error for a temporary folder that has passed its cap.
func ErrTmpFull(limit int64) error {
	return fault.New(fault.TooLarge, "/tmp holds over %s, the cap of [sandbox] max_tmp_mb", text.Size(limit)).
		WithHint("remove what is no longer needed there, or the operator can raise the cap")
}

// freeSpaceCheck bounds what no walk could follow: the workspace, the home folder, and files that are
// deleted but open. On a volume that is short of room already, a job may still write a little.
func freeSpaceCheck(folders []string, least int64) func() error {
	const allowance = 32 << 20
	floors := make([]int64, len(folders))
	for i, folder := range folders {
		free, _ := scratch.Free(folder)
		floors[i] = min(least, free-allowance)
	}
	return func() error {
		for i, folder := range folders {
			if free, known := scratch.Free(folder); known && free < floors[i] {
				return fault.New(fault.TooLarge, "a disk that the job writes has under %s free, the floor of [sandbox] min_free_mb", text.Size(least)).
					WithHint("remove what the job wrote, or the person must make room")
			}
		}
		return nil
	}
}
