// Package guard finds the paths that must not be written for where they stand and not for their
// names: the operator's own files, Git's hooks and config, and whatever a protected or denied name
// links to. Transactions, Git updates and the sandbox all ask it.
package guard

import (
	"context"
	"path"
	"slices"
	"strings"

	"paddock/internal/policy"
	"paddock/internal/workspace"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/internal/rules"
	"paddock/internal/workspace/tree"
)

// Set is the guards of one workspace at one moment.
type Set struct {
	// Checker has the rules on names. Replace it once those may have changed.
	Checker *workspace.Checker
	// Pinned are the paths that are protected with all that they hold, as they are spelt on disk.
	Pinned []string

	disk rawfs.View
	// folded are the pinned paths as policy compares them, with what each is.
	folded []policy.NamedPath
	// aliases are folders that a link gives a second name, under which rules may protect entries.
	aliases []alias
	// enterWorktree adds what the links in a managed worktree guard, which no walk of the root meets.
	enterWorktree func(top string) error
	// enterRepository adds the hooks and config of a repository that has its top at a folder, if any.
	enterRepository func(folder string)
}

type alias struct{ link, target string }

// Find works out the guards from the tree on disk. A staged link is refused wherever it would
// matter, so the disk has them all.
func Find(ctx context.Context, ws *workspace.Workspace, checker *workspace.Checker) (*Set, error) {
	snapshot, err := ws.Snapshot(ctx, workspace.WalkOptions{})
	if err != nil {
		return nil, err
	}
	return FindIn(ctx, ws, checker, snapshot), nil
}

// FindIn is Find for a caller that has just taken a snapshot.
func FindIn(ctx context.Context, ws *workspace.Workspace, checker *workspace.Checker, snapshot *tree.Snapshot) *Set {
	onDisk := ws.OnDisk()
	g := &Set{Checker: checker, disk: rawfs.Of(onDisk)}
	g.enterWorktree = g.worktreeFollower(ctx, onDisk)
	for _, protected := range g.disk.Protected {
		g.pin(protected.Name, g.disk.NamesOf(protected.Path)...)
	}
	repo := g.disk.RulesRepository()
	g.pinRepository(repo)
	g.enterRepository = g.repositoryFollower(repo)
	for entry := range snapshot.Notable(false) {
		if entry.Repository && !entry.Denied && !entry.Ignored {
			g.enterRepository(entry.Path.String())
		}
		if entry.Guarded {
			g.follow(entry.Path.String(), "", 0)
		}
	}
	return g
}

func (g *Set) pin(name string, rels ...string) {
	g.Pinned = append(g.Pinned, rels...)
	for _, rel := range rels {
		g.folded = append(g.folded, policy.NamedPath{Path: policy.Fold(rel), Name: name})
	}
}

// follow guards what a name leads to. partOf says what the name is part of, if that protects it.
func (g *Set) follow(rel, partOf string, depth int) {
	r, err := g.disk.Trace(rel, true)
	level := g.Checker.Check(rel, r.Kind == rawfs.Folder).Level
	if partOf == "" && level == policy.Open {
		if policy.HoldsGuarded(path.Base(rel)) && err == nil {
			for _, target := range append(r.Links, r.Target) {
				if target != rel {
					g.aliases = append(g.aliases, alias{rel, policy.Fold(target)})
				}
			}
			g.followFolder(rel, "", depth)
		}
		return
	}
	if len(r.Links) > 0 {
		name := "what the link " + rawfs.Quote(rel) + " leads to"
		g.pin(name, r.Links...)
		if err == nil && r.Target != "." {
			g.pin(name, r.Target)
		}
	}
	if err == nil && r.Kind == rawfs.Folder && (partOf != "" || level == policy.Protected) {
		g.followFolder(rel, rel, depth)
	}
}

func (g *Set) followFolder(rel, partOf string, depth int) {
	const maxDepth = 3 // links can make a folder hold itself
	r, err := g.disk.Trace(rel, true)
	if err != nil || depth == maxDepth {
		return
	}
	entries, _ := g.disk.List(r.Target)
	for _, entry := range entries {
		if kind := rawfs.KindOf(entry.Type); kind == rawfs.Link || kind == rawfs.Folder {
			g.follow(path.Join(rel, entry.Name), partOf, depth+1)
		}
	}
}

// Check decides on a write that would leave something of this kind at a link-free path.
func (g *Set) Check(rel string, kind rawfs.Kind) policy.Decision {
	decision := g.Checker.Check(rel, kind == rawfs.Folder)
	if decision.Level != policy.Open {
		return decision
	}
	protect := func(name string) policy.Decision {
		return policy.Decision{Level: policy.Protected, Rule: "the rule for " + name}
	}
	if kind == rawfs.Link && policy.HoldsGuarded(path.Base(rel)) {
		return protect("links in the place of a host's settings")
	}
	if top, rest, inside := policy.CutWorktree(rel); inside && rest != "" {
		if g.enterWorktree(top) != nil {
			return protect("a worktree that cannot be listed")
		}
		if mirrored := g.Check(rest, kind); mirrored.Level != policy.Open {
			return mirrored
		}
	}
	for folder := path.Dir(rel); folder != "."; folder = path.Dir(folder) {
		g.enterRepository(folder) // the listing lacks an ignored one
	}
	folded := policy.Fold(rel)
	for _, pinned := range g.folded {
		// A link above a pinned path would move it to wherever the link leads.
		if policy.Within(pinned.Path, folded) || kind == rawfs.Link && strings.HasPrefix(pinned.Path, folded+"/") {
			return protect(pinned.Name)
		}
	}
	for _, a := range g.aliases {
		rest, inside := policy.CutFolder(a.target, folded)
		if inside && g.Checker.Check(path.Join(a.link, rest), kind == rawfs.Folder).Level != policy.Open ||
			kind == rawfs.Link && strings.HasPrefix(a.target+"/", folded+"/") {
			return protect("what the link " + rawfs.Quote(a.link) + " leads to")
		}
	}
	return decision
}

// Permit is Check as an error. asked is the name that the client gave.
func (g *Set) Permit(asked, rel string, kind rawfs.Kind) error {
	if decision := g.Check(rel, kind); decision.Level != policy.Open {
		return workspace.Decision{Decision: decision, Path: asked, Through: rel}.Refusal()
	}
	return nil
}

// Covers reports whether an entry is protected for where it stands. It spares most entries the
// checker, which would read each folder's rules again.
func (g *Set) Covers(entry *workspace.Entry) bool {
	rel := entry.Path.String()
	suspect := entry.Kind == rawfs.Link && (policy.HoldsGuarded(path.Base(rel)) ||
		slices.ContainsFunc(g.Pinned, func(pinned string) bool { return strings.HasPrefix(pinned, rel+"/") }))
	for _, a := range g.aliases {
		suspect = suspect || policy.Within(a.target, policy.Fold(rel))
	}
	return suspect && g.Check(rel, entry.Kind).Level != policy.Open
}

// Suspects gives a snapshot's notable entries, and every other one that Covers may hold for. Some may come twice.
func (g *Set) Suspects(snapshot *tree.Snapshot) []*tree.SnapshotEntry {
	suspects := slices.Collect(snapshot.Notable(true))
	for _, pinned := range g.Pinned {
		for folder := path.Dir(pinned); folder != "."; folder = path.Dir(folder) {
			if entry := snapshot.Find(folder); entry != nil && entry.Kind == rawfs.Link {
				suspects = append(suspects, entry)
			}
		}
	}
	for _, a := range g.aliases {
		snapshot.Visit(func(entry *tree.SnapshotEntry) bool {
			folded := policy.Fold(entry.Path.String())
			if policy.Within(a.target, folded) {
				suspects = append(suspects, entry)
				return true
			}
			return policy.Within(folded, a.target)
		})
	}
	return suspects
}

// Explain gives the decision that reading or writing a name would meet, whether or not it exists.
func Explain(ctx context.Context, ws *workspace.Workspace, name string) (workspace.Decision, error) {
	checker := ws.Checker()
	r, decision, err := rules.Locate(checker, name, true, false)
	if err != nil || decision.Level != policy.Open {
		return decision, err
	}
	g, err := Find(ctx, ws, checker)
	if err != nil {
		return decision, err
	}
	if guarded := g.Check(r.Target, r.Kind); guarded.Level != policy.Open {
		decision.Decision, decision.Through = guarded, r.Target
	}
	return decision, nil
}
