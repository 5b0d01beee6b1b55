package repomap

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/lexical"
	"paddock/internal/syntax"
	"paddock/internal/text"
	"paddock/internal/tools/symbollist"
)

// Tally counts the files below each folder under a root. Its zero value is for the workspace's root.
type Tally struct {
	// Root ends in a slash, or is empty.
	Root    string
	folders map[string]*folderCount
}

type folderCount struct{ files, sources int }

// Add counts a file that lies under the root.
func (t *Tally) Add(name string, isSource bool) {
	if t.folders == nil {
		t.folders = map[string]*folderCount{}
	}
	for end := strings.LastIndexByte(name, '/'); end > len(t.Root); end = strings.LastIndexByte(name[:end], '/') {
		count := t.folders[name[:end]]
		if count == nil {
			count = &folderCount{}
			t.folders[name[:end]] = count
		}
		count.files++
		if isSource {
			count.sources++
		}
	}
}

// Folders lists the folders that fit in budget bytes, as a tree: the top ones, and then those with the
// most source files. A folder that holds nothing but one other is shown with it.
func (t *Tally) Folders(budget int) (shown []symbollist.Folder) {
	all := maps.Clone(t.folders)
	for name, count := range t.folders {
		if parent := t.folders[path.Dir(name)]; parent != nil && parent.files == count.files {
			delete(all, path.Dir(name))
		}
	}
	// parentOf gives "" for a top folder.
	parentOf := func(name string) string {
		for name = path.Dir(name); t.folders[name] != nil; name = path.Dir(name) {
			if all[name] != nil {
				return name
			}
		}
		return ""
	}
	worth := map[string]int{}
	for name, count := range all {
		if parentOf(name) == "" {
			worth[name] = max(count.sources, 20)
		} else if count.sources > 1 {
			worth[name] = count.sources
		}
	}
	depths := map[string]int{"": 0}
	for _, name := range slices.SortedFunc(maps.Keys(worth), func(a, b string) int {
		return cmp.Or(worth[b]-worth[a], all[b].files-all[a].files, cmp.Compare(a, b))
	}) {
		parent := parentOf(name)
		depth, isShown := depths[parent]
		size := 2*depth + len(text.QuotePath(name)) - len(parent) + len("/ \n") + len(strconv.Itoa(all[name].files))
		if isShown && size <= budget {
			budget, depths[name], shown = budget-size, depth+1, append(shown, symbollist.Folder{Path: name, Files: all[name].files})
		}
	}
	slices.SortFunc(shown, func(a, b symbollist.Folder) int { return cmp.Compare(a.Path+"/", b.Path+"/") })
	return shown
}

// Fit takes definitions from the top for as long as they fit in budget bytes, and groups them by file,
// the best file first. A method brings its type along, where the file has that.
func Fit(ranked []Ranked, budget int) (files []symbollist.File, taken int) {
	places, shown := map[*Summary]int{}, map[*Definition]bool{}
	// under is the line of the type that a listed method is shown under, by file and line.
	under := map[[2]int]int{}
	for ; taken < len(ranked); taken++ {
		next := ranked[taken]
		if shown[next.Definition] {
			continue
		}
		owner := next.File.ownerOf(next.Definition)
		added := []symbollist.Symbol{next.symbol(owner != nil)}
		if owner != nil && !shown[owner] {
			added = append(added, owner.symbol(false))
		}
		size := 0
		for i := range added {
			size += added[i].Size()
		}
		at, known := places[next.File]
		if !known {
			at, size = len(files), size+len(text.QuotePath(next.File.Path))+1
		}
		if size > budget {
			break
		}
		if !known {
			places[next.File], files = at, append(files, symbollist.File{Path: next.File.Path})
		}
		budget, files[at].Symbols = budget-size, append(files[at].Symbols, added...)
		shown[next.Definition] = true
		if owner != nil {
			shown[owner], under[[2]int{at, next.Line}] = true, owner.Line
		}
	}
	for at, file := range files {
		group := func(s symbollist.Symbol) int { return cmp.Or(under[[2]int{at, s.Line}], s.Line) }
		slices.SortFunc(file.Symbols, func(a, b symbollist.Symbol) int { return cmp.Or(group(a)-group(b), a.Depth-b.Depth, a.Line-b.Line) })
	}
	return files, taken
}

func (s *Summary) ownerOf(d *Definition) *Definition {
	at := slices.IndexFunc(s.definitions, func(other Definition) bool { return other.Kind == lexical.Type && other.Name == d.Owner })
	if at < 0 || !d.isMember() {
		return nil
	}
	return &s.definitions[at]
}

func (d *Definition) symbol(underOwner bool) symbollist.Symbol {
	kind := map[lexical.Kind]syntax.Kind{lexical.Type: syntax.Type, lexical.Function: syntax.Function, lexical.Value: syntax.Variable}[d.Kind]
	symbol := symbollist.Symbol{
		Name: d.Name, Qualified: strings.TrimPrefix(d.Owner+"."+d.Name, "."), Kind: string(kind), Signature: d.Signature, Line: d.Line, EndLine: d.EndLine,
	}
	if underOwner {
		symbol.Kind, symbol.Depth = string(syntax.Method), 1
	}
	return symbol
}
