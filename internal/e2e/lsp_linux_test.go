package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"paddock/internal/testkit"
)

// descendants gives the command line of every process under pid.
func descendants(pid int) map[int]string {
	found := map[int]string{}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range stats {
		stat, _ := os.ReadFile(file) // a process that has gone is no descendant
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) < 2 || fields[1] != strconv.Itoa(pid) {
			continue
		}
		child, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		command, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "cmdline"))
		found[child] = string(command)
		for below, command := range descendants(child) {
			found[below] = command
		}
	}
	return found
}

func TestNoLanguageServerOutlivesPaddock(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "gopls")
	for name, end := range map[string]func(*testkit.Client){
		"EOF":     func(c *testkit.Client) { c.Close() },
		"SIGTERM": func(c *testkit.Client) { c.Signal(syscall.SIGTERM) },
		"SIGKILL": func(c *testkit.Client) { c.Signal(syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			client := testkit.ServeTrusted(t, testkit.Tree(t, testkit.Files{"go.mod": "module m\n", "a.go": "package a\n\nfunc F() {}\n"}))
			client.OK("lsp_symbols", testkit.Args{"path": "a.go"})
			exits, servers := map[int]string{}, 0
			for pid, command := range descendants(client.PID()) {
				exit, err := unix.PidfdOpen(pid, 0)
				if err != nil {
					continue
				}
				t.Cleanup(func() {
					_ = unix.PidfdSendSignal(exit, unix.SIGKILL, nil, 0)
					_ = unix.Close(exit)
				})
				// Stopped, a server cannot leave by itself when its input ends.
				if program, _, _ := strings.Cut(command, "\x00"); filepath.Base(program) == "gopls" {
					servers++
					_ = unix.PidfdSendSignal(exit, unix.SIGSTOP, nil, 0)
				}
				exits[exit] = command
			}
			if servers == 0 {
				t.Fatalf("gopls is not among %v", exits)
			}
			end(client)
			for exit, command := range exits {
				ready, err := 0, error(unix.EINTR)
				for errors.Is(err, unix.EINTR) {
					ready, err = unix.Poll([]unix.PollFd{{Fd: int32(exit), Events: unix.POLLIN}}, 30_000)
				}
				if ready != 1 {
					t.Errorf("%q is still running: %v", command, err)
				}
			}
		})
	}
}
