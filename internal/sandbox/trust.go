package sandbox

import (
	"cmp"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"

	"paddock/internal/policy"
	"paddock/internal/proc"
)

// trust is the operator's choice of certificate authorities, as a run gets it. Their files are copied
// and not shared, since a private key may lie in one or beside it.
type trust struct {
	// variables are passed as they are.
	variables []string
	// files maps names in the home folder to certificates, and copies point variables at those.
	files  map[string]string
	copies []trustCopy
}

type trustCopy struct{ variable, name string }

const trustFolder = ".config/paddock/ca/"

// operatorTrust reads Paddock's own variables. configured has the bundles that tools' configs name.
func operatorTrust(finder *proc.Finder, configured map[string]string) trust {
	t := trust{files: map[string]string{}}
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
	t.addFolders(finder, "SSL_CERT_DIR")
	return t
}

// addFolders keeps each file's name, which OpenSSL takes for the hash of its subject.
func (t *trust) addFolders(finder *proc.Finder, variable string) {
	folders := filepath.SplitList(finder.Getenv(variable))
	outOfSight := func(folder string) bool {
		return !slices.ContainsFunc(systemFolders(false), func(system string) bool { return policy.Within(system, folder) })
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
func (t *trust) copy(path, name string) bool {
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
		t.files[name] = string(certificates)
	}
	return certificates != nil
}
