//go:build bench

package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"paddock/internal/testkit"
)

const smallRead = `{"path":"errors/errors.go"}`

// Both servers write an audit log, since serve always does.
func TestRemoteRead(t *testing.T) {
	root, logs := corpus(t), t.TempDir()
	agent := testkit.ServeHTTP(t, "--workspace", root, "--audit-log", filepath.Join(logs, "http")).SignIn("Bench", "")
	local := testkit.Serve(t, root, "--audit-log", filepath.Join(logs, "stdio"))
	read := func(call func(tool string, args any) string) sample {
		return timed(func() {
			if reply := call("fs_read", smallRead); !strings.Contains(reply, "func New(") {
				t.Fatalf("fs_read gave %.200s", reply)
			}
		})
	}
	both := medians(2001, read(agent.Call), read(local.OK))
	report(t, "Read a 3 KB file over HTTP", millis(both[0]), "stdio "+millis(both[1]), "+"+millis(both[0]-both[1]),
		"≤ +1ms", both[0]-both[1] <= time.Millisecond)
}

// Each client has a grant of its own, calls without a pause, and refreshes its token every 200 calls.
func TestRemoteLoad(t *testing.T) {
	const clients, seconds = 50, 60
	server := testkit.ServeHTTP(t, "--workspace", corpus(t), "--audit-log", filepath.Join(t.TempDir(), "audit"))
	work := []struct{ tool, args, holds string }{
		{"fs_read", smallRead, "func New("},
		{"fs_list", `{"path":"sort"}`, "search.go"},
		{"search", `{"pattern":"func Join","path":"errors"}`, "join.go"},
	}
	var calls, failures atomic.Int64
	var done atomic.Bool
	var agents []*testkit.Agent
	for i := range clients {
		agents = append(agents, server.SignIn(fmt.Sprint("Client ", i), ""))
	}
	var running sync.WaitGroup
	for i, agent := range agents {
		running.Go(func() {
			for turn := 4 * i; !done.Load(); turn++ {
				call := work[turn%len(work)]
				if reply := agent.Call(call.tool, call.args); !strings.Contains(reply, call.holds) && failures.Add(1) == 1 {
					t.Errorf("%s gave %.200s", call.tool, reply)
				}
				calls.Add(1)
				if turn%200 == 199 {
					tokens := server.Post("/token", agent.RefreshForm()) // a failure fails the next call
					agent.Access, agent.Refresh = tokens.Field("access_token"), tokens.Field("refresh_token")
				}
			}
		})
	}
	var resident []float64
	for range seconds {
		time.Sleep(time.Second)
		resident = append(resident, residentMB(t, server.PID()))
	}
	done.Store(true)
	running.Wait()

	median := func(readings []float64) float64 { return slices.Sorted(slices.Values(readings))[len(readings)/2] }
	early, late := median(resident[10:20]), median(resident[seconds-10:])
	report(t, "50 HTTP clients for a minute", fmt.Sprintf("%d calls, %d errors", calls.Load(), failures.Load()), "", "", "no error", failures.Load() == 0)
	report(t, "Resident in the last 10 s of that", fmt.Sprintf("%.0f MB", late), fmt.Sprintf("seconds 10 to 20: %.0f MB", early),
		fmt.Sprintf("%.3gx", late/early), "≤ 1.1x", late <= 1.1*early)
}
