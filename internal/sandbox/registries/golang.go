package registries

import (
	"encoding/json"
	"strings"

	"paddock/internal/text"
)

// goProxyEntry is one entry of GOPROXY, with the separator that says when to try the next.
var goProxyEntry = text.LazyPattern(`([^,|\s]+)\s*([,|]?)`)

// readGo follows "Environment variables" in the Go Modules Reference. "direct" opens nothing, as it
// stands for any host.
func (o *operator) readGo(program string, into *Settings) error {
	if err := o.checkOwn(".config/go/env", "Library/Application Support/go/env"); err != nil {
		return err
	}
	out, err := o.ask(program, "env", "-json", "GOPROXY", "GOSUMDB", "GOMODCACHE")
	if err != nil {
		return err
	}
	var env struct{ GOPROXY, GOSUMDB, GOMODCACHE string }
	if err := json.Unmarshal(out, &env); err != nil {
		return err
	}
	// The user's cache has the layout of a proxy, so nothing in it is fetched again.
	proxies := "file://" + env.GOMODCACHE + "/cache/download,"
	for _, entry := range goProxyEntry().FindAllStringSubmatch(env.GOPROXY, -1) {
		address := entry[1]
		if address != "direct" && address != "off" {
			address = into.open(withScheme(address))
		}
		if address != "" {
			proxies += address + entry[2]
		}
	}
	into.Variables = append(into.Variables, "GOPROXY="+strings.TrimRight(proxies, ",|"))

	// GOSUMDB is "off", or NAME[+KEY] [URL].
	database := strings.Fields(env.GOSUMDB)
	if len(database) == 2 {
		database[1] = into.open(withScheme(database[1]))
	} else if len(database) == 1 && database[0] != "off" {
		name, _, _ := strings.Cut(database[0], "+")
		into.open(withScheme(name))
	}
	into.Variables = append(into.Variables, "GOSUMDB="+strings.Join(database, " "))
	return nil
}

func withScheme(address string) string {
	if strings.Contains(address, ":/") {
		return address
	}
	return "https://" + address
}
