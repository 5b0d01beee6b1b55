package e2e

import (
	"fmt"
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// authority is a way to reach outside the process, and the packages that may use it.
type authority struct {
	what   string
	owners []string
	// names matches "import/path.Name".
	names *regexp.Regexp
}

const systemCalls = `(syscall|golang\.org/x/sys/\w+)`

// authorities are tried in order, and the first that matches decides. The last takes every name of
// os and syscall, so a new way to a file is banned until it is listed as harmless.
func authorities() []authority {
	match := func(alternatives ...string) *regexp.Regexp {
		return regexp.MustCompile(`^(` + strings.Join(alternatives, "|") + `)$`)
	}
	var everyone []string
	for _, row := range layers {
		everyone = append(everyone, row...)
	}
	return []authority{
		{"is harmless", everyone, match(
			`os\.(Args|Environ|Getenv|LookupEnv|Exit|Getpid|Getuid|Geteuid|Getpagesize|Executable|UserHomeDir|UserCacheDir|UserConfigDir|TempDir)`,
			`os\.(Stdin|Stdout|Stderr|File|FileInfo|FileMode|DirEntry|SameFile|Signal|Interrupt|DevNull|Path\w+|Err\w+|Is\w+|Mode\w+|O_\w+)`,
			systemCalls+`\.([A-Z0-9_]+|Errno|Signal|Stat_t)`, `os/exec\.(ExitError|Err\w+)`)},
		{"parses a refspec", []string{"vcs"}, match(`github\.com/go-git/go-git/v5/config\.RefSpec`)},
		{"reads Git's config past the workspace", nil, match(`github\.com/go-git/go-git/v5/config\..*`)},
		{"reaches the host past every handler", nil, match(`mvdan\.cc/sh/v3/interp\..*`, `plugin\..*`)},
		// sandbox rewrites the exec.Cmd that proc hands it, and its init process starts the confined command.
		{"starts a confined process", []string{"proc", "sandbox"}, match(`os/exec\.Cmd`, `syscall\.ForkExec`)},
		{"starts a process", []string{"proc"}, match(
			`os/exec\..*`, `os\.(StartProcess|FindProcess)`, systemCalls+`\.(Exec|ForkExec|StartProcess|CreateProcess\w*)`)},
		// The sandbox needs an unconnected socket to raise its private loopback, and makes those on which
		// the proxy listens there.
		{"makes a socket", []string{"remote", "sandbox"}, match(systemCalls + `\.Socket`)},
		// remote serves MCP, and proxy connects a run to the hosts that the operator has named.
		{"opens a socket", []string{"remote", "proxy"}, match(
			`net\.(Dial|Listen|Lookup|Resolve|File)\w*`, `net/http\.(Get|Head|Post\w*|\w*Client|\w*Transport|Listen\w+|Serve\w*)`,
			`net/(rpc|smtp)\..*`, `crypto/tls\.(Dial|Listen)\w*`, systemCalls+`\.(Connect|Bind|Listen|Sockaddr|SockaddrInet[46]|RawConn)`)},
		// The workspace is only ever opened in workspace. The journal keeps its own store, proc finds
		// programs, sandbox mounts folders, remote keeps its grants, and config and cli handle the files
		// that the operator names.
		{"touches the file system", []string{"workspace", "journal", "proc", "sandbox", "remote", "config", "cli"}, match(
			`os\..*`, `io/ioutil\..*`, systemCalls+`\..*`, `path/filepath\.(Walk\w*|Glob|EvalSymlinks)`,
			`github\.com/gofrs/flock\..*`, `github\.com/bmatcuk/doublestar/v4\.FilepathGlob`)},
	}
}

// packageName guesses the name of an import that has no alias.
func packageName(importPath string) string {
	name := path.Base(importPath)
	if strings.Trim(name, "0123456789") == "v" {
		name = path.Base(path.Dir(importPath))
	}
	return strings.TrimPrefix(name, "go-")
}

// authorityFaults reads syntax and not types, so that one run covers the files of every system.
func authorityFaults(file sourceFile, rules []authority) (faults []string) {
	imports := map[string]string{}
	for _, spec := range file.syntax.Imports {
		importPath := strings.Trim(spec.Path.Value, `"`)
		name := packageName(importPath)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if name == "." {
			faults = append(faults, "a dot import hides what it uses of "+importPath)
		}
		imports[name] = importPath
	}
	for node := range ast.Preorder(file.syntax) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		qualifier, ok := selector.X.(*ast.Ident)
		if !ok || imports[qualifier.Name] == "" {
			continue
		}
		name := imports[qualifier.Name] + "." + selector.Sel.Name
		at := slices.IndexFunc(rules, func(a authority) bool { return a.names.MatchString(name) })
		if at >= 0 && !slices.Contains(rules[at].owners, file.owner) {
			faults = append(faults, fmt.Sprintf("%s %s, which only %v may do", name, rules[at].what, rules[at].owners))
		}
	}
	return faults
}

// Invariant 2.
func TestEachAuthorityHasOneOwner(t *testing.T) {
	rules := authorities()
	for _, file := range productFiles(t) {
		for _, fault := range authorityFaults(file, rules) {
			t.Errorf("%s: %s", file.name, fault)
		}
	}
}

func TestAuthorityRuleCatchesBreaches(t *testing.T) {
	rules := authorities()
	for name, code := range map[string]string{
		"internal/search/a.go":    `import "os"; var f = os.ReadFile`,
		"internal/tools/a.go":     `import system "os"; func f() { system.OpenRoot("") }`,
		"internal/vcs/b.go":       `import "github.com/go-git/go-git/v5/config"; var f = config.LoadConfig`,
		"internal/syntax/a.go":    `import . "os"`,
		"internal/vcs/a.go":       `import "github.com/bmatcuk/doublestar/v4"; var f = doublestar.FilepathGlob`,
		"internal/lsp/a.go":       `import "os/exec"; var c = exec.Command("x")`,
		"internal/workspace/a.go": `import "golang.org/x/sys/unix"; var f = unix.Exec`,
		"internal/mcpserver/a.go": `import "net"; var f = net.Listen`,
		"internal/sandbox/a.go":   `import "os/exec"; var c = exec.Command("x")`,
		"internal/sandbox/b.go":   `import "golang.org/x/sys/unix"; var f = unix.Listen`,
		"internal/proxy/a.go":     `import "os"; var f = os.ReadFile`,
		"internal/proc/a.go":      `import "golang.org/x/sys/unix"; var f = unix.Socket`,
	} {
		if authorityFaults(parseSource(t, name, "package p; "+code), rules) == nil {
			t.Errorf("%s may hold: %s", name, code)
		}
	}
}
