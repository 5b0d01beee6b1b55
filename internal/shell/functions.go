package shell

import (
	"errors"
	"maps"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/shell/grammar"
	"paddock/internal/text"
)

// caller runs code that is named or made at run time: functions, eval and source. Each runs as a
// command, whose memory is counted, which bounds a recursion.
type caller struct{ *shell }

// frame is one run of a function or of a sourced file.
type frame struct {
	// outer has the values that local has covered. It is nil for a sourced file.
	outer map[string]variable
}

// errReturn ends the current frame, with the status that it has.
var errReturn = errors.New("return")

// programBuiltins are the commands that come with the grant to start programs.
func programBuiltins() []*command.Command {
	return []*command.Command{
		builtin("eval", "", func(sh *shell, c *command.Call) error { return caller{sh}.evaluate(c, strings.Join(c.Args, " ")) }),
		builtin("source", "", sourceBuiltin),
		builtin(".", "", sourceBuiltin),
		builtin("return", "", returnBuiltin),
		builtin("wait", "+", func(sh *shell, c *command.Call) error { return sh.programs.Wait(c) }),
		builtin("jobs", "l p", func(sh *shell, c *command.Call) error { return sh.programs.Jobs(c) }),
		// As in any script of bash: no alias is expanded, no path is remembered, and nothing is hung up on.
		builtin("alias", "", succeed), builtin("unalias", "", succeed), builtin("hash", "", succeed), builtin("disown", "", succeed),
	}
}

func (c caller) define(function *syntax.FuncDecl) { c.redefine(function.Name.Value, function) }

// redefine with nil removes a function.
func (c caller) redefine(name string, function *syntax.FuncDecl) {
	functions := map[string]*syntax.FuncDecl{}
	maps.Copy(functions, c.functions)
	functions[name] = function
	if function == nil {
		delete(functions, name)
	}
	c.functions, c.status = functions, 0
}

func (c caller) command(function *syntax.FuncDecl) *command.Command {
	return &command.Command{Name: function.Name.Value, Run: func(call *command.Call) error {
		entered := &frame{outer: map[string]variable{}}
		defer func(params []string, loops int) {
			c.params, c.loops = params, loops
			for name, v := range entered.outer {
				c.set(name, v)
			}
		}(c.params, c.loops)
		c.params, c.loops = call.Args, 0
		return c.inFrame(entered, func() error { return c.runFor(call, []*syntax.Stmt{function.Body}) })
	}}
}

func (c caller) inFrame(entered *frame, work func() error) error {
	defer func(outer *frame) { c.frame = outer }(c.frame)
	c.frame = entered
	if err := work(); !errors.Is(err, errReturn) {
		return err
	}
	return nil
}

// runFor runs statements in this shell, with a command's streams and for its status.
func (c caller) runFor(call *command.Call, stmts []*syntax.Stmt) error {
	defer func(outer command.Streams) { c.streams, call.Status = outer, c.status }(c.streams)
	c.streams = call.Streams
	if len(stmts) == 0 {
		c.status = 0
	}
	return c.list(stmts)
}

func (c caller) evaluate(call *command.Call, source string) error {
	// What is unsupported matters only if it is reached.
	file, err := grammar.ParseMasked(source)
	if err != nil {
		return &command.Failure{Status: 2, Message: fault.From(err).Message}
	}
	call.Hold(len(source) * treeBytes)
	return c.runFor(call, file.Stmts)
}

// treeBytes is about what a syntax tree takes for each byte of its source.
const treeBytes = 64

func sourceBuiltin(sh *shell, c *command.Call) error {
	if len(c.Args) == 0 {
		return &command.Failure{Status: 2, Message: "filename argument required"}
	}
	in, err := redirector{sh}.open(c, c.Args[0])
	if err != nil {
		return command.Failf("%s: %s", text.QuotePath(c.Args[0]), c.Reason(err))
	}
	in.SkipMark()
	source := strings.ReplaceAll(string(in.All()), "\r\n", "\n")
	c.Done(in)
	if len(c.Args) > 1 {
		defer func(params []string) { sh.params = params }(sh.params)
		sh.params = c.Args[1:]
	}
	defer sh.set("BASH_SOURCE", sh.get("BASH_SOURCE"))
	sh.setArray("BASH_SOURCE", []string{c.Args[0]})
	return caller{sh}.inFrame(&frame{}, func() error { return caller{sh}.evaluate(c, source) })
}

func returnBuiltin(sh *shell, c *command.Call) error {
	if sh.frame == nil {
		return &command.Failure{Status: 2, Message: "can only `return' from a function or sourced script"}
	}
	status, err := numberOperand(c, sh.status)
	if err != nil {
		return err
	}
	c.Status = status & 0xff
	return errReturn
}

// makeLocal gives a variable back its value at the end of the function, if one is running.
func (c caller) makeLocal(name string) {
	if c.frame == nil || c.frame.outer == nil {
		return
	}
	if _, covered := c.frame.outer[name]; !covered {
		outer := c.get(name)
		c.frame.outer[name] = outer
		c.set(name, variable{exported: outer.exported})
	}
}
