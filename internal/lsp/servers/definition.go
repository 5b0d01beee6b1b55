package servers

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// Definition is how to run one language's server.
type Definition struct {
	Name    string
	Command []string
	Install string
	// languageIDs maps each file extension to its languageId (LSP 3.17, "TextDocumentItem").
	languageIDs map[string]string
	// A project's top is the outermost folder with a workspace marker, else the nearest with a root marker.
	WorkspaceMarkers, RootMarkers []string
	// manifests are patterns for the names of other files that the server reads. Nil means any file.
	manifests []string
	// LocalDependency is text without which a manifest cannot depend on another folder.
	LocalDependency string
	// pass names the toolchain's variables; fixed sets variables that keep the server from running
	// the workspace's code. operatorEnv wins over both.
	pass, fixed, operatorEnv []string
	// Risk says why the server needs opting in to where there is no sandbox.
	Risk             string
	OptedIn, Off     bool
	Libraries        []string
	operatorOptions  Options
	operatorSettings Options
	Dialect
}

// Dialect is what one particular server needs beyond the protocol. The zero dialect suits any server.
type Dialect struct {
	// configure gives the initialization options and settings, or why the server cannot be run safely.
	configure func(Launch) (options, settings Options, err error)
	// Needs gives a file that the server runs from outside its own installation.
	Needs func(Launch) string
	// Maskable marks a server whose only way to a secret is a source file. Opening such a file in it
	// as an empty document, a mask, keeps it from quoting that file.
	Maskable bool
	// Caches names the variables that say where it stores what it has read.
	Caches []string
	// BlocksUntilLoaded marks a server that never answers from half an index, so that its progress
	// reports need no waiting for.
	BlocksUntilLoaded bool
	// ReportsStatus marks a server that says when it is at rest through experimental/serverStatus.
	ReportsStatus bool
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
	// IndexesOnBuild marks a server whose index has an open file only once it has published its diagnostics.
	IndexesOnBuild bool
	// LineBreaks are the characters besides LF that end a line for the server.
	LineBreaks string
	// Misleading starts a diagnostic that our own settings can cause, and Advice says how.
	Misleading, Advice string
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
}

// MaxMentions bounds the files that are opened because they mention a name.
const MaxMentions = 300

func builtIns() []*Definition {
	return []*Definition{goServer(), pythonServer(), typeScriptServer(), rustServer(), cppServer()}
}

// All lays the operator's tables over the built-in servers. Added servers come first, so
// that they win a file ending.
func All(configs map[string]Config) []*Definition {
	var added []*Definition
	known := builtIns()
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		if at := slices.IndexFunc(known, func(d *Definition) bool { return d.Name == name }); at >= 0 {
			known[at].apply(configs[name])
			continue
		}
		server := &Definition{Name: name, Install: "install it, or correct command under [lsp." + name + "]"}
		server.apply(configs[name])
		added = append(added, server)
	}
	return append(added, known...)
}

func (d *Definition) apply(config Config) {
	if config.Command != nil {
		usual := func(word string) bool { return len(d.Command) > 0 && strings.Contains(word, d.Command[0]) }
		if !slices.ContainsFunc(config.Command, usual) {
			d.Dialect = Dialect{Blank: d.Blank}
		}
		d.Command, d.OptedIn = config.Command, true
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
func (d *Definition) Program() string { return path.Base(strings.ReplaceAll(d.Command[0], `\`, "/")) }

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
