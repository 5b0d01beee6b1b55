package secret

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
	linkProse        // "the password is"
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
	if how == linkProse {
		n.need = max(n.need, needStrong)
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
	if inQuotes && s.at(n.start-2) == '=' || !inQuotes && i > closed && oneOf(s.at(n.start-1), "<:") {
		if value, how := s.attributeValue(n, closed, inQuotes); how != linkNone {
			return value, how
		}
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
		if oneOf(s.at(i+1), "?+") { // an error's text, or what stands in for a value that is set
			return 0, linkNone
		}
		return s.skip(i+1, dash, 1), linkTight
	case c == ':' && s.at(i+1) != ':' && !s.has(n.start, "PASS:"): // a test's verdict
		if value := s.afterType(i + 1); value >= 0 {
			return value, linkLiteral
		}
		if s.has(i+1, "** ") { // bold in Markdown
			i += 2
		}
		return s.blanks(i + 1), linkLoose
	case c == '>' && (inQuotes || oneOf(s.at(n.start-1), "<:")):
		return s.elementText(i + 1), linkElement
	case c == ',' && (inQuotes || s.at(n.start-1) == ':') && s.isFirstOfPair(n), c == '(' && !inQuotes, c == '{' && inQuotes:
		return i + 1, linkLiteral
	case s.has(i, "{ get; set; } ="): // a property in C#
		return i + len("{ get; set; } ="), linkLiteral
	case i == closed:
		return 0, linkNone
	case quote.has(c) || s.has(i, `@"`):
		return i, linkLiteral
	case s.has(i, "is ") || s.has(i, "is: "):
		return s.blanks(i + 3), linkProse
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
	return s.isNetrc(n) || s.startsLine(n.start) && !blank.has(s.at(s.skip(i, inLine&^blank, glance)))
}

// isNetrc reports whether n is the "password" that follows "machine HOST login USER".
func (s *scanner) isNetrc(n name) bool {
	if !s.has(n.start, "password ") {
		return false
	}
	before := func(i int) int { return s.back(s.back(s.back(i, space, 16), bare, 80), space, 16) }
	login := before(n.start) - len("login")
	return s.has(login, "login") && s.has(before(login)-len("machine"), "machine")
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
		if end < 0 {
			end = i + 2*glance
		}
		if at := s.find(i, end, "default "); at >= 0 && s.at(s.blanks(at+7)) == '=' {
			return s.blanks(at+7) + 1, linkLiteral
		}
		return 0, linkNone
	case c == ',':
		i++
	case !lineBreak.has(c) && c|0x20 != 'v':
		return 0, linkNone
	}
	i = s.skip(s.skip(i, space, 80), quote|backslash, 4)
	if s.has(i, "Parameter") {
		i += len("Parameter")
	}
	label := s.back(s.back(n.start, quote|backslash|blank, 8)-1, quote|backslash|blank, 40)
	if !s.hasFold(label-4, "name") && !s.hasFold(label-3, "key") || !s.hasFold(i, "value") {
		return 0, linkNone
	}
	i = s.blanks(s.skip(s.skip(i, letter, 7), quote|backslash, 4))
	if !oneOf(s.at(i), ":=") {
		return 0, linkNone
	}
	return s.blanks(i + 1), linkLoose
}

// attributeValue finds the value of an XML element that n names, as its tag or in an attribute: in
// a value attribute on either side, or else in its text. i is past n.
func (s *scanner) attributeValue(n name, i int, inAttribute bool) (int, link) {
	for range 4 {
		i = s.skip(i, space, 80)
		if s.at(i) == '>' {
			return s.elementText(i + 1), linkElement
		}
		equal := s.skip(i, dotted, 32)
		if s.at(equal) == ':' {
			equal = s.skip(equal+1, dotted, 32)
		}
		if s.at(equal) != '=' {
			break
		}
		if s.hasFold(equal-5, "value") || s.has(equal-7, "content") {
			return equal + 1, linkLiteral
		}
		_, end, ok := s.quoted(equal + 1)
		if !ok {
			break
		}
		i = end + 1
	}
	if label := s.back(n.start-2, letter, 8); inAttribute && s.has(label-2, `" `) {
		if open := s.back(label-2, bare, 8*glance) - 1; s.hasFold(open-len("value="), `value="`) {
			return open, linkLiteral
		}
	}
	return 0, linkNone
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
