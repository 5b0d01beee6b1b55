// Package dependents finds the files whose errors a change can alter, so that a language server need
// check only those. No server says which they are.
//
// A file is cut into top-level declarations, each without the bodies that cannot show in its type.
// The names of the declarations that differ are followed to the files that import it. A file that
// mentions one depends on the change, and passes on the names of its own declarations that mention it.
// Whatever cannot be put down to a name, such as a deletion or a file that does not parse, affects
// every importer, and theirs in turn. Each doubt is settled for the longer list.
//
// In a real project that list is often half of the files, which is too many to check at every edit. A
// narrow search goes as many imports away, and is as wary of the edit itself, but passes less on. A body
// passes on only what its results and attributes are computed from. What has no name is followed by the
// names that importers give it. A member that is new, or whose type is inferred, is followed by its own
// name, and by its class's only where code may rely on it unspelt. That misses such a member of a Python
// class where only a dependency's protocol asks for it, or a subclass inherits another of its name.
package dependents

import (
	"bytes"
	"context"
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"paddock/internal/policy"
	"paddock/internal/syntax"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// Change is one changed source file, with its decoded texts. Before is nil if it is new or unknown,
// and After if it is gone or unknown. A move is two changes.
type Change struct {
	Path             string
	Before, After    []byte
	Created, Deleted bool
}

// Text decodes a file for a Change. It is nil only if the file is unknown or no text.
func Text(raw []byte) []byte {
	if content, ok := text.Decode(raw); ok && raw != nil {
		return append([]byte{}, content...)
	}
	return nil
}

// Tree is the files of one language in one checkout.
type Tree struct {
	Workspace *workspace.Workspace
	// List gives a listing with no ignored files. Most edits need none.
	List func() (*workspace.Listing, error)
	Keep func(name string) bool
	// Narrow asks for the narrow search.
	Narrow bool
	// Matching lists the kept files that match a regular expression.
	Matching func(ctx context.Context, pattern string) ([]workspace.Path, error)
}

// everything, among a set of names, stands for whatever a file declares.
const everything = "*"

// names may hold a Python member as ".name", which tells it from the many parameters called the same.
type names map[string]bool

// file is what is known of one file in a search.
type file struct {
	name string
	path workspace.Path
	// before is the old text of a changed file.
	text, before []byte
	dialect      dialect
	narrow       bool
	// taken is set once the file is found to depend on the change.
	taken  bool
	parsed *declarations
	// changed marks a file of the change. heard are the names that have reached it, and told those that it has passed on.
	changed     bool
	heard, told names
	// unimported has the imports that the change drops, and added the names that it is the first to offer.
	unimported, added names
	// whole has, by key, the names under which it holds a module as one value.
	whole map[string][]string
	// goPackage is the name in a Go file's package clause, and goAliases are those that it gives its imports.
	goPackage string
	goAliases []string
}

type search struct {
	Tree
	listing *workspace.Listing
	files   map[string]*file
	// importers has the files read so far, by the keys of what they import.
	importers map[string][]*file
	// sought are the patterns and folders whose files have been read.
	sought map[string]bool
	// news are the names that each file has yet to pass on.
	news    map[*file]names
	found   []*file
	modules modules
	// protocols is nil until readProtocols has run.
	protocols names
	// members are the names that have been told and are reached through a value.
	members names
	// added has those of all the changed files.
	added names
}

// Find lists the unchanged files that depend on the changes, the likeliest to break first. It stops
// looking once it has more than limit.
func Find(ctx context.Context, tree Tree, changes []Change, limit int) ([]workspace.Path, error) {
	s := &search{Tree: tree, files: map[string]*file{}, importers: map[string][]*file{}, sought: map[string]bool{}, news: map[*file]names{}, members: names{}, added: names{}}
	edited := names{}
	for _, change := range changes {
		f := s.add(change.Path, workspace.Path{}, change.After)
		f.changed, f.before = true, change.Before
		s.tell(f, f.differences(change, edited))
		maps.Copy(s.added, f.added)
	}
	if len(s.news) == 0 {
		return nil, nil
	}
	listing, err := tree.List()
	if err != nil {
		return nil, err
	}
	s.listing, s.modules = listing, modules{Tree: tree, listing: listing}
	for len(s.news) > 0 && len(s.found) <= limit {
		if err := s.spread(ctx); err != nil {
			return nil, err
		}
	}
	// A test, or a file under another top folder such as an example, may make a server load another project first.
	home, _, _ := strings.Cut(changes[0].Path, "/")
	var ranks [4][]workspace.Path
	for _, f := range s.found {
		rank := 0
		if !edited.in(f.text) {
			rank = 2
		}
		if !policy.Within(home, f.name) || testName().MatchString(f.name) {
			rank++
		}
		ranks[rank] = append(ranks[rank], f.path)
	}
	return slices.Concat(ranks[:]...), nil
}

// Altered gives a test of whether some code names a function whose signature the changes alter, or
// anything that they remove.
func Altered(changes []Change) func(code []byte) bool {
	edited := names{}
	for _, change := range changes {
		f := &file{name: change.Path, text: change.After, dialect: dialectOf(change.Path), narrow: true, unimported: names{}}
		f.differences(change, edited)
	}
	return edited.in
}

var testName = text.LazyPattern(`[._](?:test|spec)\.\w+$`)

func (s *search) add(name string, at workspace.Path, content []byte) *file {
	f := &file{name: name, path: at, text: content, dialect: dialectOf(name), narrow: s.Narrow, heard: names{}, told: names{}, unimported: names{}}
	s.files[name] = f
	for _, key := range f.dialect.imports(f) {
		s.importers[key] = append(s.importers[key], f)
	}
	return f
}

func (s *search) tell(f *file, changed names) {
	if f.parsed != nil {
		for _, one := range f.parsed.list {
			if _, name, _ := strings.Cut(one.member, "."); changed[name] {
				s.members[name] = true
			}
		}
	}
	for name := range changed {
		if !f.told[name] && (s.Narrow || !f.told[everything]) {
			if s.news[f] == nil {
				s.news[f] = names{}
			}
			f.told[name], s.news[f][name] = true, true
		}
	}
}

// spread takes the news one import further.
func (s *search) spread(ctx context.Context) error {
	if err := s.tellOwners(ctx); err != nil {
		return err
	}
	news := s.news
	maps.DeleteFunc(news, func(_ *file, told names) bool { return len(told) == 0 })
	s.news = map[*file]names{}
	tellers := slices.SortedFunc(maps.Keys(news), func(a, b *file) int { return strings.Compare(a.name, b.name) })
	reaches := make([]reach, len(tellers))
	for i, f := range tellers {
		reaches[i] = f.dialect.reach(f, news[f], &s.modules)
	}
	if err := s.readCandidates(ctx, reaches); err != nil {
		return err
	}
	for i, teller := range tellers {
		for _, key := range reaches[i].keys {
			for _, importer := range s.importers[key] {
				if err := ctx.Err(); err != nil {
					return err
				}
				s.hear(importer, teller, news[teller], reaches[i].keys)
			}
		}
	}
	return nil
}

// readCandidates reads the files that may be importers, with one search for them all.
func (s *search) readCandidates(ctx context.Context, reaches []reach) error {
	var patterns, folders []string
	for _, r := range reaches {
		for _, literal := range r.literals {
			if !s.sought[literal] {
				s.sought[literal], patterns = true, append(patterns, regexp.QuoteMeta(literal))
			}
		}
		if key := "\x00" + r.folder; r.folder != "" && !s.sought[key] {
			s.sought[key], folders = true, append(folders, r.folder)
		}
	}
	var candidates []workspace.Path
	for _, folder := range folders {
		top, deep := strings.CutSuffix(folder, "/**")
		for _, entry := range s.listing.Entries {
			name := entry.Path.String()
			if policy.Within(top, name) && (deep || path.Dir(name) == top) && entry.Kind == workspace.Regular && !entry.Denied && s.Keep(name) {
				candidates = append(candidates, entry.Path)
			}
		}
	}
	for some := range slices.Chunk(patterns, 100) {
		matching, err := s.Matching(ctx, strings.Join(some, "|"))
		if err != nil {
			return err
		}
		candidates = append(candidates, matching...)
	}
	for _, candidate := range candidates {
		if err := ctx.Err(); err != nil {
			return err
		}
		if s.files[candidate.String()] == nil {
			s.add(candidate.String(), candidate, s.read(candidate))
		}
	}
	return nil
}

// read gives nothing for a file that no server could be shown either.
func (t Tree) read(file workspace.Path) []byte {
	raw, _ := t.Workspace.ReadFile(file)
	content, _ := text.Decode(raw)
	return content
}

// hear gives a file the news of one that it imports by one of the keys.
func (s *search) hear(f, teller *file, news names, keys []string) {
	fresh := names{}
	listen := func(name string) {
		if f != teller && !f.heard[name] && !f.heard[everything] && f.dialect.sees(f, teller, name) {
			f.heard[name], fresh[name] = true, true
		}
	}
	for name := range news {
		listen(name)
	}
	for _, key := range keys {
		for _, name := range f.whole[key] {
			listen(name)
		}
	}
	if len(fresh) == 0 {
		return
	}
	if s.Narrow && fresh[everything] {
		s.take(f)
		s.tell(f, f.declarations().affected(f.takenFrom(keys)))
		// The names that came with it may have further to go.
		delete(fresh, everything)
		delete(f.heard, everything)
	}
	if f.dialect.forwards() {
		s.tell(f, s.forwarded(f, fresh))
	}
	for name := range fresh {
		if s.added[name] && f.takesEveryName() { // it may clash with another
			s.take(f)
			s.tell(f, names{name: true})
		}
	}
	if !fresh[everything] && !fresh.in(f.text) {
		return
	}
	s.take(f)
	s.tell(f, f.declarations().affected(fresh))
}

// forwarded gives the names that a file may pass on without spelling them. In JavaScript that takes an
// export *, unless the name is a member's, which is reached through a value.
func (s *search) forwarded(f *file, fresh names) names {
	if !s.Narrow || f.dialect != (ecmaScript{}) {
		return fresh
	}
	offersAll, passed := starExport().Match(f.text), names{}
	for name := range fresh {
		if offersAll || s.members[name] {
			passed[name] = true
		}
	}
	return passed
}

// takesEveryName reports whether a file has an export * or Go's dot import.
func (f *file) takesEveryName() bool {
	return slices.Contains(f.goAliases, ".") || f.dialect == (ecmaScript{}) && starExport().Match(f.text)
}

func (s *search) take(f *file) {
	if !f.changed && !f.taken {
		f.taken, s.found = true, append(s.found, f)
	}
}

// isBarrel reports whether a file stands for its folder, and so is likely to offer what it imports.
func isBarrel(name string) bool {
	stem, _, _ := strings.Cut(path.Base(name), ".")
	return stem == "index" || stem == "__init__"
}

// in reports whether any of the names is a word of the text.
func (n names) in(content []byte) bool {
	for _, word := range words(content) {
		if n[string(word)] || n["."+string(word)] {
			return true
		}
	}
	return false
}

// usedIn is in, but a member counts only after a dot, or as the value of an alias in its class.
func (n names) usedIn(content []byte) bool {
	for at, word := range words(content) {
		lead := content[:at]
		if n[string(word)] || (bytes.HasSuffix(lead, []byte(".")) || bytes.HasSuffix(lead, []byte(" = "))) && n["."+string(word)] {
			return true
		}
	}
	return false
}

// words gives each word with its offset.
func words(content []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for start, at := 0, 0; at <= len(content); at++ {
			if at < len(content) && syntax.IsWordByte(content[at]) {
				continue
			}
			if at > start && !yield(start, content[start:at]) {
				return
			}
			start = at + 1
		}
	}
}

func wordsOf(content string) (all []string) {
	for _, word := range words([]byte(content)) {
		all = append(all, string(word))
	}
	return all
}
