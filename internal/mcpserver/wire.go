package mcpserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// maxErrorBytes bounds a protocol error, as the SDK's quote the whole request.
const maxErrorBytes = 1000

// envelope is a JSON-RPC message of any kind. The SDK's own decoder allocates 64 KiB a message, and
// does not tell a parse error from an invalid request (JSON-RPC 2.0, section 5.1).
type envelope struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  *string         `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   *jsonrpc.Error  `json:"error"`
}

// decode returns a message, or else the error response that the client gets for it.
func decode(raw []byte) (message jsonrpc.Message, refusal []byte) {
	var wire envelope
	err := json.Unmarshal(raw, &wire)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, refuse(nil, jsonrpc.CodeParseError, "not JSON at byte %d: %v; send one message a line", syntax.Offset, err)
	}
	id, validID := parseID(wire.ID)
	if !validID {
		if wire.ID != nil && wire.Error == nil {
			return nil, refuse(nil, jsonrpc.CodeInvalidRequest, "an id is a string or an integer")
		}
		wire.ID = nil
	}
	switch {
	case err != nil || wire.Version != "2.0":
		return nil, refuse(wire.ID, jsonrpc.CodeInvalidRequest, `a message is an object with "jsonrpc":"2.0" and a string as its "method"`)
	case !utf8.Valid(raw):
		// Decoding would replace the bytes, and a write would then store other text than was sent.
		return nil, refuse(wire.ID, jsonrpc.CodeParseError, "the message is not valid UTF-8")
	case wire.Method != nil:
		return &jsonrpc.Request{ID: id, Method: *wire.Method, Params: wire.Params}, nil
	case wire.Error != nil:
		return &jsonrpc.Response{ID: id, Error: wire.Error}, nil
	case wire.Result != nil:
		return &jsonrpc.Response{ID: id, Result: wire.Result}, nil
	}
	return nil, refuse(wire.ID, jsonrpc.CodeInvalidRequest, `the message has no "method"`)
}

// parseID refuses numbers that the SDK would round, since the reply would then carry another id.
func parseID(raw json.RawMessage) (id jsonrpc.ID, ok bool) {
	var value any
	if json.Unmarshal(raw, &value) != nil {
		return id, false
	}
	if number, isNumber := value.(float64); isNumber && (number != math.Trunc(number) || math.Abs(number) >= 1<<53) {
		return id, false
	}
	id, err := jsonrpc.MakeID(value)
	return id, err == nil && id.IsValid()
}

// refuse encodes an error response. A nil id is written as null.
func refuse(id json.RawMessage, code int64, format string, args ...any) []byte {
	return encodeError(id, &jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)})
}

func encodeError(id json.RawMessage, failure *jsonrpc.Error) []byte {
	encoded, _ := json.Marshal(struct { // every part is JSON already
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   *jsonrpc.Error  `json:"error"`
	}{"2.0", id, failure})
	return encoded
}

// encodeResponse copies the result as it stands, where the SDK's encoder would scan it again.
func encodeResponse(response *jsonrpc.Response) []byte {
	id, _ := json.Marshal(response.ID.Raw()) // a string or an integer
	if response.Error != nil {
		// The SDK gives no error code to a request that comes at the wrong point of the lifecycle.
		failure := jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: text.Clip(response.Error.Error(), maxErrorBytes)}
		if coded, ok := errors.AsType[*jsonrpc.Error](response.Error); ok {
			failure.Code, failure.Data = coded.Code, coded.Data
		} else if errors.As(response.Error, new(*fault.Error)) {
			failure.Code = jsonrpc.CodeInternalError
		}
		return encodeError(id, &failure)
	}
	out := make([]byte, 0, len(response.Result)+len(id)+64)
	out = append(append(out, `{"jsonrpc":"2.0","id":`...), id...)
	out = append(append(out, `,"result":`...), response.Result...)
	return append(out, '}')
}

// cancelledID gives the call that a cancellation names. A malformed one names none.
func cancelledID(params json.RawMessage) jsonrpc.ID {
	var notice struct {
		RequestID json.RawMessage `json:"requestId"`
	}
	_ = json.Unmarshal(params, &notice)
	id, _ := parseID(notice.RequestID)
	return id
}

func refuseOversized(id json.RawMessage) []byte {
	return refuse(id, jsonrpc.CodeInvalidRequest, "too_large: the request is over %d MiB; send less at a time", MaxRequestBytes>>20)
}

func refuseLongBatch() []byte {
	return refuse(nil, jsonrpc.CodeInvalidRequest, "too_large: a batch holds at most %d messages", maxPendingCalls)
}
