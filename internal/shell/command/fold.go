package command

import (
	"context"
	"errors"
	"io"

	"paddock/internal/text"
	"paddock/internal/workspace"
)

// manyOperands repay the start of a parallel read.
const manyOperands = 16

// Fold reads many operands on every core, and passes the text of each to add, chunk by chunk, with a
// state of its own. The command then takes its operands in order, and must Open each whose state is nil:
// Fold leaves out all that could cause a message. add must use nothing of the Call.
func Fold[T any](c *Call, names []string, add func(state *T, chunk []byte)) []*T {
	states := make([]*T, len(names))
	if len(names) < manyOperands || c.Use("fs_read") != nil {
		return states
	}
	spelt := make([]string, len(names))
	for i, name := range names {
		if name != "-" && name != "/dev/stdin" && name != "/dev/null" && !(tmpFiles{c}).holds(name) && mayNameFile(name) {
			spelt[i] = c.spell(name)
		}
	}
	if !c.View.OpenEach(c.Ctx, spelt, func(i int, file *workspace.File) { states[i] = foldFile(c.Ctx, file, add) }) {
		clear(states)
	}
	return states
}

func foldFile[T any](ctx context.Context, file *workspace.File, add func(*T, []byte)) *T {
	buffer := buffers.Get().(*[bufferBytes]byte)
	defer buffers.Put(buffer)
	state := new(T)
	for offset := int64(0); offset < file.Size(); offset += bufferBytes {
		n, err := file.ReadAt(buffer[:], offset)
		if err != nil && !errors.Is(err, io.EOF) || ctx.Err() != nil || offset == 0 && !isPlainText(buffer[:min(n, text.SniffBytes)]) {
			return nil
		}
		add(state, buffer[:n])
	}
	return state
}
