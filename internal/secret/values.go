package secret

import "bytes"

// need is how secret a value must look, given its place.
type need uint8

const (
	needAnything need = iota // the place holds only passwords
	needPassword             // letters with a digit or a symbol
	needStrong               // a password of three classes of character, or random
	needRandom               // random, hex or a UUID
	needMixed                // long and random, and not hex: the name says little
)

// Levels of noise. Identifiers stay near 10, and random letters and digits near 60.
const (
	random = 33
	wild   = 48
)

// followers lists, for each letter, those that commonly come next in English and in identifiers.
var followers = [26]string{
	"bcdfgiklmnprstuvwxy", "aeijlorsuy", "acehiklortuy", "adeilmorsuy", "abcdefglmnpqrstvwxy", "aefilortuy", "aeghilnorsu", "aeimortu",
	"abcdefglmnoprstvxz", "aeosu", "aeinsu", "adefilostuvy", "abeilmopsuy", "acdefgiklnopstuvy", "abcdfgiklmnoprstuvwx", "aehiloprstuy",
	"lu", "acdegiklmnorstuvy", "acehiklopqstuwy", "acehiloprstuwy", "abcdefgilmnprst", "aeio", "aehinors", "aceipt", "elmnopst", "aeio",
}

// noise gives the percentage of neighbouring bytes in v that words would not put side by side.
func noise(v []byte) int {
	const joiner = underscore | dash | dot | blank | nonASCII
	score := 0
	for i := 1; i < len(v); i++ {
		a, b := classOf[v[i-1]], classOf[v[i]]
		switch {
		case (a|b)&joiner != 0 || a&b&digit != 0 || v[i-1] == '/' || v[i] == '/':
		case a&letter == 0 || b&letter == 0:
			score += 100
		case a&lower != 0 && b&upper != 0:
			score += 60
		case !oneOf(v[i]|0x20, followers[v[i-1]|0x20-'a']):
			score += 100
		case a&upper != 0 && b&lower != 0 && i > 1 && upper.has(v[i-2]):
			score += 60
		}
	}
	return score / max(1, len(v)-1)
}

// isWords reports whether v reads as words, as an identifier does.
func isWords(v []byte) bool { return count(v, digit)*4 < len(v) && noise(v) < 22 }

func count(v []byte, set class) (n int) {
	for _, c := range v {
		if set.has(c) {
			n++
		}
	}
	return n
}

// isFiller reports whether v shows only where a value would go.
func isFiller(v []byte) bool {
	var seen [256]bool
	distinct := 0
	for _, c := range v {
		if alnum.has(c) && !seen[c] {
			seen[c], distinct = true, distinct+1
		}
	}
	return distinct <= 1 && classesIn(v)&nonASCII == 0 || distinct == 2 && len(v) >= 12 ||
		containsAny(v, "xxxxx", "XXXXX", "****", "...", "…", "••", "EXAMPLE", "YOUR") ||
		containsAnyFold(v, "example", "placeholder", "redacted", "changeme", "change_me", "change-me", "changethis", "changeit", "replaceme", "replace_", "replace-",
			"your_", "your-", "yourpass", "yoursecret", "yourtoken", "yourapi", "_here", "-here")
}

// startsRandom reports whether the first n bytes of v are a secret by themselves, so that a word
// such as "example" after them changes nothing.
func startsRandom(v []byte, n int) bool {
	return len(v) > n && alnum.all(v[:n]) && noise(v[:n]) >= random && !isFiller(v[:n])
}

// isStandIn reports whether v is the word that manuals put in a password's place.
func isStandIn(v []byte) bool {
	for _, prefix := range [...]string{"my", "your", "the", "some", "db", "user"} {
		if len(v) > len(prefix) && hasPrefixFold(v, prefix) {
			v = bytes.TrimLeft(v[len(prefix):], "_-")
		}
	}
	for _, text := range [...]string{"password", "pass", "passwd", "pwd", "pw", "token", "key", "apikey", "api_key", "none", "null", "nil", "true", "false",
		"yes", "no", "todo", "string", "foo", "bar", "baz", "x-oauth-basic", "port"} {
		if equalFold(v, text) {
			return true
		}
	}
	return (upper | underscore).all(v) && containsAny(v, "PASS", "SECRET", "TOKEN", "KEY", "PWD")
}

// isReference reports whether v is, or holds, a variable or a template's slot.
func isReference(v []byte) bool {
	if len(v) == 0 {
		return false
	}
	first, last := v[0], v[len(v)-1]
	switch {
	case containsAny(v, "${", "$(", "{{", "#{", "{%", "<%", "<?", "%(", "%{", "{$", `\(`, "$env:", "()", "'.$", `".$`):
		return true
	case first == '$' && word.leading(v[1:]) > 0:
		name := v[1 : 1+word.leading(v[1:])]
		return len(name) <= 1 && len(v) <= 2 || !digit.has(name[0]) && (noise(name) < random || len(name) <= 4 && len(v) <= 5 || classesIn(name)&lower == 0)
	case first == '%' && (last == '%' || len(v) <= 5) || bytes.HasSuffix(v, []byte("%s")) || bytes.HasPrefix(v, []byte("%s")):
		return true
	case first == '<' && last == '>' || first == '[' && last == ']' || first == '(' && last == ')' || first == '{' && last == '}':
		return true
	case first == last && oneOf(first, "@_#"):
		return len(v) < 3 || noise(v[1:len(v)-1]) < random
	}
	for i, c := range v {
		rest := v[i+1:]
		if n := dotted.leading(rest); c == '{' && n < len(rest) && rest[n] == '}' && noise(rest[:n]) < random {
			return true
		}
		if n := (upper | underscore).leading(rest); c == '$' && n >= 5 {
			return true
		}
	}
	return false
}

// holdsVariable reports whether v has ${ and a name that is too long to be there by chance.
func holdsVariable(v []byte) bool {
	_, rest, _ := bytes.Cut(v, []byte("${"))
	name := rest[:dotted.leading(rest)]
	return len(name) >= 3 && len(name) < len(rest) && oneOf(rest[len(name)], ":}") && noise(name) < wild
}

// isPublic reports whether v starts as a hash, a ciphertext, a public key or an address does.
func isPublic(v []byte) bool {
	return startsWithAny(v, "$2a$", "$2b$", "$2y$", "$1$", "$5$", "$6$", "$y$", "$P$", "$apr1$", "$argon2", "$scrypt", "$pbkdf2", "pbkdf2", "argon2", "bcrypt", "scrypt",
		"sha1$", "md5$", "sha1:", "sha256:", "sha512:", "SHA256:", "sha1-", "sha256-", "sha384-", "sha512-", "h1:", "SCRAM-SHA", "{SSHA", "{SHA", "{bcrypt}", "{cipher}",
		"ENC[", "ENC(", "$ANSIBLE_VAULT", "AQAAAA", "ssh-", "ecdsa-sha2", "AAAAB3Nza", "AAAAC3Nza", "pk_live_", "pk_test_", "pk.", "phc_", "sb_publishable_", "age1",
		"MIIBIjAN", "MIICIjAN", "MIGfMA0", "MFkwEw", "MCowBQ", "LS0tLS1", "-----", "arn:", "urn:", "data:", "vault:", "env:", "file:", "classpath:") ||
		len(v) == 42 && startsWithAny(v, "0x") || containsAny(v, "://", maskPrefix)
}

// isPathOrPattern reports whether v names a file or is a regular expression.
func isPathOrPattern(v []byte) bool {
	if v[0] == '^' || containsAny(v, "a-z", "A-Z", "0-9]", `\d`, `\w`, `\s`, `\S`, ".*", ".+", "(?", "[^") {
		return true
	}
	if bytes.ContainsAny(v, "!#^") && noise(v) >= random {
		return false
	}
	if startsWithAny(v, "/", "./", "../", "~/", `.\`, `\\`) || len(v) > 3 && v[1] == ':' && oneOf(v[2], `\/`) {
		return true
	}
	extension := v[bytes.LastIndexByte(v, '.')+1:]
	return len(extension) < len(v) && len(extension) >= 2 && len(extension) <= 4 && (lower.all(extension) || string(extension) == "p12")
}

// isHexOrUUID reports whether v is long enough, and made of hex digits of both sorts.
func isHexOrUUID(v []byte) bool {
	v = bytes.TrimPrefix(v, []byte("0x"))
	set := classesIn(v)
	return len(v) >= 16 && (hex | dash).all(v) && set&digit != 0 && set&letter != 0
}

// isSequence reports whether v mostly counts up, as an alphabet or a test vector does.
func isSequence(v []byte) bool {
	ones, twos := 0, 0
	for i := 2; i < len(v); i++ {
		if v[i] == v[i-1]+1 {
			ones++
		}
		if v[i] == v[i-2] || v[i] == v[i-2]+1 && i%2 == 1 {
			twos++
		}
	}
	return len(v) >= 16 && max(ones, twos)*4 >= len(v)*3
}

// isSecret weighs a value, or the first glance of a longer one.
func isSecret(v []byte, n need) bool {
	if len(v) == 0 || n > needAnything && len(v) < 6 {
		return false
	}
	set := classesIn(v)
	if set&(control|lineBreak) != 0 || n > needAnything && set&alnum == 0 {
		return false
	}
	level, spaces := noise(v), bytes.Count(v, []byte(" "))
	if n > needAnything && (spaces > 0 && (len(v) < 48 || spaces*10 > len(v) || level < wild) || n >= needRandom && level < 15 && !isHexOrUUID(v)) {
		return false
	}
	if isPublic(v) || isFiller(v) && !startsRandom(v, 24) {
		return false
	}
	// Generated keys hold any punctuation, and so by chance the marks of templates and patterns.
	generated := set&(backslash|nonASCII) == 0 && (len(v) >= 32 && level >= wild || len(v) >= 16 && level >= wild+22) && !holdsVariable(v)
	if !generated && (isReference(v) || isStandIn(v)) {
		return false
	}
	if n == needAnything {
		return true
	}
	if !generated && (level < wild || !base64Std.all(v)) && isPathOrPattern(v) || isSequence(v) || containsAny(v, "(?:", "[0-9", "[a-z", "[A-Z", "[a-f", "%s|") {
		return false
	}
	switch {
	case n == needMixed:
		return len(v) >= 20 && level >= wild-6 && count(v, upper)*6 >= len(v) && count(v, lower)*6 >= len(v) && set&digit != 0 &&
			(base64Std | base64URL).all(bytes.TrimPrefix(v, []byte("base64:")))
	case isHexOrUUID(v) || isRandom(v, set, level):
		return true
	case n == needRandom:
		return false
	}
	return isHumanMade(v, set, n)
}

func isRandom(v []byte, set class, level int) bool {
	switch {
	case set&(nonASCII|backslash) != 0 || set&letter == 0:
		return false
	case len(v) >= 24:
		return level >= random-4 || hasRandomPart(v)
	case len(v) >= 16:
		return level >= random
	}
	return len(v) >= 10 && level >= wild && set&digit != 0 && base64Std.all(v)
}

// hasRandomPart reports whether words are joined to something random, as in "prod-service-" and 16 hex digits.
func hasRandomPart(v []byte) bool {
	for len(v) > 0 {
		part := v[:alnum.leading(v)]
		if len(part) >= 16 && noise(part) >= wild-6 {
			return true
		}
		v = v[min(len(v), len(part)+1):]
	}
	return false
}

// isHumanMade reports whether v is a password as people make them, and not a word, a label or a name.
func isHumanMade(v []byte, set class, n need) bool {
	if isFixture(v) || set&angle != 0 && noise(v) < wild || set&backslash != 0 && containsAnyFold(v, `\x`, `\u`, `\n`, `\t`, `\0`, `\\`) {
		return false
	}
	if set&letter == 0 {
		return n == needPassword && len(v) >= 8 && digit.all(v)
	}
	var buffer [glance]byte
	if len(v)%4 == 0 && len(v) >= 8 && set&letter == letter && base64Std.all(v) && decodeText(&buffer, v) != nil && noise(v) >= random {
		return true // as Kubernetes stores one
	}
	// Punctuation that ends a label or joins names is no sign of a password.
	marked := bytes.ContainsAny(bytes.TrimRight(v, "!?*"), "!@#$%^&*+?~") && !oneOf(v[0], "@#&*!%")
	if set&digit == 0 && !marked {
		return len(v) >= 8 && letter.all(v) && set&letter == letter && noise(v) >= wild+5 || n == needPassword && isPassphrase(v)
	}
	if set&digit == 0 && (set&letter != letter || len(v) < 8) || !marked && bytes.ContainsAny(v, "/:|,=") && noise(v) < random {
		return false
	}
	if !marked && set&(underscore|dash|dot) != 0 && containsAnyFold(v, "password", "secret", "credential") && noise(v) < 15 && digit.leading(v[len(v)-2:]) < 2 {
		return false // a field, such as new_password2
	}
	if n == needPassword {
		return true
	}
	return len(v) >= 8 && (marked || set&letter == letter && set&(underscore|dash|dot) == 0 || noise(v) >= random || lower.leading(v) >= 6 && alnum.all(v) && digit.all(v[len(v)-2:]))
}

// isFixture reports whether v is counting digits, alone or after a word such as "password" or "test".
func isFixture(v []byte) bool {
	stem := bytes.TrimRight(v, "0123456789")
	digits := v[len(stem):]
	stem = bytes.TrimRight(stem, "_-")
	up, down := []byte("1234567890"), []byte("987654321")
	counting := len(digits) == 1 || bytes.HasPrefix(up, digits) || bytes.HasSuffix(down, digits)
	return counting && (len(stem) == 0 || isStandIn(stem) || equalFold(stem, "test") || equalFold(stem, "secret") || equalFold(stem, "value") || equalFold(stem, "abc"))
}

// isPassphrase reports whether v is four or more words with dashes, none of which speaks of a secret.
func isPassphrase(v []byte) bool {
	return (lower | dash).all(v) && bytes.Count(v, []byte("-")) >= 3 && !containsAny(v, "pass", "secret", "key", "token", "cred", "auth", "--")
}

// isExpression reports whether an unquoted word is code: a member, a call, an index or arithmetic.
func isExpression(v []byte) bool {
	v = bytes.TrimLeft(v, "&*!@:$-+")
	head := word.leading(v)
	if head == len(v) {
		return false
	}
	if head >= 8 && noise(v[:head]) >= wild {
		return false
	}
	switch rest := v[head:]; {
	case oneOf(rest[0], "([{<,") || startsWithAny(rest, "->", "::", "?.", "!(", "!.", "++", "&&", "||", "==", ">>", ")", "]", "?:"):
		return true
	case head <= 3 && oneOf(rest[0], "=};") && bytes.ContainsAny(rest, "(){}[];,"):
		return true
	case rest[0] == '.':
		return len(rest) == 1 || !digit.has(rest[1]) && (len(v) < 24 || noise(v) < wild || !token68.all(v))
	}
	return bytes.ContainsAny(v, "([") && bytes.ContainsAny(v, ")]") && noise(v) < wild
}
