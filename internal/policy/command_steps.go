package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/text"
)

// step is one program that a command line starts.
type step struct {
	argv []string
	kind kind
	// why completes a sentence that starts with the program's name.
	why string
}

const (
	maxNesting     = 8
	maxScriptBytes = 16 << 10 // the parser recurses as deep as a script nests
)

// stepsOf gives a command, and those that it is plainly told to start: `timeout 5 rm -rf x` is
// checked as rm too.
func stepsOf(argv []string) []step { return appendSteps(nil, argv, 0) }

func appendSteps(steps []step, argv []string, depth int) []step {
	if depth == maxNesting {
		return append(steps, step{argv, opaque, "is wrapped too deeply to check"})
	}
	kind, why := classify(argv)
	steps = append(steps, step{argv, kind, why})
	name, args := programName(argv[0]), argv[1:]
	if script, given := shellScript(name, args); given {
		return appendScript(steps, argv, script, depth)
	}
	for _, inner := range wrapped(name, args) {
		if len(inner) > 0 {
			steps = appendSteps(steps, inner, depth+1)
		}
	}
	return steps
}

var shellCodeFlag = text.LazyPattern(`^-[a-zA-Z]*c[a-zA-Z]*$`)

func shellScript(name string, args []string) (script string, given bool) {
	at := slices.IndexFunc(args, shellCodeFlag().MatchString)
	switch {
	case name == "eval":
		return strings.Join(args, " "), true
	case at < 0 || !among(name, "sh bash dash zsh ksh ash"):
		return "", false
	}
	rest := afterOptions(args[at+1:], "-o")
	if len(rest) == 0 {
		return "", false
	}
	return rest[0], true
}

// appendScript adds the commands that a shell script spells out. What it computes cannot be known.
func appendScript(steps []step, argv []string, script string, depth int) []step {
	if len(script) > maxScriptBytes {
		return append(steps, step{argv, opaque, "has a script too long to check"})
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return append(steps, step{argv, opaque, "has a script that does not parse (" + err.Error() + ")"})
	}
	first := len(steps)
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			words := make([]string, len(call.Args))
			for i, word := range call.Args {
				words[i] = spelling(word.Parts)
			}
			steps = appendSteps(steps, words, depth+1)
		}
		if redirect, ok := node.(*syntax.Redirect); ok && redirect.Op != syntax.RdrIn && redirect.Word != nil && isDisk(spelling(redirect.Word.Parts)) {
			steps = append(steps, step{argv, destructive, "writes to a device"})
		}
		return true
	})
	// Built-ins and functions look like unknown programs, and whoever may start a shell has them all.
	for i := first; i < len(steps); i++ {
		if steps[i].kind == unknown {
			steps[i].kind, steps[i].why = development, "is started by a shell"
		}
	}
	return steps
}

// spelling is a word without its quotes, and with "$" for each part that is computed.
func spelling(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(spelling(part.Parts))
		default:
			word.WriteByte('$')
		}
	}
	return word.String()
}

// wrapped gives the commands among a program's arguments.
func wrapped(name string, args []string) [][]string {
	var inner []string
	switch name {
	case "env":
		inner = afterOptions(args, "-u --unset -C --chdir")
		for len(inner) > 0 && strings.Contains(inner[0], "=") {
			inner = inner[1:]
		}
	case "timeout":
		inner = afterOptions(args, "-s --signal -k --kill-after")
		inner = inner[min(1, len(inner)):]
	case "nice", "nohup", "time", "stdbuf", "setsid", "command", "exec", "busybox":
		inner = afterOptions(args, "-n -f -o -e -i -a")
	case "sudo", "doas":
		inner = afterOptions(args, "-u -g")
	case "xargs":
		inner = afterOptions(args, "-n -I -P -d -L -s -a -E")
	case "npx", "bunx", "uvx":
		inner = afterOptions(args, "-p --package --from --with")
	case "uv", "poetry", "pipenv", "pdm":
		if verb, rest := subcommand(args, "--directory --project -C"); verb == "run" {
			inner = afterOptions(rest, "--with --python -p --group --extra --package")
		}
	case "npm", "pnpm", "yarn", "bundle":
		if verb, rest := subcommand(args, packageManagerValues); among(verb, "exec x dlx") {
			inner = afterOptions(rest, "-p --package")
		}
	case "python":
		if module, rest := pythonModule(args); module == "pip" {
			inner = append([]string{module}, rest...)
		}
	case "find":
		return findCommands(args)
	}
	return [][]string{inner}
}

func findCommands(args []string) (commands [][]string) {
	for {
		start := slices.IndexFunc(args, func(arg string) bool { return among(arg, "-exec -execdir -ok -okdir") })
		if start < 0 {
			return commands
		}
		args = args[start+1:]
		end := slices.IndexFunc(args, func(arg string) bool { return arg == ";" || arg == "+" })
		if end < 0 {
			end = len(args)
		}
		commands, args = append(commands, args[:end]), args[end:]
	}
}

// afterOptions drops leading options. valued lists those that take the next word.
func afterOptions(args []string, valued string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		switch {
		case args[0] == "--":
			return args[1:]
		case among(args[0], valued) && len(args) > 1:
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

func subcommand(args []string, valued string) (verb string, rest []string) {
	args = afterOptions(args, valued)
	if len(args) == 0 {
		return "", nil
	}
	return args[0], args[1:]
}

// among reports whether word is one of a list with spaces or line ends between.
func among(word, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}
