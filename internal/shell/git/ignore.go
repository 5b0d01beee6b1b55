package git

import (
	"path"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs"
)

const checkIgnoreFlags = "v|verbose q|quiet n|non-matching no-index stdin z"

func checkIgnore(r *repository) error {
	switch {
	case r.Has("stdin") && len(r.Args) > 0:
		return command.Failf("fatal: cannot specify pathnames with --stdin")
	case !r.Has("stdin") && r.Has("z"):
		return command.Failf("fatal: -z only makes sense with --stdin")
	case !r.Has("stdin") && len(r.Args) == 0:
		return command.Failf("fatal: no path specified")
	case r.Has("q") && (len(r.Args) > 1 || r.Has("v")):
		return command.Failf("fatal: --quiet is only valid with a single pathname, and without --verbose")
	case r.Has("n") && !r.Has("v"):
		return command.Failf("fatal: --non-matching is only valid with --verbose")
	}
	names := r.Args
	if r.Has("stdin") {
		input, err := r.ReadAll("-")
		if err != nil {
			return err
		}
		names = strings.FieldsFunc(string(input), func(char rune) bool { return char == rune(r.Separator("z")) })
		r.Hold(16 * len(names))
	}
	rules := r.IgnoreRules()
	r.Call.Status = 1
	for i := 0; i < len(names) && r.Step() && !r.Stopped(); i++ {
		match, err := r.ignoreRule(rules, names[i])
		if err != nil {
			return err
		}
		matches := match != nil && (!match.Negated || r.Has("v"))
		if matches {
			r.Call.Status = 0
		}
		if (matches || r.Has("n")) && !r.Has("q") {
			r.writeIgnored(names[i], match)
		}
	}
	return nil
}

// ignoreRule gives nil for what is tracked, as no rule applies to that.
func (r *repository) ignoreRule(rules *vcs.IgnoreRules, operand string) (*vcs.IgnoreMatch, error) {
	name, err := r.view.Clean(r.Locate(operand))
	if err != nil {
		return nil, err
	}
	inRepository := path.Join(r.folder, r.relative(name))
	if operand == "" || inRepository == ".." || strings.HasPrefix(inRepository, "../") {
		return nil, fault.New(fault.InvalidArgument, "%s is no path in this repository", text.QuotePath(operand))
	}
	if inRepository == "." {
		return nil, nil
	}
	if !r.Has("no-index") {
		if tracked, err := r.Tracks(inRepository); tracked || err != nil {
			return nil, err
		}
	}
	return rules.Match(inRepository, strings.HasSuffix(operand, "/"))
}

func (r *repository) writeIgnored(name string, match *vcs.IgnoreMatch) {
	source, line, pattern := "", "", ""
	if match != nil {
		source, line, pattern = match.Source, strconv.Itoa(match.Line), match.Pattern
	}
	if match != nil && pattern == "" && r.Has("v") {
		r.Note("git check-ignore does not quote the rules of %s, which is denied or beyond the workspace", text.QuotePath(source))
	}
	switch {
	case r.Has("z") && r.Has("v"):
		r.Out.Printf("%s\x00%s\x00%s\x00%s\x00", source, line, pattern, name)
	case r.Has("z"):
		r.Out.String(name + "\x00")
	case r.Has("v") && match == nil:
		r.Out.Line("::\t" + text.QuotePath(name))
	case r.Has("v"):
		r.Out.Printf("%s:%s:%s\t%s\n", text.QuotePath(source), line, pattern, text.QuotePath(name))
	default:
		r.Out.Line(text.QuotePath(name))
	}
}
