package registry

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"paddock/internal/fault"
)

func TestNoReplyPassesTheLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(1024, 9000).Draw(t, "limit")
		words := rapid.Custom(func(t *rapid.T) string {
			return strings.Repeat(rapid.SampledFrom([]string{"é", "line\n", "max_bytes "}).Draw(t, "word"), rapid.IntRange(0, 1200).Draw(t, "times"))
		})
		reply := Reply{Body: words.Draw(t, "body") + "\n", Notes: append(rapid.SliceOfN(words, 0, 8).Draw(t, "notes"), "the last")}
		if rapid.Bool().Draw(t, "failed") {
			reply = Reply{Err: &fault.Error{Code: fault.InvalidArgument, Message: words.Draw(t, "message"), Hint: "the last " + words.Draw(t, "hint")}}
		}
		whole, got := reply.Text(), Options{Limit: limit}.fit(reply).Text()
		if len(got) > limit || !utf8.ValidString(got) || !strings.Contains(got, "the last") || len(whole) < limit/2 && !strings.HasPrefix(got, whole) {
			t.Fatalf("%d bytes became %d:\n%s", len(whole), len(got), got)
		}
	})
}
