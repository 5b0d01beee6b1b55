package gitdir

import "strings"

// ParseConfig reads one file in Git's config syntax, such as .gitmodules, without its includes.
// A line that cannot be read is passed over, so that one typo does not take every Git tool away.
func ParseConfig(content []byte) *Config {
	config := &Config{}
	rest := strings.ReplaceAll(strings.TrimPrefix(string(content), "\xEF\xBB\xBF"), "\r\n", "\n")
	section := ""
	for {
		rest = strings.TrimLeft(rest, " \t\r\n")
		if rest == "" {
			return config
		}
		if rest[0] == '[' {
			section, rest = parseSection(rest[1:])
			continue
		}
		name, after := cutName(rest, "-")
		after = strings.TrimLeft(after, " \t")
		value := "true"
		if assigned, found := strings.CutPrefix(after, "="); found {
			value, rest = parseValue(assigned)
		} else {
			_, rest, _ = strings.Cut(after, "\n")
		}
		if name != "" && section != "" {
			config.settings = append(config.settings, Setting{Key: section + "." + name, Value: value})
		}
	}
}

// cutName splits off leading letters, digits and extra characters, in lower case.
func cutName(s, extra string) (name, rest string) {
	rest = strings.TrimLeftFunc(s, func(r rune) bool {
		return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune(extra, r)
	})
	return strings.ToLower(s[:len(s)-len(rest)]), rest
}

// parseSection reads what follows "[". A malformed header gives the empty section.
func parseSection(s string) (section, rest string) {
	section, rest = cutName(s, "-.")
	if quoted, found := strings.CutPrefix(strings.TrimLeft(rest, " \t"), `"`); found {
		var sub strings.Builder
		i := 0
		for ; i < len(quoted) && quoted[i] != '"' && quoted[i] != '\n'; i++ {
			if quoted[i] == '\\' && i+1 < len(quoted) {
				i++
			}
			sub.WriteByte(quoted[i])
		}
		section, rest = section+"."+sub.String(), strings.TrimPrefix(quoted[i:], `"`)
	}
	rest, closed := strings.CutPrefix(rest, "]")
	if !closed {
		return "", rest
	}
	return section, rest
}

// parseValue reads what follows "=", through the end of its last line.
func parseValue(s string) (value, rest string) {
	var out []byte
	kept, quoted := 0, false // out[kept:] is unquoted space, dropped if nothing follows it
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\n' || !quoted && (c == '#' || c == ';'):
			_, rest, _ = strings.Cut(s[i:], "\n")
			return string(out[:kept]), rest
		case c == '"':
			quoted, kept = !quoted, len(out)
		case c == '\\' && i+1 < len(s):
			i++
			if at := strings.IndexByte("ntb", s[i]); at >= 0 {
				out = append(out, "\n\t\b"[at])
			} else if s[i] != '\n' {
				out = append(out, s[i])
			}
			kept = len(out)
		case !quoted && (c == ' ' || c == '\t'):
			if len(out) > 0 {
				out = append(out, c)
			}
		default:
			out = append(out, c)
			kept = len(out)
		}
	}
	return string(out[:kept]), ""
}
