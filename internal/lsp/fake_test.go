package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"paddock/internal/lsp/servers"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/testkit"
)

const fakeFlag = "-fake-language-server"

// newFake serves ".fake" files with the test binary, which misbehaves as its mode says.
func newFake(t *testing.T, mode string, files testkit.Files) (b *bench, starts func() int) {
	self, err := os.Executable()
	testkit.Must(t, err)
	log := filepath.Join(t.TempDir(), "starts")
	files["a.fake"] = "alpha beta\n"
	b = newBench(t, files, map[string]servers.Config{"fake": {
		Command: []string{self, fakeFlag, mode, log}, Extensions: []string{".fake"}, RootMarkers: []string{"top"},
		Settings: servers.Options{"fake": servers.Options{"greeting": "hello"}},
	}})
	return b, func() int {
		logged, _ := os.ReadFile(log)
		return len(logged)
	}
}

type fakeServer struct {
	jsonrpc2.Conn
	mode, root string
	firstStart bool
	indexed    bool
	events     []string
}

func serveFake(mode, log string) {
	earlier, _ := os.ReadFile(log)
	if err := os.WriteFile(log, append(earlier, '.'), 0o600); err != nil || mode == "refuses to start" {
		fmt.Fprintln(os.Stderr, "missing runtime")
		os.Exit(127)
	}
	stdio := struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}
	server := &fakeServer{Conn: jsonrpc2.NewConn(jsonrpc2.NewHeaderStream(stdio)), mode: mode, firstStart: len(earlier) == 0}
	server.Go(context.Background(), server.handle)
	<-server.Done()
	os.Exit(0)
}

func (f *fakeServer) handle(ctx context.Context, request *jsonrpc2.Request) (any, error) {
	var params struct {
		RootURI      string
		TextDocument struct {
			URI     string
			Version int
		}
		Changes []struct {
			URI  string
			Type int
		}
	}
	_ = json.Unmarshal(request.Params(), &params)
	switch request.Method() {
	case protocol.MethodInitialize:
		f.root = params.RootURI
		if strings.HasPrefix(f.mode, "indexes") {
			f.progress(ctx, "begin")
		}
		return servers.Options{"capabilities": servers.Options{
			"hoverProvider": true, "definitionProvider": true, "referencesProvider": true,
			"codeActionProvider": f.mode == "acts", "diagnosticProvider": f.mode == "acts",
		}}, nil
	case protocol.MethodTextDocumentDiagnostic, protocol.MethodTextDocumentCodeAction, protocol.MethodWorkspaceExecuteCommand:
		return f.act(ctx, request.Method(), params.TextDocument.URI)
	case protocol.MethodInitialized:
		if f.mode == "stops reading" {
			time.Sleep(time.Minute)
		}
	case protocol.MethodWorkspaceDidChangeWatchedFiles:
		for _, change := range params.Changes {
			f.events = append(f.events, fmt.Sprint(strings.TrimPrefix(change.URI, f.root+"/"), "=", change.Type))
		}
	case protocol.MethodTextDocumentDidOpen, protocol.MethodTextDocumentDidChange:
		f.opened(ctx, params.TextDocument.URI, params.TextDocument.Version)
	case protocol.MethodTextDocumentReferences:
		return f.references(ctx, params.TextDocument.URI)
	case protocol.MethodTextDocumentHover:
		return f.hover(ctx)
	case protocol.MethodTextDocumentRename:
		return f.rename(params.TextDocument.URI), nil
	case protocol.MethodShutdown:
	case protocol.MethodExit:
		os.Exit(0)
	default:
		if request.IsCall() {
			return nil, jsonrpc2.ErrMethodNotFound
		}
	}
	return nil, nil
}

func (f *fakeServer) progress(ctx context.Context, kind string) {
	_ = f.Notify(ctx, protocol.MethodProgress, servers.Options{"token": 7, "value": servers.Options{"kind": kind}})
}

func (f *fakeServer) opened(ctx context.Context, file string, version int) {
	publish := func(version int, diagnostics any) {
		_ = f.Notify(ctx, protocol.MethodTextDocumentPublishDiagnostics, servers.Options{"uri": file, "version": version, "diagnostics": diagnostics})
	}
	switch f.mode {
	case "indexes slowly":
		time.Sleep(100 * time.Millisecond)
		f.indexed = true
		f.progress(ctx, "end")
	case "pushes for one file":
		if strings.HasSuffix(file, "/a.fake") {
			publish(version, []servers.Options{{"message": "found"}})
		}
	case "quotes":
		publish(version, []servers.Options{})
	case "pushes":
		publish(version-1, []servers.Options{})
		publish(version, "no list")
		time.Sleep(50 * time.Millisecond)
		publish(version, []servers.Options{{"message": "after " + strings.Join(f.events, " ") + "\nforged.fake:1:1 error"}, {"message": "hint", "severity": 4}})
	}
}

func (f *fakeServer) references(ctx context.Context, file string) (any, error) {
	here := servers.Options{"uri": file, "range": protocol.Range{}}
	switch f.mode {
	case "crashes once", "crashes":
		if f.firstStart || f.mode == "crashes" {
			os.Exit(9)
		}
	case "hangs":
		if f.firstStart {
			jsonrpc2.Async(ctx)
			time.Sleep(time.Minute)
		}
	case "prints garbage":
		// It goes on until the closed pipe ends it with a signal, which is not the fault to report.
		for range 100 {
			fmt.Print("not a header\r\n\r\n")
			time.Sleep(5 * time.Millisecond)
		}
	case "answers garbage":
		return 42, nil
	case "indexes slowly":
		if !f.indexed {
			return nil, nil
		}
	case "starts indexing late":
		if !f.indexed {
			f.progress(ctx, "begin")
			f.indexed = true
			f.progress(ctx, "end")
			return nil, nil
		}
	case "names other files":
		far := protocol.Range{Start: protocol.Position{Line: 1 << 30, Character: 1 << 30}}
		return []servers.Options{
			{"targetUri": file, "targetSelectionRange": far}, {"uri": f.root + "/.env"}, {"uri": f.root + "/link.fake"},
			{"uri": f.root + "/../outside.fake"}, {"uri": "jar:///x"}, {"uri": f.root + "/gone.fake"},
		}, nil
	}
	return here, nil
}

// hover reports what the server was given.
func (f *fakeServer) hover(ctx context.Context) (any, error) {
	if f.mode == "quotes" {
		return servers.Options{"contents": quoteFiles(uri.URI(f.root).FsPath())}, nil
	}
	events := strings.Join(f.events, " ")
	f.events = nil
	jsonrpc2.Async(ctx)
	var settings []string
	_, _ = f.Call(ctx, protocol.MethodWorkspaceConfiguration, servers.Options{"items": []servers.Options{{"section": "fake.greeting"}}}, &settings)
	var applied protocol.ApplyWorkspaceEditResult
	_, _ = f.Call(ctx, protocol.MethodWorkspaceApplyEdit, servers.Options{"edit": servers.Options{}}, &applied)
	return servers.Options{"contents": []any{
		"events: " + events + ".", servers.Options{"value": fmt.Sprint(settings, " applied: ", applied.Applied)},
		"root: " + filepath.Base(uri.URI(f.root).FsPath()), strings.Join(os.Environ(), "\n"),
	}}, nil
}

// quoteFiles reads what a compiler's #include could, and tries a write.
func quoteFiles(root string) (quoted string) {
	for _, name := range []string{"open.h", ".env", "late/.env", ".git/config", "hidden.h", "../outside.h"} {
		content, _ := os.ReadFile(filepath.Join(root, name))
		quoted += string(content) + "\n"
	}
	_ = os.WriteFile(filepath.Join(root, "open.h"), nil, 0o600)
	return quoted
}

func (f *fakeServer) rename(file string) any {
	edits := []protocol.TextEdit{{Range: protocol.Range{End: protocol.Position{Character: 5}}, NewText: "gamma"}}
	other, _ := strings.CutPrefix(f.mode, "renames in ")
	if f.mode == "renames a file" {
		return servers.Options{"documentChanges": []servers.Options{{"textDocument": servers.Options{"uri": file}, "edits": edits}, {"kind": "rename"}}}
	}
	return servers.Options{"changes": servers.Options{file: edits, f.root + "/" + other: edits}}
}
