package mcpserver

import (
	"encoding/json"
	"testing"
)

// The oracle is the SDK's answer to the same call.
func TestShortcutAnswersAsTheSDKDoes(t *testing.T) {
	t.Parallel()
	r := initialized(t)
	for members, plain := range map[string]bool{
		`"name":"echo","arguments":{"say":"<é\u2028\n&>"}`: true,
		`"name":"echo","_meta":{"example/id":[1]}`:         true,
		`"name":"echo","arguments":null,"_meta":null`:      true,
		`"name":"echo","arguments":[1]`:                    true,
		`"name":"session"`:                                 true,
		`"name":"nope"`:                                    true,
		`"name":null`:                                      true,
		`"name":"echo","Arguments":{"say":"a"}`:            false,
		`"name":"echo","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`: false,
	} {
		if got := plainParams(json.RawMessage("{"+members+"}")) != nil; got != plain {
			t.Errorf("%s is plain: %t", members, got)
		}
		const head = `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{`
		if got, want := r.exchange(head+members+"}}", `"id":7`), r.exchange(head+members+throughSDK+"}}", `"id":7`); got != want {
			t.Errorf("%s:\n got %s\nwant %s", members, got, want)
		}
	}
}
