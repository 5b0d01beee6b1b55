package shell

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
)

// variable is a string, which is one value, or an array with no gaps. The zero variable is unset.
type variable struct {
	values          []string
	array, exported bool
}

func (v variable) first() string {
	if len(v.values) == 0 {
		return ""
	}
	return v.values[0]
}

// wordBytes is what a word costs beyond its text.
const wordBytes = 16

func sizeOf(words []string) int {
	size := wordBytes * len(words)
	for _, word := range words {
		size += len(word)
	}
	return size
}

// scope holds the variables of one shell or subshell. A subshell stores only what it changes and
// looks the rest up in its parent, which is suspended meanwhile, so starting one copies nothing.
type scope struct {
	script    *command.Script
	parent    *scope
	variables map[string]variable
	// held is the memory that the variables count against the script's limit.
	held int
	// inherited, if set, gives the environment that the outermost scope starts from.
	inherited func() map[string]string
}

func (s *scope) get(name string) variable {
	for ; s != nil; s = s.parent {
		if v, ok := s.variables[name]; ok {
			return v
		}
		// Finding the environment takes a look at the disk, which a script's own names are spared.
		if s.inherited != nil && name != "IFS" && name != "OLDPWD" && (name == strings.ToUpper(name) || strings.HasSuffix(name, "_proxy")) {
			if value, ok := s.inherited()[name]; ok {
				return variable{values: []string{value}, exported: true}
			}
		}
	}
	return variable{}
}

func (s *scope) set(name string, v variable) {
	const entryBytes, longestIFS = 96, 256
	if name == "IFS" && len(v.first()) > longestIFS { // each byte of a text that is split is sought in it
		s.script.Abort(fault.New(fault.TooLarge, "IFS is at most %d bytes", longestIFS).WithHint("name each separator once"))
		return
	}
	old, had := s.variables[name]
	size := sizeOf(v.values)
	if !s.script.Fits("the variable "+name, size) {
		return
	}
	size -= sizeOf(old.values)
	if !had {
		size += entryBytes + len(name)
	}
	s.held += size
	if s.variables == nil {
		s.variables = map[string]variable{}
	}
	s.script.Hold(size)
	s.variables[name] = v
}

// setString assigns to a string, or to the first element of an array.
func (s *scope) setString(name, value string) { s.setElement(name, 0, value) }

func (s *scope) setElement(name string, index int, value string) {
	v := s.get(name)
	v.values = append(make([]string, 0, len(v.values)+1), v.values...)
	if index == len(v.values) {
		v.values = append(v.values, "")
	}
	v.values[index] = strings.Clone(value) // a slice of a long text would keep all of it
	s.set(name, v)
}

func (s *scope) setArray(name string, values []string) {
	for i := range values {
		values[i] = strings.Clone(values[i])
	}
	s.set(name, variable{values: values, array: true})
}

// lookup is get with the special parameters (POSIX XCU 2.5.2). $@ and $* are arrays.
func (sh *shell) lookup(name string) variable {
	one := func(value string) variable { return variable{values: []string{value}} }
	switch name {
	case "@", "*":
		return variable{values: sh.params, array: true}
	case "#":
		return one(strconv.Itoa(len(sh.params)))
	case "?":
		return one(strconv.Itoa(sh.status))
	case "PIPESTATUS":
		if sh.stageStatuses == nil {
			return one(strconv.Itoa(sh.status))
		}
		return variable{values: sh.stageStatuses, array: true}
	case "0":
		return one("sh")
	case "!":
		if sh.programs != nil && sh.programs.HadBackground() {
			return one(sh.programs.LastPID())
		}
	}
	if name[0] < '0' || name[0] > '9' {
		return sh.get(name)
	}
	if n, _ := strconv.Atoi(name); n >= 1 && n <= len(sh.params) {
		return one(sh.params[n-1])
	}
	return variable{}
}

func (s *scope) ifs() string {
	if v := s.get("IFS"); len(v.values) > 0 {
		return v.values[0]
	}
	return " \t\n"
}

func (sh *shell) pwd() string {
	if path.IsAbs(sh.dir) || filepath.IsAbs(sh.dir) {
		return sh.dir
	}
	return path.Join(filepath.ToSlash(sh.View.Root()), sh.dir)
}

// ownNames gives the variables that the script has set or unset, sorted.
func (s *scope) ownNames() (names []string) {
	for ; s != nil; s = s.parent {
		names = slices.AppendSeq(names, maps.Keys(s.variables))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "@" })
}

// names gives the variables that are set, sorted.
func (s *scope) names() []string {
	names := s.ownNames()
	for level := s; level != nil; level = level.parent {
		if level.inherited != nil {
			names = slices.AppendSeq(names, maps.Keys(level.inherited()))
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return len(s.get(name).values) == 0 })
}

// Environ implements command.Shell.
func (s *scope) Environ() (pairs []string) {
	for _, name := range s.names() {
		if v := s.get(name); v.exported && !v.array {
			pairs = append(pairs, name+"="+v.first())
		}
	}
	return pairs
}

func (s *scope) export(name string) {
	v := s.get(name)
	v.exported = true
	s.set(name, v)
}

var errSparse = command.Unsupported("an array with gaps or with names for keys", "append with name+=(value), or keep lines in a variable")

func (sh *shell) assign(assign *syntax.Assign) error {
	name := assign.Name.Value
	if assign.Array != nil {
		words := make([]*syntax.Word, len(assign.Array.Elems))
		for i, element := range assign.Array.Elems {
			words[i] = element.Value
			if element.Index != nil {
				return errSparse
			}
		}
		values, err := sh.fields(words)
		if !assign.Append {
			sh.setArray(name, values)
			return err
		}
		for i := range values {
			values[i] = strings.Clone(values[i])
		}
		sh.set(name, variable{values: slices.Concat(sh.get(name).values, values), array: true})
		return err
	}
	value, err := sh.text(assign.Value)
	if err != nil {
		return err
	}
	index, err := sh.arithmetic(assign.Index)
	if err != nil {
		return err
	}
	old := sh.get(name).values
	if index < 0 {
		index += len(old)
	}
	if index < 0 || index > len(old) {
		return errSparse
	}
	if assign.Append && index < len(old) {
		value = old[index] + value
	}
	sh.setElement(name, index, value)
	return sh.Err()
}

// declare is export, and declare and its like where they do no more than assign.
func (sh *shell) declare(clause *syntax.DeclClause) error {
	variant := clause.Variant.Value
	exports := variant == "export"
	if !exports && variant != "declare" && variant != "typeset" && (sh.programs == nil || variant != "local" && variant != "readonly") {
		return command.Unsupported(variant, "assign with name=value")
	}
	sh.status = 0
	if len(clause.Args) == 0 {
		return command.Unsupported(variant+" with no name", "env lists the exported variables, and set all")
	}
	for _, arg := range clause.Args {
		if arg.Name != nil {
			if err := sh.declareOne(arg, variant != "export" && variant != "readonly"); err != nil {
				return err
			}
			if exports {
				sh.export(arg.Name.Value)
			}
			continue
		}
		words, err := sh.fields([]*syntax.Word{arg.Value})
		if err != nil {
			return err
		}
		for _, word := range words {
			switch name, value, assigns := strings.Cut(word, "="); {
			case (word == "-a" || word == "-r" && sh.programs != nil) && !exports:
			case word == "-x" && !exports:
				exports = true
			case strings.HasPrefix(word, "-"):
				return command.Unsupported(variant+" "+word, "assign with name=value or name=(…); to count by key, use sort | uniq -c")
			case !syntax.ValidName(name):
				sh.printError(variant + ": `" + word + "': not a valid identifier")
				sh.status = 1
			default:
				if assigns {
					sh.setString(name, value)
				}
				if exports {
					sh.export(name)
				}
			}
		}
	}
	return nil
}

// declareOne assigns, if a value is given. That may use the value which a new local variable covers.
func (sh *shell) declareOne(arg *syntax.Assign, local bool) error {
	name := arg.Name.Value
	outer := sh.get(name)
	if !arg.Naked {
		if err := sh.assign(arg); err != nil {
			return err
		}
	}
	if assigned := sh.get(name); local && sh.frame != nil {
		sh.set(name, outer)
		caller{sh}.makeLocal(name)
		if !arg.Naked {
			sh.set(name, assigned)
		}
	}
	return nil
}
