package jobnotes

import (
	"context"
	"errors"
	"slices"
	"strings"

	"paddock/internal/proxy"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/text"
)

// Connections names the hosts that a job was refused or could not reach.
func Connections(footer *registry.Footer, job *run.Job) {
	const room = 300 // the longest rule fits
	failed := job.Connections.Failed()
	slices.SortFunc(failed, func(a, b proxy.Connection) int { return strings.Compare(a.Target.String(), b.Target.String()) })
	var refused, unreachable []string
	example := ""
	for _, connection := range failed {
		rule := connection.Target.Rule()
		switch {
		case errors.Is(connection.Err, context.Canceled): // the program gave up, or the job ended
		case !connection.Refused():
			unreachable = append(unreachable, rule+" ("+text.Clip(connection.Err.Error(), 120)+")")
		case errors.Is(connection.Err, proxy.ErrNotPublic):
			refused = append(refused, rule+" (a private address, so no wildcard admits it)")
		default:
			refused = append(refused, rule)
		}
		if example == "" && connection.Refused() {
			example = rule
		}
	}
	if list, _ := text.ListWithin(slices.Compact(refused), room); len(refused) > 0 {
		footer.Note("network refused: %s; only the operator can allow a host, as with --allow-network %s", list, example)
	}
	if list, _ := text.ListWithin(unreachable, room); len(unreachable) > 0 {
		footer.Note("allowed, but not reached: %s", list)
	}
}

// offline matches, in lower case, what glibc, macOS, curl, Node and Go say where there is no network.
var offline = text.LazyPattern(`temporary failure in name resolution|nodename nor servname|could(n't| not) resolve host|` +
	`getaddrinfo (eai_again|enotfound)|network is unreachable|dial tcp: lookup `)

func noteOffline(footer *registry.Footer, job *run.Job, lowerOutput string) {
	switch {
	case job.Network || !offline().MatchString(lowerOutput):
	case job.Proxied:
		footer.Note("the sandbox has no DNS and no direct connections; a program must use the proxy in its HTTPS_PROXY")
	default:
		footer.Note("the sandbox has no network; the operator can open a host with --allow-network HOST, or the registries with --allow-network packages")
	}
}
