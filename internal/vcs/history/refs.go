package history

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/secret"
	"paddock/internal/vcs/store"
)

// Remote is one configured remote. Its text is Printable, and holds no credentials.
type Remote struct {
	Name, URL string
	// PushURL is empty unless pushes go elsewhere.
	PushURL string
}

// Remotes lists the remotes by name.
func (h *History) Remotes() []Remote {
	config := h.store.Config()
	var remotes []Remote
	for _, setting := range config.Settings() {
		rest, isRemote := strings.CutPrefix(setting.Key, "remote.")
		if name, isURL := strings.CutSuffix(rest, ".url"); isRemote && isURL {
			// A URL can stand in for a remote's name, and a partial clone's fetch then records it as one.
			shown := name
			if strings.Contains(name, ":") {
				shown = shownAddress(name)
			}
			remotes = append(remotes, Remote{Printable(shown), shownAddress(setting.Value), shownAddress(config.String("remote." + name + ".pushurl"))})
		}
	}
	slices.SortStableFunc(remotes, func(a, b Remote) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(remotes, func(a, b Remote) bool { return a.Name == b.Name })
}

func shownAddress(address string) string { return Shorten(Printable(secret.ScrubRemote(address)), 300) }

// Worktree is one checkout of the repository.
type Worktree struct {
	// Dir is its top folder, absolute. It need not exist any more.
	Dir string
	// Head is its HEAD: Target is empty if that is detached.
	Head            store.Ref
	Current, Locked bool
}

// Worktrees lists the main checkout, unless the repository is bare, and then the linked ones by folder.
func (h *History) Worktrees() ([]Worktree, error) {
	repo := h.store.Repo()
	common := repo.Common()
	folders, _ := common.ReadDir("worktrees") // there is none until a worktree is added
	var linked []Worktree
	for _, folder := range folders {
		home := "worktrees/" + folder.Name() + "/"
		pointer, err := common.ReadFile(home + "gitdir")
		if err != nil {
			continue
		}
		dotGit := strings.TrimSpace(string(pointer))
		if !filepath.IsAbs(dotGit) {
			dotGit = filepath.Join(repo.CommonDir, home, dotGit)
		}
		worktree := Worktree{Dir: filepath.Dir(dotGit), Locked: common.Exists(home + "locked")}
		worktree.Current = filepath.Join(repo.CommonDir, home) == repo.GitDir
		if worktree.Current {
			worktree.Dir = repo.Top
		}
		worktree.Head, err = h.headIn(home)
		if err != nil {
			return nil, err
		}
		linked = append(linked, worktree)
	}
	slices.SortFunc(linked, func(a, b Worktree) int { return cmp.Compare(a.Dir, b.Dir) })
	main := Worktree{Dir: filepath.Dir(repo.CommonDir), Current: repo.GitDir == repo.CommonDir}
	if main.Current {
		main.Dir = repo.Top
	} else if h.store.Config().Bool("core.bare", false) {
		return linked, nil
	}
	var err error
	main.Head, err = h.headIn("")
	return slices.Insert(linked, 0, main), err
}

// headIn reads the HEAD that a folder of the shared metadata holds. A broken one has no ID.
func (h *History) headIn(folder string) (store.Ref, error) {
	content, _ := h.store.Repo().Common().ReadFile(folder + "HEAD")
	value, symbolic := strings.CutPrefix(strings.TrimSpace(string(content)), "ref: ")
	if symbolic && store.ValidRefName(value) {
		branch, err := h.store.Ref(value)
		return store.Ref{Name: "HEAD", Target: value, ID: branch.ID}, err
	}
	if id, ok := store.ParseID(value); ok {
		return store.Ref{Name: "HEAD", ID: id}, nil
	}
	return store.Ref{Name: "HEAD"}, nil
}

// DefaultBase finds the branch that work is merged into. target, if not empty, is the branch that
// CI names. Its ID is zero if there is none.
//
// Remote branches come first and all names are full, since a pull request's own branch may be
// checked out under any local name, "main" and "origin/main" included.
func (h *History) DefaultBase(target string) (store.Ref, error) {
	return h.DefaultBaseAmong(target, h.store.Ref)
}

// DefaultBaseAmong is DefaultBase for other refs than the repository has now.
func (h *History) DefaultBaseAmong(target string, find func(name string) (store.Ref, error)) (store.Ref, error) {
	branches := []string{"HEAD", "main", "master", "trunk", "develop", h.store.Config().String("init.defaultbranch")}
	if target != "" {
		branches = []string{target}
	}
	folders := []string{"refs/remotes/upstream/", "refs/remotes/origin/"}
	if remotes := h.Remotes(); len(remotes) == 1 {
		folders = append(folders, "refs/remotes/"+remotes[0].Name+"/")
	}
	if target == "" {
		folders = append(folders, "refs/heads/")
	}
	for _, folder := range folders {
		for _, branch := range branches {
			if ref, err := find(folder + branch); err != nil || !ref.ID.IsZero() {
				ref.Name = cmp.Or(ref.Target, ref.Name)
				return ref, err
			}
		}
	}
	return store.Ref{}, nil
}
