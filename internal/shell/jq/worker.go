package jq

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/itchyny/gojq"

	"paddock/internal/fault"
	"paddock/internal/proc"
)

// Job runs one filter in a worker. It must be passed to proc.WorkerMain.
var Job = proc.Job[request, reply]{Name: "jq", Run: evaluate}

type request struct {
	Filter              string
	Inputs              []input
	Variables           []variable
	Positional, Environ []string
	// Indent is empty for compact output.
	Indent                                                        string
	Raw, Joined, NullInput, Slurp, RawInput, ExitStatus, SortKeys bool
}

type input struct {
	Name    string
	Content []byte
}

// variable is one --arg or its like, which Kind names.
type variable struct {
	Kind, Name string
	Value      []byte
}

type reply struct {
	Stdout, Stderr []byte
	Status         int
}

// The exit statuses of jq.
const (
	statusFalse    = 1
	statusUsage    = 2
	statusCompile  = 3
	statusNoOutput = 4
	statusError    = 5
)

const (
	maxOutput = 32 << 20
	maxErrors = 1 << 20
)

type evaluation struct {
	request
	reply
	order  *keyOrder
	inputs *inputStream
}

func (e *evaluation) printError(status int, format string, args ...any) {
	e.Status = status
	if len(e.Stderr) < maxErrors {
		e.Stderr = fmt.Appendf(e.Stderr, "jq: error"+format+"\n", args...)
	}
}

func evaluate(r request) (reply, error) {
	e := &evaluation{request: r, order: newKeyOrder(r.SortKeys)}
	e.inputs = &inputStream{request: &e.request, order: e.order}
	names, values, err := e.variables()
	if err != nil {
		e.printError(statusUsage, ": invalid JSON text in a variable: %v", err)
		return e.reply, nil
	}
	code, err := e.compile(names)
	if err != nil {
		if strings.Contains(err.Error(), "module") {
			return reply{}, fault.New(fault.Unsupported, "modules are not supported").WithHint("put the definitions in the filter")
		}
		e.printError(statusCompile, ": %v\njq: 1 compile error", err)
		return e.reply, nil
	}
	if r.ExitStatus {
		e.Status = statusNoOutput
	}
	var inputs gojq.Iter = e.inputs
	if r.NullInput {
		inputs = gojq.NewIter[any](nil)
	}
	for value, more := inputs.Next(); more; value, more = inputs.Next() {
		if err, failed := value.(error); failed {
			e.printError(statusUsage, " (at %s): cannot parse the input: %v", e.inputs.name(), err)
			break
		}
		if halted, err := e.print(code.Run(value, values...)); halted || err != nil {
			return e.reply, err
		}
	}
	return e.reply, nil
}

// prelude adds what jq has and gojq lacks, and makes entries follow the order of the keys.
const prelude = `def to_entries: [keys_unsorted[] as $k | {key: $k, value: .[$k]}];
def with_entries(f): to_entries | map(f) | from_entries;
def tojson: _tojson;
def tostring: if type == "string" then . else tojson end;
def leaf_paths: paths(scalars);
def _values: if type == "object" then .[keys_unsorted[]] else .[] end;
def map(f): [_values | f];
.`

func (e *evaluation) compile(variables []string) (*gojq.Code, error) {
	query, err := gojq.Parse(e.Filter)
	if err != nil {
		return nil, err
	}
	e.order.learnFromFilter(e.Filter)
	iterateInOrder(query)
	definitions, err := gojq.Parse(prelude)
	if err != nil {
		return nil, err
	}
	query.FuncDefs = append(definitions.FuncDefs, query.FuncDefs...)
	if strings.TrimSpace(e.Filter) == "" {
		query = definitions
	}
	return gojq.Compile(query,
		gojq.WithVariables(variables), gojq.WithInputIter(e.inputs),
		gojq.WithEnvironLoader(func() []string { return e.Environ }),
		gojq.WithFunction("keys_unsorted", 0, 0, func(v any, _ []any) any { return e.order.keysUnsorted(v) }),
		gojq.WithFunction("_tojson", 0, 0, func(v any, _ []any) any { return e.asText(v) }),
		gojq.WithFunction("input_filename", 0, 0, func(any, []any) any { return e.inputs.name() }),
		gojq.WithFunction("debug", 0, 0, func(v any, _ []any) any {
			if len(e.Stderr) < maxErrors {
				e.Stderr = append(e.order.encode(e.Stderr, []any{"DEBUG:", v}, "", 0), '\n')
			}
			return v
		}),
	)
}

func (e *evaluation) asText(value any) any {
	text := e.order.encode(nil, value, "", 0)
	if len(text) > maxOutput {
		return errors.New("the text is too long")
	}
	return string(text)
}

func (e *evaluation) variables() (names []string, values []any, err error) {
	named, positional := map[string]any{}, []any{}
	for _, v := range e.Variables {
		var value any = string(v.Value)
		if v.Kind == "--argjson" || v.Kind == "--slurpfile" {
			all, _ := (&inputStream{request: &request{Inputs: []input{{Content: v.Value}}, Slurp: true}, order: e.order}).Next()
			list, parsed := all.([]any)
			value = list
			if !parsed || v.Kind == "--argjson" && len(list) != 1 {
				return nil, nil, errors.New(v.Name)
			} else if v.Kind == "--argjson" {
				value = list[0]
			}
		}
		names, values, named[v.Name] = append(names, "$"+v.Name), append(values, value), value
	}
	for _, word := range e.Positional {
		positional = append(positional, word)
	}
	return append(names, "$ARGS"), append(values, map[string]any{"positional": positional, "named": named}), nil
}

// print writes the results for one input.
func (e *evaluation) print(results gojq.Iter) (halted bool, _ error) {
	if e.Status == statusError {
		e.Status = 0 // as in jq, the last input decides
	}
	for value, more := results.Next(); more; value, more = results.Next() {
		if err, failed := value.(error); failed {
			halt, halted := errors.AsType[*gojq.HaltError](err)
			if !halted {
				e.printError(statusError, " (at %s): %v", e.inputs.name(), err)
				return false, nil
			}
			e.Status = halt.ExitCode() & 0xff
			if halt.Value() != nil {
				e.Stderr = fmt.Append(e.Stderr, halt.Value())
			}
			return true, nil
		}
		if text, isText := value.(string); isText && e.Raw {
			e.Stdout = append(e.Stdout, text...)
		} else {
			e.Stdout = e.order.encode(e.Stdout, value, e.Indent, 0)
		}
		if !e.Joined {
			e.Stdout = append(e.Stdout, '\n')
		}
		if len(e.Stdout) > maxOutput {
			e.reply = reply{}
			return true, fault.New(fault.TooLarge, "the output is over %d MiB", maxOutput>>20).WithHint("select less, or use limit(N; …)")
		}
		if e.ExitStatus {
			e.Status = map[bool]int{true: statusFalse}[value == nil || value == false]
		}
	}
	return false, nil
}

// inputStream gives the inputs' values in turn, or an error as a value.
type inputStream struct {
	*request
	order *keyOrder
	// at counts the inputs begun, and next reads from the last of them.
	at      int
	next    func() (any, bool)
	slurped bool
}

func (s *inputStream) name() string {
	if s.at == 0 || s.Inputs[s.at-1].Name == "-" {
		return "<stdin>"
	}
	return s.Inputs[s.at-1].Name
}

// Next implements gojq.Iter.
func (s *inputStream) Next() (any, bool) {
	if !s.Slurp {
		return s.one()
	}
	if s.slurped {
		return nil, false
	}
	s.slurped = true
	if s.RawInput {
		var all strings.Builder
		for _, in := range s.Inputs {
			all.Write(in.Content)
		}
		return all.String(), true
	}
	all := []any{}
	for value, more := s.one(); more; value, more = s.one() {
		if _, failed := value.(error); failed {
			return value, true
		}
		all = append(all, value)
	}
	return all, true
}

func (s *inputStream) one() (any, bool) {
	for {
		if s.next != nil {
			if value, more := s.next(); more {
				return value, true
			}
		}
		if s.at == len(s.Inputs) {
			return nil, false
		}
		rest := bytes.TrimPrefix(s.Inputs[s.at].Content, []byte("\uFEFF"))
		s.at, s.next = s.at+1, s.order.decoder(rest)
		if s.RawInput {
			s.next = func() (any, bool) {
				line, after, _ := bytes.Cut(rest, []byte("\n"))
				more := len(rest) > 0
				rest = after
				return string(line), more
			}
		}
	}
}
