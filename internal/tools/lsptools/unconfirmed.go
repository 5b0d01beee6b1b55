package lsptools

import (
	"bytes"
	"context"
	"fmt"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/lsp"
	"paddock/internal/lsp/buildconfig"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/registry"
	"paddock/internal/syntax"
	"paddock/internal/text"
	"paddock/internal/tools/hits"
	"paddock/internal/workspace"
)

// Why a server did not consider a place, the likeliest to be a real use first.
const (
	otherBuild    = "another build configuration"
	untypedCode   = "untyped code"
	otherProject  = "another project"
	otherLanguage = "another language"
)

// unconfirmed is where a symbol's name stands in code that the server did not consider, for one reason.
type unconfirmed struct {
	Reason string      `json:"reason" enum:"another build configuration,untyped code,another project,another language"`
	Files  []hits.File `json:"files,omitempty"`
	// More counts the files that hold the word and are not listed, or not in full.
	More int `json:"more,omitempty"`

	lines int
}

func (u unconfirmed) Text() string {
	if len(u.Files) == 0 {
		return ""
	}
	return "unconfirmed, in " + u.Reason + ":\n" + hits.List{Files: u.Files}.Text()
}

// mentions are the files that hold a symbol's name as a word.
type mentions struct {
	target textdoc.Target
	layout lsp.Layout
	files  []workspace.Path
	err    error
}

// seekMentions searches the text while the server works on its answer.
func (l languageServers) seekMentions(ctx context.Context, call *registry.Call, target textdoc.Target) (await func() mentions) {
	found := make(chan mentions, 1)
	go func() {
		m := mentions{target: target}
		defer func() { found <- m }()
		defer fault.Recover(&m.err)
		if target.Name() == "" {
			return
		}
		m.layout, m.err = l.pool.Layout(ctx, l.env(call))
		if m.err == nil {
			home := target.Source.Path.String()
			private := path.Ext(home) == ".go" && !token.IsExported(target.Name())
			folder, _ := path.Split(home)
			m.files, m.err = l.containing(ctx, call.Workspace, lsp.CheckoutOf(home), target.Name(), true, func(name string) bool {
				in, _ := path.Split(name)
				return (!private || in == folder) && !isProse(name)
			})
		}
	}()
	return func() mentions { return <-found }
}

// isProse reports whether a file is for people or a lock file, and so can neither use a symbol nor have an error.
func isProse(name string) bool {
	base := strings.ToLower(path.Base(name))
	return slices.Contains(proseExtensions, path.Ext(base)) || slices.Contains(proseNames, base)
}

var (
	proseExtensions = strings.Fields(".md .markdown .rst .txt .adoc .po .lock .sum .svg .png .jpg .gif")
	proseNames      = strings.Fields("readme license changelog .gitignore package-lock.json pnpm-lock.yaml")
)

// crossCheck sorts out the mentions that the server's answer says nothing about. confirmed has the
// lines of that answer, by file.
func (l languageServers) crossCheck(ctx context.Context, call *registry.Call, m mentions, confirmed map[string][]int) []unconfirmed {
	if len(m.files) == 0 {
		return nil
	}
	home := m.target.Source.Path.String()
	word, language, root := m.target.Name(), l.pool.Language(home), m.layout.Root(home)
	// For a file outside the default build, gopls picks another that we do not know.
	unusual := buildconfig.LeavesOut(root, home, m.target.Source.Text)
	groups := []unconfirmed{{Reason: otherBuild, lines: 20}, {Reason: untypedCode, lines: 20}, {Reason: otherProject, lines: 10}, {Reason: otherLanguage, lines: 5}}
	untyped, seekUntyped := untypedUses{pool: l.pool, env: m.layout.Pin(l.env(call)), home: m.target.Source}, l.mayBeUntyped(m.target)
	for _, file := range m.files {
		name, group := file.String(), &groups[0]
		switch {
		case l.pool.Language(name) != language:
			group = &groups[3]
		case confirmed[name] == nil && m.layout.Root(name) != root:
			group = &groups[2]
		case confirmed[name] != nil && path.Ext(name) == ".go":
			continue
		}
		if group.lines == 0 && group.Reason != otherBuild {
			group.More++
			continue
		}
		raw, _ := call.Workspace.ReadFile(file) // one that has gone since the search has no uses
		source := &textdoc.Source{Path: file}
		source.Text, _ = text.Decode(raw)
		offsets := wordOffsets(source.Text, word)
		if group.Reason == otherBuild && !buildconfig.LeavesOut(root, name, source.Text) && (!unusual || !buildconfig.Constrained(name, source.Text)) {
			conditional := buildconfig.Conditional(name, source.Text, offsets)
			if seekUntyped {
				others := slices.DeleteFunc(offsets, func(offset int) bool { return slices.Contains(conditional, offset) })
				untyped.addTo(ctx, &groups[1], source, others, confirmed[name])
			}
			offsets = conditional
		}
		// Another language may well reach the symbol through a string.
		if group.Reason != otherLanguage && group.lines > 0 {
			offsets = inCode(source, offsets)
		}
		group.add(source, offsets, confirmed[name])
	}
	groups = slices.DeleteFunc(groups, func(group unconfirmed) bool { return len(group.Files) == 0 && group.More == 0 })
	if len(groups) > 0 && l.isLocal(ctx, call, m.target, confirmed) {
		return nil
	}
	return groups
}

func (u *unconfirmed) add(source *textdoc.Source, offsets, confirmed []int) {
	file, last := hits.File{Path: source.Path.String()}, 0
	for _, offset := range offsets {
		place := source.PlaceOf(offset)
		if place.Line == last || slices.Contains(confirmed, place.Line) {
			continue
		}
		if u.lines == 0 {
			u.More++
			break
		}
		u.lines, last = u.lines-1, place.Line
		file.Lines = append(file.Lines, hits.Line{Line: place.Line, Text: hits.Clip(place.Text, place.Start)})
	}
	if len(file.Lines) > 0 {
		u.Files = append(u.Files, file)
	}
}

// isLocal reports whether a symbol is a function's variable or parameter, which no other file can use.
// The server is asked where it is defined only if all its uses lie in one function.
func (l languageServers) isLocal(ctx context.Context, call *registry.Call, target textdoc.Target, confirmed map[string][]int) bool {
	home := target.Source.Path.String()
	outline, err := syntax.OutlineOf(home, target.Source.Text)
	if err != nil || len(confirmed) != 1 || len(confirmed[home]) == 0 {
		return false
	}
	first, last := slices.Min(confirmed[home]), slices.Max(confirmed[home])
	if !slices.ContainsFunc(outline.Symbols, func(symbol syntax.Symbol) bool {
		return symbol.Kind.IsCallable() && symbol.Name != target.Name() && symbol.Line <= first && last <= symbol.EndLine
	}) {
		return false
	}
	defined, _ := l.pool.Navigate(ctx, l.env(call), lsp.Definition, target) // with no answer, it may be anything
	return len(defined.Places) == 1 && defined.Places[0].Path == home && defined.Places[0].Line == first &&
		!bytes.HasSuffix(target.Source.Text[:defined.Places[0].Offset], []byte(".")) // as self.name is
}

// declareUnconfirmed lists as many of the places as there is room for, and counts the rest.
func (n *navigation) declareUnconfirmed(groups []unconfirmed, word string, room int) {
	more := 0
	for _, group := range groups {
		for len(group.Files) > 0 && (n.Cut != "" || len(group.Text()) > room) {
			group.Files, group.More = group.Files[:len(group.Files)-1], group.More+1
		}
		room, more = room-len(group.Text()), more+group.More
		n.Unconfirmed = append(n.Unconfirmed, group)
	}
	if more > 0 {
		n.Note("unconfirmed: the word %s is also in %s that the server did not consider; search shows them", word, text.Count(more, "file"))
	}
}

// declareNotRenamed names the places that may be the symbol's, and gives their files.
func declareNotRenamed(groups []unconfirmed, footer *registry.Footer) (named []string) {
	for _, group := range groups {
		var places []string
		for _, file := range group.Files {
			var lines []string
			for _, line := range file.Lines {
				lines = append(lines, strconv.Itoa(line.Line))
			}
			named, places = append(named, file.Path), append(places, text.QuotePath(file.Path)+":"+strings.Join(lines, ","))
		}
		if len(places) == 0 {
			places = []string{"perhaps in " + text.Count(group.More, "file")}
		} else if group.More > 0 {
			places = append(places, fmt.Sprintf("and more in %s", text.Count(group.More, "file")))
		}
		footer.Note("not renamed, unconfirmed in %s: %s", group.Reason, strings.Join(places, " "))
	}
	return named
}
