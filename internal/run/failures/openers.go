package failures

import (
	"slices"
	"strconv"
	"strings"
)

const unittestRule = "======================================================================"

// openTest handles a line with which a test runner starts a failure. It ends any that is open.
func (s *Scanner) openTest(l *line) bool {
	t := l.text
	var f *format
	switch t[0] {
	case '=':
		return s.openGoLog(l)
	case '-':
		if !strings.HasPrefix(t, "---- ") || !strings.HasSuffix(t, " stdout ----") {
			return s.openGoResult(l)
		}
		f = cargoTest
	case 'p', 'f', 'W':
		return s.openGoCrash(l)
	case '_':
		if l.indent == 0 && strings.HasSuffix(t, "_") && strings.HasPrefix(strings.TrimLeft(t, "_"), " ") && !strings.HasPrefix(t, "_ _") {
			f = pytest
		}
	case 'F', 'E':
		if s.afterRule && hasPrefix(t, "FAIL: ", "ERROR: ") {
			f = unittest
		} else if l.indent == 1 && strings.HasPrefix(t, "FAIL  ") {
			f = vitest
		}
	case 'n':
		if strings.HasPrefix(t, "not ok ") && !contains(t, "# TODO", "# SKIP") {
			f = tap
		}
	case "●"[0]:
		if strings.HasPrefix(t, "● ") && t != "● Console" || strings.HasPrefix(t, "✖ ") && strings.HasSuffix(t, "s)") && !strings.Contains(t, " problem") {
			f = jest
		}
	case '[':
		if strings.HasPrefix(t, "[ERROR] ") && contains(t, "<<< FAILURE!", "<<< ERROR!") && !strings.Contains(t, "Tests run:") {
			f = surefire
		}
	default:
		if s.mochaToCome > 0 && l.indent == 2 && strings.HasPrefix(afterNumber(t), ") ") {
			s.mochaToCome--
			f = mocha
		}
	}
	if f != nil {
		s.begin(f, l, title)
	}
	return f != nil
}

func (s *Scanner) openGoLog(l *line) bool {
	if !hasPrefix(l.text, "=== RUN  ", "=== CONT ", "=== NAME ") {
		return false
	}
	s.close()
	s.goTest = strings.TrimSpace(l.text[len("=== CONT "):])
	s.open = draft{format: goLog, marks: s.open.marks[:0]}
	return true
}

func (s *Scanner) openGoResult(l *line) bool {
	if !hasPrefix(l.text, "--- FAIL: ", "--- PASS: ", "--- SKIP: ") {
		return false
	}
	name, _, _ := strings.Cut(l.text[len("--- FAIL: "):], " ")
	s.close()
	logged := s.pending[name]
	delete(s.pending, name)
	if strings.HasPrefix(l.text, "--- FAIL") {
		s.open = draft{format: goTest, indent: l.indent, marks: append(s.open.marks[:0], logged...), messages: min(len(logged), 1)}
		s.open.add(l, title)
	}
	return true
}

func (s *Scanner) openGoCrash(l *line) bool {
	if l.indent > 0 || !hasPrefix(l.text, "panic: ", "fatal error: ", "WARNING: DATA RACE") {
		return false
	}
	if s.open.format == goTest { // the line above names the test that panicked
		s.open.format = goCrash
		s.open.add(l, key)
		s.open.messages++
	} else {
		s.begin(goCrash, l, message)
	}
	return true
}

// openError handles a line that starts an error or is a summary, outside any test's failure.
func (s *Scanner) openError(l *line) bool {
	if f, r := s.byStart(l); f != nil {
		s.begin(f, l, r)
		if f == eslint && s.heading.Len() > 0 {
			s.open.marks = slices.Insert(s.open.marks, 0, mark{Span: s.heading, end: s.heading.To, role: title, exact: uint64(s.heading.From)})
		}
		return true
	}
	f, r := byShape(l)
	if f != nil {
		s.begin(f, l, r)
	}
	return f != nil
}

// byStart knows the lines that start with fixed words or a number.
func (s *Scanner) byStart(l *line) (*format, role) {
	switch t := l.text; t[0] {
	case 'T':
		if t == "Traceback (most recent call last):" {
			return traceback, title
		}
		if hasPrefix(t, "Tests: ", "Tests  ", "Test Suites: ", "Test Files  ") && strings.Contains(t, " failed") {
			return summary, title
		}
	case 'F':
		switch {
		case l.indent == 2 && strings.HasPrefix(t, `File "`) && strings.Contains(t, `", line `):
			return syntaxError, frame
		case hasPrefix(t, "FAIL\t", "FAILED (") || strings.HasPrefix(t, "Found ") && hasPrefix(afterNumber(t[len("Found "):]), " error", " data race") && !strings.HasPrefix(t, "Found 0"):
			return summary, title
		case hasPrefix(t, "FAILED ", "FAIL "):
			return name, title
		}
	case 'E':
		if strings.HasPrefix(t, "ERROR ") && contains(t, ".py::", ".py - ") {
			return name, title
		}
		if strings.HasPrefix(t, "Exception in thread ") {
			return exception, message
		}
	case 'C':
		if strings.HasPrefix(t, "Caused by: ") {
			return exception, message
		}
	case 't':
		if strings.HasPrefix(t, "thread '") && contains(t, " panicked at ", " has overflowed its stack") {
			return rustPanic, message
		}
		if strings.HasPrefix(t, "test result: FAILED") {
			return summary, title
		}
	case 'e':
		if l.indent == 0 && hasPrefix(t, "error: ", "error[", "error TS", "e: ") {
			return diagnostic, message
		}
	case '=':
		if strings.HasSuffix(t, "=") && contains(t, " failed", " error") {
			return summary, title
		}
	case '#', 'B', "ℹ"[0]:
		if hasPrefix(t, "# fail ", "ℹ fail ") && !strings.HasSuffix(t, " 0") || strings.HasPrefix(t, "BUILD FAILED") ||
			strings.HasPrefix(t, "✖ ") && strings.HasPrefix(afterNumber(t[len("✖ "):]), " problem") {
			return summary, title
		}
	case '*':
		if t == "* What went wrong:" {
			return paragraph, message
		}
	case '[':
		if hasPrefix(t, "[INFO] BUILD FAILURE", "[ERROR] Tests run: ") {
			return summary, title
		}
		if rest, ok := strings.CutPrefix(t, "[ERROR] "); ok && !hasPrefix(rest, "To see the full", "Re-run Maven", "For more information", "[Help ", "-> [Help ") {
			return maven, message
		}
	case '1', '2', '3', '4', '5', '6', '7', '8', '9':
		switch rest := afterNumber(t); {
		case rest == " failing":
			s.mochaToCome, _ = strconv.Atoi(t[:len(t)-len(rest)]) // out of range, it is the largest int
			return summary, title
		case rest == " error" || rest == " errors" || hasPrefix(rest, " failed, ", " failed in ", " tests completed, "):
			return summary, title
		case l.indent > 0 && strings.HasPrefix(rest, ":") && strings.HasPrefix(strings.TrimLeft(afterNumber(rest[1:]), " "), "error  "):
			return eslint, message
		}
	}
	return nil, outside
}

// byShape knows the lines that start with a path, or with the name of a program, class or test.
func byShape(l *line) (*format, role) {
	t := l.text
	if strings.HasSuffix(t, " FAILED") {
		if l.indent == 0 && strings.Contains(t, " > ") {
			return gradleTest, title
		}
		return name, title
	}
	if strings.IndexByte(t, ':') < 0 {
		return nil, outside
	}
	head, rest, found := strings.Cut(t, ": ")
	switch {
	case !found:
		if l.indent == 0 && isDigit(t[len(t)-1]) && hasSuffix(strings.TrimRight(t, digits), ".js:", ".mjs:", ".cjs:", ".ts:") {
			return nodeUncaught, frame
		}
	case head == "":
	case hasPrefix(rest, "error: ", "error TS", "error C", "fatal error", "undefined reference to ", "multiple definition of "),
		strings.HasPrefix(rest, "*** ") && strings.Contains(head, "make"),
		strings.HasPrefix(rest, "*** ") && strings.Contains(head, "Makefile:"):
		return diagnostic, message
	case l.indent > 0:
	case isDigit(head[len(head)-1]):
		if strings.Contains(head, " - error TS") {
			return tscPretty, message
		}
		// The column tells Go's compiler and vet from a logger that prints its file and line.
		if _, place, ok := strings.Cut(head, ".go:"); ok && strings.HasPrefix(afterNumber(place), ":") {
			return diagnostic, message
		}
	case head == "vet":
		return diagnostic, message
	case isException(head):
		return exception, message
	}
	return nil, outside
}

// isException knows "TypeError", "java.io.IOException" and "Error [ERR_X]".
func isException(head string) bool {
	if strings.HasSuffix(head, "]") {
		head, _, _ = strings.Cut(head, " [")
	}
	return hasSuffix(head, "Error", "Exception") && !strings.Contains(head, " ")
}

const digits = "0123456789"

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// afterNumber gives what follows the number that s starts with, and "" if it starts with none.
func afterNumber(s string) string {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	if n == 0 {
		return ""
	}
	return s[n:]
}

func hasPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if s != "" && s[0] == prefix[0] && strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

func contains(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
