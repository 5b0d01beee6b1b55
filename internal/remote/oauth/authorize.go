package oauth

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"paddock/internal/remote/grants"
)

const codeLife = 5 * time.Minute

// After guessBurst wrong passwords, one more may be tried in each guessInterval.
const (
	guessBurst    = 5
	guessInterval = time.Minute
)

// authRequest is an authorization request (RFC 6749, section 4.1.1). It lives in the page's URL and is
// checked again when the owner answers, so opening the page stores nothing.
type authRequest struct {
	query    url.Values
	origin   string
	client   *grants.Client
	redirect *url.URL
	root     string
}

// authorize shows the approval page, or takes the owner's answer to it.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	state, err := s.Store.Read()
	if err != nil {
		showRefusal(w, refusalFor(r, err), "")
		return
	}
	p, err := identify(state, r)
	if err != nil {
		showRefusal(w, refusalFor(r, err), "")
		return
	}
	visitOf(r).Client = p.client.Name
	if err := s.complete(p); err != nil {
		// Anyone can register a redirect URI, so redirecting there unasked would make this server an
		// open redirector (RFC 9700, section 4.11).
		if refused := refusalFor(r, err); isLoopbackRedirect(p.redirect) || state.Approved(p.client) {
			http.Redirect(w, r, p.failure(refused), http.StatusSeeOther)
		} else {
			showRefusal(w, refused, p.failure(refused))
		}
		return
	}
	if r.Method != http.MethodPost {
		s.showApproval(w, http.StatusOK, p, s.Trusted, "")
		return
	}
	s.decide(w, r, p, cmp.Or(s.Password, state.Password))
}

// identify checks the client and its redirect URI. Until both are valid, no error may be redirected
// there (RFC 6749, section 4.1.2.1).
func identify(state *grants.State, r *http.Request) (*authRequest, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil || len(query["client_id"]) != 1 || len(query["redirect_uri"]) > 1 {
		return nil, refuse("invalid_request", "the address must name one client_id and one redirect_uri; start again from the client")
	}
	p := &authRequest{query: query, origin: visitOf(r).Origin, client: state.Client(query.Get("client_id"))}
	switch {
	case p.client == nil && strings.HasPrefix(query.Get("client_id"), "https://"):
		// Reading a client ID metadata document would let any stranger make this server fetch a URL.
		return nil, refuse("invalid_client", "client ID metadata documents are not supported; leave the client id empty, so that the client registers itself")
	case p.client == nil:
		return nil, errUnknownClient()
	}
	uri := query.Get("redirect_uri")
	if uri == "" && len(p.client.RedirectURIs) == 1 {
		uri = p.client.RedirectURIs[0]
	}
	if !safeRedirect(uri) || !slices.ContainsFunc(p.client.RedirectURIs, func(registered string) bool { return sameRedirect(registered, uri) }) {
		return nil, refuse("invalid_request", "the redirect_uri is not one that the client registered")
	}
	p.redirect, err = url.Parse(uri)
	return p, err
}

func errUnknownClient() *refusal {
	return refuse("invalid_client", "this client is not registered; remove the server from the client and add it again")
}

// complete checks the rest of a request. Scopes are ignored: the owner alone picks the profile.
func (s *Server) complete(p *authRequest) (err error) {
	if err := checkSingle(p.query); err != nil {
		return err
	}
	challenge, err := base64.RawURLEncoding.DecodeString(p.query.Get("code_challenge"))
	switch {
	case p.query.Get("response_type") == "":
		return refuse("invalid_request", "response_type is missing")
	case p.query.Get("response_type") != "code":
		return refuse("unsupported_response_type", "response_type must be code")
	case err != nil || len(challenge) != sha256.Size || p.query.Get("code_challenge_method") != "S256":
		return refuse("invalid_request", "PKCE is required: send a code_challenge with code_challenge_method S256")
	}
	p.root, err = s.rootOf(p.origin, p.query.Get("resource"))
	return err
}

// decide acts on the approval form. It needs the password each time and uses no cookie, so a
// cross-site request forgery gains nothing.
func (s *Server) decide(w http.ResponseWriter, r *http.Request, p *authRequest, password *grants.Password) {
	if err := r.ParseForm(); err != nil {
		showRefusal(w, refusalFor(r, unreadable(err, "invalid_request", "a form")), "")
		return
	}
	if r.PostForm.Get("decision") == "deny" {
		http.Redirect(w, r, p.failure(refusalFor(r, refuse("access_denied", "the owner declined"))), http.StatusSeeOther)
		return
	}
	visit, trusted := visitOf(r), s.Trusted && r.PostForm.Get("profile") == "trusted"
	switch right, checked := s.checkPassword(password, r.PostForm.Get("password")); {
	case !checked:
		visit.Outcome = "too many guesses"
		retryAfter(w, guessInterval)
		s.showApproval(w, http.StatusTooManyRequests, p, trusted, "Too many wrong passwords. Wait a minute, then try again.")
		return
	case !right:
		visit.Outcome = "wrong password"
		s.showApproval(w, http.StatusForbidden, p, trusted, "That is not the owner's password.")
		return
	}

	code, now := "pdk_code_"+rand.Text(), grants.Now()
	grant := &grants.Grant{
		ID: strings.ToLower(rand.Text()[:10]), Client: p.client.ID, Origin: p.origin, Root: p.root, Trusted: trusted,
		Approved: now, Expires: now.Add(codeLife),
		Code: grants.Code{Digest: grants.DigestOf(code), Challenge: p.query.Get("code_challenge"), RedirectURI: cmp.Or(p.query.Get("redirect_uri"), p.client.RedirectURIs[0])},
	}
	if err := s.Store.Update(func(state *grants.State) error {
		if state.Client(grant.Client) == nil {
			return errUnknownClient()
		}
		state.Grants = append(state.Grants, grant)
		return nil
	}); err != nil {
		showRefusal(w, refusalFor(r, err), "")
		return
	}
	visit.Grant, visit.Outcome = grant.ID, "granted "+grant.Profile()
	http.Redirect(w, r, p.answer(url.Values{"code": {code}}), http.StatusSeeOther)
}

// checkPassword compares a guess with the password. Past the rate limit it compares nothing, so even
// the right one fails.
func (s *Server) checkPassword(password *grants.Password, guess string) (right, checked bool) {
	s.guessing.Lock()
	defer s.guessing.Unlock()
	if s.guesses.Tokens() < 1 {
		return false, false
	}
	right = password != nil && password.Matches(guess)
	if !right {
		s.guesses.Allow()
	}
	return right, true
}

// answer is the authorization response: a redirect to the client, with the iss parameter (RFC 9207,
// section 2).
func (p *authRequest) answer(values url.Values) string {
	values.Set("iss", p.origin)
	if p.query.Has("state") {
		values.Set("state", p.query.Get("state"))
	}
	to := *p.redirect
	to.RawQuery = strings.TrimPrefix(to.RawQuery+"&"+values.Encode(), "&")
	return to.String()
}

func (p *authRequest) failure(refused *refusal) string {
	return p.answer(url.Values{"error": {refused.Code}, "error_description": {refused.Description}})
}
