package sandbox

import (
	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	// accessV1 is every file system right of the first Landlock ABI.
	accessV1   = landlock.AccessFSMakeSym<<1 - 1
	accessRead = landlock.AccessFSExecute | landlock.AccessFSReadFile | landlock.AccessFSReadDir
	// accessFile are the rights that a rule on a file may name. The rest give EINVAL.
	accessFile = landlock.AccessFSExecute | landlock.AccessFSReadFile | landlock.AccessFSWriteFile |
		landlock.AccessFSTruncate | landlock.AccessFSResolveUnix
	// accessNever is granted nowhere: making devices, and connecting to the named socket of a program
	// outside the sandbox.
	accessNever = landlock.AccessFSMakeChar | landlock.AccessFSMakeBlock | landlock.AccessFSResolveUnix
)

// rulesetFor gives what is restricted on a kernel with this Landlock ABI. See "Versions" in landlock(7).
func rulesetFor(abi int) landlock.RulesetAttr {
	attributes := landlock.RulesetAttr{HandledAccessFS: accessV1}
	for since, right := range map[int]uint64{2: landlock.AccessFSRefer, 3: landlock.AccessFSTruncate, 9: landlock.AccessFSResolveUnix} {
		if abi >= since {
			attributes.HandledAccessFS |= right
		}
	}
	if abi >= 6 {
		attributes.Scoped = landlock.ScopeAbstractUnixSocket | landlock.ScopeSignal
	}
	return attributes
}

// applyLandlock enforces the mounts' rules a second time, so that a mistake in one layer is no escape.
// Landlock also forbids changing mounts and, from ABI 6, connecting to outside abstract sockets, which
// a command that is granted the network could otherwise reach.
//
// It restricts the calling thread, which then starts the command. It uses go-landlock's system calls
// and not its Config, which follows symlinks in a rule's path, and whose best-effort mode enforces
// nothing at all on ABI 1 when a rule names the refer right.
func (sp *spec) applyLandlock() error {
	abi, err := landlock.LandlockGetABIVersion()
	if err != nil {
		return err
	}
	attributes := rulesetFor(abi)
	ruleset, err := landlock.LandlockCreateRuleset(&attributes, 0)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)

	write := attributes.HandledAccessFS &^ accessNever
	rules := map[string]uint64{"/": landlock.AccessFSReadDir, "/proc": accessRead, "/dev": write, "/tmp": write, sandboxHome: write}
	for _, mount := range sp.Mounts {
		rules[mount.Path] |= accessRead
		if mount.Writable {
			rules[mount.Path] = write
		}
	}
	for path, rights := range rules {
		if err := allowBeneath(ruleset, path, rights); err != nil {
			return err
		}
	}
	return landlock.LandlockRestrictSelf(ruleset, 0)
}

func allowBeneath(ruleset int, path string, rights uint64) error {
	handle, kind, err := openPath(path)
	if handle < 0 {
		return err // nil for a mount inside a hidden folder
	}
	defer unix.Close(handle)
	if kind != unix.S_IFDIR {
		rights &= accessFile
	}
	return landlock.LandlockAddPathBeneathRule(ruleset, &landlock.PathBeneathAttr{AllowedAccess: rights, ParentFd: handle}, 0)
}
