package gittools

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/text"
	"paddock/internal/tools/hits"
	"paddock/internal/vcs"
	"paddock/internal/vcs/history"
	"paddock/internal/workspace"
)

type vcsBlameArgs struct {
	Path      string `json:"path" arg:"required,path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Rev       string `json:"rev" desc:"Default: the working file"`
	registry.Sized
}

type blamedFile struct {
	Runs []blamedRun `json:"runs,omitempty"`
	registry.Footer
}

// blamedRun has an empty heading for lines that are not committed.
type blamedRun struct {
	history.Heading
	// Path is the file's name in that commit, if it was another.
	Path string `json:"path,omitempty"`
	// Edge marks the commit at which a shallow clone ends. The lines may be older.
	Edge      bool     `json:"edge,omitempty"`
	StartLine int      `json:"start_line"`
	Lines     []string `json:"lines,omitempty"`
}

func vcsBlameTool(repositories *vcs.Engine) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "vcs_blame", Title: "Find who wrote each line",
		InScript:    registry.OnStagedView,
		Description: "A file's lines under the commit that last changed them, across renames.",
	}, func(ctx context.Context, call *registry.Call, args vcsBlameArgs) (blamedFile, error) {
		subject, err := openForBlame(ctx, repositories, call.Workspace, args)
		if err != nil {
			return blamedFile{}, err
		}
		return subject.blame(ctx, args, call.Budget)
	})
}

// blameSubject is the version of a file that is asked about. Its commit is zero for the working one.
type blameSubject struct {
	*vcs.Checkout
	commit plumbing.Hash
	file   vcs.Working
}

func openForBlame(ctx context.Context, repositories *vcs.Engine, ws *workspace.Workspace, args vcsBlameArgs) (s blameSubject, err error) {
	if args.Rev == "" {
		// Through a link, it is the lines that fs_read shows whose history is wanted.
		path, err := ws.Resolve(args.Path)
		if err != nil {
			return s, err
		}
		s.Checkout, err = repositories.Open(ws, path.String())
		if err == nil {
			s.file, err = s.ReadWorking(ctx, s.Scope)
		}
		return s, err
	}
	s.Checkout, err = repositories.Open(ws, args.Path)
	if err != nil {
		return s, err
	}
	s.commit, err = s.History.Resolve(ctx, args.Rev)
	if err != nil {
		return s, err
	}
	revision, err := repositories.FileAt(ctx, ws, args.Path, s.commit.String())
	if err == nil {
		s.file.Content, err = revision.Read()
	}
	return s, err
}

func (s blameSubject) blame(ctx context.Context, args vcsBlameArgs, budget int) (result blamedFile, _ error) {
	name, _ := s.Visible(s.Scope)
	content, isText := text.Decode(s.file.Content)
	if !isText {
		return result, fault.New(fault.NotText, "%s is binary", text.QuotePath(name)).WithHint("vcs_log with this path lists its commits")
	}
	total, start := text.CountLines(content), max(args.StartLine, 1)
	switch {
	case total == 0:
		result.Note("the file is empty")
		return result, nil
	case start > total || args.EndLine != 0 && args.EndLine < start:
		return result, fault.New(fault.InvalidArgument, "no lines from %d to %d: %s has %s", start, cmp.Or(args.EndLine, total), text.QuotePath(name), text.Count(total, "line"))
	}
	end := min(cmp.Or(args.EndLine, total), total)
	lines := blameWindow(content, start, end, budget)
	runs, gaps, err := s.trace(ctx, history.BlameQuery{
		Commit: s.commit, Path: s.Scope, Start: start - 1, End: start - 1 + len(lines), Visible: readableIn(s.Checkout),
	})
	if err != nil {
		return result, err
	}
	next, headings := start, map[plumbing.Hash]history.Heading{{}: {}}
	for _, run := range runs {
		if _, known := headings[run.Commit]; !known {
			summary, err := s.History.Summarize(run.Commit)
			if err != nil {
				return result, err
			}
			headings[run.Commit] = summary.Heading
		}
		shown := blamedRun{Heading: headings[run.Commit], Edge: run.Edge, StartLine: next}
		if run.Path != s.Scope && !run.Commit.IsZero() {
			shown.Path, _ = s.Visible(run.Path)
		}
		budget -= len(shown.heading())
		for ; next <= run.End; next++ {
			budget -= len(numbered(next, lines[next-start]))
			if budget < 0 && next > start {
				break
			}
			shown.Lines = append(shown.Lines, lines[next-start])
		}
		if len(shown.Lines) == 0 {
			break
		}
		result.Runs = append(result.Runs, shown)
	}
	if next <= end {
		result.Cut = fmt.Sprintf("lines %d-%d of %d shown; continue with start_line=%d", start, next-1, total, next)
	}
	noteGaps(&result.Footer, gaps)
	return result, nil
}

// blameWindow takes the lines from start to end that could fit the budget, as only those need tracing.
func blameWindow(content []byte, start, end, budget int) (lines []string) {
	number := 0
	for line := range bytes.Lines(content) {
		number++
		if number > end || budget < 0 {
			break
		}
		if number >= start {
			lines = append(lines, hits.Clip(line, 0))
			budget -= len(numbered(number, lines[len(lines)-1]))
		}
	}
	return lines
}

func (s blameSubject) trace(ctx context.Context, query history.BlameQuery) ([]history.Run, history.Gaps, error) {
	if !s.commit.IsZero() {
		return s.History.Blame(ctx, query)
	}
	var err error
	query.Path, err = s.pathInHead(ctx)
	if err != nil {
		return nil, history.Gaps{}, err
	}
	return s.BlameWorking(ctx, query, s.file)
}

// pathInHead sees through a rename that is not committed yet.
func (s blameSubject) pathInHead(ctx context.Context) (string, error) {
	head, err := s.Store.Head()
	if err != nil || head.ID.IsZero() {
		return s.Scope, err
	}
	if entry, err := entryInCommit(s.Checkout, head.ID); err != nil || entry.Mode != 0 {
		return s.Scope, err
	}
	whole := *s.Checkout
	whole.Scope = whole.Prefix
	files, err := whole.Diff(ctx, vcs.Comparison{Base: head.ID})
	if i := slices.IndexFunc(files, func(f *vcs.File) bool { return f.New.Path == s.Scope && f.Withheld == "" }); i >= 0 {
		return files[i].Old.Path, err
	}
	return s.Scope, err
}

func numbered(number int, line string) string { return fmt.Sprintf("%d\t%s\n", number, line) }

func (r blamedRun) heading() string {
	if r.Hash == "" {
		return "not committed\n"
	}
	heading := r.Line()
	if r.Path != "" {
		heading += " [in " + text.QuotePath(r.Path) + "]"
	}
	if r.Edge {
		heading += " [or earlier]"
	}
	return heading + "\n"
}

func (f blamedFile) Text() string {
	var out strings.Builder
	for _, run := range f.Runs {
		out.WriteString(run.heading())
		for i, line := range run.Lines {
			out.WriteString(numbered(run.StartLine+i, line))
		}
	}
	return out.String()
}
