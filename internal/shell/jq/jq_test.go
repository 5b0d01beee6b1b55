package jq_test

import (
	"os"
	"testing"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/shell/jq"
	"paddock/internal/testkit"
	"paddock/internal/testkit/shelltest"
)

var tree = testkit.Files{
	"p.json":    "{\"name\":\"é\",\"version\":\"1\",\"deps\":{\"z\":1,\"a\":2}}\n",
	"filter.jq": ".deps.z\n",
}

func TestMain(m *testing.M) {
	proc.WorkerMain(jq.Job)
	os.Exit(m.Run())
}

func TestKeysKeepTheirOrder(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{
			Name: "after an assignment", Script: `jq -c '.version = "2"' p.json`,
			Stdout: "{\"name\":\"é\",\"version\":\"2\",\"deps\":{\"z\":1,\"a\":2}}\n",
		},
		{Name: "new keys go last", Script: "jq -c '.deps.b = 3 | .deps' p.json", Stdout: "{\"z\":1,\"a\":2,\"b\":3}\n"},
		{Name: "in iteration", Script: "jq -c '[.deps[]], (.deps | keys_unsorted)' p.json", Stdout: "[1,2]\n[\"z\",\"a\"]\n"},
		{Name: "in a built object", Script: "jq -nc '{y:1,x:2}'", Stdout: "{\"y\":1,\"x\":2}\n"},
		{Name: "unless -S", Script: "jq -S .deps p.json", Stdout: "{\n  \"a\": 2,\n  \"z\": 1\n}\n"},
	})
}

func TestFlagsAndErrors(t *testing.T) {
	shelltest.Run(t, tree, []shelltest.Case{
		{Name: "raw output", Script: "jq -r .name p.json", Stdout: "é\n"},
		{Name: "variables", Script: "jq -nc --arg s 1 --argjson n 1 '[$s,$n]'", Stdout: "[\"1\",1]\n"},
		{Name: "slurp", Script: "seq 3 | jq -s add", Stdout: "6\n"},
		{Name: "raw input", Script: "echo a b | jq -R .", Stdout: "\"a b\"\n"},
		{Name: "a filter from a file", Script: "jq -f filter.jq p.json", Stdout: "1\n"},
		{Name: "only the script's environment", Script: "export A=b; jq -nc env", Stdout: "{\"A\":\"b\"}\n"},
		{Name: "-e on null", Script: "jq -e .none p.json", Stdout: "null\n", Status: 1},
		{Name: "a bad filter", Script: "jq '.[' p.json", Stderr: "jq: ", Status: 3},
		{Name: "a run-time error", Script: `jq -n 'error("boom")'`, Stderr: "boom", Status: 5},
		{Name: "a missing file", Script: "jq . none", Stderr: "No such file", Status: 2},
		{Name: "an unknown flag", Script: "jq --stream . p.json", Fails: fault.Unsupported},
	})
}
