package infotools

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// SuggestedScripts gives a [scripts] table that runs the tests of each kind of project found, for
// doctor to print.
func (info workspaceInfo) SuggestedScripts() (tables []string) {
	precise := slices.ContainsFunc(info.Projects, func(p project) bool {
		return p.Type != "Make" && testScript(p.Type) != "" && path.Dir(p.BuildFile) == "."
	})
	for _, p := range info.Projects {
		lines := testScript(p.Type)
		// Build files further down are as often fixtures as projects.
		if lines == "" || strings.Count(p.BuildFile, "/") > 1 || p.Type == "Make" && precise {
			continue
		}
		name := "test"
		if len(tables) > 0 {
			name += "-" + strings.ToLower(strings.TrimPrefix(p.Type, "."))
		}
		table := fmt.Sprintf("[scripts.%s]\ndescription = \"Run the %s tests\"\n%s\ntimeout = \"10m\"\n", name, p.Type, lines)
		if folder := path.Dir(p.BuildFile); folder != "." {
			table += fmt.Sprintf("cwd = %q\n", folder)
		}
		tables = append(tables, table)
	}
	return tables
}

func testScript(projectType string) string {
	return map[string]string{
		"Go": `argv = ["go", "test", "-run={run}", "{package}"]
params.package = { pattern = '\./[\w./-]*', default = "./..." }
params.run = { pattern = '[\w/|^$.*]+', default = "." }`,
		"Node": `argv = ["npm", "test", "--", "{file}"]
params.file = { path = true, default = "" }`,
		"Python": `argv = ["python3", "-m", "pytest", "-q", "{file}"]
params.file = { path = true, default = "" }`,
		"Rust": `argv = ["cargo", "test", "{filter}"]
params.filter = { pattern = '[\w:]+', default = "" }`,
		"Maven":  `argv = ["mvn", "--batch-mode", "--offline", "test"]`,
		"Gradle": `argv = ["./gradlew", "--offline", "--no-daemon", "test"]`,
		".NET":   `argv = ["dotnet", "test", "--no-restore"]`,
		"CMake":  `argv = ["ctest", "--test-dir", "build", "--output-on-failure"]`,
		"Make":   `argv = ["make", "test"]`,
	}[projectType]
}
