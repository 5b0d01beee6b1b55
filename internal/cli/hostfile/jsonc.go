package hostfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"paddock/internal/text"
)

// jsonc is JSON with comments and trailing commas. hujson finds the offsets, and the text is spliced.
type jsonc struct{}

// maxBrackets bounds the depth to which hujson recurses.
const maxBrackets = 50_000

// syntaxTree also gives the text that it describes, which has an object if doc has only comments.
func syntaxTree(doc []byte) (hujson.Value, []byte, error) {
	if bytes.Count(doc, []byte("["))+bytes.Count(doc, []byte("{")) > maxBrackets {
		return hujson.Value{}, nil, errors.New("it has too many brackets for a settings file")
	}
	// hujson wants a line break after a last comment, and Standardize writes into the text.
	root, err := hujson.Parse(slices.Concat(doc, []byte("\n")))
	if err != nil {
		filled := slices.Concat(endLine(doc), []byte("{}"+newlineOf(doc)))
		if empty, stillBad := hujson.Parse(bytes.Clone(filled)); stillBad == nil {
			return empty, filled, nil
		}
		return root, nil, errors.New("it is not valid JSON: " + strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if root.Value.Kind() != '{' {
		return root, nil, errors.New("it is not a JSON object")
	}
	return root, doc, nil
}

func (jsonc) parse(doc []byte) (parsed table, err error) {
	root, _, err := syntaxTree(doc)
	if err != nil {
		return nil, err
	}
	root.Standardize()
	decoder := json.NewDecoder(bytes.NewReader(root.Pack()))
	decoder.UseNumber()
	err = decoder.Decode(&parsed)
	return parsed, err
}

// descend follows a path as far as it goes. Of two members with one name it takes the last, as hosts do.
func descend(value hujson.Value, path []string) (deepest hujson.Value, missing []string) {
	for ; len(path) > 0; path = path[1:] {
		members := membersOf(value)
		at := lastNamed(members, path[0])
		if at < 0 {
			break
		}
		value = members[at].Value
	}
	return value, path
}

func membersOf(value hujson.Value) []hujson.ObjectMember {
	if object, ok := value.Value.(*hujson.Object); ok {
		return object.Members
	}
	return nil
}

func lastNamed(members []hujson.ObjectMember, name string) int {
	for i, member := range slices.Backward(members) {
		if member.Name.Value.(hujson.Literal).String() == name {
			return i
		}
	}
	return -1
}

var jsonTokens = text.LazyPattern(`"(\\.|[^"\\])*"|//[^\r\n]*|(?s:/\*.*?\*/)`)

func (j jsonc) set(doc []byte, path []string, value any) ([]byte, error) {
	root, doc, err := syntaxTree(doc)
	if err != nil {
		return nil, err
	}
	switch found, missing := descend(root, path); {
	case len(missing) == 0:
		return replaceValue(doc, found.StartOffset, found.EndOffset, renderJSON(value), jsonTokens()), nil
	case found.Value.Kind() != '{': // null
		return j.set(splice(doc, found.StartOffset, found.EndOffset, "{}"), path, value)
	case len(missing) > 1:
		return j.set(addMember(doc, found, renderJSON(missing[0])+": {}"), path, value)
	default:
		return addMember(doc, found, renderJSON(missing[0])+": "+renderJSON(value)), nil
	}
}

func renderJSON(value any) string {
	switch value := value.(type) {
	case string:
		return string(hujson.String(value))
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = renderJSON(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return "{}"
}

var firstIndent = text.LazyPattern(`(?m)^[ \t]+"`)

func indentAt(doc []byte, at int) string {
	start, _ := lineAround(doc, at)
	line := doc[start:at]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// addMember puts a member last in an object, after any comments, and laid out as its neighbours are.
func addMember(doc []byte, object hujson.Value, member string) []byte {
	members, closing, newline := membersOf(object), object.EndOffset-1, newlineOf(doc)
	outer := indentAt(doc, object.StartOffset)
	indent := outer + cmp.Or(strings.TrimSuffix(string(firstIndent().Find(doc)), `"`), "  ")
	lastEnd, comma := object.StartOffset+1, ""
	if len(members) > 0 {
		last := members[len(members)-1]
		lastEnd = last.Value.EndOffset
		if bytes.ContainsRune(last.Name.BeforeExtra, '\n') {
			indent = indentAt(doc, last.Name.StartOffset)
		}
		if last.Value.AfterExtra != nil { // how hujson marks a trailing comma
			member += ","
		} else {
			comma = ","
		}
	}
	at := len(bytes.TrimRight(doc[:closing], " \t\r\n"))
	switch _, lineEnd := lineAround(doc, at); {
	case lineEnd < closing:
		at, member = lineEnd, newline+indent+member
	case len(members) == 0:
		member = newline + indent + member + newline + outer
	default:
		member = " " + member
	}
	return splice(splice(doc, at, at, member), lastEnd, lastEnd, comma)
}

func (jsonc) remove(doc []byte, path []string) ([]byte, error) {
	for {
		root, _, err := syntaxTree(doc)
		if err != nil {
			return nil, err
		}
		parent, _ := descend(root, path[:len(path)-1])
		members := membersOf(parent)
		at := lastNamed(members, path[len(path)-1])
		if at < 0 {
			return doc, nil
		}
		commaAfter := func(m hujson.ObjectMember) int { return m.Value.EndOffset + len(m.Value.AfterExtra) }
		switch member := members[at]; {
		case at < len(members)-1 || member.Value.AfterExtra != nil:
			doc = cut(doc, member.Name.StartOffset, commaAfter(member)+1)
		case at == 0:
			doc = cut(doc, member.Name.StartOffset, member.Value.EndOffset)
		default:
			comma := commaAfter(members[at-1])
			doc = splice(cut(doc, member.Name.StartOffset, member.Value.EndOffset), comma, comma+1, "")
		}
	}
}
