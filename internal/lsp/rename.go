package lsp

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"paddock/internal/lsp/edits"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/lsp/tsserver"
	"paddock/internal/lsp/wire"

	"go.lsp.dev/protocol"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// renaming is a rename being worked out.
type renaming struct {
	target           textdoc.Target
	oldName, newName string
	edits            edits.Set
}

// Rename works out a rename, sorted by path, and writes nothing. It is refused whole if it would
// touch a file that the client may not read, or if the server is still indexing.
func (p *Pool) Rename(ctx context.Context, env Env, target textdoc.Target, newName string) (files []edits.File, caveats Caveats, err error) {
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
		files, err = settle(ctx, s, "rename", func() (edits.Set, error) {
			err := r.compute(ctx, s)
			return r.edits, err
		})
		noteFileToRename(s, files, r.oldName, newName)
		return err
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
	r.edits = edits.Set{}
	switch {
	case s.RenameLeavesAliases:
		var texts map[wire.Location]string
		texts, err = tsserver.Rename(ctx, tsSession{s}, r.target, r.newName)
		for place, text := range texts {
			r.edits.Add(place.URI, protocol.TextEdit{Range: place.Range, NewText: text})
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
	set, operation := edits.Of(reply)
	if operation != "" {
		return fault.New(fault.Unsupported, "this rename would also %s a file or folder", operation).WithHint("use fs_move, which updates the imports")
	}
	r.edits = set
	return nil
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
