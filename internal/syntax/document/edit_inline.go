package document

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"paddock/internal/fault"
	"paddock/internal/syntax"
)

// planInline edits a member of something in brackets, which is all of JSON.
func (e *editor) planInline(typed string) (splice, error) {
	typed, comment := e.withoutComma(strings.TrimLeft(typed, space+","))
	if e.format == JSONLines {
		var compact bytes.Buffer
		if strings.Contains(typed, "\n") && json.Compact(&compact, []byte(typed)) == nil {
			typed = compact.String()
		}
		if !e.inline {
			return e.placeLines(typed, 0), nil
		}
	}
	// TOML's strings may span lines, and what closes as the old value does is indented already.
	if e.format != TOML && !syntax.EndsAlike(typed, e.content[e.Start:e.End]) {
		typed = shift(typed, laterIndent(typed), string(syntax.Indent(e.content, e.Start)))
	}
	if e.where != syntax.InPlace {
		if e.Kind == Item && !strings.Contains(typed, "\n") {
			typed, _ = e.quoted(typed)
		}
		return e.inlineInsertion(typed, comment), nil
	}
	change := splice{e.Start, e.End, typed}
	withKey, err := e.hasInlineKey(typed)
	switch {
	case err != nil:
		return splice{}, err
	case e.Kind == Item && strings.HasPrefix(typed, e.format.commentMark()) && strings.Contains(typed, "\n"):
		change.start = e.commentStart
	case !withKey:
		change = splice{e.ValueStart, e.End, e.asValue(typed)}
		if e.format == YAML {
			change.start = min(skip(e.content, e.ValueStart, " "), e.End)
		}
	case strings.HasPrefix(typed, e.format.commentMark()):
		change.start = e.commentStart
	}
	if comment != "" {
		change.end = e.afterComment(e.afterComma())
		change.text += e.commaIf(e.afterComma() > e.End) + comment
	}
	return change, nil
}

// withoutComma takes a final comma off typed, and a comment that follows.
func (e *editor) withoutComma(typed string) (bare, comment string) {
	if !e.format.isJSON() {
		return withoutHashComment(typed)
	}
	code, _ := withoutExtensions([]byte(typed))
	end := len(bytes.TrimRight(code, space+","))
	comment = strings.TrimLeft(typed[end:], space+",")
	switch {
	case comment == "":
		return typed[:end], ""
	case strings.IndexAny(typed, `"[{/`) != 0 && e.fragment(typed[:end]) == nil:
		return typed, "" // text that is yet to be quoted, such as a URL
	}
	return typed[:end], " " + comment
}

// withoutHashComment is withoutComma for TOML and YAML. After a bare word, "#" may be text that is yet
// to be quoted.
func withoutHashComment(typed string) (bare, comment string) {
	code := []byte(typed)
	gaps := Document{format: TOML, content: code}
	end := flowEnd(code, gaps.skipGap(0), true)
	for at := gaps.skipGap(end); at < len(code) && code[at] == ',' && gaps.skipGap(at+1) < len(code); at = gaps.skipGap(end) {
		end = flowEnd(code, gaps.skipGap(at+1), true)
	}
	rest := strings.TrimLeft(typed[end:], " \t")
	comment, hasComma := strings.CutPrefix(rest, ",")
	if !strings.HasPrefix(strings.TrimLeft(comment, " \t"), "#") || !hasComma && strings.LastIndexAny(typed[:end], `"']}`) != end-1 {
		return strings.TrimRight(typed, space+","), ""
	} else if !hasComma {
		comment = typed[end:]
	}
	return typed[:end], comment
}

func (e *editor) hasInlineKey(typed string) (bool, error) {
	if e.Kind != Key || !e.format.isJSON() {
		return e.startsWithKey(typed), nil
	}
	old := e.namesIn(e.target.first)
	members := e.fragment("{" + typed + "\n}")
	if members == nil || len(members.Nodes) == 0 {
		if value := e.fragment(typed); value != nil && slices.Equal(value.namesIn(-1), []string{e.Name}) && !slices.Contains(old, e.Name) {
			return false, e.unclear("the key in braces of its own, or a value that repeats its name")
		}
		return e.startsWithKey(typed), nil
	}
	names := members.namesIn(-1)
	if e.Shape == Mapping && !slices.Contains(names, e.Name) && (members.Nodes[0].Shape != Mapping || slices.Contains(old, names[0]) || slices.Contains(members.namesIn(0), e.Name)) {
		return false, e.unclear("what is inside " + e.Name + ", without its braces, or another key in its place")
	}
	return true, nil
}

// asValue is quoted for a replacement.
func (e *editor) asValue(typed string) string {
	value, otherType := e.quoted(typed)
	if otherType {
		e.warn("%s was a string, and %s is not one", e.target.qualified, typed)
	}
	return value
}

// quoted quotes text that goes in place of a JSON or TOML string or beside one, and is no value as it
// stands. otherType says that it is a value, and no string.
func (e *editor) quoted(typed string) (value string, otherType bool) {
	if e.format == YAML || e.Shape != Scalar || !strings.ContainsRune(`"'`, rune(e.content[e.ValueStart])) || strings.IndexAny(typed, `"'[{`) == 0 {
		return typed, false
	}
	whole := typed
	if e.format == TOML {
		whole = "x = " + typed
	}
	if e.fragment(whole) != nil {
		return typed, true
	}
	out, _ := jsontext.AppendQuote(nil, typed) // invalid UTF-8 is replaced
	return string(out), false
}

// skipGap passes white space and comments.
func (d *Document) skipGap(offset int) int {
	for {
		offset = skip(d.content, offset, space)
		switch {
		case d.format.isJSON() && commentEnd(d.content, offset) > offset:
			offset = commentEnd(d.content, offset)
		case !d.format.isJSON() && offset < len(d.content) && d.content[offset] == '#':
			offset = nextLine(d.content, offset)
		default:
			return offset
		}
	}
}

// afterComma gives the end of the target with its comma, if it has one.
func (e *editor) afterComma() int {
	if at := e.skipGap(e.End); at < len(e.content) && e.content[at] == ',' {
		return at + 1
	}
	return e.End
}

// afterComment moves to the end of the line, if nothing but a comment is in the way.
func (e *editor) afterComment(offset int) int {
	if end := lineEnd(e.content, offset); e.skipGap(offset) >= end && !bytes.Contains(e.content[offset:end], []byte("/*")) {
		return end
	}
	return offset
}

func (*editor) commaIf(wanted bool) string {
	if wanted {
		return ","
	}
	return ""
}

func (e *editor) inlineInsertion(typed, comment string) splice {
	ownLine, gap := syntax.StartsLine(e.content, e.Start), " "
	if ownLine {
		gap = strings.Repeat("\n", 1+e.spacing()) + string(syntax.Indent(e.content, e.Start))
	} else if near := e.content[max(e.Start-2, 0):min(e.afterComma()+1, len(e.content))]; e.format.isJSON() && !bytes.Contains(near, []byte(", ")) && !bytes.Contains(near, []byte(`": `)) {
		gap = ""
	}
	if e.where == syntax.Before {
		return splice{e.commentStart, e.commentStart, typed + "," + comment + gap}
	}
	at := e.afterComma()
	hasComma := at > e.End
	end := at
	if ownLine {
		end = e.afterComment(at)
	}
	return splice{at, end, e.commaIf(!hasComma) + string(e.content[at:end]) + gap + typed + e.commaIf(hasComma) + comment}
}

func (e *editor) inlineRemoval() splice {
	start, end := e.commentStart, e.afterComma()
	hasComma := end > e.End
	if rest := e.afterComment(end); syntax.StartsLine(e.content, start) && rest == lineEnd(e.content, end) {
		start, end = syntax.WholeLines(e.content, start, rest)
	} else if hasComma {
		end = skip(e.content, end, " ")
	} else {
		start = len(bytes.TrimRight(e.content[:start], " "))
	}
	before, _ := e.neighbours(e.target.first, e.target.last)
	if hasComma || before < 0 {
		return splice{start, end, ""}
	}
	comma := min(e.skipGap(e.Nodes[before].End), start-1)
	return splice{comma, end, strings.ReplaceAll(string(e.content[comma+1:start]), "\r\n", "\n")}
}

func errNeeds(what string) error {
	return fault.New(fault.InvalidArgument, "new must start with %s", what).WithHint("write it as it is to stand in the file")
}
