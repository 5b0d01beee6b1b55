//go:build unix

package sandbox

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// This file models how Seatbelt reads a profile, so that tests can ask what one allows. It is a
// model: only a Mac can show that the kernel agrees.

// form is an atom, a string or a list.
type form struct {
	text string
	list []form
}

var sbplToken = regexp.MustCompile(`^\s*(?:([()])|#?"((?s:[^"\\]|\\[\\"nrt])*)"|([\w*.-]+))`)

func parseProfile(t *testing.T, profile string) []form {
	t.Helper()
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\r`, "\r", `\t`, "\t")
	open := []form{{}}
	for rest := strings.TrimSpace(profile); rest != ""; {
		token := sbplToken.FindStringSubmatch(rest)
		if token == nil || token[1] == ")" && len(open) == 1 {
			t.Fatalf("the profile does not parse at %.80q", rest)
		}
		rest = rest[len(token[0]):]
		next := form{text: unescape.Replace(token[2]) + token[3]}
		switch token[1] {
		case "(":
			open = append(open, form{})
			continue
		case ")":
			next, open = open[len(open)-1], open[:len(open)-1]
		}
		open[len(open)-1].list = append(open[len(open)-1].list, next)
	}
	if len(open) != 1 {
		t.Fatal("the profile has a list that is not closed")
	}
	return open[0].list
}

// attempt is an operation on a path, an address or a name. trait is a vnode's type or an extension.
type attempt struct{ operation, object, trait string }

func (a attempt) matches(filter form) bool {
	kind, args := filter.list[0].text, filter.list[1:]
	if kind == "require-all" {
		return !slices.ContainsFunc(args, func(inner form) bool { return !a.matches(inner) })
	}
	return slices.ContainsFunc(args, func(arg form) bool {
		switch kind {
		case "subpath":
			return strings.HasPrefix(a.object+"/", arg.text+"/")
		case "regex":
			return regexp.MustCompile(arg.text).MatchString(a.object)
		case "vnode-type", "extension":
			return a.trait == arg.text
		case "remote", "local":
			host, port, isAddress := strings.Cut(a.object, ":")
			return isAddress && slices.Contains([]string{a.object, host + ":*", "*:" + port, "*:*"}, arg.text)
		}
		return a.object == arg.text || strings.HasSuffix(kind, "-prefix") && arg.text != "" && strings.HasPrefix(a.object, arg.text)
	})
}

// decide gives "allow", "deny" or the errno of the last rule that matches and that names an operation
// which passes applies, or "" if there is none.
func (a attempt) decide(rules []form, applies func(operation string) bool) string {
	for _, rule := range slices.Backward(rules) {
		decision, named, filtered, matched := rule.list[0].text, false, false, false
		for _, part := range rule.list[1:] {
			switch {
			case part.list == nil:
				named = named || applies(part.text)
			case part.list[0].text == "with":
				decision = part.list[2].text
			default:
				filtered, matched = true, matched || a.matches(part)
			}
		}
		if named && (matched || !filtered) {
			return decision
		}
	}
	return ""
}

// wantDecision holds whether the last rule wins outright, or the operation's own rules come before its
// wildcard's. "default" says that no rule but (deny default) decides.
func wantDecision(t *testing.T, rules []form, want string, a attempt) {
	t.Helper()
	exact := func(operation string) bool { return operation == a.operation }
	either := func(operation string) bool {
		family, wild := strings.CutSuffix(operation, "*")
		return exact(operation) || wild && strings.HasPrefix(a.operation, family)
	}
	byOrder := a.decide(rules, either)
	if narrow := a.decide(rules, exact); narrow != "" && narrow != byOrder {
		t.Errorf("%q: %s by order, but %s by its own rules", a, byOrder, narrow)
	}
	if byOrder != want && (byOrder != "" || want != "default") {
		t.Errorf("%q: got %q, want %s", a, byOrder, want)
	}
}
