package attributes

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"paddock/internal/text"
	"paddock/internal/workspace/gitdir"
)

type lineEndings uint8

const (
	keepEndings lineEndings = iota
	normalise
	normaliseIfText
)

// Conversion is how a working file becomes a blob. The zero Conversion changes nothing.
type Conversion struct {
	// LFS is set if the blob is a Git LFS pointer to the file.
	LFS bool
	// Filter names a configured clean filter, which git would run and Paddock does not.
	Filter string

	endings  lineEndings
	encoding string
	ident    bool
}

// Conversion decides how a file with these attributes is stored. staged returns its blob in the
// index, if that is needed.
func (s Set) Conversion(config *gitdir.Config, staged func() []byte) Conversion {
	c := Conversion{ident: s["ident"] == On, encoding: s["working-tree-encoding"], endings: s.endings(config)}
	if name := s["filter"]; name != "" {
		configured := config.String("filter."+name+".clean") != "" || config.String("filter."+name+".process") != ""
		if name == "lfs" {
			c.LFS = configured || IsPointer(staged())
		} else if configured {
			c.Filter = name
		}
	}
	return c
}

func (s Set) endings(config *gitdir.Config) lineEndings {
	setting := s["text"]
	if setting == "" {
		setting = s["crlf"]
	}
	switch {
	case setting == Off:
		return keepEndings
	case setting == "auto":
		return normaliseIfText
	case setting == On || setting == "input" || s["eol"] == "lf" || s["eol"] == "crlf":
		return normalise
	case config.Bool("core.autocrlf", false) || strings.EqualFold(config.String("core.autocrlf"), "input"):
		return normaliseIfText
	}
	return keepEndings
}

var expandedIdent = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$Id:[^$\n]*\$`) })

// Apply returns content as Git would store it.
func (c Conversion) Apply(content []byte, staged func() []byte) []byte {
	if c.LFS && len(content) > 0 && !IsPointer(content) {
		pointer, _ := Pointer(bytes.NewReader(content))
		return pointer
	}
	if c.encoding != "" {
		if format, err := text.NamedFormat(content, strings.TrimSuffix(strings.ToLower(c.encoding), "-bom")); err == nil && format.Codec != nil {
			content = format.Decode(content)
		}
	}
	crlf := []byte("\r\n")
	if c.endings != keepEndings && bytes.Contains(content, crlf) {
		// When it guesses, git leaves alone a file that was committed with CRLF.
		committedSo := func() bool { blob := staged(); return bytes.Contains(blob, crlf) && looksLikeText(blob) }
		if c.endings == normalise || looksLikeText(content) && !committedSo() {
			content = bytes.ReplaceAll(content, crlf, crlf[1:])
		}
	}
	if c.ident {
		content = expandedIdent().ReplaceAllLiteral(content, []byte("$Id$"))
	}
	return content
}

// looksLikeText is git's test for text=auto, the inverse of convert_is_binary (convert.c). It is
// stricter than the test for a diff.
func looksLikeText(content []byte) bool {
	content = bytes.TrimSuffix(content, []byte{0x1a}) // DOS's end-of-file mark
	printable, control := 0, 0
	for i, b := range content {
		switch {
		case b >= ' ' && b != 0x7f, b == '\b', b == '\t', b == '\f', b == 0x1b:
			printable++
		case b == 0, b == '\r' && !bytes.HasPrefix(content[i:], []byte("\r\n")):
			return false
		case b != '\r' && b != '\n':
			control++
		}
	}
	return control <= printable/128
}

const pointerStart = "version https://git-lfs.github.com/spec/v1\n"

// IsPointer reports whether a blob is a Git LFS pointer.
func IsPointer(blob []byte) bool {
	return len(blob) < 1024 && bytes.HasPrefix(blob, []byte(pointerStart))
}

// Pointer returns the Git LFS pointer to a file.
func Pointer(file io.Reader) ([]byte, error) {
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	return fmt.Appendf(nil, "%soid sha256:%x\nsize %d\n", pointerStart, digest.Sum(nil), size), err
}
