package syntax

import (
	"bytes"
	"slices"
	"strings"

	"paddock/internal/text"
)

// sqlDialect is what the dialects of SQL, and their command-line clients, read differently.
type sqlDialect struct {
	// backslashes escape in every string, and hashes start comments, as in MySQL.
	backslashes, hashes bool
	// delimiter is what MySQL's DELIMITER has put in place of the semicolon.
	delimiter string
}

// readSQL gives the first dialect in which the text is sound. If there is none, it gives the one that
// comes furthest, and its problem.
func readSQL(content []byte) (best sqlDialect, problems []Problem) {
	for _, dialect := range []sqlDialect{{hashes: true}, {hashes: true, backslashes: true}, {}} {
		trial := dialect
		found := unbalanced(content, trial.lex)
		if found == nil {
			return dialect, nil
		}
		if problems == nil || found[0].Offset > problems[0].Offset {
			best, problems = dialect, found
		}
	}
	return best, problems
}

func checkSQL(content []byte) []Problem {
	_, problems := readSQL(content)
	return problems
}

func (d *sqlDialect) lex(content []byte, at int) token {
	if command, ok := d.clientCommand(content, at); ok {
		return command
	}
	switch c := content[at]; {
	case d.delimiter != "" && startsWith(content, at, d.delimiter):
		return token{span{at, at + len(d.delimiter)}, tokenBatchEnd}
	case startsWith(content, at, "--"), d.hashes && c == '#' && !startsWith(content, at, "#>") && (at+1 == len(content) || !IsWordByte(content[at+1])):
		return restOfLine(content, at, tokenComment)
	case c == '\'' && (d.backslashes || at > 1 && content[at-1]|0x20 == 'e' && !IsWordByte(content[at-2])), c == '"' && d.backslashes:
		return escapedString(content, at)
	case c == '\'' || c == '"' || c == '`':
		return enclosed(content, at, 1, string(c), tokenQuoted)
	case c == '[':
		if size := bytes.IndexAny(content[at+1:], "[]'\"\n"); size >= 0 && content[at+1+size] == ']' {
			return token{span{at, at + size + 2}, tokenQuoted}
		}
	case c == '$' && (at == 0 || !IsWordByte(content[at-1])):
		if end := wordEnd(content, at+1); startsWith(content, end, "$") {
			return enclosed(content, at, end+1-at, string(content[at:end+1]), tokenQuoted)
		}
	case startsWith(content, at, "stdin;"): // the rows of PostgreSQL's COPY follow
		return enclosed(content, at, 0, "\n\\.", tokenBatchEnd)
	}
	return lexC(content, at)
}

// clientCommand reads a line that is for psql, mysql, sqlcmd or SQL*Plus, and not for the server.
func (d *sqlDialect) clientCommand(content []byte, at int) (token, bool) {
	if strings.IndexByte(`\/DdGgPpRr`, content[at]) < 0 || !StartsLine(content, at) {
		return token{}, false
	}
	line := restOfLine(content, at, tokenBatchEnd)
	word, rest, _ := strings.Cut(string(bytes.TrimSpace(text.Clip(content[at:line.end], 40))), " ")
	word = strings.ToUpper(word)
	switch {
	case word == "DELIMITER" && !strings.ContainsAny(rest, `'"`) && rest != "" && !IsWordByte(rest[0]):
		d.delimiter = strings.TrimSpace(rest)
		if d.delimiter == ";" {
			d.delimiter = ""
		}
	case (word == "GO" || word == "/") && rest == "":
	case word[0] == '\\', (word == "PROMPT" || word == "REM") && (at == 0 || content[at-1] == '\n'):
		line.kind = tokenComment
		return line, true
	default:
		return token{}, false
	}
	line.end = trimEnd(content, at, line.end, "")
	return line, true
}

var sqlKinds = map[string]Kind{
	"TABLE": Table, "VIEW": Table, "INDEX": Index, "TYPE": Type, "DOMAIN": Type, "SEQUENCE": Variable, "SCHEMA": Module, "PACKAGE": Module,
	"FUNCTION": Function, "PROCEDURE": Function, "PROC": Function, "TRIGGER": Function, "EVENT": Function,
}

// sqlScanner finds what CREATE statements define.
type sqlScanner struct {
	lexer
	dialect sqlDialect
	current token
	// last is where the token before the current one ends.
	last int
	// batched is set if GO or "/" ends routines, in whose bodies a semicolon then ends nothing.
	batched bool
	found   []definition
}

func scanSQL(content []byte) *marks {
	s := &sqlScanner{}
	s.dialect, _ = readSQL(content)
	s.lexer = lexer{content: content, lexicon: s.dialect.lex}
	for line := range bytes.Lines(content) {
		line = bytes.TrimSpace(line)
		s.batched = s.batched || bytes.EqualFold(line, []byte("GO")) || string(line) == "/"
	}
	for s.advance(); s.current.kind != tokenNone; {
		if s.is(s.current, "CREATE") && (StartsLine(content, s.current.start) || s.last > 0 && content[s.last-1] == ';') {
			s.create()
		} else {
			s.advance()
		}
	}
	return &marks{definitions: s.found, prefaces: s.comments}
}

func (s *sqlScanner) advance() { s.last, s.current = s.current.end, s.next() }

func (s *sqlScanner) ended() bool {
	return s.current.kind == tokenNone || s.current.kind == tokenBatchEnd
}

// create reads a CREATE statement.
func (s *sqlScanner) create() {
	start, object := s.current.start, ""
	for s.advance(); sqlKinds[object] == ""; s.advance() {
		if s.ended() || s.mark(s.current) == ';' || s.is(s.current, "CREATE ON FOR AS WITH") {
			return
		}
		object = strings.ToUpper(string(text.Clip(s.content[s.current.start:s.current.end], 16)))
	}
	isBody := s.is(s.current, "BODY")
	for s.is(s.current, "IF NOT EXISTS CONCURRENTLY BODY") {
		s.advance()
	}
	def := defined(sqlKinds[object], span{}, span{})
	for s.current.kind == tokenQuoted || s.current.kind == tokenWord && !s.is(s.current, "ON") {
		def.name = s.name()
		s.advance()
		if s.mark(s.current) != '.' {
			break
		}
		def.scope = def.scope.through(def.name)
		s.advance()
	}
	if def.name.end == def.name.start {
		return
	}
	if object == "TABLE" {
		def.head = span{start, s.last}
	}
	at := len(s.found)
	if object == "TABLE" && s.mark(s.current) == '(' {
		s.columns()
	}
	switch {
	case object == "PACKAGE":
		def.role.declared = !isBody
		s.members()
	case sqlKinds[object] == Function:
		s.skipRoutine(!s.batched && s.dialect.delimiter == "")
	default:
		s.skipStatement(object == "VIEW")
	}
	def.span = span{start, s.last}
	if s.dialect.delimiter != "" && s.current.kind == tokenBatchEnd && startsWith(s.content, s.current.start, s.dialect.delimiter) {
		def.end = s.current.end
	}
	s.found = slices.Insert(s.found, at, def)
}

// name gives the current token without its quotes.
func (s *sqlScanner) name() span {
	if s.current.kind == tokenQuoted {
		return span{s.current.start + 1, s.current.end - 1}
	}
	return s.current.span
}

// columns reads a table's list of columns and constraints.
func (s *sqlScanner) columns() {
	for depth := 1; depth > 0 && !s.ended() && s.mark(s.current) != ';'; {
		s.advance()
		first, name := s.current, s.name()
		for ; !s.ended() && s.mark(s.current) != ';' && (depth > 1 || s.mark(s.current) != ','); s.advance() {
			depth += nesting(s.mark(s.current))
			if depth == 0 {
				break
			}
		}
		isName := first.kind == tokenQuoted || first.kind == tokenWord
		if isName && !s.is(first, "CONSTRAINT PRIMARY FOREIGN UNIQUE KEY INDEX CHECK FULLTEXT SPATIAL EXCLUDE LIKE") {
			s.found = append(s.found, defined(Field, span{first.start, s.last}, name))
		}
	}
}

// members reads the routines of one of Oracle's packages, and moves past its end.
func (s *sqlScanner) members() {
	for !s.ended() && !s.is(s.current, "BEGIN END") {
		switch {
		case s.is(s.current, "FUNCTION PROCEDURE"):
			def := s.member(0)
			s.found = append(s.found, def)
		case s.is(s.current, "CASE"): // in a cursor or a constant, with an END of its own
			s.skipRoutine(true)
		default:
			s.advance()
		}
	}
	s.skipRoutine(true)
}

// member reads a package's routine, or its declaration. It may declare routines of its own before BEGIN.
func (s *sqlScanner) member(depth int) definition {
	start := s.current.start
	s.advance()
	def := defined(Function, span{}, s.name())
	for !s.ended() && s.mark(s.current) != ';' && !s.is(s.current, "IS AS") {
		s.advance()
	}
	def.head, def.role.declared = span{start, s.last}, s.mark(s.current) == ';'
	if !def.role.declared {
		s.advance()
	}
	isExternal := s.is(s.current, "LANGUAGE EXTERNAL")
	for !def.role.declared && !isExternal && !s.ended() && !s.is(s.current, "BEGIN") {
		if s.is(s.current, "FUNCTION PROCEDURE") && depth < maxBlockDepth {
			s.member(depth + 1)
		} else {
			s.advance()
		}
	}
	s.skipRoutine(true)
	def.span = span{start, s.last}
	return def
}

// skipStatement moves past a semicolon, or to the next statement, as T-SQL needs none.
func (s *sqlScanner) skipStatement(isQuery bool) {
	for depth := 0; !s.ended(); s.advance() {
		if s.mark(s.current) == ';' {
			s.advance()
			return
		}
		depth = max(0, depth+nesting(s.mark(s.current)))
		isQuery = isQuery || depth == 0 && s.is(s.current, "AS")
		startsAnother := s.is(s.current, "CREATE ALTER DROP INSERT UPDATE DELETE GRANT REVOKE EXEC EXECUTE DECLARE USE PRINT") ||
			!isQuery && s.is(s.current, "SELECT SET IF BEGIN END MERGE TRUNCATE")
		if depth == 0 && startsAnother && StartsLine(s.content, s.current.start) {
			return
		}
	}
}

// skipRoutine moves past the end of a function, procedure or trigger, whose body has statements of its own.
func (s *sqlScanner) skipRoutine(bySemicolon bool) {
	for depth, afterEnd := 0, false; !s.ended(); s.advance() {
		switch {
		case bySemicolon && depth <= 0 && s.mark(s.current) == ';':
			s.advance()
			return
		case afterEnd && s.is(s.current, "IF LOOP WHILE REPEAT"), !afterEnd && s.is(s.current, "BEGIN CASE"):
			depth++
		case s.is(s.current, "END"):
			depth--
		case s.is(s.current, "TRAN TRANSACTION") && bytes.EqualFold(s.content[max(0, s.last-5):s.last], []byte("BEGIN")):
			depth--
		}
		afterEnd = s.is(s.current, "END")
	}
}
