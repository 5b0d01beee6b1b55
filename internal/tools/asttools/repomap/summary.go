// Package repomap chooses what a map of a repository shows: its main folders, and the definitions that
// the rest of the code leans on most. It opens nothing and parses nothing; package lexical reads the text.
//
// A definition scores for each file that mentions its name. A name alone proves little, since "get" and
// "name" stand everywhere. So a mention counts in full only where the file can see the definition: it
// imports its module, shares its package, or names the type that it belongs to. Other mentions, which
// may come through a re-export, count only for a distinctive name, and at most double the score.
package repomap

import (
	"bytes"
	"hash/crc32"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"paddock/internal/lexical"
	"paddock/internal/syntax"
	"paddock/internal/text"
)

const (
	maxDefinitions = 500
	maxSignature   = 110
)

// word is the hash of a name.
type word uint32

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

func wordOf(name []byte) word { return word(crc32.Checksum(name, castagnoli())) }

// asMember is the word for a name that follows ".", "::" or "->".
func (w word) asMember() word { return ^w }

// Summary is what a map needs of one version of a file. It never changes.
type Summary struct {
	Path        string
	language    *lexical.Language
	generated   bool
	definitions []Definition
	// mentions and imports are sorted. module is what another file's imports call this one.
	mentions, imports []word
	module            word
}

// Definition is a type, function or value that other files can name.
type Definition struct {
	Name, Owner, Signature string
	Kind                   lexical.Kind
	Line, EndLine          int
	name, owner            word
}

func (d *Definition) isMember() bool { return d.Owner != "" && d.Kind != lexical.Type }

// Size gives about how much memory the summary holds.
func (s *Summary) Size() int {
	size := len(s.Path) + int(unsafe.Sizeof(*s)) + 4*(len(s.mentions)+len(s.imports)) + cap(s.definitions)*int(unsafe.Sizeof(Definition{}))
	for i := range s.definitions {
		size += len(s.definitions[i].Name) + len(s.definitions[i].Owner) + len(s.definitions[i].Signature)
	}
	return size
}

// Summarise reads the UTF-8 text of a file that lexical knows. It keeps none of content.
func Summarise(name string, content []byte) *Summary {
	s := &Summary{Path: name, language: lexical.ForPath(name), generated: lexical.IsGenerated(content)}
	if s.generated {
		return s
	}
	// Most words repeat, and a small table of the latest spares sorting them.
	var recent [2048]word
	note := func(w word) {
		if slot := &recent[w%word(len(recent))]; *slot != w {
			*slot, s.mentions = w, append(s.mentions, w)
		}
	}
	for identifier := range s.language.Identifiers(content) {
		if len(identifier) < 2 {
			continue
		}
		w := wordOf(identifier)
		note(w)
		// An identifier is a part of content, so its capacity tells where it starts.
		if at := cap(content) - cap(identifier); at > 0 && (content[at-1] == '.' || content[at-1] == ':' || content[at-1] == '>') {
			note(w.asMember())
		}
	}
	s.mentions, s.imports, s.module = sorted(s.mentions), sorted(importsOf(name, content)), moduleOf(name, content)
	s.define(content)
	return s
}

func sorted(words []word) []word {
	slices.Sort(words)
	return slices.Clone(slices.Compact(words))
}

func has(words []word, w word) bool {
	_, found := slices.BinarySearch(words, w)
	return found
}

func (s *Summary) define(content []byte) {
	hiddenUntil, places := 0, map[[2]word]int{}
	for _, d := range s.language.AppendDefinitions(nil, content) {
		if d.Start < hiddenUntil || d.Kind == lexical.Extension || d.Kind == lexical.Value && d.Depth > 0 {
			continue
		}
		if d.Kind != lexical.Type {
			hiddenUntil = d.End
		}
		signature := signatureOf(d, content)
		if isNamespace(signature) || len(d.Name) > maxSignature || len(d.Owner) > maxSignature {
			continue
		}
		next := Definition{string(d.Name), string(d.Owner), signature, d.Kind, d.Line, d.EndLine, wordOf(d.Name), wordOf(d.Owner)}
		// Of overloads, the longest stands for all.
		switch at, known := places[[2]word{next.owner, next.name}]; {
		case !known && len(s.definitions) < maxDefinitions:
			places[[2]word{next.owner, next.name}], s.definitions = len(s.definitions), append(s.definitions, next)
		case known && next.EndLine-next.Line > s.definitions[at].EndLine-s.definitions[at].Line:
			s.definitions[at] = next
		}
	}
	s.definitions = slices.Clone(s.definitions)
}

func signatureOf(d lexical.Definition, content []byte) string {
	signature := syntax.SignatureAt(content, d.At, d.End)
	for _, comment := range []string{" # ", " // "} {
		signature, _, _ = strings.Cut(signature, comment)
	}
	if d.Kind == lexical.Value && d.EndLine > d.Line {
		signature, _, _ = strings.Cut(signature, " = ")
	}
	signature = strings.TrimRight(signature, ":< ")
	if len(signature) > maxSignature {
		return text.Clip(signature, maxSignature) + "…"
	}
	return signature
}

func isNamespace(signature string) bool {
	return strings.HasPrefix(strings.TrimPrefix(signature, "export "), "namespace ") || strings.HasPrefix(signature, "mod ") ||
		strings.HasPrefix(signature, "pub") && strings.Contains(signature, " mod ")
}

// moduleOf names a Go package at the root, whose folder has no name here, by its clause.
func moduleOf(name string, content []byte) word {
	if module := lexical.ModuleOf(name); module != "." {
		return wordOf([]byte(module))
	}
	_, clause, _ := bytes.Cut(append([]byte{'\n'}, text.Clip(content, 16<<10)...), []byte("\npackage "))
	return wordOf(clause[:max(0, bytes.IndexAny(clause, " \r\n"))])
}

// importsOf gives the modules that a file's imports may name.
func importsOf(name string, content []byte) (modules []word) {
	for statement := range lexical.Imports(name, content) {
		quote := bytes.IndexAny(statement, `"'<`)
		if quote < 0 {
			for part := range bytes.FieldsFuncSeq(statement, func(r rune) bool { return r < utf8.RuneSelf && !syntax.IsWordByte(byte(r)) }) {
				modules = append(modules, wordOf(part))
			}
			continue
		}
		target := string(statement[quote+1:])
		target = target[:max(0, strings.IndexAny(target, `"'>`))]
		// What follows a dot is an extension, or in Lua the module.
		base, extension := path.Base(target), path.Ext(target)
		for _, module := range []string{base, strings.TrimSuffix(base, extension), strings.TrimPrefix(extension, "."), path.Base(path.Dir(target)) + "/" + base} {
			modules = append(modules, wordOf([]byte(module)))
		}
	}
	return modules
}
