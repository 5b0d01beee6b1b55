package lsp

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// These types read what servers send. The protocol package's own refuse a whole reply over one
// field that a real server gets wrong.

// oneOrMany is a list that a server may send as its only element.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) || string(data) == "null" {
		return json.Unmarshal(data, (*[]T)(list))
	}
	*list = make([]T, 1)
	return json.Unmarshal(data, &(*list)[0])
}

// wireLocation is a Location or a LocationLink.
type wireLocation struct {
	URI   string
	Range protocol.Range
}

func (location *wireLocation) UnmarshalJSON(data []byte) error {
	var either struct {
		URI, TargetURI              string
		Range, TargetSelectionRange protocol.Range
	}
	err := json.Unmarshal(data, &either)
	*location = (wireLocation{either.URI, either.Range})
	if either.TargetURI != "" {
		*location = wireLocation{either.TargetURI, either.TargetSelectionRange}
	}
	return err
}

// wireMarkup is a string, a MarkedString or MarkupContent.
type wireMarkup struct{ Value string }

func (markup *wireMarkup) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &markup.Value)
	}
	return json.Unmarshal(data, (*struct{ Value string })(markup))
}

// wireSymbol is a DocumentSymbol, SymbolInformation or CallHierarchyItem.
type wireSymbol struct {
	Name, Detail, ContainerName, URI string
	Kind                             int
	Range, SelectionRange            protocol.Range
	Location                         wireLocation
	Children                         []wireSymbol
	// KindName stands in for Kind where a server has its own words.
	KindName string `json:"-"`
}

type wireDiagnostic struct {
	Range    protocol.Range
	Severity int
	Code     json.RawMessage
	Message  string
}

type wireWorkspaceEdit struct {
	Changes         map[string][]protocol.TextEdit
	DocumentChanges []struct {
		// Kind is set when a file is to be created, renamed or deleted.
		Kind         string
		TextDocument struct{ URI string }
		Edits        []protocol.TextEdit
	}
}

// canonical gives one spelling to a URI that servers escape in different ways. It is empty for
// anything but a file's.
func canonical(raw string) uri.URI {
	if parsed, err := uri.Parse(raw); err == nil && parsed.IsFile() {
		return parsed
	}
	return ""
}

func symbolKind(kind int) string {
	names := strings.Fields(`file module namespace package class method property field constructor enum interface function
		variable constant string number boolean array object key null member struct event operator type_parameter`)
	if kind < 1 || kind > len(names) {
		return "symbol"
	}
	return names[kind-1]
}

// clientCapabilities promises only what signals.handle answers.
func clientCapabilities(d dialect) Options {
	allKinds := Options{"valueSet": []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26}}
	links := Options{"linkSupport": true}
	document := Options{
		"synchronization": Options{}, "references": Options{}, "callHierarchy": Options{}, "rename": Options{},
		"definition": links, "typeDefinition": links, "implementation": links,
		"hover":          Options{"contentFormat": []string{"plaintext", "markdown"}},
		"documentSymbol": Options{"hierarchicalDocumentSymbolSupport": true, "symbolKind": allKinds},
	}
	if d.diagnose == nil {
		document["diagnostic"] = Options{"dynamicRegistration": true}
		document["publishDiagnostics"] = Options{"versionSupport": true}
	}
	return Options{
		"general":      Options{"positionEncodings": []string{"utf-16"}},
		"window":       Options{"workDoneProgress": true},
		"experimental": Options{"serverStatusNotification": true},
		"textDocument": document,
		"workspace": Options{
			"configuration": true, "workspaceFolders": true,
			"symbol":                Options{"symbolKind": allKinds},
			"workspaceEdit":         Options{"documentChanges": true},
			"didChangeWatchedFiles": Options{"dynamicRegistration": true, "relativePatternSupport": true},
		},
	}
}
