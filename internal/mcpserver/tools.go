package mcpserver

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/text"
)

// Describe gives tools as tools/list shows them.
func Describe(tools []*registry.Tool, structured bool) []*mcp.Tool {
	described := make([]*mcp.Tool, len(tools))
	for i, tool := range tools {
		described[i] = &mcp.Tool{
			Name:        tool.Name,
			Title:       tool.Title,
			Description: tool.Description,
			InputSchema: tool.InputSchema(),
			Annotations: &mcp.ToolAnnotations{
				ReadOnlyHint:    !tool.Writes,
				DestructiveHint: new(tool.Destructive),
				IdempotentHint:  !tool.Writes || tool.Idempotent,
				OpenWorldHint:   new(false),
			},
		}
		if structured {
			described[i].OutputSchema = tool.OutputSchema()
		}
	}
	return described
}

// toolResult is mcp.CallToolResult without its nested marshallers, each of which scans the whole
// text again and spends six bytes on every <, > and &.
type toolResult struct {
	mcp.ResultBase
	ResultType string      `json:"resultType,omitempty"`
	Content    []content   `json:"content"`
	Structured *structured `json:"structuredContent,omitempty"`
	IsError    bool        `json:"isError,omitempty"`
}

// structured is a typed result with its NULs shown as the text shows them.
type structured struct{ result registry.Result }

func (s structured) MarshalJSON() ([]byte, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(s.result)
	// The first pair passes over an escaped backslash, after which u0000 is plain text.
	return []byte(strings.NewReplacer(`\\`, `\\`, `\u0000`, text.Showable("\x00")).Replace(out.String())), err
}

type content struct {
	Type     string  `json:"type"`
	Text     *string `json:"text,omitempty"`
	Data     []byte  `json:"data,omitempty"`
	MIMEType string  `json:"mimeType,omitempty"`
}

func (f *front) call(ctx context.Context, request *mcp.CallToolRequest) (mcp.Result, error) {
	reply, question := f.converse(ctx, request, registry.Request{
		Tool:      request.Params.Name,
		Arguments: request.Params.Arguments,
		Session:   f.session(request.Session),
		Progress:  progressTo(ctx, request),
	})
	if question != nil {
		return question, nil
	}
	// An unknown name is a protocol error (MCP, "Tools", "Error Handling"). A tool that exists but
	// is not granted gives a tool error, so that the model learns why.
	if _, err := f.registry.Granted(request.Params.Name); fault.Is(err, fault.NotFound) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: reply.Text()}
	}

	result := &toolResult{Content: []content{{Type: "text", Text: new(reply.Text())}}, IsError: reply.Err != nil}
	for _, image := range reply.Images {
		result.Content = append(result.Content, content{Type: "image", Data: image.Data, MIMEType: image.MIMEType})
	}
	if f.options.Structured && reply.Result != nil {
		result.Structured = &structured{reply.Result}
	}
	if isStateless(request) {
		result.ResultType = "complete"
	}
	return result, nil
}

// progressTo returns nil for a client that did not ask for progress.
func progressTo(ctx context.Context, request *mcp.CallToolRequest) func(string) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return nil
	}
	sent := 0.0
	return func(message string) {
		if ctx.Err() != nil {
			return
		}
		sent++
		// A connection that cannot take a notification fails the reply too.
		_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: sent, Message: message})
	}
}
