package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"paddock/internal/fault"
	"paddock/internal/parallel"
)

type echoArgs struct {
	Name  string   `json:"name" arg:"required,path"`
	Mode  string   `json:"mode,omitempty" enum:"a,b"`
	Count *int     `json:"count,omitempty"`
	Flag  bool     `json:"flag,omitempty"`
	Globs []string `json:"globs,omitempty"`
	Hunks []struct {
		New string `json:"new" arg:"required"`
	} `json:"hunks,omitempty"`
}

type plain string

func (p plain) Text() string { return string(p) }

func testRegistry(t testing.TB, options Options) *Registry {
	r, err := Open([]*Tool{
		New(Spec{Name: "echo"}, func(_ context.Context, _ *Call, args echoArgs) (plain, error) {
			out, err := json.Marshal(args)
			return plain(out), err
		}),
		New(Spec{Name: "flood"}, func(context.Context, *Call, Sized) (plain, error) {
			return plain(strings.Repeat("é line\n", 1<<18)), nil
		}),
		New(Spec{Name: "wait"}, func(ctx context.Context, call *Call, _ struct{}) (plain, error) {
			call.Progress("waiting")
			<-ctx.Done()
			return "", ctx.Err()
		}),
		New(Spec{Name: "crash", Writes: true}, func(ctx context.Context, _ *Call, _ struct{}) (plain, error) {
			return "", parallel.Each(ctx, 8, func(int) error { panic("file content") })
		}),
	}, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func ask(r *Registry, tool, args string) string {
	return r.Call(context.Background(), Request{Tool: tool, Arguments: json.RawMessage(args)}).Text()
}

func TestArguments(t *testing.T) {
	r := testRegistry(t, Options{})
	for args, want := range map[string]string{
		`{"name":"5","count":"5","flag":"True"}`:                  `{"name":"5","count":5,"flag":true}`,
		`{"name":"","count":null,"flag":"","globs":"","mode":""}`: `{"name":""}`,
		`{"name":"null","count":0.0}`:                             `{"name":"null","count":0}`,
		`"{\"name\":\"[1]\"}"`:                                    `{"name":"[1]"}`,
		`{"name":"","globs":"[\"a\",\"b\"]"}`:                     `{"name":"","globs":["a","b"]}`,
		`{"name":"","globs":"[ab].go"}`:                           `{"name":"","globs":["[ab].go"]}`,
		`{"name":"","globs":"[12]"}`:                              `{"name":"","globs":["[12]"]}`,
		`{"name":"","hunks":"[{\"new\":\"x\"}]"}`:                 `{"name":"","hunks":[{"new":"x"}]}`,
		`{"name":"","hunks":{"new":""}}`:                          `{"name":"","hunks":[{"new":""}]}`,
		``:                                                        "invalid_argument: name is required",
		`[]`:                                                      "invalid_argument: the arguments must be a JSON object",
		`{"name":5}`:                                              "invalid_argument: name must be a string",
		`{"nam":""}`:                                              "invalid_argument: unknown argument \"nam\"\nhint: the arguments are: name, mode,",
		`{"name":"","mode":"c"}`:                                  "invalid_argument: mode cannot be \"c\"\nhint: use one of: a, b",
		`{"name":"","count":1.5}`:                                 "invalid_argument: count must be a whole number",
		`{"name":"","count":"1e99"}`:                              "invalid_argument: count must be a whole number",
		`{"name":"","count":-1}`:                                  "invalid_argument: count must be zero or more",
		`{"name":"","hunks":[{"new":""},{}]}`:                     "invalid_argument: hunks[1].new is required",
		`{"name":"","globs":[` + strings.Repeat(`"",`, maxListItems) + `""]}`: "too_large: globs has more",
	} {
		if got := ask(r, "echo", args); !strings.HasPrefix(got, want) {
			t.Errorf("%.80s\n got %s\nwant %s", args, got, want)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"name":"a","count":" 1","globs":" ","hunks":["{\"new\":\"\"}",null]}`)
	r := testRegistry(f, Options{})
	f.Fuzz(func(t *testing.T, args string) {
		if got := ask(r, "echo", args); strings.HasPrefix(got, "internal") {
			t.Error(got)
		}
	})
}

func TestGrants(t *testing.T) {
	r := testRegistry(t, Options{Disabled: []string{"flood"}})
	if got := toolNames(r.Tools()); got != "echo, wait" {
		t.Errorf("granted: %s", got)
	}
	for tool, want := range map[string]string{"flood": "disable_tools", "crash": "read-only", "other": "not_found"} {
		if got := ask(r, tool, ""); !strings.Contains(got, want) {
			t.Errorf("%s: %s", tool, got)
		}
	}
	if _, err := Open(nil, Options{Disabled: []string{"typo"}}); err == nil {
		t.Error("a misspelt name in disable_tools would leave the tool on")
	}
}

func TestBudgetHoldsAgainstAToolThatMiscounts(t *testing.T) {
	r := testRegistry(t, Options{})
	for args, budget := range map[string]int{``: DefaultBudget, `{"max_bytes":1000}`: 1000} {
		if got := ask(r, "flood", args); len(got) > budget || len(got) < budget/2 || !strings.Contains(got, "line\n[cut: ") {
			t.Errorf("%d bytes for a budget of %d", len(got), budget)
		}
	}
	if got := ask(r, "flood", `{"max_bytes":1048577}`); !strings.HasPrefix(got, "invalid_argument") {
		t.Errorf("%.80s", got)
	}
}

func TestDeadlineProgressPanicAndAudit(t *testing.T) {
	var audit bytes.Buffer
	r := testRegistry(t, Options{Trusted: true, Deadline: 200 * time.Millisecond, Audit: &audit})
	var heard []string
	reply := r.Call(t.Context(), Request{Tool: "wait", Progress: func(message string) { heard = append(heard, message) }})
	if reply.Err.Code != fault.Timeout || len(heard) == 0 {
		t.Errorf("got %s after %q", reply.Text(), heard)
	}
	if got := ask(r, "crash", ""); !strings.HasPrefix(got, "internal: panic in paddock/") || strings.Contains(got, "file content") {
		t.Error(got)
	}
	ask(r, "echo", `{"name":"a\nb","hunks":[{"new":"file content"}]}`)

	lines := strings.Split(strings.TrimSpace(audit.String()), "\n")
	for i, want := range []string{`"tool":"wait","verdict":"timeout"`, `"verdict":"internal"`, `"paths":["a\nb"],"verdict":"ok"`} {
		if len(lines) != 3 || !strings.Contains(lines[i], want) || strings.Contains(lines[i], "file content") {
			t.Fatalf("want %s in\n%s", want, &audit)
		}
	}
}
