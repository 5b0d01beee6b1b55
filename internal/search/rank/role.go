package rank

import (
	"strings"

	"paddock/internal/lexical"
)

// priors multiply a file's score. A report's words are most at home in tests and manuals, and its fix is not.
var priors = [lexical.Roles]float32{lexical.Source: 1, lexical.Support: 0.6, lexical.Example: 0.55, lexical.Test: 0.45, lexical.Manual: 0.45, lexical.Foreign: 0.4}

// subjectOf gives the name that a test shares with what it tests: parser, for test_parser.py and Parser.java.
func subjectOf(name string) string {
	segments := segmentsOf(name)
	if len(segments) == 0 {
		return ""
	}
	subject := lexical.WithoutTestAffixes(segments[len(segments)-1])
	if subject == "" && len(segments) > 1 {
		subject = segments[len(segments)-2]
	}
	return strings.ToLower(strings.TrimLeft(subject, "_"))
}
