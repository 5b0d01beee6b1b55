package secret

import (
	"bytes"
	"encoding/base64"
)

// userinfo finds the password in a URL (RFC 3986, section 3.2.1), or a token that stands as its
// user. i is just past "://". People leave @, / and # in passwords unescaped, so these may occur.
func (s *scanner) userinfo(i int) {
	user := i
	for user < i+glance && bare.has(s.at(user)) && !oneOf(s.at(user), ":/?#,[") {
		user++
	}
	s.work += user - i
	if at := bytes.IndexByte(s.cut(i, user), '@'); at >= 0 && isURLToken(s.b[i:i+at]) {
		s.add(i, i+at, kindToken)
	}
	if s.at(user) != ':' {
		return
	}
	start := user + 1
	reach := 8 * glance
	if next := s.find(user, start+reach, "://"); next >= 0 {
		reach = next - start
	}
	rest := s.cut(start, s.skip(start, bare, reach))
	at := bytes.IndexByte(rest, '@')
	if at < 0 {
		return
	}
	if port := digit.leading(rest); port > 0 && port <= 5 && oneOf(rest[port], "/?#,;") || rest[0] == '/' && noise(rest[:at]) < wild {
		return
	}
	if slash := bytes.IndexByte(rest[:at], '/'); slash > 0 && isReference(rest[:slash]) {
		return // a port from a variable
	}
	for next := at + 1; next < len(rest) && !oneOf(rest[next], "/?,;"); next++ {
		if rest[next] == '@' {
			at = next
		}
	}
	if isURLToken(s.b[i:user]) && (at <= 1 || startsWithAny(rest, "x-oauth-basic@")) {
		s.add(i, user, kindToken)
	} else {
		s.anyPassword(start, start+at)
	}
}

func isURLToken(v []byte) bool { return len(v) >= 20 && base64URL.all(v) && isSecret(v, needRandom) }

// anyPassword adds what can only be a password, however weak, unless it is a placeholder.
func (s *scanner) anyPassword(start, end int) bool {
	v := s.cut(start, min(end, start+glance))
	s.work += len(v)
	if !isSecret(v, needAnything) {
		return false
	}
	s.add(start, end, kindPassword)
	return true
}

// mysqlDSN finds the password in go-sql-driver's form of address, whose protocol follows the @ at i.
func (s *scanner) mysqlDSN(i int) {
	if s.at(s.skip(i+1, lower|digit, 9)) != '(' {
		return
	}
	start := s.back(i, bare, 128)
	if scheme := s.find(start, i, "://"); scheme >= 0 {
		start = scheme + 3
	}
	if colon := s.find(start, i, ":"); colon >= 0 {
		s.anyPassword(colon+1, i)
	}
}

// oracleDSN finds the password between the user's slash and the @ of a JDBC thin URL.
func (s *scanner) oracleDSN(i int) {
	slash := s.skip(i, word, 64)
	if at := bytes.LastIndexByte(s.cut(slash, s.skip(slash, bare, 128)), '@'); s.at(slash) == '/' && at >= 0 {
		s.anyPassword(slash+1, slash+at)
	}
}

// argument gives the shell word at i, without its quotes.
func (w *view) argument(i int) (start, end int) {
	if start, end, ok := w.quoted(i); ok {
		return start, end
	}
	return i, w.skip(i, bare, glance)
}

// userFlag finds the password in curl's -u and --user.
func (s *scanner) userFlag(i int) {
	i = s.skip(i, lower, 2)
	if !oneOf(s.at(i), " =") {
		return
	}
	start, end := s.argument(s.blanks(i + 1))
	colon := s.find(start, end, ":")
	if colon < 0 || s.has(colon, "://") || !bare.all(s.b[start:colon]) || containsAny(s.b[start:colon], "{", "(") && !oneOf(s.at(colon-1), "})") {
		return
	}
	switch {
	case colon+1 == end && isURLToken(s.b[start:colon]):
		s.add(start, colon, kindToken)
	case s.find(i-2*glance, i, "curl ") >= 0 && !digit.all(s.b[start:colon]) || isSecret(s.b[colon+1:end], needPassword):
		s.anyPassword(colon+1, end)
	}
}

// command finds the password that a well-known program takes after a one-letter flag.
func (s *scanner) command(program string, i int) {
	i = s.skip(i-1, lower, 8)
	if s.at(i) != ' ' {
		return
	}
	flag, joined := " -p", program == "mysql" || program == "mariadb"
	switch program {
	case "redis-cli":
		flag = " -a"
	case "sqlcmd":
		flag = " -P"
	}
	at := s.find(i, s.skip(i, inLine, glance), flag)
	if at < 0 {
		return
	}
	at += len(flag)
	if spaced := s.at(at) == ' '; spaced && joined || !spaced && !joined && program != "sshpass" {
		return
	}
	start, end := s.argument(s.blanks(at))
	v := s.cut(start, end)
	if joined && (digit|symbol).all(v) || program == " login " && !isSecret(v, needPassword) {
		return // a port that docker publishes, or another program's -p
	}
	s.anyPassword(start, end)
}

// scheme finds a credential after Bearer, Basic or SQL's IDENTIFIED BY, wherever that stands.
func (s *scanner) scheme(start, i int) {
	if !s.startsWord(start) {
		return
	}
	i = s.blanks(i)
	if toLower(s.b[start]) == 'i' {
		if from, to, ok := s.quoted(i); ok && (s.has(start, "IDENTIFIED") || containsAnyFold(s.cut(start-80, start), "create user", "alter user", "grant ")) {
			s.anyPassword(from, to)
		}
		return
	}
	v := s.cut(i, s.skip(i, token68, glance))
	if s.hasFold(start, "basic") && isBasic(v) || s.hasFold(start, "bearer") && len(v) >= 16 && isSecret(v, needRandom) {
		s.credential(i)
		s.resume[ruleScheme] = s.resume[ruleName]
	}
}

// credential adds the token68 at i.
func (s *scanner) credential(i int) {
	end := s.skip(i, token68, ahead)
	if s.at(end) == '|' { // Laravel Sanctum puts an id first
		end = s.skip(end+1, token68, ahead)
	}
	s.resume[ruleName] = end
	s.add(i, s.back(end, dot, 3), kindAuth)
}

// isBasic reports whether v is base64 of a user and a password (RFC 7617) that is no placeholder.
func isBasic(v []byte) bool {
	var buffer [glance]byte
	user, password, found := bytes.Cut(decodeText(&buffer, v), []byte(":"))
	// Aladdin is the RFC's own example.
	return found && len(v) >= 8 && string(user) != "Aladdin" && (isSecret(password, needAnything) || isURLToken(user))
}

// decodeText gives the printable ASCII that v, of at most a glance, holds in base64, or nil.
func decodeText(into *[glance]byte, v []byte) []byte {
	n, err := base64.RawStdEncoding.Decode(into[:], bytes.TrimRight(v, "="))
	plain := bytes.TrimRight(into[:n], "\n")
	if err != nil || !(inLine &^ nonASCII).all(plain) {
		return nil
	}
	return plain
}

// cookies finds the random values among the pairs of a Cookie or Set-Cookie header at i.
func (s *scanner) cookies(i int) {
	for {
		equal := s.skip(i, dotted, 64)
		if equal == i || s.at(equal) != '=' {
			return
		}
		start := s.skip(equal+1, quote|backslash, 2)
		end := s.skip(start, token68, ahead)
		for oneOf(s.at(end), ":|") {
			end = s.skip(end+1, token68, ahead)
		}
		v := s.cut(start, min(end, start+glance))
		if len(v) >= 16 && !s.has(i, "_g") && isSecret(v, needRandom) { // _ga and its kin are analytics
			s.add(start, end, kindCookie)
		}
		s.resume[ruleName] = end
		i = s.skip(end, quote|backslash, 2)
		if s.at(i) != ';' {
			return
		}
		i = s.blanks(i + 1)
	}
}
