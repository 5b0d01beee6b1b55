package lsptools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/lsp"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/tools/hits"
)

const actionHover lsp.Action = "hover"

type lspNavigateArgs struct {
	Action lsp.Action `json:"action" arg:"required" enum:"definition,references,hover,implementation,type_definition,callers,callees"`
	SymbolPlace
	registry.Paged
	registry.Sized
}

type navigation struct {
	Files []hits.File `json:"files,omitempty"`
	// Unconfirmed has the name's other places, in code that the server did not consider.
	Unconfirmed []unconfirmed `json:"unconfirmed,omitempty"`
	Hover       string        `json:"hover,omitempty"`
	registry.Footer
}

func (n navigation) Text() string {
	if n.Hover != "" {
		return n.Hover + "\n"
	}
	listed := hits.List{Files: n.Files}.Text()
	for _, group := range n.Unconfirmed {
		listed += group.Text()
	}
	return listed
}

func lspNavigateTool(servers languageServers) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "lsp_navigate", Title: "Follow a symbol",
		InScript:    registry.OnDisk,
		Description: "Type-aware answers about one symbol, from a language server. Gives PATH, then LINE:text; hover gives its type and docs.",
	}, func(ctx context.Context, call *registry.Call, args lspNavigateArgs) (result navigation, err error) {
		others, err := servers.locate(ctx, call, &args.SymbolPlace)
		if err != nil {
			return result, err
		}
		target, err := servers.resolveTarget(ctx, call, args.SymbolPlace)
		switch {
		case err != nil:
		case args.Action == actionHover:
			result, err = servers.hover(ctx, call, target)
		default:
			result, err = servers.navigate(ctx, call, args, target)
		}
		if args.Action == lsp.Callees && hasOnlySyntax(err, args.Path) {
			result, err = calleesBySyntax(ctx, call, servers.index, args)
		}
		if others != "" {
			result.Note("took the %s in %s; also defined: %s", args.Symbol, args.Path, others)
		}
		if fault.Is(err, fault.Unavailable) {
			uses := args.Action == lsp.References || args.Action == lsp.Callers || args.Action == lsp.Implementation
			err = args.nearest(call.Workspace, uses).offer(err, args.Path)
		}
		return result, err
	})
}

func (l languageServers) hover(ctx context.Context, call *registry.Call, target symbolTarget) (result navigation, err error) {
	description, caveats, err := l.pool.Hover(ctx, l.env(call), target.Target)
	if err != nil {
		return result, err
	}
	declareCaveats(&result.Footer, caveats)
	if description == "" && len(result.Skipped) == 0 && len(result.Notes) == 0 {
		return result, target.noSymbol()
	}
	result.Hover = text.Clip(description, call.Budget-1)
	if len(result.Hover) < len(description) {
		result.Cut = fmt.Sprintf("%d of %d bytes shown; raise max_bytes", len(result.Hover), len(description))
	}
	target.declareChoice(&result.Footer)
	return result, nil
}

func (l languageServers) navigate(ctx context.Context, call *registry.Call, args lspNavigateArgs, target symbolTarget) (navigation, error) {
	mentioned := func() mentions { return mentions{} }
	if args.Action == lsp.References || args.Action == lsp.Callers {
		mentioned = l.seekMentions(ctx, call, target.Target)
	}
	answer, err := l.pool.Navigate(ctx, l.env(call), args.Action, target.Target)
	found := mentioned()
	if err := cmp.Or(err, found.err); err != nil {
		return navigation{}, err
	}
	if answer.Unknown {
		return navigation{}, target.noSymbol()
	}
	// A place that the answer covers is the same symbol.
	target.others = slices.DeleteFunc(target.others, func(offset int) bool {
		return args.Action == lsp.References && slices.ContainsFunc(answer.Places, func(place textdoc.Place) bool {
			return place.Path == target.Source.Name() && place.Offset == offset
		})
	})
	confirmed := map[string][]int{}
	for _, place := range answer.Places {
		confirmed[place.Path] = append(confirmed[place.Path], place.Line)
	}
	groups := l.crossCheck(ctx, call, found, confirmed)
	none, declared := nothingFound(args.Action, answer.Caveats), "no uses: this is the declaration"
	if len(groups) > 0 {
		none, declared = "no confirmed "+string(args.Action), "no confirmed uses: the first place is the declaration"
	}
	page := hits.NewPage(args.Paged, call.Budget)
	var outlines placeOutlines
	var sources definitionSources
	for _, place := range slices.CompactFunc(slices.Clone(answer.Places), func(a, b textdoc.Place) bool { return a.Path == b.Path && a.Line == b.Line }) {
		line := hits.Line{Line: place.Line, Text: hits.Clip(place.Text, place.Start)}
		if args.Action == lsp.Callers && !page.Skips() {
			line.Enclosing = outlines.enclosing(place)
		}
		lines := []hits.Line{line}
		if sources.covers(place) {
			continue
		} else if args.Action == lsp.Definition || args.Action == lsp.TypeDefinition {
			lines = sources.around(place, line)
		}
		if !page.AddMatch(place.Path, lines...) {
			break
		}
	}
	list := page.Finish(none)
	if args.Action == lsp.References || args.Action == lsp.Callers {
		list = list.WithHashes(call)
	}
	result := navigation{Files: list.Files, Footer: list.Footer}
	sources.declareCut(&result.Footer)
	if args.Action == lsp.References && answer.OnlyDeclared {
		result.Note("%s", declared)
	}
	result.declareUnconfirmed(groups, target.Name(), call.Budget-len(result.Text()))
	declareCaveats(&result.Footer, answer.Caveats)
	target.declareChoice(&result.Footer)
	return result, nil
}

func nothingFound(action lsp.Action, caveats lsp.Caveats) string {
	switch {
	case caveats.Outside > 0 && (action == lsp.Definition || action == lsp.TypeDefinition):
		return "defined outside the workspace and the known package folders; action=hover describes a library's symbol"
	case caveats.Denied+caveats.Outside+caveats.Unreadable > 0:
		return "nothing that can be shown"
	}
	return "no " + strings.ReplaceAll(string(action), "_", " ")
}

// declareChoice says which place was taken, if the name stands on several lines.
func (a symbolTarget) declareChoice(footer *registry.Footer) {
	if len(a.others) == 0 {
		return
	}
	if line := a.Source.PlaceOf(a.Offset).Line; line != a.Source.PlaceOf(a.others[len(a.others)-1]).Line {
		footer.Note("took the %s at line %d; line picks another", a.Name(), line)
	}
}
