package failures

import "strings"

// format is how one family of tools lays a failure out.
type format struct {
	class Class
	// role classifies each line after the first, blank ones apart.
	role func(*draft, line) role
	// faultLast is set where the last message and the last frame are nearest to the fault.
	faultLast bool
	// nameAlone is set where the first line means failure even if no message follows.
	nameAlone   bool
	endsAtBlank bool
}

var (
	pytest     = &format{class: Test, role: pytestRole, faultLast: true}
	unittest   = &format{class: Test, role: unittestRole, faultLast: true, nameAlone: true}
	goLog      = &format{class: Test, role: goLogRole}
	goTest     = &format{class: Test, role: indented(goLogRole), faultLast: true, nameAlone: true}
	goCrash    = &format{class: Test, role: goCrashRole}
	cargoTest  = &format{class: Test, role: cargoRole, nameAlone: true}
	jest       = &format{class: Test, role: indented(stackRole), nameAlone: true} // and Node's spec reporter
	vitest     = &format{class: Test, role: unindentedRole, nameAlone: true}
	mocha      = &format{class: Test, role: mochaRole, nameAlone: true}
	tap        = &format{class: Test, role: indented(tapRole), nameAlone: true}
	surefire   = &format{class: Test, role: unindentedRole, nameAlone: true}
	gradleTest = &format{class: Test, role: indented(stackRole), nameAlone: true}

	traceback    = &format{class: Error, role: tracebackRole, faultLast: true}
	syntaxError  = &format{class: Error, role: syntaxErrorRole, faultLast: true}
	rustPanic    = &format{class: Error, role: rustPanicRole, endsAtBlank: true}
	exception    = &format{class: Error, role: exceptionRole}
	nodeUncaught = &format{class: Error, role: nodeUncaughtRole}
	diagnostic   = &format{class: Error, role: diagnosticRole, endsAtBlank: true}
	tscPretty    = &format{class: Error, role: tscPrettyRole}
	maven        = &format{class: Error, role: mavenRole}
	paragraph    = &format{class: Error, role: func(*draft, line) role { return more }, endsAtBlank: true}
	eslint       = &format{class: Error, role: oneLine}

	summary = &format{class: Summary, role: oneLine}
	name    = &format{class: Name, role: oneLine}
)

func oneLine(*draft, line) role { return outside }

// indented ends a failure at the first line that is indented no further than its title.
func indented(inner func(*draft, line) role) func(*draft, line) role {
	return func(d *draft, l line) role {
		if l.indent <= d.indent {
			return outside
		}
		return inner(d, l)
	}
}

// frameRole tells the project's frames from those of libraries and runtimes, by their usual paths.
func frameRole(text string) role {
	if contains(strings.ReplaceAll(text, `\`, "/"),
		"node_modules/", "node:", "(<anonymous>)", "(index ",
		"site-packages/", "dist-packages/", "lib/python", "/Lib/", "<frozen ",
		"/pkg/mod/", "/src/runtime/", "/src/testing/", "/local/go/src/", "/libexec/src/", "_testmain.go",
		"/rustc/", "/.cargo/registry/",
		"at java.", "at jdk.", "at org.junit.", "at org.opentest4j.", "at org.gradle.", "at org.apache.maven.") {
		return foreign
	}
	return frame
}

// messageRole is for a line that continues a message.
func messageRole(text string) role {
	if hasPrefix(text, "- ", "+ ", "-\t", "+\t", "Expected:", "Received:", "expected:", "actual", "left:", "right:") {
		return diff
	}
	return more
}

func pytestRole(d *draft, l line) role {
	t := l.text
	if l.indent == 0 && t[0] == '=' && strings.HasSuffix(t, "==") && strings.Contains(t, " ") {
		return outside
	}
	if l.indent == 0 && t[0] == '-' && strings.Contains(t, "- Captured ") {
		d.captured = true
	}
	_, place, inPython := strings.Cut(t, ".py:")
	switch {
	case d.captured:
		return context
	case l.indent > 0:
	case t == "E" || strings.HasPrefix(t, "E "):
		if d.last == message || d.last == more || d.last == diff {
			return messageRole(strings.TrimSpace(t[1:]))
		}
		return message
	case strings.HasPrefix(t, "> "):
		return source
	case strings.HasPrefix(t, "[XPASS(strict)]"):
		return message
	case inPython && (strings.HasPrefix(afterNumber(place), ":") || isDigit(t[len(t)-1])):
		r := frameRole(t)
		// A long traceback gives a frame's source above its place, so only now is it known to be a library's.
		for i := len(d.marks) - 1; r == foreign && !strings.Contains(place, ": in ") && i > 0 && d.marks[i].role != frame; i-- {
			if d.marks[i].role == source {
				d.marks[i].role = context
			}
		}
		return r
	}
	if r := pythonRole(d, l); r != context || d.messages > 0 || l.indent > 0 || strings.HasPrefix(t, "Traceback (") {
		return r
	}
	return doubtful
}

// pythonRole reads the interpreter's own tracebacks.
func pythonRole(d *draft, l line) role {
	inFrame := d.last == frame || d.last == source || d.last == excerpt || d.last == foreign
	switch {
	case l.indent > d.indent && strings.HasPrefix(l.text, `File "`):
		d.native = true
		return frameRole(l.text)
	case l.indent > d.indent && d.last == frame:
		return source
	case l.indent > d.indent && d.last == foreign:
		return foreign
	case l.indent > d.indent && inFrame:
		return excerpt
	case inFrame && d.native:
		d.native = false
		return message
	case hasPrefix(l.text, "Traceback (", "The above exception ", "During handling of ", "-----", "_ _ "):
	case d.last == message || d.last == more || d.last == diff:
		return messageRole(l.text)
	}
	return context
}

func unittestRole(d *draft, l line) role {
	if l.text == unittestRule || strings.HasPrefix(l.text, "Ran ") && strings.HasPrefix(afterNumber(l.text[len("Ran "):]), " test") {
		return outside
	}
	return pythonRole(d, l)
}

func tracebackRole(d *draft, l line) role {
	if d.messages == 0 && (d.frames > 0 || l.indent > d.indent) {
		return pythonRole(d, l)
	}
	if l.indent > d.indent {
		return more
	}
	return afterword(d)
}

// afterword keeps as context the few lines after a message whose end nothing marks.
func afterword(d *draft) role {
	if d.contexts >= 3 {
		return outside
	}
	return doubtful
}

// syntaxErrorRole reads a traceback with no heading, as Python prints for a script that does not parse.
func syntaxErrorRole(d *draft, l line) role {
	if d.messages > 0 {
		return outside
	}
	d.indent, d.native = 0, true
	return pythonRole(d, l)
}

func goLogRole(d *draft, l line) role {
	file, place, found := strings.Cut(l.text, ".go:")
	switch {
	case l.indent == 0 && hasPrefix(l.text, "PASS", "FAIL", "ok "):
		return outside
	case l.indent == 0:
		return doubtful
	case found && !contains(file, " ", "\t") && strings.HasPrefix(afterNumber(place), ":"):
		return message
	}
	return messageRole(l.text)
}

func goCrashRole(d *draft, l line) role {
	switch t := l.text; {
	case l.indent > 0 && contains(t, ".go:", ".s:"):
		r := frameRole(t)
		// The line above names the function.
		if above := &d.marks[len(d.marks)-1]; above.role == excerpt && r == foreign {
			d.marks = d.marks[:len(d.marks)-1]
		} else if above.role == excerpt {
			above.role = source
		}
		if r == frame && d.wantFrame {
			d.wantFrame = false
			return key
		}
		return r
	case hasPrefix(t, "Read at ", "Write at ", "Previous ", "Atomic "):
		d.wantFrame = true
		return key
	case hasPrefix(t, "goroutine ", "Goroutine ", "runtime stack:"):
		return context
	case strings.HasSuffix(t, ")") && l.indent != 2 && d.last == message, strings.HasPrefix(t, "[signal "):
		return more
	case strings.HasSuffix(t, ")") || strings.HasPrefix(t, "created by "):
		return excerpt
	case l.indent > 0:
		return more
	case d.frames == 0:
		return afterword(d)
	}
	return outside
}

func cargoRole(d *draft, l line) role {
	switch t := l.text; {
	case t == "failures:" || t == "successes:" || strings.HasPrefix(t, "test result: "):
		return outside
	case strings.HasPrefix(t, "thread '") || hasPrefix(t, "Error: ", "error", "note: test did not panic"):
		return message
	case d.messages == 0 || strings.HasPrefix(t, "note: "):
		return context
	}
	return rustStackRole(d, l)
}

func rustStackRole(d *draft, l line) role {
	switch {
	case l.text == "stack backtrace:":
		return foreign
	case d.frames == 0:
		return messageRole(l.text)
	case strings.HasPrefix(l.text, "at "):
		return frameRole(l.text)
	}
	return foreign
}

func rustPanicRole(d *draft, l line) role {
	if l.indent == 0 && l.text != "stack backtrace:" && (d.lines > 3 || hasPrefix(l.text, "note: ", "thread '")) {
		return outside
	}
	return rustStackRole(d, l)
}

// stackRole reads a message, then a code frame and a stack in either order, as JavaScript's and
// Java's tools print them.
func stackRole(d *draft, l line) role {
	switch t := l.text; {
	case hasPrefix(t, "at ", "❯ "):
		return frameRole(t)
	case strings.HasPrefix(t, "> ") && strings.HasPrefix(afterNumber(strings.TrimLeft(t, "> ")), " |"):
		return source
	case t[0] == '|' || hasPrefix(afterNumber(t), "|", " |"):
		return excerpt
	case d.messages == 0:
		return message
	case strings.HasPrefix(t, "Caused by: "):
		return key
	case d.frames > 0:
		return context
	}
	return messageRole(l.text)
}

// unindentedRole is for failures whose message may start at the margin.
func unindentedRole(d *draft, l line) role {
	if l.indent == 0 && (d.frames > 0 && !strings.HasPrefix(l.text, "Caused by: ") || d.run > 10_000 || hasPrefix(l.text, "⎯", "[INFO]", "[ERROR]", "Test Suites: ")) {
		return outside
	}
	return stackRole(d, l)
}

func mochaRole(d *draft, l line) role {
	// The title has a line for each suite, indented further than the message.
	if d.last == title && l.indent > 6 {
		return title
	}
	return unindentedRole(d, l)
}

// tapRole reads the YAML block that `node --test` puts under a failure.
func tapRole(d *draft, l line) role {
	t, isField := l.text, l.indent <= d.indent+2
	switch {
	case isField && strings.Contains(t, "subtestsFailed"):
		return outside
	case isField && hasPrefix(t, "error:", "message:"):
		return message
	case isField && strings.HasPrefix(t, "location:"):
		return key
	case isField && strings.HasPrefix(t, "stack:"):
		return foreign
	case isField && hasPrefix(t, "expected:", "actual:"):
		return diff
	case isField:
		return context
	case d.frames > 0:
		return frameRole(t)
	}
	return messageRole(t)
}

func exceptionRole(d *draft, l line) role {
	if l.indent > 0 || d.frames == 0 && hasPrefix(l.text, "+ ", "- ") {
		return stackRole(d, l)
	}
	if d.frames > 0 {
		return outside
	}
	return afterword(d)
}

// nodeUncaughtRole reads the source and caret that Node prints between a place and its exception.
func nodeUncaughtRole(d *draft, l line) role {
	head, _, _ := strings.Cut(l.text, ": ")
	switch {
	case d.messages > 0:
		return exceptionRole(d, l)
	case isException(head):
		d.frames = 0
		return message
	case d.lines == 1:
		return source
	case d.lines == 2 && l.text[0] == '^':
		return excerpt
	}
	return outside
}

// diagnosticRole reads the source excerpt and the notes under a compiler's error.
func diagnosticRole(d *draft, l line) role {
	switch t := l.text; {
	case contains(t, ": error", ": warning", ": fatal error") && !strings.Contains(t, " | "):
		return outside
	case strings.Contains(t, ": note: ") || hasPrefix(t, "note: ", "help: "):
		return excerpt
	case l.indent > 0 || t[0] == '^' || t[0] == '~' || t == "..." || hasPrefix(afterNumber(t), " |", "  |", " -", " +", " ~"):
		if d.last == excerpt {
			return excerpt
		}
		if above := &d.marks[len(d.marks)-1]; above.role == context {
			above.role = more
		}
		return more
	case d.lines == 1 || d.last == excerpt: // clang and javac print source as it is, perhaps at the margin
		return doubtful
	}
	return outside
}

func tscPrettyRole(_ *draft, l line) role {
	if l.indent > 0 || strings.HasPrefix(afterNumber(l.text), " ") {
		return more
	}
	return outside
}

func mavenRole(_ *draft, l line) role {
	if l.indent > 0 || hasPrefix(l.text, "[ERROR]   symbol:", "[ERROR]   location:") {
		return more
	}
	return outside
}
