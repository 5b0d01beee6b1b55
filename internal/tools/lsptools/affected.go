package lsptools

import (
	"cmp"
	"context"
	"path"
	"slices"
	"sync"

	"paddock/internal/lsp"
	"paddock/internal/policy"
	"paddock/internal/search"
	"paddock/internal/search/match"
	"paddock/internal/tools/lsptools/dependents"
	"paddock/internal/tools/lsptools/editcheck"
	"paddock/internal/workspace"
)

// dependents lists the unchanged source files that depend on changed ones, in any project of the same
// checkout, and those under a changed manifest. It stops soon after limit.
func (l languageServers) dependents(ctx context.Context, ws *workspace.Workspace, changes []dependents.Change, limit int, narrow bool) ([]workspace.Path, error) {
	type family struct{ checkout, kin string }
	var families []family
	members, seen := map[family][]dependents.Change{}, map[string]bool{}
	for _, change := range changes {
		seen[change.Path] = true
		if at := (family{lsp.CheckoutOf(change.Path), cmp.Or(editcheck.Importer(change.Path), l.kin(change.Path))}); at.kin != "" {
			if members[at] == nil {
				families = append(families, at)
			}
			members[at] = append(members[at], change)
		}
	}
	var found []workspace.Path
	add := func(file workspace.Path) {
		if !seen[file.String()] {
			seen[file.String()], found = true, append(found, file)
		}
	}
	for _, at := range families {
		list := sync.OnceValues(func() (*workspace.Listing, error) { return listCheckout(ctx, ws, at.checkout) })
		keep := func(name string) bool {
			return l.kin(name) == at.kin && lsp.CheckoutOf(name) == at.checkout
		}
		tree := dependents.Tree{Workspace: ws, List: list, Keep: keep, Narrow: narrow}
		tree.Matching = func(ctx context.Context, expression string) ([]workspace.Path, error) {
			listing, err := list()
			if err != nil {
				return nil, err
			}
			return l.matching(ctx, ws, search.Scope{Listing: listing, Keep: keep}, expression, match.Options{})
		}
		files, err := dependents.Find(ctx, tree, members[at], limit)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			add(file)
		}
	}
	for _, change := range changes {
		languages := l.pool.Configures(change.Path)
		if len(languages) == 0 {
			continue
		}
		listing, err := listCheckout(ctx, ws, lsp.CheckoutOf(change.Path))
		if err != nil {
			return nil, err
		}
		for _, entry := range listing.Entries {
			name := entry.Path.String()
			if entry.Kind == workspace.Regular && !entry.Denied && policy.Within(path.Dir(change.Path), name) && slices.Contains(languages, l.pool.Language(name)) {
				add(entry.Path)
			}
		}
	}
	return found, nil
}

// kin is the same for files that can import each other, and empty for one that no server reads.
func (l languageServers) kin(name string) string {
	switch language := l.pool.Language(name); language {
	case "vue", "svelte":
		return "typescript"
	case "kotlin":
		return "java"
	default:
		return language
	}
}

func listCheckout(ctx context.Context, ws *workspace.Workspace, checkout string) (*workspace.Listing, error) {
	top, err := ws.Resolve(checkout)
	if err != nil {
		return nil, err
	}
	return ws.Walk(ctx, top, workspace.WalkOptions{Versions: true})
}

func (l languageServers) matching(ctx context.Context, ws *workspace.Workspace, scope search.Scope, expression string, options match.Options) (files []workspace.Path, err error) {
	pattern, err := match.Compile(expression, options)
	if err != nil {
		return nil, err
	}
	_, err = l.index.Files(ctx, ws, scope, pattern, func(file workspace.Entry) bool {
		files = append(files, file.Path)
		return true
	})
	return files, err
}
