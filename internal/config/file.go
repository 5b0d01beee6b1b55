package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"paddock/internal/text"
)

const maxFileBytes = 1 << 20

// Load reads the file at an absolute path. Paths inside it start at its folder, because a host's
// working folder is anyone's guess.
func Load(path string) (Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return Config{}, fmt.Errorf("cannot read the config file: %w", err)
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return Config{}, fmt.Errorf("cannot read the config file: %w", err)
	}
	if len(raw) > maxFileBytes {
		return Config{}, fmt.Errorf("%s: a config file holds at most 1 MiB", path)
	}
	if text.IsUTF32(raw) {
		return Config{}, fmt.Errorf("%s: UTF-32 is not supported; save the file as UTF-8", path)
	}
	config, err := parse(path, text.FormatOf(raw).Decode(raw))
	paths := append(config.runningPaths(), &config.AuditLog, &config.StateDir)
	for i := range config.GitDirs {
		paths = append(paths, &config.GitDirs[i])
	}
	for _, setting := range paths {
		if err == nil && *setting != "" {
			*setting, err = Absolute(filepath.Dir(path), *setting)
		}
	}
	return config, err
}

func parse(name string, document []byte) (Config, error) {
	config := Default()
	err := toml.NewDecoder(bytes.NewReader(document)).DisallowUnknownFields().Decode(&config)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		key := first.Key()
		return config, fmt.Errorf("%s:%d: unknown key %q; %s", name, line, strings.Join(key, "."), keysNear(key))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return config, fmt.Errorf("%s:%d: %s", name, line, nameCharacter(explain(malformed, keyOnLine(document, line)), document, malformed))
	}
	if err == nil {
		err = config.validate()
	}
	if bad, ok := errors.AsType[*keyError](err); ok {
		return config, fmt.Errorf("%s:%d: %w", name, lineOfFault(document, bad), bad)
	}
	if err != nil {
		return config, fmt.Errorf("%s: %w", name, err)
	}
	return config, nil
}

// explain words an error in the file's terms, where the library's would name Go's types.
func explain(err *toml.DecodeError, key []string) string {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	if strings.Contains(message, "escape") || strings.Contains(message, "hex") {
		return message + `; write a Windows path in single quotes, as in 'C:\Users\me'`
	}
	if !strings.HasPrefix(message, "cannot ") || len(key) == 0 {
		return message
	}
	t, known := typeAt(key)
	want := map[reflect.Kind]string{
		reflect.String: "a string in quotes", reflect.Int: "a whole number", reflect.Bool: "true or false",
		reflect.Slice: `a list of strings, as in ["a", "b"]`, reflect.Struct: "a table", reflect.Map: "a table",
	}[t.Kind()]
	if want == "" {
		return message
	}
	return strings.Join(key[:known], ".") + " must be " + want
}

var leadByte = text.LazyPattern(`U\+00[89A-F][0-9A-F]( '.')?`)

// nameCharacter names the character beyond ASCII at which parsing stopped. The library leaves it out, or
// takes its first byte for all of it.
func nameCharacter(message string, document []byte, err *toml.DecodeError) string {
	line, column := err.Position()
	lines := bytes.SplitN(document, []byte("\n"), line+1)
	if line > len(lines) || column < 1 || column > len(lines[line-1]) {
		return message
	}
	rest := lines[line-1][column-1:]
	r, _ := utf8.DecodeRune(rest)
	name := fmt.Sprintf("%#U", r)
	switch {
	case r < utf8.RuneSelf:
		return message
	case r == utf8.RuneError:
		name = fmt.Sprintf("the byte 0x%X; save the file as UTF-8", rest[0])
	case unicode.IsSpace(r):
		name = fmt.Sprintf("%U, a no-break or other special space; type a plain one", r)
	}
	if misnamed := leadByte().FindString(message); misnamed != "" {
		return strings.Replace(message, misnamed, name, 1)
	}
	return message + ": found " + name
}

// typeAt follows a key into Config as far as it leads, and says how many of its parts that took.
func typeAt(key []string) (t reflect.Type, known int) {
	t = reflect.TypeFor[Config]()
	for ; known < len(key); known++ {
		next := member(t, key[known])
		if next == nil {
			break
		}
		t = next
		if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct {
			t = t.Elem()
		}
	}
	return t, known
}

func member(table reflect.Type, name string) reflect.Type {
	switch table.Kind() {
	case reflect.Map:
		return table.Elem()
	case reflect.Struct:
		for field := range table.Fields() {
			if field.Tag.Get("toml") == name {
				return field.Type
			}
		}
	}
	return nil
}

// keysNear names the keys that could stand where an unknown one does.
func keysNear(key []string) string {
	table, known := typeAt(key)
	if table.Kind() != reflect.Struct {
		table, known = typeAt(key[:known-1])
	}
	var names []string
	for field := range table.Fields() {
		names = append(names, field.Tag.Get("toml"))
	}
	if known == 0 {
		return "the keys are " + strings.Join(names, ", ")
	}
	if member(reflect.TypeFor[Config](), key[len(key)-1]) != nil {
		return "move it above the first [table]"
	}
	return fmt.Sprintf("the keys of [%s] are %s", strings.Join(key[:known], "."), strings.Join(names, ", "))
}

// eachKey yields the line and the whole dotted key of each table and value, up to any syntax error.
func eachKey(document []byte) iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		var parser unstable.Parser
		var table []string
		line, counted := 1, 0
		for parser.Reset(document); parser.NextExpression(); {
			expression := parser.Expression()
			var key []string
			for parts := expression.Key(); parts.Next(); {
				offset := int(parts.Node().Raw.Offset)
				line, counted = line+bytes.Count(document[counted:offset], []byte("\n")), offset
				key = append(key, string(parts.Node().Data))
			}
			if expression.Kind == unstable.KeyValue {
				key = append(table[:len(table):len(table)], key...)
			} else {
				table = key
			}
			if !yield(line, key) {
				return
			}
		}
	}
}

// keyOnLine gives the key whose value covers a line.
func keyOnLine(document []byte, line int) (found []string) {
	for at, key := range eachKey(document) {
		if at <= line {
			found = key
		}
	}
	return found
}

// lineOfKey gives the line that sets a key, or the inline table that holds it.
func lineOfKey(document []byte, dotted string) int {
	line := 1
	for at, key := range eachKey(document) {
		switch name := strings.ToLower(strings.Join(key, ".")) + "."; {
		case strings.HasPrefix(name, strings.ToLower(dotted)+"."):
			return at
		case strings.HasPrefix(dotted, name):
			line = at
		}
	}
	return line
}
