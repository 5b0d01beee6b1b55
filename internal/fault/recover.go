package fault

import (
	"fmt"
	"runtime"
	"strings"
)

// Recover, deferred, turns a panic into an internal error in *err. Every goroutine needs its own.
func Recover(err *error) {
	value := recover()
	if value == nil {
		return
	}
	// A panic's value may quote the bytes being worked on, so only the runtime's own are shown.
	cause := fmt.Sprintf("a value of type %T", value)
	if runtimeErr, ok := value.(runtime.Error); ok {
		cause = runtimeErr.Error()
	}
	*err = New(Internal, "panic in %s: %s", panicSite(), cause)
}

func panicSite() string {
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(4, callers[:])])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s line %d", frame.Function, frame.Line)
		}
	}
}
