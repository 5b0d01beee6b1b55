package servers

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"paddock/internal/lsp/standin"
	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/text"
)

const pythonKeywords = `False None True and as assert async await break class continue def del elif else except finally for
	from global if import in is lambda nonlocal not or pass raise return try while with yield`

func pythonServer() *Definition {
	pyright := Server{
		Command: []string{"pyright-langserver", "--stdio"},
		Install: "install it with: npm install -g pyright",
		// pyright runs the interpreter in the project's folder to ask for its search path.
		fixed: []string{"PYTHONSAFEPATH=1"},
		Dialect: Dialect{
			configure: configurePyright, Maskable: true, Inert: true, BlocksUntilLoaded: true, Scanned: endsPyrightScan,
			OpensMentions: MaxMentions, LineBreaks: "\r", RenameSkipsFiles: true, Reserved: pythonKeywords,
		},
	}
	based := pyright
	based.Command, based.Install = []string{"basedpyright-langserver", "--stdio"}, "install it with: uv tool install basedpyright"
	return &Definition{
		Name: "python", merges: true,
		languageIDs: ids("python", ".py", ".pyi"),
		RootMarkers: []string{"pyrightconfig.json", "pyproject.toml", "setup.py", "setup.cfg", "ty.toml", "pyrefly.toml"},
		manifests:   []string{"pyrightconfig.json", "pyproject.toml", "ty.toml", "pyrefly.toml", "pyvenv.cfg", "py.typed", "*.pth"},
		candidates: []Server{pyright, based, {
			Command: []string{"ty", "server"},
			Install: "install it with: uv tool install ty",
			Risk:    "ty reads any folder that the workspace's config names, and may quote it",
			Dialect: Dialect{
				configure: activateEnvironment, BlocksUntilLoaded: true, Diagnostics: PullsUnannounced,
				OpensMentions: MaxMentions, LineBreaks: "\r", Reserved: pythonKeywords,
			},
		}, {
			// By default it answers from half an index, and says nothing of that.
			Command: []string{"pyrefly", "lsp", "--indexing-mode", "lazy-blocking"},
			Install: "install it with: uv tool install pyrefly",
			Risk:    "pyrefly runs the interpreter that the workspace names",
			Dialect: Dialect{
				// Without this it reports no type errors in a project that has no config for it.
				settings:  Options{"python": Options{"pyrefly": Options{"displayTypeErrors": "force-on"}}},
				configure: activateEnvironment, BlocksUntilLoaded: true, Diagnostics: PullsUnannounced,
				RestartsOnChange: true, ImportsFromDisk: true, OpensMentions: MaxMentions, Reserved: pythonKeywords,
			},
		}},
	}
}

// virtualEnvironment is one in the workspace, as its pyvenv.cfg describes it (PEP 405).
type virtualEnvironment struct {
	// folder is relative to the workspace.
	folder       string
	major, minor string
	seesSystem   bool
}

var (
	// venv writes version, and uv and virtualenv write version_info.
	pythonVersion  = text.LazyPattern(`(?mi)^version(?:_info)?[ \t]*=[ \t]*(\d)\.(\d\d?)\b`)
	systemPackages = text.LazyPattern(`(?mi)^include-system-site-packages[ \t]*=[ \t]*true`)
)

// findEnvironment gives the nearest one, or nil.
func findEnvironment(l Launch) *virtualEnvironment {
	for _, folder := range l.upward() {
		for _, name := range []string{".venv", "venv", "env"} {
			config := l.read(path.Join(folder, name, "pyvenv.cfg"))
			if match := pythonVersion().FindStringSubmatch(config); match != nil {
				return &virtualEnvironment{path.Join(folder, name), match[1], match[2], systemPackages().MatchString(config)}
			}
		}
	}
	return nil
}

func (e *virtualEnvironment) version() string { return e.major + "." + e.minor }

func (e *virtualEnvironment) String() string {
	return "Python " + e.version() + " and the packages in " + text.QuotePath(e.folder)
}

// searchPath is what sys.path would be there, less any folder outside the workspace that the
// environment names: only the operator's interpreter of the same version adds those.
func (e *virtualEnvironment) searchPath(l Launch) (folders []string) {
	library := ""
	if program, found := l.Finder.Find("python" + e.version()); found {
		library = filepath.Join(proc.Launched(program), "..", "..", "lib", "python"+e.version())
		folders = append(folders, library)
	}
	for _, packages := range packageFolders(l, e.folder) {
		folders = append(folders, packages)
		folders = append(folders, pathFileFolders(l, packages)...)
	}
	if e.seesSystem && library != "" {
		// The last is where Debian puts them.
		folders = append(folders, filepath.Join(library, "site-packages"), filepath.Join(library, "..", "python3", "dist-packages"))
	}
	return folders
}

// pathFileFolders reads the folders that .pth files add, as editable installs do (Python's module site).
func pathFileFolders(l Launch, packages string) (folders []string) {
	folder, err := l.Workspace.Resolve(packages)
	if err != nil {
		return nil
	}
	entries, _ := l.Workspace.ReadDir(folder)
	for _, entry := range entries {
		if path.Ext(entry.Path.String()) != ".pth" {
			continue
		}
		for line := range strings.Lines(l.read(entry.Path.String())) {
			line = strings.TrimSpace(line)
			if line == "" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "import ") {
				continue
			}
			if !filepath.IsAbs(line) {
				line = filepath.Join(packages, line)
			}
			if added, err := l.Workspace.Resolve(line); err == nil {
				folders = append(folders, l.Workspace.Abs(added))
			}
		}
	}
	return folders
}

// packageFolders gives, as absolute paths, the site-packages of one environment. With no name, it takes
// every environment in the project's top folder or one above it.
func packageFolders(l Launch, environment string) []string {
	folders := []string{}
	for _, entry := range l.Entries {
		if path.Base(entry.Path.String()) != "site-packages" {
			continue
		}
		library := path.Dir(entry.Path.String())
		if name := path.Base(library); strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pypy") {
			library = path.Dir(library)
		}
		top := path.Dir(library)
		if !strings.EqualFold(path.Base(library), "lib") || top != environment && (environment != "" || !policy.Within(path.Dir(top), l.Root)) {
			continue
		}
		if folder, err := l.Workspace.Resolve(entry.Path.String()); err == nil {
			folders = append(folders, l.Workspace.Abs(folder))
		}
	}
	return folders
}

// configurePyright never names the environment's own interpreter, which is the workspace's code.
// pyright has no setting for Python's version, and asks the interpreter. So a stand-in answers.
func configurePyright(l Launch, plan *Plan) error {
	// Without an interpreter, pyright is given one that cannot run, so that it looks for none.
	interpreter := os.DevNull
	for _, name := range []string{"python", "python3"} {
		if program, found := l.Finder.Find(name); found {
			interpreter = program
		}
	}
	analysis := Options{"autoSearchPaths": true}
	environment := findEnvironment(l)
	if program, found := standin.Program(); found && environment != nil && !l.Finder.InWorkspace(program) {
		interpreter, plan.Uses, plan.Read = program, environment.String(), append(plan.Read, program)
		prefix := filepath.Join(l.Workspace.Root(), filepath.FromSlash(environment.folder))
		plan.setenv(standin.Variable, standin.Python{Version: environment.version(), Prefix: prefix, Path: environment.searchPath(l)}.Encode())
	} else {
		analysis["extraPaths"] = packageFolders(l, "")
		if environment != nil {
			plan.Uses = "the packages in " + text.QuotePath(environment.folder) + ", with the system's Python version"
		}
	}
	plan.Settings = Options{
		"python": Options{"pythonPath": interpreter, "analysis": analysis},
		// basedpyright's own default adds dozens of warnings about style.
		"basedpyright": Options{"analysis": overlay(analysis, Options{"typeCheckingMode": "standard"})},
	}
	return nil
}

// activateEnvironment serves the servers that look into an environment for themselves.
func activateEnvironment(l Launch, plan *Plan) error {
	if environment := findEnvironment(l); environment != nil {
		plan.Uses = environment.String()
		plan.setenv("VIRTUAL_ENV", filepath.Join(l.Workspace.Root(), filepath.FromSlash(environment.folder)))
	}
	return nil
}

func endsPyrightScan(line string) bool {
	return line == "No source files found." || strings.HasPrefix(line, "Found ") && strings.Contains(line, " source file")
}
