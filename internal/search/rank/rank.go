// Package rank orders files by how likely a question or a bug report is about them. It opens nothing.
//
// A Document holds the hashed terms of one version of a file, by field. Ranking has two passes. The
// first goes through every document, for BM25 over each field, the names that the file defines and
// the paths and stack frames that lead to it. The second reads the best few dozen files, for their
// best definition, and for words that the report quotes. A score is the weighted sum of these
// signals, times a prior for the file's role: tests, manuals and generated code come lower.
//
// A document stands alone, so a changed file costs only its own. Rarity is counted for each query,
// over the documents given, so that the same files always give the same order.
package rank

import (
	"cmp"
	"context"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"paddock/internal/lexical"
	"paddock/internal/parallel"
	"paddock/internal/search/rank/bugreport"
)

// Signal is one kind of evidence for a file.
type Signal int

// The signals. Each runs from 0 to about 1.
const (
	// Text, Title, Definitions, FileName and Folders are BM25, as a share of the best file's.
	Text Signal = iota
	Title
	Definitions
	FileName
	Folders
	// DefinesName is for names that the report spells exactly.
	DefinesName
	PathNamed
	ModuleNamed
	InStack
	// Tested is the Text of the file's best test.
	Tested
	// Size makes up for BM25, to which a long file is no likelier than a short one.
	Size
	// BestPassage, DefinesMember (Owner.name) and Quoted come from the second pass.
	BestPassage
	DefinesMember
	Quoted
	signals
)

// weights were fitted to commit messages, by TestRankedSearch in internal/bench. Those seldom hold a
// path, a stack or an error's text, so the weights of these are set by judgement.
var weights = [signals]float32{
	Text: 1, Title: 0.1, Definitions: 0.3, FileName: 0.65, Folders: 0.35, DefinesName: 0.55,
	PathNamed: 1.3, ModuleNamed: 0.6, InStack: 1.2, Tested: 0.3, Size: 0.7,
	BestPassage: 1.2, DefinesMember: 0.3, Quoted: 0.7,
}

// maxEvidence bounds the signals of a test or a manual, which can pass those of the best source file.
const maxEvidence = 1.2

// The second pass takes at most maxInspected files, and past minInspected no more than inspectedWords.
const (
	minInspected, maxInspected = 15, 40
	inspectedWords             = 300_000
)

// Result is a file with the evidence for it. Every query makes one for every file, so it is kept small.
type Result struct {
	*Document
	Evidence [signals]float32
	// Prior is what its role multiplies the evidence by.
	Prior float32
	// Definitions are its best, best first, once Ranking.Inspect has had it.
	Definitions []Definition

	score  float32
	places []bugreport.Place
	// phrases are those of the report that it has. They are nil until it is inspected.
	phrases map[uint64]bool
}

// Reader gives a document's text again, or nil if it has gone. It is called from several goroutines,
// each with a buffer of its own that it may use.
type Reader func(d *Document, buffer *[]byte) []byte

// Ranking is the answer to one query.
type Ranking struct {
	// Results are the files that have anything in common with the query, best first.
	Results []*Result

	query *query
	read  Reader
}

// Rank orders documents for a report.
func Rank(ctx context.Context, parsed *bugreport.Report, documents []*Document, read Reader) (*Ranking, error) {
	r := &Ranking{query: newQuery(parsed), read: read, Results: make([]*Result, 0, len(documents))}
	priors := priorsFor(parsed)
	results := make([]Result, len(documents))
	for i, d := range documents {
		results[i].Document, results[i].Prior = d, priors[d.role]
	}
	if err := r.query.countHolders(ctx, results); err != nil {
		return nil, err
	}
	r.query.setValues(len(results))
	if err := r.query.weighTerms(ctx, results); err != nil {
		return nil, err
	}
	weighPlaces(parsed.Places, results)
	for i := range results {
		if results[i].Evidence != [signals]float32{} {
			r.Results = append(r.Results, &results[i])
		}
	}
	r.finishFirstPass()
	return r, r.secondPass(ctx)
}

func priorsFor(parsed *bugreport.Report) [lexical.Roles]float32 {
	chosen := priors
	if parsed.AsksForTests {
		chosen[lexical.Test] = 1.3
	}
	if parsed.AsksForDocs {
		chosen[lexical.Manual], chosen[lexical.Example] = 1.3, 1
	}
	return chosen
}

func (r *Ranking) finishFirstPass() {
	best := scale(r.Results, Text, r.query.rareWord)
	r.query.unit = best / 2
	scale(r.Results, Title, r.query.rareWord)
	scale(r.Results, Definitions, best/4)
	scale(r.Results, FileName, best/4)
	scale(r.Results, Folders, best/4)
	scale(r.Results, DefinesName, 1.5)
	tested := map[string]float32{}
	for _, file := range r.Results {
		if file.role == lexical.Test && file.Evidence[Text] > 0.2 {
			tested[file.subject] = max(tested[file.subject], file.Evidence[Text])
		}
	}
	for _, file := range r.Results {
		if file.role == lexical.Source {
			file.Evidence[Tested] = tested[file.subject]
		}
		file.Evidence[Size] = float32(min(math.Log1p(float64(file.words)/100)/5, 1))
	}
	sortByScore(r.Results)
}

// scale makes a signal a share of its best value, or of least if that is more, and gives the divisor.
// least keeps a signal in which nothing fits well from making a winner of what fits a little.
func scale(files []*Result, signal Signal, least float64) float64 {
	top, divisor := float32(0), float32(least)
	for _, file := range files {
		top = max(top, file.Prior)
	}
	for _, file := range files {
		divisor = max(divisor, file.Evidence[signal]*file.Prior/top)
	}
	for _, file := range files {
		if divisor > 0 {
			file.Evidence[signal] /= divisor
		}
	}
	return float64(divisor)
}

func sortByScore(files []*Result) {
	for _, file := range files {
		file.score = 0
		for signal, value := range file.Evidence {
			file.score += weights[signal] * min(value, maxEvidence)
		}
		// A file that is named is wanted, whatever it is for.
		file.score *= file.Prior + max(1-file.Prior, 0)*file.Evidence[PathNamed]/2
	}
	slices.SortFunc(files, func(a, b *Result) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return strings.Compare(a.Path, b.Path)
	})
}

func (r *Ranking) secondPass(ctx context.Context) error {
	count, words := 0, 0
	for ; count < min(len(r.Results), maxInspected) && (count < minInspected || words < inspectedWords); count++ {
		words += int(r.Results[count].words)
	}
	head := r.Results[:count]
	if err := r.Inspect(ctx, head, nil); err != nil {
		return err
	}
	// A phrase that many of these files have is an idiom, and no quotation.
	holders := map[uint64]float64{}
	for _, file := range head {
		for phrase := range file.phrases {
			holders[phrase] += float64(min(file.Prior, 1))
		}
	}
	for _, file := range head {
		quoted := 0.0
		for _, phrase := range slices.Sorted(maps.Keys(file.phrases)) {
			quoted += r.query.Phrases[phrase] / max(holders[phrase], 1)
		}
		file.Evidence[Quoted] = float32(quoted / (quoted + 5))
	}
	scale(head, BestPassage, r.query.rareWord)
	scale(head, DefinesMember, 1.5)
	sortByScore(head)
	return nil
}

// An Outliner gives the parts of a file that package lexical does not read, in source order. cut means
// that content is only the file's start.
type Outliner func(name string, content []byte, cut bool) []lexical.Definition

// Inspect finds the best definitions of some of the results. It leaves their order alone. outline may be nil.
func (r *Ranking) Inspect(ctx context.Context, files []*Result, outline Outliner) error {
	var next atomic.Int64
	return parallel.Each(ctx, min(len(files), runtime.GOMAXPROCS(0)), func(int) error {
		in := newInspector(r.query)
		defer in.release()
		for i := int(next.Add(1)) - 1; i < len(files) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			if files[i].phrases == nil || outline != nil && lexical.ForPath(files[i].Path) == nil && files[i].Definitions == nil {
				in.inspect(files[i], r.read(files[i].Document, &in.buffer), outline)
			}
		}
		return ctx.Err()
	})
}
