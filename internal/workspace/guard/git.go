package guard

import (
	"io/fs"
	"os"
	"path/filepath"

	"paddock/internal/workspace/gitdir"
)

// pinRepository guards the files through which the user's own git would start a program.
func (g *Set) pinRepository(repo *gitdir.Repo) {
	if repo == nil {
		return
	}
	for _, config := range repo.Config().Files() {
		g.pin("Git's config", g.disk.NamesOf(config)...)
	}
	g.pinHooks(filepath.Join(repo.CommonDir, "hooks"))
	if hooks := repo.HooksPath(); hooks != "" {
		g.pinHooks(hooks)
		// Husky's hooks only call the scripts of the same names one folder up.
		if above := filepath.Dir(hooks); filepath.Base(hooks) == "_" && filepath.Base(above) == ".husky" {
			g.pinHooks(above)
		}
	}
}

func (g *Set) pinHooks(folder string) {
	const name = "Git's hooks"
	if names := g.disk.NamesOf(folder); len(names) > 0 {
		g.pin(name, names...)
		g.followFolder(names[len(names)-1], name, 0)
		return
	}
	// The folder lies outside the root, but a hook may be a link into it.
	hooks, _ := os.ReadDir(folder)
	for _, hook := range hooks {
		if hook.Type()&fs.ModeSymlink != 0 {
			g.pin(name, g.disk.NamesOf(filepath.Join(folder, hook.Name()))...)
		}
	}
}

func (g *Set) repositoryFollower(outer *gitdir.Repo) func(folder string) {
	entered := map[string]bool{}
	return func(folder string) {
		if entered[folder] {
			return
		}
		entered[folder] = true
		if _, err := g.disk.Lstat(folder + "/.git"); err == nil {
			nested, _ := outer.Nested(g.disk.Abs(folder)) // one that is not followed has no config of ours to read
			g.pinRepository(nested)
		}
	}
}
