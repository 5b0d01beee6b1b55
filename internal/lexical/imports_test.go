package lexical

import (
	"fmt"
	"slices"
	"testing"
)

func TestImports(t *testing.T) {
	for name, c := range map[string][2]string{
		"a.go": {"import (\r\n\t\"os\"\r\n\r\n\tb \"x/a\"\r\n)\r\nvar c = \"d\"", `["\"os\"" "b \"x/a\""]`},
		"a.py": {"from here on\nfrom a import (\n  b,\n)\ndef f():\n    import c", `["from a import (\n  b,\n)" "import c"]`},
		"a.ts": {"import {\n  a,\n} from './a'\nexport const b = 1\nconst c = require('c')\n", `["import {\n  a,\n} from './a'" "const c = require('c')"]`},
	} {
		if got := fmt.Sprintf("%q", slices.Collect(Imports(name, []byte(c[0])))); got != c[1] {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
