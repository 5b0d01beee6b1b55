package gitdir

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"paddock/internal/policy"
	"paddock/internal/secret"
	"paddock/internal/text"
)

// Redaction is what must be kept from a program that may read a folder of metadata. Its paths are
// absolute.
type Redaction struct {
	Hidden []string
	// Substitutes are config files without what could be a credential.
	Substitutes map[string]string
	// Kept lists the entries of each Git folder that are shown as they are, inner folders first.
	Kept []Kept
}

// Kept is a folder and some of its names.
type Kept struct {
	Folder string
	Names  []string
}

// harmless matches the entries of a Git folder that hold no URL, token or program. Reflogs and
// FETCH_HEAD are not among them: they quote the URLs that were fetched.
var harmless = text.LazyPattern(`^(HEAD|(ORIG|MERGE|REBASE|REVERT|CHERRY_PICK)_HEAD|index|sharedindex\.\w+|packed-refs|shallow|commondir|gitdir|objects|refs|reftable|info)$`)

// Add redacts the Git folder at an absolute path, with those of its worktrees and submodules.
func (r *Redaction) Add(folder string) {
	dir := Dir{path: folder, fence: folder}
	entries, err := dir.ReadDir(".")
	if err != nil {
		r.Hidden = append(r.Hidden, folder)
	}
	kept := Kept{Folder: folder}
	for _, entry := range entries {
		switch name, abs := entry.Name(), filepath.Join(folder, entry.Name()); {
		case harmless().MatchString(name):
			kept.Names = append(kept.Names, name)
		case entry.IsDir() && (name == "modules" || name == "worktrees"):
			r.addEach(dir, name)
			kept.Names = append(kept.Names, name)
		case entry.Type().IsRegular() && (name == "config" || name == "config.worktree"):
			content, _ := dir.read(name, 1<<20)
			if r.Substitutes == nil {
				r.Substitutes = map[string]string{}
			}
			r.Substitutes[abs] = withoutCredentials(ParseConfig(content))
		default:
			r.Hidden = append(r.Hidden, abs)
		}
	}
	r.Kept = append(r.Kept, kept)
}

// addEach redacts the Git folders under name. A submodule's name may hold slashes.
func (r *Redaction) addEach(dir Dir, name string) {
	entries, err := dir.ReadDir(name)
	if err != nil {
		r.Hidden = append(r.Hidden, filepath.Join(dir.path, name))
	}
	for _, entry := range entries {
		switch inner := path.Join(name, entry.Name()); {
		case !entry.IsDir():
			r.Hidden = append(r.Hidden, filepath.Join(dir.path, inner))
		case dir.Exists(inner + "/HEAD"):
			r.Add(filepath.Join(dir.path, inner))
		default:
			r.addEach(dir, inner)
		}
	}
}

// layoutKeys are the settings without which git would misread the repository.
var layoutKeys = text.LazyPattern(`^(core\.(repositoryformatversion|filemode|bare|ignorecase|symlinks|worktree|autocrlf|eol|precomposeunicode|sparsecheckout\w*)` +
	`|extensions\.\w+|index\.sparse|branch\.[^"\\]+\.(merge|remote)|remote\.[\w.-]+\.(url|fetch)|submodule\.[^"\\]+\.active)$`)

func withoutCredentials(config *Config) string {
	var out strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, setting := range config.Settings() {
		if !layoutKeys().MatchString(setting.Key) {
			continue
		}
		last := strings.LastIndexByte(setting.Key, '.')
		section, name, value := setting.Key[:last], setting.Key[last+1:], setting.Value
		if outer, inner, nested := strings.Cut(section, "."); nested {
			section = outer + ` "` + inner + `"`
		}
		if name == "url" || name == "remote" {
			value = secret.ScrubRemote(value)
		}
		fmt.Fprintf(&out, "[%s]\n\t%s = \"%s\"\n", section, name, escape.Replace(value))
	}
	return out.String()
}

// Borrowed gives the folders of metadata that the checkout keeps outside its own top. Those that a
// planted file could have named are left out: they do not point back, or do not look like objects.
func (r *Repo) Borrowed() (gitDirs, objectDirs []string) {
	if !policy.Within(r.Top, filepath.Dir(r.CommonDir)) && r.pointsBack() {
		gitDirs = append(gitDirs, r.CommonDir)
	}
	for _, dir := range r.ObjectDirs()[1:] {
		if filepath.Base(dir.path) == "objects" && dir.Exists("pack") {
			objectDirs = append(objectDirs, dir.path)
		}
	}
	return gitDirs, objectDirs
}
