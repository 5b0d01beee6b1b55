package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// seatbeltBase lets a program start others, learn what machine it is on, and use the null devices.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow process-info* signal (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.version" "kern.maxfiles" "kern.maxfilesperproc" "kern.maxproc"
    "kern.ngroups" "kern.usrstack64" "kern.secure_kernel" "kern.ipc.somaxconn" "sysctl.proc_translated" "vm.loadavg"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow ipc-posix-sem)
(allow file-read-metadata)
(allow file-read* (literal "/" "/dev/random" "/dev/urandom" "/dev/autofs_nowait"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/dtracehelper") (subpath "/dev/fd"))
`

// seatbeltNetwork adds IP, name resolution and the check of certificates, but no other local socket.
const seatbeltNetwork = `(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.configd"
  "com.apple.SystemConfiguration.DNSConfiguration" "com.apple.networkd" "com.apple.ocspd"))
`

// seatbeltProfile is the spec as a profile for sandbox-exec(1), where a later rule wins over
// an earlier one. It builds on every system so that its text can be tested anywhere.
func (sp *spec) seatbeltProfile(temp string) string {
	var out strings.Builder
	out.WriteString(seatbeltBase)
	if sp.Network {
		out.WriteString(seatbeltNetwork)
	}
	rule := func(action, filter string, paths ...string) {
		for _, path := range paths {
			fmt.Fprintf(&out, "(%s (%s %s))\n", action, filter, seatbeltString(path))
		}
	}
	for _, s := range sp.Mounts {
		rule("allow file-read* file-map-executable", "subpath", s.Path)
		if s.Writable {
			rule("allow file-write*", "subpath", s.Path)
			rule("deny file-write-unlink", "literal", s.Path)
		} else if sp.writable(s.Path) {
			rule("deny file-write*", "subpath", s.Path)
		}
	}
	for _, s := range sp.Mounts {
		if s.Writable {
			rule("deny file-write-unlink", "literal", sp.pinnedFolders(s.Path)...)
		}
	}
	// A hard link would be a second name that no rule covers.
	rule("deny file-write* file-link", "subpath", sp.ReadOnly...)
	// Seatbelt cannot put one file in another's place, so Git's config is hidden like the rest.
	rule("deny file-read-data file-read-xattr file-write* file-link", "subpath", slices.Concat(sp.Hidden, slices.Sorted(maps.Keys(sp.Substitutes)))...)
	// These come last, as the home folder lies in the hidden state folder.
	rule("allow file-read* file-read-data file-read-xattr file-map-executable file-write* file-link", "subpath", sp.Home, temp)
	rule("deny file-write-unlink", "literal", sp.Home, temp)
	rule("allow network-bind network-inbound network-outbound", "subpath", temp)
	out.WriteString("(allow system-socket (socket-domain AF_UNIX))\n")
	return out.String()
}

// seatbeltString quotes a path, which a hostile repository has chosen.
func seatbeltString(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(path) + `"`
}
