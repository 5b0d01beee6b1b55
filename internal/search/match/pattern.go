// Package match finds the lines of a text that match a pattern. It works on bytes and readers, and
// opens nothing.
//
// Work goes to the cheapest stage that can decide: a vector scan for the literals that every match
// must hold, then a lazily built DFA, then package regexp, which defines what is right.
package match

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"paddock/internal/fault"
	"paddock/internal/text"
)

const (
	// MaxPatternBytes is the size of the longest pattern.
	MaxPatternBytes = 8 << 10
	// maxProgramSize bounds the work for each byte of text, which counted repeats multiply.
	maxProgramSize = 32 << 10
)

// Options say how a pattern is read.
type Options struct {
	// Literal takes the pattern as plain text.
	Literal    bool
	IgnoreCase bool
	// Word wants no letter, digit or underscore, of any script, on either side of a match.
	Word bool
	// WholeLine wants a match to reach from the start of a line to its end.
	WholeLine bool
	// Multiline lets a match run over line endings. A CRLF then counts as "\n".
	Multiline bool
	// KeepCR makes the CR of a CRLF a character of its line, as it is to grep.
	KeepCR bool
	// Longest makes Spans prefer the longest match, as POSIX does, to the first alternative.
	Longest bool
}

// Pattern is a compiled pattern. Goroutines may share it; each needs its own Matcher.
type Pattern struct {
	program    *syntax.Prog
	alphabet   *alphabet
	prefilter  *prefilter // nil when no literal is rare enough to pay
	required   Requirement
	keepsCase  bool
	spansLines bool
	keepCR     bool
	// matchesEmpty is set if a match may hold no character, and so lie on no line.
	matchesEmpty bool
	whole        func() *regexp.Regexp
	spans        func() *spanFinder
}

// Compile reads a pattern in the syntax of package regexp.
func Compile(expr string, options Options) (*Pattern, error) {
	return CompileAny([]string{expr}, options)
}

// CompileAny makes a pattern that matches wherever one of exprs does.
func CompileAny(exprs []string, options Options) (*Pattern, error) {
	core, err := parseAny(exprs, options)
	if err != nil {
		return nil, err
	}
	if programSize(core) > maxProgramSize {
		return nil, fault.New(fault.TooLarge, "the pattern's counted repeats make it too large").
			WithHint("use smaller counts, or + and * in their place")
	}
	if options.WholeLine {
		core = concat(&syntax.Regexp{Op: syntax.OpBeginLine}, core, &syntax.Regexp{Op: syntax.OpEndLine})
	}
	p := &Pattern{keepCR: options.KeepCR, spansLines: options.Multiline && anyNode(core, seesPastLine)}
	if !p.keepCR && anyNode(core, names('\r')) {
		// Whoever writes \r is looking for it, so it stays in the line, and $ steps over it.
		p.keepCR, core = true, allowCRBeforeEnd(core)
	}
	tree := core
	if options.Word {
		tree = concat(either(syntax.OpBeginText, nonWord()), core, either(syntax.OpEndText, nonWord()))
	}
	p.program, err = syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, syntaxFault(err)
	}
	p.matchesEmpty = mayBeEmpty(core)
	p.alphabet = newAlphabet(p.program)
	facts := analyse(core.Simplify())
	p.required, p.keepsCase = facts.requirement(), !anyNode(core, foldsCase)
	p.prefilter = newPrefilter(facts, !options.Word && !anyNode(core, isAssertion))
	p.whole = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(tree.String()) })
	p.spans = sync.OnceValue(func() *spanFinder { return newSpanFinder(core, options) })
	return p, nil
}

// Required gives the literals without which a text cannot match.
func (p *Pattern) Required() Requirement { return p.required }

// KeepsCase reports whether a match holds the required literals in the very case that they have.
func (p *Pattern) KeepsCase() bool { return p.keepsCase }

// SpansLines reports whether a match can depend on more than one line.
func (p *Pattern) SpansLines() bool { return p.spansLines }

// NeedsNewline reports whether every match holds a line ending, so that no single line can match.
func (p *Pattern) NeedsNewline() bool {
	return slices.ContainsFunc(p.required, func(anyOf []Phrase) bool {
		return !slices.ContainsFunc(anyOf, func(phrase Phrase) bool {
			return !slices.ContainsFunc(phrase, func(s string) bool { return strings.Contains(s, "\n") })
		})
	})
}

func parseAny(exprs []string, options Options) (*syntax.Regexp, error) {
	flags := syntax.Perl &^ syntax.OneLine
	if options.Literal {
		flags |= syntax.Literal
	}
	if options.IgnoreCase {
		flags |= syntax.FoldCase
	}
	choices := &syntax.Regexp{Op: syntax.OpAlternate}
	size := 0
	for _, expr := range exprs {
		size += len(expr)
		if size > MaxPatternBytes {
			return nil, fault.New(fault.TooLarge, "the pattern is longer than the limit of %d bytes", MaxPatternBytes).
				WithHint("search for a short, distinctive part of it")
		}
		if !utf8.ValidString(expr) {
			return nil, fault.New(fault.InvalidArgument, "the pattern is not valid UTF-8")
		}
		if options.Multiline && !options.KeepCR {
			expr = strings.ReplaceAll(expr, "\r\n", "\n")
		}
		tree, err := syntax.Parse(expr, flags)
		if err != nil {
			return nil, syntaxFault(err)
		}
		if tree.Op == syntax.OpLiteral && len(tree.Rune) == 0 {
			tree = &syntax.Regexp{Op: syntax.OpEmptyMatch}
		}
		choices.Sub = append(choices.Sub, tree)
	}
	switch len(choices.Sub) {
	case 0:
		return &syntax.Regexp{Op: syntax.OpNoMatch}, nil
	case 1:
		return choices.Sub[0], nil
	}
	return choices, nil
}

func syntaxFault(err error) error {
	bad, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	problem := fault.New(fault.InvalidArgument, "the pattern is not a valid regex: %s: %q", bad.Code, text.Clip(bad.Expr, 80))
	for _, start := range []string{"(?=", "(?!", "(?<=", "(?<!", `\1`, `\2`} {
		if strings.HasPrefix(bad.Expr, start) {
			return problem.WithHint("RE2 has no look-around or back-references: match the surrounding text too, or set literal=true for plain text")
		}
	}
	return problem.WithHint(`set literal=true to search for the text as it is, or escape the character with \`)
}
