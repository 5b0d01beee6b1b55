package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/text"
)

const maxCandidates = 8

// SymbolName is a symbol's name as a client wrote it, in the form of Symbol.Qualified.
type SymbolName string

// ParseSymbolName takes the usual spellings: Type.method, Type::method, Type#method, Type->method,
// (*Type).method, method() and Elixir's function/2.
func ParseSymbolName(name string) SymbolName {
	name, _ = cutArity(strings.TrimSpace(name))
	if !strings.Contains(name, "operator") {
		name = strings.ReplaceAll(strings.TrimSuffix(name, "()"), "->", ".")
	}
	if receiver, method, ok := strings.Cut(name, ")."); ok && strings.HasPrefix(name, "(") {
		name = scopeName([]byte(receiver[strings.LastIndexByte(receiver, ' ')+1:])) + method
	}
	name = strings.ReplaceAll(name, "::", ".")
	// A JavaScript private name starts with "#".
	if at := strings.IndexByte(name, '#'); at > 0 && name[at-1] != '.' {
		name = name[:at] + "." + name[at+1:]
	}
	return SymbolName(strings.TrimPrefix(name, "."))
}

// Last is the name without what qualifies it. It stands in the text of any file that defines it.
func (n SymbolName) Last() string { return string(n[strings.LastIndexByte(string(n), '.')+1:]) }

// Names reports whether n is the symbol's qualified name, or the last parts of it.
func (n SymbolName) Names(symbol *Symbol) bool {
	front, ok := strings.CutSuffix(symbol.Qualified, string(n))
	if !ok && symbol.Kind == Method {
		front, ok = strings.CutSuffix(symbol.Qualified, strings.Replace(string(n), ":", ".", 1)) // Lua's Type:method
	}
	if !ok && symbol.Kind == Element {
		front, ok = strings.CutSuffix(symbol.Qualified, strings.TrimPrefix(string(n), "#"))
	}
	if !ok && symbol.Kind == Variable {
		front, ok = strings.CutSuffix(symbol.Qualified, n.asTerraformBlock())
	}
	return ok && (front == "" || front[len(front)-1] == '.')
}

// asTerraformBlock spells a reference to an input or a local value by the block that declares it.
func (n SymbolName) asTerraformBlock() string {
	switch object, name, _ := strings.Cut(string(n), "."); object {
	case "var":
		return "variable." + name
	case "local":
		return "locals." + name
	}
	return string(n)
}

// Find gives the one symbol that name means. A whole qualified name beats the end of one, and a
// definition beats a declaration. "name:LINE" picks the overload that spans that line.
func (o *Outline) Find(name string) (*Symbol, error) {
	best, _, err := o.lookUp(name)
	if err != nil {
		return nil, err
	} else if len(best) > 1 {
		return nil, ambiguous(name, best)
	}
	return best[0], nil
}

// FindAll is Find with the symbol's overloads and prototypes, in source order.
func (o *Outline) FindAll(name string) ([]*Symbol, error) {
	best, named, err := o.lookUp(name)
	if err != nil {
		return nil, err
	} else if slices.ContainsFunc(best, func(s *Symbol) bool { return s.Qualified != best[0].Qualified }) {
		return nil, ambiguous(name, best)
	}
	return slices.DeleteFunc(named, func(s *Symbol) bool {
		return s.Qualified != best[0].Qualified || s.Declared && !best[0].Declared && !s.Kind.IsCallable()
	}), nil
}

func ambiguous(name string, symbols []*Symbol) error {
	return fault.New(fault.Ambiguous, "%q names %d symbols", text.Clip(string(ParseSymbolName(name)), maxName), len(symbols)).
		WithHint("use one of: %s", Candidates(symbols))
}

// lookUp gives all the symbols that name may mean, and the likeliest of them.
func (o *Outline) lookUp(name string) (best, named []*Symbol, err error) {
	line := 0
	if at := strings.LastIndexByte(name, ':'); at > 0 {
		if number, err := strconv.Atoi(name[at+1:]); err == nil {
			name, line = name[:at], number
		}
	}
	wanted := ParseSymbolName(name)
	named = o.named(wanted)
	if len(named) == 0 {
		return nil, nil, o.notFound(wanted)
	}
	if _, arity := cutArity(strings.TrimSpace(name)); arity >= 0 {
		taking := slices.DeleteFunc(slices.Clone(named), func(s *Symbol) bool { return !s.takes(arity) })
		if len(taking) == 0 {
			return nil, nil, fault.New(fault.NotFound, "no %q takes %d arguments", text.Clip(string(wanted), maxName), arity).
				WithHint("use one of: %s", Candidates(named))
		}
		named = taking
	}
	if line != 0 {
		spanning := slices.DeleteFunc(slices.Clone(named), func(s *Symbol) bool { return line < s.DocLine || line > s.EndLine })
		if len(spanning) == 0 {
			return nil, nil, fault.New(fault.NotFound, "no symbol %q spans line %d", text.Clip(string(wanted), maxName), line).
				WithHint("use one of: %s", Candidates(named))
		}
		named = spanning
	}
	return wanted.Likeliest(slices.Clone(named)), named, nil
}

func (o *Outline) named(wanted SymbolName) (named []*Symbol) {
	for i := range o.Symbols {
		if wanted.Names(&o.Symbols[i]) {
			named = append(named, &o.Symbols[i])
		}
	}
	if len(named) > 0 || !o.anyCase {
		return named
	}
	for i, symbol := range o.Symbols {
		if SymbolName(strings.ToLower(string(wanted))).Names(&Symbol{Qualified: strings.ToLower(symbol.Qualified)}) {
			named = append(named, &o.Symbols[i])
		}
	}
	return named
}

// Likeliest keeps those of some symbols that n most likely means.
func (n SymbolName) Likeliest(symbols []*Symbol) []*Symbol {
	symbols = prefer(symbols, func(s *Symbol) bool { return !s.Declared })
	symbols = prefer(symbols, func(s *Symbol) bool { return s.Qualified == string(n) })
	return prefer(symbols, func(s *Symbol) bool { return !s.isNamedAfterOwner() })
}

// isNamedAfterOwner reports whether this is a constructor that shares its class's name.
func (s *Symbol) isNamedAfterOwner() bool {
	return s.Kind.IsCallable() && SymbolName(s.Name+"."+s.Name).Names(s)
}

func prefer(symbols []*Symbol, better func(*Symbol) bool) []*Symbol {
	if !slices.ContainsFunc(symbols, better) {
		return symbols
	}
	return slices.DeleteFunc(symbols, func(s *Symbol) bool { return !better(s) })
}

// Candidates lists the first few symbols, each by a name that picks it alone.
func Candidates(symbols []*Symbol) string {
	var list []string
	for _, symbol := range symbols[:min(len(symbols), maxCandidates)] {
		list = append(list, fmt.Sprintf("%s:%d (%s)", symbol.Qualified, symbol.Line, text.Clip(symbol.Signature, 80)))
	}
	if len(symbols) > maxCandidates {
		list = append(list, fmt.Sprintf("and %d more", len(symbols)-maxCandidates))
	}
	return strings.Join(list, ", ")
}

func (o *Outline) notFound(wanted SymbolName) error {
	err := fault.New(fault.NotFound, "no symbol %q in this file", text.Clip(string(wanted), maxName))
	if o.ErrorLine != 0 {
		err.Message += fmt.Sprintf(", which has a syntax error at line %d", o.ErrorLine)
	}
	if near := o.Nearest(wanted); len(near) > 0 {
		return err.WithHint("nearest: %s; ast_symbols lists them all", strings.Join(near, ", "))
	}
	return err.WithHint("ast_symbols with path lists the file's symbols, and with name looks in every file")
}

// Nearest gives up to five qualified names that wanted may be a slip for, the likeliest first.
func (o *Outline) Nearest(wanted SymbolName) []string {
	last := strings.ToLower(text.Clip(wanted.Last(), maxName))
	distances := map[string]int{}
	var names []string
	for i := range o.Symbols {
		symbol := &o.Symbols[i]
		name := strings.ToLower(symbol.Name)
		distance := editDistance(last, name)
		overlaps := min(len(name), len(last)) >= 3 && (strings.Contains(name, last) || strings.Contains(last, name))
		if _, seen := distances[symbol.Qualified]; !seen && (overlaps || distance <= (len(last)+1)/3+min(1, len(last)/4)) {
			distances[symbol.Qualified] = distance
			names = append(names, symbol.Qualified)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return names[:min(len(names), 5)]
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
