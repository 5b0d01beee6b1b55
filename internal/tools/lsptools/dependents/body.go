package dependents

import (
	"bytes"
	"slices"
	"strings"

	"paddock/internal/text"
)

// statement is a part of a function's body that can have a say in an inferred type.
type statement struct {
	text []byte
	// subject has the words that it gives a value or, if it is a condition, may narrow.
	subject               []byte
	isResult, isCondition bool
}

type statements []statement

var (
	resultKeyword = text.LazyPattern(`\b(?:return|yield)\b`)
	condition     = text.LazyPattern(`^[\s}{:]*(?:else[ \t]+)?(?:(?:if|elif|while|match|switch|case)\b|assert)`)
	// diversion finds what decides whether a function's end is reached, and with it a result of None.
	diversion = text.LazyPattern(`^[\s}]*(else|raise|throw|except|catch|default)\b`)
	// binding gives, in one of its groups, what a line assigns to, declares, or adds to an array that has no type yet.
	binding = text.LazyPattern(`^[\s{:]*(?:async\s+)?(?:(?:def|function|class|interface|enum)\b\W*(\w+)|((?:for|with|except|import|from)\b.*)|(\w+)\.(?:push|unshift)\()` +
		`|^(.*?[^=!<>])=(?:[^=>]|$)|^\s*((?:const|let|var)\b.*|\w+:.*)`)
	hasValue  = text.LazyPattern(`^(?:yield|return[ \t]*[^\s;}#])`)
	isElement = text.LazyPattern(`^return[\s(]*<[\w>][\s\S]*>[\s);}]*$`)
	// keywords stand in many statements and name nothing in any.
	keywords = strings.Fields(`const let var self cls this if elif else while for in of is not and or as typeof await async new return yield
		None null undefined true false True False`)
)

// statementsOf goes by lines and their indentation, as a string may hold any bracket.
func statementsOf(code []byte, markup bool) (all statements) {
	for at := 0; at < len(code); {
		line, _, _ := bytes.Cut(code[at:], []byte("\n"))
		whole := func() []byte { return code[at:endOfStatement(code, at)] }
		if keyword := resultKeyword().FindIndex(line); keyword != nil {
			result := whole()[keyword[0]:]
			if markup && isElement().Match(result) { // JSX has one type, whatever it shows
				result = []byte("return <>")
			}
			all = append(all, statement{text: result, isResult: true})
		}
		if word := diversion().FindSubmatch(line); word != nil {
			all = append(all, statement{text: word[1], isCondition: true})
		}
		if condition().Match(line) {
			head := headOf(whole())
			all = append(all, statement{text: head, subject: head, isCondition: !bytes.Contains(head, []byte(":="))})
		} else if bound := binding().FindSubmatch(line); bound != nil {
			one := statement{text: whole(), subject: bytes.Join(bound[1:], nil)}
			if bound[2] != nil {
				one.text = headOf(one.text)
			}
			if bytes.ContainsAny(lastByte(one.subject), "{[(") { // the names are on the lines below
				one.subject = one.text
			}
			all = append(all, one)
		}
		at += len(line) + 1
	}
	return all
}

// endOfStatement takes in the lines that are indented further than the one at start, and those that close its brackets.
func endOfStatement(code []byte, start int) (end int) {
	indent := -1
	end = start
	for line := range bytes.Lines(code[start:]) {
		rest := bytes.TrimLeft(line, " \t\r\n")
		depth := len(line) - len(rest)
		if indent < 0 {
			indent = depth
		} else if len(rest) > 0 && (depth < indent || depth == indent && !bytes.ContainsAny(rest[:1], ")]}.?:")) {
			break
		}
		end += len(line)
	}
	return end
}

// headOf leaves out a statement's block.
func headOf(whole []byte) []byte {
	end := 0
	for line := range bytes.Lines(whole) {
		end += len(line)
		if bytes.ContainsAny(lastByte(line), "{:") {
			break
		}
	}
	return whole[:end]
}

func lastByte(code []byte) []byte {
	code = bytes.TrimSpace(code)
	return code[max(len(code)-1, 0):]
}

// slice gives the seeds and the statements that their types can depend on: a backward slice, by names.
func (all statements) slice(isSeed func(statement) bool) (code []byte, used names) {
	used = names{}
	kept := make([]bool, len(all))
	for grown := true; grown; {
		grown = false
		for i, one := range slices.Backward(all) {
			if kept[i] || !isSeed(one) && !used.in(one.subject) {
				continue
			}
			kept[i], grown = true, true
			for _, word := range words(one.text) {
				if !one.isCondition && !slices.Contains(keywords, string(word)) {
					used[string(word)] = true
				}
			}
		}
	}
	for i, one := range all {
		if kept[i] {
			code = append(append(code, '\n'), bytes.Join(bytes.Fields(one.text), []byte(" "))...)
		}
	}
	return code, used
}

// results gives what the type of a function's result is inferred from.
func (all statements) results() []byte {
	if !slices.ContainsFunc(all, func(one statement) bool { return one.isResult && hasValue().Match(one.text) }) {
		return nil
	}
	code, _ := all.slice(func(one statement) bool { return one.isResult || one.isCondition && one.subject == nil })
	return code
}

var (
	ownAttribute      = text.LazyPattern(`\b(?:self|cls)\.([\w\pL]+)\s*(?:[,:)]|$)`)
	declaredAttribute = text.LazyPattern(`(?m)\b(?:self|cls)\.(\w+)[ \t]*:[^=\n]+=|^(?:    |\t)(\w+):[^=,\n]*(?:=[^\n]*[^,\n])?$`)
	globalStatement   = text.LazyPattern(`(?m)^\s*global\b(.*)`)
)

// assigned gives the attributes and globals that a Python function sets. It leaves out an attribute whose
// type the class declares in another place.
func (all statements) assigned(class string, classCode, signature, code []byte) (found []declaration) {
	surface := func(of statement) []byte {
		sliced, used := all.slice(func(one statement) bool { return bytes.Equal(one.text, of.text) })
		if used.in(signature) {
			return slices.Concat(signature, sliced)
		}
		return sliced
	}
	var globals []string
	for _, listed := range globalStatement().FindAllSubmatch(code, -1) {
		globals = append(globals, wordsOf(string(listed[1]))...)
	}
	declared := names{}
	for _, annotation := range declaredAttribute().FindAllSubmatch(classCode, -1) {
		declared[string(annotation[1])+string(annotation[2])] = true
	}
	for _, one := range all {
		if one.isCondition {
			continue
		}
		for _, target := range ownAttribute().FindAllSubmatch(one.subject, -1) {
			name := string(target[1])
			attribute := declaration{names: []string{"." + name}, member: class + "." + name, owner: class}
			switch {
			case !declared[name]:
				attribute.surface = surface(one)
			case bytes.HasSuffix(target[0], []byte(":")):
				attribute.surface = bytes.TrimSpace(one.subject)
			default:
				continue
			}
			found = append(found, attribute)
		}
		for _, name := range globals {
			if (names{name: true}).in(one.subject) {
				found = append(found, declaration{names: []string{name}, surface: surface(one)})
			}
		}
	}
	return found
}
