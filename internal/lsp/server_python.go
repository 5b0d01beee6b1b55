package lsp

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"paddock/internal/policy"

	"go.lsp.dev/protocol"
)

func pythonServer() *definition {
	return &definition{
		name:        "python",
		command:     []string{"pyright-langserver", "--stdio"},
		install:     "install it with: npm install -g pyright",
		languageIDs: map[string]string{".py": "python", ".pyi": "python"},
		rootMarkers: []string{"pyrightconfig.json", "pyproject.toml", "setup.py", "setup.cfg"},
		manifests:   []string{"pyrightconfig.json", "pyproject.toml", "py.typed", "*.pth"},
		// pyright runs the interpreter in the project's folder to ask for its search path.
		fixed: []string{"PYTHONSAFEPATH=1"},
		dialect: dialect{
			configure: configurePyright, maskable: true, blocksUntilLoaded: true, scanned: endsPyrightScan,
			opensMentions: maxMentions, lineBreaks: "\r", rename: renameAllUses,
			reserved: `False None True and as assert async await break class continue def del elif else except finally for
				from global if import in is lambda nonlocal not or pass raise return try while with yield`,
		},
	}
}

func configurePyright(l launch) (options, settings Options, err error) {
	// Without an interpreter, pyright is given one that cannot run, so that it looks for none.
	interpreter := os.DevNull
	for _, name := range []string{"python3", "python"} {
		if program, found := l.finder.Find(name); found {
			interpreter = program
			break
		}
	}
	// A virtual environment in the workspace is read, while its interpreter is never run.
	packages := []string{}
	for _, entry := range l.entries {
		if name := entry.Path.String(); path.Base(name) == "site-packages" && isEnvironmentOf(l.root, name) {
			packages = append(packages, l.ws.Abs(entry.Path))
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

// renameAllUses completes a rename from the references. pyright renames only in the files that its
// config includes, which often leaves out the tests.
func renameAllUses(ctx context.Context, s *session, r *renaming) error {
	if err := askForRename(ctx, s, r); err != nil {
		return err
	}
	uses, err := s.references(ctx, r.target)
	if err != nil {
		return err
	}
	for _, use := range uses {
		// A use through an alias has another name, and keeps it.
		if source, _ := s.source(use.URI); source != nil && source.textOf(use.Range) != r.oldName {
			continue
		}
		file := canonical(use.URI)
		if !slices.ContainsFunc(r.edits[file], func(edit protocol.TextEdit) bool { return edit.Range.Start == use.Range.Start }) {
			r.edits[file] = append(r.edits[file], protocol.TextEdit{Range: use.Range, NewText: r.newName})
		}
	}
	return nil
}
