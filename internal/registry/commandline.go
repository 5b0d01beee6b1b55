package registry

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// NoLimit is the limit of an unpaged command that was given none.
const NoLimit = 1_000_000_000

// Arguments turns the words of a command line into the tool's JSON arguments. A word is --name VALUE,
// --name=VALUE or a boolean's --name; a list's name may be repeated. Other words fill the required
// arguments in order, and then the paths. One JSON object may stand for all of them. Each path passes
// through locate, which knows the script's current folder. With unpaged, a list has no limit of its own.
func (t *Tool) Arguments(words []string, locate func(string) string, unpaged bool) (json.RawMessage, error) {
	fields, members := fieldsOf(t.args), map[string]json.RawMessage{}
	if unpaged && slices.ContainsFunc(fields, func(f field) bool { return f.name == "limit" }) {
		members["limit"] = json.RawMessage(strconv.Itoa(NoLimit))
	}
	if len(words) == 1 && strings.HasPrefix(words[0], `{"`) && json.Unmarshal([]byte(words[0]), &members) == nil {
		return json.Marshal(members)
	}
	given := map[string][]string{}
	var operands []string
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if word == "--" {
			operands = append(operands, words...)
			break
		}
		if len(word) < 2 || word[0] != '-' {
			operands = append(operands, word)
			continue
		}
		name, value, attached := strings.Cut(strings.TrimPrefix(word, "--"), "=")
		at := slices.IndexFunc(fields, func(f field) bool { return f.name == strings.ReplaceAll(name, "-", "_") })
		switch {
		case at < 0:
			return nil, fault.New(fault.Unsupported, "%s has no flag %q", t.Name, text.Clip(word, 40)).WithHint("%s", t.Usage())
		case attached:
		case fields[at].isBoolean() && (len(words) == 0 || words[0] != "true" && words[0] != "false"):
			value = "true"
		case len(words) == 0:
			return nil, fault.New(fault.InvalidArgument, "%s %s needs a value", t.Name, word).WithHint("%s", t.Usage())
		default:
			value, words = words[0], words[1:]
		}
		given[fields[at].name] = append(given[fields[at].name], value)
	}
	if !placeOperands(fields, given, operands) {
		return nil, fault.New(fault.InvalidArgument, "%s was given more operands than it takes", t.Name).WithHint("%s", t.Usage())
	}
	// Every value goes as a string, which the decoder converts by the declared type.
	for _, f := range fields {
		values := given[f.name]
		for i := range values {
			if f.path {
				values[i] = locate(values[i])
			}
		}
		if len(values) == 1 {
			members[f.name], _ = json.Marshal(values[0])
		} else if len(values) > 1 {
			members[f.name], _ = json.Marshal(values)
		}
	}
	return json.Marshal(members)
}

func (f field) isBoolean() bool {
	return f.typ.Kind() == reflect.Bool || f.typ.Kind() == reflect.Pointer && f.typ.Elem().Kind() == reflect.Bool
}

func placeOperands(fields []field, given map[string][]string, operands []string) (allPlaced bool) {
	required := 0
	for _, f := range fields {
		if f.required && given[f.name] == nil {
			required++
		}
	}
	// An optional path that is declared first comes first, as in lsp_rename FILE NAME.
	leads := len(operands) == required+1 && required > 0 && fields[0].path && fields[0].typ.Kind() == reflect.String
	for _, wanted := range []func(field) bool{
		func(f field) bool { return f.required || leads && f.name == fields[0].name },
		func(f field) bool { return f.path && (len(operands) == 1 || f.typ.Kind() == reflect.Slice) },
	} {
		for _, f := range fields {
			if len(operands) == 0 || given[f.name] != nil || !wanted(f) {
				continue
			}
			count := 1
			if f.typ.Kind() == reflect.Slice {
				count = len(operands)
			}
			given[f.name], operands = operands[:count], operands[count:]
		}
	}
	return len(operands) == 0
}

// Usage is the tool's command line.
func (t *Tool) Usage() string {
	usage := t.Name
	for _, f := range fieldsOf(t.args) {
		switch {
		case f.hidden:
		case f.isBoolean():
			usage += " --" + f.name
		default:
			usage += " --" + f.name + "=" + strings.Join(f.enum, "|")
		}
	}
	return usage
}

// Argument is one of a tool's arguments, or a member of one, as the manual and help show it.
type Argument struct {
	// Name is as in hunks[].old.
	Name string
	// Kind is the type, and whether it is required.
	Kind    string
	Meaning string
}

// Described flattens the tool's arguments, and their members, into rows.
func (t *Tool) Described() []Argument { return describeMembers(t.InputSchema(), "") }

func describeMembers(object *Schema, prefix string) []Argument {
	var rows []Argument
	for _, property := range object.Properties {
		schema := property.Schema
		row := Argument{Name: prefix + property.Name, Kind: schema.Type, Meaning: schema.Description}
		inner, innerPrefix := schema, row.Name+"."
		if schema.Items != nil {
			row.Kind = schema.Items.Type + "[]"
			inner, innerPrefix = schema.Items, row.Name+"[]."
		}
		if slices.Contains(object.Required, property.Name) {
			row.Kind += ", required"
		}
		if len(schema.Enum) > 0 {
			row.Meaning = strings.TrimSpace("One of " + strings.Join(schema.Enum, ", ") + ". " + row.Meaning)
		}
		rows = append(append(rows, row), describeMembers(inner, innerPrefix)...)
	}
	return rows
}

// Help is all that tools/list would say of the tool, for a model that calls it as a command.
func (t *Tool) Help() string {
	lines := []string{t.Usage(), t.Description}
	for _, f := range fieldsOf(t.args) {
		if about := f.help(); about != "" && !f.hidden {
			lines = append(lines, "  --"+f.name+": "+about)
		}
	}
	return strings.Join(lines, "\n")
}

// help is what Usage leaves unsaid of an argument.
func (f field) help() string {
	var parts []string
	if f.required {
		parts = append(parts, "required")
	}
	switch schema := inputSchema(f.typ); {
	case schema.Type == "object", schema.Items != nil && schema.Items.Type == "object":
		parts = append(parts, "JSON "+schema.sketch())
	case schema.Items != nil:
		parts = append(parts, "repeat for several")
	}
	if f.description != "" {
		parts = append(parts, f.description)
	}
	return strings.Join(parts, "; ")
}

// sketch gives the shape of a value, as in [{old,new}].
func (s *Schema) sketch() string {
	switch {
	case s.Items != nil:
		return "[" + s.Items.sketch() + "]"
	case s.Type != "object":
		return ""
	}
	members := make([]string, len(s.Properties))
	for i, property := range s.Properties {
		members[i] = strings.TrimSuffix(property.Name+":"+property.Schema.sketch(), ":")
	}
	return "{" + cmp.Or(strings.Join(members, ","), "NAME:VALUE") + "}"
}
