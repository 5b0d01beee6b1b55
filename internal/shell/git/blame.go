package git

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"paddock/internal/shell/command"
	"paddock/internal/text"
	"paddock/internal/vcs"
	"paddock/internal/vcs/history"
)

func blame(r *repository) error {
	operands := slices.DeleteFunc(slices.Clone(r.Args), func(operand string) bool { return operand == "--" })
	if len(operands) == 0 || len(operands) > 2 {
		return &command.Failure{Status: 129, Message: "usage: git blame [-L A,B] [REV] FILE"}
	}
	if _, known := formatDate(time.Time{}, r.Value("date")); !known || len(r.Values("L")) > 1 {
		return command.Unsupported("this --date, or a second -L,", "use --date=short or iso, and one -L A,B")
	}
	var query history.BlameQuery
	file, err := r.blamed(&query, r.Locate(operands[len(operands)-1]), operands[:len(operands)-1])
	if err != nil {
		return err
	}
	content := r.walker().numbered(file.Content)
	wanted, err := content.lineRange(r.Value("L"), 0)
	if err != nil || len(content.lines) == 0 {
		return err
	}
	query.Start, query.End = wanted.Start, wanted.End
	var runs []history.Run
	var gaps history.Gaps
	if query.Commit.IsZero() {
		runs, gaps, err = r.BlameWorking(r.Ctx, query, file)
	} else {
		runs, gaps, err = r.History.Blame(r.Ctx, query)
	}
	if err != nil {
		return err
	}
	if gaps.Shallow {
		r.Note("this shallow clone's history ends early; %s", history.Deepen)
	}
	return r.writeBlame(runs, content.lines, query)
}

// blamed gives the version of a file that is asked about, and names it in the query.
func (r *repository) blamed(query *history.BlameQuery, name string, revision []string) (file vcs.Working, err error) {
	r.Checkout, err = r.Git.Open(r.view, name)
	if err != nil {
		return file, err
	}
	query.Path, query.Visible = r.Checkout.Scope, func(path string) bool { return !r.Denied(path) }
	if len(revision) == 0 {
		if _, err := r.view.Resolve(name); err != nil {
			return file, err
		}
		return r.ReadWorking(r.Ctx, query.Path)
	}
	query.Commit, err = r.History.Resolve(r.Ctx, revision[0])
	if err != nil {
		return file, err
	}
	committed, err := r.Git.FileAt(r.Ctx, r.view, name, query.Commit.String())
	if err != nil {
		return file, err
	}
	file.Content, err = committed.Read()
	return file, err
}

// blameColumns are what stands before a run's lines.
type blameColumns struct{ hash, path, who, date string }

func (r *repository) blameColumns(run history.Run) (blameColumns, error) {
	name, _ := r.Visible(run.Path)
	columns, when := blameColumns{hash: run.Commit.String(), path: text.QuotePath(name), who: "Not Committed Yet"}, time.Now()
	if !run.Commit.IsZero() {
		commit, err := r.Store.Commit(run.Commit)
		if err != nil {
			return columns, err
		}
		author := commit.Author
		columns.who, when = printable(commit, author.Name), author.When
		if r.Has("e") {
			columns.who = printable(commit, "<"+author.Email+">")
		}
		if len(commit.ParentHashes) == 0 {
			columns.hash = "^" + columns.hash[:len(columns.hash)-1]
		}
	}
	columns.date, _ = formatDate(when, cmp.Or(r.Value("date"), "iso"))
	return columns, nil
}

func (r *repository) writeBlame(runs []history.Run, lines [][]byte, query history.BlameQuery) (err error) {
	columns := make([]blameColumns, len(runs))
	hashWidth, pathWidth, whoWidth, renamed := 8, 0, 0, false
	for i, run := range runs {
		columns[i], err = r.blameColumns(run)
		if err != nil {
			return err
		}
		if !run.Commit.IsZero() {
			hashWidth, renamed = max(hashWidth, len(r.Store.Abbrev(run.Commit))+1), renamed || run.Path != query.Path
		}
		pathWidth, whoWidth = max(pathWidth, len([]rune(columns[i].path))), max(whoWidth, len([]rune(columns[i].who)))
	}
	if r.Has("l") {
		hashWidth = 40
	}
	for i, run := range runs {
		heading := columns[i].hash[:min(hashWidth, 40)]
		if renamed {
			heading += fmt.Sprintf(" %-*s", pathWidth, columns[i].path)
		}
		if !r.Has("s") {
			heading += fmt.Sprintf(" (%-*s %s", whoWidth, columns[i].who, columns[i].date)
		}
		for line := run.Start; line < run.End && !r.Stopped(); line++ {
			r.Out.Printf("%s %*d) %s\n", heading, len(strconv.Itoa(query.End)), line+1, command.Chomp(lines[line], '\n'))
		}
	}
	return nil
}
