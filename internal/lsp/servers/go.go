package servers

import (
	"cmp"
	"go/version"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/sandbox"
	"paddock/internal/text"
)

func goServer() *Definition {
	options := Options{"pullDiagnostics": true, "linksInHover": false, "symbolScope": "workspace"}
	return &Definition{
		Name: "go", merges: true,
		languageIDs:      ids("go", ".go"),
		WorkspaceMarkers: []string{"go.work"},
		RootMarkers:      []string{"go.mod"},
		manifests:        []string{"go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"},
		LocalDependency:  "=>",
		candidates: []Server{{
			Command: []string{"gopls"},
			Install: "install it with: go install golang.org/x/tools/gopls@latest",
			pass:    []string{"GOROOT", "GOPATH", "GOMODCACHE", "GOCACHE", "GOPLSCACHE", "GOFLAGS", "GOOS", "GOARCH", "GOEXPERIMENT"},
			fixed: []string{
				// go.mod can name a toolchain to fetch and run.
				"GOTOOLCHAIN=local",
				// cgo runs the C compiler, which quotes any file that the source includes.
				"CGO_ENABLED=0",
				// An import path would otherwise be a request to a host of the client's choosing.
				"GOPROXY=off", "GONOPROXY=none", "GOSUMDB=off", "GOVCS=*:off",
				"GOPACKAGESDRIVER=off",
				// Tells gopls that it needs no telemetry process, which would leave the process tree.
				"GO_TELEMETRY_CHILD=2",
			},
			Dialect: Dialect{
				options: options, settings: Options{"gopls": options},
				configure: chooseGo, Maskable: true, Inert: true, FoldsConstants: true, Caches: []string{"GOPLSCACHE", "GOCACHE"},
				BlocksUntilLoaded: true, LoadsOnRequest: true, Blank: "//go:build ignore\n\npackage hidden\n",
				misleading: []string{"could not import"}, Advice: "gopls downloads nothing here; a module that go.mod requires needs `go mod download` first",
			},
		}},
	}
}

// chooseGo keeps the installed Go unless the project needs a newer one. It then takes one that the go
// command has already put in the module cache (go.dev/doc/toolchain, "Go toolchain downloads").
func chooseGo(l Launch, plan *Plan) error {
	program, found := l.Finder.Find("go")
	if !found {
		return fault.New(fault.Unavailable, "gopls needs the go command, which was not found").
			WithHint("install Go, or put its bin folder on PATH")
	}
	installed := goVersionAt(filepath.Join(proc.Launched(program), "..", ".."))
	manifest, needed := neededGo(l)
	plan.Uses = installed
	module := l.read(path.Join(l.Root, "go.mod")) // empty if too large
	plan.LeavesProject = module == "" || strings.Contains(module, plan.LocalDependency) || exists(filepath.Join(l.top(), "go.work"))
	if installed == "" || version.Compare(installed, needed) >= 0 || slices.Contains(plan.operatorEnv, "GOTOOLCHAIN") {
		return nil
	}
	root, cached := cachedGo(l.Finder, needed)
	if root == "" {
		return fault.New(fault.Unavailable, "%s asks for %s, and the installed Go is %s", text.QuotePath(manifest), needed, installed).
			WithHint("the user can install that Go, or run `go version` in the module, which downloads it")
	}
	plan.Uses = cached + " from the module cache"
	plan.setenv("GOROOT", root)
	plan.setenv("PATH", strings.Join(append([]string{filepath.Join(root, "bin")}, l.Finder.Folders()...), string(filepath.ListSeparator)))
	return nil
}

// goVersionAt reads a toolchain's version, or gives "".
func goVersionAt(root string) string {
	first, _, _ := strings.Cut(proc.ReadInstalled(filepath.Join(root, "VERSION")), "\n")
	if named := strings.TrimSpace(first); version.IsValid(named) {
		return named
	}
	return ""
}

var goDirective = text.LazyPattern(`(?m)^[ \t]*go[ \t]+(\d[\w.]{0,20})`)

// neededGo reads the go line of the project's go.work, or else its go.mod.
func neededGo(l Launch) (manifest, needed string) {
	for _, name := range []string{"go.work", "go.mod"} {
		manifest = path.Join(l.Root, name)
		if match := goDirective().FindStringSubmatch(l.read(manifest)); match != nil {
			return manifest, "go" + match[1]
		}
	}
	return "", ""
}

// cachedGo finds the oldest downloaded toolchain that is new enough.
func cachedGo(finder *proc.Finder, needed string) (root, chosen string) {
	folder := filepath.Join(sandbox.GoModuleCache(finder), "golang.org")
	if !filepath.IsAbs(folder) {
		return "", ""
	}
	for _, name := range proc.ListInstalled(folder) {
		rest, isToolchain := strings.CutPrefix(name, "toolchain@v0.0.1-")
		offered, isNative := strings.CutSuffix(rest, "."+runtime.GOOS+"-"+runtime.GOARCH)
		if !isToolchain || !isNative || version.Compare(offered, needed) < 0 || version.Compare(offered, cmp.Or(chosen, offered)) > 0 {
			continue
		}
		if program, found := proc.Executable(filepath.Join(folder, name, "bin", "go")); found && !finder.InWorkspace(program) {
			root, chosen = filepath.Join(folder, name), offered
		}
	}
	return root, chosen
}
