package notebook

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"paddock/internal/fault"
	"paddock/internal/patch"
	"paddock/internal/syntax"
	"paddock/internal/text"
)

// typeLine opens typed text with its cell's type: as Jupytext's percent format does, or as a read shows it.
var typeLine = text.LazyPattern(`\A(?:# ?%% *\[(markdown|raw|code)\]|cell \d+ (markdown|raw|code))[ \t]*(?:\r?\n|\z)`)

func splitType(typed string) (kind, source string) {
	match := typeLine().FindStringSubmatch(typed)
	if match == nil {
		return "", typed
	}
	return match[1] + match[2], typed[len(match[0]):]
}

// Edit returns the file with typed as the source of the cell at an index, or of a new cell beside it.
func (n *Notebook) Edit(i int, where syntax.Placement, typed string) (edited []byte, warnings []string, err error) {
	kind, source := splitType(typed)
	if where != syntax.InPlace {
		if kind == "" && strings.HasPrefix(source, "#") && !strings.Contains(strings.TrimSpace(source), "=") {
			warnings = []string{`the new cell is code; for text, start new with the line "# %% [markdown]"`}
		}
		edited, err = n.insert(i, where, kind, source)
		return edited, warnings, err
	}
	if kind != "" && kind != n.Cells[i].Type {
		return nil, nil, fault.New(fault.InvalidArgument, "cell %d is %s, and its type stays", i+1, n.Cells[i].Type).
			WithHint(`insert a new cell, and remove this one with {"symbol":"cells.%d","new":""}`, i)
	}
	if own, _ := splitType(n.Source(i)); own != "" && strings.HasPrefix(typed, "#") {
		source = typed // the cell has such a line itself, as those from Kaggle do
	}
	if source == "" {
		warnings = []string{fmt.Sprintf(`cell %d is now empty; {"symbol":"cells.%d","new":""} removes it`, i+1, i)}
	}
	edited, err = n.change([]int{i}, func(old string) (string, error) {
		if text.EndingsOf([]byte(old)).Style() == text.CRLF && !strings.Contains(source, "\r") {
			return strings.ReplaceAll(source, "\n", "\r\n"), nil
		}
		return source, nil
	})
	return edited, warnings, err
}

// change passes the sources of the cells at some rising indices through edit.
func (n *Notebook) change(cells []int, edit func(source string) (string, error)) ([]byte, error) {
	var out []byte
	style, done := n.style(), 0
	for _, i := range cells {
		node, shown := n.Cells[i].source, n.Source(i)
		source, err := edit(shown)
		if err == nil && source == shown {
			continue
		} else if err == nil {
			source, err = withPictures(source, shown)
		}
		if err != nil {
			return nil, fault.From(err).About(fmt.Sprint("cell ", i+1))
		}
		out = append(out, n.content[done:node.ValueStart]...)
		out = append(out, style.source(source, n.raw(node), string(syntax.Indent(n.content, node.Start)))...)
		done = node.End
	}
	return append(out, n.content[done:]...), nil
}

// withPictures puts back the data that was left out of old when it was shown.
func withPictures(source, old string) (string, error) {
	if strings.Count(source, leftOut) <= strings.Count(old, leftOut) {
		return source, nil
	}
	pictures := dataURL().FindAllString(old, -1)
	if strings.Count(source, ";base64,"+leftOut) != len(pictures) || len(pictures) == 0 {
		return "", fault.New(fault.InvalidArgument, "it is not clear which data %s stands for", leftOut).
			WithHint("keep all of the cell's pictures in their order, or none; or edit the text round them with {old,new}")
	}
	for _, picture := range pictures {
		source = strings.Replace(source, ";base64,"+leftOut, picture, 1)
	}
	return source, nil
}

func (n *Notebook) insert(i int, where syntax.Placement, kind, source string) ([]byte, error) {
	if strings.Contains(source, leftOut) {
		return nil, fault.New(fault.InvalidArgument, "%s stands for data only in its own cell", leftOut).WithHint("leave the picture out")
	}
	style, beside := n.style(), n.Cells[i].node
	indent := string(syntax.Indent(n.content, beside.Start))
	var members []string
	add := func(key, value string) { members = append(members, `"`+key+`":`+style.space+value) }
	if kind == "" {
		kind = "code"
	}
	add("cell_type", style.quote(kind))
	if kind == "code" {
		add("execution_count", "null")
	}
	if n.hasIDs {
		add("id", style.quote(fmt.Sprintf("%.4x", [32]byte(text.Sum(slices.Concat(n.content, []byte(source)))))))
	}
	add("metadata", "{}")
	if kind == "code" {
		add("outputs", "[]")
	}
	var form []byte
	if bytes.HasPrefix(n.raw(n.Cells[i].source), []byte(`"`)) {
		form = []byte(`""`)
	}
	add("source", style.source(source, form, indent+style.unit))
	cell, comma := style.enclose("{}", members, indent), ","+style.newline+indent
	if style.newline == "" {
		comma = "," + style.space
	}
	if where == syntax.Before {
		return slices.Concat(n.content[:beside.Start], []byte(cell+comma), n.content[beside.Start:]), nil
	}
	return slices.Concat(n.content[:beside.End], []byte(comma+cell), n.content[beside.End:]), nil
}

// Replace makes an {old,new} hunk in the sources of some cells.
func (n *Notebook) Replace(ctx context.Context, cells Range, hunk patch.Hunk) ([]byte, error) {
	holding := n.holding(cells, hunk.Old)
	switch {
	case len(holding) == 0 && cells.First == cells.Last:
		holding = []int{cells.First} // for the nearest text
	case len(holding) == 0:
		return nil, fault.New(fault.NoMatch, "old is in none of these cells").WithHint("read them again, and copy the text exactly")
	case len(holding) > 1 && !hunk.All:
		var numbers []string
		for _, i := range holding[:min(len(holding), 10)] {
			numbers = append(numbers, strconv.Itoa(i+1))
		}
		return nil, fault.New(fault.Ambiguous, "old occurs in %d cells: %s", len(holding), strings.Join(numbers, ", ")).
			WithHint(`add symbol, such as "cell %s", to the hunk, or set all=true to replace each`, numbers[0])
	}
	return n.change(holding, func(source string) (string, error) {
		edited, err := patch.Apply(ctx, []byte(source), []patch.Hunk{hunk})
		return string(edited), err
	})
}

func (n *Notebook) holding(cells Range, old string) (holding []int) {
	old = strings.ReplaceAll(old, "\r\n", "\n")
	for i := cells.First; i <= cells.Last; i++ {
		if strings.Contains(strings.ReplaceAll(n.Source(i), "\r\n", "\n"), old) {
			holding = append(holding, i)
		}
	}
	return holding
}

// Patch makes an {old,new} hunk that was typed either from the cells or from the JSON.
func (n *Notebook) Patch(ctx context.Context, hunk patch.Hunk) ([]byte, error) {
	all := Range{Last: len(n.Cells) - 1}
	inJSON := func() ([]byte, error) { return patch.Apply(ctx, n.content, []patch.Hunk{hunk}) }
	if hunk.Old == "" {
		return inJSON()
	}
	if len(n.holding(all, hunk.Old)) == 0 {
		edited, err := inJSON()
		if fault.Is(err, fault.NoMatch) && !strings.Contains(hunk.Old, `": `) && !strings.Contains(hunk.Old, `\n"`) {
			return nil, n.nearestCell(ctx, hunk, err)
		}
		return edited, err
	}
	if bytes.Contains(n.content, []byte(hunk.Old)) && !strings.Contains(hunk.Old, `"`) {
		// Old reads the same both ways, so only new can tell.
		if escaped := strings.Count(hunk.New, `\"`); strings.Contains(hunk.New, "\\n\",\n") {
			return inJSON()
		} else if escaped > 0 && escaped == strings.Count(hunk.New, `"`) && !strings.Contains(hunk.New, "\n") {
			return nil, fault.New(fault.Ambiguous, `\" in new could be the cell's own text, or JSON's escape for a quote`).
				WithHint(`write new as the cell is to read, and add symbol, such as "cell %d", to the hunk`, n.holding(all, hunk.Old)[0]+1)
		}
	}
	return n.Replace(ctx, all, hunk)
}

// nearestCell explains a miss by the cell that has the longest of old's lines, if any has one.
func (n *Notebook) nearestCell(ctx context.Context, hunk patch.Hunk, miss error) error {
	lines := strings.Split(hunk.Old, "\n")
	slices.SortStableFunc(lines, func(a, b string) int { return len(b) - len(a) })
	for _, line := range lines[:min(len(lines), 5)] {
		if holding := n.holding(Range{Last: len(n.Cells) - 1}, strings.TrimSpace(line)); len(holding) > 0 && strings.TrimSpace(line) != "" {
			_, err := n.Replace(ctx, Range{First: holding[0], Last: holding[0]}, hunk)
			return err
		}
	}
	return miss
}
