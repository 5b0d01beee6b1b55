//go:build !amd64

package match

func runLanes(table []state, columns *[256]uint8, buf []byte, starts *[laneCount]int, states *[laneCount]state, limit int) int {
	return runLanesInGo(table, columns, buf, starts, states, limit)
}
