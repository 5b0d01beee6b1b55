package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/shell/command"
)

// parameter adds a ${…} to the word (POSIX XCU 2.6.2; bash manual, "Shell Parameter Expansion").
func (e *expansion) parameter(p *syntax.ParamExp, where quoting) error {
	values, spread, err := e.parameterValues(p)
	if err != nil {
		return err
	}
	if p.Exp != nil {
		if handled, err := e.fallback(p, values, where); handled || err != nil {
			return err
		}
	}
	if e.nounset && len(values) == 0 && spread == "" {
		return &command.Failure{Status: 127, Message: p.Param.Value + ": unbound variable"}
	}
	if len(values) == 0 && spread == "" {
		values = []string{""}
	}
	switch {
	case p.Length && spread != "":
		values, spread = []string{strconv.Itoa(len(values))}, ""
	case p.Length:
		values = []string{strconv.Itoa(len(values[0]))}
	case p.Slice != nil:
		values, err = e.slice(p, values, spread != "")
	case p.Repl != nil:
		values, err = e.replace(p.Repl, values)
	case p.Exp != nil:
		values, err = e.transform(p.Exp, values)
	}
	if err == nil {
		e.values(values, spread, where)
	}
	return err
}

// values adds a parameter's values. Those of $@ and its like are a field each.
func (e *expansion) values(values []string, spread string, where quoting) {
	joins := !e.split || spread == "*" && where >= inQuotes
	separator := " "
	if spread == "*" {
		separator = e.ifs()[:min(len(e.ifs()), 1)]
	}
	if len(values) == 0 && spread != "@" {
		e.value("", where)
	}
	for i, value := range values {
		if i > 0 && joins {
			e.add(separator, true)
		} else if i > 0 {
			e.endField()
		}
		e.value(value, where)
	}
}

// parameterValues gives no value for what is unset. spread is "@" or "*" if a whole array is meant.
func (e *expansion) parameterValues(p *syntax.ParamExp) (values []string, spread string, err error) {
	if p.Param == nil || p.Names != 0 {
		return nil, "", command.Unsupported("the expansion at "+p.Pos().String(), "name the variable")
	}
	name := p.Param.Value
	values = e.lookup(name).values
	if word, ok := p.Index.(*syntax.Word); ok {
		name = word.Lit()
	}
	if name == "@" || name == "*" {
		if p.Excl {
			values = slices.Clone(values)
			for i := range values {
				values[i] = strconv.Itoa(i)
			}
		}
		return values, name, nil
	}
	index, err := e.arithmetic(p.Index)
	if index < 0 {
		index += len(values)
	}
	if err != nil || index < 0 || index >= len(values) {
		return nil, "", err
	}
	values = values[index : index+1]
	if p.Excl && values[0] != "" {
		values = e.lookup(values[0]).values
	}
	return values[:min(len(values), 1)], "", nil
}

// fallback handles ${name:-word} and its like. If the parameter's own value stands, it adds nothing.
func (e *expansion) fallback(p *syntax.ParamExp, values []string, where quoting) (handled bool, err error) {
	operator := p.Exp.Op.String()
	missing := len(values) == 0 || operator[0] == ':' && len(values) == 1 && values[0] == ""
	switch action := strings.TrimPrefix(operator, ":"); {
	case action == "-" && missing, action == "+" && !missing:
		e.value("", where)
		if p.Exp.Word == nil {
			return true, nil
		}
		return true, e.parts(p.Exp.Word.Parts, max(where, inDefault))
	case action == "+":
		e.value("", where)
		return true, nil
	case action == "=" && missing:
		value, err := e.text(p.Exp.Word)
		e.setString(p.Param.Value, value)
		e.value(value, where)
		return true, err
	case action == "?" && missing:
		message, err := e.text(p.Exp.Word)
		return true, cmp.Or(err, error(&command.Failure{Status: 127, Message: p.Param.Value + ": " + cmp.Or(message, "parameter null or not set")}))
	}
	return false, nil
}

func (e *expansion) slice(p *syntax.ParamExp, values []string, wholeArray bool) ([]string, error) {
	if p.Index == nil && wholeArray {
		values = append([]string{"sh"}, values...) // $@ counts from $0
	}
	size := len(values)
	if !wholeArray {
		size = len(values[0])
	}
	start, err := e.arithmetic(p.Slice.Offset)
	if err != nil {
		return nil, err
	}
	if start < 0 {
		start += size
	}
	if start < 0 || start > size {
		return nil, nil
	}
	end := size
	if p.Slice.Length != nil {
		length, err := e.arithmetic(p.Slice.Length)
		end = start + min(length, size-start)
		if length < 0 {
			end = size + length
		}
		if err != nil || end < start {
			return nil, cmp.Or(err, command.Failf("%d: substring expression < 0", length))
		}
	}
	if wholeArray {
		return values[start:end], nil
	}
	return []string{values[0][start:end]}, nil
}

// each maps values, within the size of one expansion.
func (e *expansion) each(values []string, change func(string) string) ([]string, error) {
	changed, size := make([]string, len(values)), 0
	for i, value := range values {
		changed[i] = change(value)
		size += len(changed[i])
		if !e.Fits("an expansion", size) {
			break
		}
	}
	return changed, e.Err()
}

func (e *expansion) transform(exp *syntax.Expansion, values []string) ([]string, error) {
	operator := exp.Op.String()
	switch operator {
	case "#", "##", "%", "%%":
		return e.trim(exp.Word, values, operator[0] == '%', len(operator) == 2)
	case "^", "^^", ",", ",,":
		if exp.Word == nil || len(exp.Word.Parts) == 0 {
			return e.each(values, func(value string) string { return changeCase(value, operator[0] == '^', len(operator) == 2) })
		}
	case "@":
		if exp.Word.Lit() == "Q" {
			return e.each(values, singleQuoted)
		}
	default:
		return values, nil
	}
	return nil, command.Unsupported("this form of ${name"+operator+"…}", "use tr or sed")
}

func singleQuoted(value string) string { return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'" }

func changeCase(value string, upper, all bool) string {
	changed, from := []byte(value), byte('A')
	if upper {
		from = 'a'
	}
	for i, b := range changed {
		if b-from < 26 && (all || i == 0) {
			changed[i] ^= 'a' - 'A'
		}
	}
	return string(changed)
}
