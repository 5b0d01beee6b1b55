package lsp

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/lsp/servers"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/tsserver"
	"paddock/internal/lsp/wire"
	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// guard keeps denied content out of a session's answers. A server reads the disk for itself, and its
// hovers and messages quote what it reads, so there are three defences:
//
//   - An answer made of positions is printed from our own reading of each file, through policy.
//   - Before an answer made of the server's text, each denied source file is blanked: opened in the
//     server as an empty document, which it must then use in place of the file on disk (LSP 3.17,
//     "DidOpenTextDocument Notification").
//   - A server can reach files that we cannot list, such as those above the workspace, so a string
//     value in its text is shown only if a readable file holds it.
//
// Secrets in readable files are kept from its text in the second way: see secrets.go. None of this
// holds a server that runs the project's code: see package shield.
type guard struct{ *session }

func (s *session) guard() guard { return guard{s} }

// maxBlanks bounds the files that are blanked at once.
const maxBlanks = 2000

// hiddenSources lists the server's kind of files in the workspace that the client may not read.
func (g guard) hiddenSources(ctx context.Context) ([]string, error) {
	var hidden []string
	ws := g.env.Workspace
	for _, entry := range g.blankCandidates() {
		sources, err := sourcesIn(ctx, g.Definition, ws, entry)
		if err != nil {
			return nil, err
		}
		if len(sources) > 0 && (entry.Kind == workspace.Folder || g.isHidden(ws.Abs(entry.Path))) {
			hidden = append(hidden, sources...)
		}
	}
	return hidden, nil
}

// sourcesIn gives the absolute paths of the server's kind of files at an entry, or inside it if it is
// a denied folder.
func sourcesIn(ctx context.Context, server *servers.Definition, ws *workspace.Workspace, entry workspace.Entry) (sources []string, err error) {
	names := []string{entry.Path.String()}
	if entry.Kind == workspace.Folder {
		names, err = ws.HiddenFiles(ctx, entry, 10*maxBlanks)
	}
	for _, name := range names {
		if server.Serves(name) {
			sources = append(sources, filepath.Join(ws.Root(), filepath.FromSlash(name)))
		}
	}
	return sources, err
}

// blankCandidates are the denied entries and the links, found once for each listing.
func (i *instance) blankCandidates() []workspace.Entry {
	if i.candidatesOf != i.synced {
		i.candidatesOf, i.candidates = i.synced, nil
		for _, entry := range i.synced.Entries {
			if entry.Denied || entry.Kind == workspace.Link {
				i.candidates = append(i.candidates, entry)
			}
		}
	}
	return i.candidates
}

// checkManifests refuses a project whose build files are links to what the client may not read. A
// server quotes the lines that it cannot parse there, long after a blank would have hidden them.
func (g guard) checkManifests() error {
	if g.TSServer || g.confinement != nil && !g.Maskable {
		return nil
	}
	for _, entry := range g.blankCandidates() {
		if name := entry.Path.String(); entry.Kind == workspace.Link && g.IsManifest(name) && g.isHidden(g.env.Workspace.Abs(entry.Path)) {
			return fault.New(fault.Denied, "%s is a link to a file that is denied or outside the workspace, and %s would quote it", text.QuotePath(name), g.Program()).
				WithHint("replace the link with a file")
		}
	}
	return nil
}

// checkFolderLinks refuses a link to a folder that holds a hidden file. A blank goes by name, and such
// a link gives the file other names, without end if it leads upward.
func (g guard) checkFolderLinks(hidden []string, what string) error {
	for _, entry := range g.blankCandidates() {
		if entry.Kind != workspace.Link || len(hidden) == 0 {
			continue
		}
		target, found := proc.Installed(g.env.Workspace.Abs(entry.Path))
		inside := policy.Fold(strings.TrimSuffix(target, string(filepath.Separator)) + string(filepath.Separator))
		if found && slices.ContainsFunc(hidden, func(file string) bool { return strings.HasPrefix(policy.Fold(file), inside) }) {
			return fault.New(fault.Denied, "%s is a link to a folder with %s, which %s would quote", text.QuotePath(entry.Path.String()), what, g.Program()).
				WithHint("remove the link; definitions, references and renames work meanwhile")
		}
	}
	return nil
}

// isHidden reports whether a file that the server reads is neither the client's to read nor a library's.
func (g guard) isHidden(absolute string) bool {
	_, err := g.resolve(absolute)
	return fault.Is(err, fault.Denied) || fault.Is(err, fault.OutsideWorkspace) && !g.isLibrary(absolute)
}

var libraryFolder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/(node_modules|(site|dist)-packages|typeshed[^/]*|lib/python3[^/]*|Python3[^/]*/Lib|[^/]+@v\d[^/]*|rustlib|rustc-[^/]+/library|registry/src|usr/include|lib/clang)/`)
})

// isLibrary reports whether a file outside the workspace belongs to an installed package or a
// standard library, which a hover may describe.
func (g guard) isLibrary(absolute string) bool {
	resolved, found := proc.Installed(absolute)
	if !found {
		// The sandbox's home folder links to the user's packages, under names that only it has.
		return g.confinement != nil && libraryFolder().MatchString(absolute)
	}
	for _, folder := range g.Libraries {
		if folder, found := proc.Installed(folder); found && strings.HasPrefix(resolved, folder+string(filepath.Separator)) {
			return true
		}
	}
	// Folders that the workspace itself lies under say nothing about the file.
	apart, _ := filepath.Rel(g.env.Workspace.Root(), resolved)
	if libraryFolder().MatchString(filepath.ToSlash(cmp.Or(apart, resolved))) {
		return true
	}
	for folder := filepath.Dir(resolved); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if filepath.Base(folder) != "src" {
			continue
		}
		if _, isGoRoot := proc.Installed(filepath.Join(folder, "builtin", "builtin.go")); isGoRoot {
			return true
		}
	}
	return false
}

// cover blanks the hidden files that the server's words about source could come from, and shows it
// those with secrets masked.
func (g guard) cover(ctx context.Context, source *textdoc.Source) error {
	var hidden, read []string
	var err error
	if !g.TSServer {
		hidden, err = g.hiddenSources(ctx)
		if err == nil && g.Maskable {
			err = g.checkFolderLinks(hidden, "denied source files")
		}
		if err == nil {
			var aliases []string
			aliases, err = g.secretAliases(ctx)
			hidden = append(hidden, aliases...)
		}
	} else {
		read, err = tsserver.ProgramFiles(ctx, tsSession(g), source)
		hidden = slices.DeleteFunc(slices.Clone(read), func(file string) bool { return !g.isHiddenRead(filepath.FromSlash(file)) })
	}
	if err == nil {
		err = g.maskSecrets(ctx, read)
	}
	if err != nil {
		return err
	}
	if len(hidden) > maxBlanks {
		return fault.New(fault.Unavailable, "%s reads over %d denied files, too many to keep it from quoting", g.Program(), maxBlanks).
			WithHint("if they are a virtual environment named .env, the user can make it .venv; else the operator can allow them under [paths]")
	}
	for _, name := range hidden {
		if file := uri.File(name); !g.blanked[file] {
			if err := g.blankFile(ctx, file); err != nil {
				return err
			}
		}
	}
	if len(hidden) > 0 {
		g.caveats.note("%s saw %s as empty, being denied or outside the workspace; names from there are unknown to it", g.Program(), text.Count(len(hidden), "source file"))
	}
	return nil
}

// isHiddenRead is isHidden for the thousands of files of a program, remembered while the disk stays the same.
func (g guard) isHiddenRead(absolute string) bool {
	if g.hiddenOf != g.synced {
		g.hiddenOf, g.hiddenFiles = g.synced, map[string]bool{}
	}
	hidden, known := g.hiddenFiles[absolute]
	if !known {
		hidden = g.isHidden(absolute)
		g.hiddenFiles[absolute] = hidden
	}
	return hidden
}

func (i *instance) blankFile(ctx context.Context, file uri.URI) error {
	i.epoch++
	if i.documents[file] == nil {
		i.version++
		languageID := cmp.Or(i.LanguageID(string(file)), i.Name)
		if err := i.sendOpen(ctx, file, languageID, i.Blank); err != nil {
			return err
		}
	}
	delete(i.documents, file)
	i.blanked[file] = true
	i.version++
	return i.sendChange(ctx, file, i.Blank)
}

// uncover shows the server the disk again, so that uses in denied files can be counted.
func (i *instance) uncover(ctx context.Context) error {
	for _, file := range slices.Sorted(maps.Keys(i.blanked)) {
		i.epoch++
		i.noteUnloaded(file)
		if err := i.close(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

const quotedString = `"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|` + "`[^`]*`?"

// The places where gopls and pyright print a string's value: in a type or constant that it flowed
// into, and, in a hover, after the = of its declaration.
var (
	flowedValue   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(flowedPattern) })
	declaredValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(flowedPattern + `|= [a-z]{0,2}(?:` + quotedString + `)`)
	})
	// TypeScript prints a string's value as a type.
	literalType = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"?`) })
	stringValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(quotedString) })
)

const flowedPattern = `Literal\[(?:` + quotedString + `|[^\]'"\n])*|(?:constant|duplicate key|//) "(?:[^"\\\n]|\\.)*"?`

// redact replaces each string value that no readable source file holds.
func (g guard) redact(ctx context.Context, words string, sites *regexp.Regexp) string {
	if g.QuotesManifests {
		sites = literalType()
	} else if g.TSServer {
		return words // every file behind them was checked against policy
	}
	return sites.ReplaceAllStringFunc(words, func(site string) string {
		return stringValue().ReplaceAllStringFunc(site, func(quoted string) string {
			// Servers shorten long values.
			value := strings.TrimRight(strings.TrimSuffix(quoted[1:], quoted[:1]), ".…")
			if g.isPublic(ctx, value) {
				return quoted
			}
			return quoted[:1] + "…" + quoted[:1]
		})
	})
}

func (g guard) isPublic(ctx context.Context, value string) bool {
	for _, read := range g.loaded {
		if read.source != nil && bytes.Contains(read.source.Text, []byte(value)) {
			return true
		}
	}
	files, err := g.containing(ctx, value, false, func(name string) bool { return g.Serves(name) || g.QuotesManifests && g.IsManifest(name) })
	return err == nil && len(files) > 0
}

// sanitize makes a server's message fit for a reply.
func (g guard) sanitize(ctx context.Context, message string) string {
	if message == "" {
		return ""
	}
	root := g.env.Workspace.Root()
	relative := strings.NewReplacer(string(uri.File(root))+"/", "", root+string(filepath.Separator), "")
	message = relative.Replace(g.redact(ctx, message, flowedValue()))
	return wire.OneLine(g.env.Workspace.Masker().Text(message))
}
