//go:build cgo

package sitter

// #include <stdlib.h>
// #include "bridge.h"
import "C"

import (
	"runtime"
	"slices"
	"sync"
	"time"
	"unsafe"

	treesitter "github.com/smacker/go-tree-sitter"
)

const (
	maxDepth    = 5000
	maxCaptures = 2 << 20
	// maxAllocated counts every allocation of a parse, freed or not, so it bounds memory and
	// also ends most runaway error recovery at the same point on any machine.
	maxAllocated = 384 << 20
	baseTime     = 3 * time.Second
	timePerByte  = 2 * time.Microsecond
)

type (
	grammarHandle = *C.TSLanguage
	queryHandle   = *C.TSQuery
)

// Parse reads bridge.h's arrays as Nodes and Captures. These fail to compile if the layouts drift apart.
var (
	_ [unsafe.Offsetof(Node{}.End)]byte        = [unsafe.Offsetof(C.bridge_node{}.end)]byte{}
	_ [unsafe.Offsetof(Node{}.Next)]byte       = [unsafe.Offsetof(C.bridge_node{}.next)]byte{}
	_ [unsafe.Offsetof(Node{}.Kind)]byte       = [unsafe.Offsetof(C.bridge_node{}.kind)]byte{}
	_ [unsafe.Offsetof(Node{}.Missing)]byte    = [unsafe.Offsetof(C.bridge_node{}.missing)]byte{}
	_ [unsafe.Offsetof(Capture{}.End)]byte     = [unsafe.Offsetof(C.bridge_capture{}.end)]byte{}
	_ [unsafe.Offsetof(Capture{}.Match)]byte   = [unsafe.Offsetof(C.bridge_capture{}.match)]byte{}
	_ [unsafe.Offsetof(Capture{}.Pattern)]byte = [unsafe.Offsetof(C.bridge_capture{}.pattern)]byte{}
	_ [unsafe.Offsetof(Capture{}.Name)]byte    = [unsafe.Offsetof(C.bridge_capture{}.name)]byte{}

	_ [unsafe.Sizeof(Node{})]byte    = [C.sizeof_bridge_node]byte{}
	_ [unsafe.Sizeof(Capture{})]byte = [C.sizeof_bridge_capture]byte{}
)

var installAllocator sync.Once

// cLanguage reads the pointer that the binding keeps in a private field and has no method for. It
// assumes that a Language is a struct of that one unsafe.Pointer, and that it points to a TSLanguage
// in the grammar's static data, which is never moved or freed. runtime.h lists what is assumed of
// that struct, and abi_test.go in package syntax checks both.
func cLanguage(language *treesitter.Language) *C.TSLanguage {
	return *(**C.TSLanguage)(unsafe.Pointer(language))
}

// Quirk is a way in which a grammar's external scanner differs from the rest.
type Quirk uint

const (
	// GlobalState is for a scanner that keeps two bytes of state in C globals, and does not clear them
	// for a new file. Its parses take turns.
	GlobalState Quirk = C.BRIDGE_GLOBAL_STATE
	// LeaksState is for one that frees its state when it saves it, but not when it loads another.
	LeaksState Quirk = C.BRIDGE_LEAKS_STATE
	// BoundedState is for one that keeps its saved state within tree-sitter's buffer, and needs all of it.
	BoundedState Quirk = C.BRIDGE_BOUNDED_STATE
)

// Load returns a function that prepares a grammar on its first call.
func Load(language func() *treesitter.Language, quirks ...Quirk) func() *Grammar {
	return sync.OnceValue(func() *Grammar {
		installAllocator.Do(func() { C.bridge_install_allocator() })
		var all Quirk
		for _, quirk := range quirks {
			all |= quirk
		}
		handle := C.bridge_guard(cLanguage(language()), C.uint(all))
		if handle == nil {
			panic("the grammar has another ABI than runtime.h")
		}
		kinds := make([]KindInfo, C.ts_language_symbol_count(handle))
		for i := range kinds {
			kind := C.uint16_t(i)
			kinds[i] = KindInfo{
				Name:  C.GoString(C.ts_language_symbol_name(handle, kind)),
				Named: C.ts_language_symbol_type(handle, kind) == C.TS_SYMBOL_REGULAR,
			}
		}
		grammar := &Grammar{handle: handle, Kinds: kinds}
		if all&GlobalState != 0 {
			grammar.turn = new(sync.Mutex)
		}
		return grammar
	})
}

// Parse parses source. Its only errors are of type Limit.
func (g *Grammar) Parse(source []byte, want Request) (*Tree, error) {
	if err := Admit(source); err != nil {
		return nil, err
	}
	request := C.bridge_request{
		grammar:       g.handle,
		query_depth:   C.uint32_t(want.QueryDepth),
		max_depth:     maxDepth,
		max_captures:  maxCaptures,
		max_micros:    C.uint64_t((baseTime + time.Duration(len(source))*timePerByte).Microseconds()),
		max_allocated: maxAllocated,
		want_nodes:    C.bool(want.Nodes),
	}
	if want.Query != nil {
		request.query = want.Query.handle
	}
	if g.turn != nil {
		g.turn.Lock()
		defer g.turn.Unlock()
	}
	result := C.bridge_parse(request, (*C.char)(unsafe.Pointer(unsafe.SliceData(source))), C.uint32_t(len(source)))
	runtime.KeepAlive(want.Query)
	defer C.free(unsafe.Pointer(result.nodes))
	defer C.free(unsafe.Pointer(result.captures))
	switch result.status {
	case C.BRIDGE_SLOW:
		return nil, TooSlow
	case C.BRIDGE_MEMORY:
		return nil, TooLarge
	case C.BRIDGE_DEEP:
		return nil, TooDeep
	case C.BRIDGE_MATCHES:
		return nil, TooManyMatches
	}
	return &Tree{
		Nodes:    slices.Clone(unsafe.Slice((*Node)(unsafe.Pointer(result.nodes)), result.node_count)),
		Captures: slices.Clone(unsafe.Slice((*Capture)(unsafe.Pointer(result.captures)), result.capture_count)),
		HasError: bool(result.has_error),
	}, nil
}

// Compile compiles a query. Neither this nor running the query can be interrupted, so a query that a
// client wrote belongs in a worker process. Its only errors are of type *QueryError.
func (g *Grammar) Compile(source string) (*Query, error) {
	text := C.CString(source)
	defer C.free(unsafe.Pointer(text))
	var offset C.uint32_t
	var problem C.uint
	handle := C.ts_query_new(g.handle, text, C.uint32_t(len(source)), &offset, &problem)
	if handle == nil {
		return nil, &QueryError{Offset: min(int(offset), len(source)), Reason: queryProblem(problem)}
	}
	query := &Query{handle: handle}
	runtime.AddCleanup(query, func(handle queryHandle) { C.ts_query_delete(handle) }, handle)
	for id := range C.ts_query_capture_count(handle) {
		var size C.uint32_t
		name := C.ts_query_capture_name_for_id(handle, id, &size)
		query.Names = append(query.Names, C.GoStringN(name, C.int(size)))
	}
	for pattern := range C.ts_query_pattern_count(handle) {
		described := Pattern{Predicates: predicatesOf(handle, pattern)}
		for id := range query.Names {
			times := C.ts_query_capture_quantifier_for_id(handle, pattern, C.uint32_t(id))
			described.HasCaptures = described.HasCaptures || times != C.TS_QUANTIFIER_ZERO
			described.Always = append(described.Always, times == C.TS_QUANTIFIER_ONE || times == C.TS_QUANTIFIER_ONE_OR_MORE)
		}
		query.Patterns = append(query.Patterns, described)
	}
	return query, nil
}

func queryProblem(code C.uint) string {
	switch code {
	case C.TS_QUERY_NODE_TYPE:
		return "unknown node type"
	case C.TS_QUERY_FIELD:
		return "unknown field"
	case C.TS_QUERY_CAPTURE:
		return "unknown capture"
	case C.TS_QUERY_STRUCTURE:
		return "the grammar never nests nodes this way"
	}
	return "syntax error"
}

func predicatesOf(handle queryHandle, pattern C.uint32_t) []Predicate {
	var count C.uint32_t
	steps := C.ts_query_predicates_for_pattern(handle, pattern, &count)
	var predicates []Predicate
	var words []Argument
	for _, step := range unsafe.Slice(steps, count) {
		switch step.role {
		case C.TS_STEP_DONE:
			if len(words) > 0 {
				predicates = append(predicates, Predicate{Name: words[0].Text, Args: words[1:]})
			}
			words = nil
		case C.TS_STEP_CAPTURE:
			words = append(words, Argument{IsCapture: true, Capture: uint16(step.id)})
		default:
			var size C.uint32_t
			value := C.ts_query_string_value_for_id(handle, step.id, &size)
			words = append(words, Argument{Text: C.GoStringN(value, C.int(size))})
		}
	}
	return predicates
}
