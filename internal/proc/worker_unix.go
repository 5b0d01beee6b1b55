//go:build unix

package proc

import (
	"runtime"
	"syscall"
	"time"
)

// capMemory watches the worker's own resident size, as macOS enforces no limit on it. Where the
// kernel can, it also refuses the one vast allocation that could outrun the watch.
func capMemory() error {
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // a crash leaves no file behind
	limitMappings()
	start, err := peakResident()
	if err != nil {
		return err
	}
	go func() {
		for range time.Tick(5 * time.Millisecond) {
			if now, err := peakResident(); err != nil || now > max(start, WorkerMemory) {
				exitWorker(outOfMemory)
			}
		}
	}()
	return nil
}

// peakResident may start high: Linux carries the parent's figure over.
func peakResident() (int64, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	peak := int64(usage.Maxrss) // it has 32 bits on some systems
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return peak, err
}
