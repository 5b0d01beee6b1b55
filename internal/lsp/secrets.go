package lsp

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"go.lsp.dev/protocol"

	"paddock/internal/parallel"
	"paddock/internal/workspace"
)

// maskSecrets opens, with its masked text, each source file that holds a secret. A server must then
// use that text in place of the disk's, so no hover or message can quote the value or be computed
// from it. read, if not nil, limits that to the files that the server says it has read.
func (g guard) maskSecrets(ctx context.Context, read []string) error {
	if g.env.Workspace.Masker() == nil {
		return nil
	}
	if err := g.findSecrets(ctx); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(g.withSecrets)) {
		path := g.withSecrets[name]
		if read != nil && !slices.Contains(read, filepath.ToSlash(g.env.Workspace.Abs(path))) || !g.mayImport(name) {
			continue
		}
		if source, _ := g.sourceAt(path); source != nil && g.documents[source.URI] == nil {
			// The server may look again at a file's importers after a change, but not after an opening.
			g.epoch++
			if err := g.open(ctx, source); err != nil {
				return err
			}
			if err := g.resend(ctx, source); err != nil {
				return err
			}
		}
	}
	return nil
}

// mayImport is false for a file of a separate project in another checkout. Opening it would have the
// server load all of that.
func (g guard) mayImport(name string) bool {
	if g.inCheckout(name) || g.plan.LeavesProject {
		return true
	}
	root := projectOf(g.synced, g.Definition, name).root
	return !slices.ContainsFunc(g.RootMarkers, func(marker string) bool {
		entry, found := g.synced.Find(path.Join(root, marker))
		return found && entry.Kind == workspace.Regular
	})
}

// secretAliases gives the links that lead to a source file with a secret, under whose names the server
// would read its real text. It refuses a link to a folder that holds one.
func (g guard) secretAliases(ctx context.Context) (aliases []string, err error) {
	ws := g.env.Workspace
	if !g.FoldsConstants || ws.Masker() == nil {
		return nil, nil
	}
	if err := g.findSecrets(ctx); err != nil {
		return nil, err
	}
	for _, entry := range g.blankCandidates() {
		if entry.Kind != workspace.Link || !g.Serves(entry.Path.String()) {
			continue
		}
		if source, _ := g.sourceAt(entry.Path); source != nil && source.HasSecrets() {
			aliases = append(aliases, ws.Abs(entry.Path))
		}
	}
	var files []string
	for _, file := range g.withSecrets {
		files = append(files, ws.Abs(file))
	}
	return aliases, g.checkFolderLinks(files, "source files that hold secrets")
}

// findSecrets scans the files that have changed since it last ran, ignored ones too. Installed
// packages are public, and far too many, but for a server that would compute with a secret copied there.
func (g guard) findSecrets(ctx context.Context) error {
	if g.secretsOf == g.synced {
		return nil
	}
	var before []workspace.Entry
	if g.secretsOf == nil {
		g.withSecrets = map[string]workspace.Path{}
	} else {
		before = g.secretsOf.Entries
	}
	changes := changesBetween(before, g.synced.Entries, func(entry workspace.Entry) bool {
		name := entry.Path.String()
		return g.Serves(name) && (g.FoldsConstants || g.inCheckout(name) && (!entry.Ignored || !libraryFolder().MatchString("/"+name)))
	})
	holds := make([]bool, len(changes))
	if err := parallel.Each(ctx, len(changes), func(i int) error {
		if changes[i].kind == protocol.FileChangeTypeDeleted {
			return nil
		}
		if file, err := g.env.Workspace.Open(changes[i].entry.Path); err == nil {
			holds[i] = workspace.SecretsOf(file) != nil
			return file.Close()
		}
		return nil
	}); err != nil {
		return err
	}
	for i, changed := range changes {
		if path := changed.entry.Path; holds[i] {
			g.withSecrets[path.String()] = path
		} else {
			delete(g.withSecrets, path.String())
		}
	}
	g.secretsOf = g.synced
	return nil
}
