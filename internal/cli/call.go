package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"paddock/internal/fault"
	"paddock/internal/mcpserver"
	"paddock/internal/registry"
	"paddock/internal/text"
)

func call(ctx context.Context, line *commandLine) error {
	if len(line.operands) == 0 {
		return errors.New("call needs a tool's name; `paddock tools` lists them")
	}
	app, err := start(line)
	if err != nil {
		return err
	}
	defer app.close()
	request := registry.Request{Tool: line.operands[0]}
	if _, err := app.registry.Granted(request.Tool); fault.Is(err, fault.NotFound) {
		return err
	}
	if len(line.operands) > 1 {
		request.Arguments, err = readArguments(ctx, line.operands[1])
		if err != nil {
			return err
		}
	}

	reply := app.registry.Call(ctx, request)
	switch {
	case line.format == "json" && reply.Err != nil:
		err = emitJSON(struct {
			Error *fault.Error `json:"error"`
		}{reply.Err})
	case line.format == "json":
		err = emitJSON(reply.Result)
	case reply.Err != nil:
		err = emit(reply.Text() + "\n")
	default:
		err = emit(reply.Text())
	}
	if reply.Err != nil {
		return exit(statusFailed)
	}
	return err
}

// readArguments takes the JSON from the operand, or from stdin if the operand is "-".
func readArguments(ctx context.Context, operand string) (json.RawMessage, error) {
	raw := []byte(operand)
	if operand == "-" {
		read := make(chan error, 1)
		go func() {
			var err error
			raw, err = io.ReadAll(io.LimitReader(os.Stdin, mcpserver.MaxRequestBytes+1))
			read <- err
		}()
		select {
		case <-ctx.Done(): // Ctrl-C does not end a read
			return nil, exit(statusFailed)
		case err := <-read:
			if err != nil {
				return nil, err
			}
		}
	}
	if len(raw) > mcpserver.MaxRequestBytes {
		return nil, fmt.Errorf("the arguments are over %d MiB", mcpserver.MaxRequestBytes>>20)
	}
	arguments := json.RawMessage(bytes.TrimSpace(text.FormatOf(raw).Decode(raw)))
	if !utf8.Valid(arguments) {
		return nil, errors.New("the arguments are not valid UTF-8")
	}
	if err := json.Unmarshal(arguments, &struct{}{}); err != nil {
		if !bytes.HasPrefix(arguments, []byte("{")) {
			err = errors.New("they do not start with {")
		}
		return nil, fmt.Errorf(`the arguments must be one JSON object, quoted as in '{"path":"README.md"}': %w`, err)
	}
	return arguments, nil
}

func emitJSON(value any) error {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return emit(out.String())
}
