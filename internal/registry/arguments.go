package registry

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/text"
)

// decoder fills a tool's typed arguments from JSON. Hosts send numbers, booleans, arrays and
// objects as strings, so the declared type decides how a value is read, never the value's look.
type decoder struct {
	paths []string // the values of path arguments, for the audit log
}

func (d *decoder) arguments(raw json.RawMessage, into reflect.Value) error {
	raw = bytes.TrimSpace(raw)
	if isUnset(raw, into.Type()) {
		raw = json.RawMessage("{}")
	}
	return d.value(raw, into, field{}, "")
}

func isUnset(raw json.RawMessage, t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return len(raw) == 0 || string(raw) == "null" ||
		t.Kind() != reflect.String && (string(raw) == `""` || string(raw) == `"null"`)
}

func (d *decoder) value(raw json.RawMessage, into reflect.Value, f field, where string) error {
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.value(raw, into.Elem(), f, where)
	case reflect.String:
		return d.text(raw, into, f, where)
	case reflect.Bool:
		switch strings.ToLower(string(unwrap(raw))) {
		case "true":
			into.SetBool(true)
		case "false":
		default:
			return mistyped(where, "true or false")
		}
		return nil
	case reflect.Slice:
		return d.list(raw, into, f, where)
	case reflect.Map:
		return dictionary(unwrap(raw), into, where)
	case reflect.Struct:
		return d.object(unwrap(raw), into, where)
	default:
		return integer(unwrap(raw), into, f, where)
	}
}

// unwrap gives the JSON text inside a string, or any other value as it is.
func unwrap(raw json.RawMessage) json.RawMessage {
	var inner string
	if raw[0] == '"' && json.Unmarshal(raw, &inner) == nil {
		return bytes.TrimSpace([]byte(inner))
	}
	return raw
}

func (d *decoder) text(raw json.RawMessage, into reflect.Value, f field, where string) error {
	var s string
	if raw[0] != '"' || json.Unmarshal(raw, &s) != nil {
		return mistyped(where, "a string")
	}
	if len(f.enum) > 0 && (s != "" || f.required) && !slices.Contains(f.enum, s) {
		return fault.New(fault.InvalidArgument, "%s cannot be %q", where, text.Clip(s, 40)).
			WithHint("use one of: %s", strings.Join(f.enum, ", "))
	}
	if f.path && s != "" {
		d.paths = append(d.paths, s)
	}
	into.SetString(s)
	return nil
}

func integer(raw json.RawMessage, into reflect.Value, f field, where string) error {
	const largestExact = 1 << 53
	n, err := strconv.ParseFloat(string(raw), 64)
	if err != nil || n != math.Trunc(n) || math.Abs(n) > largestExact {
		return mistyped(where, "a whole number")
	}
	if n < 0 && !f.signed {
		return mistyped(where, "zero or more")
	}
	into.SetInt(int64(n))
	return nil
}

// maxListItems keeps a request of many tiny items from growing into gigabytes of structs.
const maxListItems = 10_000

func (d *decoder) list(raw json.RawMessage, into reflect.Value, f field, where string) error {
	items := []json.RawMessage{raw} // one value stands for a list of one, "[abc].go" included
	if inner := unwrap(raw); len(inner) > 0 && inner[0] == '[' && json.Valid(inner) {
		var err error
		items, err = splitList(inner, where)
		if err != nil {
			return err
		}
		// "[12]" is a glob, though it reads as JSON too.
		if raw[0] == '"' && into.Type().Elem().Kind() == reflect.String && len(items) > 0 && items[0][0] != '"' {
			items = []json.RawMessage{raw}
		}
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.value(item, into.Index(i), f, where+"["+strconv.Itoa(i)+"]"); err != nil {
			return err
		}
	}
	return nil
}

func splitList(list json.RawMessage, where string) ([]json.RawMessage, error) {
	var items []json.RawMessage
	stream := json.NewDecoder(bytes.NewReader(list))
	_, err := stream.Token()
	for err == nil && stream.More() {
		if len(items) == maxListItems {
			return nil, fault.New(fault.TooLarge, "%s has more than %d items", where, maxListItems)
		}
		var item json.RawMessage
		err = stream.Decode(&item)
		items = append(items, item)
	}
	return items, err
}

func (d *decoder) object(raw json.RawMessage, into reflect.Value, where string) error {
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil {
		if where == "" {
			where = "the arguments"
		}
		return mistyped(where, "a JSON object")
	}
	if where != "" {
		where += "."
	}
	fields := fieldsOf(into.Type())
	// An unknown name is reported first: it is often a required one, misspelt.
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !slices.ContainsFunc(fields, func(f field) bool { return f.name == name }) {
			return fault.New(fault.InvalidArgument, "unknown argument %q", where+text.Clip(name, 40)).
				WithHint("the arguments are: %s", names(fields))
		}
	}
	for _, f := range fields {
		member := members[f.name]
		if !isUnset(member, f.typ) {
			if err := d.value(member, into.FieldByIndex(f.index), f, where+f.name); err != nil {
				return err
			}
		} else if f.required {
			return fault.New(fault.InvalidArgument, "%s%s is required", where, f.name).
				WithHint("the arguments are: %s", names(fields))
		}
	}
	return nil
}

func names(fields []field) string {
	var visible []string
	for _, f := range fields {
		if !f.hidden {
			visible = append(visible, f.name)
		}
	}
	if len(visible) == 0 {
		return "none"
	}
	return strings.Join(visible, ", ")
}

func mistyped(where, want string) error {
	return fault.New(fault.InvalidArgument, "%s must be %s", where, want)
}
