package command_test

import (
	"testing"

	"paddock/internal/fault"
	"paddock/internal/testkit"
	"paddock/internal/testkit/shelltest"
)

var tree = testkit.Files{
	"f":    "old\n",
	"g":    "other\n",
	".env": "KEY=made-up\n",
}

func TestOnlyAShownFileCanBeOverwritten(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{Name: "shown by cat", Before: "cat f", Script: "echo new > f", Files: testkit.Files{"f": "new\n"}},
		{Name: "shown through a pipe", Before: "cat f | head -1", Script: "echo new > f", Files: testkit.Files{"f": "new\n"}},
		{Name: "written by the client", Before: "sed -i s/old/x/ f", Script: "echo new > f", Files: testkit.Files{"f": "new\n"}},
		{Name: "only counted", Before: "cat f | wc -l", Script: "echo new > f", Fails: fault.Stale},
		{Name: "discarded", Before: "cat f > /dev/null", Script: "echo new > f", Fails: fault.Stale},
		{Name: "only in a variable", Before: "x=$(cat f)", Script: "echo new > f", Fails: fault.Stale},
		{Name: "another file shown", Before: "cat g", Script: "echo new > f", Fails: fault.Stale},
		{Name: "shown in the same script", Script: "cat f; echo new > f", Fails: fault.Stale},
		{Name: "an append is no read", Script: "echo more >> f; echo new > f", Fails: fault.Stale},
		{Name: "a move is no read", Script: "mv f h; echo new > h", Fails: fault.Stale},
		{Name: "the script's own file", Script: "echo 1 > h; echo 2 > h", Files: testkit.Files{"h": "2\n"}},
		{Name: "a refused read blocks the commit", Script: "cat .env 2>/dev/null; echo new > h", Fails: fault.Denied},
	})
}

func TestCommandsShareStandardInput(t *testing.T) {
	shelltest.Run(t, nil, []shelltest.Case{
		{Name: "each takes only its part", Script: `seq 4 | { read a; head -1; echo "[$a]"; cat; }`, Stdout: "2\n[1]\n3\n4\n"},
		{Name: "a line longer than the buffer", Script: `printf '%0100000d\nz\n' 0 | sed -n '$=;1s/^0*$/zeros/p'`, Stdout: "zeros\n2\n"},
	})
}
