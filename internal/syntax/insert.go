package syntax

import (
	"bytes"
	"slices"
	"strings"

	"paddock/internal/fault"
)

// Placement is where new text goes, with regard to a symbol.
type Placement string

// The placements.
const (
	InPlace Placement = ""
	Before  Placement = "before"
	After   Placement = "after"
)

// ErrNothingToInsert is the error for an insertion of no text.
func ErrNothingToInsert() error {
	return fault.New(fault.InvalidArgument, "new is empty, so there is nothing to insert").WithHint("to remove the symbol, leave insert out")
}

// InsertBeside returns content with code on lines of its own before the named symbol, with its comment
// and decorators, or after it. Overloads count as one symbol. The code gets the symbol's indent, and
// as many blank lines round it as the symbol has.
func (l *Language) InsertBeside(content []byte, name string, where Placement, code string) (edited []byte, warnings []string, err error) {
	outline, err := l.Outline(content)
	if err != nil {
		return nil, nil, err
	}
	overloads, err := outline.FindAll(name)
	if err != nil {
		return nil, nil, err
	}
	code = WithoutBlankEnds(code)
	if code == "" {
		return nil, nil, ErrNothingToInsert()
	}
	symbol, previous, next := outline.anchor(overloads, where)
	if err := l.checkEnd(content, outline, symbol); err != nil {
		return nil, nil, err
	}
	at, ok := lineBeside(content, symbol, where)
	if !ok {
		return nil, nil, fault.New(fault.Unsupported, "%s shares its line with other code", symbol.Qualified).WithHint("insert with {old,new}")
	}
	gap := strings.Repeat("\n", 1+l.spacing(content, symbol, previous, next, where, code))
	code = string(Indent(content, symbol.DocStart)) + l.indentBeside(content, symbol, code)
	build := func(symbolComma, codeComma string) []byte {
		ending := LineEnding(content, symbol.Start)
		if where == Before {
			return slices.Concat(content[:at], []byte(strings.ReplaceAll(code+codeComma+gap, "\n", ending)), content[at:])
		}
		return slices.Concat(content[:symbol.End], []byte(symbolComma), content[symbol.End:at],
			[]byte(strings.ReplaceAll(gap+code+codeComma, "\n", ending)), content[at:])
	}
	// Members of an enum or an object are parted by commas, and only the grammar knows which these are.
	tries := [][]byte{build("", ""), build("", ","), build(",", "")}
	if bytes.HasPrefix(content[symbol.End:], []byte(",")) && !strings.HasSuffix(code, ",") {
		tries[0], tries[1] = tries[1], tries[0]
	}
	if l.isColumn(symbol) && !strings.HasSuffix(code, ",") {
		tries[0] = build("", ",")
		if where == After && !bytes.HasPrefix(content[symbol.End:], []byte(",")) {
			tries[0] = build(",", "")
		}
	}
	for _, try := range tries {
		if result, err := l.Outline(try); err == nil && result.ErrorLine == 0 {
			return try, repeated(outline, result), nil
		}
	}
	return tries[0], nil, nil
}

// anchor picks the overload to insert beside, and gives the symbols of its scope before and after it.
// A prototype far from its definition is passed over.
func (o *Outline) anchor(overloads []*Symbol, where Placement) (symbol, previous, next *Symbol) {
	defined := prefer(slices.Clone(overloads), func(s *Symbol) bool { return !s.Declared })
	symbol = defined[0]
	if where == After {
		symbol = defined[len(defined)-1]
	}
	for {
		previous, next = o.siblings(symbol)
		if where != Before || !slices.Contains(overloads, previous) {
			return symbol, previous, next
		}
		symbol = previous
	}
}

func (o *Outline) siblings(symbol *Symbol) (previous, next *Symbol) {
	for i := range o.Symbols {
		switch other := &o.Symbols[i]; {
		case other.Start >= symbol.End && other.Depth == symbol.Depth:
			return previous, other
		case other.Start >= symbol.End && other.Depth < symbol.Depth:
			return previous, nil
		case other.Depth < symbol.Depth:
			previous = nil
		case other.Depth == symbol.Depth && other.End <= symbol.DocStart:
			previous = other
		}
	}
	return previous, nil
}

// lineBeside gives the start of a symbol's first line, or the end of its last. ok is false if a new
// line there would not be next to the symbol, in its scope.
func lineBeside(content []byte, symbol *Symbol, where Placement) (at int, ok bool) {
	if where == Before {
		at = LineStart(content, symbol.DocStart)
		return at, !bytes.ContainsAny(content[at:symbol.DocStart], "{([;:,")
	}
	rest, _, _ := bytes.Cut(content[symbol.End:], []byte{'\n'})
	rest = bytes.TrimSuffix(rest, []byte{'\r'})
	tail := strings.TrimLeft(string(rest), " \t,;")
	return symbol.End + len(rest), tail == "" || hasAnyPrefix(tail, "//", "#", "--") || strings.HasPrefix(tail, "/*") && strings.HasSuffix(tail, "*/")
}

// Extent bounds a symbol with its comment, and with its first and last lines unless it shares them.
func (s *Symbol) Extent(content []byte) (start, end int) {
	start, end = s.DocStart, s.End
	if StartsLine(content, start) {
		start = LineStart(content, start)
	}
	if at, ok := lineBeside(content, s, After); ok {
		end = max(at, blankLineEnd(content, at))
	}
	return start, end
}

// spacing gives the number of blank lines to put between the symbol and its new neighbour.
func (l *Language) spacing(content []byte, symbol, previous, next *Symbol, where Placement, code string) int {
	var gaps [][]byte
	if previous != nil && previous.Kind.IsValue() == symbol.Kind.IsValue() {
		gaps = append(gaps, content[previous.End:symbol.DocStart])
	}
	if next != nil && next.Kind.IsValue() == symbol.Kind.IsValue() && next.DocStart >= symbol.End {
		gaps = append(gaps, content[symbol.End:next.DocStart])
	}
	if where == After {
		slices.Reverse(gaps)
	}
	for _, gap := range gaps {
		if len(bytes.Trim(gap, " \t\r\n,;")) == 0 && (BlankLines(gap) > 0 || symbol.Kind.IsValue() || !strings.Contains(code, "\n") && symbol.Line == symbol.EndLine) {
			return min(BlankLines(gap), 2)
		}
	}
	switch {
	case symbol.Kind.IsValue() && symbol.Line == symbol.EndLine:
		return 0
	case l.Name == "python" && symbol.Depth == 0:
		return 2 // PEP 8
	}
	return 1
}

// BlankLines counts the whole lines of white space in the text between two things.
func BlankLines(gap []byte) (count int) {
	_, rest, _ := bytes.Cut(gap, []byte{'\n'})
	for line := range bytes.Lines(rest) {
		if len(bytes.TrimSpace(line)) == 0 && line[len(line)-1] == '\n' {
			count++
		}
	}
	return count
}

// indentBeside indents the later lines of code as those of a definition in the symbol's place.
func (l *Language) indentBeside(content []byte, symbol *Symbol, code string) string {
	bare := strings.TrimLeft(code, " \t")
	own := code[:len(code)-len(bare)]
	if own == string(Indent(content, symbol.DocStart)) {
		return bare
	}
	if hasAnyPrefix(bare, "@", "#", "/", "[") {
		// The definition is among the later lines, so they must not be measured against a body.
		room := slices.Concat(content[:symbol.DocStart], content[symbol.End:])
		return l.indentToPlace(bare, own, room, symbol.DocStart, symbol.DocStart)
	}
	return l.indentToPlace(bare, own, content, symbol.Start, symbol.End)
}

// repeated names the definitions that an insertion has made a second copy of.
func repeated(before, after *Outline) (warnings []string) {
	had, added := map[string]bool{}, map[string]int{}
	for _, symbol := range before.Symbols {
		had[symbol.Qualified+symbol.Signature] = true
		added[symbol.Qualified+symbol.Signature]--
	}
	for _, symbol := range after.Symbols {
		key := symbol.Qualified + symbol.Signature
		added[key]++
		if had[key] && added[key] == 1 && !symbol.Declared {
			return []string{symbol.Qualified + " is now defined twice"}
		}
	}
	return nil
}
