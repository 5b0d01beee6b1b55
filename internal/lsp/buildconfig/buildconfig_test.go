package buildconfig

import (
	"strings"
	"testing"
)

func TestLeavesOut(t *testing.T) {
	for _, c := range []struct {
		name, content string
		want          bool
	}{
		{"testdata/app/a.go", "package a", false},
		{"testdata/app/a_plan9.go", "package a", true},
		{"testdata/app/a.go", "//go:build integration\r\n\r\npackage a", true},
		{"testdata/app/a.go", "//go:build !integration\n\npackage a", false},
		{"testdata/app/a.go", "package a\nimport \"C\"", true},
		{"testdata/app/testdata/a.go", "package a", true},
		{"testdata/app/_a.py", "", false},
	} {
		if got := LeavesOut("testdata/app", c.name, []byte(c.content)); got != c.want {
			t.Errorf("%s with %q: got %v", c.name, c.content, got)
		}
	}
}

// Each text has yes where the code is conditional, and no where it is not.
func TestConditional(t *testing.T) {
	for name, content := range map[string]string{
		"a.h":  "#ifndef A_H\n#define A_H\nno\n#ifdef _WIN32\nyes\n#else\nyes\n#endif\nno\n#endif\n",
		"a.py": "no\ndef f():\n    if sys.platform == 'win32':\n        if x:\n            yes\n    else:\n        yes\n    no\n    if x:\n        no\n",
		"a.rs": "#[cfg(test)]\nno\n#[cfg(windows)]\nyes\n",
	} {
		for at := range content {
			if want := strings.HasPrefix(content[at:], "yes"); want || strings.HasPrefix(content[at:], "no\n") {
				if got := Conditional(name, []byte(content), []int{at}) != nil; got != want {
					t.Errorf("%s: got %v after %q", name, got, content[:at])
				}
			}
		}
	}
}
