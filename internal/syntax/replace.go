package syntax

import (
	"bytes"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/syntax/sitter"
	"paddock/internal/text"
)

// ReplaceSymbol returns content with the named symbol replaced by code, in the file's line endings and
// indented to the symbol's place. The symbol's comment stays unless code starts with one, and its
// decorators stay unless code has its own. Empty code removes all three, and their lines. The warnings
// name what the symbol had and has no longer.
func (l *Language) ReplaceSymbol(content []byte, name, code string) (edited []byte, warnings []string, err error) {
	outline, err := l.Outline(content)
	if err != nil {
		return nil, nil, err
	}
	symbol, err := outline.Find(name)
	if err != nil {
		return nil, nil, err
	}
	if symbol.Kind == Rule && !isWholeSelector(name, symbol, content) {
		return nil, nil, fault.New(fault.NotFound, "no rule has just the selector %q", text.Clip(name, maxName)).WithHint("nearest: %s", Candidates([]*Symbol{symbol}))
	}
	code = WithoutBlankEnds(code)
	if recommented, bare, ok := l.takeFinalComment(content, symbol, code); ok {
		return l.ReplaceSymbol(recommented, name, bare)
	}
	if startsWith(content, symbol.End, ",") || l.isColumn(symbol) {
		code = strings.TrimRight(strings.TrimSuffix(code, ","), " \t")
	}
	if err := l.checkExtent(content, outline, symbol, code); err != nil {
		return nil, nil, err
	}
	if code == "" {
		return l.without(content, outline, symbol), nil, nil
	}
	old, start := placed{symbol, content, outline}, replacedFrom(content, symbol, strings.TrimLeft(code, " \t"))
	next, first := l.splice(old, start, code)
	if !first && start > symbol.DocStart {
		// Code puts another definition in front, which must not get the symbol's comment and decorators.
		start = symbol.DocStart
		next, _ = l.splice(old, start, code)
	}
	if next.Symbol != nil && start < symbol.Start && next.DecoratorStart == next.Start {
		kept := l.decoratorsOf(old)
		if next.DocStart == next.Start && !first {
			kept = content[symbol.DocStart:symbol.Start]
		}
		edited = slices.Concat(next.content[:next.Start], kept, next.content[next.Start:])
		next, _ = l.successor(symbol, edited, start, len(edited)-(len(content)-symbol.End))
	}
	return next.content, l.losses(old, next), nil
}

// takeFinalComment moves a comment that ends code to the end of the symbol's last line, in place of the
// one there. Left in code, it would repeat that comment, or swallow the symbol's comma.
func (l *Language) takeFinalComment(content []byte, symbol *Symbol, code string) (recommented []byte, bare string, ok bool) {
	rest, _, _ := bytes.Cut(content[symbol.End:], []byte{'\n'})
	tail, lastLine := strings.TrimSuffix(string(rest), "\r"), strings.LastIndexByte(code, '\n')+1
	if strings.TrimSpace(tail) == "" || !strings.ContainsAny(code[lastLine:], "/#-") {
		return nil, "", false
	}
	lineEnd, marks := symbol.End+len(tail), len(strings.TrimRight(tail[:len(tail)-len(strings.TrimLeft(tail, " \t,;"))], " \t"))
	if old := l.commentEndingAt(content, trimEnd(content, symbol.End, lineEnd, "")); strings.Trim(tail[:max(old-symbol.End, 0)], " \t,;") != "" ||
		old < symbol.End && strings.Trim(tail, " \t,;") != "" {
		return nil, "", false // other code follows
	}
	at := l.commentEndingAt(slices.Concat(content[:symbol.Start], []byte(code), content[lineEnd:]), symbol.Start+len(code)) - symbol.Start
	if at <= lastLine || strings.TrimSpace(code[lastLine:at]) == "" {
		return nil, "", false
	}
	bare = strings.TrimRight(code[:at], " \t")
	return slices.Concat(content[:symbol.End+marks], []byte(code[len(bare):]), content[lineEnd:]), bare, true
}

// commentEndingAt gives the start of the comment whose text ends at an offset, or -1.
func (l *Language) commentEndingAt(content []byte, end int) int {
	found, _, err := l.marksIn(content, false)
	if err != nil {
		return -1
	}
	for _, at := range found.prefaces {
		if !at.isDecorator && trimEnd(content, at.start, at.end, "") == end {
			return at.start
		}
	}
	return -1
}

// isWholeSelector keeps ".b" from standing for the rule ".a .b", or for that of the element b.
func isWholeSelector(name string, rule *Symbol, content []byte) bool {
	return strings.Contains(string(ParseSymbolName(name)), string(ParseSymbolName(rule.Name))) &&
		(name != "."+rule.Name || bytes.Contains(content[rule.Start:rule.End], []byte(name)))
}

// isColumn reports whether a symbol is one of SQL's, where a stray or missing comma gets no warning.
func (l *Language) isColumn(symbol *Symbol) bool { return l.Name == "sql" && symbol.Kind == Field }

// without removes a symbol, with its lines and its comma.
func (l *Language) without(content []byte, outline *Outline, symbol *Symbol) []byte {
	hasComma, end := startsWith(content, symbol.End, ","), symbol.End
	if hasComma {
		end++
	}
	start, end := WholeLines(content, symbol.DocStart, end)
	if previous, _ := outline.siblings(symbol); l.isColumn(symbol) && !hasComma && previous != nil {
		if before := bytes.TrimLeft(content[previous.End:start], " \t\r\n"); bytes.HasPrefix(before, []byte(",")) {
			return slices.Concat(content[:start-len(before)], before[1:], content[end:])
		}
	}
	return slices.Concat(content[:start], content[end:])
}

// WithoutBlankEnds gives a client's text with LF endings, from its first line that is not blank to its last.
func WithoutBlankEnds(typed string) string {
	typed = strings.TrimRight(strings.ReplaceAll(typed, "\r\n", "\n"), " \t\r\n")
	first := len(typed) - len(strings.TrimLeft(typed, " \t\r\n"))
	return typed[strings.LastIndexByte(typed[:first], '\n')+1:]
}

// replacedFrom gives where code takes over, by what it starts with.
func replacedFrom(content []byte, symbol *Symbol, code string) int {
	onLine := symbol.Start - len(bytes.TrimLeft(content[LineStart(content, symbol.Start):symbol.Start], " \t"))
	switch {
	case hasAnyPrefix(code, "@", "#[", "[", "__attribute__", "__declspec", "//go:") && symbol.DecoratorStart < symbol.Start:
		return symbol.DecoratorStart
	case hasAnyPrefix(code, "@", "#[", "["):
	case hasAnyPrefix(code, "//", "/*", "-- ", "---", "<!--", "# ", "#\n", "##") || content[symbol.DocStart] == code[0] && !IsWordByte(code[0]) && code[0] != '<':
		return symbol.DocStart
	}
	if strings.HasPrefix(code, string(content[onLine:symbol.Start])) {
		return onLine // code repeats what leads the line, as Ruby's "private"
	}
	return symbol.Start
}

// splice puts code in the place of old from start on.
func (l *Language) splice(old placed, start int, code string) (next placed, first bool) {
	content, bare := old.content, strings.TrimLeft(code, " \t")
	if own, indent := code[:len(code)-len(bare)], string(Indent(content, start)); own != indent {
		bare = l.indentToPlace(bare, own, content, start, old.End)
	}
	bare = strings.ReplaceAll(bare, "\n", LineEnding(content, start))
	return l.successor(old.Symbol, slices.Concat(content[:start], []byte(bare), content[old.End:]), start, start+len(bare))
}

const useOldAndNew = "edit it with {old,new}"

// checkExtent refuses a replacement that may take away more than the symbol.
func (l *Language) checkExtent(content []byte, outline *Outline, symbol *Symbol, code string) error {
	for i := range outline.Symbols {
		other := &outline.Symbols[i]
		shares := other.Depth == symbol.Depth && other.Name != symbol.Name && other.Start < symbol.End && symbol.Start < other.End
		if shares && IndexWord([]byte(code), other.Name, 0) < 0 {
			return fault.New(fault.Ambiguous, "the declaration of %s also declares %s, which would be lost", symbol.Name, other.Name).WithHint(useOldAndNew)
		}
	}
	return l.checkEnd(content, outline, symbol)
}

// checkEnd refuses a symbol whose end is in doubt.
func (l *Language) checkEnd(content []byte, outline *Outline, symbol *Symbol) error {
	if outline.ErrorLine == 0 {
		return nil
	}
	// With a bracket left open, a definition runs on over those after it.
	problems, err := l.problemsIn(content)
	for _, problem := range problems {
		if problem.Offset >= symbol.Start && problem.Offset <= symbol.End {
			return fault.New(fault.Ambiguous, "%s has a syntax error at line %d, so where it ends is not certain",
				symbol.Qualified, NewLocator(content).Line(problem.Offset)).WithHint(useOldAndNew)
		}
	}
	return err
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// startsAtMargin tells code written at the margin from code copied from its place with only its
// first line's indent left off: the later lines of that are no further left than those of old.
func startsAtMargin(code string, old []byte, indent string) bool {
	floor := leastIndent(string(old))
	if floor < len(indent) && EndsAlike(code, old) {
		return false // old is indented unevenly, as with both tabs and spaces
	}
	if floor < len(indent) || !strings.Contains(string(old), "\n") {
		floor = len(indent)
	}
	if strings.HasSuffix(strings.TrimSpace(strings.SplitN(code, "\n", 2)[0]), ":") {
		floor = max(floor, len(indent)+1)
	}
	return leastIndent(code) < floor
}

// EndsAlike reports whether code and old have several lines and the same last one, indent included.
func EndsAlike(code string, old []byte) bool {
	at := bytes.LastIndexByte(old, '\n')
	return at >= 0 && strings.HasSuffix(code, string(old[at:]))
}

// leastIndent gives the least indent of the lines after the first that are not blank.
func leastIndent(code string) int {
	least := len(code)
	for _, line := range strings.Split(code, "\n")[1:] {
		if bare := strings.TrimLeft(line, " \t\r"); bare != "" {
			least = min(least, len(line)-len(bare))
		}
	}
	return least
}

// indentToPlace indents code that is to replace content[start:end], and whose first line was indented
// by own. The lines of a string stay as they are and do not count, since their indent is part of its value.
func (l *Language) indentToPlace(code, own string, content []byte, start, end int) string {
	lines, indent := strings.Split(code, "\n"), string(Indent(content, start))
	inString := l.inStrings(slices.Concat(content[:start], []byte(code), content[end:]), start, len(code))
	free, movable, at := []string{lines[0]}, []int(nil), 0
	for i := 1; i < len(lines); i++ {
		at += len(lines[i-1]) + 1
		if lines[i] != "" && !inString[at] {
			free, movable = append(free, lines[i]), append(movable, i)
		}
	}
	if own != "" || startsAtMargin(strings.Join(free, "\n"), content[start:end], indent) {
		for _, i := range movable {
			lines[i] = indent + strings.TrimPrefix(lines[i], own)
		}
	}
	return strings.Join(lines, "\n")
}

// inStrings marks which of size bytes from start lie inside a string. A docstring is laid out as code.
func (l *Language) inStrings(content []byte, start, size int) []bool {
	marks := make([]bool, size)
	tree, err := l.Parse(content, sitter.Request{Nodes: true})
	for i := uint32(1); err == nil && int(i) < len(tree.Nodes); i++ {
		node, above := tree.Nodes[i], tree.Nodes[i-1]
		if !IsQuoted(l.Grammar().Info(node.Kind)) {
			continue
		}
		if above.Start != node.Start || above.End != node.End || l.Grammar().Info(above.Kind).Name != "expression_statement" {
			for at := max(int(node.Start)+1-start, 0); at < min(int(node.End)-start, size); at++ {
				marks[at] = true
			}
		}
		i = node.Next - 1
	}
	return marks
}

// IsQuoted reports whether white space counts inside this kind of node, as it does in a string.
func IsQuoted(kind sitter.KindInfo) bool {
	return kind.Named && kind.Name != "concatenated_string" && kind.Name != "chained_string" &&
		slices.ContainsFunc([]string{"string", "char", "character", "heredoc", "regex", "quoted", "sigil", "charlist"}, func(word string) bool {
			return strings.Contains("_"+kind.Name+"_", "_"+word+"_")
		})
}

// WholeLines widens a span that has its lines to itself over them, and over one blank line if that
// would leave two together.
func WholeLines(content []byte, start, end int) (from, to int) {
	from, to = LineStart(content, start), blankLineEnd(content, end)
	if trimEnd(content, from, start, "") != from || to < 0 {
		return start, end
	}
	if from == 0 || blankLineEnd(content, LineStart(content, from-1)) == from {
		if to == len(content) && from > 0 {
			return LineStart(content, from-1), to
		}
		to = max(to, blankLineEnd(content, to))
	}
	return from, to
}

// blankLineEnd gives the start of the next line if only white space lies between, else -1.
func blankLineEnd(content []byte, at int) int {
	for ; at < len(content); at++ {
		if content[at] == '\n' {
			return at + 1
		}
		if !isSpace(content[at]) {
			return -1
		}
	}
	return at
}
