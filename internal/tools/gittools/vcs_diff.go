package gittools

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"

	"paddock/internal/parallel"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/vcs"
)

type vcsDiffArgs struct {
	Path      string `json:"path" arg:"path"`
	Staged    bool   `json:"staged"`
	Base      string `json:"base" desc:"Revision to compare the working tree or head with; also A..B, A...B"`
	Head      string `json:"head"`
	MergeBase bool   `json:"merge_base" desc:"Start where head left base"`
	Commit    string `json:"commit" desc:"One commit against its first parent"`
	Context   *int   `json:"context"`
	Output    string `json:"output" enum:"patch,stat,names"`
	Binary    bool   `json:"binary" desc:"Encode binary files into the patch"`
	SkipHunks int    `json:"skip_hunks"`
	registry.Paged
	registry.Sized
}

type vcsDiff struct {
	Files []diffFile `json:"files,omitempty"`
	Patch string     `json:"patch,omitempty"`
	// NextSkipHunks goes with NextSkip where a patch is cut inside a file.
	NextSkipHunks int `json:"next_skip_hunks,omitempty"`
	registry.Footer

	body string
}

type diffFile struct {
	Path     string `json:"path"`
	From     string `json:"from,omitempty"`
	Status   string `json:"status" enum:"added,deleted,modified,renamed,retyped"`
	Added    int    `json:"added,omitempty"`
	Removed  int    `json:"removed,omitempty"`
	Binary   bool   `json:"binary,omitempty"`
	Withheld string `json:"withheld,omitempty"`
}

func (d vcsDiff) Text() string { return d.body }

func vcsDiffTool(git *vcs.Engine) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "vcs_diff", Title: "Git diff",
		InScript:    registry.OnStagedView,
		Description: "A unified diff that `git apply` takes. By default all uncommitted changes against HEAD, untracked files included.",
	}, func(ctx context.Context, call *registry.Call, args vcsDiffArgs) (vcsDiff, error) {
		checkout, err := git.Open(call.Workspace, args.Path)
		if err != nil {
			return vcsDiff{}, err
		}
		sides, err := checkout.Select(ctx, vcs.Selection{
			Staged: args.Staged, Base: args.Base, Head: args.Head, MergeBase: args.MergeBase, Commit: args.Commit,
		})
		if err != nil {
			return vcsDiff{}, err
		}
		files, err := checkout.Diff(ctx, sides)
		if err != nil {
			return vcsDiff{}, err
		}
		if args.Skip >= len(files) {
			var empty vcsDiff
			if len(files) == 0 {
				empty.Note("no changes")
			}
			err := explainNoChanges(&empty.Footer, checkout, len(files), args.Skip, sides.Base, sides.Head)
			return empty, err
		}
		page := diffPage{args: args, scope: checkout.Scope, budget: call.Budget, room: call.Budget}
		if err := page.fill(ctx, files[args.Skip:]); err != nil {
			return vcsDiff{}, err
		}
		return page.finish(), nil
	})
}

// diffPage gathers as much of a diff as one reply holds.
type diffPage struct {
	vcsDiff
	args         vcsDiffArgs
	scope        string
	budget, room int
	out          []byte
}

// fill renders files a batch at a time, so that little is read beyond what the budget holds.
func (p *diffPage) fill(ctx context.Context, files []*vcs.File) error {
	const usualFiles = 12 // most diffs are then one batch, in which no core waits for another
	for len(files) > 0 {
		batch := make([]diffPart, min(len(files), max(usualFiles, runtime.GOMAXPROCS(0), min(len(p.Files)/2, 32))))
		first := len(p.Files) == 0
		err := parallel.Each(ctx, len(batch), func(i int) (err error) {
			batch[i], err = p.render(ctx, files[i])
			if first && i == 0 {
				batch[0].resumeAt(p.args.SkipHunks)
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, part := range batch {
			if !p.add(part) {
				return nil
			}
		}
		files = files[len(batch):]
	}
	return nil
}

// add puts as much of one file on the page as fits, and reports whether there is room for more.
func (p *diffPage) add(part diffPart) bool {
	shown := len(p.Files)
	if part.size(1) > p.budget {
		part.leaveOut(p.args.Skip + shown)
	}
	if shown > 0 && (part.size(1) > p.room || shown == p.args.Limit) {
		p.CutList(shown, p.args.Skip)
		return false
	}
	hunks, size := min(1, len(part.Hunks)), part.size(1)
	for ; hunks < len(part.Hunks) && size+len(part.Hunks[hunks]) <= p.room; hunks++ {
		size += len(part.Hunks[hunks])
	}
	p.room -= size
	p.Files, p.Notes, p.out = append(p.Files, part.file), append(p.Notes, part.notes...), append(p.out, part.Header...)
	for _, hunk := range part.Hunks[:hunks] {
		p.out = append(p.out, hunk...)
	}
	if part.skipped != "" {
		p.Skip(part.skipped, 1)
	}
	if hunks < len(part.Hunks) {
		p.NextSkip, p.NextSkipHunks = p.args.Skip+shown, part.passed+hunks
		p.Cut = fmt.Sprintf("%s of this file left; continue with skip=%d, skip_hunks=%d",
			text.Count(len(part.Hunks)-hunks, "hunk"), p.NextSkip, p.NextSkipHunks)
	}
	return p.Cut == ""
}

func (p *diffPage) finish() vcsDiff {
	if p.args.Output == "stat" && p.Cut == "" && p.args.Skip == 0 {
		added, removed := 0, 0
		for _, file := range p.Files {
			added, removed = added+file.Added, removed+file.Removed
		}
		p.out = fmt.Appendf(p.out, "%s changed, +%d -%d\n", text.Count(len(p.Files), "file"), added, removed)
	}
	p.body = string(p.out)
	if cmp.Or(p.args.Output, "patch") == "patch" {
		p.Patch = strings.ToValidUTF8(p.body, "\uFFFD")
	}
	return p.vcsDiff
}
