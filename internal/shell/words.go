package shell

import (
	"cmp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
)

// Word expansion follows POSIX XCU 2.6, after bash's brace expansion. mvdan.cc/sh's package expand does
// only braces and arithmetic: it has no limit on a word's size, so ${a//?/$a} could exhaust memory.

// quoting is where a part of a word stands.
type quoting uint8

const (
	bare quoting = iota
	// inDefault is the bare word of ${name:-word}, whose own blanks split it.
	inDefault
	inQuotes
	inDocument
)

type piece struct {
	text   string
	quoted bool
}

// expansion builds the fields of some words, or without split, one text.
type expansion struct {
	*shell
	split  bool
	fields []string
	// pieces make up the current field. One empty piece, as from "", is enough to make a field.
	pieces []piece
	// afterBlank is set if a blank ended the last field, so that a separator next ends no other.
	afterBlank bool
	size       int
}

// fields expands words as the arguments of a command.
func (sh *shell) fields(words []*syntax.Word) ([]string, error) {
	e := expansion{shell: sh, split: true, fields: make([]string, 0, len(words))}
	defer e.release()
	for _, word := range words {
		if err := e.braces(word); err != nil {
			return nil, err
		}
	}
	return e.fields, sh.Err()
}

// text expands a word with no splitting and no globs.
func (sh *shell) text(word *syntax.Word) (string, error) { return sh.escaped(word, nil) }

// escaped is text with the quoted parts passed through quote, for a pattern.
func (sh *shell) escaped(word *syntax.Word, quote func(string) string) (string, error) {
	if word == nil {
		return "", nil
	}
	e := expansion{shell: sh}
	defer e.release()
	if err := e.parts(word.Parts, bare); err != nil {
		return "", err
	}
	joined := e.joined(quote)
	sh.holdForStmt(len(joined))
	return joined, sh.Err()
}

func (e *expansion) release() { e.Release(e.size) }

func (e *expansion) grow(bytes int) bool {
	e.size += bytes
	return e.Hold(bytes) && e.Fits("an expansion", e.size)
}

func (e *expansion) braces(word *syntax.Word) error {
	const mostGroups = 64
	groups := 0
	for _, part := range word.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			groups += strings.Count(literal.Value, "{")
		}
	}
	if groups > mostGroups {
		return fault.New(fault.TooLarge, "a word has more than %d braces", mostGroups).WithHint("quote it, or use a loop")
	}
	if split := *word; groups > 0 && syntax.SplitBraces(&split) {
		for each, err := range expand.BracesSeq(nil, &split) {
			if err != nil {
				return fault.New(fault.TooLarge, "%v", err).WithHint("seq gives a long run of numbers to a pipe")
			}
			if err := e.word(each); err != nil {
				return err
			}
		}
		return nil
	}
	return e.word(word)
}

func (e *expansion) word(word *syntax.Word) error {
	if first, ok := word.Parts[0].(*syntax.Lit); ok && (strings.HasPrefix(first.Value, "~/") || first.Value == "~" && len(word.Parts) == 1) {
		if e.programs == nil {
			return fault.New(fault.OutsideWorkspace, "~ is outside the workspace").WithHint("use a path relative to the root; for the character, write '~'")
		}
		home := []syntax.WordPart{&syntax.SglQuoted{Value: e.get("HOME").first()}, &syntax.Lit{Value: first.Value[1:]}}
		word = &syntax.Word{Parts: append(home, word.Parts[1:]...)}
	}
	e.afterBlank = false
	err := e.parts(word.Parts, bare)
	e.endField()
	return cmp.Or(err, e.Err())
}

func (e *expansion) parts(parts []syntax.WordPart, where quoting) error {
	for _, part := range parts {
		if err := cmp.Or(e.part(part, where), e.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (e *expansion) part(part syntax.WordPart, where quoting) error {
	switch part := part.(type) {
	case *syntax.Lit:
		e.literal(part.Value, where)
	case *syntax.SglQuoted:
		value := part.Value
		if part.Dollar {
			value, _ = command.Unescape(value, command.FormatEscapes)
			value, _, _ = strings.Cut(value, "\x00")
		} else if where >= inQuotes {
			value = "'" + value + "'"
		}
		e.add(value, true)
	case *syntax.DblQuoted:
		if len(part.Parts) == 0 {
			e.add("", true)
		}
		return e.parts(part.Parts, inQuotes)
	case *syntax.ParamExp:
		return e.parameter(part, where)
	case *syntax.CmdSubst:
		output, err := e.substitute(part.Stmts)
		e.value(output, where)
		return err
	case *syntax.ArithmExp:
		n, err := e.arithmetic(part.X)
		e.value(strconv.Itoa(n), where)
		return err
	default:
		return command.Unsupported("the expansion at "+part.Pos().String(), "help lists what there is")
	}
	return nil
}

// literal adds text of the script, less the backslashes that quote.
func (e *expansion) literal(text string, where quoting) {
	escapable := "$`\\"
	if where == inQuotes {
		escapable = "$`\\\""
	}
	for text != "" {
		plain, rest, _ := strings.Cut(text, `\`)
		if rest == "" {
			plain = text
		}
		if where == inDefault {
			e.value(plain, where)
		} else if plain != "" {
			e.add(plain, where != bare)
		}
		switch {
		case rest == "":
			return
		case where >= inQuotes && strings.IndexByte(escapable, rest[0]) < 0:
			e.add(`\`+rest[:1], true)
		default:
			e.add(rest[:1], true)
		}
		text = rest[1:]
	}
}

func (e *expansion) add(text string, quoted bool) {
	if e.grow(len(text) + wordBytes) {
		e.pieces = append(e.pieces, piece{text, quoted})
	}
}

// value adds the result of an expansion. Outside quotes it undergoes field splitting (POSIX XCU 2.6.5):
// a run of IFS white space is one separator, and each other IFS character ends a field, even an empty one.
func (e *expansion) value(text string, where quoting) {
	if where >= inQuotes || !e.split {
		e.add(text, where >= inQuotes)
		return
	}
	separators := e.ifs()
	for text != "" && e.Err() == nil {
		at := strings.IndexAny(text, separators)
		if at < 0 {
			e.add(text, false)
			return
		}
		blank := isBlank(text[at])
		if at > 0 {
			e.add(text[:at], false)
		} else if len(e.pieces) == 0 && !blank && !e.afterBlank {
			e.add("", true)
		}
		e.afterBlank = blank && (e.afterBlank || len(e.pieces) > 0)
		e.endField()
		text = text[at+1:]
	}
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' || b == '\n' }

func (e *expansion) joined(quote func(string) string) string {
	if len(e.pieces) == 1 && quote == nil {
		return e.pieces[0].text
	}
	var out strings.Builder
	for _, piece := range e.pieces {
		if piece.quoted && quote != nil {
			piece.text = quote(piece.text)
		}
		out.WriteString(piece.text)
	}
	return out.String()
}

func (e *expansion) endField() {
	if len(e.pieces) == 0 {
		return
	}
	defer func() { e.pieces = e.pieces[:0] }()
	for _, piece := range e.pieces {
		if !piece.quoted && !e.noglob && strings.ContainsAny(piece.text, "*?[") {
			if e.glob(e.joined(quoteWildcard)) {
				return
			}
			break
		}
	}
	e.fields = append(e.fields, e.joined(nil))
}

// substitute runs $(…) in a subshell and gives its output without trailing newlines (POSIX XCU 2.6.3).
// As in bash, NUL bytes are dropped and set -e is not inherited.
func (e *expansion) substitute(stmts []*syntax.Stmt) (string, error) {
	if len(stmts) == 1 && stmts[0].Cmd == nil && len(stmts[0].Redirs) == 1 && stmts[0].Redirs[0].Op == syntax.RdrIn {
		cat := &syntax.CallExpr{Args: []*syntax.Word{{Parts: []syntax.WordPart{&syntax.Lit{Value: "cat"}}}}}
		stmts = []*syntax.Stmt{{Cmd: cat, Redirs: stmts[0].Redirs}} // $(<file)
	}
	output := &command.Buffer{Script: e.Script, What: "the output of $(…)"}
	child := e.subshell()
	child.streams.Stdout, child.errexit, child.outPipe = output, false, nil
	err := child.finish(child.list(stmts))
	e.status, e.substituted = child.status, true
	return strings.TrimRight(strings.ReplaceAll(string(output.Take()), "\x00", ""), "\n"), err
}
