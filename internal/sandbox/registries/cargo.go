package registries

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/text"
)

// cratesIO is Cargo's default registry: its index, and the host that the index names for downloads.
var cratesIO = []string{"https://index.crates.io", "https://static.crates.io"}

// cargoConfig is the part of config.toml that says where packages come from. See "Source
// Replacement" and "Registries" in the Cargo Book.
type cargoConfig struct {
	Sources    map[string]cargoSource   `toml:"source,omitempty"`
	Registries map[string]cargoRegistry `toml:"registries,omitempty"`
}

type cargoSource struct {
	ReplaceWith string `toml:"replace-with,omitempty"`
	Registry    string `toml:"registry,omitempty"`
}

type cargoRegistry struct {
	Index string `toml:"index"`
}

var cargoIndexVariable = text.LazyPattern(`^CARGO_REGISTRIES_(\w+)_INDEX$`)

func (o *operator) readCargo(_ string, into *Settings) error {
	home := cmp.Or(o.variables["CARGO_HOME"], filepath.Join(o.finder.Getenv("HOME"), ".cargo"))
	var theirs struct {
		cargoConfig
		HTTP struct {
			CAInfo string `toml:"cainfo"`
		} `toml:"http"`
	}
	if err := o.readTOML(&theirs, filepath.Join(home, "config"), filepath.Join(home, "config.toml")); err != nil {
		return err
	}
	if theirs.HTTP.CAInfo != "" {
		into.Bundles["CARGO_HTTP_CAINFO"] = theirs.HTTP.CAInfo
	}
	ours := cargoConfig{map[string]cargoSource{}, map[string]cargoRegistry{}}
	for _, name := range slices.Sorted(maps.Keys(o.variables)) {
		if cargoIndexVariable().MatchString(name) {
			if index := o.openCargoIndex(home, o.variables[name], into); index != "" {
				into.Variables = append(into.Variables, name+"="+index)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(theirs.Registries)) {
		if index := o.openCargoIndex(home, theirs.Registries[name].Index, into); index != "" {
			ours.Registries[name] = cargoRegistry{index}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(theirs.Sources)) {
		// A folder of vendored packages is out of a run's sight, so what leads to one is left out.
		last := theirs.lastOf(name)
		variable := "CARGO_REGISTRIES_" + strings.ToUpper(strings.ReplaceAll(last, "-", "_")) + "_INDEX"
		index := o.openCargoIndex(home, cmp.Or(theirs.Sources[last].Registry, o.variables[variable], theirs.Registries[last].Index), into)
		switch source := theirs.Sources[name]; {
		case index == "":
		case name == last:
			ours.Sources[name] = cargoSource{Registry: index}
		case name == "crates-io":
			ours.Sources[name] = cargoSource{ReplaceWith: last}
		case source.Registry != "" && !strings.ContainsAny(source.Registry, "@?"):
			ours.Sources[name] = cargoSource{ReplaceWith: last, Registry: source.Registry}
		}
	}
	if theirs.lastOf("crates-io") == "crates-io" {
		into.openAll(cratesIO)
	}
	return into.writeTOML(cargoFile, ours)
}

// lastOf follows replace-with to the source that is used. A cycle ends anywhere, and Cargo reports it.
func (c cargoConfig) lastOf(name string) string {
	for range c.Sources {
		name = cmp.Or(c.Sources[name].ReplaceWith, name)
	}
	return name
}

// openCargoIndex is Settings.open for an index. The host of its downloads is in its config.json, of
// which Cargo keeps a copy once it has used the registry.
func (o *operator) openCargoIndex(home, written string, into *Settings) string {
	rest, sparse := strings.CutPrefix(written, "sparse+")
	address := into.open(rest)
	if address == "" {
		return ""
	}
	indexes := filepath.Join(home, "registry", "index")
	entries, _ := os.ReadDir(indexes)
	for _, entry := range entries {
		// Each folder is named HOST-HASH.
		host := entry.Name()[:max(strings.LastIndexByte(entry.Name(), '-'), 0)]
		file := filepath.Join(indexes, entry.Name(), "config.json")
		if !strings.Contains(address, "//"+host+"/") && !strings.Contains(address, "//"+host+":") || o.finder.InWorkspace(file) {
			continue
		}
		var config struct {
			Downloads string `json:"dl"`
		}
		if content, err := os.ReadFile(file); err == nil && json.Unmarshal(content, &config) == nil {
			into.open(config.Downloads)
		}
	}
	if sparse {
		return "sparse+" + address
	}
	return address
}
