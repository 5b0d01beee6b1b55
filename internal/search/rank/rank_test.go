package rank

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"paddock/internal/search/rank/bugreport"
	"paddock/internal/search/rank/terms"
)

// project has files that nothing but the evidence under test tells apart.
var project = map[string]string{
	"src/shop/cart.py":                "class Cart:\n    def save(self):\n        pass\n    def clear(self):\n        pass\n",
	"src/shop/order.py":               "class Order:\n    def save(self):\n        pass\n    def clear(self):\n        Cart()\n",
	"src/shop/utils.py":               "def first():\n    pass\n\ndef second():\n    raise ValueError('no more stock is left')\n",
	"src/shop/words.py":               "def other():\n    # left, ValueError: is stock no more\n    pass\n",
	"src/shop/versions.py":            "def show():\n    print('numpy pandas screenshot')\n",
	"web/src/router.ts":               "export function dispatch() {\n}\n",
	"cmd/serve/main.go":               "func listen() {\n}\n",
	"core/src/parse.rs":               "fn number() {\n}\n",
	"core/src/round.rs":               "fn round() {\n  // half to even\n}\nmod tests {\n  fn rounds_half() {\n    round()\n  }\n}\n",
	"app/src/main/java/com/a/Db.java": "class Db {\n  void open() {\n  }\n}\n",
	"app/src/main/java/com/b/Db.java": "class Db {\n  void open() {\n  }\n}\n",
	"tests/test_order.py":             "def test_refund():\n    Order().save()\n",
	"vendor/shop/cart.py":             "class Cart:\n    def save(self):\n        pass\n",
}

func rankProject(t testing.TB, query string) []*Result {
	var summariser Summariser
	var documents []*Document
	for _, name := range slices.Sorted(maps.Keys(project)) {
		documents = append(documents, summariser.Summarise(name, []byte(project[name])))
	}
	ranking, err := Rank(t.Context(), bugreport.Parse(query), documents, func(d *Document, _ *[]byte) []byte { return []byte(project[d.Path]) })
	if err != nil {
		t.Fatal(err)
	}
	return ranking.Results
}

var reports = []struct{ query, want string }{
	{"`Order.save` loses data", "src/shop/order.py Order.save"},
	{"`Cart.save` loses data", "src/shop/cart.py Cart.save"},
	{"Crash\n\nValueError: no more stock is left", "src/shop/utils.py second"},
	{"Crash\n\nSee https://example.test/o/r/blob/main/src/shop/utils.py#L2-L3.", "src/shop/utils.py first"},
	{"Crash\n  File \"/v/site-packages/shop/cart.py\", line 9, in clear\n  File \"/v/site-packages/shop/order.py\", line 9, in clear\n" +
		"  File \"/v/site-packages/other/utils.py\", line 1, in first", "src/shop/order.py Order.clear"},
	{"Crash\n~\\lib\\site-packages\\shop\\utils.py in first(a)", "src/shop/utils.py first"},
	{"Crash\n    at dispatch (/app/node_modules/web/dist/router.js:80:3)\n    at a (/app/cmd/serve/main.go:1:1)", "web/src/router.ts dispatch"},
	{"Crash\n\t/home/me/tool/cmd/serve/main.go:2 +0x1d\n\t/x/core/src/parse.rs:1", "cmd/serve/main.go listen"},
	{"Crash\nthread panicked at core/src/parse.rs:1:9", "core/src/parse.rs number"},
	{"Crash\n\tat com.b.Db.open(Db.java:77)", "app/src/main/java/com/b/Db.java Db.open"},
	{"Crash\n<!-- numpy\npandas -->\n### Screenshot\nnumpy: 1.26.0\n| pandas | 2.1 |\nIt will not dispatch.", "web/src/router.ts dispatch"},
	{"Crash\n#0 /srv/vendor/Web/src/router.ts(1): f()", "web/src/router.ts dispatch"},
	{"Crash\nIt will not listen.\n```\n" + strings.Repeat("12:00:01 [shop.order] INFO: no more stock is left\n", 20) + "```", "cmd/serve/main.go listen"},
	{"Crash\n- **Screenshot of numpy or pandas**: none\nIt will not listen.", "cmd/serve/main.go listen"},
	{"Crash\nIt will not listen.\n```\nnumpy: off\npandas: on\n" + strings.Repeat("SCREENSHOT='1'\n", 10) + "```", "cmd/serve/main.go listen"},
	{"Crash\nIt will not listen.\n  File \"/v/a/b.py\", line 1, in f\n    show(numpy, pandas, screenshot)\n  File \"/v/a/c.py\", line 1, in g", "cmd/serve/main.go listen"},
	{"Crash\nIt will not listen in C:\\Users\\numpy\\pandas\\screenshot\\a\\b", "cmd/serve/main.go listen"},
	{"A half is rounded down", "core/src/round.rs round"},
	{"Crash\r### Screenshot of numpy or pandas\rIt will not listen.", "cmd/serve/main.go listen"},
	{"Which tests cover saving?", "tests/test_order.py test_refund"},
}

func TestReportsLeadToTheirFunction(t *testing.T) {
	for _, r := range reports {
		results := rankProject(t, r.query)
		if len(results) == 0 || len(results[0].Definitions) == 0 {
			t.Errorf("%q: no definition", r.query)
		} else if got := results[0].Path + " " + results[0].Definitions[0].Name; got != r.want {
			t.Errorf("%q: got %s, want %s", r.query, got, r.want)
		}
	}
}

func TestSpellingsShareATerm(t *testing.T) {
	for _, words := range []string{"parse_headers ParseHeader parseheaders", "parse parsing parsed parses", "query queries", "validate validation validator", "map mapping"} {
		for word := range strings.FieldsSeq(words) {
			if first := strings.Fields(words)[0]; terms.Whole([]byte(word)) != terms.Whole([]byte(first)) {
				t.Errorf("%s differs from %s", word, first)
			}
		}
	}
	if got := terms.Append(nil, []byte("_parseHTTPHeader")); len(got) != 4 || got[2] != terms.Whole([]byte("http")) {
		t.Errorf("got %v", got)
	}
}

func FuzzTheOrderIsRepeatable(f *testing.F) {
	var many strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&many, "a.b%d_save ", i)
	}
	for _, query := range []string{many.String(), "\xff.py:1 \\.go ` http://a/b/#", strings.Repeat("é", 300), reports[4].query} {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		same := func(a, b *Result) bool { return a.Path == b.Path && a.score == b.score } // false for NaN too
		if !slices.EqualFunc(rankProject(t, query), rankProject(t, query), same) {
			t.Error("two rankings differ")
		}
	})
}
