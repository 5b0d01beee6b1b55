package textdoc

import "bytes"

// Indentation guesses how the text is indented, from the commonest step between one line and the next.
func (s *Source) Indentation() (width int, spaces bool) {
	const usual, widest = 4, 8
	var steps [widest + 1]int
	tabbed, spaced, above := 0, 0, 0
	for line := range bytes.Lines(s.Text) {
		depth := len(line) - len(bytes.TrimLeft(line, " "))
		switch {
		case len(bytes.TrimSpace(line)) == 0, line[depth] == '*': // the inside of a block comment is off by one
			continue
		case line[0] == '\t':
			tabbed++
		case depth > 0:
			spaced++
		}
		if step := depth - above; step > 1 && step <= widest {
			steps[step]++
		}
		above = depth
	}
	width = usual
	for step, count := range steps {
		if count > steps[width] {
			width = step
		}
	}
	return width, spaced >= tabbed
}
