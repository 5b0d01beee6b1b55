// Package wire decodes what language servers send, as the Language Server Protocol 3.17 defines it
// under "Basic JSON Structures" and "Language Features".
//
// Requests are built from go.lsp.dev/protocol. Its result types reject a whole reply over one field
// that a real server gets wrong, so these hold only the fields that Paddock reads, and fold each of
// the protocol's unions into one shape.
package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"paddock/internal/text"
)

// OneOrMany is a list that a server may send as its only element.
type OneOrMany[T any] []T

// UnmarshalJSON accepts each form.
func (list *OneOrMany[T]) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) || string(data) == "null" {
		return json.Unmarshal(data, (*[]T)(list))
	}
	*list = make([]T, 1)
	return json.Unmarshal(data, &(*list)[0])
}

// Location is a Location or a LocationLink.
type Location struct {
	URI   string
	Range protocol.Range
}

// UnmarshalJSON accepts each form.
func (location *Location) UnmarshalJSON(data []byte) error {
	var either struct {
		URI, TargetURI              string
		Range, TargetSelectionRange protocol.Range
	}
	err := json.Unmarshal(data, &either)
	*location = Location{either.URI, either.Range}
	if either.TargetURI != "" {
		*location = Location{either.TargetURI, either.TargetSelectionRange}
	}
	return err
}

// Markup is a string, a MarkedString or MarkupContent.
type Markup struct{ Value string }

// UnmarshalJSON accepts each form.
func (markup *Markup) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &markup.Value)
	}
	return json.Unmarshal(data, (*struct{ Value string })(markup))
}

// Symbol is a DocumentSymbol, SymbolInformation or CallHierarchyItem.
type Symbol struct {
	Name, Detail, ContainerName, URI string
	Kind                             int
	Range, SelectionRange            protocol.Range
	Location                         Location
	Children                         []Symbol
	// KindName stands in for Kind where a server has its own words.
	KindName string `json:"-"`
}

// Diagnostic is the protocol's Diagnostic. Its code is a number or a string.
type Diagnostic struct {
	Range    protocol.Range
	Severity int
	Code     json.RawMessage
	Message  string
	// Raw is all that the server sent, which a request for the diagnostic's fixes must give back.
	Raw json.RawMessage `json:"-"`
}

// UnmarshalJSON keeps Raw.
func (diagnostic *Diagnostic) UnmarshalJSON(data []byte) error {
	type fields Diagnostic
	diagnostic.Raw = bytes.Clone(data)
	return json.Unmarshal(data, (*fields)(diagnostic))
}

// CodeAction is a CodeAction, or a Command, which has only a title here. No command is ever run.
type CodeAction struct {
	Title, Kind string
	// Edit is nil if it is left to codeAction/resolve, or if a command would do the work.
	Edit     *WorkspaceEdit
	Disabled *struct{}
	Data     json.RawMessage
}

// WorkspaceEdit is the protocol's WorkspaceEdit, in either of its forms.
type WorkspaceEdit struct {
	Changes         map[string][]protocol.TextEdit
	DocumentChanges []struct {
		// Kind is set when a file is to be created, renamed or deleted.
		Kind         string
		TextDocument struct{ URI string }
		Edits        []protocol.TextEdit
	}
}

// Canonical gives one spelling to a URI that servers escape in different ways. It is empty for
// anything but a file's.
func Canonical(raw string) uri.URI {
	if parsed, err := uri.Parse(raw); err == nil && parsed.IsFile() {
		return parsed
	}
	return ""
}

// SymbolKind names a value of the protocol's SymbolKind.
func SymbolKind(kind int) string {
	names := strings.Fields(`file module namespace package class method property field constructor enum interface function
		variable constant string number boolean array object key null member struct event operator type_parameter`)
	if kind < 1 || kind > len(names) {
		return "symbol"
	}
	return names[kind-1]
}

// OneLine keeps a server's words from passing for lines of a reply.
func OneLine(message string) string {
	const limit = 600
	message = strings.Join(strings.Fields(message), " ")
	if len(message) > limit {
		return text.Clip(message, limit) + "…"
	}
	return message
}

// Span is the whole declaration, whichever form the symbol came in.
func (node Symbol) Span() protocol.Range { return cmp.Or(node.Range, node.Location.Range) }
