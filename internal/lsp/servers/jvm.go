package servers

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/uri"

	"paddock/internal/proc"
	"paddock/internal/text"
)

var (
	jvmBuildFiles = []string{"pom.xml", "settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"}
	jvmVariables  = []string{"JAVA_HOME"}
)

func javaServer() *Definition {
	return &Definition{
		Name:             "java",
		languageIDs:      ids("java", ".java"),
		WorkspaceMarkers: jvmBuildFiles,
		manifests:        append([]string{"*.jar"}, jvmBuildFiles...),
		candidates: []Server{{
			Command: []string{"jdtls"},
			Install: "install it, with Java 21 or later: brew install jdtls, or conda install -c conda-forge jdtls",
			pass:    jvmVariables,
			Risk:    "jdtls runs the project's Maven plug-ins and annotation processors",
			Dialect: Dialect{
				configure: configureJDTLS, beside: []string{"bin", "plugins", "features", "config_linux", "config_mac"},
				StartsSlowly: true, BlocksUntilLoaded: true, LoadedWhen: []string{"ServiceReady"}, Diagnostics: PushesUnversioned,
				MissesEdits: true, OpensMentions: 24, LineBreaks: "\r", FilesFollowTypes: true,
				misleading: []string{"cannot be resolved"},
			},
		}},
	}
}

func kotlinServer() *Definition {
	return &Definition{
		Name:             "kotlin",
		languageIDs:      ids("kotlin", ".kt"),
		WorkspaceMarkers: jvmBuildFiles,
		manifests:        append([]string{"*.java"}, jvmBuildFiles...),
		candidates: []Server{{
			Command: []string{"kotlin-language-server"},
			Install: "install it with: brew install kotlin-language-server, or conda install -c conda-forge kotlin-language-server",
			pass:    jvmVariables, fixed: []string{"MAVEN_ARGS=--offline"},
			Risk: "kotlin-language-server runs the project's Gradle or Maven build",
			Dialect: Dialect{
				// That index serves only completion.
				settings: Options{"kotlin": Options{"indexing": Options{"enabled": false}}}, AwaitsSettings: true,
				configure: configureKotlin, StartsSlowly: true, BlocksUntilLoaded: true, Diagnostics: PushesUnversioned, AsksAtDefinition: true,
				CachesByText: true, OpensMentions: MaxMentions, RenameSkipsFiles: true,
				misleading: []string{"Unresolved reference", "Cannot access"},
				Advice:     "a library's names are unknown to kotlin-language-server unless Maven can list them offline or an executable kls-classpath prints them",
			},
		}},
	}
}

// inScratch starts a command in the sandbox's temporary folder. Java takes its home folder from the
// password file and not from HOME, and so is told.
const inScratch = `cd "${TMPDIR:-/tmp}" && JAVA_TOOL_OPTIONS="-Duser.home=\"$HOME\" $JAVA_TOOL_OPTIONS" exec "$@"`

func startOnJVM(l Launch, plan *Plan) {
	// conda's launchers expect their environment to be active.
	if prefix := filepath.Join(plan.Path, "..", ".."); exists(filepath.Join(prefix, "conda-meta")) {
		plan.setenv("CONDA_PREFIX", prefix)
		if jdk := filepath.Join(prefix, "lib", "jvm"); exists(jdk) {
			plan.setenv("JAVA_HOME", jdk)
		}
	}
	if l.Sandboxed {
		plan.Start.Path, plan.Start.Args = "/bin/sh", append([]string{"-c", inScratch, "sh", plan.Path}, plan.Start.Args...)
	} else {
		plan.Start.Dir = l.top() // jdtls names its data folder after this
	}
}

// configureJDTLS imports a Maven project offline. Gradle needs its distribution and a writable
// project, so in the sandbox its sources are read as a plain project's.
func configureJDTLS(l Launch, plan *Plan) error {
	if l.Sandboxed && !slices.Contains(plan.Start.Args, "-data") {
		plan.Start.Args = append(plan.Start.Args, "-configuration", "jdtls-configuration", "-data", "jdtls-data")
	}
	plan.Start.Args = append(plan.Start.Args, "--jvm-arg=-Djava.import.generatesMetadataFilesAtProjectRoot=false")
	startOnJVM(l, plan)
	maven := l.read(path.Join(l.Root, "pom.xml")) != ""
	plan.Uses, plan.Advice = "the sources, and the jars in lib", "jdtls reads no Gradle build here, so it knows only the libraries under lib"
	if maven {
		plan.Uses, plan.Advice = "pom.xml, offline", "jdtls downloads and generates nothing here; a Maven project needs `mvn compile` first"
	} else if !l.Sandboxed {
		plan.Uses, plan.misleading = "", nil
	} else if !slices.ContainsFunc(jvmBuildFiles, func(name string) bool { return l.read(path.Join(l.Root, name)) != "" }) {
		plan.misleading = nil
	}
	plan.Settings = Options{"java": Options{
		"autobuild":     Options{"enabled": false},
		"configuration": Options{"updateBuildConfiguration": "automatic"},
		"import": Options{
			"maven":  Options{"enabled": maven, "offline": Options{"enabled": true}},
			"gradle": Options{"enabled": !l.Sandboxed, "offline": Options{"enabled": true}},
		},
		"project": Options{"sourcePaths": javaSourceFolders(l)},
	}}
	plan.Settings = overlay(plan.Settings, plan.operatorSettings)
	// jdtls makes a project of loose sources only for a file outside Maven's and Gradle's layout. The
	// file need not exist.
	plan.Options = Options{"settings": plan.Settings, "triggerFiles": []uri.URI{uri.File(filepath.Join(l.top(), "Project.java"))}}
	return nil
}

var javaPackage = text.LazyPattern(`(?m)^[ \t]*package[ \t]+([\pL\d_$.]+)[ \t]*;`)

// javaSourceFolders finds the folders in which packages are rooted, relative to the project's top.
// Eclipse allows none inside another.
func javaSourceFolders(l Launch) []string {
	var found []string
	seen := map[string]bool{}
	for _, name := range l.files(".java") {
		folder := path.Dir(name)
		if seen[folder] || slices.ContainsFunc(found, func(top string) bool { return strings.HasPrefix(folder+"/", top+"/") }) {
			continue
		}
		seen[folder] = true
		if match := javaPackage().FindStringSubmatch(l.read(name)); match != nil {
			above, matches := strings.CutSuffix("/"+folder, "/"+strings.ReplaceAll(match[1], ".", "/"))
			if !matches {
				continue
			}
			folder = cmp.Or(strings.TrimPrefix(above, "/"), ".")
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

// configureKotlin shows the server Gradle's downloaded packages, where it looks for the standard library.
func configureKotlin(l Launch, plan *Plan) error {
	startOnJVM(l, plan)
	gradle := cmp.Or(l.Finder.Getenv("GRADLE_USER_HOME"), filepath.Join(l.Finder.Getenv("HOME"), ".gradle"))
	if packages, found := proc.Installed(filepath.Join(gradle, "caches", "modules-2", "files-2.1")); found && !l.Finder.InWorkspace(packages) {
		plan.setenv("GRADLE_USER_HOME", gradle)
		plan.Read = append(plan.Read, filepath.Join(gradle, "caches", "modules-2", "files-2.1"))
	}
	return nil
}
