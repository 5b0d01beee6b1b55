package gitdir

import (
	"path/filepath"
	"testing"

	"paddock/internal/testkit"
)

func TestSystemConfigOfGitForWindowsIsFound(t *testing.T) {
	disk := testkit.Tree(t, testkit.Files{
		"Program Files/Git/etc/gitconfig": "", "D/Git/etc/gitconfig": "", "D/Git/cmd/git.exe": "", "D/Git/mingw64/bin/git.exe": "",
		"scoop/shims/git.exe": "", "scoop/apps/git/current/etc/gitconfig": "", "repo/cmd/git.exe": "", "repo/etc/gitconfig": "",
	})
	t.Setenv("ProgramFiles", filepath.Join(disk, "Program Files"))
	for onPath, installation := range map[string]string{
		"D/Git/cmd": "D/Git", "D/Git/mingw64/bin": "D/Git", "scoop/shims": "scoop/apps/git/current",
		"D/Git/usr": "Program Files/Git", "repo/cmd": "Program Files/Git",
	} {
		t.Setenv("PATH", filepath.Join(disk, onPath))
		if got, want := windowsSystemConfig(filepath.Join(disk, "repo")), filepath.Join(disk, installation, "etc", "gitconfig"); got != want {
			t.Errorf("with %s on PATH: got %s, want %s", onPath, got, want)
		}
	}
}
