package sandbox

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// hostPorts tells the host's servers from a connection's own, where they share one loopback. The
// host's are those that listened when the connection last had no box open.
type hostPorts struct {
	boxes int
	ports []int
	err   error
}

// enter counts a box in. netstat gives the output of `netstat -an`.
func (h *hostPorts) enter(netstat func() (string, error)) ([]int, error) {
	h.boxes++
	if h.boxes > 1 {
		return h.ports, h.err
	}
	table, err := netstat()
	h.ports, h.err = nil, err
	if err == nil {
		h.ports, h.err = listeningPorts(table)
	}
	return h.ports, h.err
}

func (h *hostPorts) leave() { h.boxes-- }

// listeningPorts reads the table of macOS's netstat(1), where an address is "host.port".
func listeningPorts(table string) (ports []int, err error) {
	if !strings.Contains(table, "Local Address") {
		return nil, errors.New("netstat printed no table of sockets")
	}
	for line := range strings.Lines(table) {
		const protocol, local, foreign = 0, 3, 4
		fields := strings.Fields(line)
		if len(fields) <= foreign || fields[foreign] != "*.*" || !strings.HasPrefix(fields[protocol], "tcp") && !strings.HasPrefix(fields[protocol], "udp") {
			continue
		}
		// A socket that is not bound has "*" for its port.
		if port, err := strconv.Atoi(fields[local][strings.LastIndexByte(fields[local], '.')+1:]); err == nil {
			ports = append(ports, port)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports), nil
}
