package oauth

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"paddock/internal/remote/grants"
)

// Anyone may register, so the oldest client that holds no grant gives way to a new one. At this rate
// a flood needs over ten minutes to push out a client whose page the owner is reading.
const (
	maxUnapproved        = 200
	registrationBurst    = 60
	registrationInterval = 5 * time.Second
)

const (
	maxNameRunes     = 80
	maxRedirects     = 10
	maxRedirectBytes = 512
)

func grantTypes() []string { return []string{"authorization_code", "refresh_token"} }

func authMethods() []string { return []string{"none", "client_secret_basic", "client_secret_post"} }

// clientMetadata is the part of RFC 7591, section 2, that Paddock acts on. Links and logos are
// ignored.
type clientMetadata struct {
	Name          string   `json:"client_name"`
	RedirectURIs  []string `json:"redirect_uris"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
}

type registration struct {
	clientMetadata
	ID            string `json:"client_id"`
	IssuedAt      int64  `json:"client_id_issued_at"`
	Secret        string `json:"client_secret,omitempty"`
	SecretExpires *int   `json:"client_secret_expires_at,omitempty"`
}

func (s *Server) register(r *http.Request) (*registration, error) {
	var asked clientMetadata
	body, err := io.ReadAll(r.Body)
	if err := cmp.Or(err, json.Unmarshal(body, &asked)); err != nil {
		return nil, unreadable(err, "invalid_client_metadata", "a JSON object of client metadata")
	}
	if err := asked.check(); err != nil {
		return nil, err
	}
	if !s.registrations.Allow() {
		return nil, refuse("temporarily_unavailable", "too many registrations; try again shortly").withStatus(http.StatusTooManyRequests)
	}

	client := &grants.Client{ID: rand.Text(), Name: plainName(asked.Name), RedirectURIs: asked.RedirectURIs, Registered: grants.Now()}
	answer := &registration{
		clientMetadata: clientMetadata{client.Name, client.RedirectURIs, cmp.Or(asked.AuthMethod, "none"), grantTypes(), []string{"code"}},
		ID:             client.ID, IssuedAt: client.Registered.Unix(),
	}
	if answer.AuthMethod != "none" {
		answer.Secret, answer.SecretExpires = "pdk_secret_"+rand.Text(), new(0) // never
		client.Secret = grants.DigestOf(answer.Secret)
	}
	visitOf(r).Client = client.Name
	return answer, s.Store.Update(func(state *grants.State) error {
		state.Clients = append(state.Clients, client)
		unapproved := slices.DeleteFunc(slices.Clone(state.Clients), state.Approved)
		oldest := unapproved[:max(len(unapproved)-maxUnapproved, 0)]
		state.Clients = slices.DeleteFunc(state.Clients, func(c *grants.Client) bool { return slices.Contains(oldest, c) })
		return nil
	})
}

func (m clientMetadata) check() error {
	switch {
	case len(m.RedirectURIs) == 0 || len(m.RedirectURIs) > maxRedirects:
		return refuse("invalid_redirect_uri", "redirect_uris must list 1 to %d addresses", maxRedirects)
	case slices.ContainsFunc(m.RedirectURIs, func(uri string) bool { return !safeRedirect(uri) }):
		return refuse("invalid_redirect_uri", "a redirect URI is https, http on localhost, 127.0.0.1 or [::1], or has an app's own scheme; "+
			"it is ASCII of at most %d bytes, with no user and no fragment", maxRedirectBytes)
	case m.AuthMethod != "" && !slices.Contains(authMethods(), m.AuthMethod):
		return refuse("invalid_client_metadata", "token_endpoint_auth_method is one of %s", strings.Join(authMethods(), ", "))
	case len(m.GrantTypes) > 0 && !slices.Contains(m.GrantTypes, "authorization_code"):
		return refuse("invalid_client_metadata", "grant_types must include authorization_code")
	case len(m.ResponseTypes) > 0 && !slices.Contains(m.ResponseTypes, "code"):
		return refuse("invalid_client_metadata", "response_types must include code")
	}
	return nil
}

// plainName removes control and bidirectional formatting characters, which could move a terminal's
// cursor or reverse the text beside the name.
func plainName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	runes := []rune(cmp.Or(strings.Join(words, " "), "Unnamed client"))
	if len(runes) > maxNameRunes {
		runes = append(runes[:maxNameRunes-1], '…')
	}
	return string(runes)
}
