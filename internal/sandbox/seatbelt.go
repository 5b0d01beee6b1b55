package sandbox

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// seatbelt is a spec with what only macOS needs besides. It builds on every system, so that its
// profile can be tested anywhere.
type seatbelt struct {
	*spec
	// temp is the temporary folder, and userDirs are the private parts of Darwin's per-user folders.
	temp     string
	userDirs []string
	// loopback lets the program listen, and connect to the host's loopback but for hostPorts.
	loopback  bool
	hostPorts []int
}

// A rule for one operation is tried before those for its wildcard, whatever their order. So these
// name each operation that a narrower rule allows.
const (
	seatbeltStat  = "file-read-metadata file-test-existence"
	seatbeltRead  = "file-read* " + seatbeltStat + " file-map-executable file-clone process-exec"
	seatbeltWrite = "file-write* file-link"
	// seatbeltAbsent makes what cannot be read look missing, as on Linux. git, Cargo and the loaders of
	// .env files skip a config that is missing, and stop at one that is refused.
	seatbeltAbsent = " (with errno ENOENT)"
)

// seatbeltBase lets a program start others, learn what machine it is on, and use the null devices and
// the pseudo-terminals that it makes. "deny default" does not cover the operations that are denied
// after it. fcntl 80 and 110, F_MAKECOMPRESSED and F_TRANSFEREXTENTS, change a file through a
// descriptor that is open for reading.
const seatbeltBase = `(version 1)
(deny default)
(deny process-info* file-link file-clone)
(deny system-fcntl (fcntl-command 80 110))
(deny mach-lookup (xpc-service-name-prefix ""))
(deny file-read* file-test-existence` + seatbeltAbsent + `)
(allow process-fork)
(allow process-info* signal (target self) (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.sysv.") (sysctl-name-prefix "kern.tcsm_") (sysctl-name-prefix "sysctl.proc_")
  (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp.") (sysctl-name-prefix "net.routetable.")
  (sysctl-name "kern.argmax" "kern.bootargs" "kern.boottime" "kern.hostname" "kern.ipc.somaxconn" "kern.maxfiles"
    "kern.maxfilesperproc" "kern.maxproc" "kern.ngroups" "kern.secure_kernel" "kern.usrstack64" "kern.version"
    "kern.willshutdown" "machdep.ptrauth_enabled" "security.mac.lockdown_mode_state" "vm.loadavg" "vm.swapusage"))
(allow sysctl-write (sysctl-name "kern.grade_cputype" "kern.tcsm_enable"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership"
  "com.apple.bsd.dirhelper" "com.apple.PowerManagement.control"))
(allow ipc-posix-sem)
(allow ipc-posix-shm (ipc-posix-name-prefix "/psm_") (ipc-posix-name-prefix "/__KMP_REGISTERED_LIB_"))
(allow system-socket (socket-domain AF_UNIX))
(allow ` + seatbeltStat + ` (vnode-type SYMLINK) (subpath "/dev")
  (literal "/System/Volumes/Data" "/System/Volumes/Data/Users" "/System/Volumes/Data/private"))
(allow file-read* file-test-existence (literal "/" "/dev/random" "/dev/urandom" "/dev/autofs_nowait"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/dtracehelper") (subpath "/dev/fd"))
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx")
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
`

// seatbeltTrust lets a program have certificates checked. Go and pip have no other way on macOS.
const seatbeltTrust = `(allow mach-lookup (global-name "com.apple.trustd.agent"))
`

// seatbeltNetwork adds IP and name resolution, but no other local socket.
const seatbeltNetwork = seatbeltTrust + `(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"
  "com.apple.networkd" "com.apple.ocspd"))
`

const seatbeltLoopback = `(allow network-bind (local ip "*:*"))
(allow network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

// profile is the text for sandbox-exec(1). Of the rules that match, the last wins.
func (s seatbelt) profile() string {
	var out sbpl
	out.WriteString(seatbeltBase)
	s.networkRules(&out)
	s.mountRules(&out)
	s.maskRules(&out)

	// These come last, as the home folder lies in the hidden state folder.
	own := append([]string{s.Home, s.temp}, s.userDirs...)
	out.rule("allow "+seatbeltStat, "literal", s.ancestors(own)...)
	out.rule("allow "+seatbeltRead+" "+seatbeltWrite, "subpath", own...)
	out.rule("deny file-write-unlink", "literal", own...)
	out.rule("allow network-bind network-inbound network-outbound", "subpath", own...)
	// clonefile(2) copies a folder whole, with the hidden files in it.
	out.WriteString("(deny file-clone (vnode-type DIRECTORY))\n")
	return out.String()
}

func (s seatbelt) networkRules(out *sbpl) {
	if s.Network {
		out.WriteString(seatbeltNetwork)
		return
	}
	if s.loopback {
		out.WriteString(seatbeltLoopback)
		for _, port := range s.hostPorts {
			fmt.Fprintf(out, "(deny network-outbound (remote ip \"localhost:%d\"))\n", port)
		}
	}
	for _, port := range s.NamedPorts {
		fmt.Fprintf(out, "(allow network-outbound (remote ip \"localhost:%d\"))\n", port)
	}
	if s.ProxyPort != 0 {
		fmt.Fprintf(out, "(allow network-outbound (remote ip \"localhost:%d\"))\n%s", s.ProxyPort, seatbeltTrust)
	}
}

func (s seatbelt) mountRules(out *sbpl) {
	for _, mount := range s.Mounts {
		out.rule("allow "+seatbeltRead, "subpath", mount.Path)
		if mount.Writable {
			out.rule("allow "+seatbeltWrite, "subpath", mount.Path)
		} else if s.writable(mount.Path) {
			out.rule("deny "+seatbeltWrite, "subpath", mount.Path)
		}
	}
	for _, mount := range s.Mounts {
		if mount.Writable {
			out.rule("deny file-write-unlink", "literal", append(s.pinnedFolders(mount.Path), mount.Path)...)
		}
	}
}

func (s seatbelt) maskRules(out *sbpl) {
	out.rule("deny "+seatbeltWrite, "subpath", s.ReadOnly...)
	// Only the kept entries of a Git folder show, so one that git makes during the run is hidden too.
	for _, kept := range slices.Backward(s.Kept) {
		if !s.readable(kept.Folder) {
			continue
		}
		out.rule("deny "+seatbeltRead+seatbeltAbsent, "subpath", kept.Folder)
		out.rule("allow "+seatbeltRead, "literal", kept.Folder)
		for _, name := range kept.Names {
			out.rule("allow "+seatbeltRead, "subpath", path.Join(kept.Folder, name))
		}
	}
	// Seatbelt cannot put one file in another's place. git gets the substitutes by includeSubstitutes.
	hidden := slices.Concat(s.Hidden, slices.Sorted(maps.Keys(s.Substitutes)))
	out.rule("deny "+seatbeltRead+seatbeltAbsent, "subpath", hidden...)
	out.rule("deny "+seatbeltWrite, "subpath", hidden...)
}

// ancestors are the folders that realpath(3) and getcwd(3) pass on the way to what may be read.
func (s seatbelt) ancestors(own []string) (folders []string) {
	paths := slices.AppendSeq(slices.Clone(own), maps.Keys(s.Links))
	for _, mount := range s.Mounts {
		paths = append(paths, mount.Path)
	}
	for _, each := range paths {
		for each = path.Dir(each); len(each) > 1; each = path.Dir(each) {
			folders = append(folders, each)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// sbpl is a text in Seatbelt's profile language.
type sbpl struct{ strings.Builder }

// sbplEscapes quote a path, which a hostile repository has chosen.
var sbplEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// rule writes one rule for each path. With no path it writes none: a rule with no filter matches all.
func (out *sbpl) rule(action, filter string, paths ...string) {
	for _, each := range paths {
		fmt.Fprintf(out, "(%s (%s \"%s\"))\n", action, filter, sbplEscapes.Replace(each))
	}
}
