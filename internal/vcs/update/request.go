package update

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/policy"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/store"
)

const (
	maxPaths        = 1000
	maxMessageBytes = 64 << 10
)

// Request is one action with its arguments.
type Request struct {
	Action string
	// Paths are a client's names for files and folders.
	Paths           []string
	Message, Branch string
	// From is where a new branch starts, if not at HEAD.
	From string
	// Worktree is a managed worktree's name, or the top of any nested checkout.
	Worktree       string
	Create, Staged bool
}

type action struct {
	needs, takes []string
	plan         func(*update) (step, error)
}

// Every action also takes worktree.
var actions = map[string]action{
	"add":             {needs: []string{"paths"}, plan: (*update).planAdd},
	"commit":          {needs: []string{"message"}, takes: []string{"paths"}, plan: func(u *update) (step, error) { return committing{u}.planCommit() }},
	"switch":          {needs: []string{"branch"}, takes: []string{"create", "from"}, plan: func(u *update) (step, error) { return branching{u}.planSwitch() }},
	"restore":         {needs: []string{"paths"}, takes: []string{"staged"}, plan: func(u *update) (step, error) { return restoring{u}.planRestore() }},
	"stash":           {takes: []string{"paths", "message"}, plan: func(u *update) (step, error) { return stashing{u}.planStash() }},
	"stash_pop":       {plan: func(u *update) (step, error) { return stashing{u}.planStashPop() }},
	"worktree_add":    {needs: []string{"branch"}, takes: []string{"create", "from"}, plan: func(u *update) (step, error) { return worktrees{u}.planWorktreeAdd() }},
	"worktree_remove": {takes: []string{"branch", "paths"}, plan: func(u *update) (step, error) { return worktrees{u}.planWorktreeRemove() }},
}

func (r Request) validate() error {
	action, known := actions[r.Action]
	if !known {
		return fault.New(fault.InvalidArgument, "there is no action %q", r.Action)
	}
	takes := slices.Concat(action.needs, action.takes, []string{"worktree"})
	refuse := func(format string, args ...any) error {
		return fault.New(fault.InvalidArgument, format, args...).WithHint("%s takes %s", r.Action, strings.Join(takes, ", "))
	}
	for _, argument := range []struct {
		name  string
		given bool
	}{
		{"paths", len(r.Paths) > 0}, {"message", strings.TrimSpace(r.Message) != ""}, {"branch", r.Branch != ""},
		{"create", r.Create}, {"from", r.From != ""}, {"staged", r.Staged},
	} {
		if argument.given && !slices.Contains(takes, argument.name) {
			return refuse("%s does not take %s", r.Action, argument.name)
		} else if !argument.given && slices.Contains(action.needs, argument.name) {
			return refuse("%s needs %s", r.Action, argument.name)
		}
	}
	switch {
	case len(r.Paths) > maxPaths:
		return fault.New(fault.TooLarge, "paths takes at most %d names", maxPaths).WithHint("name their folders")
	case len(r.Message) > maxMessageBytes:
		return fault.New(fault.TooLarge, "a message is at most %d KiB", maxMessageBytes>>10).WithHint("shorten it")
	case strings.ContainsRune(r.Message, 0):
		return refuse("a message cannot hold a NUL byte")
	case r.From != "" && !r.Create:
		return refuse("from needs create")
	case r.Branch != "" && !store.ValidBranchName(r.Branch):
		return fault.New(fault.InvalidArgument, "%q cannot be a branch's name", text.Clip(r.Branch, store.MaxBranchBytes)).
			WithHint("give a short name such as fix/typo, with no leading -")
	}
	for _, name := range append([]string{r.Worktree, r.From}, r.Paths...) {
		if strings.HasPrefix(name, "-") {
			return fault.New(fault.InvalidArgument, "%s starts with -, as an option does", text.QuotePath(text.Clip(name, 100))).
				WithHint("no options are taken; write ./ before a path that starts so")
		}
	}
	if slices.Contains(r.Paths, "") {
		return refuse(`a path is empty; "." is the whole workspace`)
	}
	return nil
}

// locate finds the one repository that the request is about, and its paths there.
func (u *update) locate() (err error) {
	engine := u.runner.Engine
	if strings.HasPrefix(u.req.Action, "worktree_") {
		u.Checkout, err = engine.Open(u.ws, "")
		return err
	}
	if u.req.Worktree != "" || len(u.req.Paths) == 0 {
		u.Checkout, err = u.openWorktree(u.req.Worktree)
		if err != nil {
			return err
		}
	}
	for _, name := range u.req.Paths {
		found, err := engine.Open(u.ws, name)
		if err != nil {
			return err
		}
		scope := found.Scope
		if outer, link := u.superproject(found); outer != nil && u.req.Worktree == "" {
			found, scope = outer, link
		}
		u.Checkout = cmp.Or(u.Checkout, found)
		if found.Store != u.Store {
			return fault.New(fault.InvalidArgument, "%s is in another checkout than %s", text.QuotePath(name), text.QuotePath(cmp.Or(u.req.Worktree, u.req.Paths[0]))).
				WithHint("paths start at the workspace's root; make one call for each checkout")
		}
		if err := found.CheckScope(); err != nil {
			return fault.From(err).WithHint("paths are files and folders, not patterns; vcs_status lists the changed ones")
		}
		u.scopes = append(u.scopes, scope)
	}
	return nil
}

// superproject finds the repository that has a checkout as a submodule, if a path names its very
// top. As for git, the path then means the commit that is recorded there.
func (u *update) superproject(inner *vcs.Checkout) (_ *vcs.Checkout, scope string) {
	top, _ := inner.Visible("")
	if inner.Scope != "" || top == "." {
		return nil, ""
	}
	outer, err := u.runner.Engine.Open(u.ws, path.Dir(top))
	if err != nil {
		return nil, ""
	}
	scope = path.Join(outer.Scope, path.Base(top))
	if staged, err := outer.ReadIndex(); err != nil || staged.Find(scope) == nil {
		return nil, ""
	}
	return outer, scope
}

func (u *update) openWorktree(name string) (*vcs.Checkout, error) {
	if name == "" {
		return u.runner.Engine.Open(u.ws, "")
	}
	if managed, err := u.runner.Engine.Open(u.ws, policy.WorktreesFolder+"/"+name); err == nil && managed.Scope == "" {
		return managed, nil
	}
	found, err := u.runner.Engine.Open(u.ws, name)
	if err == nil && found.Scope != found.Prefix {
		err = errNoWorktree(name)
	}
	return found, err
}

func errNoWorktree(name string) error {
	return fault.New(fault.NotFound, "there is no worktree %s", text.QuotePath(name)).WithHint("vcs_refs with kind=worktrees lists them")
}
