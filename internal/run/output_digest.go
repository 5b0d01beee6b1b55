package run

import (
	"bytes"
	"fmt"
	"slices"

	"paddock/internal/run/failures"
)

// maxPieces bounds the cost of masking, which reads a margin round each piece.
const maxPieces = 100

// digest picks the pieces of a failed run's output that fit in room, their notices included.
func digest(store *outputStore, offset int, parts []span, found failures.Found, room int) []span {
	s := selection{store: store, notice: len(fmt.Sprintf(laterNotice, store.total, store.total)) + len("\n")}
	// The gap after the last piece has a notice too, and the first notice is longer.
	room -= s.notice + len(firstNotice) - len(laterNotice)
	within := func(share int) int { return min(s.cost+share, room) }
	start, end := parts[0], parts[len(parts)-1]

	summaries := slices.Clone(found[failures.Summary])
	slices.Reverse(summaries)
	s.addCores(summaries, within(room/8))
	s.growEnd(end, within(min(room/10, 1<<10)))

	// The last error may be what ended the run, however many were logged before it.
	errors := found[failures.Error]
	if n := len(errors); n > 2 {
		errors = slices.Concat(errors[:1], errors[n-1:], errors[1:n-1])
	}
	shown := s.addCores(slices.Concat(found[failures.Test], errors), room)
	s.addInTurn(shown, func(f failures.Failure) []span { return f.Detail }, within((room-s.cost)/2))
	repeats := s.addCores(found[failures.Repeat], within(max(room/4, min(room-s.cost, 1<<10))))
	s.addCores(found[failures.Name], within(room/4))
	s.addInTurn(shown, func(f failures.Failure) []span { return f.Detail }, room)
	s.addInTurn(repeats, func(f failures.Failure) []span { return f.Detail }, within(room/8))
	s.addInTurn(shown, func(f failures.Failure) []span { return f.Context }, within((room-s.cost)*2/3))
	for _, f := range shown {
		if slices.ContainsFunc(parts, func(part span) bool { return part.From <= f.From && f.To <= part.To }) {
			s.add(within((room-s.cost)/len(shown)), f.Span)
		}
	}

	if start.From == offset {
		s.growStart(start, within((room-s.cost)/3))
	}
	s.growEnd(end, room)
	return s.pieces
}

// selection is the pieces picked so far, in order and apart.
type selection struct {
	store  *outputStore
	pieces []span
	// cost is their bytes, and those of a notice for each.
	cost, notice int
	spare        []span
}

// add picks all of the spans if the cost then stays within limit, and otherwise none. It fills a
// gap that is shorter than its notice.
func (s *selection) add(limit int, spans ...span) bool {
	pieces := append(s.spare[:0], s.pieces...)
	for _, next := range spans {
		i, _ := slices.BinarySearchFunc(pieces, next.From-s.notice, func(piece span, from int) int { return piece.To - from })
		j := i
		for ; j < len(pieces) && pieces[j].From <= next.To+s.notice; j++ {
			next = span{From: min(next.From, pieces[j].From), To: max(next.To, pieces[j].To)}
		}
		pieces = slices.Replace(pieces, i, j, next)
	}
	cost := 0
	for _, piece := range pieces {
		cost += piece.Len() + s.notice
	}
	if cost > limit || len(pieces) > maxPieces {
		s.spare = pieces
		return false
	}
	s.pieces, s.spare, s.cost = pieces, s.pieces, cost
	return true
}

// addCores picks the core of each failure that fits, and gives those failures. Of a core that is
// over a fair share it first picks only what is within the share.
func (s *selection) addCores(list []failures.Failure, limit int) (shown []failures.Failure) {
	const leastShare = 700
	share := max((limit-s.cost)/max(len(list), 1), leastShare)
	for _, f := range list {
		core := slices.Clone(f.Core)
		size := 0
		for _, line := range core {
			size += line.Len()
		}
		// Long lines go from the end: the name and the message come first, and a place is short.
		for i := len(core) - 1; i > 1 && size > share; i-- {
			if line := core[i]; line.Len() > leastShare/4 {
				f.Detail = slices.Concat([]span{line}, f.Detail)
				size, core = size-line.Len(), slices.Delete(core, i, i+1)
			}
		}
		if s.add(limit, core...) {
			shown = append(shown, f)
		}
	}
	return shown
}

// addInTurn gives each failure the same number of bytes a round, until none has a line that fits.
func (s *selection) addInTurn(list []failures.Failure, lines func(failures.Failure) []span, limit int) {
	const bytesPerRound = 128
	queues, credit := make([][]span, len(list)), make([]int, len(list))
	for i, f := range list {
		queues[i] = lines(f)
	}
	for waiting := true; waiting; {
		waiting = false
		for i, queue := range queues {
			credit[i] += bytesPerRound
			for len(queue) > 0 && queue[0].Len() <= credit[i] {
				before := s.cost
				if !s.add(limit, queue[0]) {
					queue = nil
					break
				}
				credit[i], queue = credit[i]-(s.cost-before), queue[1:]
			}
			queues[i], waiting = queue, waiting || len(queue) > 0
		}
	}
}

// growStart picks whole lines from the start of part while they fit.
func (s *selection) growStart(part span, limit int) {
	for to := part.From; ; {
		free := limit - s.cost
		if len(s.pieces) > 0 && s.pieces[0].From == part.From {
			to = s.pieces[0].To
		} else {
			free -= s.notice
		}
		n := bytes.LastIndexByte(s.store.slice(to, max(min(to+free, part.To), to)), '\n') + 1
		if n == 0 || !s.add(limit, span{From: part.From, To: to + n}) {
			return
		}
	}
}

// growEnd picks whole lines from the end of part while they fit.
func (s *selection) growEnd(part span, limit int) {
	for from := part.To; ; {
		free := limit - s.cost
		if n := len(s.pieces); n > 0 && s.pieces[n-1].To == part.To {
			from = s.pieces[n-1].From
		} else {
			free -= s.notice
		}
		before := s.store.slice(min(max(from-free-1, part.From), from), from)
		_, lines, _ := bytes.Cut(before, []byte("\n"))
		if len(lines) == 0 || !s.add(limit, span{From: from - len(lines), To: part.To}) {
			return
		}
	}
}
