package run

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/text"
)

// Environment has a program's variables by name. The run tools and the shell both make one with
// Runner.Environment, lay the client's variables over it, and then find the program in it with Runner.Find.
type Environment map[string]string

// Environment is the project's, for a program that starts in a folder. Both paths are absolute. A folder
// outside the root, such as /tmp, counts as the root.
func (r *Runner) Environment(session *Session, root, dir string) (Environment, error) {
	shared, err := r.Shared(session)
	if err != nil {
		return nil, err
	}
	if !policy.Within(root, dir) {
		dir = root
	}
	pairs, err := r.sandbox.RunEnvironment(shared, root, dir)
	env := Environment{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env, err
}

// Pairs gives NAME=VALUE for each variable, sorted by name.
func (e Environment) Pairs() (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(e)) {
		pairs = append(pairs, name+"="+e[name])
	}
	return pairs
}

// Find looks for a bare name. With projectFirst that is on the command's own PATH, as a shell would
// look. Without, it is among the installed programs, and never in the workspace. onHost is as for proc.LookIn.
func (r *Runner) Find(name string, command proc.Command, projectFirst bool, onHost func(string) string) (path string, found bool) {
	if projectFirst {
		return proc.LookIn(command.Env, command.Dir, name, onHost)
	}
	return r.finder.Find(name)
}

// IsPath reports whether a program is named by its path, and not looked for.
func IsPath(name string) bool { return strings.ContainsAny(name, "/"+string(filepath.Separator)) }

var variableName = text.LazyPattern(`^[A-Za-z_]\w{0,127}$`)

// CheckVariable says why a client may not set a variable, if so.
func CheckVariable(name, value string, anyName bool) error {
	const maxValueBytes = 32 << 10
	switch {
	case !variableName().MatchString(name):
		return fault.New(fault.InvalidArgument, "%q is not a variable's name", text.Clip(name, 40)).WithHint("use letters, digits and _")
	case !anyName && policy.ReservedVariable(name):
		return fault.New(fault.Denied, "%s decides what is loaded or where, and cannot be set", name).
			WithHint("the operator can pass a variable through with [sandbox] env")
	case len(value) > maxValueBytes:
		return fault.New(fault.TooLarge, "the value of %s has over %d KiB", name, maxValueBytes>>10).WithHint("put the text in a file")
	case strings.ContainsRune(value, 0):
		return fault.New(fault.InvalidArgument, "the value of %s cannot hold a NUL byte", name)
	}
	return nil
}
