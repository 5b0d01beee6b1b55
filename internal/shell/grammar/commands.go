package grammar

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/shell/command"
	"paddock/internal/text"
)

// Commands parses a script, and gives the words of each command in it. A word that holds an
// expansion is given as its source text.
func (within Language) Commands(source string) (commands [][]string, err error) {
	file, err := Parse(source, within)
	if err != nil {
		return nil, err
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			words := make([]string, len(call.Args))
			for i, word := range call.Args {
				words[i] = plainText(word.Parts)
				if words[i] == "" {
					words[i] = source[word.Pos().Offset():word.End().Offset()]
				}
			}
			commands = append(commands, words)
		}
		return true
	})
	return commands, nil
}

// alternatives says what to use for the programs that agents reach for most. Each key lists names.
var alternatives = map[string]string{
	"awk gawk mawk":           "use cut -d -f, sed -n, grep -o, sort | uniq -c, or while read -r a b; do …; done",
	"exec eval source .":      "write the commands in the script itself",
	"bash sh zsh dash":        "write the commands in the script itself; for one run per file, use | while read -r f; do …; done",
	"tree":                    "use fs_list --depth N, or find",
	"less more bat vi vim":    "use cat, head or sed -n 'A,Bp'",
	"fd locate":               "use find, or rg --files -g GLOB",
	"ag ack":                  "use rg or grep -r",
	"file":                    "use fs_stat PATH",
	"expr bc":                 "use $((…))",
	"column fold fmt":         "use printf or paste",
	"patch":                   "use fs_patch or sed -i",
	"cmp":                     "use diff -q",
	"md5sum shasum sha1sum":   "use sha256sum",
	"chmod chown ln":          "ask the user to do this",
	"sleep timeout wait date": "leave it out: there is no clock and no other process",
	"curl wget ssh nc":        "there is no network; ask the user for what you need",
}

// UnknownCommand is the error for a name that is neither built in nor a tool, where no program can start.
func UnknownCommand(name string) error {
	const grant = "sh starts programs only if the operator passes --allow-run"
	instead := grant + "; help lists its own commands"
	for names, alternative := range alternatives {
		if slices.Contains(strings.Fields(names), name) {
			instead = alternative + "; " + grant
		}
	}
	return command.Unsupported("the command "+text.QuotePath(text.Clip(name, 60)), instead)
}
