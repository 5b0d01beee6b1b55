package dependents

import (
	"bytes"
	"encoding/json"
	"path"
	"strings"

	"paddock/internal/text"
	"paddock/internal/workspace"
)

// modules reads, from the projects' manifests, the names under which files are imported.
type modules struct {
	Tree
	listing *workspace.Listing
	// packages has each folder's package.json, once that has been looked for.
	packages map[string]nodePackage
	// aliases has the names that tsconfig's "paths" gives to a file, by the file's last part.
	aliases map[string][]string
}

type nodePackage struct {
	Name    string
	Imports map[string]json.RawMessage
	text    []byte
}

func (m *modules) manifest(name string) []byte {
	if entry, found := m.listing.Find(name); found {
		return m.read(entry.Path)
	}
	return nil
}

var (
	moduleLine = text.LazyPattern(`(?m)^\s*module\s+"?([^\s"]+)`)
	pathAlias  = text.LazyPattern(`"([^"*]+)"\s*:\s*\[\s*"([^"*]+)"`)
)

// goImportPath is empty for a folder in no module.
func (m *modules) goImportPath(folder string) string {
	for top := folder; ; top = path.Dir(top) {
		if module := moduleLine().FindSubmatch(m.manifest(path.Join(top, "go.mod"))); module != nil {
			below := strings.TrimPrefix(path.Join("/", folder), path.Join("/", top))
			// The standard library's packages have no prefix.
			return strings.TrimPrefix(path.Join(string(module[1]), below), "std/")
		}
		if top == "." {
			return ""
		}
	}
}

// packageNames gives the names, other than its path, by which an import may lead to a file.
func (m *modules) packageNames(name string) (all []string) {
	if m.packages == nil {
		m.packages = map[string]nodePackage{}
		m.readAliases()
	}
	module := withoutExtension(name)
	all = append(all, m.aliases[path.Base(strings.TrimSuffix(module, "/index"))]...)
	// A manifest names the built file, which has another folder and extension.
	built := "/" + path.Base(module) + "."
	if isBarrel(name) {
		built = path.Base(path.Dir(name)) + built
	}
	for folder := path.Dir(name); ; folder = path.Dir(folder) {
		manifest, known := m.packages[folder]
		if !known {
			manifest.text = m.manifest(path.Join(folder, "package.json"))
			_ = json.Unmarshal(manifest.text, &manifest) // no name, no importers by it
			m.packages[folder] = manifest
		}
		for alias, target := range manifest.Imports {
			if bytes.Contains(target, []byte(built)) {
				all = append(all, alias)
			}
		}
		if manifest.Name != "" {
			// Any file may be an entry, but nearly always it is index, src/index or one that the manifest names.
			isEntry := isBarrel(name) && (path.Dir(name) == folder || path.Dir(path.Dir(name)) == folder) ||
				bytes.Contains(manifest.text, []byte(built)) || bytes.Contains(manifest.text, []byte(`"`+built[1:]))
			if m.Narrow && !isEntry {
				return all
			}
			return append(all, manifest.Name)
		}
		if folder == "." {
			return all
		}
	}
}

// readAliases goes by pattern, as these files may hold comments.
func (m *modules) readAliases() {
	m.aliases = map[string][]string{}
	for _, entry := range m.listing.Entries {
		name := entry.Path.String()
		if !strings.HasSuffix(name, ".json") || !strings.HasPrefix(path.Base(name), "tsconfig") && path.Base(name) != "jsconfig.json" {
			continue
		}
		_, paths, _ := strings.Cut(string(m.read(entry.Path)), `"paths"`)
		paths, _, _ = strings.Cut(paths, "}")
		for _, alias := range pathAlias().FindAllStringSubmatch(paths, -1) {
			target := path.Base(strings.TrimSuffix(withoutExtension(path.Join(path.Dir(name), alias[2])), "/index"))
			m.aliases[target] = append(m.aliases[target], alias[1])
		}
	}
}
