package servers

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/uri"

	"paddock/internal/lsp/jars"
	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/text"
)

var (
	jvmBuildFiles = []string{"pom.xml", "settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"}
	jvmVariables  = []string{"JAVA_HOME"}
)

const jvmAdvice = "no build runs here: the server knows only the libraries that Maven or Gradle has downloaded, so build once first"

func javaServer() *Definition {
	return &Definition{
		Name:             "java",
		languageIDs:      ids("java", ".java"),
		WorkspaceMarkers: jvmBuildFiles,
		manifests:        append([]string{"*.jar", "libs.versions.toml"}, jvmBuildFiles...),
		candidates: []Server{{
			Command: []string{"jdtls"},
			Install: "install it, with Java 21 or later: brew install jdtls, or conda install -c conda-forge jdtls",
			pass:    jvmVariables,
			Risk:    "jdtls runs the project's Gradle or Maven build",
			Dialect: Dialect{
				configure: configureJDTLS, beside: []string{"bin", "plugins", "features", "config_linux", "config_mac"},
				StartsSlowly: true, BlocksUntilLoaded: true, LoadedWhen: []string{"ServiceReady"}, Diagnostics: PushesUnversioned,
				MissesEdits: true, OpensMentions: 24, LineBreaks: "\r", FilesFollowTypes: true,
				misleading: []string{"The import "}, Advice: jvmAdvice,
			},
		}},
	}
}

func kotlinServer() *Definition {
	return &Definition{
		Name:             "kotlin",
		languageIDs:      ids("kotlin", ".kt"),
		WorkspaceMarkers: jvmBuildFiles,
		manifests:        append([]string{"*.java", "libs.versions.toml"}, jvmBuildFiles...),
		candidates: []Server{{
			Command: []string{"kotlin-language-server"},
			Install: "install it with: brew install kotlin-language-server, or conda install -c conda-forge kotlin-language-server",
			pass:    jvmVariables,
			Risk:    "kotlin-language-server runs the project's Gradle or Maven build",
			Dialect: Dialect{
				// That index serves only completion.
				settings: Options{"kotlin": Options{"indexing": Options{"enabled": false}}}, AwaitsSettings: true,
				configure: configureKotlin, StartsSlowly: true, BlocksUntilLoaded: true, Diagnostics: PushesUnversioned, AsksAtDefinition: true,
				CachesByText: true, OpensMentions: MaxMentions, RenameSkipsFiles: true,
				misleading: []string{"Unresolved reference"}, Advice: jvmAdvice,
			},
		}},
	}
}

// The scripts that start a server in the sandbox's temporary folder. Java takes its home folder from
// the password file, and so is told of HOME.
const (
	enterScratch = `cd "${TMPDIR:-/tmp}" && `
	startJava    = `JAVA_TOOL_OPTIONS="-Duser.home=\"$HOME\" $JAVA_TOOL_OPTIONS" exec "$@"`
	// kotlin-language-server takes a class path only from the output of a script in its config folder.
	offerClassPath = `export XDG_CONFIG_HOME="$PWD" && mkdir kotlin-language-server && script=kotlin-language-server/classpath &&
		printf '#!/bin/sh\nprintenv PADDOCK_CLASSPATH\n' >$script && chmod +x $script && `
)

// startOnJVM runs the script before the server, in the sandbox.
func startOnJVM(l Launch, plan *Plan, script string) {
	// conda's launchers expect their environment to be active.
	if prefix := filepath.Join(plan.Path, "..", ".."); exists(filepath.Join(prefix, "conda-meta")) {
		plan.setenv("CONDA_PREFIX", prefix)
		if jdk := filepath.Join(prefix, "lib", "jvm"); exists(jdk) {
			plan.setenv("JAVA_HOME", jdk)
		}
	}
	if l.Sandboxed {
		plan.Start.Path, plan.Start.Args = "/bin/sh", append([]string{"-c", enterScratch + script + startJava, "sh", plan.Path}, plan.Start.Args...)
	} else {
		plan.Start.Dir, plan.misleading = l.top(), nil // jdtls names its data folder after this
	}
}

// downloadedJars gives the project's libraries, and shares the caches that hold them.
func downloadedJars(l Launch, plan *Plan) []string {
	cache := func(folder ...string) string {
		if joined := filepath.Join(folder...); filepath.IsAbs(joined) && !l.Finder.InWorkspace(joined) {
			plan.Read = append(plan.Read, joined)
			return joined
		}
		return ""
	}
	home := l.Finder.Getenv("HOME")
	caches := jars.Caches{
		Maven:  cache(home, ".m2", "repository"),
		Gradle: cache(cmp.Or(l.Finder.Getenv("GRADLE_USER_HOME"), filepath.Join(home, ".gradle")), "caches", "modules-2", "files-2.1"),
	}
	var declared []jars.Dependency
	for _, name := range l.files(".xml", ".gradle", ".kts", ".toml") {
		if plan.IsManifest(name) {
			declared = append(declared, jars.Declared(name, l.read(name))...)
		}
	}
	if len(declared) == 0 {
		plan.misleading = nil
		return nil
	}
	found := caches.Resolve(declared)
	plan.Uses = text.Count(len(found), "downloaded jar")
	return found
}

// configureJDTLS has the sandboxed server read all of the sources as one plain project. Its importers
// for Maven and Gradle must write in the project.
func configureJDTLS(l Launch, plan *Plan) error {
	plan.Start.Args = append(plan.Start.Args, "--jvm-arg=-Djava.import.generatesMetadataFilesAtProjectRoot=false")
	offline := Options{"enabled": !l.Sandboxed, "offline": Options{"enabled": true}}
	importers, project := Options{"maven": offline, "gradle": offline}, Options{"sourcePaths": javaSourceFolders(l)}
	if l.Sandboxed {
		importers["exclusions"] = []string{"**"}
		project["referencedLibraries"] = append([]string{"lib/**/*.jar", "libs/**/*.jar"}, downloadedJars(l, plan)...)
		// It adds the libraries a second after it has said that it is ready.
		plan.LoadedWhen = []string{"Update classpath Job"}
		if !slices.Contains(plan.Start.Args, "-data") {
			plan.Start.Args = append(plan.Start.Args, "-configuration", "jdtls-configuration", "-data", "jdtls-data")
		}
	}
	startOnJVM(l, plan, "")
	plan.Settings = overlay(Options{"java": Options{"autobuild": Options{"enabled": false}, "import": importers, "project": project}}, plan.operatorSettings)
	// jdtls makes a plain project only for a file outside Maven's and Gradle's layout. It need not exist.
	plan.Options = Options{"settings": plan.Settings, "triggerFiles": []uri.URI{uri.File(filepath.Join(l.top(), "Project.java"))}}
	return nil
}

var javaPackage = text.LazyPattern(`(?m)^[ \t]*package[ \t]+([\pL\d_$.]+)[ \t]*;`)

// javaSourceFolders finds the folders in which packages are rooted, relative to the project's top.
// A file with no package makes its folder one, and says nothing of the folders below.
func javaSourceFolders(l Launch) []string {
	var found, withPackages []string
	seen := map[string]bool{}
	for _, entry := range l.Entries {
		name := entry.Path.String()
		// A build puts generated sources among its ignored output.
		if path.Ext(name) != ".java" || entry.Ignored && !strings.Contains(name, "/generated") || !policy.Within(l.Root, name) {
			continue
		}
		folder := path.Dir(name)
		if seen[folder] || slices.ContainsFunc(withPackages, func(top string) bool { return strings.HasPrefix(folder+"/", top+"/") }) {
			continue
		}
		seen[folder] = true
		if match := javaPackage().FindStringSubmatch(l.read(name)); match != nil {
			above, matches := strings.CutSuffix("/"+folder, "/"+strings.ReplaceAll(match[1], ".", "/"))
			if !matches {
				continue
			}
			folder = cmp.Or(strings.TrimPrefix(above, "/"), ".")
			withPackages = append(withPackages, folder)
		}
		found = append(found, folder)
	}
	folders := []string{}
	for _, folder := range found {
		if relative, err := filepath.Rel(l.Root, folder); err == nil && filepath.IsLocal(relative) {
			folders = append(folders, filepath.ToSlash(relative))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// configureKotlin gives the sandboxed server a class path, with the standard library of its own compiler,
// unless the project has a script for that.
func configureKotlin(l Launch, plan *Plan) error {
	script := ""
	if l.Sandboxed {
		classPath := slices.DeleteFunc(downloadedJars(l, plan), func(jar string) bool { return strings.HasPrefix(filepath.Base(jar), "kotlin-stdlib") })
		// Homebrew's launcher lies beside libexec.
		for _, library := range []string{"lib", "libexec/lib"} {
			folder := filepath.Join(proc.Launched(plan.Path), "..", "..", library)
			for _, name := range proc.ListInstalled(folder) {
				if strings.HasPrefix(name, "kotlin-stdlib") {
					classPath = append(classPath, filepath.Join(folder, name))
				}
			}
		}
		if l.read(path.Join(l.Root, "kls-classpath")) == "" {
			script = offerClassPath
			plan.setenv("PADDOCK_CLASSPATH", strings.Join(classPath, ":"))
		}
	}
	startOnJVM(l, plan, script)
	return nil
}
