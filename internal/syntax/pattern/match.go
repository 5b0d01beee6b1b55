package pattern

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"paddock/internal/syntax"
	"paddock/internal/syntax/sitter"
)

// maxSteps bounds the work on one file, which several $$$ in one list can make exponential. It is a
// count and not a time, so that the same file gives the same answer on any machine.
const maxSteps = 10_000_000

// tooHard is the reason for skipping a file that used up maxSteps.
const tooHard sitter.Limit = "too costly to match"

// Find lists the matches in source order, those inside others included. syntax.Skipped knows the
// errors that are about the file.
func (p *Pattern) Find(_ context.Context, content []byte) ([]syntax.Match, error) {
	if matches, ok := p.findInExcerpt(content); ok {
		return matches, nil
	}
	_, hits, err := p.hits(content)
	return matchesOf(hits), err
}

func matchesOf(hits []hit) []syntax.Match {
	matches := make([]syntax.Match, len(hits))
	for i, hit := range hits {
		matches[i] = hit.Match
	}
	return matches
}

// hit is a match with what a rewrite needs to know of it.
type hit struct {
	syntax.Match
	// partial is set when the code has something that the pattern does not mention, such as async.
	partial bool
}

type binding struct {
	variable *element
	parts    []part
	// at is where the variable stands when it took nothing.
	at int
}

type matcher struct {
	parsed
	// broken is set if the file has a syntax error.
	broken bool
	steps  int
	bound  []binding
	// passed counts the optional parts that the current attempt stepped over.
	passed int
}

func (p *Pattern) hits(content []byte) (*parsed, []hit, error) {
	tree, err := p.Parse(content, sitter.Request{Nodes: true})
	if err != nil {
		return nil, nil, err
	}
	hits, err := p.hitsIn(tree, content)
	return &parsed{p.dialect, content, tree.Nodes}, hits, err
}

func (p *Pattern) hitsIn(tree *sitter.Tree, content []byte) ([]hit, error) {
	m := &matcher{parsed: parsed{p.dialect, content, tree.Nodes}, broken: tree.HasError}
	var hits []hit
	for _, reading := range p.readings {
		for i := uint32(0); int(i) < len(m.nodes); i++ {
			switch kind := m.nodes[i].Kind; {
			case m.is(kind, comment):
				i = m.nodes[i].Next - 1
			case len(reading) > 1:
				hits = m.appendRuns(hits, reading, i)
			case reading[0].kind == kind || reading[0].isVariable && i > 0:
				hits = m.appendNode(hits, reading[0], m.whole(i))
			}
			if m.steps > maxSteps {
				return nil, syntax.Skip(tooHard)
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int {
		if a.Start != b.Start {
			return a.Start - b.Start
		}
		return b.End - a.End
	})
	return slices.CompactFunc(hits, func(a, b hit) bool { return a.Start == b.Start && a.End == b.End }), nil
}

// appendNode matches one node. Here alone may the code have modifiers before what the pattern
// spells out and anything after it, such as an else; the match then leaves them out.
func (m *matcher) appendNode(hits []hit, root *element, node part) []hit {
	if node.start == node.end {
		return hits
	}
	if root.isVariable || root.token != "" || m.isLeaf(node) {
		m.sequence([]*element{root}, []part{node}, node.start, func(rest []part) bool {
			hits = append(hits, m.hit(node.start, node.end, false))
			return true
		})
		return hits
	}
	parts := m.parts(node.node)
	modifiers := 0
	for modifiers < len(parts) && m.is(parts[modifiers].kind, optional) {
		modifiers++
	}
	for first := min(modifiers, len(parts)-1); first >= 0; first-- {
		found := m.sequence(root.parts, parts[first:], parts[first].start, func(rest []part) bool {
			last := len(parts) - len(rest) - 1
			if last < first || len(rest) > 0 && (root.parts[len(root.parts)-1].many || !m.mayTrail(rest[0])) {
				return false
			}
			hits = append(hits, m.hit(parts[first].start, parts[last].end, len(rest) > 0 && !m.is(rest[0].kind, clause)))
			return true
		})
		if found {
			break
		}
	}
	return hits
}

// mayTrail keeps a $$$ near the end from stopping short of a closing bracket or quote.
func (m *matcher) mayTrail(next part) bool {
	return !m.isLeaf(next) || !bytes.ContainsAny(m.text(next)[:1], ")]}\"'`")
}

// appendRuns matches consecutive children of one node.
func (m *matcher) appendRuns(hits []hit, reading []*element, node uint32) []hit {
	if m.nodes.IsLeaf(node) {
		return hits
	}
	if first := reading[0]; !first.isVariable {
		has := false
		for child := range m.nodes.Children(node) {
			has = has || m.nodes[child].Kind == first.kind || m.is(m.nodes[child].Kind, spliced)
		}
		if !has {
			return hits
		}
	}
	parts := m.parts(node)
	for first := range parts {
		startsRun := first == 0 || !m.is(parts[first-1].kind, named)
		if !m.is(parts[first].kind, named) || reading[0].many && !startsRun {
			continue
		}
		m.sequence(reading, parts[first:], parts[first].start, func(rest []part) bool {
			last := len(parts) - len(rest) - 1
			if last < first || reading[len(reading)-1].many && len(rest) > 0 && m.is(rest[0].kind, named) {
				return false
			}
			hits = append(hits, m.hit(parts[first].start, parts[last].end, false))
			return true
		})
	}
	return hits
}

func (m *matcher) hit(start, end int, partial bool) hit {
	found := hit{syntax.Match{Start: start, End: end}, partial || m.passed > 0}
	for _, b := range m.bound {
		capture := syntax.Capture{Name: b.variable.label, Start: b.at, End: b.at}
		if len(b.parts) > 0 {
			capture.Start, capture.End = b.parts[0].start, b.parts[len(b.parts)-1].end
		}
		found.Captures = append(found.Captures, capture)
	}
	return found
}

// sequence matches elements against the first of parts, which follow the offset at, and offers
// each way of doing so to then, with the parts left over, until then accepts one.
func (m *matcher) sequence(elements []*element, parts []part, at int, then func(rest []part) bool) bool {
	m.steps++
	if m.steps > maxSteps {
		return false
	}
	if len(elements) == 0 {
		return then(parts)
	}
	e := elements[0]
	after := func(taken int) bool {
		if taken > 0 {
			return m.sequence(elements[1:], parts[taken:], parts[taken-1].end, then)
		}
		return m.sequence(elements[1:], parts, at, then)
	}
	switch {
	case e.many || e.run:
		for taken := 0; taken <= len(parts) && m.steps <= maxSteps; taken++ {
			if e.run && taken > 0 && m.isComma(parts[taken-1]) {
				break
			}
			if (e.many || taken > 0) && m.bind(binding{e, parts[:taken], at}, func() bool { return after(taken) }) {
				return true
			}
		}
		return false
	case len(parts) == 0:
		return false
	case m.one(e, parts[0], func() bool { return after(1) }):
		return true
	case m.is(parts[0].kind, optional) && !m.is(parts[0].kind, named) && !e.isVariable:
		// Not before a variable, where the keyword changes what that is: "yield from" is no "yield $X".
		m.passed++
		defer func() { m.passed-- }()
		return m.sequence(elements, parts[1:], parts[0].end, then)
	}
	return false
}

func (m *matcher) isComma(p part) bool {
	return p.kind != bareText && !m.is(p.kind, named) && string(m.text(p)) == ","
}

func (m *matcher) one(e *element, p part, then func() bool) bool {
	switch {
	case e.isVariable:
		return m.is(p.kind, value) && m.bind(binding{e, []part{p}, p.start}, then)
	case e.kind != p.kind:
		return false
	case e.token != "":
		return (m.is(p.kind, anyCase) || sameToken(e.token, m.text(p))) && then()
	case m.broken && m.is(p.kind, arguments) && m.hasStrayParenthesis(p.node):
		return false
	}
	parts := m.parts(p.node)
	m.steps += len(parts)
	return m.sequence(e.parts, parts, p.start, func(rest []part) bool { return len(rest) == 0 && then() })
}

// hasStrayParenthesis reports whether error recovery took in a ")" that closes nothing. The filter
// would take the node to end there.
func (m *matcher) hasStrayParenthesis(node uint32) bool {
	depth := 0
	inside := m.nodes[node+1 : m.nodes[node].Next]
	m.steps += len(inside) / 16
	for i, n := range inside[:max(0, len(inside)-1)] {
		if !m.nodes.IsLeaf(node+1+uint32(i)) || m.is(n.Kind, named) && n.Kind != sitter.ErrorKind {
			continue
		}
		switch string(m.content[n.Start:n.End]) {
		case "(":
			depth++
		case ")":
			depth--
			if depth == 0 {
				return true
			}
		}
	}
	return false
}

func sameToken(token string, code []byte) bool {
	return token == string(code) || strings.Contains(token, "\n") && token == strings.ReplaceAll(string(code), "\r\n", "\n")
}

// bind gives a variable its value while then runs. One that has a value must get the same code.
func (m *matcher) bind(b binding, then func() bool) bool {
	if b.variable.name == "" {
		return then()
	}
	for _, earlier := range m.bound {
		if earlier.variable.name == b.variable.name {
			return m.sameCode(earlier.parts, b.parts) && then()
		}
	}
	m.bound = append(m.bound, b)
	defer func() { m.bound = m.bound[:len(m.bound)-1] }()
	return then()
}

// sameCode compares tokens, so that layout and comments make no difference.
func (m *matcher) sameCode(a, b []part) bool {
	if len(a) != len(b) || len(a) == 0 {
		return len(a) == len(b)
	}
	left, right := m.content[a[0].start:a[len(a)-1].end], m.content[b[0].start:b[len(b)-1].end]
	m.steps += len(left) / 64
	if bytes.Equal(left, right) {
		return true
	}
	if left[0] != right[0] {
		return false
	}
	m.steps += (len(left) + len(right)) / 4
	return slices.EqualFunc(m.tokens(nil, a), m.tokens(nil, b), bytes.Equal)
}
