package pattern

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"paddock/internal/syntax"
	"paddock/internal/syntax/sitter"
)

const (
	// maxAttemptBytes bounds the text that is parsed in search of a reading.
	maxAttemptBytes = 96 << 10
	hole            = "…"
)

// reader looks for a way to write a pattern out as a file that parses. No grammar knows our
// variables, and which placeholder it takes depends on the place: a name in an expression, a name and
// a semicolon among Java's statements, nothing at all among a class's members.
type reader struct {
	*dialect
	source string
	pieces []piece
	// forms holds the spellings for each of the pieces, the likeliest first.
	forms [][]string
	spent int
	// readings are the likely ones so far, and strained has the first that takes a keyword for a name, as a
	// grammar does wherever the keyword cannot stand: "select { v }" parses as a Go literal.
	readings, strained [][]*element
	// problem is the failure that came furthest into the source.
	problem syntax.Problem
}

func newReader(d *dialect, source string) *reader {
	r := &reader{dialect: d, source: source, pieces: split(source, d.Language, false)}
	r.problem = syntax.Problem{Offset: -1}
	for _, piece := range r.pieces {
		forms := []string{hole}
		if piece.isVariable {
			for _, form := range d.Spellings {
				if first, ok := strings.CutPrefix(form, "!"); ok {
					forms = slices.Insert(forms, 0, first)
				} else if form, forMany := strings.CutPrefix(form, "*"); !forMany || piece.isMany() {
					forms = append(forms, form)
				}
			}
			if piece.isMany() {
				forms = append(forms, " ")
			}
			forms = append(forms, forms[0]+";")
		}
		r.forms = append(r.forms, forms)
	}
	return r
}

// readAll gives the pattern's readings, the likeliest first.
func (r *reader) readAll() [][]*element {
	r.search(func(choice []int) bool {
		for _, setting := range r.Settings {
			if !strings.HasPrefix(setting, "+") && r.keep(r.read(setting, choice)) {
				break
			}
		}
		for _, setting := range r.Settings {
			if also, ok := strings.CutPrefix(setting, "+"); ok {
				r.keep(r.read(also, choice))
			}
		}
		return len(r.readings) > 0
	})
	if len(r.readings) == 0 {
		r.search(func(choice []int) bool {
			return slices.ContainsFunc(r.Heads, func(setting string) bool { return r.keep(r.read(setting, choice)) })
		})
	}
	for _, first := range slices.Concat(r.readings, r.strained) {
		for _, setting := range r.Lookalikes[r.Grammar().Info(first[0].kind).Name] {
			r.search(func(choice []int) bool {
				reading := r.read(setting, choice)
				return !reflect.DeepEqual(reading, first) && r.keep(reading)
			})
		}
	}
	// The keyword may be a name after all, as in Python's print(x).
	return append(r.readings, r.strained...)
}

// search offers the usual spellings, then those that differ in one variable, in two, and so on,
// until try takes one.
func (r *reader) search(try func(choice []int) bool) {
	choice := make([]int, len(r.pieces))
	var vary func(from, changes int) bool
	vary = func(from, changes int) bool {
		if changes == 0 {
			return r.spent > maxAttemptBytes || try(choice)
		}
		for i := from; i <= len(choice)-changes; i++ {
			for choice[i] = 1; choice[i] < len(r.forms[i]); choice[i]++ {
				if vary(i+1, changes-1) {
					return true
				}
			}
			choice[i] = 0
		}
		return false
	}
	variables := 0
	for _, piece := range r.pieces {
		if piece.isVariable {
			variables++
		}
	}
	for changes := 0; changes <= variables && !vary(0, changes); {
		changes++
	}
}

// keep files a reading, and reports whether it is a likely one.
func (r *reader) keep(reading []*element) bool {
	if reading == nil {
		return false
	}
	first := reading[0]
	for len(first.parts) > 0 {
		first = first.parts[0]
	}
	if r.keywords[first.token] && r.is(first.kind, identifier) {
		if r.strained == nil {
			r.strained = append(r.strained, reading)
		}
		return false
	}
	if !slices.ContainsFunc(r.readings, func(known []*element) bool { return reflect.DeepEqual(known, reading) }) {
		r.readings = append(r.readings, reading)
	}
	return true
}

// read gives the pattern's reading in one setting, or nil.
func (r *reader) read(setting string, choice []int) []*element {
	draft := r.write(setting, choice)
	r.spent += len(draft.content)
	tree, err := r.Parse(draft.content, sitter.Request{Nodes: true})
	if reason, skipped := syntax.Skipped(err); skipped {
		r.problem, r.spent = syntax.Problem{Message: "it is " + reason}, maxAttemptBytes+1
	}
	if err != nil {
		return nil
	}
	draft.nodes = tree.Nodes
	// The last statement of a block may be typed without its semicolon.
	problems := r.Problems(tree, draft.content)
	sound := !tree.HasError || len(problems) > 0
	problems = slices.DeleteFunc(problems, func(p syntax.Problem) bool {
		rest := bytes.TrimSpace(draft.content[min(p.Offset, draft.end):draft.end])
		return p.Message == `missing ";"` && (len(rest) == 0 || rest[0] == '}')
	})
	if sound && len(problems) == 0 {
		if reading := draft.reading(); reading != nil {
			return reading
		}
	}
	if !slices.ContainsFunc(choice, func(form int) bool { return form > 0 }) {
		r.note(draft, problems)
	}
	return nil
}

func (r *reader) note(draft *draft, problems []syntax.Problem) {
	problem := syntax.Problem{Message: "incomplete code"}
	if len(problems) > 0 {
		problem.Offset, problem.Message = draft.sourceOffset(problems[0].Offset, len(r.source)), "unexpected code"
		if strings.HasPrefix(problems[0].Message, "missing") {
			problem.Message = problems[0].Message
		}
	}
	if problem.Offset > r.problem.Offset {
		r.problem = problem
	}
}
