package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/shell/command"
	"paddock/internal/shell/filters"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

func builtin(name, flags string, run func(*shell, *command.Call) error) *command.Command {
	return &command.Command{Name: name, Flags: flags, Run: func(c *command.Call) error { return run(c.Shell.(*shell), c) }}
}

func succeed(*shell, *command.Call) error { return nil }

// builtins are the commands that read or change the shell itself.
func builtins() []*command.Command {
	return []*command.Command{
		builtin(":", "", succeed),
		builtin("true", "", succeed),
		builtin("false", "", func(_ *shell, c *command.Call) error { c.Status = 1; return nil }),
		builtin("cd", "L P", cdBuiltin),
		builtin("pwd", "L P", func(sh *shell, c *command.Call) error { c.Out.Line(sh.pwd()); return nil }),
		builtin("export", "", exportBuiltin),
		builtin("unset", "+ v f", unsetBuiltin),
		builtin("set", "", setBuiltin),
		builtin("shopt", "s u", shoptBuiltin),
		builtin("shift", "", shiftBuiltin),
		builtin("break", "", jumpBuiltin),
		builtin("continue", "", jumpBuiltin),
		builtin("exit", "", exitBuiltin),
		builtin("read", "+ r a= d=", readBuiltin),
		builtin("mapfile", "+ t d=", mapfileBuiltin),
		builtin("readarray", "+ t d=", mapfileBuiltin),
		builtin("printf", "+ v=", printfBuiltin),
		builtin("env", "+", envBuiltin),
		builtin("help", "", helpBuiltin),
		builtin("which", "+ a", whichBuiltin),
		builtin("type", "+ a", whichBuiltin),
		builtin("command", "+ v", whichBuiltin),
	}
}

func cdBuiltin(sh *shell, c *command.Call) error {
	name := sh.View.Root()
	switch {
	case len(c.Args) > 1:
		return command.Failf("too many arguments")
	case len(c.Args) == 1 && c.Args[0] == "":
		return nil
	case len(c.Args) == 1 && c.Args[0] == "-":
		name = sh.get("OLDPWD").first()
		if name == "" {
			return command.Failf("OLDPWD not set")
		}
		c.Out.Line(name)
	case len(c.Args) == 1:
		name = c.Args[0]
	}
	dir, err := folderNamed(sh, c, name)
	if err != nil {
		return command.Failf("%s: %s", text.QuotePath(name), c.Reason(err))
	}
	sh.setString("OLDPWD", sh.pwd())
	sh.dir = dir
	sh.setString("PWD", sh.pwd())
	return nil
}

func folderNamed(sh *shell, c *command.Call, name string) (dir string, err error) {
	if abs, beyond := sh.beyond(name); beyond {
		if _, found := (launcher{sh}).listOutside(abs); !found {
			return "", command.ErrMissing
		}
		return abs, nil
	}
	folder, err := c.Stat(name, true)
	if err == nil && folder.Kind != workspace.Folder {
		err = command.ErrNotFolder
	}
	if err != nil {
		return "", err
	}
	return sh.View.Clean(c.Locate(name)) // by the name as typed, so that cd .. goes back through a link
}

// exportBuiltin is export where the parser has not seen it as such, as in `command export a=b`.
func exportBuiltin(sh *shell, c *command.Call) error {
	clause := &syntax.DeclClause{Variant: &syntax.Lit{Value: c.Name}}
	for _, word := range c.Args {
		clause.Args = append(clause.Args, &syntax.Assign{Value: &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: word}}}})
	}
	err := sh.declare(clause)
	c.Status = sh.status
	return err
}

func unsetBuiltin(sh *shell, c *command.Call) error {
	for _, name := range c.Args {
		if strings.Contains(name, "[") {
			return errSparse
		}
		if c.Has("f") {
			caller{sh}.redefine(name, nil)
			continue
		}
		sh.set(name, variable{})
	}
	return nil
}

func setBuiltin(sh *shell, c *command.Call) error {
	const instead = "set takes -e -u -f -x, -o pipefail, and -- WORD…"
	options := map[string]*bool{
		"e": &sh.errexit, "errexit": &sh.errexit, "u": &sh.nounset, "nounset": &sh.nounset, "f": &sh.noglob,
		"noglob": &sh.noglob, "x": &sh.xtrace, "xtrace": &sh.xtrace, "pipefail": &sh.pipefail,
	}
	args := c.Args
	if len(args) == 0 {
		for _, name := range sh.names() {
			c.Out.Line(name + "=" + singleQuoted(sh.get(name).first()))
		}
	}
	for len(args) > 0 && len(args[0]) > 1 && args[0] != "--" && (args[0][0] == '-' || args[0][0] == '+') {
		word := args[0]
		args = args[1:]
		for _, letter := range word[1:] {
			name := string(letter)
			if letter == 'o' && len(args) > 0 {
				name, args = args[0], args[1:]
			}
			if options[name] == nil {
				return command.Unsupported("the option "+text.QuotePath(text.Clip(name, 40))+" of set", instead)
			}
			*options[name] = word[0] == '-'
		}
	}
	if len(args) > 0 {
		if args[0] == "--" {
			args = args[1:]
		}
		sh.setArray("@", slices.Clone(args)) // counted as a variable that no script can name
		sh.params = sh.get("@").values
	}
	return nil
}

func shoptBuiltin(sh *shell, c *command.Call) error {
	options := map[string]*bool{"globstar": &sh.globstar, "nullglob": &sh.nullglob, "dotglob": &sh.dotglob}
	for _, name := range c.Args {
		if options[name] == nil || !c.Has("s", "u") {
			return command.Unsupported("this use of shopt", "shopt takes -s or -u with globstar, nullglob or dotglob")
		}
		*options[name] = c.Has("s")
	}
	return nil
}

// numberOperand is a builtin's one operand, or fallback without one.
func numberOperand(c *command.Call, fallback int) (int, error) {
	if len(c.Args) == 0 {
		return fallback, nil
	}
	n, err := strconv.Atoi(c.Args[0])
	if err != nil {
		return 0, command.Failf("%s: numeric argument required", c.Args[0])
	}
	return n, nil
}

func shiftBuiltin(sh *shell, c *command.Call) error {
	n, err := numberOperand(c, 1)
	if n < 0 || n > len(sh.params) {
		c.Status = 1
		return nil
	}
	sh.params = sh.params[n:]
	return err
}

func jumpBuiltin(sh *shell, c *command.Call) error {
	n, err := numberOperand(c, 1)
	switch {
	case err != nil:
		return err
	case sh.loops == 0:
		c.Say("only meaningful in a `for', `while', or `until' loop")
		return nil
	case n < 1:
		return command.Failf("%d: loop count out of range", n)
	}
	return &loopJump{loops: min(n, sh.loops), resumes: c.Name == "continue"}
}

func exitBuiltin(sh *shell, c *command.Call) error {
	status, err := numberOperand(c, sh.status)
	if err != nil {
		c.Say("%v", err)
		status = 2
	}
	c.Status = status & 0xff
	return errExit
}

func printfBuiltin(sh *shell, c *command.Call) (err error) {
	if !c.Has("v") {
		return filters.Printf(c)
	}
	output := c.Divert("the output of printf -v", func() { err = filters.Printf(c) })
	sh.setString(c.Value("v"), string(output))
	return err
}

func envBuiltin(sh *shell, c *command.Call) error {
	child, args := sh.subshell(), c.Args
	defer func() { sh.Release(child.held) }()
	for ; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		child.set(name, variable{values: []string{value}, exported: true})
	}
	if len(args) > 0 {
		status, err := child.Spawn(args, c.Dir, c.Streams)
		c.Status = status
		return err
	}
	for _, pair := range child.Environ() {
		c.Out.Line(pair)
	}
	return nil
}
