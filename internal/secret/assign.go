package secret

import "bytes"

const maxName = 96

// name is a word that may be given a value.
type name struct {
	start, end int
	meaning
}

// link is how a name is tied to what follows it.
type link uint8

const (
	linkNone    link = iota
	linkLiteral      // code, in which only a quoted value counts
	linkLoose        // = or : with space around it, in config or in code
	linkTight        // = with no space, as in env files, flags, queries and connection strings
	linkElement      // the text of an XML element
)

// named finds the value that is given to the name around i.
func (s *scanner) named(i int) {
	end := s.skip(i, dotted, maxName)
	s.resume[ruleName] = end
	if s.lockFile {
		return
	}
	n := name{start: s.back(i, dotted, max(0, maxName-(end-i))), end: end}
	if s.at(n.start-1) == '\\' && oneOf(s.at(n.start), "nrt") {
		n.start++
	}
	at, how := s.linkAfter(n)
	if how == linkNone || s.has(n.start-1, maskPrefix) || s.has(n.start-len(maskPrefix), maskPrefix) {
		return
	}
	if how == linkLiteral {
		at = s.literalAt(at)
	}
	if at < 0 || at >= len(s.b) {
		return
	}
	s.work += end - n.start
	n.meaning = s.filter.meaningOf(s.b[n.start:end])
	if n.role == 0 || n.role == roleSignature && !s.inQuery(n) {
		return
	}
	s.value(n, at, how)
}

// linkAfter reads what stands between a name and its value, and gives where that starts.
func (s *scanner) linkAfter(n name) (int, link) {
	closed := s.skip(n.end, quote|backslash, 4)
	inQuotes := closed > n.end && quote.has(s.at(closed-1))
	if !inQuotes {
		closed = n.end
	}
	if s.at(closed) == '[' { // an array in C
		if bracket := s.skip(closed+1, word, 20); s.at(bracket) == ']' {
			closed = bracket
		}
	}
	if s.at(closed) == ']' || inQuotes && s.at(closed) == ')' {
		closed++
	}
	i := s.blanks(closed)
	if value, how := s.pairedValue(n, i); how != linkNone {
		return value, how
	}
	switch c := s.at(i); {
	case s.has(i, "=>") || s.has(i, ":=") || s.has(i, "?=") || s.has(i, "<-"):
		return s.blanks(i + 2), linkLoose
	case s.has(i, "==") || s.has(i, "!=") || s.has(i, "||") || s.has(i, "??") || s.has(i, "?:") || s.has(i, "or "):
		return s.skip(i+2, equals, 1), linkLiteral
	case c == '=' && i == n.end && !blank.has(s.at(i+1)):
		return i + 1, linkTight
	case c == '=':
		return s.blanks(i + 1), linkLoose
	case c == ':' && s.at(n.start-1) == '{' && s.at(n.start-2) == '$': // a default in the shell or in Spring
		return s.skip(i+1, dash, 1), linkTight
	case c == ':' && s.at(i+1) != ':':
		if value := s.afterType(i + 1); value >= 0 {
			return value, linkLiteral
		}
		return s.blanks(i + 1), linkLoose
	case c == '>' && (inQuotes || oneOf(s.at(n.start-1), "<:")):
		return s.elementText(i + 1), linkElement
	case c == ',' && (inQuotes || s.at(n.start-1) == ':') && s.isFirstOfPair(n), c == '(' && !inQuotes, c == '{' && inQuotes:
		return i + 1, linkLiteral
	case i == closed:
		return 0, linkNone
	case quote.has(c) || s.has(i, `@"`):
		return i, linkLiteral
	case !inQuotes && s.takesWord(n, i):
		return i, linkLoose
	}
	if value := s.afterType(i); value >= 0 && !inQuotes {
		return value, linkLiteral
	}
	return 0, linkNone
}

// isFirstOfPair tells a name that a call or a flag pairs with the next string from one in a list of names.
func (s *scanner) isFirstOfPair(n name) bool {
	return s.at(n.start) == '-' || oneOf(s.at(s.back(n.start-1, quote|space|backslash, 40)-1), "({")
}

// afterType gives the place after "Type =" at i, or -1.
func (s *scanner) afterType(i int) int {
	start := s.blanks(i)
	for i = start; i < start+40 && ((word | dot | blank | angle).has(s.at(i)) || oneOf(s.at(i), "&'[]?|*")); {
		i++
	}
	s.work += i - start
	if i == start || s.at(i) != '=' || s.at(i-1) != ' ' || s.at(i+1) != ' ' {
		return -1
	}
	return i + 1
}

// takesWord reports whether a name is followed by its value, at i, with only a space between: a
// flag, a Dockerfile's ENV, or a line of .netrc or redis.conf.
func (s *scanner) takesWord(n name, i int) bool {
	if s.at(n.start) == '-' {
		return s.at(i) != '-'
	}
	before := s.back(n.start, blank, 8)
	if s.has(before-3, "ENV") || s.has(before-6, "setenv") || s.has(before-4, " set") || s.has(before-4, "setx") {
		return true
	}
	return lineBreak.has(s.at(s.skip(i, bare, glance))) && (s.startsLine(n.start) || s.has(n.start, "password ") && s.find(n.start-80, n.start, "login ") >= 0)
}

// pairedValue finds the value of a name that is itself a value, as in Kubernetes's env, .NET's
// appSettings, a property list or a Terraform variable. i is past the name and its quote.
func (s *scanner) pairedValue(n name, i int) (int, link) {
	switch c := s.at(i); {
	case s.has(i, "</"):
		next := s.skip(s.skip(i+2, word, 12)+1, space, 80)
		if s.has(next, "<string>") || s.hasFold(next, "<value>") {
			return s.elementText(next), linkElement
		}
		return 0, linkNone
	case c == '{' && s.has(n.start-10, `variable "`):
		end := s.find(i, i+2*glance, "}")
		if at := s.find(i, end, "default "); at >= 0 && s.at(s.blanks(at+7)) == '=' {
			return s.blanks(at+7) + 1, linkLiteral
		}
		return 0, linkNone
	case c == ',':
		i++
	case !lineBreak.has(c) && c|0x20 != 'v' && c != 'c':
		return 0, linkNone
	}
	i = s.skip(s.skip(i, space, 80), quote|backslash, 4)
	if s.has(i, "Parameter") {
		i += len("Parameter")
	}
	label := s.back(s.back(n.start, quote|backslash|blank, 8)-1, quote|backslash|blank, 40)
	if !s.hasFold(label-4, "name") && !s.hasFold(label-3, "key") || !s.hasFold(i, "value") && !s.has(i, "content") {
		return 0, linkNone
	}
	i = s.blanks(s.skip(s.skip(i, letter, 7), quote|backslash, 4))
	if !oneOf(s.at(i), ":=") {
		return 0, linkNone
	}
	return s.blanks(i + 1), linkLoose
}

// elementText passes over what may wrap the text of an element.
func (s *scanner) elementText(i int) int {
	for _, wrapper := range [...]string{"<value>", "<string>", "<![cdata["} {
		i = s.skip(i, space, 80)
		if s.hasFold(i, wrapper) {
			i += len(wrapper)
		}
	}
	return i
}

// literalAt gives the opening quote of the string at i, or -1. The string may be on the next line,
// have a prefix such as b or @, or be wrapped in a conversion.
func (s *scanner) literalAt(i int) int {
	i = s.skip(i, space, 80)
	if s.has(i, "new ") {
		i += 4
	}
	for _, wrapper := range [...]string{"[]byte(", "String(", "String::from(", "Some(", "SecretStr(", "Secret(", "Buffer.from(", "default=", "default: ", "[", "("} {
		if s.at(i) == wrapper[0] && s.has(i, wrapper) {
			i = s.skip(i+len(wrapper), space, 80)
		}
	}
	if oneOf(s.at(i), "bruL@") {
		i++
	}
	if !quote.has(s.at(s.skip(i, backslash, 3))) {
		return -1
	}
	return i
}

// quoted gives the inside of the one-line string that opens at i. Its quotes may be escaped, or
// tripled. Of a string longer than a glance it gives a glance.
func (s *scanner) quoted(i int) (start, end int, ok bool) {
	open := s.skip(i, backslash, 3)
	mark := s.at(open)
	if !quote.has(mark) {
		return 0, 0, false
	}
	start = open + 1
	if s.at(start) == mark && s.at(start+1) == mark {
		start += 2
	}
	for end = start; end < start+glance && s.at(end) != mark; end++ {
		s.work++
		if !inLine.has(s.at(end)) {
			return 0, 0, false
		}
		if open == i && s.at(end) == '\\' && inLine.has(s.at(end+1)) {
			end++
		}
	}
	if open > i {
		end = max(start, s.back(end, backslash, open-i))
	}
	return start, end, true
}

// value weighs what stands at i as the value of n.
func (s *scanner) value(n name, i int, how link) {
	if how == linkElement {
		end := s.skip(i, bare, glance)
		if end-i == glance || s.at(s.skip(end, space, 80)) == '<' {
			s.accept(n, i, end, bare)
		} else if s.has(end-2, "]]>") {
			s.accept(n, i, end-2, bare)
		}
		return
	}
	literal := i
	if how != linkLiteral && !quote.has(s.at(i)) {
		literal = s.literalAt(i)
		if literal >= 0 && s.find(i, literal, "\n") >= 0 && s.at(i-1) != '=' && s.at(i-2) != '=' && !oneOf(s.at(i), "([") {
			literal = -1 // in YAML, the next line is another key
		}
	}
	switch {
	case literal >= 0:
		s.quotedValue(n, literal, how)
	case how == linkLoose && oneOf(s.at(i), "|>"):
		s.blockScalar(n, i+1)
	case !s.header(n, i):
		s.bareValue(n, i, how)
	}
}

func (s *scanner) quotedValue(n name, i int, how link) {
	start, end, ok := s.quoted(i)
	if !ok || s.header(n, start) {
		return
	}
	after := s.blanks(s.skip(end, quote|backslash, 4))
	if s.at(after) == ':' && s.at(i-1) != ' ' || s.at(after) == ']' && s.at(i-1) == '[' && n.need < needRandom && word.all(s.b[start:end]) {
		return // a key of a map
	}
	if how == linkTight && s.at(i) == '\'' && s.inConnectionString(n) && !oneOf(s.at(after), ",)+.") {
		n.need = needAnything
	}
	if s.at(n.end) == '(' && !s.isSetter(n) {
		n.need = max(n.need, needRandom)
	}
	if s.accept(n, start, end, bare) {
		return
	}
	// A user and a password, as in SetBasicAuth and in auth=(user, password).
	if s.at(after) == ',' && s.at(i-1) == '(' && containsAnyFold(s.b[n.start:n.end], "auth", "credential") {
		if start, end, ok := s.quoted(s.blanks(after + 1)); ok {
			s.accept(name{meaning: meaning{rolePassword, needStrong, kindPassword}}, start, end, bare)
		}
	}
}

// isSetter tells setPassword and builder.password from getPassword and other calls that take a name.
func (s *scanner) isSetter(n name) bool {
	method := s.b[s.back(n.end, word, maxName):n.end]
	return hasPrefixFold(method, "set") || hasPrefixFold(method, "with") || wordEnd(method, 0) == len(method) && len(method) < n.end-n.start ||
		hasPrefixFold(method, "client")
}

// header handles the values of HTTP headers at i, and reports whether it was one.
func (s *scanner) header(n name, i int) bool {
	if n.role == roleCookie && s.at(s.skip(i, dotted, 64)) == '=' {
		s.cookies(i)
		return true
	}
	scheme := s.skip(i, letter|dash, 16)
	if s.at(scheme) != ' ' || scheme == i || n.role != roleHeader && !s.hasFold(i, "bearer ") && !s.hasFold(i, "token ") {
		return false
	}
	v := s.cut(scheme+1, s.skip(scheme+1, token68, glance))
	if s.at(scheme+1+len(v)) == '|' {
		v = s.cut(scheme+1, s.skip(scheme+2+len(v), token68, glance/2))
	}
	if s.hasFold(i, "basic ") && isBasic(v) || !s.hasFold(i, "basic ") && len(v) >= 8 && isSecret(v, needStrong) {
		s.credential(scheme + 1)
	}
	return true
}

func (s *scanner) inQuery(n name) bool {
	return s.at(n.end) == '=' && (oneOf(s.at(n.start-1), "?&") || s.has(n.start-5, "&amp;") || s.has(n.start-1, `\u0026`))
}

// inConnectionString reports whether a password's name is one of several settings in a string, as
// ADO.NET, ODBC, JDBC and libpq have them.
func (s *scanner) inConnectionString(n name) bool {
	if n.role != rolePassword || !equalFold(s.b[n.start:n.end], "password") && !equalFold(s.b[n.start:n.end], "pwd") {
		return false
	}
	before := s.at(s.back(n.start, blank, 2) - 1)
	if before == ',' || before == '(' {
		return false
	}
	line := s.cut(s.back(n.start, inLine, glance*2/3), s.skip(n.end, inLine, glance/3))
	return containsAnyFold(line, "server=", "source=", "host=", "user id=", "uid=", "database=", "dbname=", "dsn=", "jdbc:", "user=", "username=") ||
		s.inQuery(n) && containsAny(line, "://")
}

// bareValue weighs an unquoted value, which may as well be code.
func (s *scanner) bareValue(n name, i int, how link) {
	set := bare
	ownLine := s.startsLine(n.start) || s.has(n.start-7, "export ") || s.has(n.start-2, "- ")
	env := how == linkTight && classesIn(s.b[n.start:n.end])&lower == 0
	if ownLine {
		set |= angle
	}
	end := s.skip(i, set, glance)
	if s.at(i) == '<' || end == i {
		return
	}
	connection := how == linkTight && s.inConnectionString(n)
	if connection && s.at(i) == '{' && s.at(n.start-1) == ';' { // ODBC's quotes, or a template's slot
		if brace := s.find(i, i+glance, "}"); brace > 0 && isSecret(s.b[i+1:brace], needStrong) && !isExpression(s.b[i+1:brace]) {
			s.add(i+1, brace, kindPassword)
		}
		return
	}
	whole := end
	end = s.bareEnd(n, i, end, connection, ownLine)
	v := s.b[i:end]
	switch {
	case len(v) == 0:
		return
	case connection && !oneOf(s.at(end), ",)") && !isExpression(v):
		n.need = needAnything
	case s.inQuery(n) && n.need == needMixed && isHexOrUUID(v):
		n.need = needRandom
	case env && !oneOf(s.at(end), ",)") && !bytes.HasSuffix(v, []byte(")")) && !bytes.HasSuffix(v, []byte("]")):
	case isExpression(v) && (len(v) < 32 || noise(v) < wild+10 || !ownLine) || quote.has(s.at(whole)) && oneOf(s.at(whole-1), "(["):
		return
	case oneOf(v[0], "&*!:@") && dotted.all(v[1:]) && noise(v[1:]) < wild:
		return // a pointer, a symbol, or YAML's anchor, alias or tag
	case word.all(v) && s.mayBeVariable(v, end, how):
		if len(v) < 16 || noise(v) < wild-6 && !isHexOrUUID(v) || startsWithAny(v, "0x") && len(v) <= 18 {
			return
		}
	}
	s.accept(n, i, end, set)
}

// mayBeVariable reports whether the unquoted word v, which ends at end, stands as one does in code.
func (s *scanner) mayBeVariable(v []byte, end int, how link) bool {
	next := s.at(s.blanks(end))
	if oneOf(next, ",;)}{+*/|?:.<>=") || startsWithAny(v, "0x") {
		return true
	}
	// password1, sha256 and tokenV2 are variables more often than passwords.
	digits := s.back(end, digit, len(v))
	return how != linkTight && (end-digits <= 1 && containsAnyFold(v, "pass", "secret", "token", "key", "pwd") && noise(v) < random ||
		startsWithAny(v, "int", "uint", "float", "sha", "md5", "base64", "utf"))
}

// bareEnd takes what belongs to the surroundings off an unquoted value in [i, end).
func (s *scanner) bareEnd(n name, i, end int, connection, ownLine bool) int {
	query, fallback := s.inQuery(n), s.has(n.start-2, "${")
	for at := i; at < end; at++ {
		c := s.b[at]
		if query && oneOf(c, "&#)") || fallback && c == '}' || connection && c == ';' {
			return at
		}
		if oneOf(c, ";&,") && (!ownLine || c == '&') {
			if next := s.skip(at+1, word, 32); next > at+2 && oneOf(s.at(next), "=:") {
				return at // another setting follows
			}
		}
	}
	if ownLine && s.at(n.end) == '=' && s.at(end-1) != ',' && s.at(end-1) != ';' {
		return end
	}
	for end > i && (oneOf(s.b[end-1], ",;") || !ownLine && oneOf(s.b[end-1], ".)}]") && !bytes.ContainsAny(s.b[i:end], "({[")) {
		end--
	}
	return end
}

// accept adds [start, end) if it looks secret enough for n. A value that fills a glance goes on for
// as long as its bytes are in set.
func (s *scanner) accept(n name, start, end int, set class) bool {
	v := s.cut(start, min(end, start+glance))
	s.work += len(v)
	if !isSecret(v, n.need) && (n.role != roleToken || len(v) > glance/2 || !isBasic(v)) {
		return false
	}
	if len(v) == glance {
		end = s.skip(end, set, ahead)
	}
	s.add(start, end, n.kind)
	s.resume[ruleName] = end
	return true
}
