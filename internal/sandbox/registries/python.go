package registries

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/text"
)

// PyPI is the default of pip and uv, which neither prints. Its pages link to files on another host.
const (
	pypiHost  = "pypi.org"
	pypiIndex = "https://" + pypiHost + "/simple"
	pypiFiles = "https://files.pythonhosted.org"
)

// pipLine is a line of `pip config list`, whose value is a Python literal.
var pipLine = text.LazyPattern(`(?m)^(global|install|:env:)\.([\w-]+)=['"](.*)['"]\r?$`)

func (o *operator) readPip(program string, into *Settings) error {
	if err := o.checkOwn(pipFile, ".pip/pip.conf", "Library/Application Support/pip/pip.conf"); err != nil {
		return err
	}
	out, err := o.ask(program, "config", "list")
	if err != nil {
		return err
	}
	values := map[string]string{}
	for _, line := range pipLine().FindAllStringSubmatch(string(out), -1) {
		values[line[1]+"."+line[2]] = strings.ReplaceAll(line[3], `\n`, " ")
	}
	setting := func(key string) string {
		return cmp.Or(values[":env:."+key], values["install."+key], values["global."+key])
	}
	config := "[global]\n"
	write := func(key string, list []string) {
		if len(list) > 0 {
			config += key + " = " + strings.Join(list, " ") + "\n"
		}
	}
	write("index-url", into.openAll(strings.Fields(cmp.Or(setting("index-url"), pypiIndex))))
	write("extra-index-url", into.openAll(strings.Fields(setting("extra-index-url"))))
	write("find-links", into.openAll(strings.Fields(setting("find-links"))))
	write("trusted-host", strings.Fields(setting("trusted-host")))
	into.Files[pipFile] = config
	if bundle := setting("cert"); bundle != "" {
		into.Bundles["PIP_CERT"] = bundle
	}
	return nil
}

// uvConfig is the part of uv.toml that says where packages come from.
type uvConfig struct {
	uvURLs
	NativeTLS   bool      `toml:"native-tls,omitempty"`
	SystemCerts bool      `toml:"system-certs,omitempty"`
	Pip         *uvURLs   `toml:"pip,omitempty"`
	Indexes     []uvIndex `toml:"index,omitempty"`
}

type uvURLs struct {
	IndexURL  string   `toml:"index-url,omitempty"`
	ExtraURLs []string `toml:"extra-index-url,omitempty"`
	FindLinks []string `toml:"find-links,omitempty"`
}

type uvIndex struct {
	Name     string `toml:"name,omitempty"`
	URL      string `toml:"url"`
	Default  bool   `toml:"default,omitempty"`
	Explicit bool   `toml:"explicit,omitempty"`
	Format   string `toml:"format,omitempty"`
}

// indexes gives the config's indexes, however they are spelt, the first to be tried first.
func (c uvConfig) indexes() []uvIndex {
	indexes := slices.Clone(c.Indexes)
	for _, address := range c.ExtraURLs {
		indexes = append(indexes, uvIndex{URL: address})
	}
	if c.IndexURL != "" {
		indexes = append(indexes, uvIndex{URL: c.IndexURL, Default: true})
	}
	return indexes
}

// uvLayers gives the settings of the variables, the user and the system, in the order in which they
// win. See "Configuration files" in uv's manual.
func (o *operator) uvLayers() (layers [3]uvConfig, err error) {
	env := &layers[0]
	env.IndexURL, env.ExtraURLs = o.variables["UV_INDEX_URL"], strings.Fields(o.variables["UV_EXTRA_INDEX_URL"])
	env.FindLinks = strings.Split(o.variables["UV_FIND_LINKS"], ",")
	for _, variable := range []string{"UV_INDEX", "UV_DEFAULT_INDEX"} {
		for written := range strings.FieldsSeq(o.variables[variable]) {
			index := uvIndex{URL: written, Default: variable == "UV_DEFAULT_INDEX"}
			if name, address, named := strings.Cut(written, "="); named && !strings.Contains(name, ":") {
				index.Name, index.URL = name, address
			}
			env.Indexes = append(env.Indexes, index)
		}
	}
	if file := o.variables["UV_CONFIG_FILE"]; file != "" {
		err = o.readTOML(&layers[1], file)
		return layers, err
	}
	var system []string
	for _, folder := range append(filepath.SplitList(cmp.Or(o.variables["XDG_CONFIG_DIRS"], "/etc/xdg")), "/etc") {
		system = append(system, filepath.Join(folder, "uv", "uv.toml"))
	}
	user := cmp.Or(o.variables["XDG_CONFIG_HOME"], filepath.Join(o.finder.Getenv("HOME"), ".config"))
	err = cmp.Or(o.readTOML(&layers[1], filepath.Join(user, "uv", "uv.toml")), o.readTOML(&layers[2], system...))
	return layers, err
}

func (o *operator) readUv(_ string, into *Settings) error {
	layers, err := o.uvLayers()
	if err != nil {
		return err
	}
	var merged uvConfig
	hasDefault := false
	for _, layer := range layers {
		for _, index := range layer.indexes() {
			overridden := index.Name != "" && slices.ContainsFunc(merged.Indexes, func(other uvIndex) bool { return other.Name == index.Name })
			if overridden || index.Default && hasDefault {
				continue
			}
			hasDefault = hasDefault || index.Default
			index.URL = into.open(index.URL)
			if index.URL != "" {
				merged.Indexes = append(merged.Indexes, index)
			}
		}
		merged.FindLinks = append(merged.FindLinks, into.openAll(layer.FindLinks)...)
		merged.NativeTLS, merged.SystemCerts = merged.NativeTLS || layer.NativeTLS, merged.SystemCerts || layer.SystemCerts
		if pip := layer.Pip; pip != nil && merged.Pip == nil {
			merged.Pip = &uvURLs{into.open(pip.IndexURL), into.openAll(pip.ExtraURLs), into.openAll(pip.FindLinks)}
		}
	}
	if !hasDefault {
		into.open(pypiIndex)
	}
	return into.writeTOML(uvFile, merged)
}
