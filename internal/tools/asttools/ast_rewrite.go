package asttools

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/search"
	"paddock/internal/syntax"
	"paddock/internal/syntax/pattern"
	"paddock/internal/text"
	"paddock/internal/tools/receipt"
	"paddock/internal/workspace/txn"
)

const (
	// maxRewriteBytes bounds the new content that one transaction holds in memory.
	maxRewriteBytes = 256 << 20
	maxLeftShown    = 5
)

type astRewriteArgs struct {
	Pattern  string   `json:"pattern" arg:"required" desc:"as in ast_search"`
	Rewrite  string   `json:"rewrite" arg:"required" desc:"new code, with the pattern's variables; empty deletes"`
	Language string   `json:"language"`
	Paths    []string `json:"paths" arg:"path"`
	DryRun   bool     `json:"dry_run" desc:"show the diff"`
	registry.Sized
}

func astRewriteTool(index *search.Engine) *registry.Tool {
	return registry.New(registry.Spec{
		Name:        "ast_rewrite",
		Title:       "Rewrite code by structure",
		InScript:    registry.OnStagedView,
		Description: "Replace every match of a code pattern, across files, all or nothing.",
		Writes:      true, Previews: true,
		Destructive: true,
	}, func(ctx context.Context, call *registry.Call, args astRewriteArgs) (receipt.Receipt, error) {
		files, err := listSources(ctx, call.Workspace, index, args.Paths, args.Language)
		if err != nil {
			return receipt.Receipt{}, err
		}
		rewrites, err := compilePerLanguage(ctx, files, func(language *syntax.Language) (*pattern.Rewrite, error) {
			compiled, err := pattern.Compile(language, args.Pattern)
			if err != nil {
				return nil, err
			}
			return compiled.Rewrite(args.Rewrite)
		})
		if err != nil {
			return receipt.Receipt{}, err
		}
		r := structureRewrite{files: files, rewrites: rewrites, tx: txn.Begin(ctx, call.Workspace), left: map[string][]string{}}
		if err := r.stage(ctx); err != nil {
			return receipt.Receipt{}, err
		}
		return r.finish(ctx, call, args.DryRun)
	})
}

// structureRewrite is one call of ast_rewrite.
type structureRewrite struct {
	files    *sources
	rewrites *perLanguage[*pattern.Rewrite]
	tx       *txn.Tx

	replaced, changedFiles, bytes int
	// left has the places of the matches that stay, by their reasons, which are in order.
	left    map[string][]string
	reasons []string
}

func (r *structureRewrite) stage(ctx context.Context) error {
	var failure error
	err := scanSources(ctx, r.files, r.rewrites.candidates(r.files), sourceTask[*pattern.Outcome]{
		worthParsing: r.rewrites.mayMatch,
		work: func(file sourceFile) (*pattern.Outcome, error) {
			return r.rewrites.compiled[file.language].Apply(file.content)
		},
		take: func(file sourceFile, outcome *pattern.Outcome) bool {
			failure = r.stageFile(file, outcome)
			return failure == nil
		},
	})
	switch {
	case err != nil:
		return err
	case failure != nil:
		return failure
	case r.files.footer.Cut != "":
		return fault.New(fault.Timeout, "there was not time to parse every file; nothing was written").WithHint("name fewer paths")
	case r.replaced == 0 && len(r.left) == 0:
		return r.rewrites.mainErr
	}
	return nil
}

// stageFile conditions the edit on the very bytes that it was computed from.
func (r *structureRewrite) stageFile(file sourceFile, outcome *pattern.Outcome) error {
	for _, left := range outcome.Left {
		if r.left[left.Reason] == nil {
			r.reasons = append(r.reasons, left.Reason)
		}
		r.left[left.Reason] = append(r.left[left.Reason], fmt.Sprintf("%s:%d", text.QuotePath(file.path), left.Line))
	}
	r.replaced += outcome.Replaced
	if bytes.Equal(outcome.Content, file.content) {
		return nil
	}
	r.changedFiles++
	r.bytes += len(outcome.Content)
	if r.bytes > maxRewriteBytes {
		return fault.New(fault.TooLarge, "the rewrite touches over %d MiB of files", maxRewriteBytes>>20).WithHint("name fewer paths")
	}
	return r.tx.Edit(file.path, text.Sum(file.raw).Prefix(), func(raw []byte) ([]byte, error) {
		return text.FormatOf(raw).Edit(raw, func([]byte) ([]byte, error) { return outcome.Content, nil })
	})
}

func (r *structureRewrite) finish(ctx context.Context, call *registry.Call, dryRun bool) (receipt.Receipt, error) {
	var notes []string
	switch {
	case r.changedFiles > 0:
		notes = append(notes, fmt.Sprintf("%s in %s", text.Count(r.replaced, "replacement"), text.Count(r.changedFiles, "file")))
	case r.replaced > 0:
		notes = append(notes, "nothing to change: every match already reads as the rewrite")
	case len(r.left) == 0 && r.rewrites.main != nil:
		notes = append(notes, r.files.none(noMatchesFor(r.rewrites.compiled[r.rewrites.main].Pattern)))
	case len(r.left) == 0:
		notes = append(notes, r.files.none("no matches"))
	}
	for _, reason := range r.reasons {
		places := r.left[reason]
		note := fmt.Sprintf("%d not rewritten, as %s: %s", len(places), reason, strings.Join(places[:min(len(places), maxLeftShown)], ", "))
		if len(places) > maxLeftShown {
			note += "; ast_search lists the rest"
		}
		notes = append(notes, note)
	}
	call.Budget = max(call.Budget-len(strings.Join(notes, "][\n")), call.Budget/2)
	result, err := receipt.Finish(ctx, call, r.tx, dryRun)
	result.Notes = append(notes, result.Notes...)
	r.files.declare(&result.Footer)
	return result, err
}
