package review

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"paddock/internal/syntax"
)

// rank is how firmly syntax ties an occurrence of a name to a target.
type rank int

const (
	// bound follows from the language's rules of scope.
	bound rank = iota
	// boundIfUnique is a use unless the name turns out to have another definition.
	boundIfUnique
	// likely has a sign short of that, such as a receiver that is named after the target's type.
	likely
	possible
	unlikely
	// unrelated is only for what the language's rules exclude. It is the one rank that is not listed.
	unrelated
)

// fileScope is what a whole file says about one target's name.
type fileScope struct {
	*parsedFile
	near proximity
	// imported is the best rank of its imports of the name, or unrelated if it has none.
	imported rank
	// shadows is whether it defines the name itself, at the top level.
	shadows bool
}

// qualifier is what stands before a name.
type qualifier struct {
	// selected is whether that is a ".", "->" or "::".
	selected bool
	// word is the last name before that operator, and alone whether the receiver is nothing more.
	word  string
	alone bool
}

func qualifierAt(content []byte, offset int) (q qualifier) {
	before := bytes.TrimRight(content[:offset], " \t\r\n")
	// A comment's full stop would pass for a selector on the next line.
	if bytes.HasSuffix(before, []byte("...")) || len(before) < offset && isCommentLine(lineBefore(content, len(before))) {
		return q
	}
	for _, operator := range []string{"?.", "!.", ".", "->", "::"} {
		if receiver, found := bytes.CutSuffix(before, []byte(operator)); found {
			receiver, called := bytes.CutSuffix(bytes.TrimRight(receiver, " \t\r\n"), []byte("()"))
			word := lastWord(receiver)
			return qualifier{true, word, !called && !bytes.HasSuffix(receiver[:len(receiver)-len(word)], []byte("."))}
		}
	}
	return q
}

// lineBefore is the end of the text between offset and the start of its line.
func lineBefore(content []byte, offset int) []byte {
	before := content[max(0, offset-400):offset]
	return before[bytes.LastIndexByte(before, '\n')+1:]
}

func isCommentLine(line []byte) bool {
	return bytes.Contains(line, []byte("//")) || bytes.Contains(line, []byte("#"))
}

func lastWord(code []byte) string {
	start := len(code)
	for start > 0 && syntax.IsWordByte(code[start-1]) {
		start--
	}
	return string(code[start:])
}

func (t *target) rank(in fileScope, at syntax.Reference) rank {
	q := qualifierAt(in.content, at.Offset)
	switch {
	case t.owner != "" && q.selected:
		return t.rankSelectedMember(in, at, q)
	case t.owner != "":
		return t.rankBareMember(in, at)
	case t.isGo():
		return t.rankInGoPackage(in, q)
	case t.constructs && at.Imported:
		return unrelated
	case t.constructs && at.Call == nil: // the class may be extended, or passed to what calls it
		return unlikely
	}
	return t.rankInModule(in, q)
}

// rankSelectedMember ranks x.name. Only types could say what x is: it may be an interface, or come
// from a function, in a file that never mentions the member's type.
func (t *target) rankSelectedMember(in fileScope, at syntax.Reference, q qualifier) rank {
	if t.isGo() && q.alone && in.goHeader.namesPackage(q.word) && !in.rebinds(q.word) {
		return unrelated
	}
	switch holder := in.receiverType(at.Line, q); {
	case holder == t.owner && in.near <= sameFolder || q.word == t.owner && q.alone && q.word != strings.ToLower(q.word):
		return bound
	case holder != "" && !in.words[t.owner] && in.near > sameFolder:
		return unlikely // unless a class that it extends does extend the target's
	case holder != "":
		return possible
	case in.near <= importsHome && (in.words[t.owner] || t.isGo()):
		if resembles(q.word, t.owner) || t.isGo() || in.near == sameFile {
			return boundIfUnique
		}
		return likely
	case resembles(q.word, t.owner):
		return likely
	}
	return possible
}

// receiverType gives the type of the method round a line, if the qualifier is that method's receiver.
func (p *parsedFile) receiverType(line int, q qualifier) string {
	method := p.outline.Enclosing(line)
	if method == nil || !q.alone || method.Kind != syntax.Method && method.Kind != syntax.Constructor {
		return ""
	}
	isReceiver := isSelf(q.word)
	if p.language.Name == "go" {
		isReceiver = strings.HasPrefix(method.Signature, "func ("+q.word+" ")
	}
	if holders := strings.Split(method.Qualified, "."); isReceiver && len(holders) > 1 {
		return holders[len(holders)-2]
	}
	return ""
}

func isSelf(word string) bool { return word == "self" || word == "this" || word == "cls" }

// resembles is true of a variable such as tx, order or authCfg, and a type Tx, BigOrder or AuthConfig.
func resembles(variable, typeName string) bool {
	const stem = 4
	variable, typeName = strings.ToLower(strings.Trim(variable, "_")), strings.ToLower(typeName)
	return variable != "" && (strings.HasPrefix(typeName, variable[:min(len(variable), stem)]) ||
		len(variable) > 1 && strings.HasSuffix(typeName, variable) || strings.HasSuffix(variable, typeName))
}

// rankBareMember ranks a member's name with no receiver before it.
func (t *target) rankBareMember(in fileScope, at syntax.Reference) rank {
	after := bytes.TrimLeft(in.content[min(at.Offset+len(t.name), len(in.content)):], " \t")
	followedBy := func(marks string) bool { return len(after) > 0 && strings.IndexByte(marks, after[0]) >= 0 }
	isField := t.symbol().Kind == syntax.Field
	var isKey bool
	switch family(in.language) {
	case "go": // in a composite literal
		isKey = isField && followedBy(":") && !bytes.HasPrefix(after, []byte(":="))
	case "python": // a keyword argument, or a name in the class's own body
		holder := in.outline.Enclosing(at.Line)
		isKey = isField && followedBy("=") || in.near == sameFile && holder != nil && (holder.Name == t.owner || at.Line <= holder.Line)
	case "javascript": // in an object literal, a pattern or a JSX tag
		isKey = !at.Imported && followedBy(":?,}=(\r\n") && at.Call == nil
	default: // the receiver may be implied
		if in.near == sameFile {
			return boundIfUnique
		}
		return possible
	}
	switch {
	case !isKey:
		return unrelated
	case isField && in.words[t.owner] && t.isGo():
		return boundIfUnique
	case isField && in.words[t.owner]:
		return possible
	}
	return unlikely
}

func (t *target) rankInGoPackage(in fileScope, q qualifier) rank {
	switch name := in.goHeader.qualifierFor(t.goPackage); {
	case q.selected && name != "" && q.word == name, !q.selected && (in.near <= sameFolder || name == "."):
		return bound
	}
	return unrelated
}

// rankInModule ranks a top-level name outside Go. Any module may export it again, so an import
// from elsewhere excludes nothing.
func (t *target) rankInModule(in fileScope, q qualifier) rank {
	needsImport := slices.Contains([]string{"python", "javascript"}, family(in.language))
	switch {
	case q.selected && q.word == t.module:
		return bound
	case q.selected && slices.Contains(strings.Split(path.Dir(t.home.oldPath()), "/"), q.word):
		return boundIfUnique
	case q.selected && needsImport && (isSelf(q.word) || in.near == sameFile):
		return unlikely
	case q.selected:
		return possible
	case in.near == sameFile:
		return bound
	case in.imported != unrelated && in.shadows:
		return max(in.imported, possible)
	case in.imported != unrelated:
		return in.imported
	case in.shadows:
		return unlikely
	case in.words[t.module] || !needsImport:
		return boundIfUnique
	}
	return possible
}

// rankImport ranks an import of the target's name from a module.
func (t *target) rankImport(in *parsedFile, from string) rank {
	home := strings.TrimSuffix(t.home.oldPath(), path.Ext(t.home.oldPath()))
	if family(in.language) != "javascript" || !strings.HasPrefix(from, ".") {
		if in.language.Name == "python" && strings.HasSuffix("."+from, "."+t.module) {
			return bound
		}
		return boundIfUnique
	}
	switch module := path.Join(path.Dir(in.path), from); {
	case module == home || strings.TrimSuffix(module, path.Ext(module)) == home || path.Join(module, "index") == home:
		return bound
	case strings.HasPrefix(home, strings.TrimSuffix(module, "/index")+"/"): // the index of a folder that holds it
		return likely
	}
	return possible
}

// rankDefinition ranks another definition of a member's name. If it overrides or implements the
// target, it has to follow a change of signature.
func (t *target) rankDefinition(in fileScope, s *syntax.Symbol, own bool) rank {
	switch isMember := s.Name != s.Qualified; {
	case own || !isMember || t.owner == "" || t.change == added:
		return unrelated
	case t.breaking() && s.Signature != t.symbol().Signature || !t.isGo() && in.words[t.owner]:
		return possible
	}
	return unrelated
}
