package terms

import "bytes"

// stem takes the common English endings off a word in lower case, in place. It is far lighter than
// Porter's stemmer, since names in code that differ by more usually mean different things.
func stem(word []byte) []byte {
	if len(word) < 4 {
		return word
	}
	if ends(word, "s", 3) && !ends(word, "ss", 0) && !ends(word, "us", 0) && !ends(word, "is", 0) {
		word = word[:len(word)-1]
	}
	switch n := len(word); {
	case ends(word, "ing", 3) && bytes.ContainsAny(word[:n-3], "aeiouy"):
		word = undouble(word[:n-3])
	case ends(word, "ed", 3) && word[n-3] != 'e':
		word = undouble(word[:n-2])
	case ends(word, "ization", 3):
		word = word[:n-5]
	case ends(word, "tion", 4), ends(word, "sion", 4):
		word = word[:n-3]
	case ends(word, "ator", 3):
		word = word[:n-2]
	}
	switch n := len(word); {
	case ends(word, "er", 5):
		word = undouble(word[:n-2])
	case ends(word, "e", 3):
		word = word[:n-1]
	case ends(word, "y", 3):
		word[n-1] = 'i'
	}
	return word
}

// ends reports whether a word has a suffix, and at least keep bytes before it.
func ends(word []byte, suffix string, keep int) bool {
	return len(word) >= len(suffix)+keep && string(word[len(word)-len(suffix):]) == suffix
}

// undouble makes "mapp" of "mapping" into "map".
func undouble(word []byte) []byte {
	if n := len(word); n > 3 && word[n-1] == word[n-2] && word[n-1] != 'l' && word[n-1] != 's' && word[n-1] != 'f' {
		return word[:n-1]
	}
	return word
}
