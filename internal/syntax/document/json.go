package document

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"paddock/internal/syntax"
)

func (d *Document) parseJSON(levels int) {
	code, extension := withoutExtensions(d.content)
	switch d.format {
	case JSON:
		d.extension = extension
	case JSONLines:
		code = d.content
	}
	p := jsonParser{Document: d, code: code, levels: levels}
	p.decoder = jsontext.NewDecoder(bytes.NewBuffer(code), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var err error
	switch {
	case d.format == JSONLines:
		err = p.records()
	case d.format == JSON || p.next() < len(code):
		err = p.value(-1, 0)
		if rest := skip(code, p.offset(), space); err == nil && rest < len(code) {
			d.fail(rest, "text after the end of the value")
		}
	}
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		d.fail(int(syntactic.ByteOffset), syntactic.Err.Error())
	} else if err != nil {
		d.fail(len(code), "the text ends too soon")
	}
}

// withoutExtensions blanks comments and trailing commas, and describes the first.
func withoutExtensions(content []byte) (code []byte, first *syntax.Problem) {
	code = content
	remove := func(start, end int, what string) {
		if first == nil {
			code, first = bytes.Clone(content), &syntax.Problem{Offset: start, Message: "JSON allows no " + what}
		}
		blank(code[start:end])
	}
	comma, last := -1, byte('[')
	for i := 0; i < len(content); i++ {
		c := content[i]
		switch {
		case c <= ' ':
			continue
		case c == '/' && commentEnd(content, i) > i:
			end := commentEnd(content, i)
			remove(i, end, "comment")
			i = end - 1
			continue
		case c == '/':
			return code, first // an error, for the parser to word
		case c == '"':
			for i++; i < len(content) && content[i] != '"' && content[i] != '\n'; i++ {
				if content[i] == '\\' {
					i++
				}
			}
		case (c == '}' || c == ']') && comma >= 0:
			remove(comma, comma+1, "trailing comma")
		}
		comma = -1
		if c == ',' && last != '[' && last != '{' {
			comma = i
		}
		last = c
	}
	return code, first
}

// commentEnd gives the end of the JavaScript comment at start, or start if none is there.
func commentEnd(content []byte, start int) int {
	if bytes.HasPrefix(content[start:], []byte("//")) {
		return lineEnd(content, start)
	}
	if inside, ok := bytes.CutPrefix(content[start:], []byte("/*")); ok {
		if length := bytes.Index(inside, []byte("*/")); length >= 0 {
			return start + length + len("/**/")
		}
	}
	return start
}

type jsonParser struct {
	*Document
	code    []byte
	decoder *jsontext.Decoder
	levels  int
}

func (p *jsonParser) offset() int { return int(p.decoder.InputOffset()) }

// next gives where the next token starts.
func (p *jsonParser) next() int { return skip(p.code, p.offset(), space+",:") }

func (p *jsonParser) records() error {
	end := 0
	for index := 0; skip(p.code, end, space) < len(p.code); index++ {
		start := p.next()
		if err := p.member(Node{Name: strconv.Itoa(index), Kind: Item, Parent: -1, Start: start}, 0); err != nil {
			return err
		}
		if index > 0 && bytes.IndexByte(p.code[end:start], '\n') < 0 || bytes.IndexByte(p.code[start:p.offset()], '\n') >= 0 {
			p.fail(start, "each record must have one line to itself")
		}
		end = p.offset()
	}
	return nil
}

// value reads the value of the node parent, whose members are at depth.
func (p *jsonParser) value(parent, depth int) error {
	kind := p.decoder.PeekKind()
	if kind != '{' && kind != '[' || depth >= p.levels || len(p.Nodes) > maxNodes {
		return p.decoder.SkipValue()
	}
	_, err := p.decoder.ReadToken()
	for index := 0; err == nil; index++ {
		if next := p.decoder.PeekKind(); next == '}' || next == ']' || next == jsontext.KindInvalid {
			_, err = p.decoder.ReadToken()
			return err
		}
		node := Node{Kind: Item, Parent: parent, Start: p.next(), inline: true}
		if kind == '[' {
			node.Name = strconv.Itoa(index)
		} else if name, err := p.decoder.ReadToken(); err == nil {
			node.Kind, node.Name = Key, name.String()
		} else {
			return err
		}
		err = p.member(node, depth)
	}
	return err
}

func (p *jsonParser) member(node Node, depth int) error {
	if depth >= p.levels || len(p.Nodes) > maxNodes {
		return p.decoder.SkipValue()
	}
	node.ValueStart = p.next()
	if kind := p.decoder.PeekKind(); kind == '{' {
		node.Shape = Mapping
	} else if kind == '[' {
		node.Shape = Sequence
	}
	i := p.add(node)
	err := p.value(i, depth+1)
	p.Nodes[i].End = p.offset()
	if err != nil {
		p.Nodes[i].End = max(node.ValueStart, trimEnd(p.code, node.Start, len(p.code))) // where it ends is not known
	}
	return err
}
