package proxy

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"paddock/internal/testkit"
)

func rulesOf(t testing.TB, written ...string) (rules Rules) {
	t.Helper()
	for _, one := range written {
		rule, err := ParseRule(one)
		testkit.Must(t, err)
		rules = append(rules, rule)
	}
	return rules
}

func TestRulesAdmitOnlyWhatTheyName(t *testing.T) {
	rules := rulesOf(t, "Example.test.", "*.cdn.test", "db.test:5432", "*.alt.test:8443", "10.1.2.3", "[fd00::1]:81", "fd00::2", "a.cdn.test")
	for address, want := range map[string]string{
		"https://example.test": "exact", "http://EXAMPLE.test.": "exact", "http://example.test:443": "exact",
		"https://example.test:22": "no", "https://a.example.test": "no", "https://notexample.test": "no", "https://example.test.evil.test": "no",
		"https://example.test@evil.test": "no",
		"https://b.cdn.test":             "wildcard", "https://c.b.cdn.test": "wildcard", "https://a.cdn.test": "exact",
		"https://cdn.test": "no", "https://evilcdn.test": "no", "https://b.cdn.test:8443": "no",
		"http://db.test:5432": "exact", "https://db.test": "no", "https://a.alt.test:8443": "wildcard", "https://a.alt.test": "no",
		"http://10.1.2.3": "exact", "http://[::ffff:10.1.2.3]": "exact", "http://10.1.2.4": "no",
		"http://[FD00:0::1]:81": "exact", "http://[fd00::1]": "no", "http://[fd00::2]": "exact",
		"http://.cdn.test": "bad", "http://a..cdn.test": "bad", "http://2130706433": "bad", "http://127.1": "bad", "http://0x7f000001": "bad",
		"http://010.1.2.3": "bad", "http://[fe80::1%25a.cdn.test]": "bad", "http://\u212a.cdn.test": "bad", "http://example.test:0": "bad",
		"http://example.test:65616": "bad", "ftp://example.test": "bad", "/path": "bad", "http://" + strings.Repeat("a.", 130) + "cdn.test": "bad",
	} {
		parsed, err := url.Parse(address)
		testkit.Must(t, err)
		got := "bad"
		if target, err := TargetOf(parsed); err == nil {
			allowed, exact := rules.match(target)
			got = map[[2]bool]string{{true, true}: "exact", {true, false}: "wildcard", {}: "no"}[[2]bool{allowed, exact}]
		}
		if got != want {
			t.Errorf("%s: %s, want %s", address, got, want)
		}
	}
}

func TestABadRuleSaysWhatIsWrong(t *testing.T) {
	for written, want := range map[string]string{
		"": "must be an IP address, or a name", "*": "network = true", "a.*.test": "under a domain", "*example.test": "under a domain",
		"https://example.test": "leave out the scheme", "10.0.0.0/8": "leave out", "me@example.test": "the user", "example.test:": "the port",
		"example.test:http": "the port", ":80": "a name", "*.10.1.2.3": "no names under it", "bücher.test": "xn--", "a b": "a name",
	} {
		if _, err := ParseRule(written); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", written, err, want)
		}
	}
}

// The reply suggests Target.Rule, so pasting that must open the target.
func FuzzTheSuggestedRuleOpensItsTarget(f *testing.F) {
	for _, host := range []string{"example.test", "A.b.", "::1", "::ffff:1.2.3.4", "10.0.0.1", "a_b"} {
		f.Add(host, "443")
		f.Add(host, "8080")
	}
	f.Fuzz(func(t *testing.T, host, port string) {
		if target, err := parseTarget(host, port); err == nil {
			if _, exact := rulesOf(t, target.Rule()).match(target); !exact {
				t.Errorf("%s does not open %s", target.Rule(), target)
			}
		}
	})
}

func TestOnlyAddressesOnTheInternetArePublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "1.2.3.4 172.32.0.1 100.128.0.1 223.255.255.1 ::ffff:1.2.3.4 2600::1 2a00:1::1 64:ff9b::102:304",
		false: `127.0.0.1 127.255.0.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254 100.64.0.1 100.100.100.200
			168.63.129.16 192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:169.254.169.254
			fe80::1 fe80::1%lo 2600::1%lo fc00::1 fd00:ec2::254 fec0::1 ff02::1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if isPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: public is not %v", address, want)
			}
		}
	}
	if isPublic(netip.Addr{}) {
		t.Error("no address is public")
	}
}

func TestOnlyLoopbackRulesAreForwarded(t *testing.T) {
	got := fmt.Sprint(rulesOf(t, "localhost:5432", "127.0.0.1:5432", "127.0.0.2", "*.localhost:1", "10.0.0.1:2", "example.test:3").Forwards())
	if want := "[{127.0.0.1:5432 localhost:5432} {[::1]:5432 localhost:5432} {127.0.0.2:80 127.0.0.2:80} {127.0.0.2:443 127.0.0.2:443}]"; got != want {
		t.Errorf("got %s", got)
	}
}
