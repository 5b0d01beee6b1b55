//go:build unix

package lsp

import (
	"os"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func newNative(t *testing.T, server string, files testkit.Files) *bench {
	testkit.Need(t, server)
	b := newBench(t, files, nil)
	b.confine()
	return b
}

func TestClangd(t *testing.T) {
	b := newNative(t, "clangd", testkit.Files{
		"lib.h": "int greet(void);\n", "lib.c": "#include \"lib.h\"\nint greet(void) { return 1; }\n",
		"main.c": "#include \"lib.h\"\nint main(void) { return greet(); }\n",
		"a.c":    "#include \".env\"\n#include \"open.txt\"\nconst char *both[] = {KEY, OPEN};\n",
		".env":   "#define KEY \"MARKER\"\n#warning MARKER\n", "open.txt": "#define OPEN \"allowed value\"\n",
	})
	b.write("b.c", "#include \"open.txt\"\nconst char *one = OPEN;\n")
	b.wantNoMarker(b.everything("a.c", "KEY", ".env") + b.hover("b.c", "OPEN"))
	testkit.Must(t, b.rename("main.c", "greet", "welcome"))
	b.wantPlaces(References, "lib.c", "welcome", "lib.c:2 lib.h:1 main.c:2")
	b.wantClean("main.c", "lib.c")
	b.write("lib.h", "int welcome(int n);\n")
	b.wantHas(b.diagnose("main.c"), "main.c:2:", " error ")
}

func TestRustAnalyzer(t *testing.T) {
	if os.Getenv("PADDOCK_TEST_NATIVE") == "" {
		t.Skip("skipped: set PADDOCK_TEST_NATIVE=1 to test against rust-analyzer")
	}
	b := newNative(t, "rust-analyzer", testkit.Files{
		"Cargo.toml":  "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"Cargo.lock":  "version = 3\n\n[[package]]\nname = \"app\"\nversion = \"0.1.0\"\n",
		"build.rs":    "fn main() { println!(\"cargo:rustc-env=BUILT=MARKER\"); }\n",
		"src/util.rs": "pub fn greet() {}\n", "src/other.rs": "\n", ".env": marker,
		"src/main.rs": `mod util; mod other;
fn main() { util::greet(); }
const KEY: &str = include_str!("../.env");
const BUILT: &str = env!("BUILT");
const OPEN: &str = "allowed value";
`,
	})
	b.wantNoMarker(b.everything("src/main.rs", "KEY", "BUILT", "OPEN"))
	b.write("src/other.rs", "fn late() { crate::util::greet(); }\n")
	testkit.Must(t, b.rename("src/util.rs", "greet", "welcome"))
	b.wantPlaces(References, "src/util.rs", "welcome", "src/main.rs:2 src/other.rs:1 src/util.rs:1")
	b.write("src/util.rs", strings.Replace(testkit.Read(t, b.root, "src/util.rs"), "()", "(n: u8)", 1))
	b.wantHas(b.diagnose("src/other.rs"), "src/other.rs:1:", " error ")
}
