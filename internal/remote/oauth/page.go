package oauth

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"net/http"
)

// markup is HTML that is safe to send.
type markup string

// fill formats HTML, escaping every value that is not markup already. It stands in for html/template,
// whose reflection stops the linker from dropping unused methods anywhere in the binary.
func fill(format string, values ...any) markup {
	for i, value := range values {
		if _, safe := value.(markup); !safe {
			values[i] = html.EscapeString(fmt.Sprint(value))
		}
	}
	return markup(fmt.Sprintf(format, values...))
}

const style markup = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
main { max-width: 34rem; margin: 2.5rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.4rem }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .6rem 1.2rem }
dt, small { opacity: .75 }
dd { margin: 0; overflow: hidden }
small, label { display: block }
fieldset { border: 0; margin: 0; padding: 0; display: grid; gap: .4rem }
input, button { font: inherit }
[type=radio] { margin: 0 .5rem 0 0 }
[type=password] { box-sizing: border-box; width: 100%; margin: .3rem 0 1rem; padding: .4rem }
button { margin-right: .5rem; padding: .4rem 1.2rem }
[role=alert] { border-left: 4px solid #d33; padding-left: .8rem }
`

const frame = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Paddock: %[1]s</title>
<style>%[2]s</style>
<main>
<h1>%[1]s</h1>
%[3]s
</main>
</html>
`

func show(w http.ResponseWriter, status int, title string, body markup) {
	// There is no form-action, which browsers would hold against the client's own redirects too.
	sum := sha256.Sum256([]byte(style))
	w.Header().Set("Content-Security-Policy",
		"default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+"'; base-uri 'none'; frame-ancestors 'none'")
	w.Header().Set("X-Frame-Options", "DENY")
	w.Header().Set("Referrer-Policy", "same-origin") // no-referrer would blank the form's Origin
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, string(fill(frame, title, style, body))) // fails only if the browser has gone
}

const approval = `<form method="post" action="/authorize?%s">
<dl>
<dt>Client</dt>
<dd><strong><bdi id="client">%s</bdi></strong><small>The client chose this name itself.</small></dd>
<dt>Redirects to</dt>
<dd><strong>%s</strong><small>%s</small><small>%s</small></dd>
<dt>Workspace</dt>
<dd><strong>%s</strong></dd>
<dt>Profile</dt>
<dd>%s</dd>
</dl>
<p>Approve only if you have just asked this client to connect.</p>
%s
<label for="password">Owner's password</label>
<input id="password" name="password" type="password" autocomplete="current-password" required autofocus>
<button name="decision" value="approve">Approve</button>
<button name="decision" value="deny" formnovalidate>Deny</button>
</form>`

const (
	readOnlyProfile markup = `<strong>read-only</strong><small>Reads and searches files and Git history.</small>`
	trustedProfile  markup = `<strong>trusted</strong><small>Also changes files, and runs what your config allows.</small>`
)

const profileChoice = `<fieldset aria-label="Profile">
<label><input type="radio" name="profile" value="read-only"%s>%s</label>
<label><input type="radio" name="profile" value="trusted"%s>%s</label>
</fieldset>`

// showApproval asks the owner. trusted is the profile that starts out chosen.
func (s *Server) showApproval(w http.ResponseWriter, status int, p *authRequest, trusted bool, problem string) {
	profile, target, receiver := readOnlyProfile, p.redirect.Host, "Whoever runs this site gets the access."
	if s.Trusted {
		checked := map[bool]markup{trusted: " checked"}
		profile = fill(profileChoice, checked[false], readOnlyProfile, checked[true], trustedProfile)
	}
	switch {
	case isLoopbackRedirect(p.redirect):
		receiver = "Whichever program listens there on this computer gets the access."
	case !isWeb(p.redirect): // what follows the scheme may look like any site, and decides nothing
		target, receiver = p.redirect.Scheme+":", "Whichever app opens such links on this computer gets the access."
	}
	var alert markup
	if problem != "" {
		alert = fill(`<p role="alert">%s</p>`, problem)
	}
	show(w, status, "Let this client use your workspace?",
		fill(approval, p.query.Encode(), p.client.Name, target, p.redirect, receiver, p.root, profile, alert))
}

// showRefusal explains a request that cannot be approved. back, if set, takes the error to the client.
func showRefusal(w http.ResponseWriter, refused *refusal, back string) {
	body := fill(`<p role="alert">%s</p><p>Nothing was granted.</p>`, refused)
	if back != "" {
		body += fill(`<p>If you know this address, you can return to it: <a href="%[1]s">%[1]s</a></p>`, back)
	}
	show(w, refused.status, "This request cannot be approved", body)
}
