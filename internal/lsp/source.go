package lsp

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/lsp/servers"
	"paddock/internal/text"
	"paddock/internal/workspace"
)

// Source is one version of a file, with the means to convert between its bytes and a server's positions.
type Source struct {
	Path workspace.Path
	// Text is decoded and has no byte-order mark.
	Text []byte

	raw    []byte
	uri    uri.URI
	server *servers.Definition
	// starts are the offsets of the lines as the server counts them, found when first needed.
	starts []int
	// widths has the columns that each placeholder stands for. They count while onDisk says that the
	// server has the real file, and not our text.
	widths map[string]int
	onDisk func() bool
}

// Target is a place in a source file, as a byte offset into its Text.
type Target struct {
	Source *Source
	Offset int
}

// Place is a position as replies give it: from 1, in LF-ended lines and in characters.
type Place struct {
	Path         string
	Line, Column int
	// Text is the whole line, and Start the position's byte offset in it.
	Text  []byte
	Start int
	// Offset is its byte offset in the text of Source.
	Source *Source
	Offset int
}

func load(ws *workspace.Workspace, path workspace.Path, server *servers.Definition) (*Source, error) {
	file, err := ws.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	raw, err := file.ReadAll(path.String())
	if err != nil {
		return nil, err
	}
	content, ok := text.Decode(raw)
	if !ok {
		return nil, text.NotText(raw).About(text.QuotePath(path.String()))
	}
	return &Source{Path: path, Text: content, raw: raw, uri: uri.File(ws.Abs(path)), server: server, widths: workspace.SecretsOf(file).Widths()}, nil
}

// Hash is the version of the file that Text came from.
func (s *Source) Hash() text.Hash { return text.Sum(s.raw) }

func (s *Source) lineStarts() []int {
	if s.starts != nil {
		return s.starts
	}
	breaks := "\n"
	for _, other := range s.server.LineBreaks {
		if bytes.ContainsRune(s.Text, other) {
			breaks += string(other)
		}
	}
	s.starts = []int{0}
	for at := 0; ; {
		next := bytes.IndexAny(s.Text[at:], breaks)
		if next < 0 {
			return s.starts
		}
		_, size := utf8.DecodeRune(s.Text[at+next:])
		if bytes.HasPrefix(s.Text[at+next:], []byte("\r\n")) {
			size = 2
		}
		at += next + size
		s.starts = append(s.starts, at)
	}
}

// offset converts a server's position, which counts UTF-16 code units (LSP 3.17, "Position"). One
// past the end of its line or file means that end.
func (s *Source) offset(position protocol.Position) int {
	starts := s.lineStarts()
	if int(position.Line) >= len(starts) {
		return len(s.Text)
	}
	at, end := starts[position.Line], len(s.Text)
	if int(position.Line)+1 < len(starts) {
		end = at + len(bytes.TrimRight(s.Text[at:starts[position.Line+1]], "\r\n"+s.server.LineBreaks))
	}
	for units := 0; at < end && units < int(position.Character); {
		size, width := s.columnAt(at)
		at, units = at+size, units+width
	}
	return at
}

// columnAt gives the bytes of the character or placeholder at an offset, and the server's columns for it.
func (s *Source) columnAt(at int) (size, units int) {
	if s.Text[at] == '<' && len(s.widths) > 0 && s.onDisk != nil && s.onDisk() {
		size = bytes.IndexByte(s.Text[at:], '>') + 1
		if units, masked := s.widths[string(s.Text[at:at+size])]; masked {
			return size, units
		}
	}
	r, size := utf8.DecodeRune(s.Text[at:])
	return size, utf16.RuneLen(r)
}

func (s *Source) position(offset int) protocol.Position {
	starts := s.lineStarts()
	line, exact := slices.BinarySearch(starts, offset)
	if !exact {
		line--
	}
	units := 0
	for _, r := range string(s.Text[starts[line]:offset]) {
		units += utf16.RuneLen(r)
	}
	return protocol.Position{Line: uint32(line), Character: uint32(units)}
}

func (s *Source) textOf(span protocol.Range) string {
	start := s.offset(span.Start)
	return string(s.Text[start:max(start, s.offset(span.End))])
}

// PlaceOf describes a byte offset.
func (s *Source) PlaceOf(offset int) Place {
	start := bytes.LastIndexByte(s.Text[:offset], '\n') + 1
	line, _, _ := bytes.Cut(s.Text[start:], []byte("\n"))
	line = bytes.TrimSuffix(line, []byte("\r"))
	return Place{
		Path: s.Path.String(), Line: bytes.Count(s.Text[:start], []byte("\n")) + 1,
		Column: utf8.RuneCount(s.Text[start:offset]) + 1, Text: line, Start: min(offset-start, len(line)),
		Source: s, Offset: offset,
	}
}

func (s *Source) place(position protocol.Position) Place { return s.PlaceOf(s.offset(position)) }

// wireText replaces each invalid byte with one character, as offset and position count it.
func (s *Source) wireText() string {
	if utf8.Valid(s.Text) {
		return string(s.Text)
	}
	return string(bytes.Runes(s.Text))
}

// Name is the identifier at the target, or empty.
func (t Target) Name() string {
	before, after := t.Source.Text[:t.Offset], t.Source.Text[t.Offset:]
	start := len(bytes.TrimRightFunc(before, IsNameCharacter))
	end := len(t.Source.Text) - len(bytes.TrimLeftFunc(after, IsNameCharacter))
	return string(t.Source.Text[start:end])
}

func (t Target) params() protocol.TextDocumentPositionParams {
	return protocol.TextDocumentPositionParams{TextDocument: t.Source.identifier(), Position: t.Source.position(t.Offset)}
}

func (s *Source) identifier() protocol.TextDocumentIdentifier {
	return protocol.TextDocumentIdentifier{URI: s.uri}
}

// IsNameCharacter reports whether r can be part of an identifier in the common languages.
func IsNameCharacter(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || strings.ContainsRune("_$", r)
}
