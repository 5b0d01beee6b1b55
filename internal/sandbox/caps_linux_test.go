package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"paddock/internal/testkit"
)

// A plain folder stands in for the cgroup, so this shows what is written and not what the kernel does.
func TestACgroupIsUsedOnlyIfItIsPaddocksAlone(t *testing.T) {
	self := strconv.Itoa(os.Getpid())
	for name, files := range map[string]testkit.Files{
		"shared":    {"cgroup.controllers": "cpu memory\n", "cgroup.procs": self + "\n" + strconv.Itoa(os.Getppid()) + "\n"},
		"no memory": {"cgroup.controllers": "cpu\n", "cgroup.procs": self + "\n"},
	} {
		folder := testkit.Tree(t, files)
		took := cgroup(folder).takeOver(isOurs)
		if entries, _ := os.ReadDir(folder); took || len(entries) != len(files) {
			t.Errorf("%s: taken over %v, and it holds %v", name, took, entries)
		}
	}
	folder := testkit.Tree(t, testkit.Files{"cgroup.controllers": "cpu memory\n", "cgroup.procs": self + "\n"})
	own := cgroup(folder)
	if own.isDelegated() || !own.takeOver(isOurs) {
		t.Fatal("it has no mark, and no other member")
	}
	box := own.enclose(7, 64<<20)
	for file, want := range map[string]string{
		"paddock/cgroup.procs": self, "cgroup.subtree_control": "+memory",
		"box-7/memory.max": "67108864", "box-7/memory.oom.group": "1", "box-7/cgroup.procs": "7",
	} {
		if got := testkit.Read(t, folder, file); got != want {
			t.Errorf("%s holds %q, want %q", file, got, want)
		}
	}
	for events, want := range map[string]bool{"max 9\noom 0\noom_kill 0\n": false, "max 0\noom 0\noom_kill 1\n": false, "max 9\noom 1\noom_kill 2\n": true} {
		testkit.Write(t, string(box), testkit.Files{"memory.events": events})
		if box.wasKilled() != want {
			t.Errorf("%q: want %v", events, want)
		}
	}
}

func TestBashCapsTheFileSizeOfAProgram(t *testing.T) {
	cmd := exec.Command(testkit.Need(t, "dd"), "if=/dev/zero", "of=a b", "bs=65536", "count=32")
	cmd.Dir = testkit.Tree(t, testkit.Files{"startup": "exit 0\n"})
	cmd.Env = []string{"BASH_ENV=./startup"}
	capFileSize(cmd, 1<<20)
	failure := cmd.Run()
	info, err := os.Stat(filepath.Join(cmd.Dir, "a b"))
	testkit.Must(t, err)
	if failure == nil || info.Size() != 1<<20 {
		t.Errorf("%v, and the file has %d bytes", failure, info.Size())
	}
}
