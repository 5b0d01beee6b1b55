// Package grep holds grep and rg. They print as the real programs do, and search with Paddock's own
// matcher and index. It reaches files only through package command and the script's view.
//
// Both translate their flags and patterns into one searcher. For a folder, the index and then a parallel
// pass rule out files without a match, and the rest are searched and printed one by one, in path order.
package grep

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

const sharedFlags = "e|regexp= f|file= F|fixed-strings i|ignore-case v|invert-match w|word-regexp x|line-regexp c|count " +
	"l|files-with-matches o|only-matching q|quiet|silent n|line-number H|with-filename m|max-count= " +
	"A|after-context= B|before-context= C|context= a|text line-buffered "

// Commands lists them.
func Commands() []*command.Command {
	const flags = sharedFlags + "E|extended-regexp G|basic-regexp P|perl-regexp r|R|recursive|dereference-recursive h|no-filename " +
		"L|files-without-match s|no-messages I Z|null include= exclude= exclude-dir= binary-files= " +
		"no-group-separator group-separator= U|binary color|colour=? #"
	as := func(dialect string) func(*command.Call) error {
		return func(c *command.Call) error {
			c.Flags = append([]command.Flag{{Name: dialect}}, c.Flags...)
			return grep(c)
		}
	}
	return []*command.Command{
		{Name: "grep", Flags: flags, ErrorStatus: 2, Run: grep},
		{Name: "egrep", Flags: flags, ErrorStatus: 2, Run: as("E")},
		{Name: "fgrep", Flags: flags, ErrorStatus: 2, Run: as("F")},
		{Name: "rg", Flags: ripgrepFlags, ErrorStatus: 2, Run: ripgrep},
	}
}

// newSearcher reads the flags that grep and rg share.
func newSearcher(c *command.Call) (*searcher, error) {
	s := &searcher{Call: c, inverts: c.Has("v"), onlyMatching: c.Has("o"), groupSeparator: "--\n"}
	around, badAround := c.Count(0, "C", "#")
	var badBefore, badAfter, badMost error
	s.before, badBefore = c.Count(around, "B")
	s.after, badAfter = c.Count(around, "A")
	s.most, badMost = c.Count(math.MaxInt, "m")
	s.groups = c.Has("A", "B", "C", "#")
	switch {
	case c.Has("q"):
		s.report = nothing
	case c.Has("l", "L"):
		s.report = map[string]report{"l": matchingNames, "L": otherNames}[c.Last("l", "L").Name]
	case c.Has("c"):
		s.report = counts
	}
	return s, cmp.Or(badAround, badBefore, badAfter, badMost)
}

// patternsOf takes the patterns from -e and -f, or else from the first operand.
func patternsOf(c *command.Call) ([]string, error) {
	given := c.Values("e")
	if !c.Has("e", "f") {
		if len(c.Args) == 0 {
			return nil, command.Failf("no pattern was given")
		}
		given, c.Args = c.Args[:1], c.Args[1:]
	}
	for _, name := range c.Values("f") {
		content, err := c.ReadAll(name)
		if err != nil {
			return nil, err
		}
		if len(content) > 0 {
			given = append(given, strings.TrimSuffix(string(content), "\n"))
		}
	}
	return given, nil
}

func grep(c *command.Call) error {
	s, err := newSearcher(c)
	if err != nil {
		return err
	}
	given, err := patternsOf(c)
	if err != nil {
		return err
	}
	var patterns []string
	if len(given) > 0 {
		patterns = strings.SplitN(strings.Join(given, "\n"), "\n", mostPatterns)
	}
	dialect := c.Last("E", "F", "G", "P").Name
	for i := 0; i < len(patterns) && dialect != "F" && dialect != "P"; i++ {
		patterns[i], err = regex.Translate(patterns[i], regex.Dialect{Extended: dialect == "E"})
		if err != nil {
			return err
		}
	}
	if err := s.compile(patterns, dialect == "F", dialect == "P", c.Has("i")); err != nil {
		return err
	}
	s.numbers, s.nulAfterName, s.silent = c.Has("n"), c.Has("Z"), c.Has("s")
	s.binaryAsText, s.skipsBinary = c.Has("a") || c.Value("binary-files") == "text", c.Has("I") || c.Value("binary-files") == "without-match"
	if c.Has("group-separator") {
		s.groupSeparator = c.Value("group-separator") + "\n"
	} else if c.Has("no-group-separator") {
		s.groupSeparator = ""
	}
	return s.grepOperands(newChooser(c))
}

func (s *searcher) grepOperands(choose chooser) error {
	names, recursive, naming := s.Args, s.Has("r"), s.Last("H", "h").Name
	if len(names) == 0 && recursive {
		names = []string{""}
	} else if len(names) == 0 {
		names = []string{"-"}
	}
	for _, name := range names {
		s.names = naming == "H" || naming == "" && len(names) > 1
		err := s.operand(name, func(entry command.Entry) error {
			switch {
			case entry.Kind != workspace.Folder:
				if choose.file(name) {
					s.searchFile(name, entry.Path)
				}
			case !recursive:
				s.printError(name, command.ErrFolder)
				s.finish(name, 0)
			case name == "" || choose.folder(name):
				s.names = naming != "h"
				return s.searchTree(tree{name: name, top: entry.Path, includeIgnored: true, folder: choose.folder, file: choose.file})
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	s.setStatus()
	return nil
}

// chooser applies --include, --exclude and --exclude-dir, each to a name or to its last part.
type chooser struct{ file, folder func(name string) bool }

func newChooser(c *command.Call) chooser {
	type rule struct {
		flag    string
		matches func(string) bool
	}
	var fileRules, folderRules []rule
	for _, flag := range c.Flags {
		switch flag.Name {
		case "include", "exclude":
			fileRules = append(fileRules, rule{flag.Name, regex.Wildcard(c.Script, flag.Value, false)})
		case "exclude-dir":
			folderRules = append(folderRules, rule{flag.Name, regex.Wildcard(c.Script, strings.TrimRight(flag.Value, "/"), false)})
		}
	}
	// The last rule that matches decides. If none does, a file is left out only if the first is an --include
	// (GNU grep manual, "File and Directory Selection").
	decide := func(rules []rule) func(string) bool {
		return func(name string) bool {
			for _, r := range slices.Backward(rules) {
				if r.matches(path.Base(name)) || r.matches(name) {
					return r.flag == "include"
				}
			}
			return len(rules) == 0 || rules[0].flag != "include"
		}
	}
	byBase := func(decides func(string) bool) func(string) bool {
		return func(name string) bool { return decides(path.Base(name)) }
	}
	if len(c.Args) == 0 || c.Has("r") {
		return chooser{file: byBase(decide(fileRules)), folder: byBase(decide(folderRules))}
	}
	return chooser{file: decide(fileRules), folder: decide(folderRules)}
}

// operand searches a stream itself, and hands anything in the workspace to found.
func (s *searcher) operand(name string, found func(command.Entry) error) error {
	if s.done() {
		return s.Err()
	}
	if name == "-" || name == "/dev/stdin" || name == "/dev/null" {
		in, _ := s.Open(name) // these cannot fail
		if name == "-" {
			name = map[bool]string{false: "(standard input)", true: "<stdin>"}[s.ripgrep]
		}
		s.search(name, in)
		return nil
	}
	if err := s.Use("search"); err != nil {
		return err
	}
	entry, err := s.Stat(cmp.Or(name, "."), true)
	if err != nil {
		s.printError(name, err)
		return nil
	}
	return found(entry)
}

func (s *searcher) printError(name string, err error) {
	if reason := s.Reason(err); s.silent {
		s.Status = 2
	} else {
		s.Warn("%s: %s", text.QuotePath(name), reason)
	}
}

func (s *searcher) setStatus() {
	if s.selected && s.report == nothing {
		s.Status = 0
	} else if !s.selected && s.Status == 0 {
		s.Status = 1
		if s.beyondASCII {
			s.Note("%s compares bytes, so it misses text in other encodings or with accents stored otherwise; search says if there is any", s.Name)
		}
	}
}
