// Package bugreport reads a question or a bug report for what points at code: its terms, the names and
// files that it mentions, its stack frames, and runs of words that may be quoted from the source.
// It leaves out what an issue's template and a list of versions add, and weighs a long log or
// listing by less than its length. It knows nothing of any tree.
package bugreport

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"paddock/internal/search/rank/terms"
	"paddock/internal/text"
)

// MaxBytes is the size of the longest text that may be parsed.
const MaxBytes = 64 << 10

const (
	// maxTerms and maxNames bound the work of ranking. The lightest are dropped.
	maxTerms, maxNames = 1000, 500
	maxTitle           = 200
)

// How much one occurrence of a word counts, by where it stands.
const (
	inTitle = 3.0
	inError = 1.2
	inProse = 1.0
	inCode  = 0.6
	// inBackground is for what a report would hold whatever its bug, such as the writer's settings.
	inBackground = 0.1
	// asName multiplies those for a word that is written as code.
	asName = 1.5
	// asPart multiplies them for a part of an identifier.
	asPart = 0.7
	// asPair multiplies them for two words that may be one identifier, as "line length" is.
	asPair = 0.6
)

// Report is a parsed text. Its lists are in a fixed order.
type Report struct {
	Terms  []Term
	Names  []Name
	Places []Place
	// Phrases weigh each terms.Phrase of the text.
	Phrases map[uint64]float64
	// AsksForTests and AsksForDocs are set if a one-line question is about those.
	AsksForTests, AsksForDocs bool
}

// Term is a term with its weight.
type Term struct {
	Term    terms.Term
	Weight  float64
	InTitle bool
}

// Name is a word that may name a definition.
type Name struct {
	Text string
	// Owners are the words that qualified it, as in Owner.name.
	Owners []string
	// Weight is about 1 for a name that is written as code in prose.
	Weight float64
}

// tally adds up the occurrences of a word so that repeats count less and less: a log that says one
// thing a hundred times must not outweigh the title.
type tally struct{ most, sum float64 }

func (t *tally) add(weight float64) { t.most, t.sum = max(t.most, weight), t.sum+weight }

func (t tally) weight() float64 { return t.most + 0.5*min(t.most, 1)*math.Log(t.sum/t.most) }

type parser struct {
	Report
	termNumbers terms.Table
	termTallies []tally
	nameNumbers map[string]int
	nameTallies []tally
}

// Parse reads a text of at most MaxBytes. Its first line is taken for its title.
func Parse(source string) *Report {
	p := parser{Report: Report{Phrases: map[uint64]float64{}}, nameNumbers: map[string]int{}}
	source = lineEndings.Replace(noise().ReplaceAllString(source, " "))
	source = strings.TrimSpace(strings.Map(plainSpace, source))
	title, body, _ := strings.Cut(source, "\n")
	if body == "" {
		p.AsksForTests, p.AsksForDocs = aboutTests().MatchString(title), aboutDocs().MatchString(title)
	}
	if short := text.Clip(title, maxTitle); short != title {
		cut := strings.LastIndexByte(short, ' ') + 1
		title, body = title[:cut], title[cut:]+"\n"+body
	}
	p.readLine(title, inTitle)
	for _, line := range weighLines(body) {
		if line.weight > 0 {
			p.readLine(line.text, line.weight)
		}
	}
	for i := range p.Terms {
		p.Terms[i].Weight = p.termTallies[i].weight()
	}
	for i := range p.Names {
		p.Names[i].Weight = p.nameTallies[i].weight()
	}
	slices.SortStableFunc(p.Terms, func(a, b Term) int { return cmp.Compare(b.Weight, a.Weight) })
	slices.SortStableFunc(p.Names, func(a, b Name) int { return cmp.Compare(b.Weight, a.Weight) })
	p.Terms, p.Names = p.Terms[:min(len(p.Terms), maxTerms)], p.Names[:min(len(p.Names), maxNames)]
	return &p.Report
}

// lineEndings takes a lone CR for one too: a pasted log has them where a terminal redrew its line.
var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// plainSpace keeps typographic quotes and the frames of a terminal's tables out of words.
func plainSpace(r rune) rune {
	if r > unicode.MaxASCII && !unicode.In(r, unicode.L, unicode.N, unicode.M) {
		return ' '
	}
	return r
}

var (
	// noise is HTML comments, images, terminal colours and the tags that fold a log away.
	noise      = text.LazyPattern(`(?s)<!--.*?-->|!\[[^\]\n]*\]\([^)\n]*\)|<img [^>]*>|\x1b\[[0-9;]*m|</?(?:details|summary)>`)
	aboutTests = text.LazyPattern(`(?i)\btests? (?:for|of|that|covers?)\b|\b(?:which|what|unit) tests?\b|\btested\b`)
	aboutDocs  = text.LazyPattern(`(?i)\b(?:docs|documentation|documented|readme|changelog|manual|tutorial|examples? (?:of|for))\b`)
)

// word is one word of a line.
type word struct {
	text       []byte
	start, end int
	hash       uint64
	common     bool
}

func (p *parser) readLine(source string, weight float64) {
	line := []byte(p.takePlaces(source, weight))
	var last, beforeLast word
	var found []terms.Term
	quoted := false
	for {
		var w word
		w.start, w.end, w.hash = terms.NextWord(line, last.end)
		if w.start == w.end {
			return
		}
		gap := string(line[last.end:w.start])
		quoted = quoted != (strings.Count(gap, "`")%2 == 1)
		w.text = line[w.start:w.end]
		found = terms.Append(found[:0], w.text)
		qualified := last.text != nil && (gap == "." || gap == "::" || gap == "#" || gap == "->" || gap == "().")
		isCode := quoted || qualified || len(found) > 1 || w.text[0] == '_' || opensCall(line[w.end:])
		w.common = len(found) == 0 || isStopWord(w.text) && (!isCode || quoted && !strings.HasSuffix(gap, "`") && !qualified)
		if !w.common {
			p.addWord(found, weight, isCode)
			p.addName(w.text, nameWeight(w.text, weight, isCode), last.text, qualified)
		}
		if last.text != nil && (!last.common || !w.common) && (gap == " " || gap == "-" || gap == ".") {
			p.addTerm(terms.Whole(slices.Concat(last.text, w.text)), weight*asPair, weight == inTitle)
		}
		if beforeLast.text != nil && (!beforeLast.common || !last.common || !w.common) {
			phrase := terms.Phrase(beforeLast.hash, last.hash, w.hash)
			p.Phrases[phrase] = max(p.Phrases[phrase], phraseWeight(weight))
		}
		beforeLast, last = last, w
	}
}

// opensCall reports whether a word is followed by its arguments or by a member.
func opensCall(rest []byte) bool {
	return len(rest) > 1 && (rest[0] == '(' || rest[0] == '.' && unicode.IsLetter(rune(rest[1])))
}

func nameWeight(name []byte, weight float64, isCode bool) float64 {
	switch {
	case isCode:
		return weight
	case unicode.IsUpper(rune(name[0])):
		return weight * 0.5
	}
	return weight * 0.25
}

// phraseWeight favours an error's message, which the source most likely holds word for word.
func phraseWeight(weight float64) float64 {
	if weight == inError {
		return 2
	}
	return min(weight, 1)
}

// addWord takes the terms of one word: the whole, then its parts.
func (p *parser) addWord(found []terms.Term, weight float64, isCode bool) {
	whole := weight
	if isCode && weight > inCode {
		whole *= asName
	}
	p.addTerm(found[0], whole, weight == inTitle)
	for _, part := range found[1:] {
		p.addTerm(part, weight*asPart, weight == inTitle)
	}
}

func (p *parser) addTerm(term terms.Term, weight float64, inTitle bool) {
	number, added := p.termNumbers.Number(uint64(term))
	if added {
		p.Terms, p.termTallies = append(p.Terms, Term{Term: term}), append(p.termTallies, tally{})
	}
	p.termTallies[number].add(weight)
	p.Terms[number].InTitle = p.Terms[number].InTitle || inTitle
}

func (p *parser) addName(name []byte, weight float64, owner []byte, qualified bool) {
	number, known := p.nameNumbers[string(name)]
	if !known {
		number = len(p.Names)
		p.nameNumbers[string(name)] = number
		p.Names, p.nameTallies = append(p.Names, Name{Text: string(name)}), append(p.nameTallies, tally{})
	}
	p.nameTallies[number].add(weight)
	if owners := &p.Names[number].Owners; qualified && len(*owners) < 8 && !slices.Contains(*owners, string(owner)) {
		*owners = append(*owners, string(owner))
	}
}
