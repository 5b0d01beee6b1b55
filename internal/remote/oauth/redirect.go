package oauth

import (
	"net/url"
	"slices"
	"strings"

	"paddock/internal/text"
)

// HostCharacters are all that a host and port are written with, in lower case.
const HostCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]"

// reservedScheme matches what is no app's own: the schemes in which a browser runs code or shows
// content itself, those that carry the code over a network in the clear, and the system's handlers.
var reservedScheme = text.LazyPattern(`^(javascript|vbscript|livescript|data|blob|file|filesystem|about|view-source|jar|resource|res|mhtml|mk|its|` +
	`devtools|edge|brave|opera|chrome(-.*)?|.*-extension|(web|ext)\+.*|` +
	`wss?|[st]?ftps?|gopher|telnet|ssh|smb|cifs|afp|nfs|(web)?davs?|ldaps?|mailto|tel|sms|` +
	`ms-.*|microsoft-edge.*|search(-ms)?|shell|x-apple.*|applescript|itms.*|intent|content|android-app)$`)

// safeRedirect takes only addresses that the owner, Go and a browser all read alike. A native app may
// have a private-use scheme (RFC 8252, section 7.1). That should be a reversed domain name, but
// Cursor's and VS Code's are single words.
func safeRedirect(uri string) bool {
	if len(uri) > maxRedirectBytes || strings.ContainsFunc(uri, func(r rune) bool { return r <= ' ' || r > '~' || r == '#' || r == '\\' }) {
		return false
	}
	u, err := url.Parse(uri)
	if err != nil || u.User != nil || u.Opaque != "" || strings.Trim(strings.ToLower(u.Host), HostCharacters) != "" {
		return false
	}
	if isWeb(u) {
		return u.Hostname() != "" && (u.Scheme == "https" || IsLoopback(u))
	}
	const driveLetter = 1
	return len(u.Scheme) > driveLetter && u.Host+u.Path != "" && !reservedScheme().MatchString(u.Scheme)
}

func isWeb(u *url.URL) bool { return slices.Contains([]string{"http", "https"}, u.Scheme) }

func isLoopbackRedirect(u *url.URL) bool { return isWeb(u) && IsLoopback(u) }

// sameRedirect compares byte for byte, except for a loopback URI's port, which a native client learns
// only when it listens (RFC 8252, section 7.3).
func sameRedirect(registered, asked string) bool {
	return withoutLoopbackPort(registered) == withoutLoopbackPort(asked)
}

func withoutLoopbackPort(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || !isLoopbackRedirect(u) {
		return uri
	}
	return strings.Replace(uri, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
}
