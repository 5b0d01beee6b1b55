package ignore

import "strings"

// Wildmatch reports whether a slash-separated path matches a pattern as git reads it in ignore and
// attribute files: *, ? and [...] stay within one name, and a name that is ** spans any number.
// It compares bytes, as git does. Time is at most the product of the two lengths.
func Wildmatch(pattern, path string) bool {
	return matchNames(splitPattern(pattern), path)
}

// splitPattern cuts a pattern into one piece for each name. A slash in brackets does not cut.
func splitPattern(pattern string) []string {
	var names []string
	start := 0
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
			if i < len(pattern) && pattern[i] == '/' {
				names, start = append(names, pattern[start:i-1]), i+1
			}
		case '[':
			if _, size := matchClass(pattern[i:], 0); size > 0 {
				i += size - 1
			}
		case '/':
			names, start = append(names, pattern[start:i]), i+1
		}
	}
	names = append(names, pattern[start:])
	if spansNames(names[len(names)-1]) {
		// A closing ** needs something inside the folder.
		names = append(names, "*")
	}
	return names
}

func spansNames(piece string) bool { return len(piece) >= 2 && strings.Trim(piece, "*") == "" }

func matchNames(pieces []string, path string) bool {
	// Only the latest ** ever needs to take more, which keeps hostile patterns polynomial.
	retryPiece, retryAt := -1, 0
	for piece, at := 0, 0; ; {
		done := at > len(path)
		switch {
		case piece == len(pieces) && done:
			return true
		case piece < len(pieces) && spansNames(pieces[piece]):
			piece++
			retryPiece, retryAt = piece, at
			continue
		case done:
			return false
		}
		if end := nameEnd(path, at); piece < len(pieces) && matchName(pieces[piece], path[at:end]) {
			piece, at = piece+1, end+1
			continue
		}
		if retryPiece < 0 {
			return false
		}
		retryAt = nameEnd(path, retryAt) + 1
		piece, at = retryPiece, retryAt
	}
}

func nameEnd(path string, start int) int {
	if slash := strings.IndexByte(path[start:], '/'); slash >= 0 {
		return start + slash
	}
	return len(path)
}

func matchName(pattern, name string) bool {
	retryP, retryN := -1, 0
	for p, n := 0, 0; ; {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			retryP, retryN = p, n
			continue
		}
		if n == len(name) {
			return p == len(pattern)
		}
		if size := matchByte(pattern[p:], name[n]); size > 0 {
			p, n = p+size, n+1
			continue
		}
		if retryP < 0 {
			return false
		}
		retryN++
		p, n = retryP, retryN
	}
}

// matchByte gives the length of the pattern's first element if it matches b, else 0.
func matchByte(pattern string, b byte) int {
	switch {
	case pattern == "":
	case pattern[0] == '[':
		if matched, size := matchClass(pattern, b); matched {
			return size
		}
	case pattern[0] == '\\':
		if len(pattern) > 1 && pattern[1] == b {
			return 2
		}
	case pattern[0] == '?' || pattern[0] == b:
		return 1
	}
	return 0
}

// matchClass reads the [...] that pattern starts with. size is 0 for a malformed one, which
// matches nothing.
func matchClass(pattern string, b byte) (matched bool, size int) {
	i := 1
	negated := i < len(pattern) && (pattern[i] == '!' || pattern[i] == '^')
	if negated {
		i++
	}
	member := func() byte {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		i++
		return pattern[i-1]
	}
	for first := i; i < len(pattern); {
		if pattern[i] == ']' && i > first {
			return matched != negated, i + 1
		}
		if rest, named := strings.CutPrefix(pattern[i:], "[:"); named {
			if end := strings.IndexByte(rest, ']'); end > 0 && rest[end-1] == ':' {
				ranges := namedClass(rest[:end-1])
				if ranges == "" {
					return false, 0
				}
				for ; ranges != ""; ranges = ranges[2:] {
					matched = matched || ranges[0] <= b && b <= ranges[1]
				}
				i += len("[:") + end + 1
				continue
			}
		}
		low := member()
		matched = matched || low == b
		if i+1 < len(pattern) && pattern[i] == '-' && pattern[i+1] != ']' {
			i++
			high := member()
			matched = matched || low <= b && b <= high
		}
	}
	return false, 0
}

// namedClass gives a POSIX class as pairs of first and last byte.
func namedClass(name string) string {
	switch name {
	case "alnum":
		return "09AZaz"
	case "alpha":
		return "AZaz"
	case "blank":
		return "  \t\t"
	case "cntrl":
		return "\x00\x1f\x7f\x7f"
	case "digit":
		return "09"
	case "graph":
		return "!~"
	case "lower":
		return "az"
	case "print":
		return " ~"
	case "punct":
		return "!/:@[`{~"
	case "space":
		return "  \t\n\r\r"
	case "upper":
		return "AZ"
	case "xdigit":
		return "09AFaf"
	}
	return ""
}
