package lsp

import (
	"context"
	"os"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"paddock/internal/fault"
	"paddock/internal/lsp/servers"
	"paddock/internal/testkit"
)

// act offers a fix of each sort, after trying to make an edit by itself. It exits if that is accepted,
// or if a command is run.
func (f *fakeServer) act(ctx context.Context, method, file string) (any, error) {
	switch method {
	case protocol.MethodWorkspaceExecuteCommand:
		os.Exit(9)
	case protocol.MethodTextDocumentDiagnostic:
		return servers.Options{"items": []servers.Options{{"message": "wrong"}}}, nil
	}
	jsonrpc2.Async(ctx)
	in := func(file string) servers.Options {
		return servers.Options{"changes": servers.Options{file: []protocol.TextEdit{{NewText: "gamma "}}}}
	}
	var reply protocol.ApplyWorkspaceEditResult
	if _, err := f.Call(ctx, protocol.MethodWorkspaceApplyEdit, servers.Options{"edit": in(file)}, &reply); err != nil || reply.Applied {
		os.Exit(9)
	}
	return []servers.Options{
		{"title": "use " + testkit.Token(1), "edit": in(file), "command": servers.Options{"command": "run"}},
		{"title": "denied", "edit": in(f.root + "/.env")},
		{"title": "outside", "edit": in(f.root + "/../b.fake")},
		{"title": "a command", "command": "run"},
		{"title": "a new file", "edit": servers.Options{"documentChanges": []servers.Options{{"kind": "create"}}}},
		{"title": "no fix", "kind": "refactor", "edit": in(file)},
	}, nil
}

func TestOnlyEditsOfReadableFilesAreFixes(t *testing.T) {
	b, starts := newFake(t, "acts", testkit.Files{".env": "A=1\n", "../b.fake": "b\n"})
	source, editor := b.at("a.fake", "alpha").Source, Editor{b.pool, b.env}
	listed, err := editor.Fixes(b.Context(), source, 0)
	testkit.Must(t, err)
	if len(listed.Problems) != 1 || len(listed.Problems[0].Fixes) != 3 || listed.NotEdits != 2 {
		t.Fatalf("listed %+v", listed)
	}
	fixes := listed.Problems[0].Fixes
	b.wantHas(fixes[0].Title, "use <secret:")
	if edited, err := editor.Fix(b.Context(), source, fixes[0].ID); err != nil || len(edited.Files) != 1 {
		t.Errorf("the fix gives %+v, %v", edited, err)
	}
	_, err = editor.Fix(b.Context(), source, fixes[1].ID)
	b.wantFault(err, fault.Denied, "1 denied file")
	_, err = editor.Fix(b.Context(), source, fixes[2].ID)
	b.wantFault(err, fault.OutsideWorkspace, "1 file outside")

	// The server offers the same edits again, but they were listed for another text.
	b.write("a.fake", "other\n")
	_, err = editor.Fix(b.Context(), b.at("a.fake", "other").Source, fixes[0].ID)
	b.wantFault(err, fault.Stale, "has changed since")
	if starts() != 1 {
		t.Errorf("%d starts: a command was run, or the server's own edit accepted", starts())
	}
}
