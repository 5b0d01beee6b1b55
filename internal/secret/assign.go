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
func (w *view) linkAfter(n name) (int, link) {
	closed := w.skip(n.end, quote|backslash, 4)
	inQuotes := closed > n.end && quote.has(w.at(closed-1))
	if !inQuotes {
		closed = n.end
	}
	if w.at(closed) == '[' { // an array in C
		if bracket := w.skip(closed+1, word, 20); w.at(bracket) == ']' {
			closed = bracket
		}
	}
	if w.at(closed) == ']' || inQuotes && w.at(closed) == ')' {
		closed++
	}
	i := w.blanks(closed)
	if value, how := w.pairedValue(n, i); how != linkNone {
		return value, how
	}
	if inQuotes && w.at(n.start-2) == '=' || !inQuotes && i > closed && oneOf(w.at(n.start-1), "<:") {
		if value, how := w.attributeValue(n, closed, inQuotes); how != linkNone {
			return value, how
		}
	}
	switch c := w.at(i); {
	case w.has(i, "=>") || w.has(i, ":=") || w.has(i, "?=") || w.has(i, "<-"):
		return w.blanks(i + 2), linkLoose
	case w.has(i, "==") || w.has(i, "!=") || w.has(i, "||") || w.has(i, "??") || w.has(i, "?:") || w.has(i, "or "):
		return w.skip(i+2, equals, 1), linkLiteral
	case c == '=' && i == n.end && !blank.has(w.at(i+1)):
		return i + 1, linkTight
	case c == '=':
		return w.blanks(i + 1), linkLoose
	case c == ':' && w.at(n.start-1) == '{' && w.at(n.start-2) == '$': // a default in the shell or in Spring
		if oneOf(w.at(i+1), "?+") { // an error's text, or what stands in for a value that is set
			return 0, linkNone
		}
		return w.skip(i+1, dash, 1), linkTight
	case c == ':' && w.at(i+1) != ':' && !w.has(n.start, "PASS:"): // a test's verdict
		if value := w.afterType(i + 1); value >= 0 {
			return value, linkLiteral
		}
		if w.has(i+1, "** ") { // bold in Markdown
			i += 2
		}
		return w.blanks(i + 1), linkLoose
	case c == '>' && (inQuotes || oneOf(w.at(n.start-1), "<:")):
		return w.elementText(i + 1), linkElement
	case c == ',' && (inQuotes || w.at(n.start-1) == ':') && w.isFirstOfPair(n), c == '(' && !inQuotes, c == '{' && inQuotes:
		return i + 1, linkLiteral
	case w.has(i, "{ get; set; } ="): // a property in C#
		return i + len("{ get; set; } ="), linkLiteral
	case i == closed:
		return 0, linkNone
	case quote.has(c) || w.has(i, `@"`):
		return i, linkLiteral
	case w.has(i, "is ") || w.has(i, "is: "):
		return w.blanks(i + 3), linkProse
	case !inQuotes && w.takesWord(n, i):
		return i, linkLoose
	}
	if value := w.afterType(i); value >= 0 && !inQuotes {
		return value, linkLiteral
	}
	return 0, linkNone
}

// isFirstOfPair tells a name that a call or a flag pairs with the next string from one in a list of names.
func (w *view) isFirstOfPair(n name) bool {
	return w.at(n.start) == '-' || oneOf(w.at(w.back(n.start-1, quote|space|backslash, 40)-1), "({")
}

// afterType gives the place after "Type =" at i, or -1.
func (w *view) afterType(i int) int {
	start := w.blanks(i)
	for i = start; i < start+40 && ((word | dot | blank | angle).has(w.at(i)) || oneOf(w.at(i), "&'[]?|*")); {
		i++
	}
	w.work += i - start
	if i == start || w.at(i) != '=' || w.at(i-1) != ' ' || w.at(i+1) != ' ' {
		return -1
	}
	return i + 1
}

// takesWord reports whether a name is followed by its value, at i, with only a space between: a
// flag, a Dockerfile's ENV, or a line of .netrc or redis.conf.
func (w *view) takesWord(n name, i int) bool {
	if w.at(n.start) == '-' {
		return w.at(i) != '-'
	}
	before := w.back(n.start, blank, 8)
	if w.has(before-3, "ENV") || w.has(before-6, "setenv") || w.has(before-4, " set") || w.has(before-4, "setx") {
		return true
	}
	return w.isNetrc(n) || w.startsLine(n.start) && !blank.has(w.at(w.skip(i, inLine&^blank, glance)))
}

// isNetrc reports whether n is the "password" that follows "machine HOST login USER".
func (w *view) isNetrc(n name) bool {
	if !w.has(n.start, "password ") {
		return false
	}
	before := func(i int) int { return w.back(w.back(w.back(i, space, 16), bare, 80), space, 16) }
	login := before(n.start) - len("login")
	return w.has(login, "login") && w.has(before(login)-len("machine"), "machine")
}

// pairedValue finds the value of a name that is itself a value, as in Kubernetes's env, .NET's
// appSettings, a property list or a Terraform variable. i is past the name and its quote.
func (w *view) pairedValue(n name, i int) (int, link) {
	switch c := w.at(i); {
	case w.has(i, "</"):
		next := w.skip(w.skip(i+2, word, 12)+1, space, 80)
		if w.has(next, "<string>") || w.hasFold(next, "<value>") {
			return w.elementText(next), linkElement
		}
		return 0, linkNone
	case c == '{' && w.has(n.start-10, `variable "`):
		end := w.find(i, i+2*glance, "}")
		if end < 0 {
			end = i + 2*glance
		}
		if at := w.find(i, end, "default "); at >= 0 && w.at(w.blanks(at+7)) == '=' {
			return w.blanks(at+7) + 1, linkLiteral
		}
		return 0, linkNone
	case c == ',':
		i++
	case !lineBreak.has(c) && c|0x20 != 'v':
		return 0, linkNone
	}
	i = w.skip(w.skip(i, space, 80), quote|backslash, 4)
	if w.has(i, "Parameter") {
		i += len("Parameter")
	}
	label := w.back(w.back(n.start, quote|backslash|blank, 8)-1, quote|backslash|blank, 40)
	if !w.hasFold(label-4, "name") && !w.hasFold(label-3, "key") || !w.hasFold(i, "value") {
		return 0, linkNone
	}
	i = w.blanks(w.skip(w.skip(i, letter, 7), quote|backslash, 4))
	if !oneOf(w.at(i), ":=") {
		return 0, linkNone
	}
	return w.blanks(i + 1), linkLoose
}

// attributeValue finds the value of an XML element that n names, as its tag or in an attribute: in
// a value attribute on either side, or else in its text. i is past n.
func (w *view) attributeValue(n name, i int, inAttribute bool) (int, link) {
	for range 4 {
		i = w.skip(i, space, 80)
		if w.at(i) == '>' {
			return w.elementText(i + 1), linkElement
		}
		equal := w.skip(i, dotted, 32)
		if w.at(equal) == ':' {
			equal = w.skip(equal+1, dotted, 32)
		}
		if w.at(equal) != '=' {
			break
		}
		if w.hasFold(equal-5, "value") || w.has(equal-7, "content") {
			return equal + 1, linkLiteral
		}
		_, end, ok := w.quoted(equal + 1)
		if !ok {
			break
		}
		i = end + 1
	}
	if label := w.back(n.start-2, letter, 8); inAttribute && w.has(label-2, `" `) {
		if open := w.back(label-2, bare, 8*glance) - 1; w.hasFold(open-len("value="), `value="`) {
			return open, linkLiteral
		}
	}
	return 0, linkNone
}

// elementText passes over what may wrap the text of an element.
func (w *view) elementText(i int) int {
	for _, wrapper := range [...]string{"<value>", "<string>", "<![cdata["} {
		i = w.skip(i, space, 80)
		if w.hasFold(i, wrapper) {
			i += len(wrapper)
		}
	}
	return i
}

// literalAt gives the opening quote of the string at i, or -1. The string may be on the next line,
// have a prefix such as b or @, or be wrapped in a conversion.
func (w *view) literalAt(i int) int {
	i = w.skip(i, space, 80)
	if w.has(i, "new ") {
		i += 4
	}
	for _, wrapper := range [...]string{"[]byte(", "String(", "String::from(", "Some(", "SecretStr(", "Secret(", "Buffer.from(", "default=", "default: ", "[", "("} {
		if w.at(i) == wrapper[0] && w.has(i, wrapper) {
			i = w.skip(i+len(wrapper), space, 80)
		}
	}
	if oneOf(w.at(i), "bruL@") {
		i++
	}
	if !quote.has(w.at(w.skip(i, backslash, 3))) {
		return -1
	}
	return i
}

// quoted gives the inside of the one-line string that opens at i. Its quotes may be escaped, or
// tripled. Of a string longer than a glance it gives a glance.
func (w *view) quoted(i int) (start, end int, ok bool) {
	open := w.skip(i, backslash, 3)
	mark := w.at(open)
	if !quote.has(mark) {
		return 0, 0, false
	}
	start = open + 1
	if w.at(start) == mark && w.at(start+1) == mark {
		start += 2
	}
	for end = start; end < start+glance && w.at(end) != mark; end++ {
		w.work++
		if !inLine.has(w.at(end)) {
			return 0, 0, false
		}
		if open == i && w.at(end) == '\\' && inLine.has(w.at(end+1)) {
			end++
		}
	}
	if open > i {
		end = max(start, w.back(end, backslash, open-i))
	}
	return start, end, true
}
