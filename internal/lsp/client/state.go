package client

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/wire"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/fault"
)

// State is what a server has said unasked. Its log and its messages to the user are never kept:
// they may quote any file.
type State struct {
	dialect servers.Dialect
	folders []protocol.WorkspaceFolder

	mu sync.Mutex
	// changed is closed and replaced at each change.
	changed  chan struct{}
	settings servers.Options
	// inProgress holds the titles of the progress reports that have begun and not ended; begun counts all of them.
	inProgress map[string]string
	begun      int
	// loading is set until the server has said, in its own dialect, that it has read the project.
	loading bool
	// starting is set during a slow handshake.
	starting bool
	// pulls is set once the server answers textDocument/diagnostic.
	pulls bool
	// published holds the pushed diagnostics that have been asked for.
	published map[uri.URI]*publication
}

type publication struct {
	version     int32
	arrived     bool
	diagnostics []wire.Diagnostic
}

// update changes the state and wakes whoever waits on it.
func (s *State) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *State) nextChange() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// Busy reports whether the server says that it is working on anything.
func (s *State) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.loading || len(s.inProgress) > 0
}

// Ready reports whether an answer given now would be complete.
func (s *State) Ready() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ready()
}

func (s *State) ready() bool {
	return !s.starting && !s.loading && (s.dialect.BlocksUntilLoaded || len(s.inProgress) == 0)
}

// Begun counts the progress reports that have ever begun (LSP 3.17, "Work Done Progress").
func (s *State) Begun() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.begun
}

// Pulls reports whether the server answers textDocument/diagnostic (LSP 3.17, "Pull Diagnostics").
func (s *State) Pulls() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pulls
}

// ExpectDiagnostics starts keeping what the server publishes for this version of a document.
func (s *State) ExpectDiagnostics(file uri.URI, version int32) {
	s.update(func() {
		// Such a server's last word stands until it publishes another.
		if s.dialect.Diagnostics != servers.PullFlushes || s.published[file] == nil {
			s.published[file] = &publication{version: version}
		}
	})
}

// ForgetDiagnostics stops keeping what the server publishes for a document.
func (s *State) ForgetDiagnostics(file uri.URI) { s.update(func() { delete(s.published, file) }) }

// Published gives the expected diagnostics of a document. They are final once they have arrived and
// the server is ready.
func (s *State) Published(file uri.URI) (diagnostics []wire.Diagnostic, final bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	published := s.published[file]
	return published.diagnostics, published.arrived && s.ready()
}

// Reload replaces the answer to workspace/configuration. The server counts as loading until its next scan ends.
func (s *State) Reload(settings servers.Options) {
	s.update(func() { s.settings, s.loading = settings, true })
}

// handle runs on the connection's reading goroutine, so it sees messages in order and must not block.
func (s *State) handle(_ context.Context, request *jsonrpc2.Request) (result any, err error) {
	defer fault.Recover(&err)
	if !request.IsCall() {
		s.notice(request.Method(), request.Params())
		return nil, nil
	}
	var params struct {
		Items         []struct{ Section string }
		Registrations []struct{ Method string }
	}
	_ = json.Unmarshal(request.Params(), &params) // what cannot be read asks for nothing
	switch method := request.Method(); method {
	case protocol.MethodWorkspaceConfiguration:
		values := make([]any, len(params.Items))
		for i, item := range params.Items {
			values[i] = s.section(item.Section)
		}
		return values, nil
	case protocol.MethodClientRegisterCapability:
		for _, registration := range params.Registrations {
			if registration.Method == protocol.MethodTextDocumentDiagnostic {
				s.update(func() { s.pulls = true })
			}
		}
	case protocol.MethodWorkspaceWorkspaceFolders:
		return s.folders, nil
	case protocol.MethodWorkspaceApplyEdit:
		return protocol.ApplyWorkspaceEditResult{Applied: false}, nil
	case protocol.MethodClientUnregisterCapability, protocol.MethodWindowWorkDoneProgressCreate, protocol.MethodWindowShowMessageRequest:
	default:
		if !strings.HasSuffix(method, "/refresh") {
			return nil, jsonrpc2.ErrMethodNotFound
		}
	}
	return nil, nil
}

func (s *State) section(name string) any {
	s.mu.Lock()
	defer s.mu.Unlock()
	var value any = s.settings
	for key := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' }) {
		table, _ := value.(servers.Options)
		value = table[key]
	}
	return value
}

// notice passes over a notification that it cannot read, as an error would end the connection.
func (s *State) notice(method string, raw []byte) {
	var params struct {
		Token        json.RawMessage
		Value        struct{ Kind, Title string }
		URI, Message string
		Version      *int32
		Diagnostics  []wire.Diagnostic
		Quiescent    bool
	}
	if json.Unmarshal(raw, &params) != nil {
		return
	}
	s.update(func() {
		switch method {
		case protocol.MethodProgress:
			switch params.Value.Kind {
			case "begin":
				s.inProgress[string(params.Token)] = params.Value.Title
				s.begun++
			case "end":
				s.loading = s.loading && !s.dialect.SaysLoaded(s.inProgress[string(params.Token)])
				delete(s.inProgress, string(params.Token))
			}
		case protocol.MethodTextDocumentPublishDiagnostics:
			wanted := s.published[wire.Canonical(params.URI)]
			if wanted != nil && (params.Version == nil || *params.Version == wanted.version || s.dialect.Diagnostics == servers.PullFlushes) {
				wanted.arrived, wanted.diagnostics = true, params.Diagnostics
			}
		case protocol.MethodWindowLogMessage, "language/status":
			if s.dialect.Scanned != nil && s.dialect.Scanned(params.Message) || s.dialect.SaysLoaded(params.Message) {
				s.loading = false
			}
		case "experimental/serverStatus":
			s.loading = !params.Quiescent
		}
	})
}
