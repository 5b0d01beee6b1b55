//go:build !portable

// The sandbox has no portable twin, so one cold build of each project is enough.

package e2e

import (
	"strings"
	"testing"

	"paddock/internal/testkit"
)

// Each project's test fails, is mended and passes, beside a .env and with nothing set up for it.
// The flags only shorten a cold build.
func TestToolchainsNeedNoTuning(t *testing.T) {
	for program, project := range map[string]struct {
		argv, source string
		files        testkit.Files
	}{
		"go": {"go test -vet=off ./...", "answer.go", testkit.Files{
			"go.mod":         "module example.test/answer\n\ngo 1.22\n",
			"answer.go":      "package answer\n\nconst Answer = 41\n",
			"answer_test.go": "package answer\n\nimport \"testing\"\n\nfunc TestAnswer(t *testing.T) {\n\tif t.TempDir(); Answer != 42 {\n\t\tt.Fatal(\"wrong answer\")\n\t}\n}\n",
		}},
		"npm": {"npm test", "answer.js", testkit.Files{
			"package.json": `{"scripts": {"test": "node check.js"}}`, ".npmrc": "fund=false\n",
			"answer.js": "module.exports = 41\n",
			"check.js": `const server = require("http").createServer((_, r) => r.end(String(require("./answer")))).listen(0, "127.0.0.1", () =>
				require("http").get("http://127.0.0.1:" + server.address().port, r => r.on("data", got => {
					require("assert").equal(String(got), "42", "wrong answer"); process.exit(0) })))`,
		}},
		"python3": {"python3 -m unittest", "answer.py", testkit.Files{
			"answer.py":      "ANSWER = 41\n",
			"test_answer.py": "import unittest, answer\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertEqual(answer.ANSWER, 42, 'wrong answer')\n",
		}},
		"cargo": {"cargo test --lib", "src/lib.rs", testkit.Files{
			"Cargo.toml": "[package]\nname = \"answer\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
			"src/lib.rs": "pub const ANSWER: u8 = 41;\n#[test]\nfn answer() { assert_eq!(ANSWER, 42, \"wrong answer\") }\n",
		}},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, program)
			project.files[".env"], project.files[".gitignore"] = "TOKEN=1\n", "target/\n.env\n"
			client := serveRuns(t, testkit.NewRepo(t, project.files).Dir, "[commands]\nmode = \"safe\"\n")
			test := testkit.Args{"argv": strings.Fields(project.argv), "timeout_seconds": 600}
			wantMatch(t, finished(client, client.OK("run_command", test)), `(?s)^exit [1-9].*wrong answer.*sandbox on, no network`)
			client.OK("fs_patch", testkit.Args{
				"path": project.source, "expected_hash": testkit.Hash(project.files[project.source]), "hunks": []testkit.Args{{"old": "41", "new": "42"}},
			})
			wantMatch(t, finished(client, client.OK("run_command", test)), `^exit 0 `)
		})
	}
}
