package oauth

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"paddock/internal/remote/grants"
)

const resourceMetadataPath = "/.well-known/oauth-protected-resource"

// firstRoute is what a client means when it names the server and no route.
const firstRoute = "/mcp"

// describeServer serves the authorization server metadata (RFC 8414, section 3). The SDK's type
// would add an empty jwks_uri, which strict clients refuse.
func (s *Server) describeServer(w http.ResponseWriter, r *http.Request) {
	origin := visitOf(r).Origin
	writeJSON(w, http.StatusOK, map[string]any{
		"issuer":                                         origin,
		"authorization_endpoint":                         origin + "/authorize",
		"token_endpoint":                                 origin + "/token",
		"registration_endpoint":                          origin + "/register",
		"revocation_endpoint":                            origin + "/revoke",
		"response_types_supported":                       []string{"code"},
		"response_modes_supported":                       []string{"query"},
		"grant_types_supported":                          grantTypes(),
		"code_challenge_methods_supported":               []string{"S256"},
		"token_endpoint_auth_methods_supported":          authMethods(),
		"revocation_endpoint_auth_methods_supported":     authMethods(),
		"authorization_response_iss_parameter_supported": true,
		// By MCP's "Authorization", a client that has such a document then registers instead.
		"client_id_metadata_document_supported": false,
	})
}

// describeResource serves the protected resource metadata (RFC 9728, section 3).
func (s *Server) describeResource(w http.ResponseWriter, r *http.Request) {
	route, origin := cmp.Or(strings.TrimPrefix(r.URL.Path, resourceMetadataPath), firstRoute), visitOf(r).Origin
	if s.Roots[route] == "" {
		http.NotFound(w, r)
		return
	}
	writeJSON(w, http.StatusOK, oauthex.ProtectedResourceMetadata{
		Resource: URL(origin, route), AuthorizationServers: []string{origin},
		BearerMethodsSupported: []string{"header"}, ResourceName: "Paddock",
	})
}

// URL is the address of a route.
func URL(origin, route string) string { return origin + (&url.URL{Path: route}).EscapedPath() }

// rootOf looks up the root that a resource parameter (RFC 8707) names. Clients from before that
// parameter send none.
func (s *Server) rootOf(origin, resource string) (string, error) {
	u, err := url.Parse(cmp.Or(resource, origin))
	if err == nil && OriginOf(u) == origin && u.User == nil && !strings.ContainsAny(resource, "?#") {
		if root := s.Roots[cmp.Or(strings.TrimSuffix(u.Path, "/"), firstRoute)]; root != "" {
			return root, nil
		}
	}
	return "", refuse("invalid_target", "the resource must be an MCP address of this server, such as %s", URL(origin, firstRoute))
}

// Bearer is whom an access token stands for.
type Bearer struct {
	Grant  *grants.Grant
	Client *grants.Client
}

// Protect lets a request for a route through only with a live access token for that route's root.
func (s *Server) Protect(serve func(http.ResponseWriter, *http.Request, Bearer)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		visit, route := visitOf(r), strings.TrimSuffix(r.URL.Path, "/")
		if s.Roots[route] == "" {
			http.Error(w, "No workspace is served here. Paddock prints its addresses when it starts.", http.StatusNotFound)
			return
		}
		state, err := s.Store.Read()
		if err != nil {
			refused := refusalFor(r, err)
			writeJSON(w, refused.status, refused)
			return
		}
		// The WWW-Authenticate challenge (RFC 6750, section 3) is written here, as the SDK's does
		// not tell an invalid token from none.
		challenge := fmt.Sprintf("resource_metadata=%q", URL(visit.Origin, resourceMetadataPath+route))
		w.Header().Set("WWW-Authenticate", "Bearer "+challenge)
		var bearer Bearer
		verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token", `+challenge)
			visit.Outcome = "invalid_token"
			grant, issued := findAccess(state, token)
			if grant == nil {
				return nil, auth.ErrInvalidToken
			}
			bearer = Bearer{grant, state.Client(grant.Client)}
			visit.Client, visit.Grant = bearer.Client.Name, grant.ID
			if grant.Origin != visit.Origin || grant.Root != s.Roots[route] {
				return nil, fmt.Errorf("%w: it is for another resource", auth.ErrInvalidToken)
			}
			return &auth.TokenInfo{UserID: grant.ID, Expiration: issued.Expires}, nil
		}
		auth.RequireBearerToken(verify, nil)(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Del("WWW-Authenticate")
			visit.Outcome = ""
			serve(w, r, bearer)
		})).ServeHTTP(w, r)
	}
}

func findAccess(state *grants.State, token string) (grant *grants.Grant, issued grants.AccessToken) {
	digest := grants.DigestOf(token)
	grant = state.Find(func(g *grants.Grant) bool {
		at := slices.IndexFunc(g.Access, func(a grants.AccessToken) bool { return a.Digest == digest })
		if at >= 0 {
			issued = g.Access[at]
		}
		return at >= 0
	})
	return grant, issued
}
