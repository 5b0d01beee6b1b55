package dependents

import (
	"bytes"
	"slices"
	"strings"

	"paddock/internal/syntax"
	"paddock/internal/text"
)

// statement is a part of a function's body that can have a say in an inferred type.
type statement struct {
	text []byte
	// subject has the words that it gives a value or, if it is a condition, may narrow.
	subject []byte
	// lead is what stands before a result on its line.
	lead                  []byte
	isResult, isCondition bool
}

type statements []statement

var (
	resultKeyword  = text.LazyPattern(`\b(?:return|yield)\b`)
	condition      = text.LazyPattern(`^[\s}{:]*(?:else[ \t]+)?(?:(?:if|elif|while|match|switch|case)\b|assert)`)
	assignment     = text.LazyPattern(`[^=!<>]=[^=>]`)
	matchStatement = text.LazyPattern(`^\s*match\b.*:$`)
	callOnName     = text.LazyPattern(`^\s*\w+\((\w+)[^=]*$`)
	nextStatement  = text.LazyPattern(`;\s*\w`)
	// neverReturns finds what may give a function with no result the type never, or NoReturn.
	neverReturns = text.LazyPattern(`\b(?:raise|throw|exit|abort)\b`)
	// binding gives, in one of its groups, what a line assigns to, declares, or adds to an array that has no type yet.
	binding = text.LazyPattern(`^[\s{:]*(?:async\s+)?(?:(?:def|function|class|interface|enum)\b\W*(\w+)|((?:for|with|except|import|from)\b.*)|(\w+)\.(?:push|unshift)\()` +
		`|^(\s*(?:[\w.]+\s*=\s*)+[\w.]+\s*|.*?[^=!<>])=(?:[^=>]|$)|^\s*((?:const|let|var)\b.*|\w+:.*|[(\[]$)`)
	hasValue  = text.LazyPattern(`^(?:yield|return[ \t]*[^\s;}#])`)
	isElement = text.LazyPattern(`^return[\s(]*<[\w>][\s\S]*>[\s);}]*$`)
	// keywords stand in many statements and name nothing in any.
	keywords = strings.Fields(`const let var self cls this if elif else while for in of is not and or as typeof await async new return yield
		None null undefined true false True False`)
)

const markupResult = "return <>"

// statementsOf goes by lines and their indentation, as a string may hold any bracket.
func statementsOf(f *file, code []byte) (all statements) {
	markup := strings.HasSuffix(f.name, "sx") || strings.HasSuffix(f.name, ".js")
	for at := 0; at < len(code); {
		line, _, _ := bytes.Cut(code[at:], []byte("\n"))
		whole := func() []byte { return code[at:endOfStatement(code, at)] }
		if keyword := resultKeyword().FindIndex(line); keyword != nil {
			result := whole()[keyword[0]:]
			if markup && isElement().Match(result) { // JSX has one type, whatever it shows
				result = []byte(markupResult)
			}
			all = append(all, statement{text: result, lead: line[:keyword[0]], isResult: true})
		}
		if matchStatement().Match(line) { // its cases bind names
			all = append(all, statement{text: headOf(whole()), subject: whole()})
		} else if f.dialect == (ecmaScript{}) && callOnName().Match(line) { // it may assert a type
			all = append(all, statement{text: line, subject: callOnName().FindSubmatch(line)[1], isCondition: true})
		} else if condition().Match(line) {
			// A block's last line may be a call that never returns, which narrows too.
			block := bytes.TrimRight(whole(), "} \t\n")
			head, last := headOf(block), block[bytes.LastIndexByte(block, '\n')+1:]
			all = append(all, statement{text: slices.Concat(head, last), subject: head, isCondition: !assignment().Match(head)})
		} else if bound := binding().FindSubmatch(line); bound != nil {
			one := statement{text: whole(), subject: bytes.Join(bound[1:], nil)}
			if bound[2] != nil {
				one.text = headOf(one.text)
			}
			if nextStatement().Match(line) {
				one.subject = line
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
func (all statements) slice(isSeed func(statement) bool) (sliced statements, used names) {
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
			sliced = append(sliced, one)
		}
	}
	return sliced, used
}

func (all statements) code() (code []byte) {
	for _, one := range all {
		code = append(append(code, '\n'), bytes.Join(bytes.Fields(one.text), []byte(" "))...)
	}
	return code
}

// decisive gives as much of a body as may decide its inferred result: all, unless that is JSX or nothing.
func (all statements) decisive(code []byte) (leads []byte) {
	for _, one := range all {
		if string(one.text) == markupResult {
			leads = append(append(leads, one.lead...), '\n')
		} else if one.isResult && hasValue().Match(one.text) {
			return code
		}
	}
	if leads == nil && neverReturns().Match(code) {
		return code
	}
	return leads
}

// results gives what the type of a function's result is inferred from.
func (all statements) results() []byte {
	if !slices.ContainsFunc(all, func(one statement) bool { return one.isResult && hasValue().Match(one.text) }) {
		return nil
	}
	sliced, _ := all.slice(func(one statement) bool { return one.isResult })
	return sliced.code()
}

var (
	ownAttribute      = text.LazyPattern(`\b(?:self|cls|this)\.#?([\w\pL]+)\s*(?:[,:)=]|$)`)
	controlFlow       = text.LazyPattern(`\n\s*(?:if|elif|else|for|while|try|except|finally|return|raise|throw|continue|break)\b`)
	declaredAttribute = text.LazyPattern(`\b(?:self|cls)\.(\w+)[ \t]*:[^=\n]+=`)
)

// class is the top-level symbol that a function lies in. symbols are those that follow it in content.
type class struct {
	syntax.Symbol
	content []byte
	symbols []syntax.Symbol
	typed   names
}

// declares reports whether an attribute has a type, whatever is assigned to it.
func (c *class) declares(f *file, attribute string) bool {
	if c.typed != nil {
		return c.typed[attribute]
	}
	c.typed = names{}
	for _, annotation := range declaredAttribute().FindAllSubmatch(c.content[c.Start:c.End], -1) {
		c.typed[string(annotation[1])] = true
	}
	for _, field := range c.symbols {
		if field.Depth == 0 {
			break
		}
		code := c.content[min(field.NameAt.Offset, field.End):field.End]
		if field.Depth == 1 && (annotatedName().Match(code) || f.dialect == (ecmaScript{}) && bytes.ContainsRune(code, '=')) {
			c.typed[strings.TrimPrefix(field.Name, "#")] = true
		}
	}
	return c.typed[attribute]
}

// assigned gives the attributes and globals that a function sets. It leaves out an attribute whose
// type the class declares in another place.
func (all statements) assigned(f *file, in *class, signature, code []byte) (found []declaration) {
	setBy := func(of statement) (set declaration) {
		sliced, used := all.slice(func(one statement) bool { return bytes.Equal(one.text, of.text) })
		set.surface = sliced.code()
		if used.in(signature) {
			set.surface = slices.Concat(signature, set.surface)
		}
		// A local's type depends on the way by which the statement is reached.
		if slices.ContainsFunc(sliced, func(one statement) bool { return one.isCondition || !ownAttribute().Match(one.subject) }) {
			set.body = bytes.Join(controlFlow().FindAll(code, -1), nil)
			for _, one := range sliced { // with its indentation
				set.body = append(set.body, one.text...)
			}
		}
		return set
	}
	globals := globalsOf(code)
	for _, one := range all {
		if one.isCondition {
			continue
		}
		for _, target := range ownAttribute().FindAllSubmatch(one.subject, -1) {
			var attribute declaration
			name := string(target[1])
			switch {
			case !in.declares(f, name):
				attribute = setBy(one)
			case bytes.HasSuffix(target[0], []byte(":")):
				attribute.surface = bytes.TrimSpace(one.subject)
				attribute.signature = attribute.surface
			default:
				continue
			}
			found = append(found, memberOf(f, in.Symbol, syntax.Symbol{Name: name, Qualified: in.Name + "." + name}, attribute))
		}
		for _, name := range globals {
			if (names{name: true}).in(one.subject) {
				variable := setBy(one)
				variable.names = []string{name}
				found = append(found, variable)
			}
		}
	}
	return found
}
