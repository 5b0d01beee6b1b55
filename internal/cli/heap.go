package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go's default lets the heap double between collections, from 4 MB. A first search or diff then
// collects four or five times while it builds what it will keep, and a server that holds a large tree
// takes twice what it needs. So the heap may grow to smallHeap, and past that by half.
const (
	smallHeap   = 16 << 20
	leastGrowth = 50
	// mostGrowth makes the runtime's own floor, 4 MiB for each 100, equal to smallHeap.
	mostGrowth = 100 * smallHeap / (4 << 20)
)

// paceCollector sets the collector's percentage now and after each collection, unless the operator has set GOGC.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var pace func(percent int)
	pace = func(percent int) {
		debug.SetGCPercent(percent)
		// The pointer keeps the object out of the tiny allocator, whose blocks may outlive it.
		runtime.AddCleanup(new(*int), func(struct{}) {
			metrics.Read(live)
			pace(growthFor(live[0].Value.Uint64()))
		}, struct{}{})
	}
	pace(mostGrowth)
}

// growthFor gives the percentage by which a heap with this much in use may grow.
func growthFor(live uint64) int {
	return min(max(int(100*smallHeap/max(live, 1))-100, leastGrowth), mostGrowth)
}
