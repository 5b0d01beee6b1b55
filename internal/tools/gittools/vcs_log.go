package gittools

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"paddock/internal/fault"
	"paddock/internal/registry"
	"paddock/internal/search/match"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/history"
)

const defaultLogLimit = 30

type vcsLogArgs struct {
	Rev    string `json:"rev" desc:"Commit, A..B or A...B"`
	Path   string `json:"path" arg:"path"`
	Author string `json:"author" desc:"Regex"`
	Since  string `json:"since" desc:"2024-01-31 or 2 weeks ago"`
	Grep   string `json:"grep" desc:"Regex on the message"`
	Follow bool   `json:"follow" desc:"Past renames of path"`
	Body   bool   `json:"body" desc:"Whole messages"`
	registry.Paged
	registry.Sized
}

type commitLog struct {
	Commits []loggedCommit `json:"commits,omitempty"`
	registry.Footer
}

type loggedCommit struct {
	history.Heading
	Body string `json:"body,omitempty"`
	// From is the path that a followed file had before this commit.
	From string `json:"from,omitempty"`
}

func vcsLogTool(repositories *vcs.Engine) *registry.Tool {
	return registry.New(registry.Spec{
		Name: "vcs_log", Title: "List commits",
		InScript:    registry.OnStagedView,
		Description: "Commits, newest first, as HASH DATE AUTHOR SUBJECT.",
	}, func(ctx context.Context, call *registry.Call, args vcsLogArgs) (commitLog, error) {
		checkout, err := repositories.Open(call.Workspace, args.Path)
		if err != nil {
			return commitLog{}, err
		}
		return logCommits(ctx, checkout, args, call.Budget)
	})
}

func logCommits(ctx context.Context, checkout *vcs.Checkout, args vcsLogArgs, budget int) (log commitLog, _ error) {
	if head, err := checkout.Store.Head(); err == nil && head.ID.IsZero() && args.Rev == "" {
		log.Note("no commits yet")
		return log, nil
	}
	query, err := logQuery(ctx, checkout, args)
	if err != nil {
		return log, err
	}
	seen := 0
	gaps, err := checkout.History.Log(ctx, query, func(logged history.Logged) (bool, error) {
		seen++
		if seen <= args.Skip {
			return true, nil
		}
		summary, err := checkout.History.Summarize(logged.ID)
		if err != nil {
			return false, err
		}
		commit := loggedCommit{Heading: summary.Heading}
		if logged.From != "" {
			commit.From, _ = checkout.Visible(logged.From)
		}
		if args.Body {
			commit.Body = summary.Body
		}
		// A page's first commit is shortened to fit, so that paging always moves on.
		for len(log.Commits) == 0 && len(commit.text()) > budget && len(commit.Body) > 8 {
			commit.Body = history.Shorten(commit.Body, min(budget, len(commit.Body)*3/4-3))
		}
		budget -= len(commit.text())
		if len(log.Commits) == cmp.Or(args.Limit, defaultLogLimit) || budget < 0 && len(log.Commits) > 0 {
			log.CutList(len(log.Commits), args.Skip)
			return false, nil
		}
		log.Commits = append(log.Commits, commit)
		return true, nil
	})
	if seen == 0 {
		// Only a whole history with no such commit shows that the path is mistyped.
		if err == nil && len(query.Range.Exclude) == 0 && args.Author+args.Grep+args.Since == "" && !gaps.Shallow {
			err = checkout.CheckScope()
		}
		log.Note("no commits match")
	} else if len(log.Commits) == 0 {
		log.Note("skip=%d is past the end: there are %d in all", args.Skip, seen)
	}
	gaps.Shallow = gaps.Shallow && log.Cut == ""
	noteGaps(&log.Footer, gaps)
	return log, err
}

func logQuery(ctx context.Context, checkout *vcs.Checkout, args vcsLogArgs) (query history.LogQuery, _ error) {
	query = history.LogQuery{Path: checkout.Scope, Follow: args.Follow, Visible: readableIn(checkout)}
	var errs [4]error
	query.Author, errs[0] = messagePattern("author", args.Author)
	query.Grep, errs[1] = messagePattern("grep", args.Grep)
	query.Since, errs[2] = history.ParseDate("since", args.Since, time.Now())
	query.Range, errs[3] = checkout.History.ResolveRange(ctx, cmp.Or(args.Rev, "HEAD"))
	if err := cmp.Or(errs[:]...); err != nil || !args.Follow {
		return query, err
	}
	entry, err := entryInCommit(checkout, query.Range.Include[0])
	switch {
	case err != nil:
	case entry.Mode == filemode.Dir:
		err = fault.New(fault.InvalidArgument, "follow needs path to name one file")
	case checkout.Denied(checkout.Scope):
		err = deniedInHistory(checkout)
	}
	return query, err
}

func messagePattern(argument, pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	if len(pattern) > match.MaxPatternBytes {
		return nil, fault.New(fault.TooLarge, "%s is over %d bytes", argument, match.MaxPatternBytes)
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, fault.New(fault.InvalidArgument, "%s: %v", argument, err).WithHint(`it is a regex; put \Q in front to match the text as it is`)
	}
	return regexp.Compile("(?m)" + pattern)
}

// text indents all but the heading, so that a message cannot pass for another commit.
func (c loggedCommit) text() string {
	var out strings.Builder
	out.WriteString(c.Line() + "\n")
	if c.From != "" {
		out.WriteString("  from " + text.QuotePath(c.From) + "\n")
	}
	for line := range strings.Lines(c.Body) {
		out.WriteString(strings.TrimRight("    "+line, " \n") + "\n")
	}
	return out.String()
}

func (l commitLog) Text() string {
	var out strings.Builder
	for _, commit := range l.Commits {
		out.WriteString(commit.text())
	}
	return out.String()
}
