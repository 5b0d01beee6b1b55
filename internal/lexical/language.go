// Package lexical finds what a source file defines and mentions, without parsing it. It is for work
// on a whole tree, where tree-sitter is too slow, and it opens nothing.
//
// Like ctags, it knows a definition by how its line starts. It knows nesting by indentation, and
// steps over comments and strings. So it is right for code that is laid out in the usual way, and
// never fails on code that is not.
package lexical

import (
	"path"
	"strings"
)

// Language is how one family of languages writes comments, strings and definitions.
type Language struct {
	// lineComment starts a comment. With "//", there are /* comments */ too.
	lineComment string
	// tripleQuotes and backquotes are strings that span lines.
	tripleQuotes, backquotes bool
	// ticks means that a single quote may stand alone, as in Rust's lifetimes.
	ticks bool
	// bare means that functions or methods have no keyword: their name stands before a parenthesis.
	bare bool
	// script means that functions are also values, as in JavaScript.
	script bool
	// assigns means that NAME = VALUE at the top level is a definition.
	assigns bool
}

var (
	golang     = &Language{lineComment: "//", backquotes: true}
	python     = &Language{lineComment: "#", tripleQuotes: true, assigns: true}
	javaScript = &Language{lineComment: "//", backquotes: true, bare: true, script: true}
	cFamily    = &Language{lineComment: "//", tripleQuotes: true, bare: true}
	keyworded  = &Language{lineComment: "//", tripleQuotes: true, ticks: true}
	php        = &Language{lineComment: "//"}
	hashed     = &Language{lineComment: "#", assigns: true}
	shell      = &Language{lineComment: "#", bare: true}
	dashed     = &Language{lineComment: "--", ticks: true}
)

// ForPath gives the language of a file by its slash-separated name, or nil if it is not code.
func ForPath(name string) *Language {
	switch strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) {
	case "go":
		return golang
	case "py", "pyi", "pyx", "pxd", "bzl", "ex", "exs", "jl":
		return python
	case "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro":
		return javaScript
	case "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "cu", "m", "mm", "java", "cs", "dart", "groovy":
		return cFamily
	case "rs", "kt", "kts", "swift", "scala", "zig", "proto", "sol", "fs":
		return keyworded
	case "php":
		return php
	case "rb", "rake", "pl", "pm", "r", "cr", "nim", "ps1":
		return hashed
	case "sh", "bash", "zsh":
		return shell
	case "lua", "hs", "elm":
		return dashed
	}
	return nil
}
