// Package proxy is a sandboxed run's only way to the network: an HTTP proxy, with CONNECT, that opens
// the hosts which the operator has named. It knows no file and no program.
//
// Rules decide by name, before any look-up, so a refused name reaches no DNS server. A name that only a
// wildcard admits must then have a public address, which is checked on the socket that connects to
// it. Tunnels are not decrypted. A Server lasts as long as one sandbox, and answers only to the secret
// in the URL that it gives that sandbox.
package proxy

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/text"
)

// Target is where a program asks to connect. Host is a name in lower case, or an address as netip
// writes it, so equal targets compare equal.
type Target struct {
	Host string
	Port uint16
}

func (t Target) String() string { return net.JoinHostPort(t.Host, strconv.Itoa(int(t.Port))) }

// Rule is what the operator would write to allow the target.
func (t Target) Rule() string {
	if slices.Contains(webPorts, t.Port) {
		return Rule{host: t.Host}.String()
	}
	return t.String()
}

// webPorts are those of a rule that names none.
var webPorts = []uint16{80, 443}

// TargetOf gives the host and port of an http or https URL.
func TargetOf(address *url.URL) (Target, error) {
	port, known := map[string]string{"http": "80", "https": "443"}[address.Scheme]
	if !known {
		return Target{}, errors.New("the scheme must be http or https")
	}
	if address.Port() != "" {
		port = address.Port()
	}
	return parseTarget(address.Hostname(), port)
}

func parseTarget(host, port string) (Target, error) {
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return Target{}, errors.New("the port must be from 1 to 65535")
	}
	host, err = canonicalHost(host)
	return Target{host, uint16(number)}, err
}

var (
	hostName = text.LazyPattern(`^([A-Za-z0-9_-]{1,63}\.)*[A-Za-z0-9_-]{1,63}$`)
	// inet_aton(3) reads a name that ends in a number, such as 127.1 or 0x7f000001, as an address.
	endsInNumber = text.LazyPattern(`(?i)(^|\.)(\d+|0x[0-9a-f]*)$`)
)

func canonicalHost(host string) (string, error) {
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		return address.Unmap().String(), nil
	}
	const longestName = 253
	host = strings.TrimSuffix(host, ".")
	if len(host) > longestName || !hostName().MatchString(host) || endsInNumber().MatchString(host) {
		return "", errors.New("the host must be an IP address, or a name in ASCII (xn-- for others)")
	}
	return strings.ToLower(host), nil
}

// Rule opens one host, or every host under a domain.
type Rule struct {
	host     string
	wildcard bool
	// port is 0 for webPorts.
	port uint16
}

// Exactly is the rule for one target.
func Exactly(target Target) Rule { return Rule{host: target.Host, port: target.Port} }

// ParseRule reads example.com, *.example.com or an IP address, each with or without a port.
func ParseRule(written string) (Rule, error) {
	rule, err := parseRule(written)
	if err != nil {
		return Rule{}, fmt.Errorf("%q is not like example.com, *.example.com or example.com:8443: %w", text.Clip(written, 80), err)
	}
	return rule, nil
}

func parseRule(written string) (Rule, error) {
	rest, wildcard := strings.CutPrefix(written, "*.")
	switch {
	case strings.ContainsAny(rest, "/@"):
		return Rule{}, errors.New("leave out the scheme, the user and the path")
	case strings.Contains(rest, "*"):
		return Rule{}, errors.New("* stands only for the names under a domain; network = true opens every host")
	}
	var target Target
	host, port, err := net.SplitHostPort(rest)
	if err == nil {
		target, err = parseTarget(host, port)
	} else {
		if inner, bracketed := strings.CutPrefix(rest, "["); bracketed {
			rest = strings.TrimSuffix(inner, "]")
		}
		target.Host, err = canonicalHost(rest)
	}
	if _, notAddress := netip.ParseAddr(target.Host); wildcard && notAddress == nil {
		err = errors.New("an address has no names under it")
	}
	return Rule{target.Host, wildcard, target.Port}, err
}

func (r Rule) String() string {
	host := r.host
	if r.wildcard {
		host = "*." + host
	} else if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if r.port == 0 {
		return host
	}
	return host + ":" + strconv.Itoa(int(r.port))
}

func (r Rule) ports() []uint16 {
	if r.port == 0 {
		return webPorts
	}
	return []uint16{r.port}
}

// Rules are all that the operator has opened.
type Rules []Rule

// match reports whether a rule admits the target, and whether one names it exactly.
func (rules Rules) match(target Target) (allowed, exact bool) {
	for _, rule := range rules {
		switch {
		case !slices.Contains(rule.ports(), target.Port):
		case rule.wildcard:
			allowed = allowed || strings.HasSuffix(target.Host, "."+rule.host)
		case rule.host == target.Host:
			return true, true
		}
	}
	return allowed, false
}

// Forward joins a port of a sandbox's loopback to the same port of the host's.
type Forward struct {
	From netip.AddrPort
	To   Target
}

// Forwards lists the rules' loopback ports. Programs send nothing for those to a proxy, so a sandbox
// with a loopback of its own must have a listener on each.
func (rules Rules) Forwards() (forwards []Forward) {
	for _, rule := range rules {
		var addresses []netip.Addr
		if address, err := netip.ParseAddr(rule.host); err == nil && address.IsLoopback() {
			addresses = append(addresses, address)
		} else if rule.host == "localhost" && !rule.wildcard {
			addresses = append(addresses, loopback4, netip.IPv6Loopback())
		}
		for _, address := range addresses {
			for _, port := range rule.ports() {
				from := netip.AddrPortFrom(address, port)
				if !slices.ContainsFunc(forwards, func(other Forward) bool { return other.From == from }) {
					forwards = append(forwards, Forward{from, Target{rule.host, port}})
				}
			}
		}
	}
	return forwards
}
