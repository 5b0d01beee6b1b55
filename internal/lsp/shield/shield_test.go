package shield

import (
	"slices"
	"strings"
	"testing"

	"paddock/internal/lsp/client"
	"paddock/internal/lsp/servers"
	"paddock/internal/workspace/confine"
)

func TestWhatCannotBeShownIsOpenedOrDeclared(t *testing.T) {
	t.Parallel()
	rows := servers.All(nil)
	typeScript := rows[slices.IndexFunc(rows, func(row *servers.Definition) bool { return row.Name == "typescript" })]
	lease := &Lease{conn: &client.Conn{Definition: typeScript}, exposure: &confine.Exposure{Covers: map[string]confine.Cover{
		"node_modules/@types/node/url.d.ts": {Text: "masked", Ignored: true},
		"node_modules/large/index.d.ts":     {Text: strings.Repeat("\n", 2<<20), Ignored: true},
		"node_modules/p/program":            {Ignored: true},
		"dist/keys.js":                      {Text: "masked", Ignored: true},
		"keys.ts":                           {Text: "masked"},
		"keys.yaml":                         {Text: "masked"},
		"huge.json":                         {},
	}}}
	for showsCopies, want := range map[bool]string{
		true:  "; huge.json",
		false: "node_modules/@types/node/url.d.ts; huge.json keys.ts node_modules/large/index.d.ts",
	} {
		lease.showsCopies = showsCopies
		toOpen, missing := lease.Unseen()
		slices.Sort(missing)
		if got := strings.Join(toOpen, " ") + "; " + strings.Join(missing, " "); got != want {
			t.Errorf("with copies %t: got %q, want %q", showsCopies, got, want)
		}
	}
}
