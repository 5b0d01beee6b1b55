package remote

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"paddock/internal/mcpserver"
	"paddock/internal/registry"
	"paddock/internal/remote/oauth"
)

// sweepInterval is how long a revoked grant's calls and jobs may run on. New requests fail at once.
const sweepInterval = 250 * time.Millisecond

// tenants holds an MCP endpoint for each grant in use, so that no two share jobs or the record of
// what was read.
type tenants struct {
	options Options

	mu      sync.Mutex
	byGrant map[string]*mcpserver.Endpoint // nil once closed
}

func (t *tenants) serve(w http.ResponseWriter, r *http.Request, bearer oauth.Bearer) {
	if endpoint := t.endpoint(bearer); endpoint != nil {
		endpoint.ServeHTTP(w, r)
	} else {
		http.Error(w, "The server is stopping.", http.StatusServiceUnavailable)
	}
}

func (t *tenants) endpoint(bearer oauth.Bearer) *mcpserver.Endpoint {
	t.mu.Lock()
	defer t.mu.Unlock()
	grant := bearer.Grant
	if endpoint := t.byGrant[grant.ID]; endpoint != nil || t.byGrant == nil {
		return endpoint
	}
	root := t.options.Roots[slices.IndexFunc(t.options.Roots, func(root Root) bool { return root.Path == grant.Root })]
	catalogue := root.ReadOnly
	if grant.Trusted && root.Trusted != nil {
		catalogue = root.Trusted
	}
	t.byGrant[grant.ID] = mcpserver.NewEndpoint(catalogue, t.options.MCP, registry.Caller{Client: bearer.Client.Name, Grant: grant.ID})
	return t.byGrant[grant.ID]
}

// watch ends the endpoints of grants that are revoked, by this process or another, or that expire.
// When ctx ends it ends them all.
func (t *tenants) watch(ctx context.Context) {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			t.sweep()
		case <-ctx.Done():
			t.close()
			return
		}
	}
}

func (t *tenants) sweep() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.byGrant) == 0 {
		return
	}
	state, err := t.options.Store.Read()
	for id, endpoint := range t.byGrant {
		// Fail closed: if the store is unreadable, no grant is valid, and `auth revoke` could not
		// work on it.
		if err != nil || state.Grant(id) == nil {
			endpoint.Close()
			delete(t.byGrant, id)
		}
	}
}

func (t *tenants) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, endpoint := range t.byGrant {
		endpoint.Close()
	}
	t.byGrant = nil
}
