package oauth

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"paddock/internal/remote/grants"
	"paddock/internal/testkit"
)

// The fixture was written by `paddock serve`, and is never rewritten: every release must honour it.
// The bubble's clock stands before its expiry dates.
func TestFormat1StillSignsIn(t *testing.T) {
	stateDir := t.TempDir()
	testkit.Must(t, os.CopyFS(stateDir, os.DirFS(filepath.Join(testkit.RepoRoot(t), "testdata", "grants", "v1"))))
	synctest.Test(t, func(t *testing.T) {
		r := rigOn(t, grants.New(stateDir), nil)
		client := form{"client_id": "PT3VEUJGP3PIRFNQRKHMFF4B2Z", "client_secret": "pdk_secret_" + "U76XFTKMWVK2S42GQGPMAJ5AWF"}
		r.post(http.StatusOK, "/mcp", "", "pdk_access_CNVEBLMZVRXVGWRUH33JRPKBIR")
		r.approve(http.StatusSeeOther, client["client_id"], "gcvq4yynuqjzgfelysourhllik")
		for profile, request := range map[string]form{
			"trusted":   {"grant_type": "refresh_token", "refresh_token": "pdk_refresh_" + "PBPEBKOWXZ3BSZBNLUDYM7WRMI.3IG5RDTJJ2BIENTZZM5UJERA3B"},
			"read-only": {"grant_type": "authorization_code", "code": "pdk_code_JYO76PJPBRM5MHUCDACXTJTH3U", "code_verifier": testkit.Verifier},
		} {
			if got := r.post(http.StatusOK, "/token", request.With(client).Encode(), "").Field("scope"); got != profile {
				t.Errorf("the %s grant is now %s", profile, got)
			}
		}
	})
}
