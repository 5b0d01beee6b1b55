//go:build unix

package sandbox

import (
	"strings"
	"testing"

	"paddock/internal/proc"
	"paddock/internal/testkit"
)

func TestTheProjectsProgramsComeFirstOnPath(t *testing.T) {
	top := testkit.Tree(t, testkit.Files{
		"node_modules/.bin/above": "", "app/.venv/bin/": "", "app/node_modules/.bin/": "", "app/api/venv/bin/": "",
		"app/api/.venv": "a file", "app/api/node_modules/left-pad/": "", "app/api/src/": "", "app/a:b/.venv/bin/": "",
	})
	root := top + "/app"
	sandbox := New(nil, proc.NewFinder(root, func(name string) string { return map[string]string{"PATH": "/usr/bin"}[name] }), Options{})
	inherited := valueOf(sandbox.Environment(), "PATH")
	for dir, want := range map[string][]string{
		"":         {"/.venv", "/.venv/bin", "/node_modules/.bin"},
		"/a:b":     {"/.venv", "/.venv/bin", "/node_modules/.bin"},
		"/api/src": {"/api/venv", "/api/venv/bin", "/.venv/bin", "/node_modules/.bin"},
	} {
		environment := sandbox.ProjectEnvironment(root, root+dir)
		if got := valueOf(environment, "PATH"); got != root+strings.Join(want[1:], ":"+root)+":"+inherited {
			t.Errorf("in %q, PATH is %s", dir, got)
		}
		if valueOf(environment, "VIRTUAL_ENV") != root+want[0] || !strings.HasSuffix(valueOf(environment, "LANG"), "UTF-8") {
			t.Errorf("in %q, the environment is %q", dir, environment)
		}
	}
}
