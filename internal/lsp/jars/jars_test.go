package jars

import (
	"path/filepath"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func dependency(group, artifact, rest string) string {
	return "<dependency><groupId>" + group + "</groupId><artifactId>" + artifact + "</artifactId>" + rest + "</dependency>"
}

func TestBuildFilesChooseAmongDownloadedJars(t *testing.T) {
	top := testkit.Tree(t, testkit.Files{
		"m2/org/a/core/1.9/core-1.9.jar": "", "m2/org/a/core/1.10/core-1.10.jar": "", "m2/org/a/core/2.0/core-2.0.pom": "",
		"m2/org/a/tested/1/tested-1.jar": "", "outside/1/outside-1.jar": "",
		"gradle/org.b/web/3/f00d/web-3.jar": "",
		"gradle/org.b/web/3/beef/web-3.pom": "<project><dependencies>" + dependency("org.a", "core", "") + dependency("org.b", "web", "") +
			dependency("org.a", "tested", "<scope>test</scope>") + "</dependencies></project>",
	})
	caches := Caches{Maven: filepath.Join(top, "m2"), Gradle: filepath.Join(top, "gradle")}
	for _, c := range []struct{ name, content, want string }{
		{"pom.xml", "<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<project><name>caf\xe9</name><properties><v>1.9</v></properties><dependencies>" +
			dependency("org.b", "web", "") + dependency(" org.a ", "core", "<version>${v}</version>") + "</dependencies></project>", "web-3.jar core-1.9.jar"},
		{"pom.xml", "<project><dependencies>" + dependency("..", "outside", "") + dependency("org", "../../outside", "") + "</dependencies>", ""},
		{"build.gradle.kts", `implementation("org.b:web:$webVersion")`, "web-3.jar core-1.10.jar"},
		{"build.gradle", "api group: 'org.a', name: 'core', version: '1.9'", "core-1.9.jar"},
		{"libs.versions.toml", `core = { module = "org.a:core", version.ref = "v" }`, "core-1.10.jar"},
	} {
		var names []string
		for _, jar := range caches.Resolve(Declared(c.name, c.content)) {
			names = append(names, filepath.Base(jar))
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.content, got, c.want)
		}
	}
}
