package syntax

import (
	"bytes"
	"regexp"
	"sync"

	"paddock/internal/syntax/sitter"
)

// These make up for what a grammar misreads. Each keeps every offset, and leaves its argument alone.

var newerLua = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(::\w+::;?|\bgoto +\w+;?|<const>|<close>)|(;+)(?:\s*(?:end|else|elseif|until)\b|\s*\z|[(;])|\b\d[\dxXa-fA-F]*(U?LL)\b`)
})

// asLua51 blanks what the grammar lacks: labels, jumps, attributes, spare semicolons and LuaJIT's
// suffixes. It also turns each "---" into "-- ", since the grammar parses what follows three dashes as
// EmmyLua annotations, and most of today's are errors to it.
func asLua51(content []byte) []byte {
	source := bytes.ReplaceAll(content, []byte("---"), []byte("-- "))
	for _, groups := range newerLua().FindAllSubmatchIndex(content, -1) {
		for i := 2; i < len(groups); i += 2 {
			for at := groups[i]; at < groups[i+1]; at++ {
				source[at] = ' '
			}
		}
	}
	return source
}

// asProto3 respells what most files in proto2 have, as the grammar knows only proto3.
func asProto3(content []byte) []byte {
	return bytes.ReplaceAll(bytes.Replace(content, []byte(`"proto2"`), []byte(`"proto3"`), 1), []byte("required "), []byte("optional "))
}

var templateTags = [...][2]string{{"{{", "}}"}, {"{%", "%}"}, {"<%", "%>"}, {"<?", "?>"}}

const maxTemplateTag = 500

// plainTemplateTags makes a word of each tag of Jinja, Go's templates, ERB and their kin, whose quotes
// and angle brackets would end the HTML round them.
func plainTemplateTags(content []byte) []byte {
	source := bytes.Clone(content)
	for at, c := range source {
		if c != '{' && c != '<' {
			continue
		}
		for _, tag := range templateTags {
			if !startsWith(source, at, tag[0]) {
				continue
			}
			line, _, _ := bytes.Cut(source[at:min(at+maxTemplateTag, len(source))], []byte{'\n'})
			if size := bytes.Index(line, []byte(tag[1])); size > 0 {
				copy(line, bytes.Repeat([]byte("_"), size+len(tag[1])))
			}
		}
	}
	return source
}

// trimStarts moves nodes and captures off the white space before them, which Lua's grammar counts
// into the first token of a statement.
func trimStarts(tree *sitter.Tree, content []byte) {
	trim := func(start *uint32, end uint32) {
		if rest := bytes.TrimLeft(content[*start:end], " \t\r\n"); len(rest) > 0 {
			*start = end - uint32(len(rest))
		}
	}
	for i := 1; i < len(tree.Nodes); i++ {
		trim(&tree.Nodes[i].Start, tree.Nodes[i].End)
	}
	for i := range tree.Captures {
		trim(&tree.Captures[i].Start, tree.Captures[i].End)
	}
}
