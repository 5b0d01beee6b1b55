package git

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/shell/command"
	"paddock/internal/shell/filters"
	"paddock/internal/shell/regex"
	"paddock/internal/vcs/history"
	"paddock/internal/vcs/store"
)

// refs gives HEAD and the refs that lead to commits, each with its commit.
func (r *repository) refs() (refs []store.Ref, err error) {
	if err := r.Use("vcs_refs"); err != nil {
		return nil, err
	}
	head, badHead := r.Store.Head()
	all, err := r.Store.Refs("refs/")
	for _, ref := range append(all, head) {
		if id, kind, err := r.Store.Peel(ref.ID); err == nil && kind == plumbing.CommitObject {
			ref.ID = id
			refs = append(refs, ref)
		}
	}
	return refs, cmp.Or(badHead, err)
}

func (r *repository) decorations() (map[plumbing.Hash][]string, error) {
	refs, err := r.refs()
	names, checkedOut := map[plumbing.Hash][]string{}, ""
	for _, ref := range slices.Backward(refs) {
		name := history.Printable(history.ShortName(ref.Name))
		switch {
		case ref.Name == checkedOut:
			continue
		case ref.Name == "HEAD" && ref.Target != "":
			name, checkedOut = "HEAD -> "+history.Printable(history.ShortName(ref.Target)), ref.Target
		case strings.HasPrefix(ref.Name, "refs/tags/"):
			name = "tag: " + name
		}
		names[ref.ID] = append(names[ref.ID], name)
	}
	return names, err
}

func revParse(r *repository) error {
	top := path.Join(filepath.ToSlash(r.view.Root()), r.Dir, strings.Repeat("../", depth(r.folder)-depth(r.Prefix)))
	for _, flag := range r.Flags {
		switch flag.Name {
		case "show-toplevel":
			r.Out.Line(top)
		case "show-prefix":
			r.Out.Line(strings.TrimPrefix(r.folder+"/", r.Prefix+"/"))
		case "is-inside-work-tree":
			r.Out.Line("true")
		}
	}
	for _, revision := range r.Args {
		name, err := r.nameOf(revision)
		if err != nil && r.Has("q") && r.Err() == nil {
			r.Call.Status = 1
			return nil
		} else if err != nil {
			return err
		}
		r.Out.Line(name)
	}
	return nil
}

func depth(folder string) int {
	return len(strings.FieldsFunc(folder, func(char rune) bool { return char == '/' }))
}

func (r *repository) nameOf(revision string) (string, error) {
	id, err := r.History.Resolve(r.Ctx, revision)
	switch digits, _ := strconv.Atoi(r.Value("short")); {
	case err != nil:
		return "", err
	case r.Has("abbrev-ref"):
		head, err := r.Store.Head()
		if branch, asksUpstream := strings.CutSuffix(strings.Replace(revision, "@{upstream}", "@{u}", 1), "@{u}"); asksUpstream {
			if branch == "" || branch == "HEAD" {
				branch = history.ShortName(head.Target)
			}
			return history.Printable(history.ShortName(r.Store.Upstream(branch))), err
		}
		ref, err := r.History.FindRef(revision)
		return history.Printable(history.ShortName(cmp.Or(ref.Target, ref.Name))), err
	case digits > 0:
		return id.String()[:min(max(digits, 4), 40)], nil
	case r.Has("short"):
		return r.Store.Abbrev(id), nil
	}
	return id.String(), nil
}

func mergeBase(r *repository) error {
	if len(r.Args) != 2 {
		return fault.New(fault.InvalidArgument, "two revisions are needed")
	}
	a, badA := r.History.Resolve(r.Ctx, r.Args[0])
	b, badB := r.History.Resolve(r.Ctx, r.Args[1])
	if err := cmp.Or(badA, badB); err != nil {
		return err
	}
	base, err := r.History.MergeBase(r.Ctx, a, b)
	if err == nil && !r.Has("is-ancestor") {
		r.Out.Line(base.String())
	} else if base != a {
		r.Call.Status = 1
	}
	return err
}

// listRefs writes the refs in a folder that match the operands, which only --list may have.
func (r *repository) listRefs(folder string, line func(ref store.Ref, name string) string) error {
	if len(r.Args) > 0 && !r.Has("l") && !r.Has(refFilters...) {
		return command.Unsupported(r.Name+" NAME", "git is read-only here: --list PATTERN lists, and vcs_update, if granted, makes a branch")
	}
	refs, err := r.Store.Refs(folder)
	if err == nil {
		refs, err = r.filterRefs(refs)
	}
	if err == nil {
		err = r.sortRefs(refs)
	}
	if err != nil {
		return err
	}
	for _, ref := range refs {
		name := history.Printable(strings.TrimPrefix(ref.Name, folder))
		if len(r.Args) == 0 || slices.ContainsFunc(r.Args, func(wildcard string) bool { return regex.Wildcard(r.Script, wildcard, false)(name) }) {
			r.Out.Line(line(ref, name))
		}
	}
	return nil
}

func (r *repository) sortRefs(refs []store.Ref) error {
	key, descending := strings.CutPrefix(r.Value("sort"), "-")
	order := func(a, b store.Ref) int { return strings.Compare(a.Name, b.Name) }
	switch key {
	case "", "refname":
	case "v:refname", "version:refname":
		order = func(a, b store.Ref) int { return filters.CompareVersions([]byte(a.Name), []byte(b.Name)) }
	case "committerdate", "creatordate":
		times := map[string]int64{}
		for _, ref := range refs {
			id, _, _ := r.Store.Peel(ref.ID) // what leads to no commit sorts first
			if commit, err := r.Store.Commit(id); err == nil {
				times[ref.Name] = commit.Committer.When.Unix()
			}
		}
		order = func(a, b store.Ref) int { return cmp.Compare(times[a.Name], times[b.Name]) }
	default:
		return command.Unsupported("--sort="+key, "sort by refname, v:refname or committerdate, with - in front to turn it round")
	}
	slices.SortStableFunc(refs, func(a, b store.Ref) int {
		if descending {
			a, b = b, a
		}
		return order(a, b)
	})
	return nil
}

// describe names a commit by the first tag that its log meets.
func describe(r *repository) error {
	target, err := r.History.Resolve(r.Ctx, append(r.Args, "HEAD")[0])
	if err != nil {
		return err
	}
	refs, err := r.Store.Refs("refs/tags/")
	tags := map[plumbing.Hash]string{}
	for _, ref := range slices.Backward(refs) {
		if id, _, err := r.Store.Peel(ref.ID); err == nil && (id != ref.ID || r.Has("tags")) {
			tags[id] = history.Printable(history.ShortName(ref.Name))
		}
	}
	var tagged plumbing.Hash
	if err == nil {
		_, err = r.History.Log(r.Ctx, history.LogQuery{Range: history.Range{Include: []plumbing.Hash{target}}}, func(found history.Logged) (bool, error) {
			if tags[found.ID] != "" {
				tagged = found.ID
			}
			return tagged.IsZero(), nil
		})
	}
	switch {
	case err != nil:
	case tagged.IsZero() && !r.Has("always"):
		err = fault.New(fault.NotFound, "no tag can describe %s; --tags takes lightweight ones too", r.Store.Abbrev(target))
	case tagged.IsZero():
		r.Out.Line(r.Store.Abbrev(target))
	case tagged == target || r.Value("abbrev") == "0":
		r.Out.Line(tags[tagged])
	default:
		var ahead int
		ahead, _, err = r.History.AheadBehind(r.Ctx, target, tagged)
		r.Out.Printf("%s-%d-g%s\n", tags[tagged], ahead, r.Store.Abbrev(target))
	}
	return err
}

func tag(r *repository) error {
	return r.listRefs("refs/tags/", func(_ store.Ref, name string) string { return name })
}

func branch(r *repository) error {
	head, err := r.Store.Head()
	switch {
	case err != nil:
		return err
	case r.Has("show-current"):
		if head.Target != "" {
			r.Out.Line(history.Printable(history.ShortName(head.Target)))
		}
		return nil
	case !r.Has("r"):
		err = r.localBranches(head)
	}
	if err != nil || !r.Has("r", "a") {
		return err
	}
	return r.listRefs("refs/remotes/", func(ref store.Ref, name string) string {
		if r.Has("a") {
			name = "remotes/" + name
		}
		if ref.Target != "" {
			name += " -> " + history.Printable(history.ShortName(ref.Target))
		}
		return "  " + name
	})
}

// localBranches marks the current branch with *, and those of other worktrees with +.
func (r *repository) localBranches(head store.Ref) error {
	if head.Target == "" && len(r.Args) == 0 {
		detached, err := r.filterRefs([]store.Ref{head})
		if err != nil {
			return err
		} else if len(detached) > 0 {
			r.Out.Line("* (HEAD detached at " + r.Store.Abbrev(head.ID) + ")")
		}
	}
	worktrees, err := r.History.Worktrees()
	if err != nil {
		return err
	}
	marks := map[string]string{}
	for _, worktree := range worktrees {
		marks[worktree.Head.Target] = "+ "
	}
	marks[head.Target] = "* "
	return r.listRefs("refs/heads/", func(ref store.Ref, name string) string { return cmp.Or(marks[ref.Name], "  ") + name })
}

func remote(r *repository) error {
	wantsURL := len(r.Args) == 2 && r.Args[0] == "get-url"
	if len(r.Args) > 0 && !wantsURL {
		return command.Unsupported("this use of git remote", "use git remote -v, or git remote get-url NAME")
	}
	for _, each := range r.History.Remotes() {
		switch {
		case wantsURL && each.Name == r.Args[1]:
			r.Out.Line(each.URL)
			return nil
		case wantsURL:
		case r.Has("v"):
			r.Out.Printf("%s\t%s (fetch)\n%[1]s\t%[3]s (push)\n", each.Name, each.URL, cmp.Or(each.PushURL, each.URL))
		default:
			r.Out.Line(each.Name)
		}
	}
	if wantsURL {
		return &command.Failure{Status: 2, Message: "error: No such remote '" + r.Args[1] + "'"}
	}
	return nil
}
