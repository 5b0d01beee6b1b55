// Package run turns the operator's scripts and the client's commands into jobs. It knows nothing of
// tools, and starts nothing but through proc.
//
// Script.Fill, or a tool, makes a Request. Runner.Plan checks it and finds its program, with no
// effect, so that the user can be asked first. Runner.Start runs the plan in the sandbox as a Job of
// a Session. The job keeps the start and the end of its output, is killed at its time limit, and
// before it counts as done has the protected files that it created quarantined.
package run

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/proc"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// The time that a run may take.
const (
	DefaultTimeout    = 120 * time.Second
	MaxCommandTimeout = 600 * time.Second
)

// Script is one [scripts.NAME] table.
type Script struct {
	Description string           `toml:"description"`
	Argv        []string         `toml:"argv"`
	Cwd         string           `toml:"cwd"`
	Timeout     string           `toml:"timeout"`
	Network     bool             `toml:"network"`
	Params      map[string]Param `toml:"params"`
}

// Param is a value that the client may choose, in one of three ways.
type Param struct {
	Pattern string   `toml:"pattern"`
	Values  []string `toml:"values"`
	Path    bool     `toml:"path"`
	// Default is nil if the client must give a value.
	Default *string `toml:"default"`
}

var (
	identifier  = text.LazyPattern(`^[A-Za-z][\w:.-]{0,63}$`)
	placeholder = text.LazyPattern(`\$?\{[A-Za-z][\w-]*\}`)
)

// placeholderName is "" for ${NAME}, which is a shell's.
func placeholderName(match string) string {
	if match[0] == '$' {
		return ""
	}
	return match[1 : len(match)-1]
}

// Validate says what is wrong with a script, and under which of its keys, if any.
func (s Script) Validate(name string) (key string, err error) {
	if !identifier().MatchString(name) {
		return "", errors.New("needs a name of letters, digits and _ : . -")
	}
	if len(s.Argv) == 0 || s.Argv[0] == "" {
		return "argv", errors.New(`must name a program and its arguments, as in ["go", "test"]`)
	}
	if _, err := proc.ParseTimeout(s.Timeout, 0); err != nil {
		return "timeout", err
	}
	used := map[string]bool{}
	for i, word := range s.Argv {
		for _, match := range placeholder().FindAllString(word, -1) {
			param := placeholderName(match)
			declared, known := s.Params[param]
			used[param] = true
			switch {
			// Inside a word, such as an awk program, braces may be meant as they are.
			case !known && param != "" && match == word:
				return "argv", fmt.Errorf("uses %s, which needs a params.%s", match, param)
			case known && i == 0 && declared.Values == nil:
				return "argv", fmt.Errorf("lets %s choose the program, which only a list of values may do", match)
			}
		}
	}
	for _, param := range slices.Sorted(maps.Keys(s.Params)) {
		if err := s.Params[param].validate(); err != nil {
			return "params." + param, err
		} else if !used[param] {
			return "params." + param, fmt.Errorf("is not used; write {%s} in argv", param)
		}
	}
	return "", nil
}

func (p Param) validate() error {
	ways := slices.DeleteFunc([]bool{p.Pattern != "", len(p.Values) > 0, p.Path}, func(set bool) bool { return !set })
	if len(ways) != 1 {
		return errors.New("needs exactly one of pattern, values and path = true")
	}
	if _, err := regexp.Compile(p.Pattern); err != nil {
		return fmt.Errorf("has a bad pattern: %w", err)
	}
	return nil
}

// Usage is the script as a client must call it, as in "test(package=./...): Run the tests".
func (s Script) Usage(name string) string {
	var params []string
	for _, param := range slices.Sorted(maps.Keys(s.Params)) {
		p := s.Params[param]
		switch {
		case p.Path:
			param += ": path"
		case p.Values != nil:
			param += ": " + strings.Join(p.Values, "|")
		}
		if p.Default != nil {
			param += fmt.Sprintf(" = %q", *p.Default)
		}
		params = append(params, param)
	}
	if len(params) > 0 {
		name += "(" + strings.Join(params, ", ") + ")"
	}
	if s.Description != "" {
		name += ": " + s.Description
	}
	return name
}

// Fill gives the request that runs a script with the client's values.
func (s Script) Fill(ws *workspace.Workspace, name string, args map[string]string) (Request, error) {
	for _, given := range slices.Sorted(maps.Keys(args)) {
		if _, known := s.Params[given]; !known {
			return Request{}, fault.New(fault.InvalidArgument, "%s has no parameter %q", name, text.Clip(given, 40)).WithHint("%s", s.Usage(name))
		}
	}
	values := map[string]string{}
	for _, param := range slices.Sorted(maps.Keys(s.Params)) {
		switch p := s.Params[param]; {
		case args[param] != "":
			value, err := p.admit(ws, s.Cwd, args[param])
			if err != nil {
				return Request{}, fault.From(err).About("args." + param)
			}
			values[param] = value
		case p.Default != nil:
			values[param] = *p.Default
		default:
			return Request{}, fault.New(fault.InvalidArgument, "args.%s is required", param).WithHint("%s", s.Usage(name))
		}
	}
	timeout, _ := proc.ParseTimeout(s.Timeout, DefaultTimeout) // checked when the config was read
	request := Request{Cwd: s.Cwd, Timeout: timeout, Network: s.Network, FromOperator: true}
	for i, word := range s.Argv {
		filled := placeholder().ReplaceAllStringFunc(word, func(match string) string {
			if value, known := values[placeholderName(match)]; known {
				return value
			}
			return match
		})
		if filled != "" || word == "" || i == 0 { // an empty default leaves its element out
			request.Argv = append(request.Argv, filled)
		}
	}
	return request, nil
}

func (p Param) admit(ws *workspace.Workspace, cwd, value string) (string, error) {
	switch {
	case p.Values != nil:
		if !slices.Contains(p.Values, value) {
			return "", fault.New(fault.InvalidArgument, "cannot be %q", text.Clip(value, 60)).WithHint("use one of: %s", strings.Join(p.Values, ", "))
		}
		return value, nil
	case p.Path:
		return pathFrom(ws, cwd, value)
	case strings.ContainsAny(value[:1], "-@"): // many programs read more options from @FILE
		return "", fault.New(fault.InvalidArgument, "cannot start with %q, as it would become an option", value[:1])
	}
	pattern := regexp.MustCompile(p.Pattern)
	pattern.Longest()
	if pattern.FindString(value) != value {
		return "", fault.New(fault.InvalidArgument, "%q does not match as a whole", text.Clip(value, 60)).WithHint("the pattern is %s", p.Pattern)
	}
	return value, nil
}

// pathFrom spells a readable path of the workspace from the script's folder. It always starts with
// a dot, and so cannot be read as an option or a package's name.
func pathFrom(ws *workspace.Workspace, cwd, name string) (string, error) {
	target, err := ws.Locate(name)
	if err != nil {
		return "", err
	}
	folder, err := ws.Resolve(cwd)
	if err != nil {
		return "", err
	}
	rel, err := filepath.Rel(ws.Abs(folder), ws.Abs(target))
	rel = filepath.ToSlash(rel)
	if rel == "." || rel == ".." || strings.HasPrefix(rel, "../") {
		return rel, err
	}
	return "./" + rel, err
}
