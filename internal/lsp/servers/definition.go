package servers

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// Definition is one language's row: its files, its projects, and the servers that can read them.
type Definition struct {
	Name string
	// languageIDs maps each file extension to its languageId (LSP 3.17, "TextDocumentItem").
	languageIDs map[string]string
	// A project's top is the outermost folder with a workspace marker, else the nearest with a root marker.
	WorkspaceMarkers, RootMarkers []string
	// manifests are patterns for the names of other files that the server reads. Nil means any file.
	manifests []string
	// LocalDependency is text without which a manifest cannot depend on another folder.
	LocalDependency string
	// candidates are the servers, in order of preference. Server is the one that a Plan chose, and
	// otherwise the first.
	candidates []Server
	Server
	// merges marks a row over which even a table with both command and extensions is laid. Such a
	// table takes the place of any other row.
	merges bool

	// The rest comes from the operator's table.
	OptedIn, Off                      bool
	Libraries, operatorEnv            []string
	operatorOptions, operatorSettings Options
}

// Server is one program that serves a language.
type Server struct {
	Command []string
	Install string
	// find replaces the search for Command's program, where its name alone does not identify it.
	find func(Launch) (program string, found bool)
	// pass names the toolchain's variables; fixed sets variables that keep the server from running
	// the workspace's code. The operator's env wins over both.
	pass, fixed []string
	// Risk says why the server starts only in the sandbox, unless the operator opts in.
	Risk string
	// NotRun marks a row that was written from the server's documentation, and that no test runs.
	NotRun bool
	Dialect
}

// Dialect is what one particular server needs beyond the protocol. The zero dialect suits any server.
type Dialect struct {
	// options and settings are its initializationOptions, and its answers to workspace/configuration.
	options, settings Options
	// configure fits a plan to the project, or says why the server cannot be run safely.
	configure func(Launch, *Plan) error
	// beside names what it reads from the folder above its program's, and packages what it reads in the
	// user's home folder.
	beside, packages []string
	// AwaitsSettings marks a server that never asks for its settings, and must be sent them.
	AwaitsSettings bool
	// Maskable marks a server whose only way to a secret is a source file. Opening such a file in it
	// as an empty document, a mask, keeps it from quoting that file.
	Maskable bool
	// Inert marks a server that runs none of the project's code, not even as types, so that it may
	// read the files that hold masked secrets. The sandbox shows any other server their masked text.
	Inert bool
	// FoldsConstants marks an inert server that computes with a string's value. Every copy of a secret
	// that an import could reach is masked in it.
	FoldsConstants bool
	// loads lists parts of the paths of what it loads from node_modules, besides source and manifests.
	loads []string
	// Caches names the variables that say where it stores what it has read.
	Caches []string
	// BlocksUntilLoaded marks a server that never answers from half an index, so that its progress
	// reports need no waiting for.
	BlocksUntilLoaded bool
	// ReportsStatus marks a server that says when it is at rest through experimental/serverStatus.
	ReportsStatus bool
	// StartsSlowly marks a server whose handshake may outlast a call, and so goes on after it.
	StartsSlowly bool
	// LoadedWhen lists parts of the log lines, status lines or progress reports' titles whose end says
	// that the first indexing is over.
	LoadedWhen []string
	// Scanned recognises the log line that ends a scan for source files. Such a server is told of new
	// files by having it scan again.
	Scanned func(logLine string) bool
	// LoadsOnRequest marks a server that overlooks a new folder until it is asked about a file there.
	LoadsOnRequest bool
	// OpensMentions is set for a server that finds uses in files outside its project once they are
	// open. It is how many files that mention a name may be opened for that.
	OpensMentions int
	// MissesEdits marks a server that acts late or never on a change to a file that is not open.
	MissesEdits bool
	// MissesRemovals marks a server that must be restarted to forget a deleted file.
	MissesRemovals bool
	// RestartsOnChange marks a server that checks a changed file's importers in the background, does not
	// say when it has, and answers from the old text meanwhile.
	RestartsOnChange bool
	// ImportsFromDisk marks a server that reads what a file imports from the disk, even if that is open.
	ImportsFromDisk bool
	// CachesByText marks a server that keeps its analysis of a file until that file's own text changes,
	// whatever happens to its imports. Each text that it gets ends in a different // comment.
	CachesByText bool
	// ParsesLazily marks a server that puts off reading a document's new text until it is asked about it.
	ParsesLazily bool
	// Diagnostics is how to get diagnostics that are both fresh and complete.
	Diagnostics DiagnosticsMode
	// Lacks says, by a method's name, why the server may not offer it.
	Lacks map[string]string
	// IndexesOnBuild marks a server whose index has an open file only once it has published its diagnostics.
	IndexesOnBuild bool
	// LineBreaks are the characters besides LF that end a line for the server.
	LineBreaks string
	// misleading lists parts of diagnostics that our own settings can cause, and Advice says how.
	misleading []string
	Advice     string
	// QuotesManifests marks a server that takes string values from files that cannot be opened in it.
	QuotesManifests bool
	// Reserved lists, between spaces, the keywords that the server would wrongly accept as a new
	// name.
	Reserved string
	// Blank is a source file that declares nothing.
	Blank string
	// TSServer marks typescript-language-server. Diagnostics, symbols, renames and the list of files
	// that a program reads come from the tsserver behind it, whose answers are complete.
	TSServer bool
	// RenameSkipsFiles marks a server whose rename misses files in which it does find references.
	RenameSkipsFiles bool
	// RenameLeavesAliases marks a server whose rename stops at each import and export, as TypeScript's does.
	RenameLeavesAliases bool
	// Helpers is part of the path of the files that the server's generated code refers to. Its renames
	// stray there.
	Helpers string
	// AsksAtDefinition marks a server that lists references only from the definition, and without it.
	AsksAtDefinition bool
	// FilesFollowTypes marks a language in which a file must bear the name of its public type.
	FilesFollowTypes bool
}

// DiagnosticsMode is a way in which a server's diagnostics depart from the protocol.
type DiagnosticsMode int

// The zero mode pulls where the server offers that, and otherwise awaits the document's version.
const (
	// PullsUnannounced is for a server that answers textDocument/diagnostic without offering to.
	PullsUnannounced DiagnosticsMode = iota + 1
	// PullFlushes is for a server that publishes only what has changed, and has done so by the time
	// that it answers textDocument/diagnostic.
	PullFlushes
	// PushesUnversioned is for a server that publishes after every change, early results too, and does
	// not say for which version.
	PushesUnversioned
)

// MaxMentions bounds the files that are opened because they mention a name.
const MaxMentions = 300

func builtIns() []*Definition {
	rows := append([]*Definition{
		goServer(), pythonServer(), typeScriptServer(), rustServer(), cppServer(), javaServer(), kotlinServer(),
		luaServer(), phpServer(), bashServer(), vueServer(), svelteServer(),
	}, documentedServers()...)
	for _, row := range rows {
		row.Server = row.candidates[0]
	}
	return rows
}

// All lays the operator's tables over the built-in servers. Those for which the operator has named
// extensions come first, so that they win a file ending.
func All(configs map[string]Config) []*Definition {
	var added, extended []*Definition
	known := builtIns()
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		config := configs[name]
		at := slices.IndexFunc(known, func(d *Definition) bool { return d.Name == name })
		server := &Definition{Name: name, Server: Server{Install: "install it, or correct command under [lsp." + name + "]"}}
		switch {
		case at < 0:
			added = append(added, server)
		case !known[at].merges && config.Command != nil && config.Extensions != nil:
			added, known = append(added, server), slices.Delete(known, at, at+1)
		case config.Extensions != nil:
			server = known[at]
			extended, known = append(extended, server), slices.Delete(known, at, at+1)
		default:
			server = known[at]
		}
		server.apply(config)
	}
	return slices.Concat(added, extended, known)
}

// startedBy gives the candidate that an operator's command starts. Any other program gets the first
// one's environment, and no dialect.
func (d *Definition) startedBy(command []string) Server {
	for _, candidate := range d.candidates {
		if slices.ContainsFunc(command, func(word string) bool {
			name := baseName(word)
			return strings.TrimSuffix(name, path.Ext(name)) == candidate.Command[0]
		}) {
			return candidate
		}
	}
	server := d.Server
	// A word such as .../typescript-language-server/lib/cli.mjs names it too.
	if len(d.candidates) == 0 || !slices.ContainsFunc(command, func(word string) bool { return strings.Contains(word, server.Command[0]) }) {
		server.Dialect, server.NotRun = Dialect{Blank: d.Blank}, false
	}
	return server
}

func (d *Definition) apply(config Config) {
	if config.Command != nil {
		d.Server = d.startedBy(config.Command)
		d.Command, d.find, d.OptedIn = config.Command, nil, true
		d.candidates = []Server{d.Server}
	}
	if config.Enabled != nil {
		d.OptedIn, d.Off = *config.Enabled, !*config.Enabled
	}
	if config.Extensions != nil {
		known := d.languageIDs
		d.languageIDs = map[string]string{}
		for _, extension := range config.Extensions {
			extension = strings.ToLower(extension)
			d.languageIDs[extension] = cmp.Or(known[extension], d.Name)
		}
	}
	for extension, id := range d.languageIDs {
		d.languageIDs[extension] = cmp.Or(config.LanguageID, id)
	}
	if config.RootMarkers != nil {
		d.WorkspaceMarkers, d.RootMarkers = nil, config.RootMarkers
	}
	d.operatorEnv, d.Libraries = config.Env, config.Libraries
	d.operatorOptions, d.operatorSettings = config.InitializationOptions, config.Settings
}

// Program is the bare name of the server's executable.
func (d *Definition) Program() string { return baseName(d.Command[0]) }

func baseName(file string) string { return path.Base(strings.ReplaceAll(file, `\`, "/")) }

// Misleads reports whether our own settings may have caused a diagnostic, as Advice explains.
func (d *Definition) Misleads(message string) bool { return holdsAny(message, d.misleading) }

// SaysLoaded reports whether a log or status line ends the server's first indexing.
func (d Dialect) SaysLoaded(line string) bool { return holdsAny(line, d.LoadedWhen) }

func holdsAny(line string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(line, part) })
}

// LanguageID is empty for a file that the server does not read as source.
func (d *Definition) LanguageID(name string) string {
	return d.languageIDs[strings.ToLower(path.Ext(name))]
}

// Serves reports whether the server reads the file as source.
func (d *Definition) Serves(name string) bool { return d.LanguageID(name) != "" }

// IsManifest reports whether the file configures a project, as go.mod does.
func (d *Definition) IsManifest(name string) bool {
	return slices.ContainsFunc(d.manifests, func(pattern string) bool {
		matched, _ := path.Match(pattern, path.Base(name))
		return matched
	})
}

// CanSpare reports whether a file is an installed package's that the server has no use for. A server
// that the operator has chosen may itself be such a package. Files in .cache come and go, and a
// hidden one that goes costs a restart.
func (d *Definition) CanSpare(name string) bool {
	return !d.OptedIn && strings.Contains("/"+name, "/node_modules/") && !strings.Contains(name, "/.cache/") &&
		!d.Serves(name) && !d.IsManifest(name) && !holdsAny(name, d.loads)
}

// Watches reports whether the server is told of changes to the file.
func (d *Definition) Watches(name string) bool {
	return d.manifests == nil || d.Serves(name) || d.IsManifest(name)
}

// overlay returns base with top laid over it, table by table.
func overlay(base, top Options) Options {
	merged := Options{}
	maps.Copy(merged, base)
	for key, value := range top {
		below, _ := merged[key].(Options)
		if table, ok := value.(Options); ok {
			value = overlay(below, table)
		}
		merged[key] = value
	}
	return merged
}

// Configured reports whether Paddock knows this server and sets it up. Any other gets only the operator's settings.
func (d *Definition) Configured() bool { return d.configure != nil }
