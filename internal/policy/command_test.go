package policy

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// words splits a line at spaces, with "·" for a space inside a word.
func words(line string) []string {
	argv := strings.Fields(line)
	for i := range argv {
		argv[i] = strings.ReplaceAll(argv[i], "·", " ")
	}
	return argv
}

// Nothing here is ever run. Each group gives its verdicts in the modes safe, trusted and full.
func TestCommandsByMode(t *testing.T) {
	for verdicts, lines := range map[string][]string{
		"allow allow allow": {
			"ls -la", "/bin/cat a", "git status", "git -C sub log --format=%h", "go test ./...", "go mod tidy", "npm test", "npm run install", "yarn test",
			"python3 -m unittest", "python3.12 -m pytest -c setup.cfg", "python tool.py -c x", "node --test", "node x.js -e", "cargo test",
			"./gradlew test", "node_modules/.bin/jest -e", "npx jest", "uv run pytest", "env CI=1 timeout 5 go vet", "rm -f a", "rm -r build",
			"rm -- -rf", "ruby -Itest a_test.rb", "git reset --soft HEAD~", "GO.EXE version", "find . -name a -exec cat {} ;", "dd if=/dev/zero of=a",
		},
		"block warn warn": {
			"sh -c ls", "bash build.sh", "python3 -c print(1)", "python3 -Bc x", "python3 -W error -c x", "node -e 1", "node --eval=1", "node -r x -p 1",
			"perl -ne x", "ruby -e x", "deno eval 1", "awk 1 a", "npx -c ls", "git -c alias.x=!ls x", "env bash", "timeout -s KILL 5 sh", "xargs -n 1 sh",
			"npm install", "npm --prefix web ci", "yarn", "pip3 install x", "python3 -m pip install x", "go get x", "go mod download", "cargo add x",
			"curl example.invalid", "git push origin main", "git push --follow-tags", "sh -c cd·a·&&·./build", "sh -c echo·rm·-rf·x·>/dev/null",
		},
		"block block warn": {"pandoc a", "./ls", "./run.sh", "npx cowsay", "env frob", "env LD_PRELOAD=x ls", "env -S rm·x", "sh -c (", "docker run x", strings.Repeat("env ", 9) + "ls"},
		"dangerous dangerous dangerous": {
			"rm -rf x", "rm -fr x", "rm x -R -f", "rm --recursive --force x", "rm --rec --for x", "/bin/rm -rf x", "rm -r /", "rm -r ./", "chmod -R 777 /",
			"git push -f", "git push origin +main", "git push origin :main", "git -C a push --force-with-lease", "git reset --hard", "git clean -fdx",
			"dd of=/dev/sda", "mkfs.ext4 x", "sudo ls", "env A=1 nice -n 5 rm -rf x", "find . -exec rm -rf {} +", "xargs rm -rf", "busybox rm -rf x",
			"sh -c ls;rm·-rf·x", `bash -lc echo·$("r"m·'-rf'·x)`, "sh -c eval·'git·reset·--hard'", "sh -c echo·>/dev/sda",
		},
	} {
		for i, mode := range []string{CommandsSafe, CommandsTrusted, CommandsFull} {
			want := strings.Fields(verdicts)[i]
			runs := want == Allow || want == Warn || mode == CommandsFull
			for _, line := range lines {
				if got := NewCommands(CommandConfig{Mode: mode}).Check(words(line)); got.Verdict != want || got.Runs != runs {
					t.Errorf("%s in mode %s: got %+v, want %s", line, mode, got, want)
				}
			}
		}
	}
}

func TestTheOperatorsRulesComeFirst(t *testing.T) {
	config := CommandConfig{
		Mode: CommandsSafe, Allow: []string{"pandoc", "curl", "bash", "./tools/gen"}, Deny: []string{"curl"},
		AllowPatterns: []string{`^rm -rf build$`, `^git push`}, DenyPatterns: []string{`^git push .*--force`},
	}
	for line, want := range map[string]string{
		"pandoc a": `runs the operator's allow rule "pandoc"`, "./tools/gen": "runs the operator's allow", "timeout 5 pandoc": "runs the operator's allow",
		"./pandoc": "refused ./pandoc is not a known program", "rm -rf build": "runs the operator's allow pattern", "rm -rf build src": "refused rm is a recursive",
		"curl x": `refused the operator's deny rule "curl"`, "/usr/bin/CURL.exe": "refused the operator's deny", "bash -c ls|curl·x": "refused the operator's deny",
		"git push": "runs the operator's allow pattern", "/usr/bin/git push o --force": "refused the operator's deny pattern",
		"bash -c ./build": "runs the operator's allow", "bash -c rm·-rf·src": "refused rm is a recursive",
	} {
		verdict := NewCommands(config).Check(words(line))
		if got := map[bool]string{true: "runs ", false: "refused "}[verdict.Runs] + verdict.Rule; !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	for _, config.Mode = range []string{CommandsFull, CommandsOff} {
		if NewCommands(config).Check(words("curl x")).Runs || NewCommands(config).Check(words("pandoc")).Runs != config.On() {
			t.Errorf("mode %s is wrong about the operator's lists", config.Mode)
		}
	}
}

func TestAWiderModeNeverRunsLess(t *testing.T) {
	word := rapid.SampledFrom(strings.Fields(`env sh python find git npm timeout rm uv run exec push -c -m -exec -- - ; + -rf -C -n = A=1 $( ' x`))
	rapid.Check(t, func(t *rapid.T) {
		argv, ran := rapid.SliceOfN(word, 1, 7).Draw(t, "argv"), false
		for _, mode := range []string{CommandsOff, CommandsSafe, CommandsTrusted, CommandsFull} {
			verdict := NewCommands(CommandConfig{Mode: mode}).Check(argv)
			if ran && !verdict.Runs || verdict.Rule == "" || mode == CommandsFull && !verdict.Runs {
				t.Fatalf("mode %s: %+v", mode, verdict)
			}
			ran = verdict.Runs
		}
	})
}
