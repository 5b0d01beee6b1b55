package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/shell/command"
)

// simple runs a simple command (POSIX XCU 2.9.1). Assignments before a command name are exported for
// that command alone; without a name they stay in the shell.
func (sh *shell) simple(call *syntax.CallExpr, redirects []*syntax.Redirect) error {
	return sh.expanded(call, func(argv []string) error {
		return sh.redirected(redirects, func() (err error) {
			if len(argv) > 0 {
				sh.status, err = sh.run(argv, sh.streams)
			}
			return err
		})
	})
}

// expanded does a simple command's expansions and assignments, and hands its words to run.
func (sh *shell) expanded(call *syntax.CallExpr, run func(argv []string) error) error {
	sh.substituted = false
	argv, err := sh.fields(call.Args)
	if err != nil {
		return err
	}
	sh.holdForStmt(sizeOf(argv))
	for _, assign := range call.Assigns {
		name := assign.Name.Value
		outer := sh.get(name)
		if err := sh.assign(assign); err != nil {
			return err
		}
		if len(argv) > 0 {
			sh.export(name)
			sh.holdForStmt(sizeOf(outer.values))
			defer sh.set(name, outer)
		}
	}
	if len(argv) == 0 {
		sh.Step()
		if !sh.substituted {
			sh.status = 0
		}
		return run(nil)
	}
	if sh.xtrace {
		_, _ = sh.streams.Stderr.Write([]byte("+ " + strings.Join(argv, " ") + "\n")) // nobody may be reading
	}
	return run(argv)
}

// Spawn implements command.Shell.
func (sh *shell) Spawn(argv []string, dir string, streams command.Streams) (int, error) {
	child := sh.subshell()
	child.dir, child.functions = dir, nil
	status, err := child.run(argv, streams)
	return status, child.finish(err)
}

// run is the one place through which every command passes.
func (sh *shell) run(argv []string, streams command.Streams) (int, error) {
	found, err := sh.find(argv[0])
	if function := sh.functions[argv[0]]; function != nil {
		found = caller{sh}.command(function)
	} else if err != nil {
		return 0, err
	} else if sh.programs != nil {
		found = launcher{sh}.choose(found, argv)
	}
	var jump error
	var status int
	err = sh.Host.HookCommand(sh.Ctx, argv, sh.dir, func() error {
		call := sh.newCall(argv[1:], streams)
		err := call.Run(found)
		if err != nil && sh.programs != nil {
			call, err = launcher{sh}.handOver(call, argv, err)
		}
		if _, leavesLoop := errors.AsType[*loopJump](err); leavesLoop || errors.Is(err, errExit) || errors.Is(err, errReturn) {
			jump, err = err, nil
		}
		status = call.Status
		return err
	})
	if err == nil {
		err = jump
	}
	return status, err
}

func (sh *shell) newCall(args []string, streams command.Streams) *command.Call {
	return &command.Call{Script: sh.Script, Shell: sh, Streams: streams, Args: args, Dir: sh.dir}
}
