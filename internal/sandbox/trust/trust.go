// Package trust gives a run the operator's choice of certificate authorities. Their files are copied and
// not shared, since a private key may lie in one or beside it.
package trust

import (
	"cmp"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"

	"paddock/internal/policy"
	"paddock/internal/proc"
)

// Settings are those authorities, as a run gets them.
type Settings struct {
	// Files maps names in the run's home folder to certificates.
	Files map[string]string
	// variables are passed as they are, and copies point others at the Files.
	variables []string
	copies    []trustCopy
}

type trustCopy struct{ variable, name string }

const trustFolder = ".config/paddock/ca/"

// Variables are those of a run that sees its home folder at a path.
func (t Settings) Variables(home string) []string {
	variables := slices.Clone(t.variables)
	for _, copied := range t.copies {
		variables = append(variables, copied.variable+"="+filepath.Join(home, copied.name))
	}
	return variables
}

// Find reads Paddock's own variables. configured has the bundles that tools' configs name, and system the
// folders that every run sees.
func Find(finder *proc.Finder, configured map[string]string, system []string) Settings {
	t := Settings{Files: map[string]string{}}
	for _, variable := range []string{"UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "NODE_USE_SYSTEM_CA"} {
		if value := finder.Getenv(variable); value != "" {
			t.variables = append(t.variables, variable+"="+value)
		}
	}
	copyOf := map[string]string{}
	for _, variable := range []string{
		"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
		"PIP_CERT", "CARGO_HTTP_CAINFO", "npm_config_cafile",
	} {
		switch path := cmp.Or(finder.Getenv(variable), configured[variable]); {
		case !filepath.IsAbs(path):
		case finder.InWorkspace(path): // a client could make it a link to any file
			t.variables = append(t.variables, variable+"="+path)
		case copyOf[path] != "" || t.copy(path, trustFolder+variable+".pem"):
			copyOf[path] = cmp.Or(copyOf[path], trustFolder+variable+".pem")
			t.copies = append(t.copies, trustCopy{variable, copyOf[path]})
		}
	}
	t.addFolders(finder, "SSL_CERT_DIR", system)
	return t
}

// addFolders keeps each file's name, which OpenSSL takes for the hash of its subject.
func (t *Settings) addFolders(finder *proc.Finder, variable string, system []string) {
	folders := filepath.SplitList(finder.Getenv(variable))
	outOfSight := func(folder string) bool {
		return !slices.ContainsFunc(system, func(seen string) bool { return policy.Within(seen, folder) })
	}
	switch {
	case len(folders) == 0:
	case !slices.ContainsFunc(folders, outOfSight) || slices.ContainsFunc(folders, finder.InWorkspace):
		t.variables = append(t.variables, variable+"="+finder.Getenv(variable))
	default:
		for _, folder := range folders {
			entries, _ := os.ReadDir(folder) // as OpenSSL, which passes over one that it cannot read
			for _, entry := range entries {
				t.copy(filepath.Join(folder, entry.Name()), trustFolder+variable+"/"+entry.Name())
			}
		}
		t.copies = append(t.copies, trustCopy{variable, trustFolder + variable})
	}
}

// copy takes the certificates of a PEM file and nothing else of it, and reports whether it had any.
func (t *Settings) copy(path, name string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	content, _ := os.ReadFile(path) // one that cannot be read has none
	var certificates []byte
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" || block.Type == "TRUSTED CERTIFICATE" {
			certificates = append(certificates, pem.EncodeToMemory(block)...)
		}
	}
	if certificates != nil {
		t.Files[name] = string(certificates)
	}
	return certificates != nil
}
