package tree

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"paddock/internal/parallel"

	"paddock/internal/ignore"
	"paddock/internal/policy"
	"paddock/internal/workspace/gitdir"
	"paddock/internal/workspace/internal/disk"
	"paddock/internal/workspace/internal/rawfs"
	"paddock/internal/workspace/internal/rules"
	"paddock/internal/workspace/tree/internal/watch"
)

// tree is the folders read so far. The resident view keeps one; other walks make one in passing.
type tree struct {
	passing        bool
	includeIgnored bool
	watches        *watches

	root  *node
	outer outerRules

	lastRoot, lastFolder keptListing

	// targets are what denied links lead to. They are applied as a listing is made, since a walk
	// may meet a target before its link. targetsVersion is when they last changed.
	targets        rules.Targets
	targetsVersion uint64

	indexMu sync.Mutex
	indexes map[string]heldIndex // by the repository's top

	mu sync.Mutex
	// repositories are the nested checkouts, whose exclude files no watch covers.
	repositories map[*node]bool
}

// node is one folder.
type node struct {
	parent   *node
	rel      string // empty for the root
	children []child

	inherited ruleSet
	own       ownRules
	hasRules  bool         // an entry can add rules, even if it adds none now
	repo      *gitdir.Repo // the repository whose top this is, if any
	rules     ruleSet      // inherited with own applied; zero until the folder is first read

	unreadable bool
	// changed means that the folder must be read again, and touched names entries that may differ.
	changed bool
	touched map[string]bool
	// settled means that this folder and all below it are watched and have had no event.
	settled bool
	watch   watch.ID
	stamp   stamp

	// version changes with anything below, and size counts the entries there.
	version uint64
	size    int
	// frozen is the folder as the last snapshot has it.
	frozen *folder
}

type child struct {
	rel        string
	node       *node // nil unless it is a folder that walks enter
	version    uint64
	stamp      *stamp // nil while a watch vouches for the file
	kind       rawfs.Kind
	matched    bool // an ignore rule covers it
	ignored    bool // matched, and not tracked
	secretLink bool // it may lead to what is denied with it
	denied     bool
	protected  bool
	guarded    bool
}

// stamp is the stat that a sweep compares with.
type stamp struct {
	info    disk.Info
	trusted bool // false if the file was so fresh that another write might not show
}

var lastVersion atomic.Uint64

func nextVersion() uint64 { return lastVersion.Add(1) }

// ruleSet is what is in force in a folder.
type ruleSet struct {
	scope  *policy.Scope
	ignore *ignore.Stack
	// foldsCase is the core.ignoreCase of the repository whose rules those are.
	foldsCase bool
	// prefix turns a path from the root into one from the top of the ignore stack.
	prefix string
	repo   *gitdir.Repo
	// ignored means that the folder is itself matched, and so is all that it holds.
	ignored bool
	// untracked means that Git tracks nothing in it either, so no index need be asked.
	untracked bool
}

// ownRules are what a folder's own entries add. They are compared to tell when rules change.
type ownRules struct {
	policy    rules.FolderPolicy
	gitignore string
	hasGit    bool
	excludes  string
	foldsCase bool
}

// outerRules are the sources of rules that lie outside the root.
type outerRules struct {
	repo               *gitdir.Repo
	excludes           string
	foldsCase          bool
	gitignores, denial []rules.OuterFile
	branch             rules.DefaultBranch
}

func (n *node) name(c *child) string { return c.rel[strings.LastIndexByte(c.rel, '/')+1:] }

func (n *node) prefix() string {
	if n.rel == "" {
		return ""
	}
	return n.rel + "/"
}

func (n *node) find(rel string) *child {
	at, found := slices.BinarySearchFunc(n.children, rel, func(c child, rel string) int { return strings.Compare(c.rel, rel) })
	if !found {
		return nil
	}
	return &n.children[at]
}

func (n *node) denied() bool {
	return n.rules.scope != nil && n.rules.scope.Inherited().Level == policy.Denied
}

func (n *node) invalidate() {
	n.changed = true
	for ; n != nil; n = n.parent {
		n.settled = false
	}
}

// touch has an entry classified afresh.
func (n *node) touch(name string) {
	if n.touched == nil {
		n.touched = map[string]bool{}
	}
	n.touched[name] = true
	n.invalidate()
}

func (n *node) inherit(from ruleSet) {
	n.inherited, n.rules = from, ruleSet{}
	n.changed, n.settled = true, false
}

// walk brings the folders on the way to rel, and all below it, up to date. It returns nil if the
// way is not open.
func (t *tree) walk(ctx context.Context, view rawfs.View, rel string, versions bool) (*Listing, error) {
	steps := []func(){func() { t.followOuterRules(view) }}
	if t.root == nil {
		// The first look for links is due after the walk. Here it takes a core that Git's index leaves idle.
		steps = append(steps, func() { rules.TargetsIn(rules.New(view, nil), ".") })
	}
	if err := parallel.Each(ctx, len(steps), func(i int) error { steps[i](); return nil }); err != nil {
		return nil, err
	}
	t.followIndexes(view)
	pass := t.newPass(ctx, view, versions)
	n := t.root
	for n.rel != rel {
		if err := pass.run(n, false); err != nil {
			return nil, err
		}
		name, _, _ := strings.Cut(rel[len(n.prefix()):], "/")
		c := n.find(n.prefix() + name)
		if c != nil && c.matched && !t.includeIgnored && c.kind == rawfs.Folder && !c.denied {
			// A folder that is asked for by name shows its ignored files too.
			if !t.passing {
				return nil, nil
			}
			c.node = t.adopt(n, c, nil)
			c.node.inherited.ignored, c.node.inherited.untracked = false, false
		}
		if c == nil || c.node == nil {
			return nil, nil
		}
		n = c.node
	}
	if err := pass.run(n, true); err != nil {
		return nil, err
	}
	return t.listingWithTargets(ctx, view, n, versions)
}

func (t *tree) listingWithTargets(ctx context.Context, view rawfs.View, n *node, versions bool) (listing *Listing, err error) {
	err = t.settleTargets(ctx, view, n, func() []string {
		listing = t.listing(n, versions)
		return listing.secretLinks
	})
	if err != nil {
		return nil, err
	}
	return listing, nil
}

// settleTargets has a folder listed until the links that it shows deny nothing more.
func (t *tree) settleTargets(ctx context.Context, view rawfs.View, n *node, list func() (secretLinks []string)) error {
	for checker := rules.New(view, nil); ctx.Err() == nil; {
		view.Links.Note(list()...)
		targets := rules.TargetsIn(checker, cmp.Or(n.rel, "."))
		if maps.Equal(targets, t.targets) {
			return nil
		}
		t.targets, t.targetsVersion = targets, nextVersion()
	}
	return ctx.Err()
}

func (t *tree) followOuterRules(view rawfs.View) {
	repo := view.RulesRepository()
	now := outerRules{
		repo, excludesOf(repo), foldsCase(repo),
		rules.OuterFiles(view, repo, ".gitignore"), rules.OuterFiles(view, repo, policy.IgnoreFile), rules.DefaultBranchOf(view, repo),
	}
	now.branch.ReadAhead()
	if t.root == nil {
		t.root = &node{}
		t.root.inherit(now.rules(view))
	} else if now.repo != t.outer.repo || now.excludes != t.outer.excludes || now.foldsCase != t.outer.foldsCase || now.branch != t.outer.branch ||
		!slices.Equal(now.gitignores, t.outer.gitignores) || !slices.Equal(now.denial, t.outer.denial) {
		t.root.inherit(now.rules(view))
	}
	t.outer = now
	for n := range t.repositories {
		if excludesOf(n.repo) != n.own.excludes || foldsCase(n.repo) != n.own.foldsCase {
			n.invalidate()
		}
	}
}

func foldsCase(repo *gitdir.Repo) bool {
	return repo != nil && repo.Config().Bool("core.ignorecase", false)
}

func excludesOf(repo *gitdir.Repo) string {
	files := repo.Excludes()
	trimmed := make([][]byte, len(files))
	for i, file := range files {
		trimmed[i] = bytes.TrimPrefix(file, []byte("\uFEFF"))
	}
	return string(bytes.Join(trimmed, []byte("\n")))
}

func (o outerRules) rules(view rawfs.View) ruleSet {
	r := ruleSet{scope: rules.RootScope(view, o.denial), repo: o.repo, foldsCase: o.foldsCase}
	r.ignore = r.ignore.PushFile("", o.excludes, r.foldsCase)
	for _, file := range o.gitignores {
		r.ignore = r.ignore.PushFile(r.prefix, file.Content, r.foldsCase)
		name, _, _ := strings.Cut(file.Below, "/")
		if r.ignore.Ignores(r.prefix+name, true) {
			// The repository disowns the root, as one of dot-files in the home folder does. Its
			// rules would hide everything that the operator asked to serve.
			return ruleSet{scope: r.scope, repo: o.repo}
		}
		r.prefix += name + "/"
	}
	return r
}

// adopt gives the node for a child folder, reusing old if there is one.
func (t *tree) adopt(parent *node, c *child, old *node) *node {
	if old == nil {
		old = &node{parent: parent, rel: c.rel}
	}
	from := parent.rules
	from.scope, from.ignored, from.untracked = from.scope.Enter(parent.name(c)), c.matched, c.ignored
	old.inherit(from)
	return old
}

// forget drops a folder that is gone or no longer entered.
func (t *tree) forget(n *node) {
	t.watches.remove(n)
	t.noteRepository(n, false)
	for _, c := range n.children {
		if c.node != nil {
			t.forget(c.node)
		}
	}
}

func (t *tree) noteRepository(n *node, is bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !is {
		delete(t.repositories, n)
	} else if t.repositories == nil {
		t.repositories = map[*node]bool{n: true}
	} else {
		t.repositories[n] = true
	}
}
