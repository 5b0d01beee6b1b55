package repomap

import (
	"cmp"
	"context"
	"math"
	"path"
	"slices"
	"strings"

	"paddock/internal/lexical"
)

const (
	// A name with more definitions than these says nothing of which one is meant.
	maxNamesakes       = 64
	maxMemberNamesakes = 8
	// fileDecay multiplies the score of each further definition of one file, so that none fills the map.
	fileDecay = 0.85
)

// File is a summary, with its part in one map.
type File struct {
	*Summary
	// Shown means that its definitions may be on the map.
	Shown bool
	// Minor marks a test or an example, whose mentions count for less.
	Minor bool
}

// Ranked is a definition in its file.
type Ranked struct {
	*Definition
	File  *Summary
	score float64
}

type candidate struct {
	Ranked
	folder string
	// major and minor are its mentions in source files, and in tests and examples.
	major, minor mentions
}

// mentions sums those from files that can see a definition, and those from the rest.
type mentions struct{ sure, unsure float64 }

func (m mentions) total(d *Definition) float64 {
	if !d.isDistinctive() {
		return m.sure
	}
	return m.sure + min(m.unsure, m.sure+0.5)
}

// Rank lists the definitions of the shown files, those that are leant on most first. The order depends
// on the files alone.
func Rank(ctx context.Context, files []File) ([]Ranked, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return f.Summary == nil || f.generated })
	byName, perFolder := map[word][]*candidate{}, map[string]int{}
	candidates := make([][]candidate, len(files))
	for i, file := range files {
		perFolder[path.Dir(file.Path)]++
		if file.Minor {
			continue
		}
		candidates[i] = make([]candidate, len(file.definitions))
		for j := range file.definitions {
			d := &file.definitions[j]
			candidates[i][j] = candidate{Ranked: Ranked{Definition: d, File: file.Summary}, folder: path.Dir(file.Path)}
			byName[d.key()] = append(byName[d.key()], &candidates[i][j])
		}
	}
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// The files of a crowded folder tend to be alike, so each says less.
		folder := path.Dir(file.Path)
		weight := 1 / math.Cbrt(float64(perFolder[folder]))
		if file.Minor {
			weight /= 4
		}
		for _, mention := range file.mentions {
			credit(byName[mention], file, folder, weight)
		}
	}
	var ranked []Ranked
	for i, own := range candidates {
		if files[i].Shown {
			ranked = append(ranked, rankFile(own)...)
		}
	}
	slices.SortStableFunc(ranked, byScore)
	return ranked, nil
}

func byScore(a, b Ranked) int { return cmp.Compare(b.score, a.score) }

// key is the mention that may mean the definition.
func (d *Definition) key() word {
	if d.isMember() {
		return d.name.asMember()
	}
	return d.name
}

// credit shares one file's mention of a name among the definitions of it.
func credit(namesakes []*candidate, from File, folder string, weight float64) {
	if len(namesakes) == 0 || len(namesakes) > maxNamesakes || namesakes[0].isMember() && len(namesakes) > maxMemberNamesakes {
		return
	}
	var sight [maxNamesakes]float64
	total := 0.0
	for i, c := range namesakes {
		if c.File == from.Summary {
			return // it means its own
		}
		sight[i] = c.seenFrom(from.Summary, folder)
		total += sight[i]
	}
	for i, c := range namesakes {
		sum := &c.major
		if from.Minor {
			sum = &c.minor
		}
		switch {
		case c.isMember():
			sum.sure += weight * sight[i] / float64(len(namesakes))
		case total > 0:
			sum.sure += weight * sight[i] / max(1, total)
		case c.File.language == from.language && path.Ext(from.Path) != ".go":
			sum.unsure += weight / float64(len(namesakes))
		}
	}
}

// seenFrom says how surely a file can see the definition, from 0 to 1.
func (c *candidate) seenFrom(from *Summary, folder string) float64 {
	switch {
	case c.File.language != from.language, c.folder != folder && c.Name[0] > 'Z' && path.Ext(from.Path) == ".go":
		return 0
	case has(from.imports, c.File.module), c.isMember() && has(from.mentions, c.owner) && c.folder != folder:
		return 1
	}
	switch path.Ext(from.Path) {
	case ".go", ".java", ".kt", ".scala":
		if c.folder == folder {
			return 0.5
		}
	case ".cs", ".swift", ".rb", ".ex", ".exs", ".php", ".c", ".cc", ".cpp", ".sh":
		// No import names the file.
		if c.isDistinctive() && !c.isMember() {
			return 0.5
		}
	}
	return 0
}

// isDistinctive is false for a plain word in lower case, as a local variable would be.
func (d *Definition) isDistinctive() bool {
	return strings.ContainsFunc(d.Name, func(r rune) bool { return r < 'a' || r > 'z' })
}

// isOneWord is true for "get" and "String", and false for "getName" and "get_name".
func (d *Definition) isOneWord() bool {
	return !strings.ContainsFunc(d.Name[1:], func(r rune) bool { return r < 'a' || r > 'z' })
}

// rankFile scores the definitions of one file.
func rankFile(own []candidate) []Ranked {
	// A type's methods may stand outside it.
	memberLines := map[word]int{}
	for i := range own {
		memberLines[own[i].owner] += own[i].EndLine - own[i].Line + 1
	}
	ranked := make([]Ranked, len(own))
	for i := range own {
		c := &own[i]
		// With no mentions at all, as in a project of one file, size and kind decide.
		uses := 0.02 + c.major.total(c.Definition)
		// Tests show what is public, but their own helpers must not win.
		uses += min(c.minor.total(c.Definition), uses+0.75)
		lines := max(c.EndLine-c.Line+1, memberLines[c.name])
		ranked[i] = c.Ranked
		ranked[i].score = uses * c.standing() * math.Log2(3+float64(lines))
	}
	slices.SortStableFunc(ranked, byScore)
	decay := 1.0
	for i := range ranked {
		ranked[i].score *= decay
		decay = max(decay*fileDecay, 0.2)
	}
	return ranked
}

// standing is how much a definition of this sort tells a newcomer.
func (c *candidate) standing() float64 {
	standing := 1.0
	switch {
	case c.isMember() && c.isOneWord():
		standing = 0.12
	case c.isMember(), c.Kind == lexical.Value:
		standing = 0.35
	case c.Kind == lexical.Function:
		standing = 0.8
	}
	if c.Name == c.Owner || c.looksPrivate() {
		standing *= 0.3
	}
	return standing
}

func (c *candidate) looksPrivate() bool {
	switch path.Ext(c.File.Path) {
	case ".go":
		return c.Name[0] > 'Z'
	case ".ts", ".tsx":
		// A class is often exported further down.
		if c.Owner == "" && !strings.HasPrefix(c.Signature, "export ") && !strings.HasPrefix(c.Signature, "class ") {
			return true
		}
	}
	keyword, _, _ := strings.Cut(c.Signature, " ")
	return c.Name[0] == '_' || keyword == "private" || keyword == "defp" || keyword == "local"
}
