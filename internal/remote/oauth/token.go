package oauth

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"paddock/internal/remote/grants"
)

const (
	accessLife  = time.Hour
	refreshLife = 30 * 24 * time.Hour
	// keptAccess is how many of a grant's newest access tokens work, so that a refresh does not fail the
	// requests already on their way.
	keptAccess = 4
	// refreshGrace is how long a client may repeat a refresh whose reply it did not get.
	refreshGrace = time.Minute
)

type tokens struct {
	Access    string `json:"access_token"`
	Type      string `json:"token_type"`
	ExpiresIn int    `json:"expires_in"`
	Refresh   string `json:"refresh_token"`
	Scope     string `json:"scope"`
}

// clientRequest is a form from a client that has shown who it is.
type clientRequest struct {
	form   url.Values
	visit  *Visit
	client *grants.Client
}

// authenticate reads the form of /token or /revoke, and authenticates its client (RFC 6749, section
// 2.3.1). It also gives the state that it consulted.
func (s *Server) authenticate(r *http.Request) (*clientRequest, *grants.State, error) {
	if err := r.ParseForm(); err != nil || len(r.PostForm) == 0 {
		return nil, nil, unreadable(err, "invalid_request", "a form, sent as application/x-www-form-urlencoded")
	}
	if err := checkSingle(r.PostForm); err != nil {
		return nil, nil, err
	}
	id, secret := r.PostForm.Get("client_id"), r.PostForm.Get("client_secret")
	if user, password, basic := r.BasicAuth(); basic { // our ids and secrets have nothing to unescape
		if cmp.Or(id, user) != user || cmp.Or(secret, password) != password {
			return nil, nil, refuse("invalid_request", "the header and the form name different credentials")
		}
		id, secret = user, password
	}
	state, err := s.Store.Read()
	if err != nil {
		return nil, nil, err
	}
	client := state.Client(id)
	if client == nil || client.Secret != "" && client.Secret != grants.DigestOf(secret) {
		return nil, nil, refuse("invalid_client", "the client is not registered, or its secret is wrong").withStatus(http.StatusUnauthorized)
	}
	visitOf(r).Client = client.Name
	return &clientRequest{r.PostForm, visitOf(r), client}, state, nil
}

func (s *Server) token(r *http.Request) (*tokens, error) {
	request, state, err := s.authenticate(r)
	if err != nil {
		return nil, err
	}
	// Refuse an invalid request before taking the write lock.
	if _, _, err := s.claim(state, request); err != nil {
		return nil, err
	}
	var issued *tokens
	err = s.Store.Update(func(state *grants.State) error {
		grant, spent, err := s.claim(state, request)
		if err != nil {
			return err
		}
		next := s.nextTokens(grant, request.form.Get("refresh_token"))
		switch {
		case !spent:
			issued = next
			issue(grant, next)
		case wasJustIssued(grant, next):
			issued, request.visit.Outcome = next, "repeated"
			issued.ExpiresIn -= int(sinceIssue(grant).Seconds())
		default: // reuse means that it leaked, so the grant is revoked (RFC 9700, section 4.14)
			state.Revoke(grant)
		}
		return nil
	})
	if err == nil && issued == nil {
		return nil, refuse("invalid_grant", "this was used before, so the grant is revoked; sign in again")
	}
	return issued, err
}

// claim finds the grant that a request is entitled to, and whether its code or token is spent.
func (s *Server) claim(state *grants.State, request *clientRequest) (grant *grants.Grant, spent bool, err error) {
	switch request.form.Get("grant_type") {
	case "authorization_code":
		grant, spent, err = claimByCode(state, request.form)
	case "refresh_token":
		grant, spent, err = claimByRefresh(state, request.form.Get("refresh_token"))
	case "":
		err = refuse("invalid_request", "grant_type is missing")
	default:
		err = refuse("unsupported_grant_type", "grant_type is one of %s", strings.Join(grantTypes(), ", "))
	}
	if err != nil {
		return nil, false, err
	}
	if grant.Client != request.client.ID {
		return nil, false, refuse("invalid_grant", "this was issued to another client")
	}
	request.visit.Grant = grant.ID
	root := grant.Root
	if resource := request.form.Get("resource"); resource != "" {
		root, err = s.rootOf(request.visit.Origin, resource)
		if err != nil {
			return nil, false, err
		}
	}
	// If the address or its folder has changed since the approval, this sends the client to sign in again.
	if root != grant.Root || grant.Origin != request.visit.Origin || !slices.Contains(slices.Collect(maps.Values(s.Roots)), root) {
		return nil, false, refuse("invalid_grant", "this was issued for another resource")
	}
	return grant, spent, nil
}

func claimByCode(state *grants.State, form url.Values) (grant *grants.Grant, spent bool, err error) {
	verifier := form.Get("code_verifier")
	if form.Get("code") == "" || len(verifier) < 43 || len(verifier) > 128 || form.Has("refresh_token") {
		return nil, false, refuse("invalid_request", "send a code, a code_verifier of 43 to 128 characters, and no refresh_token")
	}
	digest, proof := grants.DigestOf(form.Get("code")), sha256.Sum256([]byte(verifier))
	grant = state.Find(func(g *grants.Grant) bool { return g.Code.Digest == digest })
	switch {
	case grant == nil:
		return nil, false, refuse("invalid_grant", "the code is unknown, expired or revoked")
	case base64.RawURLEncoding.EncodeToString(proof[:]) != grant.Code.Challenge:
		return nil, false, refuse("invalid_grant", "the code_verifier does not match the code_challenge")
	case form.Has("redirect_uri") && form.Get("redirect_uri") != grant.Code.RedirectURI: // OAuth 2.1 lets it be left out
		return nil, false, refuse("invalid_grant", "the redirect_uri is not the one that was approved")
	}
	return grant, grant.Redeemed(), nil
}

func claimByRefresh(state *grants.State, token string) (grant *grants.Grant, spent bool, err error) {
	if token == "" {
		return nil, false, refuse("invalid_request", "refresh_token is missing")
	}
	family := grants.DigestOf(familyOf(token))
	grant = state.Find(func(g *grants.Grant) bool { return g.Family == family })
	if grant == nil {
		return nil, false, refuse("invalid_grant", "the refresh token is unknown, expired or revoked")
	}
	return grant, grant.Refresh != grants.DigestOf(token), nil
}

// familyOf gives the part of a refresh token that stays the same as it rotates.
func familyOf(token string) string {
	family, _, _ := strings.Cut(token, ".")
	return family
}

// nextTokens gives the tokens that replace a refresh token, or a grant's first if that is "". One token
// always has the same successors, so a repeated refresh does not fork the grant: if a thief repeated
// it, both hold one refresh token, and whoever uses that late ends the grant.
func (s *Server) nextTokens(grant *grants.Grant, previous string) *tokens {
	family, seed := cmp.Or(familyOf(previous), "pdk_refresh_"+rand.Text()), cmp.Or(previous, rand.Text())
	derive := func(purpose string) string {
		mac := hmac.New(sha256.New, s.rotationKey)
		mac.Write([]byte(purpose + " " + seed))
		return base32.StdEncoding.EncodeToString(mac.Sum(nil))[:26] // as rand.Text gives
	}
	return &tokens{
		Access: "pdk_access_" + derive("access"), Type: "Bearer", ExpiresIn: int(accessLife.Seconds()),
		Refresh: family + "." + derive("refresh"), Scope: grant.Profile(),
	}
}

// issue makes tokens the grant's newest.
func issue(grant *grants.Grant, next *tokens) {
	now := grants.Now()
	grant.Family, grant.Refresh, grant.Expires = grants.DigestOf(familyOf(next.Refresh)), grants.DigestOf(next.Refresh), now.Add(refreshLife)
	grant.Access = append(grant.Access[max(len(grant.Access)+1-keptAccess, 0):],
		grants.AccessToken{Digest: grants.DigestOf(next.Access), Expires: now.Add(accessLife)})
}

func sinceIssue(grant *grants.Grant) time.Duration { return refreshLife - time.Until(grant.Expires) }

// wasJustIssued reports whether tokens are still the grant's newest, and within the grace.
func wasJustIssued(grant *grants.Grant, next *tokens) bool {
	return grant.Refresh == grants.DigestOf(next.Refresh) && sinceIssue(grant) < refreshGrace
}

// revoke lets a client give up its grant by either token. An unknown token is no error (RFC 7009,
// section 2.2).
func (s *Server) revoke(r *http.Request) (done struct{}, err error) {
	request, state, err := s.authenticate(r)
	if err != nil {
		return done, err
	}
	token := request.form.Get("token")
	if token == "" {
		return done, refuse("invalid_request", "token is missing")
	}
	grant, _ := findAccess(state, token)
	if grant == nil {
		grant, _, _ = claimByRefresh(state, token)
	}
	if grant == nil || grant.Client != request.client.ID {
		return done, nil
	}
	request.visit.Grant, request.visit.Outcome = grant.ID, "revoked"
	return done, s.Store.Update(func(state *grants.State) error {
		state.Revoke(state.Grant(grant.ID))
		return nil
	})
}
