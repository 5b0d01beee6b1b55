#include "runtime.h"

// These two mirror Node and Capture in tree.go.
typedef struct { uint32_t start, end, next; uint16_t kind; bool missing; } bridge_node;
typedef struct { uint32_t start, end, match; uint16_t pattern, name; } bridge_capture;

typedef enum { BRIDGE_OK, BRIDGE_SLOW, BRIDGE_MEMORY, BRIDGE_DEEP, BRIDGE_MATCHES } bridge_status;

// Quirk in parse_cgo.go describes these.
enum { BRIDGE_GLOBAL_STATE = 1, BRIDGE_LEAKS_STATE = 2, BRIDGE_BOUNDED_STATE = 4 };

typedef struct {
  const TSLanguage *grammar;
  const TSQuery *query;
  uint32_t query_depth, max_depth, max_captures;
  uint64_t max_micros, max_allocated;
  bool want_nodes;
} bridge_request;

// The caller frees nodes and captures.
typedef struct {
  bridge_status status;
  bool has_error;
  bridge_node *nodes;
  bridge_capture *captures;
  uint32_t node_count, capture_count;
} bridge_result;

void bridge_install_allocator(void);
const TSLanguage *bridge_guard(const TSLanguage *grammar, unsigned quirks);
bridge_result bridge_parse(bridge_request request, const char *source, uint32_t length);
