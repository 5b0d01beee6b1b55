package jq

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"hash/maphash"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// keyOrder keeps objects in the order in which they were written, as jq does. gojq holds them as Go
// maps and would sort them, so that `jq '.version = "2"'` would rearrange a whole package.json.
type keyOrder struct {
	sorted bool
	// byObject has the order of each object that was read, and keeps it alive so that its address
	// stays its own. A filter's results are copies, which are known again by their set of keys.
	byObject map[uintptr]readObject
	bySet    map[uint64][]string
	// byKey has the keys of the largest object that each key was read in.
	byKey map[string][]string
	// written ranks the words of the filter, for the objects that it builds.
	written map[string]int
	seed    maphash.Seed
}

type readObject struct {
	object map[string]any
	keys   []string
}

func newKeyOrder(sorted bool) *keyOrder {
	return &keyOrder{
		sorted: sorted, seed: maphash.MakeSeed(), written: map[string]int{},
		byObject: map[uintptr]readObject{}, bySet: map[uint64][]string{}, byKey: map[string][]string{},
	}
}

func (o *keyOrder) setOf(keys []string) (sum uint64) {
	for _, key := range keys {
		sum += maphash.String(o.seed, key)
	}
	return sum
}

// learn records the order of an object that was read. Only the first of many alike costs memory.
func (o *keyOrder) learn(object map[string]any, keys []string) {
	set := o.setOf(keys)
	if known, ok := o.bySet[set]; !ok {
		o.bySet[set] = keys
	} else if slices.Equal(known, keys) {
		return
	}
	o.byObject[reflect.ValueOf(object).Pointer()] = readObject{object, keys}
	for _, key := range keys {
		if len(keys) > len(o.byKey[key]) {
			o.byKey[key] = keys
		}
	}
}

var filterWord = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"|\w+`)

func (o *keyOrder) learnFromFilter(filter string) {
	o.bySet[o.setOf([]string{"key", "value"})] = []string{"key", "value"}
	for _, found := range filterWord.FindAllStringSubmatch(filter, -1) {
		if word := cmp.Or(found[1], found[0]); o.written[word] == 0 {
			o.written[word] = len(o.written) + 1
		}
	}
	query, err := gojq.Parse(filter)
	if err != nil {
		return
	}
	visit(reflect.ValueOf(query), func(node any) {
		if object, ok := node.(*gojq.Object); ok {
			var keys []string
			for _, pair := range object.KeyVals {
				if pair.KeyString != nil {
					keys = append(keys, pair.KeyString.Str)
				} else {
					keys = append(keys, strings.TrimPrefix(pair.Key, "$"))
				}
			}
			o.bySet[o.setOf(keys)] = keys
		}
	})
}

// keys gives an object's keys in order. In one that a filter changed, those that were read
// together keep their order, and the others follow.
func (o *keyOrder) keys(object map[string]any) []string {
	if read, ok := o.byObject[reflect.ValueOf(object).Pointer()]; ok && len(read.keys) == len(object) && o.holdsAll(object, read.keys) {
		return read.keys
	}
	keys := slices.Sorted(maps.Keys(object))
	if known := o.bySet[o.setOf(keys)]; len(known) == len(keys) && o.holdsAll(object, known) {
		return known
	}
	votes, model := map[*string]int{}, []string(nil)
	for _, key := range keys {
		if with := o.byKey[key]; with != nil {
			votes[&with[0]]++
			if model == nil || votes[&with[0]] > votes[&model[0]] {
				model = with
			}
		}
	}
	rank := map[string]int{}
	place := func(group []string) {
		for _, key := range group {
			rank[key] = cmp.Or(rank[key], len(rank)+1)
		}
	}
	place(model)
	slices.SortStableFunc(keys, func(a, b string) int { return o.written[a] - o.written[b] })
	for _, key := range keys {
		if rank[key] == 0 && o.written[key] == 0 {
			place(o.byKey[key])
		}
		place([]string{key})
	}
	slices.SortFunc(keys, func(a, b string) int { return rank[a] - rank[b] })
	o.bySet[o.setOf(keys)] = keys
	return keys
}

func (o *keyOrder) holdsAll(object map[string]any, keys []string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { _, held := object[key]; return !held })
}

func (o *keyOrder) keysUnsorted(value any) any {
	keys := []any{}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range o.keys(value) {
			keys = append(keys, key)
		}
	case []any:
		for i := range value {
			keys = append(keys, i)
		}
	default:
		return errors.New(gojq.TypeOf(value) + " has no keys")
	}
	return keys
}

// visit calls found for each node of a syntax tree, after those inside it.
func visit(v reflect.Value, found func(node any)) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			visit(v.Elem(), found)
			found(v.Interface())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			visit(v.Field(i), found)
		}
	case reflect.Slice:
		for i := range v.Len() {
			visit(v.Index(i), found)
		}
	default:
	}
}

// iterateInOrder rewrites each TERM[] as (TERM | _values), which the prelude defines.
func iterateInOrder(query *gojq.Query) {
	visit(reflect.ValueOf(query), func(node any) {
		term, ok := node.(*gojq.Term)
		for i := 0; ok && i < len(term.SuffixList); i++ {
			if !term.SuffixList[i].Iter {
				continue
			}
			inner, rest := *term, term.SuffixList[i+1:]
			inner.SuffixList = term.SuffixList[:i]
			values := &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: "_values"}}
			if len(rest) > 0 && rest[0].Optional {
				values.SuffixList, rest = rest[:1], rest[1:]
			}
			piped := &gojq.Query{Left: &gojq.Query{Term: &inner}, Op: gojq.OpPipe, Right: &gojq.Query{Term: values}}
			*term, i = gojq.Term{Type: gojq.TermTypeQuery, Query: piped, SuffixList: rest}, -1
		}
	})
}

// decoder gives the values of a JSON text in turn, or an error as the last.
func (o *keyOrder) decoder(content []byte) func() (any, bool) {
	tokens := json.NewDecoder(bytes.NewReader(content))
	tokens.UseNumber()
	failed := false
	return func() (any, bool) {
		first, err := tokens.Token()
		if failed || errors.Is(err, io.EOF) {
			return nil, false
		}
		var value any
		if err == nil {
			value, err = o.decode(tokens, first)
		}
		failed = err != nil
		if failed {
			return err, true
		}
		return value, true
	}
}

func (o *keyOrder) decode(tokens *json.Decoder, first json.Token) (any, error) {
	if _, nested := first.(json.Delim); !nested {
		return first, nil
	}
	items := []any{}
	for {
		token, err := tokens.Token()
		if token == json.Delim(']') {
			return items, nil
		} else if token == json.Delim('}') {
			break
		}
		if err == nil {
			token, err = o.decode(tokens, token)
		}
		if err != nil {
			return nil, err
		}
		items = append(items, token)
	}
	object, keys := make(map[string]any, len(items)/2), make([]string, 0, len(items)/2)
	for pair := range slices.Chunk(items, 2) {
		key := pair[0].(string)
		if _, repeated := object[key]; !repeated {
			keys = append(keys, key)
		}
		object[key] = pair[1]
	}
	o.learn(object, keys)
	return object, nil
}

func (o *keyOrder) encode(out []byte, value any, indent string, depth int) []byte {
	item := func(i, depth int) {
		if i > 0 {
			out = append(out, ',')
		}
		if indent != "" {
			out = append(append(out, '\n'), strings.Repeat(indent, depth)...)
		}
	}
	list, _ := value.([]any)
	object, _ := value.(map[string]any)
	switch {
	case len(out) > maxOutput:
		return out
	case len(list) > 0:
		out = append(out, '[')
		for i, element := range list {
			item(i, depth+1)
			out = o.encode(out, element, indent, depth+1)
		}
		item(0, depth)
		return append(out, ']')
	case len(object) > 0:
		keys := o.keys(object)
		if o.sorted {
			keys = slices.Sorted(slices.Values(keys))
		}
		out = append(out, '{')
		for i, key := range keys {
			item(i, depth+1)
			out = append(o.encode(out, key, "", 0), ": "[:min(len(indent), 1)+1]...)
			out = o.encode(out, object[key], indent, depth+1)
		}
		item(0, depth)
		return append(out, '}')
	}
	scalar, _ := gojq.Marshal(value) // it takes every value that gojq makes
	return append(out, scalar...)
}
