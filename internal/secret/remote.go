package secret

import "strings"

// ScrubRemote drops everything in the address of a Git remote that may be a credential. A token
// often stands as the user name or in the query, and passwords hold any character, so it drops
// generously. Only the user "git" is kept.
func ScrubRemote(value string) string {
	if helper, _, found := strings.Cut(value, "::"); found && !strings.ContainsAny(helper, "/@[:") {
		return scrubTokens(helper) + "::…" // what follows is the helper's own, and may be a command line
	}
	scheme, rest := "", value
	if i := strings.Index(value, "://"); i >= 0 && !strings.ContainsAny(value[:i], ":@?#") {
		scheme, rest = value[:i+3], value[i+3:]
	}
	at, query := strings.LastIndexByte(rest, '@'), strings.IndexAny(rest, "?#")
	if query >= 0 && at > query {
		return scrubTokens(scheme) + "…" // either part may be the secret
	}
	if query >= 0 {
		rest = rest[:query]
	}
	if at >= 0 && rest[:at] != "git" {
		rest = rest[at+1:]
	}
	return scrubTokens(scheme + rest)
}

// scrubTokens drops what Find reports, such as a token in an address's path.
func scrubTokens(value string) string {
	var out strings.Builder
	kept := int64(0)
	for _, span := range Find("", []byte(value)) {
		out.WriteString(value[kept:span.Start] + "…")
		kept = span.End
	}
	return out.String() + value[kept:]
}
