package match

const (
	laneCount = 4
	// minLaneBytes is the least text for which setting up lanes pays.
	minLaneBytes = 512
)

// A lane is a stretch of whole lines, and how far the DFA has come in it.
type lane struct {
	at, end int
	state   state
	// found holds a position in each matching line so far.
	found []int
}

// sweep finds every matching line of buf, which ends with a line ending, and leaves them in the
// lanes. It returns false if the text must be searched the plain way.
//
// Each step of a DFA waits for the load of the step before, which leaves the processor mostly idle.
// Stepping through four parts of the text at once fills that time.
func (d *dfa) sweep(buf []byte, lanes *[laneCount]lane) bool {
	start, resets := 0, d.resets
	for i := range lanes {
		end := lineEnd(buf, max(start, (len(buf)-1)*(i+1)/laneCount))
		lanes[i] = lane{at: start, end: end, found: lanes[i].found[:0]}
		start = end
	}
	for {
		var states [laneCount]state
		var starts [laneCount]int
		shortest := len(buf)
		for i := range lanes {
			states[i], starts[i] = lanes[i].state, lanes[i].at
			shortest = min(shortest, lanes[i].end-lanes[i].at)
		}
		if shortest == 0 {
			break
		}
		steps := runLanes(d.table, &d.columns, buf, &starts, &states, shortest)
		d.bytesRead += laneCount * steps
		for i := range lanes {
			l := &lanes[i]
			l.state, l.at = states[i], l.at+steps
			if steps < shortest && d.table[l.state+state(d.columns[buf[l.at]])] < 0 {
				next, size := d.read(l.state, buf, l.at)
				if !l.moveOn(buf, next, size) || d.resets != resets {
					return false
				}
			}
		}
	}
	for i := range lanes {
		for l := &lanes[i]; l.at < l.end; {
			var next state
			next, l.at = d.run(l.state, buf[:l.end], l.at)
			if !l.moveOn(buf, next, 0) || d.resets != resets {
				return false
			}
		}
	}
	return true
}

// moveOn takes the outcome of reading a character of the given size, unless it is a failure.
func (l *lane) moveOn(buf []byte, next state, size int) bool {
	if next == stateMatched {
		l.found = append(l.found, l.at)
		l.state, l.at = stateStart, lineEnd(buf, l.at)
		return true
	}
	l.state, l.at = next, l.at+size
	return next >= 0
}

// runLanesInGo is runKnown for all lanes in step. It takes at most limit steps, which is above 0, updates
// the states, and returns how many it took.
func runLanesInGo(table []state, columns *[256]uint8, buf []byte, starts *[laneCount]int, states *[laneCount]state, limit int) int {
	b0, b1, b2, b3 := buf[starts[0]:][:limit], buf[starts[1]:][:limit], buf[starts[2]:][:limit], buf[starts[3]:][:limit]
	s0, s1, s2, s3 := int(states[0]), int(states[1]), int(states[2]), int(states[3])
	i := 0
	for ; i < limit; i++ {
		n0, n1 := int(table[s0+int(columns[b0[i]])]), int(table[s1+int(columns[b1[i]])])
		n2, n3 := int(table[s2+int(columns[b2[i]])]), int(table[s3+int(columns[b3[i]])])
		if n0|n1|n2|n3 < 0 {
			break
		}
		s0, s1, s2, s3 = n0, n1, n2, n3
	}
	*states = [laneCount]state{state(s0), state(s1), state(s2), state(s3)}
	return i
}
