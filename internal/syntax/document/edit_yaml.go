package document

import (
	"bytes"
	"slices"
	"strings"

	"paddock/internal/syntax"
	"paddock/internal/text"
)

var (
	blockHeader = text.LazyPattern(`\A(?:[&!]\S* +)*[|>][-+0-9]{0,2}(?: +#.*)?\r?(?:\n|\z)`)
	// hashInText is a value such as "#fff" or "Fixes #12", which YAML would cut short as a comment.
	hashInText = text.LazyPattern(`\A(?:#|[^#\n]* #[^ \n])[^\n]*\z`)
)

// planYAML edits an entry of a block mapping or sequence. The new entry is made at the margin first.
func (e *editor) planYAML(typed string) (splice, error) {
	if e.Kind == Stream {
		return e.planStream(typed), nil
	}
	indent := column(e.content, e.Start)
	if rest, ok := strings.CutPrefix(strings.TrimLeft(typed, " "), "- "); ok && !syntax.StartsLine(e.content, e.Start) && e.startsWithKey(rest) {
		typed = strings.Replace(typed, "-", " ", 1) // the key was copied with the dash on its line
	}
	entry, err := e.entryOf(typed, indent)
	if err != nil {
		return splice{}, err
	}
	change := e.placeLines(shift(entry, 0, strings.Repeat(" ", indent)), e.spacing())
	if e.where != syntax.InPlace {
		return change, nil
	}
	// The comment after an old value must not end up inside a block scalar.
	comment := string(e.content[e.End:lineEnd(e.content, e.End)])
	if first, rest, several := strings.Cut(change.text, "\n"); several && strings.TrimSpace(comment) != "" {
		change.end += len(comment)
		if !strings.ContainsAny(first, `"'#`) {
			change.text = first + comment + "\n" + rest
		} else if !strings.Contains(change.text, strings.TrimSpace(comment)) {
			e.warn("%s no longer has the comment %s", e.target.qualified, strings.TrimSpace(comment))
		}
	}
	return e.overComment(change), nil
}

func (e *editor) planStream(typed string) splice {
	typed = syntax.WithoutBlankEnds(strings.TrimSuffix(strings.TrimPrefix(typed, "---\n"), "\n---"))
	switch e.where {
	case syntax.Before:
		typed += "\n---"
	case syntax.After:
		typed = "---\n" + typed
	default:
	}
	return e.placeLines(typed, 0)
}

// entryOf gives typed with its key or dash.
func (e *editor) entryOf(typed string, indent int) (string, error) {
	margin := e.atMargin(typed, indent)
	parsed := e.fragment(margin)
	var kind syntax.Kind
	if parsed != nil && len(parsed.Nodes) > 0 && !parsed.Nodes[0].inline {
		kind = parsed.Nodes[0].Kind
	}
	switch {
	case e.Kind == Item && (kind == Item || strings.HasPrefix(margin, "- ")):
		return margin, nil
	case e.Kind == Item && e.where == syntax.InPlace && kind == "" && e.Shape == Scalar:
		return e.withValue(typed, margin, ""), nil
	case e.Kind == Item:
		return "- " + shift(e.atMargin(typed, indent+len("- ")), 0, "  "), nil
	case e.where != syntax.InPlace && parsed != nil && kind != Key:
		return "", errNeeds("a key, as its neighbour " + e.Name + " does")
	case e.where != syntax.InPlace, kind != Key && e.startsWithKey(margin):
		return margin, nil
	case kind == Key:
		withKey, err := e.hasBlockKey(parsed, indentOf(typed) > indent)
		if withKey || err != nil {
			return margin, err
		}
	}
	return e.withValue(typed, margin, kind), nil
}

// hasBlockKey tells a mapping that stands for the target from one that is its value.
func (e *editor) hasBlockKey(typed *Document, indented bool) (bool, error) {
	names, old := typed.namesIn(-1), e.namesIn(e.target.first)
	isOld := func(name string) bool { return slices.Contains(old, name) }
	switch {
	case slices.Contains(names, e.Name):
		return !isOld(e.Name) || len(names) == 1 && typed.Nodes[0].Shape == Mapping, nil
	case indented, slices.ContainsFunc(names, isOld), e.isBlockScalar(), e.End == e.ValueStart:
		return false, nil
	case e.Shape == Mapping && len(names) == 1 && slices.ContainsFunc(typed.namesIn(0), isOld):
		return true, nil // a new name for much the same value
	case e.Shape == Mapping && (len(names) > 1 || typed.Nodes[0].Shape == Scalar):
		return false, nil
	}
	return false, e.unclear("the value of " + e.Name + ", or another key in its place")
}

func (e *editor) isBlockScalar() bool {
	return blockHeader().Match(e.content[skip(e.content, e.ValueStart, " "):lineEnd(e.content, e.ValueStart)])
}

// atMargin takes the indent off typed. It may be written at the margin already, or copied from its
// place at indent, with or without the spaces before its first line.
func (e *editor) atMargin(typed string, indent int) string {
	own, later := indentOf(typed), laterIndent(typed)
	if own > 0 {
		return shift(typed[own:], own, "")
	} else if later < indent || indent == 0 {
		return typed
	}
	copied := shift(typed, indent, "")
	asTyped, asCopied := e.fragment(typed), e.fragment(copied)
	first, _, _ := strings.Cut(typed, "\n")
	switch {
	case asCopied == nil && asTyped == nil && e.Shape != Scalar && e.fragment(shift(typed, later, "")) != nil:
		return shift(typed, later, "") // a value, copied from its own deeper place
	case asCopied == nil:
		return typed
	case asTyped == nil, strings.HasPrefix(first, "- ") && len(asTyped.Nodes) == 1 && len(asCopied.Nodes) > 1:
		return copied
	case slices.EqualFunc(asTyped.Nodes, asCopied.Nodes, func(a, b Node) bool { return a.Parent == b.Parent }) && later >= laterIndent(string(e.content[e.Start:e.End])):
		return copied // both mean the same, and this is the file's layout
	}
	return typed
}

// withValue puts a bare value after the target's own key and anchor. kind is that of its entries.
func (e *editor) withValue(typed, margin string, kind syntax.Kind) string {
	head := string(e.content[e.Start:e.ValueStart])
	rest := strings.TrimSpace(string(e.content[e.ValueStart:min(lineEnd(e.content, e.ValueStart), e.End)]))
	if anchor, after, _ := strings.Cut(rest, " "); strings.HasPrefix(anchor, "&") && !strings.HasPrefix(margin, "&") {
		head, rest = head+" "+anchor, strings.TrimSpace(after)
	}
	indent := column(e.content, e.Start)
	inner := laterIndent(string(bytes.ReplaceAll(e.content[e.Start:e.End], []byte("\r"), nil))) - indent
	if inner < 0 || inner == 0 && kind != Item {
		inner = 2
	}
	pad := strings.Repeat(" ", inner)
	switch {
	case blockHeader().MatchString(margin):
		return head + " " + shift(margin, laterIndent(margin), pad)
	case e.isBlockScalar():
		own := indentOf(typed)
		if own == 0 && laterIndent(typed) >= indent+inner && indent > 0 {
			own = indent + inner
		}
		return head + " " + rest + "\n" + pad + shift(strings.TrimLeft(typed, " "), own, pad)
	case kind != "" && strings.HasPrefix(rest, "#"):
		return head + " " + rest + "\n" + pad + shift(margin, 0, pad)
	case kind != "":
		return head + "\n" + pad + shift(margin, 0, pad)
	case strings.Contains(margin, "\n") && e.Shape == Scalar && strings.IndexAny(margin, `"'[{&!`) != 0:
		return head + " |-\n" + pad + shift(margin, 0, pad) // as a plain scalar, its lines would be joined
	case strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'"):
		return head + " " + quoteLike(rest[:1], margin, pad)
	case hashInText().MatchString(margin):
		return head + " " + quoteLike(`"`, margin, pad)
	}
	return head + " " + shift(margin, 0, pad)
}

// quoteLike keeps a quoted string one, so that 3.10 does not become the number 3.1.
func quoteLike(quote, value, pad string) string {
	if strings.IndexAny(value, `"'[{&!*`) == 0 || strings.Contains(value, " #") && !hashInText().MatchString(value) || slices.Contains([]string{"true", "false", "null", "~"}, value) {
		return shift(value, 0, pad)
	} else if quote == `"` && !strings.ContainsAny(value, `"\`) {
		return quote + value + quote
	}
	return "'" + strings.ReplaceAll(value, "'", "''") + "'"
}
