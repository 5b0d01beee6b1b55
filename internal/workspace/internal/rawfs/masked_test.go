package rawfs

import (
	"io"
	"strings"
	"testing"

	"paddock/internal/secret/mask"
	"paddock/internal/testkit"
	"paddock/internal/workspace/internal/disk"
)

// A write between the stat and the read gives other bytes under the same Info.
func TestSecretsThatHaveMovedAreFoundAgain(t *testing.T) {
	line := "https://user:" + "q7Lm2Xv9" + "Rt4Zp8Wk@db.internal/\n"
	dir := testkit.TempDir(t)
	root, err := OpenRoot(dir)
	testkit.Must(t, err)
	defer root.Close()
	root.Secrets = NewSecrets(mask.New(func() []byte { return []byte("key") }, func(string) bool { return false }))
	const filler = "a line of some length, with nothing to hide\n"
	for _, content := range []string{line + filler, line + filler, filler + line} {
		testkit.Write(t, dir, testkit.Files{"notes.txt": content})
		opened, _, err := root.Disk().Open("notes.txt")
		testkit.Must(t, err)
		file, err := View{Root: root}.Mask("notes.txt", new(NewFile(opened, disk.Info{Size: int64(len(content))})), nil)
		testkit.Must(t, err)
		shown, err := io.ReadAll(file)
		file.Close()
		if err != nil || strings.Contains(string(shown), "q7Lm") || !strings.Contains(string(shown), filler) {
			t.Errorf("shown as %q, %v", shown, err)
		}
	}
}
