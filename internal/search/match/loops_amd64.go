package match

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2

// runLanes is runLanesInGo, for which the compiler runs out of registers.
//
//go:noescape
func runLanes(table []state, columns *[256]uint8, buf []byte, starts *[laneCount]int, states *[laneCount]state, limit int) int
