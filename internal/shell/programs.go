package shell

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/shell/external"
)

// launcher decides what a program must do, in a shell that may start some.
type launcher struct{ *shell }

// environment is what the script's variables start from.
func (s *session) environment() map[string]string {
	env, err := s.programs.Environment(".")
	s.Abort(err)
	return env
}

// IsProgram implements command.Shell.
func (s *session) IsProgram(name string) bool {
	return s.programs != nil && s.commands[name] == nil && (name == "sh" || s.Host.Known(name) == nil)
}

// changed gives what the script has exported or unset.
func (l launcher) changed() external.Variables {
	changed := external.Variables{}
	for _, name := range l.ownNames() {
		if v := l.get(name); len(v.values) == 0 {
			changed[name] = nil
		} else if v.exported && !v.array {
			changed[name] = &v.values[0]
		}
	}
	return changed
}

func (l launcher) program(name string) *command.Command {
	return l.programs.Command(name, l.changed(), "")
}

// insteadOfBuiltIn gives the program of a built-in command's name.
func (l launcher) insteadOfBuiltIn(argv []string) *command.Command {
	return l.programs.Command(argv[0], l.changed(), external.ToolOf(l.commands[argv[0]], argv))
}

func (l launcher) installed(argv []string) bool {
	_, found := l.programs.Find(argv, l.dir, l.changed())
	return found
}

// choose gives the real program in place of a built-in command that could not reach its operands.
func (l launcher) choose(found *command.Command, argv []string) *command.Command {
	if standIns[argv[0]] != nil && l.programs.NeedsProgram(argv, l.dir) && l.installed(argv) {
		return l.insteadOfBuiltIn(argv)
	}
	return found
}

// handOver runs the real program after a built-in command has ended with an error, if that only says that
// it lacks a flag or a feature.
func (l launcher) handOver(ended *command.Call, argv []string, err error) (*command.Call, error) {
	name := argv[0]
	if standIns[name] == nil && name != "env" && name != "printf" || !fault.Is(err, fault.Unsupported) || !l.installed(argv) || !ended.Declined(err) {
		return ended, err
	}
	call := l.newCall(argv[1:], ended.Streams)
	return call, call.Run(l.insteadOfBuiltIn(argv))
}

// capture gives what a program prints, and whether it succeeded.
func (l launcher) capture(argv ...string) (output []byte, succeeded bool) {
	printed := &command.Buffer{Script: l.Script, What: "the output of " + argv[0]}
	call := l.newCall(argv[1:], command.Streams{Stdout: printed, Stderr: &command.Null{Script: l.Script}})
	l.Abort(call.Run(l.insteadOfBuiltIn(argv)))
	return printed.Take(), call.Status == 0 && l.Err() == nil
}

// mayStartAgainInBash reports whether a script has ended on something that only bash has, with no effect yet.
func (l launcher) mayStartAgainInBash(err error) bool {
	return fault.Is(err, fault.Unsupported) && !l.namedTool && l.Untouched() && !l.programs.WroteTmp() && l.installed([]string{"bash"})
}

// background is &. A simple command starts as the program of its name, and anything else in bash.
func (l launcher) background(stmt *syntax.Stmt) error {
	child := launcher{l.subshell()}
	start := func(argv []string, redirections []external.Redirection) error {
		return l.Host.HookCommand(l.Ctx, argv, l.dir, func() error {
			return child.newCall(argv[1:], l.streams).Run(l.programs.Background(argv[0], child.changed(), redirections))
		})
	}
	l.status = 0
	call, simple := stmt.Cmd.(*syntax.CallExpr)
	if !simple || len(call.Args) == 0 || l.functions[call.Args[0].Lit()] != nil || slices.ContainsFunc(stmt.Redirs, isHereText) {
		return child.finish(start([]string{"bash", "-c", l.asScript(stmt)}, nil))
	}
	return child.finish(child.expanded(call, func(argv []string) error {
		redirections, err := child.redirections(stmt.Redirs)
		if err != nil || len(argv) == 0 {
			return err
		}
		return start(argv, redirections)
	}))
}

func isHereText(redirect *syntax.Redirect) bool {
	return redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc || redirect.Op == syntax.WordHdoc
}

// redirections words them for POSIX's sh, which lacks &>.
func (l launcher) redirections(redirects []*syntax.Redirect) (list []external.Redirection, err error) {
	for _, redirect := range redirects {
		target, err := l.text(redirect.Word)
		if err != nil {
			return nil, err
		}
		operator, both := strings.CutPrefix(redirect.Op.String(), "&")
		if operator == ">&" && strings.Trim(target, "0123456789-") != "" {
			operator, both = ">", true
		}
		if redirect.N != nil {
			operator = redirect.N.Value + operator
		}
		list = append(list, external.Redirection{Operator: operator, Target: target})
		if both {
			list = append(list, external.Redirection{Operator: "2>&", Target: "1"})
		}
	}
	return list, nil
}

// asScript writes a statement for bash, after the variables and functions that a subshell would have.
func (l launcher) asScript(stmt *syntax.Stmt) string {
	var script bytes.Buffer
	quoted := func(values []string) (words string) {
		for _, value := range values {
			words += " " + singleQuoted(value)
		}
		return words
	}
	for _, name := range l.ownNames() {
		if v := l.get(name); v.array {
			fmt.Fprintf(&script, "%s=(%s)\n", name, quoted(v.values))
		} else if len(v.values) > 0 && !v.exported && name != "PWD" {
			fmt.Fprintf(&script, "%s=%s\n", name, singleQuoted(v.first()))
		}
	}
	if len(l.params) > 0 {
		fmt.Fprintf(&script, "set --%s\n", quoted(l.params))
	}
	foreground, file := *stmt, &syntax.File{}
	foreground.Background = false
	for _, name := range slices.Sorted(maps.Keys(l.functions)) {
		file.Stmts = append(file.Stmts, &syntax.Stmt{Cmd: l.functions[name]})
	}
	for _, each := range append(file.Stmts, &foreground) {
		_ = syntax.NewPrinter().Print(&script, &syntax.File{Stmts: []*syntax.Stmt{each}}) // a Buffer takes every write
	}
	return script.String()
}

// timed is time. It gives only the real time, since the sandbox's processes are not Paddock's children.
func (l launcher) timed(clause *syntax.TimeClause) (err error) {
	began := time.Now()
	l.status = 0
	if clause.Stmt != nil {
		err = l.stmt(clause.Stmt)
	}
	took := time.Since(began)
	line := fmt.Sprintf("\nreal\t%dm%.3fs\n", took/time.Minute, (took % time.Minute).Seconds())
	if clause.PosixFormat {
		line = fmt.Sprintf("real %.2f\n", took.Seconds())
	}
	_, _ = l.streams.Stderr.Write([]byte(line)) // nobody may be reading
	return err
}

// beyond gives the absolute form of a name that only the sandbox may have.
func (sh *shell) beyond(name string) (abs string, beyond bool) {
	if sh.programs == nil {
		return "", false
	}
	abs, beyond = sh.programs.Beyond(sh.dir, name)
	return abs, beyond && !external.IsStream(abs)
}

// listOutside gives the entries of a folder outside the workspace.
func (l launcher) listOutside(folder string) (entries []listed, found bool) {
	if l.programs.InTmp(l.dir, folder) {
		all, err := l.programs.ListTmp(l.dir, folder)
		for _, entry := range all {
			entries = append(entries, listed{name: entry.Name(), folder: entry.IsDir(), regular: entry.Type().IsRegular()})
		}
		return entries, err == nil
	}
	lines, found := l.capture("ls", "-1Ap", "--", cmp.Or(folder, ".")+"/")
	for line := range strings.Lines(string(lines)) {
		name, isFolder := strings.CutSuffix(strings.TrimSuffix(line, "\n"), "/")
		entries = append(entries, listed{name: name, folder: isFolder})
	}
	return entries, found
}
