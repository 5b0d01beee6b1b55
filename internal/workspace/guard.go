package workspace

import (
	"context"
	"path"
	"strings"

	"paddock/internal/policy"
)

// guards are the paths that must not be written for where they stand and not for their names: the
// operator's own files, Git's hooks, and whatever a closed name links to.
type guards struct {
	judge *Judge
	// pinned paths, folded, are closed with all that they hold.
	pinned []policy.NamedPath
	// spelt are the pinned paths as they are on disk.
	spelt []string
	// aliases are folders that a link gives a second name, under which rules may close entries.
	aliases []alias
	// enterWorktree adds what the links in a managed worktree guard, which no walk of the root meets.
	enterWorktree func(top string) error
	// enterRepository adds the hooks and config of a repository that has its top at a folder, if any.
	enterRepository func(folder string)
}

type alias struct{ link, target string }

func (w *Workspace) findGuards(ctx context.Context, judge *Judge) (*guards, error) {
	// Links that a change stages are refused wherever they would matter, so the disk has them all.
	onDisk := &Workspace{shared: w.shared}
	listing, err := onDisk.Walk(ctx, Path{}, WalkOptions{})
	if err != nil {
		return nil, err
	}
	g := &guards{judge: judge}
	g.enterWorktree = g.worktreeFollower(ctx, onDisk)
	for _, protected := range w.protected {
		g.pin(protected.Name, onDisk.namesOf(protected.Path)...)
	}
	repo, _ := w.repository()
	g.pinRepository(onDisk, repo)
	g.enterRepository = g.repositoryFollower(onDisk, repo)
	for i := range listing.Entries {
		if entry := &listing.Entries[i]; entry.Repository && !entry.Denied {
			g.enterRepository(entry.Path.rel)
		}
	}
	for _, rel := range listing.guarded {
		g.follow(onDisk, rel, "", 0)
	}
	return g, nil
}

func (g *guards) pin(name string, rels ...string) {
	g.spelt = append(g.spelt, rels...)
	for _, rel := range rels {
		g.pinned = append(g.pinned, policy.NamedPath{Path: policy.Fold(rel), Name: name})
	}
}

// follow guards what a name leads to. closedAs says what the name is part of, if that closes it.
func (g *guards) follow(w *Workspace, rel, closedAs string, depth int) {
	r, err := w.trace(rel, true)
	level := g.judge.Verdict(rel, r.kind == Folder).Level
	if closedAs == "" && level == policy.Open {
		if policy.HoldsGuarded(path.Base(rel)) && err == nil {
			for _, target := range append(r.links, r.target) {
				if target != rel {
					g.aliases = append(g.aliases, alias{rel, policy.Fold(target)})
				}
			}
			g.followFolder(w, rel, "", depth)
		}
		return
	}
	if len(r.links) > 0 {
		name := "what the link " + quote(rel) + " leads to"
		g.pin(name, r.links...)
		if err == nil && r.target != "." {
			g.pin(name, r.target)
		}
	}
	if err == nil && r.kind == Folder && (closedAs != "" || level == policy.Protected) {
		g.followFolder(w, rel, rel, depth)
	}
}

func (g *guards) followFolder(w *Workspace, rel, closedAs string, depth int) {
	const maxDepth = 3 // links can make a folder hold itself
	r, err := w.trace(rel, true)
	if err != nil || depth == maxDepth {
		return
	}
	entries, _ := w.list(r.target)
	for _, entry := range entries {
		if kind := kindOf(entry.Type); kind == Link || kind == Folder {
			g.follow(w, path.Join(rel, entry.Name), closedAs, depth+1)
		}
	}
}

// verdict judges a write that would leave something of this kind at a link-free path.
func (g *guards) verdict(rel string, kind Kind) policy.Verdict {
	verdict := g.judge.Verdict(rel, kind == Folder)
	if verdict.Level != policy.Open {
		return verdict
	}
	protect := func(name string) policy.Verdict {
		return policy.Verdict{Level: policy.Protected, Rule: "the rule for " + name}
	}
	if kind == Link && policy.HoldsGuarded(path.Base(rel)) {
		return protect("links in the place of a host's settings")
	}
	if top, rest, inside := policy.CutWorktree(rel); inside && rest != "" {
		if g.enterWorktree(top) != nil {
			return protect("a worktree that cannot be listed")
		}
		if mirrored := g.verdict(rest, kind); mirrored.Level != policy.Open {
			return mirrored
		}
	}
	for folder := path.Dir(rel); folder != "."; folder = path.Dir(folder) {
		g.enterRepository(folder) // the listing lacks an ignored one
	}
	folded := policy.Fold(rel)
	for _, pinned := range g.pinned {
		// A link above a pinned path would move it to wherever the link leads.
		if policy.Within(pinned.Path, folded) || kind == Link && strings.HasPrefix(pinned.Path, folded+"/") {
			return protect(pinned.Name)
		}
	}
	for _, a := range g.aliases {
		rest, inside := policy.CutFolder(a.target, folded)
		if inside && g.judge.Verdict(path.Join(a.link, rest), kind == Folder).Level != policy.Open ||
			kind == Link && strings.HasPrefix(a.target+"/", folded+"/") {
			return protect("what the link " + quote(a.link) + " leads to")
		}
	}
	return verdict
}

// Explain gives the verdict that reading or writing a name would meet, whether or not it exists.
func (w *Workspace) Explain(ctx context.Context, name string) (Ruling, error) {
	judge := w.Judge()
	r, ruling, err := w.locate(judge, name, true)
	if err != nil || ruling.Level != policy.Open {
		return ruling, err
	}
	g, err := w.findGuards(ctx, judge)
	if err != nil {
		return ruling, err
	}
	if verdict := g.verdict(r.target, r.kind); verdict.Level != policy.Open {
		ruling.Verdict, ruling.Through = verdict, r.target
	}
	return ruling, nil
}
