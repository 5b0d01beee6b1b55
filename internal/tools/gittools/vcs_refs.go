package gittools

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/history"
	"paddock/internal/workspace"
)

const defaultRefLimit = 100

type vcsRefsArgs struct {
	Kind    string `json:"kind" enum:"branches,tags,stashes,remotes,worktrees"`
	Resolve string `json:"resolve" desc:"A revision to give the full hash of"`
	Path    string `json:"path" arg:"path" desc:"In a nested repository"`
	registry.Paged
	registry.Sized
}

type refList struct {
	Refs []listedRef `json:"refs,omitempty"`
	registry.Footer
}

type listedRef struct {
	Name    string `json:"name"`
	Current bool   `json:"current,omitempty"`
	Hash    string `json:"hash,omitempty"`
	Date    string `json:"date,omitempty"`
	// Detail is a branch's upstream, a worktree's branch or a remote's push URL.
	Detail  string `json:"detail,omitempty"`
	Subject string `json:"subject,omitempty"`
	URL     string `json:"url,omitempty"`

	// id and branch are looked into only for the refs of the page.
	id     plumbing.Hash
	branch string
}

func vcsRefsTool(repositories *vcs.Engine) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "vcs_refs", Title: "List branches and other refs",
		InScript:    registry.OnStagedView,
		Description: "Branches (default), tags, stashes, remotes or worktrees; or the commit that a revision names.",
	}, func(ctx context.Context, call *registry.Call, args vcsRefsArgs) (refList, error) {
		checkout, err := repositories.Open(call.Workspace, args.Path)
		if err != nil {
			return refList{}, err
		}
		return refLister{checkout, call.Workspace}.page(ctx, args, call.Budget)
	})
}

type refLister struct {
	*vcs.Checkout
	ws *workspace.Workspace
}

func (l refLister) page(ctx context.Context, args vcsRefsArgs, budget int) (list refList, _ error) {
	all, err := l.list(ctx, args)
	if err != nil {
		return list, err
	}
	for _, ref := range all[min(args.Skip, len(all)):] {
		if err := l.describe(ctx, &ref); err != nil {
			return list, err
		}
		budget -= len(ref.line())
		if len(list.Refs) == cmp.Or(args.Limit, defaultRefLimit) || budget < 0 && len(list.Refs) > 0 {
			list.CutList(len(list.Refs), args.Skip)
			break
		}
		list.Refs = append(list.Refs, ref)
	}
	if len(all) == 0 {
		list.Note("no %s", cmp.Or(args.Kind, "branches"))
	} else if len(list.Refs) == 0 {
		list.Note("skip=%d is past the end: there are %d in all", args.Skip, len(all))
	}
	return list, nil
}

func (l refLister) list(ctx context.Context, args vcsRefsArgs) (refs []listedRef, _ error) {
	switch {
	case args.Resolve != "" && args.Kind != "":
		return nil, fault.New(fault.InvalidArgument, "give kind or resolve, not both")
	case args.Resolve != "":
		id, err := l.History.Resolve(ctx, args.Resolve)
		return []listedRef{{Name: args.Resolve, Hash: id.String(), id: id}}, err
	case args.Kind == "tags":
		return l.newestFirst(ctx, "refs/tags/")
	case args.Kind == "stashes":
		for i, stash := range l.Store.Reflog("refs/stash") {
			refs = append(refs, listedRef{Name: fmt.Sprintf("stash@{%d}", i), Subject: history.Shorten(history.Printable(stash.Message), 300), id: stash.New})
		}
		return refs, nil
	case args.Kind == "remotes":
		for _, remote := range l.History.Remotes() {
			refs = append(refs, listedRef{Name: remote.Name, URL: remote.URL})
			if remote.PushURL != "" {
				refs[len(refs)-1].Detail = "push " + remote.PushURL
			}
		}
		return refs, nil
	case args.Kind == "worktrees":
		return l.worktrees()
	}
	return l.branches(ctx)
}

// branches lists the current one, then the other local ones, then those of remotes.
func (l refLister) branches(ctx context.Context) ([]listedRef, error) {
	head, errHead := l.Store.Head()
	local, errLocal := l.newestFirst(ctx, "refs/heads/")
	remote, errRemote := l.newestFirst(ctx, "refs/remotes/")
	current := listedRef{Name: "HEAD", Detail: "detached", Current: true, id: head.ID}
	if head.Target != "" {
		current.Name, current.Detail = history.ShortName(head.Target), ""
		if head.ID.IsZero() {
			current.Detail = "no commits yet"
		}
		current.branch = current.Name
		local = slices.DeleteFunc(local, func(ref listedRef) bool { return ref.Name == current.Name })
	}
	for i := range local {
		local[i].branch = local[i].Name
	}
	return slices.Concat([]listedRef{current}, local, remote), cmp.Or(errHead, errLocal, errRemote)
}

func (l refLister) newestFirst(ctx context.Context, folder string) ([]listedRef, error) {
	stored, err := l.Store.Refs(folder)
	refs, times := make([]listedRef, len(stored)), map[plumbing.Hash]int64{}
	for i, ref := range stored {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		refs[i].Name = strings.TrimPrefix(ref.Name, folder)
		// The ID of a tagged blob could be that of a denied file.
		id, _, _ := l.Store.Peel(ref.ID)
		commit, err := l.Store.Commit(id)
		if err != nil {
			refs[i].Detail = "not a readable commit"
			continue
		}
		refs[i].id, times[id] = id, commit.Committer.When.Unix()
		if ref.Target != "" {
			refs[i].Detail = "-> " + history.Printable(history.ShortName(ref.Target))
		}
	}
	slices.SortStableFunc(refs, func(a, b listedRef) int { return cmp.Compare(times[b.id], times[a.id]) })
	return refs, err
}

func (l refLister) worktrees() (refs []listedRef, _ error) {
	worktrees, err := l.History.Worktrees()
	for _, worktree := range worktrees {
		ref := listedRef{Current: worktree.Current, Detail: cmp.Or(history.Printable(history.ShortName(worktree.Head.Target)), "detached"), id: worktree.Head.ID}
		if worktree.Locked {
			ref.Detail += ", locked"
		}
		// Of a folder beyond the workspace only the last name shows.
		if way, err := filepath.Rel(l.ws.Root(), worktree.Dir); err == nil && filepath.IsLocal(way) {
			ref.Name = filepath.ToSlash(way)
		} else {
			ref.Name, ref.Detail = filepath.Base(worktree.Dir), ref.Detail+", outside the workspace"
		}
		refs = append(refs, ref)
	}
	return refs, err
}

func (l refLister) describe(ctx context.Context, ref *listedRef) error {
	if ref.id.IsZero() {
		return nil
	}
	summary, err := l.History.Summarize(ref.id)
	if err != nil {
		return err
	}
	ref.Hash, ref.Date, ref.Subject = cmp.Or(ref.Hash, summary.Hash), summary.Date, cmp.Or(ref.Subject, summary.Subject)
	if l.Prefix != "" {
		ref.Subject = "" // the commit may be about another part of the repository
	}
	tracked := l.Store.Upstream(ref.branch)
	if ref.branch == "" || tracked == "" {
		return nil
	}
	ref.Detail = history.Printable(history.ShortName(tracked))
	upstream, err := l.History.Resolve(ctx, tracked)
	if err != nil {
		ref.Detail += ", gone"
		return ctx.Err()
	}
	ahead, behind, err := l.History.AheadBehind(ctx, ref.id, upstream)
	if ahead > 0 {
		ref.Detail += fmt.Sprintf(", ahead %d", ahead)
	}
	if behind > 0 {
		ref.Detail += fmt.Sprintf(", behind %d", behind)
	}
	return err
}

func (r listedRef) line() string {
	parts := []string{"", text.QuotePath(history.Printable(r.Name)), r.URL, r.Hash, r.Date, "", r.Subject}
	if r.Current {
		parts[0] = "*"
	}
	if r.Detail != "" {
		parts[5] = "[" + r.Detail + "]"
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ") + "\n"
}

func (l refList) Text() string {
	var out strings.Builder
	for _, ref := range l.Refs {
		out.WriteString(ref.line())
	}
	return out.String()
}
