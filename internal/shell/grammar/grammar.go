// Package grammar parses scripts, and knows which part of bash's language the shell runs by itself.
package grammar

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/fault"
	"paddock/internal/secret/mask"
	"paddock/internal/shell/command"
	"paddock/internal/text"
)

// MaxScriptBytes is the size of the longest script.
const MaxScriptBytes = 64 << 10

// maxNesting keeps the parser, which recurses, within a small stack.
const maxNesting = 500

// Language says why a node of a script is outside it, if so.
type Language func(syntax.Node) error

// Bash is the whole language.
func Bash(syntax.Node) error { return nil }

// Parse reads a script, and refuses it if any part is outside the language.
func Parse(source string, within Language) (*syntax.File, error) {
	if len(source) > MaxScriptBytes {
		return nil, fault.New(fault.TooLarge, "the script has %d bytes, over the limit of 64 KiB", len(source)).
			WithHint("split it into several calls; fs_write takes a large file")
	}
	if err := checkNesting(source); err != nil {
		return nil, err
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "the script does not parse as bash: %v", err).
			WithHint("check the quotes and brackets at that line and column")
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		// The parser takes zsh's anonymous function, "() command", for bash too.
		if function, is := node.(*syntax.FuncDecl); is && function.Name == nil && err == nil {
			err = fault.New(fault.InvalidArgument, "the script does not parse as bash: %s: a function needs a name", function.Pos()).
				WithHint("write NAME() { …; }")
		}
		if err == nil {
			err = within(node)
		}
		return err == nil
	})
	return file, err
}

func checkNesting(source string) error {
	depth := 0
	for i := range len(source) {
		switch source[i] {
		case '(', '{':
			depth++
			if depth > maxNesting {
				return fault.New(fault.TooLarge, "the script nests more than %d brackets", maxNesting).WithHint("flatten it")
			}
		case ')', '}':
			depth = max(depth-1, 0)
		}
	}
	return nil
}

// WithoutPrograms is the language of a script that can start no program.
func WithoutPrograms(node syntax.Node) error {
	switch node := node.(type) {
	case *syntax.Stmt:
		if node.Background {
			return command.Unsupported("&", "run the commands one after another, with ;")
		}
	case *syntax.FuncDecl:
		return command.Unsupported("a function definition", "write the commands in place, or in a for loop")
	case *syntax.ProcSubst:
		return command.Unsupported("process substitution", `use a pipe, with - for one operand (a | diff - file), or <<< "$(…)"`)
	case *syntax.ParamExp:
		if node.Param != nil && (node.Param.Value == "$" || node.Param.Value == "RANDOM") {
			return command.Unsupported("$"+node.Param.Value, "use a fixed name or number; to pass it on as text, put it in single quotes")
		}
	case *syntax.CoprocClause:
		return command.Unsupported("coproc", "use a pipe")
	case *syntax.TimeClause:
		return command.Unsupported("time", "run the command without it")
	case *syntax.ExtGlob:
		return command.Unsupported("an extended glob", "use braces, as in *.{c,h}, or find")
	case *syntax.ForClause:
		if node.Select {
			return command.Unsupported("select", "use for")
		}
	case *syntax.CallExpr:
		if len(node.Args) > 0 {
			switch name := plainText(node.Args[0].Parts); name {
			case "exec", "eval", "source", ".":
				return UnknownCommand(name)
			}
		}
	}
	return nil
}

// WithPrograms is the language with programs. It finds ahead what only bash can run, since a script can be
// handed over only before it has had an effect.
func WithPrograms(node syntax.Node) error {
	var construct string
	switch node := node.(type) {
	case *syntax.Stmt, *syntax.FuncDecl, *syntax.TimeClause:
		return nil
	case *syntax.ParamExp:
		if node.Param != nil && slices.Contains([]string{"$", "RANDOM", "SECONDS", "EPOCHREALTIME", "EPOCHSECONDS", "LINENO"}, node.Param.Value) {
			construct = "$" + node.Param.Value
		}
	case *syntax.Redirect:
		if node.N != nil && !slices.Contains([]string{"0", "1", "2"}, node.N.Value) || node.Op == syntax.RdrInOut || node.Op == syntax.DplIn {
			construct = "a descriptor other than 0, 1 and 2"
		}
	case *syntax.DeclClause:
		if slices.ContainsFunc(node.Args, func(arg *syntax.Assign) bool {
			return arg.Name == nil && strings.ContainsAny(flagLetters(arg.Value), "Ainpful")
		}) {
			construct = "this use of " + node.Variant.Value
		}
	case *syntax.CallExpr:
		if len(node.Args) > 0 && OnlyInBash(plainText(node.Args[0].Parts)) {
			construct = plainText(node.Args[0].Parts)
		}
	default:
		return WithoutPrograms(node)
	}
	if construct == "" {
		return nil
	}
	return command.Unsupported(construct, "put it in bash -c '…'")
}

// OnlyInBash reports whether a command is built into bash, and is no program.
func OnlyInBash(name string) bool {
	return slices.Contains([]string{"exec", "trap", "pushd", "popd", "dirs", "getopts", "ulimit", "umask", "builtin", "compgen", "times"}, name)
}

func flagLetters(word *syntax.Word) string {
	if letters, isFlag := strings.CutPrefix(word.Lit(), "-"); isFlag {
		return letters
	}
	return ""
}

// plainText is a word without its quotes, or "" if it holds an expansion.
func plainText(parts []syntax.WordPart) (text string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += strings.ReplaceAll(part.Value, `\`, "")
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			inner := plainText(part.Parts)
			if inner == "" && len(part.Parts) > 0 {
				return ""
			}
			text += inner
		default:
			return ""
		}
	}
	return text
}

// ParseMasked parses text that the script has read, in which a secret's placeholder is part of a word
// and no redirection.
func ParseMasked(source string) (*syntax.File, error) {
	const opening, closing = "\uE000", "\uE001" // for private use, and so no syntax
	file, err := Parse(placeholder().ReplaceAllString(source, opening+"$1"+closing), Bash)
	if err != nil || !strings.Contains(source, mask.Prefix) {
		return file, err
	}
	brackets := strings.NewReplacer(opening, "<", closing, ">")
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			node.Value = brackets.Replace(node.Value)
		case *syntax.SglQuoted:
			node.Value = brackets.Replace(node.Value)
		}
		return true
	})
	return file, nil
}

var placeholder = text.LazyPattern(`<(secret:[\w-]+:\d+)>`)
