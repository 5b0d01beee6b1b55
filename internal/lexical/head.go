package lexical

import "bytes"

// define reads the start of a line that stands in a scope of the given kind, or at the top level if
// that is 0. The result has no name unless the line starts a definition.
func (l *Language) define(head []byte, in Kind) Definition {
	declarative := in == 0 || in == Type || in == Extension
	if in == group {
		return Definition{Name: wordAt(head), Kind: Value}
	}
	word, rest := nextWord(head)
	for isModifier(word, rest) {
		word, rest = nextWord(skipQualifier(rest))
	}
	var d Definition
	switch kind := keywordKind(word); {
	case kind == 0 || len(rest) == 0 || bytes.IndexByte([]byte(" <*!"), rest[0]) < 0:
	case l == golang && string(rest) == " (":
		if declarative {
			return Definition{Kind: group}
		}
	case l == golang && kind == Type && string(word) != "type": // a field called message
	case l.script && kind == Type && bytes.HasSuffix(rest, []byte(",")) && !bytes.Contains(rest, []byte("<")): // one of the types in an import
	case kind == Function:
		d = function(rest)
	case string(word) == "defmodule" || string(word) == "defprotocol":
		// Plug.Conn is used as Conn.
		dotted, _, _ := bytes.Cut(bytes.TrimLeft(rest, " "), []byte(" "))
		d = Definition{Name: lastWord(bytes.TrimSuffix(dotted, []byte(","))), Kind: Type}
	case kind == Extension:
		d = extension(rest)
	case kind == Type && (l != cFamily || !bytes.ContainsAny(rest, "(;=") || string(word) == "record"):
		d.Name, _ = nextWord(rest)
		d.Kind = Type
	case kind == Value && l != cFamily:
		d = l.value(rest, declarative)
	}
	switch {
	case len(d.Name) > 0:
	case l.assigns && in == 0 && (hasPrefix(rest, " = ") || hasPrefix(rest, ": ")):
		d = Definition{Name: word, Kind: Value}
	case l.bare && (declarative || l.script):
		d = l.bareFunction(head, in)
	}
	if len(d.Name) == 0 || '0' <= d.Name[0] && d.Name[0] <= '9' || string(d.Name) == "_" {
		return Definition{Kind: statement}
	}
	return d
}

func nextWord(text []byte) (word, rest []byte) {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '$') {
		text = text[1:]
	}
	word = wordAt(text)
	return word, text[len(word):]
}

func isModifier(word, rest []byte) bool {
	switch string(word) {
	case "export", "default", "declare", "public", "private", "protected", "internal", "abstract", "final", "sealed", "open",
		"override", "async", "unsafe", "extern", "inline", "local", "suspend", "data", "partial", "readonly", "typedef":
		return hasPrefix(rest, " ")
	case "pub":
		return true
	case "static":
		_, tail := nextWord(rest)
		return !hasPrefix(tail, ":")
	case "const", "enum", "case":
		next, tail := nextWord(rest)
		return (keywordKind(next) != 0 || string(next) == "unsafe") && hasPrefix(tail, " ") && !hasPrefix(tail, " =")
	}
	return false
}

// skipQualifier steps over the end of pub(crate) and of extern "C".
func skipQualifier(rest []byte) []byte {
	if hasPrefix(rest, "(") {
		return rest[bytes.IndexByte(rest, ')')+1:]
	}
	return bytes.TrimPrefix(rest, []byte(` "C"`))
}

func keywordKind(word []byte) Kind {
	switch string(word) {
	case "def", "defp", "defmacro", "defmacrop", "defguard", "defdelegate", "cpdef", "fn", "func", "fun", "function", "sub", "proc", "macro_rules":
		return Function
	case "class", "struct", "interface", "trait", "enum", "type", "union", "record", "object", "module", "mod", "namespace",
		"protocol", "defmodule", "defprotocol", "message", "service", "contract":
		return Type
	case "const", "let", "var", "val", "static":
		return Value
	case "impl", "extension":
		return Extension
	}
	return 0
}

// function reads what follows the keyword: "name", "(r *Owner) name" or "Owner.name".
func function(rest []byte) Definition {
	d := Definition{Kind: Function}
	rest = skipGenerics(bytes.TrimLeft(rest, " *!&"))
	if hasPrefix(rest, "(") {
		receiver, tail, _ := bytes.Cut(rest, []byte(")"))
		receiver, _, _ = bytes.Cut(receiver, []byte("["))
		d.Owner = lastWord(receiver)
		d.Name, tail = nextWord(tail)
		if !hasPrefix(tail, "(") { // the result type of a function with no name
			d.Name = nil
		}
		return d
	}
	d.Name, rest = nextWord(rest)
	for len(rest) > 1 && (rest[0] == '.' || rest[0] == ':') && wordBytes[rest[1]] {
		if string(d.Name) != "self" {
			d.Owner = d.Name
		}
		d.Name, rest = nextWord(rest[1:])
	}
	if len(rest) > 0 && (rest[0] == '?' || rest[0] == '!') && !hasPrefix(rest[1:], ".") {
		d.Suffix = rest[0]
	}
	return d
}

// extension reads "<T> Trait for Name<T>" or "Name".
func extension(rest []byte) Definition {
	rest = skipGenerics(rest)
	if _, target, ok := bytes.Cut(rest, []byte(" for ")); ok {
		rest = target
	}
	name, rest := nextWord(bytes.TrimLeft(rest, " &"))
	for hasPrefix(rest, "::") {
		name, rest = nextWord(rest[2:])
	}
	return Definition{Name: name, Kind: Extension}
}

func skipGenerics(text []byte) []byte {
	if !hasPrefix(text, "<") {
		return text
	}
	depth := 0
	for i, c := range text {
		switch c {
		case '<':
			depth++
		case '>':
			depth--
		}
		if depth == 0 {
			return text[i+1:]
		}
	}
	return nil
}

func lastWord(text []byte) []byte {
	start := len(text)
	for start > 0 && wordBytes[text[start-1]] {
		start--
	}
	return text[start:]
}

// value reads what follows const or var. A local one counts only if it is a function.
func (l *Language) value(rest []byte, declarative bool) Definition {
	name, rest := nextWord(rest)
	_, assigned, _ := bytes.Cut(rest, []byte("= "))
	switch {
	case l.script && isFunctionValue(assigned):
		return Definition{Name: name, Kind: Function}
	case declarative && !hasPrefix(assigned, "require("):
		return Definition{Name: name, Kind: Value}
	}
	return Definition{}
}

func isFunctionValue(value []byte) bool {
	value = bytes.TrimPrefix(value, []byte("async "))
	word, rest := nextWord(value)
	return string(word) == "function" || hasPrefix(rest, " =>") || hasPrefix(value, "<") && !bytes.HasSuffix(value, []byte(">")) ||
		hasPrefix(value, "(") && (len(value) == 1 || bytes.Contains(value, []byte("=>")))
}

// bareFunction reads "int Owner::name(", "name(a) {" and "owner.name = function".
func (l *Language) bareFunction(head []byte, in Kind) Definition {
	head = bytes.TrimPrefix(head, []byte("@Override "))
	if len(head) == 0 || !wordBytes[head[0]] && head[0] != '#' && head[0] != '*' {
		return Definition{}
	}
	stop := bytes.IndexAny(head, `(="'`+"`")
	if colon := bytes.IndexByte(head, ':'); l.script && colon >= 0 && (stop < 0 || colon < stop) && !bytes.Contains(head[:colon], []byte("<")) {
		stop = colon
	}
	if stop < 0 || isControl(wordAt(head)) {
		return Definition{}
	}
	before, rest := bytes.TrimRight(head[:stop], " "), head[stop:]
	if bytes.HasSuffix(before, []byte(">")) {
		before, _, _ = bytes.Cut(before, []byte("<"))
	}
	d := Definition{Name: lastWord(before), Kind: Function}
	qualifier := before[:len(before)-len(d.Name)]
	if l.script && bytes.HasSuffix(qualifier, []byte("#")) { // it is part of a private name
		d.Name, qualifier = before[len(qualifier)-1:], qualifier[:len(qualifier)-1]
	}
	opens := bytes.HasSuffix(rest, []byte("{"))
	switch {
	case rest[0] != '(':
		if !l.script || !isFunctionValue(bytes.TrimLeft(rest[1:], " ")) || rest[0] == ':' && !opens || len(rest) < 2 || rest[1] != ' ' {
			return Definition{}
		}
	case bytes.HasSuffix(rest, []byte(";")), bytes.HasSuffix(qualifier, []byte(".")), string(d.Name) == "function":
		return Definition{}
	case l.script && in != Type && (!bytes.HasSuffix(rest, []byte(") {")) || bytes.ContainsAny(rest[1:], `('"`)):
		return Definition{}
	case bytes.HasSuffix(qualifier, []byte("::")):
		d.Owner = lastWord(qualifier[:len(qualifier)-2])
	}
	return d
}

func isControl(word []byte) bool {
	switch string(word) {
	case "if", "else", "for", "foreach", "while", "switch", "case", "catch", "return", "throw", "new", "await", "using", "with",
		"import", "const", "let", "var":
		return true
	}
	return false
}
