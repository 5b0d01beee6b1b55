package servers

import "paddock/internal/fault"

func goServer() *Definition {
	return &Definition{
		Name:             "go",
		Command:          []string{"gopls"},
		Install:          "install it with: go install golang.org/x/tools/gopls@latest",
		languageIDs:      map[string]string{".go": "go"},
		WorkspaceMarkers: []string{"go.work"},
		RootMarkers:      []string{"go.mod"},
		manifests:        []string{"go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"},
		LocalDependency:  "=>",
		pass:             []string{"GOROOT", "GOPATH", "GOMODCACHE", "GOCACHE", "GOPLSCACHE", "GOFLAGS", "GOOS", "GOARCH", "GOEXPERIMENT"},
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
			configure: configureGopls, Maskable: true, Caches: []string{"GOPLSCACHE", "GOCACHE"},
			BlocksUntilLoaded: true, LoadsOnRequest: true, Blank: "//go:build ignore\n\npackage hidden\n",
			Misleading: "could not import", Advice: "gopls downloads nothing here; a module that go.mod requires needs `go mod download` first",
		},
	}
}

func configureGopls(l Launch) (options, settings Options, err error) {
	if _, found := l.Finder.Find("go"); !found {
		return nil, nil, fault.New(fault.Unavailable, "gopls needs the go command, which was not found").
			WithHint("install Go, or put its bin folder on PATH")
	}
	options = Options{"pullDiagnostics": true, "linksInHover": false, "symbolScope": "workspace"}
	return options, Options{"gopls": options}, nil
}
