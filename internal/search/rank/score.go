package rank

import (
	"context"
	"math"
	"slices"
	"sync"

	"paddock/internal/lexical"
	"paddock/internal/parallel"
	"paddock/internal/search/rank/bugreport"
	"paddock/internal/search/rank/terms"
)

// The parameters of BM25 (Robertson and Zaragoza, "The Probabilistic Relevance Framework").
const (
	k1 = 1.2
	b  = 0.75
)

// saturate is BM25's weight for a count, in a text that is relativeLength times the usual length.
func saturate(count, relativeLength float64) float64 {
	return count / (count + k1*(1-b+b*relativeLength))
}

func idf(holders, files int) float64 {
	return math.Log(1 + (float64(files-holders)+0.5)/(float64(holders)+0.5))
}

// probe is one key that the query looks for in every document.
type probe struct {
	key posting
	in  field
	// item is the index of its term or name in the report.
	item int
	// holders counts the documents that have it, and value is what it is worth there.
	holders int
	value   float64
}

// query is a report, weighed against the documents in scope.
type query struct {
	*bugreport.Report
	probes []probe
	// slots hold an index into probes plus 1, by the top bits of its key. Nearly all are empty, so
	// that going through every posting of every document is quicker than keeping an inverted index.
	slots [1 << 16]uint16
	// termValues and nameValues are the worth of each of the report's terms and names in a text.
	termValues, nameValues []float64
	names                  map[string]int
	// unit is about the BM25 of a passage that fits well, and rareWord that of one word that no other file has.
	unit, rareWord float64
	// phraseBits rules out nearly every phrase before the report's map is asked.
	phraseBits [1 << 10]uint64
}

func newQuery(parsed *bugreport.Report) *query {
	q := &query{Report: parsed, names: map[string]int{}, probes: make([]probe, 0, int(asDefinedName)*len(parsed.Terms)+len(parsed.Names))}
	for i, term := range q.Terms {
		for in := range asDefinedName {
			q.addProbe(probe{key: keyOf(term.Term, in), in: in, item: i})
		}
	}
	for i, name := range q.Names {
		q.names[name.Text] = i
		q.addProbe(probe{key: keyOf(terms.Exact([]byte(name.Text)), asDefinedName), in: asDefinedName, item: i})
	}
	for phrase := range q.Phrases {
		q.phraseBits[phrase>>54] |= 1 << (phrase >> 48 & 63)
	}
	return q
}

func (q *query) mayQuote(phrase uint64) bool { return q.phraseBits[phrase>>54]>>(phrase>>48&63)&1 != 0 }

func (q *query) addProbe(p probe) {
	at := uint16(p.key >> 16)
	for q.slots[at] != 0 {
		at++
	}
	q.probes = append(q.probes, p)
	q.slots[at] = uint16(len(q.probes))
}

// find gives the index of a posting's probe, or -1.
func (q *query) find(p posting) int {
	for at := uint16(p >> 16); q.slots[at] != 0; at++ {
		if i := int(q.slots[at]) - 1; q.probes[i].key == p&^countMask {
			return i
		}
	}
	return -1
}

// findTerm gives the index of a term in the report, or -1.
func (q *query) findTerm(term terms.Term) int {
	if i := q.find(keyOf(term, inText)); i >= 0 && q.probes[i].in == inText {
		return q.probes[i].item
	}
	return -1
}

// inBatches shares the results out among the cores.
func inBatches(ctx context.Context, results []Result, work func(batch []Result)) error {
	batches := slices.Collect(slices.Chunk(results, 512))
	return parallel.Each(ctx, len(batches), func(i int) error {
		work(batches[i])
		return nil
	})
}

// countHolders finds how rare each probe is. A name that tests define too is no less the product's.
func (q *query) countHolders(ctx context.Context, results []Result) error {
	var mu sync.Mutex
	total := make([]int, len(q.probes))
	err := inBatches(ctx, results, func(batch []Result) {
		holders := make([]int32, len(q.probes))
		for d := range batch {
			for _, p := range batch[d].postings {
				if i := q.find(p); i >= 0 && (batch[d].role == lexical.Source || q.probes[i].in != asDefinedName) {
					holders[i]++
				}
			}
		}
		mu.Lock()
		defer mu.Unlock()
		for i, n := range holders {
			total[i] += int(n)
		}
	})
	for i, n := range total {
		q.probes[i].holders = n
	}
	return err
}

// setValues works out what each probe is worth among so many files.
func (q *query) setValues(files int) {
	q.termValues, q.nameValues = make([]float64, len(q.Terms)), make([]float64, len(q.Names))
	q.rareWord = idf(1, files)
	rarity := make([]float64, len(q.Terms))
	for i := range q.probes {
		switch p := &q.probes[i]; p.in {
		case inText:
			rarity[p.item] = idf(p.holders, files)
			p.value = q.Terms[p.item].Weight * rarity[p.item]
			q.termValues[p.item] = p.value
		case asDefinedName:
			// A name counts for less if many files define it, or if many use the word.
			name, unusual := q.Names[p.item], 1.0
			if term := q.findTerm(terms.Whole([]byte(name.Text))); term >= 0 {
				unusual = math.Pow(min(rarity[term]/idf(2+files/100, files), 1), 2)
			}
			p.value = name.Weight * unusual / math.Pow(float64(max(p.holders, 1)), 0.75)
			q.nameValues[p.item] = p.value
		default:
			p.value = q.Terms[p.item].Weight * math.Sqrt(rarity[p.item]*idf(p.holders, files))
		}
	}
}

// weighTerms gives each file the evidence that its document holds.
func (q *query) weighTerms(ctx context.Context, results []Result) error {
	var words, definitions, defining float64
	for i := range results {
		words += float64(results[i].words)
		definitions += float64(results[i].definitions)
		defining += float64(min(results[i].definitions, 1))
	}
	usualWords, usualDefinitions := max(words/float64(len(results)), 1), max(definitions/max(defining, 1), 1)
	return inBatches(ctx, results, func(batch []Result) {
		for d := range batch {
			file := &batch[d]
			q.weighDocument(file, float64(file.words)/usualWords, float64(file.definitions)/usualDefinitions)
		}
	})
}

func (q *query) weighDocument(file *Result, length, definitions float64) {
	var e [DefinesName + 1]float64
	for _, p := range file.postings {
		i := q.find(p)
		if i < 0 {
			continue
		}
		switch found, count := &q.probes[i], counts[p&countMask]; found.in {
		case inText:
			value := found.value * saturate(count, length)
			e[Text] += value
			if q.Terms[found.item].InTitle {
				e[Title] += value
			}
		case inDefinitions:
			e[Definitions] += found.value * saturate(count, definitions)
		case inFileName:
			e[FileName] += found.value / math.Sqrt(float64(file.nameTerms))
		case inFolders:
			e[Folders] += found.value
		case asDefinedName:
			e[DefinesName] += found.value
		}
	}
	for signal, value := range e {
		file.Evidence[signal] = float32(value)
	}
}
