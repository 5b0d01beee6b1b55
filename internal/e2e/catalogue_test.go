package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// The tests of invariant 7: the registry is the only catalogue.

// grantAll is the part of a config that grants the tools that run programs.
const grantAll = `
[commands]
mode = "trusted"

[scripts.NAME]
description = "DESCRIPTION"
argv = ["cat", "{file}"]
params.file = { path = true }
`

// withEverything gives the flags that list every tool.
func withEverything(t *testing.T, more ...string) []string {
	config := filepath.Join(testkit.Tree(t, testkit.Files{"paddock.toml": grantAll}), "paddock.toml")
	return append(more, "--security-profile", "trusted", "--config", config)
}

// generated compares a file of the repository with what the registry gives, or rewrites it.
func generated(t *testing.T, name, want string) {
	t.Helper()
	root := testkit.RepoRoot(t)
	if *update {
		testkit.Write(t, root, testkit.Files{name: want})
	} else if got, _ := os.ReadFile(filepath.Join(root, name)); string(got) != want {
		t.Errorf("%s is missing or has drifted from the registry; run `make docs` and review the change", name)
	}
}

func TestCatalogueMatchesItsSnapshots(t *testing.T) {
	var names []string
	for _, tool := range listedTools(t, testkit.Serve(t, t.TempDir(), withEverything(t, "--structured")...)) {
		var snapshot bytes.Buffer
		testkit.Must(t, json.Indent(&snapshot, tool.raw, "", "  "))
		generated(t, "testdata/schemas/"+tool.Name+".json", snapshot.String()+"\n")
		names = append(names, tool.Name+".json")
	}
	snapshots, err := filepath.Glob(filepath.Join(testkit.RepoRoot(t), "testdata", "schemas", "*"))
	testkit.Must(t, err)
	for _, path := range snapshots {
		switch {
		case slices.Contains(names, filepath.Base(path)):
		case *update:
			testkit.Must(t, os.Remove(path))
		default:
			t.Errorf("%s describes no tool; run `make docs`", path)
		}
	}
}

func TestCatalogueMatchesTheManual(t *testing.T) {
	generated(t, "docs/tools.md", succeeds(t, withEverything(t, "tools", "--markdown")...))
}

func TestCatalogueSuitsEveryHost(t *testing.T) {
	portableName := regexp.MustCompile(`^[a-z][a-z_]{0,39}$`)
	seen := map[string]bool{}
	for _, tool := range listedTools(t, testkit.Serve(t, t.TempDir(), withEverything(t, "--structured")...)) {
		if !portableName.MatchString(tool.Name) || seen[tool.Name] {
			t.Errorf("the name %q is taken, or not one that every host accepts", tool.Name)
		}
		seen[tool.Name] = true
		if tool.Title == "" || tool.Description == "" || len(tool.Description) > 1024 {
			t.Errorf("%s needs a title, and a description of at most 1024 bytes", tool.Name)
		}
		for _, hint := range []string{"readOnlyHint", "destructiveHint", "idempotentHint"} {
			if _, stated := tool.Annotations[hint]; !stated {
				t.Errorf("%s does not state its %s", tool.Name, hint)
			}
		}
		for _, schema := range []*wireSchema{tool.InputSchema, tool.OutputSchema} {
			if schema == nil || schema.Type != "object" {
				t.Errorf("%s has a schema that is not an object's", tool.Name)
			} else if err := schema.flaw(); err != nil {
				t.Errorf("%s: %v", tool.Name, err)
			}
		}
	}
	if len(seen) == 0 {
		t.Error("there are no tools")
	}
}

func TestCatalogueOfEachProfile(t *testing.T) {
	readOnly, trusted := testkit.Serve(t, t.TempDir()), testkit.Serve(t, t.TempDir(), withEverything(t)...)
	for client, limit := range map[*testkit.Client]int{readOnly: 14_000, trusted: 24_000} {
		listed := client.Request("tools/list", nil).Result
		t.Logf("tools/list: %d of %d bytes", len(listed), limit)
		if len(listed) > limit {
			t.Error("that is over the budget, and is paid for on every turn")
		}
		if strings.Contains(string(listed), "outputSchema") {
			t.Error("an output schema shows without --structured")
		}
	}
	granted := readOnly.Tools()
	for _, tool := range listedTools(t, readOnly) {
		if !tool.Annotations["readOnlyHint"] {
			t.Errorf("%s is not marked read-only in the read-only profile", tool.Name)
		}
	}
	for _, tool := range listedTools(t, trusted) {
		if tool.Name == "sh" && !tool.Annotations["readOnlyHint"] {
			continue // it writes only when trusted
		}
		if tool.Annotations["readOnlyHint"] != slices.Contains(granted, tool.Name) {
			t.Errorf("%s: the read-only profile lists exactly the tools that are marked read-only", tool.Name)
		}
		if !tool.Annotations["readOnlyHint"] {
			readOnly.Fails("unavailable", tool.Name, nil)
		}
	}

	var printed struct{ Tools []wireTool }
	testkit.Must(t, json.Unmarshal([]byte(succeeds(t, "tools", "--json")), &printed))
	if !slices.EqualFunc(printed.Tools, granted, func(tool wireTool, name string) bool { return tool.Name == name }) {
		t.Errorf("`paddock tools --json` differs from tools/list, which has %q", granted)
	}
}

func TestCatalogueThatIsLean(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, withEverything(t), {"--allow-run", "--allow-network", "packages"}} {
		full, lean := testkit.Serve(t, t.TempDir(), flags...), testkit.Serve(t, t.TempDir(), append(flags, "--toolset", "lean")...)
		listed := lean.Request("tools/list", nil).Result
		t.Logf("%v: tools/list has %d bytes", flags, len(listed))
		if len(listed) > 5000 {
			t.Error("that is over the budget")
		}
		for _, tool := range listedTools(t, lean) {
			if len(tool.Description) > 1024 {
				t.Errorf("the description of %s is over 1024 bytes", tool.Name)
			}
		}
		help := lean.OK("sh", `{"command":"help"}`)
		for _, tool := range listedTools(t, full) {
			if tool.Name == "sh" {
				continue
			}
			if !strings.Contains(help, "\n  "+tool.Name+": "+tool.Title+"\n") {
				t.Errorf("help does not list %s:\n%s", tool.Name, help)
			}
			if about := lean.OK("sh", `{"command":"help `+tool.Name+`"}`); !strings.Contains(about, tool.Description) {
				t.Errorf("help does not describe %s:\n%s", tool.Name, about)
			}
		}
	}
}
