package proc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"paddock/internal/fault"
)

const roleVariable = "PADDOCK_TEST_CHILD"

// playRole is the body of the programs that the tests start. In one of those it never returns.
func playRole() {
	switch os.Getenv(roleVariable) {
	case "":
		return
	case "report":
		input, _ := io.ReadAll(os.Stdin)
		fmt.Printf("input=%q secret=%q", input, os.Getenv("PADDOCK_TEST_SECRET"))
		fmt.Fprint(os.Stderr, " and stderr")
		os.Exit(3)
	case "arguments":
		fmt.Printf("%q", os.Args[1:])
	case "linger":
		fmt.Println("lingering")
		time.Sleep(time.Minute)
	case "parent", "deserter":
		command := role("linger")
		grandchild := exec.Command(command.Path, command.Args...)
		grandchild.Env, grandchild.Stdout = command.Env, os.Stdout
		if err := grandchild.Start(); err != nil {
			panic(err)
		}
		if os.Getenv(roleVariable) == "parent" {
			_ = grandchild.Wait()
		}
	case "paddock":
		// The tree is handed our own stdout, so the test sees it close only when every member is gone.
		command := role("parent")
		cmd := exec.Command(command.Path, command.Args...)
		cmd.Env, cmd.Stdout = command.Env, os.Stdout
		guarded, err := StartTree(cmd)
		if err != nil {
			panic(err)
		}
		_, _ = io.ReadAll(os.Stdin)
		runtime.KeepAlive(guarded)
	}
	os.Exit(0)
}

func role(name string) Command {
	self, _ := os.Executable()
	environment := []string{roleVariable + "=" + name, "GORACE=atexit_sleep_ms=0"}
	return Command{Path: self, Env: environment}
}

func newLauncher(t *testing.T) *Launcher {
	launcher := NewLauncher()
	t.Cleanup(launcher.Close)
	return launcher
}

func awaitGrandchild(t *testing.T, output io.Reader) {
	t.Helper()
	if line, err := bufio.NewReader(output).ReadString('\n'); line != "lingering\n" {
		t.Fatalf("the grandchild said %q, %v", line, err)
	}
}

// awaitEOF passes once no process holds the other end of output.
func awaitEOF(t *testing.T, output io.Reader) {
	t.Helper()
	closed := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, output)
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(30 * time.Second):
		t.Fatal("a descendant is still running")
	}
}

func TestChildGetsOnlyWhatTheCommandNames(t *testing.T) {
	t.Setenv("PADDOCK_TEST_SECRET", "inherited")
	for _, input := range []string{"", "given"} {
		var output bytes.Buffer
		command := role("report")
		command.Input, command.Stdout, command.Stderr = []byte(input), &output, &output
		status, err := newLauncher(t).Run(t.Context(), command)
		if want := fmt.Sprintf(`input=%q secret="" and stderr`, input); status != 3 || err != nil || output.String() != want {
			t.Errorf("got %d, %v, %s; want 3, nil, %s", status, err, &output, want)
		}
	}
}

func TestStopAndCloseEndGrandchildren(t *testing.T) {
	for name, end := range map[string]func(*Launcher, *Process){
		"stop":  func(_ *Launcher, process *Process) { process.Stop() },
		"close": func(launcher *Launcher, _ *Process) { launcher.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			launcher := newLauncher(t)
			process, connection, err := launcher.Converse(role("parent"))
			if err != nil {
				t.Fatal(err)
			}
			defer connection.Close()
			awaitGrandchild(t, connection)
			end(launcher, process)
			awaitEOF(t, connection)
		})
	}
}

func TestBackgroundWorkEndsWithItsParent(t *testing.T) {
	process, connection, err := newLauncher(t).Converse(role("deserter"))
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	awaitEOF(t, connection)
	if status, err := process.Wait(); status != 0 || err != nil {
		t.Errorf("got %d, %v", status, err)
	}
}

func TestNoChildOutlivesPaddock(t *testing.T) {
	for name, signal := range map[string]os.Signal{"EOF": nil, "SIGTERM": syscall.SIGTERM, "SIGKILL": os.Kill} {
		t.Run(name, func(t *testing.T) {
			if signal == syscall.SIGTERM && runtime.GOOS == "windows" {
				t.Skip("Windows has no SIGTERM")
			}
			command := role("paddock")
			paddock := exec.Command(command.Path, command.Args...)
			paddock.Env = command.Env
			stdin, _ := paddock.StdinPipe()
			stdout, _ := paddock.StdoutPipe()
			if err := paddock.Start(); err != nil {
				t.Fatal(err)
			}
			awaitGrandchild(t, stdout)
			if signal == nil {
				_ = stdin.Close()
			} else if err := paddock.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			awaitEOF(t, stdout)
			_ = paddock.Wait()
		})
	}
}

type cancelOnWrite context.CancelFunc

func (cancel cancelOnWrite) Write(p []byte) (int, error) {
	cancel()
	return len(p), nil
}

func TestRunHonoursCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	command := role("parent")
	command.Stdout = cancelOnWrite(cancel)
	if _, err := newLauncher(t).Run(ctx, command); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRefusedStarts(t *testing.T) {
	closed := NewLauncher()
	closed.Close()
	for cause, start := range map[string]func() (*Process, error){
		"shutting down": func() (*Process, error) { return closed.Start(role("report")) },
		"not absolute":  func() (*Process, error) { return newLauncher(t).Start(Command{Path: "no-such-program"}) },
		"absent": func() (*Process, error) {
			return newLauncher(t).Start(Command{Path: t.TempDir() + "/absent", Input: []byte("x"), Stdout: io.Discard})
		},
	} {
		if _, err := start(); !fault.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want unavailable: %s", err, cause)
		}
	}
}
