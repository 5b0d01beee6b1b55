package proc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"paddock/internal/testkit"
)

func TestAShimPassesItsArgumentsOnAsText(t *testing.T) {
	command, folder := role("arguments"), filepath.Join(testkit.WineTempDir(t), "my tools")
	testkit.Write(t, folder, testkit.Files{"shim.cmd": `@"` + command.Path + "\" %*\r\n"})
	command.Env = append(command.Env, NewFinder(folder, os.Getenv).Environment()...)
	command.Args = []string{"two words", "", "a&echo b", "a|echo", "left-pad@^1", "(x)", "a=b,c", "!OS!", `C:\my dir\`, `plain\`, "é"}
	for _, name := range []string{"shim.cmd", "shim"} {
		var output bytes.Buffer
		command.Path, command.Dir, command.Stdout, command.Stderr = filepath.Join(folder, name), folder, &output, &output
		if _, err := newLauncher(t).Run(t.Context(), command); err != nil || output.String() != fmt.Sprintf("%q", command.Args) {
			t.Errorf("%s got %s, %v", name, &output, err)
		}
	}
	command.Args = []string{"%OS%"}
	if _, err := newLauncher(t).Run(t.Context(), command); err == nil {
		t.Error("a variable reached cmd.exe")
	}
}
