//go:build cgo

// One call parses a file, copies out what Go asked for and frees the tree. A call into C for each
// node would cost more than the parse, and no tree is left for anyone to close.
#include "bridge.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Several grammars' scanners abort, or write past their buffer, once their saved state outgrows a
// byte's count: a heredoc with a very long name does it, as do strings nested in strings.
#define MAX_SCANNER_STATE 250

typedef struct {
  TSLanguage grammar;
  unsigned (*serialize)(void *, char *);
  void (*deserialize)(void *, const char *, unsigned);
  unsigned quirks;
} guarded_grammar;

typedef struct {
  const guarded_grammar *guarded;
  uint64_t allowance;
  size_t stop; // a bridge_status; the parser polls it
} parse_state;

static _Thread_local parse_state *current;

static void charge(size_t size) {
  parse_state *state = current;
  if (!state) return;
  if (size > state->allowance) state->stop = BRIDGE_MEMORY;
  else state->allowance -= size;
}

static void *must(void *memory, size_t size) {
  if (memory || !size) return memory;
  fputs("tree-sitter: out of memory\n", stderr);
  abort();
}

static void *counted_malloc(size_t size) { charge(size); return must(malloc(size), size); }
static void *counted_calloc(size_t n, size_t size) { charge(n * size); return must(calloc(n, size), n * size); }
static void *counted_realloc(void *old, size_t size) { charge(size); return must(realloc(old, size), size); }

void bridge_install_allocator(void) { ts_set_allocator(counted_malloc, counted_calloc, counted_realloc, free); }

static unsigned guarded_serialize(void *scanner, char *out) {
  char roomy[4096];
  unsigned size = current->guarded->serialize(scanner, roomy);
  if (size > MAX_SCANNER_STATE && !(current->guarded->quirks & BRIDGE_BOUNDED_STATE)) {
    current->stop = BRIDGE_DEEP;
    return 0;
  }
  memcpy(out, roomy, size);
  return size;
}

static void guarded_deserialize(void *scanner, const char *state, unsigned size) {
  const guarded_grammar *guarded = current->guarded;
  char unused[4096];
  if (guarded->quirks & BRIDGE_LEAKS_STATE) guarded->serialize(scanner, unused);
  if (guarded->quirks & BRIDGE_GLOBAL_STATE && size == 0) guarded->deserialize(scanner, "\0\0", 2);
  else guarded->deserialize(scanner, state, size);
}

const TSLanguage *bridge_guard(const TSLanguage *grammar, unsigned quirks) {
  if (grammar->version != TS_ABI && grammar->version != TS_ABI - 1) return NULL;
  guarded_grammar *copy = must(calloc(1, sizeof *copy), 1);
  memcpy(&copy->grammar, grammar, grammar->version == TS_ABI ? sizeof *grammar : offsetof(TSLanguage, primary_states));
  copy->serialize = grammar->serialize;
  copy->deserialize = grammar->deserialize;
  copy->quirks = quirks;
  if (quirks) copy->grammar.deserialize = guarded_deserialize;
  if (grammar->serialize) copy->grammar.serialize = guarded_serialize;
  return &copy->grammar;
}

// flatten lists the nodes in source order, parents first. While a node is open, its next field
// holds its parent.
static bridge_status flatten(TSNode root, uint32_t max_depth, bridge_result *out) {
  uint32_t room = ts_node_descendant_count(root) + 1, count = 0, depth = 0, parent = 0;
  bridge_node *nodes = must(malloc(room * sizeof *nodes), 1);
  TSTreeCursor cursor = ts_tree_cursor_new(root);
  bridge_status status = BRIDGE_OK;
  for (bool more = true; more;) {
    if (count == room) nodes = must(realloc(nodes, (room *= 2) * sizeof *nodes), 1);
    TSNode node = ts_tree_cursor_current_node(&cursor);
    uint32_t at = count++, start = ts_node_start_byte(node), end = ts_node_end_byte(node);
    uint16_t kind = ts_node_symbol(node);
    nodes[at] = (bridge_node){start, end, count, kind, start == end && ts_node_is_missing(node)};
    // Brackets that never close come as one error with each of them for a child, over which a
    // query takes quadratic time.
    bool unclosed = kind == TS_ERROR_KIND && ts_node_child_count(node) - ts_node_named_child_count(node) > max_depth;
    if (unclosed || depth > max_depth) {
      status = BRIDGE_DEEP;
      break;
    }
    if (ts_tree_cursor_goto_first_child(&cursor)) {
      nodes[at].next = parent;
      parent = at;
      depth++;
      continue;
    }
    while ((more = depth > 0) && !ts_tree_cursor_goto_next_sibling(&cursor)) {
      ts_tree_cursor_goto_parent(&cursor);
      uint32_t closed = parent;
      parent = nodes[closed].next;
      nodes[closed].next = count;
      depth--;
    }
  }
  ts_tree_cursor_delete(&cursor);
  out->nodes = nodes;
  out->node_count = count;
  return status;
}

static bridge_status run_query(TSNode root, const bridge_request *request, bridge_result *out) {
  TSQueryCursor *cursor = ts_query_cursor_new();
  if (request->query_depth) ts_query_cursor_set_max_start_depth(cursor, request->query_depth);
  ts_query_cursor_exec(cursor, request->query, root);
  bridge_status status = BRIDGE_OK;
  uint32_t room = 0;
  TSQueryMatch match;
  for (uint32_t number = 0; ts_query_cursor_next_match(cursor, &match); number++) {
    uint32_t needed = out->capture_count + match.count;
    if (needed > request->max_captures) {
      status = BRIDGE_MATCHES;
      break;
    }
    if (needed > room) out->captures = must(realloc(out->captures, (room = 2 * needed) * sizeof *out->captures), 1);
    for (const TSQueryCapture *c = match.captures; c < match.captures + match.count; c++) {
      out->captures[out->capture_count++] =
          (bridge_capture){ts_node_start_byte(c->node), ts_node_end_byte(c->node), number, match.pattern, c->index};
    }
  }
  ts_query_cursor_delete(cursor);
  return status;
}

bridge_result bridge_parse(bridge_request request, const char *source, uint32_t length) {
  parse_state state = {(const guarded_grammar *)request.grammar, request.max_allocated, BRIDGE_OK};
  current = &state;
  TSParser *parser = ts_parser_new();
  ts_parser_set_language(parser, request.grammar);
  ts_parser_set_timeout_micros(parser, request.max_micros);
  ts_parser_set_cancellation_flag(parser, &state.stop);
  TSTree *tree = ts_parser_parse_string(parser, NULL, length ? source : "", length);
  ts_parser_delete(parser);
  current = NULL;

  bridge_result result = {.status = state.stop ? state.stop : tree ? BRIDGE_OK : BRIDGE_SLOW};
  if (result.status == BRIDGE_OK) {
    TSNode root = ts_tree_root_node(tree);
    result.has_error = ts_node_has_error(root);
    if (request.want_nodes || result.has_error) result.status = flatten(root, request.max_depth, &result);
    if (request.query && result.status == BRIDGE_OK) result.status = run_query(root, &request, &result);
  }
  ts_tree_delete(tree);
  return result;
}
