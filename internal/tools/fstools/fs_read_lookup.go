package fstools

import (
	"context"
	"fmt"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/text"
	"paddock/internal/tools/lookup"
	"paddock/internal/workspace"
)

// lookUp gives the sources of symbols whose files the client did not name.
func (o origins) lookUp(ctx context.Context, ws *workspace.Workspace, names []string, encoding string) ([]readSource, error) {
	var sources []readSource
	for _, name := range names {
		found, err := lookup.Find(ctx, ws, o.index, name)
		if id, ok := strings.CutPrefix(name, "#"); ok && id != "" && fault.Is(err, fault.NotFound) {
			found, err = lookup.Find(ctx, ws, o.index, id) // an element of HTML
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			sources = append(sources, readSource{asked: text.Clip(name, 100)}.failing(err))
			continue
		}
		file := locateSource(ws, o.dependencies, found.Path, true)
		file.asked = found.Path
		parts := file.definitions([]string{found.Name}, encoding)
		if last := &parts[len(parts)-1]; found.Others != "" {
			last.notes = append(last.notes, fmt.Sprint("also defined: ", found.Others))
		}
		sources = append(sources, parts...)
	}
	return sources, nil
}
