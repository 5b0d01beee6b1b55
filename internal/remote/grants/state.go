// Package grants stores what remote access must remember: the owner's password, the registered
// clients and what the owner has granted them. It holds hashes and never a secret, and knows nothing
// of HTTP.
//
// The State is one JSON file. Store.Update replaces it by an atomic rename under a file lock, and
// Store.Read parses it again when it has changed, so a revocation by one process reaches the others.
package grants

import (
	"slices"
	"time"
)

// State is the whole file. Its JSON names are a stored format: a new field needs a new version.
type State struct {
	Version  int       `json:"version"`
	Password *Password `json:"password,omitempty"`
	Clients  []*Client `json:"clients,omitempty"`
	Grants   []*Grant  `json:"grants,omitempty"`
}

// Client is a registration. Anyone can make one, so it proves nothing and allows nothing.
type Client struct {
	ID           string    `json:"id"`
	Name         string    `json:"name"`
	RedirectURIs []string  `json:"redirect_uris"`
	Secret       Digest    `json:"secret_sha256,omitempty"`
	Registered   time.Time `json:"registered"`
}

// Grant is one approval: one client, one root, one profile.
type Grant struct {
	ID     string `json:"id"`
	Client string `json:"client"`
	// Origin and Root are the resource that the tokens are bound to. The root is a folder and not a
	// route, so a token does not follow its URL to another repository.
	Origin   string    `json:"origin"`
	Root     string    `json:"root"`
	Trusted  bool      `json:"trusted"`
	Approved time.Time `json:"approved"`
	// Expires is when the code runs out or, once that is redeemed, the refresh token.
	Expires time.Time `json:"expires"`

	Code Code `json:"code"`
	// Family is the part that all of the grant's refresh tokens share. It tells a spent token from a
	// made-up one, without a list of those spent.
	Family  Digest        `json:"family_sha256,omitempty"`
	Refresh Digest        `json:"refresh_sha256,omitempty"`
	Access  []AccessToken `json:"access,omitempty"`
}

// Code is an authorization code, with what its redeemer must repeat or prove.
type Code struct {
	Digest      Digest `json:"sha256"`
	Challenge   string `json:"challenge"`
	RedirectURI string `json:"redirect_uri"`
}

// AccessToken is a token that was issued.
type AccessToken struct {
	Digest  Digest    `json:"sha256"`
	Expires time.Time `json:"expires"`
}

// Redeemed reports whether the code has been traded for tokens.
func (g *Grant) Redeemed() bool { return g.Family != "" }

// Profile names what the grant allows at most.
func (g *Grant) Profile() string {
	if g.Trusted {
		return "trusted"
	}
	return "read-only"
}

// Client returns a registration, or nil.
func (s *State) Client(id string) *Client {
	if at := slices.IndexFunc(s.Clients, func(c *Client) bool { return c.ID == id }); at >= 0 {
		return s.Clients[at]
	}
	return nil
}

// Live lists the grants that have not expired, oldest first.
func (s *State) Live() []*Grant {
	now := time.Now()
	return slices.DeleteFunc(slices.Clone(s.Grants), func(g *Grant) bool { return !now.Before(g.Expires) })
}

// Find returns the first live grant that matches, or nil.
func (s *State) Find(matches func(*Grant) bool) *Grant {
	for _, grant := range s.Grants {
		if matches(grant) && time.Now().Before(grant.Expires) {
			return grant
		}
	}
	return nil
}

// Grant returns a live grant, or nil.
func (s *State) Grant(id string) *Grant {
	return s.Find(func(g *Grant) bool { return g.ID == id })
}

// Approved reports whether a client holds a live grant.
func (s *State) Approved(client *Client) bool {
	return s.Find(func(g *Grant) bool { return g.Client == client.ID }) != nil
}

// Revoke forgets a grant, and with it all of its tokens.
func (s *State) Revoke(grant *Grant) {
	s.Grants = slices.DeleteFunc(s.Grants, func(g *Grant) bool { return g == grant })
}

// Now is the time as the file records it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Second) }
