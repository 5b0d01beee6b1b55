package servers

import (
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/text"
)

const installTypeScript = "install it with: npm install -g typescript-language-server@5 typescript@5"

func typeScriptIDs() map[string]string {
	return map[string]string{
		".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescriptreact",
		".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascriptreact",
	}
}

// tsserver keeps a monorepo's packages apart itself, and only so can it follow a name across them.
var nodeProjectMarkers = []string{"tsconfig.json", "jsconfig.json", "package.json"}

func typeScriptServer() *Definition {
	withTSServer := Server{
		Command: []string{"typescript-language-server", "--stdio"},
		Install: installTypeScript,
		Dialect: tsserverDialect(configureTSServer),
	}
	withTSServer.find = func(l Launch) (string, bool) {
		if _, own := ownCompiler(l); own {
			return "", false
		}
		return l.Finder.Find(withTSServer.Command[0])
	}
	// TypeScript 7 has no tsserver: its compiler speaks the protocol.
	preferences := Options{
		"disableAutomaticTypeAcquisition": true, "tsserver": Options{"automaticTypeAcquisition": Options{"enabled": false}},
		"preferences": Options{"useAliasesForRenames": true},
	}
	return &Definition{
		Name: "typescript", merges: true,
		languageIDs:      typeScriptIDs(),
		WorkspaceMarkers: nodeProjectMarkers,
		manifests:        []string{"*.json", "*.svelte"},
		candidates: []Server{withTSServer, {
			Command: []string{"tsc", "--lsp", "--stdio"},
			Install: "install it with: npm install -g typescript@7",
			find:    findCompiler,
			Risk:    "TypeScript 7 quotes any file that the source imports, denied files too",
			Dialect: Dialect{
				settings: Options{"js/ts": preferences, "typescript": preferences}, configure: configureCompiler,
				BlocksUntilLoaded: true, OpensMentions: MaxMentions, LineBreaks: "\r", RenameLeavesAliases: true,
				loads: []string{"/@typescript/"},
			},
		}},
	}
}

func tsserverDialect(configure func(Launch, *Plan) error) Dialect {
	return Dialect{
		configure: configure, Maskable: true, BlocksUntilLoaded: true, OpensMentions: MaxMentions, LineBreaks: "\r\u2028\u2029",
		TSServer: true, RenameLeavesAliases: true,
	}
}

// vueServer is tsserver with Vue's plug-in. Since version 3, Vue's own server leaves every question
// about names and types to that.
func vueServer() *Definition {
	return &Definition{
		Name:             "vue",
		languageIDs:      ids("vue", ".vue"),
		WorkspaceMarkers: nodeProjectMarkers,
		manifests:        []string{"*.json"},
		candidates: []Server{{
			Command: []string{"typescript-language-server", "--stdio"},
			Install: "install it with: npm install -g @vue/language-server typescript-language-server@5 typescript@5",
			Risk:    "Vue's plug-in runs the plug-ins that tsconfig.json names",
			Dialect: tsserverDialect(configureVue),
		}},
	}
}

// svelteServer is left to trust the project. With isTrusted off it would check Svelte 5 with the
// compiler of Svelte 4 that it bundles.
func svelteServer() *Definition {
	return &Definition{
		Name:             "svelte",
		languageIDs:      ids("svelte", ".svelte"),
		WorkspaceMarkers: nodeProjectMarkers,
		manifests:        []string{"*.json", "*.ts", "*.mts", "*.js", "*.mjs"},
		candidates: []Server{{
			Command: []string{"svelteserver", "--stdio"},
			Install: "install it with: npm install -g svelte-language-server typescript-svelte-plugin typescript@5",
			Risk:    "svelteserver runs svelte.config.js and the project's compiler",
			Dialect: Dialect{
				configure: asIs, BlocksUntilLoaded: true, OpensMentions: 100, MissesEdits: true, LineBreaks: "\r",
				RenameLeavesAliases: true, QuotesManifests: true, ImportsFromDisk: true,
				loads: []string{"node_modules/"}, // svelte.config.js imports Vite, with its native modules
			},
		}},
	}
}

// nodePackage is an installed package. folder is absolute.
type nodePackage struct{ folder, version string }

var plainVersion = text.LazyPattern(`^\d{1,3}\.\d{1,3}\.[\w.+-]{1,40}$`)

func parsePackage(folder, manifest string) (nodePackage, bool) {
	var fields struct{ Version string }
	err := json.Unmarshal([]byte(manifest), &fields)
	return nodePackage{folder, fields.Version}, err == nil && plainVersion().MatchString(fields.Version)
}

func (p nodePackage) atLeast(major, minor int) bool {
	parts := strings.Split(p.version, ".")
	first, _ := strconv.Atoi(parts[0])
	second, _ := strconv.Atoi(parts[1])
	return first > major || first == major && second >= minor
}

// projectPackage finds a package in the workspace: at or above the project's top, or else under the
// first of its members that has one. A link that leaves the workspace is not followed.
func projectPackage(l Launch, name string) (nodePackage, bool) {
	folders := l.upward()
	for _, entry := range l.Entries {
		if file := entry.Path.String(); !entry.Ignored && path.Base(file) == "package.json" && !strings.Contains(file, "node_modules/") && policy.Within(l.Root, file) {
			folders = append(folders, path.Dir(file))
		}
	}
	for _, folder := range folders {
		installed, err := l.Workspace.Resolve(path.Join(folder, "node_modules", name))
		if err != nil {
			continue
		}
		if found, ok := parsePackage(l.Workspace.Abs(installed), l.read(path.Join(installed.String(), "package.json"))); ok {
			return found, true
		}
	}
	return nodePackage{}, false
}

// installedPackages finds a package beside each of the programs, as Node would from there. A program
// is an absolute path or a bare name.
func installedPackages(l Launch, name string, programs ...string) (packages []nodePackage) {
	for _, program := range programs {
		// An operator who runs the workspace's language server has accepted its packages too.
		accepted := filepath.IsAbs(program) && l.Finder.InWorkspace(program)
		if !filepath.IsAbs(program) {
			program, _ = l.Finder.Find(program)
		}
		for folder := proc.Launched(program); program != "" && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			installed, found := proc.Installed(filepath.Join(folder, "node_modules", filepath.FromSlash(name)))
			if !found || !accepted && l.Finder.InWorkspace(installed) {
				continue
			}
			if one, ok := parsePackage(installed, proc.ReadInstalled(filepath.Join(installed, "package.json"))); ok {
				packages = append(packages, one)
			}
		}
	}
	return packages
}

// ownCompiler gives the project's TypeScript 7, if that may run.
func ownCompiler(l Launch) (nodePackage, bool) {
	own, found := projectPackage(l, "typescript")
	return own, found && own.atLeast(7, 0) && l.Sandboxed
}

func findCompiler(l Launch) (program string, found bool) {
	if own, found := ownCompiler(l); found {
		return filepath.Join(own.folder, "bin", "tsc"), true
	}
	if installed := installedPackages(l, "typescript", "tsc"); len(installed) == 0 || !installed[0].atLeast(7, 0) {
		return "", false
	}
	return l.Finder.Find("tsc")
}

func configureCompiler(l Launch, plan *Plan) error {
	own, found := ownCompiler(l)
	if !found || plan.Path != filepath.Join(own.folder, "bin", "tsc") {
		// The sandbox would share whatever a program in the workspace links to.
		if plan.find != nil && l.Finder.InWorkspace(plan.Path) {
			return fault.New(fault.Stale, "the project's TypeScript changed during the call").WithHint("call again")
		}
		if installed := installedPackages(l, "typescript", plan.Path); len(installed) > 0 {
			plan.useTypeScript(l, installed[0])
		}
		return nil
	}
	node, found := l.Finder.Find("node")
	if !found {
		return fault.New(fault.Unavailable, "the project's TypeScript needs node, which was not found").WithHint("install Node.js")
	}
	// The script goes by a relative name, since the sandbox shares whatever an absolute one links to.
	plan.Start.Path, plan.Start.Dir, plan.Start.Args = node, own.folder, append([]string{"bin/tsc"}, plan.Start.Args...)
	plan.useTypeScript(l, own)
	return nil
}

// useTypeScript records which version checks the code, and whether that is the project's.
func (p *Plan) useTypeScript(l Launch, chosen nodePackage) {
	p.Uses = "TypeScript " + chosen.version
	switch own, found := projectPackage(l, "typescript"); {
	case !found:
	case own.version == chosen.version:
		p.Uses += ", the project's version"
	default:
		p.Uses += ", not the project's " + own.version
		p.Caveat = "checked by " + p.Uses
		if !l.Sandboxed {
			p.Caveat += ", which runs only in the sandbox"
		}
	}
}

// chooseTSServer always names one. Left to itself, or given a path that it finds invalid, the language
// server would run the workspace's node_modules/typescript.
func chooseTSServer(l Launch, plan *Plan) (chosen nodePackage, found bool) {
	hasTSServer := func(p nodePackage) bool { return exists(filepath.Join(p.folder, "lib", "tsserver.js")) }
	installed := installedPackages(l, "typescript", plan.Path, "tsc")
	if at := slices.IndexFunc(installed, hasTSServer); at >= 0 {
		chosen, found = installed[at], true
	}
	own, hasOwn := projectPackage(l, "typescript")
	if hasOwn && own.version != chosen.version && hasTSServer(own) && l.Sandboxed {
		plan.Maskable = false // it is the workspace's code, and so sees nothing denied
		return own, true
	}
	if found {
		plan.share(l, filepath.Join(chosen.folder, "package.json"))
	}
	return chosen, found
}

func configureTSServer(l Launch, plan *Plan) error {
	chosen, found := chooseTSServer(l, plan)
	if !found {
		own := "runs only in the sandbox"
		if l.Sandboxed {
			own = "is missing"
		}
		return fault.New(fault.Unavailable, "no TypeScript 5 is installed outside the workspace, and the workspace's own %s", own).WithHint("%s", plan.Install)
	}
	plan.useTypeScript(l, chosen)
	// Older ones watch the disk for themselves, and so hear of a change late.
	plan.MissesEdits = !chosen.atLeast(5, 5)
	plugins := []Options{}
	if plan.Name == "vue" || l.Sandboxed && len(l.files(".vue")) > 0 {
		if plugin, found := plan.findPlugin(l, "@vue/typescript-plugin", "vue-language-server"); found {
			plugin["languages"] = []string{"vue"}
			plugins, plan.Helpers = append(plugins, plugin), "/@vue/language-core/types/"
			plan.languageIDs = maps.Clone(plan.languageIDs)
			maps.Copy(plan.languageIDs, typeScriptIDs())
			plan.languageIDs[".vue"] = "vue"
		}
	}
	if l.Sandboxed && len(l.files(".svelte")) > 0 {
		if plugin, found := plan.findPlugin(l, "typescript-svelte-plugin", "svelteserver"); found {
			plugins, plan.QuotesManifests = append(plugins, plugin), true
		}
	}
	plan.Options = Options{
		"tsserver": Options{"path": filepath.Join(chosen.folder, "lib", "tsserver.js"), "useSyntaxServer": "never", "useClientFileWatcher": true},
		// Type acquisition runs npm on names that the workspace chooses.
		"disableAutomaticTypingAcquisition": true,
		"plugins":                           plugins,
		"preferences":                       Options{"providePrefixAndSuffixTextForRename": true, "includePackageJsonAutoImports": "off"},
	}
	return nil
}

// findPlugin looks for a plug-in of tsserver that was installed with a program. These load the
// workspace's code.
func (p *Plan) findPlugin(l Launch, name, program string) (plugin Options, found bool) {
	installed := installedPackages(l, name, program, p.Path)
	if len(installed) == 0 {
		return nil, false
	}
	p.share(l, filepath.Join(installed[0].folder, "package.json"))
	p.Maskable, p.Uses = false, p.Uses+", with "+name+" "+installed[0].version
	return Options{"name": name, "location": installed[0].folder}, true
}

func configureVue(l Launch, plan *Plan) error {
	if len(installedPackages(l, "@vue/typescript-plugin", "vue-language-server", plan.Path)) == 0 {
		return fault.New(fault.Unavailable, "@vue/language-server was not found").WithHint("%s", plan.Install)
	}
	err := configureTSServer(l, plan)
	plan.Caveat = strings.TrimPrefix(plan.Caveat+"; in .vue files names and types are checked, and markup and styles are not", "; ")
	return err
}
