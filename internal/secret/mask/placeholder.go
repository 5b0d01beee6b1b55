package mask

import (
	"slices"
	"strings"
	"sync"

	"paddock/internal/secret"
	"paddock/internal/text"
)

// Prefix starts every placeholder.
const Prefix = "<secret:"

var (
	placeholder = text.LazyPattern(Prefix + `[a-z0-9-]+:\d+>`)
	// numbered also takes a placeholder whose words an edit has changed, as s/password/pw/g does.
	numbered = text.LazyPattern(`<[^<>\s]*:(\d+)>`)
	// remnant is what is left of one that an edit has cut or whose number it has changed.
	remnant = text.LazyPattern(`(?i)` + Prefix + `|\d{6,}`)

	lineOpening = text.LazyPattern("^[ \t]*(?:[+.] *)?(?:[a-z]?[\"'`] *)?")
	lineClosing = text.LazyPattern(`(?:(?:\\r)?(?:\\n)?["'` + "`" + `] *[+.,\\]?)?[ \t]*$`)
)

// Count counts the different placeholders in a reply.
func Count(reply string) int {
	if !strings.Contains(reply, Prefix) {
		return 0
	}
	found := placeholder().FindAllString(reply, -1)
	slices.Sort(found)
	return len(slices.Compact(found))
}

// MayOverlap reports whether an occurrence of a literal, in any case, could lie partly in a
// placeholder. If not, masked text holds the literal only where the real text does.
func MayOverlap(literal string) bool {
	literal = strings.ToLower(strings.ToUpper(literal)) // ſ folds to s only by way of S
	for i := range len(literal) {
		rest := literal[i:]
		if strings.HasPrefix(rest, Prefix) || strings.HasPrefix(Prefix, rest) || rest[0] == '>' && (i == 0 || isDigit(literal[i-1])) {
			return true
		}
	}
	// What is left is a literal that lies wholly inside one.
	words := strings.TrimRight(literal, "0123456789")
	return words == "" || strings.Contains(insides(), literal) || strings.HasSuffix(words, ":") && strings.Contains(insides(), words)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

var insides = sync.OnceValue(func() string {
	var all strings.Builder
	for _, kind := range secret.Kinds() {
		all.WriteString(Prefix + string(kind) + ":\n")
	}
	return all.String()
})
