package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
)

// maxNesting keeps the parser, which recurses, within a small stack.
const maxNesting = 500

// parse reads a script, and refuses it if any part is of the language that is left out.
func parse(source string) (*syntax.File, error) {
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
		if err == nil {
			err = refusal(node)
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

func refusal(node syntax.Node) error {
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
				return unknownCommand(name)
			}
		}
	}
	return nil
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
