package lsp

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/tsserver"
	"paddock/internal/lsp/wire"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/fault"
	"paddock/internal/patch"
	"paddock/internal/text"
)

// FileEdits are edits to one file, computed from exactly the Text of its Source.
type FileEdits struct {
	Source *textdoc.Source
	Edits  []patch.Edit
}

// renaming is a rename being worked out.
type renaming struct {
	target           textdoc.Target
	oldName, newName string
	edits            map[uri.URI][]protocol.TextEdit
}

// Rename works out a rename, sorted by path, and writes nothing. It is refused whole if it would
// touch a file that the client may not read, or if the server is still indexing.
func (p *Pool) Rename(ctx context.Context, env Env, target textdoc.Target, newName string) (files []FileEdits, caveats Caveats, err error) {
	if err := checkNewName(target, newName); err != nil {
		return nil, caveats, err
	}
	caveats, err = p.about(ctx, env, target.Source, func(s *session) error {
		r := &renaming{target: target, oldName: target.Name(), newName: newName}
		if err := s.prepareProjectQuery(ctx); err != nil {
			return err
		}
		if err := s.considerMentions(ctx, r.oldName); err != nil {
			return err
		}
		// The server's edits count only for files whose text it got from us: the disk may differ from
		// what it read there.
		for pinned := false; !pinned; {
			if err := r.compute(ctx, s); err != nil {
				return err
			}
			pinned, err = r.pin(ctx, s)
			if err != nil {
				return err
			}
		}
		files = r.byteEdits(s)
		return nil
	})
	return files, caveats, err
}

// checkNewName is needed as tsserver and pyright insert whatever they are given.
func checkNewName(target textdoc.Target, name string) error {
	first, _ := utf8.DecodeRuneInString(name)
	allowed := func(r rune) bool {
		// Other languages have names such as empty? and kebab-case.
		return textdoc.IsNameCharacter(r) || !target.Source.Server.Configured() && unicode.IsGraphic(r) && !unicode.IsSpace(r)
	}
	switch {
	case name == "" || name == "#" || len(name) > 256 || unicode.IsDigit(first) || strings.TrimFunc(strings.TrimPrefix(name, "#"), allowed) != "":
		return fault.New(fault.InvalidArgument, "new_name %q is not an identifier", text.Clip(name, 60)).WithHint("give the bare new name, without its type or package")
	case slices.Contains(strings.Fields(target.Source.Server.Reserved), name):
		return fault.New(fault.InvalidArgument, "new_name %s is a keyword", name)
	case name == target.Name():
		return fault.New(fault.InvalidArgument, "the symbol is already called %s", name)
	}
	return nil
}

func (r *renaming) compute(ctx context.Context, s *session) (err error) {
	r.edits = map[uri.URI][]protocol.TextEdit{}
	switch {
	case s.TSServer:
		var texts map[wire.Location]string
		texts, err = tsserver.Rename(ctx, tsSession{s}, r.target, r.newName)
		for place, text := range texts {
			r.add(place.URI, protocol.TextEdit{Range: place.Range, NewText: text})
		}
	case s.RenameSkipsFiles:
		err = renameAllUses(ctx, s, r)
	default:
		err = askForRename(ctx, s, r)
	}
	switch {
	case err != nil:
		return err
	case s.caveats.Partial:
		return s.notReady()
	case len(r.edits) == 0:
		return fault.New(fault.InvalidArgument, "%s finds nothing that it can rename there", s.Program()).
			WithHint("a keyword, an undefined name and a library's symbol cannot be renamed")
	}
	return nil
}

func askForRename(ctx context.Context, s *session, r *renaming) error {
	var reply wire.WorkspaceEdit
	params := protocol.RenameParams{TextDocumentPositionParams: r.target.Params(), NewName: r.newName}
	if err := s.ask(ctx, protocol.MethodTextDocumentRename, params, &reply); err != nil {
		return err
	}
	for _, change := range reply.DocumentChanges {
		if change.Kind != "" {
			return fault.New(fault.Unsupported, "this rename would also %s a file or folder", wire.OneLine(change.Kind)).
				WithHint("use fs_move, then mend the imports")
		}
		r.add(change.TextDocument.URI, change.Edits...)
	}
	if len(r.edits) == 0 {
		for file, changes := range reply.Changes {
			r.add(file, changes...)
		}
	}
	return nil
}

func (r *renaming) add(file string, edits ...protocol.TextEdit) {
	if len(edits) > 0 {
		r.edits[wire.Canonical(file)] = append(r.edits[wire.Canonical(file)], edits...)
	}
}

// pin opens every file that the rename touches, and reports whether all were open already.
func (r *renaming) pin(ctx context.Context, s *session) (pinned bool, err error) {
	const hint = "nothing was changed; keep the old name, or ask the user to make this rename"
	var withheld Caveats
	pinned = true
	for _, file := range slices.Sorted(maps.Keys(r.edits)) {
		source, err := s.source(string(file))
		switch {
		case fault.Is(err, fault.Denied) || fault.Is(err, fault.OutsideWorkspace):
			withheld.count(err)
			continue
		case err != nil:
			return false, err
		case slices.ContainsFunc(strings.Split(source.Path.String(), "/"), holdsPackages):
			return false, fault.New(fault.InvalidArgument, "the rename would change %s, which is an installed package's", text.QuotePath(source.Path.String())).WithHint(hint)
		case !s.inCheckout(source.Path.String()):
			return false, fault.New(fault.Conflict, "the rename would change %s, which is in another checkout", text.QuotePath(source.Path.String())).
				WithHint("nothing was changed; an import leads there, as when a worktree has no packages installed of its own")
		case !s.Serves(source.Path.String()):
			continue
		}
		before := s.version
		if err := s.open(ctx, source); err != nil {
			return false, err
		}
		pinned = pinned && s.version == before
	}
	switch {
	case withheld.Denied > 0:
		return false, fault.New(fault.Denied, "the rename would change %s", text.Count(withheld.Denied, "denied file")).WithHint(hint)
	case withheld.Outside > 0:
		return false, fault.New(fault.OutsideWorkspace, "the rename would change %s outside the workspace", text.Count(withheld.Outside, "file")).WithHint(hint)
	}
	return pinned, nil
}

func holdsPackages(folder string) bool { return folder == "node_modules" || folder == "site-packages" }

// byteEdits gathers the edits by real file, since a server may know one under several linked names.
func (r *renaming) byteEdits(s *session) []FileEdits {
	byPath := map[string]FileEdits{}
	for file, changes := range r.edits {
		source, _ := s.source(string(file))
		gathered := byPath[source.Path.String()]
		for _, change := range changes {
			edit := patch.Edit{Start: source.Offset(change.Range.Start), End: source.Offset(change.Range.End), New: change.NewText}
			if !slices.Contains(gathered.Edits, edit) {
				gathered.Edits = append(gathered.Edits, edit)
			}
		}
		byPath[source.Path.String()] = FileEdits{Source: source, Edits: gathered.Edits}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b FileEdits) int {
		return strings.Compare(a.Source.Path.String(), b.Source.Path.String())
	})
}

// renameAllUses completes a rename from the references. pyright renames only in the files that its
// config includes, which often leaves out the tests.
func renameAllUses(ctx context.Context, s *session, r *renaming) error {
	if err := askForRename(ctx, s, r); err != nil {
		return err
	}
	uses, err := s.references(ctx, r.target)
	if err != nil {
		return err
	}
	for _, use := range uses {
		// A use through an alias has another name, and keeps it.
		if source, _ := s.source(use.URI); source != nil && source.TextOf(use.Range) != r.oldName {
			continue
		}
		file := wire.Canonical(use.URI)
		if !slices.ContainsFunc(r.edits[file], func(edit protocol.TextEdit) bool { return edit.Range.Start == use.Range.Start }) {
			r.edits[file] = append(r.edits[file], protocol.TextEdit{Range: use.Range, NewText: r.newName})
		}
	}
	return nil
}
