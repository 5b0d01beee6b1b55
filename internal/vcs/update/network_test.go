package update_test

import (
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"paddock/internal/testkit"
)

// A partial clone fetches any object that it lacks, unasked, from the remote in its config.
func TestNoTransportIsUsed(t *testing.T) {
	for _, scheme := range []string{"git", "http"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			testkit.Must(t, err)
			defer listener.Close()
			var calls atomic.Int64
			go func() {
				for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
					calls.Add(1) // before the caller can go on
					connection.Close()
				}
			}()
			s := newServed(t).clone("--filter=blob:none")
			s.run("config remote.origin.url "+scheme+"://"+listener.Addr().String()+"/repo", "config protocol.allow always",
				"config protocol."+scheme+".allow always")
			// Paddock sees nothing amiss here. git, with the repository's own config, tries the tag first.
			s.Write(files{".git/refs/tags/side": strings.Repeat("12", 20) + "\n"})
			for _, r := range []request{
				{Action: "switch", Branch: "topic"}, {Action: "worktree_add", Branch: "topic"}, {Action: "worktree_add", Branch: "side", Create: true},
			} {
				if err := s.try(r); calls.Load() > 0 { // each lacks an object, and may fail
					t.Fatalf("%+v called the remote, and gave %v", r, err)
				}
			}
			_, _ = s.Try("", "show", "topic:dir/b.txt")
			if calls.Load() == 0 {
				t.Error("plain git does not call the remote either")
			}
		})
	}
}
