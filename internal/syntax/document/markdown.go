package document

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	marktext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"paddock/internal/syntax"
	"paddock/internal/text"
)

var (
	frontMatter    = text.LazyPattern(`\A(?:---[ \t]*\r?\n[^\r\n](?s:.*?)\n(?:---|\.\.\.)|\+\+\+[ \t]*\r?\n(?s:.*?)\n\+\+\+)[ \t]*(?:\r?\n|\z)`)
	linkDefinition = text.LazyPattern(`\A {0,3}\[[^\]]+\]:[ \t]*\S+(?:[ \t]+["'(].*)?\z`)
	brackets       = strings.NewReplacer("`", "", "[", "", "]", "")
	// markup is what a heading has beside its words: images, a link's target, tags and an {#id}.
	markup = text.LazyPattern(`!\[[^\]]*\](?:\([^)]*\)|\[[^\]]*\])|\]\([^)]*\)|</?(?:a|img|span|code|sup|br)\b[^>]*>|\{#[^}]*\}|\*\*`)
)

// shallow keeps a container from nesting without end, as each line is offered to all that are open.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader marktext.Reader, context parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if depth > maxDepth {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, context)
}

func blockParser() parser.Parser {
	var blocks []util.PrioritizedValue
	for priority, block := range []parser.BlockParser{
		parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), shallow{parser.NewListParser()}, parser.NewListItemParser(),
		parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), shallow{parser.NewBlockquoteParser()},
		parser.NewHTMLBlockParser(), parser.NewParagraphParser(),
	} {
		blocks = append(blocks, util.Prioritized(block, priority))
	}
	return parser.NewParser(parser.WithBlockParsers(blocks...))
}

// parseMarkdown makes a section of each heading that is not in a list or a quotation. It runs to the
// next heading of its level or a higher one.
func (d *Document) parseMarkdown() {
	code := d.content
	if matter := frontMatter().Find(code); matter != nil {
		code = bytes.Clone(code)
		blank(code[:len(matter)])
	}
	open := -1
	closeTo := func(level uint8, limit int) {
		for ; open >= 0 && d.Nodes[open].level >= level; open = d.Nodes[open].Parent {
			d.Nodes[open].End = lineEnd(code, trimEnd(code, d.Nodes[open].ValueStart, limit))
		}
	}
	for block := blockParser().Parse(marktext.NewReader(code)).FirstChild(); block != nil; block = block.NextSibling() {
		heading, ok := block.(*ast.Heading)
		if !ok || heading.Lines().Len() == 0 {
			continue
		}
		lines := heading.Lines()
		first, last := lines.At(0), lines.At(lines.Len()-1)
		start, end := syntax.LineStart(code, first.Start), lineEnd(code, last.Start)
		if bytes.IndexByte(code[start:first.Start], '#') < 0 {
			end = lineEnd(code, nextLine(code, end)) // a setext heading's underline
		}
		level := uint8(heading.Level)
		closeTo(level, start)
		name := headingText(code[first.Start:last.Stop])
		open = d.add(Node{Name: name, Kind: Section, Parent: open, Start: start, ValueStart: end, level: level})
	}
	closeTo(0, withoutLinkDefinitions(code))
}

func headingText(source []byte) string {
	source = text.Clip(source, 4*maxName)
	if !bytes.ContainsAny(source, "[]<{*`") {
		return strings.Join(strings.Fields(string(source)), " ")
	}
	plain := markup().ReplaceAllFunc(source, func(found []byte) []byte {
		if found[0] == ']' {
			return found[:1]
		}
		return nil
	})
	return strings.Join(strings.Fields(brackets.Replace(string(plain))), " ")
}

// withoutLinkDefinitions gives the end of the text before the link reference definitions that close
// it. They serve the whole file, as in a changelog, and are no part of its last section.
func withoutLinkDefinitions(code []byte) int {
	for end := len(code); ; {
		end = trimEnd(code, 0, end)
		line := syntax.LineStart(code, end)
		if !linkDefinition().Match(code[line:end]) {
			return end
		}
		end = line
	}
}
