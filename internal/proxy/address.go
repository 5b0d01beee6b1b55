package proxy

import (
	"net/netip"
	"slices"
)

var (
	loopback4 = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	// nat64 holds an IPv4 address in its last four bytes (RFC 6052).
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
	// global6 is the only part of IPv6 that is handed out for the Internet.
	global6 = netip.MustParsePrefix("2000::/3")
)

// special are the ranges that netip counts as global unicast, though they lead to no public host. See
// IANA's special-purpose address registries (RFC 6890).
var special = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"),    // carriers' NAT, and overlay networks
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's channel to a machine's own host
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("192.0.2.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("198.51.100.0/24"),
	netip.MustParsePrefix("203.0.113.0/24"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("2001::/23"), // with Teredo, which wraps any IPv4 address
	netip.MustParsePrefix("2001:db8::/32"),
	netip.MustParsePrefix("2002::/16"), // 6to4, which does too
}

// isPublic reports whether an address lies on the Internet, and not on this machine or its networks.
func isPublic(address netip.Addr) bool {
	address = address.Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || global6.Contains(address)) &&
		!slices.ContainsFunc(special, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}
