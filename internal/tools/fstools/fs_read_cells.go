package fstools

import (
	"fmt"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/syntax/notebook"
	"paddock/internal/text"
)

const (
	// A cell's output gets this many bytes in a list of cells, and alone.
	outputBytes, loneOutputBytes = 500, 3000
	// cellFrameBytes is for the heading and a closing line, without the path.
	cellFrameBytes = 160
)

// cellRead is one cell of a notebook. Its lines count from the start of its source.
type cellRead struct {
	Number    int      `json:"number"`
	Type      string   `json:"type"`
	StartLine int      `json:"start_line"`
	Lines     []string `json:"lines,omitempty"`
	Output    []string `json:"output,omitempty"`
}

func (c cellRead) appendTo(out []byte) []byte {
	out = fmt.Appendf(out, "cell %d %s\n", c.Number, c.Type)
	for i, line := range c.Lines {
		out = fmt.Appendf(out, "%d\t%s\n", c.StartLine+i, line)
	}
	for _, line := range c.Output {
		out = append(out, "out\t"+line+"\n"...)
	}
	return out
}

// cellWindow is the part of a notebook that a read asks for.
type cellWindow struct {
	book *notebook.Notebook
	notebook.Range
	hash      text.Hash
	jsonLines int
}

func allCells(raw rawFile, encoding string) (*cellWindow, error) {
	stored, content, err := wholeText(raw, notebook.MaxSize, encoding)
	if err != nil {
		return nil, err
	}
	book, err := notebook.Parse(content)
	if err != nil {
		return nil, err
	} else if len(book.Cells) == 0 {
		return nil, fault.New(fault.NotFound, "it has no cells")
	}
	return &cellWindow{book, notebook.Range{Last: len(book.Cells) - 1, Line: 1}, text.Sum(stored), text.CountLines(content)}, nil
}

// read shows whole cells while they fit in room, and of the first at least a part.
func (w *cellWindow) read(room int) (fileRead, text.Hash, error) {
	read := fileRead{TotalCells: len(w.book.Cells), TotalLines: w.jsonLines}
	room -= cellFrameBytes
	for i := w.First; i <= w.Last; i++ {
		cell := w.cell(i)
		size := len(cell.appendTo(nil))
		if size <= room {
			read.Cells, room = append(read.Cells, cell), room-size
			continue
		}
		note := fmt.Sprintf("cut: continue with symbol=%q", w.from(i, 1))
		if i == w.First {
			cell, note = w.partOf(cell, room)
			read.Cells = []cellRead{cell}
		}
		read.Notes = []string{note}
		break
	}
	return read, w.hash, nil
}

func (w *cellWindow) cell(i int) cellRead {
	cell, limit := cellRead{Number: i + 1, Type: w.book.Cells[i].Type, StartLine: 1}, outputBytes
	if w.First == w.Last {
		limit = loneOutputBytes
	}
	for line := range strings.Lines(notebook.WithoutDataURLs(w.book.Source(i))) {
		if i == w.First && cell.StartLine < w.Line {
			cell.StartLine++
		} else {
			cell.Lines = append(cell.Lines, text.Showable(string(text.TrimEOL([]byte(line)))))
		}
	}
	cell.Output = w.book.Output(i, limit)
	return cell
}

// partOf fits a cell to room, and says how to go on.
func (w *cellWindow) partOf(cell cellRead, room int) (part cellRead, note string) {
	cell.Output = nil
	for n, line := range cell.Lines {
		size := len(fmt.Sprintf("%d\t%s\n", cell.StartLine+n, line))
		if size <= room {
			room -= size
			continue
		}
		note = "cut: "
		if n == 0 {
			cell.Lines[0], n, note = text.Clip(line, max(room-40, 1)), 1, "cut: inside a line, which start_line shows as JSON; "
		}
		cell.Lines = cell.Lines[:n]
		return cell, fmt.Sprintf("%scontinue with symbol=%q", note, w.from(cell.Number-1, cell.StartLine+n))
	}
	if w.First == w.Last {
		return cell, "cut: the output is over the budget"
	}
	return cell, fmt.Sprintf("cut: this cell's output is over the budget; continue with symbol=%q", w.from(cell.Number, 1))
}

// from names the rest of the window, from a line of the cell at an index.
func (w *cellWindow) from(i, line int) string {
	name := fmt.Sprint("cell ", i+1)
	if line > 1 {
		name += fmt.Sprint(":", line)
	}
	if i < w.Last {
		name += fmt.Sprint("-", w.Last+1)
	}
	return name
}
