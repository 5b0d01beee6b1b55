package shell

import (
	"errors"
	"regexp"
	"strconv"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/shell/command"
	"paddock/internal/shell/files"
	"paddock/internal/shell/regex"
)

// testClause is [[ ]].
func (sh *shell) testClause(expr syntax.TestExpr) error {
	truth, err := conditional{sh}.holds(expr)
	sh.setTruth(truth)
	if errors.Is(err, errBadRegex) {
		sh.status, err = 2, nil
	}
	return err
}

var errBadRegex = errors.New("the regex of =~ is malformed")

// term is one test of a chain.
type term struct {
	expr syntax.TestExpr
	// negated is an odd number of ! before it, and afterOr an || before those.
	negated, afterOr bool
}

// termsOf flattens a chain, since the parser gives && no precedence over ||.
func termsOf(first term, into []term) []term {
	switch expr := first.expr.(type) {
	case *syntax.UnaryTest:
		if expr.Op == syntax.TsNot {
			return termsOf(term{expr.X, !first.negated, first.afterOr}, into)
		}
	case *syntax.BinaryTest:
		if expr.Op == syntax.AndTest || expr.Op == syntax.OrTest {
			into = termsOf(term{expr.X, first.negated, first.afterOr}, into)
			return termsOf(term{expr: expr.Y, afterOr: expr.Op == syntax.OrTest}, into)
		}
	}
	return append(into, first)
}

// conditional evaluates the expression of [[ ]] (bash manual, "Conditional Constructs").
type conditional struct{ *shell }

func (c conditional) holds(expr syntax.TestExpr) (bool, error) {
	truth := true
	for _, each := range termsOf(term{expr: expr}, nil) {
		if each.afterOr && truth {
			break
		}
		if each.afterOr || truth {
			held, err := c.termHolds(each.expr)
			if err != nil {
				return false, err
			}
			truth = held != each.negated
		}
	}
	return truth, nil
}

func (c conditional) termHolds(expr syntax.TestExpr) (bool, error) {
	switch expr := expr.(type) {
	case *syntax.ParenTest:
		return c.holds(expr.X)
	case *syntax.UnaryTest:
		operand, err := c.testOperand(expr.X)
		switch {
		case err != nil:
			return false, err
		case expr.Op == syntax.TsVarSet:
			return operand != "" && len(c.lookup(operand).values) > 0, nil
		}
		return c.test(expr.Op.String(), operand)
	case *syntax.BinaryTest:
		return c.compares(expr)
	}
	operand, err := c.testOperand(expr)
	return operand != "", err
}

func (c conditional) testOperand(expr syntax.TestExpr) (string, error) {
	word, ok := expr.(*syntax.Word)
	if !ok {
		return "", command.Failf("syntax error in conditional expression")
	}
	return c.text(word)
}

func (c conditional) compares(expr *syntax.BinaryTest) (bool, error) {
	left, err := c.testOperand(expr.X)
	word, ok := expr.Y.(*syntax.Word)
	if err != nil || !ok {
		return false, err
	}
	switch expr.Op {
	case syntax.TsMatch, syntax.TsMatchShort, syntax.TsNoMatch:
		matched, err := c.matches(left, word)
		return matched != (expr.Op == syntax.TsNoMatch), err
	case syntax.TsReMatch:
		return c.matchesRegex(left, word)
	case syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr:
		a, err := c.arithmetic(&syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: left}}})
		if err != nil {
			return false, err
		}
		b, err := c.arithmetic(word)
		if err != nil {
			return false, err
		}
		return c.test(strconv.Itoa(a), expr.Op.String(), strconv.Itoa(b))
	default:
		right, err := c.text(word)
		if err != nil {
			return false, err
		}
		return c.test(left, expr.Op.String(), right)
	}
}

// test asks the command of that name, which knows files and numbers.
func (c conditional) test(args ...string) (bool, error) {
	call, test := c.newCall(args, c.streams), files.Test
	if c.programs != nil && len(args) == 2 {
		test = launcher(c).choose(test, append([]string{test.Name}, args...))
	}
	err := call.Run(test)
	return call.Status == 0, err
}

func (c conditional) matchesRegex(subject string, word *syntax.Word) (bool, error) {
	expr, err := c.escaped(word, regexp.QuoteMeta)
	if err != nil {
		return false, err
	}
	var compiled *regex.Regexp
	expr, err = regex.Translate(expr, regex.Dialect{Extended: true})
	if err == nil {
		compiled, err = c.patterns.compile(c.Script, "(?s)"+expr, true)
	}
	if _, malformed := errors.AsType[*command.Failure](err); malformed {
		return false, errBadRegex
	} else if err != nil {
		return false, err
	}
	found := compiled.Find([]byte(subject))
	groups := make([]string, len(found)/2)
	for i := range groups {
		if found[2*i] >= 0 {
			groups[i] = subject[found[2*i]:found[2*i+1]]
		}
	}
	if c.Fits("BASH_REMATCH", sizeOf(groups)) {
		c.setArray("BASH_REMATCH", groups)
	}
	return found != nil, nil
}
