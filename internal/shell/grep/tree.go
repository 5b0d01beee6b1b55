package grep

import (
	"path"
	"slices"
	"strings"
	"sync"

	"paddock/internal/parallel"
	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/search/match"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// tree is a folder to search, and which of its files.
type tree struct {
	// name is the operand, or "" if the current folder is meant without one.
	name           string
	top            workspace.Path
	includeIgnored bool
	// folder and file choose by the path below top.
	folder, file func(below string) bool
}

func (t tree) below(rel string) string {
	if t.top.IsRoot() {
		return rel
	}
	return rel[len(t.top.String())+1:]
}

// list gives the scope of a tree, and counts what policy denies in it.
func (s *searcher) list(t tree) (search.Scope, error) {
	listing, err := s.View.Walk(s.Ctx, t.top, workspace.WalkOptions{Versions: true})
	if err == nil && t.includeIgnored && listing.Ignored > 0 {
		listing, err = s.View.Walk(s.Ctx, t.top, workspace.WalkOptions{IncludeIgnored: true, Versions: true})
	}
	if err != nil {
		return search.Scope{}, err
	}
	entered := map[string]bool{".": true}
	var enters func(folder string) bool
	enters = func(folder string) bool {
		open, known := entered[folder]
		if !known {
			open = enters(path.Dir(folder)) && t.folder(folder)
			entered[folder] = open
		}
		return open
	}
	lastFolder, lastOpen := "", true
	keep := func(rel string) bool {
		below := t.below(rel)
		if folder, _ := path.Split(below); folder != lastFolder {
			lastFolder, lastOpen = folder, enters(path.Clean(folder))
		}
		return lastOpen && t.file(below)
	}
	for i := range listing.Entries {
		entry := &listing.Entries[i]
		if entry.Denied && (entry.Kind == workspace.Folder && enters(t.below(entry.Path.String())) || entry.Kind == workspace.Regular && keep(entry.Path.String())) {
			s.Footer.Skip("denied", 1)
		}
	}
	s.Footer.Skip("unreadable", len(listing.Unreadable))
	return search.Scope{Listing: listing, Keep: keep}, nil
}

func (s *searcher) searchTree(t tree) error {
	scope, err := s.list(t)
	if err != nil {
		return err
	}
	// These say something of files without a match too.
	needsAll := s.inverts || s.report == otherNames || s.report == counts && !s.ripgrep
	var required match.Requirement
	if !needsAll {
		required = s.pattern.Required()
	}
	files, err := s.candidates(t, scope, required)
	if err != nil {
		return err
	}
	if s.ripgrep {
		slices.SortFunc(files, func(a, b workspace.Entry) int { return compareByFolder(a.Path.String(), b.Path.String()) })
	}
	gate := search.Gate(s.pattern)
	scanners := sync.Pool{New: func() any {
		if gate == nil {
			return &scannerPair{masked: s.pattern.Matcher(s.Ctx).Scanner()}
		}
		return &scannerPair{s.pattern.Matcher(s.Ctx).Scanner(), gate.Matcher(s.Ctx).Scanner()}
	}}
	// Batches grow, so that little is read in vain if head has soon had enough.
	for size := 16; len(files) > 0 && !s.done(); size = min(2*size, 512) {
		batch := files[:min(size, len(files))]
		files = files[len(batch):]
		ruledOut := make([]bool, len(batch))
		if !needsAll {
			if err := parallel.Each(s.Ctx, len(batch), func(i int) error {
				scanner := scanners.Get().(*scannerPair)
				defer scanners.Put(scanner)
				ruledOut[i] = s.rulesOut(scanner, batch[i].Path)
				return nil
			}); err != nil {
				return err
			}
		}
		for i, file := range batch {
			if !ruledOut[i] && !s.done() {
				s.searchFile(command.Join(t.name, t.below(file.Path.String())), file.Path)
			}
		}
		s.Out.Flush()
	}
	return nil
}

// candidates gives the files that the index cannot rule out. It knows only those that are not ignored.
func (s *searcher) candidates(t tree, scope search.Scope, required match.Requirement) ([]workspace.Entry, error) {
	if !slices.ContainsFunc(scope.Listing.Entries, func(entry workspace.Entry) bool { return entry.Ignored }) {
		return s.Search.Narrow(scope, required), nil
	}
	indexed, err := s.View.Walk(s.Ctx, t.top, workspace.WalkOptions{Versions: true})
	if err != nil {
		return nil, err
	}
	files := s.Search.Narrow(search.Scope{Listing: indexed, Keep: scope.Keep}, required)
	for _, entry := range scope.Listing.Entries {
		if _, known := indexed.Find(entry.Path.String()); !known && entry.Kind == workspace.Regular && !entry.Denied && scope.Keep(entry.Path.String()) {
			files = append(files, entry)
		}
	}
	slices.SortFunc(files, func(a, b workspace.Entry) int { return strings.Compare(a.Path.String(), b.Path.String()) })
	return files, nil
}

// scannerPair searches a file's masked text, and first, if it can, its real bytes for search.Gate.
type scannerPair struct{ masked, gate *match.Scanner }

// rulesOut reports whether a file surely has no match. It runs on every core, while the printing
// search that follows it runs on one.
func (s *searcher) rulesOut(scanners *scannerPair, p workspace.Path) bool {
	file, err := s.View.OpenIf(p, func(raw *workspace.File) bool { return scanners.gate == nil || !s.lacks(scanners.gate, raw) })
	if file == nil {
		return err == nil
	}
	defer file.Close()
	return s.lacks(scanners.masked, file)
}

func (s *searcher) lacks(scanner *match.Scanner, file *workspace.File) bool {
	var head [512]byte
	n, _ := file.ReadAt(head[:], 0)
	if format := text.FormatOf(head[:n]); format.Mark != "" {
		return false
	} else if s.skipsBinary && format.IsBinary(head[:n]) {
		return true
	}
	found, err := scanner.Matches(file)
	return !found && err == nil
}

func (s *searcher) searchFile(name string, p workspace.Path) {
	in, err := s.OpenPath(name, p)
	if err != nil {
		s.printError(name, err)
		return
	}
	defer s.Done(in)
	if s.ripgrep {
		in.SkipMark()
	}
	version, wanted := s.versionToTell(in.File)
	s.search(name, in)
	if wanted && s.file.shown > 0 {
		s.Matched[p.String()] = version
	}
}

// versionToTell hashes a file that the reply may close with. That comes before its text is read, so
// that a write between the two makes the hash stale.
func (s *searcher) versionToTell(file *workspace.File) (version text.Hash, wanted bool) {
	if !s.TellsHashes() || s.report != lines || len(s.Matched) > registry.MaxHashed || file.Size() > registry.MaxHashedBytes {
		return version, false
	}
	version, _, err := file.Digest(s.Ctx)
	return version, err == nil
}

// compareByFolder orders paths as a walk through sorted folders meets them.
func compareByFolder(a, b string) int {
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	nameA, _, _ := strings.Cut(a[common:], "/")
	nameB, _, _ := strings.Cut(b[common:], "/")
	return strings.Compare(nameA, nameB)
}
