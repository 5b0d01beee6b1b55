// Package attributes reads gitattributes, and turns a working file into what Git would store.
//
// A path's attributes come from info/attributes, then each .gitattributes from the innermost folder
// outward, then the user's file: the first to mention an attribute decides it. Conversion mirrors the
// check-in side of git's convert.c, and builds Git LFS pointers itself. The package opens no file and
// runs no filter.
package attributes

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"paddock/internal/ignore"
)

// The states of an attribute that has no value. An unspecified one is "".
const (
	On  = "\x00on"
	Off = "\x00off"
)

// maxLine is git's limit. It passes over a longer line.
const maxLine = 2048

// Set is the attributes of one path: On, Off or a value for each name.
type Set map[string]string

// True reports whether an attribute is set or has the value "true".
func (s Set) True(name string) bool { return s[name] == On || s[name] == "true" }

type assignment struct{ name, value string }

type rule struct {
	pattern string
	// anchored patterns match the path from the file's folder, and others the last name.
	anchored bool
	assigns  []assignment
}

// Rules answers for the paths of one tree. It reads each folder's file once, and is safe for
// concurrent use.
type Rules struct {
	read       func(path string) []byte
	user, info []rule
	macros     map[string][]assignment
	foldCase   bool

	mu      sync.Mutex
	folders map[string][]rule
}

// New makes rules from the user's file, info/attributes, and the .gitattributes files that read
// returns by their path in the repository (nil if absent).
func New(user, info []byte, foldCase bool, read func(path string) []byte) *Rules {
	r := &Rules{read: read, foldCase: foldCase, folders: map[string][]rule{}}
	r.macros = map[string][]assignment{"binary": {{"diff", Off}, {"merge", Off}, {"text", Off}}}
	r.user = parse(user, r.macros)
	r.folders["."] = parse(read(".gitattributes"), r.macros)
	r.info = parse(info, r.macros)
	return r
}

// Of returns the attributes of a file, by its path in the repository.
func (r *Rules) Of(file string) Set {
	set := Set{}
	r.apply(set, r.info, file)
	for folder := path.Dir(file); folder != "." && folder != "/"; folder = path.Dir(folder) {
		r.apply(set, r.in(folder), file[len(folder)+1:])
	}
	r.apply(set, r.in("."), file)
	r.apply(set, r.user, file)
	return set
}

func (r *Rules) in(folder string) []rule {
	r.mu.Lock()
	defer r.mu.Unlock()
	rules, known := r.folders[folder]
	if !known {
		rules = parse(r.read(folder+"/.gitattributes"), nil)
		r.folders[folder] = rules
	}
	return rules
}

// apply goes from the strongest rule to the weakest, so the first word on an attribute stands.
func (r *Rules) apply(set Set, rules []rule, file string) {
	for _, rule := range slices.Backward(rules) {
		pattern, subject := rule.pattern, file
		if !rule.anchored {
			subject = path.Base(file)
		}
		if r.foldCase {
			pattern, subject = strings.ToLower(pattern), strings.ToLower(subject)
		}
		if ignore.Wildmatch(pattern, subject) {
			r.assign(set, rule.assigns)
		}
	}
}

func (r *Rules) assign(set Set, assigns []assignment) {
	for _, a := range slices.Backward(assigns) {
		if _, decided := set[a.name]; !decided {
			set[a.name] = a.value
			if a.value == On {
				r.assign(set, r.macros[a.name])
			}
		}
	}
}

// parse reads one file. Its macros go into macros, which is nil where Git allows none.
func parse(content []byte, macros map[string][]assignment) []rule {
	var rules []rule
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\xEF\xBB\xBF")) {
		line = strings.Trim(line, " \t\r\n")
		if line == "" || line[0] == '#' || len(line) >= maxLine {
			continue
		}
		pattern, assigns := parseLine(line)
		if name, isMacro := strings.CutPrefix(pattern, "[attr]"); isMacro && name != "" {
			if macros != nil {
				macros[name] = assigns
			}
		} else if !strings.HasPrefix(pattern, "!") && !strings.HasSuffix(pattern, "/") {
			rules = append(rules, rule{strings.TrimPrefix(pattern, "/"), strings.Contains(pattern, "/"), assigns})
		}
	}
	return rules
}

func parseLine(line string) (pattern string, assigns []assignment) {
	if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
		pattern, _ = strconv.Unquote(quoted)
		line = line[len(quoted):]
	} else if end := strings.IndexAny(line, " \t"); end >= 0 {
		pattern, line = line[:end], line[end:]
	} else {
		return line, nil
	}
	for word := range strings.FieldsSeq(line) {
		name, value, valued := strings.Cut(word, "=")
		switch {
		case word[0] == '-':
			name, value = name[1:], Off
		case word[0] == '!':
			name, value = name[1:], ""
		case !valued:
			value = On
		}
		assigns = append(assigns, assignment{name, value})
	}
	return pattern, assigns
}
