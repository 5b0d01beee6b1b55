package edits

import (
	"testing"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/testkit"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

func TestEditsKeepHowAFileIsStored(t *testing.T) {
	t.Parallel()
	secret := "token = \"" + testkit.Token(1) + "\"\n"
	for name, c := range map[string]struct {
		stored, inserted, want string
		refusal                fault.Code
	}{
		"lf.txt":          {stored: "a\nb\n", inserted: "x\r\n", want: "a\nx\nb\n"},
		"marked.txt":      {stored: "\xEF\xBB\xBFé\r\nb", inserted: "x\n", want: "\xEF\xBB\xBFé\r\nx\r\nb"},
		"wide.txt":        {stored: "\xFF\xFEa\x00\n\x00", inserted: "é", want: "\xFF\xFEa\x00\n\x00\xE9\x00"},
		"masked.txt":      {stored: secret, inserted: "x\n", want: secret + "x\n"},
		"latin.txt":       {stored: "\xE9\n", inserted: "\uFFFD", refusal: fault.NotText},
		"leak.txt":        {stored: "a\n", inserted: secret, refusal: fault.Denied},
		".zed/tasks.json": {stored: "[]\n", inserted: "x", refusal: fault.Denied},
	} {
		root := testkit.Tree(t, testkit.Files{name: c.stored})
		ws, err := workspace.Open(workspace.Options{Root: root, Writable: true})
		testkit.Must(t, err)
		file, err := ws.Resolve(name)
		testkit.Must(t, err)
		source, err := textdoc.Load(ws, file, &servers.Definition{})
		testkit.Must(t, err)
		second := protocol.Position{Line: 1}
		set := Set{source.URI: {{Range: protocol.Range{Start: second, End: second}, NewText: c.inserted}}}
		tx := txn.Begin(t.Context(), ws)
		err = Stage(tx, set.Files(func(uri.URI) *textdoc.Source { return source }))
		if err == nil {
			_, err = tx.Commit()
		}
		if stored := testkit.Read(t, root, name); c.want != "" && stored != c.want || c.want == "" && (!fault.Is(err, c.refusal) || stored != c.stored) {
			t.Errorf("%s holds %q: %v", name, stored, err)
		}
		testkit.Must(t, ws.Close())
	}
}
