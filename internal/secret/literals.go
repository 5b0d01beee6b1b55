package secret

import "bytes"

// value weighs what stands at i as the value of n.
func (s *scanner) value(n name, i int, how link) {
	if how == linkElement {
		end := s.skip(i, bare, glance)
		if end-i == glance || s.at(s.skip(end, space, 80)) == '<' {
			s.accept(n, i, end)
		} else if s.has(end-2, "]]>") {
			s.accept(n, i, end-2)
		}
		return
	}
	if s.has(i, "&quot;") {
		i += len("&quot;")
		if end := s.find(i, s.skip(i, bare, glance), "&quot;"); end >= 0 {
			s.accept(n, i, end)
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
	case how == linkLoose && lineBreak.has(s.at(i)):
		s.sequence(n, i)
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
	if s.at(n.end+1) == ',' && lower.has(s.b[n.start]) { // perhaps a tuple of names
		n.need = max(n.need, needStrong)
	}
	if s.accept(n, start, end) {
		if s.at(s.back(i, space, 80)-1) == '[' {
			s.moreItems(n, after)
		}
		return
	}
	// A user and a password, as in SetBasicAuth and in auth=(user, password).
	if s.at(after) == ',' && s.at(i-1) == '(' && containsAnyFold(s.b[n.start:n.end], "auth", "credential") {
		if start, end, ok := s.quoted(s.blanks(after + 1)); ok {
			s.accept(name{meaning: meaning{rolePassword, needStrong, kindPassword}}, start, end)
		}
	}
}

// moreItems finds the strings that follow a secret in a list. i is past that secret's quote.
func (s *scanner) moreItems(n name, i int) {
	for s.at(i) == ',' {
		start, end, ok := s.quoted(s.skip(i+1, space, 80))
		if !ok || !s.accept(n, start, end) {
			return
		}
		i = s.skip(end, quote|backslash, 4)
	}
}

// isSetter tells setPassword and builder.password from getPassword and other calls that take a name.
func (w *view) isSetter(n name) bool {
	method := w.b[w.back(n.end, word, maxName):n.end]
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

func (w *view) inQuery(n name) bool {
	return w.at(n.end) == '=' && (oneOf(w.at(n.start-1), "?&") || w.has(n.start-5, "&amp;") || w.has(n.start-1, `\u0026`))
}

// inConnectionString reports whether a password's name is one of several settings in a string, as
// ADO.NET, ODBC, JDBC and libpq have them.
func (w *view) inConnectionString(n name) bool {
	if n.role != rolePassword || !equalFold(w.b[n.start:n.end], "password") && !equalFold(w.b[n.start:n.end], "pwd") {
		return false
	}
	before := w.at(w.back(n.start, blank, 2) - 1)
	if before == ',' || before == '(' || w.has(n.start, "PWD=/") {
		return false
	}
	line := w.cut(w.back(n.start, inLine, glance*2/3), w.skip(n.end, inLine, glance/3))
	return containsAnyFold(line, "server=", "source=", "host=", "user id=", "uid=", "database=", "dbname=", "dsn=", "jdbc:", "user=", "username=") ||
		w.inQuery(n) && containsAny(line, "://")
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
	if env && ownLine && (quote | backslash).has(s.at(end)) && alnum.has(s.at(end+1)) && !s.has(end, `\n`) && !s.has(end, `\r`) {
		end = s.back(s.skip(i, visible, glance), quote|backslash, 4) // env files take quotes in mid-value as they are
	}
	if s.at(i) == '<' || end <= i {
		return
	}
	connection := (how == linkTight || s.at(s.blanks(n.end)) == '=' && s.at(s.back(n.start, blank, 2)-1) == ';') && s.inConnectionString(n)
	if connection && s.at(i) == '{' && s.at(n.start-1) == ';' { // ODBC's quotes, or a template's slot
		if brace := s.find(i, i+glance, "}"); brace > 0 && isSecret(s.b[i+1:brace], needStrong) && !isExpression(s.b[i+1:brace]) {
			s.add(i+1, brace, kindPassword)
		}
		return
	}
	if connection && s.at(end) == ' ' && s.find(i, end, ";") < 0 { // ADO.NET's values may hold spaces
		if next := s.skip(end, alnum|blank, 64); s.at(next) == ';' {
			end = s.back(next, blank, 64)
		}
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
	case isExpression(v) && (!ownLine || !lineBreak.has(s.at(end)) || !isScrambled(v)) || quote.has(s.at(whole)) && oneOf(s.at(whole-1), "(["):
		return
	case oneOf(v[0], "&*!:@") && dotted.all(v[1:]) && noise(v[1:]) < wild:
		return // a pointer, a symbol, or YAML's anchor, alias or tag
	case word.all(v) && s.mayBeVariable(v, end, how):
		if how != linkTight && len(v) < 24 || len(v) < 12 || noise(v) < wild-6 && !isHexOrUUID(v) {
			return
		}
	case n.need >= needRandom && !ownLine && bytes.ContainsAny(v, "(){}[];?!"):
		return // minified code
	}
	if how == linkLoose && s.isNetrc(n) {
		n.need = needAnything
	}
	s.accept(n, i, end)
}

// isScrambled reports whether v, which starts as an expression does, is too noisy to be one.
func isScrambled(v []byte) bool {
	unclosed := !bytes.ContainsAny(v, ")]}") && bytes.ContainsAny(v, "([{") && !oneOf(v[len(v)-1], "([{")
	return (len(v) >= 32 || len(v) >= 8 && unclosed) && noise(v) >= wild+10
}

// mayBeVariable reports whether the unquoted word v, which ends at end, stands as one does in code.
func (w *view) mayBeVariable(v []byte, end int, how link) bool {
	next := w.at(w.blanks(end))
	if oneOf(next, ",;)}{+*/|?:.<>=") || startsWithAny(v, "0x") {
		return true
	}
	// password1, sha256 and tokenV2 are variables more often than passwords.
	digits := w.back(end, digit, len(v))
	return how != linkTight && (end-digits <= 1 && containsAnyFold(v, "pass", "secret", "token", "key", "pwd") && noise(v) < random ||
		startsWithAny(v, "int", "uint", "float", "sha", "md5", "base64", "utf"))
}

// bareEnd takes what belongs to the surroundings off an unquoted value in [i, end).
func (w *view) bareEnd(n name, i, end int, connection, ownLine bool) int {
	query, fallback := w.inQuery(n), w.has(n.start-2, "${")
	for at := i; at < end; at++ {
		c := w.b[at]
		if query && oneOf(c, "&#)") || fallback && c == '}' || connection && c == ';' {
			return at
		}
		if oneOf(c, ";&,") && (!ownLine || c == '&') {
			if next := w.skip(at+1, word, 32); next > at+2 && oneOf(w.at(next), "=:") {
				return at // another setting follows
			}
		}
	}
	if ownLine && w.at(n.end) == '=' && w.at(end-1) != ',' && w.at(end-1) != ';' {
		return end
	}
	for end > i && (oneOf(w.b[end-1], ",;") || !ownLine && oneOf(w.b[end-1], ".)}]") && !bytes.ContainsAny(w.b[i:end], "({[")) {
		end--
	}
	return end
}

// accept adds [start, end) if it looks secret enough for n. A value that fills a glance is
// encoded data, and is read on to its end.
func (s *scanner) accept(n name, start, end int) bool {
	v := s.cut(start, min(end, start+glance))
	s.work += len(v)
	if !isSecret(v, n.need) && (n.role != roleToken || len(v) > glance/2 || !isBasic(v)) {
		return false
	}
	if len(v) == glance {
		end = s.skip(end, token68, ahead)
	}
	s.add(start, end, n.kind)
	s.resume[ruleName] = end
	return true
}
