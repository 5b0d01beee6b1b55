package bugreport

import (
	"math"
	"strings"

	"paddock/internal/text"
)

// lineKind is what a line of a report's body is.
type lineKind uint8

const (
	_ lineKind = iota // prose or code
	// separator is a blank line or a line of the template.
	separator
	versionLine
	// settingLine is "name: value" or "name = value".
	settingLine
	errorLine
	frameLine
	// routineLine is a log's, below the level of a warning.
	routineLine
)

// line is a line of the body, trimmed, with the weight of its words. At 0 they do not count.
type line struct {
	text   string
	kind   lineKind
	weight float64
	// block is the same for the lines of one paragraph or one fence.
	block int
}

const (
	// longBlock is the length from which a block's words count for less. Scores add up over distinct
	// words, so a pasted log or listing would otherwise outweigh all that the writer says.
	longBlock = 40
	// fewRoutine is how many routine lines count in full. So few were picked out by the writer.
	fewRoutine = 3
	// manySettings is the length from which a run of settings is a program's dump, and no example.
	manySettings = 12
	// maxExcerpt is the most lines of source that a stack trace prints for one frame.
	maxExcerpt = 15
)

var (
	// template is a heading, a ticked box, or a commit's trailer.
	template = text.LazyPattern(`^(?:#{1,6} [\w ,/?'():&-]{0,100}|\*\*[\w ,/?'():&-]{0,100}\*\*:?|[-*] \[[ xX]\].*|[A-Z][\w-]+-[bB]y: .*)$`)
	// label is a template's question before the answer on the same line: "- **Python version**: 3.12".
	label = text.LazyPattern(`^(?:[-*] )?\*\*[^*]{1,150}(?::\*\*|\*\*:)`)
	// version is a line such as "numpy: 1.26.0", "| OS | Ubuntu 22.04 |" or "lxml : None".
	version = text.LazyPattern(`^[-*| ]*(?:[\w./@*()` + "`" + `-]+[ :=|@]+){1,4}["'` + "`" + `^~v]*\d+\.\d+\S*(?: +\S+){0,2}[ |]*$|^[\w.-]+ *: (?:None|[Nn]ot installed)$`)
	// versions is a program's greeting, such as "linux -- Python 3.12.1, pytest-8.0.0, pluggy-1.4.0".
	versions = text.LazyPattern(`(?:\w[ /-]v?\d+\.\d+\.\d+\S*,? +\S*){2}\w[ /-]v?\d+\.\d+\.\d+`)
	setting  = text.LazyPattern(`^(?:[-*] )?[\w.-]+(?: [\w.-]+){0,2} *(?::(?: |$)|= *(?:[\w./-]*|"[^"]*"|'[^']*')$)`)
	banner   = text.LazyPattern(`^(?:={4,} .* ={4,}|-{4,} .* -{4,}|!{4,} .* !{4,})$`)
	failure  = text.LazyPattern(`(?:Error|Exception|Warning|\berror|\bpanic|\bfatal|ERROR)\b[^ ]*: `)
	frame    = text.LazyPattern(`\w\.[a-z]{1,5}(?:", line \d|:\d|\(\d+\)| in [\w<])`)
	routine  = text.LazyPattern(`^(?:[\[\d].{0,80}\W|\[)?(?:INFO|DEBUG|TRACE)\b`)
)

// weighLines splits a report's body, and says how much each line counts.
func weighLines(body string) []line {
	var lines []line
	fenced, block := false, 0
	for source := range strings.Lines(body) {
		trimmed := strings.TrimSpace(source)
		if strings.HasPrefix(trimmed, "~~~") || strings.HasPrefix(trimmed, "```") && strings.Count(trimmed, "```") == 1 {
			fenced, trimmed = !fenced, ""
			block++
		}
		l := classify(trimmed, fenced, source[0] == '\t' || strings.HasPrefix(source, "    "))
		if l.kind == separator && !fenced {
			block++
		}
		l.block = block
		lines = append(lines, l)
		// Markdown wants a fence on a line of its own, but writers close one where their paste ends.
		if strings.HasSuffix(trimmed, "```") && strings.Count(trimmed, "```") == 1 {
			fenced = false
		}
	}
	lowerSettings(lines)
	lowerOuterFrames(lines)
	lowerRoutine(lines)
	lowerLongBlocks(lines)
	return lines
}

func classify(source string, fenced, indented bool) line {
	l := line{text: source, weight: inProse}
	if fenced || indented || strings.HasPrefix(source, ">>>") {
		l.weight = inCode
	}
	if strings.Contains(source, "**") && !fenced {
		l.text = label().ReplaceAllString(source, "")
	}
	switch {
	case source == "", !fenced && template().MatchString(source):
		l.kind, l.weight = separator, 0
	case len(source) < 100 && !strings.Contains(source, " = ") && version().MatchString(source):
		l.kind, l.weight = versionLine, 0
	case strings.Contains(source, ": ") && failure().MatchString(source):
		l.kind, l.weight = errorLine, inError
	case l.weight == inCode && versions().MatchString(source):
		l.kind, l.weight = versionLine, 0
	case banner().MatchString(source):
		l.weight = inBackground
	case routine().MatchString(source):
		l.kind = routineLine
	case frame().MatchString(source):
		l.kind = frameLine
	case !indented && (fenced || len(source) < 60) && setting().MatchString(source):
		l.kind = settingLine
	}
	return l
}

// lowerSettings finds the runs of settings that describe the writer's machine: long ones, and those with versions.
func lowerSettings(lines []line) {
	for start := 0; start < len(lines); start++ {
		end, hasVersion := start, false
		for ; end < len(lines) && (lines[end].kind == versionLine || lines[end].kind == settingLine); end++ {
			hasVersion = hasVersion || lines[end].kind == versionLine
		}
		if hasVersion && end-start > 2 || end-start >= manySettings {
			lower(lines[start:end], inBackground)
		}
		start = end
	}
}

// lowerOuterFrames finds the source that a stack trace prints between its frames. It is mostly that of
// other projects, and of the code that every call goes through. The frames say where it stands.
func lowerOuterFrames(lines []line) {
	last := -1
	for i, l := range lines {
		switch {
		case l.kind == frameLine:
			if last >= 0 && i-last <= maxExcerpt {
				lower(lines[last+1:i], inBackground)
			}
			last = i
		case l.kind == errorLine, l.weight == inProse:
			last = -1
		}
	}
}

// lowerRoutine shares the weight of a few lines among all of a log's.
func lowerRoutine(lines []line) {
	count := 0.0
	for _, l := range lines {
		if l.kind == routineLine {
			count++
		}
	}
	for i := range lines {
		if lines[i].kind == routineLine && count > fewRoutine {
			lower(lines[i:i+1], inCode*fewRoutine/count)
		}
	}
}

func lowerLongBlocks(lines []line) {
	for end := 0; end < len(lines); {
		start, count := end, 0.0
		for ; end < len(lines) && lines[end].block == lines[start].block; end++ {
			if lines[end].weight > inBackground {
				count++
			}
		}
		if count > longBlock {
			lower(lines[start:end], inCode*math.Sqrt(longBlock/count))
		}
	}
}

// lower caps the weight of lines, but for errors.
func lower(lines []line, most float64) {
	for i := range lines {
		if lines[i].kind != errorLine {
			lines[i].weight = min(lines[i].weight, most)
		}
	}
}
