package servers

import (
	"os"
	"strings"
	"testing"

	"paddock/internal/proc"
	"paddock/internal/testkit"
)

func TestConfigErrorsNameTheKey(t *testing.T) {
	for want, config := range map[string]Config{
		"lsp.go.command is empty": {Command: []string{}},
		"lsp.go.command:":         {Command: []string{"bin/gopls"}},
		"lsp.go.extensions:":      {Extensions: []string{"go"}},
		"lsp.go.root_markers:":    {RootMarkers: []string{"a/b"}},
		"lsp.go.env":              {Env: []string{"A=b"}},
		"lsp.go.libraries:":       {Libraries: []string{"../shared"}},
	} {
		if err := config.Validate("go"); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	ruby := Config{Command: []string{"ruby-lsp"}}
	if ruby.Validate("go") != nil || ruby.Validate("crystal") == nil {
		t.Error("only an added server needs extensions")
	}
}

func TestToolchainVariablesCannotPointIntoTheWorkspace(t *testing.T) {
	root, elsewhere := testkit.TempDir(t), testkit.TempDir(t)
	set := map[string]string{"GOROOT": root + "/go", "GOPATH": elsewhere + string(os.PathListSeparator) + root, "GOCACHE": elsewhere, "GOTOOLCHAIN": "auto", "CGO_ENABLED": "1"}
	server := All(map[string]Config{"go": {Env: []string{"CGO_ENABLED"}}})[0]
	got := strings.Join(server.environment(proc.NewFinder(root, func(name string) string { return set[name] }))[1:], " ")
	if strings.Contains(got, root) || !strings.Contains(got, "GOCACHE="+elsewhere+" CGO_ENABLED=1 GOTOOLCHAIN=local GOPROXY=off") {
		t.Errorf("got %s", got)
	}
}
