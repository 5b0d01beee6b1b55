package shell

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/shell/command"
	"paddock/internal/shell/external"
	"paddock/internal/text"
)

// redirected applies redirections from left to right, runs work and restores the streams (POSIX XCU
// 2.7). If one fails, work is not run and the status is 1.
func (sh *shell) redirected(redirects []*syntax.Redirect, work func() error) (err error) {
	if len(redirects) == 0 {
		return work()
	}
	outer := sh.streams
	var closers []func() error
	defer func() {
		sh.streams = outer
		for _, closer := range slices.Backward(closers) {
			err = cmp.Or(closer(), err)
		}
	}()
	for _, redirect := range redirects {
		closer, err := redirector{sh}.apply(redirect)
		if closer != nil {
			closers = append(closers, closer)
		}
		if errors.Is(err, errNotOpened) {
			sh.status = 1
			return nil
		} else if err != nil {
			return err
		}
	}
	return work()
}

// errNotOpened is a redirection that failed, and has said why.
var errNotOpened = errors.New("the redirection failed")

// redirector points a shell's streams elsewhere. Each redirection gives a closer to call afterwards.
type redirector struct{ *shell }

func (r redirector) apply(redirect *syntax.Redirect) (closer func() error, err error) {
	descriptor := ""
	if redirect.N != nil {
		descriptor = redirect.N.Value
	}
	switch redirect.Op {
	case syntax.RdrIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		if descriptor == "" || descriptor == "0" {
			return r.input(redirect)
		}
	case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll, syntax.DplOut:
		if descriptor == "" || descriptor == "1" || descriptor == "2" {
			return r.output(redirect, descriptor)
		}
	default:
	}
	return nil, command.Unsupported("the redirection "+descriptor+redirect.Op.String(), "use <, <<, <<<, >, >>, 2>, 2>&1, >&2 or &>")
}

func (r redirector) target(word *syntax.Word) (string, error) {
	names, err := r.fields([]*syntax.Word{word})
	if err != nil {
		return "", err
	}
	if len(names) != 1 {
		r.printError("ambiguous redirect")
		return "", errNotOpened
	}
	return names[0], nil
}

func (r redirector) input(redirect *syntax.Redirect) (closer func() error, err error) {
	var content string
	switch redirect.Op {
	case syntax.RdrIn:
		return r.openInput(redirect.Word)
	case syntax.WordHdoc:
		content, err = r.text(redirect.Word)
		content += "\n"
	default:
		content, err = r.hereDocument(redirect)
	}
	reader := command.TextReader(content)
	r.streams.Stdin = reader
	r.Hold(len(content))
	return func() error {
		reader.Close()
		r.Release(len(content))
		return nil
	}, cmp.Or(err, r.Err())
}

func (r redirector) openInput(word *syntax.Word) (closer func() error, err error) {
	name, err := r.target(word)
	if err != nil {
		return nil, err
	}
	err = r.onFile("<", name, func(c *command.Call) error {
		reader, err := r.open(c, name)
		if err != nil {
			return &command.Failure{Message: c.Reason(err)}
		}
		if reader != r.streams.Stdin {
			r.streams.Stdin, closer = reader, func() error { reader.Close(); return nil }
		}
		return nil
	})
	return closer, err
}

// open is Call.Open for the shell's own reads, which may be of any file that the sandbox shows.
func (r redirector) open(c *command.Call, name string) (*command.Reader, error) {
	if _, beyond := r.beyond(name); !beyond || r.programs.InTmp(r.dir, name) {
		return c.Open(name)
	}
	content, found := launcher(r).capture("cat", "--", name)
	if !found {
		return nil, command.ErrMissing
	}
	return command.NamedText(c, name, string(content)), nil
}

// onFile does a redirection's work as a command, which gives it a command's grant check and audit.
func (r redirector) onFile(operator, name string, work func(*command.Call) error) error {
	failed := false
	err := r.newCall([]string{name}, r.streams).Run(&command.Command{Name: operator, Shows: true, Run: func(c *command.Call) error {
		err := work(c)
		if failure, ok := errors.AsType[*command.Failure](err); ok {
			r.printError(text.QuotePath(name) + ": " + failure.Message)
			failed, err = true, nil
		}
		return err
	}})
	if failed && err == nil {
		return errNotOpened
	}
	return err
}

func (r redirector) output(redirect *syntax.Redirect, descriptor string) (closer func() error, err error) {
	name, err := r.target(redirect.Word)
	if err != nil {
		return nil, err
	}
	duplicates := redirect.Op == syntax.DplOut
	both := redirect.Op == syntax.RdrAll || redirect.Op == syntax.AppAll
	var sink command.Sink
	switch {
	case name == "/dev/stdout" || duplicates && name == "1":
		sink = r.streams.Stdout
	case name == "/dev/stderr" || duplicates && name == "2":
		sink = r.streams.Stderr
	case duplicates && name != "-" && (descriptor != "" || strings.Trim(name, "0123456789") == ""):
		return nil, command.Unsupported("a descriptor other than 1 and 2", "use 2>&1 or >&2")
	case name == "/dev/null" || duplicates && name == "-":
		sink, both = &command.Null{Script: r.Script}, both || duplicates && name != "-"
	default:
		both = both || duplicates
		sink, closer, err = r.openOutput(name, redirect.Op)
		if err != nil {
			return nil, err
		}
	}
	if descriptor == "2" || both {
		r.streams.Stderr = sink
	}
	if descriptor != "2" {
		r.streams.Stdout = sink
	}
	return closer, nil
}

// openOutput makes or empties the file at once, as bash does, and stages its content at the close.
func (r redirector) openOutput(name string, operator syntax.RedirOperator) (_ command.Sink, closer func() error, _ error) {
	mode := command.Replace
	if operator == syntax.AppOut || operator == syntax.AppAll {
		mode = command.Append
	}
	if r.programs != nil && r.programs.InTmp(r.dir, name) {
		return r.openInTmp(name, operator, mode)
	}
	dir := r.dir
	err := r.onFile(operator.String(), name, func(c *command.Call) error { return c.WriteFile(name, nil, mode) })
	if err != nil {
		return nil, nil, err
	}
	file := &command.FileSink{Buffer: command.Buffer{Script: r.Script, What: "what is written to " + text.QuotePath(name), ForFile: true}, Dir: dir, Name: name}
	file.Stage = func() error {
		content := file.Take()
		if len(content) == 0 {
			return nil
		}
		err := r.onFile(operator.String(), name, func(c *command.Call) error {
			c.Dir = dir
			return c.WriteFile(name, content, command.Append)
		})
		if errors.Is(err, errNotOpened) {
			r.status, err = 1, nil
		}
		return err
	}
	return file, file.Stage, nil
}

func (r redirector) openInTmp(name string, operator syntax.RedirOperator, mode command.WriteMode) (command.Sink, func() error, error) {
	var file *external.TmpFile
	if err := r.onFile(operator.String(), name, func(c *command.Call) (err error) {
		if err := c.Use("fs_write"); err != nil {
			return err
		}
		file, err = r.programs.OpenTmpFile(".", c.Locate(name), mode)
		return err
	}); err != nil {
		return nil, nil, err
	}
	return file, file.Close, nil
}

// hereDocument expands the body unless part of the delimiter is quoted (POSIX XCU 2.7.4).
func (r redirector) hereDocument(redirect *syntax.Redirect) (string, error) {
	if redirect.Hdoc == nil {
		return "", nil
	}
	parts := redirect.Hdoc.Parts
	if redirect.Op == syntax.DashHdoc {
		parts = withoutLeadingTabs(parts)
	}
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return (&syntax.Word{Parts: parts}).Lit(), nil
	}
	e := expansion{shell: r.shell}
	defer e.release()
	err := e.parts(parts, inDocument)
	return e.joined(nil), err
}

func withoutLeadingTabs(parts []syntax.WordPart) []syntax.WordPart {
	parts = slices.Clone(parts)
	for i, part := range parts {
		if literal, ok := part.(*syntax.Lit); ok {
			lines := strings.Split(literal.Value, "\n")
			for n := range lines {
				if n > 0 || i == 0 {
					lines[n] = strings.TrimLeft(lines[n], "\t")
				}
			}
			parts[i] = &syntax.Lit{Value: strings.Join(lines, "\n")}
		}
	}
	return parts
}
