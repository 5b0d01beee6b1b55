package hostfile

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"paddock/internal/text"
)

// entryName is the key of Paddock's entry.
const entryName = "paddock"

// table is a parsed object or table. It is untyped because the rest of the file is the host's.
type table = map[string]any

// syntax edits one format's text. A path is a list of keys, and a value is a string, a list of them
// or an empty table.
type syntax interface {
	parse(doc []byte) (table, error)
	// set makes the tables on the way, and remove needs the path to exist.
	set(doc []byte, path []string, value any) ([]byte, error)
	remove(doc []byte, path []string) ([]byte, error)
}

// Merged is a file with the entry in it.
type Merged struct {
	Content []byte
	// Earlier is the command line of the entry that was there, if any.
	Earlier []string
	// Kept and Dropped name what else that entry had.
	Kept, Dropped []string
	// OffBy is the kept key that turns the entry off, if any.
	OffBy string
}

// Merge gives a file's content with an entry that runs the command line. With no content it gives the
// entry alone. An earlier entry that spells out the workspace's path was written on this machine.
func (h Host) Merge(content []byte, commandLine []string, workspace string) (merged Merged, err error) {
	if err := h.checkWords(commandLine); err != nil {
		return merged, err
	}
	if !utf8.ValidString(strings.Join(commandLine, " ")) {
		return merged, errors.New("a path in the entry is not valid UTF-8")
	}
	merged.Content, err = text.FormatOf(content).Edit(content, func(doc []byte) ([]byte, error) {
		e := &editor{syntax: jsonc{}, doc: doc}
		if h.isTOML {
			e.syntax = tomlText{}
		}
		err := h.edit(e, commandLine, workspace, &merged)
		return e.doc, err
	})
	return merged, err
}

func (h Host) edit(e *editor, commandLine []string, workspace string, merged *Merged) (err error) {
	e.want, err = e.parse(e.doc)
	if err != nil {
		return err
	}
	e.entry = h.entryIn(e.want)
	for depth := 1; depth <= len(e.entry); depth++ {
		if value := lookUp(e.want, e.entry[:depth]); value != nil && reflect.TypeOf(value) != reflect.TypeFor[table]() {
			return fmt.Errorf("%s is not a table of keys", strings.Join(e.entry[:depth], "."))
		}
	}
	earlier, _ := lookUp(e.want, e.entry).(table)
	merged.Earlier = append(stringsIn(earlier["command"]), stringsIn(earlier["args"])...)
	if nested, ok := earlier["command"].(table); ok { // as Zed once had it
		merged.Earlier = append(stringsIn(nested["path"]), stringsIn(nested["args"])...)
		variables, _ := nested["env"].(table)
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			e.put(variables[name], "env", name)
		}
	}
	foreign := h.InProject() && !slices.Contains(merged.Earlier, workspace)
	for _, key := range slices.Sorted(maps.Keys(earlier)) {
		h.review(e, key, earlier[key], foreign, merged)
	}
	if h.transport != "" {
		e.put(h.transport, "type")
	}
	if h.oneList {
		e.put(listOf(commandLine), "command")
	} else {
		e.put(commandLine[0], "command")
		e.put(listOf(commandLine[1:]), "args")
	}
	if h.needsEnv && earlier["env"] == nil {
		e.put(table{}, "env")
	}
	if e.err != nil {
		return e.err
	}
	if got, err := e.parse(e.doc); err != nil || !reflect.DeepEqual(got, e.want) {
		return errors.New("its layout cannot be edited without changing something else")
	}
	return nil
}

// entryIn gives the keys that lead to Paddock's entry in a file.
func (h Host) entryIn(file table) []string {
	plain, nested := []string{h.section, entryName}, []string{h.section, h.subsection, entryName}
	servers, found := lookUp(file, nested[:2]).(table)
	_, isServer := servers["type"].(string) // one that happens to have that name
	if h.subsection == "" || !found || isServer || servers[entryName] == nil && lookUp(file, plain) != nil {
		return plain
	}
	return nested
}

// remoteKeys would make a host connect to a URL in place of starting Paddock, or refuse the entry.
var remoteKeys = []string{
	"url", "httpUrl", "serverUrl", "tcp", "headers", "oauth", "http_headers", "env_http_headers", "bearer_token", "bearer_token_env_var",
}

// loaderVariable matches the variables by which a library gets into Paddock's own process.
var loaderVariable = text.LazyPattern(`^(LD_.*|DYLD_.*|GCONV_PATH)$`)

// placeVariable matches the variables in which even a bare word names a folder or a setting of Git.
var placeVariable = text.LazyPattern(`(?i)(PATH|HOME|ROOT|DIR|CACHE|PROFILE|APPDATA|PROXY)$|^(GIT_|TE?MP$)`)

// namesAPlace reports whether a variable may hold a path or an address. Those choose the programs that
// Paddock starts, the folders that its sandbox shows, and the hosts that "packages" stands for.
func namesAPlace(name string, value any) bool {
	return placeVariable().MatchString(name) || strings.ContainsAny(fmt.Sprint(value), `/\:~$%`)
}

// review keeps one key of an earlier entry unless it is in the way. In a project's file it also drops
// what a repository could have planted to run its own code, or to turn the host's questions off, and
// from a foreign entry, what would widen the sandbox.
func (h Host) review(e *editor, key string, value any, foreign bool, merged *Merged) {
	drop := func(path ...string) {
		e.drop(path...)
		merged.Dropped = append(merged.Dropped, strings.Join(path, "."))
	}
	switch {
	case key == "command", key == "args" && !h.oneList, key == "type" && (h.transport != "" || value == "stdio"):
	case key == "args", key == "type", slices.Contains(remoteKeys, key), h.InProject() && (key == "envFile" || key == "trust" && value == true):
		drop(key)
	case key == "env" || key == "environment":
		variables, _ := value.(table)
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			if h.InProject() && loaderVariable().MatchString(name) || foreign && namesAPlace(name, variables[name]) {
				drop(key, name)
			} else {
				merged.Kept = append(merged.Kept, key+"."+name)
			}
		}
	default:
		merged.Kept = append(merged.Kept, key)
		if key == "enabled" && value == false || key == "disabled" && value == true {
			merged.OffBy = key
		}
	}
}

// editor makes each change to the entry twice: in the text, and in what that should then parse to.
type editor struct {
	syntax
	entry []string
	doc   []byte
	want  table
	err   error
}

func (e *editor) put(value any, keys ...string) {
	path := slices.Concat(e.entry, keys)
	parent, key := e.want, path[len(path)-1]
	for _, name := range path[:len(path)-1] {
		if _, ok := parent[name].(table); !ok {
			parent[name] = table{}
		}
		parent = parent[name].(table)
	}
	if e.err == nil && !reflect.DeepEqual(parent[key], value) {
		parent[key] = value
		e.doc, e.err = e.set(e.doc, path, value)
	}
}

func (e *editor) drop(keys ...string) {
	path := slices.Concat(e.entry, keys)
	delete(lookUp(e.want, path[:len(path)-1]).(table), path[len(path)-1])
	if e.err == nil {
		e.doc, e.err = e.remove(e.doc, path)
	}
}

func lookUp(value any, path []string) any {
	for _, key := range path {
		parent, _ := value.(table)
		value = parent[key]
	}
	return value
}

func listOf(words []string) []any {
	list := make([]any, len(words))
	for i, word := range words {
		list[i] = word
	}
	return list
}

func stringsIn(value any) (words []string) {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	for _, item := range list {
		if word, ok := item.(string); ok {
			words = append(words, word)
		}
	}
	return words
}

func splice(doc []byte, start, end int, with string) []byte {
	return slices.Concat(doc[:start], []byte(with), doc[end:])
}

// replaceValue puts a rendered value in the place of another. A list takes over the comments that were
// inside, such as a flag that is commented out. tokens matches each string and each comment.
func replaceValue(doc []byte, start, end int, rendered string, tokens *regexp.Regexp) []byte {
	comments := slices.DeleteFunc(tokens.FindAllString(string(doc[start:end]), -1), func(token string) bool {
		return token[0] == '"' || token[0] == '\''
	})
	if items, isList := strings.CutPrefix(rendered, "["); isList && len(comments) > 0 {
		outer := newlineOf(doc) + indentAt(doc, start)
		lines := slices.Concat([]string{"["}, comments, []string{strings.TrimSuffix(items, "]")})
		rendered = strings.Join(lines, outer+"  ") + outer + "]"
	}
	return splice(doc, start, end, rendered)
}

// newlineOf is how the text's first line ends.
func newlineOf(doc []byte) string {
	if first, _, _ := bytes.Cut(doc, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		return "\r\n"
	}
	return "\n"
}

// lineAround gives the start of the line that holds an offset, and its end before the line break.
func lineAround(doc []byte, at int) (start, end int) {
	rest, _, _ := bytes.Cut(doc[at:], []byte("\n"))
	return bytes.LastIndexByte(doc[:at], '\n') + 1, at + len(bytes.TrimSuffix(rest, []byte("\r")))
}

// cut removes a span, with its line if that is left blank.
func cut(doc []byte, start, end int) []byte {
	doc = splice(doc, start, end, "")
	start, end = lineAround(doc, start)
	if len(bytes.TrimSpace(doc[start:end])) > 0 {
		return doc
	}
	return splice(doc, start, end+bytes.IndexByte(doc[end:], '\n')+1, "")
}

// endLine gives text that is empty or ends in a line break.
func endLine(doc []byte) []byte {
	if len(doc) == 0 || doc[len(doc)-1] == '\n' {
		return doc
	}
	return splice(doc, len(doc), len(doc), newlineOf(doc))
}
