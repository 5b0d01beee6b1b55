// Package oauth is the OAuth 2.1 authorization server that MCP's "Authorization" page asks for. It
// makes no outgoing request, and knows a root only as a path and a route.
//
// A client finds it through protected resource metadata (RFC 9728) and server metadata (RFC 8414),
// and registers itself (RFC 7591). The owner approves it with a password, in the authorization code
// flow (RFC 6749, section 4.1) with PKCE (RFC 7636). That makes a grant, bound to one root (RFC
// 8707), whose refresh token rotates at each use. Tokens are random, and package grants stores only
// their hashes.
package oauth

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"paddock/internal/remote/grants"
)

// maxBodyBytes caps a form or a registration.
const maxBodyBytes = 32 << 10

// Options is what the owner offers.
type Options struct {
	Store *grants.Store
	// Password, if set, is asked for in place of the stored one.
	Password *grants.Password
	// Roots maps each route, such as /mcp, to the folder that it serves.
	Roots map[string]string
	// Trusted lets the owner grant more than reading.
	Trusted bool
}

// Server answers the OAuth routes. Every request must carry a Visit.
type Server struct {
	Options
	registrations *rate.Limiter
	// rotationKey derives the tokens that replace a refresh token. It is never stored.
	rotationKey []byte

	guessing sync.Mutex // one guess at a time, so that none slips past the limit
	guesses  *rate.Limiter
}

// New builds the server. Its rate limits are global and not per address, since a tunnel gives every
// caller the same address.
func New(options Options) *Server {
	return &Server{
		Options:       options,
		rotationKey:   []byte(rand.Text()),
		registrations: rate.NewLimiter(rate.Every(registrationInterval), registrationBurst),
		guesses:       rate.NewLimiter(rate.Every(guessInterval), guessBurst),
	}
}

// Route adds the server's routes to a mux.
func (s *Server) Route(mux *http.ServeMux) {
	handle := func(pattern string, handler http.HandlerFunc) {
		mux.Handle(pattern, http.MaxBytesHandler(handler, maxBodyBytes))
	}
	handle("GET /.well-known/oauth-authorization-server", s.describeServer)
	handle("GET "+resourceMetadataPath, s.describeResource)
	handle("GET "+resourceMetadataPath+"/mcp", s.describeResource)
	handle("GET "+resourceMetadataPath+"/mcp/{name}", s.describeResource)
	handle("POST /register", api(http.StatusCreated, s.register))
	handle("GET /authorize", s.authorize)
	handle("POST /authorize", s.authorize)
	handle("POST /token", api(http.StatusOK, s.token))
	handle("POST /revoke", api(http.StatusOK, s.revoke))
}

// Visit is what is known of a request beyond its bytes. The front sets Origin, and logs the rest.
type Visit struct {
	// Origin is the address by which the client knows this server, and so the issuer.
	Origin string
	Client string
	Grant  string
	// Outcome is an error's code, or what changed.
	Outcome string
}

type visitKey struct{}

// WithVisit attaches a visit to a request's context.
func WithVisit(ctx context.Context, visit *Visit) context.Context {
	return context.WithValue(ctx, visitKey{}, visit)
}

func visitOf(r *http.Request) *Visit { return r.Context().Value(visitKey{}).(*Visit) }

// refusal is an error response (RFC 6749, section 5.2). Its description never quotes the request.
type refusal struct {
	status      int
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (r *refusal) Error() string { return r.Code + ": " + r.Description }

func refuse(code, format string, args ...any) *refusal {
	return &refusal{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

func (r *refusal) withStatus(status int) *refusal {
	r.status = status
	return r
}

// refusalFor notes an error in the log, and gives what the client may know of it.
func refusalFor(r *http.Request, err error) *refusal {
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		log.Print(err)
		refused = refuse("temporarily_unavailable", "the server cannot use its record of grants; its log says why").
			withStatus(http.StatusServiceUnavailable)
	}
	visitOf(r).Outcome = refused.Error()
	return refused
}

// unreadable words the failure to read or parse a body.
func unreadable(err error, code, want string) *refusal {
	if errors.As(err, new(*http.MaxBytesError)) {
		return refuse(code, "the body is over %d KiB", maxBodyBytes>>10).withStatus(http.StatusRequestEntityTooLarge)
	}
	return refuse(code, "the body must be %s", want)
}

// api adapts an endpoint that answers in JSON.
func api[T any](status int, endpoint func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer, err := endpoint(r)
		if err == nil {
			writeJSON(w, status, answer)
			return
		}
		refused := refusalFor(r, err)
		switch refused.status {
		case http.StatusUnauthorized:
			w.Header().Set("WWW-Authenticate", `Basic realm="paddock"`)
		case http.StatusTooManyRequests:
			retryAfter(w, registrationInterval)
		}
		writeJSON(w, refused.status, refused)
	}
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // fails only if the client has gone
}

func retryAfter(w http.ResponseWriter, wait time.Duration) {
	w.Header().Set("Retry-After", fmt.Sprint(int(wait.Seconds())))
}

// checkSingle refuses a repeated parameter (RFC 6749, section 3.1), which two parsers might read
// differently.
func checkSingle(values url.Values) error {
	for name, given := range values {
		if len(given) > 1 && name == "resource" {
			return refuse("invalid_target", "a token is good for one resource")
		}
		if len(given) > 1 {
			return refuse("invalid_request", "a parameter is given twice")
		}
	}
	return nil
}

// IsLoopback reports whether a URL's host can only be the machine that opens the URL.
func IsLoopback(u *url.URL) bool {
	name := strings.ToLower(u.Hostname())
	return name == "localhost" || name == "127.0.0.1" || name == "::1"
}

// OriginOf spells a URL's scheme and host as a browser's Origin header does.
func OriginOf(u *url.URL) string {
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usualPort)
}
