// Package syntax answers what a parser can tell from one file's text: its language, its outline,
// where a name stands, and its syntax errors. It works on decoded bytes (see text.Decode) and opens
// nothing. Offsets count bytes from 0; lines and columns count from 1.
//
// A Language is a row of the table in table_cgo.go: a tree-sitter grammar, and the queries under
// queries/ that capture its definitions. Package sitter parses and runs the query, and the captures
// are nested into an Outline, which is cached by content. Packages pattern and query search the same
// trees. SQL, CSS and protobuf get their outlines from tokens instead: see lexer.go.
//
// To add a language, add a row, a query, a realistic sample in testdata/outline and cases in
// pattern/match_test.go. "go test -update" writes the sample's expected outline.
package syntax

import (
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"paddock/internal/fault"
	"paddock/internal/syntax/sitter"
	"paddock/internal/text"
)

// MaxSource is the size of the largest file that is parsed. A larger one need not be read.
const MaxSource = sitter.MaxSource

// Language is one entry of the table. Its lists are separated by spaces.
type Language struct {
	Name    string
	Grammar func() *sitter.Grammar
	// Settings are the places where a piece of code can stand, each written as a file with "…" for
	// the piece. A pattern is read in the first in which it parses, and in any that starts with "+".
	Settings []string
	// Heads are the settings that finish a definition or statement of which only the start was typed.
	// They are tried last.
	Heads []string
	// Lookalikes are further settings, by the kind of node that a pattern was read as, in which the
	// same text is something else that a client may as well mean.
	Lookalikes map[string][]string
	// Spellings are the forms that a pattern's variable may need besides a plain name, with "…" for
	// the name. A leading "!" makes one the first to try, and a leading "*" keeps one for $$$.
	Spellings []string
	// Groups are the kinds of node whose parts a pattern takes for their parent's, and Sequences those
	// that it takes for a run of their parts, which may also stand in another kind.
	Groups, Sequences string
	// Reserved are the language's own names that look like a pattern's variables.
	Reserved string

	aliases string
	// files are extensions, or whole names, in lower case.
	files string
	// covers are the extensions of another entry that a client who names this language means too.
	covers string
	// definers, if set, are all the tokens that can stand before a defined name on its line.
	definers string
	// directives start the comments that act as decorators.
	directives []string
	// queries are the files under queries/ that together find its symbols.
	queries string
	// names are the kinds of node that hold a name, besides those called some "identifier".
	names string
	// scan finds definitions in place of queries, and check syntax errors in place of the grammar.
	scan  func(content []byte) *marks
	check func(content []byte) []Problem
	// declarations is for Declarations.
	declarations func(content []byte) []int
	// prepare respells what the grammar would misread, and keeps every offset. mend corrects its tree.
	prepare func(content []byte) []byte
	mend    func(tree *sitter.Tree, content []byte)

	outlineQuery func() (*outlineQuery, error)
}

// Languages lists every language. A build without cgo has none.
var Languages = sync.OnceValue(func() []*Language {
	languages := table()
	for _, language := range languages {
		language.outlineQuery = sync.OnceValues(language.compileOutlineQuery)
	}
	return languages
})

var languagesByFile = sync.OnceValue(func() map[string]*Language {
	byFile := map[string]*Language{}
	for _, language := range Languages() {
		for file := range strings.FieldsSeq(language.files) {
			byFile[file] = language
		}
	}
	return byFile
})

// ForPath gives the language of a file by its slash-separated name, or nil.
func ForPath(name string) *Language {
	key := path.Ext(name)
	if key == "" {
		key = path.Base(name)
	}
	return languagesByFile()[strings.ToLower(key)]
}

// Covers reports whether a client who names this language means the file too.
func (l *Language) Covers(name string) bool {
	own := ForPath(name)
	return own == l || own != nil && l.covers != "" && slices.Contains(strings.Fields(l.covers), strings.ToLower(path.Ext(name)))
}

// Require is ForPath for a caller that cannot go on without a language.
func Require(name string) (*Language, error) {
	if language := ForPath(name); language != nil {
		return language, nil
	}
	return nil, fault.New(fault.Unsupported, "the file is in no language that can be parsed").
		WithHint("use search and line numbers; the languages are: %s", languageNames())
}

// Named gives the language that a client named.
func Named(name string) (*Language, error) {
	key := strings.ToLower(strings.TrimSpace(name))
	for _, language := range Languages() {
		if key == language.Name || slices.Contains(strings.Fields(language.aliases), key) {
			return language, nil
		}
	}
	return nil, fault.New(fault.InvalidArgument, "unknown language %q", text.Clip(name, 40)).
		WithHint("use one of: %s", languageNames())
}

func languageNames() string {
	var names []string
	for _, language := range Languages() {
		names = append(names, language.Name)
	}
	if names == nil {
		return "none, as this binary was built without cgo"
	}
	return strings.Join(names, ", ")
}

// skipError is a limit as the client sees it, and as a count of skipped files names it.
type skipError struct{ limit sitter.Limit }

func (e skipError) Error() string { return e.Unwrap().Error() }

func (e skipError) Unwrap() error {
	code := fault.TooLarge
	if e.limit == sitter.CREndings {
		code = fault.Unsupported
	}
	return fault.New(code, "the file was skipped: %s", e.limit).
		WithHint("use search, and fs_read with line numbers")
}

// Skip makes the error that Skipped knows.
func Skip(limit sitter.Limit) error { return skipError{limit} }

// Skipped tells an error about one hostile or outsized file from any other. The reason reads as in
// "[skipped: 2 minified]".
func Skipped(err error) (reason string, ok bool) {
	skip, ok := errors.AsType[skipError](err)
	return string(skip.limit), ok
}

// Parse parses content. Its only errors are those that Skipped knows.
func (l *Language) Parse(content []byte, want sitter.Request) (*sitter.Tree, error) {
	source := content
	if l.prepare != nil {
		source = l.prepare(content)
	}
	tree, err := l.Grammar().Parse(source, want)
	if limit, ok := errors.AsType[sitter.Limit](err); ok {
		return nil, Skip(limit)
	}
	if err == nil && l.mend != nil {
		l.mend(tree, source)
	}
	return tree, err
}
