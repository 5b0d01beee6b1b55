package rank

import (
	"math"
	"path"
	"slices"
	"strings"

	"paddock/internal/lexical"
	"paddock/internal/search/rank/terms"
)

// field is where in a file a term stands.
type field uint32

const (
	inText field = iota
	inDefinitions
	inFileName
	inFolders
	// asDefinedName holds terms.Exact of each name that the file defines.
	asDefinedName
	fields
)

// A posting is the hash of a term and its field, above countBits that say how often it stands there.
type posting uint32

const (
	countBits = 4
	countMask = 1<<countBits - 1
)

// counts are what a posting's low bits stand for. BM25 saturates, so large ones need not be exact.
var counts = [countMask + 1]float64{1, 2, 3, 4, 5, 6, 8, 10, 13, 17, 23, 32, 48, 80, 150, 300}

func keyOf(term terms.Term, in field) posting {
	return posting(uint32(term)+uint32(in)*0x9E3779B9) &^ countMask
}

// Document is what ranking keeps of one version of a file. It never changes.
type Document struct {
	Path     string
	postings []posting
	// words and definitions are its lengths, and nameTerms that of its name.
	words, definitions, nameTerms int32
	role                          lexical.Role
	// module is the last of its path's segments, and subject is as for subjectOf.
	module, subject string
}

// Bytes is about the memory that a document takes.
func (d *Document) Bytes() int { return 160 + 4*cap(d.postings) }

// limits are how much of the start of a file counts. What is long and is not source is mostly tables,
// which would fill the memory.
var limits = [lexical.Roles]int{lexical.Source: 4 << 20, lexical.Support: 32 << 10, lexical.Example: 128 << 10, lexical.Test: 128 << 10, lexical.Manual: 128 << 10, lexical.Foreign: 32 << 10}

// HeadBytes is how much of a text ReadLimit needs.
const HeadBytes = lexical.HeadBytes

// ReadLimit is how much of a file counts, from its name and the start of its text.
func ReadLimit(name string, head []byte) int { return limits[lexical.RoleOf(name, head)] }

// Summariser makes documents, and keeps its buffers between them. It serves one goroutine.
type Summariser struct {
	words, keys terms.Table
	wordCounts  []wordCount
	keyCounts   []int32
	terms       []terms.Term
	definitions []lexical.Definition
}

type wordCount struct{ start, end, count int32 }

// Summarise makes the document of a text in UTF-8.
func (s *Summariser) Summarise(name string, content []byte) *Document {
	d := &Document{Path: name, role: lexical.RoleOf(name, content), subject: subjectOf(name)}
	content = d.counted(content)
	s.keys.Reset()
	s.keyCounts = s.keyCounts[:0]
	d.words = s.addText(content, inText)
	if language := lexical.ForPath(name); language != nil {
		s.definitions = language.AppendDefinitions(s.definitions[:0], content)
		d.definitions = int32(len(s.definitions))
		for _, definition := range s.definitions {
			if d.role != lexical.Test && d.role != lexical.Foreign {
				s.addWord(definition.Name, inDefinitions, 1)
			}
			if definition.Kind != lexical.Extension {
				s.add(keyOf(terms.Exact(definition.Name), asDefinedName), 1)
			}
		}
	}
	if segments := segmentsOf(name); len(segments) > 0 {
		d.module = segments[len(segments)-1]
		before := len(s.keyCounts)
		s.addText([]byte(strings.ReplaceAll(d.module, "-", "_")), inFileName)
		d.nameTerms = int32(len(s.keyCounts) - before)
		s.addText([]byte(strings.ReplaceAll(path.Join(segments[:len(segments)-1]...), "-", "_")), inFolders)
	}
	d.postings = make([]posting, len(s.keyCounts))
	for i, count := range s.keyCounts {
		d.postings[i] = posting(s.keys.Keys[i]) | codeOf(count)
	}
	return d
}

// counted gives the part of the file's text that the document stands for.
func (d *Document) counted(content []byte) []byte { return content[:min(len(content), limits[d.role])] }

func codeOf(count int32) posting {
	if count <= 6 {
		return posting(count - 1)
	}
	code, _ := slices.BinarySearch(counts[:], math.Min(float64(count), counts[countMask]))
	return posting(code)
}

// addText counts the words first, so that each is split and stemmed only once.
func (s *Summariser) addText(content []byte, in field) (words int32) {
	s.words.Reset()
	s.wordCounts = s.wordCounts[:0]
	for start, end, hash := terms.NextWord(content, 0); start < end; start, end, hash = terms.NextWord(content, end) {
		if end-start == 1 || content[start] <= '9' && end-start != 3 {
			continue // it has no terms
		}
		number, added := s.words.Number(hash)
		if added {
			s.wordCounts = append(s.wordCounts, wordCount{start: int32(start), end: int32(end)})
		}
		s.wordCounts[number].count++
		words++
	}
	for _, word := range s.wordCounts {
		s.addWord(content[word.start:word.end], in, word.count)
	}
	return words
}

func (s *Summariser) addWord(word []byte, in field, count int32) {
	s.terms = terms.Append(s.terms[:0], word)
	for _, term := range s.terms {
		s.add(keyOf(term, in), count)
	}
}

func (s *Summariser) add(key posting, count int32) {
	number, added := s.keys.Number(uint64(key))
	if added {
		s.keyCounts = append(s.keyCounts, 0)
	}
	s.keyCounts[number] += count
}
