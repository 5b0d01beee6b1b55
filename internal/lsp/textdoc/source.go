// Package textdoc is a file as a language server sees it (LSP 3.17, "Text Documents"): read through the
// workspace's policy, masked and decoded, with the conversions between its bytes, the server's
// positions and the lines and columns of a reply.
package textdoc

import (
	"bytes"
	"cmp"
	"path/filepath"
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
	"paddock/internal/workspace/deps"
)

// Source is one version of a file, with the means to convert between its bytes and a server's positions.
type Source struct {
	// Path is unset for an External source, which is a dependency's file outside the workspace.
	Path     workspace.Path
	External bool
	// Text is decoded and has no byte-order mark.
	Text []byte

	// Raw is the masked file before decoding.
	Raw    []byte
	URI    uri.URI
	Server *servers.Definition
	// OnDisk reports whether the server has the real file, and not Text.
	OnDisk func() bool

	// absolute is the path of an External source.
	absolute string
	// starts are the offsets of the lines as the server counts them, found when first needed.
	starts []int
	// widths has the columns that each placeholder stands for. They count while OnDisk holds.
	widths map[string]int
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

// Load reads a file for a server.
func Load(ws *workspace.Workspace, path workspace.Path, server *servers.Definition) (*Source, error) {
	file, err := ws.Open(path)
	if err != nil {
		return nil, err
	}
	return read(file, &Source{Path: path, URI: uri.File(ws.Abs(path)), Server: server})
}

// LoadExternal is Load for a dependency's file.
func LoadExternal(dependency deps.File, server *servers.Definition) (*Source, error) {
	file, err := dependency.Open()
	if err != nil {
		return nil, err
	}
	return read(file, &Source{External: true, absolute: dependency.Name, URI: uri.File(filepath.FromSlash(dependency.Name)), Server: server})
}

func read(file *workspace.File, source *Source) (*Source, error) {
	defer file.Close()
	raw, err := file.ReadAll(source.Name())
	if err != nil {
		return nil, err
	}
	content, ok := text.Decode(raw)
	if !ok {
		return nil, text.NotText(raw).About(text.QuotePath(source.Name()))
	}
	source.Text, source.Raw, source.widths = content, raw, workspace.SecretsOf(file).Widths()
	return source, nil
}

// Name is the file's path as replies give it.
func (s *Source) Name() string { return cmp.Or(s.absolute, s.Path.String()) }

// SetServer has positions counted as by the server that was chosen for the file's project.
func (s *Source) SetServer(server *servers.Definition) { s.Server, s.starts = server, nil }

// HasSecrets reports whether anything is masked in Text.
func (s *Source) HasSecrets() bool { return len(s.widths) > 0 }

// Hash is the version of the file that Text came from.
func (s *Source) Hash() text.Hash { return text.Sum(s.Raw) }

func (s *Source) lineStarts() []int {
	if s.starts != nil {
		return s.starts
	}
	breaks := "\n"
	for _, other := range s.Server.LineBreaks {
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

// Offset converts a server's position, which counts UTF-16 code units (LSP 3.17, "Position"). One
// past the end of its line or file means that end.
func (s *Source) Offset(position protocol.Position) int {
	starts := s.lineStarts()
	if int(position.Line) >= len(starts) {
		return len(s.Text)
	}
	at, end := starts[position.Line], len(s.Text)
	if int(position.Line)+1 < len(starts) {
		end = at + len(bytes.TrimRight(s.Text[at:starts[position.Line+1]], "\r\n"+s.Server.LineBreaks))
	}
	for units := 0; at < end && units < int(position.Character); {
		size, width := s.columnAt(at)
		at, units = at+size, units+width
	}
	return at
}

// columnAt gives the bytes of the character or placeholder at an offset, and the server's columns for it.
func (s *Source) columnAt(at int) (size, units int) {
	if s.Text[at] == '<' && len(s.widths) > 0 && s.OnDisk != nil && s.OnDisk() {
		size = bytes.IndexByte(s.Text[at:], '>') + 1
		if units, masked := s.widths[string(s.Text[at:at+size])]; masked {
			return size, units
		}
	}
	r, size := utf8.DecodeRune(s.Text[at:])
	return size, utf16.RuneLen(r)
}

// Position converts a byte offset for the server.
func (s *Source) Position(offset int) protocol.Position {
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

// TextOf gives the text in a server's range.
func (s *Source) TextOf(span protocol.Range) string {
	start := s.Offset(span.Start)
	return string(s.Text[start:max(start, s.Offset(span.End))])
}

// PlaceOf describes a byte offset.
func (s *Source) PlaceOf(offset int) Place {
	start := bytes.LastIndexByte(s.Text[:offset], '\n') + 1
	line, _, _ := bytes.Cut(s.Text[start:], []byte("\n"))
	line = bytes.TrimSuffix(line, []byte("\r"))
	return Place{
		Path: s.Name(), Line: bytes.Count(s.Text[:start], []byte("\n")) + 1,
		Column: utf8.RuneCount(s.Text[start:offset]) + 1, Text: line, Start: min(offset-start, len(line)),
		Source: s, Offset: offset,
	}
}

// PlaceAt describes a server's position.
func (s *Source) PlaceAt(position protocol.Position) Place { return s.PlaceOf(s.Offset(position)) }

// WireText replaces each invalid byte with one character, as Offset and Position count it.
func (s *Source) WireText() string {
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

// Params names the target in a request.
func (t Target) Params() protocol.TextDocumentPositionParams {
	return protocol.TextDocumentPositionParams{TextDocument: t.Source.Identifier(), Position: t.Source.Position(t.Offset)}
}

// Identifier names the file in a request.
func (s *Source) Identifier() protocol.TextDocumentIdentifier {
	return protocol.TextDocumentIdentifier{URI: s.URI}
}

// IsNameCharacter reports whether r can be part of an identifier in the common languages.
func IsNameCharacter(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || strings.ContainsRune("_$", r)
}

// ComparePlaces orders by path, then by position.
func ComparePlaces(a, b Place) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}
