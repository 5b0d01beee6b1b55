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
	"paddock/internal/policy"
	"paddock/internal/proc"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// A server reads the disk for itself, and its hovers and messages quote what it reads. Three things
// keep that from the client. An answer made of positions is printed from our own reading of each
// file. For an answer made of the server's words, the files that the client may not read are first
// blanked in the server. And since a server can reach files that we cannot list, such as those
// above the workspace, string values in its words are shown only if a readable file holds them.

// maxMasks bounds the files that are blanked at once.
const maxMasks = 2000

// hiddenSources lists the server's kind of files in the workspace that the client may not read.
func (s *session) hiddenSources(ctx context.Context) ([]string, error) {
	var hidden []string
	ws := s.env.Workspace
	for _, entry := range s.suspects() {
		sources, err := s.sourcesIn(ctx, ws, entry)
		if err != nil {
			return nil, err
		}
		if len(sources) > 0 && (entry.Kind == workspace.Folder || s.isHidden(ws.Abs(entry.Path))) {
			hidden = append(hidden, sources...)
		}
	}
	return hidden, nil
}

// sourcesIn gives the absolute paths of the server's kind of files at an entry, or inside it if it is
// a denied folder.
func (d *definition) sourcesIn(ctx context.Context, ws *workspace.Workspace, entry workspace.Entry) (sources []string, err error) {
	names := []string{entry.Path.String()}
	if entry.Kind == workspace.Folder {
		names, err = ws.HiddenFiles(ctx, entry, 10*maxMasks)
	}
	for _, name := range names {
		if d.serves(name) {
			sources = append(sources, filepath.Join(ws.Root(), filepath.FromSlash(name)))
		}
	}
	return sources, err
}

// suspects are the denied entries and the links, found once for each listing.
func (s *session) suspects() []workspace.Entry {
	if s.suspectsOf != s.told {
		s.suspectsOf, s.suspect = s.told, nil
		for _, entry := range s.told.Entries {
			if entry.Denied || entry.Kind == workspace.Link {
				s.suspect = append(s.suspect, entry)
			}
		}
	}
	return s.suspect
}

// checkManifests refuses a project whose build files are links to what the client may not read. A
// server quotes the lines that it cannot parse there, long after a mask would have hidden them.
func (s *session) checkManifests() error {
	if s.filesRead != nil {
		return nil
	}
	for _, entry := range s.suspects() {
		if name := entry.Path.String(); entry.Kind == workspace.Link && s.isManifest(name) && s.isHidden(s.env.Workspace.Abs(entry.Path)) {
			return fault.New(fault.Denied, "%s is a link to a file that is denied or outside the workspace, and %s would quote it", text.QuotePath(name), s.program()).
				WithHint("replace the link with a file")
		}
	}
	return nil
}

// checkFolderLinks refuses a link to a folder that holds a hidden file. A mask goes by name, and such
// a link gives the file other names, without end if it leads upward.
func (s *session) checkFolderLinks(hidden []string) error {
	for _, entry := range s.suspects() {
		if entry.Kind != workspace.Link || len(hidden) == 0 {
			continue
		}
		target, found := proc.Installed(s.env.Workspace.Abs(entry.Path))
		inside := policy.Fold(strings.TrimSuffix(target, string(filepath.Separator)) + string(filepath.Separator))
		if found && slices.ContainsFunc(hidden, func(file string) bool { return strings.HasPrefix(policy.Fold(file), inside) }) {
			return fault.New(fault.Denied, "%s is a link to a folder with denied source files, which %s would quote", text.QuotePath(entry.Path.String()), s.program()).
				WithHint("remove the link; definitions, references and renames work meanwhile")
		}
	}
	return nil
}

// isHidden reports whether a file that the server reads is neither the client's to read nor a library's.
func (s *session) isHidden(absolute string) bool {
	_, err := s.resolve(absolute)
	return fault.Is(err, fault.Denied) || fault.Is(err, fault.OutsideWorkspace) && !s.isLibrary(absolute)
}

var libraryFolder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/(node_modules|(site|dist)-packages|typeshed[^/]*|lib/python3[^/]*|Python3[^/]*/Lib|[^/]+@v\d[^/]*|rustlib|rustc-[^/]+/library|registry/src|usr/include|lib/clang)/`)
})

// isLibrary reports whether a file outside the workspace belongs to an installed package or a
// standard library, which a hover may describe.
func (s *session) isLibrary(absolute string) bool {
	resolved, found := proc.Installed(absolute)
	if !found {
		// The sandbox's home folder links to the person's packages, under names that only it has.
		return s.confinement != nil && libraryFolder().MatchString(absolute)
	}
	for _, folder := range s.libraries {
		if folder, found := proc.Installed(folder); found && strings.HasPrefix(resolved, folder+string(filepath.Separator)) {
			return true
		}
	}
	// Folders that the workspace itself lies under say nothing about the file.
	apart, _ := filepath.Rel(s.env.Workspace.Root(), resolved)
	if libraryFolder().MatchString(filepath.ToSlash(cmp.Or(apart, resolved))) {
		return true
	}
	for folder := filepath.Dir(resolved); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if filepath.Base(folder) == "src" && exists(filepath.Join(folder, "builtin", "builtin.go")) {
			return true
		}
	}
	return false
}

// mask blanks the hidden files that the server's words about source could come from.
func (s *session) mask(ctx context.Context, source *Source) error {
	var hidden []string
	var err error
	if s.filesRead == nil {
		hidden, err = s.hiddenSources(ctx)
		if err == nil && s.maskable {
			err = s.checkFolderLinks(hidden)
		}
	} else {
		hidden, err = s.filesRead(ctx, s, source)
		hidden = slices.DeleteFunc(hidden, func(file string) bool { return !s.isHiddenRead(filepath.FromSlash(file)) })
	}
	if err != nil {
		return err
	}
	if len(hidden) > maxMasks {
		return fault.New(fault.Unavailable, "%s reads over %d denied files, too many to keep it from quoting", s.program(), maxMasks).
			WithHint("if they are a virtual environment named .env, the user can make it .venv; else the operator can allow them under [paths]")
	}
	for _, name := range hidden {
		if file := uri.File(name); !s.masked[file] {
			if err := s.blankOut(ctx, file); err != nil {
				return err
			}
		}
	}
	if len(hidden) > 0 {
		s.caveats.note("%s saw %s as empty, being denied or outside the workspace; names from there are unknown to it", s.program(), text.Count(len(hidden), "source file"))
	}
	return nil
}

// isHiddenRead is isHidden for the thousands of files of a program, remembered while the disk stays the same.
func (s *session) isHiddenRead(absolute string) bool {
	if s.verdictsOf != s.told {
		s.verdictsOf, s.verdicts = s.told, map[string]bool{}
	}
	hidden, known := s.verdicts[absolute]
	if !known {
		hidden = s.isHidden(absolute)
		s.verdicts[absolute] = hidden
	}
	return hidden
}

func (s *session) blankOut(ctx context.Context, file uri.URI) error {
	s.epoch++
	if s.documents[file] == nil {
		s.version++
		languageID := cmp.Or(s.languageID(string(file)), s.name)
		if err := s.sendOpen(ctx, file, languageID, s.blank); err != nil {
			return err
		}
	}
	delete(s.documents, file)
	s.masked[file] = true
	s.version++
	return s.sendChange(ctx, file, s.blank)
}

// unmask shows the server the disk again, so that uses in denied files can be counted.
func (s *session) unmask(ctx context.Context) error {
	for _, file := range slices.Sorted(maps.Keys(s.masked)) {
		s.epoch++
		s.noteStranger(file)
		if err := s.close(ctx, file); err != nil {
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
	stringValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(quotedString) })
)

const flowedPattern = `Literal\[(?:` + quotedString + `|[^\]'"\n])*|(?:constant|duplicate key|//) "(?:[^"\\\n]|\\.)*"?`

// redact replaces each string value that no readable source file holds.
func (s *session) redact(ctx context.Context, words string, sites *regexp.Regexp) string {
	if s.filesRead != nil {
		return words // every file behind them was judged
	}
	return sites.ReplaceAllStringFunc(words, func(site string) string {
		return stringValue().ReplaceAllStringFunc(site, func(quoted string) string {
			// Servers shorten long values.
			value := strings.TrimRight(strings.TrimSuffix(quoted[1:], quoted[:1]), ".…")
			if s.isPublic(ctx, value) {
				return quoted
			}
			return quoted[:1] + "…" + quoted[:1]
		})
	})
}

func (s *session) isPublic(ctx context.Context, value string) bool {
	for _, read := range s.loaded {
		if read.source != nil && bytes.Contains(read.source.Text, []byte(value)) {
			return true
		}
	}
	files, err := s.containing(ctx, value, false, s.serves)
	return err == nil && len(files) > 0
}

// passOn makes a server's message fit for a reply.
func (s *session) passOn(ctx context.Context, message string) string {
	if message == "" {
		return ""
	}
	root := s.env.Workspace.Root()
	relative := strings.NewReplacer(string(uri.File(root))+"/", "", root+string(filepath.Separator), "")
	message = relative.Replace(s.redact(ctx, message, flowedValue()))
	return oneLine(message)
}
