package patch

import (
	"bytes"
	"iter"
)

// WordDiff shows a hunk word by word, as git's --word-diff does in diff_words_show (diff.c).
type WordDiff struct {
	// Porcelain puts each run of words on a line of its own. Otherwise they are marked [-so-] and {+so+}.
	Porcelain bool
	// Words yields the start and end of each word in a text. If it is nil, white space parts them.
	Words func(text []byte) iter.Seq[[]int]
}

// AppendHunk appends a hunk's text to out.
func (w *WordDiff) AppendHunk(out []byte, hunk UnifiedHunk) []byte {
	out = hunk.appendHeader(out)
	var removed, added []byte
	for _, line := range hunk.Lines {
		body := bytes.TrimSuffix(line.Text, lf)
		switch line.Op {
		case '-':
			removed = append(append(removed, body...), '\n')
		case '+':
			added = append(append(added, body...), '\n')
		default:
			out, removed, added = w.appendChange(out, removed, added), removed[:0], added[:0]
			if w.Porcelain {
				out = append(append(append(out, ' '), body...), "\n~\n"...)
			} else {
				out = append(append(out, body...), '\n')
			}
		}
	}
	return w.appendChange(out, removed, added)
}

// appendChange compares the words of neighbouring changed lines. The space between words is the new text's.
func (w *WordDiff) appendChange(out, removed, added []byte) []byte {
	if len(added) == 0 {
		return w.appendRun(out, '-', removed)
	}
	old, updated := w.split(removed), w.split(added)
	shown := 0
	for _, change := range PlainDiff(old.listed, updated.listed) {
		oldStart, oldEnd := old.extent(change.OldStart, change.OldEnd)
		start, end := updated.extent(change.NewStart, change.NewEnd)
		out = w.appendRun(out, ' ', added[shown:start])
		out = w.appendRun(out, '-', removed[oldStart:oldEnd])
		out = w.appendRun(out, '+', added[start:end])
		shown = end
	}
	return w.appendRun(out, ' ', added[shown:])
}

func (w *WordDiff) appendRun(out []byte, op byte, run []byte) []byte {
	opening, closing, newline := "", "", "\n"
	switch {
	case w.Porcelain:
		opening, closing, newline = string(op), "\n", "~\n"
	case op == '-':
		opening, closing = "[-", "-]"
	case op == '+':
		opening, closing = "{+", "+}"
	}
	for line := range bytes.Lines(run) {
		body, ended := bytes.CutSuffix(line, lf)
		if len(body) > 0 {
			out = append(append(append(out, opening...), body...), closing...)
		}
		if ended {
			out = append(out, newline...)
		}
	}
	return out
}

// words are the words of a text: listed has one a line, and bounds their places in the text.
type words struct {
	listed []byte
	bounds [][2]int32
}

func (w *WordDiff) split(text []byte) (found words) {
	find := w.Words
	if find == nil {
		find = fields
	}
	for match := range find(text) {
		if word, _, _ := bytes.Cut(text[match[0]:match[1]], lf); len(word) > 0 {
			found.listed = append(append(found.listed, word...), '\n')
			found.bounds = append(found.bounds, [2]int32{int32(match[0]), int32(match[0] + len(word))})
		}
	}
	return found
}

// extent is where the words [from, to) stand. No words stand at the end of the word before.
func (w words) extent(from, to int) (start, end int) {
	if to > 0 {
		end = int(w.bounds[to-1][1])
	}
	if from == to {
		return end, end
	}
	return int(w.bounds[from][0]), end
}

func fields(text []byte) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		field := make([]int, 2)
		for at := 0; at < len(text); at++ {
			start := at
			for at < len(text) && !isSpace(text[at]) {
				at++
			}
			field[0], field[1] = start, at
			if at > start && !yield(field) {
				return
			}
		}
	}
}
