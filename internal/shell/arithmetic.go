package shell

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/shell/command"
	"paddock/internal/text"
)

// arithmetic gives the value of an expression, or 0 for none (bash manual, "Shell Arithmetic").
func (sh *shell) arithmetic(expr syntax.ArithmExpr) (int, error) {
	if expr == nil {
		return 0, nil
	}
	plain, err := sh.plainArithmetic(expr)
	if err != nil {
		return 0, err
	}
	value, err := expand.Arithm(&expand.Config{Env: numbers{sh}}, plain)
	if err != nil {
		return 0, command.Failf("%v", err)
	}
	return value, nil
}

// arithmeticCommand is (( )) and let.
func (sh *shell) arithmeticCommand(exprs ...syntax.ArithmExpr) error {
	for _, expr := range exprs {
		value, err := sh.arithmetic(expr)
		if failure, ok := errors.AsType[*command.Failure](err); ok {
			sh.printError(failure.Message)
		} else if err != nil {
			return err
		}
		sh.setTruth(value != 0)
	}
	return nil
}

func literalWord(value string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: value}}}
}

// plainArithmetic copies an expression with each word expanded to a number or a name, so that
// package expand does no expansion of its own and cannot read a malformed operand as 0.
func (sh *shell) plainArithmetic(expr syntax.ArithmExpr) (_ syntax.ArithmExpr, err error) {
	if sh.indirections > 0 && !sh.Step() { // variables that name each other make a tree of any size
		return nil, sh.Err()
	}
	switch expr := expr.(type) {
	case *syntax.Word:
		operand, err := sh.text(expr)
		if err != nil {
			return nil, err
		}
		return sh.operand(strings.TrimSpace(operand))
	case *syntax.ParenArithm:
		return sh.plainArithmetic(expr.X)
	case *syntax.UnaryArithm:
		plain := *expr
		if expr.Op == syntax.Inc || expr.Op == syntax.Dec {
			return expr, assignable(expr.X)
		}
		plain.X, err = sh.plainArithmetic(expr.X)
		return &plain, err
	case *syntax.BinaryArithm:
		plain := *expr
		if operator := expr.Op.String(); strings.HasSuffix(operator, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, operator) {
			err = assignable(expr.X)
		} else {
			plain.X, err = sh.plainArithmetic(expr.X)
		}
		if err == nil {
			plain.Y, err = sh.plainArithmetic(expr.Y)
		}
		return &plain, err
	}
	return nil, command.Failf("syntax error in expression")
}

func assignable(expr syntax.ArithmExpr) error {
	if word, ok := expr.(*syntax.Word); !ok || !syntax.ValidName(word.Lit()) {
		return command.Unsupported("arithmetic that assigns to anything but a name", "write name[i]=$((…))")
	}
	return nil
}

// operand reads the text of a word, which may be a whole expression, or name a variable that is.
func (sh *shell) operand(operand string) (syntax.ArithmExpr, error) {
	const deepest, longest = 16, 1024
	sh.indirections++
	defer func() { sh.indirections-- }()
	switch {
	case operand == "" || isNumber(operand):
		return literalWord(operand), nil
	case sh.indirections > deepest || len(operand) > longest || !sh.Step():
		return nil, command.Failf("%s: expression recursion level exceeded", text.Clip(operand, 40))
	case syntax.ValidName(operand):
		v := sh.get(operand)
		if sh.nounset && len(v.values) == 0 {
			return nil, &command.Failure{Status: 127, Message: operand + ": unbound variable"}
		}
		if value := strings.TrimSpace(v.first()); value != "" && !isNumber(value) {
			return sh.operand(value)
		}
		return literalWord(operand), nil
	}
	// Text that came from data is never expanded again, so it cannot run a command.
	expr, err := syntax.NewParser().Arithmetic(strings.NewReader(operand))
	if _, oneWord := expr.(*syntax.Word); err != nil || expr == nil || oneWord || int(expr.End().Offset()) < len(operand) || strings.ContainsAny(operand, "$`") {
		return nil, command.Failf("%s: syntax error in expression", text.Clip(operand, 40))
	}
	return sh.plainArithmetic(expr)
}

func isNumber(s string) bool {
	digits := "0123456789"
	s = strings.TrimPrefix(s, "-")
	switch base, rest, based := strings.Cut(s, "#"); {
	case based:
		return base != "" && strings.Trim(base, digits) == "" && syntax.ValidName("_"+rest)
	case strings.HasPrefix(s, "0x") || strings.HasPrefix(s, "0X"):
		s, digits = s[2:], digits+"abcdefABCDEF"
	case strings.HasPrefix(s, "0"):
		digits = digits[:8]
	}
	return s != "" && strings.Trim(s, digits) == ""
}

// numbers shows the variables to package expand.
type numbers struct{ sh *shell }

func (n numbers) Get(name string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: n.sh.get(name).first()}
}

func (n numbers) Set(name string, v expand.Variable) error {
	n.sh.setString(name, v.Str)
	return nil
}

func (numbers) Each(func(string, expand.Variable) bool) {}
