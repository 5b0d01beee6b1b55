package registry

import (
	"fmt"
	"slices"
	"strings"

	"paddock/internal/text"
)

// limitReserve is kept back from the limit for the closing lines that are added after a tool has
// fitted its reply: the count of masks, and the one about max_bytes.
const limitReserve = 128

// limited holds a budget to the host's limit, so that the tool cuts its own reply and can say how to go on.
func (o Options) limited(budget int) int {
	if o.Limit == 0 {
		return budget
	}
	return min(budget, o.Limit-limitReserve)
}

// fit holds the whole text of a reply to the host's limit, whatever the tool and the hooks made of it.
// The closing lines outlast the body.
func (o Options) fit(reply Reply) Reply {
	if o.Limit == 0 {
		return reply
	}
	if reply.Err != nil {
		shortened := *reply.Err
		shortened.Hint = shorten(shortened.Hint, o.Limit/2)
		shortened.Message = shorten(shortened.Message, o.Limit-len(shortened.Hint)-limitReserve)
		return Reply{Err: &shortened}
	}
	if len(reply.Text()) > o.Limit-limitReserve/2 {
		reply = cutTo(reply, o.Limit-limitReserve/2)
	}
	if slices.ContainsFunc(reply.Notes, func(note string) bool { return strings.Contains(note, "max_bytes") }) {
		reply.Notes = append(reply.Notes, fmt.Sprintf("on this host max_bytes stops at %d; past that, ask for less", o.Limit))
	}
	return reply
}

func cutTo(reply Reply, size int) Reply {
	body, notes := reply.Body, reply.Notes
	reply.Body, reply.Notes = "", nil
	for _, note := range slices.Backward(notes) { // the last say what is missing
		if room := size/2 - len(reply.Text()); room > limitReserve/2 {
			reply.Notes = slices.Insert(reply.Notes, 0, shorten(note, min(room, size/4)))
		}
	}
	kept := body
	if room := size - len(reply.Text()) - limitReserve; len(body) > room {
		kept = clipToLines(body, room) + "\n"
	}
	over := len(Reply{Body: body, Notes: notes}.Text()) - len(kept) - len(reply.Text())
	reply.Body, reply.Notes = kept, append(reply.Notes, fmt.Sprintf("cut: %d more bytes are over the host's limit; ask for less", over))
	return reply
}

func shorten(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return text.Clip(s, size-len("…")) + "…"
}
