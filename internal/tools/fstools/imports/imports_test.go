package imports

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"paddock/internal/lsp"
	"paddock/internal/lsp/servers"
	"paddock/internal/patch"
	"paddock/internal/proc"
	"paddock/internal/registry"
	"paddock/internal/testkit"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

func TestMentionsAreSpeltAsImportsSpellThem(t *testing.T) {
	for _, c := range []struct {
		from, to, file string
		mentions       []string
		others         []string
	}{
		{"src/lib/cart.ts", "src/shop/basket.ts", "src/app/main.ts",
			[]string{`'../lib/cart'`, `"../lib/cart.js"`, `'@/lib/cart'`, `// See src/lib/cart.ts.`, `src/lib/cart.ts:12`},
			[]string{`'./cart'`, `'../lib/cart.css'`, `'../lib/carts'`, `'../lib/my-cart'`, `'cart'`, `const cart = 1`, `'../lib/cart/x'`, `'other/lib/cart'`}},
		{"src/cart.js", "src/cart.ts", "src/main.js", []string{`'./cart.js'`}, []string{`'./cart'`, `'./cart.ts'`}},
		{"src/cart/index.ts", "src/basket.ts", "src/main.ts", []string{`'./cart'`, `'./cart/index'`}, []string{`'./cart/item'`, `'./index'`}},
		{"src/shop/json.py", "src/shop/codec.py", "src/shop/app.py",
			[]string{"from . import a, json as j", "from .json import x", "from shop import (\n    json,\n)", "import shop.json", `patch("shop.json.load")`},
			[]string{"import json", "json.load(f)", "from .. import json", "self.json", "import other.json"}},
		{"cart.py", "shop/cart.py", "main.py", []string{"import os, cart", "from cart import x"}, []string{"from shop.cart import x", "cart = 1"}},
		{"internal/cart", "pkg/cart", "main.go", []string{`"example.com/m/internal/cart"`, `"example.com/m/internal/cart/item"`, "./internal/cart/..."}, []string{`"example.com/m/pkg/cart"`, "cart.Total()"}},
		{"src/cart.rs", "src/basket.rs", "src/lib.rs", []string{"pub mod cart;", "use crate::cart::Item;"}, []string{"let cart = 1;"}},
		{"docs/use.md", "docs/guide/use.md", "README.md", []string{"[a](docs/use.md#top)"}, []string{"[a](docs/guide/use.md)", "use it"}},
	} {
		s := spelling{from: c.from, to: c.to, folder: path.Ext(c.from) == "", exists: func(name string) bool { return name == "src/shop/__init__.py" }}
		for _, line := range slices.Concat(c.mentions, c.others) {
			if found := s.firstMention(c.file, "é\r\n"+line) == 2; found != slices.Contains(c.mentions, line) {
				t.Errorf("%s in %s, after the move of %s: found is %v", line, c.file, c.from, found)
			}
		}
	}
}

func TestGoImportsStaySorted(t *testing.T) {
	const before = "package p\n\nimport (\n\t\"os\"\n\n\tx \"m/a\" // why\n\t\"m/b\"\n)\n\nimport _ `m/a`\n\nconst s = \"m/a\"\n"
	const after = "package p\n\nimport (\n\t\"os\"\n\n\t\"m/b\"\n\tx \"m/z\" // why\n)\n\nimport _ \"m/z\"\n\nconst s = \"m/a\"\n"
	for _, ending := range []string{"\n", "\r\n"} {
		content := strings.ReplaceAll(before, "\n", ending)
		edited, err := patch.ApplyEdits([]byte(content), goImportEdits(content, map[string]string{"m/a": "m/z"}))
		if err != nil || string(edited) != strings.ReplaceAll(after, "\n", ending) {
			t.Errorf("got %q, %v", edited, err)
		}
	}
}

func TestASilentServerLeavesTheMoveItsTime(t *testing.T) {
	t.Parallel()
	root := testkit.Tree(t, testkit.Files{"a.slow": "a\n"})
	ws, err := workspace.Open(workspace.Options{Root: root, Writable: true})
	testkit.Must(t, err)
	launcher := proc.NewLauncher()
	pool := lsp.NewPool(proc.NewFinder(root, os.Getenv), launcher, nil, map[string]servers.Config{
		"slow": {Command: []string{testkit.Need(t, "sleep"), "600"}, Extensions: []string{".slow"}},
	})
	defer func() {
		pool.Close()
		launcher.Close()
		testkit.Must(t, ws.Close())
	}()
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	from, err := ws.Resolve("a.slow")
	testkit.Must(t, err)
	tx := txn.Begin(ctx, ws)
	testkit.Must(t, tx.Move("a.slow", "b.slow", text.Sum([]byte("a\n")).Prefix()))
	env := lsp.Env{Workspace: ws, Progress: func(string) {}}
	env.Containing = func(context.Context, string, string, bool, func(string) bool) ([]workspace.Path, error) {
		return nil, nil
	}
	outcome := Updater{pool, func(*registry.Call) lsp.Env { return env }}.Update(ctx, nil, tx, from, "b.slow")
	_, err = tx.Commit()
	if err != nil || ctx.Err() != nil || len(outcome.Notes) != 1 || !strings.HasPrefix(outcome.Notes[0], "imports were not updated: sleep") {
		t.Errorf("the move gives %v, and says %q", err, outcome.Notes)
	}
}
