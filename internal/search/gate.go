package search

import (
	"slices"
	"strings"

	"paddock/internal/search/match"
	"paddock/internal/secret/mask"
)

// Gate gives a pattern that a file's real bytes must match if its masked text is to match the
// given one, or nil if there is none. It lets a search pass over a file without scanning it for
// secrets. The pattern itself will not do: it may match a placeholder, and then whether the file
// was looked at would depend on the secret.
func Gate(pattern *match.Pattern) *match.Pattern {
	var best []string
	shortest := func(literals []string) int { return len(slices.MinFunc(literals, byLength)) }
	for _, anyOf := range pattern.Required() {
		if literals := outsidePlaceholders(anyOf); literals != nil && (best == nil || shortest(literals) > shortest(best)) {
			best = literals
		}
	}
	if best == nil {
		return nil
	}
	gate, _ := match.CompileAny(best, match.Options{Literal: true, IgnoreCase: !pattern.KeepsCase(), KeepCR: true}) // too many literals leave no gate
	return gate
}

// outsidePlaceholders picks from each phrase its longest literal that cannot touch a placeholder.
// It gives nil if a phrase has none.
func outsidePlaceholders(anyOf []match.Phrase) (literals []string) {
	for _, phrase := range anyOf {
		var usable []string
		for _, literal := range phrase {
			// The gate goes line by line.
			usable = append(usable, strings.FieldsFunc(literal, func(r rune) bool { return r == '\n' || r == '\r' })...)
		}
		usable = slices.DeleteFunc(usable, mask.MayOverlap)
		if len(usable) == 0 {
			return nil
		}
		literals = append(literals, slices.MaxFunc(usable, byLength))
	}
	return literals
}

func byLength(a, b string) int { return len(a) - len(b) }
