package sandbox

import (
	"os"
	"slices"
	"strings"

	"paddock/internal/proxy"
	"paddock/internal/sandbox/registries"
	"paddock/internal/sandbox/trust"
)

// Packages stands, among the allowed hosts, for the registries of the operator's package tools.
const Packages = "packages"

// CheckHosts says what is wrong with a list of allowed hosts, if anything.
func CheckHosts(hosts []string) error {
	for _, host := range hosts {
		if _, err := proxy.ParseRule(host); err != nil {
			return err
		}
	}
	return nil
}

// namedHosts is what runs need to reach the hosts that the operator has named.
type namedHosts struct {
	proxy    *proxy.Proxy
	packages *registries.Settings
	trust    trust.Settings
}

// findNamedHosts may ask the package tools, so it waits for the first run.
func (s *Sandbox) findNamedHosts() *namedHosts {
	named := &namedHosts{packages: &registries.Settings{}}
	var rules proxy.Rules
	for _, host := range s.options.Hosts {
		if rule, err := proxy.ParseRule(host); err == nil && host != Packages {
			rules = append(rules, rule)
		}
	}
	if slices.Contains(s.options.Hosts, Packages) {
		named.packages = registries.Find(s.launcher, s.finder, os.Environ())
	}
	for _, target := range named.packages.Targets {
		rules = append(rules, proxy.Exactly(target))
	}
	named.proxy, named.trust = proxy.New(rules), trust.Find(s.finder, named.packages.Bundles, systemFolders(false))
	return named
}

// Hosts are the allowed hosts as the operator wrote them. They bind only while the sandbox is on.
func (s *Sandbox) Hosts() []string { return s.options.Hosts }

// Proxies reports whether a run reaches the network through the proxy.
func (s *Sandbox) Proxies(access Access) bool {
	return len(s.options.Hosts) > 0 && !access.Network && !s.Off()
}

// OpenHosts lists the rules in force, with Packages spelt out, and why some registries may be missing.
func (s *Sandbox) OpenHosts() (rules, problems []string) {
	named := s.namedHosts()
	for _, rule := range named.proxy.Rules {
		rules = append(rules, rule.String())
	}
	return rules, named.packages.Problems
}

// downloads reports whether a run's package tools can fetch.
func (s *Sandbox) downloads(access Access) bool {
	return access.Network || s.Proxies(access) && s.options.Downloads
}

// ownMark starts each file of the home folder that carries the operator's settings.
const ownMark = "# Written by Paddock before each run.\n"

// prepareNetwork puts the operator's registries and CA certificates in the home folder, and gives the
// variables that go with them. seenAt is that folder's path in the sandbox.
func (s *Sandbox) prepareNetwork(folder, seenAt string) (variables []string) {
	// Earlier runs wrote here, so no link in it may be followed out.
	home, err := os.OpenRoot(folder)
	if err != nil {
		return nil // as in prepareHome, only runs suffer from it
	}
	defer home.Close()
	named := s.namedHosts()
	for _, name := range registries.FileNames() {
		if content := named.packages.Files[name]; content != "" {
			replace(home, name, ownMark+content)
		} else if info, err := home.Lstat(name); err == nil && info.Mode().IsRegular() && info.Size() < 1<<20 {
			if current, _ := home.ReadFile(name); strings.HasPrefix(string(current), ownMark) {
				_ = home.Remove(name)
			}
		}
	}
	if len(s.options.Hosts) == 0 {
		return nil
	}
	for name, content := range named.trust.Files {
		replace(home, name, content)
	}
	return slices.Concat(named.packages.Variables, named.trust.Variables(seenAt))
}

// isProxyVariable picks the settings of the host's own proxy, which a run cannot reach.
func isProxyVariable(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"http_proxy", "https_proxy", "all_proxy", "no_proxy"}, strings.ToLower(name))
}
