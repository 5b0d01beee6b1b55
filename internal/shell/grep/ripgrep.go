package grep

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"

	"paddock/internal/shell/command"
	"paddock/internal/shell/regex"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

const ripgrepFlags = sharedFlags + "g|glob= iglob= t|type= T|type-not= type-list files files-without-match count-matches " +
	"S|smart-case s|case-sensitive N|no-line-number I|no-filename heading no-heading column vimgrep replace|r= " +
	"hidden|. no-ignore|no-ignore-vcs u|unrestricted d|max-depth|maxdepth= M|max-columns= max-columns-preview trim " +
	"U|multiline multiline-dotall P|pcre2 0|null sort= color= no-messages no-config context-separator= no-context-separator j|threads="

type ripgrepOptions struct {
	ripgrep, headings, columns, everyMatch, countsMatches, trims, previews bool
	replaces                                                               bool
	replacement                                                            string
	widest                                                                 int
}

// fileTypes are the wildcards for -t.
var fileTypes = map[string]string{
	"c": "*.[chH]", "cmake": "*.cmake CMakeLists.txt", "cpp": "*.[CHh] *.cc *.[ch]pp *.[ch]xx *.hh *.inl", "cs": "*.cs", "csharp": "*.cs",
	"css": "*.css *.scss", "csv": "*.csv", "dart": "*.dart", "docker": "*Dockerfile*", "elixir": "*.ex *.exs *.eex *.heex", "go": "*.go",
	"haskell": "*.hs *.lhs", "html": "*.htm *.html *.ejs", "java": "*.java *.jsp *.properties", "js": "*.js *.jsx *.[cm]js *.vue",
	"json": "*.json *.sarif composer.lock", "kotlin": "*.kt *.kts", "lua": "*.lua", "make": "[Mm]akefile GNUmakefile *.mk *.mak",
	"markdown": "*.md *.markdown *.mdx", "md": "*.md *.markdown *.mdx", "php": "*.php *.phtml", "protobuf": "*.proto",
	"py": "*.py *.pyi", "python": "*.py *.pyi", "rst": "*.rst", "ruby": "*.rb *.rake *.gemspec Gemfile Rakefile", "rust": "*.rs",
	"scala": "*.scala *.sbt", "sh": "*.sh *.bash *.zsh *.ksh", "sql": "*.sql *.psql", "svelte": "*.svelte", "swift": "*.swift",
	"tf": "*.tf *.tfvars", "toml": "*.toml Cargo.lock", "ts": "*.ts *.tsx *.[cm]ts", "typescript": "*.ts *.tsx *.[cm]ts",
	"txt": "*.txt", "vue": "*.vue", "xml": "*.xml *.xsd *.xsl *.xslt", "yaml": "*.yaml *.yml", "zig": "*.zig",
}

func ripgrep(c *command.Call) error {
	if c.Has("type-list") {
		for _, name := range slices.Sorted(maps.Keys(fileTypes)) {
			c.Out.Line(name + ": " + strings.ReplaceAll(fileTypes[name], " ", ", "))
		}
		return nil
	}
	if order := c.Value("sort"); order != "" && order != "path" && order != "none" {
		return command.Unsupported("rg --sort "+text.Clip(order, 40), "files always come sorted by path; ls -t sorts by time")
	}
	s, err := newSearcher(c)
	if err == nil {
		err = s.readRipgrepFlags()
	}
	if err != nil {
		return err
	}
	names, naming := c.Args, c.Last("H", "I").Name
	if len(names) == 0 && c.Stdin != nil && !c.Has("files") {
		names = []string{"-"}
	} else if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		s.names, s.skipsBinary = naming == "H" || naming == "" && (len(names) > 1 || s.everyMatch), false
		if err := s.operand(name, func(entry command.Entry) error { return s.ripgrepEntry(name, entry, naming != "I") }); err != nil {
			return err
		}
	}
	s.setStatus()
	return nil
}

func (s *searcher) readRipgrepFlags() (err error) {
	s.ripgrepOptions = ripgrepOptions{
		ripgrep: true, headings: s.Last("heading", "no-heading").Name == "heading", columns: s.Has("column", "vimgrep"),
		everyMatch: s.Has("vimgrep"), trims: s.Has("trim"), previews: s.Has("max-columns-preview"),
		replaces: s.Has("replace"), replacement: s.Value("replace"),
		countsMatches: s.Has("count-matches") || s.Has("c") && s.Has("o"),
	}
	s.numbers = s.Has("n", "column", "vimgrep") && s.Last("n", "N").Name != "N"
	s.nulAfterName, s.silent, s.binaryAsText, s.groups = s.Has("0"), s.Has("no-messages"), s.Has("a"), s.before+s.after > 0
	if s.Has("context-separator") {
		s.groupSeparator = s.Value("context-separator") + "\n"
	} else if s.Has("no-context-separator") {
		s.groupSeparator = ""
	}
	if s.Has("files-without-match") {
		s.report = otherNames
	} else if s.Has("count-matches") {
		s.report = counts
	}
	s.widest, err = s.Count(0, "M")
	if err != nil || s.Has("files") {
		return err
	}
	patterns, err := patternsOf(s.Call)
	if err != nil {
		return err
	}
	all := strings.Join(patterns, "\n")
	if len(patterns) > 0 {
		patterns = strings.SplitN(all, "\n", mostPatterns)
	}
	for i := 0; i < len(patterns) && s.Has("U") && s.Has("multiline-dotall") && !s.Has("F"); i++ {
		patterns[i] = "(?s:" + patterns[i] + ")"
	}
	casing := s.Last("i", "s", "S").Name
	if err := s.compile(patterns, s.Has("F"), s.Has("P"), casing == "i" || casing == "S" && !hasCapital(all)); err != nil {
		return err
	}
	switch {
	case s.pattern.SpansLines() && s.Has("o", "replace", "column", "vimgrep", "c", "count-matches"):
		return command.Unsupported("rg -U with -o, -r, -c or columns", "print the lines, and pipe them on; sed -z also matches across lines")
	case s.pattern.NeedsNewline() && !s.Has("U"):
		return command.Failf("the literal \"\\n\" is not allowed in a regex; -U matches across lines")
	}
	return nil
}

// hasCapital leaves out those of escapes such as \S.
func hasCapital(pattern string) bool {
	previous := ' '
	return strings.ContainsFunc(pattern, func(r rune) bool {
		escaped := previous == '\\'
		previous = r
		return !escaped && unicode.IsUpper(r)
	})
}

func (s *searcher) ripgrepEntry(name string, entry command.Entry, named bool) error {
	if entry.Kind != workspace.Folder {
		if s.Has("files") {
			s.selected = true
			s.writeName(name, '\n')
		} else {
			s.searchFile(name, entry.Path)
		}
		return nil
	}
	t, err := s.ripgrepTree(name, entry.Path)
	if err != nil {
		return err
	}
	s.names, s.skipsBinary = named, !s.binaryAsText && len(s.Values("u")) < 3
	if !s.Has("files") {
		return s.searchTree(t)
	}
	scope, err := s.list(t)
	if err != nil {
		return err
	}
	var files []string
	for _, file := range scope.Listing.Entries {
		if file.Kind == workspace.Regular && !file.Denied && scope.Keep(file.Path.String()) {
			files = append(files, t.below(file.Path.String()))
		}
	}
	slices.SortFunc(files, compareByFolder)
	for _, file := range files {
		s.selected = true
		s.writeName(command.Join(name, file), '\n')
	}
	return nil
}

// ripgrepTree chooses files by -g, then by -t, and then by whether they are hidden.
func (s *searcher) ripgrepTree(name string, top workspace.Path) (tree, error) {
	unrestricted := len(s.Values("u"))
	t := tree{name: name, top: top, includeIgnored: s.Has("no-ignore") || unrestricted > 0}
	wanted, badWanted := s.typeTest("t")
	unwanted, badUnwanted := s.typeTest("T")
	deepest, badDepth := s.Count(math.MaxInt, "d")
	globs, badGlob := newGlobs(s.Call)
	showsHidden, hasTypes := s.Has("hidden") || unrestricted > 1, s.Has("t")
	visible := func(below string) bool { return showsHidden || path.Base(below)[0] != '.' }
	t.folder = func(below string) bool {
		takes, decided := globs.decide(command.Join(name, below), true)
		return takes || !decided && visible(below)
	}
	t.file = func(below string) bool {
		takes, decided := globs.decide(command.Join(name, below), false)
		switch {
		case strings.Count(below, "/") >= deepest:
			return false
		case decided || globs.anyTakes:
			return takes
		case unwanted(path.Base(below)):
			return false
		case hasTypes:
			return wanted(path.Base(below))
		}
		return visible(below)
	}
	return t, cmp.Or(badWanted, badUnwanted, badDepth, badGlob)
}

func (s *searcher) typeTest(flag string) (func(base string) bool, error) {
	var tests []func(string) bool
	for _, name := range s.Values(flag) {
		if fileTypes[name] == "" {
			return nil, command.Unsupported("the file type "+text.QuotePath(text.Clip(name, 40)), "use -g '*.EXT'; rg --type-list lists the types")
		}
		for wildcard := range strings.FieldsSeq(fileTypes[name]) {
			tests = append(tests, regex.Wildcard(s.Script, wildcard, false))
		}
	}
	return func(base string) bool {
		return slices.ContainsFunc(tests, func(matches func(string) bool) bool { return matches(base) })
	}, nil
}

func (s *searcher) printAsRipgrep(line []byte, number int, mark byte, matching bool) {
	columns := []int{0}
	if s.columns && matching {
		columns = nil
		for found := range s.matches(line) {
			columns = append(columns, found[0]+1)
			if !s.everyMatch || !s.Hold(8) {
				break
			}
		}
		if columns == nil {
			columns = []int{1}
		}
	}
	if s.replaces && matching {
		line = s.Divert("a line", func() {
			done := 0
			for found := range s.matches(line) {
				s.Out.Bytes(line[done:found[0]])
				s.writeMatch(line, found)
				done = found[1]
			}
			s.Out.Bytes(line[done:])
		})
	}
	if s.trims {
		line = bytes.TrimLeft(line, " \t")
	}
	for i := 0; i < len(columns) && (i == 0 || !s.Stopped()); i++ {
		s.prefix(number, columns[i], mark)
		switch {
		case s.widest == 0 || len(line) < s.widest:
			s.Out.Bytes(line)
		case s.previews:
			s.Out.Printf("%s [... omitted end of long line]", text.Clip(line, s.widest))
		default:
			s.Out.Printf("[Omitted long %s line]", map[byte]string{':': "matching", '-': "context"}[mark])
		}
		s.Out.Byte('\n')
	}
}
