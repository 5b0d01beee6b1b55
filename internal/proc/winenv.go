package proc

import (
	"cmp"
	"strings"
)

// windowsVariables are what toolchains read to find the system, the user and each other: Rust and
// node-gyp look for Visual Studio under ProgramFiles(x86), Python's getpass reads USERNAME, and npm
// runs scripts with ComSpec. None holds a secret.
var windowsVariables = []string{
	"SystemRoot", "SystemDrive", "windir", "ComSpec", "PATHEXT", "OS", "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS",
	"ProgramFiles", "ProgramFiles(x86)", "ProgramW6432", "CommonProgramFiles", "CommonProgramFiles(x86)", "CommonProgramW6432",
	"ProgramData", "ALLUSERSPROFILE", "PUBLIC",
	"USERNAME", "USERDOMAIN", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP",
}

// withWindowsDefaults fills in what the host left out. One that is built on MCP's TypeScript SDK
// passes a dozen variables (DEFAULT_INHERITED_ENV_VARS), without windir, ComSpec, PATHEXT or TMP.
func withWindowsDefaults(getenv func(string) string) func(string) string {
	under := func(folder, name string) string {
		if folder == "" {
			return ""
		}
		return strings.TrimSuffix(folder, `\`) + `\` + name
	}
	root, drive := getenv("SystemRoot"), getenv("SystemDrive")
	defaults := map[string]string{
		"WINDIR": root, "COMSPEC": under(root, `System32\cmd.exe`), "PATHEXT": ".COM;.EXE;.BAT;.CMD", "OS": "Windows_NT",
		"PROGRAMFILES": under(drive, "Program Files"), "PROGRAMFILES(X86)": under(drive, "Program Files (x86)"),
		"PROGRAMDATA": under(drive, "ProgramData"), "TMP": getenv("TEMP"),
	}
	return func(name string) string { return cmp.Or(getenv(name), defaults[strings.ToUpper(name)]) }
}
