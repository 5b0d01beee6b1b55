package patch

import "math"

// box is a part of the edit graph: a[x0:x1] against b[y0:y1].
type box struct{ x0, x1, y0, y1 int }

// aligner is the linear-space search of Myers's "An O(ND) Difference Algorithm and Its Variations".
// Diagonal k holds the points with x-y = k.
type aligner struct {
	a, b []int32
	// forward and backward hold the furthest x on each diagonal, at index k+origin.
	forward, backward []int32
	origin            int
	maxCost           int
}

// markDifferences marks the lines of a and b that are not in their longest common subsequence.
func markDifferences(a, b sequence) {
	diagonals := len(a.classes) + len(b.classes) + 3
	// The whole search takes about diagonals*maxCost steps at worst, so huge texts get a lower bound.
	const minCost, usualCost, totalSteps = 8, 256, 1 << 27
	search := aligner{
		a: a.classes, b: b.classes,
		forward: make([]int32, diagonals), backward: make([]int32, diagonals),
		origin:  len(b.classes) + 1,
		maxCost: max(minCost, min(max(usualCost, roughRoot(diagonals)), totalSteps/diagonals)),
	}
	pending := []box{{0, len(a.classes), 0, len(b.classes)}}
	for len(pending) > 0 {
		part := search.shrink(pending[len(pending)-1])
		pending = pending[:len(pending)-1]
		if part.x0 == part.x1 || part.y0 == part.y1 {
			a.mark(part.x0, part.x1)
			b.mark(part.y0, part.y1)
			continue
		}
		x, y := search.midpoint(part)
		pending = append(pending, box{x, part.x1, y, part.y1}, box{part.x0, x, part.y0, y})
	}
}

func (s *aligner) shrink(p box) box {
	for p.x0 < p.x1 && p.y0 < p.y1 && s.a[p.x0] == s.b[p.y0] {
		p.x0, p.y0 = p.x0+1, p.y0+1
	}
	for p.x0 < p.x1 && p.y0 < p.y1 && s.a[p.x1-1] == s.b[p.y1-1] {
		p.x1, p.y1 = p.x1-1, p.y1-1
	}
	return p
}

// frontier is the diagonals low, low+2, … high that one direction of the search has reached.
type frontier struct{ low, high int }

func (f frontier) has(k int) bool { return f.low <= k && k <= f.high }

// widen takes the frontier one edit further within p, and fences it with values that never win.
func (s *aligner) widen(f frontier, p box, reach []int32, fence int32) frontier {
	f.low--
	if f.low < p.x0-p.y1 {
		f.low += 2
	} else {
		reach[s.origin+f.low-1] = fence
	}
	f.high++
	if f.high > p.x1-p.y0 {
		f.high -= 2
	} else {
		reach[s.origin+f.high+1] = fence
	}
	return f
}

// midpoint finds where paths from p's two corners meet, or the best point reached within maxCost.
// Git's counterpart is xdl_split (xdiff/xdiffi.c).
func (s *aligner) midpoint(p box) (x, y int) {
	ahead, behind := frontier{p.x0 - p.y0, p.x0 - p.y0}, frontier{p.x1 - p.y1, p.x1 - p.y1}
	s.forward[s.origin+ahead.low], s.backward[s.origin+behind.low] = int32(p.x0), int32(p.x1)
	meetGoingForward := (ahead.low-behind.low)&1 != 0
	a, b := s.a[:p.x1], s.b[:p.y1]
	for range s.maxCost {
		ahead = s.widen(ahead, p, s.forward, -1)
		for k := ahead.high; k >= ahead.low; k -= 2 {
			i := s.origin + k
			x = int(max(s.forward[i-1]+1, s.forward[i+1]))
			for y = x - k; x < len(a) && y < len(b) && a[x] == b[y]; y++ {
				x++
			}
			s.forward[i] = int32(x)
			if meetGoingForward && behind.has(k) && int(s.backward[i]) <= x {
				return x, y
			}
		}
		behind = s.widen(behind, p, s.backward, math.MaxInt32)
		for k := behind.high; k >= behind.low; k -= 2 {
			i := s.origin + k
			x = int(min(s.backward[i-1], s.backward[i+1]-1))
			for y = x - k; x > p.x0 && y > p.y0 && a[x-1] == b[y-1]; y-- {
				x--
			}
			s.backward[i] = int32(x)
			if !meetGoingForward && ahead.has(k) && x <= int(s.forward[i]) {
				return x, y
			}
		}
	}
	return s.furthest(p, ahead, behind)
}

// furthest picks the point on either frontier that has come the longest way from its corner.
func (s *aligner) furthest(p box, ahead, behind frontier) (bestX, bestY int) {
	best := -1
	for k := behind.high; k >= behind.low; k -= 2 {
		x := max(int(s.backward[s.origin+k]), p.x0, p.y0+k)
		if gone := p.x1 + p.y1 - (2*x - k); gone > best {
			best, bestX, bestY = gone, x, x-k
		}
	}
	for k := ahead.high; k >= ahead.low; k -= 2 {
		x := min(int(s.forward[s.origin+k]), p.x1, p.y1+k)
		if gone := 2*x - k - (p.x0 + p.y0); gone > best {
			best, bestX, bestY = gone, x, x-k
		}
	}
	return bestX, bestY
}
