package review

import (
	"cmp"
	"context"
	"os"

	"paddock/internal/registry"
	"paddock/internal/vcs"
)

type vcsReviewArgs struct {
	Base string `json:"base" desc:"Default: the default branch"`
	Head string `json:"head" desc:"Default HEAD"`
	Path string `json:"path" arg:"path"`
	registry.Sized
}

// Tools gives the family.
func Tools(git *vcs.Engine) []*registry.Tool { return []*registry.Tool{vcsReviewTool(git)} }

func vcsReviewTool(repositories *vcs.Engine) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "vcs_review", Title: "Review a branch",
		InScript:     registry.OnStagedView,
		Description:  "Start a branch or pull request review here: commits, changed files and symbols, their callers, and the diff from the merge base.",
		BudgetFactor: 2,
	}, func(ctx context.Context, call *registry.Call, args vcsReviewArgs) (Report, error) {
		checkout, err := repositories.Open(call.Workspace, args.Path)
		if err != nil {
			return Report{}, err
		}
		return Build(ctx, checkout, Request{
			Base: args.Base, Head: args.Head, Budget: call.Budget,
			Target: cmp.Or(os.Getenv("GITHUB_BASE_REF"), os.Getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")),
		})
	})
}
