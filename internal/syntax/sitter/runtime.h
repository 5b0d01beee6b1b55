// The part of tree-sitter's C interface that bridge.c and the Go side call. The functions themselves
// are compiled into github.com/smacker/go-tree-sitter, whose headers cgo cannot include from here. So
// the linker matches these declarations by name alone, and they assume that:
//
//   1. Each struct has the size and the offsets of the one in tree-sitter's api.h, and each prototype
//      is compatible with the one there. An enum is spelt unsigned, with the values given below.
//   2. TSLanguage, which api.h keeps opaque, is laid out as in each grammar's parser.h for ABI 14.
//      bridge_guard copies it whole, so its size matters too. ABI 13 lacks only the last field, and
//      any other is refused.
//   3. Nothing compares a language's address with the original's, so a copy parses the same.
//
// abi_test.go in package syntax checks all three against the module's headers, for every grammar.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TS_ABI 14
#define TS_ERROR_KIND 0xFFFF

// Values of TSSymbolType, TSQuantifier, TSQueryError and TSQueryPredicateStepType.
enum { TS_SYMBOL_REGULAR = 0 };
enum { TS_QUANTIFIER_ZERO = 0, TS_QUANTIFIER_ONE = 3, TS_QUANTIFIER_ONE_OR_MORE = 4 };
enum { TS_QUERY_NODE_TYPE = 2, TS_QUERY_FIELD = 3, TS_QUERY_CAPTURE = 4, TS_QUERY_STRUCTURE = 5 };
enum { TS_STEP_DONE = 0, TS_STEP_CAPTURE = 1 };

typedef struct TSParser TSParser;
typedef struct TSTree TSTree;
typedef struct TSQuery TSQuery;
typedef struct TSQueryCursor TSQueryCursor;

typedef struct { uint32_t context[4]; const void *id, *tree; } TSNode;
typedef struct { const void *tree, *id; uint32_t context[3]; } TSTreeCursor;
typedef struct { TSNode node; uint32_t index; } TSQueryCapture;
typedef struct { uint32_t id; uint16_t pattern, count; const TSQueryCapture *captures; } TSQueryMatch;
typedef struct { unsigned role; uint32_t id; } TSQueryPredicateStep;

// Only the version and the scanner's serialize and deserialize are ever read; the rest keeps their offsets.
typedef struct {
  uint32_t version, counts[8];
  uint16_t longest_alias_sequence;
  const void *tables[13], *lexers[2];
  uint16_t keyword_token;
  const void *scanner[5];
  unsigned (*serialize)(void *, char *);
  void (*deserialize)(void *, const char *, unsigned);
  const void *primary_states;
} TSLanguage;

void ts_set_allocator(void *(*)(size_t), void *(*)(size_t, size_t), void *(*)(void *, size_t), void (*)(void *));

uint32_t ts_language_symbol_count(const TSLanguage *);
const char *ts_language_symbol_name(const TSLanguage *, uint16_t);
unsigned ts_language_symbol_type(const TSLanguage *, uint16_t);

TSParser *ts_parser_new(void);
void ts_parser_delete(TSParser *);
bool ts_parser_set_language(TSParser *, const TSLanguage *);
void ts_parser_set_timeout_micros(TSParser *, uint64_t);
void ts_parser_set_cancellation_flag(TSParser *, const size_t *);
TSTree *ts_parser_parse_string(TSParser *, const TSTree *, const char *, uint32_t);

void ts_tree_delete(TSTree *);
TSNode ts_tree_root_node(const TSTree *);

uint16_t ts_node_symbol(TSNode);
uint32_t ts_node_start_byte(TSNode);
uint32_t ts_node_end_byte(TSNode);
uint32_t ts_node_child_count(TSNode);
uint32_t ts_node_named_child_count(TSNode);
uint32_t ts_node_descendant_count(TSNode);
bool ts_node_is_missing(TSNode);
bool ts_node_has_error(TSNode);

TSTreeCursor ts_tree_cursor_new(TSNode);
void ts_tree_cursor_delete(TSTreeCursor *);
TSNode ts_tree_cursor_current_node(const TSTreeCursor *);
bool ts_tree_cursor_goto_first_child(TSTreeCursor *);
bool ts_tree_cursor_goto_next_sibling(TSTreeCursor *);
bool ts_tree_cursor_goto_parent(TSTreeCursor *);

TSQuery *ts_query_new(const TSLanguage *, const char *, uint32_t, uint32_t *, unsigned *);
void ts_query_delete(TSQuery *);
uint32_t ts_query_pattern_count(const TSQuery *);
uint32_t ts_query_capture_count(const TSQuery *);
unsigned ts_query_capture_quantifier_for_id(const TSQuery *, uint32_t, uint32_t);
const char *ts_query_capture_name_for_id(const TSQuery *, uint32_t, uint32_t *);
const char *ts_query_string_value_for_id(const TSQuery *, uint32_t, uint32_t *);
const TSQueryPredicateStep *ts_query_predicates_for_pattern(const TSQuery *, uint32_t, uint32_t *);

TSQueryCursor *ts_query_cursor_new(void);
void ts_query_cursor_delete(TSQueryCursor *);
void ts_query_cursor_set_max_start_depth(TSQueryCursor *, uint32_t);
void ts_query_cursor_exec(TSQueryCursor *, const TSQuery *, TSNode);
bool ts_query_cursor_next_match(TSQueryCursor *, TSQueryMatch *);
