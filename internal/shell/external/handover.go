package external

import (
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
)

// Built-in commands reach the workspace, and some can read and write a file of /tmp. For any other
// operand the real program runs in their place, and sees what the sandbox shows it.
var (
	// takeNoFiles have operands that only look like paths.
	takeNoFiles = strings.Fields("echo yes seq tr basename dirname xargs")
	// openOnly never look at more than a file's content.
	openOnly = strings.Fields("cat head tail tac rev nl tee wc cut sort uniq paste comm sha256sum jq sed")
	// takePatterns may have an operand such as /api/users that is no path.
	takePatterns = strings.Fields("grep egrep fgrep rg sed jq git find test [ cut sort paste")
	// followLinks are asked about links such as .venv/bin/python, which lead out.
	followLinks = strings.Fields("test [ stat readlink realpath")
	// systemFolders tell a path from a pattern.
	systemFolders = strings.Fields("bin dev etc home lib lib64 mnt nix opt private proc root run sbin srv sys tmp usr var " +
		"Applications Library System Users Volumes")
)

// NeedsProgram reports whether a built-in command's folder or operands are beyond its reach.
func (f *Files) NeedsProgram(argv []string, dir string) bool {
	name := argv[0]
	if slices.Contains(takeNoFiles, name) {
		return false
	}
	reachesTmp := slices.Contains(openOnly, name) && !editsInPlace(argv)
	if isAbs(dir) && (!reachesTmp || !f.InTmp(dir, ".")) {
		return true
	}
	return slices.ContainsFunc(argv[1:], func(arg string) bool {
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		abs, beyond := f.Beyond(dir, arg)
		switch top, _, _ := strings.Cut(strings.TrimPrefix(abs, "/"), "/"); {
		case !beyond && slices.Contains(followLinks, name):
			_, err := f.script.View.Resolve(f.abs(dir, arg))
			return fault.Is(err, fault.OutsideWorkspace)
		case !beyond, IsStream(abs), reachesTmp && f.InTmp(dir, arg):
			return false
		case slices.Contains(takePatterns, name) && isAbs(arg):
			return slices.Contains(systemFolders, top) || arg == "/" && name == "find" || strings.HasPrefix(f.script.View.Root(), "/"+top+"/")
		}
		return true
	})
}

func editsInPlace(argv []string) bool {
	return argv[0] == "sed" && slices.ContainsFunc(argv[1:], func(arg string) bool {
		return strings.HasPrefix(arg, "--in-place") || strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "i")
	})
}

// ToolOf names the tool whose work a built-in command would do, if any.
func ToolOf(builtIn *command.Command, argv []string) string {
	switch name := argv[0]; {
	case editsInPlace(argv):
		return "fs_patch"
	case name == "tee":
		return "fs_write"
	case name == "rg" || strings.HasSuffix(name, "grep"):
		return "search"
	case name == "diff" || slices.Contains(openOnly, name):
		return "fs_read"
	}
	return builtIn.Needs
}

// IsStream reports whether a name is one of the devices that the shell serves itself.
func IsStream(name string) bool {
	return slices.Contains([]string{"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"}, name)
}
