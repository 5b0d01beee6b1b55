package config

import (
	"reflect"
	"strings"
	"testing"

	"paddock/internal/policy"
	"paddock/internal/registry"
	"paddock/internal/run"
	"paddock/internal/sandbox"
	"paddock/internal/testkit"
)

func TestMistakesInWhatMayRunNameTheirLine(t *testing.T) {
	const script, hook = "[scripts.t]\nargv = ['x', '{p}']\n", "[[hooks]]\non = 'after_tool'\nargv = ['x']\n"
	for content, want := range map[string]string{
		"[scripts.t]\ncwd = 'a'":                              ":1: scripts.t.argv must name a program",
		"[scripts.'a b']\nargv = ['x']":                       ":1: scripts.a b needs a name",
		"[scripts.t]\nargv = 'go test'":                       ":2: scripts.t.argv must be a list of strings",
		script:                                                ":2: scripts.t.argv uses {p}, which needs a params.p",
		script + "params.p = {}":                              ":3: scripts.t.params.p needs exactly one of",
		script + "params.p = {pattern = '('}":                 ":3: scripts.t.params.p has a bad pattern",
		script + "params.p.path = true\nparams.q.path = true": ":4: scripts.t.params.q is not used",
		script + "timeout = '10'":                             ":3: scripts.t.timeout must be a time",
		"[scripts.t]\nargv = ['{p}']\nparams.p.path = true":   ":2: scripts.t.argv lets {p} choose the program",
		"[commands]\nmode = 'on'":                             ":2: commands.mode must be",
		"[commands]\ndeny = ['git push']":                     ":2: commands.deny lists programs",
		"[commands]\ndeny_patterns = ['(']":                   ":2: commands.deny_patterns has a bad pattern",
		"[sandbox]\nmode = 'auto'":                            ":2: sandbox.mode must be",
		"[sandbox]\nenv = ['A=1']":                            ":2: sandbox.env lists the names",
		hook + "[[hooks]]\nargv = ['x']\non = 'before'":       ":6: hooks.on must be",
		hook + "[[hooks]]\non = 'after_tool'":                 ":4: hooks.argv must name a program",
		hook + "command = 'x'":                                `:4: unknown key "hooks.command"; the keys of [hooks] are on, argv`,
	} {
		if _, _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestTheRunningManualShowsValidFilesAndEveryKey(t *testing.T) {
	manual := testkit.Read(t, testkit.RepoRoot(t), "docs/running.md")
	for _, example := range strings.Split(manual, "```toml\n")[1:] {
		example, _, _ = strings.Cut(example, "```")
		if _, _, err := load(t, example); err != nil {
			t.Error(err)
		}
	}
	for _, table := range []any{run.Script{}, run.Param{}, policy.CommandConfig{}, sandbox.Config{}, registry.Hook{}} {
		for field := range reflect.TypeOf(table).Fields() {
			if key := field.Tag.Get("toml"); !strings.Contains(manual, "`"+key) {
				t.Errorf("the manual does not describe %s", key)
			}
		}
	}
}
