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
	// absent has, for each slot, the bits that no hash in that slot has. It is all that most bytes
	// of the content ever touch, and fits the first-level cache.
	absent [1 << slotBits]uint64
	// heads starts each slot's chain in entries. Entry 0 ends a chain.
	heads   [1 << slotBits]uint16
	entries []entry
	roles   map[string]role
}

type entry struct {
	gram    uint32
	next    uint16
	trigger *trigger
}

const (
	foldCase = 0x20202020
	slotBits = 12
)

func gramAt(b []byte) uint32 { return binary.LittleEndian.Uint32(b) | foldCase }

func hashGram(gram uint32) (hash, slot uint64) {
	hash = uint64(gram) * 0x9E3779B97F4A7C15
	return hash, hash >> (64 - slotBits)
}

// mayHold reports whether b may start with a trigger's gram.
func (p *prefilter) mayHold(b []byte) bool {
	hash, slot := hashGram(gramAt(b))
	return p.absent[slot]&hash == 0
}

var (
	prefilterOnce   sync.Once
	sharedPrefilter prefilter
)

func loadPrefilter() *prefilter {
	prefilterOnce.Do(func() {
		fillClasses()
		p, list := &sharedPrefilter, triggers()
		p.entries, p.roles = make([]entry, 1, 2048), wordRoles()
		for slot := range p.absent {
			p.absent[slot] = ^uint64(0)
		}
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
	hash, slot := hashGram(gram)
	head := &p.heads[slot]
	if last := p.entries[*head]; last.gram == gram && last.trigger == t {
		return // the same letter in its other case
	}
	p.entries = append(p.entries, entry{gram, *head, t})
	p.absent[slot] &^= hash
	*head = uint16(len(p.entries) - 1)
}

// next gives the first offset from i at which b may hold a gram, or len(b).
func (p *prefilter) next(b []byte, i int) int {
	for ; i+11 <= len(b); i += 8 {
		w := (*[11]byte)(b[i : i+11])
		if p.mayHold(w[0:]) || p.mayHold(w[1:]) || p.mayHold(w[2:]) || p.mayHold(w[3:]) ||
			p.mayHold(w[4:]) || p.mayHold(w[5:]) || p.mayHold(w[6:]) || p.mayHold(w[7:]) {
			break
		}
	}
	for ; i+4 <= len(b); i++ {
		if p.mayHold(b[i:]) {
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
		_, slot := hashGram(gram)
		for at := p.heads[slot]; at != 0; at = p.entries[at].next {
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
