// Package rules applies policy to the real tree. It reads what each folder adds, such as a
// .paddockignore, and checks every name that a path passes through on its way over links. It also
// applies the default branch's .paddockignore files, and denies what a denied link leads to.
package rules

import (
	"path"
	"strings"
	"sync"

	"paddock/internal/policy"
	"paddock/internal/workspace/internal/rawfs"
)

// Checker decides on names that need not exist, such as those from history. It remembers what it
// read of each folder, so make one for each call. It is safe for concurrent use.
type Checker struct {
	view       rawfs.View
	ignoreFile IgnoreFiles
	lifted     bool

	mu     sync.Mutex
	scopes map[string]*policy.Scope
	branch DefaultBranch // found with the root's scope
	// listable are the folders that LocateDirect has opened.
	listable map[string]bool

	// looked are the folders that have been searched for links. targets are as of linksAdded.
	looked     map[string]bool
	targets    Targets
	linksAdded uint64
}

// IgnoreFiles is asked once for each path where a .paddockignore could stand. It gives the content
// of another version of that file, such as a commit's, with a label for decisions, or nil.
type IgnoreFiles func(rel string) (content []byte, label string)

// New starts a checker on the policy as it stands now. more, if not nil, adds denials.
func New(view rawfs.View, more IgnoreFiles) *Checker {
	return &Checker{view: view, ignoreFile: more, scopes: map[string]*policy.Scope{}, looked: map[string]bool{}}
}

// Liftable gives a test of whether a denied path is so only by built-in rules that the operator's
// allow list could lift. Call it after a walk, so that the links are known. The test serves one goroutine.
func Liftable(c *Checker) func(rel string, isDir bool) bool {
	targets, lifted := TargetsIn(c, "."), New(c.view, c.ignoreFile)
	lifted.lifted = true
	return func(rel string, isDir bool) bool {
		return targets.Check(rel).Level != policy.Denied && lifted.checkName(rel, isDir).Level != policy.Denied
	}
}

// ScopeOf gives the rules in force in a folder.
func ScopeOf(c *Checker, folder string) *policy.Scope {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.scope(folder)
}

// HasUnreadableRules reports whether a folder is denied because its own .paddockignore cannot be read.
func HasUnreadableRules(c *Checker, folder string) bool {
	return ScopeOf(c, folder).Inherited().Rule == rawfs.Quote(path.Join(folder, policy.IgnoreFile))+unreadableRules
}

// Denied reports whether the content of a file by this name must be withheld.
func (c *Checker) Denied(rel string) bool { return c.Check(rel, false).Level == policy.Denied }

// Check decides on a path from the root, with "/" between names, following no link.
func (c *Checker) Check(rel string, isDir bool) policy.Decision {
	if rel != path.Clean(rel) || rel == ".." || strings.HasPrefix(rel, "../") || path.IsAbs(rel) || len(rel) > rawfs.MaxPathBytes {
		// Only a crafted Git tree holds such a name.
		return policy.Decision{Level: policy.Denied, Rule: "the rule that a path stays inside the workspace"}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	decision := c.checkName(rel, isDir)
	if decision.Level != policy.Denied && rel != "." {
		if linked := c.targetsIn(path.Dir(rel)).Check(rel); linked.Level == policy.Denied {
			return linked
		}
	}
	return decision
}

// checkName is Check without regard to the links that lead to the path.
func (c *Checker) checkName(rel string, isDir bool) policy.Decision {
	if rel == "." {
		return c.scope(rel).Inherited()
	}
	decision := c.scope(path.Dir(rel)).Check(path.Base(rel), isDir)
	if isDir && decision.Level != policy.Denied {
		if closed := c.scope(rel).Inherited(); closed.Level == policy.Denied {
			return closed
		}
	}
	return decision
}

func (c *Checker) scope(folder string) *policy.Scope {
	scope := c.scopes[folder]
	if scope != nil {
		return scope
	}
	if folder == "." {
		repo := c.view.RulesRepository()
		scope, c.branch = RootScope(c.view, OuterFiles(c.view, repo, policy.IgnoreFile)), DefaultBranchOf(c.view, repo)
		if c.lifted {
			scope = scope.Lifted()
		}
	} else {
		scope = c.scope(path.Dir(folder)).Enter(path.Base(folder))
	}
	if scope.Inherited().Level != policy.Denied {
		scope = c.branch.Apply(ReadFolderPolicy(c.view, folder).Apply(scope, folder), folder)
		if c.ignoreFile != nil {
			if content, label := c.ignoreFile(path.Join(folder, policy.IgnoreFile)); content != nil {
				scope = scope.WithIgnoreFile(label, "", content)
			}
		}
	}
	c.scopes[folder] = scope
	return scope
}
