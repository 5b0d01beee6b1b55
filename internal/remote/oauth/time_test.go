package oauth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"paddock/internal/remote/grants"
	"paddock/internal/testkit"
)

// These tests run in a bubble whose clock jumps when they sleep.

type form = testkit.Form

type rig struct {
	t        *testing.T
	mux      *http.ServeMux
	store    *grants.Store
	password string
}

func newRig(t *testing.T) *rig {
	plain, password, err := grants.RandomPassword()
	testkit.Must(t, err)
	r := rigOn(t, grants.New(t.TempDir()), password)
	r.password = plain
	return r
}

func rigOn(t *testing.T, store *grants.Store, password *grants.Password) *rig {
	r := &rig{t: t, mux: http.NewServeMux(), store: store}
	server := New(Options{Store: r.store, Password: password, Roots: map[string]string{"/mcp": "/repo"}})
	server.Route(r.mux)
	r.mux.Handle("/mcp", server.Protect(func(http.ResponseWriter, *http.Request, Bearer) {}))
	return r
}

func (r *rig) post(want int, path, body, token string) testkit.Response {
	r.t.Helper()
	request := httptest.NewRequestWithContext(WithVisit(r.t.Context(), &Visit{Origin: "https://tunnel.example"}), "POST", path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "Bearer "+token)
	got := httptest.NewRecorder()
	r.mux.ServeHTTP(got, request)
	if got.Code != want {
		r.t.Fatalf("%s: want %d, got %d %.300s", path, want, got.Code, got.Body)
	}
	return testkit.Response{Status: got.Code, Header: got.Header(), Body: got.Body.String()}
}

func (r *rig) register(want int) (client string) {
	r.t.Helper()
	return r.post(want, "/register", `{"redirect_uris":["`+testkit.Callback+`"]}`, "").Field("client_id")
}

func (r *rig) approve(want int, client, password string) (redeem form) {
	r.t.Helper()
	query := form{"client_id": client, "response_type": "code", "code_challenge": testkit.Challenge, "code_challenge_method": "S256"}
	code := r.post(want, "/authorize?"+query.Encode(), form{"password": password}.Encode(), "").Redirected("code")
	return form{"grant_type": "authorization_code", "client_id": client, "code": code, "code_verifier": testkit.Verifier}
}

func (r *rig) redeem(want int, request form) (access string, refresh form) {
	r.t.Helper()
	got := r.post(want, "/token", request.Encode(), "")
	return got.Field("access_token"), form{"grant_type": "refresh_token", "client_id": request["client_id"], "refresh_token": got.Field("refresh_token")}
}

func TestCodesAndTokensExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		client := r.register(201)
		early, late := r.approve(303, client, r.password), r.approve(303, client, r.password)
		time.Sleep(5*time.Minute - time.Second)
		access, refresh := r.redeem(200, early)
		time.Sleep(time.Second)
		r.redeem(400, late)

		time.Sleep(time.Hour - 2*time.Second)
		r.post(200, "/mcp", "", access)
		time.Sleep(2 * time.Second)
		r.post(401, "/mcp", "", access)

		const month = 30 * 24 * time.Hour
		_, refresh = r.redeem(200, refresh)
		time.Sleep(month - time.Second)
		_, refresh = r.redeem(200, refresh)
		time.Sleep(month)
		r.redeem(400, refresh)
	})
}

func TestARepeatedRefreshIsAnsweredBrieflyAndTheftStillEndsTheGrant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		signIn := func() (spent, newest form, access string) {
			_, spent = r.redeem(200, r.approve(303, r.register(201), r.password))
			access, newest = r.redeem(200, spent)
			return spent, newest, access
		}

		spent, newest, access := signIn()
		time.Sleep(refreshGrace - time.Second)
		if again, repeated := r.redeem(200, spent); again != access || repeated["refresh_token"] != newest["refresh_token"] {
			t.Error("the repeat forked the grant")
		}
		r.post(200, "/mcp", "", access)
		time.Sleep(time.Second) // a repeat does not lengthen the grace
		r.redeem(400, spent)
		r.post(401, "/mcp", "", access)

		// The reply was not lost, as its token has been used.
		spent, newest, _ = signIn()
		_, newest = r.redeem(200, newest)
		r.redeem(400, spent)
		r.redeem(400, newest)

		// A thief repeats it in time, and later refreshes before the client does.
		spent, newest, _ = signIn()
		_, stolen := r.redeem(200, spent)
		_, stolen = r.redeem(200, stolen)
		time.Sleep(accessLife)
		r.redeem(400, newest)
		r.redeem(400, stolen)
	})
}

func TestOneGuessAMinuteAfterFive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		for range 5 {
			r.approve(303, r.register(201), r.password)
			r.approve(403, r.register(201), "guess")
		}
		client := r.register(201)
		time.Sleep(59 * time.Second)
		r.approve(429, client, r.password)
		time.Sleep(2 * time.Second)
		r.approve(403, client, "guess")
		r.approve(429, client, r.password)
		time.Sleep(time.Minute)
		r.approve(303, client, r.password)
	})
}

func TestRegistrationsAreCapped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		approved, idle := r.register(201), r.register(201)
		_, refresh := r.redeem(200, r.approve(303, approved, r.password))
		for range registrationBurst - 2 {
			r.register(201)
		}
		r.register(429)

		testkit.Must(t, r.store.Update(func(state *grants.State) error {
			for len(state.Clients) <= maxUnapproved {
				state.Clients = append(state.Clients, &grants.Client{ID: fmt.Sprint(len(state.Clients))})
			}
			return nil
		}))
		time.Sleep(registrationInterval)
		r.register(201)
		r.approve(400, idle, r.password)
		r.redeem(200, refresh)
		if state, err := r.store.Read(); err != nil || len(state.Clients) != maxUnapproved+1 {
			t.Errorf("%d clients, %v", len(state.Clients), err)
		}
	})
}
