package proc

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"
)

// These tests check, on every system, what is decided for Windows.

func TestBatchArgumentsStayTextOrAreRefused(t *testing.T) {
	const script, start = `C:\Program Files\R&D\npm.cmd`, `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\R&D\npm.cmd" `
	for arg, want := range map[string]string{
		"test": "test", `--out:.\a\`: `--out:.\a\`, "": `""`, "two words": `"two words"`, "a=b,c;d": `"a=b,c;d"`,
		"a&b|c>d<e": `"a&b|c>d<e"`, "left-pad@^1": `"left-pad@^1"`, "!PATH!": `"!PATH!"`, `C:\my dir\`: `"C:\my dir\\"`, "a\u3000b": "\"a\u3000b\"",
		"%PATH%": "", `a"&b`: "", "a\nb": "", "a\rb": "", "a\x1ab": "", strings.Repeat("a", maxBatchLine): "",
	} {
		line, err := batchCommandLine(script, []string{arg})
		if (err != nil) != (want == "") || err == nil && line != start+want+`"` {
			t.Errorf("%.40q: %.200s, %v", arg, line, err)
		}
	}
	if line, err := batchCommandLine(`C:\%OS%\a.cmd`, nil); err == nil {
		t.Errorf("a variable in the script's path: %s", line)
	}
	for path, want := range map[string]bool{`C:\a.cmd`: true, `C:\A.BAT`: true, `C:\a.cmd. .`: true, `C:\a.cmd.exe`: false, `C:\a.cmd\b`: false} {
		if isBatchFile(path) != want {
			t.Errorf("isBatchFile(%s) is not %v", path, want)
		}
	}
}

func TestOnlyTheAliasThatOpensTheStoreIsAStub(t *testing.T) {
	reparse := func(tag uint32, target string) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, []uint32{tag, 0, 3})
		data, _ = binary.Append(data, binary.LittleEndian, utf16.Encode([]rune("Package\x00Package!App\x00"+`C:\Program Files\WindowsApps\`+target+"\x00")))
		return data
	}
	const redirector, symlinkTag = `Microsoft.DesktopAppInstaller_1\AppInstallerPythonRedirector.exe`, 0xA000000C
	if !isStoreStub(reparse(appExecLinkTag, redirector)) {
		t.Error("the stub passes for Python")
	}
	for _, data := range [][]byte{nil, {0x1B}, reparse(symlinkTag, redirector), reparse(appExecLinkTag, `PythonSoftwareFoundation.Python.3.13\python3.13.exe`)} {
		if isStoreStub(data) {
			t.Errorf("%q is taken for the stub", data)
		}
	}
}

func TestWindowsVariablesThatAHostLeavesOutAreFilledIn(t *testing.T) {
	passed := map[string]string{"SYSTEMROOT": `D:\Win`, "SYSTEMDRIVE": "D:", "TEMP": `D:\t`, "USERNAME": "ada", "PROGRAMFILES": `E:\Apps`, "TOKEN": "secret"}
	getenv := withWindowsDefaults(func(name string) string { return passed[strings.ToUpper(name)] })
	got := map[string]string{}
	for _, name := range windowsVariables {
		got[name] = getenv(name)
	}
	for name, want := range map[string]string{
		"windir": `D:\Win`, "ComSpec": `D:\Win\System32\cmd.exe`, "PATHEXT": ".COM;.EXE;.BAT;.CMD", "USERNAME": "ada", "TMP": `D:\t`,
		"ProgramFiles": `E:\Apps`, "ProgramFiles(x86)": `D:\Program Files (x86)`, "TOKEN": "",
	} {
		if got[name] != want {
			t.Errorf("%s is %q, want %q", name, got[name], want)
		}
	}
	if relative := withWindowsDefaults(func(string) string { return "" })("ComSpec"); relative != "" {
		t.Errorf("with no SystemRoot, ComSpec is %q", relative)
	}
}
