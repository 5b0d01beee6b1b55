// Package symbollist is the reply of the tools that list definitions, whether a parser or a language
// server found them. A Page prints each symbol as it arrives to measure it, and charges it to a
// hits.Page, so that definitions and uses share one budget and one skip count.
package symbollist

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/syntax"
	"paddock/internal/syntax/document"
	"paddock/internal/syntax/notebook"
	"paddock/internal/text"
	"paddock/internal/tools/hits"
)

// List is the result of ast_symbols and lsp_symbols.
type List struct {
	// Name and Kind are what was looked for. Without either, Files are outlines.
	Name string `json:"name,omitempty"`
	Kind string `json:"kind,omitempty"`
	// Folders open a map.
	Folders []Folder    `json:"folders,omitempty"`
	Files   []File      `json:"files,omitempty"`
	Uses    []hits.File `json:"uses,omitempty"`
	registry.Footer
}

// Folder is a folder, with the number of files in it and below it.
type Folder struct {
	Path  string `json:"path"`
	Files int    `json:"files"`
}

// File holds the listed symbols of one file.
type File struct {
	Path    string   `json:"path"`
	Symbols []Symbol `json:"symbols,omitempty"`
}

// Symbol is one definition.
type Symbol struct {
	Name      string `json:"name"`
	Qualified string `json:"qualified"`
	Kind      string `json:"kind"`
	Signature string `json:"signature"`
	Line      int    `json:"line"`
	EndLine   int    `json:"end_line"`
	Depth     int    `json:"depth,omitempty"`
}

func (l List) Text() string {
	var out []byte
	var above []string
	for _, folder := range l.Folders {
		for len(above) > 0 && !strings.HasPrefix(folder.Path, above[len(above)-1]) {
			above = above[:len(above)-1]
		}
		name := folder.Path + "/"
		if len(above) > 0 {
			name = name[len(above[len(above)-1]):]
		}
		out = fmt.Appendf(out, "%s%s %d\n", strings.Repeat("  ", len(above)), text.QuotePath(name), folder.Files)
		above = append(above, folder.Path+"/")
	}
	if len(l.Folders) > 0 && len(l.Files) > 0 {
		out = append(out, '\n')
	}
	for _, file := range l.Files {
		out = append(slices.Grow(out, len(file.Symbols)*usualSymbolLine), text.QuotePath(file.Path)+"\n"...)
		previous := 0
		for i := range file.Symbols {
			start := len(out)
			// The names of one declaration, as in "var a, b int", share its line.
			out = file.Symbols[i].appendTo(out, l.Name != "" || l.Kind != "")
			if i > 0 && bytes.Equal(out[previous:start], out[start:]) {
				out = out[:start]
			} else {
				previous = start
			}
		}
	}
	if len(l.Uses) > 0 {
		out = append(out, UsesHeading+hits.List{Files: l.Uses}.Text()...)
	}
	return string(out)
}

const (
	// UsesHeading stands between the definitions and the uses.
	UsesHeading     = "uses:\n"
	usualSymbolLine = 64
)

// appendTo prints the symbol, alone or in an outline. There the indent says whose it is, and a
// signature that has a keyword says what it is.
func (s *Symbol) appendTo(out []byte, alone bool) []byte {
	for i := 0; i < s.Depth && !alone; i++ {
		out = append(out, "  "...)
	}
	out = strconv.AppendInt(out, int64(s.Line), 10)
	if s.EndLine > s.Line {
		out = strconv.AppendInt(append(out, '-'), int64(s.EndLine), 10)
	}
	switch first, _, _ := strings.Cut(s.Signature, " "); {
	case alone:
		out = fmt.Appendf(out, " %s %s:", s.Kind, s.Qualified)
	case document.IsKind(syntax.Kind(s.Kind)) || syntax.Kind(s.Kind) == notebook.CellKind:
	case syntax.IndexWord([]byte(text.Clip(s.Signature, len(s.Name)+1)), s.Name, 0) == 0 || strings.HasSuffix(first, ",") && syntax.Kind(s.Kind).IsValue():
		out = append(append(out, ' '), s.Kind...)
	}
	return append(append(append(out, ' '), s.Signature...), '\n')
}

// Size gives the bytes that the symbol takes in an outline.
func (s *Symbol) Size() int { return len(s.appendTo(nil, false)) }

// Page collects the symbols of one reply.
type Page struct {
	// Files are the symbols that fitted.
	Files []File

	items   *hits.Page
	alone   bool
	scratch []byte
}

// NewPage counts symbols as items of a page. With alone they are search results, not an outline.
func NewPage(items *hits.Page, alone bool) *Page { return &Page{items: items, alone: alone} }

// Add lists a symbol, and returns false once the page is full.
func (p *Page) Add(path string, symbol *syntax.Symbol) bool {
	if p.items.PassOver() {
		return !p.items.Full
	}
	listed := Symbol{
		Name: symbol.Name, Qualified: symbol.Qualified, Kind: string(symbol.Kind), Signature: symbol.Signature,
		Line: symbol.Line, EndLine: symbol.EndLine, Depth: symbol.Depth,
	}
	p.scratch = listed.appendTo(p.scratch[:0], p.alone)
	size, newFile := len(p.scratch), len(p.Files) == 0 || p.Files[len(p.Files)-1].Path != path
	if newFile {
		size += len(text.QuotePath(path)) + 1
	}
	if !p.items.Reserve(size) {
		return false
	}
	if newFile {
		p.Files = append(p.Files, File{Path: path})
	}
	file := &p.Files[len(p.Files)-1]
	file.Symbols = append(file.Symbols, listed)
	return true
}

// MaxName is the longest name, in bytes, that can be looked up.
const MaxName = 1000

// CheckName refuses what cannot name a symbol. The empty name passes: it asks for all.
func CheckName(name string) error {
	if len(name) > MaxName || strings.ContainsAny(name, "\r\n") || name != "" && syntax.ParseSymbolName(name).Last() == "" {
		return fault.New(fault.InvalidArgument, "%q is not a name", text.Clip(name, 60)).WithHint("write it as name or Type.method")
	}
	return nil
}
