package asttools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/parallel"
	"paddock/internal/syntax"
	"paddock/internal/workspace"
)

// prefilter is a compiled pattern or query as far as choosing files goes.
type prefilter interface {
	// MayMatch is false only for content that has no match.
	MayMatch(content []byte) bool
	// Words gives strings that all content with a match holds.
	Words() []string
}

// perLanguage is one pattern or query, compiled for each language at hand that takes it.
type perLanguage[S prefilter] struct {
	compiled map[*syntax.Language]S
	// main is the commonest language that takes it.
	main *syntax.Language
	// mainErr is why the commonest language of all does not. Nearly any text parses as Bash, so
	// when nothing is found this is the likelier explanation.
	mainErr error
}

func compilePerLanguage[S prefilter](ctx context.Context, s *sources, compile func(*syntax.Language) (S, error)) (*perLanguage[S], error) {
	languages := s.languages()
	if len(languages) == 0 && s.only != nil {
		languages = append(languages, s.only)
	}
	sieves, errs := make([]S, len(languages)), make([]error, len(languages))
	if err := parallel.Each(ctx, len(languages), func(i int) error {
		sieves[i], errs[i] = compile(languages[i])
		if !fault.Is(errs[i], fault.InvalidArgument) {
			return errs[i]
		}
		return nil
	}); err != nil {
		return nil, err
	}
	p := &perLanguage[S]{compiled: map[*syntax.Language]S{}}
	var unfit []string
	unfitFiles := 0
	for i, language := range languages {
		if errs[i] != nil {
			unfit, unfitFiles = append(unfit, language.Name), unfitFiles+s.counts[language]
			continue
		}
		p.compiled[language], p.main = sieves[i], cmp.Or(p.main, language)
	}
	if len(languages) > 0 {
		p.mainErr = errs[0]
	}
	if p.main == nil && p.mainErr != nil {
		return nil, p.mainErr
	}
	s.footer.Skip("in languages that the pattern does not fit ("+strings.Join(unfit, ", ")+")", unfitFiles)
	return p, nil
}

// candidates lists the files that the index cannot rule out.
func (p *perLanguage[S]) candidates(s *sources) []workspace.Entry {
	if p.main == nil {
		return nil
	}
	words := slices.Clone(p.compiled[p.main].Words())
	for _, other := range p.compiled {
		also := other.Words()
		words = slices.DeleteFunc(words, func(word string) bool {
			return !slices.ContainsFunc(also, func(longer string) bool { return strings.Contains(longer, word) })
		})
	}
	return s.holding(words, func(language *syntax.Language) bool {
		_, ok := p.compiled[language]
		return ok
	})
}

func (p *perLanguage[S]) mayMatch(language *syntax.Language, content []byte) bool {
	return p.compiled[language].MayMatch(content)
}
