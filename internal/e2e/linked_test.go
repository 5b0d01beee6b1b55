package e2e

import (
	"bytes"
	"debug/buildinfo"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"paddock/internal/testkit"
)

// Paddock is built on these libraries. A blank import would list a module in the build's information,
// so each is also known by a name that the linker keeps only while the library does its job.
func TestChosenLibrariesAreLinked(t *testing.T) {
	libraries := map[string]string{
		"github.com/modelcontextprotocol/go-sdk": "go-sdk/mcp.(*Server).Connect",
		"github.com/smacker/go-tree-sitter":      "go-tree-sitter/golang.GetLanguage",
		"go.lsp.dev/protocol":                    "protocol.DidOpenTextDocumentParams",
		"github.com/go-git/go-git/v5":            "plumbing/format/packfile.NewScanner",
		"github.com/bmatcuk/doublestar/v4":       "doublestar/v4.doMatchWithSeparator",
	}
	if runtime.GOOS == "linux" {
		libraries["github.com/landlock-lsm/go-landlock"] = "landlock/syscall.LandlockRestrictSelf"
	}
	binary, err := os.ReadFile(testkit.Binary(t))
	testkit.Must(t, err)
	info, err := buildinfo.Read(bytes.NewReader(binary))
	testkit.Must(t, err)
	for module, name := range libraries {
		if !slices.ContainsFunc(info.Deps, func(dep *debug.Module) bool { return dep.Path == module }) {
			t.Errorf("%s is not linked", module)
		} else if !bytes.Contains(binary, []byte(name)) {
			t.Errorf("%s is imported, but the binary does not use %s", module, name)
		}
	}
}
