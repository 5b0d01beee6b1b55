package remote_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"

	"paddock/internal/testkit"
)

type form = testkit.Form

func serve(t *testing.T, flags ...string) (*testkit.Remote, string) {
	t.Helper()
	root := testkit.Tree(t, testkit.Files{"a.txt": "alpha\n", ".env": "TOKEN=never-shown\n"})
	return testkit.ServeHTTP(t, append([]string{"--workspace", root}, flags...)...), root
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%.2000s", want, got)
		}
	}
}

// answers checks a response's status, and that its body or its redirect holds some text.
func answers(t *testing.T, what string, got testkit.Response, status int, want string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Header.Get("Location")+got.Body, want) {
		t.Errorf("%s: want %d with %q, got %d %s %.500s", what, status, want, got.Status, got.Header.Get("Location"), got.Body)
	}
}

func works(t *testing.T, agent *testkit.Agent) {
	t.Helper()
	contains(t, agent.Call("fs_read", `{"path":"a.txt"}`), "1\talpha")
}

func lockedOut(t *testing.T, agent *testkit.Agent) {
	t.Helper()
	got := agent.Request("ping", nil)
	answers(t, "a dead token", got, http.StatusUnauthorized, "")
	contains(t, got.Header.Get("WWW-Authenticate"), `Bearer error="invalid_token", resource_metadata=`)
}

// changesNothing fails the test if steps leave a trace in the state folder.
func changesNothing(t *testing.T, server *testkit.Remote, steps func()) {
	t.Helper()
	before := testkit.Snapshot(t, server.StateDir)
	steps()
	if !maps.Equal(before, testkit.Snapshot(t, server.StateDir)) {
		t.Error("a refused step changed the state folder")
	}
}

func TestRegistrationRefusals(t *testing.T) {
	t.Parallel()
	server, _ := serve(t)
	changesNothing(t, server, func() {
		for _, uri := range []string{
			"", "/callback", "http://client.example/cb", "http://localhost.client.example/cb", "javascript:alert(1)",
			"JavaScript://host/%0Aalert(1)", "data:text/html,x", "data:/x", "file:///tmp/cb", "blob:https://client.example/1", "vbscript://x/", "about:blank",
			"view-source://client.example/", "ftp://client.example/cb", "ws://client.example/cb", "ms-msdt:/id", "web+app://host/cb", "app:opaque", "app://user@host/cb",
			"https://client.example/cb#x", "https://good.example@client.example/", `https://good.example\.client.example/`,
			"https://gοod.example/", "https://%C3%A9.example/", "https:///cb", "https://client.example/" + strings.Repeat("a", 600),
		} {
			answers(t, uri, server.Do("POST", "/register", fmt.Sprintf(`{"redirect_uris":[%q]}`, uri)), 400, `"invalid_redirect_uri"`)
		}
		const uris = `{"redirect_uris":["https://client.example/cb"]`
		for body, code := range map[string]string{
			`{}`: "invalid_redirect_uri", `{"redirect_uris":[` + strings.Repeat(`"https://a.example",`, 10) + `"https://a.example"]}`: "invalid_redirect_uri",
			``: "invalid_client_metadata", `[]`: "invalid_client_metadata", uris: "invalid_client_metadata",
			uris + `,"client_name":7}`:                                "invalid_client_metadata",
			uris + `,"grant_types":["password"]}`:                     "invalid_client_metadata",
			uris + `,"response_types":["token"]}`:                     "invalid_client_metadata",
			uris + `,"token_endpoint_auth_method":"private_key_jwt"}`: "invalid_client_metadata",
		} {
			answers(t, body, server.Do("POST", "/register", body), 400, `"`+code+`"`)
		}
		answers(t, "a large body", server.Do("POST", "/register", uris+`,"x":"`+strings.Repeat("a", 40<<10)+`"}`), 413, "32 KiB")
	})
}

func TestAuthorizationRefusals(t *testing.T) {
	t.Parallel()
	server, _ := serve(t)
	query := server.Register("Client", testkit.Callback).With(form{"state": "a b&c"})
	web := server.Register("Web", "https://client.example/cb?tenant=1")
	owner := form{"password": server.Password}
	changesNothing(t, server, func() {
		for _, row := range []struct {
			change form
			status int
			want   string
		}{
			{form{"client_id": ""}, 400, "invalid_request"},
			{form{"client_id": "UNKNOWN"}, 400, "invalid_client"},
			{form{"client_id": "https://client.example/metadata.json"}, 400, "so that the client registers itself"},
			{form{"redirect_uri": testkit.Callback + "/"}, 400, "not one that the client registered"},
			{form{"redirect_uri": testkit.Callback + "?x"}, 400, "not one that the client registered"},
			{form{"redirect_uri": "http://localhost:10/callback"}, 400, "not one that the client registered"},
			{form{"redirect_uri": web["redirect_uri"]}, 400, "not one that the client registered"},
			{form{"response_type": ""}, 303, "error=invalid_request"},
			{form{"response_type": "token"}, 303, "error=unsupported_response_type"},
			{form{"code_challenge": ""}, 303, "error=invalid_request"},
			{form{"code_challenge": "short"}, 303, "error=invalid_request"},
			{form{"code_challenge_method": ""}, 303, "error=invalid_request"},
			{form{"code_challenge_method": "plain"}, 303, "error=invalid_request"},
			{form{"resource": "https://other.example/mcp"}, 303, "error=invalid_target"},
			{form{"resource": server.URL + "/mcp/etc"}, 303, "error=invalid_target"},
			{form{"resource": server.URL + "/mcp/../etc"}, 303, "error=invalid_target"},
			{form{"resource": "file:///etc"}, 303, "error=invalid_target"},
		} {
			path := "/authorize?" + query.With(row.change).Encode()
			for _, got := range []testkit.Response{server.Do("GET", path, ""), server.Post(path, owner)} {
				answers(t, fmt.Sprint(row.change), got, row.status, row.want)
				if row.status == 303 && (got.Redirected("state") != "a b&c" || got.Redirected("iss") != server.URL) {
					t.Errorf("%v: no state or issuer in %s", row.change, got.Header.Get("Location"))
				}
			}
		}
		path := "/authorize?" + query.Encode()
		answers(t, "a repeated parameter", server.Do("GET", path+"&response_type=code", ""), 303, "error=invalid_request")
		answers(t, "a second redirect", server.Do("GET", path+"&redirect_uri=x", ""), 400, "invalid_request")
		answers(t, "a password in the query", server.Do("GET", path+"&"+owner.Encode(), ""), 200, "<form")
		answers(t, "denial", server.Post(path, owner.With(form{"decision": "deny"})), 303, "error=access_denied")
		answers(t, "a stranger's redirect", server.Do("GET", "/authorize?"+web.With(form{"response_type": "token"}).Encode(), ""),
			400, `href="https://client.example/cb?tenant=1&amp;error=unsupported_response_type`)
		for _, header := range [][]string{
			{"Origin", "https://client.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:9"}, {"Sec-Fetch-Site", "cross-site"},
		} {
			answers(t, "a forged form", server.Post(path, owner, header...), 403, "Refused")
		}
		for range 5 {
			answers(t, "a wrong password", server.Post(path, form{"password": "guess"}), 403, "not the owner")
		}
		answers(t, "the right password, too late", server.Post(path, owner), 429, "Too many")
	})
}

func TestRedirectsOfNativeApps(t *testing.T) {
	t.Parallel()
	server, _ := serve(t)
	query := server.Register("Native", "http://127.0.0.1/callback")
	works(t, server.Redeem(server.Approve(query.With(form{"redirect_uri": testkit.Callback}), "")))
	works(t, server.Redeem(server.Approve(query.With(form{"redirect_uri": ""}), "")))
	for registered, asked := range map[string]string{
		"http://127.0.0.1:33418/cb": "http://127.0.0.1:50123/cb", "http://[::1]:8000/?a=1": "http://[::1]:9/?a=1", "http://localhost:8787/cb": "http://localhost/cb",
		"cursor://anysphere.cursor-mcp/oauth/callback": "cursor://anysphere.cursor-mcp/oauth/callback", "com.example.app:/cb": "com.example.app:/cb",
	} {
		query := server.Register("Native", registered).With(form{"redirect_uri": asked})
		answers(t, asked, server.Post("/authorize?"+query.Encode(), form{"decision": "deny"}), 303, asked)
		works(t, server.Redeem(server.Approve(query, "")))
	}

	// An app's scheme gains nothing from a host that looks like loopback.
	app := server.Register("App", "app://localhost:1/cb")
	answers(t, "the page", server.Do("GET", "/authorize?"+app.Encode(), ""), 200, "<strong>app:</strong>")
	answers(t, "an error", server.Do("GET", "/authorize?"+app.With(form{"response_type": "token"}).Encode(), ""), 400, "Nothing was granted")
	answers(t, "another port", server.Do("GET", "/authorize?"+app.With(form{"redirect_uri": "app://localhost:2/cb"}).Encode(), ""), 400, "not one that the client registered")
	web := server.Register("Web", "https://client.example/cb").With(form{"redirect_uri": "https://client.example:8443/cb"})
	answers(t, "another port", server.Do("GET", "/authorize?"+web.Encode(), ""), 400, "not one that the client registered")
}

func TestTokenRefusals(t *testing.T) {
	t.Parallel()
	server, _ := serve(t)
	other := server.SignIn("Other", "")
	redeem := server.Approve(server.Register("Client", testkit.Callback), "")
	changesNothing(t, server, func() {
		for _, row := range []struct {
			form   form
			status int
			code   string
		}{
			{redeem.With(form{"grant_type": ""}), 400, "invalid_request"},
			{redeem.With(form{"grant_type": "client_credentials"}), 400, "unsupported_grant_type"},
			{redeem.With(form{"client_id": ""}), 401, "invalid_client"},
			{redeem.With(form{"client_id": "https://client.example/metadata.json"}), 401, "invalid_client"},
			{redeem.With(form{"client_id": other.ClientID}), 400, "invalid_grant"},
			{redeem.With(form{"code": ""}), 400, "invalid_request"},
			{redeem.With(form{"code": other.Access}), 400, "invalid_grant"},
			{redeem.With(form{"code_verifier": ""}), 400, "invalid_request"},
			{redeem.With(form{"code_verifier": testkit.Challenge}), 400, "invalid_grant"},
			{redeem.With(form{"redirect_uri": testkit.Callback + "2"}), 400, "invalid_grant"},
			{redeem.With(form{"resource": "https://other.example/mcp"}), 400, "invalid_target"},
			{redeem.With(form{"refresh_token": other.Refresh}), 400, "invalid_request"},
			{redeem.With(form{"x": strings.Repeat("a", 40<<10)}), 413, "invalid_request"},
			{other.RefreshForm().With(form{"refresh_token": ""}), 400, "invalid_request"},
			{other.RefreshForm().With(form{"refresh_token": other.Access}), 400, "invalid_grant"},
			{other.RefreshForm().With(form{"refresh_token": "."}), 400, "invalid_grant"},
			{other.RefreshForm().With(form{"client_id": redeem["client_id"]}), 400, "invalid_grant"},
		} {
			answers(t, fmt.Sprintf("%.300s", row.form.Encode()), server.Post("/token", row.form), row.status, `"error":"`+row.code+`"`)
		}
		answers(t, "fields in the query", server.Post("/token?"+redeem.Encode(), nil), 400, "invalid_request")
		answers(t, "JSON", server.Do("POST", "/token", "{}", "Content-Type", "application/json"), 400, "x-www-form-urlencoded")
		answers(t, "GET", server.Do("GET", "/token?"+redeem.Encode(), ""), 405, "")
	})
	works(t, other)
	agent := server.Redeem(redeem)
	for _, notAccess := range []string{agent.Refresh, redeem["code"]} {
		impostor := *agent
		impostor.Access = notAccess
		lockedOut(t, &impostor)
	}

	// Someone who saw the code in a browser's history, and lacks the verifier, cannot end the grant.
	answers(t, "a used code", server.Post("/token", redeem.With(form{"code_verifier": testkit.Challenge})), 400, "invalid_grant")
	works(t, agent)
	answers(t, "a used code", server.Post("/token", redeem), 400, "invalid_grant")
	lockedOut(t, agent)
}

func TestRefreshRotatesAndReuseRevokes(t *testing.T) {
	t.Parallel()
	server, _ := serve(t)
	bystander, first := server.SignIn("Bystander", ""), server.SignIn("Client", "")
	second := server.Redeem(first.RefreshForm())
	works(t, first)
	latest := second
	for range 4 {
		latest = server.Redeem(latest.RefreshForm())
	}
	lockedOut(t, second)
	works(t, latest)
	answers(t, "a spent token", server.Post("/token", first.RefreshForm()), 400, "revoked")
	answers(t, "the newest token", server.Post("/token", latest.RefreshForm()), 400, "invalid_grant")
	lockedOut(t, latest)
	works(t, bystander)

	answers(t, "another client's token", server.Post("/revoke", form{"client_id": first.ClientID, "token": bystander.Refresh}), 200, "")
	works(t, bystander)
	answers(t, "its own token", server.Post("/revoke", form{"client_id": bystander.ClientID, "token": bystander.Refresh}), 200, "")
	lockedOut(t, bystander)
}

func TestOneOfManyRedeemersWins(t *testing.T) {
	t.Parallel()
	server, _ := serve(t)
	redeem := server.Approve(server.Register("Client", testkit.Callback), "")
	var racers sync.WaitGroup
	winners := make(chan struct{}, 10)
	for range cap(winners) {
		racers.Go(func() {
			if server.Post("/token", redeem).Status == http.StatusOK {
				winners <- struct{}{}
			}
		})
	}
	racers.Wait()
	if len(winners) != 1 {
		t.Errorf("%d requests redeemed one code", len(winners))
	}
}

func TestConfidentialClientNeedsItsSecret(t *testing.T) {
	t.Parallel()
	server, _ := serve(t)
	registered := server.Do("POST", "/register", `{"redirect_uris":["`+testkit.Callback+`"],"token_endpoint_auth_method":"client_secret_basic"}`)
	id, secret := registered.Field("client_id"), registered.Field("client_secret")
	redeem := server.Approve(server.Register("", testkit.Callback).With(form{"client_id": id}), "")
	answers(t, "no secret", server.Post("/token", redeem), 401, "invalid_client")
	answers(t, "a wrong secret", server.Post("/token", redeem.With(form{"client_secret": "x"})), 401, "invalid_client")
	agent := server.Redeem(redeem.With(form{"client_secret": secret}))
	basic := &http.Request{Header: http.Header{}}
	basic.SetBasicAuth(id, secret)
	answers(t, "a secret in the header", server.Post("/token", agent.RefreshForm().With(form{"client_id": ""}),
		"Authorization", basic.Header.Get("Authorization")), 200, "access_token")
	if strings.Contains(testkit.Read(t, server.StateDir, "remote/auth.json"), secret) {
		t.Error("the client's secret is stored")
	}
}
