package hardened

import (
	"strings"

	"paddock/internal/text"
)

// Tidy drops the white space that `git commit` does.
func Tidy(message string) string {
	var lines []string
	for line := range strings.Lines(message) {
		line = strings.TrimRight(line, " \t\r\n")
		if line != "" || len(lines) > 0 && lines[len(lines)-1] != "" {
			lines = append(lines, line)
		}
	}
	return strings.TrimSuffix(strings.Join(lines, "\n"), "\n")
}

// Subject is the first line of a message, cut to fit a reflog.
func Subject(message string) string {
	first, _, _ := strings.Cut(message, "\n")
	return text.Clip(first, 200)
}
