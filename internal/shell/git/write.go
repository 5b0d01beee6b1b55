package git

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/change"
	"paddock/internal/vcs/update"
)

// updateTool is the tool whose work, and whose code, the writing subcommands share.
const updateTool = "vcs_update"

// write is a subcommand that changes the repository. requests words it for vcs_update.
type write struct {
	flags    string
	requests func(*writer) ([]update.Request, error)
}

func writes() map[string]write {
	return map[string]write{
		"add":      {"A|all u|update v|verbose", add},
		"commit":   {"m|message= a|all q|quiet n|no-verify", commit},
		"stash":    {"m|message= q|quiet u|include-untracked", stash},
		"restore":  {"S|staged W|worktree q|quiet", restore},
		"reset":    {"q|quiet mixed --", reset},
		"switch":   {"c|create= q|quiet", switchBranch},
		"checkout": {"b= q|quiet --", checkout},
	}
}

// writer is one run of a writing subcommand.
type writer struct{ *repository }

func runWrite(c *command.Call, sub write) error {
	c.Name, c.Args, c.Flags = "git "+c.Args[0], c.Args[1:], nil
	if err := c.Parse(sub.flags); err != nil {
		return err
	}
	w := &writer{&repository{Call: c, view: c.Tx.View()}}
	var err error
	w.Checkout, err = c.Git.Open(w.view, c.Locate("."))
	if err != nil {
		return command.Failf("fatal: %s", fault.From(err).Message)
	}
	w.Checkout.Scope = w.Prefix
	requests, err := sub.requests(w)
	if err != nil {
		return w.fatal(err)
	}
	if err := cmp.Or(c.Use(updateTool), c.Host.Confirm(c.Ctx, "Run this script, which changes the repository:\n"+c.Source())); err != nil {
		return err
	}
	if _, err := c.Land(); err != nil {
		return err
	}
	if c.Outside != nil {
		c.Outside.BeforeGitWrite()
	}
	defer c.Refresh()
	for _, request := range requests {
		if err := w.do(request); err != nil {
			return err
		}
	}
	return nil
}

// top is the workspace's name for the top of the checkout.
func (w *writer) top() string {
	name, _ := w.Visible(w.Prefix)
	return cmp.Or(name, ".")
}

func (w *writer) do(request update.Request) error {
	if top := w.top(); top != "." {
		request.Worktree = top
	}
	done, err := w.Updates.Do(w.Ctx, w.Host.Workspace, request, nil)
	w.Landed(done.Change)
	if err == nil || done.Change != "" {
		w.PassNoReturn()
	}
	if err != nil {
		return w.refused(err)
	}
	for _, file := range done.Files {
		w.Host.Touch(file.Path)
	}
	for _, file := range done.Skipped {
		w.Note("%s left %s as it is: %s", w.Name, text.QuotePath(file.Path), file.Status)
	}
	for _, note := range done.Notes {
		w.Note("%s: %s", w.Name, note)
	}
	// As in git, a command that only stages or restores files is silent.
	if !w.Has("q") && request.Action != "add" && request.Action != "restore" {
		w.Out.Line(done.Summary)
	}
	return nil
}

// refused gives git's status 1 for what git too would decline. A refusal by policy ends the script.
func (w *writer) refused(err error) error {
	coded := fault.From(err)
	if slices.Contains([]fault.Code{fault.Conflict, fault.NotFound, fault.InvalidArgument, fault.NoMatch, fault.Ambiguous}, coded.Code) {
		return &command.Failure{Status: 1, Message: coded.Message}
	}
	return coded.About(w.Name)
}

// named gives operands as the workspace names them. A pattern stands for the changed files that it matches.
func (w *writer) named(operands []string) (paths []string, err error) {
	operands = slices.DeleteFunc(slices.Clone(operands), func(operand string) bool { return operand == "--" })
	if !slices.ContainsFunc(operands, func(operand string) bool {
		return strings.ContainsAny(operand, "*?") || strings.HasPrefix(operand, ":")
	}) {
		for _, operand := range operands {
			paths = append(paths, "./"+path.Clean(w.Locate(operand)))
			if filepath.IsAbs(operand) || path.IsAbs(operand) {
				paths[len(paths)-1] = operand
			}
		}
		return paths, nil
	}
	if err := w.limitTo(operands); err != nil {
		return nil, err
	}
	paths, err = w.changed(func(pending *vcs.Pending) [][]change.Change {
		return [][]change.Change{pending.Staged, pending.Unstaged, pending.Untracked}
	})
	if err == nil && len(paths) == 0 {
		err = &command.Failure{Status: 1, Message: "pathspec '" + operands[0] + "' did not match any changed file"}
	}
	return paths, err
}

// changed gives the files of some lists of changes that the pathspecs match, less the denied ones.
func (w *writer) changed(lists func(*vcs.Pending) [][]change.Change) (paths []string, err error) {
	pending, err := w.Uncommitted(w.Ctx)
	if err != nil {
		return nil, err
	}
	checker := w.view.Checker()
	for _, file := range slices.Concat(lists(pending)...) {
		if name, visible := w.Visible(file.New.Path); visible && !checker.Denied(name) && w.paths.match(name) {
			paths = append(paths, "./"+name)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// adding gives the request that stages some changes, or none if there are none.
func (w *writer) adding(lists func(*vcs.Pending) []change.Change) ([]update.Request, error) {
	paths, err := w.changed(func(pending *vcs.Pending) [][]change.Change { return [][]change.Change{lists(pending)} })
	if len(paths) == 0 {
		return nil, err
	}
	return []update.Request{{Action: "add", Paths: paths}}, err
}

func unstaged(pending *vcs.Pending) []change.Change { return pending.Unstaged }

func add(w *writer) ([]update.Request, error) {
	switch {
	case w.Has("u"):
		if err := w.limitTo(w.Args); err != nil {
			return nil, err
		}
		return w.adding(unstaged)
	case len(w.Args) == 0 && w.Has("A"):
		return []update.Request{{Action: "add", Paths: []string{w.top()}}}, nil
	case len(w.Args) == 0:
		w.Say("Nothing specified, nothing added.")
		return nil, nil
	}
	paths, err := w.named(w.Args)
	return []update.Request{{Action: "add", Paths: paths}}, err
}

func commit(w *writer) (requests []update.Request, err error) {
	if !w.Has("m") {
		return nil, &command.Failure{Status: 1, Message: "there is no editor; give the message with -m"}
	}
	if w.Has("a") {
		requests, err = w.adding(unstaged)
	}
	paths, pathsErr := w.named(w.Args)
	return append(requests, update.Request{Action: "commit", Paths: paths, Message: strings.Join(w.Values("m"), "\n\n")}), cmp.Or(err, pathsErr)
}

// unsupported is for a form that vcs_update lacks. Where programs can start, the real git gets it, and can only read.
func (w *writer) unsupported() error {
	return command.Unsupported(w.Name+" "+text.Clip(strings.Join(w.Args, " "), 60),
		"git's writes are add, commit -m, stash, stash pop, restore, reset -- PATH, checkout and switch, as vcs_update has them")
}

func stash(w *writer) ([]update.Request, error) {
	verb, rest := "push", w.Args
	if len(rest) > 0 && slices.Contains(strings.Fields("push save pop apply drop list show clear branch create store"), rest[0]) {
		verb, rest = rest[0], rest[1:]
	}
	switch {
	case verb == "pop" && (len(rest) == 0 || slices.Equal(rest, []string{"stash@{0}"})):
		return []update.Request{{Action: "stash_pop"}}, nil
	case w.Has("u"), verb != "push" && verb != "save":
		return nil, w.unsupported()
	case verb == "save":
		return []update.Request{{Action: "stash", Message: strings.Join(rest, " ")}}, nil
	}
	paths, err := w.named(rest)
	return []update.Request{{Action: "stash", Paths: paths, Message: w.Value("m")}}, err
}

func restore(w *writer) ([]update.Request, error) {
	if len(w.Args) == 0 {
		return nil, command.Failf("fatal: you must specify path(s) to restore")
	}
	return w.restoring(w.Args, w.Has("S"), w.Has("W") || !w.Has("S"))
}

// restoring takes paths from HEAD to the index, and from there to the files.
func (w *writer) restoring(operands []string, index, files bool) (requests []update.Request, err error) {
	paths, err := w.named(operands)
	if index {
		requests = append(requests, update.Request{Action: "restore", Paths: paths, Staged: true})
	}
	if files {
		requests = append(requests, update.Request{Action: "restore", Paths: paths})
	}
	return requests, err
}

func (w *writer) isRevision(operand string) bool {
	_, err := w.History.ResolveRange(w.Ctx, operand)
	return err == nil && operand != ".."
}

func reset(w *writer) ([]update.Request, error) {
	operands := w.Args
	if len(operands) > 0 && operands[0] == "HEAD" {
		operands = operands[1:]
	} else if len(operands) > 0 && w.isRevision(operands[0]) {
		return nil, w.unsupported()
	}
	if len(operands) == 0 {
		return []update.Request{{Action: "restore", Paths: []string{w.top()}, Staged: true}}, nil
	}
	return w.restoring(operands, true, false)
}

func switchBranch(w *writer) ([]update.Request, error) {
	switch {
	case w.Has("c", "b") && len(w.Args) <= 1:
		return []update.Request{{Action: "switch", Create: true, Branch: w.Value("c", "b"), From: strings.Join(w.Args, "")}}, nil
	case len(w.Args) == 1 && w.Args[0] != "-":
		return []update.Request{{Action: "switch", Branch: w.Args[0]}}, nil
	}
	return nil, w.unsupported()
}

func checkout(w *writer) ([]update.Request, error) {
	switch {
	case w.Has("b"), len(w.Args) == 0, len(w.Args) == 1 && (w.Args[0] == "-" || w.isRevision(w.Args[0])):
		return switchBranch(w)
	case w.Args[0] == "HEAD":
		return w.restoring(w.Args[1:], true, true)
	case w.Args[0] != "--" && w.isRevision(w.Args[0]):
		return nil, w.unsupported()
	}
	return w.restoring(w.Args, false, true)
}
