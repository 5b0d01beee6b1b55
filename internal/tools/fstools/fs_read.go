package fstools

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/syntax/notebook"
	"paddock/internal/text"
	"paddock/internal/tools/fstools/picture"
)

type fsReadArgs struct {
	Path      string   `json:"path" arg:"path"`
	Paths     []string `json:"paths" arg:"path" desc:"Several files, sharing the budget"`
	StartLine int      `json:"start_line" arg:"signed" desc:"Negative counts from the end"`
	EndLine   int      `json:"end_line" arg:"signed"`
	Offset    int      `json:"offset" desc:"Start at this byte, to go on inside a long line"`
	Symbol    string   `json:"symbol" desc:"A definition (Type.method), heading, key (a.b) or \"cell 2\"; path is optional"`
	Symbols   []string `json:"symbols" desc:"Several of them"`
	Rev       string   `json:"rev" desc:"As of this Git commit"`
	Encoding  string   `json:"encoding" desc:"If not UTF-8, such as windows-1252"`
	registry.Sized
}

type readResult struct {
	Files []fileRead `json:"files,omitempty"`
	registry.Footer
}

type fileRead struct {
	Path       string `json:"path"`
	Hash       string `json:"hash,omitempty"`
	Commit     string `json:"commit,omitempty"`
	StartLine  int    `json:"start_line,omitempty"`
	EndLine    int    `json:"end_line,omitempty"`
	TotalLines int    `json:"total_lines"`
	// Lines are without their endings. After offset the first may be the end of a line, and before
	// NextOffset the last the start of one.
	Lines      []string        `json:"lines,omitempty"`
	NextLine   int             `json:"next_line,omitempty"`
	NextOffset int64           `json:"next_offset,omitempty"`
	Notes      []string        `json:"notes,omitempty"`
	Image      *registry.Image `json:"image,omitempty"`
	// Cells stand in for Lines in a notebook, which has TotalCells.
	Cells      []cellRead `json:"cells,omitempty"`
	TotalCells int        `json:"total_cells,omitempty"`
	// Error is set for one of several files that could not be read.
	Error *fault.Error `json:"error,omitempty"`

	definition bool
}

const (
	maxReadPaths = 100
	maxImages    = 20
)

func fsReadTool(from origins) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "fs_read", Title: "Read files",
		InScript: registry.OnStagedView,
		Description: "Read a file, a range of its lines or a definition, or several files or definitions at once. " +
			"Gives the hash that edits need, then LINE<TAB>text. Shows images too.",
	}, func(ctx context.Context, call *registry.Call, args fsReadArgs) (readResult, error) {
		return readFiles(ctx, call, from, args)
	})
}

func readFiles(ctx context.Context, call *registry.Call, from origins, args fsReadArgs) (readResult, error) {
	names, err := args.validate()
	if err != nil {
		return readResult{}, err
	}
	sources, err := from.sources(ctx, call.Workspace, args, names)
	if err != nil {
		return readResult{}, err
	}
	var result readResult
	// Small parts are read first, so that what they leave of their share goes to the large ones.
	order := make([]int, len(sources))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return int(sources[a].size - sources[b].size) })
	result.Files = make([]fileRead, len(sources))
	reader := fileReader{args: args, call: call, imageRoom: picture.MaxBytes}
	room, failed := call.Budget, 0
	for done, i := range order {
		reader.filesLeft = len(sources) - done
		file, err := reader.read(ctx, sources[i], room/reader.filesLeft)
		if err != nil && (len(sources) == 1 || ctx.Err() != nil) {
			return readResult{}, err
		} else if err != nil {
			file = fileRead{Path: sources[i].asked, Error: fault.From(err)}
			failed++
		}
		result.Files[i] = file
		if reader.filesLeft > 1 {
			room -= len(file.appendTo(nil))
		}
	}
	if failed == len(sources) {
		return readResult{}, result.Files[0].Error.About("none of them can be read")
	}
	return result, nil
}

func (args fsReadArgs) symbols() []string {
	if args.Symbol == "" {
		return args.Symbols
	}
	return append([]string{args.Symbol}, args.Symbols...)
}

func (args fsReadArgs) validate() (names []string, err error) {
	names = args.Paths
	if args.Path != "" {
		names = append([]string{args.Path}, names...)
	}
	hasRange, symbols := args.StartLine != 0 || args.EndLine != 0, len(args.symbols())
	switch {
	case len(names) == 0 && symbols == 0:
		err = fault.New(fault.InvalidArgument, "path or paths is required")
	case len(names) == 0 && args.Rev != "":
		err = fault.New(fault.InvalidArgument, "rev needs path").WithHint("a symbol is looked up only in the files as they are now")
	case len(names) > maxReadPaths, symbols > maxReadPaths:
		err = fault.New(fault.TooLarge, "paths and symbols take at most %d names", maxReadPaths)
	case len(names) > 1 && symbols > 1:
		err = fault.New(fault.InvalidArgument, "give several paths or several symbols, not both")
	case symbols > 0 && (hasRange || args.Offset > 0), args.StartLine != 0 && args.Offset > 0:
		err = fault.New(fault.InvalidArgument, "give only one of symbol, start_line and offset")
	case args.EndLine != 0 && args.StartLine > args.EndLine && (args.StartLine > 0) == (args.EndLine > 0):
		err = fault.New(fault.InvalidArgument, "end_line %d is before start_line %d", args.EndLine, args.StartLine)
	}
	return names, err
}

type fileReader struct {
	args fsReadArgs
	call *registry.Call
	// The images of a reply share imageRoom, as its texts share the budget.
	images, imageRoom, filesLeft int
}

func (r *fileReader) read(ctx context.Context, source readSource, room int) (fileRead, error) {
	file, release, err := source.open()
	if err != nil {
		return fileRead{}, err
	}
	defer release()
	read, hash, err := r.readOpen(ctx, source, file, room-len(source.commit))
	if err != nil {
		return fileRead{}, fault.From(err).About(text.QuotePath(source.path))
	}
	read.Path, read.Hash, read.Commit, read.Notes = source.path, hash.String(), source.commit, append(read.Notes, source.notes...)
	read.definition = source.window != nil || source.cells != nil
	if source.commit == "" {
		r.call.Shows(source.path, hash)
	}
	return read, nil
}

func (r *fileReader) readOpen(ctx context.Context, source readSource, file rawFile, room int) (fileRead, text.Hash, error) {
	if source.cells != nil {
		return source.cells.read(room - len(text.QuotePath(source.path)))
	}
	var notes []string
	if notebook.Is(source.path) && source.window == nil && r.args.StartLine == 0 && r.args.EndLine == 0 && r.args.Offset == 0 {
		cells, err := allCells(file, r.args.Encoding)
		if err == nil {
			return cells.read(room - len(text.QuotePath(source.path)))
		}
		notes = []string{"shown as JSON: " + fault.From(err).Message}
		room -= len(notes[0])
	}
	read, hash, err := r.readLines(ctx, source, file, room)
	read.Notes = append(read.Notes, notes...)
	return read, hash, err
}

func (r *fileReader) readLines(ctx context.Context, source readSource, file rawFile, room int) (fileRead, text.Hash, error) {
	wanted := lineWindow{first: max(r.args.StartLine, 1), last: r.args.EndLine}
	if source.window != nil {
		wanted = *source.window
	}
	stream, err := newTextStream(ctx, file, r.args.Encoding)
	if err != nil {
		return fileRead{}, text.Hash{}, err
	}
	// A signature alone proves little, as a text may start with GIF89a.
	if (stream.binary() || !utf8.Valid(stream.head)) && picture.Is(stream.head) {
		return r.readImage(ctx, file)
	}
	if stream.binary() {
		return fileRead{}, text.Hash{}, text.NotText(stream.head)
	}
	if r.args.StartLine < 0 || r.args.EndLine < 0 {
		wanted, err = windowFromEnd(stream.withoutHash(), r.args)
		if err != nil {
			return fileRead{}, text.Hash{}, err
		}
		stream, err = newTextStream(ctx, file, r.args.Encoding)
		if err != nil {
			return fileRead{}, text.Hash{}, err
		}
	}
	wanted.offset = max(int64(r.args.Offset-len(stream.format.Mark)), wanted.offset)
	const headerBytes = 140 // the heading and a closing line, without the path
	wanted.room = max(room-len(text.QuotePath(source.path))-headerBytes, min(room/2, headerBytes), utf8.UTFMax+12)
	read, err := wanted.read(stream)
	if read.NextOffset > 0 {
		read.NextOffset += int64(len(stream.format.Mark))
	}
	return read, stream.hash(), err
}

func wholeFile(file rawFile, limit int64) ([]byte, error) {
	if err := checkSize(file.Size(), limit); err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, 0, file.Size()))
}

func checkSize(size, limit int64) error {
	if size <= limit {
		return nil
	}
	return fault.New(fault.TooLarge, "it has %d bytes, over the limit of %d for this", size, limit).
		WithHint("fs_stat describes it; text can be searched, and read by lines")
}

func windowFromEnd(stream *textStream, args fsReadArgs) (lineWindow, error) {
	if _, err := io.Copy(io.Discard, stream); err != nil {
		return lineWindow{}, err
	}
	absolute := func(line int) int {
		if line < 0 {
			return max(stream.lines()+1+line, 1)
		}
		return line
	}
	window := lineWindow{first: max(absolute(args.StartLine), 1), last: absolute(args.EndLine)}
	if window.last != 0 && window.last < window.first {
		return window, fault.New(fault.InvalidArgument, "the range is empty: it runs from line %d to line %d", window.first, window.last)
	}
	return window, nil
}

func (r *fileReader) readImage(ctx context.Context, file rawFile) (fileRead, text.Hash, error) {
	if r.images == maxImages {
		return fileRead{}, text.Hash{}, fault.New(fault.TooLarge, "one reply holds at most %d images", maxImages)
	}
	data, err := wholeFile(file, picture.MaxFileBytes)
	if err != nil {
		return fileRead{}, text.Hash{}, err
	}
	fitted, err := picture.Fit(ctx, data, r.imageRoom/min(r.filesLeft, maxImages-r.images))
	if err != nil {
		return fileRead{}, text.Hash{}, err
	}
	r.images, r.imageRoom = r.images+1, r.imageRoom-len(fitted.Data)
	read := fileRead{Image: &registry.Image{MIMEType: fitted.MIMEType, Data: fitted.Data}}
	if fitted.Note != "" {
		read.Notes = []string{fitted.Note}
	}
	return read, text.Sum(data), nil
}

func (r readResult) Images() []registry.Image {
	var images []registry.Image
	for _, file := range r.Files {
		if file.Image != nil {
			images = append(images, *file.Image)
		}
	}
	return images
}

func (r readResult) Text() string {
	var out []byte
	for i, file := range r.Files {
		if i > 0 && file.follows(r.Files[i-1]) {
			out = file.appendLines(append(out, "--\n"...))
		} else {
			out = file.appendTo(out)
		}
	}
	return string(out)
}

// follows reports whether f is another part of the same file, and so needs no heading of its own.
func (f fileRead) follows(last fileRead) bool {
	return f.definition && f.Path == last.Path && f.Hash == last.Hash
}

func (f fileRead) appendTo(out []byte) []byte {
	out = append(out, text.QuotePath(f.Path)...)
	switch {
	case f.Error != nil:
		message := strings.TrimPrefix(f.Error.Message, text.QuotePath(f.Path))
		return fmt.Appendf(out, " %s: %s\n", f.Error.Code, strings.TrimLeft(message, ": "))
	case f.TotalCells > 0:
		out = fmt.Appendf(out, " %s %s", f.Hash, text.Count(f.TotalCells, "cell"))
	case f.Image != nil:
		return f.appendLines(fmt.Appendf(out, " %s %s, %d bytes\n", f.Hash, f.Image.MIMEType, len(f.Image.Data)))
	default:
		out = fmt.Appendf(out, " %s lines %d-%d of %d", f.Hash, f.StartLine, f.EndLine, f.TotalLines)
	}
	if f.Commit != "" {
		out = append(out, " at "+f.Commit...)
	}
	return f.appendLines(append(out, '\n'))
}

func (f fileRead) appendLines(out []byte) []byte {
	size := len(f.Lines) * (len(strconv.Itoa(f.EndLine)) + len("\t\n"))
	for _, line := range f.Lines {
		size += len(line)
	}
	out = slices.Grow(out, size)
	for i, line := range f.Lines {
		out = append(strconv.AppendInt(out, int64(f.StartLine+i), 10), '\t')
		out = append(append(out, line...), '\n')
	}
	for _, cell := range f.Cells {
		out = cell.appendTo(out)
	}
	for _, note := range f.Notes {
		out = append(out, "["+note+"]\n"...)
	}
	switch {
	case f.NextOffset > 0:
		out = fmt.Appendf(out, "[cut: inside line %d; continue with offset=%d]\n", f.EndLine, f.NextOffset)
	case f.NextLine > 0:
		out = fmt.Appendf(out, "[cut: %d shown; continue with start_line=%d]\n", len(f.Lines), f.NextLine)
	}
	return out
}
