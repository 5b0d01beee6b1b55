package fstools

import (
	"bytes"
	"context"

	"paddock/internal/search"
	"paddock/internal/vcs"
	"paddock/internal/workspace"
	"paddock/internal/workspace/deps"
)

// readSource is a file that has passed the policy check but is not yet opened.
type readSource struct {
	// asked is the name that the client gave.
	asked string
	path  string
	size  int64
	// commit is set for a file from history, and notes say what else its reader must know.
	commit string
	notes  []string
	// window is set for one definition of the file.
	window *lineWindow
	// cells is set for some cells of a notebook.
	cells *cellWindow
	open  func() (file rawFile, release func(), err error)
}

// locateSource gives the size only if sized is set, since a plain read of one file needs none.
func locateSource(ws *workspace.Workspace, dependencies *deps.Reader, name string, sized bool) readSource {
	path, err := ws.Resolve(name)
	if err != nil {
		return dependencySource(dependencies.Resolve(name, err))
	}
	var info workspace.Info
	if sized {
		info, err = ws.Stat(path)
	}
	return readSource{path: path.String(), size: info.Size, open: func() (rawFile, func(), error) {
		if err != nil {
			return nil, nil, err
		}
		file, err := ws.Open(path)
		return file, func() { _ = file.Close() }, err
	}}
}

func dependencySource(dependency deps.File, err error) readSource {
	return readSource{path: dependency.Name, size: dependency.Size, open: func() (rawFile, func(), error) {
		if err != nil {
			return nil, nil, err
		}
		file, err := dependency.Open()
		return file, func() { _ = file.Close() }, err
	}}
}

func committedSource(file vcs.Revision, err error) readSource {
	source := readSource{path: file.Path, size: file.Size, commit: file.Commit, open: func() (rawFile, func(), error) {
		if err != nil {
			return nil, nil, err
		}
		content, err := file.Read()
		return bytes.NewReader(content), func() {}, err
	}}
	if file.IsLink {
		source.notes = []string{"a link in this commit: the text is its target"}
	}
	return source
}

// origins are where a read finds files, besides the workspace.
type origins struct {
	index        *search.Engine
	git          *vcs.Engine
	dependencies *deps.Reader
}

// sources gives what a call reads, in the order of its reply.
func (o origins) sources(ctx context.Context, ws *workspace.Workspace, args fsReadArgs, names []string) ([]readSource, error) {
	symbols := args.symbols()
	if len(names) == 0 {
		return o.lookUp(ctx, ws, symbols, args.Encoding)
	}
	var sources []readSource
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var source readSource
		if args.Rev == "" {
			source = locateSource(ws, o.dependencies, name, len(names) > 1 || len(symbols) > 0)
		} else {
			source = committedSource(o.git.FileAt(ctx, ws, name, args.Rev))
		}
		source.asked = name
		if len(symbols) == 0 {
			sources = append(sources, source)
		} else {
			sources = append(sources, source.definitions(symbols, args.Encoding)...)
		}
	}
	return sources, nil
}

// failing gives a source that cannot be read.
func (s readSource) failing(err error) readSource {
	s.open = func() (rawFile, func(), error) { return nil, nil, err }
	return s
}
