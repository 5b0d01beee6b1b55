package fstools

import (
	"bytes"

	"paddock/internal/fault"
	"paddock/internal/syntax"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/workspace"
	"paddock/internal/workspace/deps"
)

// readSource is a file that has passed the policy check but is not yet opened.
type readSource struct {
	path string
	size int64
	// commit is set for a file from history, and notes say what else its reader must know.
	commit string
	notes  []string
	// window is set for one definition of the file.
	window *lineWindow
	open   func() (file rawFile, release func(), err error)
}

func locateSource(ws *workspace.Workspace, dependencies *deps.Reader, name string) readSource {
	path, err := ws.Resolve(name)
	if err != nil {
		return dependencySource(dependencies.Resolve(name, err))
	}
	info, err := ws.Stat(path)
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

// definitions gives a source for each named symbol. They share one copy of the file, since the lines
// that are shown must be those that were parsed.
func (s readSource) definitions(names []string, encoding string) []readSource {
	raw, outline, fileErr := s.outline(encoding)
	parts := make([]readSource, len(names))
	for i, name := range names {
		part, err := s, fileErr
		if err == nil {
			var symbol *syntax.Symbol
			symbol, err = outline.Find(name)
			if err == nil {
				part.window, part.size = &lineWindow{first: symbol.DocLine, last: symbol.EndLine}, int64(symbol.EndLine-symbol.DocLine)
			} else {
				err = fault.From(err).About(text.QuotePath(s.path))
			}
		}
		part.open = func() (rawFile, func(), error) { return bytes.NewReader(raw), func() {}, err }
		parts[i] = part
	}
	return parts
}

func (s readSource) outline(encoding string) (raw []byte, outline *syntax.Outline, err error) {
	file, release, err := s.open()
	if err != nil {
		return nil, nil, err
	}
	defer release()
	var format text.Format
	raw, err = wholeFile(file, syntax.MaxSource)
	if err == nil {
		format, err = text.NamedFormat(raw, encoding)
	}
	if err == nil {
		outline, err = syntax.OutlineOf(s.path, format.Decode(raw))
	}
	if err != nil {
		return nil, nil, fault.From(err).About(text.QuotePath(s.path))
	}
	return raw, outline, nil
}
