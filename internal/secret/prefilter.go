package secret

import (
	"encoding/binary"
	"strings"
	"sync"
)

type rule uint8

const (
	ruleToken rule = iota
	ruleJWT
	ruleArmor
	ruleBareKey
	ruleEncodedKey
	rulePuTTY
	ruleJWK
	ruleURL
	ruleDSN
	ruleOracle
	ruleCommand
	ruleUserFlag
	ruleScheme
	ruleName
	ruleSecretData
	ruleCount
)

// trigger is a text that starts a rule.
type trigger struct {
	text string
	rule rule
	// next is what may follow a text of under four bytes.
	next class
	// anyCase is for a text in lower case.
	anyCase bool
	format  *format
}

const afterName = blank | quote | backslash | angle | equals | symbol | underscore | digit

func triggers() []trigger {
	list := []trigger{
		{text: "eyJ", rule: ruleJWT, next: alnum},
		{text: "://", rule: ruleURL, next: word | symbol | percent},
		{text: `:\/\/`, rule: ruleURL},
		{text: " -u", rule: ruleUserFlag, next: blank},
		{text: "key", rule: ruleName, next: afterName, anyCase: true},
		{text: "pwd", rule: ruleName, next: afterName, anyCase: true},
		{text: "_pw", rule: ruleName, next: afterName, anyCase: true},
		{text: "psk", rule: ruleName, next: afterName, anyCase: true},
	}
	add := func(r rule, anyCase bool, texts ...string) {
		for _, text := range texts {
			list = append(list, trigger{text: text, rule: r, anyCase: anyCase})
		}
	}
	add(ruleArmor, false, "-BEG", "- BEG")
	add(ruleBareKey, false, "IBAAK", "IBADAN", "MHcCAQEE", "MHQCAQEE", "MIGkAgEBBD", "MIHcAgEBBE", "MIGHAgEAMB", "MC4CAQAwBQYDK2V", "b3BlbnNzaC1rZXktdjE")
	add(ruleEncodedKey, false, "UFJJVkFURSBLRVk", "BSSVZBVEUgS0VZ", "QUklWQVRFIEtFW") // "PRIVATE KEY" at each of base64's three offsets
	add(rulePuTTY, false, "Private-Li")
	add(ruleJWK, false, `kty"`, `kty'`, `kty\`, "kty:")
	add(ruleDSN, false, "@tcp", "@unix(", "@cloudsql(")
	add(ruleOracle, false, ":thin:")
	add(ruleCommand, false, "mysql", "mariadb", "sshpass", " login ", "redis-cli", "sqlcmd")
	add(ruleUserFlag, false, "--us", "--proxy-us")
	add(ruleScheme, true, "bearer ", "basic ", "identified by")
	add(ruleName, true, "pass", "secr", "token", "keys", "auth", "cred", "salt", "pepp", "cook", "sig=", "signature=", "_pat", "sessi")
	add(ruleSecretData, true, "data:")
	for i := range formats {
		for text := range strings.FieldsSeq(formats[i].marks) {
			list = append(list, trigger{text: text, rule: ruleToken, next: formats[i].body, format: &formats[i]})
		}
	}
	return list
}

// prefilter maps a gram, four bytes with their case folded, to the triggers that end with it.
type prefilter struct {
	// maybe is 1 at the hash of each gram. It is all that most bytes of the content ever touch.
	maybe [1 << 16]uint8
	// heads starts a chain in entries for each group of hashes. Entry 0 ends a chain.
	heads   [1 << 12]uint16
	entries []entry
	roles   map[string]role
}

type entry struct {
	gram    uint32
	next    uint16
	trigger *trigger
}

const foldCase = 0x20202020

func gramAt(b []byte) uint32 { return binary.LittleEndian.Uint32(b) | foldCase }

func hashGram(gram uint32) uint32 { return gram * 0x9E3779B1 >> 16 }

var (
	prefilterOnce   sync.Once
	sharedPrefilter prefilter
)

func loadPrefilter() *prefilter {
	prefilterOnce.Do(func() {
		fillClasses()
		p, list := &sharedPrefilter, triggers()
		p.entries, p.roles = make([]entry, 1, 2048), wordRoles()
		for i := range list {
			p.insert(&list[i], list[i].text)
		}
	})
	return &sharedPrefilter
}

// insert files t under the last four bytes of text, or under every way to make a short text up to four.
func (p *prefilter) insert(t *trigger, text string) {
	if len(text) < 4 {
		for c := range byte(0x80) {
			if t.next.has(c) {
				p.insert(t, text+string(rune(c)))
			}
		}
		return
	}
	gram := gramAt([]byte(text[len(text)-4:]))
	hash := hashGram(gram)
	head := &p.heads[hash>>4]
	if last := p.entries[*head]; last.gram == gram && last.trigger == t {
		return // the same letter in its other case
	}
	p.entries = append(p.entries, entry{gram, *head, t})
	p.maybe[hash], *head = 1, uint16(len(p.entries)-1)
}

// next gives the first offset from i at which b may hold a gram, or len(b).
func (p *prefilter) next(b []byte, i int) int {
	maybe := &p.maybe
	for ; i+11 <= len(b); i += 8 {
		w := (*[11]byte)(b[i : i+11])
		if maybe[hashGram(gramAt(w[0:]))]|maybe[hashGram(gramAt(w[1:]))]|maybe[hashGram(gramAt(w[2:]))]|maybe[hashGram(gramAt(w[3:]))] != 0 {
			break
		}
		if maybe[hashGram(gramAt(w[4:]))]|maybe[hashGram(gramAt(w[5:]))]|maybe[hashGram(gramAt(w[6:]))]|maybe[hashGram(gramAt(w[7:]))] != 0 {
			i += 4
			break
		}
	}
	for ; i+4 <= len(b); i++ {
		if maybe[hashGram(gramAt(b[i:]))] != 0 {
			return i
		}
	}
	return len(b)
}

// scan runs the rules for the grams that start in window[from:to].
func (s *scanner) scan(window []byte, from, to int) {
	p, grams := s.filter, window[:min(len(window), to+3)]
	for i := p.next(grams, from); i < to; i = p.next(grams, i+1) {
		gram := gramAt(grams[i:])
		for at := p.heads[hashGram(gram)>>4]; at != 0; at = p.entries[at].next {
			if e := &p.entries[at]; e.gram == gram && i >= s.resume[e.trigger.rule] {
				s.b = window[:min(len(window), i+ahead)]
				s.fire(e.trigger, i-max(0, len(e.trigger.text)-4))
			}
		}
	}
}

// fire runs t's rule if its text stands at start.
func (s *scanner) fire(t *trigger, start int) {
	if !s.has(start, t.text) && (!t.anyCase || !s.hasFold(start, t.text)) {
		return
	}
	switch end := start + len(t.text); t.rule {
	case ruleToken:
		s.token(t.format, start, end)
	case ruleJWT:
		s.jwt(start)
	case ruleArmor:
		s.armor(end)
	case ruleBareKey:
		s.bareKey(start)
	case ruleEncodedKey:
		s.encodedKey(start)
	case rulePuTTY:
		s.putty(start)
	case ruleJWK:
		s.jwk(start)
	case ruleURL:
		s.userinfo(end)
	case ruleDSN:
		s.mysqlDSN(start)
	case ruleOracle:
		s.oracleDSN(end)
	case ruleCommand:
		s.command(t.text, end)
	case ruleUserFlag:
		s.userFlag(end)
	case ruleScheme:
		s.scheme(start, end)
	case ruleName:
		s.named(start)
	case ruleSecretData:
		s.secretData(start, end)
	}
}
