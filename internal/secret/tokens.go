package secret

// format is the shape of a provider's token. Checksums are not verified: a token with a typing
// error in it is still nearly the token.
type format struct {
	kind Kind
	// marks are the fixed texts, apart by spaces, of which a token has one.
	marks string
	// body is what follows the mark, at least min bytes of it, and at most max if that is set.
	body     class
	min, max int
	// head is what comes before a mark that is not a prefix, at least headMin bytes of it.
	head    class
	headMin int
	// inURL says that the mark is part of an address, and not of the secret.
	inURL bool
}

const (
	kindDiscord      Kind = "discord-token"
	kindAWSAccessKey Kind = "aws-access-key"
	kindAWSSecretKey Kind = "aws-secret-key"
)

var formats = []format{
	{kind: "github-token", marks: "ghp_ gho_ ghu_ ghr_", body: alnum, min: 30},
	{kind: "github-token", marks: "ghs_", body: dotted, min: 30}, // may hold an app's id and a JWT
	{kind: "github-token", marks: "github_pat_", body: word, min: 36},
	{kind: "gitlab-token", marks: "glpat- gloas- gldt- glrt- glrtr- glcbt- glptt- glft- glimt- glagent- glsoat- glffct- glwt- GR1348941", body: dotted, min: 20},
	{kind: kindAWSAccessKey, marks: "AKIA ASIA ABIA ACCA", body: upper | digit, min: 16, max: 16},
	{kind: "aws-session-token", marks: "IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz", body: base64Std | percent, min: 80},
	{kind: "aws-bedrock-key", marks: "ABSKQmVkcm9ja0FQSUtleS bedrock-api-key-", body: base64Std, min: 60},
	{kind: "google-api-key", marks: "AIza", body: base64URL, min: 35, max: 40},
	{kind: "google-client-secret", marks: "GOCSPX-", body: base64URL, min: 24},
	{kind: "google-token", marks: "ya29. 1//0", body: dotted, min: 40},
	{kind: "firebase-key", marks: ":APA91b", body: base64URL, min: 100, head: base64URL, headMin: 11},
	{kind: "azure-client-secret", marks: "7Q~ 8Q~", body: dotted | tilde, min: 30, max: 36, head: dotted | tilde, headMin: 3},
	{kind: "azure-key", marks: "JQQJ99", body: base64Std | base64URL, min: 18, max: 32, head: alnum | plusSlash | base64URL, headMin: 52},
	{kind: "azure-key", marks: "+ASt +ACDb +ABa +AMC", body: base64Std, min: 6, max: 8, head: alnum | plusSlash, headMin: 76},
	{kind: "slack-token", marks: "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xoxe.xoxb- xoxe.xoxp- xapp- xwfp-", body: base64URL, min: 18},
	{kind: "slack-token", marks: "xoxd-", body: token68, min: 40},
	{kind: "slack-webhook", marks: "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/", body: alnum | plusSlash, min: 30, inURL: true},
	{kind: "discord-webhook", marks: "discord.com/api/webhooks/ discordapp.com/api/webhooks/", body: base64URL | plusSlash, min: 50, inURL: true},
	{kind: "teams-webhook", marks: "/IncomingWebhook/", body: base64URL | plusSlash, min: 60, inURL: true},
	{kind: kindDiscord, marks: "MTA MTE MTI MTM MTQ MTU", body: dotted, min: 56, max: 80},
	{kind: "telegram-token", marks: ":AA", body: base64URL, min: 32, max: 34, head: digit, headMin: 6},
	{kind: "stripe-key", marks: "sk_live_ sk_test_ rk_live_ rk_test_ sk_org_", body: alnum, min: 16},
	{kind: "stripe-webhook-secret", marks: "whsec_", body: base64Std, min: 24},
	{kind: "square-token", marks: "sq0atp- sq0csp-", body: base64URL, min: 22},
	{kind: "braintree-token", marks: "access_token$production$", body: alnum | symbol, min: 49, max: 49},
	{kind: "shopify-token", marks: "shpat_ shpca_ shppa_ shpss_", body: alnum, min: 32},
	{kind: "anthropic-key", marks: "sk-ant-", body: base64URL, min: 24},
	{kind: "openrouter-key", marks: "sk-or-v1-", body: alnum, min: 32},
	{kind: "openai-key", marks: "sk-proj- sk-svcacct- sk-admin- sk-None-", body: base64URL, min: 20},
	{kind: "openai-key", marks: "sk-", body: alnum, min: 32},
	{kind: "huggingface-token", marks: "hf_ api_org_", body: alnum, min: 30},
	{kind: "groq-key", marks: "gsk_", body: alnum, min: 40},
	{kind: "xai-key", marks: "xai-", body: alnum, min: 60},
	{kind: "perplexity-key", marks: "pplx-", body: alnum, min: 40},
	{kind: "replicate-token", marks: "r8_", body: alnum, min: 36},
	{kind: "nvidia-key", marks: "nvapi-", body: base64URL, min: 50},
	{kind: "pinecone-key", marks: "pcsk_", body: word, min: 50},
	{kind: "langsmith-key", marks: "lsv2_pt_ lsv2_sk_", body: word, min: 32},
	{kind: "tavily-key", marks: "tvly-", body: base64URL, min: 30},
	{kind: "npm-token", marks: "npm_", body: alnum, min: 32},
	{kind: "pypi-token", marks: "pypi-Ag", body: base64URL, min: 40},
	{kind: "rubygems-key", marks: "rubygems_", body: alnum, min: 40},
	{kind: "crates-token", marks: "cio", body: alnum, min: 32, max: 32},
	{kind: "nuget-key", marks: "oy2", body: lower | digit, min: 43, max: 43},
	{kind: "clojars-token", marks: "CLOJARS_", body: alnum, min: 60},
	{kind: "docker-token", marks: "dckr_pat_ dckr_oat_", body: base64URL, min: 24},
	{kind: "jfrog-token", marks: "AKCp cmVmdGtuOj", body: alnum, min: 50, max: 80},
	{kind: "sendgrid-key", marks: "SG.", body: dotted, min: 50},
	{kind: "twilio-key", marks: "SK", body: hex, min: 32, max: 32},
	{kind: "mailgun-key", marks: "key-", body: lower | digit, min: 32, max: 32},
	{kind: "mailchimp-key", marks: "-us", body: digit, min: 1, max: 2, head: hex, headMin: 32},
	{kind: "brevo-key", marks: "xkeysib- xsmtpsib-", body: base64URL, min: 64},
	{kind: "digitalocean-token", marks: "dop_v1_ doo_v1_ dor_v1_", body: alnum, min: 40},
	{kind: "heroku-token", marks: "HRKU-", body: base64URL, min: 36},
	{kind: "netlify-token", marks: "nfp_ nfc_ nfo_ nfu_", body: alnum, min: 36},
	{kind: "fly-token", marks: "fo1_ fm1r_ fm1a_ fm2_", body: base64Std | base64URL, min: 40},
	{kind: "alibaba-access-key", marks: "LTAI", body: alnum, min: 16, max: 20},
	{kind: "tailscale-key", marks: "tskey-", body: base64URL, min: 24},
	{kind: "vault-token", marks: "hvs. hvb. hvr.", body: base64URL, min: 24},
	{kind: "terraform-token", marks: ".atlasv1.", body: base64URL, min: 40, head: alnum, headMin: 14},
	{kind: "pulumi-token", marks: "pul-", body: hex, min: 40},
	{kind: "doppler-token", marks: "dp.pt. dp.st. dp.sa. dp.ct. dp.scim. dp.audit.", body: dotted, min: 40},
	{kind: "1password-token", marks: "ops_eyJ", body: base64Std | base64URL, min: 100},
	{kind: "databricks-token", marks: "dapi", body: hex | dash, min: 32, max: 36},
	{kind: "planetscale-token", marks: "pscale_tkn_ pscale_pw_ pscale_oauth_", body: dotted, min: 32},
	{kind: "supabase-key", marks: "sbp_ sb_secret_", body: base64URL, min: 30},
	{kind: "sentry-token", marks: "sntrys_ sntryu_ sntrya_ sntryi_", body: base64Std | underscore, min: 40},
	{kind: "grafana-token", marks: "glsa_ glc_ eyJrIjoi", body: base64Std | underscore, min: 32},
	{kind: "newrelic-key", marks: "NRAK- NRII- NRIQ- NRAA-", body: base64URL, min: 27},
	{kind: "dynatrace-token", marks: "dt0c01. dt0s01. dt0s02.", body: dotted, min: 80},
	{kind: "posthog-key", marks: "phx_", body: alnum, min: 40},
	{kind: "sonar-token", marks: "squ_ sqp_ sqa_", body: hex, min: 40},
	{kind: "circleci-token", marks: "CCIPAT_ CCIPRJ_", body: word, min: 40},
	{kind: "buildkite-token", marks: "bkua_ bkct_", body: dotted, min: 40},
	{kind: "sourcegraph-token", marks: "sgp_", body: word, min: 40},
	{kind: "linear-key", marks: "lin_api_ lin_oauth_", body: alnum, min: 32},
	{kind: "notion-token", marks: "ntn_", body: alnum, min: 40},
	{kind: "notion-token", marks: "secret_", body: alnum, min: 43, max: 43},
	{kind: "atlassian-token", marks: "ATATT3 ATCTT3", body: base64URL | equals, min: 40},
	{kind: "bitbucket-token", marks: "ATBB", body: alnum, min: 32, max: 32},
	{kind: "postman-key", marks: "PMAK-", body: base64URL, min: 50},
	{kind: "figma-token", marks: "figd_", body: base64URL, min: 36},
	{kind: "hubspot-token", marks: "pat-na1- pat-na2- pat-eu1-", body: hex | dash, min: 36},
	{kind: "mapbox-token", marks: "sk.eyJ", body: dotted, min: 50},
	{kind: "age-key", marks: "AGE-SECRET-KEY-1 AGE-SECRET-KEY-PQ-1", body: alnum, min: 50},
}

// token checks the format around a mark at [start, body).
func (s *scanner) token(f *format, start, body int) {
	end := s.skip(body, f.body, glance)
	if end-body < f.min {
		return
	}
	// A short or plain mark also occurs in the middle of words and of encoded data.
	plain := body-start < 4 || alnum.all(s.b[start:body]) || f.max > 0
	head := s.back(start, f.head, 100)
	if start-head < f.headMin || start-head == 100 || f.head == 0 && plain && !s.startsWord(start) {
		return
	}
	for end > body && s.b[end-1] == '.' {
		end--
	}
	if end-body < f.min || f.max > 0 && (end-body > f.max || alnum.has(s.at(end))) || f.head == 0 && plain && s.inBase64(start, end) {
		return
	}
	v := s.b[body:min(end, body+max(48, f.min+1))]
	if f.head != 0 {
		v = s.b[head:end]
	}
	s.work += len(v)
	if (isWords(v) || isFiller(v)) && !startsRandom(v, max(20, f.min)) || f.kind == kindDiscord && !s.hasDiscordParts(start, end) {
		return
	}
	if end-body == glance {
		end = s.skip(end, f.body, ahead)
	}
	if f.inURL {
		head = body
	}
	s.add(head, end, f.kind)
	s.resume[ruleToken] = end
	if f.kind == kindAWSAccessKey {
		s.awsSecretKey(end)
	}
}

// inBase64 reports whether [start, end) lies between the slashes or plus signs of encoded data.
func (w *view) inBase64(start, end int) bool {
	const data = alnum | plusSlash
	before, after := w.cut(w.back(start, data, 24), start), w.cut(end, w.skip(end, data, 24))
	return plusSlash.has(w.at(start-1)) && len(before) == 24 && noise(before) >= random ||
		plusSlash.has(w.at(end)) && len(after) == 24 && noise(after) >= wild && classesIn(after)&upper != 0
}

// hasDiscordParts looks for a user's id, a time and a signature, apart by dots.
func (w *view) hasDiscordParts(start, end int) bool {
	first := w.skip(start, base64URL, 30)
	return first-start >= 24 && w.at(first) == '.' && w.skip(first+1, base64URL, 8) == first+7 && w.skip(first+8, base64URL, 60) == end
}

// awsSecretKey finds the 40 bytes that follow an access key's id with no name, as in the console's
// CSV file or a constructor's arguments.
func (s *scanner) awsSecretKey(i int) {
	i = s.skip(i, space|quote|symbol, 40)
	end := s.skip(i, alnum|plusSlash, 41)
	if v := s.cut(i, end); len(v) == 40 && classesIn(v)&letter == letter && noise(v) >= random && !isFiller(v) {
		s.add(i, end, kindAWSSecretKey)
	}
}

// jwt finds a signed token (RFC 7515, section 7.1) or an encrypted one (RFC 7516, section 7.1).
func (s *scanner) jwt(start int) {
	if !s.startsWord(start) {
		return
	}
	header := s.skip(start, base64URL, ahead)
	s.resume[ruleJWT] = header
	if header-start < 15 || s.at(header) != '.' {
		return
	}
	payload := s.skip(header+1, base64URL, ahead)
	end := s.skip(payload+1, base64URL, ahead)
	if s.at(payload) != '.' || end-payload <= 16 || isFiller(s.cut(payload+1, min(end, payload+glance))) {
		return
	}
	if !s.has(header+1, "ey") {
		for range 2 {
			if s.at(end) == '.' && base64URL.has(s.at(end+1)) {
				end = s.skip(end+1, base64URL, ahead)
			}
		}
	}
	// Mapbox's public tokens start with "pk.", and jwt.io shows this signature on its sample.
	if !s.has(start-3, "pk.") && !s.has(payload+1, "SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c") {
		s.add(start, end, "jwt")
	}
	s.resume[ruleJWT] = end
}
