package proc

import (
	"slices"
	"testing"
)

func TestAChildHasWhatToolchainsNeed(t *testing.T) {
	passed := map[string]string{"SystemRoot": `C:\Windows`, "SystemDrive": "C:", "USERNAME": "ada"}
	got := NewFinder(`C:\repo`, func(name string) string { return passed[name] }).Environment()
	for _, want := range []string{
		`ProgramFiles=C:\Program Files`, `windir=C:\Windows`, "USERNAME=ada", "PATHEXT=.COM;.EXE;.BAT;.CMD", `ComSpec=C:\Windows\System32\cmd.exe`,
	} {
		if !slices.Contains(got, want) {
			t.Errorf("%s is missing from %q", want, got)
		}
	}
}
