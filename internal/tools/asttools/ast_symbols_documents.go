package asttools

import (
	"context"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/syntax"
	"paddock/internal/syntax/document"
	"paddock/internal/syntax/notebook"
	"paddock/internal/text"
	"paddock/internal/tools/hits"
	"paddock/internal/tools/symbollist"
	"paddock/internal/workspace"
)

// A document's outline goes as deep as keeps it within so many lines: alone, and in a folder's.
const documentLines, briefDocumentLines = 120, 12

func isDocument(ws *workspace.Workspace, name string) bool {
	path, err := ws.Resolve(name)
	if err != nil {
		return false
	}
	info, err := ws.Stat(path)
	return err == nil && info.Kind == workspace.Regular && document.FormatOf(path.String()) != ""
}

// outlineDocument lists a document's headings, keys or cells, or with a name what is under that.
func outlineDocument(call *registry.Call, args astSymbolsArgs) (symbollist.List, error) {
	path, err := call.Workspace.Resolve(args.Path)
	if err != nil {
		return symbollist.List{}, err
	}
	outline, deeper, err := documentOutline(call.Workspace, path, args.Name, documentLines)
	if err != nil {
		return symbollist.List{}, fault.From(err).About(text.QuotePath(path.String()))
	}
	page := hits.NewPage(args.Paged, call.Budget)
	// Several places of one name are told apart by their paths.
	several := args.Name != "" && slices.ContainsFunc(outline.Symbols[min(1, len(outline.Symbols)):], func(s syntax.Symbol) bool { return s.Depth <= outline.Symbols[0].Depth })
	listed := symbollist.NewPage(page, several || args.Kind != "")
	for i := range outline.Symbols {
		if symbol := &outline.Symbols[i]; (args.Kind == "" || strings.EqualFold(args.Kind, string(symbol.Kind))) && !listed.Add(path.String(), symbol) {
			break
		}
	}
	list := symbollist.List{Files: listed.Files, Kind: args.Kind, Footer: page.Finish("no symbols").Footer}
	if several {
		list.Name = args.Name
	}
	if outline.ErrorLine != 0 {
		list.Note("a syntax error at line %d may hide symbols", outline.ErrorLine)
	}
	if deeper {
		list.Note("deeper levels are left out; name outlines one part")
	}
	return list, nil
}

func documentOutline(ws *workspace.Workspace, path workspace.Path, name string, most int) (outline *syntax.Outline, deeper bool, err error) {
	raw, err := ws.ReadFile(path)
	if err != nil {
		return nil, false, err
	}
	content, isText := text.Decode(raw)
	if !isText {
		return nil, false, text.NotText(raw)
	}
	if notebook.Is(path.String()) && name == "" {
		book, err := notebook.Parse(content)
		if err != nil {
			return nil, false, err
		}
		return book.Outline(), false, nil
	}
	parsed, err := document.FormatOf(path.String()).Parse(content)
	if err != nil {
		return nil, false, err
	} else if name != "" {
		return parsed.OutlineOf(name, most)
	}
	outline, deeper = parsed.Outline(most)
	return outline, deeper, nil
}

// documents lists those among the files that may be read.
func (s *sources) documents() (paths []workspace.Path) {
	for _, listing := range s.listings {
		for i := range listing.Entries {
			if entry := &listing.Entries[i]; entry.Kind == workspace.Regular && !entry.Denied && document.FormatOf(entry.Path.String()) != "" {
				paths = append(paths, entry.Path)
			}
		}
	}
	return paths
}

// outlineDocuments gives the start of each document's outline, for a folder that has no code.
func outlineDocuments(ctx context.Context, call *registry.Call, files *sources, args astSymbolsArgs) (symbollist.List, error) {
	page := hits.NewPage(args.Paged, call.Budget)
	listed := symbollist.NewPage(page, false)
	for _, path := range files.documents() {
		if err := ctx.Err(); err != nil {
			return symbollist.List{}, err
		} else if page.Full {
			break
		}
		outline, _, err := documentOutline(call.Workspace, path, "", briefDocumentLines)
		if err != nil {
			files.footer.Skip("that cannot be parsed", 1)
			continue
		}
		for i := range outline.Symbols[:min(len(outline.Symbols), briefDocumentLines)] {
			if !listed.Add(path.String(), &outline.Symbols[i]) {
				break
			}
		}
	}
	list := symbollist.List{Files: listed.Files, Footer: page.Finish("no symbols").Footer}
	list.Note("at most %d lines for each document; a file's own outline has more", briefDocumentLines)
	files.declare(&list.Footer)
	return list, nil
}
