package gittools

import (
	"context"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/vcs"
)

type vcsStatusArgs struct {
	Path string `json:"path" arg:"path" desc:"Only this file or folder, or the nested repository here"`
	registry.Paged
	registry.Sized
}

type vcsStatus struct {
	Branch  vcs.Branch        `json:"branch"`
	Entries []vcs.StatusEntry `json:"entries,omitempty"`
	registry.Footer
}

func vcsStatusTool(git *vcs.Engine) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "vcs_status", Title: "Git status",
		InScript:    registry.OnStagedView,
		Description: "The lines of `git status --porcelain=v1 --branch`.",
	}, func(ctx context.Context, call *registry.Call, args vcsStatusArgs) (vcsStatus, error) {
		checkout, err := git.Open(call.Workspace, args.Path)
		if err != nil {
			return vcsStatus{}, err
		}
		status, err := checkout.Status(ctx)
		if err != nil {
			return vcsStatus{}, err
		}
		result := vcsStatus{Branch: status.Branch}
		result.Skip("unreadable", status.Unreadable)
		if status.Filtered > 0 {
			result.Note("%s shown as modified may be unchanged: Git's clean filter was not run", text.Count(status.Filtered, "file"))
		}
		room := call.Budget - len(result.Text())
		for _, entry := range status.Entries[min(args.Skip, len(status.Entries)):] {
			shown := len(result.Entries)
			room -= len(entry.String()) + 1
			if shown > 0 && (room < 0 || shown == args.Limit) {
				result.CutList(shown, args.Skip)
				break
			}
			result.Entries = append(result.Entries, entry)
		}
		if len(result.Entries) == 0 {
			err = explainNoChanges(&result.Footer, checkout, len(status.Entries), args.Skip)
		}
		return result, err
	})
}

// explainNoChanges tells an empty page, or a path that names nothing, from a clean one.
func explainNoChanges(footer *registry.Footer, checkout *vcs.Checkout, total, skip int, commits ...plumbing.Hash) error {
	if total > 0 {
		footer.Note("skip=%d is past the end of %s", skip, text.Count(total, "file"))
		return nil
	}
	return checkout.CheckScope(commits...)
}

func (s vcsStatus) Text() string {
	var out strings.Builder
	out.WriteString(s.Branch.String() + "\n")
	for _, entry := range s.Entries {
		out.WriteString(entry.String() + "\n")
	}
	return out.String()
}
