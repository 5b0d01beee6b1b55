package document

import (
	"bytes"

	"paddock/internal/syntax"
)

// NewError is syntax.NewError for a document.
func (f Format) NewError(before, after []byte) (line int, message string) {
	if f == Markdown || len(bytes.TrimSpace(before)) == 0 && len(bytes.TrimSpace(after)) == 0 {
		return 0, ""
	}
	levels := 0
	if f == YAML {
		levels = maxDepth // duplicate keys are found on the way down
	}
	now, err := f.ParseTo(after, levels)
	if err != nil || now.Problem == nil && now.extension == nil {
		return 0, ""
	}
	old := &Document{}
	if len(bytes.TrimSpace(before)) > 0 {
		old, err = f.ParseTo(before, levels)
	}
	if err != nil {
		return 0, ""
	}
	if problem := now.problemSince(old); problem != nil {
		return lineOf(after, problem.Offset), problem.Message
	}
	return 0, ""
}

// problemSince gives the error that d has and an earlier version had not, or nil.
func (d *Document) problemSince(old *Document) *syntax.Problem {
	switch {
	case d.template && (old.template || old.Problem != nil || !control().Match(old.content)):
		return nil // but a file that was valid with such actions has them in its strings, as Ansible's do
	case d.Problem == nil && old.extension == nil && old.Problem == nil:
		return d.extension // a file that already has comments is read by something that takes them
	case d.Problem == nil, old.Problem == nil:
		return d.Problem
	case lineOf(d.content, d.Problem.Offset) < lineOf(old.content, old.Problem.Offset) && d.Problem.Message != old.Problem.Message:
		return d.Problem // a parser stops at its first error, so only an earlier one is surely new
	}
	return nil
}
