//go:build unix

package statedir

import "golang.org/x/sys/unix"

func sameVolume(a, b string) bool {
	var first, second unix.Stat_t
	return unix.Stat(a, &first) == nil && unix.Stat(b, &second) == nil && first.Dev == second.Dev
}
