// Package imports keeps imports right when a file or folder moves. It adds the edits to the move's own
// transaction, and names the files that still spell the old path. Nothing here can fail the move.
//
// A language server works the edits out, but for Go: gopls does not answer workspace/willRenameFiles,
// and Go's import paths follow from go.mod and the folder alone.
package imports

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"paddock/internal/fault"
	"paddock/internal/lsp"
	"paddock/internal/lsp/edits"
	"paddock/internal/lsp/textdoc"
	"paddock/internal/policy"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/workspace"
	"paddock/internal/workspace/txn"
)

// Updater has what it takes to follow a move.
type Updater struct {
	Pool *lsp.Pool
	// Env is what a call lends to the pool.
	Env func(*registry.Call) lsp.Env
}

// Outcome is what became of the imports.
type Outcome struct {
	// MovedFrom has the old name of each moved file that was edited too, by its new one.
	MovedFrom map[string]string
	Notes     []string
}

// move is one move being followed.
type move struct {
	Outcome
	env  lsp.Env
	pool *lsp.Pool
	tx   *txn.Tx
	spelling
	// files are those that move, by their old names.
	files []workspace.Path
}

// maxWait bounds the wait for all servers together, after which the move goes on without them. It is
// long, as mending the imports by hand costs far more.
const maxWait = 30 * time.Second

// Update is for a transaction on the call's workspace, in which the move of from to the name to is staged.
func (u Updater) Update(ctx context.Context, call *registry.Call, tx *txn.Tx, from workspace.Path, to string) Outcome {
	m := &move{Outcome: Outcome{MovedFrom: map[string]string{}}, env: u.Env(call), pool: u.Pool, tx: tx}
	searching, cancel := share(ctx, 1, 4)
	defer cancel()
	candidates, err := m.survey(searching, from, to)
	if err != nil {
		m.note("imports were not updated, nor mentions of the old path looked for: %s", fault.From(err).Message)
		return m.Outcome
	}
	importers := slices.DeleteFunc(slices.Clone(candidates), func(file workspace.Path) bool {
		return ctx.Err() != nil || m.firstMention(file.String(), textOf(m.env.Workspace, file.String())) == 0
	})
	asking, cancel := share(ctx, 2, 3)
	defer cancel()
	for _, files := range m.byLanguage() {
		if path.Ext(files[0].String()) == ".go" {
			err = m.updateGo(ctx, files, candidates)
		} else {
			err = m.askServer(ctx, asking, files[0], importers)
		}
		if err != nil {
			reason := fault.From(err).Message
			if asking.Err() != nil || fault.Is(err, fault.NotReady) || fault.Is(err, fault.Timeout) {
				reason += "; mend them, or undo and move again once lsp_status says ready"
			}
			m.note("imports were not updated: %s", reason)
			m.noteRelativeImports(files)
		}
	}
	m.noteMentions(importers)
	return m.Outcome
}

// share gives a part of the time that the call has left.
func share(ctx context.Context, parts, of int64) (context.Context, context.CancelFunc) {
	wait := maxWait
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Duration(int64(time.Until(deadline))/of*parts))
	}
	return context.WithTimeout(ctx, wait)
}

func (m *move) note(format string, args ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, args...))
}

// survey lists what moves, and gives the files that hold a name under which it is imported.
func (m *move) survey(ctx context.Context, from workspace.Path, to string) (candidates []workspace.Path, err error) {
	ws := m.env.Workspace
	info, err := ws.Stat(from)
	if err != nil {
		return nil, err
	}
	target, err := m.tx.View().ResolveEntry(to)
	if err != nil {
		return nil, err
	}
	m.spelling = spelling{from: from.String(), to: target.String(), folder: info.Kind == workspace.Folder, exists: func(name string) bool {
		return isThere(m.tx.View(), name)
	}}
	if info.Kind == workspace.Regular {
		m.files = []workspace.Path{from}
	} else if m.folder {
		listing, err := ws.Walk(ctx, from, workspace.WalkOptions{})
		if err != nil {
			return nil, err
		}
		for _, entry := range listing.Entries {
			if entry.Kind == workspace.Regular {
				m.files = append(m.files, entry.Path)
			}
		}
	}
	for _, name := range m.names() {
		stem := path.Base(name.old)
		found, err := m.env.Containing(ctx, lsp.CheckoutOf(m.from), stem, strings.TrimFunc(stem, textdoc.IsNameCharacter) == "", nil)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, found...)
	}
	slices.SortFunc(candidates, func(a, b workspace.Path) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(candidates), nil
}

func isThere(ws *workspace.Workspace, name string) bool {
	file, err := ws.Locate(name)
	if err == nil {
		_, err = ws.Stat(file)
	}
	return err == nil
}

// textOf is empty for a file that cannot be read as text.
func textOf(ws *workspace.Workspace, name string) string {
	file, err := ws.Locate(name)
	if err != nil {
		return ""
	}
	raw, _ := ws.ReadFile(file)
	content, _ := text.Decode(raw)
	return string(content)
}

// byLanguage groups the source files that move. Documents and data import nothing, though some have servers.
func (m *move) byLanguage() (groups [][]workspace.Path) {
	data := strings.Fields(".md .markdown .txt .json .jsonc .yaml .yml .toml .xml .html .css .scss .less .sql .sh .bash .zsh")
	var languages []string
	for _, file := range m.files {
		language, extension := m.pool.Language(file.String()), path.Ext(file.String())
		if language == "" || extension == "" || slices.Contains(data, extension) {
			continue
		}
		if !slices.Contains(languages, language) {
			languages, groups = append(languages, language), append(groups, nil)
		}
		at := slices.Index(languages, language)
		groups[at] = append(groups[at], file)
	}
	return groups
}

// renamed gives the name that a file has after the move.
func (m *move) renamed(name string) string {
	if rest, inside := policy.CutFolder(m.from, name); inside {
		return path.Join(m.to, rest)
	}
	return name
}

func (m *move) askServer(ctx, asking context.Context, moved workspace.Path, importers []workspace.Path) error {
	source, err := m.pool.Load(m.env.Workspace, moved)
	if err != nil {
		return err
	}
	absolute := func(name string) string { return filepath.Join(m.env.Workspace.Root(), filepath.FromSlash(name)) }
	edited, err := lsp.Editor{Pool: m.pool, Env: m.env}.Move(asking, source, absolute(m.from), absolute(m.to), importers)
	if err != nil {
		return err
	}
	return m.stage(ctx, edited.Files)
}

// stage adds all of one language's edits to the move, or none.
func (m *move) stage(ctx context.Context, files []edits.File) error {
	all := txn.Begin(ctx, m.tx.View())
	for _, file := range files {
		if err := file.StageAt(all, m.renamed(file.Source.Name())); err != nil {
			return err
		}
	}
	if _, err := all.Commit(); err != nil {
		return err
	}
	for _, file := range files {
		if name := file.Source.Name(); m.renamed(name) != name {
			m.MovedFrom[m.renamed(name)] = name
		}
	}
	if len(files) > 0 {
		m.note("updated the imports in %s", text.Count(len(files), "file"))
	}
	return nil
}

// noteMentions looks again at the files that spelt the old path, as they will be after the change.
func (m *move) noteMentions(importers []workspace.Path) {
	var places []string
	for _, file := range importers {
		name := m.renamed(file.String())
		if line := m.firstMention(name, textOf(m.tx.View(), name)); line > 0 {
			places = append(places, fmt.Sprintf("%s:%d", text.QuotePath(name), line))
		}
	}
	m.noteList("the old path is still in", places)
}

// noteRelativeImports names the moved files whose own imports start from where they were.
func (m *move) noteRelativeImports(files []workspace.Path) {
	var names []string
	for _, file := range files {
		depth := strings.Count(file.String()[len(m.from):], "/")
		if path.Dir(m.from) != path.Dir(m.to) && importsFromAbove(textOf(m.env.Workspace, file.String()), depth) {
			names = append(names, text.QuotePath(m.renamed(file.String())))
		}
	}
	m.noteList("relative imports still start from the old place in", names)
}

func (m *move) noteList(lead string, files []string) {
	const named = 12
	if count := len(files); count > named {
		m.note("%s %d files: %s and %d more, which search finds", lead, count, strings.Join(files[:named], ", "), count-named)
	} else if count > 0 {
		m.note("%s %s", lead, strings.Join(files, ", "))
	}
}
