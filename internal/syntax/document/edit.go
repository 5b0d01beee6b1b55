package document

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/syntax"
	"paddock/internal/text"
)

// splice replaces content[start:end] with text, whose lines end in LF.
type splice struct {
	start, end int
	text       string
}

// editor makes one edit. Its Node spans the whole target.
type editor struct {
	*Document
	Node
	target part
	where  syntax.Placement
	// commentStart takes in the comment above the target.
	commentStart int
	warnings     []string
}

const useOldAndNew = "edit it with {old,new}"

// Edit returns the text with what name means replaced by typed, or with typed put before or after it.
// A replacement may have the key, dash, header or heading, or be only what follows that. An empty
// one removes the part with its comment.
func (d *Document) Edit(name string, where syntax.Placement, typed string) (edited []byte, warnings []string, err error) {
	if d.Problem != nil {
		return nil, nil, fault.New(fault.Unsupported, "the file %s", d.describeProblem()).WithHint(useOldAndNew)
	}
	parts, err := d.find(name)
	if err != nil {
		return nil, nil, err
	} else if len(parts) > 1 {
		return nil, nil, d.ambiguous(name, parts)
	}
	target := parts[0]
	e := &editor{Document: d, Node: d.Nodes[target.first], target: target, where: where, commentStart: d.docStart(target.first)}
	e.End = d.Nodes[target.last].End
	if d.template && (e.Shape != Scalar || e.End > lineEnd(d.content, e.Start) || e.End == e.ValueStart) {
		return nil, nil, fault.New(fault.Unsupported, "the file is a template, so where %s ends is not certain", target.qualified).WithHint(useOldAndNew)
	}
	if !e.isSpeltOut(name) {
		e.warn("%s was taken to mean %s", name, target.qualified)
	}
	change, err := e.plan(syntax.WithoutBlankEnds(typed))
	if err != nil {
		return nil, nil, err
	}
	change.text = strings.ReplaceAll(change.text, "\n", syntax.LineEnding(d.content, e.Start))
	edited = slices.Concat(d.content[:change.start], []byte(change.text), d.content[change.end:])
	if err := e.verify(change, edited); err != nil {
		return nil, nil, err
	}
	return edited, e.warnings, nil
}

// isSpeltOut reports whether name has the target's whole path, or for a section its whole heading.
func (e *editor) isSpeltOut(name string) bool {
	if e.format != Markdown {
		return e.target.whole
	}
	return strings.Contains(strings.ToLower(headingText([]byte(name))), strings.ToLower(e.Name))
}

func (e *editor) warn(format string, args ...any) {
	e.warnings = append(e.warnings, fmt.Sprintf(format, args...))
}

func (e *editor) plan(typed string) (splice, error) {
	switch {
	case typed == "" && e.where != syntax.InPlace:
		return splice{}, syntax.ErrNothingToInsert()
	case typed == "":
		return e.removal(), nil
	case e.format == Markdown:
		return e.planSection(typed), nil
	case e.inline || e.format == JSONLines:
		return e.planInline(typed)
	case e.format == TOML:
		return e.planTOML(typed)
	}
	return e.planYAML(typed)
}

func (e *editor) removal() splice {
	_, next := e.neighbours(e.target.first, e.target.last)
	switch {
	case e.inline:
		return e.inlineRemoval()
	case e.Kind == Stream && next >= 0:
		return splice{e.commentStart, e.docStart(next), ""}
	case !syntax.StartsLine(e.content, e.Start) && next >= 0:
		return splice{e.Start, e.Nodes[next].Start, ""} // the next key takes its place after the dash
	}
	start, end := syntax.WholeLines(e.content, e.commentStart, lineEnd(e.content, e.End))
	return splice{start, end, ""}
}

// placeLines puts text, whose later lines are indented already, where the edit asks for it.
func (e *editor) placeLines(text string, blankLines int) splice {
	indent := strings.Repeat(" ", column(e.content, e.Start))
	if syntax.StartsLine(e.content, e.Start) {
		indent = string(syntax.Indent(e.content, e.Start))
	}
	gap := strings.Repeat("\n", 1+blankLines)
	switch {
	case e.where == syntax.After:
		end := lineEnd(e.content, e.End)
		return splice{end, end, gap + indent + text}
	case e.where == syntax.Before && syntax.StartsLine(e.content, e.Start):
		start := syntax.LineStart(e.content, e.commentStart)
		return splice{start, start, indent + text + gap}
	case e.where == syntax.Before:
		return splice{e.Start, e.Start, text + "\n" + indent}
	case e.format != Markdown && strings.HasPrefix(text, e.format.commentMark()):
		return splice{e.commentStart, e.End, text}
	}
	return splice{e.Start, e.End, text}
}

// spacing is 1 if a blank line parts the target from its neighbour on the side of the edit, else 0.
func (e *editor) spacing() int {
	before, after := e.neighbours(e.target.first, e.target.last)
	var gap []byte
	if after >= 0 && (e.where == syntax.After || before < 0) && e.Nodes[after].Kind == e.Kind {
		gap = e.content[e.End:max(e.End, e.Nodes[after].Start)]
	} else if before >= 0 {
		gap = e.content[min(e.Nodes[before].End, e.Start):e.Start]
	}
	return min(syntax.BlankLines(gap), 1)
}

// startsWithKey reports whether typed opens with the target's own key, quoted or not.
func (e *editor) startsWithKey(typed string) bool {
	rest, ok := strings.CutPrefix(strings.TrimLeft(typed, space+`"'`), e.Name)
	rest = strings.TrimLeft(rest, ` "'`)
	if e.format == TOML {
		return ok && e.Kind == Key && strings.HasPrefix(rest, "=")
	}
	return ok && e.Kind == Key && strings.HasPrefix(rest, ":") && (e.format != YAML || len(rest) == 1 || rest[1] <= ' ' || e.inline)
}

// fragment parses typed text by itself. It is nil if that is not valid.
func (e *editor) fragment(typed string) *Document {
	format := e.format
	if format.isJSON() {
		format = JSONC
	}
	d, err := format.Parse([]byte(typed))
	if err != nil || d.Problem != nil {
		return nil
	}
	return d
}

func (e *editor) unclear(readings string) error {
	key := strings.TrimSpace(string(text.Clip(e.content[e.Start:e.ValueStart], maxName)))
	return fault.New(fault.Ambiguous, "new could be %s", readings).
		WithHint("start it with %s to set the value; to rename or replace the key, use {old,new}", oneLine(key))
}

// verify refuses an edit that breaks the file or reaches beyond its splice, and warns of what went with it.
func (e *editor) verify(change splice, edited []byte) error {
	next, err := e.format.Parse(edited)
	if err != nil {
		return err
	}
	if problem := cmp.Or(next.Problem, next.problemSince(e.Document)); problem != nil {
		line := edited[syntax.LineStart(edited, problem.Offset):lineEnd(edited, problem.Offset)]
		return fault.New(fault.InvalidArgument, "the result would not be valid %s: %s, at %q", e.format, problem.Message, text.Clip(oneLine(string(text.Clip(line, maxName))), maxPreview)).
			WithHint("correct new, or use {old,new}, which writes any text")
	}
	from := func(d *Document, offset int) int {
		// A YAML document starts where its first key does, and is no part of an edit there.
		return max(e.Parent+1, sort.Search(len(d.Nodes), func(i int) bool { return d.Nodes[i].Start >= offset }))
	}
	if e.Kind == Stream || len(next.Nodes) > 0 && next.Nodes[0].Kind == Stream != (e.Nodes[0].Kind == Stream) {
		return e.verifyStream()
	}
	// Nodes[first:oldEnd] have become next.Nodes[first:newEnd].
	first, oldEnd := from(e.Document, change.start), from(e.Document, change.end)
	newEnd := len(next.Nodes) - (len(e.Nodes) - oldEnd)
	if newEnd < first || from(next, change.start) != first || from(next, change.start+len(change.text)) != newEnd {
		return fault.New(fault.InvalidArgument, "the new text would run into what is round %s", e.target.qualified).
			WithHint("close its code fences and quotes, or use {old,new}")
	}
	for i := oldEnd; i < len(e.Nodes); i++ {
		parent, now := e.Nodes[i].Parent, next.Nodes[i-oldEnd+newEnd].Parent
		if parent >= oldEnd {
			parent += newEnd - oldEnd
		}
		if parent == now {
			continue
		}
		moved := fmt.Sprintf("%s becomes %s", e.qualified(i), next.qualified(i-oldEnd+newEnd))
		if e.format != Markdown {
			return fault.New(fault.InvalidArgument, "with the new text, %s", moved).WithHint("put it elsewhere, or use {old,new}")
		}
		e.warn("%s; check the heading's level", moved)
		break
	}
	return e.compare(next, first, oldEnd, newEnd)
}

// verifyStream lets only an edit of a whole YAML document change their number.
func (e *editor) verifyStream() error {
	if e.Kind == Stream {
		return nil
	}
	return fault.New(fault.InvalidArgument, "the edit would add or empty a whole document").WithHint(useOldAndNew)
}

// compare checks the nodes that an edit brought against those that it took away.
func (e *editor) compare(next *Document, first, oldEnd, newEnd int) error {
	brought, top := map[string]bool{}, []string(nil)
	siblings := map[string]int{}
	if e.format.isJSON() && e.Kind == Key { // the other parsers refuse a duplicate themselves
		for _, name := range next.namesIn(e.Parent) {
			siblings[name]++
		}
	}
	for _, node := range next.Nodes[first:newEnd] {
		brought[node.Name] = true
		if node.Parent != e.Parent {
			continue
		}
		top = append(top, node.Name)
		if siblings[node.Name] > 1 && node.Name != "//" && (e.where != syntax.InPlace || node.Name != e.Name) {
			return fault.New(fault.InvalidArgument, "the key %q is there already", text.Clip(node.Name, maxName)).WithHint("name it as symbol to replace it")
		}
	}
	sameStart := first == e.target.first
	if e.where != syntax.InPlace || sameStart && first == newEnd {
		return nil
	}
	renamed := sameStart && e.Kind != Item && len(top) > 0 && !slices.Contains(top, e.Name)
	if renamed {
		e.warn("%s is now %s", e.Name, top[0])
	}
	var lost []string
	for i := max(first, e.target.first+1); i < oldEnd; i++ {
		if node := e.Nodes[i]; (node.Kind == Section || node.Kind == Table) && !brought[node.Name] {
			lost = append(lost, node.Name)
		}
	}
	if len(lost) > 0 {
		e.warn("%s no longer has %s", e.target.qualified, strings.Join(lost, ", "))
	}
	return nil
}
