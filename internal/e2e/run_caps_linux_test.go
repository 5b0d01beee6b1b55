package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"paddock/internal/testkit"
)

// Each program here takes a bounded amount and then waits, so a cap that fails costs only time.
const (
	takeMemory = `perl -e '$_ = "x"; $_ x= 100 << 20; sleep 20'`
	memoryCap  = `over 64 MiB of memory, the cap of \[sandbox\] max_memory_mb`
)

func TestAJobIsStoppedAtItsCapOnMemory(t *testing.T) {
	testkit.Need(t, "perl")
	forEachUser(t, func(t *testing.T, uid int) {
		y := newYard(t, uid, "[sandbox]\nmax_memory_mb = 64\n", nil)
		for _, script := range []string{
			"setsid " + takeMemory + " & wait",
			`for i in 1 2 3 4; do perl -e '$_ = "x"; $_ x= 25 << 20; sleep 20' & done; wait`,
			"head -c 100M /dev/zero >/dev/shm/a; sleep 20",
		} {
			_, reply := y.tries(script)
			wantMatch(t, reply, `(?s)^stopped after .*stopped, as the job took `+memoryCap)
		}
		wantMatch(t, y.Fails("too_large", "sh", testkit.Args{"command": takeMemory + "; echo went on"}), memoryCap)
		// Eight processes share these 20 MiB.
		_, reply := y.tries(`cat /proc/self/oom_score_adj; perl -e '$_ = "x"; $_ x= 20 << 20; fork; fork; fork; select undef, undef, undef, 0.5'`)
		wantMatch(t, reply, `^exit 0 .*\n1000\n`)
	})
}

func TestMemoryIsCappedWithNoSandbox(t *testing.T) {
	testkit.Need(t, "perl")
	_, reply := ownYard(t, "[sandbox]\nmode = \"off\"\nmax_memory_mb = 64\n", nil).tries(takeMemory + " & wait")
	wantMatch(t, reply, `(?s)^stopped after .*`+memoryCap)
}

func TestAFileStopsAtItsCap(t *testing.T) {
	y := ownYard(t, "[sandbox]\nmax_file_mb = 1\n", nil)
	const named = `no file can grow past 1 MiB, the cap of \[sandbox\] max_file_mb`
	wantMatch(t, y.OK("run_command", `{"argv":["dd","if=/dev/zero","of=deps/a","bs=1M","count=3"]}`), `(?s)^exit 153 .*`+named)
	wantMatch(t, y.OK("sh", `{"command":"dd if=/dev/zero of=/tmp/a bs=1M count=3; echo next"}`), `(?s)next\n.*`+named)
	_, reply := y.tries(`ulimit -f unlimited; trap '' XFSZ; head -c 3M /dev/zero >>deps/a`)
	wantMatch(t, reply, `(?s)^exit 1 .*`+named)
	if info, err := os.Stat(filepath.Join(y.root, "deps/a")); err != nil || info.Size() != 1<<20 {
		t.Errorf("%v, %v", info, err)
	}
}

func TestAJobThatFillsTmpIsStoppedAndTheNextCanEmptyIt(t *testing.T) {
	y := ownYard(t, "[sandbox]\nmax_tmp_mb = 2\n", nil)
	const named = `/tmp holds over 2 MiB, the cap of \[sandbox\] max_tmp_mb`
	_, reply := y.tries("seq 450000 >deps/a; fallocate -l 3M /tmp/a; sleep 20")
	wantMatch(t, reply, `(?s)^stopped after .*`+named)
	if ok, reply := y.tries("sleep 0.7; rm /tmp/a"); !ok {
		t.Error(reply)
	}
	wantMatch(t, y.Fails("too_large", "sh", `{"command":"cat deps/a >/tmp/b"}`), named)
}

func TestAJobLeavesRoomOnTheDisk(t *testing.T) {
	y := ownYard(t, "[sandbox]\nmin_free_mb = 1073741824\n", nil)
	_, reply := y.tries("for i in $(seq 12); do fallocate -l 64M deps/$i; sleep 0.3; done")
	wantMatch(t, reply, `(?s)^stopped after .*the floor of \[sandbox\] min_free_mb`)
}
