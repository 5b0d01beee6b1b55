package registries

import (
	"encoding/json"
	"maps"
	"slices"

	"paddock/internal/text"
)

var npmRegistryKey = text.LazyPattern(`^(@[\w.-]+:)?registry$`)

// readNpm takes the registry and those of scopes. pnpm and Yarn 1 read the same file.
func (o *operator) readNpm(program string, into *Settings) error {
	if err := o.checkOwn(npmFile); err != nil {
		return err
	}
	out, err := o.ask(program, "config", "list", "--json", "--no-update-notifier", "--logs-max=0")
	if err != nil {
		return err
	}
	var config map[string]json.RawMessage
	if err := json.Unmarshal(out, &config); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		var value string
		switch {
		case json.Unmarshal(config[key], &value) != nil || value == "":
		case key == "cafile":
			into.Bundles["npm_config_cafile"] = value
		case npmRegistryKey().MatchString(key):
			if address := into.open(value); address != "" {
				into.Files[npmFile] += key + "=" + address + "\n"
			}
		}
	}
	return nil
}
