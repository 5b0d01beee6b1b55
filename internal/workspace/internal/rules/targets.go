package rules

import (
	"path"
	"slices"
	"strings"

	"paddock/internal/policy"
	"paddock/internal/workspace/internal/rawfs"
)

// Targets maps what links with denied names lead to, folded, to those links.
//
// To find every link takes a walk of the whole tree, which a read cannot afford. So the links are
// those in the folders above the path that is checked, those near the top of the tree, and those that
// any walk has met. Each is followed afresh on every call.
type Targets map[string]string

// Check decides on a path by the links that lead to it or to a folder above it.
func (t Targets) Check(rel string) policy.Decision {
	if len(t) == 0 {
		return policy.Decision{}
	}
	for folded := policy.Fold(rel); folded != ""; folded = folded[:max(strings.LastIndexByte(folded, '/'), 0)] {
		if link, found := t[folded]; found {
			return policy.Decision{Level: policy.Denied, Rule: "the rule for what the link " + rawfs.Quote(link) + " leads to"}
		}
	}
	if _, rest, inside := policy.CutWorktree(rel); inside {
		return t.Check(rest)
	}
	return policy.Decision{}
}

// TargetsIn gives the targets that are known once the folders down to this one have been looked at.
func TargetsIn(c *Checker, folder string) Targets {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.targetsIn(folder)
}

func (c *Checker) targetsIn(folder string) Targets {
	links := &c.view.Links
	links.Surveyed.Do(c.surveyTop)
	for ; !c.looked[folder]; folder = path.Dir(folder) {
		c.looked[folder] = true
		c.noteDenied(c.view.LinksIn(folder))
	}
	if added := links.Added(); added != c.linksAdded {
		c.linksAdded, c.targets = added, Targets{}
		for _, rel := range links.Noted() {
			c.follow(rel)
		}
	}
	return c.targets
}

// surveyedEntries bounds the first look at the tree to about a millisecond.
const surveyedEntries = 1000

// surveyTop looks for links breadth first, as those to settings stand at the tops of projects.
func (c *Checker) surveyTop() {
	left := surveyedEntries
	for pending := []string{"."}; len(pending) > 0 && left > 0; pending = pending[1:] {
		links, entries := c.view.ListLinks(pending[0])
		c.noteDenied(links)
		left -= len(entries)
		queued := len(pending)
		for _, entry := range entries {
			if entry.Type.IsDir() && entry.Name != ".git" && entry.Name != "node_modules" {
				pending = append(pending, path.Join(pending[0], entry.Name))
			}
		}
		slices.Sort(pending[queued:])
	}
}

func (c *Checker) noteDenied(links []string) {
	for _, rel := range links {
		folder, name := path.Dir(rel), path.Base(rel)
		// As in a walk, the links inside a denied folder do not count.
		if MayLeadToSecret(c.scope(folder), name) && c.checkName(folder, true).Level != policy.Denied {
			c.view.Links.Note(rel)
		}
	}
}

// MayLeadToSecret reports whether a link by this name is denied, or may hold what is.
func MayLeadToSecret(scope *policy.Scope, name string) bool {
	return name != ".git" && (policy.HoldsSecrets(name) || scope.Check(name, false).Level == policy.Denied || scope.Check(name, true).Level == policy.Denied)
}

// follow adds the targets of a noted path.
func (c *Checker) follow(rel string) {
	r, err := c.view.OnDisk().Trace(rel, true)
	if err != nil {
		return // it leads out of the root, or nowhere
	}
	if len(r.Links) == 0 && r.Kind != rawfs.Folder {
		c.view.Links.Forget(rel)
		return
	}
	denied := c.addTarget(r)
	if r.Kind != rawfs.Folder || !policy.HoldsSecrets(path.Base(rel)) {
		return
	}
	inner := c.view.LinksIn(r.Target)
	if !denied {
		inner = append(slices.Clip(inner), "config.json") // all that is denied in .docker
	}
	for _, name := range inner {
		if r, err := c.view.OnDisk().Trace(path.Join(rel, path.Base(name)), true); err == nil {
			c.addTarget(r)
		}
	}
}

// addTarget reports whether the route's own name is denied.
func (c *Checker) addTarget(r rawfs.Route) bool {
	if c.checkName(r.Asked, r.Kind == rawfs.Folder).Level != policy.Denied {
		return false
	}
	target := policy.Fold(r.Target)
	switch name := path.Base(target); {
	case len(r.Links) == 0, c.targets[target] != "":
	case target == ".", strings.HasPrefix(policy.Fold(r.Asked), target+"/"):
		// A folder that holds the link is no secret of the link's, and one link would deny the whole tree.
	case r.Kind != rawfs.Folder && (policy.IsTemplate(name) || name == policy.IgnoreFile):
	default:
		c.targets[target] = r.Asked
	}
	return true
}
