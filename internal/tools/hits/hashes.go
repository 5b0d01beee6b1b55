package hits

import (
	"bytes"
	"slices"
	"strings"

	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// WithHashes is NoteHashes for a reply that is only a List.
func (l List) WithHashes(call *registry.Call) List {
	if len(l.Files) <= registry.MaxHashed {
		NoteHashes(call, &l.Footer, len(l.Text()), l.Files)
	}
	return l
}

// NoteHashes closes a reply of bodyBytes with the hashes of the few files whose lines it shows, so
// that the next call can edit them. A file may be listed more than once.
//
// The session does not note them as seen. A match says nothing of the rest of a file, so it must not
// let a script overwrite a version that the client has never read.
func NoteHashes(call *registry.Call, footer *registry.Footer, bodyBytes int, files []File) {
	if !call.Workspace.Writable() {
		return
	}
	var shown []File
	for _, file := range files {
		for _, d := range file.Definitions {
			name := d.Name[strings.LastIndexByte(d.Name, '.')+1:]
			file.Lines = append(file.Lines, Line{Line: d.Line, Text: MarkCuts([]byte(name), true, true)})
		}
		at := slices.IndexFunc(shown, func(other File) bool { return other.Path == file.Path })
		switch {
		case len(file.Lines) == 0:
		case at >= 0:
			shown[at].Lines = slices.Concat(shown[at].Lines, file.Lines)
		case len(shown) == registry.MaxHashed:
			return
		default:
			shown = append(shown, file)
		}
	}
	var hashes []string
	for _, file := range shown {
		if raw, ok := readSmall(call.Workspace, file.Path); ok && holds(text.FormatOf(raw).Decode(raw), file.Lines) {
			hashes = append(hashes, text.QuotePath(file.Path)+" "+text.Sum(raw).String())
		}
	}
	if note := strings.Join(hashes, ", "); note != "" && bodyBytes+len(note) <= call.Budget {
		footer.Note("%s", note)
	}
}

func readSmall(ws *workspace.Workspace, name string) (raw []byte, ok bool) {
	path, err := ws.Resolve(name)
	if err != nil {
		return nil, false
	}
	small := func(file *workspace.File) bool { return file.Size() <= registry.MaxHashedBytes }
	file, _ := ws.OpenIf(path, small) // a file that cannot be opened has no hash
	if file == nil {
		return nil, false
	}
	defer file.Close()
	if !small(file) {
		return nil, false
	}
	raw, err = file.ReadAll(name)
	return raw, err == nil
}

// holds reports whether a text has every line as it was shown. The file is read again for its hash,
// and may have been saved in between.
func holds(content []byte, lines []Line) bool {
	byNumber := func(a, b Line) int { return a.Line - b.Line }
	number := 1
	for _, shown := range slices.SortedFunc(slices.Values(lines), byNumber) {
		for ; number < shown.Line; number++ {
			_, content, _ = bytes.Cut(content, []byte{'\n'})
		}
		line := content
		if end := bytes.IndexByte(content, '\n'); end >= 0 {
			line = content[:end+1]
		}
		whole := MarkCuts(text.TrimEOL(line), false, false)
		part := strings.TrimSuffix(strings.TrimPrefix(shown.Text, "…"), "…")
		if len(line) == 0 || whole != shown.Text && (part == shown.Text || !strings.Contains(whole, part)) {
			return false
		}
	}
	return true
}
