package proc

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"paddock/internal/fault"
)

var testJob = Job[string, string]{Name: "test", Run: func(request string) (string, error) {
	switch request {
	case "pid":
		return strconv.Itoa(os.Getpid()), nil
	case "environment":
		return strings.Join(os.Environ(), "\n"), nil
	case "refuse":
		return "", fault.New(fault.NoMatch, "refused").WithHint("ask nicely")
	case "panic":
		panic("a secret")
	case "flood":
		return strings.Repeat("x", maxWorkerReply+1), nil
	case "spin":
		for {
			runtime.Gosched()
		}
	case "hoard": // it stops by itself at twice the cap
		var kept [][]byte
		for range 2 * WorkerMemory >> 20 {
			kept = append(kept, bytes.Repeat([]byte{1}, 1<<20))
		}
		return strconv.Itoa(len(kept)), nil
	}
	return request, nil
}}

func TestMain(m *testing.M) {
	playRole()
	WorkerMain(testJob)
	os.Exit(m.Run())
}

func TestWorkerServesManyRequests(t *testing.T) {
	t.Setenv("WORKER_TEST_TOKEN", "secret")
	pool := testJob.Pool()
	defer pool.Close()
	first, err := pool.Call(t.Context(), "pid")
	if err != nil || first == strconv.Itoa(os.Getpid()) {
		t.Fatalf("pid: %q, %v", first, err)
	}
	if environment, err := pool.Call(t.Context(), "environment"); err != nil || strings.Contains(environment, "secret") || strings.Contains(environment, "PATH=") {
		t.Errorf("environment: %q, %v", environment, err)
	}
	if _, err := pool.Call(t.Context(), "refuse"); !fault.Is(err, fault.NoMatch) || fault.From(err).Hint != "ask nicely" {
		t.Errorf("refuse: %v", err)
	}
	if _, err := pool.Call(t.Context(), "panic"); !fault.Is(err, fault.Internal) || strings.Contains(err.Error(), "secret") {
		t.Errorf("panic: %v", err)
	}
	if echo, err := pool.Call(t.Context(), ""); echo != "" || err != nil {
		t.Errorf("empty request: %q, %v", echo, err)
	}
	if again, _ := pool.Call(t.Context(), "pid"); again != first {
		t.Errorf("worker %s was replaced by %s", first, again)
	}
}

func TestWorkerLimits(t *testing.T) {
	pool := testJob.Pool()
	defer pool.Close()
	for _, request := range []string{"hoard", "flood"} {
		if _, err := pool.Call(t.Context(), request); !fault.Is(err, fault.TooLarge) {
			t.Errorf("%s: %v", request, err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := pool.Call(ctx, "spin"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("spin: %v", err)
	}
	if echo, err := pool.Call(t.Context(), "still there"); echo != "still there" || err != nil {
		t.Errorf("after the kills: %q, %v", echo, err)
	}
}

// A closed input is all that a worker sees of its parent's death.
func TestBusyWorkerEndsWithItsInput(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var input bytes.Buffer
	if err := gob.NewEncoder(&input).Encode("spin"); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(ctx, os.Args[0], workerArgument, testJob.Name)
	cmd.Stdin = &input
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
}

func TestUnknownJobStartsNothing(t *testing.T) {
	if _, err := (Job[string, string]{Name: "unknown"}).Call(t.Context(), ""); !fault.Is(err, fault.Internal) {
		t.Fatal(err)
	}
}
