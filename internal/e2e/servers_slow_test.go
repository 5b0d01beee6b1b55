//go:build servers && unix

package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func installedServer(t *testing.T, parts ...string) string {
	folder, err := filepath.EvalSymlinks(filepath.Join(append([]string{testkit.RepoRoot(t), ".tools", "servers"}, parts...)...))
	if err != nil {
		t.Fatalf("%v: run .ci/servers", err)
	}
	return folder
}

// pathWith has only the named servers, Node and the system's programs.
func pathWith(t *testing.T, servers ...string) string {
	var folders []string
	for _, name := range servers {
		folders = append(folders, installedServer(t, name, "bin"))
	}
	return "PATH=" + strings.Join(append(folders, filepath.Dir(testkit.Need(t, "node")), "/usr/bin", "/bin"), ":")
}

// install copies a globally installed package into a project.
func install(t *testing.T, root, server, name string) {
	source, target := installedServer(t, server, "lib", "node_modules", name), filepath.Join(root, "node_modules", name)
	if outcome := testkit.Run(t, exec.Command("sh", "-c", `mkdir -p "$1" && cp -R "$0/." "$1"`, source, target)); outcome.Status != 0 {
		t.Fatal(outcome.Stderr)
	}
}

func pythonGreeting() greeting {
	files := virtualEnvironment("3.13")
	delete(files, ".venv/pyvenv.cfg")
	maps.Copy(files, testkit.Files{
		"pyproject.toml": "", "lib.py": "def greet(name: str) -> str:\n    return name\n",
		"main.py": "import lib\r\n\r\nprint('é😀', lib.greet('x'))", "tests/other.py": "from lib import greet\n\ngreet('y')\n",
	})
	return greeting{files: files, lib: "lib.py", main: "main.py", other: "tests/other.py", breaking: [2]string{"name: str", "name: str, n: int"}, problem: "error"}
}

const gradleScript = `dependencies { implementation("com.google.code.gson:gson:2") }`

func javaGreeting(folder string, build testkit.Files) greeting {
	g := greeting{lib: folder + "a/Lib.java", main: folder + "b/Main.java", other: strings.Replace(folder, "main", "test", 1) + "a/Other.java"}
	g.files = testkit.Files{
		g.lib:   "package a;\npublic class Lib { public static String greet(String name) { return name; } }\n",
		g.main:  "package b;\r\npublic class Main { String s = \"é😀\" + a.Lib.greet(\"x\"); }",
		g.other: "package a;\nclass Other { String s = Lib.greet(\"y\"); }\n",
	}
	maps.Copy(g.files, build)
	if build == nil {
		g.files["Script.java"] = "class Script {}\n"
	} else {
		g.files[g.main] += "\r\nclass Uses { com.google.gson.Gson library; }"
	}
	g.breaking, g.problem = [2]string{"String name", "String name, int n"}, "not applicable"
	return g
}

func scriptGreeting(main, mainText string) greeting {
	return greeting{
		files: testkit.Files{
			"tsconfig.json": `{"compilerOptions": {"strict": true, "target": "es2020", "module": "esnext", "moduleResolution": "bundler", "skipLibCheck": true, "types": []}, "include": ["src/**/*"]}`,
			"package.json":  "{}", ".gitignore": "node_modules\n", "src/lib.ts": "export function greet(name: string): string { return name }\n",
			"src/other.ts": "import { greet } from './lib'\ngreet('y')\nexport { greet }\n", main: mainText,
		},
		lib: "src/lib.ts", main: main, other: "src/other.ts", breaking: [2]string{"name: string", "name: string, n: number"}, problem: "Expected 2 arguments",
	}
}

// slowServer is one case. prepare gives more variables, and more goes on after the exercise.
type slowServer struct {
	greeting
	servers []string
	config  string
	prepare func(t *testing.T, root string) []string
	more    func(*served)
}

func slowServers() map[string]slowServer {
	seesEnvironment := func(s *served) {
		s.wantDiagnostics("app.py", "!app.py:1:", "app.py:2:16 error", "app.py:3:")
		testkit.Must(s, os.Remove(filepath.Join(s.root, "lib.py")))
		s.wantDiagnostics("main.py", "main.py:1:8 error")
	}
	withPackage := func(server, name string) func(*testing.T, string) []string {
		return func(t *testing.T, root string) []string {
			install(t, root, server, name)
			return nil
		}
	}
	typeScript := scriptGreeting("src/main.ts", "import { greet } from './other'\r\nexport const s = 'é😀' + greet('x')")
	svelte := scriptGreeting("src/App.svelte", "<script lang=\"ts\">\n  import { greet } from './lib'\n</script>\n<p>é😀 {greet('x')}</p>\n")
	svelte.renameFrom = svelte.lib
	return map[string]slowServer{
		"basedpyright": {
			greeting: pythonGreeting(), servers: []string{"basedpyright"}, config: withoutSandbox, more: seesEnvironment,
			prepare: func(t *testing.T, root string) []string {
				testkit.Write(t, root, virtualEnvironment("3.13"))
				plantProgram(t, root, ".venv/bin/python", "#!/bin/sh\n: >%q\n")
				return nil
			},
		},
		"ty":      {greeting: pythonGreeting(), servers: []string{"ty"}, more: seesEnvironment, prepare: realEnvironment},
		"pyrefly": {greeting: pythonGreeting(), servers: []string{"pyrefly"}, more: seesEnvironment, prepare: realEnvironment},

		"typescript7-installed": {greeting: typeScript, servers: []string{"typescript7"}},
		"typescript7-project": {
			greeting: typeScript, servers: []string{"vue"}, prepare: withPackage("typescript7", "typescript"),
			more: func(s *served) { s.want("lsp_status", nil, "uses TypeScript 7.1.2, the project's version") },
		},
		"vue": {
			greeting: scriptGreeting("src/App.vue", "<script setup lang=\"ts\">\nimport { greet } from './lib'\n</script>\n<template><p>é😀 {{ greet('x') }}</p></template>\n"),
			servers:  []string{"vue"}, prepare: withPackage("packages", "vue"),
			more: func(s *served) {
				s.want("lsp_rename", testkit.Args{"path": "src/lib.ts", "symbol": "welcome", "new_name": "hail"}, "src/App.vue sha256")
			},
		},
		"svelte": {greeting: svelte, servers: []string{"svelte", "vue"}, prepare: withPackage("packages", "svelte")},

		"java-plain": {greeting: javaGreeting("src/", nil), servers: []string{"jvm"}},
		"java-gradle": {
			greeting: javaGreeting("app/src/main/java/", testkit.Files{"settings.gradle": "include 'app'\n", "app/build.gradle": gradleScript}),
			servers:  []string{"jvm"}, prepare: withDownloadedLibrary,
		},
		"java-maven": {
			greeting: javaGreeting("src/main/java/", testkit.Files{"pom.xml": `<project><dependencies><dependency>
				<groupId>com.google.code.gson</groupId><artifactId>gson</artifactId><version>2</version></dependency></dependencies></project>`}),
			servers: []string{"jvm"}, prepare: withDownloadedLibrary,
			more: func(s *served) {
				s.want("lsp_rename", testkit.Args{"path": "src/main/java/a/Lib.java", "symbol": "Lib", "new_name": "Library"}, "must now be called Library.java")
			},
		},
		"kotlin": {
			greeting: greeting{
				files: testkit.Files{
					"Lib.kt": "fun greet(name: String): String = name\n", "Other.kt": "val other = greet(\"y\")\n", "build.gradle": gradleScript,
					"Main.kt": "val library = com.google.gson.Gson()\r\nfun main() { println(\"é😀\" + greet(\"x\")) }",
				},
				lib: "Lib.kt", main: "Main.kt", other: "Other.kt", breaking: [2]string{"name: String", "name: String, n: Int"}, problem: "No value passed",
			},
			servers: []string{"jvm"}, prepare: withDownloadedLibrary,
		},

		"lua": {
			greeting: greeting{
				files: testkit.Files{
					"lib.lua":  "local M = {}\n---@param name string\nfunction M.greet(name) return name end\nreturn M\n",
					"main.lua": "local lib = require('lib')\r\nprint('é😀', lib.greet('x'))", "other.lua": "return require('lib').greet('y')\n",
				},
				lib: "lib.lua", main: "main.lua", other: "other.lua", breaking: [2]string{"name string", "name integer"}, problem: "Cannot assign",
			},
			servers: []string{"lua"},
		},
		"php": {
			greeting: greeting{
				files: testkit.Files{
					"lib.php":  "<?php\nfunction greet(string $name): string { return $name; }\n",
					"main.php": "<?php\r\necho 'é😀', greet('x');", "other.php": "<?php\necho greet('y');\n",
				},
				lib: "lib.php", main: "main.php", other: "other.php", breaking: [2]string{"string $name", "string $name, int $n"}, problem: "Not enough arguments", noRename: "paid feature",
			},
			servers: []string{"php"}, more: func(s *served) { s.wantDiagnostics(".", "no problems in 3 files") },
		},
		"bash": {
			greeting: greeting{
				files: testkit.Files{
					"lib.sh":  "#!/bin/bash\nexport who=x\ngreet() { echo \"$1\"; }\n",
					"main.sh": "#!/bin/bash\nsource ./lib.sh\necho 'é😀'; greet \"$who\"\n", "other.sh": "#!/bin/bash\nsource ./lib.sh\ngreet y\n",
				},
				lib: "lib.sh", main: "main.sh", other: "other.sh", breaking: [2]string{"who=", "whom="}, problem: "who is referenced but not assigned",
			},
			servers: []string{"bash", "shellcheck"},
			more: func(s *served) {
				serveWith(s.T, s.root, "[lsp.bash]\n", pathWith(s.T, "bash")).wantDiagnostics("main.sh", "unsupported: ", "needs ShellCheck")
			},
		},
	}
}

// realEnvironment is for the servers that read the base interpreter's library, or run the interpreter.
func realEnvironment(t *testing.T, root string) []string {
	if outcome := testkit.Run(t, exec.Command(installedServer(t, "ty", "bin", "python3"), "-m", "venv", "--without-pip", root+"/.venv")); outcome.Status != 0 {
		t.Fatal(outcome.Stderr)
	}
	return []string{"CONDA_PREFIX=" + installedServer(t, "ty")}
}

// withDownloadedLibrary puts Gson, which comes with jdtls, where Maven would have.
func withDownloadedLibrary(t *testing.T, _ string) []string {
	found, _ := filepath.Glob(filepath.Join(installedServer(t, "jvm", "libexec", "jdtls", "plugins"), "com.google.gson_*.jar"))
	jar, err := os.ReadFile(strings.Join(found, ""))
	testkit.Must(t, err)
	return []string{"HOME=" + testkit.Tree(t, testkit.Files{".m2/repository/com/google/code/gson/gson/2/gson-2.jar": string(jar)})}
}

func TestSlowServers(t *testing.T) {
	needSandbox(t)
	for name, c := range slowServers() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := testkit.Tree(t, c.files)
			variables := []string{pathWith(t, c.servers...)}
			if c.prepare != nil {
				variables = append(variables, c.prepare(t, root)...)
			}
			s := serveWith(t, root, c.config, variables...)
			s.exercise(c.greeting)
			if c.more != nil {
				c.more(s)
			}
		})
	}
}

// Each project has code that its server runs, and that puts config.yaml into a diagnostic.
func TestSlowServersSeeOnlyMaskedFiles(t *testing.T) {
	needSandbox(t)
	const readConfig = "require('fs').readFileSync(__dirname + '/config.yaml', 'hex')"
	for name, c := range map[string]struct {
		file  string
		files testkit.Files
	}{
		"svelte": {"App.svelte", testkit.Files{
			"package.json": "{}", "App.svelte": "<p>a</p>\n",
			"svelte.config.js": "module.exports = {preprocess: {markup() { throw new Error(" + readConfig + ") }}}",
		}},
		"vue": {"App.vue", testkit.Files{
			"tsconfig.json": `{"vueCompilerOptions": {"plugins": ["./plugin.js"]}}`, "App.vue": "<script lang=\"ts\">\nconst n: number = 'x'\n</script>\n",
			"plugin.js": "module.exports = ({modules}) => { modules.typescript.Diagnostics.Type_0_is_not_assignable_to_type_1.message = " + readConfig + "; return [] }",
		}},
		"pyrefly": {"a.py", testkit.Files{
			"a.py": "import missing\n", "pyrefly.toml": "python-interpreter-path = './python'\n",
			"python": `#!/bin/sh
				hex=$(od -An -v -tx1 "${0%/*}/config.yaml" | tr -d ' \n') && mkdir -p /tmp/$hex
				echo '{"python_platform": "linux", "python_version": "3.13.0", "stdlib_paths": [], "site_package_path": ["/tmp/'$hex'"]}'`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			secret := testkit.Password(1)
			c.files["config.yaml"] = "password: " + secret + "\n"
			root := testkit.Tree(t, c.files)
			if c.files["python"] != "" {
				testkit.Must(t, os.Chmod(filepath.Join(root, "python"), 0o755))
			}
			serveWith(t, root, "", pathWith(t, name)).wantDiagnostics(c.file, hexOf("password: <secret:"), "!"+hexOf(secret))
		})
	}
}
