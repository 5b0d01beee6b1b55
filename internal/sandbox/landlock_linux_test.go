package sandbox

import (
	"testing"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// The masks are the kernel's bit values. One machine has one ABI, so the others are checked here.
func TestEachLandlockABIRestrictsAllThatItCan(t *testing.T) {
	for abi, want := range map[int]landlock.RulesetAttr{
		1: {HandledAccessFS: 0x1fff},
		2: {HandledAccessFS: 0x3fff},
		3: {HandledAccessFS: 0x7fff},
		5: {HandledAccessFS: 0x7fff},
		6: {HandledAccessFS: 0x7fff, Scoped: 3},
		9: {HandledAccessFS: 0x17fff, Scoped: 3},
	} {
		if got := rulesetFor(abi); got != want {
			t.Errorf("ABI %d: got %+v, want %+v", abi, got, want)
		}
	}
}
