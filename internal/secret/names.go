package secret

import "strings"

// role is what a word means in a name.
type role uint16

const (
	rolePassword role = 1 << iota
	roleSecret
	roleToken
	roleKey
	roleHeader    // its value is an HTTP credential
	roleCookie    // its value is a list of cookies
	roleSignature // secret only in a URL's query
	roleSecretKey // makes a following "key" a secret
	rolePublic    // makes a following "key" or "token" no secret
	roleNeutral   // changes nothing after a secret word
	roleAbout     // after a secret word, names something about the secret
	roleHashed    // anywhere, says that the value is derived

	roleSensitive = rolePassword | roleSecret | roleToken | roleKey | roleHeader | roleCookie | roleSignature
)

func wordRoles() map[string]role {
	roles := map[string]role{}
	for r, words := range map[role]string{
		rolePassword: "password passwords passwd pass pwd pw passphrase passcode requirepass masterauth storepass keypass dbpass rootpw bindpw sshpass psk",
		roleSecret:   "secret secrets secretkey credential credentials creds salt pepper",
		roleToken: "token tokens auth pat apikey apikeys accesskey privatekey privkey appkey authkey masterkey signingkey encryptionkey accountkey licensekey " +
			"sessionid jsessionid",
		roleKey:       "key keys",
		roleHeader:    "authorization",
		roleCookie:    "cookie cookies",
		roleSignature: "sig signature",
		roleSecretKey: "api secret access private priv app application auth master signing sign encryption decryption validation encrypt crypt account license licence client " +
			"consumer service subscription shared preshared admin server session hmac jwt webhook write deploy integration routing storage functions sdk",
		rolePublic: "public pub publishable site cache foreign sort partition idempotency websocket socket host object row page next continuation " +
			"cursor sync cancellation verify verifying gpg pgp fingerprint kms instrumentation",
		roleNeutral: "value val str string text plain plaintext raw hex base b data bytes prod production dev development staging stage test live " +
			"local old new default current previous v backup primary secondary confirm confirmation env",
		roleAbout: "id ids name names file filename path dir url uri endpoint type kind length len size min max count field label prompt hint " +
			"message msg error err regex regexp pattern format prefix suffix header param ref arn version algorithm alg method mode policy ttl timeout " +
			"expiry expires expiration time date at address addr class selector provider store alias sid uid guid uuid chars charset alphabet " +
			"characters template placeholder title description help user username host domain scope location pair usage code share exchange commit rev",
		roleHashed: "hash hashed digest checksum fingerprint thumbprint sha md encrypted crypted integrity",
	} {
		for word := range strings.FieldsSeq(words) {
			roles[word] |= r
		}
	}
	return roles
}

// meaning is what a name says of its value.
type meaning struct {
	role role // one of roleSensitive, or 0
	need need
	kind Kind
}

// meaningOf reads a name such as DB_PASSWORD, apiKey or client-secret.
func (p *prefilter) meaningOf(name []byte) meaning {
	var m meaning
	var previous, all role
	var folded [maxName]byte
	for i, words := 0, 0; i < len(name); {
		if !letter.has(name[i]) {
			i++
			continue
		}
		end := wordEnd(name, i)
		text := folded[:copy(folded[:], name[i:end])]
		for j := range text {
			text[j] |= 0x20
		}
		r := p.roleOf(text)
		switch {
		case string(text) == "salt" && words == 0 && !upper.all(name): // stored beside a hash, unlike WordPress's AUTH_SALT
		case r&roleSensitive != 0:
			m = weigh(r&roleSensitive, previous, words > 0, (upper | digit | underscore).all(name))
			if words == 0 && len(text) <= 4 && m.need == needPassword {
				m.need = needStrong // "pass" and "pwd" have other senses
			}
		case r&(roleAbout|roleHashed) != 0 && (string(text) != "id" || !equalFold(name[max(0, i-7):max(0, i-1)], "secret")):
			m = meaning{}
		case r&roleNeutral == 0 && m.role&(rolePassword|roleSecret|roleToken) != 0:
			m.need = max(m.need, needMixed)
		case r&roleNeutral == 0:
			m.role = 0
			if m.need == needRandom {
				m.role, m.need = roleToken, needMixed
			}
		}
		previous, all, i, words = r, all|r, end, words+1
	}
	if all&roleHashed != 0 && m.role != roleSecret {
		return meaning{}
	}
	if m.kind == kindKey && containsAnyFold(name, "secret_access", "secretaccess", "aws_secret") {
		m.kind = kindAWSSecretKey
	}
	return m
}

// wordEnd splits names at changes of case: "APIKey" is API and Key.
func wordEnd(name []byte, i int) int {
	end := i + upper.leading(name[i:])
	if end-i <= 1 {
		return end + lower.leading(name[end:])
	}
	if end < len(name) && lower.has(name[end]) {
		return end - 1
	}
	return end
}

// roleOf also knows words that are run together, as in PGPASSWORD and authtoken.
func (p *prefilter) roleOf(text []byte) role {
	if r, known := p.roles[string(text)]; known {
		return r
	}
	for _, suffix := range [...]string{"password", "passwd", "secret", "token", "apikey", "secretkey", "accesskey"} {
		if len(text) > len(suffix) && string(text[len(text)-len(suffix):]) == suffix {
			return p.roles[suffix]
		}
	}
	return 0
}

// weigh gives the meaning of a sensitive word, from the role of the one before it.
func weigh(r, previous role, qualified, capitals bool) meaning {
	switch {
	case r == rolePassword:
		return meaning{r, needPassword, kindPassword}
	case r == roleSecret:
		return meaning{r, needStrong, kindSecret}
	case r == roleHeader:
		return meaning{r, needRandom, kindAuth}
	case r == roleCookie:
		return meaning{r, needMixed, kindCookie}
	case r == roleSignature:
		return meaning{r, needRandom, kindSignature}
	case previous&rolePublic != 0 || r == roleToken && previous&roleKey != 0: // .NET's PublicKeyToken
		return meaning{}
	case r == roleToken:
		return meaning{r, needRandom, kindToken}
	case previous&roleSecret != 0:
		return meaning{roleSecret, needStrong, kindKey}
	case previous&roleSecretKey != 0 || qualified && capitals:
		return meaning{r, needRandom, kindKey}
	}
	return meaning{r, needMixed, kindKey}
}
