package shell

import (
	"errors"
	"fmt"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/shell/command"
)

// The evaluator leaves each command's status in shell.status. An error unwinds: a loopJump to its
// loop, errReturn to its function, errExit or a command.Failure to the end of the subshell, and any other out of the script.

// loopJump is a break or continue, with the number of loops that it has yet to leave.
type loopJump struct {
	loops   int
	resumes bool
}

func (*loopJump) Error() string { return "break or continue" }

func (sh *shell) list(stmts []*syntax.Stmt) error {
	for _, stmt := range stmts {
		if err := sh.stmt(stmt); err != nil {
			return err
		}
	}
	return nil
}

// condition runs commands whose status is tested, as after if, while and !, or before && and ||.
// set -e is ignored there (bash manual, "The Set Builtin").
func (sh *shell) condition(stmts ...*syntax.Stmt) error {
	sh.conditions++
	defer func() { sh.conditions-- }()
	return sh.list(stmts)
}

func (sh *shell) stmt(stmt *syntax.Stmt) error {
	if stmt.Background {
		return launcher{sh}.background(stmt)
	}
	if stmt.Negated {
		plain := *stmt
		plain.Negated = false
		err := sh.condition(&plain)
		if err == nil {
			sh.setTruth(sh.status != 0)
		}
		return err
	}
	defer func(before int) { sh.holdForStmt(before - sh.stmtBytes) }(sh.stmtBytes)
	var err error
	if call, simple := stmt.Cmd.(*syntax.CallExpr); simple {
		err = sh.simple(call, stmt.Redirs)
		sh.stageStatuses = nil
	} else {
		err = sh.redirected(stmt.Redirs, func() error { return sh.compound(stmt.Cmd) })
	}
	switch {
	case sh.Err() != nil:
		return sh.Err()
	case err != nil:
		return err
	case sh.BrokenPipe():
		sh.status = 0
		return errExit
	case sh.errexit && sh.status != 0 && sh.conditions == 0 && triggersErrexit(stmt.Cmd):
		return errExit
	}
	return nil
}

// holdForStmt counts memory against the script until the current statement ends. Statements nest, so
// their expanded words can add up.
func (sh *shell) holdForStmt(bytes int) {
	sh.stmtBytes += bytes
	sh.Hold(bytes)
}

// triggersErrexit reports whether set -e acts on a command's own status. It does not for a compound
// command other than a subshell, whose failing part has been acted on or exempted already.
func triggersErrexit(cmd syntax.Command) bool {
	switch cmd := cmd.(type) {
	case *syntax.Block, *syntax.IfClause, *syntax.WhileClause, *syntax.ForClause, *syntax.CaseClause:
		return false
	case *syntax.BinaryCmd:
		return isPipe(cmd)
	}
	return true
}

func (sh *shell) setTruth(truth bool) {
	sh.status = 1
	if truth {
		sh.status = 0
	}
}

func (sh *shell) compound(cmd syntax.Command) error {
	switch cmd := cmd.(type) {
	case nil:
		sh.status = 0
		return nil
	case *syntax.Block:
		return sh.list(cmd.Stmts)
	case *syntax.Subshell:
		child := sh.subshell()
		err := child.finish(child.list(cmd.Stmts))
		sh.status = child.status
		return err
	case *syntax.BinaryCmd:
		if isPipe(cmd) {
			return sh.pipeline(cmd)
		}
		if err := sh.condition(cmd.X); err != nil || (sh.status == 0) != (cmd.Op == syntax.AndStmt) {
			return err
		}
		return sh.stmt(cmd.Y)
	case *syntax.IfClause:
		return sh.ifClause(cmd)
	case *syntax.WhileClause:
		return sh.loop(cmd.Do, func() (bool, error) {
			err := sh.condition(cmd.Cond...)
			return (sh.status == 0) != cmd.Until, err
		})
	case *syntax.ForClause:
		return sh.forClause(cmd)
	case *syntax.CaseClause:
		return sh.caseClause(cmd)
	case *syntax.TestClause:
		return sh.testClause(cmd.X)
	case *syntax.ArithmCmd:
		return sh.arithmeticCommand(cmd.X)
	case *syntax.LetClause:
		return sh.arithmeticCommand(cmd.Exprs...)
	case *syntax.DeclClause:
		return sh.declare(cmd)
	case *syntax.FuncDecl:
		caller{sh}.define(cmd)
		return nil
	case *syntax.TimeClause:
		return launcher{sh}.timed(cmd)
	}
	return command.Unsupported(fmt.Sprintf("the construct at %s", cmd.Pos()), "help lists what there is")
}

func (sh *shell) ifClause(clause *syntax.IfClause) error {
	for ; clause != nil; clause = clause.Else {
		if err := sh.condition(clause.Cond...); err != nil {
			return err
		}
		if len(clause.Cond) == 0 || sh.status == 0 {
			return sh.list(clause.Then)
		}
	}
	sh.status = 0
	return nil
}

// loop runs body for as long as more says so.
func (sh *shell) loop(body []*syntax.Stmt, more func() (bool, error)) error {
	sh.loops++
	defer func() { sh.loops-- }()
	for last := 0; sh.Step(); last = sh.status {
		goesOn, err := more()
		if err == nil && !goesOn {
			sh.status = last
			return nil
		}
		if err == nil {
			err = sh.list(body)
		}
		if jump, ok := errors.AsType[*loopJump](err); ok && jump.loops == 1 {
			if !jump.resumes {
				return nil
			}
		} else if err != nil {
			if ok {
				jump.loops--
			}
			return err
		}
	}
	return sh.Err()
}

func (sh *shell) forClause(clause *syntax.ForClause) error {
	if counted, ok := clause.Loop.(*syntax.CStyleLoop); ok {
		step := counted.Init
		return sh.loop(clause.Do, func() (bool, error) {
			_, err := sh.arithmetic(step)
			step = counted.Post
			if err != nil || counted.Cond == nil {
				return true, err
			}
			value, err := sh.arithmetic(counted.Cond)
			return value != 0, err
		})
	}
	words, items := clause.Loop.(*syntax.WordIter), sh.params
	if words.InPos.IsValid() {
		var err error
		items, err = sh.fields(words.Items)
		if err != nil {
			return err
		}
	}
	sh.holdForStmt(sizeOf(items))
	return sh.loop(clause.Do, func() (bool, error) {
		if len(items) == 0 {
			return false, nil
		}
		sh.setString(words.Name.Value, items[0])
		items = items[1:]
		return true, nil
	})
}

func (sh *shell) caseClause(clause *syntax.CaseClause) error {
	subject, err := sh.text(clause.Word)
	if err != nil {
		return err
	}
	ran, fallsThrough := false, false
	for _, item := range clause.Items {
		matched := fallsThrough
		for i := 0; i < len(item.Patterns) && !matched; i++ {
			matched, err = sh.matches(subject, item.Patterns[i])
			if err != nil {
				return err
			}
		}
		if !matched {
			continue
		}
		ran, fallsThrough = len(item.Stmts) > 0, item.Op == syntax.Fallthrough
		if err := sh.list(item.Stmts); err != nil {
			return err
		}
		if item.Op == syntax.Break {
			break
		}
	}
	if !ran {
		sh.status = 0
	}
	return nil
}
