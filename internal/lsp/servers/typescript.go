package servers

import (
	"path/filepath"

	"paddock/internal/fault"
	"paddock/internal/proc"
)

const installTypeScript = "install it with: npm install -g typescript-language-server@5 typescript@5"

func typeScriptServer() *Definition {
	return &Definition{
		Name:    "typescript",
		Command: []string{"typescript-language-server", "--stdio"},
		Install: installTypeScript,
		languageIDs: map[string]string{
			".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescriptreact",
			".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascriptreact",
		},
		// tsserver keeps a monorepo's packages apart itself, and only so can it follow a name across them.
		WorkspaceMarkers: []string{"tsconfig.json", "jsconfig.json", "package.json"},
		manifests:        []string{"*.json"},
		Dialect: Dialect{
			configure: configureTypeScript, Needs: findTSServer, Maskable: true,
			BlocksUntilLoaded: true, OpensMentions: MaxMentions, LineBreaks: "\r\u2028\u2029",
			TSServer: true,
		},
	}
}

func configureTypeScript(l Launch) (options, settings Options, err error) {
	tsserver := findTSServer(l)
	if tsserver == "" {
		return nil, nil, fault.New(fault.Unavailable, "no TypeScript 5 is installed outside the workspace, and the workspace's own is never run").
			WithHint(installTypeScript)
	}
	return Options{
		"tsserver": Options{"path": tsserver, "useSyntaxServer": "never", "useClientFileWatcher": true},
		// Type acquisition runs npm on names that the workspace chooses.
		"disableAutomaticTypingAcquisition": true,
		"plugins":                           []string{},
		"preferences":                       Options{"providePrefixAndSuffixTextForRename": true, "includePackageJsonAutoImports": "off"},
	}, nil, nil
}

// findTSServer looks beside the language server and beside tsc. Left to itself, or given a path that
// it finds invalid, the language server would run the workspace's node_modules/typescript.
func findTSServer(l Launch) string {
	starts := []string{l.Program}
	if compiler, found := l.Finder.Find("tsc"); found {
		starts = append(starts, compiler)
	}
	for _, start := range starts {
		folder, found := proc.Installed(start)
		for ; found && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			installed := filepath.Join(folder, "node_modules", "typescript")
			tsserver := filepath.Join(installed, "lib", "tsserver.js")
			// An operator who runs the workspace's language server has accepted its TypeScript too.
			if exists(tsserver) && exists(filepath.Join(installed, "package.json")) &&
				(!l.Finder.InWorkspace(tsserver) || l.Finder.InWorkspace(l.Program)) {
				return tsserver
			}
		}
	}
	return ""
}

func exists(path string) bool {
	_, found := proc.Installed(path)
	return found
}
