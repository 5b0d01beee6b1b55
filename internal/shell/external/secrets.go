package external

import (
	"bytes"
	"slices"
	"strings"

	"paddock/internal/secret/mask"
	"paddock/internal/shell/command"
)

// Built-in commands pass on placeholders. A program that stored one would lose the secret, and one that
// used it would fail, so programs get the real values in their arguments, variables and input.

// filters store nothing, and may print a value in a form that no mask knows. They keep the placeholders.
var filters = strings.Fields("base64 base32 od xxd hexdump hd strings fold fmt column expand unexpand " +
	"cat head tail tac rev nl cut tr uniq paste comm grep egrep fgrep rg diff echo printf")

func needsSecrets(program string) bool { return !slices.Contains(filters, program) }

// reveal ends the script if it spells out a placeholder that it has not read. Any other that is unknown
// is some file's own text.
func reveal(s *command.Script, shown []byte) []byte {
	if s.View.Masker() == nil {
		return shown
	}
	raw, err := s.View.Vault().Reveal(shown)
	if err == nil {
		return raw
	}
	if strings.Contains(s.Source(), mask.Prefix) {
		s.Abort(err)
		return nil
	}
	return shown
}

func revealAll(s *command.Script, words []string) {
	for i, word := range words {
		if strings.Contains(word, mask.Prefix) {
			words[i] = string(reveal(s, []byte(word)))
		}
	}
}

// mayStartPlaceholder reports whether one starts in a chunk, in UTF-8 or UTF-16, or may start at its end.
func mayStartPlaceholder(s *command.Script, chunk []byte) bool {
	if !s.View.Vault().HasSecrets() && !strings.Contains(s.Source(), mask.Prefix) {
		return false
	}
	end := chunk[max(len(chunk)-len(mask.Prefix), 0):]
	return bytes.Contains(chunk, []byte(mask.Prefix)) || bytes.Contains(chunk, []byte("<\x00")) || bytes.IndexByte(end, '<') >= 0
}
