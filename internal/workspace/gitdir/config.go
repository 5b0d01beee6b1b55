package gitdir

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	maxIncludeDepth = 10
	maxConfigFiles  = 200
)

// Setting is one line of config. In Key the section and the name are in lower case, and a
// subsection is as written: "branch.Topic.remote". A name with no "=" has the value "true".
type Setting struct {
	Key, Value string

	fenced bool
}

// Config is Git's configuration at one moment. Values may be credentials: show none unexamined.
type Config struct {
	settings []Setting
	// outer counts the settings that come from the system's and the user's files.
	outer   int
	sources []configSource
	// dormant are the includes whose condition does not hold now, as it may on another branch.
	dormant []string
	// remoteURLs are what hasconfig: conditions are matched against.
	remoteURLs []string
}

type configSource struct {
	dir   Dir
	name  string
	stamp Stamp
}

// Config returns the system, user, repository and worktree config with their includes. It returns
// the same pointer for as long as none of those files changes.
func (r *Repo) Config() *Config {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.config != nil && r.config.current() {
		return r.config
	}
	r.config = r.readConfig(nil)
	if urls := r.config.awaitedURLs(); urls != nil {
		r.config = r.readConfig(urls)
	}
	return r.config
}

func (r *Repo) readConfig(remoteURLs []string) *Config {
	config := &Config{remoteURLs: remoteURLs}
	for _, path := range outerConfigFiles(r.Top) {
		if filepath.IsAbs(path) {
			config.load(r, Dir{path: filepath.Dir(path)}, filepath.Base(path), 0)
		}
	}
	config.outer = len(config.settings)
	config.load(r, r.Common(), "config", 0)
	if config.Bool("extensions.worktreeconfig", false) {
		config.load(r, r.Private(), "config.worktree", 0)
	}
	return config
}

func (c *Config) current() bool {
	return !slices.ContainsFunc(c.sources, func(s configSource) bool { return !s.stamp.Holds(s.dir.Stamp(s.name)) })
}

func (c *Config) read(dir Dir, name string) []byte {
	c.sources = append(c.sources, configSource{dir, name, dir.Stamp(name)})
	content, _ := dir.read(name, maxSettingsFile)
	return content
}

func (c *Config) load(r *Repo, dir Dir, name string, depth int) {
	if depth > maxIncludeDepth || len(c.sources) > maxConfigFiles {
		return
	}
	for _, setting := range ParseConfig(c.read(dir, name)).settings {
		setting.fenced = dir.fence != ""
		c.settings = append(c.settings, setting)
		if !strings.HasPrefix(setting.Key, "include") || !strings.HasSuffix(setting.Key, ".path") {
			continue
		}
		if path := joinUnlessAbs(dir.path, expandHome(setting.Value)); c.includes(r, filepath.Join(dir.path, name), setting.Key) {
			c.load(r, Dir{path: filepath.Dir(path), fence: dir.fence}, filepath.Base(path), depth+1)
		} else if len(c.dormant) < maxConfigFiles {
			c.dormant = append(c.dormant, path)
		}
	}
}

// Files returns the absolute paths that were read or looked for, and every include that they name.
func (c *Config) Files() []string {
	files := slices.Clone(c.dormant)
	for _, source := range c.sources {
		files = append(files, filepath.Join(source.dir.path, source.name))
	}
	return files
}

// Settings returns every setting, weakest first. The caller must not change the slice.
func (c *Config) Settings() []Setting { return c.settings }

// Values returns every value of a key, spelled as in Setting.
func (c *Config) Values(key string) []string {
	var values []string
	for _, setting := range c.settings {
		if setting.Key == key {
			values = append(values, setting.Value)
		}
	}
	return values
}

// String returns the last value of a key, or "".
func (c *Config) String(key string) string {
	value, _ := c.last(key)
	return value
}

// Bool returns the last value of a key as Git reads a boolean, or fallback if it is unset or not one.
func (c *Config) Bool(key string, fallback bool) bool {
	if value, set := c.last(key); set {
		return parseBool(value, fallback)
	}
	return fallback
}

func (c *Config) last(key string) (string, bool) {
	for _, setting := range slices.Backward(c.settings) {
		if setting.Key == key {
			return setting.Value, true
		}
	}
	return "", false
}

func parseBool(value string, fallback bool) bool {
	switch strings.ToLower(value) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off", "":
		return false
	}
	if number, err := strconv.Atoi(value); err == nil {
		return number != 0
	}
	return fallback
}
