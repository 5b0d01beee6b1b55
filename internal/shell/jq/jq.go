// Package jq is jq, by way of gojq. Since a filter can take any amount of time and memory, it runs
// in proc's capped worker, which is given bytes and can reach no file or variable of the host.
//
// The command reads all inputs, sends them to the worker with the filter, and prints what comes back.
// gojq sorts object keys, so the worker records their order as it decodes and restores it (order.go).
package jq

import (
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
)

const flags = "r|raw-output j|join-output c|compact-output n|null-input s|slurp R|raw-input e|exit-status S|sort-keys " +
	"tab indent= f|from-file= args M|monochrome-output"

// Command is jq.
var Command = &command.Command{
	Name: "jq", ErrorStatus: 2, Run: run,
	Usage: "jq takes " + command.DescribeFlags(flags) + ", and NAME VALUE after --arg --argjson --rawfile --slurpfile",
}

// maxInput is what the worker can hold once it is parsed.
const maxInput = 48 << 20

func run(c *command.Call) error {
	r := request{Environ: c.Shell.Environ()}
	if err := r.takeVariables(c); err != nil {
		return err
	}
	if err := r.takeFlags(c); err != nil {
		return err
	}
	size := 0
	if !r.NullInput || strings.Contains(r.Filter, "input") {
		for in := range c.Inputs(c.Args) {
			content := in.All()
			r.Inputs, size = append(r.Inputs, input{in.Name, content}), size+len(content)
			if size > maxInput {
				return fault.New(fault.TooLarge, "jq takes at most %d MiB of input", maxInput>>20).WithHint("narrow it first, with grep or head")
			}
		}
	}
	if c.Err() != nil {
		return c.Err()
	}
	reply, err := Job.Call(c.Ctx, r)
	if err != nil {
		return fault.From(err).About("jq")
	}
	c.Hold(len(reply.Stdout))
	c.Out.Bytes(reply.Stdout)
	c.Out.Flush()
	if len(reply.Stderr) > 0 {
		_, _ = c.Stderr.Write(reply.Stderr) // nobody may be reading
	}
	if c.Status == 0 {
		c.Status = reply.Status
	}
	return nil
}

// takeVariables removes the flags that have two values, which Parse cannot read.
func (r *request) takeVariables(c *command.Call) error {
	var rest []string
	for args := c.Args; len(args) > 0; {
		kind := args[0]
		if !slices.Contains([]string{"--arg", "--argjson", "--rawfile", "--slurpfile"}, kind) {
			rest, args = append(rest, kind), args[1:]
			continue
		}
		if len(args) < 3 {
			return command.Failf("%s takes two parameters", kind)
		}
		v := variable{Kind: kind, Name: args[1], Value: []byte(args[2])}
		if strings.HasSuffix(kind, "file") {
			var err error
			v.Value, err = c.ReadAll(args[2])
			if err != nil {
				return err
			}
		}
		r.Variables, args = append(r.Variables, v), args[3:]
	}
	c.Args = rest
	return nil
}

func (r *request) takeFlags(c *command.Call) error {
	if err := c.Parse(flags); err != nil {
		return err
	}
	r.Raw, r.Joined, r.NullInput, r.Slurp, r.RawInput = c.Has("r", "j"), c.Has("j"), c.Has("n"), c.Has("s"), c.Has("R")
	r.ExitStatus, r.SortKeys = c.Has("e"), c.Has("S")
	width, err := c.Count(2, "indent")
	if err != nil || width > 7 {
		return command.Failf("--indent takes a number from 0 to 7")
	}
	r.Indent = map[string]string{"": "  ", "indent": strings.Repeat(" ", width), "tab": "\t"}[c.Last("c", "tab", "indent").Name]
	r.Filter = "."
	switch {
	case c.Has("f"):
		content, err := c.ReadAll(c.Value("f"))
		r.Filter = string(content)
		if err != nil {
			return err
		}
	case len(c.Args) > 0:
		r.Filter, c.Args = c.Args[0], c.Args[1:]
	}
	if c.Has("args") {
		r.Positional, c.Args = c.Args, nil
	}
	return nil
}
