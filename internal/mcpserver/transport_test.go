package mcpserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"paddock/internal/testkit"
)

const ping = `{"jsonrpc":"2.0","id":"p","method":"ping"}`

func TestEachLineGetsItsAnswerAndTheServerLives(t *testing.T) {
	r := initialized(t)
	for line, want := range map[string]string{
		ping + " \r":         `"id":"p","result":{}`,
		"\n \n\uFEFF" + ping: `"id":"p","result":{}`,
		`not json`:           `"id":null,"error":{"code":-32700`,
		ping + ping:          `"code":-32700`,
		`[{`:                 `"code":-32700`,
		`42`:                 `"code":-32600`,
		`null`:               `"code":-32600`,
		`[]`:                 `"code":-32600`,

		`{"id":7,"method":"ping"}`:                                `"id":7,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":7}`:                                `"id":7,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":7,"method":5}`:                     `"id":7,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":1.5,"method":"ping"}`:              `"id":null,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}`: `"id":null,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":7,"method":"no/such"}`:             `"id":7,"error":{"code":-32601`,
		`{"jsonrpc":"2.0","id":7,"method":"tools/call"}`:          `"id":7,"error":{"code":-32600`,
		`{"jsonrpc":"2.0","id":7,"method":"tools/list"}`:          `"id":7,"result":`,

		initialize:              `"id":0,"error":{"code":-32600`,
		callLine(7, "nope", ""): `"id":7,"error":{"code":-32602,"message":"not_found: there is no tool`,
		callLine(7, "echo", ",\"arguments\":{\"say\":\"\xE9\"}"):                                       `"id":7,"error":{"code":-32700`,
		callLine(7, "echo", `,"arguments":`+strings.Repeat("[", 5000)+strings.Repeat("]", 5000)):       `"id":7,"error":{"code":-32602`,
		"[" + strings.Repeat("1,", maxPendingCalls) + "1]":                                             "a batch holds at most",
		`{"jsonrpc":"2.0","method":"no/such"}` + "\n" + ping:                                           `"id":"p"`,
		`{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"unprompted"}}` + "\n" + ping:          `"id":"p"`,
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":[]}}` + "\n" + ping: `"id":"p"`,
	} {
		if reply := r.exchange(line, want); len(reply) > 2*maxErrorBytes {
			t.Errorf("%.40s got %d bytes", line, len(reply))
		}
		r.exchange(ping, `"result":{}`)
	}
}

func TestBatchIsAnsweredAsOne(t *testing.T) {
	r := initialized(t)
	reply := r.exchange(`[`+ping+`,{"jsonrpc":"2.0","method":"notifications/initialized"},1,`+callLine(2, "echo", "")+`]`,
		`"id":"p"`, `"id":2`, `"code":-32600`)
	var answers []json.RawMessage
	if err := json.Unmarshal([]byte(reply), &answers); err != nil || len(answers) != 3 {
		t.Errorf("got %s", reply)
	}
}

func TestFloodIsAnsweredInFull(t *testing.T) {
	const calls = 3 * maxPendingCalls
	r := initialized(t)
	go func() {
		for id := range calls {
			r.send(callLine(id+1, "echo", ""))
		}
		r.in.Close()
	}()
	for range calls {
		r.expect(`"result":`)
	}
	r.expectEnd()
}

func TestLinesAroundTheLimit(t *testing.T) {
	const limit = 200_000
	for _, size := range []int{1, 64<<10 - 1, 64 << 10, limit, limit + 1, 5 * limit} {
		for _, ending := range []string{"", "\nnext", "\r\nnext"} {
			content := strings.Repeat("x", size)
			reader := newLineReader(strings.NewReader(content+ending), limit)
			line, oversized, err := reader.next()
			if err != nil || oversized != (size > limit) || !oversized && strings.TrimSpace(string(line)) != content {
				t.Errorf("%d bytes and %q: got %d bytes, %v, %v", size, ending, len(line), oversized, err)
			}
			line, _, err = reader.next()
			if string(line) != strings.TrimSpace(ending) || ending == "" && !errors.Is(err, io.EOF) {
				t.Errorf("after %d bytes and %q: got %.20q, %v", size, ending, line, err)
			}
		}
	}
	if _, _, err := newLineReader(iotest.ErrReader(io.ErrNoProgress), limit).next(); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("a failed read gave %v", err)
	}
}

func TestOversizedLineIsNotHeld(t *testing.T) {
	const limit = 1 << 20
	var input []io.Reader
	for block := make([]byte, limit); len(input) < 200; {
		input = append(input, bytes.NewReader(block))
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, oversized, err := newLineReader(io.MultiReader(input...), limit).next()
	runtime.ReadMemStats(&after)
	testkit.Must(t, err)
	if allocated := after.TotalAlloc - before.TotalAlloc; !oversized || allocated > 20*limit {
		t.Errorf("oversized: %v, with %d bytes allocated", oversized, allocated)
	}
}

func TestOversizedLineKeepsItsID(t *testing.T) {
	params := `"params":{"id":1,"text":"` + strings.Repeat("x", 300_000) + `","id":2}`
	for line, want := range map[string]string{
		`{"jsonrpc":"2.0","id":7,` + params + `}`:      `7`,
		`{` + params + `,"jsonrpc":"2.0","id":"a-1"}`:  `"a-1"`,
		`{` + params + `, "id": 8, "jsonrpc": "2.0" }`: `8`,
		`{"jsonrpc":"2.0",` + params + `}`:             ``,
	} {
		ends, _, _ := newLineReader(strings.NewReader(line+"\r\n"), 100_000).next()
		if got := string(salvageID(ends)); got != want {
			t.Errorf("%.40s: got the id %q, want %q", line, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{ping, initialize, `{"id":"\ud800"}`, `{"jsonrpc":"2.0","id":1,"result":null}`, `{"a":{,"id":01}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		if message, refusal := decode(line); (message == nil) != json.Valid(refusal) {
			t.Errorf("got %v and %q", message, refusal)
		}
		if refusal := refuse(salvageID(line), 0, ""); !json.Valid(refusal) {
			t.Errorf("got %q", refusal)
		}
	})
}
