package rank

import (
	"cmp"
	"math"
	"path"
	"slices"
	"sync"

	"paddock/internal/lexical"
	"paddock/internal/search/rank/terms"
)

// Definition is a part of a file that fits the query.
type Definition struct {
	// Name is written as Owner.name, if it has an owner.
	Name          string
	Line, EndLine int
	// Score compares it with other definitions, of any file, for the same query.
	Score float64
}

const (
	// maxDefinitions is how many are kept of a file.
	maxDefinitions = 8
	// usualPassage is the length of an ordinary function, in words.
	usualPassage = 200
	// longFunction is the length, in lines, from which a function's inner ones stand for themselves.
	longFunction = 150
)

// inspector reads the text of a file for what its document cannot tell: which terms stand together,
// and in which order. It serves one goroutine and one query.
type inspector struct {
	*query
	// The query's terms in the word with number n are matches[ends[n-1]:ends[n]].
	words   terms.Table
	ends    []int32
	matches []int32

	buffer      []byte
	definitions []lexical.Definition
	terms       []terms.Term
	// inPath marks the query's terms that the file's path has.
	inPath []bool
	// open are the passages that hold the word being read, outermost first. The first is the file's top level.
	open []passage
}

// inspectors keeps the tables and buffers, which grow to megabytes, from one query to the next.
var inspectors = sync.Pool{New: func() any { return new(inspector) }}

func newInspector(q *query) *inspector {
	in := inspectors.Get().(*inspector)
	in.query = q
	return in
}

func (in *inspector) release() {
	in.words.Reset()
	clear(in.definitions[:cap(in.definitions)]) // they point into outgrown buffers
	in.query, in.ends, in.matches, in.open = nil, in.ends[:0], in.matches[:0], nil
	inspectors.Put(in)
}

// passage is a definition's own text, without the definitions in it.
type passage struct {
	definition *lexical.Definition
	words      int
	counts     []int32
	present    []int32
	quoted     float64
}

// inspect sets a file's best definitions, and the evidence that they give.
func (in *inspector) inspect(file *Result, content []byte, outline Outliner) {
	content = file.counted(content)
	in.definitions = in.definitions[:0]
	if language := lexical.ForPath(file.Path); language != nil {
		in.definitions = language.AppendDefinitions(in.definitions, content)
	} else if outline != nil {
		in.definitions = append(in.definitions, outline(file.Path, content, len(content) == limits[file.role])...)
	}
	file.phrases = map[uint64]bool{}
	in.markPathTerms(file)
	in.push(nil)
	next := 0
	var last, beforeLast uint64
	for start, end, hash := terms.NextWord(content, 0); start < end; start, end, hash = terms.NextWord(content, end) {
		for len(in.open) > 1 && in.top().definition.End <= start {
			in.pop(file)
		}
		for ; next < len(in.definitions) && in.definitions[next].Start <= start; next++ {
			if outer := in.top().definition; outer == nil || outer.Kind != lexical.Function || outer.EndLine-outer.Line > longFunction {
				in.push(&in.definitions[next])
			}
		}
		current := in.top()
		current.words++
		for _, term := range in.termsOf(content[start:end], hash) {
			if current.counts[term] == 0 {
				current.present = append(current.present, term)
			}
			current.counts[term]++
		}
		if phrase := terms.Phrase(beforeLast, last, hash); in.mayQuote(phrase) && in.Phrases[phrase] > 0 {
			if !file.phrases[phrase] {
				current.quoted += in.Phrases[phrase]
			}
			file.phrases[phrase] = true
		}
		beforeLast, last = last, hash
	}
	for len(in.open) > 0 {
		in.pop(file)
	}
}

func (in *inspector) markPathTerms(file *Result) {
	in.inPath = append(in.inPath[:0], make([]bool, len(in.Terms))...)
	for _, p := range file.postings {
		if i := in.find(p); i >= 0 && (in.probes[i].in == inFileName || in.probes[i].in == inFolders) {
			in.inPath[in.probes[i].item] = true
		}
	}
}

func (in *inspector) top() *passage { return &in.open[len(in.open)-1] }

// push opens a passage, with the buffers of the last one at its depth.
func (in *inspector) push(definition *lexical.Definition) {
	in.open = slices.Grow(in.open, 1)[:len(in.open)+1]
	p := in.top()
	if p.counts == nil {
		p.counts = make([]int32, len(in.Terms))
	}
	*p = passage{definition: definition, counts: p.counts, present: p.present[:0]}
}

// pop scores the innermost passage.
func (in *inspector) pop(file *Result) {
	p := in.top()
	in.open = in.open[:len(in.open)-1]
	score, ofPath := 0.0, 0.0
	for _, term := range p.present {
		value := in.termValues[term] * saturate(float64(p.counts[term]), 0.5+0.5*float64(p.words)/usualPassage)
		score += value
		if in.inPath[term] {
			ofPath += value
		}
		p.counts[term] = 0
	}
	d := p.definition
	if d == nil || score == 0 && len(file.places) == 0 {
		file.Evidence[BestPassage] = max(file.Evidence[BestPassage], float32(score))
		return
	}
	pointed := in.unit * pointedAt(file, d)
	name, nameOfPath := in.nameScore(d)
	score += name + pointed/2
	file.Evidence[BestPassage] = max(file.Evidence[BestPassage], float32(score))
	named, qualified := in.mentions(file, d)
	file.Evidence[DefinesMember] = max(file.Evidence[DefinesMember], float32(qualified))
	score += in.unit*(0.4*named+0.6*qualified+0.08*min(p.quoted, 10)) + pointed
	// The words of the path say which file is meant, and little about which part of it.
	score -= 0.7 * (ofPath + nameOfPath)
	// What goes wrong is mostly in a function, and seldom in one that only calls another.
	score *= 0.6 + 0.1*math.Log(float64(min(d.EndLine-d.Line+1, 55)))
	if d.Kind != lexical.Function {
		score *= 0.7
	}
	// Rust keeps a file's tests in it, in a module of this name.
	if string(d.Owner) == "tests" && !in.AsksForTests {
		score *= float64(priors[lexical.Test])
	}
	file.keep(d, score)
}

// nameScore counts the terms of a definition's name once more, and its owner's a little.
func (in *inspector) nameScore(d *lexical.Definition) (score, ofPath float64) {
	for i, name := range [][]byte{d.Name, d.Owner} {
		for start, end, hash := terms.NextWord(name, 0); start < end; start, end, hash = terms.NextWord(name, end) {
			for _, term := range in.termsOf(name[start:end], hash) {
				value := in.termValues[term] * []float64{0.4, 0.15}[i]
				score += value
				if in.inPath[term] {
					ofPath += value
				}
			}
		}
	}
	return score, ofPath
}

// mentions weighs the report's use of a definition's name, and of it as Owner.name or package.name.
func (in *inspector) mentions(file *Result, d *lexical.Definition) (named, qualified float64) {
	i, ok := in.names[string(d.Name)]
	if !ok {
		return 0, 0
	}
	for _, owner := range in.Names[i].Owners {
		switch {
		case len(d.Owner) > 0 && terms.Whole([]byte(owner)) == terms.Whole(d.Owner):
			qualified = in.Names[i].Weight
		case len(d.Owner) == 0 && (owner == file.module || owner == path.Base(path.Dir(file.Path))):
			qualified = max(qualified, in.Names[i].Weight/2)
		}
	}
	return in.nameValues[i], qualified
}

// pointedAt weighs the frames and links that lead into a definition. A frame's line may be of
// another release, so its function's name comes first.
func pointedAt(file *Result, d *lexical.Definition) (weight float64) {
	for _, place := range file.places {
		holds := d.Kind == lexical.Function && d.Line <= place.Line && place.Line <= d.EndLine
		switch named := place.Function == string(d.Name); {
		case named && holds:
			weight = max(weight, place.Weight)
		case named, holds && place.Function == "":
			weight = max(weight, 0.8*place.Weight)
		}
	}
	return weight
}

// keep adds a definition to a file's best, which stay in order.
func (r *Result) keep(d *lexical.Definition, score float64) {
	at, _ := slices.BinarySearchFunc(r.Definitions, math.Nextafter(score, 0), func(kept Definition, score float64) int { return cmp.Compare(score, kept.Score) })
	if at == maxDefinitions || score == 0 || d.Kind == lexical.Extension {
		return
	}
	name := string(d.Name)
	if d.Suffix != 0 {
		name += string(rune(d.Suffix))
	}
	if len(d.Owner) > 0 {
		name = string(d.Owner) + "." + name
	}
	r.Definitions = slices.Insert(r.Definitions, at, Definition{Name: name, Line: d.Line, EndLine: d.EndLine, Score: score})
	r.Definitions = r.Definitions[:min(len(r.Definitions), maxDefinitions)]
}

// termsOf gives the indexes of the query's terms that a word has.
func (in *inspector) termsOf(word []byte, hash uint64) []int32 {
	number, added := in.words.Number(hash)
	if added {
		in.terms = terms.Append(in.terms[:0], word)
		for _, term := range in.terms {
			if i := in.findTerm(term); i >= 0 {
				in.matches = append(in.matches, int32(i))
			}
		}
		in.ends = append(in.ends, int32(len(in.matches)))
	}
	if number == 0 {
		return in.matches[:in.ends[0]]
	}
	return in.matches[in.ends[number-1]:in.ends[number]]
}
