package tree

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"strings"
	"time"

	"paddock/internal/ignore"
	"paddock/internal/parallel"
	"paddock/internal/policy"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/internal/rules"
)

// pass is one walk's work of bringing nodes up to date. A cancelled pass leaves every node either
// done or still marked, so the next one carries on.
type pass struct {
	*tree
	ctx      context.Context
	view     rawfs.View
	versions bool
	// ignoredVersions extends versions to the ignored files of the folders that are entered.
	ignoredVersions bool
	started         time.Time
}

func (t *tree) newPass(ctx context.Context, view rawfs.View, versions bool) *pass {
	return &pass{tree: t, ctx: ctx, view: view, versions: versions, started: time.Now()}
}

// run refreshes one folder, and if deep all below it.
func (p *pass) run(n *node, deep bool) error {
	if n.settled {
		return nil
	}
	if !deep {
		cursor := p.view.Disk().Cursor()
		defer cursor.Close()
		p.refresh(n, cursor)
		return p.ctx.Err()
	}
	err := parallel.Walk(p.ctx, n, p.work)
	if err == nil {
		n.sum()
	}
	return err
}

func (p *pass) work(walker *parallel.Walker[*node]) error {
	cursor := p.view.Disk().Cursor()
	defer cursor.Close()
	for n := range walker.Nodes() {
		p.refresh(n, cursor)
		if err := p.ctx.Err(); err != nil {
			return err
		}
		for i := range n.children {
			if below := n.children[i].node; below != nil && !below.settled {
				walker.Add(below)
			}
		}
	}
	return nil
}

// sum carries versions, sizes and settledness up from the folders below.
func (n *node) sum() {
	if n.settled {
		return
	}
	n.settled, n.size = n.watch != 0 && !n.changed, len(n.children)
	for i := range n.children {
		if below := n.children[i].node; below != nil {
			below.sum()
			n.settled = n.settled && below.settled
			n.size += below.size
			n.version = max(n.version, below.version)
		}
	}
}

// refresh brings one folder's own entries up to date.
func (p *pass) refresh(n *node, cursor *disk.Cursor) {
	if n.watch != 0 && !n.changed {
		return
	}
	rel := cmp.Or(n.rel, ".")
	if !p.view.Staged.IsEmpty() {
		entries, err := p.view.List(rel)
		p.relist(n, entries, err)
		return
	}
	if !n.changed && !p.passing && p.sweepIfSame(n, cursor) {
		return
	}
	dir, err := cursor.Enter(rel)
	if err != nil {
		p.relist(n, nil, err)
		return
	}
	// A managed worktree is swept: some of its rules lie in other folders, of which no event here tells.
	if n.watch == 0 && (n.version == 0 || n.unreadable) && !policy.InWorktree(n.rel) {
		p.watches.add(n, dir) // before reading, so that no change falls between the two
	}
	if n.watch == 0 && !p.passing {
		p.restampFolder(n, dir)
	}
	entries, err := dir.List()
	p.relist(n, rawfs.SortedByName(entries), err)
	p.sweepFiles(n, dir)
}

// sweepIfSame does all the work for an unwatched folder whose names and rules are as they were.
func (p *pass) sweepIfSame(n *node, cursor *disk.Cursor) bool {
	// A file of rules is edited without a change to its folder's stamp.
	if !n.stamp.trusted || n.hasRules && p.ownRulesChanged(n) {
		return false
	}
	rel := cmp.Or(n.rel, ".")
	if !p.versions {
		info, err := cursor.LstatDir(rel)
		return err == nil && info == n.stamp.info
	}
	dir, err := cursor.Peek(rel)
	if err != nil || p.restampFolder(n, dir) {
		return false
	}
	p.sweepFiles(n, dir)
	return true
}

// restamp takes a new stamp and reports whether the entry may have changed since the last.
func (p *pass) restamp(s *stamp, info disk.Info, err error) bool {
	changed := !s.trusted || s.info != info
	if changed {
		*s = stamp{info, err == nil && !info.Recent(p.started)}
	}
	return changed
}

// restampFolder also gives a folder a new version for a new mode, as an event would.
func (p *pass) restampFolder(n *node, dir disk.Dir) bool {
	mode := n.stamp.info.Mode
	info, err := dir.Stat()
	changed := p.restamp(&n.stamp, info, err)
	if n.stamp.info.Mode != mode {
		n.version = nextVersion()
	}
	return changed
}

func (p *pass) sweepFiles(n *node, dir disk.Dir) {
	if n.watch != 0 || !p.versions {
		return
	}
	listed := p.listInfos(n, dir)
	for i := range n.children {
		c := &n.children[i]
		if !p.sweeps(c) {
			continue
		}
		if c.stamp == nil {
			c.stamp = &stamp{}
		}
		// The listing only ever confirms a stamp that lstat gave.
		if info, ok := listed[n.name(c)]; ok && c.stamp.trusted && info == c.stamp.info {
			continue
		}
		if info, err := dir.Lstat(n.name(c)); p.restamp(c.stamp, info, err) {
			c.version = nextVersion()
			n.version = c.version
		}
	}
}

func (p *pass) sweeps(c *child) bool {
	return c.kind != rawfs.Folder && (!c.ignored || p.includeIgnored || p.ignoredVersions)
}

// listInfos describes a folder's files at once, if the system can and that would spare enough calls.
func (p *pass) listInfos(n *node, dir disk.Dir) map[string]disk.Info {
	const least = 8
	if !disk.ListsInfos {
		return nil
	}
	spared := 0
	for i := range n.children {
		if c := &n.children[i]; p.sweeps(c) && c.stamp != nil && c.stamp.trusted {
			spared++
		}
	}
	if spared < max(least, len(n.children)/2) {
		return nil
	}
	return dir.ListInfos()
}

func (p *pass) ownRulesChanged(n *node) bool {
	gitignore, _ := p.view.ReadRules(path.Join(n.rel, ".gitignore"))
	return gitignore != n.own.gitignore || rules.ReadFolderPolicy(p.view, cmp.Or(n.rel, ".")) != n.own.policy
}

// relist replaces a folder's children with what it holds now, keeping what has not changed.
func (p *pass) relist(n *node, entries []disk.Entry, err error) {
	unreadable := err != nil && !rawfs.IsMissing(err) && !errors.Is(err, disk.ErrLink)
	if err != nil {
		entries = nil
	}
	rulesChanged := p.followRules(n, entries)
	if n.denied() {
		entries = nil
	}
	differs := rulesChanged || unreadable != n.unreadable
	prefix, old := n.prefix(), n.children
	children := make([]child, 0, len(entries))
	drop := func() {
		if old[0].node != nil {
			p.forget(old[0].node)
		}
		old, differs = old[1:], true
	}
	for _, entry := range entries {
		// Under a huge ignore file, one folder can outlast the call.
		err = p.ctx.Err()
		if err != nil {
			break
		}
		if entry.Name == ".git" {
			continue
		}
		for len(old) > 0 && old[0].rel[len(prefix):] < entry.Name {
			drop()
		}
		kind := rawfs.KindOf(entry.Type)
		known := len(old) > 0 && old[0].rel[len(prefix):] == entry.Name
		if known && (old[0].kind != kind || n.touched[entry.Name] || n.watch == 0 && old[0].node != nil && old[0].node.watch != 0) {
			// The last case: no event would tell that a watched folder has lost its place here.
			drop()
			known = false
		}
		var c child
		if known {
			c, old = old[0], old[1:]
		} else {
			c, differs = child{rel: prefix + entry.Name, kind: kind}, true
		}
		if !known || rulesChanged {
			p.classify(n, &c, entry.Name)
		}
		children = append(children, c)
	}
	for len(old) > 0 {
		drop()
	}
	// A folder that failed is tried again each time: the cause, such as a lack of descriptors, may
	// pass without an event.
	n.children, n.unreadable, n.changed, n.touched = children, unreadable, err != nil, nil
	if differs {
		n.version = nextVersion()
	}
}

func (p *pass) classify(n *node, c *child, name string) {
	isDir := c.kind == rawfs.Folder
	level := n.rules.scope.Check(name, isDir).Level
	c.denied, c.protected = level == policy.Denied, level == policy.Protected
	c.matched = n.rules.ignored || n.rules.ignore != nil && n.rules.ignore.Ignores(n.rules.prefix+c.rel, isDir)
	c.ignored = c.matched && !p.tracks(p.view, n, c)
	c.secretLink = c.kind == rawfs.Link && rules.MayLeadToSecret(n.rules.scope, name) || isDir && policy.HoldsSecrets(name)
	c.guarded = c.kind == rawfs.Link && level != policy.Open || (isDir || c.kind == rawfs.Link) && policy.HoldsGuarded(name)
	switch {
	case !isDir:
		if c.version == 0 && !p.passing {
			c.version = nextVersion()
		}
	case !c.denied && (!c.ignored || p.includeIgnored):
		c.node = p.adopt(n, c, c.node)
	case c.node != nil:
		p.forget(c.node)
		c.node = nil
	}
}

// followRules reads the rules that a folder's entries add, and reports whether those in force have
// changed.
func (p *pass) followRules(n *node, entries []disk.Entry) bool {
	var own ownRules
	n.hasRules = policy.InWorktree(n.rel)
	if n.hasRules {
		own.policy = rules.ReadFolderPolicy(p.view, n.rel)
	}
	for _, entry := range entries {
		switch {
		case entry.Name == ".gitignore":
			n.hasRules = true
			own.gitignore, _ = p.view.ReadRules(path.Join(n.rel, entry.Name)) // as git, which skips one it cannot read
		case entry.Name == ".git":
			own.hasGit = n.rel != ""
		case strings.EqualFold(entry.Name, "HEAD"), strings.EqualFold(entry.Name, policy.IgnoreFile):
			n.hasRules = true
			own.policy = rules.ReadFolderPolicy(p.view, cmp.Or(n.rel, "."))
		}
	}
	if own.hasGit || n.repo != nil {
		n.repo, _ = n.inherited.repo.Nested(filepath.Join(p.view.Dir, filepath.FromSlash(n.rel)))
		own.excludes, own.foldsCase = excludesOf(n.repo), foldsCase(n.repo)
		p.noteRepository(n, own.hasGit)
	}
	if own == n.own && n.rules.scope != nil {
		return false
	}
	r := n.inherited
	rel := cmp.Or(n.rel, ".")
	r.scope = p.outer.branch.Apply(own.policy.Apply(r.scope, rel), rel)
	folder := r.prefix + n.prefix()
	if own.hasGit {
		// A checkout of its own answers to none of the ignore rules round it.
		r.foldsCase = own.foldsCase
		r.ignore, r.repo = (*ignore.Stack)(nil).PushFile(folder, own.excludes, r.foldsCase), cmp.Or(n.repo, r.repo)
	}
	r.ignore = r.ignore.PushFile(folder, own.gitignore, r.foldsCase)
	n.own, n.rules = own, r
	return true
}
