package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func TestAFileInTmpCannotBlockAWorkspaceThatLiesThere(t *testing.T) {
	needSandbox(t)
	t.Parallel()
	top, err := os.MkdirTemp("/tmp", "paddock-test")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(top) })
	root := filepath.Join(top, "project")
	testkit.Must(t, os.Mkdir(root, 0o755))
	client := testkit.ServeTrusted(t, root, "--allow-run")
	client.OK("sh", testkit.Args{"command": "echo scratch >" + top})
	if reply := client.OK("sh", testkit.Args{"command": "/bin/pwd"}); !strings.HasPrefix(reply, root+"\n") {
		t.Errorf("a program says %q", reply)
	}
}
