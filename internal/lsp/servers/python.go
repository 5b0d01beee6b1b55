package servers

import (
	"os"
	"path"
	"strings"

	"paddock/internal/policy"
)

func pythonServer() *Definition {
	return &Definition{
		Name:        "python",
		Command:     []string{"pyright-langserver", "--stdio"},
		Install:     "install it with: npm install -g pyright",
		languageIDs: map[string]string{".py": "python", ".pyi": "python"},
		RootMarkers: []string{"pyrightconfig.json", "pyproject.toml", "setup.py", "setup.cfg"},
		manifests:   []string{"pyrightconfig.json", "pyproject.toml", "py.typed", "*.pth"},
		// pyright runs the interpreter in the project's folder to ask for its search path.
		fixed: []string{"PYTHONSAFEPATH=1"},
		Dialect: Dialect{
			configure: configurePyright, Maskable: true, BlocksUntilLoaded: true, Scanned: endsPyrightScan,
			OpensMentions: MaxMentions, LineBreaks: "\r", RenameSkipsFiles: true,
			Reserved: `False None True and as assert async await break class continue def del elif else except finally for
				from global if import in is lambda nonlocal not or pass raise return try while with yield`,
		},
	}
}

func configurePyright(l Launch) (options, settings Options, err error) {
	// Without an interpreter, pyright is given one that cannot run, so that it looks for none.
	interpreter := os.DevNull
	for _, name := range []string{"python3", "python"} {
		if program, found := l.Finder.Find(name); found {
			interpreter = program
			break
		}
	}
	// A virtual environment in the workspace is read, while its interpreter is never run.
	packages := []string{}
	for _, entry := range l.Entries {
		if name := entry.Path.String(); path.Base(name) == "site-packages" && isEnvironmentOf(l.Root, name) {
			packages = append(packages, l.Workspace.Abs(entry.Path))
		}
	}
	analysis := Options{"autoSearchPaths": true, "extraPaths": packages}
	return nil, Options{"python": Options{"pythonPath": interpreter, "analysis": analysis}}, nil
}

// isEnvironmentOf reports whether a site-packages folder belongs to an environment in the project's
// top folder or one above it.
func isEnvironmentOf(root, packages string) bool {
	library := path.Dir(packages)
	if strings.HasPrefix(path.Base(library), "python") {
		library = path.Dir(library)
	}
	return strings.EqualFold(path.Base(library), "lib") && policy.Within(path.Dir(path.Dir(library)), root)
}

func endsPyrightScan(line string) bool {
	return line == "No source files found." || strings.HasPrefix(line, "Found ") && strings.Contains(line, " source file")
}
