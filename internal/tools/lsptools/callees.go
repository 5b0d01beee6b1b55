package lsptools

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/lexical"
	"paddock/internal/parallel"
	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/search/match"
	"paddock/internal/syntax"
	"paddock/internal/text"
	"paddock/internal/tools/hits"
	"paddock/internal/tools/symbollist"
	"paddock/internal/workspace"
)

// hasOnlySyntax reports whether err says that no server answers for a file that can be parsed.
func hasOnlySyntax(err error, file string) bool {
	return (fault.Is(err, fault.Unavailable) || fault.Is(err, fault.Unsupported)) && syntax.ForPath(file) != nil && lexical.ForPath(file) != nil
}

// calleesBySyntax lists the definitions of what a function calls. The calls come from its syntax tree,
// and each is matched to a definition by its name, its receiver and the file's imports.
func calleesBySyntax(ctx context.Context, call *registry.Call, index *search.Engine, args lspNavigateArgs) (navigation, error) {
	finder := definitionFinder{ws: call.Workspace, index: index}
	from, err := finder.callerAt(ctx, args.SymbolPlace)
	if err != nil {
		return navigation{}, err
	}
	callees, err := syntax.ForPath(from.path).Callees(from.content, from.symbol)
	if err != nil {
		return navigation{}, err
	}
	names := map[string]bool{}
	for _, callee := range callees {
		names[callee.Name] = true
	}
	byName, err := finder.find(ctx, from.path, names)
	if err != nil {
		return navigation{}, err
	}
	var resolved []definition
	var several, unknown []string
	for _, callee := range callees {
		switch found := from.resolve(callee, byName[callee.Name]); {
		case len(found) == 0:
			unknown = append(unknown, callee.String())
		case slices.ContainsFunc(found, func(d definition) bool { return d.path != found[0].path || d.owner != found[0].owner }):
			several = append(several, fmt.Sprintf("%s (%d)", callee, len(found)))
		default:
			resolved = append(resolved, found...) // one, or its overloads
		}
	}
	slices.SortFunc(resolved, func(a, b definition) int { return cmp.Or(cmp.Compare(a.path, b.path), a.line-b.line) })
	var notes registry.Footer
	if list, _ := text.ListWithin(several, call.Budget/4); list != "" {
		notes.Note("several definitions, which ast_symbols lists: %s", list)
	}
	if list, _ := text.ListWithin(unknown, call.Budget/4); list != "" {
		notes.Note("no definition found here: %s", list)
	}
	page := hits.NewPage(args.Paged, call.Budget-len(strings.Join(notes.Notes, "[]\n")))
	for _, d := range slices.Compact(resolved) {
		if !page.AddMatch(d.path, hits.Line{Line: d.line, Text: d.text}) {
			break
		}
	}
	list := page.Finish("no callees")
	if len(resolved) == 0 && len(callees) > 0 {
		list.Notes = nil
	}
	list.Notes = append(list.Notes, notes.Notes...)
	list.Note("syntactic: no language server runs, so calls are matched by name, not by type")
	list.Skip("denied", finder.denied)
	return navigation{Files: list.Files, Footer: list.Footer}, nil
}

// definition is a line that defines a name.
type definition struct {
	path, owner, text string
	line              int
	isMethod          bool
	// isLocal means that it lies in a function.
	isLocal bool
}

// definitionFinder looks through the workspace without parsing it, as a common name stands in most files.
type definitionFinder struct {
	ws    *workspace.Workspace
	index *search.Engine
	// denied counts the files that the last search could not look in.
	denied int
}

// callerAt finds the function that the arguments name: in their file, or else wherever it alone is defined.
func (f *definitionFinder) callerAt(ctx context.Context, at SymbolPlace) (*caller, error) {
	if err := symbollist.CheckName(at.Symbol); err != nil {
		return nil, err
	}
	from, outline, err := f.load(at.Path)
	if err != nil {
		return nil, err
	}
	name := at.nearest(f.ws, false).Name
	if name == "" {
		return nil, fault.New(fault.NotFound, "there is no name at line %d, column %d", at.Line, at.Column).WithHint("give symbol")
	}
	from.symbol, err = outline.Find(fmt.Sprintf("%s:%d", name, at.Line))
	if fault.Is(err, fault.NotFound) {
		from.symbol, err = outline.Find(name)
	}
	last := syntax.ParseSymbolName(name).Last()
	if !fault.Is(err, fault.NotFound) || syntax.IndexWord(from.content, last, 0) < 0 {
		return from, err
	}
	byName, findErr := f.find(ctx, from.path, map[string]bool{last: true})
	if findErr != nil {
		return nil, findErr
	}
	found := byName[last]
	if receiver, ok := strings.CutSuffix(string(syntax.ParseSymbolName(name)), "."+last); ok {
		found = from.resolve(syntax.Callee{Name: last, Receiver: syntax.SymbolName(receiver).Last(), IsMember: true}, found)
	}
	if len(found) != 1 {
		return nil, err
	}
	from, outline, err = f.load(text.QuotePath(found[0].path))
	if err == nil {
		from.symbol, err = outline.Find(fmt.Sprintf("%s:%d", last, found[0].line))
	}
	return from, err
}

func (f *definitionFinder) load(name string) (*caller, *syntax.Outline, error) {
	file, err := f.ws.Resolve(name)
	if err != nil {
		return nil, nil, err
	}
	raw, err := f.ws.ReadFile(file)
	if err != nil {
		return nil, nil, err
	}
	content, isText := text.Decode(raw)
	if !isText {
		return nil, nil, text.NotText(raw)
	}
	outline, err := syntax.OutlineOf(file.String(), content)
	return &caller{path: file.String(), content: content}, outline, err
}

// find gives the definitions of each name in the language of a file. Those in tests count only for a test.
func (f *definitionFinder) find(ctx context.Context, from string, names map[string]bool) (map[string][]definition, error) {
	listing, err := f.ws.Walk(ctx, workspace.Path{}, workspace.WalkOptions{Versions: true})
	if err != nil {
		return nil, err
	}
	language, fromTest := lexical.ForPath(from), lexical.IsTest(from)
	own, err := f.ws.Resolve(text.QuotePath(from))
	if err != nil {
		return nil, err
	}
	wanted, paths := map[string]bool{}, []workspace.Path{own} // which may be ignored, and so not listed
	f.denied = 0
	for _, entry := range listing.Entries {
		name := entry.Path.String()
		wanted[name] = name != from && lexical.ForPath(name) == language && (fromTest || !lexical.IsTest(name))
		if wanted[name] && entry.Denied {
			f.denied++
		}
	}
	for name := range names {
		for _, entry := range f.index.Narrow(search.Scope{Listing: listing, Keep: func(name string) bool { return wanted[name] }}, match.AllOf(name)) {
			wanted[entry.Path.String()], paths = false, append(paths, entry.Path)
		}
	}
	found := make([]map[string][]definition, len(paths))
	err = parallel.Each(ctx, len(paths), func(i int) error {
		found[i] = f.definedIn(paths[i], names)
		return nil
	})
	byName := map[string][]definition{}
	for _, inFile := range found {
		for name, definitions := range inFile {
			byName[name] = append(byName[name], definitions...)
		}
	}
	return byName, err
}

// definedIn gives nothing for a file that cannot be read.
func (f *definitionFinder) definedIn(file workspace.Path, names map[string]bool) (found map[string][]definition) {
	scan := func(opened *workspace.File) (byName map[string][]definition) {
		raw := make([]byte, min(opened.Size(), syntax.MaxSource))
		size, _ := opened.ReadAt(raw, 0) // what could be read is looked through
		content, _ := text.Decode(raw[:size])
		functionEnd := 0
		for _, d := range lexical.ForPath(file.String()).AppendDefinitions(nil, content) {
			isLocal := d.At < functionEnd
			if d.Kind == lexical.Function {
				functionEnd = max(functionEnd, d.End)
			}
			if !names[string(d.Name)] || d.Kind == lexical.Extension || bytes.Equal(d.Name, d.Owner) {
				continue
			}
			if byName == nil {
				byName = map[string][]definition{}
			}
			line, _, _ := bytes.Cut(content[syntax.LineStart(content, d.At):], []byte{'\n'})
			byName[string(d.Name)] = append(byName[string(d.Name)], definition{
				path: file.String(), owner: string(d.Owner), text: hits.Clip(line, 0), line: d.Line,
				isMethod: len(d.Owner) > 0 && d.Kind != lexical.Type && !isLocal, isLocal: isLocal,
			})
		}
		return byName
	}
	opened, _ := f.ws.OpenIf(file, func(raw *workspace.File) bool { return scan(raw) != nil })
	if opened == nil {
		return nil
	}
	defer opened.Close()
	return scan(opened)
}

// caller is the function whose callees are wanted.
type caller struct {
	path    string
	content []byte
	symbol  *syntax.Symbol
}

// resolve narrows the definitions of a callee's name to those that the call can mean.
func (c *caller) resolve(callee syntax.Callee, all []definition) []definition {
	language := syntax.ForPath(c.path).Name
	// In these a bare name never means a method, and one from another module is imported.
	explicit := slices.Contains([]string{"go", "python", "javascript", "typescript", "tsx", "rust"}, language)
	owner := ""
	if c.symbol != nil {
		owner = syntax.SymbolName(strings.TrimSuffix(strings.TrimSuffix(c.symbol.Qualified, c.symbol.Name), ".")).Last()
	}
	inFile := func(d definition) bool { return d.path == c.path }
	inFolder := func(d definition) bool { return path.Dir(d.path) == path.Dir(c.path) }
	isFree := func(d definition) bool { return !d.isMethod }
	all = where(all, func(d definition) bool {
		unexported := language == "go" && callee.Name[0] > 'Z'
		return (!d.isLocal || inFile(d)) && (!unexported || inFolder(d))
	})
	ofOwner := func(d definition) bool { return d.isMethod && d.owner == owner }
	if !callee.IsMember {
		local := where(all, func(d definition) bool {
			return inFile(d) && (isFree(d) || !explicit)
		})
		imports := c.importOf(callee.Name)
		switch {
		case len(local) > 0:
			return preferring(local, ofOwner)
		case language == "go":
			return where(all, func(d definition) bool { return isFree(d) && inFolder(d) })
		case explicit && imports == "":
			return nil
		case explicit:
			named := preferring(where(all, isFree), func(d definition) bool { return d.isNamedIn(imports) })
			return preferring(named, func(d definition) bool {
				return strings.Contains(imports, "./") && !strings.Contains(imports, "../") && inFolder(d)
			})
		}
		return preferring(preferring(all, ofOwner), func(d definition) bool { return d.isNamedIn(imports) })
	}
	if c.isSelf(callee.Receiver) {
		if own := where(all, ofOwner); len(own) > 0 {
			return preferring(preferring(own, inFolder), inFile)
		}
	}
	if named := where(all, func(d definition) bool { return d.owner == callee.Receiver && d.owner != "" }); len(named) > 0 {
		return preferring(named, inFile)
	}
	if imports := c.importOf(callee.Receiver); imports != "" {
		inModule := where(all, func(d definition) bool { return isFree(d) && d.isNamedIn(imports) })
		// What is imported may also be an object, but in Go it is a package, and with a capital a type.
		if len(inModule) > 0 || language == "go" || callee.Receiver[0] <= 'Z' || strings.HasSuffix(imports, "import "+callee.Receiver) && !strings.HasPrefix(imports, "from") {
			return inModule
		}
	}
	if language == "rust" && callee.Receiver != "" && callee.Receiver[0] <= 'Z' {
		return nil // a type with no such function here
	}
	return where(all, func(d definition) bool { return d.isMethod })
}

// isSelf reports whether a receiver is the object that the caller is a method of.
func (c *caller) isSelf(receiver string) bool {
	return slices.Contains([]string{"self", "Self", "this", "cls", "static"}, receiver) ||
		c.symbol != nil && strings.HasPrefix(c.symbol.Signature, "func ("+receiver+" ")
}

// importOf gives the text of the import that brings in a name, or "".
func (c *caller) importOf(name string) string {
	for statement := range lexical.Imports(c.path, c.content) {
		if name == "" || syntax.IndexWord(statement, name, 0) < 0 {
			continue
		}
		// Of a Go import, only the alias or the end of the path is a name.
		if path.Ext(c.path) != ".go" || bytes.Contains(statement, []byte(name+` "`)) || bytes.Contains(statement, []byte("/"+name+`"`)) || bytes.Contains(statement, []byte(`"`+name+`"`)) {
			return string(statement)
		}
	}
	return ""
}

// isNamedIn reports whether an import names the module that holds the definition.
func (d definition) isNamedIn(statement string) bool {
	module := lexical.ModuleOf(d.path)
	if path.Ext(d.path) == ".go" {
		return strings.Contains(statement, "/"+module+`"`) || strings.Contains(statement, `"`+module+`"`)
	}
	return syntax.IndexWord([]byte(statement), module, 0) >= 0
}

func where(all []definition, keep func(definition) bool) []definition {
	return slices.DeleteFunc(slices.Clone(all), func(d definition) bool { return !keep(d) })
}

func preferring(all []definition, better func(definition) bool) []definition {
	if kept := where(all, better); len(kept) > 0 {
		return kept
	}
	return all
}
